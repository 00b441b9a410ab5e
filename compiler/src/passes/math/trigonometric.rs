//! Sines, cosines and tangents. An angle is first reduced to whole quarter turns, and a rest of at
//! most an eighth.

use std::f64::consts::{FRAC_2_PI, FRAC_PI_2};

use genlab_ir::Binary::{AShr, FMin, UMulHi};
use genlab_ir::Compare::{FEq, FGe, Ne, ULt};
use genlab_ir::{Builder, Cast, Edge, Math, Scalar, Term, Terminator, Unary, Value};

use super::arithmetic::{Real, alternating, factorial, quotient, two_to};
use super::pair::{self, Pair};

/// The first bits of 2/π after the point.
#[rustfmt::skip]
const TWO_OVER_PI: [u64; 20] = [
    0xA2F9_836E_4E44_1529, 0xFC27_57D1_F534_DDC0, 0xDB62_9599_3C43_9041, 0xFE51_63AB_DEBB_C561,
    0xB724_6E3A_424D_D2E0, 0x0649_2EEA_09D1_921C, 0xFE1D_EB1C_B129_A73E, 0xE882_35F5_2EBB_4484,
    0xE99C_7026_B45F_7E41, 0x3991_D639_8353_39F4, 0x9C84_5F8B_BDF9_283B, 0x1FF8_97FF_DE05_980F,
    0xEF2F_118B_5A0A_6D1F, 0x6D36_7ECF_27CB_09B7, 0x4F46_3F66_9E5F_EA2D, 0x7527_BAC7_EBE5_F17B,
    0x3D07_39F7_8A52_92EA, 0x6BFB_5FB1_1F8D_5D08, 0x5603_3046_FC7B_6BAB, 0xF0CF_BC20_9AF4_361D,
];
/// π/2 as the sum of three doubles.
const QUARTER_TURN: [f64; 3] = [FRAC_PI_2, pair::PI[1] / 2.0, -2.9947698097183397e-33 / 2.0];

/// Those bits for floats and for doubles, once they are needed: in words of that size, after one of zeros.
#[derive(Default)]
pub(super) struct Tables([Option<Value>; 2]);

impl Tables {
    fn of(&mut self, b: &mut Builder<'_>, ty: Scalar) -> Value {
        *self.0[usize::from(ty == Scalar::F64)].get_or_insert_with(|| {
            let bytes = TWO_OVER_PI.map(u64::to_be_bytes);
            let size = ty.bytes() as usize;
            let words =
                bytes.as_flattened().chunks(size).take(if ty == Scalar::F64 { 20 } else { 8 });
            let words = words.flat_map(|word| word.iter().rev().copied());
            b.kernel.add_table(std::iter::repeat_n(0, size).chain(words).collect())
        })
    }
}

/// An angle that is not negative.
#[derive(Clone, Copy)]
struct Reduced<'t> {
    /// An integer, of which the last two bits count.
    quarters: Term<'t>,
    rest: Pair<'t>,
}

impl<'t> Reduced<'t> {
    /// For an angle whose quarters leave some of the type's digits free.
    fn near(x: Term<'t>) -> Self {
        let (whole, quarters) = x.rounded_product(FRAC_2_PI);
        let [first, rest] = Pair::parts(x, [QUARTER_TURN[0], QUARTER_TURN[1]]);
        let [second, third] = Pair::parts(x, [rest, QUARTER_TURN[2]]);
        let exact = whole.fma(-first, x);
        let Pair { high, low } = Pair::product(whole, x.like(-second));
        let sum = Pair::sum(exact, high);
        Self { quarters, rest: Pair::ordered_sum(sum.high, whole.fma(-third, low) + sum.low) }
    }

    /// Payne and Hanek's way: the significand times just those bits of 2/π that give the last two of
    /// the quarters, and the fraction after them.
    fn far(x: Term<'t>, table: Term<'t>) -> Self {
        let (ty, fraction_bits, bits) = (x.scalar(), x.fraction_bits(), x.bits());
        let (integer, width) = (ty.as_integer(), u64::from(ty.bits()));
        let significand = bits & ((1 << fraction_bits) - 1) | 1 << fraction_bits;
        let skipped = (bits >> fraction_bits) - (x.bias() + fraction_bits + 2 - width);
        let start = (skipped >> u64::from(width.ilog2())) * u64::from(ty.bytes());
        let start = start.resize(Cast::ZExt, Scalar::I64).value;
        let words = table.then(|b, table| {
            let pointer = b.offset(table, start);
            b.load(pointer, integer.times(4))
        });
        let words = [0, 1, 2, 3].map(|index| words.then(|b, words| b.extract(words, index)));
        // A count is taken modulo the width.
        let [first, second, third] =
            [0, 1, 2].map(|i| words[i] << skipped | words[i + 1] >> 1 >> !skipped);

        let carried = third.op(UMulHi, significand);
        let low = second * significand + carried;
        let high = first * significand
            + second.op(UMulHi, significand)
            + low.is(ULt, carried).cast(Cast::ZExt, integer);
        let quarters = (high + (1 << (width - 3))) >> (width - 2);
        let fraction = high << 2 | low >> (width - 2);
        // Each half of a word is exact as a float.
        let half = width / 2;
        let upper = fraction.op(AShr, half).cast(Cast::SToF, ty) * two_to(half as i64);
        let lower = (fraction & ((1 << half) - 1)).cast(Cast::SToF, ty);
        let last = (low << 2).cast(Cast::UToF, ty) * two_to(-(width as i64));
        let unit = Pair::constant(x, pair::PI.map(|part| part * two_to(-1 - width as i64)));
        Self { quarters, rest: Pair::ordered_sum(upper, lower).plus(last) * unit }
    }

