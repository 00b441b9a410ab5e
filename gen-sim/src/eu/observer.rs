//! Watching threads run. The core is compiled once for each observer, so an idle one costs nothing.

use std::ops::Range;

use gen_isa::Label;

use super::{Group, Thread};

/// The rest of a block, which has nothing but a [stretch](Observer::stretch) and a branch that writes no register.
pub(crate) struct QuietBlock {
    /// It may be empty.
    pub stretch: Range<Label>,
    pub branch: Option<Label>,
}

/// Something that is told what threads do, and can change none of it.
pub(crate) trait Observer {
    /// Whether it wants [`Self::instruction`], for which blocks must run an instruction at a time.
    const IS_WATCHING: bool = true;
    /// Whether it wants nothing at all, so that one block's host code may jump to the next's.
    const IS_ABSENT: bool = false;

    /// The thread has its payload, and has run nothing. A group starts with its thread 0.
    fn started(&mut self, _group: &Group, _thread: &Thread) {}

    /// The thread is about to run an instruction, which may yet fault.
    fn instruction(&mut self, _group: &Group, _thread: &Thread, _label: Label) {}

    /// The thread is about to run a *stretch*: arithmetic in a row, with no indirect operand. Says whether it
    /// need not be told of each instruction. It may be told all the same.
    fn stretch(&mut self, _group: &Group, _thread: &Thread, _labels: Range<Label>) -> bool {
        !Self::IS_WATCHING
    }

    /// Says whether it need not be told of a block, under any mask, however often the thread runs that and
    /// the others that it has overlooked since it was last told of something.
    fn overlooks(&mut self, _group: &Group, _thread: &Thread, _block: &QuietBlock) -> bool {
        Self::IS_ABSENT
    }

    /// The thread has run a branch or a jump, taken or not, and goes on at `next`.
    fn branched(&mut self, _thread: &Thread, _next: Label) {}
}

impl<A: Observer, B: Observer> Observer for (&mut A, &mut B) {
    const IS_WATCHING: bool = A::IS_WATCHING || B::IS_WATCHING;

    fn started(&mut self, group: &Group, thread: &Thread) {
        self.0.started(group, thread);
        self.1.started(group, thread);
    }

    #[inline]
    fn instruction(&mut self, group: &Group, thread: &Thread, label: Label) {
        self.0.instruction(group, thread, label);
        self.1.instruction(group, thread, label);
    }

    #[inline]
    fn stretch(&mut self, group: &Group, thread: &Thread, labels: Range<Label>) -> bool {
        self.0.stretch(group, thread, labels.clone()) && self.1.stretch(group, thread, labels)
    }

    #[inline]
    fn overlooks(&mut self, group: &Group, thread: &Thread, block: &QuietBlock) -> bool {
        self.0.overlooks(group, thread, block) && self.1.overlooks(group, thread, block)
    }

    #[inline]
    fn branched(&mut self, thread: &Thread, next: Label) {
        self.0.branched(thread, next);
        self.1.branched(thread, next);
    }
}

impl<A: Observer> Observer for Option<Box<A>> {
    const IS_WATCHING: bool = A::IS_WATCHING;

    fn started(&mut self, group: &Group, thread: &Thread) {
        self.iter_mut().for_each(|observer| observer.started(group, thread));
    }

    #[inline]
    fn instruction(&mut self, group: &Group, thread: &Thread, label: Label) {
        self.iter_mut().for_each(|observer| observer.instruction(group, thread, label));
    }

    #[inline]
    fn stretch(&mut self, group: &Group, thread: &Thread, labels: Range<Label>) -> bool {
        self.as_mut().is_none_or(|observer| observer.stretch(group, thread, labels))
    }

    #[inline]
    fn overlooks(&mut self, group: &Group, thread: &Thread, block: &QuietBlock) -> bool {
        self.as_mut().is_none_or(|observer| observer.overlooks(group, thread, block))
    }

    #[inline]
    fn branched(&mut self, thread: &Thread, next: Label) {
        self.iter_mut().for_each(|observer| observer.branched(thread, next));
    }
}

/// The observer of a plain run.
pub(crate) struct Unobserved;

impl Observer for Unobserved {
    const IS_WATCHING: bool = false;
    const IS_ABSENT: bool = true;
}
