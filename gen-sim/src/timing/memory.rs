//! The way from a subslice's data port to local memory, or through the caches to DRAM.
//!
//! There is always an L3. A device may have an L1 in each subslice, which only loads use, and an LLC.
//!
//! Messages must arrive in the order of time. Each books its share of every [`Link`] on its way at
//! once, and is answered when the most crowded of them has served it, plus the latency of the level
//! that has the data.

use std::collections::VecDeque;

use super::cache::{Cache, LINE_BYTES, Line, Resident};
use super::cost::MemoryMessage;
use super::footprint::Touch;
use super::parameters::Latency;
use super::{Device, Resource, Traffic};
use crate::Operation;

/// A path of limited bandwidth, which serves in order of arrival.
#[derive(Clone, Copy)]
struct Link {
    /// All three count fractions of a cycle.
    per_line: u64,
    free_at: u64,
    busy: u64,
}

impl Link {
    const FRACTIONS: u64 = 1 << 12;

    /// A link that moves `bytes` bytes in `cycles` cycles.
    fn new(bytes: u32, cycles: u32) -> Self {
        let per_line = LINE_BYTES * Self::FRACTIONS * u64::from(cycles) / u64::from(bytes);
        Self { per_line, free_at: 0, busy: 0 }
    }

    /// Queues some lines, and returns the cycle in which the last has passed.
    #[inline]
    fn book(&mut self, now: u64, lines: u64) -> u64 {
        self.free_at = self.free_at.max(now * Self::FRACTIONS) + lines * self.per_line;
        self.busy += lines * self.per_line;
        self.free_at / Self::FRACTIONS
    }
}

#[derive(Clone)]
struct Port {
    read: Link,
    write: Link,
    /// One of its "lines" is one access to every bank.
    local: Link,
    /// One of its "lines" is one lane.
    sampler: Link,
    /// When the latest messages finish, oldest first.
    in_flight: VecDeque<u64>,
}

/// What one level adds to the latency of a nearer one.
fn beyond(total: u32, nearer: u32) -> u64 {
    total.saturating_sub(nearer).into()
}

/// How a message fares.
pub(super) struct Service {
    /// When the data port had room for it.
    pub accepted: u64,
    pub finished: u64,
}

pub(super) struct MemorySystem<'a> {
    latency: &'a Latency,
    messages_in_flight: usize,
    atomic_cycles: u64,
    partial_writes_fetch: bool,
    /// What the banks of local memory move in a cycle.
    local_bytes: u64,
    /// By subslice.
    ports: Vec<Port>,
    /// By subslice, if the device has them.
    l1: Vec<Cache>,
    l3: Cache,
    llc: Option<Cache>,
    l3_link: Link,
    llc_read: Link,
    llc_write: Link,
    dram: Link,
    pub traffic: Traffic,
}

impl<'a> MemorySystem<'a> {
    /// `local_kib` of each subslice are in use as local memory.
    pub fn new(device: &'a Device, local_kib: u32) -> Self {
        let (memory, slices) = (&device.0.memory, device.0.slices);
        let port = Port {
            read: Link::new(memory.port_bytes_per_cycle, 1),
            write: Link::new(memory.port_bytes_per_cycle, 1),
            local: Link::new(LINE_BYTES as u32, 1),
            sampler: Link::new(LINE_BYTES as u32 * memory.sampler_lanes_per_cycle, 1),
            in_flight: VecDeque::new(),
        };
        let l1 = |_| Cache::new(memory.l1_kib.saturating_sub(local_kib).max(1));
        Self {
            latency: &device.0.latency,
            messages_in_flight: memory.messages_in_flight as usize,
            atomic_cycles: memory.atomic_cycles.into(),
            partial_writes_fetch: memory.partial_writes_fetch,
            local_bytes: 4 * u64::from(memory.local_banks),
            l1: (0..device.subslices()).filter(|_| device.has_l1()).map(l1).collect(),
            ports: vec![port; device.subslices() as usize],
            l3: Cache::new(memory.l3_kib * slices),
            llc: device.has_llc().then(|| Cache::new(memory.llc_kib)),
            l3_link: Link::new(memory.l3_bytes_per_cycle * slices, 1),
            llc_read: Link::new(memory.llc_read_bytes_per_cycle, 1),
            llc_write: Link::new(memory.llc_write_bytes_per_cycle, 1),
            dram: Link::new(memory.dram_megabytes_per_second, device.clock_mhz()),
            traffic: Traffic::default(),
        }
    }

