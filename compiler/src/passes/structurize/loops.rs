//! The loops of a reducible graph, each named by its header.

use std::collections::BTreeSet;

use cranelift_entity::SecondaryMap;
use genlab_ir::analysis::{Cfg, Groups};
use genlab_ir::{Block, Kernel};

use super::normalize::has_barrier;

/// The most instructions that a loop absorbs when its exits meet only where the kernel ends. Such
/// code is an early return's sibling, and inside the loop it would run once for each trip that some
/// lane leaves on.
const TAIL_LIMIT: usize = 32;

pub(super) struct Loops {
    /// The innermost loop of each block; a header's is its own.
    innermost: SecondaryMap<Block, Option<Block>>,
    parents: SecondaryMap<Block, Option<Block>>,
    depths: SecondaryMap<Block, usize>,
}

impl Loops {
    pub fn new(kernel: &Kernel, cfg: &Cfg) -> Self {
        let (innermost, parents, depths) = Default::default();
        let mut loops = Self { innermost, parents, depths };
        let headers =
            cfg.order().iter().copied().filter(|&block| !cfg.back_edges(block).is_empty());

        let mut absorbed_by = SecondaryMap::new();
        for header in headers.clone().rev() {
            loops.collect(cfg, header, &mut absorbed_by);
        }
        let members =
            cfg.order().iter().filter_map(|&block| Some((loops.innermost[block]?, block)));
        let members = Groups::new(kernel.blocks.len(), members);
        for header in headers {
            loops.depths[header] = loops.depth(loops.parents[header]) + 1;
            loops.absorb_exit_paths(kernel, cfg, header, &members[header]);
        }
        loops
    }

    pub fn innermost(&self, block: Block) -> Option<Block> {
        self.innermost[block]
    }

    pub fn is_header(&self, block: Block) -> bool {
        self.innermost[block] == Some(block)
    }

    /// The loop that a forward edge to this block lands in: for a header, the one around its own.
    pub fn around(&self, block: Block) -> Option<Block> {
        if self.is_header(block) { self.parents[block] } else { self.innermost[block] }
    }

    /// The number of loops that are open inside this one.
    pub fn depth(&self, header: Option<Block>) -> usize {
        header.map_or(0, |header| self.depths[header])
    }

    /// Walks back from the latches. An inner loop, collected earlier, counts as its header.
    fn collect(
        &mut self,
        cfg: &Cfg,
        header: Block,
        absorbed_by: &mut SecondaryMap<Block, Option<Block>>,
    ) {
        self.innermost[header] = Some(header);
        let mut pending: Vec<Block> = cfg.back_edges(header).iter().map(|edge| edge.from).collect();
        while let Some(mut block) = pending.pop() {
            while let Some(outer) = absorbed_by[block] {
                absorbed_by[block] = Some(header);
                block = outer;
            }
            if block != header {
                let owners =
                    if self.is_header(block) { &mut self.parents } else { &mut self.innermost };
                (owners[block], absorbed_by[block]) = (Some(header), Some(header));
                pending.extend(cfg.forward_edges(block).iter().map(|edge| edge.from));
            }
        }
    }

    /// Takes in the blocks between a loop's exits and the place where they meet, if there is one.
    ///
    /// The body of `if (c) { ...; break; }` is on no cycle. Left outside, it would be a second exit
    /// and need a flow variable. Lanes run an absorbed block at different times, so never a barrier.
    fn absorb_exit_paths(&mut self, kernel: &Kernel, cfg: &Cfg, header: Block, members: &[Block]) {
        let successors =
            |block: Block| kernel.blocks[block].terminator.edges().iter().map(|e| e.target);
        let parent = self.parents[header];
        let leaves = |&target: &Block| target != header && self.around(target) != Some(header);
        let exits = members.iter().flat_map(|&block| successors(block)).filter(leaves);
        let mut frontier: BTreeSet<usize> = exits.map(|block| cfg.position(block)).collect();

        let (mut absorbed, mut refused) = (Vec::new(), BTreeSet::new());
        while frontier.len() + refused.len() > 1
            && refused.len() < 2
            && let Some(position) = frontier.pop_first()
        {
            let block = cfg.order()[position];
            let is_plain = self.innermost[block] == parent && !self.is_header(block);
            let is_enclosed =
                || cfg.incoming(block).iter().all(|e| self.innermost[e.from] == Some(header));
            if is_plain
                && is_enclosed()
                && !has_barrier(kernel, block)
                && successors(block).len() > 0
            {
                self.innermost[block] = Some(header);
                absorbed.push(block);
                frontier.extend(successors(block).map(|next| cfg.position(next)));
            } else {
                refused.insert(position);
            }
        }

        let size: usize = absorbed.iter().map(|&block| kernel.blocks[block].insts.len()).sum();
        let is_worthwhile = match frontier.union(&refused).collect::<Vec<_>>()[..] {
            [&meeting] => {
                size <= TAIL_LIMIT || kernel.blocks[cfg.order()[meeting]] != Default::default()
            }
            _ => false,
        };
        if !is_worthwhile {
            absorbed.into_iter().for_each(|block| self.innermost[block] = parent);
        }
    }
}
