//! Bringing sources to packed lanes, and results from them.

use gen_isa::{
    Arf, Destination, DestinationRegion, Instruction, Modifiers, Opcode, Operands, Place, Region,
    Source, Type,
};

use super::{Lowering, Output, RESULT, Vector, Width, temporary, unsigned};
use crate::eu::channels::low_bits;
use crate::eu::computation::accumulates_whole;
use crate::eu::float::{Format, Mode};
use crate::eu::operand::{immediate_element, immediate_stride};
use crate::eu::value::Value;
use crate::fast::Step;
use crate::fast::operations::{Abs, And, Multiply, Xor};
use crate::fast::vector::{Pack, Unpack};

/// A register operand whose lanes are evenly spaced: each is a field of a cell of up to 8 bytes.
#[derive(Clone, Copy)]
pub(super) struct Strided {
    /// The first element.
    address: u32,
    /// Bytes from one lane to the next, which is 0 for a scalar.
    cell: u32,
    ty: Type,
}

impl Strided {
    /// The whole of a packed vector of `lane`s, seen as its low bits.
    pub fn low_part(vector: Vector, lane: Type, ty: Type) -> Self {
        Self { address: vector.address, cell: lane.bytes(), ty }
    }

    /// Its address, if it is packed lanes of this many bytes.
    #[inline]
    pub fn packed(self, bytes: u32) -> Option<u32> {
        (self.cell == bytes && self.ty.bytes() == bytes).then_some(self.address)
    }

    /// The address of the first, and the bytes from one to the next.
    pub fn lanes(self) -> (u32, u32) {
        (self.address, self.cell)
    }

    /// Whether one element stands for every lane.
    pub fn is_scalar(self) -> bool {
        self.cell == 0
    }

    /// If it is a scalar: lanes that start with its bits, and go on with whatever follows it.
    pub fn low_bits(self) -> Option<Vector> {
        self.is_scalar().then_some(Vector { address: self.address, scalar: true })
    }

    /// The type of the cells, the address of the first, and how many bits into each the element is.
    fn cells(self) -> (Type, u32, u8) {
        let cell = self.cell.max(self.ty.bytes());
        let inset = self.address & (cell - 1);
        (unsigned(cell), self.address - inset, 8 * inset as u8)
    }

    /// The bits that an element and a lane both have, if a dword holds them.
    fn mask(self, lane: Type) -> Option<u32> {
        let bytes = self.ty.bytes().min(lane.bytes());
        (bytes <= 4).then(|| low_bits(8 * bytes))
    }
}

pub(super) fn is_null(destination: Destination) -> bool {
    matches!(destination.place, Place::Arf { register: Arf::Null, .. })
}

/// Refuses the registers whose elements are not just the bits of their type.
pub(super) fn plain(destination: Destination) -> Option<Destination> {
    let is_float_accumulator = destination.place.is_accumulator() && destination.ty.is_float();
    (is_float_accumulator || matches!(destination.place, Place::Grf { .. })).then_some(destination)
}

pub(super) fn modifiers(source: Source) -> Modifiers {
    match source {
        Source::Register { modifiers, .. } => modifiers,
        Source::Immediate { .. } => Modifiers::default(),
    }
}

/// The elements from one lane of a source to the next, if that is always the same.
#[inline]
pub(super) fn stride_of(region: Region, ty: Type, size: u8) -> Option<u8> {
    Some(match region {
        _ if ty.is_vector() => return None,
        Region::Rows { width: 0, .. } => return None,
        Region::Rows { .. } if size == 1 => 0,
        Region::Rows { vertical, width: 1, .. } => vertical,
        Region::Rows { vertical, width, horizontal }
            if width >= size || width.checked_mul(horizontal) == Some(vertical) =>
        {
            horizontal
        }
        Region::Replicated => 0,
        Region::Extended { .. } => 1,
        _ if region == Region::align16_consecutive(ty) => 1,
        _ => return None,
    })
}

/// The handler of [`Pack`] or [`Unpack`].
macro_rules! repacking {
    ($host:expr, $routine:ident, $cell:expr, $lane:expr, $width:expr) => {
        with_lane!($cell, [Ub Uw Ud Uq], |C| with_lane!(unsigned($lane.bytes()), [Ud Uq], |T| match $width {
            Width::One => $host.handler::<$routine<C, T, 1>>(),
            Width::Eight => $host.handler::<$routine<C, T, 8>>(),
            Width::Sixteen => $host.handler::<$routine<C, T, 16>>(),
            Width::ThirtyTwo => $host.handler::<$routine<C, T, 32>>(),
        })?)
    };
}

