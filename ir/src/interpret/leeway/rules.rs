//! What is open in the result of each operation on elements.

use rustc_hash::FxHashMap;

use super::shade::{self, Meaning, Object, Shade};
use crate::interpret::arithmetic;
use crate::{Binary, Cast, Compare, Op, Rounding, Scalar, Space, Unary};

/// An element as the interpreter has it, with what is open in it.
#[derive(Clone, Copy)]
pub(super) struct Known {
    pub ty: Scalar,
    pub bits: u64,
    pub open: u64,
    pub meaning: Meaning,
}

/// The open bits of a result, and what it means.
pub(super) type Outcome = (u64, Meaning);

const FIXED: Outcome = (0, Meaning::Bits);
const OPEN: Outcome = (u64::MAX, Meaning::Bits);

/// Where the interpreter has an object.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    pub pointer: Scalar,
    pub start: u64,
    /// That as a generic pointer, if it can be one.
    pub generic_start: Option<u64>,
    pub size: u64,
}

#[derive(Default)]
pub(super) struct Objects(pub FxHashMap<Object, Extent>);

impl Known {
    pub fn new(ty: Scalar, bits: u64, shade: &Shade) -> Self {
        Self { ty, bits, open: shade.open(), meaning: shade.meaning(ty.bytes() as usize) }
    }

    fn outcome(self) -> Outcome {
        (self.open, self.meaning)
    }

    fn is_nan(self) -> bool {
        let has_fixed_magnitude = self.open & !self.ty.sign_bit() == 0;
        self.meaning == Meaning::Nan
            || has_fixed_magnitude && shade::is_nan(self.ty.bytes() as usize, self.bits)
    }

    /// The bits that hold its meaning.
    fn essence(self) -> u64 {
        match self.meaning {
            Meaning::Nan => self.ty.sign_bit() - 1,
            Meaning::Address(_) | Meaning::Bits => self.open,
        }
    }

    /// The least and the greatest that it may be.
    fn range(self, is_signed: bool) -> [u64; 2] {
        let flipped = if is_signed { self.ty.sign_bit() } else { 0 };
        let (least, greatest) =
            ((self.bits ^ flipped) & !self.open, self.bits ^ flipped | self.open);
        // A NaN has some bit of its fraction set.
        [least | u64::from(self.meaning == Meaning::Nan), greatest].map(|bits| bits ^ flipped)
    }
}

/// Float arithmetic, whose result the interpreter finds to be `bits`.
pub(super) fn rounded(operands: &[Known], ty: Scalar, bits: u64) -> Outcome {
    let is_fixed = operands.iter().all(|x| x.open == 0);
    if operands.iter().any(|x| x.is_nan()) || is_fixed && shade::is_nan(ty.bytes() as usize, bits) {
        (ty.sign_bit() | ((1 << ty.fraction_bits()) - 1), Meaning::Nan)
    } else if is_fixed {
        FIXED
    } else {
        OPEN
    }
}

/// A math function, which may make a number of a NaN.
pub(super) fn function(arguments: [Known; 2], ty: Scalar, bits: u64) -> Outcome {
    let is_settled = arguments.iter().all(|x| x.open == 0 || x.is_nan());
    if is_settled { rounded(&[], ty, bits) } else { OPEN }
}

pub(super) fn opaque(operands: &[Known]) -> Outcome {
    if operands.iter().all(|x| x.open == 0) { FIXED } else { OPEN }
}

/// A sum or a product, in which a bit changes only those above it.
fn carried(x: Known, y: Known) -> Outcome {
    let open = x.open | y.open;
    (open | open.wrapping_neg(), Meaning::Bits)
}

/// One of two, by a condition that is open.
pub(super) fn either(x: Known, y: Known) -> Outcome {
    let is_alike = x.meaning == y.meaning && (x.meaning == Meaning::Nan || x.bits == y.bits);
    (x.open | y.open | x.bits ^ y.bits, if is_alike { x.meaning } else { Meaning::Bits })
}

pub(super) fn unary(op: Unary, x: Known, result: u64) -> Outcome {
    let if_nan = if x.meaning == Meaning::Nan { Meaning::Nan } else { Meaning::Bits };
    match op {
        Unary::Not => (x.open, Meaning::Bits),
        Unary::Clz | Unary::Popcount => opaque(&[x]),
        Unary::FNeg => (x.open, if_nan),
        Unary::FAbs => (x.open & !x.ty.sign_bit(), if_nan),
        Unary::FSqrt | Unary::Floor | Unary::Ceil | Unary::FTrunc | Unary::Rint => {
            rounded(&[x], x.ty, result)
        }
    }
}

/// `and`, `or` and `xor`. An operand keeps its meaning if the other lets the bits that hold it pass.
fn bitwise(op: Binary, x: Known, y: Known) -> Outcome {
    let [ones, zeros] = [0, u64::MAX].map(|flip| move |k: Known| (k.bits ^ flip) & !k.open);
    let (passed, forced) = match op {
        Binary::And => (ones, zeros(x) | zeros(y)),
        Binary::Or => (zeros, ones(x) | ones(y)),
        _ => (zeros, 0),
    };
    let survives = |&(kept, other): &(Known, Known)| {
        let is_plain = kept.meaning == Meaning::Nan || other.open == 0;
        kept.meaning != Meaning::Bits && is_plain && kept.essence() & !passed(other) == 0
    };
    let survivor = [(x, y), (y, x)].into_iter().find(survives);
    ((x.open | y.open) & !forced, survivor.map_or(Meaning::Bits, |(kept, _)| kept.meaning))
}

