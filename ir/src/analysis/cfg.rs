//! Predecessors and reverse post-order.

use cranelift_entity::EntityRef;

use super::Groups;
use crate::{Block, Edge, Kernel};

/// An edge, named by where it starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EdgeRef {
    /// The block that it leaves.
    pub from: Block,
    /// Its position among that block's edges.
    pub index: usize,
}

impl EdgeRef {
    /// The edge itself.
    pub fn of(self, kernel: &Kernel) -> &Edge {
        &kernel.blocks[self.from].terminator.edges()[self.index]
    }

    /// The same, to change it.
    pub fn of_mut(self, kernel: &mut Kernel) -> &mut Edge {
        &mut kernel.blocks[self.from].terminator.edges_mut()[self.index]
    }
}

/// The part of the control-flow graph that the entry reaches.
#[derive(Clone, Debug)]
pub struct Cfg {
    order: Vec<Block>,
    positions: Vec<usize>,
    /// The size of each block's subtree in the search, which is contiguous in `order`.
    descendants: Vec<usize>,
    incoming: Groups<Block, EdgeRef>,
}

const UNREACHED: usize = usize::MAX;

impl Cfg {
    /// Analyses a kernel whose edges all lead to blocks that exist.
    pub fn new(kernel: &Kernel) -> Self {
        let edges = |block: Block| kernel.blocks[block].terminator.edges();
        let mut positions = vec![UNREACHED; kernel.blocks.len()];
        let mut descendants = vec![0; kernel.blocks.len()];
        let mut order = Vec::with_capacity(kernel.blocks.len());
        // Last edge first, so that the final order lists a branch's arms as they were written.
        let mut stack = vec![(Block::ENTRY, edges(Block::ENTRY).iter().rev())];
        positions[Block::ENTRY.index()] = 0;
        while let Some((block, unvisited)) = stack.last_mut() {
            match unvisited.find(|edge| positions[edge.target.index()] == UNREACHED) {
                Some(edge) => {
                    positions[edge.target.index()] = 0;
                    descendants[edge.target.index()] = order.len();
                    stack.push((edge.target, edges(edge.target).iter().rev()));
                }
                None => {
                    order.push(*block);
                    descendants[block.index()] = order.len() - descendants[block.index()];
                    stack.pop();
                }
            }
        }
        order.reverse();
        for (position, block) in order.iter().enumerate() {
            positions[block.index()] = position;
        }
        let all = order.iter().flat_map(|&from| {
            let numbered = edges(from).iter().enumerate();
            numbered.map(move |(index, edge)| (edge.target, EdgeRef { from, index }))
        });
        Self { incoming: Groups::new(kernel.blocks.len(), all), order, positions, descendants }
    }

    /// The reachable blocks in reverse post-order: only an edge that closes a cycle goes backward.
    pub fn order(&self) -> &[Block] {
        &self.order
    }

    /// The position of a reachable block in [`Self::order`].
    pub fn position(&self, block: Block) -> usize {
        self.positions[block.index()]
    }

    /// Whether the entry reaches the block.
    pub fn is_reachable(&self, block: Block) -> bool {
        self.position(block) != UNREACHED
    }

    /// Whether the depth-first search reached `block` through `ancestor`, or they are the same.
    pub fn descends_from(&self, block: Block, ancestor: Block) -> bool {
        let first = self.position(ancestor);
        (first..first + self.descendants[ancestor.index()]).contains(&self.position(block))
    }

    /// The edges into a block that close a cycle.
    pub fn back_edges(&self, block: Block) -> &[EdgeRef] {
        &self.incoming(block)[self.forward_edges(block).len()..]
    }

    /// The edges into a block from earlier blocks.
    pub fn forward_edges(&self, block: Block) -> &[EdgeRef] {
        let edges = self.incoming(block);
        &edges[..edges.partition_point(|edge| self.position(edge.from) < self.position(block))]
    }

    /// The edges into a block, in the order of their sources.
    pub fn incoming(&self, block: Block) -> &[EdgeRef] {
        &self.incoming[block]
    }
}
