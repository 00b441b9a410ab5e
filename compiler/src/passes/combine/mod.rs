//! `combine`: makes one instruction do the work of several.
//!
//! Each instruction in turn is rebuilt from the sources of those that define its own. A *stretch* is
//! the code between two markers or changes of the rounding mode.
//!
//! Invariants:
//! - A [definition](Combiner::definition) is in the same stretch, or reads only the payload. It wrote
//!   every lane that is read, and nothing has written its sources since.
//! - The counts of reads are exact, so a definition is deleted as soon as it loses its last reader.

mod conditions;
mod copies;
mod fuse;

use arrayvec::ArrayVec;
use cranelift_entity::{EntitySet, SecondaryMap};
use gen_isa::{Arf, Opcode};

use crate::bugs::plant;
use crate::machine::{Function, Inst, Machine, Operand, Operation, Role, Slice, VFlag, VReg};

#[derive(Clone, Copy, Default)]
struct History {
    /// In all the code.
    reads: u32,
    writes: u32,
    /// In the code that has been rebuilt.
    last_write: Option<usize>,
    last_mention: Option<usize>,
}

struct Combiner<'m> {
    machine: &'m Machine,
    /// What has been rebuilt, with gaps for what has been deleted.
    code: Vec<Option<Inst>>,
    stretch: usize,
    registers: SecondaryMap<VReg, History>,
    /// The flags that some predicate reads, and those that have given way to another.
    tested: EntitySet<VFlag>,
    renamed: SecondaryMap<VFlag, Option<VFlag>>,
}

/// An unpredicated instruction that computes an operand.
#[derive(Clone)]
struct Definition {
    position: usize,
    inst: Inst,
    opcode: Opcode,
    target: Slice,
    sources: ArrayVec<Operand, 3>,
    /// Whether it has no other reader.
    is_private: bool,
}

pub(crate) fn combine(machine: &mut Machine) -> bool {
    let original = std::mem::take(&mut machine.code);
    let (code, registers, tested, renamed) = Default::default();
    let mut combiner = Combiner { machine, code, stretch: 0, registers, tested, renamed };
    for inst in &original {
        combiner.count(inst);
        combiner.tested.extend(inst.predicate.and(inst.flag));
    }
    original.iter().for_each(|inst| combiner.rebuild(inst));
    for position in (0..combiner.code.len()).rev() {
        combiner.delete_if_dead(position);
    }
    let code: Vec<Inst> = combiner.code.into_iter().flatten().collect();
    machine.code = code;
    machine.code != original
}

impl Combiner<'_> {
    fn rebuild(&mut self, original: &Inst) {
        let mut inst = original.clone();
        inst.flag = inst.flag.map(|flag| self.renamed[flag].unwrap_or(flag));
        let mut replacement = Vec::new();
        // A product in the accumulator takes its factors in one way only.
        let is_fixed = inst.is(Opcode::Mach) || inst.writes(Arf::Accumulator(0));
        if !inst.is_marker() && !is_fixed {
            self.forward_copies(&mut inst);
            if inst != *original {
                self.count(&inst);
                self.discount(original);
            }
            if let Some(combined) =
                self.test_directly(&inst).or_else(|| Some(vec![self.fuse(&inst)?]))
            {
                replacement = combined;
            } else if !self.retarget(&inst) {
                return self.push(inst);
            }
            replacement.iter().for_each(|new| self.count(new));
            self.discount(&inst);
            return replacement.into_iter().for_each(|new| self.push(new));
        }
        self.push(inst);
    }

    fn push(&mut self, inst: Inst) {
        let position = self.code.len();
        inst.each_slice(|slice, _, role| {
            let history = &mut self.registers[slice.register];
            history.last_mention = Some(position);
            history.last_write =
                if role == Role::Write { Some(position) } else { history.last_write };
        });
        if inst.is_marker() || inst.writes(Arf::Control) {
            self.stretch = position + 1;
        }
        self.code.push(Some(inst));
    }

    /// The instruction that computed an operand of `reader`, if it can be done again at this point.
    fn definition(&self, reader: &Inst, operand: Operand) -> Option<Definition> {
        let definition = self.last_write(reader, operand)?;
        let registers = || definition.sources.iter().filter_map(|it| Some(it.slice()?.register));
        let is_constant = |register| self.machine.registers[register].is_payload();
        let is_near = definition.position >= self.stretch
            || self.registers[definition.target.register].writes == 1
                && registers().all(is_constant);
        let is_unchanged =
            |register| self.registers[register].last_write < Some(definition.position);
        plant!(ForwardedPastOverwrite if is_near => return Some(definition));
        (is_near && registers().all(is_unchanged)).then_some(definition)
    }

    /// The latest write to an operand of `reader`, if each lane reads only what it wrote there.
    fn last_write(&self, reader: &Inst, operand: Operand) -> Option<Definition> {
        let slice = operand.slice()?;
        let History { reads, writes, last_write, .. } = self.registers[slice.register];
        let inst = self.code[last_write?].as_ref()?;
        let Operation::Compute {
            function: Function::Alu(opcode),
            destination: Operand::Slice(target),
            sources,
        } = &inst.operation
        else {
            return None;
        };
        let within = slice.offset.checked_sub(target.skip(reader.channels.offset).offset)?;
        let is_covered = slice.pitch() == target.pitch()
            && u32::from(within) + slice.ty.bytes() <= target.ty.bytes();
        let is_in_step = slice.stride == 0 || !reader.no_mask;
        (is_covered && is_in_step && self.is_whole(inst) && inst.predicate.is_none()).then(|| {
            Definition {
                position: last_write.unwrap_or(0),
                inst: inst.clone(),
                opcode: *opcode,
                target: *target,
                sources: sources.clone(),
                is_private: (reads, writes) == (1, 1),
            }
        })
    }

    /// Whether it computes a scalar, or an element for every active lane.
    fn is_whole(&self, inst: &Inst) -> bool {
        inst.channels.size == if inst.no_mask { 1 } else { self.machine.width() }
    }

    fn count(&mut self, inst: &Inst) {
        inst.each_slice(|slice, _, role| match role {
            Role::Read => self.registers[slice.register].reads += 1,
            Role::Write => self.registers[slice.register].writes += 1,
        });
    }

    /// Undoes [`Self::count`], and deletes what that leaves unread.
    fn discount(&mut self, inst: &Inst) {
        let mut pending = Vec::new();
        self.release(inst, &mut pending);
        while let Some(position) = pending.pop() {
            if let Some(dead) = self.take_if_dead(position) {
                self.release(&dead, &mut pending);
            }
        }
    }

    fn release(&mut self, inst: &Inst, unread: &mut Vec<usize>) {
        inst.each_slice(|slice, _, role| {
            let history = &mut self.registers[slice.register];
            *(if role == Role::Read { &mut history.reads } else { &mut history.writes }) -= 1;
            unread.extend(history.last_write.filter(|_| history.reads == 0));
        });
    }

    fn delete_if_dead(&mut self, position: usize) {
        if let Some(dead) = self.take_if_dead(position) {
            self.discount(&dead);
        }
    }

    fn take_if_dead(&mut self, position: usize) -> Option<Inst> {
        self.code[position].take_if(|inst| {
            matches!(inst.operation, Operation::Compute { destination: Operand::Slice(target), .. }
                if self.registers[target.register].reads == 0)
                && inst.written_flag().is_none_or(|flag| !self.tested.contains(flag))
        })
    }
}
