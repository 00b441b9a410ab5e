//! What a host asks for: a range of work-items, and arguments.

use gen_isa::{ArgumentKind, ImageShape, KernelInfo, Sampler};

use crate::{Buffer, Checks, Grid, Lateness, LaunchError, Mapping, Memory, Settings};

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
    /// Whether a wait that a software scoreboard is not told of is a fault. Under [`Checks::Sanitize`]
    /// it always is. Under [`Checks::FirstFault`] its work-group first runs to its end.
    pub checks_waits: bool,
    /// Delays some instructions for as long as their annotations allow, so that a missing wait shows in
    /// the results. That is very slow, and nothing else then observes the threads.
    pub lateness: Option<Lateness>,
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
    /// Whether the source may have a constant sampler that clamps to the border. Intel's compiler leaves
    /// no sign of one in a read of integers, so [`Checks::Sanitize`] then lets those go outside an image.
    pub may_clamp_loads: bool,
    /// Buffers of which an argument is only a part, though the kernel may reach all of them from it.
    pub wholes: Vec<Buffer>,
    /// What the host has mapped of the arguments' buffers.
    pub mappings: Vec<Mapping>,
    /// Any number. Its faults carry it, since some come to light only after other launches.
    pub tag: u64,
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
    /// An image, with its pixels from the start of a buffer.
    Image(Buffer, ImageShape),
    /// A sampler.
    Sampler(Sampler),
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

impl Launch {
    /// The default [`Self::step_budget`], which an endless loop uses up in seconds.
    pub const DEFAULT_STEP_BUDGET: u64 = Checks::FirstFault.default_step_budget();

    /// A launch with the default options.
    pub fn new(range: NdRange, arguments: Vec<Argument>) -> Self {
        let Settings { jobs, step_budget, garbage_seed, checks, checks_waits, lateness } =
            Settings::default();
        Self {
            range,
            arguments,
            printf_buffer: None,
            jobs,
            step_budget,
            garbage_seed,
            checks,
            checks_waits,
            lateness,
            padding: Vec::new(),
            trusts_lockstep: false,
            trusts_atomics: false,
            may_have_lost_barriers: true,
            is_marked: false,
            may_clamp_loads: true,
            wholes: Vec::new(),
            mappings: Vec::new(),
            tag: 0,
        }
    }

    pub(super) fn check_arguments(
        &self,
        info: &KernelInfo,
        memory: &Memory,
    ) -> Result<(), LaunchError> {
        use ArgumentKind::{ConstantBuffer, GlobalBuffer, Local, Value};
        let arguments = &self.arguments;
        if arguments.len() != info.arguments.len() {
            return Err(LaunchError::ArgumentCount {
                expected: info.arguments.len(),
                given: arguments.len(),
            });
        }
        for (index, (declared, given)) in info.arguments.iter().zip(arguments).enumerate() {
            let expected = match (declared.kind, given) {
                (Value, Argument::Value(bytes)) if bytes.len() == declared.bytes as usize => {
                    continue;
                }
                (Value, _) => format!("a value of {} bytes", declared.bytes),
                (Local, Argument::Local(_)) | (GlobalBuffer | ConstantBuffer, Argument::Null) => {
                    continue;
                }
                (Local, _) => "a size of local memory".to_owned(),
                (ArgumentKind::Sampler, Argument::Sampler(_)) => continue,
                (ArgumentKind::Sampler, _) => "a sampler".to_owned(),
                (ArgumentKind::Image(kind, _), Argument::Image(buffer, shape))
                    if shape.kind == kind
                        && memory.cells(*buffer).is_some()
                        && shape.bytes().is_some_and(|it| it <= buffer.size()) =>
                {
                    continue;
                }
                (ArgumentKind::Image(kind, _), _) => {
                    format!("an {} within a live buffer", kind.name())
                }
                (_, Argument::Buffer(buffer)) if memory.cells(*buffer).is_some() => continue,
                _ => "a live buffer, or null".to_owned(),
            };
            return Err(LaunchError::WrongArgument {
                index,
                name: declared.name.clone(),
                expected,
            });
        }
        Ok(())
    }
}

impl Argument {
    /// The bytes that it leads to, if they are in global memory.
    pub fn buffer(&self) -> Option<Buffer> {
        match *self {
            Self::Buffer(buffer) | Self::Image(buffer, _) => Some(buffer),
            Self::Value(_) | Self::Null | Self::Local(_) | Self::Sampler(_) => None,
        }
    }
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

    /// Work-groups in each dimension.
    ///
    /// # Panics
    /// If a local size is 0.
    pub fn group_counts(&self) -> [u32; 3] {
        std::array::from_fn(|axis| self.global_size[axis] / self.local_size[axis])
    }

    /// The threads that run it, if it suits a kernel and the device.
    pub(super) fn grid(&self, info: &KernelInfo) -> Result<Grid, LaunchError> {
        let Self { dimensions, global_size: global, local_size: local, global_offset: offset } =
            *self;
        if !(1..=3).contains(&dimensions) {
            return Err(LaunchError::Dimensions(dimensions));
        }
        if (0..3).any(|axis| global[axis].checked_rem(local[axis]) != Some(0)) {
            return Err(LaunchError::UnevenGroups { global, local });
        }
        let (groups, simd, walk_order) = (self.group_counts(), info.simd, info.walk_order);
        let grid =
            Grid { groups, first_group: [0; 3], group_size: local, offset, simd, walk_order };
        grid.check()?;
        match info.required_group_size.filter(|&required| required != local) {
            Some(required) => Err(LaunchError::RequiredGroupSize { required, given: local }),
            None => Ok(grid),
        }
    }
}
