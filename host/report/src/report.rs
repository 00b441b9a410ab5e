//! What a report says. Scripts read these as JSON, so a key is never renamed or removed.

use gen_sim::{Fault, FaultKind, MemoryAccess, Repeated, Site, Space, Unwritten, Use, WorkItem};
use serde::{Deserialize, Serialize};

/// The faults of a run, with repeats folded.
#[derive(Clone, Debug, Serialize)]
pub struct Reports {
    version: u32,
    /// In the order in which each first happened.
    pub faults: Vec<Report>,
}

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
}

/// A sort of mistake.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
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
    /// The machine code.
    pub instruction: Instruction,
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
    /// The machine code.
    pub instruction: Instruction,
}

impl Default for Reports {
    fn default() -> Self {
        Self { version: 1, faults: Vec::new() }
    }
}

impl Reports {
    /// Adds a report, or counts it with one that it repeats. It is true if the report is new.
    pub fn add(&mut self, report: Report) -> bool {
        // A read that comes too early finds nothing there, and the race is the whole of that mistake.
        if self.faults.iter().any(|known| report.follows_from(known)) {
            return false;
        }
        self.faults.retain(|known| !known.follows_from(&report));
        let known = self.faults.iter_mut().find(|known| known.is_repeated_by(&report));
        let is_new = known.map(|known| known.count += report.count).is_none();
        self.faults.extend(is_new.then_some(report));
        is_new
    }
}

impl Extend<Report> for Reports {
    fn extend<I: IntoIterator<Item = Report>>(&mut self, reports: I) {
        reports.into_iter().for_each(|report| _ = self.add(report));
    }
}

/// A line of source, or an instruction where there is none.
type Spot<'a> = Result<(&'a str, u32), u32>;

fn spot<'a>(location: &'a Option<Location>, instruction: &Instruction) -> Spot<'a> {
    location.as_ref().map(|location| (&*location.file, location.line)).ok_or(instruction.index)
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
            instruction: site.into(),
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
                instruction: (&origin.site).into(),
            }),
            _ => None,
        };
        Self {
            kind: Kind::of(kind),
            message: message(kind),
            count: repeated.count,
            kernel: kernel.clone(),
            actor: actor(work_item, site, kind.access().map(|access| access.operation)),
            access: kind.access().map(Access::from),
            other,
            origin,
            help: help(kind, work_item).map(String::from),
        }
    }

    /// One line makes many instructions: the halves of SIMD32, and the copies of an unrolled loop.
    fn is_repeated_by(&self, other: &Self) -> bool {
        self.kind == other.kind
            && self.kernel == other.kernel
            && self.identity() == other.identity()
    }

    /// Whether it is of an uninitialised value that a party to this race read.
    fn follows_from(&self, race: &Self) -> bool {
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
        FaultKind::Race(race) if race.lacks_fence && race.is_local => {
            "a barrier lies between them, but it needs CLK_LOCAL_MEM_FENCE to order local memory"
        }
        FaultKind::Race(race) if race.lacks_fence => {
            "a barrier lies between them, but it needs CLK_GLOBAL_MEM_FENCE to order global memory"
        }
        FaultKind::Race(race) if race.other.work_item.group != item.group => {
            "they are in different work-groups, which no barrier can order"
        }
        FaultKind::Race(_) => "they are in one work-group, with no barrier between them",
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
