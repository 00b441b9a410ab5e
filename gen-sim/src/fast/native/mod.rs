//! Host code for hot blocks, on x86-64 with AVX-512.
//!
//! Each run of steps that touch only registers becomes one function. A Gen register is a host vector, and an
//! execution mask a host mask. Messages and the general path stay steps, between those functions.
//!
//! A block that has nothing else also becomes a *link*, which wakes its channels, takes its branch, and jumps to
//! the link of the next block. So a loop of arithmetic never leaves host code.
//!
//! # Invariants
//!
//! - A function leaves what its steps would, but for temporaries that no later step reads. It cannot fail.
//! - A function on floats is made for one rounding mode, and cr0 does not change within it. In any other
//!   mode its steps run.

mod arithmetic;
mod assembler;
mod executable;
mod link;
mod translate;
mod values;

use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};

use gen_isa::Label;

use super::{Step, run_chains};
use crate::eu::float::Format;
use crate::eu::{Group, Thread};
use crate::fault::Trap;
use assembler::{Assembler, Entry, Rounding};
use executable::{Executable, Links};
pub(crate) use link::Onward;

/// For each instruction, the rest of its block. All host threads and all launches share them.
#[derive(Default)]
pub(crate) struct HotCode {
    /// Empty if nothing is to be compiled.
    starts: Box<[Heat]>,
    threshold: u32,
    links: OnceLock<Links>,
}

#[derive(Default)]
struct Heat {
    runs: AtomicU32,
    /// `None` if the system gives no executable memory.
    block: OnceLock<Option<Box<Block>>>,
}

pub(crate) struct Block {
    pieces: Vec<Piece>,
    code: Arc<Executable>,
}

struct Piece {
    steps: Range<usize>,
    /// Those that it computes with.
    formats: Vec<Format>,
    nearest: Option<Entry>,
    toward_zero: Option<Entry>,
}

impl HotCode {
    /// Compiling a block costs about as much as running it this many times.
    pub const USUAL_RUNS: u32 = 256;

    pub fn new(instructions: usize, threshold: u32) -> Self {
        let count = if executable::is_supported() { instructions } else { 0 };
        Self {
            starts: (0..count).map(|_| Heat::default()).collect(),
            threshold,
            links: OnceLock::new(),
        }
    }

    /// Takes a thread through links for as long as there are any, or until the group's count of instructions
    /// has passed `deadline`. Says whether it ran any.
    #[inline(always)]
    pub fn travel(&self, thread: &mut Thread, group: &mut Group, deadline: u64) -> bool {
        let (before, count) = (group.statistics.instructions, &mut group.statistics.instructions);
        self.links.get().inspect(|links| links.follow(thread, count, deadline));
        *count != before
    }

    /// Counts a run of `steps`, which begin at a thread's instruction, and gives their code once they are hot. `ending` is
    /// asked for the instruction after their block, and for its exit.
    #[inline(always)]
    pub fn enter(
        &self,
        thread: &mut Thread,
        steps: &[Step],
        ending: impl FnOnce() -> (Label, Option<Onward>),
    ) -> Option<&Block> {
        let heat = self.starts.get(thread.ip.0 as usize)?;
        if let Some(block) = heat.block.get() {
            return block.as_deref();
        }
        // Two host threads may lose a count, which only delays the code.
        let runs = heat.runs.load(Ordering::Relaxed);
        heat.runs.store(runs.wrapping_add(1), Ordering::Relaxed);
        if runs < self.threshold {
            return None;
        }
        heat.block.get_or_init(|| self.compile(thread, steps, ending())).as_deref()
    }

    #[cold]
    fn compile(
        &self,
        thread: &mut Thread,
        steps: &[Step],
        (end, onward): (Label, Option<Onward>),
    ) -> Option<Box<Block>> {
        let (mut assembler, start) = (Assembler::new(), thread.ip);
        let pieces = Piece::all_of(&mut assembler, steps);
        let link = onward.and_then(|onward| link::link(&mut assembler, start..end, steps, onward));
        link.or(pieces.iter().find_map(|piece| piece.nearest))?;
        let code = Arc::new(assembler.finish()?);
        if let Some(entry) = link {
            self.links
                .get_or_init(|| Links::new(thread.parked.len(), thread.registers.bytes_mut().len()))
                .add(start, &code, entry);
        }
        Some(Box::new(Block { pieces, code }))
    }
}

impl Piece {
    fn all_of(assembler: &mut Assembler, steps: &[Step]) -> Vec<Self> {
        let goes_on = |step: &Step, next: &Step| {
            translate::is_known(step) == translate::is_known(next) && !step.may_write_control()
        };
        let mut end = 0;
        let piece = |run: &[Step]| {
            let (start, formats) = (end, translate::formats_of(run));
            end += run.len();
            let is_cut_short =
                steps.get(end).is_some_and(|next| next.label == steps[end - 1].label);
            let mut function = |rounding| {
                let entry = assembler.here();
                translate::body(assembler, run, rounding, is_cut_short)?;
                assembler.leave();
                Some(entry)
            };
            let nearest = function(Rounding::Nearest);
            let toward_zero =
                (!formats.is_empty()).then(|| function(Rounding::TowardZero)).flatten();
            Self { steps: start..end, formats, nearest, toward_zero }
        };
        steps.chunk_by(goes_on).map(piece).collect()
    }
}

impl Block {
    /// `steps` are those that it was made from.
    #[inline(always)]
    pub fn run(&self, steps: &[Step], thread: &mut Thread, group: &mut Group) -> Result<(), Trap> {
        for piece in &self.pieces {
            let (mode, mut formats) = (thread.mode(), piece.formats.iter());
            let entry = match formats.clone().all(|&format| mode.matches_host(format)) {
                true => piece.nearest,
                false => {
                    piece.toward_zero.filter(|_| formats.all(|&format| mode.only_truncates(format)))
                }
            };
            match entry {
                Some(entry) => {
                    self.code.call(entry, thread.registers.bytes_mut(), &mut thread.gates)
                }
                None => run_chains(&steps[piece.steps.clone()], thread, group)?,
            }
        }
        Ok(())
    }
}
