//! SSA whose control flow is nested ifs and loops.
//!
//! Invariants, which [`Nest`] keeps and [`Structured::verify`] checks:
//! - Blocks are numbered in the order of the code, and [`Structured::steps`] agrees with the edges.
//! - A branch opens an if. Each arm starts a block of its own, so a branch passes no arguments and
//!   every edge that does is the only one out of its block.
//! - A loop has one way in and one exit block. `break` and `continue` name the innermost loop.
//! - Only the last block may return.

mod nest;
mod nesting;
mod verify;

use std::fmt;

use genlab_ir::{Annotations, Block, Kernel};

pub(crate) use genlab_ir::Step;
pub(crate) use nest::Nest;
pub(crate) use nesting::{LoopId, Nesting};

#[derive(Clone, Debug)]
pub(crate) struct Structured {
    pub kernel: Kernel,
    pub steps: Vec<Step>,
}

impl Structured {
    /// The markers that stand before each block.
    pub fn markers(&self) -> Markers {
        let mut markers = vec![String::new()];
        for step in &self.steps {
            match (step, markers.last_mut()) {
                (Step::Block(_), _) | (_, None) => markers.push(String::new()),
                (_, Some(text)) => *text += &format!(" {step:?}").to_lowercase(),
            }
        }
        Markers(markers)
    }
}

pub(crate) struct Markers(Vec<String>);

impl Markers {
    /// Those that follow the last block.
    pub fn closing(&self) -> &str {
        self.0.last().map_or("", |text| text.trim_start())
    }
}

impl Annotations for Markers {
    fn on_block(&self, block: Block) -> Option<String> {
        self.0[block.as_u32() as usize].strip_prefix(' ').map(str::to_owned)
    }
}

impl fmt::Display for Structured {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.kernel.annotated(&self.markers()).fmt(f)
    }
}
