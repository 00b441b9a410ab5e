//! One lane's value, and conversions between types.

use std::cmp::Ordering;
use std::ops::RangeInclusive;

use gen_isa::{Condition, Modifiers, Type};

use super::float::{Float, Format, Mode, cut_bits};
use crate::fault::Trap;

/// Integers are wide enough that no operation overflows before its result is cut to size.
#[derive(Clone, Copy)]
pub(crate) enum Value {
    Integer(i128),
    Float(Float),
}

/// The low bits of `bits` as an integer of type `ty`.
#[inline]
pub(crate) fn extend(bits: u64, ty: Type) -> i128 {
    let unused = 64 - 8 * ty.bytes();
    if ty.is_signed() {
        ((bits << unused) as i64 >> unused).into()
    } else {
        (bits << unused >> unused).into()
    }
}

/// The values of an integer type.
#[inline]
pub(crate) fn range(ty: Type) -> RangeInclusive<i128> {
    let count = 1 << (8 * ty.bytes());
    if ty.is_signed() { -count / 2..=count / 2 - 1 } else { 0..=count - 1 }
}

/// The cut bits that take no room in a register.
fn missing_bits(ty: Type) -> u32 {
    if ty == Type::Tf32 { 0 } else { cut_bits(ty) }
}

fn clamp(value: i128, ty: Type) -> i128 {
    let (min, max) = range(ty).into_inner();
    value.clamp(min, max)
}

/// Whether `condition` holds of two operands in this order. `None` is the order of a NaN.
pub(crate) fn holds(condition: Condition, order: Option<Ordering>) -> Result<bool, Trap> {
    Ok(match condition {
        Condition::Eq => order.is_some_and(Ordering::is_eq),
        Condition::Ne => order.is_none_or(Ordering::is_ne),
        Condition::Gt => order.is_some_and(Ordering::is_gt),
        Condition::Ge => order.is_some_and(Ordering::is_ge),
        Condition::Lt => order.is_some_and(Ordering::is_lt),
        Condition::Le => order.is_some_and(Ordering::is_le),
        Condition::Unordered => order.is_none(),
        Condition::Overflow => return Err(Trap::unsupported("the overflow condition here")),
        Condition::EarlyOut => return Err(Trap::illegal("only the math macros have an early out")),
    })
}

impl Value {
    pub fn from_bits(bits: u64, ty: Type) -> Self {
        match Format::of(ty) {
            Some(format) => {
                let bits = bits << missing_bits(ty) >> cut_bits(ty) << cut_bits(ty);
                Self::Float(Float { bits, format })
            }
            None => Self::Integer(extend(bits, ty)),
        }
    }

    /// The inverse of [`Self::from_bits`], for a value that has been converted to `ty`.
    pub fn stored_as(self, ty: Type) -> Self {
        if missing_bits(ty) == 0 {
            self
        } else {
            Self::Integer((self.bits() >> missing_bits(ty)).into())
        }
    }

    /// The low 64 bits of its representation.
    pub fn bits(self) -> u64 {
        match self {
            Self::Integer(value) => value as u64,
            Self::Float(float) => float.bits,
        }
    }

    /// Applies source modifiers. On a logic instruction, negation is bitwise.
    pub fn modified(self, Modifiers { abs, negate }: Modifiers, is_logic: bool) -> Self {
        match self {
            Self::Integer(value) => {
                let value = if abs { value.abs() } else { value };
                Self::Integer(match (negate, is_logic) {
                    (false, _) => value,
                    (true, false) => -value,
                    (true, true) => !value,
                })
            }
            Self::Float(Float { bits, format }) => {
                let sign_if = |wanted| if wanted { format.sign_bit() } else { 0 };
                Self::Float(Float { bits: bits & !sign_if(abs) ^ sign_if(negate), format })
            }
        }
    }

    /// The value as a destination of type `ty` holds it. A float keeps its bits in its own format,
    /// and no conversion flushes a denormal.
    pub fn convert(self, ty: Type, mode: Mode) -> Self {
        match (self, Format::of(ty)) {
            (Self::Integer(value), None) => Self::Integer(extend(value as u64, ty)),
            (Self::Integer(value), Some(format)) => {
                Self::Float(mode.round_integer(value, format).cut(cut_bits(ty)))
            }
            (Self::Float(float), None) => Self::Integer(clamp(float.value() as i128, ty)),
            (Self::Float(float), Some(format)) if format == float.format => {
                Self::Float(float.cut(cut_bits(ty)))
            }
            (Self::Float(float), Some(format)) => {
                Self::Float(mode.keeping(format).round(float.value(), format).cut(cut_bits(ty)))
            }
        }
    }

    /// Like [`Self::convert`], but clamped: integers to their type, and floats to [0, 1].
    pub fn saturate(self, ty: Type, mode: Mode) -> Self {
        match (self, self.convert(ty, mode)) {
            (Self::Integer(value), Self::Integer(_)) => Self::Integer(clamp(value, ty)),
            (_, Self::Float(float)) => {
                let is_converted = !matches!(self, Self::Float(own) if own.format == float.format);
                let mode = if is_converted { mode.keeping(float.format) } else { mode };
                let value = mode.input(float);
                let clamped = if value > 0.0 { value.min(1.0) } else { 0.0 };
                Self::Float(mode.round(clamped, float.format))
            }
            (Self::Float(_), integer) => integer,
        }
    }

    /// How it compares with zero.
    pub fn sign(self, mode: Mode) -> Option<Ordering> {
        match self {
            Self::Integer(value) => Some(value.cmp(&0)),
            Self::Float(float) => mode.input(float).partial_cmp(&0.0),
        }
    }
}
