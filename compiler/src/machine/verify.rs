//! Checks the invariants of virtual code.

use cranelift_entity::EntitySet;
use gen_isa::{Form, Grf};

use super::{Function, Inst, Machine, Operation};
use crate::{Error, Spot};

/// The most channels of any instruction.
const CHANNELS: u32 = 32;

impl Machine {
    /// Checks its shape, and that each predicate's flag has been written: for a NoMask instruction, not
    /// under the mask. Legal code must also obey the hardware's rules.
    pub(crate) fn verify(&self) -> Result<(), Error> {
        self.verify_shape()?;
        let (mut written, mut per_lane) = (EntitySet::new(), EntitySet::new());
        for compare in self.code.iter().filter(|inst| inst.condition.is_some()) {
            written.extend(compare.flag);
            per_lane.extend(compare.flag.filter(|_| !compare.no_mask));
        }
        for (position, inst) in self.code.iter().enumerate() {
            let reason = match inst.predicate.and(inst.flag) {
                _ if !self.fits(inst) => "an operand reaches past the end of its register",
                Some(flag) if !written.contains(flag) => "nothing writes its flag",
                Some(flag) if inst.no_mask && per_lane.contains(flag) => {
                    "it is NoMask, and its flag has bits only for active lanes"
                }
                _ => continue,
            };
            return Err(self.broken_at(position, reason));
        }
        if self.is_legal { self.check_rules() } else { Ok(()) }
    }

    /// Checks what it takes to emit the code: that its markers nest, and its operands exist.
    pub(crate) fn verify_shape(&self) -> Result<(), Error> {
        use Operation::{Break, Continue, Else, End, EndIf, If, Loop, While};
        let (mut open, mut loops) = (Vec::new(), 0);
        for (position, inst) in self.code.iter().enumerate() {
            let is_last = position + 1 == self.code.len();
            let nests = match inst.operation {
                Else => open.pop() == Some(&If),
                EndIf => matches!(open.pop(), Some(If | Else)),
                While => open.pop() == Some(&Loop),
                Break | Continue => loops > 0,
                End => is_last && open.is_empty(),
                _ => true,
            };
            open.extend(matches!(inst.operation, If | Else | Loop).then_some(&inst.operation));
            loops += i32::from(inst.operation == Loop) - i32::from(inst.operation == While);
            let flaw = match (nests, is_last && inst.operation != End) {
                (false, _) => Some("the markers do not nest"),
                (_, true) => Some("the code does not finish with `end`"),
                _ => self.flaw_of(inst),
            };
            flaw.map_or(Ok(()), |flaw| Err(self.broken_at(position, flaw)))?;
        }
        Ok(())
    }

    fn flaw_of(&self, inst: &Inst) -> Option<&'static str> {
        let (size, offset) = (u32::from(inst.channels.size), u32::from(inst.channels.offset));
        if !size.is_power_of_two() || offset + size > CHANNELS {
            return Some("a thread has no such channels");
        }
        match &inst.operation {
            Operation::Compute { function, sources, .. } => {
                let count = match function {
                    Function::Math(function) => function.source_count(),
                    Function::Alu(opcode) if opcode.form() == Form::Unary => 1,
                    Function::Alu(opcode) if opcode.form() == Form::Binary => 2,
                    Function::Alu(opcode) if opcode.form() != Form::Ternary => 0,
                    Function::Alu(_) | Function::Boolean(_) => 3,
                };
                if count == 0 || sources.len() != count {
                    return Some("it does not take that many sources");
                }
            }
            Operation::Send(send) => {
                let [data, response] =
                    [&send.payloads[1], &send.response].map(|it| it.first().map(|_| Grf(1)));
                let placed =
                    gen_isa::Send::new(self.info.isa, send.message, response, Grf(1), data);
                if send.payloads[0].is_empty() || placed.is_err() {
                    return Some("its payloads do not suit its message");
                }
            }
            _ => {}
        }
        let mut exists = true;
        inst.each_slice(|slice, lanes, _| {
            exists &= self.registers.is_valid(slice.register) && lanes > 0
        });
        (!exists).then_some("an operand has no register, or no lanes")
    }

    fn fits(&self, inst: &Inst) -> bool {
        let mut fits = true;
        inst.each_slice(|slice, lanes, _| {
            fits &= slice.extent(lanes).end <= self.registers[slice.register].bytes
        });
        fits
    }

    fn broken_at(&self, position: usize, reason: &str) -> Error {
        let (spot, instruction) = (Spot::Virtual(position), self.code[position].to_string());
        Error::BrokenInvariant { spot, instruction, reason: reason.into(), other: None }
    }
}
