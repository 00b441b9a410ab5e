//! What the thread does to the places of lanes that wait, at a cost that does not grow with their groups.
//!
//! A *stretch* is the code between two branches. The thread may skip it, so waiting lanes gain nothing
//! from it: a place can only keep the symbol that it had, or lose it. Whether it keeps it depends on
//! the symbol alone. So each stretch leaves its conditions on the places that it touched, and a group
//! is held to them only when it runs again.

use std::rc::Rc;

use super::events::{Access, NOTHING, Owner, PAGE, Script, Symbol};
use super::state::State;

/// The number of a stretch, in the order followed. 0 is before the first.
pub(super) type Time = u32;

/// What a place holds for waiting lanes, in terms of what they held when the stretch began.
#[derive(Clone, Copy)]
pub(super) struct Content {
    /// The place that it has come from; `None` if it was written whole.
    source: Option<u32>,
    /// It is lost unless it is this symbol, and unless its symbol has this owner.
    symbol: Option<Symbol>,
    owner: Option<Owner>,
}

impl Content {
    const LOST: Self = Self { source: None, symbol: Some(NOTHING), owner: None };

    fn after_masked_write(self, owner: Owner) -> Self {
        if self.owner.is_none_or(|own| own == owner) {
            Self { owner: Some(owner), ..self }
        } else {
            Self::LOST
        }
    }
}

/// The conditions of one sort that a place has been put under.
#[derive(Clone, Copy)]
struct Conditions<T> {
    latest: T,
    time: Time,
    /// When there last was one that is not the latest.
    other: Time,
}

impl<T: Copy + PartialEq> Conditions<T> {
    fn impose(&mut self, condition: T, now: Time) {
        let other = if condition == self.latest { self.other } else { self.time };
        *self = Self { latest: condition, time: now, other };
    }

    fn are_met(&self, by: T, since: Time) -> bool {
        self.time < since || by == self.latest && self.other < since
    }
}

#[derive(Clone, Copy)]
struct Place {
    /// If this stretch has touched it.
    content: Option<Content>,
    symbol: Conditions<Symbol>,
    owner: Conditions<Owner>,
}

pub(super) struct Losses<'s> {
    script: &'s Script,
    pub now: Time,
    places: Vec<Place>,
    touched: Vec<u32>,
    /// For each page of the spill area, the last stretch that may have taken something from it.
    pages: Vec<Time>,
    /// For each symbol that roams, the last two stretches with a NoMask write of it, latest first.
    rewritten: Vec<[Time; 2]>,
}

impl<'s> Losses<'s> {
    pub fn new(script: &'s Script) -> Self {
        let place = Place {
            content: None,
            symbol: Conditions { latest: NOTHING, time: 0, other: 0 },
            owner: Conditions { latest: Owner::THREAD, time: 0, other: 0 },
        };
        let (places, rewritten) = (vec![place; script.places], vec![[0; 2]; script.owners.len()]);
        Self {
            script,
            now: 1,
            places,
            touched: Vec::new(),
            pages: vec![0; script.pages()],
            rewritten,
        }
    }

    pub fn content(&self, place: usize) -> Content {
        let untouched = Content { source: Some(place as u32), symbol: None, owner: None };
        self.places[place].content.unwrap_or(untouched)
    }

    /// What a place holds, unless that is only a stale copy of `symbol`.
    pub fn content_as(&self, place: usize, symbol: Symbol) -> Content {
        let content = self.content(place);
        let is_current = match content.symbol {
            Some(held) => held == symbol,
            None => self.rewritten[symbol as usize][0] < self.now,
        };
        if is_current { Content { symbol: Some(symbol), ..content } } else { Content::LOST }
    }

    /// Notes that a place may lose its symbol, as by a write of that symbol elsewhere.
    pub fn threaten(&mut self, place: usize) {
        self.script.page_of(place).into_iter().for_each(|page| self.pages[page] = self.now);
    }

    fn set(&mut self, place: usize, content: Content) {
        self.threaten(place);
        if self.places[place].content.replace(content).is_none() {
            self.touched.push(place as u32);
        }
    }

