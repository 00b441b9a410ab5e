//! What the source did wrong, in words. Each mistake is described once, and then only counted.

use std::collections::HashSet;
use std::path::Path;

use cranelift_entity::EntityRef;
use gen_isa::SourceLine;
use gen_sim::NdRange;
use genlab_ir::Space;
use genlab_report::{Access, Actor, Gap, Kind, Location, Origin, Report, Source};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::coordinates;
use crate::flat::{Content, Flat, ObjectId, Role, SiteId};
use crate::memory::{Order, Shared, Stamp, Touch};

/// A work-item at an instruction.
#[derive(Clone, Copy)]
pub struct Who {
    /// The position of its group, and its own in that.
    pub group: usize,
    pub item: u32,
    pub site: SiteId,
}

/// An access to an object of `size` bytes.
#[derive(Clone, Copy)]
pub struct Attempt {
    pub object: ObjectId,
    pub size: u64,
    pub offset: i64,
    pub bytes: u32,
    pub touch: Touch,
}

/// What a value decides.
#[derive(Clone, Copy)]
pub enum Use {
    Address,
    Branch,
    Print,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CopyFault {
    Arguments,
    Missed,
    NoSuchEvent,
    NeverAwaited,
}

/// How much a fault says. Of those of one kind on a line, only the most telling are kept.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Rank {
    Plain,
    ByType,
    ByIndex,
}

pub struct Reporter<'a> {
    flat: &'a Flat,
    source: &'a Source,
    range: NdRange,
    /// By kind, site and the site of the other party.
    reports: IndexMap<(Kind, Rank, SiteId, SiteId), Report, FxBuildHasher>,
    /// The array in which each load first found bytes unwritten.
    reads: FxHashMap<SiteId, ObjectId>,
    /// Whether the copies of the running group are out of step, so that all later ones seem wrong.
    astray_group: Option<usize>,
}

impl Who {
    pub fn of(stamp: Stamp, order: &Order) -> Self {
        Self { group: order.group_of(stamp), item: stamp.item(), site: stamp.site() }
    }
}

impl<'a> Reporter<'a> {
    pub fn new(flat: &'a Flat, source: &'a Source, range: NdRange) -> Self {
        let (reports, reads, astray_group) = Default::default();
        Self { flat, source, range, reports, reads, astray_group }
    }

    pub fn reports(&self) -> Vec<Report> {
        let line = |&(kind, rank, site, _): &(Kind, Rank, SiteId, SiteId)| {
            let position = self.flat.sites[site].position.as_ref();
            (kind, rank, position.map(|it| (&it.file, it.line)))
        };
        let lines: HashSet<_> = self.reports.keys().map(line).collect();
        let is_outranked = |key| {
            let (kind, own, line) = line(key);
            let ranks = [Rank::ByType, Rank::ByIndex].into_iter();
            ranks.filter(|&rank| rank > own).any(|rank| lines.contains(&(kind, rank, line)))
        };
        self.reports
            .iter()
            .filter(|(key, _)| !is_outranked(key))
            .map(|(_, it)| it.clone())
            .collect()
    }

    fn add(
        &mut self,
        (kind, rank): (Kind, Rank),
        (who, related): (Who, Option<SiteId>),
        describe: impl FnOnce(&Self, &mut Report),
    ) {
        let key = (kind, rank, who.site, related.unwrap_or(who.site));
        if let Some(known) = self.reports.get_mut(&key) {
            known.count += 1;
            return;
        }
        let mut report = self.blank(kind, who);
        describe(self, &mut report);
        self.reports.insert(key, report);
    }

    /// One that has only its kind and its place.
    pub fn blank(&self, kind: Kind, who: Who) -> Report {
        Report::of_source(kind, &self.flat.name, self.actor(who, None))
    }

    fn actor(&self, Who { group, item, site }: Who, touch: Option<Touch>) -> Actor {
        let NdRange { local_size, global_offset, .. } = self.range;
        let work_group = coordinates(group, self.range.group_counts());
        let local_id = coordinates((item % Stamp::COPY) as usize, local_size);
        let global = |axis: usize| {
            u64::from(global_offset[axis])
                + u64::from(work_group[axis] * local_size[axis] + local_id[axis])
        };
        Actor {
            location: self.location(site),
            work_group,
            work_item: [0, 1, 2].map(global),
            local_id,
            operation: touch.map(|touch| touch.name().into()),
            instruction: None,
        }
    }

    fn location(&self, site: SiteId) -> Option<Location> {
        let position = self.flat.sites.get(site)?.position.as_ref()?;
        let line = SourceLine { file: (*position.file).into(), line: position.line };
        Some(Location {
            column: Some(position.column).filter(|&it| it > 0),
            ..self.source.location(&line)
        })
    }

