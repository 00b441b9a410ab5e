//! What comes of checking one case.

use genlab_ir::{Block, Kernel, interpret};

use super::failure::Failure;

/// What came of checking a case.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Verdict {
    /// For each pass of the compiler, whether it altered the program; `None` if it did not run.
    pub changed: Vec<Option<bool>>,
    /// Whether a register was spilled at some width.
    pub spilled: bool,
    /// The first pass that edited allocated code in a way that the proof of the allocation cannot follow.
    pub unproved_after: Option<&'static str>,
    /// The part of the program that tested nothing.
    pub waste: Waste,
    /// The pass at fault, if there is one.
    pub failure: Option<Failure>,
}

/// Why a case says nothing about the compiler.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum CheckError {
    /// The kernel or the configuration is not valid, for this reason.
    #[error("{0}")]
    Input(String),
    /// The kernel has no result to compare with, or no single one.
    #[error(transparent)]
    Interpreter(#[from] interpret::Error),
    /// The kernel is more than the compiler can take, for this reason.
    #[error("{0}")]
    Refused(String),
    /// The compiler cannot be run, or was stopped from outside.
    #[error("{0}")]
    Tool(String),
    /// So many threads are caught in a pass that never ends that no more are started.
    #[error("too many threads are caught in a pass that never ends")]
    Stuck,
}

impl CheckError {
    pub(crate) fn input(error: impl ToString) -> Self {
        Self::Input(error.to_string())
    }
}

/// The part of a program, or of many together, that tests nothing. A trap is not counted, since it
/// ends a campaign.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Waste {
    /// Instructions on which no store or branch depends.
    pub dead_instructions: u64,
    /// All blocks.
    pub blocks: u64,
    /// Blocks that no work-item ran, on any input.
    pub blocks_never_run: u64,
}

impl Waste {
    pub(crate) fn of(kernel: &Kernel, is_run: impl Fn(Block) -> bool) -> Self {
        let live = kernel.live_values();
        let results = kernel.insts().filter_map(|inst| inst.result);
        Self {
            dead_instructions: results.filter(|&result| !live.contains(result)).count() as u64,
            blocks: kernel.blocks.len() as u64,
            blocks_never_run: kernel.blocks.keys().filter(|&block| !is_run(block)).count() as u64,
        }
    }

    pub(crate) fn add(&mut self, other: Self) {
        self.dead_instructions = self.dead_instructions.saturating_add(other.dead_instructions);
        self.blocks = self.blocks.saturating_add(other.blocks);
        self.blocks_never_run = self.blocks_never_run.saturating_add(other.blocks_never_run);
    }
}
