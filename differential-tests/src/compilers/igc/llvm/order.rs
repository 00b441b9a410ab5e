//! An order of a function's blocks in which the work-items of a sub-group meet again as soon as they can.
//!
//! Those that are earliest in the order run first. Each loop is one run of it, and after its last block
//! comes a place where work-items wait to go round again.

use rustc_hash::{FxHashMap, FxHashSet};

use super::syntax::Function;

#[derive(Default)]
pub(super) struct Order {
    ranks: FxHashMap<usize, usize>,
    /// By the loop's first block.
    loop_ends: FxHashMap<usize, usize>,
}

impl Order {
    pub fn new(function: &Function) -> Self {
        let mut predecessors = FxHashMap::<_, Vec<_>>::default();
        for &block in function.starts.keys() {
            for &target in function.successors(block) {
                predecessors.entry(target).or_default().push(block);
            }
        }
        let (mut order, mut blocks) =
            (Self::default(), Vec::from_iter(function.starts.keys().copied()));
        blocks.sort_by_key(|block| function.starts[block]);
        order.add(function, &predecessors, &blocks);
        order
    }

    /// Where a work-item stands once it has jumped.
    pub fn after_jump(&self, from: usize, to: usize) -> usize {
        let end = self.loop_ends.get(&to).filter(|_| self.rank(to) <= self.rank(from));
        end.copied().unwrap_or(self.rank(to))
    }

    pub fn rank(&self, block: usize) -> usize {
        self.ranks.get(&block).copied().unwrap_or(usize::MAX)
    }

    /// Kosaraju's strongly connected components, and within each again without its first block.
    fn add(
        &mut self,
        function: &Function,
        predecessors: &FxHashMap<usize, Vec<usize>>,
        blocks: &[usize],
    ) {
        let (mut unseen, mut finished) = (FxHashSet::from_iter(blocks.iter().copied()), Vec::new());
        for &root in blocks {
            finish(root, &mut unseen, &mut finished, |block| function.successors(block));
        }
        unseen.extend(blocks);
        for &head in finished.iter().rev() {
            let (mut component, before) = (Vec::new(), |block| predecessors.get(&block));
            finish(head, &mut unseen, &mut component, |block| {
                before(block).map_or(&[], Vec::as_slice)
            });
            if component.pop().is_some() {
                self.ranks.insert(head, self.ranks.len() + self.loop_ends.len());
                component.sort_by_key(|block| function.starts[block]);
                self.add(function, predecessors, &component);
                self.loop_ends.insert(head, self.ranks.len() + self.loop_ends.len());
            }
        }
    }
}

/// Appends the unseen blocks that `root` leads to, each after all that it leads to in turn.
fn finish<'a>(
    root: usize,
    unseen: &mut FxHashSet<usize>,
    finished: &mut Vec<usize>,
    edges: impl Fn(usize) -> &'a [usize],
) {
    let mut path = Vec::from_iter(unseen.take(&root));
    while let Some(&block) = path.last() {
        match edges(block).iter().find_map(|next| unseen.take(next)) {
            Some(next) => path.push(next),
            None => finished.extend(path.pop()),
        }
    }
}
