//! What is open in one element.
//!
//! It is kept a byte at a time, so that a NaN or an address is still known for one after it has been
//! cut up, copied and put together again.

use crate::interpret::Cause;
use crate::{Scalar, Value};

/// A buffer, a table or an array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Object {
    /// The pointer to its start.
    pub start: Value,
    /// Whether all work-items find it at one address.
    pub is_buffer: bool,
}

/// What an element is, whatever its open bits are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Meaning {
    #[default]
    Bits,
    /// A NaN of its own size.
    Nan,
    /// The address of the object plus a fixed distance, or the low bytes of that.
    Address(Object),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Byte {
    pub open: u8,
    pub cause: Cause,
    /// That of the element which it came from, whose size and its place in which follow.
    meaning: Meaning,
    size: u8,
    index: u8,
}

impl Byte {
    pub fn opened(cause: Cause) -> Self {
        Self { open: u8::MAX, cause, ..Self::default() }
    }

    /// What is known if it may be either.
    pub fn or(self, other: Self) -> Self {
        let cause = if self.open != 0 { self.cause } else { other.cause };
        Self { open: self.open | other.open, cause, ..Self::default() }
    }

    /// The size of the NaN or the address that it is the first byte of.
    pub fn starts_whole(self) -> Option<usize> {
        (self.meaning != Meaning::Bits && self.index == 0).then_some(self.size.into())
    }
}

/// The bytes past an element's size have nothing open.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Shade(pub [Byte; 8]);

impl Shade {
    pub fn new(ty: Scalar, open: u64, meaning: Meaning, cause: Cause) -> Self {
        let (open, size) = ((open & ty.mask()).to_le_bytes(), ty.bytes() as u8);
        Self::from_fn(size.into(), |index| match (open[index], meaning) {
            (0, Meaning::Bits) => Byte::default(),
            (open, meaning) => Byte { open, cause, meaning, size, index: index as u8 },
        })
    }

    pub fn from_fn(size: usize, mut byte: impl FnMut(usize) -> Byte) -> Self {
        Self(std::array::from_fn(|index| if index < size { byte(index) } else { Byte::default() }))
    }

    pub fn open(&self) -> u64 {
        u64::from_le_bytes(self.0.map(|byte| byte.open))
    }

    pub fn cause(&self) -> Option<Cause> {
        self.0.iter().find(|byte| byte.open != 0).map(|byte| byte.cause)
    }

    /// Of its first `size` bytes together.
    pub fn meaning(&self, size: usize) -> Meaning {
        let Byte { meaning, size: whole, .. } = self.0[0];
        let is_in_place = |(index, byte): (u8, &Byte)| {
            (byte.meaning, byte.size, byte.index) == (meaning, whole, index)
        };
        let is_enough = meaning != Meaning::Nan || size == whole.into();
        if is_enough && (0..).zip(&self.0[..size]).all(is_in_place) {
            meaning
        } else {
            Meaning::Bits
        }
    }
}

/// The float type of a size, or for a byte the narrowest.
pub(super) fn float(size: usize) -> Scalar {
    Scalar::FLOATS[size.max(2).ilog2() as usize - 1]
}

pub(super) fn is_nan(size: usize, bits: u64) -> bool {
    let (magnitude, fraction) = (float(size).sign_bit() - 1, float(size).fraction_bits());
    bits & magnitude > magnitude >> fraction << fraction
}
