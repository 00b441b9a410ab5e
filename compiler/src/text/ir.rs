//! The forms that are IR. Their comments have the markers before each block, and each value's variable.

use std::fmt::Display;

use genlab_ir::{Block, Kernel, ParseError, Site, Step, Value};

use super::directives::{Directives, error_at};
use super::{IN_IR, Line};
use crate::stored::{Place, Stored};
use crate::structured::Structured;
use crate::{Error, Spot};

/// The directive with the markers that follow the last block.
const CLOSING: &str = "closing";

/// `text` is the kernel's, with any comments.
pub(super) fn lines(kernel: &Kernel, text: &impl Display) -> Vec<Line> {
    let mut lines: Vec<_> = text.to_string().lines().map(Line::from).collect();
    // The blocks come last, before a brace.
    let mut rest = lines.iter_mut().rev().skip(1);
    for (block, data) in kernel.blocks.iter().rev() {
        for (index, line) in (0..=data.insts.len()).rev().zip(&mut rest) {
            let location = data.insts.get(index).and_then(|inst| inst.location);
            line.spots.push(Spot::Ir(Site { block, index }));
            line.source = location.map(|location| kernel.locations.get(location).clone());
        }
        rest.next();
    }
    lines
}

pub(super) fn structured_lines(code: &Structured, text: &impl Display) -> Vec<Line> {
    let (mut lines, markers) = (lines(&code.kernel, text), code.markers());
    let closing = Some(markers.closing()).filter(|markers| !markers.is_empty());
    lines.extend(closing.map(|markers| format!("{IN_IR}! {CLOSING} {markers}").into()));
    lines
}

/// The words of a line's first comment.
struct Comment<'t> {
    line: usize,
    words: Vec<&'t str>,
}

/// A kernel, with the comments of its lines and the positions of those that open its blocks.
struct Commented<'t> {
    kernel: Kernel,
    comments: Vec<Comment<'t>>,
    headers: Vec<usize>,
}

fn marker(word: &str) -> Option<Step> {
    use Step::{Break, Continue, Else, EndIf, EndLoop, If, Loop};
    let all = [If, Else, EndIf, Loop, EndLoop, Break, Continue];
    all.into_iter().find(|step| format!("{step:?}").to_lowercase() == word)
}

/// As in `u7`, `v9[2]` or `v9[0..4]`.
fn place(word: &str) -> Option<Place> {
    let mut numbers = word.strip_prefix(['u', 'v'])?.split(['[', '.', ']']);
    let variable = numbers.next()?.parse().ok()?;
    let offset = numbers.next().map_or(Some(0), |text| text.parse::<u16>().ok())?;
    Some(Place { variable, is_uniform: word.starts_with('u'), offset: offset.into() })
}

impl<'t> Commented<'t> {
    fn read(directives: &Directives<'t>, name: &str) -> Result<Self, ParseError> {
        directives.admit(|key| key == CLOSING)?;
        let kernel = Kernel::parse_file(directives.text, name)?;
        let (mut comments, mut headers) = (Vec::new(), Vec::new());
        for (position, text) in directives.text.lines().enumerate() {
            let mut parts = text.split(IN_IR);
            headers.extend(
                parts.next().filter(|code| code.trim_end().ends_with(':')).map(|_| position),
            );
            let words = parts.next().unwrap_or_default().split([' ', '\t', ',']);
            comments.push(Comment {
                line: position + 1,
                words: words.filter(|it| !it.is_empty()).collect(),
            });
        }
        match headers.len() == kernel.blocks.len() && kernel.functions.is_empty() {
            true => Ok(Self { kernel, comments, headers }),
            false => {
                Err(error_at(1, "this form has no functions, and a line for each block's name"))
            }
        }
    }

    fn header(&self, block: Block) -> &Comment<'t> {
        &self.comments[self.headers[block.as_u32() as usize]]
    }

    /// That of an instruction. A terminator has none, so it gets that of its block.
    fn at(&self, Site { block, index }: Site) -> &Comment<'t> {
        let location = self.kernel.blocks[block].insts.get(index).and_then(|inst| inst.location);
        let line = location.map(|location| self.kernel.locations.get(location).line);
        line.map_or(self.header(block), |line| &self.comments[line as usize - 1])
    }

    fn locate(&self, error: Error) -> ParseError {
        match error.objections().into_iter().next() {
            Some((Spot::Ir(site), reason)) => error_at(self.at(site).line, reason),
            _ => error_at(1, error),
        }
    }

    fn structured(&self, directives: &Directives) -> Result<Structured, ParseError> {
        let mut steps = Vec::new();
        for block in self.kernel.blocks.keys() {
            steps.extend(self.header(block).words.iter().map_while(|word| marker(word)));
            steps.push(Step::Block(block));
        }
        let closing = directives.find(CLOSING).map_or("", |directive| directive.value);
        steps.extend(closing.split_whitespace().map_while(marker));
        let code = Structured { kernel: self.kernel.clone(), steps };
        code.verify().map(|()| code).map_err(|error| self.locate(error))
    }

    fn places(&self) -> Result<Vec<(Value, Place)>, ParseError> {
        let mut places = Vec::new();
        let mut read = |values: &[Value], Comment { line, words }: &Comment| {
            let mut words = words.iter().skip_while(|word| marker(word).is_some());
            values.iter().try_for_each(|&value| {
                let missing =
                    || error_at(*line, "expected a comment with the variable of each value");
                places
                    .push((value, words.next().and_then(|word| place(word)).ok_or_else(missing)?));
                Ok(())
            })
        };
        for (block, data) in &self.kernel.blocks {
            read(&data.phis, self.header(block))?;
            for (index, inst) in data.insts.iter().enumerate() {
                read(inst.result.as_slice(), self.at(Site { block, index }))?;
            }
        }
        Ok(places)
    }
}

pub(super) fn structured(directives: &Directives, name: &str) -> Result<Structured, ParseError> {
    Commented::read(directives, name)?.structured(directives)
}

pub(super) fn stored(directives: &Directives, name: &str) -> Result<Stored, ParseError> {
    let text = Commented::read(directives, name)?;
    Stored::arranged(text.structured(directives)?, text.places()?)
        .map_err(|error| text.locate(error))
}
