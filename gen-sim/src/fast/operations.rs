//! What the vector routines do in one lane.

use std::marker::PhantomData;
use std::ops::{BitAnd, BitOr, BitXor, Not, Shl, Shr};

use bytemuck::{Pod, Zeroable};

use crate::eu::float::Format;

/// The type of a lane.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Element {
    pub bytes: u32,
    pub is_signed: bool,
    pub format: Option<Format>,
}

/// A type that a lane can have.
pub(super) trait Lane: Pod {
    /// Its floating-point format, if it has one.
    const FORMATS: &'static [Format] = &[];
    const IS_SIGNED: bool = false;
    const ELEMENT: Element = Element {
        bytes: size_of::<Self>() as u32,
        is_signed: Self::IS_SIGNED,
        format: Self::FORMATS.first().copied(),
    };

    /// `chosen` if `mask` is all ones, and `other` if it is zero.
    fn mix(mask: i8, chosen: Self, other: Self) -> Self;

    /// A double rounded toward zero, if this is a narrower float.
    fn truncated(_precise: f64) -> Option<Self> {
        None
    }
}

pub(super) trait Integer:
    Lane
    + Not<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Shl<u8, Output = Self>
    + Shr<u8, Output = Self>
{
    /// Extends it by its own signedness.
    fn widen(self) -> u64;
    fn cut(bits: u64) -> Self;
    fn wrapping_sub(self, other: Self) -> Self;
}

macro_rules! integers {
    ($($ty:ty),*) => {$(
        impl Lane for $ty {
            const IS_SIGNED: bool = Self::MIN != 0;

            #[inline(always)]
            fn mix(mask: i8, chosen: Self, other: Self) -> Self {
                other ^ (other ^ chosen) & mask as Self
            }
        }

        impl Integer for $ty {
            #[inline(always)]
            fn widen(self) -> u64 {
                self as u64
            }

            #[inline(always)]
            fn cut(bits: u64) -> Self {
                bits as Self
            }

            #[inline(always)]
            fn wrapping_sub(self, other: Self) -> Self {
                self.wrapping_sub(other)
            }
        }
    )*};
}

integers!(u8, u16, u32, u64, i32, i64);

pub(super) trait Real {
    /// The value, with any NaN replaced by the one that the general path returns.
    fn canonical(self) -> Self;
    fn wide(self) -> f64;
}

macro_rules! reals {
    ($($ty:ty: $format:expr),*) => {$(
        impl Lane for $ty {
            const FORMATS: &'static [Format] = &[$format];

            #[inline(always)]
            fn mix(mask: i8, chosen: Self, other: Self) -> Self {
                Self::from_bits(Lane::mix(mask, chosen.to_bits(), other.to_bits()))
            }

            #[inline(always)]
            fn truncated(precise: f64) -> Option<Self> {
                let nearest = (precise as Self).canonical();
                let bits = nearest.to_bits() - if nearest.wide().abs() > precise.abs() { 1 } else { 0 };
                (size_of::<Self>() < size_of::<f64>()).then(|| Self::from_bits(bits))
            }
        }

        impl Real for $ty {
            #[inline(always)]
            fn wide(self) -> f64 {
                self as f64
            }

            #[inline(always)]
            fn canonical(self) -> Self {
                // On the bits, since the optimiser is free to swap one NaN for another.
                let bits = self.to_bits();
                let is_nan = bits << 1 > Self::INFINITY.to_bits() << 1;
                Self::from_bits(if is_nan { $format.nan() as _ } else { bits })
            }
        }
    )*};
}

reals!(f32: Format::Single, f64: Format::Double);

/// A half, in the low bits of a dword. The library's conversions do not vectorise.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub(super) struct Half(u32);

impl Lane for Half {
    const FORMATS: &'static [Format] = &[Format::Half];

    #[inline(always)]
    fn mix(mask: i8, chosen: Self, other: Self) -> Self {
        Self(Lane::mix(mask, chosen.0, other.0))
    }
}

impl Half {
    const INFINITY: u32 = 0x7C00;
    const LEAST_NORMAL: u32 = 0x400;
    /// What a float's exponent field has more.
    const REBIAS: u32 = 112 << 23;
    /// A float whose last place is that of a denormal half.
    const ALIGNER: f32 = 0.5;

    #[inline(always)]
    fn widened(self) -> f32 {
        let magnitude = self.0 & 0x7FFF;
        let denormal = f32::from_bits(Self::ALIGNER.to_bits() + magnitude) - Self::ALIGNER;
        let bits = match magnitude {
            ..Self::LEAST_NORMAL => denormal.to_bits(),
            Self::INFINITY.. => (magnitude << 13) + 2 * Self::REBIAS,
            _ => (magnitude << 13) + Self::REBIAS,
        };
        f32::from_bits(bits | (self.0 & 0x8000) << 16)
    }

