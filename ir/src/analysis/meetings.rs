//! Where compilers may differ on which work-items take part in a sub-group operation.
//!
//! A *meeting* is such an operation, or a call that leads to one.

use cranelift_entity::EntitySet;

use super::{Cfg, Loops};
use crate::{Block, Function, Inst, Kernel, Op, Site};

/// Finds meetings in the bodies of one kernel.
#[derive(Clone, Debug, Default)]
pub struct Meetings {
    callees: Vec<Callee>,
}

/// What a function has, or one that it calls.
#[derive(Clone, Copy, Debug)]
struct Callee {
    meets: bool,
    has_irreducible_loop: bool,
}

impl Meetings {
    /// For bodies that may call these functions, each of which calls only those before it.
    pub fn new(functions: &[Function]) -> Self {
        let mut meetings = Self::default();
        for Function { body, .. } in functions {
            let callee = Callee {
                meets: body.insts().any(|inst| meetings.is_meeting(inst)),
                has_irreducible_loop: !irreducible_headers(body).is_empty()
                    || body.insts().any(|inst| meetings.calls_irreducible_loop(inst)),
            };
            meetings.callees.push(callee);
        }
        meetings
    }

    /// Those in [`Loops::unsettled_blocks`], which the verifier rejects.
    pub fn unsettled(&self, body: &Kernel) -> Vec<Site> {
        let cfg = Cfg::new(body);
        let unsettled = Loops::new(&cfg).unsettled_blocks(body, &cfg);
        let sites = body.sited_insts().filter(|(_, inst)| self.is_meeting(inst));
        sites.map(|(site, _)| site).filter(|site| unsettled.contains(site.block)).collect()
    }

    /// Those that follow a loop with several entries, with no barrier between. The IR has work-items
    /// meet after it. Another compiler may lay part of the loop out further on, and let some run ahead.
    pub fn after_irreducible_loops(&self, body: &Kernel) -> Vec<Site> {
        let mut entered_apart = EntitySet::new();
        let mut pending: Vec<_> = body.blocks.keys().map(|block| (block, false)).collect();
        pending.extend(irreducible_headers(body).into_iter().map(|header| (header, true)));
        let mut sites = Vec::new();
        while let Some((block, mut are_apart)) = pending.pop() {
            if are_apart && !entered_apart.insert(block) {
                continue;
            }
            let data = &body.blocks[block];
            for (index, inst) in data.insts.iter().enumerate() {
                if are_apart && self.is_meeting(inst) {
                    sites.push(Site { block, index });
                }
                are_apart &= !matches!(inst.op, Op::Barrier(_));
                are_apart |= self.calls_irreducible_loop(inst);
            }
            if are_apart {
                pending.extend(data.terminator.edges().iter().map(|edge| (edge.target, true)));
            }
        }
        sites.sort();
        sites.dedup();
        sites
    }

    fn is_meeting(&self, inst: &Inst) -> bool {
        match inst.op {
            Op::Call(function) => self.callees[usize::from(function)].meets,
            op => op.is_meeting(),
        }
    }

    fn calls_irreducible_loop(&self, inst: &Inst) -> bool {
        matches!(inst.op, Op::Call(it) if self.callees[usize::from(it)].has_irreducible_loop)
    }
}

fn irreducible_headers(body: &Kernel) -> Vec<Block> {
    let cfg = Cfg::new(body);
    let loops = Loops::new(&cfg);
    cfg.order().iter().copied().filter(|&block| loops.is_irreducible(&cfg, block)).collect()
}
