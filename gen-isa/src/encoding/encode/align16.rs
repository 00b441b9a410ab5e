//! Three sources in Align16.

use super::{Encoder, Result, require};
use crate::encoding::{EncodeProblem, tables};
use crate::isa::*;
use crate::*;

impl<const G: usize> Encoder<G> {
    #[inline(always)]
    pub(super) fn align16(
        &mut self,
        fields: &Align16Fields,
        destination: &Destination,
        sources: &[Source],
        is_macro: bool,
    ) -> Result {
        let layout = Self::LAYOUT;
        let type_code = fields.types.code;
        self.word.set(layout.align16, true);
        let Place::Grf { register, byte } = destination.place else {
            return Err(EncodeProblem::Unrepresentable(layout.destination.file.name));
        };
        self.grf(fields.destination_register, register)?;
        self.put_scaled(fields.destination_dword, byte, 4)?;
        self.put(fields.destination_type, type_code(destination.ty))?;
        match (destination.region, is_macro) {
            (DestinationRegion::WriteMask(mask), false) => {
                self.put(fields.write_mask, u32::from(mask))?;
            }
            (DestinationRegion::Extended(mme), true) => self.mme(fields.write_mask, mme)?,
            _ => return Err(EncodeProblem::Unrepresentable("destination's region")),
        }

        let first = sources[0].ty();
        self.put(fields.source_type, type_code(first))?;
        for (is_half, source) in fields.is_half.into_iter().zip(&sources[1..]) {
            let both_float =
                matches!((first, source.ty()), (Type::F | Type::Hf, Type::F | Type::Hf));
            require(both_float || source.ty() == first, is_half.name)?;
            self.word.set(is_half, source.ty() == Type::Hf);
        }
        self.ternary_source(&fields.sources[0], &sources[0], is_macro)?;
        self.ternary_source(&fields.sources[1], &sources[1], is_macro)?;
        self.ternary_source(&fields.sources[2], &sources[2], is_macro)
    }

    #[inline(always)]
    fn ternary_source(
        &mut self,
        fields: &TernarySourceFields,
        source: &Source,
        is_macro: bool,
    ) -> Result {
        let layout = Self::LAYOUT;
        let Source::Register { place: Place::Grf { register, byte }, region, ty, modifiers } =
            *source
        else {
            return Err(EncodeProblem::Unrepresentable(layout.sources[0].place.file.name));
        };
        self.grf(fields.register, register)?;
        require(
            byte.is_multiple_of(2) && u32::from(byte) < tables::<G>().grf_bytes,
            fields.word[0].name,
        )?;
        self.word.scatter(&fields.word, u64::from(byte / 2));
        self.word.set(fields.abs, modifiers.abs);
        self.word.set(fields.negate, modifiers.negate);
        match (region, is_macro) {
            (Region::Extended { mme }, true) => self.mme(fields.mme, mme)?,
            (Region::Replicated, false) => {
                self.word.set(fields.replicate, true);
                self.word.set(fields.swizzle, Region::IDENTITY_SWIZZLE);
            }
            (Region::Swizzled { swizzle, .. }, false) if region == Region::align16(ty, swizzle) => {
                self.word.set(fields.swizzle, swizzle);
            }
            _ => return Err(EncodeProblem::Unrepresentable("source's region")),
        }
        Ok(())
    }
}
