//! Moves integer arithmetic on a thread's own constants out of loops.
//!
//! It takes only what is the same for every lane and cannot trap, so the move costs a scalar register.

use cranelift_entity::SecondaryMap;
use genlab_ir::analysis::{Cfg, Dominators};
use genlab_ir::{Block, Kernel, Op, Query, Value};

pub(super) fn hoist_invariants(kernel: &mut Kernel) -> bool {
    let cfg = Cfg::new(kernel);
    if cfg.order().iter().all(|&block| cfg.back_edges(block).is_empty()) {
        return false;
    }
    let dominators = Dominators::new(&cfg);
    // Where each such value is computed.
    let mut homes = SecondaryMap::<Value, Option<Block>>::new();
    // The block before the outermost loop, and the position of that loop's last block.
    let mut open: Option<(Block, usize)> = None;
    let mut changed = false;
    for (position, &block) in cfg.order().iter().enumerate() {
        let end = cfg.back_edges(block).iter().map(|edge| cfg.position(edge.from)).max();
        open = open.filter(|&(_, end)| position <= end).or(dominators.parent(block).zip(end));
        for inst in std::mem::take(&mut kernel.blocks[block].insts) {
            let is_simple = match inst.op {
                Op::Binary(op) => !op.is_float() && !op.is_division(),
                Op::Cast(cast, _) => !cast.rounds(),
                Op::Query(query, _) => {
                    matches!(query, Query::GroupId | Query::LocalSize | Query::GlobalSize)
                }
                _ => false,
            };
            let is_ready_in = |place| {
                let is_ready = |&operand: &Value| match homes[operand] {
                    Some(home) => dominators.dominates(home, place),
                    None => !kernel.is_computed(operand),
                };
                dominators.dominates(place, block) && inst.operands.iter().all(is_ready)
            };
            let result = inst.result.filter(|&result| is_simple && !kernel.ty(result).is_vector());
            let places = open.map(|(before, _)| before).into_iter().chain([block]);
            let home = result.and_then(|_| places.into_iter().find(|&place| is_ready_in(place)));
            result.into_iter().for_each(|result| homes[result] = home);
            changed |= home.is_some_and(|home| home != block);
            kernel.blocks[home.unwrap_or(block)].insts.push(inst);
        }
    }
    changed
}