    fn of_half_turns(x: Term<'t>) -> Self {
        // From here on, all are even.
        let x = x.op(FMin, two_to(x.fraction_bits() as i64 + 1));
        let whole = (x * 2.0).unary(Unary::Rint);
        let quarters = whole.cast(Cast::FToS, x.scalar().as_integer());
        Self { quarters, rest: Pair::constant(x, pair::PI).times(whole.fma(-0.5, x)) }
    }

    /// Of the rest alone.
    fn sine_and_cosine(self) -> [Term<'t>; 2] {
        let Pair { high, low } = self.rest;
        let squared = high * high;
        let series = |last: [u32; 2], odd: u32| {
            let terms = 1..=high.by_type(last);
            squared.polynomial(terms.map(|n| alternating(n) / factorial(2 * n + odd)))
        };
        [
            high + (high * squared).fma(series([4, 8], 1), low),
            squared.fma(series([5, 8], 0), -(high * low)) + 1.0,
        ]
    }

    /// The sine of the angle that is so many quarters further on. A zero is positive.
    fn sine(self, [sine, cosine]: [Term<'t>; 2], ahead: u64) -> Term<'t> {
        let quarters = if ahead == 0 { self.quarters } else { self.quarters + ahead };
        let magnitude = sine.unless((quarters & 1).is(Ne, 0), cosine);
        magnitude.unless((quarters & 2).is(Ne, 0), magnitude.like(0.0) - magnitude)
    }

    /// `x` is the angle that this is the magnitude of.
    fn apply(self, function: Math, x: Term<'t>) -> Term<'t> {
        let both = self.sine_and_cosine();
        let odd = |value: Term<'t>| value.unless(x.has_sign(), -value);
        let result = match function {
            Math::Sin | Math::Sinpi => odd(self.sine(both, 0)),
            Math::Cos | Math::Cospi => self.sine(both, 1),
            _ => {
                let (sine, cosine) = (self.sine(both, 0), self.sine(both, 1));
                let tangent = quotient(sine, cosine);
                odd(match function {
                    Math::Tanpi => (tangent.unless(sine.is(FEq, 0.0), sine * cosine))
                        .unless(cosine.is(FEq, 0.0), sine * f64::INFINITY),
                    _ => tangent,
                })
            }
        };
        x.like(f64::NAN).unless(x.is_finite(), result)
    }
}

pub(super) fn of_half_turns(function: Math, x: Term<'_>) -> Term<'_> {
    Reduced::of_half_turns(x.abs()).apply(function, x)
}

/// Few angles are large, so those have a branch of their own.
pub(super) fn of_radians(
    b: &mut Builder<'_>,
    function: Math,
    x: Value,
    tables: &mut Tables,
) -> Value {
    let (ty, size) = (b.kernel.ty(x).element(), b.unary(Unary::FAbs, x));
    let ([far, join], table) = (b.kernel.add_blocks(), tables.of(b, ty));
    let reduced = |b: &mut Builder<'_>, is_far: bool| {
        let mut arguments = Vec::new();
        b.formula([size, table], |[size, table]| {
            let Reduced { quarters, rest } =
                if is_far { Reduced::far(size, table) } else { Reduced::near(size) };
            arguments.extend([quarters, rest.high, rest.low].map(|term| term.value));
            size
        });
        Edge { target: join, arguments }
    };
    let near = reduced(b, false);
    let is_far =
        b.formula([size], |[size]| size.is(FGe, two_to(size.by_type([15, 30]))) & size.is_finite());
    b.end(Terminator::branch(is_far, far, near));

    b.block = far;
    let edge = reduced(b, true);
    b.jump(edge);

    b.block = join;
    let [quarters, high, low] =
        [ty.as_integer(), ty, ty].map(|ty| b.kernel.add_phi(join, ty.into()));
    b.formula([x, quarters, high, low], |[x, quarters, high, low]| {
        Reduced { quarters, rest: Pair { high, low } }.apply(function, x)
    })
}
