//! `sink`: moves a computation down to the one later block that uses it.
//!
//! Invariants:
//! - The block is in the same loops, so the instruction runs no more often, and perhaps never.
//! - That block uses each computed operand anyway, so no value lives longer, and the result's life
//!   is shorter.

use cranelift_entity::SecondaryMap;
use genlab_ir::analysis::{Cfg, Loops};
use genlab_ir::{Block, Inst, Kernel, Value};

pub(crate) fn sink(kernel: &mut Kernel) -> bool {
    let cfg = Cfg::new(kernel);
    let loops = Loops::new(&cfg);
    let innermost = |block| if loops.is_header(block) { Some(block) } else { loops.outer(block) };
    // The blocks that use each value, as far as the walk has come: the last, and whether it is the only one.
    let mut users = SecondaryMap::<Value, Option<(Block, bool)>>::new();
    let note = |users: &mut SecondaryMap<Value, Option<(Block, bool)>>, value: Value, block| {
        users[value] = Some(
            users[value].map_or((block, true), |(last, is_only)| (last, is_only && last == block)),
        );
    };
    // For each block, what has sunk into it, the last first.
    let mut arrivals = SecondaryMap::<Block, Vec<Inst>>::new();
    let mut changed = false;
    for &block in cfg.order().iter().rev() {
        kernel.blocks[block].terminator.uses().for_each(|value| note(&mut users, value, block));
        let mut staying = Vec::new();
        for inst in std::mem::take(&mut kernel.blocks[block].insts).into_iter().rev() {
            let is_used_in = |operand: Value, there| {
                !kernel.is_computed(operand)
                    || users[operand].is_some_and(|(last, _)| last == there)
            };
            let home =
                match inst.result.filter(|_| inst.op.is_pure()).and_then(|result| users[result]) {
                    Some((there, true))
                        if innermost(there) == innermost(block)
                            && inst.operands.iter().all(|&it| is_used_in(it, there)) =>
                    {
                        there
                    }
                    _ => block,
                };
            inst.operands.iter().for_each(|&operand| note(&mut users, operand, home));
            changed |= home != block;
            if home == block { staying.push(inst) } else { arrivals[home].push(inst) }
        }
        kernel.blocks[block].insts.extend(staying.into_iter().rev());
    }
    for (block, arrived) in arrivals.iter_mut() {
        kernel.blocks[block].insts.splice(..0, arrived.drain(..).rev());
    }
    changed
}
