//! What the host asks for, and what it gets back.

use std::ops::Add;

use crate::{Buffer, Fault, OutOfMemory};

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
    /// With a seed, registers, flags, undefined response bits, and scratch, private and local
    /// memory hold noise until they are written. Without, they hold zeros.
    pub garbage_seed: Option<u64>,
    /// Whether an access out of bounds reads zeros and writes nothing, as on a hardware surface, and
    /// is reported as [`RunError::Overrun`] when the launch has finished.
    pub survives_overruns: bool,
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
            survives_overruns: false,
        }
    }
}

/// The work-items of a launch. Sizes past its dimensions are 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct NdRange {
    /// What `get_work_dim` returns: 1, 2 or 3.
    pub dimensions: u32,
    /// Work-items in all.
    pub global_size: [u32; 3],
    /// Work-items in a group. It must divide the global size.
    pub local_size: [u32; 3],
    /// The global id of the first work-item.
    pub global_offset: [u32; 3],
}

impl NdRange {
    /// A range of as many dimensions as the sizes have, which is 1, 2 or 3, with no offset.
    pub fn new<const D: usize>(global_size: [u32; D], local_size: [u32; D]) -> Self {
        const { assert!(1 <= D && D <= 3, "a range has 1, 2 or 3 dimensions") };
        let padded =
            |size: [u32; D]| std::array::from_fn(|axis| size.get(axis).copied().unwrap_or(1));
        Self {
            dimensions: D as u32,
            global_size: padded(global_size),
            local_size: padded(local_size),
            global_offset: [0; 3],
        }
    }

    pub(super) fn group_counts(&self) -> [u32; 3] {
        std::array::from_fn(|axis| self.global_size[axis] / self.local_size[axis])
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
    /// The kernel ran to its end under [`Launch::survives_overruns`], and this was its first.
    #[error(transparent)]
    Overrun(Box<Fault>),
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
    #[error("the launch needs {bytes} bytes of local memory, and the device has {limit}")]
    LocalMemory { bytes: u64, limit: u32 },
    #[error(
        "the kernel needs {bytes} bytes of scratch memory a thread, and the device has {limit}"
    )]
    ScratchMemory { bytes: u32, limit: u32 },
    #[error("a work-group needs {needed} {what} on one subslice, and the device has {limit}")]
    GroupDoesNotFit { what: &'static str, needed: u32, limit: u32 },
    #[error("the threads run too long to be timed: their traces need more than {limit} bytes")]
    TooLongToTime { limit: usize },
    #[error("the kernel calls printf, and the launch has no buffer for it")]
    NoPrintfBuffer,
    #[error("the kernel's description is wrong: {0}")]
    BadKernel(&'static str),
    #[error(transparent)]
    OutOfMemory(#[from] OutOfMemory),
}
