//! The largest kernels that the compiler takes. Past these, time and memory grow out of bounds.

use crate::Error;

/// The entries of the binding table that name no special surface.
pub(crate) const BINDINGS: u8 = 240;

/// The most of something that a kernel may have.
#[derive(Clone, Copy)]
pub(crate) struct Limit {
    what: &'static str,
    most: usize,
}

impl Limit {
    pub const INSTRUCTIONS: Self = Self { what: "IR instructions", most: 1 << 19 };
    /// Each case of a switch counts as one.
    pub const IF_DEPTH: Self = Self { what: "ifs within each other", most: 1 << 11 };
    /// Mending irreducible cycles takes a round for each, and proving an allocation a state for each pair.
    pub const LOOP_DEPTH: Self = Self { what: "loops within each other", most: 1 << 7 };
    /// `ptr.argN` takes entry N.
    pub const BINDING_TABLE: Self =
        Self { what: "entries in its binding table", most: BINDINGS as usize };
    /// A message without a header has four bits to name one.
    pub const SAMPLERS: Self = Self { what: "samplers", most: 16 };

    pub fn admit(self, count: usize) -> Result<(), Error> {
        let Self { what, most: limit } = self;
        if count <= limit { Ok(()) } else { Err(Error::TooLarge { what, limit }) }
    }
}
