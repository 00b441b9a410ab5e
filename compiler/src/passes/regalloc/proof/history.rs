//! Why a read does not find its symbol: what has happened to its place.
//!
//! This only explains an objection, and proves nothing. It reads the events in the order of the code, so
//! of two arms it sees the later.

use std::ops::Range;

use super::events::{Event, Script, Symbol};

/// The most copies that are named. A longer way tells no more.
const SHOWN_COPIES: usize = 3;

impl Script {
    /// The positions of the instructions that bring something to `place` for the read at `position`, and
    /// of one that may spoil it on the way, each with its part.
    pub fn history(
        &self,
        position: usize,
        mut place: usize,
        wanted: Symbol,
    ) -> Vec<(usize, String)> {
        let is_the_read = |(at, event): &(usize, Event)| {
            *at == position
                && matches!(event, Event::Read { access, .. } if access.symbol_at(place).is_some())
        };
        let Some(mut reader) = self.events.iter().position(is_the_read) else { return Vec::new() };
        let (mut parts, mut copies) = (Vec::new(), 0);
        for index in (0..reader).rev() {
            let (position, event) = &self.events[index];
            let Some(given) = event.gives(place) else { continue };
            if let Some(intruder) = self.intruder(place, index..reader) {
                parts.insert(0, (intruder, "writes there too, on another trip of its loop".into()));
            }
            reader = index;
            match given {
                Given::Copy { from } => {
                    copies += 1;
                    parts
                        .extend((copies <= SHOWN_COPIES).then(|| (*position, "moves that".into())));
                    place = from;
                }
                Given::Symbol { symbol, .. } if symbol != wanted => {
                    parts.insert(0, (*position, format!("puts {} there", self.name(symbol))));
                    break;
                }
                Given::Symbol { is_partial: true, .. } => {
                    parts.push((*position, "gives a part of that".into()));
                }
                Given::Symbol { .. } => {
                    parts.push((*position, "gives that".into()));
                    break;
                }
            }
        }
        parts
    }

    /// What else writes a place in a loop that has one end of the events over which it must keep its symbol.
    fn intruder(&self, place: usize, kept: Range<usize>) -> Option<usize> {
        let own = self.events[kept.start].1.gives(place);
        let loops = self.loops().into_iter();
        let crossed = loops.filter(|body| body.contains(&kept.start) != body.contains(&kept.end));
        let mut others = crossed.flatten().filter(|index| !kept.contains(index));
        let is_foreign = |&index: &usize| match (self.events[index].1.gives(place), own) {
            (Some(Given::Symbol { symbol, .. }), Some(Given::Symbol { symbol: own, .. })) => {
                symbol != own
            }
            (given, _) => given.is_some(),
        };
        others.find(is_foreign).map(|index| self.events[index].0)
    }

    /// The events of each loop, inner ones first.
    fn loops(&self) -> Vec<Range<usize>> {
        let (mut open, mut loops) = (Vec::new(), Vec::new());
        for (index, (_, event)) in self.events.iter().enumerate() {
            match event {
                Event::Loop => open.push(index),
                Event::While { .. } => loops.extend(open.pop().map(|start| start..index)),
                _ => {}
            }
        }
        loops
    }
}

/// What an event puts in a place.
#[derive(Clone, Copy)]
enum Given {
    Symbol { symbol: Symbol, is_partial: bool },
    Copy { from: usize },
}

impl Event {
    fn gives(&self, place: usize) -> Option<Given> {
        match *self {
            Self::Write { access, is_partial, .. } => {
                access.symbol_at(place).map(|symbol| Given::Symbol { symbol, is_partial })
            }
            Self::Copy { from, to, count, .. } => {
                let offset = place.checked_sub(to as usize).filter(|&it| it < count.into())?;
                Some(Given::Copy { from: from as usize + offset })
            }
            _ => None,
        }
    }
}
