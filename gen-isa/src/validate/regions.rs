//! Which bytes an operand may cover.

use super::{Check, Computation, Rule, require, require_on, types};
use crate::*;

const ADDRESS_ENTRIES: u32 = 16;

/// Checks an operand that covers `extent` bytes from `place`.
#[inline(always)]
pub(super) fn bounds(isa: Isa, place: Place, ty: Type, extent: u32) -> Check {
    let (byte, room) = match place {
        Place::Grf { register, byte } => {
            (byte, isa.grf_count().saturating_sub(register.0) * isa.grf_bytes())
        }
        Place::Arf { register, byte } => (byte, (isa.definition().arf_bytes)(register)),
        Place::Indirect { .. } => (0, u32::MAX),
    };
    let byte = u32::from(byte);
    require(byte & (ty.bytes() - 1) == 0, Rule::SubregisterAlignment)?;
    require(byte + extent <= 2 * isa.grf_bytes(), Rule::SpansThreeRegisters)?;
    require(byte < isa.grf_bytes() && byte + extent <= room, Rule::RegisterBounds)
}

/// The byte of its register at which a direct operand starts.
pub(super) fn start(place: Place) -> Option<u32> {
    match place {
        Place::Grf { byte, .. } | Place::Arf { byte, .. } => Some(byte.into()),
        Place::Indirect { .. } => None,
    }
}

#[inline]
pub(super) fn source(computation: &Computation, index: usize, source: &Source) -> Check {
    let Source::Register { place, region, ty, .. } = *source else { return Ok(()) };
    let (isa, lanes) = (computation.isa, computation.lanes());
    let elements = match region {
        Region::SCALAR | Region::Replicated => 1,
        // The strides imply the width, which may be more than the lanes.
        Region::Rows { vertical, width, horizontal } if computation.is_align1_ternary() => {
            require(width != 0, Rule::WidthExceedsSize)?;
            extent(
                isa,
                place,
                ty,
                lanes,
                [vertical.into(), lanes.min(width.into()), horizontal.into()],
            )?
        }
        Region::Rows { vertical, width, horizontal } => {
            rows(isa, place, ty, lanes, [vertical, width, horizontal].map(u32::from))?
        }
        Region::AddressPerRow { width, .. } => {
            require((1..=lanes).contains(&width.into()), Rule::WidthExceedsSize)?;
            let entries = lanes / u32::from(width);
            let fits = matches!(place, Place::Indirect { entry, .. } if u32::from(entry) + entries <= ADDRESS_ENTRIES);
            require(fits && index == 0 && lanes <= 16, Rule::AddressPerRow)?;
            lanes
        }
        Region::Swizzled { vertical, .. } => {
            require(matches!(vertical, 0 | 2 | 4), Rule::Align16Stride)?;
            let group = u32::from(Region::align16_group(ty));
            (lanes.div_ceil(group) - 1) * u32::from(vertical) + group
        }
        Region::Extended { .. } => lanes,
    };
    bounds(isa, place, ty, elements * ty.bytes())
}

/// Checks an Align1 region, and gives the elements from its first to its last.
#[inline(always)]
fn rows(isa: Isa, place: Place, ty: Type, lanes: u32, region: [u32; 3]) -> Result<u32, Rule> {
    let [vertical, width, horizontal] = region;
    require((1..=lanes).contains(&width), Rule::WidthExceedsSize)?;
    require(lanes > 1 || vertical == 0 && horizontal == 0, Rule::ScalarStrides)?;
    require(width > 1 || horizontal == 0, Rule::WidthOneStride)?;
    require(width == 1 || vertical != 0 || horizontal != 0, Rule::BroadcastWidth)?;
    require(
        width < lanes || horizontal == 0 || vertical == width * horizontal,
        Rule::SingleRowStride,
    )?;
    extent(isa, place, ty, lanes, region)
}

