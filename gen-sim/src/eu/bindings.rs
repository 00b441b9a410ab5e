//! The driver's part of a launch: checking it, binding surfaces and laying out the payload.

use std::ops::Range;
use std::sync::Mutex;

use gen_isa::{ArgumentKind, GRF_BYTES, KernelInfo, PayloadContent, PayloadField};

use super::KernelCode;
use super::spaces::Window;
use super::tally::Ledger;
use super::views::{self, Views};
use crate::launch::Failure;
use crate::memory::{Journal, PRIVATE_BASE, Target};
use crate::{Argument, Checks, Launch, LaunchError, Memory, NdRange, RunError};

/// Work-items in a group. Gen9's driver offers 256; larger groups run all the same.
const MAX_GROUP_SIZE: u32 = 1024;
const MAX_LOCAL_BYTES: u32 = 64 << 10;
/// What the sanitizer leaves before each local argument, so that an overrun does not land in the next.
const LOCAL_GAP_BYTES: u32 = 256;
/// Scratch memory for one thread.
pub(crate) const MAX_SCRATCH_BYTES: u32 = 2 << 20;
/// Stateless private memory for one work-group, whose threads may all be live at once.
const MAX_PRIVATE_BYTES: u64 = 1 << 30;

/// What every thread of a launch starts from.
pub(crate) struct Bindings<'a> {
    pub memory: &'a Memory,
    /// By binding table index.
    pub surfaces: Vec<Window<'a>>,
    pub views: Views<'a>,
    pub launch: &'a Launch,
    pub group_count: u64,
    pub local_bytes: u32,
    pub cross_thread_data: Vec<u8>,
    /// The x, y and z of each work-item of a group, padded to whole threads.
    pub local_ids: [Vec<u16>; 3],
    /// By argument, its distance from [`local_origin`].
    local_offsets: Vec<u32>,
    pub ledger: Ledger,
    /// By instruction, whether the sanitizer waits to see a load used before it lets it race.
    pub held_loads: Vec<bool>,
    /// What the sanitizer has seen overwritten.
    pub journal: Mutex<Journal>,
}

impl<'a> Bindings<'a> {
    /// `is_read` says whether the code takes a field of its payload into account.
    pub fn new(
        code: &KernelCode,
        launch: &'a Launch,
        memory: &'a Memory,
        is_read: impl Fn(&PayloadField) -> bool,
    ) -> Result<Self, LaunchError> {
        let info = code.info();
        let group_count = check_range(info, &launch.range)?;
        let items = group_count.saturating_mul(launch.range.group_size().into());
        if launch.checks == Checks::Sanitize && items > u32::MAX.into() {
            return Err(LaunchError::TooLargeToSanitize);
        }
        check_arguments(info, &launch.arguments, memory)?;
        if info.scratch_bytes > MAX_SCRATCH_BYTES {
            let (bytes, limit) = (info.scratch_bytes, MAX_SCRATCH_BYTES);
            return Err(LaunchError::ScratchMemory { bytes, limit });
        }
        let threads = launch.range.group_size().div_ceil(info.simd.lanes());
        let bytes = u64::from(threads) * u64::from(info.stateless_private_bytes);
        if bytes > MAX_PRIVATE_BYTES {
            return Err(LaunchError::PrivateMemory { bytes, limit: MAX_PRIVATE_BYTES });
        }
        let place = |gap, first| place_local_arguments(info, &launch.arguments, gap, first);
        let (local_offsets, local_bytes) = match launch.checks {
            Checks::Sanitize => place(LOCAL_GAP_BYTES, pinned_argument(info, launch, is_read))
                .or_else(|_| place(0, None))?,
            _ => place(0, None)?,
        };

        let room = (code.layout().grf_count() - info.cross_thread_register()) * GRF_BYTES;
        let ends = info.payload.iter().map(|field| field.offset.saturating_add(field.bytes));
        let payload_bytes = ends.max().unwrap_or(0);
        if payload_bytes > room {
            return Err(LaunchError::BadKernel("its payload does not fit in the registers"));
        }
        let mut cross_thread_data = vec![0; payload_bytes as usize];
        for field in &info.payload {
            let place = &mut cross_thread_data[field.offset as usize..][..field.bytes as usize];
            fill_field(place, field.content, launch, &local_offsets)?;
        }

        let mut surfaces = Vec::new();
        for binding in &info.bindings {
            let index = usize::from(binding.index);
            surfaces.resize(surfaces.len().max(index + 1), Window::empty(0));
            if let Argument::Buffer(buffer) = argument(launch, binding.argument)?
                && let Some(window) = views::window(memory, launch, *buffer, 0)
            {
                if u32::try_from(buffer.size()).is_err() {
                    return Err(LaunchError::SurfaceTooLarge { argument: binding.argument });
                }
                surfaces[index] = window;
            }
        }
        for (&index, &content) in &info.implicit_bindings {
            let index = usize::from(index);
            surfaces.resize(surfaces.len().max(index + 1), Window::empty(0));
            let mut address = [0; 8];
            fill_field(&mut address, content, launch, &local_offsets)?;
            if let Target::Buffer { address, cells, protection } =
                memory.target(u64::from_le_bytes(address))
            {
                surfaces[index] = Window::buffer(cells, 0, address, protection);
            }
        }
        let local_ids = local_ids(info, launch.range.local_size);
        Ok(Self {
            memory,
            surfaces,
            views: Views::new(memory, launch),
            launch,
            group_count,
            local_bytes,
            cross_thread_data,
            local_ids,
            local_offsets,
            ledger: Ledger::default(),
            held_loads: Vec::new(),
            journal: Mutex::default(),
        })
    }

