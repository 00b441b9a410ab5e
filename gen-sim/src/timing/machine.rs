//! The whole device, and the order in which things happen in it.
//!
//! # Invariants
//!
//! - EUs affect each other only through sends: memory messages, barrier signals and ends of threads.
//!   Sends are carried out in the order of their cycles, across the whole device.
//! - A send wakes no thread sooner than `lookahead` cycles later. So the EU that is furthest behind
//!   may run that far ahead on anything else, and the result is that of stepping all EUs together.
//!   One with no slot that could be woken or filled may run on to its next send.

use std::collections::VecDeque;

use super::agenda::Agenda;
use super::cost::{Cost, Effect, SendKind};
use super::dispatcher::{Dispatcher, Slot};
use super::eu::{Eu, HardwareThread, NEVER, Replay};
use super::memory::{MemorySystem, Service};
use super::parameters::{MAX_THREADS_PER_EU, Unit};
use super::profiler::Profiler;
use super::scoreboard::Stamp;
use super::trace::{Costs, Recorder, Trace};
use super::{Device, Profile, Resource, Stall, ThreadSpan, Timing};
use crate::eu::Bindings;
use crate::eu::channels::low_bits;
use crate::schedule::Worker;
use crate::{DeviceCode, LaunchError, RunError};

/// Far enough below [`NEVER`] that no one step can pass it.
const MAX_CYCLES: u64 = NEVER / 2;

/// An EU runs no further than this at once, so that [`MAX_CYCLES`] is seen.
const LONGEST_LEAD: u64 = 1 << 20;

pub(super) struct Machine<'a> {
    code: &'a DeviceCode,
    worker: Worker<'a>,
    recorder: Recorder<'a>,
    /// The work-groups that have not run yet.
    groups: std::ops::Range<u64>,
    /// The threads of one group that have run and have no slot yet, and that group's handle.
    unplaced: VecDeque<Replay>,
    group: usize,
    hardware: Hardware<'a>,
}

/// Everything that replays traces.
struct Hardware<'a> {
    device: &'a Device,
    eus: Vec<Eu>,
    agenda: Agenda,
    dispatcher: Dispatcher<'a>,
    memory: MemorySystem<'a>,
    lines_per_thread: u64,
    /// The traces of threads that have ended, until the recorder takes them back.
    ended: Vec<Trace>,
    /// The last cycle in which anything is known to happen.
    end: u64,
    profiler: Option<Profiler>,
}

impl<'a> Machine<'a> {
    pub fn new(
        code: &'a DeviceCode,
        bindings: &'a Bindings,
        device: &'a Device,
        profiles: bool,
    ) -> Result<Self, LaunchError> {
        let isa = code.instructions.layout().isa;
        if isa.generation() != device.isa().generation() {
            return Err(LaunchError::OtherDevice { code: isa, device: device.isa() });
        }
        let recorder = Recorder::new(code, bindings, &device.0, profiles);
        let (eus, dispatcher) = (device.controls(), Dispatcher::new(code, bindings, device)?);
        let hardware = Hardware {
            device,
            eus: (0..eus).map(Eu::new).collect(),
            agenda: Agenda::new(eus),
            memory: MemorySystem::new(device, dispatcher.local_kib()),
            dispatcher,
            ended: Vec::new(),
            lines_per_thread: recorder.addresses.lines_per_thread(),
            end: 0,
            profiler: profiles.then(|| Profiler::new(code, device)),
        };
        let (worker, groups) = (Worker::new(code, bindings)?, 0..bindings.group_count);
        Ok(Self { code, worker, recorder, groups, unplaced: VecDeque::new(), group: 0, hardware })
    }

