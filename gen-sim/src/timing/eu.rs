//! One execution unit: its threads, its units, and the choice of what issues next.
//!
//! A thread issues in order, one instruction at a time, so it takes two threads to fill two pipes.
//!
//! A fused pair of EUs is one [`Eu`] with two threads in each slot. They issue together where they are
//! at the same instruction. Elsewhere the one that is behind goes on, and the other waits for it.

use std::hint::{cold_path, select_unpredictable};

use super::Stall;
use super::cost::{Cost, Effect};
use super::dispatcher::{ResidentGroup, Slot};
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
    /// Goes past an instruction that neither waits nor sends.
    #[inline(always)]
    fn pass(&mut self, cost: &Cost, costs: &Costs) {
        let is_branch = matches!(cost.effect, Effect::Branch);
        let next = self.trace.next_word_if(is_branch, cost.label.0 + 1);
        self.go_to(next, costs);
    }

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
const UNITS: usize = Unit::COUNT.next_power_of_two();

/// A slot's claim to issue next. The least wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Bid(u64);

impl Bid {
    pub fn start(self) -> u64 {
        self.0 >> TIE_BITS
    }

    pub fn slot(self) -> usize {
        self.0 as usize % MAX_THREADS_PER_EU
    }
}

/// What arbitration needs of a slot's next instruction. The host reads it sooner here than through the thread.
#[derive(Clone, Copy)]
struct Demand {
    unit: Unit,
    /// Whether it concerns nothing but its thread and its unit.
    is_private: bool,
    busy: u32,
}

/// Its cycles are shifted by [`TIE_BITS`].
pub(super) struct Eu {
    pub threads: [HardwareThread; MAX_THREADS_PER_EU],
    /// Its position in the device.
    number: usize,
    /// By slot, when its next instruction could start if its unit were free, what it needs, and its last turn.
    ready: [u64; MAX_THREADS_PER_EU],
    demands: [Demand; MAX_THREADS_PER_EU],
    ties: [u64; MAX_THREADS_PER_EU],
    /// The latest turn, in its place in a bid.
    turn: u64,
    /// A bit for each slot that makes no bid.
    pub suspended: u32,
    /// By [`Unit`], when it can next start something.
    free: [u64; UNITS],
    /// When the FPU without extended math is free, and the one with it.
    fpus: [u64; 2],
    /// By [`Unit`], the cycles of the instructions that needed it.
    pub busy: [u64; Unit::COUNT],
}

impl Eu {
    pub fn new(number: usize) -> Self {
        Self {
            number,
            threads: Default::default(),
            ready: [NEVER << TIE_BITS; _],
            demands: [Demand { unit: Unit::Branch, is_private: false, busy: 0 }; _],
            ties: std::array::from_fn(|slot| slot as u64),
            turn: 0,
            suspended: u32::MAX,
            free: [0; _],
            fpus: [0; _],
            busy: [0; _],
        }
    }

    /// Of threads that could start together, the one whose last turn is longest ago does.
    #[inline(always)]
    pub fn arbitrate(&self) -> Bid {
        // In rounds, so that the host need not wait for each comparison in turn.
        let pair = |slot: usize| self.bid(slot).min(self.bid(slot + 1));
        let four = |slot: usize| pair(slot).min(pair(slot + 2));
        const { assert!(MAX_THREADS_PER_EU == 8) };
        four(0).min(four(4))
    }

    #[inline(always)]
    fn bid(&self, slot: usize) -> Bid {
        Bid(self.ready[slot].max(self.free[self.demands[slot].unit as usize]) | self.ties[slot])
    }

