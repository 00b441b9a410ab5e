//! One execution unit: its threads, its units, and the choice of what issues next.
//!
//! A thread issues in order, one instruction at a time, so it takes two threads to fill two pipes.
//!
//! A fused pair of EUs is one [`Eu`] with two threads in each slot. They issue together where they are
//! at the same instruction. Elsewhere the one that is behind goes on, and the other waits for it.

use super::Stall;
use super::cost::{Cost, Effect};
use super::parameters::{MAX_THREADS_PER_EU, Unit};
use super::scoreboard::{Scoreboard, Stamp};
use super::trace::{Costs, Trace};

/// The cycle of something that is not going to happen by itself.
pub(super) const NEVER: u64 = 1 << 46;

/// A thread's way through its trace.
#[derive(Default)]
pub(super) struct Replay {
    pub trace: Trace,
    /// The position among the costs of its next instruction.
    pub next: u32,
    /// How many `wait`s it has passed.
    pub barriers_passed: u64,
    /// Its position in the work-group.
    pub index: u32,
}

impl Replay {
    /// Makes the instruction at `label` its next.
    #[inline]
    pub fn go_to(&mut self, label: u32, costs: &Costs) {
        self.next = if costs.get(label).depends_on_a0 { self.trace.next_word() } else { label };
    }
}

/// A slot of an EU, and the thread that is in it.
#[derive(Default)]
pub(super) struct HardwareThread {
    /// The thread whose instruction is next.
    pub leader: Replay,
    /// The other of a fused pair.
    pub partner: Option<Replay>,
    /// Whether that instruction is the partner's next too.
    pub is_in_step: bool,
    pub scoreboard: Scoreboard,
    /// When its previous instruction let go of it.
    pub idle_since: u64,
    /// The last thing that its next instruction waits for, the unit aside.
    pub operands: Stamp,
    /// When its messages so far will all have finished.
    pub drained: u64,
    /// The dispatcher's handle for its work-group.
    pub group: usize,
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
    free: [u64; Unit::COUNT],
    /// When the FPU without extended math is free.
    plain_fpu: u64,
    /// By [`Unit`], the cycles of the instructions that needed it.
    pub busy: [u64; Unit::COUNT],
}

impl Eu {
    pub fn new() -> Self {
        Self {
            threads: Default::default(),
            requests: [Request { ready: NEVER, unit: Unit::EitherFpu, last_turn: 0 }; _],
            turns: 0,
            free: [0; _],
            plain_fpu: 0,
            busy: [0; _],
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
    /// Lets the thread of a pair that is behind lead. One at a barrier never holds up the other.
    #[inline]
    pub fn choose_leader(&mut self, costs: &Costs) {
        let Some(partner) = &mut self.partner else { return };
        let progress = |thread: &Replay| {
            let cost = costs.get(thread.next);
            (thread.barriers_passed, cost.effect == Effect::Wait, cost.label.0, thread.next)
        };
        let order = progress(partner).cmp(&progress(&self.leader));
        self.is_in_step = order.is_eq();
        if order.is_lt() {
            std::mem::swap(partner, &mut self.leader);
        }
    }

    /// Puts an instruction on the scoreboard. Its results count from `origin`.
    #[inline]
    pub fn note_results(&mut self, cost: &Cost, start: u64, origin: u64) {
        for &(entry, ready) in &cost.results {
            self.scoreboard.set(entry, ready.delayed(origin));
        }
        if let Some(order) = &cost.order {
            self.scoreboard.count(order, start);
        }
    }

    /// The stalls of an instruction that starts at `start`, each with the cycle in which it ends.
    pub fn stalls(&self, cost: &Cost, start: u64) -> [(Stall, u64); 2] {
        let unit = if cost.unit == Unit::Send { Stall::Send } else { Stall::UnitBusy };
        [(self.operands.stall(), self.operands.cycle().max(self.idle_since)), (unit, start)]
    }
}