    /// The outcome of a launch, with the faults that it survived.
    pub fn conclude<T>(&self, outcome: Result<T, Failure>) -> Result<T, RunError> {
        let is_counting = self.launch.checks != Checks::FirstFault;
        let faults = match &outcome {
            Ok(_) if is_counting => self.ledger.close(None),
            Err((group, RunError::Fault(fault))) if is_counting => {
                self.ledger.close(Some((*group, (**fault).clone())))
            }
            _ => None,
        };
        faults.map_or(outcome.map_err(|(_, error)| error), |faults| Err(RunError::Faults(faults)))
    }

    /// Each local argument, with its bytes in local memory.
    pub fn local_arguments(&self, info: &KernelInfo) -> impl Iterator<Item = (u32, Range<u32>)> {
        let start = local_origin(info);
        let arguments = (0..).zip(&self.launch.arguments).zip(&self.local_offsets);
        arguments.filter_map(move |((index, argument), offset)| match argument {
            Argument::Local(bytes) => Some((index, start + offset..start + offset + bytes)),
            _ => None,
        })
    }

    /// The part of local memory that an offset is in or nearest to, and its argument unless it is static.
    pub fn local_part_at(&self, info: &KernelInfo, offset: i64) -> (Option<u32>, Range<u32>) {
        let fixed = Some((None, 0..info.local_bytes)).filter(|_| info.local_bytes > 0);
        let arguments = self.local_arguments(info).map(|(index, range)| (Some(index), range));
        let distance = |(_, range): &(_, Range<u32>)| {
            (i64::from(range.start) - offset).max(offset + 1 - i64::from(range.end))
        };
        fixed.into_iter().chain(arguments).min_by_key(distance).unwrap_or((None, 0..0))
    }

    /// The first argument that is the whole buffer of `size` bytes at `address`.
    pub fn argument_at(&self, address: u64, size: usize) -> Option<u32> {
        let position = self.launch.arguments.iter().position(|argument| {
            matches!(argument, Argument::Buffer(buffer) if (buffer.address(), buffer.size()) == (address, size))
        });
        position.map(|index| index as u32)
    }
}

