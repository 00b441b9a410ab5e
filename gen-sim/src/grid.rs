//! The work-items of a dispatch, and their ids.

use gen_isa::{SimdWidth, WalkOrder};

/// How many work-items there are, and which channel of which thread runs each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid {
    /// Work-groups in each dimension. They count x fastest.
    pub groups: [u32; 3],
    /// The id of the first of them.
    pub first_group: [u32; 3],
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

    /// One dimension of the id of each work-item of a group, as words, padded to whole threads.
    pub fn local_ids(&self, axis: u32) -> Vec<u8> {
        let faster = self.walk_order.dimensions().into_iter().take_while(|&other| other != axis);
        let repeats: u32 = faster.map(|other| self.group_size[other as usize]).product();
        let ids = (0..self.group_size[axis as usize] as u16).cycle();
        let mut words = vec![0; 2 * (self.group_threads() * self.simd.lanes()) as usize];
        let items = &mut words.as_chunks_mut().0[..self.group_items() as usize];
        items
            .chunks_mut(repeats as usize)
            .zip(ids)
            .for_each(|(run, id)| run.fill(id.to_le_bytes()));
        words
    }

    /// The id of the group at a position.
    pub(crate) fn group_id(&self, position: u64) -> [u32; 3] {
        let [width, height, _] = self.groups.map(u64::from);
        let id = [position % width, position / width % height, position / width / height];
        std::array::from_fn(|axis| self.first_group[axis].wrapping_add(id[axis] as u32))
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
