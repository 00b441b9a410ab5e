//! What comes of a launch.

use crate::{Fault, Faults, OutOfMemory};

/// Why a launch did not finish cleanly.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum RunError {
    /// It could not start.
    #[error(transparent)]
    Launch(#[from] LaunchError),
    /// The kernel faulted. Buffers hold whatever had been written by then.
    #[error(transparent)]
    Fault(#[from] Box<Fault>),
    /// What the kernel did wrong, under any checks but [`FirstFault`](crate::Checks::FirstFault).
    #[error(transparent)]
    Faults(Faults),
}

/// Why a launch does not suit its kernel or the device.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum LaunchError {
    #[error("a launch has 1, 2 or 3 dimensions, not {0}")]
    Dimensions(u32),
    #[error("the work-group size {local:?} does not divide the global size {global:?}")]
    UnevenGroups { global: [u32; 3], local: [u32; 3] },
    #[error("a work-group of {size:?} has more than {limit} work-items, or none")]
    GroupSize { size: [u32; 3], limit: u32 },
    #[error("{0:?} are too many work-groups to count")]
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
    #[error("this is code for {code}, and the device that is timed runs {device}")]
    OtherDevice { code: gen_isa::Isa, device: gen_isa::Isa },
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
pub(crate) type GroupError = (u64, RunError);
