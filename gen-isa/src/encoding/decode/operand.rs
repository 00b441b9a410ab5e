//! The operands of an instruction of one or two sources.

use arrayvec::ArrayVec;

use super::{Decoder, Mode, Result};
use crate::encoding::DecodeProblem;
use crate::isa::*;
use crate::*;

const STRIDED_MACRO: DecodeProblem =
    DecodeProblem::Unsupported("a strided operand of a math macro");

impl<const G: usize> Decoder<G> {
    #[inline(always)]
    pub(super) fn grf(&self, field: Field) -> Result<Grf> {
        self.lookup(field, |number| (number < self.isa.grf_count()).then_some(Grf(number)))
    }

    #[inline(always)]
    pub(super) fn place(&self, fields: &PlaceFields, mode: Mode) -> Result<Place> {
        let (word, layout) = (self.word, Self::LAYOUT);
        let granule = match mode {
            Mode::Align1 => !0,
            _ if layout.align16.exists() => !15,
            _ => 0,
        };
        let byte = word.gather(&fields.byte) as u8 & granule as u8;
        let is_indirect = word.is_set(fields.indirect);
        let file_is_offset = is_indirect && fields.file.overlaps(fields.offset[0]);
        match if file_is_offset { FILE_GRF } else { word.get(fields.file) } {
            FILE_GRF if is_indirect && granule == 0 => {
                Err(DecodeProblem::Unsupported("an indirect operand of a math macro"))
            }
            FILE_GRF if is_indirect => {
                let unused = i16::BITS - width_of(&fields.offset);
                Ok(Place::Indirect {
                    entry: word.get(fields.entry) as u8,
                    offset: ((word.gather(&fields.offset) as i16) << unused >> unused) & granule,
                })
            }
            FILE_GRF => Ok(Place::Grf { register: self.grf(fields.register)?, byte }),
            FILE_ARF if is_indirect => {
                Err(DecodeProblem::Unsupported("an indirect architecture register"))
            }
            FILE_ARF => {
                Ok(Place::Arf { register: self.lookup(fields.register, layout.arfs.value)?, byte })
            }
            value => Err(DecodeProblem::Reserved { field: fields.file.name, value }),
        }
    }

    pub(super) fn mme(&self, field: Field) -> Result<Option<u8>> {
        self.lookup(field, |code| (code <= NO_MME).then_some((code < NO_MME).then_some(code as u8)))
    }

    #[inline(always)]
    pub(super) fn destination(&self, mode: Mode) -> Result<Destination> {
        let layout = Self::LAYOUT;
        Ok(Destination {
            place: self.place(&layout.destination, mode)?,
            region: match mode {
                Mode::Align1 => DestinationRegion::Stride(
                    self.lookup(layout.destination_stride, STRIDES.value)?,
                ),
                Mode::Align16 => {
                    DestinationRegion::WriteMask(self.word.get(layout.write_mask) as u8)
                }
                Mode::Macro
                    if !layout.align16.exists()
                        && self.word.get(layout.destination_stride) != 1 =>
                {
                    return Err(STRIDED_MACRO);
                }
                Mode::Macro => DestinationRegion::Extended(self.mme(layout.destination.mme)?),
            },
            ty: self.lookup(layout.destination.ty, layout.register_types.value)?,
        })
    }

    #[inline(always)]
    pub(super) fn sources(&self, binary: bool, mode: Mode) -> Result<ArrayVec<Source, 3>> {
        let layout = Self::LAYOUT;
        let mut sources = ArrayVec::new();
        sources.push(self.source(&layout.sources[0], mode)?);
        if binary {
            sources.push(self.source(&layout.sources[1], mode)?);
            match sources[..] {
                [Source::Immediate { .. }, _] => {
                    return Err(DecodeProblem::Unsupported("an immediate before the last source"));
                }
                [_, Source::Immediate { ty, .. }] if ty.bytes() == 8 => {
                    return Err(DecodeProblem::Unsupported("a 64-bit immediate as src1"));
                }
                _ => {}
            }
        }
        if !matches!(sources.last(), Some(Source::Immediate { .. })) {
            self.unused(&layout.reserved_after_sources)?;
        }
        Ok(sources)
    }

    #[inline(always)]
    pub(super) fn source(&self, fields: &SourceFields, mode: Mode) -> Result<Source> {
        let (word, layout) = (self.word, Self::LAYOUT);
        if fields.place.holds_immediate(word) {
            let ty = self.lookup(fields.place.ty, layout.immediate_types.value)?;
            let bits = match ty.immediate_bits() {
                64 => word.gather(&layout.immediate_64),
                16 => u64::from(word.get(layout.immediate) as u16),
                _ => word.get(layout.immediate).into(),
            };
            return Ok(Source::Immediate { bits, ty });
        }
        Ok(Source::Register {
            place: self.place(&fields.place, mode)?,
            region: self.region(fields, mode)?,
            ty: self.lookup(fields.place.ty, layout.register_types.value)?,
            modifiers: Modifiers {
                abs: word.is_set(fields.abs),
                negate: word.is_set(fields.negate),
            },
        })
    }

    /// The region of a math macro's source in Align1, where its fields could say more than is supported.
    pub(super) fn extended(&self, rows: Region, mme: Field) -> Result<Region> {
        let lanes = self.lookup(Self::LAYOUT.execution_size, EXECUTION_SIZES.value)?;
        if lanes > 1 && rows.stride(lanes.into()) != Some(1) {
            return Err(STRIDED_MACRO);
        }
        Ok(Region::Extended { mme: self.mme(mme)? })
    }

    #[inline(always)]
    fn rows(&self, fields: &SourceFields) -> Result<Region> {
        let width = self.lookup(fields.width, WIDTHS.value)?;
        let horizontal = self.lookup(fields.horizontal, STRIDES.value)?;
        if self.word.get(fields.vertical) == Self::LAYOUT.address_per_row {
            return Ok(Region::AddressPerRow { width, horizontal });
        }
        Ok(Region::Rows {
            vertical: self.lookup(fields.vertical, STRIDES.value)?,
            width,
            horizontal,
        })
    }

    #[inline(always)]
    fn region(&self, fields: &SourceFields, mode: Mode) -> Result<Region> {
        let layout = Self::LAYOUT;
        Ok(match mode {
            Mode::Align1 => self.rows(fields)?,
            Mode::Align16 => Region::Swizzled {
                vertical: self.lookup(fields.vertical, STRIDES.value)?,
                swizzle: self.word.gather(&fields.swizzle) as u8,
            },
            Mode::Macro if layout.align16.exists() => {
                Region::Extended { mme: self.mme(fields.place.mme)? }
            }
            Mode::Macro => self.extended(self.rows(fields)?, fields.place.mme)?,
        })
    }
}