/// Returns the number of work-groups.
fn check_range(info: &KernelInfo, range: &NdRange) -> Result<u64, LaunchError> {
    let NdRange { dimensions, global_size: global, local_size: local, .. } = *range;
    let product = |size: [u32; 3]| size.into_iter().map(u128::from).product::<u128>();
    if !(1..=3).contains(&dimensions) {
        return Err(LaunchError::Dimensions(dimensions));
    }
    if (0..3).any(|axis| global[axis].checked_rem(local[axis]) != Some(0)) {
        return Err(LaunchError::UnevenGroups { global, local });
    }
    if product(local) > MAX_GROUP_SIZE.into() {
        return Err(LaunchError::GroupTooLarge { size: local, limit: MAX_GROUP_SIZE });
    }
    if let Some(required) = info.required_group_size.filter(|&required| required != local) {
        return Err(LaunchError::RequiredGroupSize { required, given: local });
    }
    let groups = i64::try_from(product(range.group_counts()));
    groups.map(i64::unsigned_abs).map_err(|_| LaunchError::TooManyGroups(global))
}

fn check_arguments(
    info: &KernelInfo,
    arguments: &[Argument],
    memory: &Memory,
) -> Result<(), LaunchError> {
    use ArgumentKind::{ConstantBuffer, GlobalBuffer, Local, Value};
    if arguments.len() != info.arguments.len() {
        return Err(LaunchError::ArgumentCount {
            expected: info.arguments.len(),
            given: arguments.len(),
        });
    }
    for (index, (declared, given)) in info.arguments.iter().zip(arguments).enumerate() {
        let expected = match (declared.kind, given) {
            (Value, Argument::Value(bytes)) if bytes.len() == declared.bytes as usize => continue,
            (Value, _) => format!("a value of {} bytes", declared.bytes),
            (Local, Argument::Local(_)) | (GlobalBuffer | ConstantBuffer, Argument::Null) => {
                continue;
            }
            (Local, _) => "a size of local memory".to_owned(),
            (_, Argument::Buffer(buffer)) if memory.cells(*buffer).is_some() => continue,
            _ => "a live buffer, or null".to_owned(),
        };
        return Err(LaunchError::WrongArgument { index, name: declared.name.clone(), expected });
    }
    Ok(())
}

/// The place in local memory from which a kernel counts the offsets of its local arguments.
fn local_origin(info: &KernelInfo) -> u32 {
    if info.has_absolute_local_offsets { 0 } else { info.local_bytes }
}

/// The local argument that must come first, with no gap before it.
///
/// Intel's compiler takes the first one that the kernel uses to start at [`local_origin`], and ignores
/// its offset. It is among those whose offsets are not read, and the largest has room for it.
fn pinned_argument(
    info: &KernelInfo,
    launch: &Launch,
    is_read: impl Fn(&PayloadField) -> bool,
) -> Option<u32> {
    let is_placed = |index: u32| {
        info.payload.iter().any(|field| {
            matches!(field.content, PayloadContent::LocalOffset { argument, .. } if argument == index)
                && is_read(field)
        })
    };
    let sizes = (0..).zip(&launch.arguments).filter_map(|(index, argument)| match *argument {
        Argument::Local(bytes) if !is_placed(index) => Some((index, bytes)),
        _ => None,
    });
    sizes.min_by_key(|&(_, bytes)| std::cmp::Reverse(bytes)).map(|(index, _)| index)
}

/// The offset of each local argument from [`local_origin`], and the size of all local memory.
fn place_local_arguments(
    info: &KernelInfo,
    arguments: &[Argument],
    gap: u32,
    pinned: Option<u32>,
) -> Result<(Vec<u32>, u32), LaunchError> {
    let mut offsets = vec![0; arguments.len()];
    let origin = u64::from(local_origin(info));
    let mut end = u64::from(info.local_bytes) - origin;
    let others = (0..arguments.len() as u32).filter(|&index| Some(index) != pinned);
    for index in pinned.into_iter().chain(others) {
        let Argument::Local(bytes) = arguments[index as usize] else { continue };
        let alignment = info.payload.iter().find_map(|field| match field.content {
            PayloadContent::LocalOffset { argument, alignment } if argument == index => {
                Some(alignment)
            }
            _ => None,
        });
        end += if origin + end > 0 && Some(index) != pinned { gap.into() } else { 0 };
        let offset = end.next_multiple_of(alignment.unwrap_or(1).max(1).into());
        offsets[index as usize] = offset as u32;
        end = offset + u64::from(bytes);
    }
    match origin + end {
        bytes if bytes > MAX_LOCAL_BYTES.into() => {
            Err(LaunchError::LocalMemory { bytes, limit: MAX_LOCAL_BYTES })
        }
        bytes => Ok((offsets, bytes as u32)),
    }
}

