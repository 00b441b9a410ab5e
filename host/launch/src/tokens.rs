//! The words of a launch file, each of which knows where it stands.

use crate::LaunchError;

const LINE_ENDS: [char; 2] = ['\n', '\r'];

/// A byte order mark counts, since files that are joined keep theirs.
fn is_blank(c: char) -> bool {
    c.is_whitespace() || c == '\u{feff}'
}

pub(crate) fn ends_word(c: char) -> bool {
    is_blank(c) || "<>#".contains(c)
}

/// A run of characters in a file.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Token<'a> {
    pub text: &'a str,
    /// All of the file that precedes it.
    before: &'a str,
    file: &'a str,
}

impl<'a> Token<'a> {
    pub fn error(self, message: impl Into<String>) -> LaunchError {
        let line_so_far = self.before.rsplit(LINE_ENDS).next().unwrap_or_default();
        LaunchError {
            line: self.before.replace("\r\n", "\n").split(LINE_ENDS).count(),
            column: line_so_far.chars().count() + 1,
            message: message.into(),
        }
    }

    pub fn expected(self, what: &str) -> LaunchError {
        match self.text {
            "" => self.error(format!("expected {what}, found nothing")),
            found => self.error(format!("expected {what}, found `{found:.40}`")),
        }
    }

    /// The parts before and after the first `separator`.
    pub fn split_once(self, separator: char) -> Option<(Self, Self)> {
        let (head, rest) = self.split_at(self.text.find(separator)?);
        Some((head, rest.split_at(separator.len_utf8()).1))
    }

    /// The parts before and from the byte at `index`.
    pub fn split_at(self, index: usize) -> (Self, Self) {
        let (head, tail) = self.text.split_at(index);
        let before = &self.file[..self.before.len() + index];
        (Self { text: head, ..self }, Self { text: tail, before, ..self })
    }

    /// It reads all that lies between the two, so ask it of neighbours.
    pub fn is_on_line_of(self, earlier: Self) -> bool {
        !self.before[earlier.before.len()..].contains(LINE_ENDS)
    }
}

/// Splits at white space and drops comments. `<`, `>` and text in double quotes stand alone.
#[derive(Clone, Debug)]
pub(crate) struct Tokens<'a> {
    file: &'a str,
    offset: usize,
}

impl<'a> Tokens<'a> {
    pub fn new(file: &'a str) -> Self {
        Self { file, offset: 0 }
    }

    /// The next token, which at the end of the file is empty and follows the last.
    pub fn take(&mut self) -> Token<'a> {
        let mut rest = self.file[self.offset..].trim_start_matches(is_blank);
        while rest.starts_with('#') {
            rest = rest
                .split_once(LINE_ENDS)
                .map_or("", |(_, rest)| rest.trim_start_matches(is_blank));
        }
        let word = || rest.find(ends_word).unwrap_or(rest.len());
        let length = match rest.as_bytes() {
            [b'<' | b'>', ..] => 1,
            [b'"', ..] => rest[1..].find(['"', '\n']).map_or_else(word, |inside| inside + 2),
            _ => word(),
        };
        let start = if rest.is_empty() { self.offset } else { self.file.len() - rest.len() };
        self.offset = start + length;
        Token { text: &rest[..length], before: &self.file[..start], file: self.file }
    }

    /// The next token, unless it starts an entry or the file is over.
    pub fn take_value(&mut self) -> Option<Token<'a>> {
        let mut ahead = self.clone();
        let token = Some(ahead.take()).filter(|token| !matches!(token.text, "" | "<"))?;
        *self = ahead;
        Some(token)
    }
}
