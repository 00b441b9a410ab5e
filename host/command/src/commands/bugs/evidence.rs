//! Whether a finding's marks are where a planted bug has changed the code.
//!
//! That is known apart from the marks: the sound pass is given the same program, and the two listings
//! are compared as text.

use std::collections::BTreeSet;

use differential_tests::compilers::{Listings, Side};
use serde::Serialize;
use similar::{Algorithm, DiffTag};

#[derive(Serialize)]
pub struct Evidence {
    /// Whether a line that the bug has emitted is marked, or the first to read its result.
    #[serde(rename = "marked")]
    pub is_marked: bool,
    /// How many lines are marked, and how many would have done.
    marks: usize,
    suspects: usize,
}

/// A line without the notes for its reader. Those of IR start with its variable, which counts.
fn code(line: &str) -> &str {
    line.split("//").flat_map(|text| text.split("; !!")).next().unwrap_or_default().trim_end()
}

/// The values, registers and flags that a line names, in order.
fn names(line: &str) -> impl Iterator<Item = &str> {
    let words = line
        .split(';')
        .take(1)
        .flat_map(|code| code.split(|it: char| !it.is_alphanumeric() && it != '%'));
    words.filter(|word| {
        word.strip_prefix(['%', 'v', 'r', 'f', 'a']).is_some_and(|it| it.parse::<u32>().is_ok())
    })
}

/// Its destination and the flag of its condition, or the phis of a block.
fn results(line: &str) -> Vec<&str> {
    if line.split(';').next().is_some_and(|code| code.trim_end().ends_with(':')) {
        return names(line).collect();
    }
    let line = line.trim_start();
    let unpredicated =
        line.strip_prefix('(').and_then(|it| it.split_once(')')).map_or(line, |(_, rest)| rest);
    let count = 1 + names(unpredicated).take_while(|name| name.starts_with('f')).count();
    names(unpredicated).take(count).collect()
}

/// Whether a line names something other than as its result.
fn reads(line: &str, name: &str) -> bool {
    let has_none = match name.starts_with('%') {
        true => !line.contains(" = "),
        false => line.contains("null") || line.contains(") []"),
    };
    let writes = !has_none && results(line).contains(&name);
    names(line).filter(|&it| it == name).count() > usize::from(writes)
}

impl Evidence {
    pub fn of(sound: &Listings, faulty: &Listings) -> Self {
        let [right, wrong] = [sound, faulty]
            .map(|it| Vec::from_iter(it.texts[Side::After as usize].lines().map(code)));
        let mut suspects = BTreeSet::new();
        for change in similar::capture_diff_slices(Algorithm::Patience, &right, &wrong) {
            let (tag, old, new) = change.as_tag_tuple();
            if tag == DiffTag::Equal {
                continue;
            }
            // What the bug has left out has its readers too.
            let missing =
                right[old].iter().filter(|_| new.is_empty()).map(|line| (new.start, line));
            for (next, line) in new.clone().map(|at| (at + 1, &wrong[at])).chain(missing) {
                let reader = |result| (next..wrong.len()).find(|&at| reads(wrong[at], result));
                suspects.extend(results(line).into_iter().filter_map(reader));
            }
            suspects.extend(new.filter(|&at| !wrong[at].is_empty()));
        }
        let marks =
            faulty.marks.iter().filter(|mark| mark.file == Side::After).map(|mark| mark.line - 1);
        let marks = BTreeSet::from_iter(marks);
        Self {
            is_marked: !marks.is_disjoint(&suspects),
            marks: marks.len(),
            suspects: suspects.len(),
        }
    }
}
