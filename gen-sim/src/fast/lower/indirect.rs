//! Plain moves with one indirect operand.

use gen_isa::{DestinationRegion, Modifiers, Opcode, Place, Region, Source, Type};

use super::operand::{modifiers, stride_of};
use super::{Alu, Lowering, unsigned};
use crate::eu::registers::{ADDRESS, ADDRESS_BYTES};
use crate::fast::Step;
use crate::fast::indirect::Indirect;

impl Alu<'_> {
    pub(super) fn is_indirect(&self) -> bool {
        let is_read = |source: &Source| {
            matches!(source, Source::Register { place: Place::Indirect { .. }, .. })
        };
        matches!(self.destination.place, Place::Indirect { .. }) || self.sources.iter().any(is_read)
    }
}

impl Lowering<'_> {
    pub(super) fn indirect(&mut self, Alu { destination, sources, .. }: Alu) -> Option<()> {
        let (instruction, ty) = (self.instruction, destination.ty);
        let (source, lanes) = match (instruction.opcode, sources) {
            (Opcode::Mov, &[source]) => (source, u32::MAX),
            (Opcode::Smov, &[source, Source::Immediate { bits, .. }]) => (source, bits as u32),
            _ => return None,
        };
        let keeps_bits = source.ty() == ty
            || !ty.is_float()
                && !source.ty().is_float()
                && !source.ty().is_vector()
                && source.ty().bytes() == ty.bytes();
        let is_plain = modifiers(source) == Modifiers::NONE
            && !instruction.saturate
            && instruction.condition.is_none();
        (keeps_bits && is_plain).then_some(())?;

        let size = instruction.channels.size;
        let (direct, (entry, offset), stride) = match (destination.place, source) {
            (Place::Indirect { entry, offset }, _) => {
                let DestinationRegion::Stride(stride @ 1..) = destination.region else {
                    return None;
                };
                let direct = match source {
                    Source::Immediate { bits, .. } => (self.constant(bits).address, 0),
                    Source::Register { place: Place::Grf { .. }, .. } => {
                        self.source(source)?.lanes()
                    }
                    Source::Register { .. } => return None,
                };
                (direct, (entry, offset), Some(stride))
            }
            (
                Place::Grf { .. },
                Source::Register { place: Place::Indirect { entry, offset }, region, .. },
            ) => {
                let has_own_entries = matches!(region, Region::AddressPerRow { width: 1, .. });
                let stride =
                    if has_own_entries { None } else { Some(stride_of(region, ty, size)?) };
                (self.destination(destination)?.lanes(), (entry, offset), stride)
            }
            _ => return None,
        };
        let entries = u32::from(entry) + if stride.is_none() { size.into() } else { 1 };
        (2 * entries <= ADDRESS_BYTES).then_some(())?;
        let (host, is_store) =
            (self.builder.host, matches!(destination.place, Place::Indirect { .. }));
        let handler = with_lane!(unsigned(ty.bytes()), [Ub Uw Ud Uq], |T| match is_store {
            true => host.handler::<Indirect<T, true>>(),
            false => host.handler::<Indirect<T, false>>(),
        })?;
        let pitch = u32::from(stride.unwrap_or(0)) * ty.bytes();
        self.push(Step {
            handler,
            destination: direct.0,
            inset: direct.1 as u8,
            sources: [ADDRESS + 2 * u32::from(entry), offset.cast_unsigned().into(), pitch],
            special: stride.is_none(),
            lanes: self.masked.lanes & lanes,
            ..self.masked
        });
        Some(())
    }
}