/// The elements from the first of a region to its last, if no row leaves its register.
#[inline(always)]
fn extent(isa: Isa, place: Place, ty: Type, lanes: u32, region: [u32; 3]) -> Result<u32, Rule> {
    let [vertical, width, horizontal] = region;
    let (rows, row_elements) = (lanes >> width.ilog2(), (width - 1) * horizontal + 1);
    if let Some(start) = start(place).filter(|_| width > 1) {
        let row_start = |row| (start + row * vertical * ty.bytes()) % isa.grf_bytes();
        let fits = |row| row_start(row) + row_elements * ty.bytes() <= isa.grf_bytes();
        require((0..rows).all(fits), Rule::RowCrossesRegister)?;
    }
    Ok((rows - 1) * vertical + row_elements)
}

#[inline]
pub(super) fn destination(computation: &Computation) -> Check {
    let Destination { place, region, ty } = *computation.destination;
    let (isa, lanes) = (computation.isa, computation.lanes());
    let DestinationRegion::Stride(stride) = region else {
        return bounds(isa, place, ty, lanes * ty.bytes());
    };
    require(stride != 0, Rule::DestinationStrideZero)?;
    let pitch = u32::from(stride) * ty.bytes();
    let extent = (lanes - 1) * pitch + ty.bytes();
    bounds(isa, place, ty, extent)?;

    let start = start(place).unwrap_or(0);
    if let Some(&Source::Immediate { ty: vector @ (Type::V | Type::Uv | Type::Vf), .. }) =
        computation.sources.last()
    {
        // Intel's compiler also spreads nibbles over packed dwords.
        let suits = pitch == vector.bytes() || pitch == 4 && ty.bytes() == 4;
        require(suits && start.is_multiple_of(16), Rule::VectorImmediate)?;
    }
    if computation.instruction.opcode == Opcode::Math && start + extent > isa.grf_bytes() {
        require((isa.grf_bytes() - start).div_ceil(pitch) == lanes / 2, Rule::MathSplit)?;
    }
    if lanes == 1 { Ok(()) } else { conversion(computation, start, pitch) }
}

/// A result that changes size stays in its lane of the ALU, which decides where it can be written.
#[inline(always)]
fn conversion(computation: &Computation, start: u32, pitch: u32) -> Check {
    let ty = computation.destination.ty;
    let first = computation.sources[0].ty();
    let reads_half = || computation.sources.iter().any(|source| source.ty() == Type::Hf);
    if ty.bytes() == 1 && is_plain_move(computation) {
        return Ok(());
    }
    require(pitch > 1, Rule::PackedBytes)?;
    if ty == Type::Hf && !first.is_float() || !ty.is_float() && reads_half() {
        // Intel's compiler leaves a byte its odd places here too.
        require(pitch == 4 && (ty.bytes() == 1 || start.is_multiple_of(4)), Rule::HalfConversion)?;
        return require_on(computation.isa, start % 4 < 2, Rule::ByteDestinationAlignment);
    }
    let execution = types::execution_bytes(computation);
    if execution <= ty.bytes() {
        return Ok(());
    }
    if ty == Type::Bf {
        return Ok(());
    }
    if ty == Type::Hf && pitch == 2 {
        // Floats may be narrowed to packed halves, a whole 16 bytes at a time.
        return require(start.is_multiple_of(16), Rule::NarrowDestinationAlignment);
    }
    // The manual asks for just that size, and Intel's compiler for at least that.
    require(pitch >= execution, Rule::NarrowDestinationStride)?;
    // A byte or a half may also take the odd place next to the aligned one.
    let place = start & (execution - 1);
    if ty.bytes() == 1 {
        require(place < 4, Rule::NarrowDestinationAlignment)?;
        return require_on(computation.isa, place < 2, Rule::ByteDestinationAlignment);
    }
    require(place == 0 || ty == Type::Hf && place == 2, Rule::NarrowDestinationAlignment)
}

/// Whether the instruction copies bytes unchanged.
fn is_plain_move(computation: &Computation) -> bool {
    let instruction = computation.instruction;
    let copies = matches!(
        computation.sources,
        [Source::Register { ty: Type::B | Type::Ub, modifiers: Modifiers::NONE, .. }]
    );
    copies && instruction.opcode == Opcode::Mov && !instruction.saturate
}
