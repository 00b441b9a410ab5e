//! `out-of-ssa`: decides which values are uniform, and which share a variable with a phi.
//!
//! Invariants:
//! - A uniform value is stored once for the thread. It is never used outside its loop; a phi at the
//!   exit takes it over, and is per-lane if lanes can leave on different trips.
//! - Values share storage only if they are equally uniform and do not interfere as the hardware
//!   runs them (see [`crate::stored`]). Any other phi argument is copied on its edge.
//!
//! An insert is treated like a phi of its vector, so that a chain of them updates one variable.

mod close_loops;

use cranelift_entity::SecondaryMap;
use genlab_ir::{Op, Value};

use crate::stored::{Liveness, Storage, Stored, Uniformity};
use crate::structured::{LoopId, Nesting, Structured};

/// Also says whether there was a phi to remove.
pub(crate) fn out_of_ssa(mut code: Structured) -> (Stored, bool) {
    let nesting = Nesting::new(&code);
    close_loops::close_loops(&mut code.kernel, &nesting);
    let kernel = &code.kernel;
    let has_phis = kernel.blocks.values().any(|block| !block.phis.is_empty());

    let mut depths = SecondaryMap::<LoopId, u32>::new();
    for (id, data) in &nesting.loops {
        depths[id] = data.parent.map_or(0, |parent| depths[parent]) + 1;
    }
    let mut copies: Vec<(u32, Value, Value)> = Vec::new();
    for (block, data) in &kernel.blocks {
        let depth = nesting.loop_of[block].map_or(0, |id| depths[id]);
        let inserts = data.insts.iter().filter(|inst| inst.op == Op::Insert);
        copies.extend(inserts.filter_map(|inst| Some((depth, inst.result?, inst.operands[0]))));
        for edge in data.terminator.edges() {
            copies.extend(kernel.copies(edge).map(|(phi, argument)| (depth, phi, argument)));
        }
    }
    // One merge can rule out another, so the copies that would run most often go first.
    copies.sort_by_key(|&(depth, ..)| std::cmp::Reverse(depth));

    let uniformity = Uniformity::new(kernel, &nesting);
    let liveness = Liveness::new(kernel, &nesting, &uniformity);
    let storage = Storage::new(kernel, &uniformity);
    let mut stored = Stored { code, nesting, uniformity, liveness, storage };
    for (_, to, from) in copies {
        stored.storage.share(from, to, 0, |value| stored.liveness.ranges(value));
    }
    (stored, has_phis)
}
