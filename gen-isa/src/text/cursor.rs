//! A position in one line of assembly text, and the tokens that can be taken from there.

use std::fmt::Display;

use super::{AssemblyError, Position, immediate};
use crate::Isa;

pub(super) type Result<T> = std::result::Result<T, AssemblyError>;

/// Always rests on a token or at the end of the line. Copy it to look ahead or to mark a place.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    pub isa: Isa,
    line_number: usize,
    line: &'a str,
    rest: &'a str,
}

impl<'a> Cursor<'a> {
    pub fn new(isa: Isa, line_number: usize, line: &'a str) -> Self {
        Self { isa, line_number, line, rest: line.trim_start() }
    }

    pub fn position(&self) -> Position {
        let before = &self.line[..self.line.len() - self.rest.len()];
        Position { line: self.line_number, column: before.chars().count() + 1 }
    }

    pub fn error(&self, message: impl Into<String>) -> AssemblyError {
        AssemblyError { position: self.position(), message: message.into() }
    }

    pub fn expected(&self, what: impl Display) -> AssemblyError {
        match self.rest.split_whitespace().next() {
            Some(found) => self.error(format!("expected {what}, found `{found:.40}`")),
            None => self.error(format!("expected {what}, found the end of the line")),
        }
    }

    pub fn is_at_end(&self) -> bool {
        self.rest.is_empty()
    }

    pub fn starts_with(&self, text: &str) -> bool {
        self.rest.starts_with(text)
    }

    pub fn is_at_digit(&self) -> bool {
        self.rest.starts_with(|c: char| c.is_ascii_digit())
    }

    /// Takes `text` if it comes next.
    pub fn eat(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text).map(|rest| self.rest = rest.trim_start()).is_some()
    }

    pub fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(format_args!("`{text}`"))) }
    }

    pub fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let (taken, rest) =
            self.rest.split_at(self.rest.find(|c| !wanted(c)).unwrap_or(self.rest.len()));
        self.rest = rest.trim_start();
        taken
    }

    /// Takes a name or a number, which is empty if neither comes next.
    pub fn word(&mut self) -> &'a str {
        self.take_while(|c| c.is_alphanumeric() || c == '_')
    }

    /// Takes a word that `meaning` knows, or reports that `what` was expected.
    pub fn known<T>(
        &mut self,
        what: impl Display,
        meaning: impl FnOnce(&'a str) -> Option<T>,
    ) -> Result<T> {
        let start = *self;
        meaning(self.word()).ok_or_else(|| start.expected(what))
    }

    pub fn number<T: TryFrom<u64>>(&mut self, what: &str) -> Result<T> {
        self.known(what, |word| immediate::unsigned(word)?.try_into().ok())
    }

    pub fn signed<T: TryFrom<i64>>(&mut self, what: &str) -> Result<T> {
        let sign = if self.eat("-") { -1 } else { 1 };
        self.known(what, |word| {
            (sign * i64::try_from(immediate::unsigned(word)?).ok()?).try_into().ok()
        })
    }
}

/// The number after `prefix`, as in `r12` or `M16`.
pub(super) fn numbered<T: std::str::FromStr>(word: &str, prefix: &str) -> Option<T> {
    word.strip_prefix(prefix)?.parse().ok()
}
