//! The loops that can be reshaped: those with one entry and one back edge.

use genlab_ir::analysis::{Cfg, Dominators, EdgeRef, Loops};
use genlab_ir::{Block, Edge, Kernel};

/// A kernel's control flow. Blocks that are added later are in no loop.
pub(crate) struct Nest {
    pub cfg: Cfg,
    pub dominators: Dominators,
    pub loops: Loops,
}

#[derive(Clone, Copy)]
pub(crate) struct Loop {
    pub header: Block,
    pub entry: EdgeRef,
    pub back: EdgeRef,
}

impl Nest {
    /// `None` if there is no loop.
    pub fn new(kernel: &Kernel) -> Option<Self> {
        let cfg = Cfg::new(kernel);
        cfg.order().iter().any(|&block| !cfg.back_edges(block).is_empty()).then(|| Self {
            dominators: Dominators::new(&cfg),
            loops: Loops::new(&cfg),
            cfg,
        })
    }

    /// Each comes before the loops around it.
    pub fn simple_loops(&self) -> impl Iterator<Item = Loop> {
        self.cfg.order().iter().rev().filter_map(|&header| {
            match (self.cfg.forward_edges(header), self.cfg.back_edges(header)) {
                (&[entry], &[back]) if self.dominators.dominates(header, back.from) => {
                    Some(Loop { header, entry, back })
                }
                _ => None,
            }
        })
    }

    /// Starting with the header, and with each block after those that dominate it.
    pub fn blocks(&self, of: Loop) -> Vec<Block> {
        let mut blocks = self.loops.blocks(of.header).to_vec();
        blocks.sort_by_key(|&block| self.cfg.position(block));
        blocks.dedup();
        blocks
    }

    pub fn contains(&self, of: Loop, block: Block) -> bool {
        self.loops.contains(of.header, block)
    }

    /// The header of the innermost loop that has a block.
    pub fn innermost(&self, block: Block) -> Option<Block> {
        if self.loops.is_header(block) { Some(block) } else { self.loops.outer(block) }
    }

    /// The edges that leave a loop.
    pub fn exits(&self, kernel: &Kernel, of: Loop) -> Vec<EdgeRef> {
        let edges = self.blocks(of).into_iter().flat_map(|from| {
            let numbered = kernel.blocks[from].terminator.edges().iter().enumerate();
            numbered.map(move |(index, edge)| (EdgeRef { from, index }, edge.target))
        });
        edges.filter(|&(_, target)| !self.contains(of, target)).map(|(edge, _)| edge).collect()
    }
}

impl Loop {
    /// The edge that enters it, and the one that repeats it.
    pub fn edges(self, kernel: &Kernel) -> [&Edge; 2] {
        [self.entry, self.back].map(|edge| edge.of(kernel))
    }
}
