//! The part of a program that tests nothing. A trap is not counted, since it ends a campaign.

use genlab_ir::{Block, Kernel};

/// Counts for one program, or for many together.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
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
        let results =
            kernel.blocks.values().flat_map(|block| &block.insts).filter_map(|inst| inst.result);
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
