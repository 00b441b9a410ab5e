//! The work-items of a launch, and their ids.

use gen_isa::WalkOrder;

use crate::WorkItem;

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

    pub(crate) fn group_size(&self) -> u32 {
        self.local_size.iter().product()
    }

    /// The work-item at a position in the group at a position. Groups count x fastest.
    pub(crate) fn work_item(&self, group: u64, item: u32, order: WalkOrder) -> WorkItem {
        let group = unflatten(group, self.group_counts());
        let local = order.local_id(item, self.local_size);
        let global = std::array::from_fn(|axis| {
            let id = group[axis] * self.local_size[axis] + local[axis];
            u64::from(id) + u64::from(self.global_offset[axis])
        });
        WorkItem { group, local, global }
    }
}

/// The id of the thing at a position in a box of this size.
pub(crate) fn unflatten(position: u64, size: [u32; 3]) -> [u32; 3] {
    let [width, height, _] = size.map(u64::from);
    [position % width, position / width % height, position / width / height].map(|id| id as u32)
}
