//! The nest of loops, and where the work-items that part in them meet again.
//!
//! A loop is a header with the blocks that lead back to it, among those that the search reached through
//! it. So loops nest, whether or not they have other entries.

use std::collections::BTreeSet;
use std::ops::Range;

use cranelift_entity::{EntitySet, SecondaryMap};

use super::Cfg;
use crate::{Block, Kernel};

/// The loops of the reachable blocks, each named by its header.
#[derive(Clone, Debug)]
pub struct Loops {
    /// The header of the innermost loop around each block, apart from the block's own.
    outer: SecondaryMap<Block, Option<Block>>,
    order: Vec<Block>,
    /// The first and the last position of each block in `order`.
    turns: SecondaryMap<Block, [usize; 2]>,
}

impl Loops {
    /// Finds them.
    pub fn new(cfg: &Cfg) -> Self {
        let mut outer = SecondaryMap::<Block, Option<Block>>::new();
        for &header in cfg.order() {
            let mut pending: Vec<Block> = cfg.back_edges(header).iter().map(|e| e.from).collect();
            while let Some(block) = pending.pop() {
                let is_inside = block != header && cfg.descends_from(block, header);
                if is_inside && outer[block].replace(header) != Some(header) {
                    pending.extend(cfg.incoming(block).iter().map(|edge| edge.from));
                }
            }
        }

        let (mut members, mut pending) = (SecondaryMap::<Block, Vec<Block>>::new(), Vec::new());
        for &block in cfg.order().iter().rev() {
            outer[block].map_or(&mut pending, |header| &mut members[header]).push(block);
        }
        let (mut order, mut turns, mut seen) = (Vec::new(), SecondaryMap::new(), EntitySet::new());
        while let Some(block) = pending.pop() {
            turns[block] = [order.len(); 2];
            if seen.insert(block) && !cfg.back_edges(block).is_empty() {
                pending.push(block);
                pending.append(&mut members[block]);
            }
            order.push(block);
        }
        for (position, &block) in order.iter().enumerate().rev() {
            turns[block][0] = position;
        }
        Self { outer, order, turns }
    }

    /// The blocks with each loop in one run, at whose end its header is listed again. Work-items that
    /// always take the earliest turn meet again as soon as they can.
    pub fn order(&self) -> &[Block] {
        &self.order
    }

    /// The position in [`Self::order`] at which work-items that leave `from` for `to` wait.
    pub fn turn(&self, from: Block, to: Block) -> usize {
        let [first, last] = self.turns[to];
        if first > self.turns[from][0] { first } else { last }
    }

    /// Whether a block is the header of a loop.
    pub fn is_header(&self, block: Block) -> bool {
        !self.span(block).is_empty()
    }

    /// The header of the innermost loop that a block is in, apart from its own.
    pub fn outer(&self, block: Block) -> Option<Block> {
        self.outer[block]
    }

    /// The blocks of a loop, starting with its header.
    pub fn blocks(&self, header: Block) -> &[Block] {
        &self.order[self.span(header)]
    }

    /// Whether a loop has a block.
    pub fn contains(&self, header: Block, block: Block) -> bool {
        self.span(header).contains(&self.turns[block][0])
    }

    /// Whether a loop can be entered elsewhere than at its header.
    pub fn is_irreducible(&self, cfg: &Cfg, header: Block) -> bool {
        let others = self.blocks(header).iter().filter(|&&block| block != header);
        others.flat_map(|&block| cfg.incoming(block)).any(|edge| !self.contains(header, edge.from))
    }

    /// The blocks in which compilers may differ on which work-items are there together. They are those
    /// of a loop with several entries or back edges, whose trips can be counted in more than one way,
    /// and those between a loop's exits and the place where these meet, which can count as part of it.
    pub fn unsettled_blocks(&self, kernel: &Kernel, cfg: &Cfg) -> EntitySet<Block> {
        let mut unsettled = EntitySet::new();
        for &header in cfg.order().iter().filter(|&&block| self.is_header(block)) {
            if cfg.back_edges(header).len() > 1 || self.is_irreducible(cfg, header) {
                unsettled.extend(self.blocks(header).iter().copied());
            }
            let mut waiting: BTreeSet<usize> =
                self.turns_after(kernel, self.turns[header]).collect();
            let mut has_returned = false;
            while let Some(turn) =
                waiting.pop_first().filter(|_| has_returned || !waiting.is_empty())
            {
                // At the end of a loop, some go round again while the others wait.
                let (block, [first, _]) = (self.order[turn], self.turns[self.order[turn]]);
                unsettled.extend(self.order[first..=turn].iter().copied());
                has_returned |= kernel.blocks[block].terminator.edges().is_empty();
                waiting.extend(self.turns_after(kernel, [first, turn]));
            }
        }
        unsettled
    }

    fn span(&self, header: Block) -> Range<usize> {
        let [first, last] = self.turns[header];
        first..last
    }

    /// The turns past the end of a run that its edges lead to.
    fn turns_after(
        &self,
        kernel: &Kernel,
        [start, end]: [usize; 2],
    ) -> impl Iterator<Item = usize> {
        let turns = self.order[start..=end].iter().flat_map(move |&from| {
            let edges = kernel.blocks[from].terminator.edges().iter();
            edges.map(move |edge| self.turn(from, edge.target))
        });
        turns.filter(move |&turn| turn > end)
    }
}
