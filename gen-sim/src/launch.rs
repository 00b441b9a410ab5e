//! What the host asks for, and what it gets back.

use std::ops::Add;

use crate::{Buffer, Fault, Faults, NdRange, OutOfMemory};

/// One run of a kernel.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Launch {
    /// The work-items.
    pub range: NdRange,
    /// One for each argument of the kernel.
    pub arguments: Vec<Argument>,
    /// Where `printf` writes, for a kernel that calls it.
    pub printf_buffer: Option<Buffer>,
    /// How many work-groups may run at once, on the current rayon pool. 0 is the size of that pool.
    /// The default is 1, which runs on the calling thread and starts no other.
    pub jobs: usize,
    /// The instructions that one work-group may run, all its threads together.
    pub step_budget: u64,
    /// Registers, flags, undefined response bits, and scratch, private and local memory hold garbage
    /// until they are written. With a seed that is noise, and without it the byte 0xCD throughout.
    pub garbage_seed: Option<u64>,
    /// Which faults are looked for, and whether the first ends the launch.
    pub checks: Checks,
    /// By argument, the bytes of its buffer's elements that are padding. Under [`Checks::Sanitize`],
    /// they may be left uninitialised. An argument with no entry, or an empty one, has none.
    pub padding: Vec<Vec<bool>>,
    /// Whether the lanes of a thread count as ordered from one instruction to the next, under
    /// [`Checks::Sanitize`]. A kernel needs it if it has sub-group barriers that left no code.
    pub trusts_lockstep: bool,
    /// Whether each atomic counts as following a fence for local memory, under [`Checks::Sanitize`].
    /// A kernel needs it if it has such fences, and they left no code.
    pub trusts_atomics: bool,
    /// Whether a kernel that requires a work-group of one thread, and has no barrier in its code, may
    /// have had one in its source. Intel's compiler drops them. Its lanes are then trusted too.
    pub may_have_lost_barriers: bool,
    /// Whether the code has a [`Mark`](crate::Mark) wherever its source synchronises.
    pub is_marked: bool,
    /// What the host has mapped of the arguments' buffers.
    pub mappings: Vec<Mapping>,
    /// Any number. Its faults carry it, since some come to light only after other launches.
    pub tag: u64,
}

/// Bytes that the host has mapped. A kernel must not write them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mapping {
    /// Where they are.
    pub part: Buffer,
    /// Whether the host may write them. If so, a kernel must not read them either.
    pub is_writable: bool,
}

/// How hard a launch looks for faults.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Checks {
    /// The first fault ends it, as [`RunError::Fault`]. Barriers count threads, as the hardware's do.
    #[default]
    FirstFault,
    /// It goes on where it can, and ends with [`RunError::Faults`]. An access that has no meaning
    /// reads zeros and writes nothing. Every work-item of a group must reach the same barrier.
    AllFaults,
    /// It also looks for races and uninitialised values, on one host thread. Ask
    /// [`Memory::uninitialized_results`](crate::Memory::uninitialized_results) afterwards.
    Sanitize,
}

impl Checks {
    /// A [`Launch::step_budget`] that an endless loop uses up in seconds under these checks.
    pub const fn default_step_budget(self) -> u64 {
        if matches!(self, Self::Sanitize) { 1 << 27 } else { Launch::DEFAULT_STEP_BUDGET }
    }
}

impl Launch {
    /// The default [`Self::step_budget`], which an endless loop uses up in seconds.
    pub const DEFAULT_STEP_BUDGET: u64 = 1 << 31;

    /// A launch with the default options.
    pub fn new(range: NdRange, arguments: Vec<Argument>) -> Self {
        Self {
            range,
            arguments,
            printf_buffer: None,
            jobs: 1,
            step_budget: Self::DEFAULT_STEP_BUDGET,
            garbage_seed: None,
            checks: Checks::default(),
            padding: Vec::new(),
            trusts_lockstep: false,
            trusts_atomics: false,
            may_have_lost_barriers: true,
            is_marked: false,
            mappings: Vec::new(),
            tag: 0,
        }
    }
}

/// The value of a kernel argument.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Argument {
    /// The bytes of a scalar, vector or struct.
    Value(Vec<u8>),
    /// A `global` or `constant` pointer.
    Buffer(Buffer),
    /// A null `global` or `constant` pointer.
    Null,
    /// A `local` pointer to this many bytes.
    Local(u32),
}

/// What a launch did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Statistics {
    /// Instructions executed, each counted once for its thread.
    pub instructions: u64,
    /// Scratch block messages executed: spills and fills.
    pub scratch_messages: u64,
}

impl Add for Statistics {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            instructions: self.instructions + other.instructions,
            scratch_messages: self.scratch_messages + other.scratch_messages,
        }
    }
}

/// Why a launch did not finish cleanly.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RunError {
    /// It could not start.
    #[error(transparent)]
    Launch(#[from] LaunchError),
    /// The kernel faulted. Buffers hold whatever had been written by then.
    #[error(transparent)]
    Fault(#[from] Box<Fault>),
    /// What the kernel did wrong, under any checks but [`Checks::FirstFault`].
    #[error(transparent)]
    Faults(Faults),
}

/// Why a launch does not suit its kernel or the device.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum LaunchError {
    #[error("a launch has 1, 2 or 3 dimensions, not {0}")]
    Dimensions(u32),
    #[error("the work-group size {local:?} does not divide the global size {global:?}")]
    UnevenGroups { global: [u32; 3], local: [u32; 3] },
    #[error("a work-group of {size:?} has more than {limit} work-items")]
    GroupTooLarge { size: [u32; 3], limit: u32 },
    #[error("the global size {0:?} has too many work-groups to count")]
    TooManyGroups([u32; 3]),
    #[error("the kernel requires the work-group size {required:?}, not {given:?}")]
    RequiredGroupSize { required: [u32; 3], given: [u32; 3] },
    #[error("the kernel takes {expected} arguments, not {given}")]
    ArgumentCount { expected: usize, given: usize },
    #[error("argument {index} (`{name}`) must be {expected}")]
    WrongArgument { index: usize, name: String, expected: String },
    #[error("argument {argument} is reached by 32-bit offsets, so it must be smaller than 4 GiB")]
    SurfaceTooLarge { argument: u32 },
    #[error("the launch needs {bytes} bytes of local memory, and the device has {limit}")]
    LocalMemory { bytes: u64, limit: u32 },
    #[error(
        "the kernel needs {bytes} bytes of scratch memory a thread, and the device has {limit}"
    )]
    ScratchMemory { bytes: u32, limit: u32 },
    #[error("a work-group needs {bytes} bytes of private memory, and may have {limit}")]
    PrivateMemory { bytes: u64, limit: u64 },
    #[error("a work-group needs {needed} {what} on one subslice, and the device has {limit}")]
    GroupDoesNotFit { what: &'static str, needed: u32, limit: u32 },
    #[error("the threads run too long to be timed: their traces need more than {limit} bytes")]
    TooLongToTime { limit: usize },
    #[error("the launch takes more than {limit} cycles, which is too long to be timed")]
    TooManyCycles { limit: u64 },
    #[error("the sanitizer tells at most 2^32 - 1 work-items apart")]
    TooLargeToSanitize,
    #[error("the kernel calls printf, and the launch has no buffer for it")]
    NoPrintfBuffer,
    #[error("the kernel's description is wrong: {0}")]
    BadKernel(&'static str),
    #[error(transparent)]
    OutOfMemory(#[from] OutOfMemory),
}

/// An error, and the position of the group that met it.
pub(crate) type Failure = (u64, RunError);
