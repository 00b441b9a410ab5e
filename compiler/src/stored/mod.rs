//! Structured SSA whose values have been given storage.
//!
//! Values live in *variables*, which are runs of equal cells, and several may share one. The kernel
//! stays in SSA form, so that later passes can still tell which values hold the same bits. A phi
//! stands for a parallel copy on each edge, of the elements that are not already in place.

mod liveness;
mod storage;
mod uniformity;
mod verify;

use std::fmt;

use genlab_ir::interpret::Lockstep;
use genlab_ir::{Annotations, Block, Op, Site, Value};

use crate::structured::{Markers, Nesting, Structured};
pub(crate) use liveness::Liveness;
pub(crate) use storage::{Cell, Place, Storage};
pub(crate) use uniformity::Uniformity;

#[derive(Clone, Debug)]
pub(crate) struct Stored {
    pub code: Structured,
    pub nesting: Nesting,
    pub uniformity: Uniformity,
    pub liveness: Liveness,
    pub storage: Storage,
}

impl Stored {
    /// How the interpreter can run this as threads of `width` lanes would.
    pub fn lockstep(&self, width: u32) -> Lockstep {
        let mut order = Vec::new();
        for (block, &innermost) in &self.nesting.loop_of {
            let around = std::iter::successors(innermost, |&id| self.nesting.loops[id].parent);
            let ending =
                around.map(|id| &self.nesting.loops[id]).take_while(|ended| ended.last == block);
            order.push(block);
            order.extend(ending.map(|ended| ended.header));
        }
        let mut lockstep = Lockstep::new(width, order);
        (lockstep.homes, lockstep.uniform) = self.storage.homes();
        lockstep
    }
}

impl fmt::Display for Stored {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.code.kernel.annotated(&Notes { program: self, markers: self.code.markers() }).fmt(f)
    }
}

struct Notes<'p> {
    program: &'p Stored,
    markers: Markers,
}

impl Notes<'_> {
    fn is_in_place(&self, to: Value, offset: usize, from: Value) -> bool {
        let Stored { code, storage, .. } = self.program;
        let is_undef = code.kernel.origin(from) == genlab_ir::Origin::Undef;
        is_undef || storage.is_at(from, to, offset)
    }

    fn place(&self, value: Value) -> String {
        let Stored { code, storage, .. } = self.program;
        storage.describe(value).unwrap_or_else(|| code.kernel.display_value(value).to_string())
    }
}

impl Annotations for Notes<'_> {
    fn on_block(&self, block: Block) -> Option<String> {
        let phis = self.program.code.kernel.blocks[block].phis.iter().map(|&phi| self.place(phi));
        let notes: Vec<String> = self.markers.on_block(block).into_iter().chain(phis).collect();
        (!notes.is_empty()).then(|| notes.join(", "))
    }

    fn on_site(&self, site: Site) -> Option<String> {
        let kernel = &self.program.code.kernel;
        let data = &kernel.blocks[site.block];
        let Some(inst) = data.insts.get(site.index) else {
            let edge = data.terminator.edges().first()?;
            let copies: Vec<String> = kernel
                .copies(edge)
                .filter(|&(phi, from)| !self.is_in_place(phi, 0, from))
                .map(|(phi, from)| format!("{} <- {}", self.place(phi), self.place(from)))
                .collect();
            return (!copies.is_empty()).then(|| copies.join(", "));
        };
        let result = inst.result?;
        let index = inst.operands.last().and_then(|&index| kernel.as_constant(index));
        let is_free = match (inst.op, &inst.operands[..], index) {
            (Op::Bitcast, &[x], _) => self.is_in_place(result, 0, x),
            (Op::Extract, &[vector, _], Some(i)) => self.is_in_place(vector, i as usize, result),
            (Op::Insert, &[vector, x, _], Some(i)) => {
                self.is_in_place(result, 0, vector) && self.is_in_place(result, i as usize, x)
            }
            _ => false,
        };
        let is_dropped = inst.op == Op::Insert
            && kernel.origin(inst.operands[1]) != genlab_ir::Origin::Undef
            && index.is_some_and(|it| {
                it < kernel.ty(result).len() as u64
                    && self.program.storage.cell(result, it as usize).is_none()
            });
        let remarks = [(is_free, ", free"), (is_dropped, ", dropped")];
        Some(remarks.into_iter().filter(|it| it.0).fold(self.place(result), |text, it| text + it.1))
    }
}
