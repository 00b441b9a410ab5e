//! The ways in which a run stops early.

use crate::Site;

/// Why a run did not finish.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum Error {
    #[error(
        "a group of {local_size:?} must divide the launch of {global_size:?} and hold 1 to {} work-items",
        super::MAX_GROUP_SIZE
    )]
    GroupSize { global_size: [u32; 3], local_size: [u32; 3] },
    #[error("the kernel requires work-groups of {required:?}, not {given:?}")]
    RequiredGroupSize { required: [u32; 3], given: [u32; 3] },
    #[error("the kernel takes {expected} arguments, not {given}")]
    ArgumentCount { expected: usize, given: usize },
    #[error("the argument for `{0}` does not fit its type")]
    ArgumentType(String),
    #[error("the kernel has too many local and private arrays, or one that is too large")]
    ArrayTooLarge,
    #[error("the values of one work-group need more than {} GiB", super::MAX_VALUE_GIB)]
    TooManyValues,
    #[error("there is no memory for {0} bytes")]
    OutOfMemory(usize),
    #[error(
        "kernel `{kernel}` cannot be checked: in work-item {work_item:?}, `{instruction}` depends on {cause}, which is unspecified"
    )]
    Unspecified { cause: Cause, kernel: String, work_item: [u32; 3], instruction: String },
    #[error(
        "kernel `{kernel}` cannot be checked: `{instruction}` follows a loop with several entries, after which work-items need not meet again"
    )]
    LateMeeting { kernel: String, instruction: String },
    #[error("threads of {0} lanes are not supported")]
    Width(u32),
    #[error("kernel `{kernel}`, work-item {work_item:?}, {} at `{instruction}`: {trap}", site.block)]
    Trapped { trap: Trap, kernel: String, work_item: [u32; 3], site: Site, instruction: String },
}

/// Something that a program may not do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum Trap {
    #[error("division by zero")]
    DivisionByZero,
    #[error("signed division overflows")]
    DivisionOverflow,
    #[error("the index is past the end of the vector")]
    IndexOutOfRange,
    #[error("access out of bounds")]
    OutOfBounds,
    #[error("write to read-only memory")]
    ReadOnly,
    #[error("read of a write-only buffer")]
    WriteOnly,
    #[error("misaligned access")]
    Misaligned,
    #[error("an undefined value decides a branch, an address or a result")]
    UndefinedValue,
    #[error("the work-item does not reach this barrier with the others")]
    DivergentBarrier,
    #[error("a generic pointer comes from no buffer or array")]
    StrayPointer,
    #[error("the lanes of the sub-group are not all here, or disagree on a lane or an address")]
    DivergentSubGroup,
    #[error("OpenCL does not settle what comes of combining these floats")]
    UnsettledFloat,
    #[error(
        "the proposal is off by at least {units} units in the last place, which is outside the bound"
    )]
    Inaccurate { units: u32 },
    #[error("integers are taken for an image's floats, or floats for its integers")]
    ChannelType,
    #[error("the work-group does not end within its step budget")]
    StepBudget,
    #[error("a value that is stored once for the thread differs between its lanes")]
    NotUniform,
}

/// Something that the IR leaves open.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, thiserror::Error)]
pub enum Cause {
    /// Which NaN an operation gives.
    #[error("the bits of a computed NaN")]
    Nan,
    /// Where an object lies.
    #[error("the address in a pointer")]
    Address,
    /// The order in which work-items reach some memory.
    #[error("the order in which work-items reach the same memory")]
    Race,
    /// Where a bounded function's result lies within its bound.
    #[error("the last bits of a math function, or of an image's colour")]
    Approximation,
    /// The bits of `any`.
    #[default]
    #[error("padding or unwritten memory")]
    Padding,
}
