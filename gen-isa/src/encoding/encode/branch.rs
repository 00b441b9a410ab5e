//! Branches, jumps and calls.

use super::{Encoder, Result, implicit_destination, require};
use crate::isa::*;
use crate::*;

const IP: Place = Place::Arf { register: Arf::InstructionPointer, byte: 0 };

const fn implicit_source(place: Place, region: Region) -> Source {
    Source::Register { place, region, ty: Type::Ud, modifiers: Modifiers::NONE }
}

impl<const G: usize> Encoder<G> {
    pub(super) fn branch(&mut self, opcode: Opcode, jip: i32, uip: Option<i32>) -> Result {
        let layout = Self::LAYOUT;
        self.word.set(layout.uip, uip.unwrap_or(0) as u32);
        if matches!(layout.branches, Branches::Bare) {
            self.word.set(layout.jip, jip as u32);
            self.word.set(layout.sources[0].place.is_immediate, true);
            return self.put_flag(layout.sources[1].place.is_immediate, uip.is_some());
        }
        let writes_ip = matches!(opcode, Opcode::Brd | Opcode::Brc);
        let (place, ty) = if writes_ip { (IP, Type::D) } else { (Place::NULL, Type::Ud) };
        self.destination(&implicit_destination(place, ty))?;
        // The UIP lies over src1's file and type, so src0 then says that there is an immediate.
        let fields =
            if uip.is_some() || writes_ip { &layout.sources[0] } else { &layout.sources[1] };
        self.immediate(&fields.place, u64::from(jip as u32), Type::D)
    }

    pub(super) fn jump(
        &mut self,
        opcode: Opcode,
        link: Option<Destination>,
        target: &Source,
    ) -> Result {
        const ALIGN1: DestinationRegion = DestinationRegion::Stride(1);
        let layout = Self::LAYOUT;
        if matches!(layout.branches, Branches::Bare) {
            return self.bare_jump(link, target);
        }
        let (destination, first) = match link {
            Some(link) => (link, implicit_source(Place::NULL, Region::RETURN_ADDRESS)),
            None if opcode == Opcode::Ret => (implicit_destination(Place::NULL, Type::Ud), *target),
            None => (implicit_destination(IP, Type::Ud), implicit_source(IP, Region::SCALAR)),
        };
        require(matches!(destination.region, DestinationRegion::Stride(_)), "link's region")?;
        self.destination(&destination)?;
        self.source(&layout.sources[0], &first, ALIGN1)?;
        if opcode == Opcode::Ret { Ok(()) } else { self.source(&layout.sources[1], target, ALIGN1) }
    }

    /// A jump whose registers have no type or region of their own.
    fn bare_jump(&mut self, link: Option<Destination>, target: &Source) -> Result {
        let layout = Self::LAYOUT;
        let mut put = |fields, place, ty| {
            let fits = matches!(ty, Type::D | Type::Ud) && !matches!(place, Place::Indirect { .. });
            require(fits, "operand of a jump")?;
            self.untyped_place(fields, place)
        };
        if let Some(Destination { place, ty, .. }) = link {
            put(&layout.destination, place, ty)?;
        }
        match *target {
            Source::Register { place, ty, modifiers, .. } => {
                require(modifiers == Modifiers::NONE, "source's modifier")?;
                put(&layout.sources[0].place, place, ty)
            }
            Source::Immediate { bits, .. } => {
                self.word.set(layout.jip, bits as u32);
                self.put_flag(layout.sources[0].place.is_immediate, true)
            }
        }
    }
}
