//! Where each value is live, as ranges of points in the order of the code.
//!
//! There are two control-flow graphs. A per-lane value is written under the execution mask, so only
//! the *lane graph* matters to it: the kernel's own edges. A uniform value is written for all lanes
//! at once, so it needs the *thread graph*, in which the second arm of a divergent if follows the
//! first, and code after a `break` or `continue` still runs for the lanes that stayed.

use std::ops::Range;

use cranelift_entity::{EntityRef, SecondaryMap};
use genlab_ir::analysis::Groups;
use genlab_ir::{Block, Kernel, Value};

use super::Uniformity;
use crate::bugs::plant;
use crate::structured::Nesting;

/// An instruction's operands are live up to its point, and its result from there on.
pub(crate) type Point = u32;

#[derive(Clone, Debug)]
pub(crate) struct Liveness {
    /// The point of each block's phis, and then the end of the code.
    starts: Vec<Point>,
    definitions: SecondaryMap<Value, Option<(Block, Point)>>,
    uses: Groups<Value, (Block, Point)>,
    is_uniform: Vec<bool>,
    lane_predecessors: Groups<Block, Block>,
    thread_predecessors: Groups<Block, Block>,
    /// The last query that found each block live on entry.
    visits: Vec<u32>,
    queries: u32,
}

impl Liveness {
    pub fn new(kernel: &Kernel, nesting: &Nesting, uniformity: &Uniformity) -> Self {
        let (mut starts, mut uses, mut edges) = (Vec::new(), Vec::new(), Vec::new());
        let mut definitions = SecondaryMap::with_capacity(kernel.values().len());
        let mut point = 0;
        for (block, data) in &kernel.blocks {
            starts.push(point);
            data.phis.iter().for_each(|&phi| definitions[phi] = Some((block, point)));
            for inst in &data.insts {
                point += 1;
                uses.extend(inst.operands.iter().map(|&operand| (operand, (block, point))));
                inst.result.inspect(|&result| definitions[result] = Some((block, point)));
            }
            uses.extend(data.terminator.uses().map(|value| (value, (block, point + 1))));
            edges.extend(data.terminator.edges().iter().map(|edge| (edge.target, block)));
            point += 2;
        }
        starts.push(point);

        let blocks = kernel.blocks.len();
        let lane_predecessors = Groups::new(blocks, edges.iter().copied());
        edges.extend(thread_edges(kernel, nesting, uniformity));
        Self {
            starts,
            definitions,
            uses: Groups::new(kernel.values().len(), uses.iter().copied()),
            is_uniform: kernel.values().map(|value| uniformity.is_uniform(value)).collect(),
            lane_predecessors,
            thread_predecessors: Groups::new(blocks, edges.iter().copied()),
            visits: vec![0; blocks],
            queries: 0,
        }
    }

    /// The ranges of a computed value, which may overlap. An unused one is still written.
    pub fn ranges(&mut self, value: Value) -> Vec<Range<Point>> {
        let Some((home, defined)) = self.definitions[value] else { return Vec::new() };
        let is_uniform = self.is_uniform[value.index()];
        plant!(UniformCopyInDivergentArm => let is_uniform = false);
        let graph = if is_uniform { &self.thread_predecessors } else { &self.lane_predecessors };
        self.queries += 1;

        let mut ranges = Vec::new();
        ranges.push(defined..defined + 1);
        let mut pending = self.uses[value].to_vec();
        while let Some((block, until)) = pending.pop() {
            ranges.push(self.starts[block.index()].max(defined)..until);
            if block != home
                && std::mem::replace(&mut self.visits[block.index()], self.queries) != self.queries
            {
                // A thread may pass the definition by, but then no lane is going to use it.
                let sources = graph[block].iter().filter(|&&source| source >= home);
                pending.extend(sources.map(|&source| (source, self.starts[source.index() + 1])));
            }
        }
        ranges
    }
}

/// The edges, as (to, from), that a thread may take although none of its lanes does.
fn thread_edges(
    kernel: &Kernel,
    nesting: &Nesting,
    uniformity: &Uniformity,
) -> Vec<(Block, Block)> {
    // Each block falls into the next, except that a uniform if skips its second arm.
    let mut next: Vec<usize> = (1..=kernel.blocks.len()).collect();
    for data in nesting.ifs.values() {
        if kernel.blocks[data.head].terminator.chooser().is_some_and(|c| uniformity.is_uniform(c)) {
            next[data.second_arm.index() - 1] = next[data.last.index()];
        }
    }
    let falls = kernel.blocks.keys().zip(next).filter(|&(_, to)| to < kernel.blocks.len());
    let repeats = nesting.loops.values().map(|data| (data.header, data.last));
    falls.map(|(from, to)| (Block::new(to), from)).chain(repeats).collect()
}
