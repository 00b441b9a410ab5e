//! Local rewrites that leave fewer shapes to structurize.

use cranelift_entity::SecondaryMap;
use genlab_ir::analysis::{Cfg, Dominators};
use genlab_ir::{Binary, Block, Builder, Compare, Edge, Kernel, Op, Terminator, Value};
use rustc_hash::FxHashMap;

/// Turns early returns into jumps to one last block.
pub(super) fn merge_returns(kernel: &mut Kernel) {
    let returns = |&block: &Block| kernel.blocks[block].terminator == Terminator::Return;
    let blocks: Vec<Block> = kernel.blocks.keys().filter(returns).collect();
    if blocks.len() > 1 {
        let end = kernel.add_block();
        blocks.into_iter().for_each(|block| Builder::new(kernel, block).jump(end));
    }
}

/// Turns each switch into a chain of branches, one for each distinct edge.
pub(super) fn lower_switches(kernel: &mut Kernel) {
    for block in kernel.blocks.keys() {
        let Terminator::Switch { selector, cases, edges } = &kernel.blocks[block].terminator else {
            continue;
        };
        let (selector, default) = (*selector, edges[cases.len()].clone());
        let mut arms: Vec<(Edge, Vec<u64>)> = Vec::new();
        let mut positions = FxHashMap::default();
        for (&case, edge) in cases.iter().zip(edges).filter(|&(_, edge)| *edge != default) {
            let position = *positions.entry((edge.target, &edge.arguments)).or_insert(arms.len());
            if position == arms.len() {
                arms.push((edge.clone(), Vec::new()));
            }
            arms[position].1.push(case);
        }

        let mut builder = Builder::new(kernel, block);
        for (edge, cases) in arms {
            let mut matches = builder.compare_with(Compare::Eq, selector, cases[0]);
            for &case in &cases[1..] {
                let also = builder.compare_with(Compare::Eq, selector, case);
                matches = builder.binary(Binary::Or, matches, also);
            }
            let rest = builder.kernel.add_block();
            builder.end(Terminator::branch(matches, edge, rest));
            builder.block = rest;
        }
        builder.jump(default);
    }
}

/// Splits a loop in two if only some of its back edges come after a barrier.
///
/// Lanes may take the other back edges any number of times between barriers. As an inner loop,
/// those trips end before any lane goes on to the barrier.
pub(super) fn separate_unsynchronised_trips(kernel: &mut Kernel) {
    if !kernel.blocks.keys().any(|block| has_barrier(kernel, block)) {
        return;
    }
    let cfg = Cfg::new(kernel);
    let dominators = Dominators::new(&cfg);
    let mut last_barrier = SecondaryMap::<Block, Option<Block>>::new();
    for &block in cfg.order() {
        let inherited = dominators.parent(block).and_then(|parent| last_barrier[parent]);
        last_barrier[block] = has_barrier(kernel, block).then_some(block).or(inherited);
    }
    for &header in cfg.order() {
        // Back edges after the same barriers belong to one loop. Later barriers mean outer loops.
        let rank = |from| {
            last_barrier[from].filter(|&b| dominators.dominates(header, b)).map(|b| cfg.position(b))
        };
        let mut latches = cfg.back_edges(header).to_vec();
        latches.sort_by_key(|edge| rank(edge.from));
        let mut inner = header;
        for outer_latches in latches.chunk_by(|a, b| rank(a.from) == rank(b.from)).skip(1) {
            let outer = kernel.add_block();
            let phis = kernel.blocks[header].phis.clone();
            let arguments: Vec<Value> =
                phis.iter().map(|&phi| kernel.add_phi(outer, kernel.ty(phi))).collect();
            Builder::new(kernel, outer).jump(Edge { target: inner, arguments });
            for edge in outer_latches.iter().chain(cfg.forward_edges(header)) {
                edge.of_mut(kernel).target = outer;
            }
            inner = outer;
        }
    }
}

pub(super) fn has_barrier(kernel: &Kernel, block: Block) -> bool {
    kernel.blocks[block].insts.iter().any(|inst| matches!(inst.op, Op::Barrier(_)))
}
