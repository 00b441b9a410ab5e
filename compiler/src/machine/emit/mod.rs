//! Turns placed code into Gen instructions.

mod branches;
mod operands;
mod thread;

use std::ops::Range;

use cranelift_entity::{EntityRef, SecondaryMap};
use gen_isa::{Grf, Instruction, Label, Type};
use genlab_ir::Position;

use super::{Binding, Inst, Machine, Operation, Part, Role, Slice, VFlag, VReg, Vectors};
use crate::{Error, Spot};
use branches::Blocks;
use operands::Emitter;

/// Where the virtual registers and flags are.
#[derive(Clone, Debug, Default)]
pub(crate) struct Assignment {
    /// Byte addresses in the register file.
    pub registers: SecondaryMap<VReg, u32>,
    /// Counted in flags of the kernel's width.
    pub flags: SecondaryMap<VFlag, u32>,
}

/// Gen code, and where in the source each instruction came from.
#[derive(Clone, Debug, Default)]
pub(crate) struct Emitted {
    pub instructions: Vec<Instruction>,
    /// Empty if the kernel has no source.
    pub positions: Vec<Option<Position>>,
}

impl Machine {
    /// The code for a machine with room for every register and flag at once, which only the
    /// simulator is. `each` is told which instructions each position of the code has become.
    pub(crate) fn emit_unallocated(
        &self,
        mut each: impl FnMut(usize, Range<u32>),
    ) -> Vec<Instruction> {
        let mut machine = self.clone();
        let staging = machine.stage_gathers();
        let vectors = Vectors::place(&mut machine, None, true);
        let (grf_bytes, mut assignment) = (self.grf_bytes(), Assignment::default());
        assignment.registers.resize(machine.registers.len());
        let mut next = (machine.after_payload().0 + 1) * grf_bytes;
        let mut claim = |bytes: u32| {
            next = next.next_multiple_of(bytes.min(grf_bytes)) + bytes;
            next - bytes
        };
        let mut starts = SecondaryMap::<_, Option<u32>>::new();
        let others = machine.registers.keys().filter(|&register| Some(register) != staging);
        for register in staging.into_iter().chain(others) {
            let data = machine.registers[register];
            assignment.registers[register] = match (data.binding, vectors.homes[register]) {
                (Binding::Payload(Grf(number)), _) => number * grf_bytes,
                (_, Some((vector, offset))) => {
                    let bytes = vectors.grfs(vector, &machine) * grf_bytes;
                    *starts[vector].get_or_insert_with(|| claim(bytes)) + offset * grf_bytes
                }
                (_, None) => claim(data.bytes),
            };
        }
        machine.flags.keys().for_each(|flag| assignment.flags[flag] = flag.index() as u32);
        // A copy goes with the instruction that it serves, which is the next unless it takes a response.
        let (mut originals, mut response) = (0, &[][..]);
        let emitted = machine.emit_each(&assignment, |position, labels| {
            let (inst, mut is_late) = (&machine.code[position], false);
            if inst.is_inserted {
                inst.each_slice(|slice, _, role| {
                    let mut parts = response.iter().filter_map(|part: &Part| part.operand.slice());
                    is_late |= role == Role::Read && parts.any(|it| it.register == slice.register);
                });
            } else {
                (originals, is_late) = (originals + 1, true);
                response =
                    if let Operation::Send(it) = &inst.operation { &it.response } else { &[] };
            }
            each(originals - usize::from(is_late), labels);
        });
        emitted.instructions
    }

    /// An indirect address has 16 bits, too few for so many registers. So every gather reads a copy
    /// in one register, which this gives.
    fn stage_gathers(&mut self) -> Option<VReg> {
        self.code.iter().find(|inst| matches!(inst.operation, Operation::Gather { .. }))?;
        let staging = self.new_register(8 * u32::from(self.width()), Binding::Free);
        for mut inst in std::mem::take(&mut self.code) {
            if let Operation::Gather { source, lanes, .. } = &mut inst.operation
                && let Some(slice) = source.slice_mut()
            {
                let copy = Slice { register: staging, offset: 0, ..*slice };
                let staged = Inst::mov(*lanes, copy, std::mem::replace(slice, copy));
                self.code.push(staged.unmasked().inserted());
            }
            self.code.push(inst);
        }
        Some(staging)
    }

    /// The vectors must have been placed.
    pub(crate) fn emit(&self, assignment: &Assignment) -> Emitted {
        self.emit_each(assignment, |_, _| {})
    }

    /// Also tells `each` which instructions each position of the code has become.
    pub(crate) fn emit_each(
        &self,
        assignment: &Assignment,
        mut each: impl FnMut(usize, Range<u32>),
    ) -> Emitted {
        let mut emitter = Emitter::new(self, assignment);
        let (mut blocks, mut positions) = (Blocks::default(), Vec::new());
        let has_source = !self.locations.is_empty();
        emitter.start_thread();
        positions.resize(if has_source { emitter.code.len() } else { 0 }, None);
        for (position, inst) in self.code.iter().enumerate() {
            let first = emitter.code.len() as u32;
            match &inst.operation {
                Operation::Compute { .. } | Operation::Send(_) | Operation::Gather { .. } => {
                    emitter.push(inst);
                }
                Operation::Carried(_) => {}
                Operation::Loop => blocks.open_loop(Label(emitter.code.len() as u32)),
                Operation::End => emitter.end_thread(),
                branch => {
                    let (opcode, operands) = blocks.branch(branch, &mut emitter.code);
                    emitter.push_as(inst, Instruction::new(opcode, inst.channels, operands));
                }
            }
            each(position, first..emitter.code.len() as u32);
            if has_source {
                let position = inst.location.map(|location| self.locations.get(location).clone());
                positions.resize(emitter.code.len(), position);
            }
        }
        Emitted { instructions: emitter.code, positions }
    }

    /// Holds each instruction that computes against the hardware's rules, with every register at r0.
    pub(super) fn check_rules(&self) -> Result<(), Error> {
        let anywhere = Assignment::default();
        let mut emitter = Emitter::new(self, &anywhere);
        let code = self.code.iter().enumerate();
        for (position, inst) in code.filter(|(_, it)| !matches!(it.operation, Operation::Send(_))) {
            emitter.code.clear();
            emitter.push(inst);
            if let Some(reason) = emitter.code.iter().find_map(|it| it.broken_rule(self.info.isa)) {
                let (instruction, reason) = (inst.to_string(), reason.to_string());
                return Err(Error::IllegalCode {
                    spot: Spot::Virtual(position),
                    instruction,
                    reason,
                });
            }
        }
        Ok(())
    }

    /// Whether some instruction computes with floats.
    fn has_floats(&self) -> bool {
        self.code.iter().any(|inst| match &inst.operation {
            Operation::Compute { destination, sources, .. } => {
                [destination.ty(), sources[0].ty()].into_iter().any(Type::is_float)
            }
            _ => false,
        })
    }
}
