//! Loads a counter's limit before its loop, if the loop writes nothing.
//!
//! No other load leaves a loop: the IR does not say what is `volatile`, and the loop may be waiting for
//! another work-item. A counter reaches its limit without that.

use cranelift_entity::{EntitySet, SecondaryMap};
use genlab_ir::{Block, Edge, Kernel, Op, Terminator, Value};

use super::trips::Counter;
use super::{Candidate, candidates};
use crate::passes::facts::{Definitions, Nest, homes, is_harmless};

pub(super) fn hoist(kernel: &mut Kernel) -> bool {
    let Some(nest) = Nest::new(kernel) else { return false };
    let only_reads = |candidate: &Candidate| {
        let insts = |&block: &Block| &kernel.blocks[block].insts;
        !candidate.has_early_exits
            && insts(&candidate.shape.header).iter().any(|inst| inst.op == Op::Load)
            && candidate
                .blocks
                .iter()
                .flat_map(insts)
                .all(|it| it.op.is_pure() || it.op == Op::Load)
    };
    let readers: Vec<_> = candidates(kernel, &nest).filter(only_reads).collect();
    if readers.is_empty() {
        return false;
    }
    let (definitions, homes, mut changed) = (Definitions::new(kernel), homes(kernel), false);
    for candidate in readers {
        let counter = Counter::find(kernel, &definitions, &candidate);
        let Some(way) = counter.and_then(|it| candidate.way_to(kernel, &homes, it.limit)) else {
            continue;
        };
        // The header runs at least once, so its loads are made no more often than they were.
        let (header, before) = (candidate.shape.header, kernel.add_block());
        let insts = &mut kernel.blocks[header].insts;
        let moved = insts.extract_if(.., |inst| inst.result.is_some_and(|it| way.contains(it)));
        kernel.blocks[before].insts = moved.collect();
        let entry = std::mem::replace(candidate.shape.entry.of_mut(kernel), Edge::from(before));
        kernel.blocks[before].terminator = Terminator::Jump(entry);
        changed = true;
    }
    changed
}

impl Candidate {
    /// The values of the header from which it computes a limit, if a load is among them and none changes.
    fn way_to(
        &self,
        kernel: &Kernel,
        homes: &SecondaryMap<Value, Option<Block>>,
        limit: Value,
    ) -> Option<EntitySet<Value>> {
        let is_inside =
            |&value: &Value| homes[value].is_some_and(|home| self.blocks.contains(&home));
        let mut wanted = Vec::from_iter(Some(limit).filter(is_inside));
        let (mut way, mut has_load) = (EntitySet::new(), false);
        for inst in kernel.blocks[self.shape.header].insts.iter().rev() {
            let Some(result) = inst.result.filter(|result| wanted.contains(result)) else {
                continue;
            };
            (inst.op == Op::Load || is_harmless(kernel, inst)).then_some(())?;
            has_load |= inst.op == Op::Load;
            way.insert(result);
            wanted.retain(|&other| other != result);
            wanted.extend(inst.operands.iter().copied().filter(is_inside));
        }
        (has_load && wanted.is_empty()).then_some(way)
    }
}
