//! r0: what the hardware tells a thread about itself.

use gen_isa::{Surface, Walker};

/// The dwords that hold the work-group's id.
const GROUP_ID_DWORDS: [usize; 3] = [1, 6, 7];
/// The dword that describes the work-group's barrier. A barrier message has it in the same place.
pub(crate) const BARRIER_DWORD: u32 = 2;
/// The dword that says where the thread's scratch memory is. A header has it in the same place.
pub(crate) const SCRATCH_DWORD: u32 = 5;
/// The bits of that dword that do.
pub(crate) const SCRATCH_ADDRESS_BITS: u32 = !0x3FF;
/// The dword that says where the samplers are. A header has it in the same place.
pub(crate) const SAMPLER_DWORD: u32 = 3;
const INDIRECT_DATA_DWORD: usize = 0;
const THREAD_DWORD: usize = 4;

// None of these is zero, so that code which forgets one is caught.
pub(super) const BARRIER_ID: u32 = 0x0100_0000;
pub(super) const INDIRECT_DATA_OFFSET: u32 = 0x1000;
/// The address of the first thread's scratch memory, and the distance to the next one's. The gaps
/// keep an overrun from being taken for another thread's address.
pub(super) const FIRST_SCRATCH: u32 = 4 << 20;
/// The entry of the scratch surface. Its dword holds the offset of that entry, shifted up by four.
pub(super) const SCRATCH_STATE: u32 = (FIRST_SCRATCH >> 4) / Surface::STATE_BYTES;

/// The surface whose state is at an offset in its heap. That of scratch memory has others too.
#[inline(always)]
pub(crate) fn surface_at(surface: Surface, offset: u32) -> Surface {
    match surface.with_state_at(offset) {
        Surface::Scratch(entry) if entry != SCRATCH_STATE => {
            Surface::Bindless(entry | crate::Heap::AMONG_BOUND)
        }
        other => other,
    }
}

/// r0 of thread `index`, out of the `threads` of a work-group.
pub(crate) fn header(walker: Walker, group_id: [u32; 3], index: u32, threads: u32) -> [u32; 8] {
    let mut r0 = [0; 8];
    for (dword, id) in GROUP_ID_DWORDS.into_iter().zip(group_id) {
        r0[dword] = id;
    }
    let (barrier, scratch) = match walker {
        Walker::Gpgpu => (BARRIER_ID, (index + 1) * FIRST_SCRATCH),
        Walker::Compute => {
            (r0[INDIRECT_DATA_DWORD], r0[THREAD_DWORD]) = (INDIRECT_DATA_OFFSET, index);
            (threads << 24 | index, FIRST_SCRATCH)
        }
    };
    r0[BARRIER_DWORD as usize] = barrier;
    r0[SCRATCH_DWORD as usize] = scratch | index;
    r0
}
