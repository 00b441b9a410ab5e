//! What a kernel did wrong, and where.

mod image;
mod repeated;
mod wait;

use std::borrow::Cow;
use std::fmt;

use gen_isa::{Access, Grf, Instruction, Label, MessageError};

use crate::WorkItem;
pub use image::OutsideImage;
pub use repeated::{Faults, Repeated};
pub use wait::{Dependence, MissingWait, Wait};

/// Something that a kernel must not do, and who did it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct Fault {
    /// What happened.
    pub kind: FaultKind,
    /// The kernel's name.
    pub kernel: String,
    /// The [`tag`](crate::Launch::tag) of its launch.
    pub tag: u64,
    /// The work-item at fault. If the fault is a whole thread's, its first active one.
    pub work_item: WorkItem,
    /// The instruction at fault.
    pub site: Site,
}

/// An instruction in a kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Site {
    /// Its position.
    pub label: Label,
    /// Its byte address, if the kernel came as machine code.
    pub address: Option<u32>,
    /// The instruction, unless the thread ran off the end of the code.
    pub instruction: Option<Instruction>,
}

/// What went wrong.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum FaultKind {
    /// The hardware gives the instruction no meaning.
    #[error("illegal instruction: {0}")]
    IllegalInstruction(&'static str),
    /// The hardware may have the named feature, but the simulator does not.
    #[error("{0} is not supported")]
    Unsupported(Cow<'static, str>),
    /// The simulator does not have the message.
    #[error(transparent)]
    UnsupportedMessage(#[from] MessageError),
    /// An access leaves its space. If a compiler may have widened or hoisted it, its value is used.
    #[error("out-of-bounds {0}, which has {size} bytes", size = .0.space_bytes)]
    OutOfBounds(MemoryAccess),
    /// A pixel is written outside its image, or is read there and used.
    #[error("out-of-bounds {0}")]
    OutsideImage(Box<OutsideImage>),
    /// An indirect operand leaves the general registers, where Intel's compiler keeps small arrays.
    #[error("out-of-bounds index into a private array: it leaves the thread's registers")]
    IndexOutOfBounds,
    /// An access is not at a multiple of `alignment`, as its message requires.
    #[error("misaligned {access}: the message needs a multiple of {alignment}")]
    #[allow(missing_docs, reason = "the variant describes its fields")]
    Misaligned { access: MemoryAccess, alignment: u32 },
    /// A write or an atomic reaches a read-only buffer.
    #[error("{0}, which is read-only")]
    ReadOnly(MemoryAccess),
    /// An atomic, or a read whose value is used, reaches a write-only buffer.
    #[error("{0}, which is write-only")]
    WriteOnly(MemoryAccess),
    /// A write reaches bytes that the host has mapped, or a read those that it has mapped for writing.
    #[error("{0}, which the host has mapped")]
    Mapped(MemoryAccess),
    /// A thread signals the barrier while this work-item of its own is elsewhere, or has returned.
    #[error("divergent barrier: work-item {} does not reach it", Id(.0.global))]
    DivergentBarrier(WorkItem),
    /// The other party waits at another barrier.
    #[error("divergent barrier: work-item {} waits at another", Id(.0.work_item.global))]
    DifferentBarriers(Box<Party>),
    /// A thread waits at a barrier that `arrived` of its group's `threads` will ever signal.
    #[error("deadlocked barrier: {arrived} of the work-group's {threads} threads reached it")]
    #[allow(missing_docs, reason = "the variant describes its fields")]
    Deadlock { arrived: u32, threads: u32 },
    /// A work-group ran more instructions than this budget.
    #[error("step budget exhausted: the work-group ran more than {0} instructions")]
    StepBudget(u64),
    /// Nothing orders an access and an earlier one by another work-item.
    #[error("data race: {}", .0.access)]
    Race(Box<Race>),
    /// A value that nothing defined is put to a use that matters.
    #[error("{0}")]
    Uninitialized(Use, Box<Origin>),
    /// The code does not wait for an instruction that hardware may still be running.
    #[error("missing wait: {0}")]
    MissingWait(Box<MissingWait>),
}

/// The other work-item in a fault that takes two.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Party {
    /// Who it is.
    pub work_item: WorkItem,
    /// What it ran.
    pub site: Site,
}

/// Two accesses to the same bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Race {
    /// The later one.
    pub access: MemoryAccess,
    /// Who made the earlier one.
    pub other: Party,
    /// What that did.
    pub other_operation: Operation,
    /// Whether a barrier lies between them, which lacks the fence for their memory.
    pub lacks_fence: bool,
    /// Whether that memory is local.
    pub is_local: bool,
}