    /// A name as the source has it. The front end adds a kernel's name before, and numbers after.
    fn name(&self, spelt: &str, site: SiteId) -> Option<String> {
        let mut parts =
            spelt.split('.').filter(|part| part.starts_with(|it: char| !it.is_ascii_digit()));
        let name = parts.rfind(|&part| part != "addr")?;
        let position = self.flat.sites.get(site).and_then(|site| site.position.as_ref());
        let Some(text) = position.and_then(|it| self.source.file(Path::new(&*it.file)).1) else {
            return Some(format!("`{name}`"));
        };
        let is_word = |name: &&str| {
            let mut words = text
                .iter()
                .flat_map(|line| line.split(|it: char| !it.is_alphanumeric() && it != '_'));
            words.any(|word| word == *name)
        };
        let stem = name.trim_end_matches(|it: char| it.is_ascii_digit()).len();
        (stem..=name.len())
            .rev()
            .map(|len| &name[..len])
            .find(is_word)
            .map(|name| format!("`{name}`"))
    }

    fn object(&self, object: ObjectId, site: SiteId) -> String {
        let Some(declared) = self.flat.objects.get(object) else {
            let is_null = object.index() == self.flat.objects.len();
            return if is_null { "the null pointer" } else { "a buffer that is no argument" }
                .into();
        };
        let named = |what: &str, other: &str| match self.name(&declared.name, site) {
            Some(name) => format!("{name} in {what} memory"),
            None => format!("{other} in {what} memory"),
        };
        match declared.content {
            Content::Argument(_) => format!("argument {} (`{}`)", object.index(), declared.name),
            Content::Array(Space::Local, _) => named("local", "an array"),
            Content::Array(..) => named("private", "a variable"),
            Content::Table(_) => named("constant", "a table"),
            Content::Variables(_) => "the program's variables".into(),
        }
    }

    /// Gives a report its access, and returns that in words.
    pub fn describe(&self, report: &mut Report, attempt: Attempt, site: SiteId) -> String {
        let Attempt { object, size, offset, bytes, touch } = attempt;
        let declared = self.flat.objects.get(object);
        let argument = declared.filter(|it| matches!(it.content, Content::Argument(_)));
        let (space, argument) = (self.object(object, site), argument.map(|it| it.name.clone()));
        let words = format!("{bytes}-byte {} at offset {offset} of {space}", touch.name());
        report.actor.operation = Some(touch.name().into());
        report.access = Some(Access { space, argument, size, offset, bytes });
        words
    }

    #[cold]
    pub fn outside(&mut self, who: Who, attempt: Attempt) {
        let is_array = self
            .flat
            .objects
            .get(attempt.object)
            .is_some_and(|it| !matches!(it.content, Content::Argument(_)));
        let kind =
            if attempt.size == 0 && !is_array { Kind::NullPointer } else { Kind::OutOfBounds };
        self.add((kind, Rank::Plain), (who, None), |reporter, report| {
            let access = reporter.describe(report, attempt, who.site);
            report.message = match kind {
                Kind::NullPointer => format!("{access}, which is null"),
                _ => format!("out of bounds: {access}, which has {} bytes", attempt.size),
            };
        });
    }

    #[cold]
    pub fn subscript(&mut self, who: Who, (array, len): (&str, u32), index: u64) {
        self.add((Kind::OutOfBounds, Rank::ByIndex), (who, None), |reporter, report| {
            let array = reporter.name(array, who.site).unwrap_or("its array or vector".into());
            let index = index.cast_signed();
            report.message = format!("index {index} is outside {array}, whose length is {len}");
        });
    }

    #[cold]
    pub fn outside_member(&mut self, who: Who, (name, size): (&str, u32), offset: i32, bytes: u32) {
        self.add((Kind::OutOfBounds, Rank::ByType), (who, None), |reporter, report| {
            let name = reporter.name(name, who.site).unwrap_or("a member of a struct".into());
            report.message = format!(
                "out of bounds: {bytes}-byte access at offset {offset} of {name}, which has {size} bytes"
            );
            report.help = Some("a pointer into a member cannot reach the struct's other members".into());
        });
    }

    #[cold]
    pub fn misaligned(&mut self, who: Who, attempt: Attempt) {
        self.add((Kind::Misaligned, Rank::Plain), (who, None), |reporter, report| {
            let (access, bytes) = (reporter.describe(report, attempt, who.site), attempt.bytes);
            report.message = format!("misaligned {access}, which needs an alignment of {bytes}");
        });
    }

