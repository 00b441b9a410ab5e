//! What `xe` says of the GPU.

use bytemuck::{Pod, Zeroable, bytes_of, cast_slice};
use nix::errno::Errno;

use crate::drm::call::{Answer, Pointer, arguments};
use crate::drm::{Drm, clock, mask};
use crate::memory::ADDRESS_BITS;

const HAS_VRAM: u64 = 1;
const PAGE_BYTES: u32 = 1 << 16;
const HIGHEST_PRIORITY: u64 = 1;
const ENGINE_CYCLES: u32 = 6;
const FIRMWARE_VERSION: u32 = 7;

arguments! {
    struct Query { extensions: u64, id: u32, size: u32, data: Pointer }
    struct EngineInfo { class: u16, rest: [u16; 15] }
    struct Region { class: u16, instance: u16, page_bytes: u32, sizes: [u64; 4], reserved: [u64; 6] }
    struct Tile {
        ids: [u16; 6], timestamp_hz: u32, near_regions: u64, far_regions: u64, version: [u16; 3], pad: u16,
        reserved: [u64; 7],
    }
    struct Cycles { engine: u64, clock: i32, width: u32, cycles: u64, host_time: u64, host_delta: u64 }
}

fn list<T: Pod>(entries: &[T]) -> Vec<u8> {
    [bytes_of(&(entries.len() as u64)), cast_slice(entries)].concat()
}

impl Drm {
    /// A caller first asks for the size, and then for the data.
    pub(super) fn query_device(&self, query: &mut Query) -> Answer {
        let mut data = self.describe(query.id).ok_or(Errno::EINVAL)?;
        match std::mem::replace(&mut query.size, data.len() as u32) {
            0 => return Ok(()),
            size if size != query.size => return Err(Errno::EINVAL.into()),
            _ => {}
        }
        if query.id == ENGINE_CYCLES {
            let asked: Cycles = query.data.read()?;
            let (cycles, host_time) = (self.timestamp(), clock(asked.clock)?);
            data =
                bytes_of(&Cycles { width: 64, cycles, host_time, host_delta: 0, ..asked }).into();
        }
        query.data.write_all(&data)
    }

    fn describe(&self, id: u32) -> Option<Vec<u8>> {
        let (model, board) = (self.model, self.model.board.as_ref()?);
        Some(match id {
            0 => {
                let info = |&class| EngineInfo { class: class as u16, rest: [0; 15] };
                list(&Vec::from_iter(model.engines.iter().map(info)))
            }
            1 => {
                let region = |(class, size)| {
                    let (page_bytes, visible) =
                        if class == 0 { (1 << 12, 0) } else { (PAGE_BYTES, size) };
                    Region {
                        class,
                        instance: class,
                        page_bytes,
                        sizes: [size, 0, visible, 0],
                        reserved: [0; 6],
                    }
                };
                list(&Vec::from_iter((0..).zip(self.memory_sizes()).map(region)))
            }
            2 => {
                let id = u64::from(model.revision) << 16 | u64::from(model.id);
                list(&[id, HAS_VRAM, PAGE_BYTES.into(), ADDRESS_BITS.into(), HIGHEST_PRIORITY])
            }
            3 => list(&[Tile {
                timestamp_hz: model.timestamp_hz,
                near_regions: 0b10,
                far_regions: 0b01,
                version: board.version,
                ..Zeroable::zeroed()
            }]),
            4 => cast_slice(&model.configuration()?).into(),
            5 => {
                // The subslices that draw and those that compute, the banks of L3, and each subslice's EUs.
                let counts = [
                    (1, model.subslices),
                    (2, model.subslices),
                    (3, board.l3_banks),
                    (5, model.eus_per_subslice),
                ];
                let entry = |(kind, count): (u32, u32)| {
                    [kind << 16, 8].into_iter().flat_map(u32::to_le_bytes).chain(mask(count, 8))
                };
                counts.into_iter().flat_map(entry).collect()
            }
            ENGINE_CYCLES => bytes_of(&Cycles::zeroed()).into(),
            FIRMWARE_VERSION => bytes_of(&[0_u32, 0, 1, 13, 4, 0, 0, 0]).into(),
            _ => return None,
        })
    }
}
