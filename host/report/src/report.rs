//! What a report says. Scripts read these as JSON, so a key is never renamed or removed.

use gen_sim::{Fault, FaultKind, MemoryAccess, Repeated, Site, Space, Unwritten, Use, WorkItem};
use serde::{Deserialize, Serialize};

/// The first of some faults that are one mistake in the source.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    /// The sort of mistake.
    pub kind: Kind,
    /// What happened, in one line.
    pub message: String,
    /// How many faults it stands for.
    pub count: u64,
    /// The kernel's name.
    pub kernel: String,
    /// Who is at fault, and where.
    #[serde(flatten)]
    pub actor: Actor,
    /// The access at fault, if it is one.
    pub access: Option<Access>,
    /// The other party to a race or to a barrier, or the instruction that is not waited for.
    pub other: Option<Actor>,
    /// Where an uninitialised value came from.
    pub origin: Option<Origin>,
    /// What to look at first.
    pub help: Option<String>,
    /// Whose fault it is, if the source has shown that.
    pub suspect: Option<Suspect>,
    /// The command that reduces it, if it may be the compiler's.
    pub reduce: Option<String>,
    /// Why the source was not checked, if the launch was sanitized and it was not.
    pub unchecked: Option<String>,
    /// The entry of a file of suppressions that accepts it, unless it ended the launch.
    pub suppression: Option<String>,
}

/// Who has made a mistake.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Suspect {
    /// The source has it too.
    Source,
    /// The source is right on this input.
    Compiler,
}

/// Why two accesses are not ordered.
#[derive(Clone, Copy)]
#[allow(missing_docs, reason = "their help says it")]
pub enum Gap {
    OtherGroup,
    NoBarrier,
    NoLocalFence,
    NoGlobalFence,
}

/// A sort of mistake.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
#[allow(missing_docs, reason = "the names say it")]
pub enum Kind {
    OutOfBounds,
    Misaligned,
    ReadOnly,
    WriteOnly,
    MappedBuffer,
    NullPointer,
    FreedBuffer,
    BarrierDivergence,
    EndlessLoop,
    DataRace,
    Uninitialized,
    MissingWait,
    IllegalInstruction,
    Unsupported,
    AsyncCopy,
    WrongResult,
}

/// A work-item at an instruction.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Actor {
    /// `None` if the program has no lines.
    #[serde(flatten)]
    pub location: Option<Location>,
    /// The id of its work-group.
    pub work_group: [u32; 3],
    /// Its global id.
    pub work_item: [u64; 3],
    /// Its id in its group.
    pub local_id: [u32; 3],
    /// `read`, `write` or `atomic`, if it is making an access.
    pub operation: Option<String>,
    /// The machine code, unless it was the source that ran.
    pub instruction: Option<Instruction>,
}

/// A place in the source.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Location {
    /// The file, from the current folder if it is inside that.
    pub file: String,
    /// The line, from 1.
    pub line: u32,
    /// The byte in that line, from 1, if the compiler says.
    pub column: Option<u32>,
    /// The text of the line, if the file is at hand.
    pub source: Option<String>,
}

/// A Gen instruction.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Instruction {
    /// Its position in the kernel.
    pub index: u32,
    /// Its byte address.
    pub address: Option<u32>,
    /// Its text, unless the thread ran off the end of the code.
    pub text: Option<String>,
}

/// An access to memory.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Access {
    /// What it aims at, in words.
    pub space: String,
    /// The name of that, if it is an argument.
    pub argument: Option<String>,
    /// The size of that.
    pub size: u64,
    /// The distance from its start.
    pub offset: i64,
    /// How much it touches.
    pub bytes: u32,
}

/// The first read of an uninitialised value.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    /// What was read, in words.
    pub message: String,
    /// `None` if the program has no lines.
    #[serde(flatten)]
    pub location: Option<Location>,
    /// The machine code, unless it was the source that ran.
    pub instruction: Option<Instruction>,
}

