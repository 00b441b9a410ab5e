//! The generations of the hardware, each a table.

use std::fmt;

/// A hardware generation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Generation {
    /// Skylake to Comet Lake.
    #[default]
    Gen9,
}

/// The instruction set that a piece of code is written for. It travels with the code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Isa {
    generation: Generation,
}

impl From<Generation> for Isa {
    fn from(generation: Generation) -> Self {
        Self { generation }
    }
}

impl Isa {
    /// That of a generation.
    pub const fn new(generation: Generation) -> Self {
        Self { generation }
    }

    /// The instruction set of the device that `ocloc` knows by this name.
    pub fn of_device(name: &str) -> Option<Self> {
        Some(Self::default()).filter(|isa| isa.device() == name)
    }

    /// The name by which `ocloc` knows a device that runs it.
    pub const fn device(self) -> &'static str {
        "skl"
    }

    /// Bytes in a general register.
    pub const fn grf_bytes(self) -> u32 {
        32
    }

    /// General registers in one thread.
    pub const fn grf_count(self) -> u32 {
        128
    }

    /// 16-bit flag subregisters in one thread.
    pub const fn flag_count(self) -> u32 {
        4
    }
}

/// The name of its generation.
impl fmt::Display for Isa {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.generation)
    }
}
