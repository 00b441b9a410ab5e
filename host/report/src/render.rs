//! A report as a compiler would print it. The alternate form, `{:#}`, has colours.

use std::env;
use std::fmt::{self, Display};
use std::io::{self, IsTerminal};
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use crate::report::{Actor, Instruction, Kind, Location, Report, Suspect};
use crate::reports::{Suppressed, Unchecked};

/// Source lines are cut to this width only when they are longer than any that a person writes.
const WIDTH: usize = 240;

impl Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let title = Level::ERROR.primary_title(&self.message).id(self.kind.name());
        let mut group = Group::with_title(title);
        let mut marks = self.marks();
        while let Some(&(location, ..)) = marks.first() {
            let on_line = marks.extract_if(.., |(other, ..)| {
                (&other.file, other.line) == (&location.file, location.line)
            });
            let on_line: Vec<_> = on_line.collect();
            group = match &location.source {
                Some(source) => group.element(
                    Snippet::source(source)
                        .path(&location.file)
                        .line_start(location.line as usize)
                        .annotations(on_line.into_iter().map(|(location, kind, label)| {
                            kind.span(span(source, location.column)).label(label)
                        })),
                ),
                None => group.element(
                    annotate_snippets::Origin::path(&location.file).line(location.line as usize),
                ),
            };
        }
        group = group.elements(self.notes().into_iter().map(|note| Level::NOTE.message(note)));
        group = group.elements(self.helps().into_iter().map(|help| Level::HELP.message(help)));
        let renderer = if f.alternate() { Renderer::styled() } else { Renderer::plain() };
        f.write_str(&renderer.term_width(WIDTH).render(&[group]))
    }
}

impl Report {
    /// Its text, with colours if standard error is a terminal and `NO_COLOR` is not set.
    pub fn for_standard_error(&self) -> String {
        let is_coloured = io::stderr().is_terminal()
            && env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        if is_coloured { format!("{self:#}") } else { self.to_string() }
    }

    /// What to underline, the place at fault first.
    pub(crate) fn marks(&self) -> Vec<(&Location, AnnotationKind, String)> {
        let deed = |actor: &Actor| match &actor.operation {
            Some(operation) => format!("{operation} by work-item {}", Id(actor.work_item)),
            None if self.kind == Kind::EndlessLoop => {
                format!("work-item {} goes round again", Id(actor.work_item))
            }
            None if let (Kind::MissingWait, Some(it)) = (self.kind, &actor.instruction) => {
                format!("instruction {} is from here", it.index)
            }
            None if self.origin.is_some() => format!("used by work-item {}", Id(actor.work_item)),
            None => format!("work-item {} is here", Id(actor.work_item)),
        };
        let mut marks = vec![(&self.actor.location, AnnotationKind::Primary, deed(&self.actor))];
        marks.extend(
            self.other.iter().map(|other| (&other.location, AnnotationKind::Context, deed(other))),
        );
        let origins = self.origin.iter();
        marks.extend(origins.map(|origin| {
            (&origin.location, AnnotationKind::Context, "the value comes from here".into())
        }));
        marks
            .into_iter()
            .filter_map(|(location, kind, label)| Some((location.as_ref()?, kind, label)))
            .collect()
    }

    pub(crate) fn notes(&self) -> Vec<String> {
        let at = |location: &Option<Location>| {
            location.as_ref().map_or(String::new(), |location| format!(" at {location}"))
        };
        let code = |actor: &Actor| match &actor.instruction {
            Some(instruction) => format!("\nat {instruction}"),
            None => String::new(),
        };
        let mut notes = vec![match (self.kind, &self.actor.operation) {
            (Kind::WrongResult, None) => format!("in kernel `{}`", self.kernel),
            _ => format!("in kernel `{}`, {}{}", self.kernel, self.actor, code(&self.actor)),
        }];
        match (&self.other, self.kind) {
            (Some(Actor { instruction: Some(earlier), location, .. }), Kind::MissingWait) => {
                notes.push(format!("it does not wait for {earlier}{}", at(location)))
            }
            (Some(other), kind) => {
                let plain = if kind == Kind::AsyncCopy { "call" } else { "barrier" };
                let (deed, place) =
                    (other.operation.as_deref().unwrap_or(plain), at(&other.location));
                notes.push(format!("the other {deed} is{place}, by {other}{}", code(other)));
            }
            (None, _) => {}
        }
        if let Some(origin) = &self.origin {
            let read = origin.instruction.as_ref();
            let read = read.map(|it| format!("\nfirst read{}, by {it}", at(&origin.location)));
            notes.push(format!(
                "the value came from {}{}",
                origin.message,
                read.unwrap_or_default()
            ));
        }
        if self.count > 1 {
            notes.push(format!("this happened {} times, and the first is shown", self.count));
        }
        notes.extend(match (self.suspect, &self.reduce) {
            (Some(Suspect::Compiler), _) => Some("the source is right on this input, so the compiler is the suspect".into()),
            (None, Some(_)) => Some(
                "the source shows no such fault, so the compiler may have made it; but the source's path \
                 depends on what OpenCL leaves open"
                    .into(),
            ),
            _ => self.unchecked.as_ref().map(|why| format!("only the machine code was checked: {why}")),
        });
        notes
    }

    pub(crate) fn helps(&self) -> Vec<String> {
        let reduce = self.reduce.iter().map(|command| format!("to reduce it, run: {command}"));
        let accept = self
            .suppression
            .iter()
            .map(|it| format!("to accept it, add this to a file of --suppressions: {it}"));
        self.help.iter().cloned().chain(reduce).chain(accept).collect()
    }
}

impl Display for Suppressed {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let faults = if self.count == 1 { "fault" } else { "faults" };
        write!(f, "{} {faults} suppressed by `{}`", self.count, self.entry)
    }
}

impl Display for Unchecked {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "only the machine code of kernel `{}` was checked: {}", self.kernel, self.reason)
    }
}

/// The word or the sign at a column, or with none the whole line.
fn span(source: &str, column: Option<u32>) -> Range<usize> {
    let start = column.and_then(|column| (column as usize).checked_sub(1));
    let Some((start, rest)) = start.and_then(|start| Some((start, source.get(start..)?))) else {
        let start = source.len() - source.trim_start().len();
        return start..start + source.trim().len();
    };
    let word =
        rest.find(|letter: char| !letter.is_alphanumeric() && letter != '_').unwrap_or(rest.len());
    start..start + word.max(rest.chars().next().map_or(0, char::len_utf8))
}

struct Id<T>([T; 3]);

impl<T: Display> Display for Id<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let [x, y, z] = &self.0;
        write!(f, "({x}, {y}, {z})")
    }
}

impl Display for Actor {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (group, global, local) = (Id(self.work_group), Id(self.work_item), Id(self.local_id));
        write!(f, "work-group {group}, work-item {global} (local id {local})")
    }
}

impl Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

impl Display for Instruction {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "instruction {}", self.index)?;
        self.address.iter().try_for_each(|address| write!(f, " (byte {address})"))?;
        self.text.iter().try_for_each(|text| write!(f, ": {text}"))
    }
}