/// A line of source, or an instruction where there is none.
type Spot<'a> = Result<(&'a str, u32), Option<u32>>;

fn spot<'a>(location: &'a Option<Location>, instruction: &Option<Instruction>) -> Spot<'a> {
    let index = instruction.as_ref().map(|instruction| instruction.index);
    location.as_ref().map(|location| (&*location.file, location.line)).ok_or(index)
}

impl Report {
    pub(crate) fn new(repeated: &Repeated, locate: impl Fn(&Site) -> Option<Location>) -> Self {
        let Fault { kind, kernel, work_item, site, .. } = &repeated.first;
        let actor = |item: &WorkItem, site: &Site, operation: Option<gen_sim::Operation>| Actor {
            location: locate(site),
            work_group: item.group,
            work_item: item.global,
            local_id: item.local,
            operation: operation.map(|operation| operation.to_string()),
            instruction: Some(site.into()),
        };
        let other = match kind {
            FaultKind::Race(race) => {
                Some(actor(&race.other.work_item, &race.other.site, Some(race.other_operation)))
            }
            FaultKind::MissingWait(missing) => Some(actor(work_item, &missing.earlier, None)),
            FaultKind::DifferentBarriers(other) => Some(actor(&other.work_item, &other.site, None)),
            _ => None,
        };
        let origin = match kind {
            FaultKind::Uninitialized(_, origin) => Some(Origin {
                message: origin.source.to_string(),
                location: locate(&origin.site),
                instruction: Some((&origin.site).into()),
            }),
            _ => None,
        };
        let actor = actor(work_item, site, kind.access().map(|access| access.operation));
        Self {
            message: message(kind),
            count: repeated.count,
            access: kind.access().map(Access::from),
            other,
            origin,
            help: help(kind, work_item).map(String::from),
            suspect: None,
            ..Self::of_source(Kind::of(kind), kernel, actor)
        }
    }

    /// One that a run of the source has found, and which has yet to be described.
    pub fn of_source(kind: Kind, kernel: &str, actor: Actor) -> Self {
        let (message, access, other, origin, help, reduce, unchecked) = Default::default();
        let place = actor.location.as_ref().map(|it| format!(":{it}")).unwrap_or_default();
        Self {
            suppression: Some(format!("{}:{kernel}{place}", kind.name())),
            suspect: Some(Suspect::Source),
            kernel: kernel.into(),
            count: 1,
            kind,
            message,
            actor,
            access,
            other,
            origin,
            help,
            reduce,
            unchecked,
        }
    }

    /// Whether it is what machine code shows of a mistake that the source has shown. An optimiser
    /// moves a use about, so one line in common is enough.
    pub(crate) fn echoes(&self, source: &Self) -> bool {
        let family = |kind| match kind {
            Kind::NullPointer | Kind::FreedBuffer => Kind::OutOfBounds,
            kind => kind,
        };
        let ([own, _], [theirs, _]) = (self.lines(), source.lines());
        let is_in_one_place = match (self.kind, self.lines(), source.lines()) {
            (Kind::DataRace, [a, b], [c, d]) => [a, b] == [c, d] || [a, b] == [d, c],
            (_, own, theirs) => own.iter().any(|line| line.is_some() && theirs.contains(line)),
        };
        family(self.kind) == family(source.kind)
            && self.kernel == source.kernel
            && (is_in_one_place || own.is_none() || theirs.is_none())
    }

    /// Takes what the source knows better.
    pub(crate) fn learn_from(&mut self, source: &Self) {
        if self.suspect.replace(Suspect::Source).is_some() {
            return;
        }
        match (&mut self.origin, &source.origin) {
            (Some(own), Some(theirs)) if theirs.message.contains('`') => {
                own.message.clone_from(&theirs.message)
            }
            _ if self.access.as_ref().is_some_and(|access| access.argument.is_none()) => {
                self.help.get_or_insert_with(|| format!("in the source: {}", source.message));
            }
            _ => {}
        }
    }

