//! Three sources in Align1, and `dpas`.

use super::{Decoder, Result};
use crate::encoding::DecodeProblem;
use crate::isa::*;
use crate::*;

impl<const G: usize> Decoder<G> {
    #[inline(always)]
    pub(super) fn align1(&self, fields: &Align1Fields, opcode: Opcode) -> Result<Operands> {
        self.unused(&fields.reserved)?;
        let is_macro = opcode == Opcode::Madm;
        if is_macro {
            self.unused(&[fields.destination_stride])?;
        }
        let destination = Destination {
            place: self.direct(&fields.destination, is_macro)?,
            region: match is_macro {
                true => DestinationRegion::Extended(self.mme(fields.destination.mme)?),
                false => DestinationRegion::Stride(1 << self.word.get(fields.destination_stride)),
            },
            ty: self.short_type(fields, &fields.destination)?,
        };
        let sources = [
            self.align1_source(fields, &fields.sources[0], opcode)?,
            self.align1_source(fields, &fields.sources[1], opcode)?,
            self.align1_source(fields, &fields.sources[2], opcode)?,
        ];
        Ok(Operands::Alu { destination, sources: sources.into() })
    }

    #[inline(always)]
    fn align1_source(
        &self,
        common: &Align1Fields,
        fields: &Align1SourceFields,
        opcode: Opcode,
    ) -> Result<Source> {
        let (word, ty) = (self.word, self.short_type(common, &fields.place)?);
        if word.is_set(fields.is_immediate) {
            if !matches!(ty, Type::W | Type::Uw | Type::Hf) || opcode == Opcode::Madm {
                return Err(DecodeProblem::Unsupported("such an immediate among three sources"));
            }
            return Ok(Source::Immediate { bits: word.get(fields.immediate).into(), ty });
        }
        let horizontal = self.lookup(fields.horizontal, STRIDES.value)?;
        let region = match fields.vertical {
            Some(vertical) => {
                let vertical = (common.vertical_strides.value)(word.gather(&vertical) as u32);
                let vertical = vertical.filter(|&vertical| vertical >= horizontal);
                let lacks_width =
                    DecodeProblem::Unsupported("a region whose strides imply no width");
                Region::ternary(vertical.ok_or(lacks_width)?, horizontal)
            }
            None => Region::strided(horizontal),
        };
        let region = match opcode {
            Opcode::Madm => self.extended(region, fields.place.mme)?,
            _ => region,
        };
        let modifiers = match opcode {
            Opcode::Bfn => Modifiers::NONE,
            _ => Modifiers { abs: word.is_set(fields.abs), negate: word.is_set(fields.negate) },
        };
        let place = self.direct(&fields.place, opcode == Opcode::Madm)?;
        Ok(Source::Register { place, region, ty, modifiers })
    }

    pub(super) fn dpas(&self, fields: &Align1Fields) -> Result<Operands> {
        let [addend, right, left] = &fields.sources;
        self.unused(&[addend.is_immediate, left.is_immediate])?;
        let matrix = |place: &DirectFields, sub_byte: Field| {
            let ty = self.short_type(fields, place)?;
            let precision = self.lookup(sub_byte, |code| precision(ty, code))?;
            Ok(Matrix { place: self.direct(place, false)?, precision })
        };
        Ok(Operands::Dpas(Dpas {
            depth: self.lookup(fields.depth, DEPTHS.value)?,
            repeat: self.word.get(fields.repeat) as u8 + 1,
            result: matrix(&fields.destination, Field::NONE)?,
            addend: matrix(&addend.place, Field::NONE)?,
            right: matrix(&right.place, fields.sub_byte[0])?,
            left: matrix(&left.place, fields.sub_byte[1])?,
        }))
    }

    #[inline(always)]
    fn short_type(&self, common: &Align1Fields, fields: &DirectFields) -> Result<Type> {
        let high = self.word.get(common.is_float) << fields.ty.width;
        self.lookup(fields.ty, |low| (Self::LAYOUT.register_types.value)(high | low))
    }

    #[inline(always)]
    fn direct(&self, fields: &DirectFields, is_macro: bool) -> Result<Place> {
        let byte = if is_macro { 0 } else { self.word.gather(&fields.byte) as u8 };
        if self.word.is_set(fields.is_general) {
            return Ok(Place::Grf { register: self.grf(fields.register)?, byte });
        }
        Ok(Place::Arf { register: self.lookup(fields.register, Self::LAYOUT.arfs.value)?, byte })
    }
}
