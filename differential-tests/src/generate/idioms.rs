//! The formulas that real kernels are full of, and that compilers match to single instructions.
//!
//! Random trees of operations hardly ever form one. Their constants and relations are drawn, so that
//! many are near misses, which a matcher must turn down.

use genlab_ir::{Binary, Cast, Compare, Feature, Scalar, Term, Type, Unary, Value};

use super::{Generator, Spread};

/// What is drawn for one formula.
#[derive(Clone, Copy)]
struct Draw {
    relation: Compare,
    is_signed: bool,
    /// Two counts that are below the width.
    shifts: [u64; 2],
    /// 0, or for a near miss 1.
    miss: u64,
    /// Any number, for a choice of the formula's own.
    number: usize,
}

type Idiom = for<'t> fn([Term<'t>; 3], Draw) -> Term<'t>;

impl Draw {
    fn pick<T: Copy>(self, options: &[T]) -> T {
        options[self.number % options.len()]
    }

    fn by_sign<T>(self, signed: T, unsigned: T) -> T {
        if self.is_signed { signed } else { unsigned }
    }
}

const ON_INTEGERS: &[Idiom] = &[
    // Rotates and funnel shifts.
    |[x, ..], d| x << d.shifts[0] | x >> (width(x) - d.shifts[0] - d.miss),
    |[x, y, _], _| x << y | x >> -y,
    |[x, y, _], d| x << d.shifts[0] | y >> (width(x) - d.shifts[0]),
    // Fields are taken out, with and without their sign, and put in.
    |[x, ..], d| x >> d.shifts[0] & (low_bits(d.shifts[1]) + d.miss),
    |[x, ..], d| (x << d.shifts[0]).op(d.by_sign(Binary::AShr, Binary::LShr), d.shifts[1]),
    |[x, y, _], d| {
        let field = low_bits(d.shifts[1]) << d.shifts[0];
        x & (!field ^ d.miss) | y << d.shifts[0] & field
    },
    |[x, y, z], _| x >> y & ((x.like(1) << z) - 1),
    // Bytes are packed and swapped.
    |[x, y, z], d| x & 0xff | (y & 0xff) << 8 | (z & 0xff) << (16 + d.miss),
    |[x, ..], _| {
        let byte = |at: u64| (x >> at & 0xff) << (width(x) - 8 - at);
        (8..width(x)).step_by(8).fold(byte(0), |swapped, at| swapped | byte(at))
    },
    // Magnitudes, signs, extremes and clamps.
    |[x, ..], d| x.unless(x.is(d.relation, d.pick(&[0, 0, 1, u64::MAX])), -x),
    |[x, y, _], d| (x - y).unless(x.is(d.relation, y), y - x),
    |[x, y, _], d| x.unless(x.is(d.relation, y), y),
    |[x, ..], d| {
        x.like(0).unless(x.is(Compare::SGt, d.miss), 1).unless(x.is(Compare::SLt, 0), u64::MAX)
    },
    |[x, ..], d| clamp(x, d, d.shifts[0]),
    // Carries, and sums that saturate.
    |[x, y, z], d| z + z.like(0).unless((x + y).is(d.relation, x), d.pick(&[1, u64::MAX])),
    |[x, y, _], d| (x + y).unless((x + y).is(Compare::ULt, x), u64::MAX - d.miss),
    |[x, y, _], d| (x - y).unless(x.is(Compare::ULt, y), d.miss),
    // Three operands in one instruction.
    |[x, y, z], d| z.op(d.by_sign(Binary::Sub, Binary::Add), x * y),
    |[x, y, z], d| {
        (x & low_bits(d.pick(&[8, 16, 24]))) * (y & low_bits(d.pick(&[8, 16, 24]) + d.miss)) + z
    },
    |[x, y, z], d| {
        x.op(d.by_sign(Binary::Sub, Binary::Add), y).op(d.pick(&[Binary::Add, Binary::Sub]), z)
    },
    |[x, y, _], d| (x << d.shifts[0]) + y + d.number as u64,
    |[x, y, z], d| (x & y).op(d.pick(&LOGIC), !x & z),
    |[x, y, z], d| {
        x.op(d.pick(&LOGIC), y)
            .op(LOGIC[d.shifts[0] as usize % 3], if d.is_signed { !z } else { z })
    },
    // Division by a constant, and tricks with the lowest bit.
    |[x, ..], d| x.op(d.by_sign(Binary::SDiv, Binary::UDiv), d.pick(&DIVISORS)),
    |[x, ..], d| x.op(d.by_sign(Binary::SRem, Binary::URem), d.pick(&DIVISORS)),
    |[x, y, _], d| {
        let divisor = (y & 0x3f) + 1;
        x.op(d.by_sign(Binary::SDiv, Binary::UDiv), divisor)
            ^ x.op(d.by_sign(Binary::SRem, Binary::URem), divisor)
    },
    |[x, ..], d| (!x & (x - 1)).unary(d.pick(&[Unary::Popcount, Unary::Clz])),
    |[x, ..], d| x.like(width(x) - 1 + d.miss) - x.unary(Unary::Clz),
];

