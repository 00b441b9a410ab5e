//! Host code for hot blocks, on x86-64 with AVX-512 or AVX2.
//!
//! A Gen register is a host vector or two, and an execution mask a host mask. A block's code wakes its channels,
//! does its steps, takes its branch, and jumps to the code of the next block. So most loops never leave
//! host code. For what it cannot do it *stops*: the steps run, and it resumes after them.
//!
//! # Invariants
//!
//! - Host code leaves what its steps would, but for temporaries that no later step reads. It cannot fail.
//! - Code on floats is made for one rounding mode, and stops if cr0 has another.
//! - A message stays within its [reach](crate::eu::reach), or stops before it has changed a register.
//! - At a stop, all that the thread has is in memory.

mod arithmetic;
mod block;
mod convert;
mod executable;
mod link;
mod messages;
mod order;
mod simd;
mod table;
mod translate;

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};

use gen_isa::Label;

use super::{Step, run_chains};
use crate::eu::{Group, Thread};
use crate::fault::Trap;
use block::Block;
pub(crate) use link::Onward;
use simd::{Avx2, Avx512, Simd};
use table::Links;
pub(crate) use table::Route;

/// A kernel's code, as the rest of the block from each instruction.
pub(crate) trait Blocks {
    fn steps_from(&self, label: Label) -> &[Step];
    /// The instruction after the block, and its exit if host code can take that.
    fn ending(&self, label: Label) -> (Label, Option<Onward>);
}

/// Where host code has left a thread.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Halt {
    /// No channel has woken at its instruction yet.
    BetweenBlocks,
    /// The steps of the block at its instruction have run, and its exit has not.
    BeforeExit,
}

/// The widest vectors that host code may use.
#[derive(Clone, Copy)]
pub(super) enum Vectors {
    Avx2,
    Avx512,
}

impl Vectors {
    fn best_on_host(self) -> Option<&'static dyn Simd> {
        let allowed: &[&'static dyn Simd] = match self {
            Self::Avx2 => &[&Avx2],
            Self::Avx512 => &[&Avx512, &Avx2],
        };
        allowed.iter().copied().find(|simd| simd.is_on_host())
    }
}

/// All host threads and all launches of a kernel share it.
#[derive(Default)]
pub(crate) struct HotCode {
    /// By instruction, how often the rest of its block has run. Empty if nothing is to be compiled.
    runs: Box<[AtomicU32]>,
    simd: Option<&'static dyn Simd>,
    threshold: u32,
    sites: u32,
    links: OnceLock<Links>,
}

impl HotCode {
    /// Compiling a block costs about as much as running it this many times.
    pub const USUAL_RUNS: u32 = 256;

    pub(super) fn new(instructions: usize, sites: u32, threshold: u32, widest: Vectors) -> Self {
        let simd = widest.best_on_host();
        let count = if simd.is_some() { instructions } else { 0 };
        Self {
            simd,
            runs: (0..count).map(|_| 0.into()).collect(),
            threshold,
            sites,
            links: OnceLock::new(),
        }
    }

    /// For other blocks of the same steps.
    pub fn another(&self) -> Self {
        Self { runs: self.runs.iter().map(|_| 0.into()).collect(), links: OnceLock::new(), ..*self }
    }

    /// Takes a thread through hot blocks for as long as there are any, or until the group's count of
    /// instructions has passed `deadline`. Otherwise it counts a run of the thread's block. With a `route`, the
    /// thread's block joins that, and the thread stays on it.
    #[inline(always)]
    pub fn travel<'a>(
        &'a self,
        thread: &mut Thread,
        group: &mut Group,
        deadline: u64,
        blocks: &impl Blocks,
        route: Option<&mut Route<'a>>,
    ) -> Result<Option<Halt>, Trap> {
        let Some((links, mut block)) = self.hot_block(thread, blocks) else { return Ok(None) };
        let (route, mut entry) = (route.map(|route| route.with(links, thread.ip)), block.entry);
        loop {
            let count = &mut group.statistics.instructions;
            let Some((owner, stop)) = links.follow((block, entry), route, thread, count, deadline)
            else {
                return Ok(Some(Halt::BetweenBlocks));
            };
            let start = thread.ip;
            let steps = &blocks.steps_from(start)[stop.steps.clone()];
            if let Some(message) = stop.missed {
                thread.learn_reach(group, &message.miss(&steps[0], thread));
            }
            run_chains(steps, thread, group)?;
            let Some(resume) = stop.resume else {
                thread.ip = start;
                return Ok(Some(Halt::BeforeExit));
            };
            (block, entry) = (owner, resume);
        }
    }

    #[inline(always)]
    fn hot_block(&self, thread: &mut Thread, blocks: &impl Blocks) -> Option<(&Links, &Block)> {
        // Two host threads may lose a count, which only delays the code.
        let (start, runs) = (thread.ip, self.runs.get(thread.ip.0 as usize)?);
        let count = runs.load(Ordering::Relaxed);
        if count < self.threshold {
            runs.store(count + 1, Ordering::Relaxed);
            return None;
        }
        let links = self.links.get_or_init(|| Links::new(thread, self.sites as usize));
        let compile = || {
            Block::new(self.simd?, start, blocks.steps_from(start), blocks.ending(start), thread)
        };
        Some((links, links.block(start, compile)?))
    }
}
