//! What the device is asked to run. It says nothing of kernel arguments: a driver has turned those
//! into payload bytes and surfaces.

use std::fmt::Debug;
use std::ops::Range;

use gen_isa::{Grf, Isa, Surface};

use crate::memory::MAX_PRIVATE_BYTES;
use crate::{Buffer, Grid, Image, LaunchError, Memory, SamplerState};

/// Work-items in a group. A driver may offer fewer.
const MAX_GROUP_ITEMS: u32 = 1024;

/// One run of some [`DeviceCode`](crate::DeviceCode).
#[derive(Clone, Debug)]
pub struct Dispatch<'a> {
    /// The threads.
    pub grid: Grid,
    /// What they find in the registers after r0, which the device fills itself.
    pub payload: Vec<Payload>,
    /// What they can load for themselves, at [`Memory::INDIRECT_DATA`](crate::Memory::INDIRECT_DATA)
    /// and, under [`Walker::Compute`](gen_isa::Walker::Compute), at the address that r0 gives.
    pub indirect_data: Vec<u8>,
    /// The binding table. An entry past its end is null.
    pub surfaces: Vec<SurfaceState>,
    /// The bindless surfaces.
    pub bindless: Heap<'a>,
    /// Where r0 says that the table of samplers is.
    pub sampler_table: u32,
    /// The samplers from there on, unless the heap is resident.
    pub samplers: Vec<SamplerState>,
    /// Local memory for each group.
    pub local_bytes: u32,
    /// Scratch memory for each thread.
    pub scratch_bytes: u32,
    /// Stateless private memory for each thread, from [`Memory::PRIVATE_BASE`](crate::Memory::PRIVATE_BASE).
    pub private_bytes: u32,
    /// Whether each group is given a barrier.
    pub uses_barrier: bool,
    /// How it is simulated.
    pub settings: Settings,
    /// What only reports and checkers need.
    pub notes: Notes<'a>,
}

/// Bytes that a thread starts with.
#[derive(Clone, Debug)]
pub struct Payload {
    /// Where they go.
    pub register: Grf,
    /// What they are.
    pub bytes: Vec<u8>,
    /// Whether each thread of a group gets an equal share, in order, and not all of them.
    pub is_per_thread: bool,
}

/// An entry of the binding table or of the bindless heap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SurfaceState {
    /// Every access is out of bounds.
    Null,
    /// Bytes, reached by 32-bit offsets.
    Buffer(Buffer),
    /// Whichever buffers lie from this address on. Only a resident heap can have one.
    Span(u64),
    /// Pixels, reached by coordinates. Other messages reach its bytes.
    Image(Image),
    /// An image that needs what is named here.
    Unsupported(&'static str),
}

/// Surfaces that a message names by their entry.
#[derive(Clone, Debug)]
pub enum Heap<'a> {
    /// These, and then null ones.
    Listed(Vec<SurfaceState>),
    /// A real driver's, which is too large to list, and is read for each message.
    Resident(&'a dyn ResidentHeap),
}

impl Heap<'_> {
    /// Set in an entry, it stands for the heap that the binding table points into.
    pub const AMONG_BOUND: u32 = 1 << 31;
}

/// The heaps of surface states and of sampler states in the device's memory.
pub trait ResidentHeap: Debug + Sync {
    /// What an entry describes.
    fn state(&self, entry: u32, memory: &Memory) -> SurfaceState;

    /// The sampler that a message points to.
    ///
    /// # Errors
    /// With the name of what it needs, if that is not supported.
    fn sampler(&self, pointer: u32, memory: &Memory) -> Result<SamplerState, &'static str>;
}

/// How a dispatch is simulated. The fields of [`Launch`](crate::Launch) explain them.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "`Launch` has the same")]
pub struct Settings {
    pub jobs: usize,
    pub step_budget: u64,
    pub garbage_seed: Option<u64>,
    pub checks: Checks,
    pub checks_waits: bool,
    pub lateness: Option<Lateness>,
}

/// How hard a launch looks for faults.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Checks {
    /// The first fault ends it, as [`RunError::Fault`](crate::RunError::Fault). Barriers count
    /// threads, as the hardware's do.
    #[default]
    FirstFault,
    /// It goes on where it can, and ends with [`RunError::Faults`](crate::RunError::Faults). An access
    /// that has no meaning reads zeros and writes nothing. Every work-item of a group must reach the
    /// same barrier.
    AllFaults,
    /// It also looks for races, uninitialised values and missing waits, on one host thread. Ask
    /// [`Memory::uninitialized_results`](crate::Memory::uninitialized_results) afterwards.
    Sanitize,
}

/// What a driver knows of the source and the host, and hardware would not be told. All may be left out.
#[derive(Clone, Debug, Default)]
pub struct Notes<'a> {
    /// What faults call the code.
    pub kernel: &'a str,
    /// Any number. Its faults carry it, since some come to light only after other launches.
    pub tag: u64,
    /// The parts of memory that have bounds and names of their own.
    pub objects: Vec<Object<'a>>,
    /// What the host has mapped of those.
    pub mappings: &'a [Mapping],
    /// A buffer whose contents are printed, so that storing a value there is a use of it.
    pub printed: Option<Buffer>,
    /// Whether the lanes of a thread count as ordered from one instruction to the next.
    pub trusts_lockstep: bool,
    /// Whether each atomic counts as following a fence for local memory.
    pub trusts_atomics: bool,
    /// Whether the code has a [`Mark`](crate::Mark) wherever its source synchronises.
    pub is_marked: bool,
    /// Whether an access outside a surface is no fault, unless [`Checks::FirstFault`] is asked for. It
    /// reads zeros and writes nothing, as on hardware.
    pub has_robust_surfaces: bool,
    /// Which coordinates the sanitizer holds to their image.
    pub coordinates: Coordinates,
}

