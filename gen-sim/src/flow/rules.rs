//! Which bits of a lane's result are tainted, given those of its sources.
//!
//! A rule may call a bit tainted that is not, but must be exact for what compilers do to values
//! that are partly tainted: masking, shifting, packing and choosing.

use gen_isa::{Condition, Opcode, Source, Type};

use crate::eu::computation::Computation;
use crate::eu::value::extend;
use crate::shadow::{Cause, Taint};

/// The sources that a result takes its taint from.
#[derive(Clone, Copy)]
pub(super) struct Sources {
    /// A bit for each.
    pub mask: u32,
    /// Whether the result is only a copy.
    pub is_intact: bool,
}

impl Cause for Sources {
    fn derived(self) -> Self {
        Self { is_intact: false, ..self }
    }
}

/// A source in one lane. An integer and its taint are both extended to 64 bits.
#[derive(Clone, Copy, Default)]
pub(super) struct Input {
    value: u64,
    pub taint: Option<Taint<Sources>>,
}

/// Carries only go up.
fn upwards(bits: u64) -> u64 {
    bits | bits.wrapping_neg()
}

impl Input {
    pub fn new(source: Source, opcode: Opcode, bits: u64, taint: Option<Taint<Sources>>) -> Self {
        let ty = source.ty();
        let modifiers = match source {
            Source::Register { modifiers, .. } if !ty.is_float() => modifiers,
            _ => <_>::default(),
        };
        let widened = |bits| if ty.is_float() { bits } else { extend(bits, ty) as u64 };
        let mut value = widened(bits);
        let mut taint = taint.and_then(|taint| taint.moved(widened(taint.bits)));
        if modifiers.abs {
            value = extend(bits, ty).unsigned_abs() as u64;
            taint = taint.and_then(|taint| taint.derived(u64::MAX));
        }
        if modifiers.negate && opcode.is_logic() {
            value = !value;
        } else if modifiers.negate {
            value = value.wrapping_neg();
            taint = taint.and_then(|taint| taint.derived(upwards(taint.bits)));
        }
        Self { value, taint }
    }

    fn tainted(self) -> u64 {
        self.taint.map_or(0, |taint| taint.bits)
    }

    /// The bits that are 1, or may be.
    fn possible(self) -> u64 {
        self.value | self.tainted()
    }

    /// The least and the greatest value that it may have.
    fn bounds(self, ty: Type) -> (i128, i128) {
        let wide = if ty.is_signed() { Type::Q } else { Type::Uq };
        let sign =
            if ty.is_signed() { self.tainted() & u64::MAX << (8 * ty.bytes() - 1) } else { 0 };
        let (least, greatest) = (self.value & !self.tainted() | sign, self.possible() & !sign);
        (extend(least, wide), extend(greatest, wide))
    }
}

/// Whether the result is the same whatever the sources hold, because they are one register.
pub(crate) fn ignores_sources(computation: &Computation) -> bool {
    let &[a @ Source::Register { place, region, ty, mut modifiers }, b] = computation.sources
    else {
        return false;
    };
    modifiers.negate ^= computation.instruction.opcode == Opcode::Add;
    let cancels = matches!(computation.instruction.opcode, Opcode::Cmp | Opcode::Xor | Opcode::Add);
    cancels && !a.ty().is_float() && b == Source::Register { place, region, ty, modifiers }
}