    #[inline(always)]
    fn nearest(number: f32) -> Self {
        let magnitude = number.abs().to_bits();
        let denormal = (number.abs() + Self::ALIGNER).to_bits() - Self::ALIGNER.to_bits();
        let normal = (magnitude + 0xFFF + (magnitude >> 13 & 1)).wrapping_sub(Self::REBIAS) >> 13;
        let is_denormal = magnitude < Self::REBIAS + (Self::LEAST_NORMAL << 13);
        let bits = if is_denormal { denormal } else { normal.min(Self::INFINITY) };
        Self(if number.is_nan() {
            Format::Half.nan() as u32
        } else {
            bits | number.to_bits() >> 16 & 0x8000
        })
    }
}

/// Whether `a` is the minimum, or else the maximum. -0 is below 0, and a NaN loses.
macro_rules! wins {
    ($a:expr, $order:ident, $b:expr) => {
        !$a.is_nan() & ($b.is_nan() | $a.total_cmp(&$b).$order())
    };
}

/// A sum that is odd unless it is exact, so that it can be rounded again.
#[inline(always)]
fn odd_sum(a: f32, b: f32) -> f32 {
    let sum = a + b;
    let part_of_b = sum - a;
    let error = (a - (sum - part_of_b)) + (b - part_of_b);
    let is_inexact = error.abs() > 0.0;
    let is_beyond = is_inexact & (error.is_sign_negative() != sum.is_sign_negative());
    f32::from_bits((sum.to_bits() - u32::from(is_beyond)) | u32::from(is_inexact))
}

/// A sum that is never further from zero than the exact one, so that it can be truncated again.
#[inline(always)]
fn inward_sum(a: f64, b: f64) -> f64 {
    let sum = a + b;
    let part_of_b = sum - a;
    let error = (a - (sum - part_of_b)) + (b - part_of_b);
    f64::from_bits(sum.to_bits() - u64::from(error * sum < 0.0))
}

/// A function of up to three lanes.
pub(super) trait Operation {
    type Input: Lane;
    type Output: Lane;
    const FUNCTION: Function;
    const ARITY: usize;
    /// The formats that cr0 must treat as the host does.
    const FORMATS: &'static [Format];
    fn apply(operands: [Self::Input; 3]) -> Self::Output;

    /// The same while cr0 rounds toward zero, as it does wherever Intel's compiler divides integers.
    /// Whether there is an answer depends on the types alone.
    fn toward_zero(_operands: [Self::Input; 3]) -> Option<Self::Output> {
        None
    }
}

/// Each line is a name, the types it comes in as `input => output`, and a closure. A second body is for
/// rounding toward zero.
macro_rules! operations {
    ($($name:ident [$($input:ty => $output:ty),+] $operands:tt $body:expr $(, $truncated:expr)?;)*) => {
        /// An [`Operation`], whatever its types.
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub(super) enum Function { $($name),* }
        $(
            pub(super) struct $name<I, O = I>(PhantomData<(I, O)>);
            operations!(@each $name [$($input => $output),+] $operands $body, [$($truncated)?]);
        )*
    };
    (@each $name:ident [$($input:ty => $output:ty),+] $operands:tt $body:expr, $truncated:tt) => {
        $(operations!(@one $name $input, $output, $operands $body, $truncated);)+
    };
    (@toward_zero $input:ty, $output:ty, $operands:tt []) => {};
    (@toward_zero $input:ty, $output:ty, ($($operand:ident),+) [$truncated:expr]) => {
        #[inline(always)]
        fn toward_zero([$($operand,)+ ..]: [$input; 3]) -> Option<$output> {
            $truncated
        }
    };
    (@one $name:ident $input:ty, $output:ty, ($($operand:ident),+) $body:expr, $truncated:tt) => {
        impl Operation for $name<$input, $output> {
            type Input = $input;
            type Output = $output;
            const FUNCTION: Function = Function::$name;
            const ARITY: usize = [$(stringify!($operand)),+].len();
            const FORMATS: &'static [Format] = match (<$input>::FORMATS, <$output>::FORMATS) {
                (&[input], &[output]) => &[input, output],
                (formats, []) | (_, formats) => formats,
            };

            #[inline(always)]
            fn apply([$($operand,)+ ..]: [$input; 3]) -> $output {
                $body
            }

            operations!(@toward_zero $input, $output, ($($operand),+) $truncated);
        }
    };
}

