//! The way from a subslice's data port to local memory, or through L3 and the LLC to DRAM.
//!
//! Messages must arrive in the order of time. Each books its share of every [`Link`] on its way at
//! once, and is answered when the most crowded of them has served it, plus the latency of the level
//! that has the data.

use std::collections::VecDeque;

use super::cache::{Cache, LINE_BYTES, Line, Resident};
use super::cost::MemoryMessage;
use super::device::{Device, Latency};
use super::{Resource, Traffic};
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
    /// When the latest messages finish, oldest first.
    in_flight: VecDeque<u64>,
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
    /// By subslice.
    ports: Vec<Port>,
    l3: Cache,
    llc: Cache,
    l3_link: Link,
    llc_read: Link,
    llc_write: Link,
    dram: Link,
    pub traffic: Traffic,
}

impl<'a> MemorySystem<'a> {
    pub fn new(device: &'a Device) -> Self {
        let (memory, slices) = (&device.0.memory, device.0.slices);
        let port = Port {
            read: Link::new(memory.port_bytes_per_cycle, 1),
            write: Link::new(memory.port_bytes_per_cycle, 1),
            local: Link::new(LINE_BYTES as u32, 1),
            in_flight: VecDeque::new(),
        };
        Self {
            latency: &device.0.latency,
            messages_in_flight: memory.messages_in_flight as usize,
            atomic_cycles: memory.atomic_cycles.into(),
            ports: vec![port; device.subslices() as usize],
            l3: Cache::new(memory.l3_kib * slices),
            llc: Cache::new(memory.llc_kib),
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
        let least = u64::from(message.bytes).div_ceil(LINE_BYTES).max(1);
        self.traffic.local_messages += 1;
        self.traffic.local_conflict_cycles += u64::from(cycles).saturating_sub(least);
        let served = self.ports[subslice].local.book(now, least.max(cycles.into()));
        self.admit(now, subslice, served + u64::from(self.latency.local), self.latency.local)
    }

    /// Serves a message that goes to L3.
    pub fn global(
        &mut self,
        now: u64,
        subslice: usize,
        message: MemoryMessage,
        lines: impl ExactSizeIterator<Item = Line>,
    ) -> Service {
        let count = lines.len() as u64;
        self.traffic.global_messages += 1;
        self.traffic.l3_bytes += count * LINE_BYTES;
        match message.operation {
            _ if !message.is_spill => {}
            Operation::Read => self.traffic.fill_bytes += u64::from(message.bytes),
            _ => self.traffic.spill_bytes += u64::from(message.bytes),
        }

        let port = &mut self.ports[subslice];
        let link =
            if message.operation == Operation::Read { &mut port.read } else { &mut port.write };
        let passed = link.book(now, count.max(u64::from(message.bytes) / LINE_BYTES));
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

    /// The cycle from which L3 can answer for a line.
    #[inline]
    fn access(&mut self, now: u64, line: Line, operation: Operation) -> u64 {
        let held = if operation == Operation::Atomic { self.atomic_cycles } else { 0 };
        let is_dirty = operation != Operation::Read;
        if let Some(resident) = self.l3.touch(line) {
            resident.is_dirty |= is_dirty;
            resident.ready = resident.ready.max(now) + held;
            return resident.ready;
        }
        // A store keeps a mask of its bytes, and so need not fetch the rest of the line.
        let ready = if operation == Operation::Write { now } else { self.fetch(now, line) + held };
        let evicted = self.l3.insert(Resident { line, ready, is_dirty });
        ready.max(evicted.map_or(0, |evicted| self.write_back(now, evicted)))
    }

    /// Brings a line to L3, and returns when it is there.
    fn fetch(&mut self, now: u64, line: Line) -> u64 {
        let beyond = |total: u32, nearer: u32| u64::from(total.saturating_sub(nearer));
        let Latency { l3, llc, dram, .. } = *self.latency;
        self.traffic.llc_bytes += LINE_BYTES;
        let in_llc = match self.llc.touch(line) {
            Some(resident) => resident.ready,
            None => {
                let ready = self.use_dram(now) + beyond(dram, llc);
                self.insert_in_llc(now, Resident { line, ready, is_dirty: false });
                ready
            }
        };
        in_llc.max(self.llc_read.book(now, 1)) + beyond(llc, l3)
    }

    /// Moves a dirty line from L3 to the LLC, and returns when its room is free.
    fn write_back(&mut self, now: u64, line: Line) -> u64 {
        self.traffic.llc_bytes += LINE_BYTES;
        let passed = self.llc_write.book(now, 1);
        if let Some(resident) = self.llc.touch(line) {
            resident.is_dirty = true;
            return passed;
        }
        passed.max(self.insert_in_llc(now, Resident { line, ready: now, is_dirty: true }))
    }

    fn insert_in_llc(&mut self, now: u64, resident: Resident) -> u64 {
        self.llc.insert(resident).map_or(now, |_| self.use_dram(now))
    }

    fn use_dram(&mut self, now: u64) -> u64 {
        self.traffic.dram_bytes += LINE_BYTES;
        self.dram.book(now, 1)
    }

    /// The cycles for which each resource was busy, as the mean over its copies.
    pub fn busy_cycles(&self) -> [(Resource, f64); 5] {
        let cycles = |busy: u64| busy as f64 / Link::FRACTIONS as f64;
        let mean = |busy: fn(&Port) -> u64| {
            cycles(self.ports.iter().map(busy).sum()) / self.ports.len() as f64
        };
        [
            (Resource::LocalMemory, mean(|port| port.local.busy)),
            (Resource::DataPort, mean(|port| port.read.busy.max(port.write.busy))),
            (Resource::L3, cycles(self.l3_link.busy)),
            (Resource::Llc, cycles(self.llc_read.busy.max(self.llc_write.busy))),
            (Resource::Dram, cycles(self.dram.busy)),
        ]
    }
}
