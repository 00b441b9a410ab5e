//! From what the host holds to the arguments of a launch.

use std::borrow::Cow;

use gen_isa::ImageShape;
use gen_sim::{Argument, Buffer, Checks, Launch, Memory, NdRange, OutOfMemory, Protection};
use genlab_launch::{Access, HostArgument};

/// What a way in passes for one of a kernel's parameters.
#[derive(Clone, Debug)]
pub enum Binding<'a> {
    /// A value, local memory, null, or a buffer that is on the device already.
    Ready(Argument),
    /// A buffer that is made for this launch.
    Upload {
        /// Its content. If that is owned, it is freed as it is copied.
        bytes: Cow<'a, [u8]>,
        /// What the kernel may do with it.
        protection: Protection,
        /// Whether its content means nothing to the sanitizer.
        is_uninitialized: bool,
        /// How its bytes are pixels, if it is an image.
        image: Option<ImageShape>,
    },
}

/// What a user chooses of a launch, whichever way it comes in.
#[derive(Clone, Copy, Debug)]
pub struct LaunchOptions {
    /// Which faults are looked for.
    pub checks: Checks,
    /// The instructions that one work-group may run, unless it is the default for those checks.
    pub step_budget: Option<u64>,
    /// As [`Launch::jobs`].
    pub jobs: usize,
    /// As [`Launch::garbage_seed`].
    pub garbage_seed: Option<u64>,
}

impl LaunchOptions {
    /// On the calling thread, with the default budget.
    pub fn new(checks: Checks) -> Self {
        Self { checks, step_budget: None, jobs: 1, garbage_seed: None }
    }

    /// The same for a dispatch that a real driver has made.
    pub fn settings(self) -> gen_sim::Settings {
        let Self { checks, step_budget, jobs, garbage_seed } = self;
        let step_budget = step_budget.unwrap_or(checks.default_step_budget());
        gen_sim::Settings { jobs, step_budget, garbage_seed, checks, ..Default::default() }
    }

    /// A launch that finds every fault that it can, with or without the sanitizer.
    pub fn finding_all(sanitize: bool) -> Self {
        Self::new(if sanitize { Checks::Sanitize } else { Checks::AllFaults })
    }
}

/// A launch whose buffers are in `memory`.
///
/// # Errors
/// If there is no room for them.
pub fn bind<'a>(
    range: NdRange,
    bindings: impl IntoIterator<Item = impl Into<Binding<'a>>>,
    options: LaunchOptions,
    memory: &mut Memory,
) -> Result<Launch, OutOfMemory> {
    let LaunchOptions { checks, step_budget, jobs, garbage_seed } = options;
    let arguments = bindings.into_iter().map(|binding| match binding.into() {
        Binding::Ready(argument) => Ok(argument),
        Binding::Upload { bytes, protection, is_uninitialized, image } => {
            let buffer = upload(bytes, protection, memory)?;
            if is_uninitialized && checks == Checks::Sanitize {
                memory.mark_uninitialized(buffer);
            }
            Ok(image.map_or(Argument::Buffer(buffer), |shape| Argument::Image(buffer, shape)))
        }
    });
    let mut launch = Launch::new(range, arguments.collect::<Result<_, _>>()?);
    (launch.checks, launch.jobs, launch.garbage_seed) = (checks, jobs, garbage_seed);
    launch.step_budget = step_budget.unwrap_or(checks.default_step_budget());
    Ok(launch)
}

/// Owned bytes are moved a piece at a time, so that a large buffer is never held twice.
fn upload(
    bytes: Cow<[u8]>,
    protection: Protection,
    memory: &mut Memory,
) -> Result<Buffer, OutOfMemory> {
    const PIECE: usize = 4 << 20;
    let Cow::Owned(mut bytes) = bytes else { return memory.upload(&bytes, protection) };
    let buffer = memory.allocate(bytes.len(), protection)?;
    for piece in memory.bytes_mut(buffer).rchunks_mut(PIECE) {
        let rest = bytes.len() - piece.len();
        piece.copy_from_slice(&bytes[rest..]);
        bytes.truncate(rest);
        bytes.shrink_to_fit();
    }
    Ok(buffer)
}

impl<'a> Binding<'a> {
    /// A buffer or an image that starts as a copy of `bytes`.
    pub fn slice(bytes: &'a [u8], protection: Protection, image: Option<ImageShape>) -> Self {
        Self::Upload { bytes: bytes.into(), protection, is_uninitialized: false, image }
    }

    fn of_file(bytes: Cow<'a, [u8]>, buffer: &genlab_launch::Buffer) -> Self {
        let protection = match buffer.access {
            Access::ReadWrite => Protection::ReadWrite,
            Access::ReadOnly => Protection::ReadOnly,
            Access::WriteOnly => Protection::WriteOnly,
        };
        Self::Upload {
            bytes,
            protection,
            is_uninitialized: buffer.uninitialized,
            image: buffer.image,
        }
    }
}

impl From<Argument> for Binding<'_> {
    fn from(argument: Argument) -> Self {
        Self::Ready(argument)
    }
}

impl<'a> From<&'a HostArgument> for Binding<'a> {
    fn from(argument: &'a HostArgument) -> Self {
        match argument {
            HostArgument::Buffer(buffer) => Self::of_file(Cow::Borrowed(&buffer.bytes), buffer),
            other => other.clone().into(),
        }
    }
}

impl From<HostArgument> for Binding<'_> {
    fn from(argument: HostArgument) -> Self {
        match argument {
            HostArgument::Value(bytes, _) => Argument::Value(bytes).into(),
            HostArgument::Null => Argument::Null.into(),
            HostArgument::Local(bytes) => Argument::Local(bytes).into(),
            HostArgument::Sampler(sampler) => Argument::Sampler(sampler).into(),
            HostArgument::Buffer(mut buffer) => {
                Self::of_file(std::mem::take(&mut buffer.bytes).into(), &buffer)
            }
        }
    }
}
