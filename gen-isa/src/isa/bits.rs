//! Runs of bits in an instruction, and the meanings of their values.

/// A run of bits, with the name that errors call it by.
#[derive(Clone, Copy)]
pub(crate) struct Field {
    low: u32,
    pub width: u32,
    max: u32,
    pub name: &'static str,
}

/// Bits `high` down to `low`, as Intel's manuals write them.
pub(crate) const fn bits(high: u32, low: u32, name: &'static str) -> Field {
    Field { low, width: high - low + 1, max: u32::MAX >> (31 - (high - low)), name }
}

pub(crate) const fn bit(position: u32, name: &'static str) -> Field {
    bits(position, position, name)
}

/// Bits of a value that the instruction does not store, and that therefore can only be zero.
pub(crate) const fn zeros(width: u32, name: &'static str) -> Field {
    Field { low: 0, width, max: 0, name }
}

/// A field that a generation lacks. It reads as zero, and holds nothing else.
pub(crate) const fn absent(name: &'static str) -> Field {
    zeros(0, name)
}

/// The bits of a value that is spread over `pieces`.
#[inline(always)]
pub(crate) fn width_of(pieces: &[Field]) -> u32 {
    pieces.iter().map(|piece| piece.width).sum()
}

impl Field {
    /// One that is absent, and that no error names.
    pub const NONE: Self = absent("");

    pub const fn max(self) -> u32 {
        self.max
    }

    pub const fn exists(self) -> bool {
        self.max != 0
    }

    pub const fn overlaps(self, other: Self) -> bool {
        (self.max as u128) << self.low & (other.max as u128) << other.low != 0
    }
}

/// The bits of one instruction. A compacted one fills the low half.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Word(pub u128);

impl Word {
    #[inline(always)]
    pub fn get(self, field: Field) -> u32 {
        (self.0 >> field.low) as u32 & field.max()
    }

    #[inline(always)]
    pub fn is_set(self, field: Field) -> bool {
        self.get(field) != 0
    }

    /// Fills a field that is still zero with the low bits of `value`.
    #[inline(always)]
    pub fn set(&mut self, field: Field, value: impl Into<u32>) {
        self.0 |= u128::from(value.into() & field.max()) << field.low;
    }

    /// The same bits, with a field cleared.
    #[inline(always)]
    pub fn without(self, field: Field) -> Self {
        Self(self.0 & !(u128::from(field.max()) << field.low))
    }

    /// Reads a value that is spread over `pieces`, highest first.
    #[inline(always)]
    pub fn gather(self, pieces: &[Field]) -> u64 {
        pieces.iter().fold(0, |value, &piece| value << piece.width | u64::from(self.get(piece)))
    }

    /// The inverse of [`Self::gather`].
    #[inline(always)]
    pub fn scatter(&mut self, pieces: &[Field], mut value: u64) {
        for &piece in pieces.iter().rev() {
            self.set(piece, value as u32);
            value >>= piece.width;
        }
    }
}

/// The values of a field, in both directions. `None` is a reserved code, or a value that has none.
pub(crate) struct Codes<T> {
    pub value: fn(u32) -> Option<T>,
    pub code: fn(T) -> Option<u32>,
}

/// Makes [`Codes`] from one list.
macro_rules! codes {
    ($($code:literal => [$($value:tt)+],)+) => {
        Codes {
            value: |code| match code { $($code => Some($($value)+),)+ _ => None },
            #[allow(unreachable_patterns, reason = "a list may have every value")]
            code: |value| match value { $($($value)+ => Some($code),)+ _ => None },
        }
    };
}
pub(super) use codes;

/// Makes [`Codes`] from those of an earlier generation, and a list that adds to them or overrides them.
macro_rules! more_codes {
    ($earlier:expr; $($code:literal => [$($value:tt)+],)+) => {
        Codes {
            value: |code| match code { $($code => Some($($value)+),)+ _ => ($earlier.value)(code) },
            code: |value| match value {
                $($($value)+ => Some($code),)+
                _ => ($earlier.code)(value).filter(|code| ![$($code),+].contains(code)),
            },
        }
    };
}
pub(super) use more_codes;
