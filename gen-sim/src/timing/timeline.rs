//! What each hardware thread did when, in bounded room however long the launch is.

use std::ops::Range;

use gen_isa::Label;

use super::dispatcher::Slot;
use super::{Cycles, Device, Stall};

/// When a launch outgrows this many intervals, neighbours are merged.
const MAX_INTERVALS: usize = 256;
/// The most spans of each kind that are kept.
const MAX_SPANS: usize = 200_000;
/// Shorter stalls get no span of their own. Most instructions have one.
const MIN_STALL_CYCLES: u64 = 32;

/// The course of a launch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Timeline {
    /// The length of each interval of [`Self::activity`].
    pub interval_cycles: u64,
    /// For each interval, the cycles of each hardware thread: the slots of EU 0, then of EU 1.
    pub activity: Vec<Vec<Cycles>>,
    /// The first 200,000 threads to end.
    pub threads: Vec<ThreadSpan>,
    /// The first 200,000 stalls of 32 cycles or more.
    pub stalls: Vec<StallSpan>,
    /// The threads and long stalls that came after those.
    pub spans_left_out: u64,
    threads_per_eu: usize,
    slots: usize,
}

/// The stay of one thread on an EU.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ThreadSpan {
    /// The EU.
    pub eu: u32,
    /// Which of that EU's hardware threads it had.
    pub slot: u32,
    /// The position of its work-group in the launch, x fastest.
    pub group: u64,
    /// Its position in the work-group.
    pub thread: u32,
    /// From its start to its end.
    pub cycles: Range<u64>,
}

/// One long stall.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StallSpan {
    /// The EU.
    pub eu: u32,
    /// Which of that EU's hardware threads stalled.
    pub slot: u32,
    /// Why.
    pub stall: Stall,
    /// The instruction that waited.
    pub label: Label,
    /// From its start to its end.
    pub cycles: Range<u64>,
}

impl Timeline {
    pub(super) fn new(device: &Device) -> Self {
        Self {
            interval_cycles: 1,
            activity: Vec::new(),
            threads: Vec::new(),
            stalls: Vec::new(),
            spans_left_out: 0,
            threads_per_eu: device.threads_per_eu() as usize,
            slots: (device.eus() * device.threads_per_eu()) as usize,
        }
    }

    pub(super) fn add_activity(
        &mut self,
        slot: Slot,
        stall: Option<Stall>,
        mut cycles: Range<u64>,
    ) {
        self.extend_to(cycles.end);
        let slot = slot.eu * self.threads_per_eu + slot.thread;
        while !cycles.is_empty() {
            let interval = cycles.start >> self.interval_cycles.ilog2();
            let end = cycles.end.min((interval + 1) * self.interval_cycles);
            self.activity[interval as usize][slot].count(stall, end - cycles.start);
            cycles.start = end;
        }
    }

    pub(super) fn add_thread(&mut self, span: ThreadSpan) {
        match self.threads.len() {
            MAX_SPANS => self.spans_left_out += 1,
            _ => self.threads.push(span),
        }
    }

    pub(super) fn add_stall(&mut self, span: StallSpan) {
        match self.stalls.len() {
            _ if span.cycles.end - span.cycles.start < MIN_STALL_CYCLES => {}
            MAX_SPANS => self.spans_left_out += 1,
            _ => self.stalls.push(span),
        }
    }

    /// Makes the intervals cover all cycles before `end`.
    pub(super) fn extend_to(&mut self, end: u64) {
        while (self.activity.len() as u64) * self.interval_cycles < end {
            if self.activity.len() == MAX_INTERVALS {
                let sum =
                    |[a, b]: &[Vec<Cycles>; 2]| a.iter().zip(b).map(|(&a, &b)| a + b).collect();
                self.activity = self.activity.as_chunks().0.iter().map(sum).collect();
                self.interval_cycles *= 2;
            }
            self.activity.push(vec![Cycles::default(); self.slots]);
        }
    }
}
