//! A finding as one web page, with the right listing and the wrong one side by side.

use std::fmt::{self, Display, Formatter};

use html_escape::encode_text as escape;
use similar::Algorithm;

use crate::compilers::Mark;

const STYLE: &str = "\
:root { color-scheme: light dark; }
body { font: 14px/1.45 system-ui, sans-serif; margin: 2em 1em; }
h1 { font-size: 1.2em; }
table { border-collapse: collapse; width: 100%; table-layout: fixed; }
td, pre, code { font: 12px/1.4 ui-monospace, monospace; }
td, th { text-align: left; vertical-align: top; padding: 0 .5em; white-space: pre-wrap; overflow-wrap: anywhere; }
td:nth-child(odd) { color: #888; text-align: right; }
tr:hover { background: #8882; }
.number { width: 4em; }
.marked { background: #f8514940; }
:target { outline: 2px solid #d1453b; }
";

pub(super) struct Page<'a> {
    pub title: &'a str,
    pub marks: &'a [Mark],
    /// The right listing and the wrong one, each after the name of its file.
    pub listings: [(&'a str, &'a str); 2],
    /// For each line of the wrong one, the position of the line that it was made from, as far as is known.
    pub origins: &'a [Option<usize>],
    /// The same for the reduced program.
    pub program: (&'a str, &'a str),
}

/// A line with its indentation, and without the padding between columns, for which there is no room.
fn squeezed(line: &str) -> String {
    let indentation = &line[..line.len() - line.trim_start().len()];
    indentation.to_owned() + &line.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// What is left of an instruction whatever its registers are.
fn shape(line: &str) -> String {
    let code = line.split([';', '/', '{']).next().unwrap_or_default();
    code.chars().filter(|letter| letter.is_alphabetic()).collect()
}

impl Page<'_> {
    /// The positions of the lines that stand beside each other: those with one origin, or else one shape.
    fn rows(&self, lines: &[Vec<&str>; 2]) -> Vec<[Option<usize>; 2]> {
        let mut keys =
            lines.each_ref().map(|lines| Vec::from_iter(lines.iter().map(|it| Err(shape(it)))));
        for (line, origin) in self.origins.iter().enumerate() {
            origin
                .iter()
                .for_each(|&origin| (keys[0][origin], keys[1][line]) = (Ok(origin), Ok(origin)));
        }
        let mut rows = Vec::new();
        for change in similar::capture_diff_slices(Algorithm::Patience, &keys[0], &keys[1]) {
            let (_, mut old, mut new) = change.as_tag_tuple();
            rows.extend((0..old.len().max(new.len())).map(|_| [old.next(), new.next()]));
        }
        rows
    }
}

impl Display for Page<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let (title, names) = (escape(self.title), self.listings.map(|(name, _)| name));
        writeln!(f, "<!DOCTYPE html>\n<html lang=en>\n<meta charset=utf-8>")?;
        writeln!(f, "<title>{title}</title>\n<style>\n{STYLE}</style>\n<h1>{title}</h1>\n<ul>")?;
        for Mark { file, line, instruction, reason } in self.marks {
            let (file, instruction, reason) = (file.file(), escape(instruction), escape(reason));
            writeln!(
                f,
                "<li><a href=#{file}:{line}>{file}:{line}</a> <code>{instruction}</code> {reason}"
            )?;
        }
        let (name, program) = self.program;
        writeln!(
            f,
            "</ul>\n<details><summary>{name}</summary><pre>{}</pre></details>",
            escape(program)
        )?;
        writeln!(f, "<table><col class=number><col><col class=number><col>")?;
        writeln!(f, "<tr><th><th>{}<th><th>{}", names[0], names[1])?;
        let lines = self.listings.map(|(_, text)| {
            Vec::from_iter(text.lines().take_while(|line| !line.starts_with("//! device")))
        });
        for row in self.rows(&lines) {
            write!(f, "<tr>")?;
            for ((position, lines), name) in row.into_iter().zip(&lines).zip(names) {
                let Some((number, line)) = position.map(|it| (it + 1, lines[it])) else {
                    write!(f, "<td><td>")?;
                    continue;
                };
                let class = if line.contains("!! ") { " class=marked" } else { "" };
                write!(f, "<td>{number}<td id={name}:{number}{class}>{}", escape(&squeezed(line)))?;
            }
            writeln!(f)?;
        }
        writeln!(f, "</table>")
    }
}
