//! What the web pages have in common.

use std::fmt::{self, Formatter};

/// All that comes before a page's content, with its heading. The title is plain text.
pub fn open(f: &mut Formatter, title: &str, style: &str) -> fmt::Result {
    let title = html_escape::encode_text(title);
    writeln!(f, "<!DOCTYPE html>\n<html lang=en>\n<meta charset=utf-8>")?;
    writeln!(f, "<meta name=viewport content='width=device-width, initial-scale=1'>")?;
    writeln!(f, "<title>{title}</title>\n<style>\n{style}</style>\n<h1>{title}</h1>")
}
