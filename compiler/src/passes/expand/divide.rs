//! 64-bit division, as a loop that takes some 20 bits of the quotient a trip.
//!
//! Each trip multiplies the remainder by a float just below the divisor's reciprocal, so its part of
//! the quotient is never too large.

use genlab_ir::{Binary, Builder, Cast, Compare, Edge, Scalar, Term, Terminator, Value};

/// Outweighs the six roundings of an estimate.
const JUST_BELOW_ONE: f64 = 1.0 - 1.0 / (1 << 21) as f64;

pub(super) fn divide(b: &mut Builder<'_>, op: Binary, x: Value, y: Value) -> Value {
    let wants_quotient = matches!(op, Binary::SDiv | Binary::UDiv);
    let pick =
        |[quotient, remainder]: [Value; 2]| if wants_quotient { quotient } else { remainder };
    if !op.is_signed() {
        return pick(unsigned(b, x, y));
    }
    let [x_sign, y_sign] = [x, y].map(|value| b.binary_with(Binary::AShr, value, 63));
    let (x, y) = (negate_if(b, x, x_sign), negate_if(b, y, y_sign));
    let magnitude = pick(unsigned(b, x, y));
    let sign = if wants_quotient { b.binary(Binary::Xor, x_sign, y_sign) } else { x_sign };
    negate_if(b, magnitude, sign)
}

/// `sign` is all ones or zero.
fn negate_if(b: &mut Builder<'_>, x: Value, sign: Value) -> Value {
    let flipped = b.binary(Binary::Xor, x, sign);
    b.binary(Binary::Sub, flipped, sign)
}

/// The quotient and the remainder.
fn unsigned(b: &mut Builder<'_>, x: Value, y: Value) -> [Value; 2] {
    // Division by zero has no meaning, but must not hang.
    let y = b.binary_with(Binary::UMax, y, 1);
    let inverse = b.formula([y], |[y]| {
        let y = roughly(y);
        y.like(JUST_BELOW_ONE).op(Binary::FDiv, y)
    });

    let [header, body, done] = b.kernel.add_blocks();
    let [quotient, remainder] = [(); 2].map(|()| b.kernel.add_phi(header, Scalar::I64.into()));
    let zero = b.constant_like(x, 0);
    b.jump(Edge { target: header, arguments: vec![zero, x] });

    b.block = header;
    let is_done = b.compare(Compare::ULt, remainder, y);
    b.end(Terminator::branch(is_done, done, body));

    b.block = body;
    let step = b.formula([remainder, inverse], |[remainder, inverse]| {
        (roughly(remainder) * inverse).op(Binary::FMax, 1.0).cast(Cast::FToU, Scalar::I64)
    });
    let taken = b.binary(Binary::Mul, step, y);
    let arguments =
        vec![b.binary(Binary::Add, quotient, step), b.binary(Binary::Sub, remainder, taken)];
    b.jump(Edge { target: header, arguments });

    b.block = done;
    [quotient, remainder]
}

/// An unsigned number as an `f32`, rounded twice.
fn roughly(x: Term<'_>) -> Term<'_> {
    let [low, high] =
        [x, x >> 32].map(|half| half.cast(Cast::Trunc, Scalar::I32).cast(Cast::UToF, Scalar::F32));
    high.fma(2_f64.powi(32), low)
}
