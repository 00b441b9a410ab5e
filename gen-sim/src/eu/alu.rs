//! Instructions that compute: reading operands, and writing results, flags and the accumulator.

use arrayvec::ArrayVec;
use gen_isa::{Condition, Opcode, Source};

use super::Instructions;
use super::Thread;
use super::arithmetic::{Lane, Outcome};
use super::channels::{FlagBits, Predication, channel_mask, set_bits};
use super::computation::{Computation, accumulates_whole};
use super::float::Mode;
use super::operand::{immediate_stride, writable_lanes};
use super::registers::CONTROL;
use super::registers::Slot;
use super::value::{Value, holds, range};
use crate::fault::Trap;

/// What one lane leaves behind.
#[derive(Clone, Copy)]
struct Effect {
    destination: Option<(Slot, Value)>,
    accumulator: Option<(Slot, Value)>,
    flag: bool,
}

impl Thread {
    pub(super) fn compute(
        &mut self,
        code: &Instructions,
        computation: &Computation,
    ) -> Result<(), Trap> {
        let Computation { instruction, destination, .. } = *computation;
        computation.check()?;
        let offset = u32::from(instruction.channels.offset);
        let channels = channel_mask(instruction.channels)?;
        let passing = Predication::of(instruction, self.registers.layout)?.passing(&self.registers);
        let flag =
            computation.writes_flag().then(|| FlagBits::of(instruction, self.registers.layout));
        let flag = flag.transpose()?;

        let mut enabled =
            channels & self.unmasked(instruction) & writable_lanes(destination) << offset;
        match (instruction.opcode, computation.sources) {
            // Its predicate chooses a source instead.
            (Opcode::Sel, _) => {}
            (Opcode::Smov, &[_, Source::Immediate { bits, .. }]) => {
                enabled &= passing & (bits as u32) << offset;
            }
            _ => enabled &= passing,
        }

        // Every lane reads before any writes.
        let mut effects = ArrayVec::<Effect, 32>::new();
        for channel in set_bits(enabled) {
            let passes = passing >> channel & 1 != 0;
            let effect = self.effect(code, computation, channel - offset, passes);
            effects.push(effect.map_err(|trap| trap.in_channel(Some(channel)))?);
        }
        let mut flags = 0;
        for (channel, &Effect { destination, accumulator, flag }) in set_bits(enabled).zip(&effects)
        {
            for (slot, value) in accumulator.into_iter().chain(destination) {
                self.store(slot, value);
            }
            flags |= u32::from(flag) << channel;
        }
        if let Some(flag) = flag {
            flag.write(&mut self.registers, enabled, flags);
        }
        self.mode().unsupported().map_or(Ok(()), |feature| Err(Trap::unsupported(feature)))
    }

    #[inline(always)]
    pub(crate) fn mode(&self) -> Mode {
        Mode(self.registers.read(CONTROL))
    }

    /// What `lane` would write to the flag, were it to run.
    pub(crate) fn condition_in(
        &self,
        code: &Instructions,
        computation: &Computation,
        lane: u32,
    ) -> Result<bool, Trap> {
        Ok(self.effect(code, computation, lane, true)?.flag)
    }

    fn effect(
        &self,
        code: &Instructions,
        computation: &Computation,
        lane: u32,
        passes: bool,
    ) -> Result<Effect, Trap> {
        let Computation { instruction, destination, sources, .. } = *computation;
        let (ty, mode) = (destination.ty, computation.mode(self.mode()));

        let mut operands = [Value::Integer(0); 3];
        for (operand, &source) in operands.iter_mut().zip(sources) {
            let element = lane * immediate_stride(source.ty(), destination);
            *operand = Value::from_bits(self.read_source(code, source, element)?, source.ty());
            if let Source::Register { modifiers, .. } = source {
                *operand = operand.modified(modifiers, instruction.opcode.is_logic());
            }
        }
        let (layout, isa) = (self.registers.layout, self.registers.layout.isa);
        let accumulator = computation.implicit_accumulator(layout).map(|span| span.slot(lane));
        let accumulator = accumulator.transpose()?;
        let accumulated =
            accumulator.map_or(0, |slot| self.registers.read_element(slot.address, slot.bytes));

        let Outcome { value, accumulate, flag } =
            Lane { computation, isa, mode, passes, accumulated }.evaluate(operands)?;

        let result =
            if instruction.saturate { value.saturate(ty, mode) } else { value.convert(ty, mode) };
        let flag = match (flag, instruction.condition) {
            (Some(flag), _) => flag,
            (None, Some(condition)) if computation.writes_flag() => match (condition, value) {
                // These two tell what conversion and saturation hide. The others test what is stored.
                (Condition::Overflow, Value::Integer(wide)) if !ty.is_float() => {
                    !range(ty).contains(&wide)
                }
                (Condition::Unordered, _) => value.sign(mode).is_none(),
                _ => holds(condition, result.sign(mode))?,
            },
            (None, _) => false,
        };
        let result = result.stored_as(ty);
        let whole = match value {
            Value::Integer(_) if !ty.is_float() && accumulates_whole(instruction) => value,
            _ => result,
        };
        let into_accumulator = destination.place.is_accumulator();
        let accumulate = accumulate.or(instruction.options.accumulator_write.then_some(whole));
        Ok(Effect {
            destination: self
                .locate(destination, lane)?
                .map(|slot| (slot, if into_accumulator { whole } else { result })),
            accumulator: accumulator.zip(accumulate),
            flag,
        })
    }
}
