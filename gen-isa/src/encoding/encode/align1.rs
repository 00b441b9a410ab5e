//! Three sources in Align1, and `dpas`.

use super::{Encoder, Result, require};
use crate::encoding::EncodeProblem;
use crate::isa::*;
use crate::*;

impl<const G: usize> Encoder<G> {
    #[inline(always)]
    pub(super) fn align1(
        &mut self,
        fields: &Align1Fields,
        instruction: &Instruction,
        destination: &Destination,
        sources: &[Source],
    ) -> Result {
        let opcode = instruction.opcode;
        self.word.set(fields.is_float, destination.ty.is_float());
        self.word.scatter(&fields.truth_table, instruction.truth_table.into());
        self.short_type(fields, &fields.destination, destination.ty)?;
        self.direct(&fields.destination, destination.place)?;
        match (destination.region, opcode == Opcode::Madm) {
            (DestinationRegion::Stride(stride @ (1 | 2)), false) => {
                self.word.set(fields.destination_stride, stride - 1);
            }
            (DestinationRegion::Extended(mme), true) => {
                Self::starts_register(destination.place)?;
                self.mme(fields.destination.mme, mme)?;
            }
            _ => return Err(EncodeProblem::Unrepresentable("destination's region")),
        }
        self.align1_source(fields, &fields.sources[0], &sources[0], opcode)?;
        self.align1_source(fields, &fields.sources[1], &sources[1], opcode)?;
        self.align1_source(fields, &fields.sources[2], &sources[2], opcode)
    }

    #[inline(always)]
    fn align1_source(
        &mut self,
        common: &Align1Fields,
        fields: &Align1SourceFields,
        source: &Source,
        opcode: Opcode,
    ) -> Result {
        self.short_type(common, &fields.place, source.ty())?;
        let (place, region, modifiers) = match *source {
            Source::Register { place, region, modifiers, .. } => (place, region, modifiers),
            Source::Immediate { bits, ty } => {
                let fits = matches!(ty, Type::W | Type::Uw | Type::Hf) && opcode != Opcode::Madm;
                self.put_flag(fields.is_immediate, true)?;
                return self.put(fields.immediate, u32::try_from(bits).ok().filter(|_| fits));
            }
        };
        self.direct(&fields.place, place)?;
        require(opcode != Opcode::Bfn || modifiers == Modifiers::NONE, "source's modifier")?;
        self.word.set(fields.abs, modifiers.abs);
        self.word.set(fields.negate, modifiers.negate);
        let (vertical, horizontal) = match (region, opcode == Opcode::Madm) {
            (Region::Extended { mme }, true) => {
                Self::starts_register(place)?;
                self.mme(fields.place.mme, mme)?;
                (4, 1)
            }
            (Region::Rows { vertical, width: 1, horizontal: 0 }, false)
                if fields.vertical.is_none() =>
            {
                (0, vertical)
            }
            (Region::Rows { vertical, width: 1.., horizontal }, false)
                if fields.vertical.is_some() && region == Region::ternary(vertical, horizontal) =>
            {
                (vertical, horizontal)
            }
            _ => return Err(EncodeProblem::Unrepresentable("source's region")),
        };
        if let Some(pieces) = fields.vertical {
            let code = (common.vertical_strides.code)(vertical);
            self.put_pieces(&pieces, code.ok_or(EncodeProblem::Unrepresentable(pieces[0].name))?)?;
        }
        self.put(fields.horizontal, (STRIDES.code)(horizontal))
    }

    pub(super) fn dpas(&mut self, dpas: &Dpas) -> Result {
        let Ternary::Align1(fields) = Self::LAYOUT.ternary else {
            return Err(EncodeProblem::Unrepresentable("opcode"));
        };
        self.put(fields.depth, (DEPTHS.code)(dpas.depth))?;
        self.put(fields.repeat, u32::from(dpas.repeat).checked_sub(1))?;
        self.word.set(fields.is_float, dpas.result.precision.ty().is_float());
        let [addend, right, left] = &fields.sources;
        let places = [&fields.destination, &addend.place, &right.place, &left.place];
        let sub_bytes = [None, None, Some(fields.sub_byte[0]), Some(fields.sub_byte[1])];
        for ((matrix, place), sub_byte) in dpas.matrices().into_iter().zip(places).zip(sub_bytes) {
            let ty = matrix.precision.ty();
            self.short_type(fields, place, ty)?;
            self.direct(place, matrix.place)?;
            let code = (0..3).find(|&code| precision(ty, code) == Some(matrix.precision));
            self.put(sub_byte.unwrap_or(absent(place.ty.name)), code)?;
        }
        Ok(())
    }

    /// The type must be of the kind that the destination has set.
    #[inline(always)]
    fn short_type(&mut self, common: &Align1Fields, fields: &DirectFields, ty: Type) -> Result {
        require(self.word.is_set(common.is_float) == ty.is_float(), common.is_float.name)?;
        let code = (Self::LAYOUT.register_types.code)(ty);
        self.put(fields.ty, code.map(|code| code & fields.ty.max()))
    }

    #[inline(always)]
    fn direct(&mut self, fields: &DirectFields, place: Place) -> Result {
        let byte = match place {
            Place::Grf { register, byte } => {
                self.word.set(fields.is_general, true);
                self.grf(fields.register, register)?;
                byte
            }
            Place::Arf { register, byte } => {
                self.put(fields.register, (Self::LAYOUT.arfs.code)(register))?;
                byte
            }
            Place::Indirect { .. } => {
                return Err(EncodeProblem::Unrepresentable(fields.is_general.name));
            }
        };
        self.put_pieces(&fields.byte, byte.into())
    }
}