    /// Serves a message that takes `cycles` cycles in the banks of local memory.
    pub fn local(
        &mut self,
        now: u64,
        subslice: usize,
        message: MemoryMessage,
        cycles: u32,
    ) -> Service {
        let least = u64::from(message.bytes).div_ceil(self.local_bytes).max(1);
        self.traffic.local_messages += 1;
        self.traffic.local_conflict_cycles += u64::from(cycles).saturating_sub(least);
        let served = self.ports[subslice].local.book(now, least.max(cycles.into()));
        self.admit(now, subslice, served + u64::from(self.latency.local), self.latency.local)
    }

    /// Serves a message that goes to the caches, through the sampler if it is one of its.
    pub fn global(
        &mut self,
        now: u64,
        subslice: usize,
        message: MemoryMessage,
        lines: impl ExactSizeIterator<Item = Touch>,
    ) -> Service {
        let mut service = self.through_caches(now, subslice, message, lines);
        if message.sampled_lanes > 0 {
            let filtered = self.ports[subslice].sampler.book(now, message.sampled_lanes.into());
            service.finished = service.finished.max(filtered) + u64::from(self.latency.sampler);
        }
        service
    }

    fn through_caches(
        &mut self,
        now: u64,
        subslice: usize,
        message: MemoryMessage,
        lines: impl ExactSizeIterator<Item = Touch>,
    ) -> Service {
        let count = lines.len() as u64;
        self.traffic.global_messages += 1;
        match message.operation {
            _ if !message.is_spill => {}
            Operation::Read => self.traffic.fill_bytes += u64::from(message.bytes),
            _ => self.traffic.spill_bytes += u64::from(message.bytes),
        }

        let port = &mut self.ports[subslice];
        let link =
            if message.operation == Operation::Read { &mut port.read } else { &mut port.write };
        let passed = link.book(now, count.max(u64::from(message.bytes) / LINE_BYTES));
        if message.operation == Operation::Read && !self.l1.is_empty() {
            self.traffic.l1_bytes += count * LINE_BYTES;
            let ready = lines.map(|line| self.load(now, subslice, line)).fold(passed, u64::max);
            return self.admit(now, subslice, ready + u64::from(self.latency.l1), self.latency.l1);
        }
        self.traffic.l3_bytes += count * LINE_BYTES;
        let arrived = passed.max(self.l3_link.book(now, count));
        let ready = lines.map(|line| self.access(now, line, message.operation)).max();
        let finished = arrived.max(ready.unwrap_or(0)) + u64::from(self.latency.l3);
        self.admit(now, subslice, finished, self.latency.l3)
    }

    /// Holds a message back while its port has too many in flight.
    fn admit(&mut self, now: u64, subslice: usize, finished: u64, latency: u32) -> Service {
        let in_flight = &mut self.ports[subslice].in_flight;
        let is_full = in_flight.len() == self.messages_in_flight;
        let oldest = if is_full { in_flight.pop_front() } else { None };
        let accepted = now.max(oldest.unwrap_or(0));
        let finished = finished.max(accepted + u64::from(latency));
        in_flight.push_back(finished);
        Service { accepted, finished }
    }

