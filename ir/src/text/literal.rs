//! Constants as text.

use std::fmt;

use rustc_apfloat::Float;
use rustc_apfloat::ieee::Half;

use crate::Scalar;

/// Reading a half takes time as the square of its digits, of which it needs fewer than 30.
const LONGEST_HALF: usize = 256;

/// The bits of one element.
pub(super) struct Literal(pub Scalar, pub u64);

impl fmt::Display for Literal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let &Self(scalar, bits) = self;
        let (half, single) = (Half::from_bits(bits.into()), f32::from_bits(bits as u32));
        match scalar {
            Scalar::Bool => write!(f, "{}", bits != 0),
            Scalar::F16 if half.is_finite() => write!(f, "{half}"),
            Scalar::F32 if single.is_finite() => write!(f, "{single:?}"),
            Scalar::F64 if f64::from_bits(bits).is_finite() => {
                write!(f, "{:?}", f64::from_bits(bits))
            }
            _ if scalar.is_integer() && scalar.signed(bits).unsigned_abs() <= 0xffff => {
                write!(f, "{}", scalar.signed(bits))
            }
            _ => write!(f, "{bits:#x}"),
        }
    }
}

/// The bits that `text` stands for, if it fits the type. Hexadecimal gives the bits of any type.
pub(super) fn parse(scalar: Scalar, text: &str) -> Option<u64> {
    if let Some(digits) = text.strip_prefix("0x") {
        return u64::from_str_radix(digits, 16).ok().filter(|&bits| bits <= scalar.mask());
    }
    match scalar {
        Scalar::Bool => text.parse::<bool>().ok().map(u64::from),
        // The soft floats know more spellings than the other types have.
        Scalar::F16 if text.len() > LONGEST_HALF || text.parse::<f64>().is_err() => None,
        Scalar::F16 => text.parse::<Half>().ok().map(|x| x.to_bits() as u64),
        Scalar::F32 => text.parse::<f32>().ok().map(|x| x.to_bits().into()),
        Scalar::F64 => text.parse::<f64>().ok().map(f64::to_bits),
        _ => {
            let range = -i128::from(scalar.sign_bit())..=i128::from(scalar.mask());
            let number = text.parse::<i128>().ok().filter(|number| range.contains(number))?;
            Some(number as u64 & scalar.mask())
        }
    }
}
