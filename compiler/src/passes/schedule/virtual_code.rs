//! `schedule`: orders virtual code so that loads start early, as far as registers and flags allow.
//!
//! While there is room, the instruction that stalls least goes next. Otherwise one goes that frees
//! registers, or else the first in the old order. A window keeps its old order if the new one is
//! short of more registers or flags than that was.

use std::ops::Range;

use cranelift_entity::EntityRef;
use gen_isa::{Arf, Opcode};
use rustc_hash::FxHashMap;

use super::graph::{Candidate, Graph, least};
use super::{MEMORIES, latency, memory_use, reorder, windows};
use crate::bugs::plant;
use crate::machine::{Function, Inst, Interval, Intervals, Machine, Operand, Operation, Role};

/// The share of the register file that may be filled to hide latency. Vectors and gaps take the rest.
const FILL_PERCENT: u32 = 70;

const ACCUMULATOR: usize = MEMORIES;
const ADDRESS: usize = ACCUMULATOR + 1;
const FIRST_FLAG: usize = ADDRESS + 1;

pub(crate) fn schedule(machine: &mut Machine, grfs: u32) -> bool {
    let intervals = Intervals::new(machine);
    let (bytes, flags) = (intervals.pressure(machine), intervals.flag_pressure());
    let room = [grfs * machine.grf_bytes() * FILL_PERCENT / 100, machine.flag_count()]
        .map(u32::cast_signed);
    let (mut graph, mut changed) = (Graph::default(), false);
    for window in
        windows(machine.code.len(), |position| is_fixed(&machine.code[position]), |_| false)
    {
        machine.code[window.clone()].iter().for_each(|inst| add(&mut graph, machine, inst));
        let mut pressure = Pressure::new(machine, &intervals, window.clone());
        let at_first = [bytes[window.start], flags[window.start]].map(u32::cast_signed);
        let born = pressure.effect(0).0;
        pressure.live = [0, 1].map(|kind| at_first[kind] - born[kind]);
        let order = graph.order(|candidates| pressure.choose(candidates, room));

        let before = [&bytes, &flags]
            .map(|live| live[window.clone()].iter().max().map_or(0, |most| most.cast_signed()));
        if (0..2).all(|kind| pressure.peak[kind] <= before[kind].max(room[kind] + room[kind] / 5)) {
            changed |= reorder(&mut machine.code[window], &order);
        }
    }
    changed
}

fn is_fixed(inst: &Inst) -> bool {
    match &inst.operation {
        Operation::Send(send) => memory_use(send.message).is_none(),
        // What has neither a result nor a flag is there to wait, or to set a mode.
        Operation::Compute { destination: Operand::Arf(register, _), .. } => {
            !matches!(register, Arf::Accumulator(_)) && inst.condition.is_none()
        }
        _ => inst.is_marker(),
    }
}

fn add(graph: &mut Graph, machine: &Machine, inst: &Inst) {
    let (latency, special) = match &inst.operation {
        Operation::Send(send) => {
            let (memory, role, latency) = memory_use(send.message).expect("it is not fixed");
            (latency, Some((memory, role)))
        }
        Operation::Gather { .. } => (latency::MATH, Some((ADDRESS, Role::Write))),
        Operation::Compute { function: Function::Math(_), .. } => (latency::MATH, None),
        // Nothing is gained by parting the two halves of a product.
        _ if inst.writes(Arf::Accumulator(0)) => (0, Some((ACCUMULATOR, Role::Write))),
        _ => (latency::ALU, inst.is(Opcode::Mach).then_some((ACCUMULATOR, Role::Write))),
    };
    graph.add(latency);
    special.inspect(|&(resource, role)| graph.note(resource, role));
    if let Some(flag) = inst.flag {
        let role = if inst.condition.is_some() { Role::Write } else { Role::Read };
        plant!(FlagWriteUnordered if inst.predicate.is_some() => let role = Role::Read);
        graph.note(FIRST_FLAG + flag.index(), role);
    }
    let first_register = FIRST_FLAG + machine.flags.len();
    inst.each_slice(|slice, _, role| graph.note(first_register + slice.register.index(), role));
}

/// Bytes of registers, and flags.
type Amount = [i32; 2];

/// A register or a flag that the window mentions.
struct Life {
    size: Amount,
    is_live: bool,
    outlives_window: bool,
    /// The instructions that mention it and have not been taken.
    mentions: u32,
}

struct Pressure {
    lives: Vec<Life>,
    /// For each instruction, those that it mentions.
    mentioned: Vec<Vec<usize>>,
    live: Amount,
    peak: Amount,
}

impl Pressure {
    fn new(machine: &Machine, intervals: &Intervals, window: Range<usize>) -> Self {
        let (mut lives, mut known) = (Vec::<Life>::new(), FxHashMap::default());
        let mentions = |inst: &Inst| {
            let mut mentioned = Vec::new();
            let mut mention = |key: (bool, usize), size: Amount, interval: Option<Interval>| {
                let index = *known.entry(key).or_insert(lives.len());
                if index == lives.len() {
                    let Interval { start, end } = interval.expect("it is mentioned");
                    let (is_live, outlives_window) =
                        ((start as usize) < window.start, end as usize >= window.end);
                    lives.push(Life { size, is_live, outlives_window, mentions: 0 });
                }
                if !mentioned.contains(&index) {
                    lives[index].mentions += 1;
                    mentioned.push(index);
                }
            };
            inst.flag.inspect(|&flag| mention((true, flag.index()), [0, 1], intervals.flags[flag]));
            inst.each_slice(|slice, _, _| {
                let (register, data) = (slice.register, machine.registers[slice.register]);
                // The payload is there from the start, whichever instruction is first to read it.
                let interval = intervals.registers[register];
                let size = if data.is_payload() { 0 } else { data.bytes.cast_signed() };
                mention((false, register.index()), [size, 0], interval);
            });
            mentioned
        };
        let mentioned = machine.code[window.clone()].iter().map(mentions).collect();
        Self { lives, mentioned, live: [0; 2], peak: [0; 2] }
    }

    /// What an instruction would bring to life, and what would end with it.
    fn effect(&self, node: usize) -> (Amount, Amount) {
        let (mut born, mut ended) = ([0; 2], [0; 2]);
        for life in self.mentioned[node].iter().map(|&index| &self.lives[index]) {
            for kind in 0..2 {
                born[kind] += if life.is_live { 0 } else { life.size[kind] };
                ended[kind] +=
                    if life.mentions == 1 && !life.outlives_window { life.size[kind] } else { 0 };
            }
        }
        (born, ended)
    }

    fn choose(&mut self, candidates: &[Candidate], room: Amount) -> usize {
        let oldest = candidates.iter().map(|candidate| candidate.node).min().unwrap_or(0);
        let is_crowded = self.live[0] > room[0];
        let chosen = least(candidates, |candidate| {
            let (born, ended) = self.effect(candidate.node);
            // A flag is kept back for the oldest, which may be what all the others wait for.
            let lacks_flag = born[1] > 0 && self.live[1] + 1 >= room[1] && candidate.node != oldest;
            let crowding = is_crowded.then_some((born[0] >= ended[0], candidate.node));
            (lacks_flag, crowding, candidate.urgency)
        });
        let node = candidates[chosen].node;
        let (born, ended) = self.effect(node);
        for kind in 0..2 {
            self.peak[kind] = self.peak[kind].max(self.live[kind] + born[kind]);
            self.live[kind] += born[kind] - ended[kind];
        }
        for &index in &self.mentioned[node] {
            self.lives[index].is_live = true;
            self.lives[index].mentions -= 1;
        }
        chosen
    }
}