/// A divisor has nothing open.
pub(super) fn binary(op: Binary, x: Known, y: Known, result: u64) -> Outcome {
    use Binary::*;
    let is_address = |k: Known| matches!(k.meaning, Meaning::Address(_));
    match op {
        Add | Sub if is_address(x) && y.open == 0 => x.outcome(),
        Add if is_address(y) && x.open == 0 => y.outcome(),
        Sub if is_address(x) && x.meaning == y.meaning => FIXED,
        Add | Sub | Mul => carried(x, y),
        And | Or | Xor => bitwise(op, x, y),
        URem if y.bits.is_power_of_two() => bitwise(And, x, Known { bits: y.bits - 1, ..y }),
        SRem if y.bits.is_power_of_two() && x.open & (y.bits - 1) == 0 && result == 0 => FIXED,
        Shl | LShr | AShr if y.open == 0 => {
            (arithmetic::binary(op, x.ty, x.open, y.bits).unwrap_or(u64::MAX), Meaning::Bits)
        }
        Shl | LShr | AShr | SMulHi | UMulHi | SDiv | UDiv | SRem | URem | SMin | SMax | UMin
        | UMax => opaque(&[x, y]),
        FMin | FMax if x.is_nan() && y.open == 0 && !y.is_nan() => FIXED,
        FMin | FMax if y.is_nan() && x.open == 0 && !x.is_nan() => FIXED,
        FMin | FMax if x.is_nan() != y.is_nan() => OPEN,
        FAdd | FSub | FMul | FDiv | FMin | FMax => rounded(&[x, y], x.ty, result),
    }
}

/// The same rules for bits that were never set, which stand for nothing else.
pub(in crate::interpret) fn undefined_bits(
    op: Op,
    [from, to]: [Scalar; 2],
    operands: [u64; 3],
    undefined: [u64; 3],
    result: u64,
) -> u64 {
    let known = |i: usize| Known {
        ty: if op == Op::Select && i > 0 { to } else { from },
        bits: operands[i],
        open: undefined[i],
        meaning: Meaning::Bits,
    };
    let ([x, y, z], objects) = ([0, 1, 2].map(known), Objects::default());
    let (open, _) = match op {
        Op::Select if x.open == 0 => if x.bits != 0 { y } else { z }.outcome(),
        Op::Select => either(y, z),
        Op::Unary(op @ (Unary::Not | Unary::FNeg | Unary::FAbs)) => unary(op, x, result),
        Op::Binary(Binary::Mul) if x.bits | x.open == 0 || y.bits | y.open == 0 => FIXED,
        Op::Binary(op) if !(op.is_float() || op.is_division() && y.open != 0) => {
            binary(op, x, y, result)
        }
        Op::Compare(op) if !op.is_float() => objects.compare(op, x, y),
        Op::Cast(op @ (Cast::Trunc | Cast::ZExt | Cast::SExt), _) => {
            objects.cast(op, x, to, result)
        }
        _ => opaque(&[x, y, z]),
    };
    open
}

impl Objects {
    /// The object that a value is the whole address of, and how far it is from the start.
    pub fn pointee(&self, x: Known) -> Option<(Object, u64)> {
        let Meaning::Address(object) = x.meaning else { return None };
        let extent = &self.0[&object];
        let is_generic = x.ty == Scalar::Pointer(Space::Generic);
        let start = if is_generic { extent.generic_start? } else { extent.start };
        (x.ty.bits() >= extent.pointer.bits()).then(|| (object, x.bits.wrapping_sub(start)))
    }

    pub fn cast(&self, op: Cast, x: Known, to: Scalar, result: u64) -> Outcome {
        let is_address = matches!(x.meaning, Meaning::Address(_));
        match op {
            Cast::Trunc if is_address => x.outcome(),
            // Another compiler's pointers may be wider.
            Cast::ZExt if self.pointee(x).is_some() => (x.open | !x.ty.mask(), x.meaning),
            Cast::Trunc | Cast::ZExt | Cast::SExt => {
                (arithmetic::cast(op, Rounding::NearestEven, x.ty, to, x.open), Meaning::Bits)
            }
            Cast::FToS | Cast::FToU if x.is_nan() => FIXED,
            Cast::SToF | Cast::UToF | Cast::FToS | Cast::FToU => opaque(&[x]),
            Cast::FToF => rounded(&[x], to, result),
        }
    }

    pub fn compare(&self, op: Compare, x: Known, y: Known) -> Outcome {
        let is_decided = if op.is_float() {
            x.open | y.open == 0 || x.is_nan() || y.is_nan()
        } else if matches!(op, Compare::Eq | Compare::Ne) {
            let ([x_least, x_greatest], [y_least, y_greatest]) = (x.range(false), y.range(false));
            x.open | y.open == 0
                || (x.bits ^ y.bits) & !(x.open | y.open) != 0
                || x_greatest < y_least
                || y_greatest < x_least
                || matches!(x.meaning, Meaning::Address(_)) && x.meaning == y.meaning
                || self.is_apart(x) && self.is_apart(y)
        } else {
            let ([x_least, x_greatest], [y_least, y_greatest]) =
                (x.range(op.is_signed()), y.range(op.is_signed()));
            let holds = |a, b| arithmetic::compare(op, x.ty, a, b);
            holds(x_least, y_greatest) == holds(x_greatest, y_least)
                || x.meaning == y.meaning && self.pointee(x).is_some() && !op.is_signed()
        };
        if is_decided { FIXED } else { OPEN }
    }

    /// Whether it is null or within an object, and so equals no pointer into another.
    fn is_apart(&self, x: Known) -> bool {
        x.bits | x.open == 0
            || self.pointee(x).is_some_and(|(object, offset)| offset < self.0[&object].size)
    }
}
