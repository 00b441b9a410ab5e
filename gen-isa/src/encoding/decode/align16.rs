//! Three sources in Align16.

use super::{Decoder, Result};
use crate::isa::*;
use crate::*;

impl<const G: usize> Decoder<G> {
    #[inline(always)]
    pub(super) fn align16(&self, fields: &Align16Fields, is_macro: bool) -> Result<Operands> {
        let word = self.word;
        let ty = |field| self.lookup(field, fields.types.value);
        let destination = Destination {
            place: Place::Grf {
                register: self.grf(fields.destination_register)?,
                byte: word.get(fields.destination_dword) as u8 * 4,
            },
            region: if is_macro {
                DestinationRegion::Extended(self.mme(fields.write_mask)?)
            } else {
                DestinationRegion::WriteMask(word.get(fields.write_mask) as u8)
            },
            ty: ty(fields.destination_type)?,
        };
        let first = ty(fields.source_type)?;
        let [second, third] = fields.is_half.map(|is_half| match first {
            Type::F | Type::Hf if word.is_set(is_half) => Type::Hf,
            Type::F | Type::Hf => Type::F,
            _ => first,
        });
        let sources = [
            self.ternary_source(&fields.sources[0], first, is_macro)?,
            self.ternary_source(&fields.sources[1], second, is_macro)?,
            self.ternary_source(&fields.sources[2], third, is_macro)?,
        ];
        Ok(Operands::Alu { destination, sources: sources.into() })
    }

    #[inline(always)]
    fn ternary_source(
        &self,
        fields: &TernarySourceFields,
        ty: Type,
        is_macro: bool,
    ) -> Result<Source> {
        let word = self.word;
        let region = if is_macro {
            Region::Extended { mme: self.mme(fields.mme)? }
        } else if word.is_set(fields.replicate) {
            Region::Replicated
        } else {
            Region::align16(ty, word.get(fields.swizzle) as u8)
        };
        Ok(Source::Register {
            place: Place::Grf {
                register: self.grf(fields.register)?,
                byte: word.gather(&fields.word) as u8 * 2,
            },
            region,
            ty,
            modifiers: Modifiers {
                abs: word.is_set(fields.abs),
                negate: word.is_set(fields.negate),
            },
        })
    }
}