    #[cold]
    pub fn underaligned(&mut self, who: Who, bytes: u32, excess: u64) {
        self.add((Kind::Misaligned, Rank::ByType), (who, None), |_, report| {
            report.message = format!(
                "misaligned access: its type needs a multiple of {bytes}, and the address is {excess} past one"
            );
            report.help = Some("`vload` and `vstore` need only the alignment of an element".into());
        });
    }

    /// `unfenced` is the memory, if a barrier lies between them.
    pub fn race(
        &mut self,
        who: Who,
        attempt: Attempt,
        other: (Who, Touch),
        unfenced: Option<Shared>,
    ) {
        self.add((Kind::DataRace, Rank::Plain), (who, Some(other.0.site)), |reporter, report| {
            let (access, size) = (reporter.describe(report, attempt, who.site), attempt.size);
            report.message = format!("data race: {access}, which has {size} bytes");
            report.other = Some(reporter.actor(other.0, Some(other.1)));
            let gap = match unfenced {
                _ if other.0.group != who.group => Gap::OtherGroup,
                Some(Shared::Local) => Gap::NoLocalFence,
                Some(Shared::Global) => Gap::NoGlobalFence,
                None => Gap::NoBarrier,
            };
            report.help = Some(gap.help().into());
        });
    }

    /// `other` is at another barrier. So many have returned.
    pub fn divergent_barrier(&mut self, who: Who, other: Option<Who>, returned: u32) {
        let related = other.map(|other| other.site);
        self.add((Kind::BarrierDivergence, Rank::Plain), (who, related), |reporter, report| {
            report.other = other.map(|other| reporter.actor(other, None));
            report.message = match other {
                Some(_) => "work-items of one group wait at different barriers".into(),
                None => format!(
                    "{returned} of the group's work-items return without reaching this barrier"
                ),
            };
        });
    }

    pub fn note_read(&mut self, site: SiteId, object: ObjectId) {
        self.reads.entry(site).or_insert(object);
    }

    pub fn origin(&self, site: SiteId) -> Origin {
        let message = match (&self.flat.sites[site].role, self.reads.get(&site)) {
            (Role::Declaration(name), _) => match self.name(name, site) {
                Some(name) => format!("{name}, which was never set"),
                None => "a private variable that was never set".into(),
            },
            (_, Some(&object)) => {
                format!("a part of {} that was never set", self.object(object, site))
            }
            (_, None) => unreachable!("a load notes what it finds unwritten"),
        };
        Origin { message, location: self.location(site), instruction: None }
    }

    pub fn unset(&mut self, who: Who, by: Use, origin: SiteId) {
        self.add((Kind::Uninitialized, Rank::Plain), (who, Some(origin)), |reporter, report| {
            report.origin = Some(reporter.origin(origin));
            report.message = match by {
                Use::Address => gen_sim::Use::Address,
                Use::Branch => gen_sim::Use::Branch,
                Use::Print => gen_sim::Use::Printed,
            }
            .to_string();
        });
    }

    pub fn copy(&mut self, fault: CopyFault, who: Who, other: Option<Who>) {
        if self.astray_group == Some(who.group) {
            return;
        }
        if matches!(fault, CopyFault::Arguments | CopyFault::Missed) {
            self.astray_group = Some(who.group);
        }
        self.add((Kind::AsyncCopy, Rank::Plain), (who, other.map(|it| it.site)), |reporter, report| {
            report.other = other.map(|other| reporter.actor(other, None));
            let (message, help) = match fault {
                CopyFault::Arguments => (
                    "work-items of one group give this call different arguments",
                    "the group makes each copy and each wait together, and all must ask for the same",
                ),
                CopyFault::Missed => (
                    "not all work-items of the group make this call",
                    "the group makes each copy and each wait together, so all must reach it",
                ),
                CopyFault::NoSuchEvent => (
                    "this waits for an event that no copy in flight has",
                    "an event comes from a copy, and is waited for once",
                ),
                CopyFault::NeverAwaited => (
                    "the kernel ends without waiting for this copy",
                    "give its event to `wait_group_events`",
                ),
            };
            (report.message, report.help) = (message.into(), Some(help.into()));
        });
    }

    pub fn early_access(&mut self, who: Who, attempt: Attempt, copy: Who) {
        if self.astray_group == Some(who.group) {
            return;
        }
        self.add((Kind::AsyncCopy, Rank::Plain), (who, Some(copy.site)), |reporter, report| {
            let access = reporter.describe(report, attempt, who.site);
            report.message = format!("{access}, while an asynchronous copy is using it");
            report.other = Some(reporter.actor(copy, None));
            report.help = Some(
                "a copy is complete only after `wait_group_events`, and needs a barrier before it"
                    .into(),
            );
        });
    }
}
