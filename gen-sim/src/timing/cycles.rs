//! What cycles are spent on.

use std::iter::Sum;
use std::ops::{Add, AddAssign};

macro_rules! named {
    ($(#[$doc:meta])* $kind:ident { $($(#[$variant_doc:meta])* $variant:ident $name:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $kind {
            $($(#[$variant_doc])* $variant,)*
        }

        impl $kind {
            /// Every one of them.
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// A word or two for it.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }
        }
    };
}

named! {
    /// Why a thread could not issue its next instruction.
    Stall {
        /// An ALU result in a general register or a0.
        Register "register",
        /// An instruction of an in-order pipe, which an annotation names by its distance.
        Distance "distance",
        /// A token that `math` or `dpas` held. The token of a send counts as what it was sent for.
        Token "token",
        /// A flag.
        Flag "flag",
        /// The accumulator.
        Accumulator "accumulator",
        /// Two of three sources were in one register bank.
        BankConflict "bank conflict",
        /// Other instructions had the pipe or the branch unit.
        UnitBusy "unit busy",
        /// The thread on the other EU of a fused pair, which had branched another way.
        FusedEu "fused EU",
        /// The send unit or the data port was taken, or an earlier send had yet to read its payload.
        Send "send",
        /// A response from global, constant or stateless private memory, or a fence.
        GlobalMemory "global memory",
        /// A response from local memory.
        LocalMemory "local memory",
        /// A fill, or a private array in scratch memory.
        Scratch "scratch",
        /// The rest of the work-group.
        Barrier "barrier",
    }
}

named! {
    /// A part of the device whose throughput is limited.
    Resource {
        /// Both FPUs of each EU.
        Fpus "FPUs",
        /// The one of them that does extended math and 64-bit types.
        MathFpu "math and 64-bit FPU",
        /// The one pipe of each EU for both floats and integers.
        Alu "ALUs",
        /// The pipe of each EU for floats and halves.
        FloatPipe "float pipes",
        /// That for integers.
        IntegerPipe "integer pipes",
        /// That for doubles.
        LongPipe "long pipes",
        /// That for extended math.
        MathPipe "math pipes",
        /// That for `dpas`.
        SystolicPipe "systolic pipes",
        /// The branch unit of each EU.
        BranchUnit "branch units",
        /// The send unit of each EU.
        SendUnit "send units",
        /// The thread dispatcher.
        Dispatcher "thread dispatch",
        /// The banks of each subslice's local memory.
        LocalMemory "local memory banks",
        /// Each subslice's way to its L1 cache, or without one to L3, in its busier direction.
        DataPort "data ports",
        /// Each subslice's sampler.
        Sampler "sampler",
        /// The L3 cache.
        L3 "L3",
        /// The way from L3 to the last-level cache, in its busier direction.
        Llc "LLC",
        /// Main memory.
        Dram "DRAM",
    }
}

/// Cycles of threads, by what they were spent on. Two threads that wait for a cycle make two.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cycles {
    issuing: u64,
    stalled: [u64; Stall::ALL.len()],
}

impl Cycles {
    /// Those in which an instruction was being issued.
    pub fn issuing(&self) -> u64 {
        self.issuing
    }

    /// Those lost to one cause.
    pub fn stalled(&self, stall: Stall) -> u64 {
        self.stalled[stall as usize]
    }

    /// The causes that lost any, the costliest first.
    pub fn stalls(&self) -> Vec<(Stall, u64)> {
        let all = Stall::ALL.iter().copied().zip(self.stalled);
        let mut stalls: Vec<_> = all.filter(|&(_, cycles)| cycles > 0).collect();
        stalls.sort_by_key(|&(_, cycles)| std::cmp::Reverse(cycles));
        stalls
    }

    /// All of them.
    pub fn total(&self) -> u64 {
        self.issuing + self.stalled.iter().sum::<u64>()
    }

    /// Counts cycles of a stall, or with `None` of issuing.
    pub(super) fn count(&mut self, stall: Option<Stall>, cycles: u64) {
        *stall.map_or(&mut self.issuing, |stall| &mut self.stalled[stall as usize]) += cycles;
    }
}

impl AddAssign for Cycles {
    fn add_assign(&mut self, other: Self) {
        self.issuing += other.issuing;
        self.stalled.iter_mut().zip(other.stalled).for_each(|(ours, theirs)| *ours += theirs);
    }
}

impl Add for Cycles {
    type Output = Self;

    fn add(mut self, other: Self) -> Self {
        self += other;
        self
    }
}

impl Sum for Cycles {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), Add::add)
    }
}