    pub fn run(&mut self) -> Result<(), RunError> {
        let device = &self.hardware.device.0;
        let lookahead = u64::from(device.latency.barrier.min(device.dispatch.latency_cycles));
        self.dispatch(0)?;
        while let Some((now, eu)) = self.hardware.agenda.pop() {
            if now.max(self.hardware.end) > MAX_CYCLES {
                return Err(LaunchError::TooManyCycles { limit: MAX_CYCLES }.into());
            }
            if let Some(end) = self.hardware.run_eu(eu, now + lookahead, &self.recorder.costs) {
                self.hardware.ended.drain(..).for_each(|trace| self.recorder.retire(trace));
                self.dispatch(end)?;
            }
        }
        assert!(self.groups.is_empty() && self.unplaced.is_empty(), "the replay is stuck");
        Ok(())
    }

    /// Starts as many threads as there is room for, and runs their work-groups for their traces.
    fn dispatch(&mut self, now: u64) -> Result<(), RunError> {
        loop {
            let dispatcher = &mut self.hardware.dispatcher;
            if self.unplaced.is_empty() {
                let Some(index) = self.groups.clone().next() else { return Ok(()) };
                let Some(group) = dispatcher.admit(index) else { return Ok(()) };
                (self.groups.start, self.group) = (index + 1, group);
                self.recorder.start_group(dispatcher.threads_per_group);
                self.worker.run_group(index, || false, &mut self.recorder)?;
                let traces = (0..).zip(self.recorder.finish_group()?);
                let start = |(index, trace)| Replay { trace, index, ..<_>::default() };
                self.unplaced.extend(traces.map(start));
                self.unplaced.iter_mut().for_each(|thread| thread.go_to(0, &self.recorder.costs));
            }
            let Some((slot, start)) = dispatcher.place(self.group, now) else { return Ok(()) };
            let leader = self.unplaced.pop_front().expect("it was just placed");
            let partner = self.hardware.device.0.fused_eus.then(|| self.unplaced.pop_front());
            let thread = self.hardware.thread(slot);
            let mut scoreboard = std::mem::take(&mut thread.scoreboard);
            scoreboard.reset(self.code.instructions.layout());
            let (started, idle_since) = (start, start);
            *thread = HardwareThread {
                leader,
                partner: partner.flatten(),
                scoreboard,
                group: self.group,
                started,
                idle_since,
                ..<_>::default()
            };
            self.hardware.fetch(slot, &self.recorder.costs);
            self.hardware.agenda.schedule(slot.eu, start);
        }
    }

    pub fn timing(&self) -> Timing {
        Timing { statistics: self.worker.statistics(), cycles: self.hardware.end }
    }

    pub fn into_profile(self) -> Profile {
        let timing = self.timing();
        let Hardware { eus, dispatcher, memory, profiler, .. } = self.hardware;
        let mean = |unit: Unit| {
            eus.iter().map(|eu| eu.busy[unit as usize]).sum::<u64>() as f64 / eus.len() as f64
        };
        let units = [
            (Resource::Fpus, (mean(Unit::EitherFpu) + mean(Unit::MathFpu)) / 2.0),
            (Resource::MathFpu, mean(Unit::MathFpu)),
            (Resource::Alu, mean(Unit::Alu)),
            (Resource::FloatPipe, mean(Unit::Float)),
            (Resource::IntegerPipe, mean(Unit::Integer)),
            (Resource::LongPipe, mean(Unit::Long)),
            (Resource::MathPipe, mean(Unit::Math)),
            (Resource::SystolicPipe, mean(Unit::Systolic)),
            (Resource::BranchUnit, mean(Unit::Branch)),
            (Resource::SendUnit, mean(Unit::Send)),
            (Resource::Dispatcher, dispatcher.busy_cycles()),
        ];
        let (profiler, lanes) = profiler.zip(self.recorder.active_lanes).expect("it was profiling");
        let busy = units.into_iter().chain(memory.busy_cycles());
        profiler.finish(timing, &lanes, busy, memory.traffic, dispatcher.resident_limit())
    }
}

