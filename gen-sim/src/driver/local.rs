//! Where the local arguments of a launch go.

use gen_isa::{Grf, KernelInfo, PayloadContent, PayloadField};

use super::launch::{Argument, Launch};
use crate::{Checks, DeviceCode, LaunchError};

/// What the sanitizer leaves before each local argument, so that an overrun does not land in the next.
const GAP_BYTES: u32 = 256;

pub(super) struct LocalLayout {
    /// The place in local memory from which the kernel counts the offsets of its local arguments.
    origin: u32,
    /// By argument, its distance from there. It is empty if none is local.
    offsets: Vec<u32>,
    /// The size of all local memory.
    pub bytes: u32,
}

impl LocalLayout {
    pub fn new(info: &KernelInfo, launch: &Launch, code: &DeviceCode) -> Result<Self, LaunchError> {
        let place = |gap, pinned| Self::place(info, &launch.arguments, gap, pinned);
        if !launch.arguments.iter().any(|argument| matches!(argument, Argument::Local(_))) {
            Ok(Self { origin: 0, offsets: Vec::new(), bytes: info.local_bytes })
        } else if launch.checks == Checks::Sanitize {
            place(GAP_BYTES, pinned_argument(info, launch, code)).or_else(|_| place(0, None))
        } else {
            place(0, None)
        }
    }

    /// What the payload says of a local argument.
    pub fn offset(&self, argument: u32) -> u32 {
        self.offsets[argument as usize]
    }

    /// Its address in local memory.
    pub fn start(&self, argument: u32) -> u32 {
        self.origin + self.offset(argument)
    }

    fn place(
        info: &KernelInfo,
        arguments: &[Argument],
        gap: u32,
        pinned: Option<u32>,
    ) -> Result<Self, LaunchError> {
        let mut offsets = vec![0; arguments.len()];
        let origin = if info.has_absolute_local_offsets { 0 } else { info.local_bytes };
        let mut end = u64::from(info.local_bytes - origin);
        let others = (0..arguments.len() as u32).filter(|&index| Some(index) != pinned);
        for index in pinned.into_iter().chain(others) {
            let Argument::Local(bytes) = arguments[index as usize] else { continue };
            let alignment = offset_fields(info, index).next().map_or(1, |(_, alignment)| alignment);
            let is_first = (origin, end) == (0, 0) || Some(index) == pinned;
            end += if is_first { 0 } else { gap.into() };
            let offset = end.next_multiple_of(alignment.max(1).into());
            offsets[index as usize] = offset as u32;
            end = offset + u64::from(bytes);
        }
        let (bytes, limit) = (u64::from(origin) + end, info.isa.max_local_bytes());
        if bytes > limit.into() {
            return Err(LaunchError::LocalMemory { bytes, limit });
        }
        Ok(Self { origin, offsets, bytes: bytes as u32 })
    }
}

/// The fields that hold the offset of a local argument, each with the alignment that it asks for.
fn offset_fields(info: &KernelInfo, index: u32) -> impl Iterator<Item = (&PayloadField, u32)> {
    info.payload.iter().filter_map(move |field| match field.content {
        PayloadContent::LocalOffset { argument, alignment } if argument == index => {
            Some((field, alignment))
        }
        _ => None,
    })
}

/// The local argument that must come first, with no gap before it.
///
/// Intel's compiler takes the first one that the kernel uses to start at the origin, and ignores its
/// offset. It is among those whose offsets are not read, and the largest has room for it.
fn pinned_argument(info: &KernelInfo, launch: &Launch, code: &DeviceCode) -> Option<u32> {
    // What follows the inline data starts a register.
    let place = |offset: u32| match offset.checked_sub(info.inline_bytes) {
        Some(rest) => (info.inline_bytes.div_ceil(info.isa.grf_bytes()), rest),
        None => (0, offset),
    };
    let is_placed = |index| {
        offset_fields(info, index).any(|(field, _)| {
            let (register, offset) = place(field.offset);
            code.reads_payload(Grf(info.cross_thread_register() + register), offset, field.bytes)
        })
    };
    let sizes = (0..).zip(&launch.arguments).filter_map(|(index, argument)| match *argument {
        Argument::Local(bytes) if !is_placed(index) => Some((index, bytes)),
        _ => None,
    });
    sizes.min_by_key(|&(_, bytes)| std::cmp::Reverse(bytes)).map(|(index, _)| index)
}
