//! A work-group's barrier. It counts threads, not channels.

use gen_isa::Label;

use super::tally::Class;
use super::{Group, Thread};
use crate::fault::{FaultKind, Party, Trap};

/// The dword of r0, and so of a barrier message, that names the work-group's barrier.
pub(crate) const BARRIER_DWORD: u32 = 2;
/// The bits of r0.2 that name a barrier.
const ID_BITS: u32 = 0x8F00_0000;

pub(crate) struct Barrier {
    threads: u32,
    /// Threads that have signalled since it last opened.
    arrived: u32,
    /// How often it has opened.
    pub opened: u64,
    /// The first of those threads, and where it signalled.
    first: (u32, Label),
}

/// One thread's dealings with the barrier. `opened - waited` is the value of its n0.0.
#[derive(Clone, Copy, Default)]
pub(super) struct Ticket {
    signalled: u64,
    waited: u64,
}

impl Group<'_> {
    /// Notes what OpenCL forbids of a thread that is about to signal, and the hardware lets pass.
    pub fn check_arrival(&self, thread: &Thread) {
        let (label, channel) = (thread.ip, thread.blame(None));
        let absent = thread.dispatched & !thread.active();
        let (first_thread, first_label) = self.barrier.first;
        if absent != 0 {
            self.note(thread, label, channel, Class::Barrier, || {
                FaultKind::DivergentBarrier(self.work_item(thread.index, absent.trailing_zeros()))
            });
        } else if self.barrier.arrived > 0 && first_label != label {
            self.note(thread, label, channel, Class::Barrier, || {
                let (work_item, site) =
                    (self.work_item(first_thread, 0), self.code.site(first_label));
                FaultKind::DifferentBarriers(Box::new(Party { work_item, site }))
            });
        }
    }
}

impl Barrier {
    /// What threads find in r0.2. It is not zero, so that a message that forgets it is caught.
    pub const ID: u32 = 0x0100_0000;

    pub fn new(threads: u32) -> Self {
        Self { threads, arrived: 0, opened: 0, first: (0, Label(0)) }
    }

    pub fn signal(&mut self, thread: &mut Thread, id: u32) -> Result<(), Trap> {
        if id & ID_BITS != Self::ID {
            return Err(Trap::illegal("the message does not name the work-group's barrier"));
        }
        if thread.ticket.signalled > self.opened {
            return Err(Trap::illegal(
                "the thread signals a barrier that it has signalled already",
            ));
        }
        thread.ticket.signalled += 1;
        if self.arrived == 0 {
            self.first = (thread.index, thread.ip);
        }
        self.arrived += 1;
        if self.arrived == self.threads {
            self.arrived = 0;
            self.opened += 1;
        }
        Ok(())
    }

    /// Whether a `wait` of this thread may go on.
    pub fn is_open_to(&self, thread: &Thread) -> bool {
        thread.ticket.waited < self.opened
    }

    /// Lets a `wait` of this thread go on, if it may.
    pub fn pass(&self, thread: &mut Thread) -> bool {
        let is_open = self.is_open_to(thread);
        thread.ticket.waited += u64::from(is_open);
        is_open
    }

    /// The fault of a group whose remaining threads all wait.
    pub fn deadlock(&self) -> Trap {
        FaultKind::Deadlock { arrived: self.arrived, threads: self.threads }.into()
    }
}
