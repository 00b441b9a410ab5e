//! Splitting text into words and punctuation. Line ends mean nothing, except to a comment.

/// Why text is not a valid kernel, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{line}:{column}: {message}")]
pub struct ParseError {
    /// The line, from 1.
    pub line: usize,
    /// The column in characters, from 1.
    pub column: usize,
    /// What is wrong.
    pub message: String,
}

/// A word, a quoted string or one other character. It is empty at the end of the text.
#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'t> {
    pub text: &'t str,
    pub offset: usize,
}

pub(super) struct Tokens<'t> {
    pub text: &'t str,
    next: Token<'t>,
}

impl<'t> Tokens<'t> {
    pub fn new(text: &'t str) -> Self {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        Self { text, next: scan(text, 0) }
    }

    pub fn peek(&self) -> Token<'t> {
        self.next
    }

    pub fn take(&mut self) -> Token<'t> {
        let following = scan(self.text, self.next.offset + self.next.text.len());
        std::mem::replace(&mut self.next, following)
    }

    /// Takes the next token if it is `text`.
    pub fn accept(&mut self, text: &str) -> bool {
        let found = self.next.text == text;
        if found {
            self.take();
        }
        found
    }

    /// Takes the next token if it is `word` and a number follows, so that a block may have that name.
    pub fn accept_before_number(&mut self, word: &str) -> bool {
        let after = || scan(self.text, self.next.offset + self.next.text.len()).text;
        self.next.text == word
            && after().starts_with(|c: char| c.is_ascii_digit())
            && self.accept(word)
    }

    pub fn expect(&mut self, text: &str) -> Result<(), ParseError> {
        if self.accept(text) { Ok(()) } else { Err(self.expected(self.next, &format!("`{text}`"))) }
    }

    /// Takes a token that `read` understands; `what` describes such tokens.
    pub fn read<T>(
        &mut self,
        what: &str,
        read: impl FnOnce(&'t str) -> Option<T>,
    ) -> Result<T, ParseError> {
        let token = self.take();
        read(token.text).ok_or_else(|| self.expected(token, what))
    }

    pub fn expected(&self, token: Token<'_>, what: &str) -> ParseError {
        match token.text {
            "" => self.error(token, format!("expected {what}, but the file ends")),
            found => self.error(token, format!("expected {what}, found `{found:.40}`")),
        }
    }

    pub fn error(&self, token: Token<'_>, message: String) -> ParseError {
        let before = &self.text[..token.offset];
        let column = before.chars().rev().take_while(|&c| c != '\n').count() + 1;
        ParseError { line: before.matches('\n').count() + 1, column, message }
    }
}

/// Whether `text` can name a kernel, a block or a parameter.
pub(crate) fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| c.is_alphabetic() || c == '_') && text.chars().all(in_word)
}

fn in_word(c: char) -> bool {
    c.is_alphanumeric() || "%_.+-$".contains(c)
}

fn scan(text: &str, from: usize) -> Token<'_> {
    let mut rest = text[from..].trim_start();
    while rest.starts_with(';') {
        rest = rest.split_once(['\n', '\r']).map_or("", |(_, after)| after.trim_start());
    }
    let length = match rest.chars().next() {
        None => 0,
        Some('"') => rest[1..].find(['"', '\n']).map_or(rest.len(), |end| end + 2),
        Some(c) if in_word(c) => rest.find(|c| !in_word(c)).unwrap_or(rest.len()),
        Some(c) => c.len_utf8(),
    };
    Token { text: &rest[..length], offset: text.len() - rest.len() }
}
