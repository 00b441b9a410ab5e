//! The read-modify-write operations.

/// What an atomic message stores.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AtomicOperation {
    /// `old & operand`.
    And,
    /// `old | operand`.
    Or,
    /// `old ^ operand`.
    Xor,
    /// `operand`.
    Exchange,
    /// `old + 1`.
    Increment,
    /// `old - 1`.
    Decrement,
    /// `old + operand`.
    Add,
    /// `old - operand`.
    Subtract,
    /// `operand - old`.
    ReverseSubtract,
    /// The greater, as signed numbers.
    SignedMax,
    /// The lesser, as signed numbers.
    SignedMin,
    /// The greater, as unsigned numbers.
    UnsignedMax,
    /// The lesser, as unsigned numbers.
    UnsignedMin,
    /// The comparand comes first in the payload, then the new value.
    CompareExchange,
    /// Decrements, and returns the new value.
    PreDecrement,
    /// `old`.
    Load,
    /// `old + operand`, as floating-point numbers.
    FloatAdd,
    /// `old - operand`, likewise.
    FloatSubtract,
    /// The greater, likewise.
    FloatMax,
    /// The lesser, likewise.
    FloatMin,
    /// [`Self::CompareExchange`], likewise.
    FloatCompareExchange,
}

impl AtomicOperation {
    /// Whether it stores only if the old value equals its first operand.
    pub const fn compares(self) -> bool {
        matches!(self, Self::CompareExchange | Self::FloatCompareExchange)
    }

    /// Values that each lane sends besides its address.
    pub const fn operand_count(self) -> u32 {
        match self {
            Self::Increment | Self::Decrement | Self::PreDecrement | Self::Load => 0,
            _ if self.compares() => 2,
            _ => 1,
        }
    }
}