impl Lowering<'_> {
    /// The first `N` sources as lanes of type `lane`, with their modifiers applied.
    #[inline]
    pub(super) fn fetch_all<const N: usize>(
        &mut self,
        sources: &[Source],
        destination: Destination,
        lane: Type,
    ) -> Option<[Vector; N]> {
        let mut vectors = [Vector { address: 0, scalar: false }; N];
        for (number, (vector, &source)) in (0..).zip(vectors.iter_mut().zip(sources)) {
            *vector = self.fetch(source, number, destination, lane)?;
        }
        Some(vectors)
    }

    /// A source as lanes of type `lane`, in temporary `number` if it is not that already.
    pub(super) fn fetch(
        &mut self,
        source: Source,
        number: u32,
        destination: Destination,
        lane: Type,
    ) -> Option<Vector> {
        if let Source::Immediate { bits, ty } = source {
            return Some(self.immediate(bits, ty, destination, lane));
        }
        let strided = self.source(source)?;
        let scalar = strided.is_scalar();
        let vector = if strided.packed(lane.bytes()).is_some()
            || scalar && strided.ty.bytes() >= lane.bytes()
        {
            Vector { address: strided.address, scalar }
        } else {
            self.unpack(temporary(number), strided, lane)?;
            Vector { scalar, ..temporary(number).vector() }
        };
        match modifiers(source) {
            Modifiers { abs: false, negate: false } => Some(vector),
            modifiers => self.modify(vector, number, modifiers, strided.ty, lane),
        }
    }

    fn modify(
        &mut self,
        vector: Vector,
        number: u32,
        modifiers: Modifiers,
        ty: Type,
        lane: Type,
    ) -> Option<Vector> {
        if ty.bytes() > lane.bytes() {
            return None;
        }
        let output = temporary(number);
        let bits = unsigned(lane.bytes());
        let sign = Format::of(ty).map(Format::sign_bit);
        let mut vector = self.spread(vector, number, lane.bytes());
        if modifiers.abs && (ty.is_signed() || ty.is_float()) {
            match sign.map(|sign| self.constant(!sign)) {
                Some(rest) => {
                    with_lane!(bits, [Ud Uq], |T| self.map::<And<T>>(output, &[vector, rest]))?
                }
                None if bits == Type::Ud => self.map::<Abs<i32>>(output, &[vector]),
                None => self.map::<Abs<i64>>(output, &[vector]),
            }
            vector = output.vector();
        }
        if modifiers.negate {
            let operands = [vector, self.constant(sign.unwrap_or(u64::MAX))];
            if sign.is_some() || self.instruction.opcode.is_logic() {
                with_lane!(bits, [Ud Uq], |T| self.map::<Xor<T>>(output, &operands))?;
            } else {
                with_lane!(bits, [Ud Uq], |T| self.map::<Multiply<T>>(output, &operands))?;
            }
            vector = output.vector();
        }
        Some(vector)
    }

    fn immediate(&mut self, bits: u64, ty: Type, destination: Destination, lane: Type) -> Vector {
        let element = |index| Value::from_bits(immediate_element(bits, ty, index), ty).bits();
        if !ty.is_vector() {
            return self.constant(element(0));
        }
        let address = self.next_constant();
        for index in 0..self.width as u32 {
            let bytes = element(index * immediate_stride(ty, destination)).to_le_bytes();
            self.builder.built.constants.extend_from_slice(&bytes[..lane.bytes() as usize]);
        }
        Vector { address, scalar: false }
    }

    /// A scalar that reads as the low bits of `bits` in a lane of any size.
    #[inline]
    pub(super) fn constant(&mut self, bits: u64) -> Vector {
        let address = self.next_constant();
        self.builder.built.constants.extend_from_slice(&bits.to_le_bytes());
        Vector { address, scalar: true }
    }

    fn next_constant(&self) -> u32 {
        self.builder.layout.constants() + self.builder.built.constants.len() as u32
    }

    /// Has `compute` produce lanes of type `lane`, and stores them. Returns where it put them.
    #[inline]
    pub(super) fn deliver(
        &mut self,
        destination: Destination,
        lane: Type,
        compute: impl FnOnce(&mut Self, Output) -> Option<()>,
    ) -> Option<Vector> {
        let target = if is_null(destination) { None } else { Some(self.destination(destination)?) };
        let is_extended = target.is_some_and(|target| target.ty != destination.ty)
            && !accumulates_whole(self.instruction);
        if is_extended && destination.ty.bytes() < 8 {
            let (accumulator, result) = (target?.packed(8)?, temporary(RESULT));
            compute(self, result)?;
            let low_part = Strided::low_part(result.vector(), lane, destination.ty);
            self.unpack(Output::Masked(accumulator), low_part, Type::Q)?;
            return Some(result.vector());
        }
        let direct = target.and_then(|target| target.packed(lane.bytes()));
        let output = direct.map_or(temporary(RESULT), Output::Masked);
        compute(self, output)?;
        if let (Some(target), None) = (target, direct) {
            self.pack(target, output.vector(), lane)?;
        }
        Some(output.vector())
    }

    /// Extends a source to lanes. A scalar stays one element.
    pub(super) fn unpack(&mut self, output: Output, source: Strided, lane: Type) -> Option<()> {
        let ((cell, address, inset), mask) = (source.cells(), source.mask(lane)?);
        let sign = if source.ty.is_signed() { mask ^ mask >> 1 } else { 0 };
        let width = if source.is_scalar() { Width::One } else { self.width };
        let handler = repacking!(self.builder.host, Unpack, cell, lane, width)?;
        self.push(Step { handler, sources: [address, mask, sign], inset, ..self.writing(output) });
        Some(())
    }

    pub(super) fn pack(&mut self, target: Strided, vector: Vector, lane: Type) -> Option<()> {
        let ((cell, destination, inset), mask) = (target.cells(), target.mask(target.ty)?);
        let vector = self.spread(vector, RESULT, lane.bytes());
        let handler = repacking!(self.builder.host, Pack, cell, lane, self.width)?;
        self.push(Step {
            handler,
            destination,
            sources: [vector.address, mask, 0],
            inset,
            ..self.masked
        });
        Some(())
    }

    #[inline]
    pub(super) fn source(&self, source: Source) -> Option<Strided> {
        let Source::Register { place, region, ty, .. } = source else { return None };
        let stride = stride_of(region, ty, self.instruction.channels.size)?;
        // The general path knows what these read as.
        if matches!(place, Place::Arf { register: Arf::Notification | Arf::Timestamp, .. }) {
            return None;
        }
        self.strided(place, stride.into(), ty)
    }

    #[inline]
    pub(super) fn destination(
        &self,
        Destination { place, region, ty }: Destination,
    ) -> Option<Strided> {
        let stride = match region {
            DestinationRegion::Stride(0) => return None,
            DestinationRegion::Stride(stride) if self.width != Width::One => stride,
            _ => 1,
        };
        match place {
            Place::Arf { register: Arf::Control, .. } if !self.keeps_mode_supported(place) => None,
            // An integer fills its whole element of the accumulator.
            Place::Arf { register: Arf::Accumulator(_), .. } if !ty.is_float() => {
                Some(Strided { ty: Type::Q, ..self.strided(place, stride.into(), ty)? })
            }
            _ => self.strided(place, stride.into(), ty),
        }
    }

    /// Whether it only changes bits of cr0 that are modelled. The general path checks any other write.
    fn keeps_mode_supported(&self, cr0: Place) -> bool {
        let Instruction { opcode, channels, ref operands, .. } = *self.instruction;
        let Operands::Alu { sources, .. } = operands else { return false };
        let [old @ Source::Register { place, ty: Type::Ud, .. }, Source::Immediate { bits, ty }] =
            sources[..]
        else {
            return false;
        };
        (place, channels.size, modifiers(old)) == (cr0, 1, Modifiers::NONE)
            && (opcode == Opcode::And
                || matches!(opcode, Opcode::Or | Opcode::Xor)
                    && !ty.is_vector()
                    && Mode(bits as u32).unsupported().is_none())
    }

    #[inline]
    fn strided(&self, place: Place, stride: u32, ty: Type) -> Option<Strided> {
        let layout = self.builder.layout;
        let span = match place {
            Place::Grf { register, byte } => layout.grf_span(register, byte.into(), ty).ok()?,
            Place::Arf { register, byte } => layout.arf_span(register, byte.into(), ty).ok()?,
            Place::Indirect { .. } => return None,
        };
        span.element(stride * (u32::from(self.instruction.channels.size) - 1)).ok()?;
        let cell = stride * span.pitch;
        let regular = matches!(cell, 0 | 1 | 2 | 4 | 8) && span.start & (ty.bytes() - 1) == 0;
        regular.then_some(Strided { address: span.start, cell, ty })
    }
}