    /// Its own place, and that of the other party or of the origin.
    pub(crate) fn lines(&self) -> [Option<(&str, u32)>; 2] {
        let other = self.other.as_ref().map(|other| &other.location);
        let second = other.or(self.origin.as_ref().map(|origin| &origin.location));
        [&self.actor.location, second.unwrap_or(&None)]
            .map(|location| location.as_ref().map(|it| (&*it.file, it.line)))
    }

    /// One line makes many instructions: the halves of SIMD32, and the copies of an unrolled loop.
    pub(crate) fn is_repeated_by(&self, other: &Self) -> bool {
        self.kind == other.kind
            && self.kernel == other.kernel
            && self.identity() == other.identity()
    }

    /// Whether it is of an uninitialised value that a party to this race read.
    pub(crate) fn follows_from(&self, race: &Self) -> bool {
        let (Some(origin), Some(other)) = (&self.origin, &race.other) else { return false };
        let read_it = |party: &Actor| {
            party.operation.as_deref() != Some("write")
                && spot(&party.location, &party.instruction)
                    == spot(&origin.location, &origin.instruction)
        };
        race.kind == Kind::DataRace
            && race.kernel == self.kernel
            && (read_it(&race.actor) || read_it(other))
    }

    fn identity(&self) -> impl PartialEq {
        let own = spot(&self.actor.location, &self.actor.instruction);
        let other =
            self.other.as_ref().map_or(own, |other| spot(&other.location, &other.instruction));
        let origin = self.origin.as_ref().map(|origin| spot(&origin.location, &origin.instruction));
        // Either party to a race may come first.
        let operation = self.actor.operation.as_ref().filter(|_| self.other.is_none());
        (
            own.min(other),
            own.max(other),
            origin,
            operation,
            self.access.as_ref().map(|access| &access.space),
        )
    }
}

impl Kind {
    // `FaultKind` is open to users, but a new one must not pass for `Unsupported` here.
    #[deny(clippy::wildcard_enum_match_arm)]
    fn of(fault: &FaultKind) -> Self {
        match fault {
            FaultKind::OutOfBounds(MemoryAccess {
                space: Space::Null | Space::NullArgument { .. },
                ..
            }) => Self::NullPointer,
            FaultKind::OutOfBounds(MemoryAccess { space: Space::Freed(_), .. }) => {
                Self::FreedBuffer
            }
            FaultKind::OutOfBounds(_)
            | FaultKind::OutsideImage(_)
            | FaultKind::IndexOutOfBounds => Self::OutOfBounds,
            FaultKind::Misaligned { .. } => Self::Misaligned,
            FaultKind::ReadOnly(_) => Self::ReadOnly,
            FaultKind::WriteOnly(_) => Self::WriteOnly,
            FaultKind::Mapped(_) => Self::MappedBuffer,
            FaultKind::DivergentBarrier(_)
            | FaultKind::DifferentBarriers(_)
            | FaultKind::Deadlock { .. } => Self::BarrierDivergence,
            FaultKind::StepBudget(_) => Self::EndlessLoop,
            FaultKind::Race(_) => Self::DataRace,
            FaultKind::Uninitialized(..) => Self::Uninitialized,
            FaultKind::MissingWait(_) => Self::MissingWait,
            FaultKind::IllegalInstruction(_) => Self::IllegalInstruction,
            FaultKind::Unsupported(_) | FaultKind::UnsupportedMessage(_) => Self::Unsupported,
            _ => unreachable!("the lint keeps every kind listed"),
        }
    }

    /// Every one.
    pub const ALL: [Self; 16] = [
        Self::OutOfBounds,
        Self::Misaligned,
        Self::ReadOnly,
        Self::WriteOnly,
        Self::MappedBuffer,
        Self::NullPointer,
        Self::FreedBuffer,
        Self::BarrierDivergence,
        Self::EndlessLoop,
        Self::DataRace,
        Self::Uninitialized,
        Self::MissingWait,
        Self::IllegalInstruction,
        Self::Unsupported,
        Self::AsyncCopy,
        Self::WrongResult,
    ];

