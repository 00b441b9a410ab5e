//! A work-group's barrier. It counts threads, not channels.

use gen_isa::{Arf, Instruction, Label, Opcode, Operands, Place, Source, SyncFunction, Walker};

use super::start::BARRIER_ID;
use super::tally::Class;
use super::{Group, Thread};
use crate::fault::{FaultKind, Party, Trap};

/// The bits of r0.2 that name a barrier.
const ID_BITS: u32 = 0x8F00_0000;
/// Where a message counts threads instead, the bits that choose a named barrier and the thread's role.
const NAME_AND_ROLE_BITS: u32 = 0xC0FF;

/// Whether an instruction waits at the work-group's barrier.
#[inline]
pub(crate) fn is_wait(instruction: &Instruction) -> bool {
    const N0: Place = Place::Arf { register: Arf::Notification, byte: 0 };
    match &instruction.operands {
        Operands::Alu { sources, .. } => {
            instruction.opcode == Opcode::Wait
                && matches!(sources[..], [Source::Register { place: N0, .. }])
        }
        Operands::Sync { function: SyncFunction::Barrier, argument } => {
            matches!(argument, None | Some(Source::Immediate { bits: 0, .. }))
        }
        _ => false,
    }
}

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
    pub fn new(threads: u32) -> Self {
        Self { threads, arrived: 0, opened: 0, first: (0, Label(0)) }
    }

    /// `dword` is the one of the message that describes the barrier.
    pub fn signal(&mut self, thread: &mut Thread, dword: u32) -> Result<(), Trap> {
        match thread.registers.layout.isa.walker() {
            Walker::Gpgpu if dword & ID_BITS != BARRIER_ID => {
                return Err(Trap::illegal("the message does not name the work-group's barrier"));
            }
            Walker::Compute if dword & NAME_AND_ROLE_BITS != 0 => {
                return Err(Trap::unsupported("a named barrier"));
            }
            // It gives the number of producers, and that of consumers.
            Walker::Compute if dword >> 16 != self.threads * 0x0101 => {
                return Err(Trap::illegal("the message does not count the work-group's threads"));
            }
            Walker::Gpgpu | Walker::Compute => {}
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
