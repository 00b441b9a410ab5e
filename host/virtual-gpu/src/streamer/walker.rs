//! The commands that start threads. Both kinds become one [`Walk`].

use std::sync::Arc;

use gen_isa::{Grf, Isa, SimdWidth, WalkOrder};
use gen_sim::{Grid, Payload};

use super::stores::{WRITE_IMMEDIATE, WRITE_TIMESTAMP};
use super::{Bases, BindingTable, Fields, Machine, Streamer};
use crate::memory::AddressSpace;
use crate::stop::Stop;

/// By the code in an interface descriptor.
const LOCAL_KIB: [u32; 12] = [0, 1, 2, 4, 8, 16, 32, 64, 24, 48, 96, 128];
const WALK_ORDERS: [[u32; 3]; 6] =
    [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]];
/// What follows the interface descriptor in `COMPUTE_WALKER`, and then what follows that.
const POST_SYNC: usize = 8;
const INLINE_DATA: usize = POST_SYNC + 5;

/// A dispatch as the hardware is told of it: by addresses.
pub(crate) struct Walk {
    /// With as many registers as its threads get.
    pub isa: Isa,
    pub bases: Bases,
    /// The offset of the first instruction in its heap.
    pub entry: u32,
    /// A group is one row of work-items, unless the walker makes their ids.
    pub grid: Grid,
    pub payload: Vec<Payload>,
    pub indirect_data: Vec<u8>,
    pub table: BindingTable,
    pub sampler_table: u32,
    pub local_bytes: u32,
    pub scratch_bytes: u32,
    pub uses_barrier: bool,
}

/// What the two walkers say alike, each in its own places.
struct Threads<'a> {
    descriptor: Fields<'a>,
    /// The dword of the descriptor that describes a group.
    group_dword: usize,
    width_code: u32,
    /// The channels of a group's last thread.
    last_mask: u32,
    first_group: [u32; 3],
    end_group: [u32; 3],
}

impl Streamer {
    pub(super) fn gpgpu_walker(
        &mut self,
        fields: Fields,
        space: &Arc<AddressSpace>,
        machine: &mut dyn Machine,
    ) -> Result<(), Stop> {
        let descriptor = self.state.descriptors.get(fields.bits(1, 0..=5) as usize);
        let descriptor =
            *descriptor.ok_or(Stop::Malformed("no such interface descriptor was loaded"))?;
        let descriptor = Fields(&descriptor);
        let threads = Threads {
            descriptor,
            group_dword: 6,
            width_code: fields.bits(4, 30..=31),
            last_mask: fields.dword(13),
            first_group: [5, 8, 11].map(|dword| fields.dword(dword)),
            end_group: self.end_group(fields, [7, 10, 12]),
        };
        let mut walk = self.walk(&threads, space, machine.isa())?;

        // In memory, what all threads share comes first, and then each thread's own.
        let (shared, own) = (descriptor.bits(7, 0..=7), descriptor.bits(5, 16..=31));
        let bytes = |registers: u32| (registers * walk.isa.grf_bytes()) as usize;
        let len = bytes(shared + own * walk.grid.group_threads());
        let (mut data, [shared_at, own_at]) = match fields.bits(2, 0..=16) {
            0 => (self.state.constants.clone(), [1, 1 + shared]),
            _ => {
                let start = self.state.bases.indirect + u64::from(fields.offset(3, 6..=31));
                (space.read_bytes(start, len)?, [1 + own, 1])
            }
        };
        if data.len() < len {
            return Err(Stop::Malformed("fewer constants were loaded than the threads read"));
        }
        data.truncate(len);
        let own_data = data.split_off(bytes(shared));
        walk.payload = vec![
            Payload { register: Grf(shared_at as _), bytes: data, is_per_thread: false },
            Payload { register: Grf(own_at as _), bytes: own_data, is_per_thread: true },
        ];
        self.launch(walk, space, machine)
    }

    pub(super) fn compute_walker(
        &mut self,
        fields: Fields,
        space: &Arc<AddressSpace>,
        machine: &mut dyn Machine,
    ) -> Result<(), Stop> {
        self.compute(fields, self.end_group(fields, [7, 8, 9]), space, machine)
    }

    /// A compute walker for each triple of group counts in memory.
    pub(super) fn indirect_dispatch(
        &mut self,
        fields: Fields,
        space: &Arc<AddressSpace>,
        machine: &mut dyn Machine,
    ) -> Result<(), Stop> {
        let count = if fields.flag(2, 0) { space.read(fields.address(2, 4))? } else { u32::MAX };
        for index in 0..u64::from(fields.dword(1).min(count)) {
            let counts: [u32; 3] = space.read(fields.address(4, 4) + 12 * index)?;
            self.compute(fields.from(5), counts, space, machine)?;
        }
        Ok(())
    }

    fn end_group(&self, fields: Fields, dwords: [usize; 3]) -> [u32; 3] {
        if fields.flag(0, 10) {
            self.registers.group_counts()
        } else {
            dwords.map(|it| fields.dword(it))
        }
    }

