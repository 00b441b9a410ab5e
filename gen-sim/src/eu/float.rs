//! Floating-point numbers under the rounding and denormal modes of cr0.
//!
//! Every half, float and double is exactly an `f64`, so that is how operands travel. The host
//! computes whatever it can round as asked, and a software implementation does the rest.

use gen_isa::Type;
use half::f16;
use rustc_apfloat::ieee::{Double, Half, Single};
use rustc_apfloat::{Float as Soft, FloatConvert, Round};

/// An IEEE 754 format. They are ordered by width.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Format {
    Half,
    Single,
    Double,
}

impl Format {
    pub const ALL: [Self; 3] = [Self::Half, Self::Single, Self::Double];

    /// That of a type, or the one that it is [cut](cut_bits) from.
    pub fn of(ty: Type) -> Option<Self> {
        match ty {
            Type::Hf | Type::Bf8 => Some(Self::Half),
            Type::F | Type::Vf | Type::Bf | Type::Tf32 => Some(Self::Single),
            Type::Df => Some(Self::Double),
            _ => None,
        }
    }

    pub const fn sign_bit(self) -> u64 {
        match self {
            Self::Half => 1 << 15,
            Self::Single => 1 << 31,
            Self::Double => 1 << 63,
        }
    }

    const fn exponent_bits(self) -> u64 {
        match self {
            Self::Half => 0x7C00,
            Self::Single => 0x7F80_0000,
            Self::Double => 0x7FF0_0000_0000_0000,
        }
    }

    /// The one NaN that arithmetic returns, so that results do not depend on the host.
    pub const fn nan(self) -> u64 {
        (self.exponent_bits() | self.exponent_bits() >> 1) & !self.sign_bit()
    }
}

/// How many low bits of its format's fraction a type lacks.
pub(crate) const fn cut_bits(ty: Type) -> u32 {
    match ty {
        Type::Bf8 => 8,
        Type::Tf32 => 13,
        Type::Bf => 16,
        _ => 0,
    }
}

/// A number as a register holds it.
#[derive(Clone, Copy)]
pub(crate) struct Float {
    pub bits: u64,
    pub format: Format,
}

impl Float {
    /// Rounded to nearest, so that the low `count` bits are zero.
    pub fn cut(self, count: u32) -> Self {
        let Self { bits, format } = self;
        let bits = match count {
            0 => bits,
            _ if self.value().is_nan() => format.nan(),
            _ => (bits + (1 << (count - 1)) - 1 + (bits >> count & 1)) >> count << count,
        };
        Self { bits, format }
    }

    pub fn value(self) -> f64 {
        match self.format {
            Format::Half => f16::from_bits(self.bits as u16).into(),
            Format::Single => f32::from_bits(self.bits as u32).into(),
            Format::Double => f64::from_bits(self.bits),
        }
    }
}

/// An operation that is rounded once.
#[derive(Clone, Copy)]
pub(crate) enum Arithmetic {
    Add(f64, f64),
    Multiply(f64, f64),
    Divide(f64, f64),
    /// The first plus the product of the others.
    MultiplyAdd(f64, f64, f64),
}

/// The value of cr0.0.
#[derive(Clone, Copy)]
pub(crate) struct Mode(pub u32);

impl Mode {
    /// The bits that change what instructions do in ways that are not modelled.
    const UNSUPPORTED: [(u32, &str); 3] = [
        (1, "the alternative floating-point mode of cr0"),
        (1 << 1, "disabling the accumulator in cr0"),
        (1 << 2, "single program flow in cr0"),
    ];
    const ROUNDING: u32 = 3 << 4;

    const fn keep_denormals(format: Format) -> u32 {
        match format {
            Format::Double => 1 << 6,
            Format::Single => 1 << 7,
            Format::Half => 1 << 10,
        }
    }

