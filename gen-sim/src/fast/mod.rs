//! The fast path: instructions as short runs of specialised *steps*.
//!
//! A step does one simple thing to a whole vector of 1, 8, 16 or 32 packed lanes. The usual instruction
//! is a single step. Whatever is irregular about one (a stride, a narrow type, a modifier, a
//! predicate, a condition) becomes a step of its own, before or after, through a temporary. So a few
//! routines cover every combination, and none of them looks at a type or a region when it runs.
//!
//! A block that has run often enough becomes [host code](native), where the host has AVX-512 or AVX2.
//!
//! # Invariants
//!
//! - An instruction's steps leave exactly what the general path would, apart from temporaries. One
//!   that cannot be shown to, or that is illegal, becomes one step that calls the general path.
//! - A step raises no fault itself. If it meets anything unusual, such as an address out of bounds or
//!   a rounding mode that the host lacks, it hands the whole instruction to the general path. Steps
//!   before it have then written only temporaries, and steps after it change nothing more.
//! - A step may load lanes that are disabled or beyond the execution size, and store them back
//!   unchanged. The register file is padded for that.

mod host;
mod indirect;
mod lower;
mod memory;
mod micro;
mod native;
mod operations;
pub(crate) mod regroup;
mod transcendental;
mod vector;

use std::ops::Range;

use gen_isa::{AtomicOperation, Instruction, Label, Surface};

use crate::eu::channels::{FlagBits, Predication};
use crate::eu::registers::{ADDRESS, Layout};
use crate::eu::{Gate, Group, Thread};
use crate::fault::Trap;
use host::{Handler, Host};
use micro::Micro;
use native::Vectors;
pub(crate) use native::{Blocks, Halt, HotCode, Onward, Route};
use regroup::{Footprint, HotBlocks, Threshold};

/// Each routine ends by calling the next, which an optimiser turns into a jump. Without one, the
/// stack grows by this many calls.
const LONGEST_CHAIN: usize = 64;

/// How instructions are carried out. Every engine gives the same results, faults and statistics.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Engine {
    /// Specialised steps with the best vector instructions that the host has, and host code for hot blocks.
    #[default]
    Native,
    /// The same, but every block counts as hot, so that tests reach host code.
    Compiled,
    /// [`Self::Native`], as on a host that has AVX2 and no AVX-512.
    Avx2,
    /// [`Self::Compiled`], as on such a host.
    CompiledAvx2,
    /// Only the steps of [`Self::Native`], which is all that a host with neither has.
    Interpreted,
    /// The same steps, with only the instructions that every host of its kind has. It treats every
    /// block as hot, so that tests reach what [`Self::Native`] does in long runs.
    Portable,
    /// The plain path that defines each instruction. It is there to check the others.
    General,
}

/// What a step does. Each one is compiled once for each [`Host`].
trait Routine {
    /// Set by a routine whose steps may be [`regroup`]ed.
    const FOOTPRINT: Option<Footprint> = None;
    /// Set by one whose steps may become host code.
    const MICRO: Option<Micro> = None;

    fn run(step: &Step, thread: &mut Thread, group: &mut Group) -> Result<(), Trap>;
}

/// A routine and its parameters. Each routine reads those that it needs.
#[derive(Clone, Copy)]
pub(crate) struct Step {
    handler: Handler,
    label: Label,
    /// Addresses in the register file.
    destination: u32,
    sources: [u32; 3],
    /// The lanes that it writes, if the gate lets their channels through.
    lanes: u32,
    gate: Gate,
    first_channel: u8,
    /// It runs in all its lanes if these channels are active. A bit above them means: never.
    whole_if: u64,
    /// How many bits into its cell an element lies, as in a strided region.
    inset: u8,
    /// A choice between two ways, which its routine explains.
    special: bool,
    flag: FlagBits,
    predication: Predication,
    surface: Surface,
    /// The dword of a0 that says where the surface's state is, if one does.
    handle: u8,
    atomic: AtomicOperation,
    /// A mask of the elements at each lane's address, or the length of a block in dwords.
    elements: u8,
    /// The number of a message among the kernel's.
    site: u32,
    /// Whether an earlier step of its instruction has seen to cr0.
    is_vetted: bool,
}

impl Step {
    const NEVER_WHOLE: u64 = 1 << u32::BITS;
    const NO_HANDLE: u8 = u8::MAX;

    /// A step that runs its instruction by the general path.
    fn general(host: Host, label: Label) -> Self {
        Self {
            handler: host.handler::<General>(),
            label,
            destination: 0,
            sources: [0; 3],
            lanes: 0,
            gate: Gate::Active,
            first_channel: 0,
            whole_if: Self::NEVER_WHOLE,
            inset: 0,
            special: false,
            flag: FlagBits::default(),
            predication: Predication::default(),
            surface: Surface::Local,
            atomic: AtomicOperation::Add,
            handle: Self::NO_HANDLE,
            elements: 0,
            site: 0,
            is_vetted: false,
        }
    }

    #[inline(always)]
    pub fn run(&self, thread: &mut Thread, group: &mut Group) -> Result<(), Trap> {
        self.handler.call(std::slice::from_ref(self), thread, group)
    }