/// What an uninitialised value decides.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Use {
    /// Where an access goes, or which element of a private array it takes.
    #[error("an address depends on an uninitialised value")]
    Address,
    /// Which way a work-item goes.
    #[error("a branch depends on an uninitialised value")]
    Branch,
    /// What `printf` prints.
    #[error("an uninitialised value is printed")]
    Printed,
    /// What the host reads, through this store.
    #[error("an uninitialised value reaches the results, at offset {} of {}", .0.offset, .0.space)]
    Result(MemoryAccess),
}

/// Where an uninitialised value came from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin {
    /// The instruction that first read it.
    pub site: Site,
    /// What that read.
    pub source: Unwritten,
}

/// Storage that held no defined value.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unwritten {
    /// A general register, or else a flag, the accumulator or a0.
    #[error("a private variable that was never set{}", .0.map_or(String::new(), |grf| format!(" (register r{})", grf.0)))]
    Register(Option<Grf>),
    /// Memory that nothing wrote.
    #[error("offset {offset} of {space}, which nothing had written")]
    #[allow(missing_docs, reason = "the variant describes its fields")]
    Memory { space: Space, offset: i64 },
    /// Memory where an earlier launch stored an uninitialised value.
    #[error("offset {offset} of {space}, where an earlier launch stored an uninitialised value")]
    #[allow(missing_docs, reason = "the variant describes its fields")]
    Inherited { space: Space, offset: i64 },
}

impl FaultKind {
    /// The access at fault, if it is one.
    pub fn access(&self) -> Option<&MemoryAccess> {
        match self {
            Self::OutOfBounds(access)
            | Self::Misaligned { access, .. }
            | Self::ReadOnly(access)
            | Self::WriteOnly(access)
            | Self::Mapped(access)
            | Self::Uninitialized(Use::Result(access), _) => Some(access),
            Self::Race(race) => Some(&race.access),
            _ => None,
        }
    }
}

/// One lane's access to memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MemoryAccess {
    /// What it does.
    pub operation: Operation,
    /// How much it touches.
    pub bytes: u32,
    /// What it aims at.
    pub space: Space,
    /// Its distance from the start of that.
    pub offset: i64,
    /// The size of that.
    pub space_bytes: u64,
}

/// What an access does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    /// A load.
    Read,
    /// A store.
    Write,
    /// A read-modify-write.
    Atomic,
}

impl From<Access> for Operation {
    #[inline]
    fn from(access: Access) -> Self {
        match access {
            Access::Read => Self::Read,
            Access::Write => Self::Write,
            Access::Atomic { .. } => Self::Atomic,
        }
    }
}

