//! One execution unit: its threads, its four units, and the choice of what issues next.
//!
//! A thread issues in order, one instruction at a time, so it takes two threads to fill both FPUs.

use super::Stall;
use super::cost::{Cost, Unit};
use super::device::MAX_THREADS_PER_EU;
use super::scoreboard::{Scoreboard, Stamp};
use super::trace::Trace;

/// The cycle of something that is not going to happen by itself.
pub(super) const NEVER: u64 = 1 << 46;

/// A slot of an EU, and the thread that is in it.
#[derive(Default)]
pub(super) struct HardwareThread {
    pub trace: Trace,
    pub scoreboard: Scoreboard,
    /// The position among the costs of its next instruction.
    pub next: u32,
    /// When its previous instruction let go of it.
    pub idle_since: u64,
    /// The last thing that its next instruction waits for, the unit aside.
    pub operands: Stamp,
    /// When its messages so far will all have finished.
    pub drained: u64,
    /// How many `wait`s it has passed.
    pub barriers_passed: u64,
    /// The dispatcher's handle for its work-group.
    pub group: usize,
    /// Its position in the work-group.
    pub index: u32,
    pub started: u64,
}

/// A slot's next instruction, as the arbiter sees it.
#[derive(Clone, Copy)]
struct Request {
    /// When it could start, if its unit were free.
    ready: u64,
    unit: Unit,
    /// The value of [`Eu::turns`] when the slot last issued.
    last_turn: u64,
}

pub(super) struct Eu {
    pub threads: [HardwareThread; MAX_THREADS_PER_EU],
    requests: [Request; MAX_THREADS_PER_EU],
    /// Instructions issued so far.
    turns: u64,
    /// By [`Unit`], when it can next start something.
    free: [u64; 4],
    /// When the FPU without extended math is free.
    plain_fpu: u64,
    /// By [`Unit`], the cycles of the instructions that needed it.
    pub busy: [u64; 4],
}

impl Eu {
    pub fn new() -> Self {
        Self {
            threads: Default::default(),
            requests: [Request { ready: NEVER, unit: Unit::EitherFpu, last_turn: 0 }; _],
            turns: 0,
            free: [0; 4],
            plain_fpu: 0,
            busy: [0; 4],
        }
    }

    /// The cycle in which the next instruction starts, and the slot that it comes from.
    ///
    /// Of threads that could start together, the one whose last turn is longest ago does.
    #[inline]
    pub fn arbitrate(&self) -> (u64, usize) {
        let bid = |(slot, request): (usize, &Request)| {
            let start = request.ready.max(self.free[request.unit as usize]);
            let recency = (request.last_turn + 0xFFF).saturating_sub(self.turns);
            start << 16 | recency << 4 | slot as u64
        };
        let best = self.requests.iter().enumerate().map(bid).fold(u64::MAX, u64::min);
        (best >> 16, best as usize % MAX_THREADS_PER_EU)
    }

    /// Puts the next instruction of a slot up for arbitration, and returns when it is ready.
    #[inline]
    pub fn request(&mut self, slot: usize, unit: Unit, operands: Stamp) -> u64 {
        let thread = &mut self.threads[slot];
        thread.operands = operands;
        let ready = thread.idle_since.max(operands.cycle());
        self.requests[slot] = Request { ready, unit, ..self.requests[slot] };
        ready
    }

    /// Takes a slot out of arbitration: it is empty, or its thread waits at a barrier that is shut.
    pub fn suspend(&mut self, slot: usize) {
        self.requests[slot].ready = NEVER;
    }

    /// Gives the next instruction of a slot its unit from `start` on.
    #[inline]
    pub fn occupy(&mut self, slot: usize, cost: &Cost, start: u64) {
        self.turns += 1;
        self.requests[slot].last_turn = self.turns;
        let end = start + u64::from(cost.busy);
        self.busy[cost.unit as usize] += u64::from(cost.busy);
        // The other FPU is left free where possible, since some instructions can use no other.
        match cost.unit {
            Unit::EitherFpu if self.plain_fpu <= start => self.plain_fpu = end,
            Unit::EitherFpu => self.free[Unit::MathFpu as usize] = end,
            unit => self.free[unit as usize] = end,
        }
        self.free[Unit::EitherFpu as usize] = self.plain_fpu.min(self.free[Unit::MathFpu as usize]);
    }

    /// Keeps the send unit until its message has been accepted.
    pub fn hold_send_unit(&mut self, until: u64) {
        let free = &mut self.free[Unit::Send as usize];
        *free = until.max(*free);
    }
}

impl HardwareThread {
    /// The stalls of an instruction that starts at `start`, each with the cycle in which it ends.
    pub fn stalls(&self, cost: &Cost, start: u64) -> [(Stall, u64); 2] {
        let unit = if cost.unit == Unit::Send { Stall::Send } else { Stall::UnitBusy };
        [(self.operands.stall(), self.operands.cycle().max(self.idle_since)), (unit, start)]
    }
}
