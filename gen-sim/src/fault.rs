//! Why a kernel stopped, and where.

use std::borrow::Cow;
use std::fmt;

use gen_isa::{Instruction, Label, MessageError};

/// Something that a kernel must not do, and who did it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub struct Fault {
    /// What happened.
    pub kind: FaultKind,
    /// The kernel's name.
    pub kernel: String,
    /// The work-item at fault. If the fault is a whole thread's, its first active one.
    pub work_item: WorkItem,
    /// The position of the instruction.
    pub label: Label,
    /// Its byte address, if the kernel came as machine code.
    pub address: Option<u32>,
    /// The instruction, unless the thread ran off the end of the code.
    pub instruction: Option<Instruction>,
}

/// A place in a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct WorkItem {
    /// The id of its work-group.
    pub group: [u32; 3],
    /// Its id within that group.
    pub local: [u32; 3],
    /// Its global id, with the launch's offset.
    pub global: [u64; 3],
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
    /// An access leaves its space, which has `size` bytes.
    #[error("out-of-bounds {access}, which has {size} bytes")]
    #[allow(missing_docs, reason = "the variant describes its fields")]
    OutOfBounds { access: MemoryAccess, size: u64 },
    /// An access is not at a multiple of `alignment`, as its message requires.
    #[error("misaligned {access}: the message needs a multiple of {alignment}")]
    #[allow(missing_docs, reason = "the variant describes its fields")]
    Misaligned { access: MemoryAccess, alignment: u32 },
    /// A write or an atomic reaches a read-only buffer.
    #[error("{0}, which is read-only")]
    ReadOnly(MemoryAccess),
    /// A thread waits at a barrier that `arrived` of its group's `threads` will ever signal.
    #[error("deadlocked barrier: {arrived} of the work-group's {threads} threads reached it")]
    #[allow(missing_docs, reason = "the variant describes its fields")]
    Deadlock { arrived: u32, threads: u32 },
    /// A work-group ran more instructions than this budget.
    #[error("step budget exhausted: the work-group ran more than {0} instructions")]
    StepBudget(u64),
}

/// One lane's access to memory.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryAccess {
    /// What it does.
    pub operation: Operation,
    /// How much it touches.
    pub bytes: u32,
    /// What it aims at.
    pub space: Space,
    /// Its distance from the start of that.
    pub offset: i64,
}

/// What an access does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Operation {
    /// A load.
    Read,
    /// A store.
    Write,
    /// A read-modify-write.
    Atomic,
}

/// A run of memory with bounds of its own.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Space {
    /// The buffer passed for a kernel argument.
    Argument {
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
        write!(f, "  at instruction {}", self.label.0)?;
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
        let Self { operation, bytes, space, offset } = self;
        let operation = match operation {
            Operation::Read => "read",
            Operation::Write => "write",
            Operation::Atomic => "atomic",
        };
        write!(f, "{bytes}-byte {operation} at offset {offset} of {space}")
    }
}

impl fmt::Display for Space {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Argument { index, name } => write!(f, "argument {index} (`{name}`)"),
            Self::Buffer(address) => write!(f, "the buffer at {address:#x}"),
            Self::Freed(address) => write!(f, "the freed buffer at {address:#x}"),
            Self::Null => f.write_str("the null pointer"),
            Self::Unbound(index) => write!(f, "unbound surface {index}"),
            Self::Local => f.write_str("local memory"),
            Self::Scratch => f.write_str("the thread's scratch memory"),
            Self::Private => f.write_str("the thread's private memory"),
        }
    }
}

/// A fault as an instruction raises it, before the dispatcher adds the place.
///
/// It is boxed so that `Result<(), Trap>` comes back in a register.
#[derive(Debug)]
pub(crate) struct Trap(Box<(FaultKind, Option<u32>)>);

impl Trap {
    #[cold]
    pub fn illegal(reason: &'static str) -> Self {
        FaultKind::IllegalInstruction(reason).into()
    }

    #[cold]
    pub fn unsupported(feature: impl Into<Cow<'static, str>>) -> Self {
        FaultKind::Unsupported(feature.into()).into()
    }

    /// Blames one channel rather than the thread.
    pub fn in_channel(mut self, channel: u32) -> Self {
        self.0.1 = Some(channel);
        self
    }

    pub fn into_kind_and_channel(self) -> (FaultKind, Option<u32>) {
        *self.0
    }
}

impl From<FaultKind> for Trap {
    #[cold]
    fn from(kind: FaultKind) -> Self {
        Self(Box::new((kind, None)))
    }
}
