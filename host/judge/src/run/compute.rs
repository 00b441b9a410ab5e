//! Arithmetic.
//!
//! A common operation is given a loop of its own over all lanes, which the host's compiler turns into
//! vector instructions. It is the interpreter's one definition that is inlined there.

use genlab_ir::interpret::element::{Elementwise, widen};
use genlab_ir::{Binary, Cast, Compare, Op, Rounding, Scalar};
use multiversion::multiversion;

use super::bits::{LANES, Lane, each_lane, lanes, lanes_where};
use super::wave::{Element, Wave};
use crate::flat::{Computation, Latitude, Step};
use crate::memory::Taint;

type Operands<'w, T> = [&'w [T; LANES]; 3];

impl Wave {
    #[inline(always)]
    pub fn compute(&mut self, step: &Step, computation: &Computation, active: u32) {
        let &Computation { takes_dwords, gives_dwords, .. } = computation;
        let last = step.sources.len() - 1;
        let [a, b, c] = [step.sources[0], step.sources[last.min(1)], step.sources[last]];
        let doubts = [self.doubt(a), self.doubt(b), self.doubt(c)];
        if (doubts[0].unset | doubts[1].unset | doubts[2].unset) & active != 0 {
            return self.compute_each(step, computation, active);
        }
        let opens = [doubts[0].open, doubts[1].open, doubts[2].open];
        if gives_dwords
            && takes_dwords
            && let (Some(x), Some(y), Some(z)) =
                (self.bits(a).as_dwords(), self.bits(b).as_dwords(), self.bits(c).as_dwords())
        {
            let mut out = [0; LANES];
            if let Some(open) = at_once(computation, opens, x, y, z, &mut out) {
                return self.write(step, active, &out, open);
            }
        } else {
            self.widen(a);
            self.widen(b);
            self.widen(c);
            let (x, y, z) = (self.bits(a), self.bits(b), self.bits(c));
            let (x, y, z) = (x.as_quadwords(), y.as_quadwords(), z.as_quadwords());
            let mut out = [0; LANES];
            if let Some(open) = at_once(computation, opens, x, y, z, &mut out) {
                return match gives_dwords {
                    true => self.write(step, active, &each_lane(|lane| out[lane] as u32), open),
                    false => self.write(step, active, &out, open),
                };
            }
        }
        self.compute_each(step, computation, active);
    }

    /// The plain way, which can do it all.
    #[inline(never)]
    fn compute_each(
        &mut self,
        step: &Step,
        &Computation { it, latitude, .. }: &Computation,
        active: u32,
    ) {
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
        let (bits, open) = (self.bits(source), doubt.open | opened);
        match bits.as_dwords().copied() {
            Some(dwords) => self.write(step, active, &dwords, open),
            None => self.write(step, active, &{ *bits.as_quadwords() }, open),
        }
        for (lane, result) in lanes(doubt.unset & active).zip(step.result.into_iter().cycle()) {
            self.set(result, lane, self.element(source, lane));
        }
    }
}

/// Computes every lane if it can, and gives those that are open. In a larger function, fewer of its loops
/// become vector instructions.
#[multiversion(targets(
    "x86_64+avx512f+avx512bw+avx512dq+avx512vl+avx2+fma+bmi1+bmi2",
    "x86_64+avx2+fma+bmi1+bmi2"
))]
#[inline(never)]
fn at_once<T: Lane>(
    computation: &Computation,
    opens: [u32; 3],
    x: &[T; LANES],
    y: &[T; LANES],
    z: &[T; LANES],
    out: &mut [T; LANES],
) -> Option<u32> {
    if !in_all_lanes(computation.it, [x, y, z], out) {
        return None;
    }
    Some(open_lanes(computation, opens, [x, y, z], out))
}

/// The lanes of a result in which a compiler may give other bits, given those of the operands.
#[inline(always)]
fn open_lanes<T: Lane>(
    &Computation { it, latitude, .. }: &Computation,
    opens: [u32; 3],
    operands @ [x, y, _]: Operands<T>,
    out: &[T; LANES],
) -> u32 {
    let mut open = opens[0] | opens[1] | opens[2];
    if open != 0 && matches!(it.op, Op::Select) {
        let holds = lanes_where(|lane| x[lane].into() != 0);
        open = opens[0] | opens[1] & holds | opens[2] & !holds;
    }
    open | match latitude {
        Latitude::Never => 0,
        Latitude::Always => u32::MAX,
        Latitude::OnRounding => lanes_where(|lane| is_rounded(x[lane].into(), y[lane].into())),
        Latitude::OnOverflow => match (it.op, it.to) {
            (Op::Binary(Binary::Add), Scalar::I32) => {
                overflows(Binary::Add, Scalar::I32, operands, out)
            }
            (Op::Binary(Binary::Sub), Scalar::I32) => {
                overflows(Binary::Sub, Scalar::I32, operands, out)
            }
            (Op::Binary(Binary::Mul), Scalar::I32) => {
                overflows(Binary::Mul, Scalar::I32, operands, out)
            }
            (Op::Binary(op), ty) => overflows(op, ty, operands, out),
            _ => 0,
        },
    }
}

/// Computes every lane, active or not, unless the operation is a rare one or can trap.
#[inline(always)]
fn in_all_lanes<T: Lane>(it: Elementwise, [x, y, z]: Operands<T>, out: &mut [T; LANES]) -> bool {
    // Each use of this has constants in place of some fields.
    macro_rules! each {
        ($it:expr) => {
            for lane in 0..LANES {
                let operands = [x[lane].into(), y[lane].into(), z[lane].into()];
                out[lane] = T::cut($it.evaluate(operands).unwrap_or(0));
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
                Scalar::I64 if size_of::<T>() == 8 => on_integers!(@as $ty, Scalar::I64, $body),
                Scalar::Bool => on_integers!(@as $ty, Scalar::Bool, $body),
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
    match (it.op, matches!(it.from, Scalar::F32)) {
        (Op::Binary(_) | Op::Compare(_), false) if it.from.is_float() => return false,
        (Op::Binary(op), false) => on_integers!(|ty| among! {
            op, Binary::{Add, Sub, Mul, UMulHi, And, Or, Xor, Shl, LShr, AShr, SMin, SMax, UMin, UMax},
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
            *out = each_lane(|lane| T::cut(x[lane].into() & kept));
        }
        (Op::Cast(Cast::SExt, _), _) if it.to == Scalar::I64 => {
            on_integers!(|from| each!(Elementwise { op: cast(Cast::SExt), from, to: Scalar::I64 }))
        }
        (Op::Cast(Cast::SExt, _), _) if it.to == Scalar::I32 => {
            each!(Elementwise { op: cast(Cast::SExt), to: Scalar::I32, ..it })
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
fn overflows<T: Lane>(op: Binary, ty: Scalar, [x, y, _]: Operands<T>, results: &[T; LANES]) -> u32 {
    lanes_where(
        #[inline(always)]
        |lane| has_overflowed(op, ty, [x[lane].into(), y[lane].into()], results[lane].into()),
    )
}

#[inline(always)]
fn has_overflowed(op: Binary, ty: Scalar, [x, y]: [u64; 2], result: u64) -> bool {
    match op {
        Binary::Add => (x ^ result) & (y ^ result) & ty.sign_bit() != 0,
        Binary::Sub => (x ^ result) & (x ^ y) & ty.sign_bit() != 0,
        _ if matches!(ty, Scalar::I64) => ty.signed(x).checked_mul(ty.signed(y)).is_none(),
        _ => ty.signed(x).wrapping_mul(ty.signed(y)) != ty.signed(result),
    }
}