    pub fn write(&mut self, access: Access, is_masked: bool, is_partial: bool) {
        for (place, symbol) in access.dwords() {
            let content = match (is_masked, is_partial) {
                (true, _) => {
                    self.content(place).after_masked_write(self.script.owners[symbol as usize])
                }
                (false, true) => self.content_as(place, symbol),
                (false, false) => Content { source: None, symbol: Some(symbol), owner: None },
            };
            self.set(place, content);
        }
        if !is_masked && self.script.roams(access) {
            self.outdate_copies(access);
        }
    }

    fn outdate_copies(&mut self, written: Access) {
        let mut is_again = false;
        for (_, symbol) in written.dwords() {
            match &mut self.rewritten[symbol as usize] {
                [latest, _] if *latest == self.now => is_again = true,
                times => *times = [self.now, times[0]],
            }
        }
        // Only a copy that was written in this stretch names its symbol.
        for &place in self.touched.iter().take_while(|_| is_again) {
            let content = &mut self.places[place as usize].content;
            let fresh = content.and_then(|content| written.place_of(content.symbol?));
            if fresh.is_some_and(|fresh| fresh != place as usize) {
                *content = Some(Content::LOST);
            }
        }
    }

    pub fn spoil(&mut self, access: Access) {
        access.dwords().for_each(|(place, _)| self.set(place, Content::LOST));
    }

    /// With an `owner`, the dword moves only if that lane is active.
    pub fn copy(&mut self, from: usize, to: usize, owner: Option<Owner>) {
        let content =
            owner.map_or(self.content(from), |owner| self.content(to).after_masked_write(owner));
        self.set(to, content);
    }

    pub fn end_stretch(&mut self) {
        for index in self.touched.drain(..) {
            let place = &mut self.places[index as usize];
            let is_own = |content: &Content| content.source.is_none_or(|source| source == index);
            let content = place.content.take().filter(is_own).unwrap_or(Content::LOST);
            if let Some(symbol) = content.symbol {
                let ([_, earlier], written) = (self.rewritten[symbol as usize], place.symbol.time);
                place.symbol.impose(symbol, self.now);
                // It has missed an earlier write, and this one may be skipped.
                if written < earlier {
                    place.symbol.other = place.symbol.other.max(earlier);
                }
            }
            content.owner.into_iter().for_each(|owner| place.owner.impose(owner, self.now));
        }
        self.now += 1;
    }

    /// Whether lanes that have waited `since` then still have a symbol that they had in a place.
    fn spares(&self, place: usize, symbol: Symbol, since: Time) -> bool {
        let place = &self.places[place];
        let [latest, earlier] = self.rewritten[symbol as usize];
        let rewritten = if latest == self.now { earlier } else { latest };
        place.symbol.are_met(symbol, since)
            && place.owner.are_met(self.script.owners[symbol as usize], since)
            && (rewritten < since || rewritten <= place.symbol.time)
    }

    /// Takes from a state what it has lost `since` then. A stretch must just have ended.
    pub fn inflict(&self, state: &mut State, since: Time, pages: &[usize]) {
        let inflict = |first: usize, places: &mut [Symbol]| {
            for (place, symbol) in (first..).zip(places).filter(|(_, symbol)| **symbol != NOTHING) {
                *symbol = if self.spares(place, *symbol, since) { *symbol } else { NOTHING };
            }
        };
        inflict(0, &mut state.places);
        for &page in pages.iter().filter(|&&page| self.pages[page] >= since) {
            inflict(
                self.script.first_slot + page * PAGE,
                &mut Rc::make_mut(&mut state.pages[page])[..],
            );
        }
    }

    /// Whether `content` is `symbol` for lanes that were in `state`, and have waited `since` then.
    pub fn finds(&self, content: Content, symbol: Symbol, state: &State, since: Time) -> bool {
        let was_kept = |source: u32| {
            state.get(source as usize) == symbol && self.spares(source as usize, symbol, since)
        };
        !state.is_defined(symbol)
            || content.symbol == Some(symbol)
                && content.owner.is_none_or(|owner| owner == self.script.owners[symbol as usize])
                && content.source.is_none_or(was_kept)
    }
}
