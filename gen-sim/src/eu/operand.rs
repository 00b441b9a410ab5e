//! Which element each lane reads and writes.

use gen_isa::{Arf, Destination, DestinationRegion, Grf, Place, Region, Source, Type};

use super::Instructions;
use super::Thread;
use super::registers::{ADDRESS, ADDRESS_BYTES, Slot, Span};
use super::value::Value;
use crate::fault::{FaultKind, Trap};

impl Thread {
    /// The bits that `lane` reads from a source, before its modifiers.
    pub(crate) fn read_source(
        &self,
        code: &Instructions,
        source: Source,
        lane: u32,
    ) -> Result<u64, Trap> {
        let (place, region, ty) = match source {
            Source::Immediate { bits, ty } => return Ok(immediate_element(bits, ty, lane)),
            Source::Register { place, region, ty, .. } => (place, region, ty),
        };
        if let Place::Arf { register, byte } = place {
            match register {
                Arf::State | Arf::MessageControl(0) => {
                    let element = source_element(region, ty, lane)?.1;
                    return self.read_state(register, u32::from(byte) + element * ty.bytes(), ty);
                }
                Arf::Null => return Ok(self.undefined.into()),
                Arf::ChannelEnable => return Ok(self.active().into()),
                Arf::InstructionPointer => return Ok(code.address_of(self.ip).into()),
                Arf::Notification => return Err(Trap::unsupported("reading n0")),
                Arf::Timestamp => return Err(Trap::unsupported("reading tm0")),
                _ => {}
            }
        }
        let (row, element) = source_element(region, ty, lane)?;
        Ok(self.registers.read_element(self.element(place, row, ty, element)?.address, ty.bytes()))
    }

    /// Some of sr0 or msg0, which say where the thread runs and which channels it was given. Each
    /// work-group has the first hardware threads of the first subslice.
    fn read_state(&self, register: Arf, byte: u32, ty: Type) -> Result<u64, Trap> {
        let dword = match (register, byte / 4) {
            (Arf::State, 0) => self.registers.layout.isa.thread_state(self.index),
            (Arf::State, 2 | 3) => self.dispatched,
            (Arf::MessageControl(_), 0) => 0,
            _ => return Err(Trap::unsupported("reading this part of sr0 or msg0")),
        };
        Ok(u64::from(dword >> (8 * (byte % 4))) & u64::MAX >> (64 - 8 * ty.bytes()))
    }

    /// Where `lane` writes its result, or `None` for the null register.
    pub(crate) fn locate(&self, destination: Destination, lane: u32) -> Result<Option<Slot>, Trap> {
        let Destination { place, region, ty } = destination;
        if matches!(place, Place::Arf { register: Arf::Null, .. }) {
            return Ok(None);
        }
        let stride = match region {
            DestinationRegion::Stride(0) => return Err(Trap::illegal("a destination stride of 0")),
            DestinationRegion::Stride(stride) => stride.into(),
            DestinationRegion::WriteMask(_) | DestinationRegion::Extended(_) => 1,
        };
        self.element(place, 0, ty, lane * stride).map(Some)
    }

    /// Element `index` of [`Self::span`].
    #[inline]
    pub(crate) fn element(
        &self,
        place: Place,
        row: u32,
        ty: Type,
        index: u32,
    ) -> Result<Slot, Trap> {
        self.span(place, row, ty)?.slot(index)
    }

    pub(super) fn store(&mut self, slot: Slot, value: Value) {
        self.registers.write_element(slot.address, slot.bytes, value.bits());
    }

    /// The elements at a place. An indirect one takes its address from `row` entries further on.
    fn span(&self, place: Place, row: u32, ty: Type) -> Result<Span, Trap> {
        let layout = self.registers.layout;
        match place {
            Place::Indirect { entry, offset } => {
                let entries = Span { start: ADDRESS, end: ADDRESS + ADDRESS_BYTES, pitch: 2 };
                let base: u16 = self.registers.read(entries.element(u32::from(entry) + row)?);
                let address = u32::from(base.wrapping_add_signed(offset));
                let grf_bytes = layout.isa.grf_bytes();
                let span = layout.grf_span(Grf(address / grf_bytes), address % grf_bytes, ty);
                span.map_err(|_| FaultKind::IndexOutOfBounds.into())
            }
            _ if row != 0 => Err(Trap::illegal("an address for each row of a direct operand")),
            Place::Grf { register, byte } => layout.grf_span(register, byte.into(), ty),
            Place::Arf { register, byte } => layout.arf_span(register, byte.into(), ty),
        }
    }
}

/// The a0 entry, counted from the operand's, and the element after that address.
pub(crate) fn source_element(region: Region, ty: Type, lane: u32) -> Result<(u32, u32), Trap> {
    let row_and_column = |width: u8| match u32::from(width) {
        0 => Err(Trap::illegal("a region of width 0")),
        width => Ok((lane / width, lane % width)),
    };
    Ok(match region {
        Region::Rows { vertical, width, horizontal } => {
            let (row, column) = row_and_column(width)?;
            (0, row * u32::from(vertical) + column * u32::from(horizontal))
        }
        Region::AddressPerRow { width, horizontal } => {
            let (row, column) = row_and_column(width)?;
            (row, column * u32::from(horizontal))
        }
        Region::Swizzled { vertical, swizzle } => {
            // A swizzle picks dwords, so a double takes two of its fields.
            let dwords = align16_dwords(ty);
            let (group, field) = (lane * dwords / 4, lane * dwords % 4);
            let picked = u32::from(swizzle) >> (2 * field) & 3;
            (0, group * u32::from(vertical) + picked / dwords)
        }
        Region::Replicated => (0, 0),
        Region::Extended { .. } => (0, lane),
    })
}

fn align16_dwords(ty: Type) -> u32 {
    ty.bytes().div_ceil(4)
}

/// The lanes that a destination's Align16 write mask lets through.
#[inline]
pub(crate) fn writable_lanes(destination: Destination) -> u32 {
    let DestinationRegion::WriteMask(mask) = destination.region else { return u32::MAX };
    let mask = u32::from(mask);
    match align16_dwords(destination.ty) {
        1 => (mask & 0xF) * 0x1111_1111,
        _ => (mask & 1 | mask >> 1 & 2) * 0x5555_5555,
    }
}

/// The element of an immediate that `lane` reads.
pub(crate) fn immediate_element(bits: u64, ty: Type, lane: u32) -> u64 {
    let nibble = bits >> (4 * (lane % 8)) & 0xF;
    match ty {
        Type::Uv => nibble,
        Type::V => (nibble ^ 8).wrapping_sub(8) & 0xFFFF,
        Type::Vf => {
            // A sign, three exponent bits with a bias of 3, and four fraction bits.
            let byte = bits >> (8 * (lane % 4));
            let (sign, magnitude) = (byte & 0x80, byte & 0x7F);
            sign << 24 | if magnitude == 0 { 0 } else { (magnitude << 19) + ((127 - 3) << 23) }
        }
        _ => bits,
    }
}

/// How many elements of an immediate each lane advances by.
///
/// The hardware expands nibbles to words, so a packed dword destination sees every second one.
pub(crate) fn immediate_stride(ty: Type, destination: Destination) -> u32 {
    let packed_dwords = matches!(destination.ty, Type::D | Type::Ud)
        && destination.region == DestinationRegion::Stride(1);
    if packed_dwords && matches!(ty, Type::V | Type::Uv) { 2 } else { 1 }
}
