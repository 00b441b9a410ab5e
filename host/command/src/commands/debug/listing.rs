//! The kernel's code beside its source.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use gen_isa::{Label, LineTable, SourceLine};
use gen_sim::Executable;
use genlab_report::{Instruction, Source};

use super::breakpoints::Place;
use super::mistake::Mistake;

/// Lines or instructions on each side of the one that is asked for.
const CONTEXT: u32 = 5;
const NO_LINES: &str = "the program has no source lines";

pub struct Listing<'a> {
    pub executable: &'a Executable,
    pub source: &'a Source,
    program: &'a Path,
    table: Option<Arc<LineTable>>,
}

impl<'a> Listing<'a> {
    pub fn new(executable: &'a Executable, source: &'a Source, program: &'a Path) -> Self {
        Self { executable, source, program, table: source.lines(&executable.info().name) }
    }

    fn labels(&self) -> impl Iterator<Item = Label> + use<> {
        (0..self.executable.instructions().len() as u32).map(Label)
    }

    pub fn address(&self, label: Label) -> u32 {
        self.executable.site(label).address.unwrap_or_default()
    }

    pub fn has_lines(&self) -> Result<(), Mistake> {
        self.table
            .as_ref()
            .map(drop)
            .ok_or_else(|| format!("{NO_LINES}; step with `stepi`, and break at `*BYTE`"))
    }

    pub fn line(&self, label: Label) -> Option<&SourceLine> {
        self.table.as_ref()?.find(self.address(label))
    }

    /// `FILE:LINE, instruction N (byte B)`.
    pub fn place(&self, label: Label) -> String {
        let line = self
            .line(label)
            .map_or(String::new(), |line| format!("{}, ", self.source.location(line)));
        format!("{line}instruction {} (byte {})", label.0, self.address(label))
    }

    pub fn source_line(&self, label: Label) -> Option<String> {
        let location = self.source.location(self.line(label)?);
        Some(format!("{}\t{}", location.line, location.source?))
    }

    pub fn instruction(&self, label: Label, current: Label) -> String {
        let text = Instruction::from(&self.executable.site(label)).text;
        let text = text.as_deref().unwrap_or("(the end of the code)");
        let mark = if label == current { "=>" } else { "  " };
        format!("{mark} {:>6}  {text}", self.address(label))
    }

    /// The file that a bare line number is in: the program itself, or else the first that the code names.
    fn main_file(&self) -> Option<&Path> {
        let mut files = self.labels().filter_map(|label| Some(&*self.line(label)?.file));
        let first = files.next()?;
        Some(files.find(|file| file.file_name() == self.program.file_name()).unwrap_or(first))
    }

    /// The instructions to stop at for a place.
    pub fn resolve(&self, place: &Place) -> Result<Vec<Label>, Mistake> {
        let only =
            |found: Option<Label>, missing: String| found.map(|label| vec![label]).ok_or(missing);
        match place {
            Place::Kernel(name) if *name == self.executable.info().name => Ok(vec![Label(0)]),
            Place::Kernel(name) => Err(format!(
                "the kernel is not called `{name}`, and other functions go by their lines"
            )),
            Place::Byte(byte) => {
                let found = self.labels().find(|&label| u64::from(self.address(label)) == *byte);
                only(found, format!("no instruction starts at byte {byte}"))
            }
            Place::Instruction(index) => {
                let found = self.labels().nth(*index as usize);
                only(found, format!("there is no instruction {index}"))
            }
            Place::Line { file, line } => self.resolve_line(file.as_deref().map(Path::new), *line),
        }
    }

    /// For the first line from `wanted` on that has code: one in each basic block that it has code in.
    fn resolve_line(&self, file: Option<&Path>, wanted: u64) -> Result<Vec<Label>, Mistake> {
        self.has_lines()?;
        let file = file.or(self.main_file()).ok_or(NO_LINES)?;
        let number = |label| {
            self.line(label)
                .filter(|line| line.file.ends_with(file))
                .map(|line| u64::from(line.line))
        };
        let line = self.labels().filter_map(number).filter(|&line| line >= wanted).min();
        let line = line.ok_or_else(|| {
            format!("{} has no code from line {wanted} on", self.source.file(file).0)
        })?;

        let code = self.executable.instructions();
        let targets: HashSet<_> =
            code.iter().flat_map(|instruction| instruction.labels()).collect();
        let (mut labels, mut is_covered) = (Vec::new(), false);
        for (label, instruction) in self.labels().zip(code) {
            is_covered &= !targets.contains(&label);
            if number(label) == Some(line) && !std::mem::replace(&mut is_covered, true) {
                labels.push(label);
            }
            is_covered &= instruction.labels().next().is_none();
        }
        Ok(labels)
    }

    /// The source around a line, or else around an instruction.
    pub fn list(&self, line: Option<u64>, current: Label) -> Result<Vec<String>, Mistake> {
        let here = self
            .table
            .as_ref()
            .and_then(|table| table.nearest(self.address(current)))
            .ok_or(NO_LINES)?
            .0;
        let (name, text) = self.source.file(&here.file);
        let text = text.ok_or_else(|| format!("{name} is not at hand"))?;
        let middle = line.unwrap_or(here.line.into());
        let near =
            (1..).zip(text.iter()).filter(|&(number, _)| middle.abs_diff(number) <= CONTEXT.into());
        Ok(near.map(|(number, text)| format!("{number}\t{text}")).collect())
    }

    /// The code around an instruction, under its source lines.
    pub fn disassemble(&self, middle: Label, current: Label) -> Vec<String> {
        let (mut lines, mut heading) = (Vec::new(), None);
        for label in self.labels().filter(|label| label.0.abs_diff(middle.0) <= 2 * CONTEXT) {
            if std::mem::replace(&mut heading, self.line(label)) != heading {
                lines.extend(self.source_line(label));
            }
            lines.push(self.instruction(label, current));
        }
        lines
    }
}
