//! `reschedule`: orders allocated code so that few instructions wait for the one before them.
//!
//! It sees the copies, fills and spills that `regalloc` has added, and the registers are settled, so
//! only latency counts.

use gen_isa::{Arf, Instruction, Isa, Operands, Place};

use super::graph::{Graph, least};
use super::{MEMORIES, latency, memory_use, reorder, windows};
use crate::bugs::plant;
use crate::machine::Role;
use crate::placed::{Footprint, Placed, Registers};

pub(crate) fn reschedule(placed: &mut Placed) -> bool {
    let (isa, linked, is_target) = (placed.info.isa, placed.linked(), placed.targets());
    let (code, positions) = (&mut placed.code.instructions, &mut placed.code.positions);
    let stays = |position| position < linked || is_fixed(isa, &code[position]);
    let (mut graph, mut changed) = (Graph::default(), false);
    for window in windows(code.len(), stays, |position| is_target[position]) {
        code[window.clone()].iter().for_each(|instruction| add(&mut graph, isa, instruction));
        let order = graph.order(|candidates| least(candidates, |candidate| candidate.urgency));
        changed |= reorder(&mut code[window.clone()], &order);
        positions.get_mut(window).into_iter().for_each(|positions| _ = reorder(positions, &order));
    }
    changed
}

fn is_fixed(isa: Isa, instruction: &Instruction) -> bool {
    match &instruction.operands {
        Operands::Alu { destination, .. } | Operands::Math { destination, .. } => {
            match destination.place {
                // What has neither a result nor a flag is there to wait.
                Place::NULL => instruction.condition.is_none(),
                Place::Arf { register, .. } => {
                    !matches!(register, Arf::Accumulator(_) | Arf::Address | Arf::Flag(_))
                }
                Place::Grf { .. } | Place::Indirect { .. } => false,
            }
        }
        Operands::Send(_) => instruction.message(isa).and_then(memory_use).is_none(),
        _ => true,
    }
}

fn add(graph: &mut Graph, isa: Isa, instruction: &Instruction) {
    let memory = instruction.message(isa).and_then(memory_use);
    let is_math = matches!(instruction.operands, Operands::Math { .. });
    graph.add(
        memory.map_or(if is_math { latency::MATH } else { latency::ALU }, |(.., latency)| latency),
    );
    memory.inspect(|&(resource, role, _)| graph.note(resource, role));
    let Footprint { reads, writes } = Footprint::of(isa, instruction);
    plant!(AddressRegisterUnordered => let reads = reads.without(Registers::ADDRESS));
    reads.members().for_each(|register| graph.note(MEMORIES + register, Role::Read));
    writes.members().for_each(|register| graph.note(MEMORIES + register, Role::Write));
}
