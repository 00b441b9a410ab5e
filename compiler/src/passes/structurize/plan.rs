//! Where each block goes, and the number that the flow variable calls it by.

use cranelift_entity::{EntitySet, SecondaryMap};
use genlab_ir::analysis::{Cfg, Dominators, Groups};
use genlab_ir::{Block, Kernel};

use super::loops::Loops;
use crate::bugs::plant;

/// A block goes in one of three places:
/// - *inline*, at the one edge that leads to it;
/// - as a *merge*, after the branches of its immediate dominator;
/// - as a *follower*, after the outermost loop that holds that dominator but not the block.
pub(super) struct Plan {
    pub cfg: Cfg,
    pub loops: Loops,
    pub inline: EntitySet<Block>,
    /// By dominator, in reverse post-order.
    pub merges: Groups<Block, Block>,
    /// By loop header, in reverse post-order.
    pub followers: Groups<Block, Block>,
    /// Numbers rise with loop depth, so one comparison tells whether a lane must leave a loop.
    pub numbers: SecondaryMap<Block, u64>,
    /// The lowest number at each depth. It stands for the next trip of the loop at that depth.
    pub first_numbers: Vec<u64>,
}

impl Plan {
    pub fn new(kernel: &Kernel) -> Self {
        let cfg = Cfg::new(kernel);
        let dominators = Dominators::new(&cfg);
        let loops = Loops::new(kernel, &cfg);

        let (mut inline, mut merges, mut followers) = (EntitySet::new(), Vec::new(), Vec::new());
        for &block in cfg.order() {
            let Some(dominator) = dominators.parent(block) else { continue };
            let left =
                std::iter::successors(loops.innermost(dominator), |&inner| loops.around(inner));
            let left = left.take_while(|&header| Some(header) != loops.around(block));
            let outermost = left.clone().last();
            plant!(BreakRewriteStaleParent => let outermost = left.take(1).last());
            match outermost {
                Some(header) => followers.push((header, block)),
                None if cfg.forward_edges(block).len() > 1 => merges.push((dominator, block)),
                None => _ = inline.insert(block),
            }
        }

        let depth = |block| loops.depth(loops.around(block));
        let mut targets: Vec<Block> =
            merges.iter().chain(&followers).map(|&(_, block)| block).collect();
        targets.sort_by_key(|&block| (depth(block), cfg.position(block)));
        let mut targets = targets.into_iter().peekable();
        let deepest = cfg.order().iter().map(|&block| loops.depth(loops.innermost(block))).max();
        let (mut numbers, mut first_numbers, mut next) = (SecondaryMap::new(), Vec::new(), 0..);
        for level in 0..=deepest.unwrap_or(0) {
            first_numbers.extend(next.next());
            let level_targets =
                std::iter::from_fn(|| targets.next_if(|&block| depth(block) == level));
            level_targets.zip(&mut next).for_each(|(block, number)| numbers[block] = number);
        }

        let [merges, followers] = [merges, followers]
            .map(|pairs| Groups::new(kernel.blocks.len(), pairs.iter().copied()));
        Self { cfg, loops, inline, merges, followers, numbers, first_numbers }
    }
}
