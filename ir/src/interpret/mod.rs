//! The reference interpreter.
//!
//! Work-items run in waves that share the cost of dispatch, but each has its own copy of every
//! value and follows its own path. [`Lockstep`] changes that: values then share the storage that a
//! compiler gave them, and waves move as hardware threads do, so a wrong choice of storage shows as
//! a wrong result. The arithmetic is shared with nothing else in genlab.
//!
//! What runs is [`Kernel::inlined`], and so that is what sites and instructions refer to.

pub(crate) mod arithmetic;
pub mod element;
mod float;
mod image;
mod leeway;
mod math;
mod memory;
mod plan;
mod print;
mod record;
mod trace;
mod trap;
mod wave;

pub use image::{Colour, Image, Picture};
pub use leeway::{Approximations, Leeway};
pub use math::math_error;
pub use memory::{Region, require_memory};
pub use plan::{Home, Lockstep};
pub use print::Printed;
pub use record::{Event, Record, record};
pub use trace::Access;
pub use trap::{Cause, Error, Trap};

use cranelift_entity::EntitySet;

use crate::{Block, Inst, Kernel, Op, Provided};
use memory::Memory;
use plan::Plan;
use trace::{Observer, Tracer};
use wave::{Group, Wave};

/// The most work-items in a group.
const MAX_GROUP_SIZE: u32 = 1024;
/// The most memory that a group's values may need, were all of them computed.
const MAX_VALUE_GIB: u64 = 16;

/// The value of a kernel parameter.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Argument {
    /// The bytes of a number or vector.
    Value(Vec<u8>),
    /// The content of a global buffer.
    Buffer(Vec<u8>),
    /// A global pointer to nothing.
    Null,
    /// The size in bytes of a local buffer.
    Local(u32),
}

impl Argument {
    /// A buffer with a copy of `bytes`.
    ///
    /// # Errors
    /// If there is no memory for it.
    pub fn buffer(bytes: &[u8]) -> Result<Self, Error> {
        let mut copy = Vec::new();
        copy.try_reserve_exact(bytes.len()).map_err(|_| Error::OutOfMemory(bytes.len()))?;
        copy.extend_from_slice(bytes);
        Ok(Self::Buffer(copy))
    }
}

/// The work-items to run, and their arguments.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Invocation {
    /// Work-items along each axis.
    pub global_size: [u32; 3],
    /// Work-items along each axis of a group.
    pub local_size: [u32; 3],
    /// One for each parameter. A run updates the buffers in place.
    pub arguments: Vec<Argument>,
    /// For each image, the position of its parameter, and how its buffer is pixels.
    pub pictures: Vec<(usize, Picture)>,
    /// The instructions that the waves of one work-group may execute before the run counts as endless.
    pub step_budget: u64,
}

impl Invocation {
    /// A launch with a budget of a billion steps.
    pub fn new(global_size: [u32; 3], local_size: [u32; 3], arguments: Vec<Argument>) -> Self {
        Self {
            global_size,
            local_size,
            arguments,
            pictures: Vec::new(),
            step_budget: 1_000_000_000,
        }
    }
}

/// What a run did.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Statistics {
    /// Instructions executed, summed over work-items.
    pub instructions: u64,
    /// Instructions executed, summed over waves: the unit of [`Invocation::step_budget`].
    pub steps: u64,
    /// What it has printed.
    pub printed: Printed,
    reached: EntitySet<Block>,
}

impl Statistics {
    /// Whether some work-item ran the block.
    pub fn has_reached(&self, block: Block) -> bool {
        self.reached.contains(block)
    }
}

/// Runs a verified kernel.
///
/// # Errors
/// If the launch does not fit the kernel, or a work-item traps.
pub fn run(kernel: &Kernel, launch: &mut Invocation) -> Result<Statistics, Error> {
    execute(&Plan::reference(&kernel.inlined()), launch, None)
}

