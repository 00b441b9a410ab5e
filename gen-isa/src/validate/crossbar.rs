//! How far an element may move between its place in a source and its lane's place in the destination.
//!
//! Older ALUs route any byte anywhere. Later ones have no such crossbar before their float and
//! 64-bit pipes, and only part of one for elements that share a dword.

use super::{Check, Computation, Rule, require_on};
use crate::*;

/// Where a direct operand starts in its register, and how far apart its elements are, in bytes.
#[derive(Clone, Copy, PartialEq)]
struct Spread {
    start: u32,
    pitch: u32,
}

pub(super) fn source(computation: &Computation, index: usize, source: &Source) -> Check {
    let Computation { isa, destination, sources, .. } = *computation;
    let Source::Register { place, region, ty, .. } = *source else { return Ok(()) };
    let DestinationRegion::Stride(stride) = destination.region else { return Ok(()) };
    if matches!(region, Region::AddressPerRow { .. }) {
        return require_on(isa, !ty.is_float() && ty.bytes() < 8, Rule::AddressPerRowType);
    }

    let is_wide = destination.ty.bytes() == 8 || sources.iter().any(|it| it.ty().bytes() == 8);
    let is_rigid = is_wide || destination.ty.is_float();
    if destination.ty.is_float() || ty == Type::Df {
        require_on(isa, holds_data(place) && holds_data(destination.place), Rule::FloatRegister)?;
    }
    let (Some(start), Some(written)) = (start(place), start(destination.place)) else {
        return Ok(());
    };
    let lanes = computation.lanes();
    if lanes == 1 || region.stride(lanes) == Some(0) {
        return Ok(());
    }
    let read =
        region.stride(lanes).map(|stride| Spread { start, pitch: u32::from(stride) * ty.bytes() });
    let written = Spread { start: written, pitch: u32::from(stride) * destination.ty.bytes() };
    if is_rigid {
        let is_packed = |ty, spread: Spread| ty == Type::Hf && spread.pitch == 2;
        let moves_halves = computation.instruction.opcode == Opcode::Mov
            && (ty == Type::F && is_packed(destination.ty, written)
                || destination.ty == Type::F && read.is_some_and(|read| is_packed(ty, read)));
        let is_exempt = moves_halves || ty == Type::Bf || destination.ty == Type::Bf;
        require_on(isa, is_exempt || read == Some(written), Rule::FloatRegion)
    } else if ty.bytes() < 4 && written.pitch < 4 && index < 2 {
        require_on(
            isa,
            read.is_none_or(|read| can_pack(isa, ty, read, written)),
            Rule::SubDwordRegion,
        )
    } else {
        Ok(())
    }
}

/// Elements are packed closer only in step: the first is as many elements into its register as the
/// first result is, or whole registers' worth fewer.
fn can_pack(isa: Isa, ty: Type, read: Spread, written: Spread) -> bool {
    let widest = if ty.bytes() == 1 { 4 * written.pitch } else { 4 };
    let is_in_step = || {
        written.start / written.pitch % (isa.grf_bytes() / read.pitch) == read.start / read.pitch
    };
    read.pitch <= written.pitch || read.pitch <= widest && is_in_step()
}

fn holds_data(place: Place) -> bool {
    !matches!(place, Place::Arf { register, .. } if !matches!(register, Arf::Null | Arf::Accumulator(_) | Arf::Mme(_)))
}

fn start(place: Place) -> Option<u32> {
    super::regions::start(place).filter(|_| place != Place::NULL)
}