    /// The lanes that run.
    #[inline(always)]
    fn enabled(&self, thread: &Thread) -> u32 {
        thread.gates[self.gate as usize] >> self.first_channel & self.lanes
    }

    /// The surface of a message.
    #[inline(always)]
    fn surface(&self, thread: &Thread) -> Surface {
        let in_heap = |dword| crate::eu::surface_at(self.surface, thread.registers.read(dword));
        self.handle_address().map_or(self.surface, in_heap)
    }

    #[inline(always)]
    fn handle_address(&self) -> Option<u32> {
        (self.handle != Self::NO_HANDLE).then(|| ADDRESS + 4 * u32::from(self.handle))
    }

    /// A quicker test than [`Self::enabled`] for the usual case, which it may also deny.
    #[inline(always)]
    fn is_whole(&self, thread: &Thread) -> bool {
        self.whole_if & !u64::from(thread.active()) == 0
    }
}

/// Runs steps that reach to the end of a block.
#[inline(always)]
pub(crate) fn run_block(
    steps: &[Step],
    thread: &mut Thread,
    group: &mut Group,
    hot_blocks: &mut HotBlocks,
) -> Result<(), Trap> {
    if hot_blocks.is_long(steps) {
        run_long_block(steps, thread, group, hot_blocks)
    } else {
        run_chain(steps, thread, group)
    }
}

#[inline(never)]
fn run_long_block(
    steps: &[Step],
    thread: &mut Thread,
    group: &mut Group,
    hot_blocks: &mut HotBlocks,
) -> Result<(), Trap> {
    let regrouped = hot_blocks.enter(thread.ip, steps);
    run_chains(regrouped.as_deref().unwrap_or(steps), thread, group)
}

#[inline(always)]
pub(crate) fn run_chains(
    steps: &[Step],
    thread: &mut Thread,
    group: &mut Group,
) -> Result<(), Trap> {
    steps.chunks(LONGEST_CHAIN).try_for_each(|chain| run_chain(chain, thread, group))
}

#[inline(always)]
fn run_chain(steps: &[Step], thread: &mut Thread, group: &mut Group) -> Result<(), Trap> {
    steps.first().map_or(Ok(()), |first| first.handler.call(steps, thread, group))
}

struct General;

impl Routine for General {
    #[inline(always)]
    fn run(step: &Step, thread: &mut Thread, group: &mut Group) -> Result<(), Trap> {
        thread.execute(group, step.label)
    }
}

/// The steps of a kernel, and the constants that they read from the end of the register file.
#[derive(Default)]
pub(crate) struct Steps {
    steps: Vec<Step>,
    constants: Vec<u8>,
    threshold: Threshold,
    pub hot_code: HotCode,
}

/// Makes [`Steps`], an instruction at a time.
pub(crate) struct StepBuilder {
    built: Steps,
    layout: Layout,
    host: Host,
    engine: Engine,
    instructions: usize,
    sites: u32,
}

impl Steps {
    #[inline(always)]
    pub fn get(&self, range: Range<u32>) -> &[Step] {
        &self.steps[range.start as usize..range.end as usize]
    }

    pub fn hot_blocks(&self) -> HotBlocks {
        HotBlocks::new(self.threshold)
    }

    pub fn constants(&self) -> &[u8] {
        &self.constants
    }
}

impl StepBuilder {
    pub fn new(engine: Engine, layout: Layout, instructions: usize) -> Self {
        let built = Steps {
            steps: Vec::with_capacity(instructions * 3 / 2),
            constants: Vec::with_capacity(instructions * 4),
            threshold: match engine {
                Engine::Portable => Threshold::ALWAYS,
                Engine::General => Threshold::NEVER,
                _ => Threshold::HOT,
            },
            hot_code: HotCode::default(),
        };
        let is_plain = matches!(engine, Engine::Portable | Engine::General);
        let host = if is_plain { Host::PORTABLE } else { Host::detect() };
        Self { built, layout, host, engine, instructions, sites: 0 }
    }

    /// Adds the steps of an instruction that is not a branch.
    pub fn push(&mut self, instruction: &Instruction, label: Label) {
        let general = Step::general(self.host, label);
        let before = self.built.steps.len();
        if self.engine == Engine::General
            || lower::instruction(self, instruction, general).is_none()
        {
            self.built.steps.truncate(before);
            self.built.steps.push(general);
        }
    }

    pub fn len(&self) -> u32 {
        self.built.steps.len() as u32
    }

    pub fn finish(self) -> Steps {
        let hot_after = |runs, widest| HotCode::new(self.instructions, self.sites, runs, widest);
        let hot_code = match self.engine {
            Engine::Native => hot_after(HotCode::USUAL_RUNS, Vectors::Avx512),
            Engine::Compiled => hot_after(0, Vectors::Avx512),
            Engine::Avx2 => hot_after(HotCode::USUAL_RUNS, Vectors::Avx2),
            Engine::CompiledAvx2 => hot_after(0, Vectors::Avx2),
            Engine::Interpreted | Engine::Portable | Engine::General => HotCode::default(),
        };
        Steps { hot_code, ..self.built }
    }
}