operations! {
    Move [u32 => u32, u64 => u64] (a) a;
    Abs [i32 => i32, i64 => i64] (a) a.wrapping_abs();
    And [u32 => u32, u64 => u64] (a, b) a & b;
    Or [u32 => u32, u64 => u64] (a, b) a | b;
    Xor [u32 => u32, u64 => u64] (a, b) a ^ b;
    Add [u32 => u32, u64 => u64] (a, b) a.wrapping_add(b);
    AddThree [u32 => u32, u64 => u64] (a, b, c) a.wrapping_add(b).wrapping_add(c);
    AddProduct [u32 => u32, u64 => u64] (a, b, c) a.wrapping_add(b.wrapping_mul(c));
    Subtract [u32 => u32, u64 => u64] (a, b) a.wrapping_sub(b);
    Multiply [u32 => u32, u64 => u64] (a, b) a.wrapping_mul(b);
    WideMultiply [u32 => u64, i32 => i64] (a, b) Self::Output::from(a) * Self::Output::from(b);
    Carry [u32 => u64] (a, b) a.overflowing_add(b).1.into();
    Borrow [u32 => u64] (a, b) (a < b).into();
    RotateLeft [u32 => u32] (a, b) a.rotate_left(b);
    RotateRight [u32 => u32] (a, b) a.rotate_right(b);
    ShiftLeft [u32 => u32, u64 => u64] (a, b) a.wrapping_shl(b as _);
    ShiftRight [u32 => u32, u64 => u64, i32 => i32, i64 => i64] (a, b) a.wrapping_shr(b as _);
    Min [u32 => u32, u64 => u64, i32 => i32, i64 => i64] (a, b) a.min(b);
    Max [u32 => u32, u64 => u64, i32 => i32, i64 => i64] (a, b) a.max(b);
    Quotient [u32 => u32, i32 => i32] (a, b) match b {
        0 if a.widen().cast_signed() < 0 => Self::Output::MIN,
        0 => Self::Output::MAX,
        _ => a.wrapping_div(b),
    };
    Remainder [u32 => u32, i32 => i32] (a, b) if b == 0 { a } else { a.wrapping_rem(b) };
    LeadingZeros [u32 => u32] (a) a.leading_zeros();
    FirstBit [u32 => u32] (a) if a == 0 { u32::MAX } else { a.trailing_zeros() };
    CountBits [u32 => u32] (a) a.count_ones();
    ReverseBits [u32 => u32] (a) a.reverse_bits();

    FloatAdd [f32 => f32, f64 => f64] (a, b) (a + b).canonical(),
        Lane::truncated(inward_sum(a.wide(), b.wide()));
    FloatMultiply [f32 => f32, f64 => f64] (a, b) (a * b).canonical(),
        Lane::truncated(a.wide() * b.wide());
    MultiplyAdd [f32 => f32, f64 => f64] (a, b, c) b.mul_add(c, a).canonical(),
        Lane::truncated(inward_sum(a.wide(), b.wide() * c.wide()));
    // `math` always rounds to nearest.
    Reciprocal [f32 => f32, f64 => f64] (a) (1.0 / a).canonical(), Some((1.0 / a).canonical());
    Divide [f32 => f32, f64 => f64] (a, b) (a / b).canonical();
    SquareRoot [f32 => f32, f64 => f64] (a) a.sqrt().canonical();
    FloatMin [f32 => f32, f64 => f64] (a, b) if wins!(a, is_lt, b) { a } else { b };
    FloatMax [f32 => f32, f64 => f64] (a, b) if wins!(a, is_ge, b) { a } else { b };
    HalfMin [Half => Half] (a, b) if wins!(a.widened(), is_lt, b.widened()) { a } else { b };
    HalfMax [Half => Half] (a, b) if wins!(a.widened(), is_ge, b.widened()) { a } else { b };
    Widen [Half => f32] (a) a.widened().canonical();
    Narrow [f32 => Half] (a) Half::nearest(a);
    // Of halves, whose product is exact.
    OddMultiplyAdd [f32 => f32] (a, b, c) odd_sum(a, b * c).canonical();
    Saturate [f32 => f32, f64 => f64] (a) if a > 0.0 { a.min(1.0) } else { 0.0 };
    Fraction [f32 => f32] (a) (a - a.floor()).canonical();
    Floor [f32 => f32] (a) a.floor().canonical();
    Ceiling [f32 => f32] (a) a.ceil().canonical();
    RoundEven [f32 => f32] (a) a.round_ties_even().canonical();
    Truncate [f32 => f32] (a) a.trunc().canonical();
    Resize [f32 => f64, f64 => f32] (a) (a as Self::Output).canonical();
    Convert [
        i32 => f32, u32 => f32, i64 => f32, u64 => f32, i32 => f64, u32 => f64, i64 => f64, u64 => f64,
        f32 => i32, f32 => u32, f32 => i64, f32 => u64, f64 => i32, f64 => u32, f64 => i64, f64 => u64
    ] (a) a as Self::Output, match Self::Output::FORMATS {
        [] => Some(a as Self::Output),
        _ => Lane::truncated(a as f64).filter(|_| size_of_val(&a) == 4),
    };
}

/// A test of two lanes.
pub(super) trait Relation {
    type Input: Lane;
    const ORDER: Order;
    /// The formats that cr0 must treat as the host does.
    const FORMATS: &'static [Format];
    fn holds(a: Self::Input, b: Self::Input) -> bool;
}

macro_rules! relations {
    ($($name:ident $operator:tt;)*) => {
        /// A [`Relation`], whatever its type.
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub(super) enum Order { $($name),* }
    $(
        pub(super) struct $name<T>(PhantomData<T>);

        impl<T: Lane + PartialOrd> Relation for $name<T> {
            type Input = T;
            const ORDER: Order = Order::$name;
            const FORMATS: &'static [Format] = T::FORMATS;

            #[inline(always)]
            fn holds(a: T, b: T) -> bool {
                a $operator b
            }
        }
    )*};
}

relations! {
    Equal ==;
    Less <;
    Greater >;
    AtMost <=;
    AtLeast >=;
}
