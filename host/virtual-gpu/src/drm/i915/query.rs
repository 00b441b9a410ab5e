//! What `i915` says of the GPU.

use bytemuck::{Zeroable, bytes_of, cast_slice};
use nix::errno::Errno;

use crate::drm::call::{Answer, Pointer, arguments};
use crate::drm::{Drm, mask};

/// Each `I915_PARAM_HAS_*` that is true: GEM, EXECBUF2, BLT, RELAXED_FENCING, RELAXED_DELTA, GEN7_SOL_RESET,
/// WAIT_TIMEOUT, EXEC_NO_RELOC, EXEC_HANDLE_LUT, EXEC_SOFTPIN, EXEC_ASYNC, EXEC_FENCE, EXEC_CAPTURE,
/// EXEC_BATCH_FIRST, EXEC_FENCE_ARRAY, EXEC_TIMELINE_FENCES and USERPTR_PROBE.
const HAS: [u32; 17] = [5, 9, 11, 12, 15, 16, 19, 25, 26, 37, 43, 44, 45, 48, 49, 55, 56];

arguments! {
    struct GetParameter { name: u32, pad: u32, value: Pointer }
    struct Query { count: u32, flags: u32, items: Pointer }
    struct Item { id: u64, length: i32, flags: u32, data: Pointer }
    struct EngineInfo { class: u16, instance: u16, rest: [u32; 13] }
    struct Region { class: u16, instance: u16, pad: u32, sizes: [u64; 4], rest: [u64; 6] }
}

impl Drm {
    pub(super) fn get_parameter(&self, parameter: &mut GetParameter) -> Answer {
        let model = self.model;
        let value: u32 = match parameter.name {
            name if HAS.contains(&name) => 1,
            4 => model.id.into(),
            32 => model.revision.into(),
            33 => model.subslices,
            34 => model.eus(),
            51 | 57 => model.timestamp_hz,
            // HAS_LLC.
            17 => model.board.is_none().into(),
            // HAS_ALIASING_PPGTT: each context has page tables of its own.
            18 => 2,
            // MMAP_VERSION and MMAP_GTT_VERSION.
            30 => 1,
            40 => 4,
            // HAS_SCHEDULER, with priorities and preemption.
            41 => 0b111,
            // HAS_CONTEXT_ISOLATION, for each class of engine.
            50 => model.engines.iter().map(|&class| 1 << class as u32).sum(),
            // The video engines, CMD_PARSER_VERSION, and pooled EUs.
            10 | 22 | 31 | 28 | 38 | 39 => 0,
            _ => return Err(Errno::EINVAL.into()),
        };
        parameter.value.write_all(&[value])
    }

    /// A caller first asks for an item's length, and then for its data.
    pub(super) fn query_items(&self, query: &mut Query) -> Answer {
        let mut items: Vec<Item> = query.items.read_all(query.count as usize)?;
        for item in &mut items {
            item.length = match self.item(item.id) {
                Some(data) if item.length == 0 => data.len() as i32,
                Some(data) if item.length as usize >= data.len() => {
                    item.data.write_all(&data).map(|()| data.len() as i32)?
                }
                _ => -(Errno::EINVAL as i32),
            };
        }
        query.items.write_all(&items)
    }

    fn item(&self, id: u64) -> Option<Vec<u8>> {
        let list =
            |count: usize, entries: &[u8]| [bytes_of(&[count as u32, 0, 0, 0]), entries].concat();
        match id {
            1 => Some(self.topology()),
            2 => {
                let info = |&class| EngineInfo { class: class as u16, ..Zeroable::zeroed() };
                let engines: Vec<_> = self.model.engines.iter().map(info).collect();
                Some(list(engines.len(), cast_slice(&engines)))
            }
            4 => {
                let region =
                    |(class, size)| Region { class, sizes: [size; 4], ..Zeroable::zeroed() };
                let regions: Vec<_> = (0..).zip(self.memory_sizes()).map(region).collect();
                Some(list(regions.len(), cast_slice(&regions)))
            }
            5 => Some(cast_slice(&self.model.configuration()?).into()),
            // The subslices that can draw.
            6 => self.model.board.as_ref().map(|_| self.topology()),
            _ => None,
        }
    }

    /// The kernel shows the later GPUs as one slice, and the earlier ones here have one.
    fn topology(&self) -> Vec<u8> {
        let (subslices, eus) = (self.model.subslices, self.model.eus_per_subslice);
        let [subslice_stride, eu_stride] = [subslices, eus].map(|count| count.div_ceil(8));
        let header = [0, 1, subslices, eus, 1, subslice_stride, 1 + subslice_stride, eu_stride];
        let of_eus = (0..subslices).flat_map(|_| mask(eus, eu_stride as usize));
        let masks = mask(1, 1).chain(mask(subslices, subslice_stride as usize)).chain(of_eus);
        header.into_iter().flat_map(|field| (field as u16).to_le_bytes()).chain(masks).collect()
    }
}
