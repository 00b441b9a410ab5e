//! How taint flows through a thread's registers, and where it counts as used.
//!
//! Two checkers share these rules, each as a [`Tracker`]: the sanitizer for uninitialised values, and
//! the follower of suspect reads. Both see an instruction before it runs, with its operands still in
//! their registers.
//!
//! # Invariants
//!
//! - Copying a tainted value, or computing with it, is no use. An address and a branch are. What
//!   becomes of a stored value is the tracker's business.
//! - A use that is reported cleans what it used, so that one mistake makes one report.

mod footprint;
mod pieces;
mod plan;
mod registers;
mod rules;
mod stretch;
mod touched;

use gen_isa::{Instruction, Label};

pub(crate) use footprint::Footprint;
pub(crate) use pieces::{Area, Landing};
pub(crate) use plan::{Kind, Plan, Plans, source_slot};
pub(crate) use rules::ignores_sources;
pub(crate) use touched::Touched;

use crate::eu::registers::Slot;
use crate::eu::{Group, Thread};
use crate::fault::Use;
use crate::shadow::{ByteSet, Cause, Taint};

/// The taint of one thread's registers.
pub(crate) trait Tracker {
    type Cause: Cause;

    /// The bytes that have any tainted bit.
    fn tainted(&mut self) -> &mut ByteSet;

    fn taint(&mut self, moment: Moment, slot: Slot) -> Option<Taint<Self::Cause>>;

    fn set(&mut self, slot: Slot, taint: Option<Taint<Self::Cause>>);

    fn report(&mut self, moment: Moment, channel: u32, usage: Use, cause: Self::Cause);

    /// Takes an operand of a lane whose predicate has just been reported. If it was computed under
    /// that predicate, its taint is the same mistake again.
    fn excuse(&mut self, _slot: Slot) {}

    /// The cause of a value that has all of these. One of them is enough to make a report.
    fn all_of(&mut self, mut causes: impl Iterator<Item = Self::Cause>) -> Option<Self::Cause> {
        causes.next()
    }

    /// The cause of a flag that has one of these in each of some channels. There is at least one.
    fn by_channel(&mut self, causes: &[(u32, Self::Cause)]) -> Self::Cause {
        causes[0].1
    }

    /// The inverse of [`Self::by_channel`].
    fn in_channel(&self, cause: Self::Cause, _channel: u32) -> Self::Cause {
        cause
    }
}

/// A thread that is about to run an instruction.
#[derive(Clone, Copy)]
pub(crate) struct Moment<'a> {
    pub group: &'a Group<'a>,
    pub thread: &'a Thread,
    pub label: Label,
    pub plan: &'a Plan,
}

impl<'a> Moment<'a> {
    pub fn instruction(self) -> &'a Instruction {
        self.group.code.instruction(self.label)
    }

    /// The channels that run it, its predicate aside.
    fn unmasked(self) -> u32 {
        self.plan.channels & self.thread.unmasked(self.instruction())
    }

    fn passing(self) -> u32 {
        self.plan.predication.passing(&self.thread.registers)
    }
}