    fn compute(
        &mut self,
        fields: Fields,
        end_group: [u32; 3],
        space: &Arc<AddressSpace>,
        machine: &mut dyn Machine,
    ) -> Result<(), Stop> {
        let board = machine
            .model()
            .board
            .as_ref()
            .ok_or(Stop::Malformed("this GPU has no such command"))?;
        let descriptor = fields.from(board.descriptor_dword);
        let threads = Threads {
            descriptor,
            group_dword: 5,
            width_code: fields.bits(4, 30..=31),
            last_mask: fields.dword(5),
            first_group: [10, 11, 12].map(|dword| fields.dword(dword)),
            end_group,
        };
        let mut walk = self.walk(&threads, space, machine.isa())?;
        let next_register = if fields.flag(4, 29) { walk.make_local_ids(fields)? } else { 1 };
        if fields.flag(4, 25) {
            let bytes = bytemuck::cast_slice(descriptor.from(INLINE_DATA).0).to_vec();
            walk.payload.push(Payload {
                register: Grf(next_register as _),
                bytes,
                is_per_thread: false,
            });
        }
        let start = self.state.bases.general + u64::from(fields.offset(3, 6..=31));
        walk.indirect_data = space.read_bytes(start, fields.bits(2, 0..=16) as usize)?;

        let started = machine.timestamp();
        self.launch(walk, space, machine)?;
        let (post_sync, ended) = (descriptor.from(POST_SYNC), machine.timestamp());
        match (post_sync.bits(0, 0..=1), post_sync.address(1, 1)) {
            (WRITE_IMMEDIATE, address) => space.write(address, post_sync.qword(3)),
            // The context's time and the global time, twice. A driver polls the third.
            (WRITE_TIMESTAMP, address) => [(0, started), (1, started), (3, ended), (2, ended)]
                .into_iter()
                .try_for_each(|(at, time)| {
                    let bytes = &time.to_le_bytes()[..board.timestamp_bytes];
                    space.write_bytes(address + at * bytes.len() as u64, bytes)
                }),
            _ => Ok(()),
        }
    }

    /// All but the payload.
    fn walk(&self, threads: &Threads, space: &AddressSpace, isa: Isa) -> Result<Walk, Stop> {
        let Threads {
            descriptor,
            group_dword: group,
            width_code,
            last_mask,
            first_group,
            end_group,
        } = *threads;
        let simd = SimdWidth::from_lanes(8 << width_code)
            .ok_or(Stop::Malformed("there is no such width"))?;
        let last_mask = last_mask & u32::MAX >> (32 - simd.lanes());
        if last_mask.count_ones() != last_mask.trailing_ones() {
            return Err(Stop::unimplemented("an execution mask with gaps"));
        }
        if descriptor.flag(2, 16) || descriptor.bits(group, 22..=23) != 0 {
            return Err(Stop::unimplemented("threads that start in another floating-point mode"));
        }
        let items =
            descriptor.bits(group, 0..=9).saturating_sub(1) * simd.lanes() + last_mask.count_ones();
        let local_kib = LOCAL_KIB.get(descriptor.bits(group, 16..=20) as usize);
        let state = &self.state;
        Ok(Walk {
            isa: if state.has_large_registers { isa.with_most_registers() } else { isa },
            bases: state.bases,
            entry: descriptor.offset(0, 6..=31),
            grid: Grid {
                groups: std::array::from_fn(|axis| {
                    end_group[axis].saturating_sub(first_group[axis])
                }),
                first_group,
                group_size: [items, 1, 1],
                offset: [0; 3],
                simd,
                walk_order: WalkOrder::XYZ,
            },
            payload: Vec::new(),
            indirect_data: Vec::new(),
            table: state.binding_table(descriptor.offset(4, 5..=20)),
            sampler_table: descriptor.offset(3, 5..=31),
            local_bytes: local_kib
                .ok_or(Stop::Malformed("there is no such size of local memory"))?
                << 10,
            scratch_bytes: state.scratch_bytes(space),
            uses_barrier: descriptor.flag(group, 21) || descriptor.bits(group, 28..=30) != 0,
        })
    }

    fn launch(
        &mut self,
        walk: Walk,
        space: &Arc<AddressSpace>,
        machine: &mut dyn Machine,
    ) -> Result<(), Stop> {
        let Grid { groups, group_size, .. } = walk.grid;
        if groups.contains(&0) {
            return Ok(());
        }
        let sizes = groups.into_iter().chain(group_size).map(u64::from);
        self.registers.count_invocations(sizes.fold(1, u64::wrapping_mul));
        machine.run(walk, space)
    }
}

impl Walk {
    /// Gives the first register after them.
    fn make_local_ids(&mut self, walker: Fields) -> Result<u32, Stop> {
        let size = [0..=9, 10..=19, 20..=29].map(|bits| walker.bits(6, bits) + 1);
        let order =
            WALK_ORDERS.get(walker.bits(4, 22..=24) as usize).copied().and_then(WalkOrder::new);
        let Some(order) = order.filter(|_| size.iter().product::<u32>() == self.grid.group_items())
        else {
            return Err(Stop::Malformed("the local ids do not suit the threads"));
        };
        (self.grid.group_size, self.grid.walk_order) = (size, order);
        let registers = (2 * self.grid.simd.lanes()).div_ceil(self.isa.grf_bytes());
        let axes = walker.bits(4, 26..=28).count_ones();
        self.payload.extend((0..axes).map(|axis| Payload {
            register: Grf((1 + axis * registers) as _),
            bytes: self.grid.local_ids(axis),
            is_per_thread: true,
        }));
        Ok(1 + axes * registers)
    }
}
