//! Watching threads run. The core is compiled once for each observer, so an idle one costs nothing.

use gen_isa::Label;

use super::Thread;

/// Something that is told what threads do, and can change none of it.
pub(crate) trait Observer {
    /// Whether it wants [`Self::instruction`], for which blocks must run an instruction at a time.
    const IS_WATCHING: bool = true;

    /// The thread is about to run an instruction, which may yet fault.
    fn instruction(&mut self, _thread: &Thread, _label: Label) {}

    /// The thread has run a branch or a jump, taken or not, and goes on at `next`.
    fn branched(&mut self, _thread: &Thread, _next: Label) {}
}

/// The observer of a plain run.
pub(crate) struct Unobserved;

impl Observer for Unobserved {
    const IS_WATCHING: bool = false;
}
