//! Live intervals, in the order in which the thread runs the code.
//!
//! An interval runs from a register's first mention to its last, and includes both. That covers the
//! lanes that wait at an `else` or `endif` while others run. A register that is mentioned both in a
//! loop and outside it is live in the whole loop: a value from before is needed on every trip, and a
//! value for after is held by lanes that have left while others go round.

use cranelift_entity::SecondaryMap;

use super::{Binding, Machine, Operation, Role, VFlag, VReg};
use crate::bugs::plant;

/// The index of an instruction.
pub(crate) type Position = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Interval {
    pub start: Position,
    pub end: Position,
}

impl Interval {
    pub fn contains(self, other: Self) -> bool {
        self.start <= other.start && other.end <= self.end
    }

    fn at(position: Position) -> Self {
        Self { start: position, end: position }
    }
}

#[derive(Clone, Copy)]
struct Loop {
    extent: Interval,
    parent: Option<usize>,
    depth: u32,
}

pub(crate) struct Intervals {
    /// `None` for a register that is never mentioned.
    pub registers: SecondaryMap<VReg, Option<Interval>>,
    pub flags: SecondaryMap<VFlag, Option<Interval>>,
    /// In the order of their starts.
    loops: Vec<Loop>,
    innermost: Vec<Option<usize>>,
}

impl Intervals {
    pub fn new(machine: &Machine) -> Self {
        let (mut registers, mut flags) =
            (SecondaryMap::<_, Option<Interval>>::new(), SecondaryMap::new());
        registers.resize(machine.registers.len());
        flags.resize(machine.flags.len());
        let (mut loops, mut open) = (Vec::<Loop>::new(), None::<usize>);
        let mut innermost = Vec::with_capacity(machine.code.len());
        for (position, inst) in (0..).zip(&machine.code) {
            let mention = |interval: &mut Option<Interval>| {
                interval.get_or_insert(Interval::at(position)).end = position;
            };
            inst.each_slice(|slice, _, role| {
                plant!(MaskedWriteKills if role == Role::Write && inst.is_partial()
                    => registers[slice.register] = None);
                mention(&mut registers[slice.register]);
            });
            inst.flag.inspect(|&flag| mention(&mut flags[flag]));
            if matches!(inst.operation, Operation::Loop) {
                let depth = open.map_or(0, |parent| loops[parent].depth) + 1;
                loops.push(Loop { extent: Interval::at(position), parent: open, depth });
                open = Some(loops.len() - 1);
            }
            innermost.push(open);
            if let (Operation::While, Some(closed)) = (&inst.operation, open) {
                (loops[closed].extent.end, open) = (position, loops[closed].parent);
            }
        }

        registers[VReg::HEADER] = Some(Interval::at(machine.code.len() as Position - 1));
        for (register, data) in &machine.registers {
            let Some(interval) = &mut registers[register] else { continue };
            if let Binding::Payload(_) = data.binding {
                interval.start = 0;
            }
            plant!(PayloadCopyPointInterval if data.binding == Binding::Momentary
                => interval.start = interval.end);
        }
        for interval in registers.values_mut().chain(flags.values_mut()).flatten() {
            let mentions = *interval;
            if innermost[mentions.start as usize].or(innermost[mentions.end as usize]).is_none() {
                continue;
            }
            let outermost_left = |position: Position| {
                let around = std::iter::successors(innermost[position as usize], |&inner| {
                    loops[inner].parent
                });
                let left = around
                    .map(|id| loops[id].extent)
                    .take_while(|extent| !extent.contains(mentions));
                left.last().unwrap_or(mentions)
            };
            interval.start = outermost_left(mentions.start).start;
            interval.end = outermost_left(mentions.end).end;
            plant!(LoopResultNotLiveThroughout => interval.start = mentions.start);
            plant!(ParkedLanesNotLive => interval.end = mentions.end);
        }
        Self { registers, flags, loops, innermost }
    }

    /// The bytes of all registers that are live at each instruction.
    pub fn pressure(&self, machine: &Machine) -> Vec<u32> {
        let sizes =
            self.registers.iter().map(|(it, &interval)| (interval, machine.registers[it].bytes));
        self.sums(sizes)
    }

    /// The flags that are live at each instruction.
    pub fn flag_pressure(&self) -> Vec<u32> {
        self.sums(self.flags.values().map(|&interval| (interval, 1)))
    }

    fn sums(&self, sizes: impl Iterator<Item = (Option<Interval>, u32)>) -> Vec<u32> {
        let mut changes = vec![0_i32; self.innermost.len() + 1];
        for (interval, size) in sizes {
            let Some(Interval { start, end }) = interval else { continue };
            changes[start as usize] += size.cast_signed();
            changes[end as usize + 1] -= size.cast_signed();
        }
        let running = |live: &mut i32, change| {
            *live += change;
            Some(live.cast_unsigned())
        };
        changes.into_iter().scan(0, running).collect()
    }

    /// The number of loops around an instruction.
    pub fn depth_at(&self, position: Position) -> u32 {
        self.innermost[position as usize].map_or(0, |id| self.loops[id].depth)
    }

    /// The greatest loop depth anywhere in an interval.
    pub fn depth_within(&self, interval: Interval) -> u32 {
        let later =
            &self.loops[self.loops.partition_point(|data| data.extent.start < interval.start)..];
        let entered = later.iter().take_while(|data| data.extent.start <= interval.end);
        entered.map(|data| data.depth).fold(self.depth_at(interval.start), u32::max)
    }
}