    /// The cycle from which a subslice's L1 can answer for a line.
    fn load(&mut self, now: u64, subslice: usize, touch: Touch) -> u64 {
        if let Some(resident) = self.l1[subslice].touch(touch.line()) {
            return resident.ready;
        }
        self.traffic.l3_bytes += LINE_BYTES;
        let in_l3 = self.l3_link.book(now, 1).max(self.access(now, touch, Operation::Read));
        let ready = in_l3 + beyond(self.latency.l3, self.latency.l1);
        self.l1[subslice].insert(Resident { line: touch.line(), ready, is_dirty: false });
        ready
    }

    /// The cycle from which L3 can answer for a line.
    #[inline]
    fn access(&mut self, now: u64, touch: Touch, operation: Operation) -> u64 {
        let line = touch.line();
        let held = if operation == Operation::Atomic { self.atomic_cycles } else { 0 };
        let is_dirty = operation != Operation::Read;
        if let Some(resident) = self.l3.touch(line) {
            resident.is_dirty |= is_dirty;
            resident.ready = resident.ready.max(now) + held;
            return resident.ready;
        }
        let fetches =
            operation != Operation::Write || self.partial_writes_fetch && touch.is_partial();
        let ready = if fetches { self.fetch(now, line) + held } else { now };
        let evicted = self.l3.insert(Resident { line, ready, is_dirty });
        ready.max(evicted.map_or(0, |evicted| self.write_back(now, evicted)))
    }

    /// Brings a line to L3, and returns when it is there.
    fn fetch(&mut self, now: u64, line: Line) -> u64 {
        let Latency { l3, llc, dram, .. } = *self.latency;
        let Some(cache) = &mut self.llc else { return self.use_dram(now) + beyond(dram, l3) };
        self.traffic.llc_bytes += LINE_BYTES;
        let in_llc = match cache.touch(line) {
            Some(resident) => resident.ready,
            None => {
                let ready = self.use_dram(now) + beyond(dram, llc);
                self.insert_in_llc(now, Resident { line, ready, is_dirty: false });
                ready
            }
        };
        in_llc.max(self.llc_read.book(now, 1)) + beyond(llc, l3)
    }

    /// Moves a dirty line out of L3, and returns when its room is free.
    fn write_back(&mut self, now: u64, line: Line) -> u64 {
        let Some(cache) = &mut self.llc else { return self.use_dram(now) };
        self.traffic.llc_bytes += LINE_BYTES;
        let passed = self.llc_write.book(now, 1);
        if let Some(resident) = cache.touch(line) {
            resident.is_dirty = true;
            return passed;
        }
        passed.max(self.insert_in_llc(now, Resident { line, ready: now, is_dirty: true }))
    }

    fn insert_in_llc(&mut self, now: u64, resident: Resident) -> u64 {
        let evicted = self.llc.as_mut().and_then(|cache| cache.insert(resident));
        evicted.map_or(now, |_| self.use_dram(now))
    }

    fn use_dram(&mut self, now: u64) -> u64 {
        self.traffic.dram_bytes += LINE_BYTES;
        self.dram.book(now, 1)
    }

    /// The cycles for which each resource was busy, as the mean over its copies.
    pub fn busy_cycles(&self) -> [(Resource, f64); 6] {
        let cycles = |busy: u64| busy as f64 / Link::FRACTIONS as f64;
        let mean = |busy: fn(&Port) -> u64| {
            cycles(self.ports.iter().map(busy).sum()) / self.ports.len() as f64
        };
        [
            (Resource::LocalMemory, mean(|port| port.local.busy)),
            (Resource::DataPort, mean(|port| port.read.busy.max(port.write.busy))),
            (Resource::Sampler, mean(|port| port.sampler.busy)),
            (Resource::L3, cycles(self.l3_link.busy)),
            (Resource::Llc, cycles(self.llc_read.busy.max(self.llc_write.busy))),
            (Resource::Dram, cycles(self.dram.busy)),
        ]
    }
}
