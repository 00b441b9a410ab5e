//! What the payload of a known kernel says of its launch.

use gen_isa::{
    ArgumentInfo, ArgumentKind, KernelInfo, PayloadContent, PayloadField, Surface, Walker,
};
use gen_sim::{
    Argument, Buffer, Coordinates, Extent, Launch, Memory, NdRange, Notes, Object, SurfaceState,
};
use genlab_report::Advice;

use crate::memory::ADDRESS_BITS;
use crate::streamer::Walk;

/// Where the driver has put a byte of the cross-thread data.
#[derive(Clone, Copy)]
enum Place {
    Payload { part: usize, offset: usize },
    Indirect { offset: usize },
}

fn place(walk: &Walk, info: &KernelInfo, offset: u32) -> Option<Place> {
    Some(match (info.isa.walker(), offset.checked_sub(info.inline_bytes)) {
        (Walker::Compute, Some(rest)) => {
            Place::Indirect { offset: (info.implicit_argument_bytes() + rest) as usize }
        }
        _ => Place::Payload {
            part: walk.payload.iter().position(|it| !it.is_per_thread)?,
            offset: offset as usize,
        },
    })
}

fn byte_at(walk: &Walk, info: &KernelInfo, offset: u32) -> Option<u8> {
    match place(walk, info, offset)? {
        Place::Payload { part, offset } => walk.payload[part].bytes.get(offset).copied(),
        Place::Indirect { offset } => walk.indirect_data.get(offset).copied(),
    }
}

/// The first bytes of a field.
fn read<const N: usize>(walk: &Walk, info: &KernelInfo, field: &PayloadField) -> Option<[u8; N]> {
    let mut bytes = [0; N];
    for (byte, offset) in bytes.iter_mut().zip(field.offset..field.offset + field.bytes) {
        *byte = byte_at(walk, info, offset)?;
    }
    Some(bytes)
}

fn write(walk: &mut Walk, info: &KernelInfo, field: &PayloadField, bytes: &[u8]) {
    for (&byte, offset) in bytes.iter().zip(field.offset..field.offset + field.bytes) {
        let target = place(walk, info, offset).and_then(|place| match place {
            Place::Payload { part, offset } => walk.payload[part].bytes.get_mut(offset),
            Place::Indirect { offset } => walk.indirect_data.get_mut(offset),
        });
        target.into_iter().for_each(|target| *target = byte);
    }
}

fn value<const N: usize>(
    walk: &Walk,
    info: &KernelInfo,
    is_wanted: impl Fn(PayloadContent) -> bool,
) -> Option<[u8; N]> {
    read(walk, info, info.payload.iter().find(|field| is_wanted(field.content))?)
}

/// Gives the walk the shape of its groups and its offset, by which reports name a work-item, and the
/// simulator's private memory, which has bounds for each thread.
pub(super) fn adapt(walk: &mut Walk, info: &KernelInfo) {
    let triple = |walk: &Walk, content| {
        value::<12>(walk, info, |it| it == content).map(bytemuck::cast::<_, [u32; 3]>)
    };
    let size =
        triple(walk, PayloadContent::LocalSize).or(triple(walk, PayloadContent::EnqueuedLocalSize));
    let is_of_this_group = |size: &[u32; 3]| {
        size.iter().fold(1_u32, |all, &it| all.saturating_mul(it)) == walk.grid.group_items()
    };
    let is_one_row = walk.grid.group_size[0] == walk.grid.group_items();
    if let Some(size) =
        size.or(info.required_group_size).filter(|size| is_one_row && is_of_this_group(size))
    {
        (walk.grid.group_size, walk.grid.walk_order) = (size, info.walk_order);
    }
    walk.grid.offset = triple(walk, PayloadContent::GlobalOffset).unwrap_or_default();
    walk.scratch_bytes = walk.scratch_bytes.min(info.scratch_bytes);
    for field in info.payload.iter().filter(|field| field.content == PayloadContent::PrivateBase) {
        write(walk, info, field, &Memory::PRIVATE_BASE.to_le_bytes());
    }
}

