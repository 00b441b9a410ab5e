//! Locks, flags and tickets: the order that atomics make.
//!
//! An atomic *releases* its word: it vouches for what its thread has fenced, for what its group did
//! before the latest barrier, and for what they had acquired. A later atomic that returns that word
//! *acquires* all of that.

use std::cell::OnceCell;

use arrayvec::ArrayVec;
use rustc_hash::FxHashMap;

use super::event::{Event, Ticks};

/// A release passes on only the latest words that were acquired, or a hash table would cost the
/// square of its size.
const RELAYED_WORDS: usize = 16;
/// The most links that are followed to find what a thread has acquired through others.
const MAX_LINKS: usize = 1 << 16;

/// The address of an atomic.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Word {
    Local { group: u32, offset: usize },
    Buffer { allocation: u64, offset: usize },
}

/// Words, each with the number of releases in the launch when it was last acquired.
type Words = FxHashMap<Word, u64>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Release {
    pub thread: u32,
    /// It vouches for what is before these ticks: in its own thread, and in the others.
    pub own: Ticks,
    pub others: u32,
}

/// What a thread, or a whole work-group, has acquired.
#[derive(Default)]
pub(super) struct Acquired {
    words: Words,
    /// The latest of them, last.
    recent: ArrayVec<Word, RELAYED_WORDS>,
    /// Those words, and all that their releases had acquired in turn.
    closure: OnceCell<Words>,
}

/// The releases of a launch, each with its number.
#[derive(Default)]
pub(super) struct Handovers {
    by_group: FxHashMap<u32, FxHashMap<Word, Vec<(u64, Release)>>>,
    /// For each word that was released, the other words that its releases had acquired.
    links: FxHashMap<Word, Vec<Link>>,
    count: u64,
}

#[derive(Clone, Copy)]
struct Link {
    release: u64,
    acquired: (Word, u64),
}

impl Acquired {
    pub fn clear(&mut self) {
        self.words.clear();
        self.recent.clear();
        self.closure.take();
    }

    fn add(&mut self, word: Word, count: u64) {
        let known = self.words.entry(word).or_default();
        if std::mem::replace(known, count.max(*known)) < count {
            self.recent.retain(|other| *other != word);
            self.recent.drain(..usize::from(self.recent.is_full()));
            self.recent.push(word);
            self.closure.take();
        }
    }

    /// Moves all of another's into it.
    pub fn absorb(&mut self, other: &mut Self) {
        let recent: ArrayVec<_, RELAYED_WORDS> = other.recent().collect();
        let older = other.words.iter().filter(|(word, _)| !other.recent.contains(word));
        older
            .map(|(&word, &count)| (word, count))
            .chain(recent)
            .for_each(|(word, count)| self.add(word, count));
        other.clear();
    }

    fn recent(&self) -> impl Iterator<Item = (Word, u64)> {
        self.recent.iter().map(|word| (*word, self.words[word]))
    }
}

impl Handovers {
    /// `acquired` are those of the releasing thread and of its group.
    pub fn release(&mut self, group: u32, word: Word, release: Release, acquired: [&Acquired; 2]) {
        let releases = self.by_group.entry(group).or_default().entry(word).or_default();
        let latest = releases.iter().rfind(|(_, known)| known.thread == release.thread);
        // What was acquired before the same thread's latest release has been passed on already.
        let since = latest.map_or(0, |&(number, _)| number + 1);
        let (links, number) = (self.links.entry(word).or_default(), self.count);
        let known_links = links.len();
        let relayed = acquired.into_iter().flat_map(Acquired::recent);
        let relayed = relayed.filter(|&(other, count)| other != word && count >= since);
        links.extend(relayed.map(|acquired| Link { release: number, acquired }));
        if links.len() > known_links || latest.is_none_or(|(_, known)| *known != release) {
            releases.push((number, release));
            self.count += 1;
        }
    }

    pub fn acquire(&self, word: Word, acquired: &mut Acquired) {
        if self.links.contains_key(&word) {
            acquired.add(word, self.count);
        }
    }

    /// Whether what has been acquired vouches for an event. `atomic` is its word, if it is one.
    pub fn vouch_for(&self, event: Event, atomic: Option<Word>, acquired: &Acquired) -> bool {
        let Some(released) = self.by_group.get(&event.group) else { return false };
        let vouches = |word: &Word, count: u64| {
            let releases = released.get(word).into_iter().flatten();
            releases.rev().skip_while(|(number, _)| *number >= count).any(|(_, release)| {
                let own = release.own[event.space as usize];
                event.time < release.others
                    || release.thread == event.thread && (event.time < own || atomic == Some(*word))
            })
        };
        let any_vouches = |words: &Words| match words.len() < released.len() {
            true => words.iter().any(|(word, &count)| vouches(word, count)),
            false => released
                .keys()
                .any(|word| words.get(word).is_some_and(|&count| vouches(word, count))),
        };
        any_vouches(&acquired.words)
            || any_vouches(acquired.closure.get_or_init(|| self.closure(&acquired.words)))
    }

    #[cold]
    fn closure(&self, words: &Words) -> Words {
        let mut work: Vec<_> = words.iter().map(|(&word, &count)| (word, count)).collect();
        let (mut all, mut budget) = (Words::default(), MAX_LINKS);
        while let Some((word, count)) = work.pop() {
            let known = all.entry(word).or_default();
            let links = &self.links[&word];
            let [from, to] =
                [*known, count].map(|count| links.partition_point(|link| link.release < count));
            *known = count.max(*known);
            let new = links.get(from..to).unwrap_or_default();
            work.extend(new.iter().rev().take(budget).map(|link| link.acquired));
            budget = budget.saturating_sub(new.len());
        }
        all
    }
}
