//! One execution unit: its threads, its units, and the choice of what issues next.
//!
//! A thread issues in order, one instruction at a time, so it takes two threads to fill two pipes.
//!
//! A fused pair of EUs is one [`Eu`] with two threads in each slot. They issue together where they are
//! at the same instruction. Elsewhere the one that is behind goes on, and the other waits for it.

use std::hint::select_unpredictable;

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
    #[inline(always)]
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

/// A slot bids with the cycle in which it could start, and below that its last turn and its number.
const SLOT_BITS: u32 = MAX_THREADS_PER_EU.ilog2();
const TIE_BITS: u32 = 16;
/// In the place of a unit, for an instruction that has not been fetched. It is always free.
const NO_UNIT: u8 = Unit::COUNT as u8;
const UNITS: usize = (Unit::COUNT + 1).next_power_of_two();

/// Its cycles are shifted by [`TIE_BITS`].
pub(super) struct Eu {
    pub threads: [HardwareThread; MAX_THREADS_PER_EU],
    /// By slot, when its next instruction could start if its unit were free, that unit, and its last turn.
    ready: [u64; MAX_THREADS_PER_EU],
    units: [u8; MAX_THREADS_PER_EU],
    ties: [u64; MAX_THREADS_PER_EU],
    /// The latest turn, in its place in a bid.
    turn: u64,
    /// A bit for each slot that makes no bid.
    pub suspended: u32,
    /// By [`Unit`], when it can next start something.
    free: [u64; UNITS],
    /// When the FPU without extended math is free.
    plain_fpu: u64,
    /// By [`Unit`], the cycles of the instructions that needed it.
    pub busy: [u64; Unit::COUNT],
}

impl Eu {
    pub fn new() -> Self {
        Self {
            threads: Default::default(),
            ready: [NEVER << TIE_BITS; _],
            units: [NO_UNIT; _],
            ties: std::array::from_fn(|slot| slot as u64),
            turn: 0,
            suspended: u32::MAX,
            free: [0; _],
            plain_fpu: 0,
            busy: [0; _],
        }
    }

    /// The cycle in which the next instruction starts, and the slot that it comes from.
    ///
    /// Of threads that could start together, the one whose last turn is longest ago does.
    #[inline(always)]
    pub fn arbitrate(&self) -> (u64, usize) {
        let bid = |slot: usize| {
            self.ready[slot].max(self.free[usize::from(self.units[slot]) % UNITS]) | self.ties[slot]
        };
        let best = (0..MAX_THREADS_PER_EU).map(bid).fold(u64::MAX, u64::min);
        (best >> TIE_BITS, best as usize % MAX_THREADS_PER_EU)
    }

    /// Puts the next instruction of a slot up for arbitration, and returns when it is ready.
    #[inline(always)]
    pub fn request(&mut self, slot: usize, unit: Unit, operands: Stamp) -> u64 {
        let thread = &mut self.threads[slot];
        thread.operands = operands;
        let ready = thread.idle_since.max(operands.cycle());
        (self.ready[slot], self.units[slot]) = (ready << TIE_BITS, unit as u8);
        self.suspended &= !(1 << slot);
        ready
    }

    /// Takes a slot out of arbitration: it is empty, or its thread waits at a barrier that is shut.
    pub fn suspend(&mut self, slot: usize) {
        self.ready[slot] = NEVER << TIE_BITS;
        self.suspended |= 1 << slot;
    }

    /// Gives the next instruction of a slot its unit from `start` on. Until its next request, the slot bids
    /// the best that it could.
    #[inline(always)]
    pub fn occupy(&mut self, slot: usize, cost: &Cost, start: u64) {
        self.turn += 1 << SLOT_BITS;
        if self.turn == 1 << TIE_BITS {
            self.renumber_turns();
        }
        let [start, end, released] =
            [0, cost.busy, cost.held].map(|cycles| (start + u64::from(cycles)) << TIE_BITS);
        (self.ready[slot], self.units[slot]) = (released, NO_UNIT);
        self.ties[slot] = self.turn | slot as u64;
        self.busy[cost.unit as usize] += u64::from(cost.busy);
        // The other FPU is left free where possible, since some instructions can use no other.
        let is_either = cost.unit == Unit::EitherFpu;
        let is_plain = is_either & (self.plain_fpu <= start);
        self.plain_fpu = select_unpredictable(is_plain, end, self.plain_fpu);
        self.free[select_unpredictable(is_either & !is_plain, Unit::MathFpu, cost.unit) as usize] =
            end;
        self.free[Unit::EitherFpu as usize] = self.plain_fpu.min(self.free[Unit::MathFpu as usize]);
    }

    /// Keeps their order, from zero.
    #[cold]
    fn renumber_turns(&mut self) {
        let old = self.ties;
        let rank = |slot: usize| old.iter().filter(|&&other| other < old[slot]).count();
        self.ties = std::array::from_fn(|slot| (rank(slot) << SLOT_BITS | slot) as u64);
        self.turn = (MAX_THREADS_PER_EU as u64) << SLOT_BITS;
    }

    /// Keeps the send unit until its message has been accepted.
    pub fn hold_send_unit(&mut self, until: u64) {
        let free = &mut self.free[Unit::Send as usize];
        *free = (until << TIE_BITS).max(*free);
    }
}

impl HardwareThread {
    /// Lets the thread of a pair that is behind lead. One at a barrier never holds up the other.
    #[inline(always)]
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
    #[inline(always)]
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