fn argument(launch: &Launch, index: u32) -> Result<&Argument, LaunchError> {
    let missing = LaunchError::BadKernel("it refers to an argument that it does not declare");
    launch.arguments.get(index as usize).ok_or(missing)
}

/// Fills as much of a field as its content covers, and leaves the rest zero.
fn fill_field(
    place: &mut [u8],
    content: PayloadContent,
    launch: &Launch,
    local_offsets: &[u32],
) -> Result<(), LaunchError> {
    let mut put = |bytes: &[u8]| {
        let len = bytes.len().min(place.len());
        place[..len].copy_from_slice(&bytes[..len]);
    };
    let mismatch = LaunchError::BadKernel("a payload field does not suit its argument");
    let range = &launch.range;
    match content {
        PayloadContent::GlobalOffset => put(bytemuck::bytes_of(&range.global_offset)),
        PayloadContent::GlobalSize => put(bytemuck::bytes_of(&range.global_size)),
        PayloadContent::LocalSize | PayloadContent::EnqueuedLocalSize => {
            put(bytemuck::bytes_of(&range.local_size));
        }
        PayloadContent::GroupCount => put(bytemuck::bytes_of(&range.group_counts())),
        PayloadContent::WorkDimensions => put(&range.dimensions.to_le_bytes()),
        PayloadContent::Value { argument: index, source_offset } => {
            match argument(launch, index)? {
                Argument::Value(bytes) => {
                    put(bytes.get(source_offset as usize..).ok_or(mismatch)?)
                }
                _ => return Err(mismatch),
            }
        }
        PayloadContent::BufferAddress { argument: index } => match argument(launch, index)? {
            Argument::Buffer(buffer) => put(&buffer.address().to_le_bytes()),
            Argument::Null => {}
            _ => return Err(mismatch),
        },
        PayloadContent::BufferSize { argument: index } => match argument(launch, index)? {
            Argument::Buffer(buffer) => put(&(buffer.size() as u64).to_le_bytes()),
            Argument::Null => {}
            _ => return Err(mismatch),
        },
        // Every surface starts at its pointer, a sub-buffer's too.
        PayloadContent::BufferOffset { .. } => {}
        PayloadContent::LocalOffset { argument: index, .. } => match argument(launch, index)? {
            Argument::Local(_) => put(&local_offsets[index as usize].to_le_bytes()),
            _ => return Err(mismatch),
        },
        PayloadContent::PrivateBase => put(&PRIVATE_BASE.to_le_bytes()),
        PayloadContent::Literal(value) => put(&value.to_le_bytes()),
        PayloadContent::PrintfBuffer => {
            put(&launch.printf_buffer.ok_or(LaunchError::NoPrintfBuffer)?.address().to_le_bytes());
        }
        _ => return Err(LaunchError::BadKernel("its payload has a field that is not supported")),
    }
    Ok(())
}

/// Work-items fill channels in the kernel's walk order.
fn local_ids(info: &KernelInfo, size: [u32; 3]) -> [Vec<u16>; 3] {
    let padded = size.iter().product::<u32>().next_multiple_of(info.simd.lanes()) as usize;
    let mut ids = [(); 3].map(|()| Vec::with_capacity(padded));
    let [fast, middle, slow] = info.walk_order.dimensions().map(|axis| axis as usize);
    for plane in 0..size[slow] as u16 {
        for row in 0..size[middle] as u16 {
            let columns = 0..size[fast] as u16;
            ids[middle].extend(columns.clone().map(|_| row));
            ids[slow].extend(columns.clone().map(|_| plane));
            ids[fast].extend(columns);
        }
    }
    ids.iter_mut().for_each(|axis| axis.resize(padded, 0));
    ids
}
