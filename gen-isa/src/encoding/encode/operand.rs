//! The operands of an instruction of one or two sources.

use super::{Encoder, Result, require};
use crate::encoding::EncodeProblem;
use crate::isa::*;
use crate::*;

impl<const G: usize> Encoder<G> {
    #[inline(always)]
    pub(super) fn grf(&mut self, field: Field, Grf(number): Grf) -> Result {
        self.put(field, (number < self.isa.grf_count()).then_some(number))
    }

    #[inline(always)]
    pub(super) fn place(&mut self, fields: &PlaceFields, place: Place, ty: Type) -> Result {
        self.put(fields.ty, (Self::LAYOUT.register_types.code)(ty))?;
        self.untyped_place(fields, place)
    }

    #[inline(always)]
    pub(super) fn untyped_place(&mut self, fields: &PlaceFields, place: Place) -> Result {
        let layout = Self::LAYOUT;
        let granule = if self.word.is_set(layout.align16) { 15 } else { 0 };
        let byte = match place {
            Place::Grf { register, byte } => {
                self.word.set(fields.file, FILE_GRF);
                self.grf(fields.register, register)?;
                byte
            }
            Place::Arf { register, byte } => {
                self.put(fields.register, (layout.arfs.code)(register))?;
                byte
            }
            Place::Indirect { entry, offset } => {
                let limit = 1 << (width_of(&fields.offset) - 1);
                let fits = (-limit..limit).contains(&offset) && offset & i16::from(granule) == 0;
                require(fits, fields.offset[0].name)?;
                self.word.set(fields.file, !fields.file.overlaps(fields.offset[0]));
                self.word.set(fields.indirect, true);
                self.put_pieces(&fields.offset, (offset & (2 * limit - 1)) as u32)?;
                return self.put(fields.entry, u32::from(entry));
            }
        };
        require(byte & granule == 0, fields.byte[0].name)?;
        self.put_pieces(&fields.byte, byte.into())
    }

    /// Fails unless an operand whose `mme` number takes the place of its subregister has none.
    pub(super) fn starts_register(place: Place) -> Result {
        let starts = matches!(place, Place::Grf { byte: 0, .. } | Place::Arf { byte: 0, .. });
        require(starts, "subregister of a math macro")
    }

    pub(super) fn mme(&mut self, field: Field, mme: Option<u8>) -> Result {
        self.put(field, mme.map_or(Some(NO_MME), |mme| Some(mme.into()).filter(|&n| n < NO_MME)))
    }

    /// Also sets the access mode, which the destination's region decides.
    #[inline(always)]
    pub(super) fn destination(&mut self, destination: &Destination) -> Result {
        let layout = Self::LAYOUT;
        match destination.region {
            DestinationRegion::Stride(stride) => {
                self.put(layout.destination_stride, (STRIDES.code)(stride))?
            }
            DestinationRegion::WriteMask(mask) => {
                self.put_flag(layout.align16, true)?;
                self.put(layout.destination_stride, (STRIDES.code)(1))?;
                self.put(layout.write_mask, u32::from(mask))?;
            }
            DestinationRegion::Extended(mme) => {
                self.word.set(layout.align16, true);
                self.mme(layout.destination.mme, mme)?;
                if !layout.align16.exists() {
                    Self::starts_register(destination.place)?;
                    self.put(layout.destination_stride, (STRIDES.code)(1))?;
                }
            }
        }
        self.place(&layout.destination, destination.place, destination.ty)
    }

    /// A register source must be in the access mode of the `destination`.
    #[inline(always)]
    pub(super) fn source(
        &mut self,
        fields: &SourceFields,
        source: &Source,
        destination: DestinationRegion,
    ) -> Result {
        use DestinationRegion::{Extended, Stride, WriteMask};
        let layout = Self::LAYOUT;
        let (place, region, ty, modifiers) = match *source {
            Source::Immediate { bits, ty } => return self.immediate(&fields.place, bits, ty),
            Source::Register { place, region, ty, modifiers } => (place, region, ty, modifiers),
        };
        self.place(&fields.place, place, ty)?;
        self.word.set(fields.abs, modifiers.abs);
        self.word.set(fields.negate, modifiers.negate);
        let (vertical, width, horizontal) = match (region, destination) {
            (Region::Rows { vertical, width, horizontal }, Stride(_)) => {
                ((STRIDES.code)(vertical), width, horizontal)
            }
            (Region::AddressPerRow { width, horizontal }, Stride(_)) => {
                (Some(layout.address_per_row), width, horizontal)
            }
            (Region::Swizzled { vertical, swizzle }, WriteMask(_)) => {
                self.word.scatter(&fields.swizzle, swizzle.into());
                return self.put(fields.vertical, (STRIDES.code)(vertical));
            }
            (Region::Extended { mme }, Extended(_)) => {
                self.mme(fields.place.mme, mme)?;
                if layout.align16.exists() {
                    return self.put(fields.vertical, (STRIDES.code)(Region::align16_group(ty)));
                }
                Self::starts_register(place)?;
                ((STRIDES.code)(self.word.is_set(layout.execution_size).into()), 1, 0)
            }
            _ => return Err(EncodeProblem::Unrepresentable("mix of Align1 and Align16 regions")),
        };
        self.put(fields.vertical, vertical)?;
        self.put(fields.width, (WIDTHS.code)(width))?;
        self.put(fields.horizontal, (STRIDES.code)(horizontal))
    }

    #[inline(always)]
    pub(super) fn immediate(&mut self, fields: &PlaceFields, bits: u64, ty: Type) -> Result {
        let layout = Self::LAYOUT;
        match fields.is_immediate.exists() {
            true => self.word.set(fields.is_immediate, true),
            false => self.word.set(fields.file, FILE_IMMEDIATE),
        }
        self.put(fields.ty, (layout.immediate_types.code)(ty))?;
        require(bits <= u64::MAX >> (64 - ty.immediate_bits()), layout.immediate.name)?;
        match ty.immediate_bits() {
            64 => self.word.scatter(&layout.immediate_64, bits),
            16 => self.word.set(layout.immediate, bits as u32 * 0x1_0001),
            _ => self.word.set(layout.immediate, bits as u32),
        }
        Ok(())
    }
}
