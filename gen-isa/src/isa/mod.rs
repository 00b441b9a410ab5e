//! The generations of the hardware, each a [`Definition`]: a set of tables, and no code.
//!
//! To add one, give it a folder beside `gen9`, and a line in `generations!`.

mod bits;
mod definition;
mod encoding;
mod gen9;
mod opcodes;
mod rule;

use std::fmt;

pub(crate) use bits::{Field, Word};
pub(crate) use definition::{Definition, Unit};
pub(crate) use encoding::*;
pub(crate) use opcodes::{Takes, Types};
pub use rule::Rule;

use crate::{Grf, Place};

macro_rules! generations {
    ($($(#[$attribute:meta])* $name:ident => $definition:path,)*) => {
        /// A generation of the hardware.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        pub enum Generation {
            $($(#[$attribute])* $name,)*
        }

        impl Isa {
            /// One for each generation, oldest first.
            pub const ALL: &[Self] = &[$(Self::new(Generation::$name),)*];

            #[inline(always)]
            pub(crate) const fn definition(self) -> &'static Definition {
                match self.generation { $(Generation::$name => &$definition,)* }
            }
        }
    };
}

generations! {
    /// Skylake to Comet Lake. It is the default, and the meaning of a file that names none.
    #[default]
    Gen9 => gen9::DEFINITION,
}

/// The instruction set that some code is written for. It travels with that code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Isa {
    generation: Generation,
}

impl From<Generation> for Isa {
    fn from(generation: Generation) -> Self {
        Self::new(generation)
    }
}

impl Isa {
    /// That of a generation.
    pub const fn new(generation: Generation) -> Self {
        Self { generation }
    }

    /// The inverse of [`Self::device`].
    pub fn of_device(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|isa| isa.device() == name)
    }

    /// The name by which `ocloc` knows a device that runs it.
    pub const fn device(self) -> &'static str {
        self.definition().device
    }

    /// Bytes in a general register.
    #[inline]
    pub const fn grf_bytes(self) -> u32 {
        self.definition().grf_bytes
    }

    /// General registers in one thread.
    #[inline]
    pub const fn grf_count(self) -> u32 {
        self.definition().grf_count
    }

    /// 16-bit flag subregisters in one thread.
    #[inline]
    pub const fn flag_count(self) -> u32 {
        self.definition().flag_count
    }

    /// The most local memory that a work-group may have, in bytes.
    pub const fn max_local_bytes(self) -> u32 {
        self.definition().max_local_bytes
    }

    /// The most scratch memory that a thread may have, in bytes.
    pub const fn max_scratch_bytes(self) -> u32 {
        self.definition().max_scratch_bytes
    }

    /// The place `address` bytes into the general registers.
    #[inline]
    pub const fn place_at(self, address: u32) -> Place {
        let bytes = self.grf_bytes();
        Place::Grf { register: Grf(address / bytes), byte: (address % bytes) as u8 }
    }

    #[inline(always)]
    pub(crate) const fn encoding(self) -> &'static Encoding {
        &self.definition().encoding
    }
}

/// The name of its generation.
impl fmt::Display for Isa {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:?}", self.generation)
    }
}