    /// As in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::OutOfBounds => "out-of-bounds",
            Self::Misaligned => "misaligned",
            Self::ReadOnly => "read-only",
            Self::WriteOnly => "write-only",
            Self::MappedBuffer => "mapped-buffer",
            Self::NullPointer => "null-pointer",
            Self::FreedBuffer => "freed-buffer",
            Self::BarrierDivergence => "barrier-divergence",
            Self::EndlessLoop => "endless-loop",
            Self::DataRace => "data-race",
            Self::MissingWait => "missing-wait",
            Self::Uninitialized => "uninitialized",
            Self::IllegalInstruction => "illegal-instruction",
            Self::Unsupported => "unsupported",
            Self::AsyncCopy => "async-copy",
            Self::WrongResult => "wrong-result",
        }
    }
}

impl Gap {
    /// What to tell the user of a race.
    pub fn help(self) -> &'static str {
        match self {
            Self::OtherGroup => "they are in different work-groups, which no barrier can order",
            Self::NoBarrier => "they are in one work-group, with no barrier between them",
            Self::NoLocalFence => {
                "a barrier lies between them, but it needs CLK_LOCAL_MEM_FENCE to order local memory"
            }
            Self::NoGlobalFence => {
                "a barrier lies between them, but it needs CLK_GLOBAL_MEM_FENCE to order global memory"
            }
        }
    }
}

fn message(fault: &FaultKind) -> String {
    match (Kind::of(fault), fault.access()) {
        (Kind::NullPointer | Kind::FreedBuffer, Some(access)) => access.to_string(),
        (Kind::DataRace | Kind::Uninitialized, Some(access)) => {
            format!("{fault}, which has {} bytes", access.space_bytes)
        }
        (Kind::Misaligned | Kind::ReadOnly | Kind::WriteOnly, Some(access)) => {
            format!("{fault} (it has {} bytes)", access.space_bytes)
        }
        (Kind::EndlessLoop, _) => format!("endless loop: {fault}"),
        _ => fault.to_string(),
    }
}

fn help(fault: &FaultKind, item: &WorkItem) -> Option<&'static str> {
    Some(match fault {
        FaultKind::Mapped(_) => "unmap a buffer before a kernel uses it",
        FaultKind::Race(race) if race.lacks_fence && race.is_local => Gap::NoLocalFence.help(),
        FaultKind::Race(race) if race.lacks_fence => Gap::NoGlobalFence.help(),
        FaultKind::Race(race) if race.other.work_item.group != item.group => Gap::OtherGroup.help(),
        FaultKind::Race(_) => Gap::NoBarrier.help(),
        FaultKind::MissingWait(_) => {
            "this is a bug in the compiler or the assembly, not in the kernel's source"
        }
        FaultKind::StepBudget(_) => "if the loop does end, raise --step-budget",
        FaultKind::Uninitialized(Use::Result(_), origin)
            if matches!(origin.source, Unwritten::Memory { space: Space::Local, .. }) =>
        {
            "local memory does not start as zeros"
        }
        _ => return None,
    })
}

impl From<&Site> for Instruction {
    fn from(site: &Site) -> Self {
        let words = |instruction: &gen_isa::Instruction| {
            instruction.to_string().split_whitespace().collect::<Vec<_>>().join(" ")
        };
        Self {
            index: site.label.0,
            address: site.address,
            text: site.instruction.as_ref().map(words),
        }
    }
}

impl From<&MemoryAccess> for Access {
    fn from(access: &MemoryAccess) -> Self {
        let MemoryAccess { ref space, offset, bytes, space_bytes: size, .. } = *access;
        let argument = match space {
            Space::Argument { name, .. } | Space::NullArgument { name, .. } => Some(name.clone()),
            _ => None,
        };
        Self { space: space.to_string(), argument, size, offset, bytes }
    }
}