    /// Issues what concerns nobody else and starts before `horizon`, and gives the first bid for anything else.
    #[inline(never)]
    pub fn run_privately(
        &mut self,
        horizon: u64,
        costs: &Costs,
        groups: &mut [ResidentGroup],
    ) -> Bid {
        let mut best = self.arbitrate();
        let suspended = self.suspended;
        while best.start() < horizon
            && self.demands[best.slot()].is_private
            && self.suspended == suspended
        {
            let (start, slot) = (best.start(), best.slot());
            self.occupy(slot, start);
            // The host works on the other slots' bids while it fetches for this one.
            let others = self.arbitrate();
            let thread = &mut self.threads[slot];
            let cost = costs.get(thread.leader.next);
            let idle_since = start + u64::from(cost.held);
            thread.idle_since = idle_since;
            thread.leader.pass(cost, costs);
            if let (Some(partner), true) = (&mut thread.partner, thread.is_in_step) {
                partner.pass(cost, costs);
                std::mem::swap(partner, &mut thread.leader);
            }
            thread.note_results(cost, start, start);
            self.fetch(slot, costs, groups);
            best = others;
            // It loses a tie, so on a busy EU it cannot be next, and the host need not wait for its bid.
            if others.start() > idle_since {
                cold_path();
                best = others.min(self.bid(slot));
            }
        }
        best
    }

    /// Puts the next instruction of a slot up for arbitration.
    #[inline(always)]
    pub fn fetch(&mut self, slot: usize, costs: &Costs, groups: &mut [ResidentGroup]) {
        let thread = &mut self.threads[slot];
        thread.choose_leader(costs);
        let cost = costs.get(thread.leader.next);
        let is_private =
            cost.unit != Unit::Send && matches!(cost.effect, Effect::None | Effect::Branch);
        self.demands[slot] = Demand { unit: cost.unit, is_private, busy: cost.busy };
        let mut operands = thread.scoreboard.latest(&cost.waits);
        if let Some(order) = &cost.order {
            operands = operands.max(thread.scoreboard.reached(order));
        }
        if matches!(cost.effect, Effect::Wait) {
            let group = &mut groups[thread.group];
            if thread.leader.barriers_passed == group.openings {
                group.waiting.push(Slot { eu: self.number, thread: slot });
                thread.operands = operands;
                return self.suspend(slot);
            }
            operands = operands.max(Stamp::new(group.opened_at, Stall::Barrier));
        }
        self.request(slot, operands);
    }

    /// Lets a slot bid for the instruction that it has fetched, and returns when that is ready.
    #[inline(always)]
    pub fn request(&mut self, slot: usize, operands: Stamp) -> u64 {
        let thread = &mut self.threads[slot];
        thread.operands = operands;
        let ready = thread.idle_since.max(operands.cycle());
        self.ready[slot] = ready << TIE_BITS;
        self.suspended &= !(1 << slot);
        ready
    }

    /// Takes a slot out of arbitration: it is empty, or its thread waits at a barrier that is shut.
    pub fn suspend(&mut self, slot: usize) {
        self.ready[slot] = NEVER << TIE_BITS;
        self.suspended |= 1 << slot;
    }

    /// Gives the next instruction of a slot its unit from `start` on. The slot makes no bid until its next request.
    #[inline(always)]
    pub fn occupy(&mut self, slot: usize, start: u64) {
        self.turn += 1 << SLOT_BITS;
        if self.turn == 1 << TIE_BITS {
            self.renumber_turns();
        }
        let (Demand { unit, busy, .. }, [plain, math]) = (self.demands[slot], self.fpus);
        let [start, end] = [start, start + u64::from(busy)].map(|cycle| cycle << TIE_BITS);
        (self.ready[slot], self.ties[slot]) = (NEVER << TIE_BITS, self.turn | slot as u64);
        self.busy[unit as usize] += u64::from(busy);
        // The FPU with extended math is left free where possible, since some instructions can use no other.
        let is_plain = (unit == Unit::EitherFpu) & (plain <= start);
        let is_math = matches!(unit, Unit::EitherFpu | Unit::MathFpu) & !is_plain;
        let (plain, math) =
            (select_unpredictable(is_plain, end, plain), select_unpredictable(is_math, end, math));
        self.fpus = [plain, math];
        self.free[unit as usize] = end;
        (self.free[Unit::EitherFpu as usize], self.free[Unit::MathFpu as usize]) =
            (plain.min(math), math);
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
        self.is_in_step = (partner.next, partner.barriers_passed)
            == (self.leader.next, self.leader.barriers_passed);
        if self.is_in_step {
            return;
        }
        let progress = |thread: &Replay| {
            let cost = costs.get(thread.next);
            (thread.barriers_passed, cost.effect == Effect::Wait, cost.label.0, thread.next)
        };
        if progress(partner) < progress(&self.leader) {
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
