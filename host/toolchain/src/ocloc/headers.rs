//! The headers that a source names in so many words. One that a macro names is known only to the compiler.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use super::Ocloc;

/// Headers that include each other many times over are left to the compiler past this size.
const MAX_INLINED_BYTES: usize = 16 << 20;

impl Ocloc {
    /// The files that a source may read through `#include`, whatever its conditions.
    pub fn headers(&self, source: &str) -> BTreeSet<PathBuf> {
        let mut found = BTreeSet::new();
        let mut pending = vec![(source.to_owned(), None)];
        while let Some((text, file)) = pending.pop() {
            for name in lines(&text).filter_map(|(_, directive)| included(directive?)) {
                for header in self.candidates(name, file.as_deref()) {
                    if found.insert(header.clone()) {
                        pending.extend(read(&header).map(|text| (text, Some(header))));
                    }
                }
            }
        }
        found
    }

    /// A source with each header in place of its `#include`, so that it builds anywhere.
    pub fn with_headers(&self, source: &str) -> String {
        let mut out = String::new();
        self.inline(source, &mut Vec::new(), &mut Vec::new(), &mut out);
        out
    }

    /// `open` has the headers that `text` is within, and `once` those with `#pragma once`.
    fn inline(
        &self,
        text: &str,
        open: &mut Vec<PathBuf>,
        once: &mut Vec<PathBuf>,
        out: &mut String,
    ) {
        for (line, directive) in lines(text) {
            let name = directive.and_then(included).filter(|_| out.len() < MAX_INLINED_BYTES);
            let includer = open.last().map(PathBuf::as_path);
            let header = name.and_then(|name| self.candidates(name, includer).into_iter().next());
            match header.and_then(|header| Some((read(&header)?, header))) {
                // Only a guard ends such a cycle, and it leaves nothing.
                Some((_, header)) if open.contains(&header) => {}
                Some((text, header)) => {
                    let is_once = lines(&text).any(|(_, directive)| is_pragma_once(directive));
                    if is_once {
                        let known = once.iter().position(|known| *known == header);
                        let guard = format!("GENLAB_ONCE_{}", known.unwrap_or(once.len()));
                        once.extend(known.is_none().then(|| header.clone()));
                        _ = writeln!(out, "#ifndef {guard}\n#define {guard}");
                    }
                    open.push(header);
                    self.inline(&text, open, once, out);
                    open.pop();
                    out.push_str(if is_once { "\n#endif\n" } else { "\n" });
                    // A comment may open after the name.
                    out.extend(line.rfind("/*").map(|start| &line[start..]));
                }
                None if is_pragma_once(directive) => {}
                None => out.push_str(line),
            }
        }
    }

    /// The files that a name may stand for, the likeliest first.
    fn candidates(&self, name: &str, includer: Option<&Path>) -> Vec<PathBuf> {
        let options = self.build_options.iter().flat_map(|options| options.split("-I").skip(1));
        let named = options.filter_map(|rest| match rest.trim_start().strip_prefix('"') {
            Some(quoted) => quoted.split('"').next(),
            None => rest.split_whitespace().next(),
        });
        let home = self.include_folders.first().map(PathBuf::as_path);
        let folders = includer.map_or(home, Path::parent).into_iter().chain(named.map(Path::new));
        let folders = folders.chain(self.include_folders.iter().map(PathBuf::as_path));
        let files = folders.filter_map(|folder| folder.join(name).canonicalize().ok());
        files.filter(|file| file.is_file()).collect()
    }
}

fn read(header: &Path) -> Option<String> {
    Some(String::from_utf8_lossy(&fs::read(header).ok()?).trim_start_matches('\u{feff}').into())
}

/// Each line with its end, and with what follows the `#` if it is a directive.
fn lines(text: &str) -> impl Iterator<Item = (&str, Option<&str>)> {
    let mut is_in_comment = false;
    text.split_inclusive('\n').map(move |line| {
        let directive = line.trim_start().strip_prefix('#').filter(|_| !is_in_comment);
        is_in_comment = ends_in_comment(line, is_in_comment);
        (line, directive.map(str::trim_start))
    })
}

fn ends_in_comment(line: &str, mut is_in_comment: bool) -> bool {
    let (mut rest, mut quote) = (line.as_bytes(), None);
    loop {
        let taken = match (rest, quote) {
            ([], _) => return is_in_comment,
            ([b'*', b'/', ..], _) if is_in_comment => {
                is_in_comment = false;
                2
            }
            _ if is_in_comment => 1,
            ([b'/', b'/', ..], None) => return false,
            ([b'/', b'*', ..], None) => {
                is_in_comment = true;
                2
            }
            ([b'\\', _, ..], Some(_)) => 2,
            (&[mark @ (b'"' | b'\''), ..], _) if quote.is_none_or(|open| open == mark) => {
                quote = quote.xor(Some(mark));
                1
            }
            _ => 1,
        };
        rest = &rest[taken..];
    }
}

fn included(directive: &str) -> Option<&str> {
    let name = directive.strip_prefix("include")?.trim_start().strip_prefix(['"', '<'])?;
    Some(name.split_once(['"', '>'])?.0)
}

fn is_pragma_once(directive: Option<&str>) -> bool {
    directive.is_some_and(|directive| directive.split_whitespace().take(2).eq(["pragma", "once"]))
}