impl Hardware<'_> {
    #[inline(always)]
    fn thread(&mut self, slot: Slot) -> &mut HardwareThread {
        &mut self.eus[slot.eu].threads[slot.thread % MAX_THREADS_PER_EU]
    }

    /// Issues an EU's instructions up to `horizon`, or until it must let other EUs catch up.
    ///
    /// It also stops when a slot comes free, and returns that cycle.
    fn run_eu(&mut self, eu: usize, horizon: u64, costs: &Costs) -> Option<u64> {
        let slots = low_bits(self.dispatcher.slots_per_eu);
        let limit = |eu: &Eu| horizon + if eu.suspended & slots == 0 { LONGEST_LEAD } else { 0 };
        loop {
            let own = &mut self.eus[eu];
            let best = match self.profiler {
                None => own.run_privately(limit(own), costs, &mut self.dispatcher.groups),
                Some(_) => own.arbitrate(),
            };
            let (start, slot) = (best.start(), Slot { eu, thread: best.slot() });
            if start >= limit(own) {
                self.agenda.schedule(eu, start);
                return None;
            }
            let cost = costs.get(self.thread(slot).leader.next);
            if cost.unit == Unit::Send && self.agenda.has_any_before(eu, start) {
                self.agenda.schedule(eu, start);
                return None;
            }
            self.issue(slot, cost, start, costs);
            if cost.ends_thread && self.end_threads(slot) {
                self.agenda.schedule(eu, start);
                return Some(self.thread(slot).idle_since);
            }
            self.fetch(slot, costs);
        }
    }

    /// Starts the next instruction of a slot.
    #[inline(always)]
    fn issue(&mut self, slot: Slot, cost: &Cost, start: u64, costs: &Costs) {
        if self.profiler.is_some() {
            self.account(slot, cost, start, costs);
        }
        self.eus[slot.eu].occupy(slot.thread, start);
        self.thread(slot).idle_since = start + u64::from(cost.held);
        let mut origin = self.advance(slot, cost, start, costs);
        if let HardwareThread { leader, partner: Some(partner), is_in_step: true, .. } =
            self.thread(slot)
        {
            std::mem::swap(leader, partner);
            origin = origin.max(self.advance(slot, cost, start, costs));
        }
        self.thread(slot).note_results(cost, start, origin);
    }

    /// Takes a slot's leader past an instruction, and returns the cycle that its results count from.
    fn advance(&mut self, slot: Slot, cost: &Cost, start: u64, costs: &Costs) -> u64 {
        let (mut next, mut origin) = (cost.label.0 + 1, start);
        let thread = &mut self.thread(slot).leader;
        match cost.effect {
            Effect::None => {}
            Effect::Branch => next = thread.trace.next_word(),
            Effect::Wait => thread.barriers_passed += 1,
            Effect::Send(kind) => origin = self.send(slot, cost, kind, start),
        }
        if !cost.ends_thread {
            self.thread(slot).leader.go_to(next, costs);
        }
        origin
    }

    /// Tells the profiler how the threads of a slot spend their time, up to the end of an issue.
    #[inline(never)]
    fn account(&mut self, slot: Slot, cost: &Cost, start: u64, costs: &Costs) {
        let Some(profiler) = &mut self.profiler else { return };
        let thread = &self.eus[slot.eu].threads[slot.thread];
        let (since, stalls) = (thread.idle_since, thread.stalls(cost, start));
        profiler.issue(seat(self.device, slot, &thread.leader), cost, since, stalls);
        let Some(partner) = &thread.partner else { return };
        let slot = seat(self.device, slot, partner);
        if thread.is_in_step {
            profiler.issue(slot, cost, since, stalls);
        } else {
            let (label, cycles) =
                (costs.get(partner.next).label, since..start + u64::from(cost.held));
            profiler.spend(slot, label, Some(Stall::FusedEu), cycles);
        }
    }

    fn fetch(&mut self, slot: Slot, costs: &Costs) {
        self.eus[slot.eu].fetch(slot.thread, costs, &mut self.dispatcher.groups);
    }

    /// Sends a message, and returns when its response arrives.
    fn send(&mut self, slot: Slot, cost: &Cost, kind: SendKind, now: u64) -> u64 {
        let latency = &self.device.0.latency;
        let subslice = slot.eu % self.device.subslices() as usize;
        let thread = &mut self.eus[slot.eu].threads[slot.thread];
        let at_once = |finished| Service { accepted: now, finished };
        let Service { accepted, finished } = match (kind, thread.leader.trace.next_word()) {
            (SendKind::Other, _) | (_, 0) => at_once(now),
            (SendKind::Access(message), cycles) if message.is_local => {
                self.memory.local(now, subslice, message, cycles)
            }
            (SendKind::Access(message), count) => {
                let Slot { eu, thread: number } = seat(self.device, slot, &thread.leader);
                let number = eu * self.device.threads_per_eu() as usize + number;
                let own = number as u64 * self.lines_per_thread;
                let lines = thread.leader.trace.next_lines(count).iter();
                let lines = lines.map(|touch| touch.for_thread_at(own));
                self.memory.global(now, subslice, message, lines)
            }
            (SendKind::Fence, _) => at_once(thread.drained.max(now + u64::from(latency.fence))),
            (SendKind::Barrier, _) => {
                let group = thread.group;
                self.signal_barrier(group, now + u64::from(latency.barrier));
                at_once(now)
            }
        };

        let (left, answered) = (accepted + u64::from(cost.busy), finished + u64::from(cost.busy));
        self.end = self.end.max(answered);
        self.eus[slot.eu].hold_send_unit(left);
        let thread = self.thread(slot);
        thread.drained = thread.drained.max(finished);
        let read = Stamp::new(left + u64::from(latency.payload), Stall::Send);
        cost.payload.iter().for_each(|&entry| thread.scoreboard.set(entry, read));
        answered
    }

    /// Counts a signal. If it is the last, the barrier opens at `opens_at`.
    fn signal_barrier(&mut self, group: usize, opens_at: u64) {
        let threads = self.dispatcher.threads_per_group;
        let group = &mut self.dispatcher.groups[group];
        group.arrived += 1;
        if group.arrived < threads {
            return;
        }
        (group.arrived, group.openings, group.opened_at) = (0, group.openings + 1, opens_at);
        for slot in group.waiting.drain(..) {
            let eu = &mut self.eus[slot.eu];
            let open = eu.threads[slot.thread].operands.max(Stamp::new(opens_at, Stall::Barrier));
            let ready = eu.request(slot.thread, open);
            self.agenda.schedule(slot.eu, ready);
        }
    }

    /// Ends the threads that issued a slot's last instruction, and says whether it is now free.
    fn end_threads(&mut self, slot: Slot) -> bool {
        let thread = &mut self.eus[slot.eu].threads[slot.thread];
        let partner = thread.partner.take_if(|_| std::mem::take(&mut thread.is_in_step));
        let is_free = thread.partner.is_none();
        let survivor = thread.partner.take().unwrap_or_default();
        for ended in [std::mem::replace(&mut thread.leader, survivor)].into_iter().chain(partner) {
            if let Some(profiler) = &mut self.profiler {
                profiler.timeline.add_thread(ThreadSpan {
                    eu: seat(self.device, slot, &ended).eu as u32,
                    slot: slot.thread as u32,
                    group: self.dispatcher.groups[thread.group].index,
                    thread: ended.index,
                    cycles: thread.started..thread.idle_since,
                });
            }
            self.ended.push(ended.trace);
        }
        if is_free {
            self.dispatcher.release(slot, thread.group);
            self.eus[slot.eu].suspend(slot.thread);
        }
        is_free
    }
}

/// Where a thread of a slot is among all EUs. The odd one of a fused pair is on the second.
#[inline]
fn seat(device: &Device, slot: Slot, thread: &Replay) -> Slot {
    let is_second = device.0.fused_eus && thread.index % 2 == 1;
    Slot { eu: if is_second { slot.eu + device.controls() } else { slot.eu }, ..slot }
}
