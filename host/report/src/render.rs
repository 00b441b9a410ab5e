//! A report as a compiler would print it. The alternate form, `{:#}`, has colours.

use std::env;
use std::fmt::{self, Display};
use std::io::{self, IsTerminal};
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use crate::report::{Actor, Instruction, Kind, Location, Report};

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
        group = group.elements(self.help.iter().map(|help| Level::HELP.message(help)));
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
    fn marks(&self) -> Vec<(&Location, AnnotationKind, String)> {
        let deed = |actor: &Actor| match &actor.operation {
            Some(operation) => format!("{operation} by work-item {}", Id(actor.work_item)),
            None if self.kind == Kind::EndlessLoop => {
                format!("work-item {} goes round again", Id(actor.work_item))
            }
            None if self.kind == Kind::MissingWait => {
                format!("instruction {} is from here", actor.instruction.index)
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

    fn notes(&self) -> Vec<String> {
        let at = |location: &Option<Location>| {
            location.as_ref().map_or(String::new(), |location| format!(" at {location}"))
        };
        let mut notes = vec![format!(
            "in kernel `{}`, {}\nat {}",
            self.kernel, self.actor, self.actor.instruction
        )];
        if let Some(other) = self.other.as_ref().filter(|_| self.kind == Kind::MissingWait) {
            notes.push(format!(
                "it does not wait for {}{}",
                other.instruction,
                at(&other.location)
            ));
        } else if let Some(other) = &self.other {
            let deed = other.operation.as_deref().unwrap_or("barrier");
            notes.push(format!(
                "the other {deed} is{}, by {other}\nat {}",
                at(&other.location),
                other.instruction
            ));
        }
        if let Some(origin) = &self.origin {
            let (message, place) = (&origin.message, at(&origin.location));
            notes.push(format!(
                "the value came from {message}\nfirst read{place}, by {}",
                origin.instruction
            ));
        }
        if self.count > 1 {
            notes.push(format!("this happened {} times, and the first is shown", self.count));
        }
        notes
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