/// Runs a verified kernel, and tells `observer` of each [`Access`].
///
/// # Errors
/// As [`run`].
pub fn trace(
    kernel: &Kernel,
    launch: &mut Invocation,
    observer: impl FnMut(Access<'_>),
) -> Result<Statistics, Error> {
    let kernel = &*kernel.inlined();
    execute(&Plan::reference(kernel), launch, Some(&mut Tracer(kernel, observer)))
}

/// Runs a verified kernel that has no calls, in the storage and order that a compiler chose for it.
///
/// # Errors
/// As [`run`], and where the choice cannot work on hardware.
pub fn run_in_lockstep(
    kernel: &Kernel,
    lockstep: &Lockstep,
    launch: &mut Invocation,
) -> Result<Statistics, Error> {
    if !(1..=Lockstep::MAX_WIDTH).contains(&lockstep.width) {
        return Err(Error::Width(lockstep.width));
    }
    execute(&Plan::lockstep(kernel, lockstep), launch, None)
}

fn execute(
    plan: &Plan<'_>,
    launch: &mut Invocation,
    mut observer: Option<&mut dyn Observer>,
) -> Result<Statistics, Error> {
    let Invocation { global_size, local_size, step_budget, .. } = *launch;
    let items = local_size.iter().fold(1, |items: u32, &size| items.saturating_mul(size));
    let divides = |axis: usize| global_size[axis].is_multiple_of(local_size[axis]);
    if !(1..=MAX_GROUP_SIZE).contains(&items) || !(0..3).all(divides) {
        return Err(Error::GroupSize { global_size, local_size });
    }
    if let Some(required) = plan.kernel.group_size.filter(|&required| required != local_size) {
        return Err(Error::RequiredGroupSize { required, given: local_size });
    }
    if u64::from(items.div_ceil(plan.width)) * Wave::bytes(plan) > MAX_VALUE_GIB << 30 {
        return Err(Error::TooManyValues);
    }
    let prints = |inst: &Inst| matches!(inst.op, Op::Print | Op::Address(Provided::Prints));
    let print_buffer = plan.kernel.insts().any(prints).then(print::empty_buffer);
    let mut provided = [plan.kernel.globals.clone(), print_buffer.unwrap_or_default()];
    let (memory, inputs) = Memory::new(plan.kernel, launch, &mut provided, items)?;
    let mut waves: Vec<Wave<'_>> = (0..items)
        .step_by(plan.width as usize)
        .map(|first| Wave::new(plan, &inputs, first..items.min(first + plan.width)))
        .collect();

    observer.iter_mut().for_each(|observer| observer.start(&inputs, &memory));

    let statistics = Statistics::default();
    let mut group = Group {
        id: [0; 3],
        steps_left: 0,
        objection: None,
        global_size,
        local_size,
        memory,
        statistics,
        observer,
    };
    let [columns, rows, layers] = [0, 1, 2].map(|axis| global_size[axis] / local_size[axis]);
    for (z, y) in (0..layers).flat_map(|z| (0..rows).map(move |y| (z, y))) {
        for x in 0..columns {
            group.memory.start_group();
            group.observer.iter_mut().for_each(|observer| observer.start_group());
            (group.id, group.steps_left) = ([x, y, z], step_budget);
            waves.iter_mut().for_each(Wave::start);
            run_group(plan, &mut waves, &mut group)?;
            group.objection.take().map_or(Ok(()), Err)?;
        }
    }
    Ok(Statistics { printed: group.memory.printed(), ..group.statistics })
}

fn run_group(
    plan: &Plan<'_>,
    waves: &mut [Wave<'_>],
    group: &mut Group<'_, '_>,
) -> Result<(), Error> {
    loop {
        for sub_group in waves.chunks_mut((plan.sub_group_size / plan.width) as usize) {
            wave::run_sub_group(sub_group, group)?;
        }
        let Some(barrier) = waves.iter().find_map(Wave::barrier) else { return Ok(()) };
        for wave in waves.iter_mut() {
            wave.pass_barrier(barrier, group)?;
        }
        group.observer.iter_mut().for_each(|observer| observer.pass_barrier(barrier));
    }
}
