//! Which lanes are together is part of what a sub-group operation means, so a change of control flow must keep it.

use genlab_ir::analysis::{Cfg, Loops};
use genlab_ir::{Block, Inst, Kernel, Op};

fn may_meet(inst: &Inst) -> bool {
    inst.op.is_meeting() || matches!(inst.op, Op::Call(_))
}

pub(super) fn has_meetings(kernel: &Kernel) -> bool {
    kernel.insts().any(may_meet)
}

/// The loops of a kernel, and its reachable blocks in which lanes meet.
pub(super) struct MeetingPlaces {
    cfg: Cfg,
    loops: Loops,
    blocks: Vec<Block>,
}

impl MeetingPlaces {
    pub fn new(kernel: &Kernel) -> Self {
        let cfg = Cfg::new(kernel);
        let meets = |&block: &Block| kernel.blocks[block].insts.iter().any(may_meet);
        let blocks = cfg.order().iter().copied().filter(meets).collect();
        Self { loops: Loops::new(&cfg), cfg, blocks }
    }

    /// Whether it is plain which lanes are at each, as the verifier demands.
    pub fn are_settled(&self, kernel: &Kernel) -> bool {
        let unsettled = self.loops.unsettled_blocks(kernel, &self.cfg);
        self.blocks.iter().all(|&block| !unsettled.contains(block))
    }

    /// Whether each is still in every loop that it was in, unless that is no loop any more. Past a loop, lanes
    /// from different trips would meet. The blocks must have kept their names.
    pub fn are_in_loops_of(&self, earlier: &Self) -> bool {
        self.blocks.iter().all(|&block| {
            let outer = |&inner: &Block| earlier.loops.outer(inner);
            std::iter::successors(outer(&block), outer)
                .all(|header| !self.loops.is_header(header) || self.loops.contains(header, block))
        })
    }
}

/// Makes a change and says whether there was one, unless it would leave a meeting unsettled.
pub(super) fn unless_unsettling(
    kernel: &mut Kernel,
    change: impl FnOnce(&mut Kernel) -> bool,
) -> bool {
    let before = has_meetings(kernel).then(|| kernel.clone());
    let changed = change(kernel);
    match before.filter(|_| changed && !MeetingPlaces::new(kernel).are_settled(kernel)) {
        Some(before) => {
            *kernel = before;
            false
        }
        None => changed,
    }
}