/// The taint of a lane's result in the destination's type. `passes` is its predicate.
pub(super) fn result(
    computation: &Computation,
    inputs: [Input; 3],
    passes: bool,
) -> Option<Taint<Sources>> {
    let Computation { instruction, destination, sources, .. } = *computation;
    let [a, b, c] = inputs;
    let mask = inputs.iter().flat_map(|input| input.taint).fold(0, |all, one| all | one.cause.mask);
    let any = Taint { bits: u64::MAX, cause: Sources { mask, is_intact: false } };
    let chosen = |index: usize| {
        let (taint, from, to) = (inputs[index].taint?, sources[index].ty(), destination.ty);
        let keeps_bits = from == to || !from.is_float() && !to.is_float();
        if keeps_bits && !instruction.saturate { Some(taint) } else { taint.derived(u64::MAX) }
    };
    match (instruction.opcode, instruction.condition) {
        (Opcode::Mov | Opcode::Smov, _) => return chosen(0),
        (Opcode::Sel, None) => return chosen(usize::from(!passes)),
        (Opcode::Csel, Some(condition @ (Condition::Eq | Condition::Ne))) if c.taint.is_none() => {
            let (ty, sign) = (sources[2].ty(), u32::from(sources[2].ty().is_float()));
            let is_zero = c.value << (64 + sign - 8 * ty.bytes()) == 0;
            return chosen(usize::from(is_zero != (condition == Condition::Eq)));
        }
        (Opcode::Cmp, Some(condition)) if is_decided(condition, sources, a, b) => return None,
        _ if sources[0].ty().is_float() || destination.ty.is_float() || instruction.saturate => {
            return any.derived(u64::MAX);
        }
        _ => {}
    }

    let (ua, ub) = (a.tainted(), b.tainted());
    let width = if computation.shifts_quadwords() { 64 } else { 32 };
    let count = (ub % width == 0).then_some(b.value % width);
    let factor = |bits: u64, other: Input| {
        upwards(bits).checked_shl(other.possible().trailing_zeros()).unwrap_or(0)
    };
    match (instruction.opcode, count) {
        (Opcode::Not | Opcode::Xor, _) => any.derived(ua | ub),
        (Opcode::And, _) => any.derived((ua | ub) & a.possible() & b.possible()),
        (Opcode::Or, _) => any.derived((ua | ub) & !(a.value & !ua) & !(b.value & !ub)),
        (Opcode::Shl, Some(count)) => any.derived(ua << count),
        (Opcode::Shr, Some(count)) => any.derived((ua & u64::MAX >> (64 - width)) >> count),
        (Opcode::Asr, Some(count)) if sources[0].ty().is_signed() => {
            any.derived((ua as i64 >> count) as u64)
        }
        (Opcode::Asr, Some(count)) => any.derived(ua >> count),
        // The least and the greatest sum differ wherever a carry is in doubt.
        (Opcode::Add, _) => {
            let least = (a.value & !ua).wrapping_add(b.value & !ub);
            any.derived(ua | ub | least ^ a.possible().wrapping_add(b.possible()))
        }
        (Opcode::Add3, _) => {
            let sum =
                |part: fn(Input) -> u64| inputs.map(part).into_iter().fold(0, u64::wrapping_add);
            let carries = sum(|input| input.value & !input.tainted()) ^ sum(Input::possible);
            // With three, a carry of two can leave a bit the same in both.
            any.derived(
                ua | ub | c.tainted() | carries | carries >> 1 & upwards(ua | ub | c.tainted()),
            )
        }
        (Opcode::Mad, _) => any.derived(upwards(ua) | factor(ub, c) | factor(c.tainted(), b)),
        (Opcode::Bfn, _) => {
            // The bits at which the sources could pick a row of the table that holds `result`.
            let may_be = |result: bool| {
                let rows = (0..8).filter(|row| (instruction.truth_table >> row & 1 != 0) == result);
                let picking = |row: u32| {
                    let fits = |(index, input): (u32, Input)| {
                        input.tainted()
                            | if row >> index & 1 != 0 { input.value } else { !input.value }
                    };
                    (0..).zip(inputs).map(fits).fold(u64::MAX, |all, bits| all & bits)
                };
                rows.map(picking).fold(0, |any, bits| any | bits)
            };
            any.derived(may_be(true) & may_be(false))
        }
        (Opcode::Rol | Opcode::Ror, Some(_)) if sources[0].ty().bytes() == 4 => {
            let count =
                if instruction.opcode == Opcode::Rol { b.value } else { b.value.wrapping_neg() };
            any.derived((ua as u32).rotate_left(count as u32).into())
        }
        (Opcode::Mul, _) => any.derived(factor(ua, b) | factor(ub, a)),
        (Opcode::Bfrev, _) => any.derived((ua as u32).reverse_bits().into()),
        (Opcode::Bfe, _) if ua | ub == 0 => {
            any.derived(upwards(c.tainted() >> (b.value % 32) & ((1 << (a.value % 32)) - 1)))
        }
        (Opcode::Bfi2, _) if ua == 0 => {
            let shift = (a.value as u32).trailing_zeros() % 32;
            any.derived(ub << shift & a.value | c.tainted() & !a.value)
        }
        _ => any.derived(u64::MAX),
    }
}

/// Whether the clean bits of two integers settle a comparison.
fn is_decided(condition: Condition, sources: &[Source], a: Input, b: Input) -> bool {
    if sources[0].ty().is_float() {
        return false;
    }
    let ((a_least, a_greatest), (b_least, b_greatest)) =
        (a.bounds(sources[0].ty()), b.bounds(sources[1].ty()));
    match condition {
        Condition::Eq | Condition::Ne => (a.value ^ b.value) & !(a.tainted() | b.tainted()) != 0,
        Condition::Lt | Condition::Ge => a_greatest < b_least || a_least >= b_greatest,
        Condition::Gt | Condition::Le => a_least > b_greatest || a_greatest <= b_least,
        _ => false,
    }
}
