//! From text as it was saved to lines that hold nothing but tokens.

use super::{AssemblyError, Position};

/// What starts a line of the header.
pub(super) const HEADER_MARK: &str = "//!";

/// What becomes of the header's lines. To the assembler they are comments.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Header {
    Blanked,
    Kept,
}

/// Blanks out comments, so that everything else keeps its line and column. Lines end in `\n`.
pub(super) fn blanked(text: &str, header: Header) -> Result<String, AssemblyError> {
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    let (mut text, mut code) = (text.as_str(), String::with_capacity(text.len()));
    while let Some(slash) = text.find('/') {
        code += &text[..slash];
        text = &text[slash..];
        if header == Header::Kept
            && let Some(rest) = text.strip_prefix(HEADER_MARK)
            && code.chars().rev().take_while(|&c| c != '\n').all(char::is_whitespace)
        {
            code += HEADER_MARK;
            text = rest;
            continue;
        }
        let length = if text.starts_with("//") {
            text.find('\n').unwrap_or(text.len())
        } else if let Some(inside) = text.strip_prefix("/*") {
            let unclosed = || AssemblyError::new(Position::after(&code), "this comment never ends");
            inside.find("*/").ok_or_else(unclosed)? + "/**/".len()
        } else {
            return Err(AssemblyError::new(Position::after(&code), "a comment starts with `//`"));
        };
        code.extend(text[..length].chars().map(|c| if c == '\n' { c } else { ' ' }));
        text = &text[length..];
    }
    Ok(code + text)
}
