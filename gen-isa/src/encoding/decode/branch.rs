//! Branches, jumps and calls. Labels come out as byte addresses.

use super::{Decoder, Mode, Result};
use crate::encoding::{DecodeProblem, jump_origin};
use crate::isa::*;
use crate::*;

impl<const G: usize> Decoder<G> {
    pub(super) fn branch(&self, has_uip: bool) -> Result<Operands> {
        let layout = Self::LAYOUT;
        let is_immediate = |index: usize| layout.sources[index].place.holds_immediate(self.word);
        if matches!(layout.branches, Branches::Bare)
            && (!is_immediate(0) || has_uip && !is_immediate(1))
        {
            return Err(DecodeProblem::Unsupported("a branch whose target is in a register"));
        }
        Ok(Operands::Branch {
            jip: self.target(self.address, layout.jip)?,
            uip: has_uip.then(|| self.target(self.address, layout.uip)).transpose()?,
        })
    }

    fn target(&self, origin: u32, field: Field) -> Result<Label> {
        let target = i64::from(origin) + i64::from(self.word.get(field) as i32);
        u32::try_from(target).map(Label).map_err(|_| DecodeProblem::StrayTarget(target))
    }

    pub(super) fn jump(&self, opcode: Opcode) -> Result<Operands> {
        let layout = Self::LAYOUT;
        if matches!(layout.branches, Branches::Bare) {
            return self.bare_jump(opcode);
        }
        let fields = if opcode == Opcode::Ret { &layout.sources[0] } else { &layout.sources[1] };
        let target = match self.source(fields, Mode::Align1)? {
            Source::Immediate { .. } if opcode == Opcode::Ret => {
                return Err(DecodeProblem::Unsupported("a return to an immediate"));
            }
            Source::Immediate { .. } => {
                let origin = jump_origin(self.isa, opcode, self.address..self.next_address);
                JumpTarget::Label(self.target(origin, layout.jip)?)
            }
            register => JumpTarget::Register(register),
        };
        let link = opcode.is_call().then(|| self.destination(Mode::Align1)).transpose()?;
        Ok(Operands::Jump { link, target })
    }

    /// A jump whose registers have no type or region of their own.
    fn bare_jump(&self, opcode: Opcode) -> Result<Operands> {
        let (layout, ty) = (Self::LAYOUT, Type::D);
        let direct = |fields| match self.place(fields, Mode::Align1)? {
            Place::Indirect { .. } => {
                Err(DecodeProblem::Unsupported("an indirect operand of a jump"))
            }
            place => Ok(place),
        };
        let target = match (layout.sources[0].place.holds_immediate(self.word), opcode) {
            (true, Opcode::Ret) => {
                return Err(DecodeProblem::Unsupported("a return to an immediate"));
            }
            (true, _) => {
                let origin = jump_origin(self.isa, opcode, self.address..self.next_address);
                JumpTarget::Label(self.target(origin, layout.jip)?)
            }
            (false, _) => JumpTarget::Register(Source::Register {
                place: direct(&layout.sources[0].place)?,
                region: if opcode == Opcode::Ret { Region::RETURN_ADDRESS } else { Region::SCALAR },
                ty,
                modifiers: Modifiers::NONE,
            }),
        };
        let link = opcode.is_call().then(|| direct(&layout.destination)).transpose()?;
        let link =
            link.map(|place| Destination { place, region: DestinationRegion::Stride(1), ty });
        Ok(Operands::Jump { link, target })
    }
}
