//! The implicit arguments: what a function on the stack is told of its launch, since it has no payload.

use bytemuck::{Pod, Zeroable};
use gen_isa::SimdWidth;

use super::launch::Launch;

/// In the table of local ids, a thread has room for at least this many in each dimension.
pub(super) const FEWEST_IDS: u32 = 16;

/// Version 1 of Intel's layout, of which version 0 is the start.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct ImplicitArguments {
    bytes: u8,
    version: u8,
    dimensions: u8,
    lanes: u8,
    local_size: [u32; 3],
    global_size: [u64; 3],
    printf_buffer: u64,
    global_offset: [u64; 3],
    local_ids: u64,
    group_counts: [u32; 3],
    padding: u32,
    /// For ray tracing, assertions, scratch memory and barriers between groups.
    absent_buffers: [u64; 4],
    enqueued_local_size: [u32; 3],
    end_padding: u32,
}

/// Puts them at the start of `data`. `local_ids` is the address of that table.
pub(super) fn write(data: &mut [u8], launch: &Launch, simd: SimdWidth, local_ids: u64) {
    let range = launch.range;
    let arguments = ImplicitArguments {
        bytes: std::mem::offset_of!(ImplicitArguments, end_padding) as u8,
        version: 1,
        dimensions: range.dimensions as u8,
        lanes: simd.lanes() as u8,
        local_size: range.local_size,
        global_size: range.global_size.map(u64::from),
        printf_buffer: launch.printf_buffer.map_or(0, |buffer| buffer.address()),
        global_offset: range.global_offset.map(u64::from),
        local_ids,
        group_counts: range.group_counts(),
        enqueued_local_size: range.local_size,
        ..Zeroable::zeroed()
    };
    data[..size_of::<ImplicitArguments>()].copy_from_slice(bytemuck::bytes_of(&arguments));
}
