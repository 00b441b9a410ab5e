//! Arithmetic.
//!
//! A common operation is given a loop of its own over all lanes, which the host's compiler turns into
//! vector instructions. It is the interpreter's one definition that is inlined there.

use genlab_ir::interpret::element::{Elementwise, widen};
use genlab_ir::{Binary, Cast, Compare, Op, Rounding, Scalar};

use super::wave::{Bits, Element, LANES, Wave, lanes, lanes_where};
use crate::flat::{Latitude, Step};
use crate::memory::Taint;

type Operands<'w> = [&'w [u64; LANES]; 3];

impl Wave {
    #[inline(always)]
    pub fn compute(&mut self, step: &Step, it: Elementwise, latitude: Latitude, active: u32) {
        let last = step.sources.len() - 1;
        let [a, b, c] = [step.sources[0], step.sources[last.min(1)], step.sources[last]];
        let doubts = [self.doubt(a), self.doubt(b), self.doubt(c)];
        let operands = [self.bits(a), self.bits(b), self.bits(c)];
        let mut out = Bits::ZERO;
        if (doubts[0].unset | doubts[1].unset | doubts[2].unset) & active != 0
            || !in_all_lanes(it, operands, &mut out)
        {
            return self.compute_each(step, it, latitude, active);
        }
        let mut open = doubts[0].open | doubts[1].open | doubts[2].open;
        if open != 0 && matches!(it.op, Op::Select) {
            let holds = lanes_where(|lane| operands[0][lane] != 0);
            open = doubts[0].open | doubts[1].open & holds | doubts[2].open & !holds;
        }
        let [x, y, _] = operands;
        open |= match latitude {
            Latitude::Never => 0,
            Latitude::Always => u32::MAX,
            Latitude::OnRounding => lanes_where(|lane| is_rounded(x[lane], y[lane])),
            Latitude::OnOverflow => match (it.op, it.to) {
                (Op::Binary(Binary::Add), Scalar::I32) => {
                    overflows(Binary::Add, Scalar::I32, operands, &out)
                }
                (Op::Binary(Binary::Sub), Scalar::I32) => {
                    overflows(Binary::Sub, Scalar::I32, operands, &out)
                }
                (Op::Binary(Binary::Mul), Scalar::I32) => {
                    overflows(Binary::Mul, Scalar::I32, operands, &out)
                }
                (Op::Binary(op), ty) => overflows(op, ty, operands, &out),
                _ => 0,
            },
        };
        self.write(step, active, &out, open);
    }

    /// The plain way, which can do it all.
    #[inline(never)]
    fn compute_each(&mut self, step: &Step, it: Elementwise, latitude: Latitude, active: u32) {
        let Some(result) = step.result else { return };
        for lane in lanes(active) {
            let mut operands = [Element::default(); 3];
            for (operand, &row) in operands.iter_mut().zip(&step.sources) {
                *operand = self.element(row, lane);
            }
            let inputs @ [x, y, _] = operands.map(|operand| operand.bits);
            // A quotient that does not exist may be any number.
            let (bits, is_undefined) = it.evaluate(inputs).map_or((0, true), |bits| (bits, false));
            if it.op == Op::Select && operands[0].taint.bits == 0 {
                operands[if x != 0 { 2 } else { 1 }] = Element::default();
            }
            let is_loose = match (latitude, it.op) {
                (Latitude::Always, _) => true,
                (Latitude::OnRounding, _) => is_rounded(x, y),
                (Latitude::OnOverflow, Op::Binary(op)) => has_overflowed(op, it.to, [x, y], bits),
                (_, Op::Binary(Binary::FMin | Binary::FMax)) => x != y && x | y == it.to.sign_bit(),
                _ => false,
            };
            let is_open = is_undefined || is_loose || operands.iter().any(|it| it.is_open);
            let taints = operands.map(|operand| operand.taint);
            let taint = taints.iter().find(|taint| taint.bits != 0).map_or(Taint::NONE, |&first| {
                Taint { bits: it.spread(inputs, taints.map(|taint| taint.bits)), ..first }
            });
            self.set(result, lane, Element { bits, is_open, taint });
        }
    }

    /// Copies the first source, and makes it open in some lanes.
    #[inline(always)]
    pub fn copy(&mut self, step: &Step, active: u32, opened: u32) {
        let (source, doubt) = (step.sources[0], self.doubt(step.sources[0]));
        self.write(step, active, &Bits(*self.bits(source)), doubt.open | opened);
        for (lane, result) in lanes(doubt.unset & active).zip(step.result.into_iter().cycle()) {
            self.set(result, lane, self.element(source, lane));
        }
    }
}

