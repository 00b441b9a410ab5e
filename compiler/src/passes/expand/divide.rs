//! 64-bit division, as a loop that takes some 15 bits of the quotient a trip.
//!
//! Each trip estimates the quotient from the leading bits of both operands with a 32-bit division.
//! The divisor's are rounded up and the remainder's down, so the estimate is never too large.

use genlab_ir::{Binary, Builder, Cast, Compare, Edge, Scalar, Terminator, Unary, Value};

use super::integer::count_bits;

/// The leading bits of the divisor that an estimate uses. The remainder gives 32.
const DIVISOR_BITS: u64 = 16;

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
    let (y_top, y_shift) = leading_bits(b, y, DIVISOR_BITS);
    let is_cut = b.compare_with(Compare::Ne, y_shift, 0);
    let round_up = b.cast(Cast::ZExt, is_cut, Scalar::I32);
    let y_top = b.binary(Binary::Add, y_top, round_up);
    // Division by zero has no meaning, but must not hang.
    let y = b.binary_with(Binary::UMax, y, 1);

    let [header, body, done] = b.kernel.add_blocks();
    let [quotient, remainder] = [(); 2].map(|()| b.kernel.add_phi(header, Scalar::I64.into()));
    let zero = b.constant_like(x, 0);
    b.jump(Edge { target: header, arguments: vec![zero, x] });

    b.block = header;
    let is_done = b.compare(Compare::ULt, remainder, y);
    b.end(Terminator::branch(is_done, done, body));

    b.block = body;
    let (x_top, x_shift) = leading_bits(b, remainder, 32);
    let step = b.formula([x_top, y_top, x_shift, y_shift], |[x_top, y_top, x_shift, y_shift]| {
        let ratio = x_top.op(Binary::UDiv, y_top).cast(Cast::ZExt, Scalar::I64);
        (ratio << x_shift >> y_shift).op(Binary::UMax, 1)
    });
    let taken = b.binary(Binary::Mul, step, y);
    let arguments =
        vec![b.binary(Binary::Add, quotient, step), b.binary(Binary::Sub, remainder, taken)];
    b.jump(Edge { target: header, arguments });

    b.block = done;
    [quotient, remainder]
}

/// The first `count` significant bits of `x` as an `i32`, and how many were shifted out.
fn leading_bits(b: &mut Builder<'_>, x: Value, count: u64) -> (Value, Value) {
    let shift = b.formula([x], |[x]| {
        let zeros = count_bits(Unary::Clz, x);
        (x.like(64 - count) - zeros).op(Binary::SMax, 0)
    });
    let top = b.binary(Binary::LShr, x, shift);
    (b.cast(Cast::Trunc, top, Scalar::I32), shift)
}
