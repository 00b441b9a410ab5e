//! A program between two passes as text, which parses again. `docs/passes.md` has the format.
//!
//! The text is IR or assembly, and what else a form has is in its comments. A *directive* is a comment
//! that starts with `!`, and the first of them names the form.

mod code;
mod directives;
mod ir;

use std::fmt;

use genlab_ir::{Kernel, Locations, ParseError, Position, Site};

use crate::intermediate::Stage;
use crate::{Intermediate, Spot};
use directives::Directives;

/// That of every form's text.
const VERSION: &str = "1";
/// What starts a comment.
const IN_IR: &str = ";";
const IN_CODE: &str = "//";

/// A line of a listing.
#[derive(Clone, Debug, Default)]
pub struct Line {
    /// All that the parser reads of it.
    pub text: String,
    /// The instructions that it stands for.
    pub spots: Vec<Spot>,
    /// Where they came from.
    pub source: Option<Position>,
    /// What else a reader is told.
    pub notes: Vec<String>,
}

/// The text of a program, line by line.
#[derive(Clone, Debug)]
pub struct Listing {
    /// The lines.
    pub lines: Vec<Line>,
    comment: &'static str,
}

impl<T: Into<String>> From<T> for Line {
    fn from(text: T) -> Self {
        Self { text: text.into(), ..Self::default() }
    }
}

impl Listing {
    /// Whether it is of IR, and not of machine code.
    pub fn is_ir(&self) -> bool {
        self.comment == IN_IR
    }

    /// The instructions of IR, or those that the simulator runs.
    pub fn instruction_count(&self) -> usize {
        let spots = self.lines.iter().flat_map(|line| &line.spots);
        spots.filter(|spot| !matches!(spot, Spot::Virtual(_))).count()
    }

    /// A line with its notes. Those of machine code start with its number and its source.
    pub fn show(&self, line: &Line) -> String {
        let number = line.spots.iter().find_map(|spot| match spot {
            Spot::Code(label) => Some(label.0.to_string()),
            _ => None,
        });
        let source = line.source.iter().filter(|_| !self.is_ir());
        let source =
            source.map(|Position { file, line, .. }| format!("{}:{line}", file.escape_debug()));
        let notes: Vec<_> =
            number.into_iter().chain(source).chain(line.notes.iter().cloned()).collect();
        // Notes stand in a few columns, however long the lines are.
        let width = line.text.len().max(56).next_multiple_of(16);
        match (notes.is_empty(), self.is_ir()) {
            (true, _) => line.text.clone(),
            (false, true) => format!("{:47} {IN_IR} {}", line.text, notes.join("; ")),
            (false, false) => format!("{:width$} {IN_CODE} {}", line.text, notes.join("; ")),
        }
    }
}

impl fmt::Display for Listing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.lines.iter().try_for_each(|line| writeln!(f, "{}", self.show(line)))
    }
}

impl fmt::Display for Intermediate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.listing().fmt(f)
    }
}

impl Intermediate {
    /// Its text.
    pub fn listing(&self) -> Listing {
        let (form, comment, mut lines) = match &self.0 {
            Stage::Ssa(kernel) => (None, IN_IR, ir::lines(kernel, kernel)),
            Stage::Structured(code) => {
                (Some("structured"), IN_IR, ir::structured_lines(code, code))
            }
            Stage::Stored(it) => (Some("stored"), IN_IR, ir::structured_lines(&it.code, it)),
            Stage::Virtual(machine) => {
                let form = if machine.is_legal { "legal" } else { "virtual" };
                (Some(form), IN_CODE, code::virtual_lines(machine))
            }
            Stage::Placed(placed, warrant) => {
                let form = if placed.has_waits { "waiting" } else { "placed" };
                (Some(form), IN_CODE, code::placed_lines(placed, warrant))
            }
            Stage::Encoded(compiled) => (Some("encoded"), IN_CODE, code::encoded_lines(compiled)),
        };
        lines.splice(..0, form.map(|form| format!("{comment}! form {form} {VERSION}").into()));
        Listing { lines, comment }
    }

    /// Reads the text of a program at any stage, from the file called `name`.
    ///
    /// # Errors
    /// If it is malformed, or breaks an invariant that the passes rely on.
    pub fn parse(text: &str, name: &str) -> Result<Self, ParseError> {
        let directives = Directives::of(text);
        let Some(form) = directives.find("form") else {
            return Ok(Self(Stage::Ssa(Kernel::parse_file(text, name)?)));
        };
        let stage = match form.value.split_whitespace().collect::<Vec<_>>()[..] {
            ["structured", VERSION] => Stage::Structured(ir::structured(&directives, name)?),
            ["stored", VERSION] => Stage::Stored(ir::stored(&directives, name)?.into()),
            [it @ ("virtual" | "legal"), VERSION] => {
                code::virtual_code(&directives, it == "legal")?
            }
            [it @ ("placed" | "waiting"), VERSION] => code::placed(&directives, it == "waiting")?,
            ["encoded", VERSION] => code::encoded(&directives)?,
            _ => {
                let forms = "structured, stored, virtual, legal, placed, waiting or encoded";
                return Err(form.error(format!("expected {forms}, and then the version {VERSION}")));
            }
        };
        Ok(Self(stage))
    }

    /// Makes its own listing the source of its instructions, as the file called `name`. What a pass
    /// makes of each then says which line that was.
    pub fn locate_in(&mut self, name: &str) {
        let (listing, mut locations) = (self.listing(), Locations::default());
        for (number, line) in (1..).zip(&listing.lines).filter(|(_, line)| !line.spots.is_empty()) {
            let location = locations.add(name, number, 0);
            for &spot in &line.spots {
                match (spot, &mut self.0) {
                    (Spot::Virtual(position), Stage::Virtual(machine)) => {
                        machine.code[position].location = location;
                    }
                    (Spot::Code(label), Stage::Placed(placed, _)) => {
                        let code = &mut placed.code;
                        code.positions.resize(code.instructions.len(), None);
                        code.positions[label.0 as usize] =
                            location.map(|it| locations.get(it).clone());
                    }
                    (Spot::Ir(Site { block, index }), stage) => {
                        let inst =
                            stage.kernel_mut().and_then(|it| it.blocks[block].insts.get_mut(index));
                        inst.into_iter().for_each(|inst| inst.location = location);
                    }
                    _ => {}
                }
            }
        }
        if let Stage::Virtual(machine) = &mut self.0 {
            machine.locations = locations;
        } else if let Some(kernel) = self.0.kernel_mut() {
            kernel.locations = locations;
            for body in kernel.functions.iter_mut().map(|function| &mut function.body) {
                let insts = body.blocks.values_mut().flat_map(|block| &mut block.insts);
                insts.for_each(|inst| inst.location = None);
            }
        }
    }
}

impl Stage {
    fn kernel_mut(&mut self) -> Option<&mut Kernel> {
        match self {
            Self::Ssa(kernel) => Some(kernel),
            Self::Structured(code) => Some(&mut code.kernel),
            Self::Stored(stored) => Some(&mut stored.code.kernel),
            Self::Virtual(_) | Self::Placed(..) | Self::Encoded(_) => None,
        }
    }
}