/// Names the buffers and the parts of local memory.
pub(super) fn describe<'a>(
    notes: &mut Notes<'a>,
    walk: &Walk,
    (info, advice): (&'a KernelInfo, &'a Advice),
    (memory, table): (&Memory, &[SurfaceState]),
) {
    let pointee =
        |content| memory.buffer_at(u64::from_le_bytes(value(walk, info, |it| it == content)?));
    notes.printed = pointee(PayloadContent::PrintfBuffer);

    let may_clamp =
        advice.may_clamp_loads || info.arguments.iter().any(|it| it.kind == ArgumentKind::Sampler);
    notes.coordinates = if may_clamp { Coordinates::LoadsMayClamp } else { Coordinates::Checked };

    let local_start = |argument| {
        let is_its =
            |it| matches!(it, PayloadContent::LocalOffset { argument: own, .. } if own == argument);
        let base = if info.has_absolute_local_offsets { 0 } else { info.local_bytes };
        value(walk, info, is_its).map(|offset| base.saturating_add(u32::from_le_bytes(offset)))
    };
    let local_starts: Vec<_> = (0..info.arguments.len() as u32).map(local_start).collect();
    // An argument's size is not in the payload, so it reaches to the next one.
    let local_extent = |start: u32| {
        let later = local_starts.iter().flatten().copied().filter(|&other| other > start);
        Extent::Local(start..later.min().unwrap_or(walk.local_bytes))
    };
    if info.local_bytes > 0 {
        notes.objects.push(Object {
            name: None,
            extent: Extent::Local(0..info.local_bytes),
            surface: None,
            padding: &[],
        });
    }

    for (argument, declared) in (0..).zip(&info.arguments) {
        let content = PayloadContent::BufferAddress { argument };
        let bound = info.bindings.iter().find(|it| it.argument == argument).map(|it| it.index);
        let handle = info
            .bindless
            .iter()
            .find(|it| it.content == content)
            .and_then(|it| read(walk, info, it));
        let bindless =
            handle.map(|handle| Surface::Bindless(0).with_state_at(u32::from_le_bytes(handle)));
        let behind_table = || match table.get(usize::from(bound?))? {
            SurfaceState::Buffer(part) => memory.buffer_at(part.address()),
            SurfaceState::Image(image) => Some(image.buffer),
            SurfaceState::Null | SurfaceState::Span(_) | SurfaceState::Unsupported(_) => None,
        };
        let extent = match declared.kind {
            ArgumentKind::Value | ArgumentKind::Sampler => None,
            // A bindless one has only its name.
            ArgumentKind::Image(..) => {
                Some(behind_table().map_or(Extent::Value(&[]), Extent::Buffer))
            }
            ArgumentKind::Local => local_starts[argument as usize].map(local_extent),
            ArgumentKind::GlobalBuffer | ArgumentKind::ConstantBuffer => {
                let buffer: Option<Buffer> = pointee(content).or_else(behind_table);
                Some(buffer.map_or(Extent::Null, Extent::Buffer))
            }
        };
        notes.objects.extend(extent.map(|extent| Object {
            name: Some((argument, &declared.name)),
            extent,
            surface: bound.map(Surface::Bound).or(bindless),
            padding: advice.padding.get(argument as usize).map_or(&[], Vec::as_slice),
        }));
    }
}

/// The launch as the application asked for it, after [`describe`]. It is `None` if the kernel takes an
/// image or a sampler, or if the driver has cut the launch into several walks.
pub(super) fn launch(
    walk: &Walk,
    (info, advice): (&KernelInfo, &Advice),
    (notes, table): (&Notes, &[SurfaceState]),
) -> Option<Launch> {
    let (grid, number) =
        (&walk.grid, |content| value(walk, info, |it| it == content).map(u64::from_le_bytes));
    let global_size = [0, 1, 2].map(|axis| grid.groups[axis].saturating_mul(grid.group_size[axis]));
    let told = value::<12>(walk, info, |it| it == PayloadContent::GlobalSize).map(bytemuck::cast);
    if grid.first_group != [0; 3] || told.is_some_and(|told: [u32; 3]| told != global_size) {
        return None;
    }
    let mut range = NdRange::new(global_size, grid.group_size);
    range.global_offset = grid.offset;
    range.dimensions = number(PayloadContent::WorkDimensions).map_or(3, |it| it as u32);

    let mut wholes = Vec::new();
    let argument = |(argument, declared): (u32, &ArgumentInfo)| {
        let object =
            notes.objects.iter().find(|it| it.name.is_some_and(|(own, _)| own == argument));
        // The compiler drops from the payload what the code does not need.
        Some(match (declared.kind, object.map(|object| (&object.extent, object.surface))) {
            (ArgumentKind::Image(..) | ArgumentKind::Sampler, _) => return None,
            (ArgumentKind::Value, _) => {
                let mut bytes = vec![0; declared.bytes as usize];
                for field in &info.payload {
                    let PayloadContent::Value { argument: own, source_offset } = field.content
                    else {
                        continue;
                    };
                    let own =
                        bytes.iter_mut().skip(source_offset as usize).filter(|_| own == argument);
                    for (byte, offset) in own.zip(field.offset..field.offset + field.bytes) {
                        *byte = byte_at(walk, info, offset)?;
                    }
                }
                Argument::Value(bytes)
            }
            (_, Some((Extent::Local(bytes), _))) => Argument::Local(bytes.len() as u32),
            (_, Some((&Extent::Buffer(whole), surface))) => {
                let bound = || match (surface?, number(PayloadContent::BufferOffset { argument })) {
                    (Surface::Bound(index), offset) => match table.get(usize::from(index))? {
                        SurfaceState::Buffer(part) => Some(part.address() + offset.unwrap_or(0)),
                        _ => None,
                    },
                    _ => None,
                };
                let address = number(PayloadContent::BufferAddress { argument }).or_else(bound)?;
                let offset =
                    (address & !(u64::MAX << ADDRESS_BITS)).checked_sub(whole.address())? as usize;
                wholes.push(whole);
                Argument::Buffer(whole.slice(offset, whole.size().checked_sub(offset)?)?)
            }
            _ if number(PayloadContent::BufferAddress { argument }) == Some(0) => Argument::Null,
            _ => return None,
        })
    };
    let arguments = (0..).zip(&info.arguments).map(argument).collect::<Option<_>>()?;
    let mut launch = Launch::new(range, arguments);
    (launch.wholes, launch.padding) = (wholes, advice.padding.clone());
    Some(launch)
}
