//! The dominator tree, by the iteration of Cooper, Harvey and Kennedy.

use cranelift_entity::EntityRef;

use super::Cfg;
use crate::Block;

/// Which blocks lie on every path from the entry to which others. For reachable blocks only.
#[derive(Clone, Debug)]
pub struct Dominators {
    nodes: Vec<Node>,
}

/// A subtree occupies the pre-order numbers from `first`, `size` of them.
#[derive(Clone, Copy, Debug, Default)]
struct Node {
    parent: Option<Block>,
    first: usize,
    size: usize,
}

impl Dominators {
    /// Computes the tree.
    pub fn new(cfg: &Cfg) -> Self {
        let order = cfg.order();
        let parents = parent_positions(cfg);
        let mut sizes = vec![1; order.len()];
        for position in (1..order.len()).rev() {
            sizes[parents[position]] += sizes[position];
        }
        let blocks = order.iter().map(|block| block.index() + 1).max().unwrap_or(0);
        let mut nodes = vec![Node::default(); blocks];
        nodes[Block::ENTRY.index()].size = order.len();
        let mut next_child = vec![1; order.len()];
        for position in 1..order.len() {
            let (parent, size) = (parents[position], sizes[position]);
            let first = next_child[parent];
            next_child[parent] += size;
            next_child[position] = first + 1;
            nodes[order[position].index()] = Node { parent: Some(order[parent]), first, size };
        }
        Self { nodes }
    }

    /// The nearest other block that dominates this one; `None` for the entry.
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.nodes[block.index()].parent
    }

    /// Whether every path to `block` passes `dominator`. A block dominates itself.
    pub fn dominates(&self, dominator: Block, block: Block) -> bool {
        let Node { first, size, .. } = self.nodes[dominator.index()];
        (first..first + size).contains(&self.nodes[block.index()].first)
    }
}

/// Immediate dominators, with blocks named by their position in reverse post-order.
fn parent_positions(cfg: &Cfg) -> Vec<usize> {
    const UNKNOWN: usize = usize::MAX;
    let mut parents = vec![UNKNOWN; cfg.order().len()];
    parents[0] = 0;
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (position, &block) in cfg.order().iter().enumerate().skip(1) {
            // Latest source first: the common ancestor then climbs the tree only once.
            let sources = cfg.incoming(block).iter().rev().map(|edge| cfg.position(edge.from));
            let common =
                sources.filter(|&source| parents[source] != UNKNOWN).reduce(|mut a, mut b| {
                    while a != b {
                        if a > b { a = parents[a] } else { b = parents[b] }
                    }
                    a
                });
            let common = common.unwrap_or(UNKNOWN);
            changed |= std::mem::replace(&mut parents[position], common) != common;
        }
    }
    parents
}