/// These compute at twice the width, or more.
const WIDENING: &[Idiom] = &[
    |[x, y, _], d| {
        ((wide(x, d) * wide(y, d)) >> (width(x) - d.miss)).resize(Cast::ZExt, x.scalar())
    },
    |[x, y, _], d| ((wide(x, d) + wide(y, d) + d.miss) >> 1).resize(Cast::ZExt, x.scalar()),
    |[x, y, _], d| {
        let exact = wide(x, d).op(d.pick(&[Binary::Add, Binary::Sub, Binary::Mul]), wide(y, d));
        clamp(exact, d, width(x) - u64::from(d.is_signed)).resize(Cast::ZExt, x.scalar())
    },
    |[x, y, z], d| {
        ((wide(x, d) << width(x) | wide(y, d)) >> (wide(z, d) & (width(x) - 1)))
            .resize(Cast::ZExt, x.scalar())
    },
];

const ON_FLOATS: &[Idiom] = &[
    |[x, y, z], d| (x * y).op(d.pick(&[Binary::FAdd, Binary::FSub]), z),
    |[x, y, z], _| x + (y - x) * z,
    |[x, y, z], d| (-x).fma(y.unary(Unary::FAbs), if d.is_signed { -z } else { z }),
    |[x, y, _], d| {
        x.op(d.pick(&[Binary::FAdd, Binary::FMul]), y)
            .op(Binary::FMax, 0.0)
            .op(Binary::FMin, 1.0 + d.miss as f64)
    },
    |[x, y, _], d| x.unless(x.is(d.relation, y), y),
    |[x, ..], d| x.unless(x.is(d.relation, 0.0), -x),
    |[x, ..], d| x.unless(x.is(d.relation, 0.0), 0.0).unless(x.is(Compare::FGt, 1.0), 1.0),
    |[x, y, _], d| x.like(0.0).unless(x.is(d.relation, y), d.pick(&[1.0, -1.0])),
    |[x, ..], d| x - x.unary(d.pick(&[Unary::Floor, Unary::FTrunc, Unary::Rint])),
    |[x, ..], d| {
        x.op(
            d.pick(&[Binary::FMul, Binary::FDiv, Binary::FAdd, Binary::FSub]),
            [0.0, -0.0, 1.0, -1.0, 2.0, 0.5][d.shifts[0] as usize % 6],
        )
    },
    |[x, ..], d| x.like(d.pick(&[0.0, -0.0])) - x,
    |[x, ..], d| x.like(1.0).op(Binary::FDiv, if d.is_signed { x.unary(Unary::FSqrt) } else { x }),
    |[x, ..], d| {
        let whole = x
            .unary(d.pick(&[Unary::Floor, Unary::Ceil, Unary::Rint]))
            .cast(d.by_sign(Cast::FToS, Cast::FToU), Scalar::I32);
        clamp(whole, d, d.pick(&[7, 8, 15, 16])).cast(d.by_sign(Cast::SToF, Cast::UToF), x.scalar())
    },
];

const LOGIC: [Binary; 3] = [Binary::And, Binary::Or, Binary::Xor];
/// None is 0 or -1, even in a byte.
const DIVISORS: [u64; 11] = [2, 3, 5, 7, 8, 10, 64, 100, 641, 1000, 7_u64.wrapping_neg()];

fn width(x: Term<'_>) -> u64 {
    x.scalar().bits().into()
}

fn low_bits(count: u64) -> u64 {
    (1 << count) - 1
}

/// To the numbers that have so many bits, apart from a sign.
fn clamp(x: Term<'_>, draw: Draw, bits: u64) -> Term<'_> {
    x.op(Binary::SMax, draw.by_sign(!low_bits(bits), 0))
        .op(Binary::SMin, low_bits(bits) + draw.miss)
}

fn wide(x: Term<'_>, draw: Draw) -> Term<'_> {
    x.resize(
        draw.by_sign(Cast::SExt, Cast::ZExt),
        if width(x) < 32 { Scalar::I32 } else { Scalar::I64 },
    )
}

impl Generator<'_> {
    pub(super) fn idiom(&mut self, ty: Type, spread: Spread, depth: usize) -> Value {
        let scalar = ty.element();
        let has_room = scalar.bits() < if self.profile.has(Feature::I64) { 64 } else { 32 };
        let idioms = match scalar.is_float() {
            true => ON_FLOATS,
            false if has_room && self.choices.percent(15) => WIDENING,
            false => ON_INTEGERS,
        };
        let draw = Draw {
            relation: self
                .pick_where(Compare::ALL, |relation| relation.is_float() == scalar.is_float()),
            is_signed: self.choices.percent(50),
            shifts: [(); 2].map(|()| {
                let shift = self.choices.below(scalar.bits() as usize) as u64;
                if self.choices.percent(40) { shift & !7 } else { shift }
            }),
            miss: self.choices.percent(20).into(),
            number: self.choices.below(240),
        };
        let (idiom, first) = (self.pick_where(idioms, |_| true), self.operand(ty, spread, depth));
        let [second, third] = [(); 2].map(|()| self.loose_operand(ty, spread, 1));
        self.builder().formula([first, second, third], |terms| idiom(terms, draw))
    }
}
