//! The work-items of a dispatch, and their ids.

use gen_isa::{SimdWidth, WalkOrder};

/// How many work-items there are, and which channel of which thread runs each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid {
    /// Work-groups in each dimension. They count x fastest.
    pub groups: [u32; 3],
    /// Work-items of a group in each dimension.
    pub group_size: [u32; 3],
    /// The global id of the first work-item.
    pub offset: [u32; 3],
    /// Work-items in a thread.
    pub simd: SimdWidth,
    /// The order in which a group's work-items fill its threads.
    pub walk_order: WalkOrder,
}

/// A place in a grid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WorkItem {
    /// The id of its work-group.
    pub group: [u32; 3],
    /// Its id within that group.
    pub local: [u32; 3],
    /// Its global id, with the grid's offset.
    pub global: [u64; 3],
}

impl Grid {
    /// Work-items in a group.
    pub fn group_items(&self) -> u32 {
        self.group_size.iter().product()
    }

    /// Threads in a group.
    pub fn group_threads(&self) -> u32 {
        self.group_items().div_ceil(self.simd.lanes())
    }

    /// The id of the group at a position.
    pub(crate) fn group_id(&self, position: u64) -> [u32; 3] {
        let [width, height, _] = self.groups.map(u64::from);
        [position % width, position / width % height, position / width / height].map(|id| id as u32)
    }

    /// The work-item at a position in the group at a position.
    pub(crate) fn work_item(&self, group: u64, item: u32) -> WorkItem {
        let group = self.group_id(group);
        let local = self.walk_order.local_id(item, self.group_size);
        let global = std::array::from_fn(|axis| {
            u64::from(group[axis]) * u64::from(self.group_size[axis])
                + u64::from(local[axis])
                + u64::from(self.offset[axis])
        });
        WorkItem { group, local, global }
    }
}
