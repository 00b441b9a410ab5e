//! The read-modify-write operations.

/// What an atomic message stores.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AtomicOperation {
    /// `old & operand`.
    And = 1,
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
}

impl AtomicOperation {
    /// Every operation, in the order of their codes.
    pub const ALL: &[Self] = &[
        Self::And,
        Self::Or,
        Self::Xor,
        Self::Exchange,
        Self::Increment,
        Self::Decrement,
        Self::Add,
        Self::Subtract,
        Self::ReverseSubtract,
        Self::SignedMax,
        Self::SignedMin,
        Self::UnsignedMax,
        Self::UnsignedMin,
        Self::CompareExchange,
        Self::PreDecrement,
    ];

    /// Values that each lane sends besides its address.
    pub const fn operand_count(self) -> u32 {
        match self {
            Self::Increment | Self::Decrement | Self::PreDecrement => 0,
            Self::CompareExchange => 2,
            _ => 1,
        }
    }
}
