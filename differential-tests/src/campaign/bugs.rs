//! Gathers the findings that are likely to be one bug.
//!
//! Signatures tell failures apart before they are reduced, and err towards too many. Here they come
//! together again, by the pass that is blamed and by what is left of their programs.

use std::collections::BTreeSet;

use super::tally::{Entry, Tally};
use crate::finding::Ground;
use crate::oracle::FailureKind;

impl Entry {
    /// Whether it is taken for the bug of a finding whose program is no larger.
    fn repeats(&self, first: &Self) -> bool {
        let Some(blame) = first.blame.as_ref().filter(|&blame| self.blame.as_ref() == Some(blame))
        else {
            return false;
        };
        if (&self.kind, &self.cause) != (&first.kind, &first.cause) {
            return false;
        }
        match (&first.essence, &self.essence) {
            // Its cause is the place in the compiler.
            _ if self.kind == FailureKind::CompilerCrash.name() => true,
            (Some(least), Some(own)) if blame.ground == Ground::Elimination || least.is_empty() => {
                least == own
            }
            (Some(least), Some(own)) => least.is_subset(own),
            _ => blame.ground.is_witnessed() || self.signature == first.signature,
        }
    }
}

impl Tally {
    /// The positions of its findings, a list for each likely bug. Each starts with its smallest program.
    pub fn bugs(&self) -> Vec<Vec<usize>> {
        let (findings, mut bugs) = (&self.findings, Vec::<Vec<usize>>::new());
        let mut positions = Vec::from_iter(0..findings.len());
        positions.sort_by_key(|&position| {
            let Entry { essence, instructions, .. } = &findings[position];
            (essence.as_ref().map_or(usize::MAX, BTreeSet::len), *instructions)
        });
        for position in positions {
            match bugs.iter_mut().find(|bug| findings[position].repeats(&findings[bug[0]])) {
                Some(bug) => bug.push(position),
                None => bugs.push(vec![position]),
            }
        }
        bugs.sort_by_key(|bug| bug.iter().min().copied());
        bugs
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::finding::Blame;

    #[test]
    fn findings_are_one_bug_by_their_pass_and_what_is_left_of_their_programs() {
        let entry = |pass: &str, ground, essence: Option<&str>| Entry {
            blame: Some(Blame { pass: pass.into(), ground }),
            essence: essence.map(|words| words.split(' ').map(String::from).collect()),
            ..Entry::default()
        };
        let findings = vec![
            entry("fold", Ground::Listings, Some("fsub select")),
            entry("fold", Ground::Listings, Some("umulhi")),
            entry("fold", Ground::Listings, Some("fsub")),
            entry("hoist", Ground::Listings, Some("fsub")),
            entry("hoist", Ground::Listings, None),
            entry("the rest", Ground::Elimination, Some("loop")),
            entry("the rest", Ground::Elimination, Some("loop sdiv")),
            Entry::default(),
            Entry::default(),
        ];
        let bugs = Tally { findings, ..Tally::default() }.bugs();
        assert_eq!(bugs, [&[2, 0][..], &[1], &[3, 4], &[5], &[6], &[7], &[8]]);
    }
}
