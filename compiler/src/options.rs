//! The choices that a user has.

use gen_isa::{Isa, SimdWidth};

/// How to compile. Every combination gives the same results.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Options {
    /// What to compile for.
    pub isa: Isa,
    /// Work-items in a thread. Without it, each kernel gets the width that suits it.
    pub simd: Option<SimdWidth>,
    /// The names of optimisations to skip.
    pub disabled: Vec<String>,
    /// How many registers to allocate. Fewer make small kernels spill.
    pub grfs: u32,
    /// Which register to spill first.
    pub spill_policy: SpillPolicy,
    /// The most instructions in a body that `if-opt` predicates.
    pub if_opt_limit: usize,
}

impl Options {
    /// The defaults for an instruction set.
    pub fn new(isa: Isa) -> Self {
        Self {
            isa,
            simd: None,
            disabled: Vec::new(),
            grfs: isa.grf_count(),
            spill_policy: SpillPolicy::default(),
            if_opt_limit: 20,
        }
    }

    pub(crate) fn enables(&self, optimisation: &str) -> bool {
        self.disabled.iter().all(|name| name != optimisation)
    }
}

impl Default for Options {
    fn default() -> Self {
        Self::new(Isa::default())
    }
}

/// Which register to spill first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SpillPolicy {
    /// The one whose interval ends last.
    FurthestEnd,
    /// The one whose interval reaches the smallest loop depth; among equals, the one that ends last.
    LoopDepth,
    /// The one with the fewest uses for its length, each use weighted by its loop depth.
    #[default]
    Weighted,
}

impl SpillPolicy {
    /// Every policy.
    pub const ALL: &[Self] = &[Self::FurthestEnd, Self::LoopDepth, Self::Weighted];

    /// The one that has this [`Self::name`].
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|policy| policy.name() == name)
    }

    /// The name on the command line.
    pub const fn name(self) -> &'static str {
        match self {
            Self::FurthestEnd => "furthest-end",
            Self::LoopDepth => "loop-depth",
            Self::Weighted => "weighted",
        }
    }
}
