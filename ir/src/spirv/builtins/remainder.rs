//! `fmod`, `remainder` and `remquo`, by long division a bit at a time. Every step is exact.

use super::Function;
use super::float::{exponent, is_ordinary, scale};
use crate::Compare::{FEq, FGe, FGt, FLt, Ne, SLt};
use crate::Unary::FAbs;
use crate::spirv::{Reader, Result, Source};
use crate::{Binary, Cast, Edge, Scalar, Terminator, Value};

/// The bits of the quotient that `remquo` gives.
const QUOTIENT_MASK: u64 = 0x7F;

impl Reader<'_> {
    pub(super) fn remainder(&mut self, function: Function, call: Source<'_>) -> Result<Value> {
        let (x, y) = (self.operand(call, 0)?, self.operand(call, 1)?);
        let pairs = self.elements(x).into_iter().zip(self.elements(y));
        let (rests, quotients): (Vec<Value>, Vec<Value>) =
            pairs.map(|(x, y)| self.divide(x, y, function != Function::fmod)).unzip();
        if function == Function::remquo {
            let (pointer, mut b) = (self.operand(call, 2)?, self.builder());
            let quotients = b.vector(&quotients);
            b.store(pointer, quotients);
        }
        Ok(self.builder().vector(&rests))
    }

    /// The remainder and the quotient's low bits, for a quotient that is truncated or `to_nearest`.
    fn divide(&mut self, x: Value, y: Value, to_nearest: bool) -> (Value, Value) {
        let [header, step, done] = self.kernel.add_blocks();
        let ty = self.kernel.ty(x);
        let [mut rest, multiple, mut quotient] =
            [ty, ty, Scalar::I32.into()].map(|ty| self.kernel.add_phi(header, ty));
        let mut b = self.builder();
        let [dividend, divisor] = [x, y].map(|value| b.unary(FAbs, value));
        let largest = b.formula([dividend, divisor], |[x, y]| {
            scale(y, (exponent(x) - exponent(y)).op(Binary::SMax, 0))
                .unless(!(is_ordinary(x) & is_ordinary(y)), -1.0)
        });
        let zero = b.constant_like(quotient, 0);
        b.jump(Edge { target: header, arguments: vec![dividend, largest, zero] });

        b.block = header;
        let has_more = b.compare(FGe, multiple, divisor);
        b.end(Terminator::branch(has_more, step, done));

        b.block = step;
        let fits = b.compare(FGe, rest, multiple);
        let arguments = vec![
            b.formula([rest, multiple, fits], |[rest, multiple, fits]| {
                rest.unless(fits, rest - multiple)
            }),
            b.formula([multiple], |[multiple]| multiple * 0.5),
            b.formula([quotient, fits], |[bits, fits]| {
                bits << 1 | fits.cast(Cast::ZExt, Scalar::I32)
            }),
        ];
        b.jump(Edge { target: header, arguments });

        b.block = done;
        if to_nearest {
            let goes_up = b.formula([rest, divisor, quotient], |[rest, divisor, bits]| {
                let short = divisor - rest;
                rest.is(FGt, short) | rest.is(FEq, short) & (bits & 1).is(Ne, 0)
            });
            rest = b.formula([rest, divisor, goes_up], |[rest, divisor, up]| {
                rest.unless(up, rest - divisor)
            });
            quotient = b.formula([quotient, goes_up], |[bits, up]| bits.unless(up, bits + 1));
        }
        let is_valid =
            b.formula([dividend, divisor], |[x, y]| x.is(FLt, f64::INFINITY) & y.is(FGt, 0.0));
        let rest = b.formula([rest, x, is_valid], |[rest, x, valid]| {
            (rest * x.like(1.0).copy_sign(x)).unless(!valid, f64::NAN)
        });
        let quotient = b.formula([quotient, x, y, is_valid], |[bits, x, y, valid]| {
            let bits = (bits & QUOTIENT_MASK).unless(!valid, 0);
            bits.unless((x.bits() ^ y.bits()).is(SLt, 0), -bits)
        });
        self.block = done;
        (rest, quotient)
    }
}
