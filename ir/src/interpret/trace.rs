//! What a run can tell an onlooker.

use crate::{Inst, Site};

/// Something that one work-item did.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Event<'k> {
    /// What happened.
    pub kind: EventKind,
    /// The instruction.
    pub inst: &'k Inst,
    /// Where that is.
    pub site: Site,
    /// The work-item's global id.
    pub work_item: [u32; 3],
    /// Its group's id.
    pub group: [u32; 3],
    /// Its position in the group, counted along x first.
    pub item: u32,
    /// How many barriers the group has passed.
    pub barriers: u32,
}

/// What an [`Event`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the variants describe their fields")]
pub enum EventKind {
    /// A load, store or atomic touched `bytes` bytes from `offset` on.
    Access { region: Region, offset: usize, bytes: usize },
    /// A store or a bitcast showed the bits of a NaN, which are unspecified.
    NanBits,
}

/// Memory that work-items share.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Region {
    /// The buffer of the parameter at this position.
    Buffer(usize),
    /// One of the group's local arrays.
    Local(usize),
}

pub(super) type Onlooker<'o> = &'o mut dyn FnMut(Event<'_>);
