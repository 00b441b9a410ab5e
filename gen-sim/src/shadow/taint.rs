//! Bits that must not decide anything, and why.

/// Why some bits are tainted.
pub(crate) trait Cause: Copy {
    /// The cause of a value that was computed from one with this cause, and not just moved.
    fn derived(self) -> Self;
}

/// The tainted bits of a value of up to eight bytes.
#[derive(Clone, Copy)]
pub(crate) struct Taint<C> {
    pub bits: u64,
    pub cause: C,
}

impl<C: Cause> Taint<C> {
    /// The taint of a result that was computed from this value.
    pub fn derived(self, bits: u64) -> Option<Self> {
        (bits != 0).then_some(Self { bits, cause: self.cause.derived() })
    }

    /// The taint of some of the same bits, wherever they have moved.
    pub fn moved(self, bits: u64) -> Option<Self> {
        (bits != 0).then_some(Self { bits, ..self })
    }
}
