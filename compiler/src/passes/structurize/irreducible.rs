//! Makes the graph reducible without copying code.
//!
//! A cycle with several entries gets a new header, the hub, which dispatches to them. Only the edges
//! from outside and the cycle's own back edges go through it. Every entry could be reached without
//! the cycle before, so each definition still dominates its uses.

use cranelift_entity::EntitySet;
use genlab_ir::analysis::{Cfg, Dominators, EdgeRef};
use genlab_ir::{Block, Edge, Kernel, Scalar, Terminator, Value};

use crate::Error;
use crate::limits::Limit;

pub(super) fn give_cycles_one_entry(kernel: &mut Kernel) -> Result<(), Error> {
    // Each round mends the outermost bad cycles, and may expose bad cycles within them.
    let mut depth = 0;
    loop {
        let cfg = Cfg::new(kernel);
        let dominators = Dominators::new(&cfg);
        let mut mended = EntitySet::new();
        for &header in cfg.order() {
            let is_natural = |edge: &EdgeRef| dominators.dominates(header, edge.from);
            if !mended.contains(header) && !cfg.back_edges(header).iter().all(is_natural) {
                add_hub(kernel, &entries(&cfg, header, &mut mended));
            }
        }
        if mended.is_empty() {
            return Ok(());
        }
        depth += 1;
        Limit::LOOP_DEPTH.admit(depth)?;
    }
}

/// The entries of the cycle that `header` heads, each with the edges that must pass the hub.
fn entries(cfg: &Cfg, header: Block, members: &mut EntitySet<Block>) -> Vec<(Block, Vec<EdgeRef>)> {
    let mut entries = vec![(header, cfg.incoming(header).to_vec())];
    members.insert(header);
    let mut pending: Vec<Block> = cfg.back_edges(header).iter().map(|edge| edge.from).collect();
    while let Some(block) = pending.pop() {
        if members.insert(block) {
            let (inside, outside): (Vec<EdgeRef>, _) =
                cfg.incoming(block).iter().partition(|edge| cfg.descends_from(edge.from, header));
            pending.extend(inside.iter().map(|edge| edge.from));
            if !outside.is_empty() {
                entries.push((block, outside));
            }
        }
    }
    entries
}

fn add_hub(kernel: &mut Kernel, entries: &[(Block, Vec<EdgeRef>)]) {
    let hub = kernel.add_block();
    let selector = kernel.add_phi(hub, Scalar::I32.into());
    let carriers: Vec<Vec<usize>> =
        entries.iter().map(|&(entry, _)| carriers(kernel, hub, entry)).collect();
    let phis = kernel.blocks[hub].phis.clone();
    let nothing: Vec<Value> = phis.iter().map(|&phi| kernel.undef(kernel.ty(phi))).collect();

    let mut dispatch = Vec::new();
    for (case, ((entry, edges), carriers)) in (0..).zip(entries.iter().zip(&carriers)) {
        dispatch
            .push(Edge { target: *entry, arguments: carriers.iter().map(|&i| phis[i]).collect() });
        for edge in edges {
            let mut arguments = nothing.clone();
            arguments[0] = kernel.constant(Scalar::I32, case);
            let edge = edge.of_mut(kernel);
            carriers.iter().zip(&edge.arguments).for_each(|(&i, &value)| arguments[i] = value);
            *edge = Edge { target: hub, arguments };
        }
    }
    let cases = (0..entries.len() as u64 - 1).collect();
    kernel.blocks[hub].terminator = Terminator::Switch { selector, cases, edges: dispatch };
}

/// For each phi of `entry`, the position of the hub's phi that carries it. Entries share carriers,
/// since a trip through the hub serves only one of them.
fn carriers(kernel: &mut Kernel, hub: Block, entry: Block) -> Vec<usize> {
    let mut free: Vec<usize> = (1..kernel.blocks[hub].phis.len()).collect();
    let mut carriers = Vec::new();
    for phi in kernel.blocks[entry].phis.clone() {
        let (ty, known) = (kernel.ty(phi), &kernel.blocks[hub].phis);
        if let Some(position) = free.iter().position(|&i| kernel.ty(known[i]) == ty) {
            carriers.push(free.remove(position));
        } else {
            carriers.push(known.len());
            kernel.add_phi(hub, ty);
        }
    }
    carriers
}