/// Where a kernel's language lets it go outside an image.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Coordinates {
    /// Anywhere.
    #[default]
    Free,
    /// Where a sampler allows, and in the sampler's plain loads. Intel's compiler uses those for a sampler
    /// that clamps to the border.
    LoadsMayClamp,
    /// Only where a sampler allows.
    Checked,
}

/// Something that the source tells apart from the rest of memory.
#[derive(Clone, Debug)]
pub struct Object<'a> {
    /// The number and the name by which reports and debuggers know it, if it has them.
    pub name: Option<(u32, &'a str)>,
    /// Where it is.
    pub extent: Extent<'a>,
    /// The surface that leads to it.
    pub surface: Option<Surface>,
    /// The bytes of each of its elements that may be left uninitialised.
    pub padding: &'a [bool],
}

/// Where an [`Object`] is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Extent<'a> {
    /// In global memory.
    Buffer(Buffer),
    /// In local memory. What lies between two such objects is out of bounds to the sanitizer.
    Local(Range<u32>),
    /// Nowhere: its pointer is null.
    Null,
    /// In the payload, with this value.
    Value(&'a [u8]),
}

/// Bytes that the host has mapped. A kernel must not write them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mapping {
    /// Where they are.
    pub part: Buffer,
    /// Whether the host may write them. If so, a kernel must not read them either.
    pub is_writable: bool,
}

impl Checks {
    /// A step budget that an endless loop uses up in seconds under these checks.
    pub const fn default_step_budget(self) -> u64 {
        if matches!(self, Self::Sanitize) { 1 << 27 } else { 1 << 31 }
    }
}

impl Default for Settings {
    fn default() -> Self {
        let checks = Checks::default();
        Self {
            jobs: 1,
            step_budget: checks.default_step_budget(),
            garbage_seed: None,
            checks,
            checks_waits: false,
            lateness: None,
        }
    }
}

impl Payload {
    /// The bytes of one thread, out of `threads`.
    pub(crate) fn share(&self, thread: u32, threads: u32) -> &[u8] {
        if !self.is_per_thread {
            return &self.bytes;
        }
        let len = self.bytes.len() / threads as usize;
        &self.bytes[thread as usize * len..][..len]
    }
}

impl Grid {
    /// The number of work-groups, if the device can run them.
    pub(crate) fn check(&self) -> Result<u64, LaunchError> {
        let product = |size: [u32; 3]| size.into_iter().map(u128::from).product::<u128>();
        if !(1..=MAX_GROUP_ITEMS.into()).contains(&product(self.group_size)) {
            return Err(LaunchError::GroupSize { size: self.group_size, limit: MAX_GROUP_ITEMS });
        }
        let groups = i64::try_from(product(self.groups));
        groups.map(i64::unsigned_abs).map_err(|_| LaunchError::TooManyGroups(self.groups))
    }
}

impl Dispatch<'_> {
    /// The number of work-groups, if it is within the limits of a device with `grf_count` registers.
    pub(crate) fn check(&self, isa: Isa, grf_count: u32) -> Result<u64, LaunchError> {
        let groups = self.grid.check()?;
        let items = groups.saturating_mul(self.grid.group_items().into());
        if self.settings.checks == Checks::Sanitize && items > u32::MAX.into() {
            return Err(LaunchError::TooLargeToSanitize);
        }
        if self.local_bytes > isa.max_local_bytes() {
            let (bytes, limit) = (self.local_bytes.into(), isa.max_local_bytes());
            return Err(LaunchError::LocalMemory { bytes, limit });
        }
        if self.scratch_bytes > isa.max_scratch_bytes() {
            let (bytes, limit) = (self.scratch_bytes, isa.max_scratch_bytes());
            return Err(LaunchError::ScratchMemory { bytes, limit });
        }
        let bytes = u64::from(self.grid.group_threads()) * u64::from(self.private_bytes);
        if bytes > MAX_PRIVATE_BYTES {
            return Err(LaunchError::PrivateMemory { bytes, limit: MAX_PRIVATE_BYTES });
        }
        if self.payload_registers(isa) > grf_count.into() {
            return Err(LaunchError::BadKernel("its payload does not fit in the registers"));
        }
        Ok(groups)
    }

    /// The registers from r0 to the end of the payload.
    pub(crate) fn payload_registers(&self, isa: Isa) -> u64 {
        let end = |part: &Payload| {
            let bytes = part.share(0, self.grid.group_threads()).len() as u64;
            u64::from(part.register.0) + bytes.div_ceil(isa.grf_bytes().into())
        };
        self.payload.iter().map(end).fold(1, u64::max)
    }
}

impl<'a> Notes<'a> {
    pub(crate) fn local_objects(&self) -> impl Iterator<Item = (&Object<'a>, Range<u32>)> {
        self.objects.iter().filter_map(|object| match &object.extent {
            Extent::Local(range) => Some((object, range.clone())),
            Extent::Buffer(_) | Extent::Null | Extent::Value(_) => None,
        })
    }

    pub(crate) fn numbered(&self, number: u32) -> Option<&Object<'a>> {
        self.objects.iter().find(|object| object.name.is_some_and(|(own, _)| own == number))
    }
}

/// Which instructions a replay holds back, and in what.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lateness {
    /// Those of this pipe, or with `None` all that run out of order.
    pub pipe: Option<gen_isa::InOrderPipe>,
    /// Whether they read their sources late too, and do not just write late.
    pub reads_late: bool,
}