/// A run of memory with bounds of its own.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    /// The buffer or the local memory passed for a kernel argument.
    Argument {
        /// The argument's position.
        index: u32,
        /// Its name in the source.
        name: String,
    },
    /// A pointer argument that was passed as null.
    NullArgument {
        /// The argument's position.
        index: u32,
        /// Its name in the source.
        name: String,
    },
    /// The buffer at this address, which is not an argument: program-scope data, for example.
    Buffer(u64),
    /// The buffer that was at this address until it was freed.
    Freed(u64),
    /// No buffer: the offset is from address zero.
    Null,
    /// A binding table entry that the kernel does not declare.
    Unbound(u8),
    /// A surface state that the driver did not fill.
    NoSurface,
    /// What the kernel loads its payload from.
    IndirectData,
    /// The work-group's local memory.
    Local,
    /// The thread's scratch memory.
    Scratch,
    /// The thread's stateless private memory.
    Private,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let WorkItem { group, local, global } = self.work_item;
        writeln!(f, "{}", self.kind)?;
        write!(f, "  in kernel `{}`, work-group {}, ", self.kernel, Id(group))?;
        writeln!(f, "work-item {} (local id {})", Id(global), Id(local))?;
        write!(f, "  at {}", self.site)?;
        match &self.kind {
            FaultKind::MissingWait(missing) => write!(f, "\n  after {}", missing.earlier),
            _ => Ok(()),
        }
    }
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "instruction {}", self.label.0)?;
        if let Some(address) = self.address {
            write!(f, " (byte {address})")?;
        }
        match &self.instruction {
            Some(instruction) => write!(f, ": {}", instruction.to_string().trim()),
            None => Ok(()),
        }
    }
}

struct Id<T>([T; 3]);

impl<T: fmt::Display> fmt::Display for Id<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let [x, y, z] = &self.0;
        write!(f, "({x}, {y}, {z})")
    }
}

impl fmt::Display for MemoryAccess {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { operation, bytes, space, offset, .. } = self;
        write!(f, "{bytes}-byte {operation} at offset {offset} of {space}")
    }
}

impl fmt::Display for Operation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Read => "read",
            Self::Write => "write",
            Self::Atomic => "atomic",
        })
    }
}

impl fmt::Display for Space {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Argument { index, name } => write!(f, "argument {index} (`{name}`)"),
            Self::NullArgument { index, name } => write!(f, "null argument {index} (`{name}`)"),
            Self::Buffer(address) => write!(f, "the buffer at {address:#x}"),
            Self::Freed(address) => write!(f, "the freed buffer at {address:#x}"),
            Self::Null => f.write_str("the null pointer"),
            Self::Unbound(index) => write!(f, "unbound surface {index}"),
            Self::NoSurface => f.write_str("a surface that does not exist"),
            Self::IndirectData => f.write_str("the payload of the launch"),
            Self::Local => f.write_str("local memory"),
            Self::Scratch => f.write_str("the thread's scratch memory"),
            Self::Private => f.write_str("the thread's private memory"),
        }
    }
}

/// What stops a thread in the middle of a block. Nearly always it is a fault, as an instruction raises
/// it before the dispatcher adds the place.
///
/// It is boxed so that `Result<(), Trap>` comes back in a register.
#[derive(Debug)]
pub(crate) struct Trap(Box<Option<(FaultKind, Option<u32>)>>);

impl Trap {
    #[cold]
    pub fn illegal(reason: &'static str) -> Self {
        FaultKind::IllegalInstruction(reason).into()
    }

    #[cold]
    pub fn unsupported(feature: impl Into<Cow<'static, str>>) -> Self {
        FaultKind::Unsupported(feature.into()).into()
    }

    /// No fault: the instruction has run, and has left suspects to be followed from the next.
    pub fn for_suspects() -> Self {
        Self(Box::new(None))
    }

    pub fn is_for_suspects(&self) -> bool {
        self.0.is_none()
    }

    /// Blames one channel, if there is one, rather than the thread.
    pub fn in_channel(mut self, channel: Option<u32>) -> Self {
        self.0.iter_mut().for_each(|fault| fault.1 = channel);
        self
    }

    pub fn into_kind_and_channel(self) -> (FaultKind, Option<u32>) {
        self.0.expect("a thread's own loop takes in suspects")
    }
}

impl From<FaultKind> for Trap {
    #[cold]
    fn from(kind: FaultKind) -> Self {
        Self(Box::new(Some((kind, None))))
    }
}