    /// The first thing that it asks for and cannot have.
    pub fn unsupported(self) -> Option<&'static str> {
        Self::UNSUPPORTED.into_iter().find(|(bit, _)| self.0 & bit != 0).map(|(_, name)| name)
    }

    /// The same mode, but with the denormals of `format` kept.
    pub fn keeping(self, format: Format) -> Self {
        Self(self.0 | Self::keep_denormals(format))
    }

    /// What `math` makes of it: it always rounds to nearest, and keeps the denormals of halves.
    pub fn for_math(self) -> Self {
        Self(self.0 & !Self::ROUNDING).keeping(Format::Half)
    }

    /// Whether `format` behaves as on the host: rounded to nearest, with denormals.
    #[inline(always)]
    pub fn matches_host(self, format: Format) -> bool {
        let keep = Self::keep_denormals(format);
        self.0 & (Self::ROUNDING | keep) == keep
    }

    /// The bits that decide whether some formats all [`Self::matches_host`], and what they must be.
    pub fn as_on_host(formats: &[Format]) -> [u32; 2] {
        let keep = formats.iter().fold(0, |bits, &format| bits | Self::keep_denormals(format));
        [Self::ROUNDING | keep, keep]
    }

    /// The same for [`Self::only_truncates`].
    pub fn truncating(formats: &[Format]) -> [u32; 2] {
        let [tested, _] = Self::as_on_host(formats);
        [tested, tested]
    }

    /// Whether `format` is rounded toward zero, and otherwise behaves as on the host.
    pub fn only_truncates(self, format: Format) -> bool {
        Self(self.0 ^ Self::ROUNDING).matches_host(format)
    }

    fn rounding(self) -> Round {
        match (self.0 & Self::ROUNDING) >> 4 {
            0 => Round::NearestTiesToEven,
            1 => Round::TowardPositive,
            2 => Round::TowardNegative,
            _ => Round::TowardZero,
        }
    }

    /// A denormal becomes a zero of its sign, unless the mode keeps it.
    pub fn flush(self, Float { bits, format }: Float) -> Float {
        let kept = self.0 & Self::keep_denormals(format) != 0 || bits & format.exponent_bits() != 0;
        Float { bits: if kept { bits } else { bits & format.sign_bit() }, format }
    }

    /// What an operation sees of an operand.
    pub fn input(self, operand: Float) -> f64 {
        self.flush(operand).value()
    }

    /// `value` as a result in `format`.
    pub fn round(self, value: f64, format: Format) -> Float {
        let rounding = self.rounding();
        let nearest = rounding == Round::NearestTiesToEven;
        let single = value as f32;
        let is_single = f64::from(single) == value;
        let bits = match format {
            _ if value.is_nan() => format.nan(),
            Format::Double => value.to_bits(),
            Format::Single if nearest || is_single => single.to_bits().into(),
            Format::Single => to_soft::<Single>(value, rounding).to_bits() as u64,
            Format::Half if nearest && is_single => f16::from_f32(single).to_bits().into(),
            Format::Half => to_soft::<Half>(value, rounding).to_bits() as u64,
        };
        self.flush(Float { bits, format })
    }

    /// An integer as a result in `format`.
    pub fn round_integer(self, value: i128, format: Format) -> Float {
        let rounding = self.rounding();
        let bits = match format {
            _ if value.unsigned_abs() <= 1 << f64::MANTISSA_DIGITS => {
                return self.round(value as i64 as f64, format);
            }
            Format::Half => Half::from_i128_r(value, rounding).value.to_bits(),
            Format::Single => Single::from_i128_r(value, rounding).value.to_bits(),
            Format::Double => Double::from_i128_r(value, rounding).value.to_bits(),
        };
        Float { bits: bits as u64, format }
    }

    /// The result of an operation whose operands all fit `format`.
    pub fn compute(self, operation: Arithmetic, format: Format) -> Float {
        use Arithmetic::*;
        let value = match (self.rounding(), format, operation) {
            // For the narrow formats a double has digits enough that rounding twice is harmless.
            (Round::NearestTiesToEven, _, Add(a, b)) => a + b,
            (Round::NearestTiesToEven, _, Multiply(a, b)) => a * b,
            (Round::NearestTiesToEven, _, Divide(a, b)) => a / b,
            (Round::NearestTiesToEven, Format::Double, MultiplyAdd(a, b, c)) => b.mul_add(c, a),
            (Round::NearestTiesToEven, Format::Single, MultiplyAdd(a, b, c)) => {
                (b as f32).mul_add(c as f32, a as f32).into()
            }
            (rounding, Format::Half, _) => compute_softly::<Half>(operation, rounding),
            (rounding, Format::Single, _) => compute_softly::<Single>(operation, rounding),
            (rounding, Format::Double, _) => compute_softly::<Double>(operation, rounding),
        };
        self.round(value, format)
    }

    /// The correctly rounded square root.
    pub fn square_root(self, operand: f64, format: Format) -> Float {
        let mut root = operand.sqrt();
        if format == Format::Double && root.is_normal() {
            // Scaling by a power of two keeps the error of a tiny root from underflowing.
            let scale = if root < 1.0 { 2f64.powi(300) } else { 1.0 };
            let excess = (root * scale).mul_add(root * scale, -(operand * scale * scale));
            match self.rounding() {
                Round::TowardPositive if excess < 0.0 => root = root.next_up(),
                Round::TowardNegative | Round::TowardZero if excess > 0.0 => {
                    root = root.next_down()
                }
                _ => {}
            }
        }
        self.round(root, format)
    }
}

fn to_soft<S: Soft>(value: f64, rounding: Round) -> S
where
    Double: FloatConvert<S>,
{
    Double::from_bits(value.to_bits().into()).convert_r(rounding, &mut false).value
}

fn compute_softly<S: FloatConvert<Double>>(operation: Arithmetic, rounding: Round) -> f64
where
    Double: FloatConvert<S>,
{
    let soft = |value| to_soft::<S>(value, rounding);
    let result = match operation {
        Arithmetic::Add(a, b) => soft(a).add_r(soft(b), rounding),
        Arithmetic::Multiply(a, b) => soft(a).mul_r(soft(b), rounding),
        Arithmetic::Divide(a, b) => soft(a).div_r(soft(b), rounding),
        Arithmetic::MultiplyAdd(a, b, c) => soft(b).mul_add_r(soft(c), soft(a), rounding),
    };
    let result: Double = result.value.convert(&mut false).value;
    f64::from_bits(result.to_bits() as u64)
}