/// Computes every lane, active or not, unless the operation is a rare one or can trap.
#[inline(always)]
fn in_all_lanes(it: Elementwise, [x, y, z]: Operands, out: &mut Bits) -> bool {
    // Each use of this has constants in place of some fields.
    macro_rules! each {
        ($it:expr) => {
            for lane in 0..LANES {
                out.0[lane] = $it.evaluate([x[lane], y[lane], z[lane]]).unwrap_or(0);
            }
        };
    }
    macro_rules! among {
        ($op:ident, $kind:ident::{$($variant:ident),*}, $rest:expr) => {
            match $op {
                $($kind::$variant => each!(Elementwise { op: Op::$kind($kind::$variant), ..$rest }),)*
                _ => return false,
            }
        };
    }
    // A type that is known only at run time would be looked up in each lane.
    macro_rules! on_integers {
        (|$ty:ident| $body:expr) => {
            match it.from {
                Scalar::I32 => on_integers!(@as $ty, Scalar::I32, $body),
                Scalar::I64 => on_integers!(@as $ty, Scalar::I64, $body),
                other => on_integers!(@as $ty, other, $body),
            }
        };
        (@as $ty:ident, $value:expr, $body:expr) => {{
            let $ty = $value;
            $body
        }};
    }
    let (from, to) = (Scalar::F32, Scalar::F32);
    let (single, nearest) = (Elementwise { op: Op::Fma, from, to }, Rounding::NearestEven);
    let cast = |op| Op::Cast(op, Rounding::NearestEven);
    match (it.op, it.from == from) {
        (Op::Binary(_) | Op::Compare(_), false) if it.from.is_float() => return false,
        (Op::Binary(op), false) => on_integers!(|ty| among! {
            op, Binary::{Add, Sub, Mul, And, Or, Xor, Shl, LShr, AShr, SMin, SMax, UMin, UMax},
            Elementwise { from: ty, to: ty, ..it }
        }),
        (Op::Compare(op), false) => on_integers!(|from| among! {
            op, Compare::{Eq, Ne, SLt, SLe, SGt, SGe, ULt, ULe, UGt, UGe}, Elementwise { from, ..it }
        }),
        (Op::Binary(op), true) => among!(op, Binary::{FAdd, FSub, FMul, FDiv}, single),
        (Op::Compare(op), true) => among!(op, Compare::{FEq, FNe, FLt, FLe, FGt, FGe}, single),
        (Op::Fma, true) => each!(single),
        (Op::Select, _) => each!(Elementwise { op: Op::Select, ..it }),
        (Op::Cast(Cast::Trunc, _), _) => {
            let kept = it.to.mask();
            *out = Bits::from_fn(|lane| x[lane] & kept);
        }
        (Op::Cast(Cast::SExt, _), _) if it.to == Scalar::I64 => {
            on_integers!(|from| each!(Elementwise { op: cast(Cast::SExt), from, to: Scalar::I64 }))
        }
        (Op::Cast(Cast::SToF, rounding), _)
            if (it.from, it.to, rounding) == (Scalar::I32, to, nearest) =>
        {
            each!(Elementwise { op: cast(Cast::SToF), from: Scalar::I32, to })
        }
        _ => return false,
    }
    true
}

/// Whether the product of two floats is no float.
#[inline(always)]
fn is_rounded(x: u64, y: u64) -> bool {
    let product = widen(Scalar::F32, x) * widen(Scalar::F32, y);
    f64::from(product as f32) != product
}

#[inline(always)]
fn overflows(op: Binary, ty: Scalar, [x, y, _]: Operands, results: &Bits) -> u32 {
    lanes_where(
        #[inline(always)]
        |lane| has_overflowed(op, ty, [x[lane], y[lane]], results.0[lane]),
    )
}

#[inline(always)]
fn has_overflowed(op: Binary, ty: Scalar, [x, y]: [u64; 2], result: u64) -> bool {
    match op {
        Binary::Add => (x ^ result) & (y ^ result) & ty.sign_bit() != 0,
        Binary::Sub => (x ^ result) & (x ^ y) & ty.sign_bit() != 0,
        _ if ty == Scalar::I64 => ty.signed(x).checked_mul(ty.signed(y)).is_none(),
        _ => ty.signed(x).wrapping_mul(ty.signed(y)) != ty.signed(result),
    }
}
