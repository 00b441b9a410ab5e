//! What each place holds, for one group of lanes.
//!
//! States are copied and joined at every branch. The spill area may be far larger than the register
//! file, and little of it changes between two branches, so they share it a page at a time.

use std::ops::Range;
use std::rc::Rc;

use super::events::{self, Access, NOTHING, PAGE, Script, Symbol};

const ROW: usize = events::ROW as usize;

#[derive(Clone)]
pub(super) struct State {
    /// The flags and the GRFs, which are all that an [`Access`] reaches.
    pub places: Vec<Symbol>,
    pub pages: Vec<Rc<[Symbol; PAGE]>>,
    /// A bit for each symbol, and a spare word.
    defined: Vec<u64>,
}

impl State {
    pub fn new(script: &Script) -> Self {
        let mut state = Self {
            places: vec![NOTHING; script.first_slot],
            pages: (0..script.pages()).map(|_| Rc::new([NOTHING; PAGE])).collect(),
            defined: vec![0; script.owners.len() / 64 + 2],
        };
        state.define(NOTHING);
        state
    }

    pub fn get(&self, place: usize) -> Symbol {
        match place.checked_sub(self.places.len()) {
            Some(slot) => self.pages[slot / PAGE][slot % PAGE],
            None => self.places[place],
        }
    }

    pub fn set(&mut self, place: usize, symbol: Symbol) {
        match place.checked_sub(self.places.len()) {
            Some(slot) => Rc::make_mut(&mut self.pages[slot / PAGE])[slot % PAGE] = symbol,
            None => self.places[place] = symbol,
        }
    }

    pub fn is_defined(&self, symbol: Symbol) -> bool {
        contains(&self.defined, symbol)
    }

    pub fn define(&mut self, symbol: Symbol) {
        self.defined[symbol as usize / 64] |= 1 << (symbol % 64);
    }

    pub fn undefine(&mut self, symbols: Range<Symbol>) {
        let mut first = symbols.start;
        while first < symbols.end {
            let count = (symbols.end - first).min(64 - first % 64);
            self.defined[first as usize / 64] &= !(u64::MAX >> (64 - count) << (first % 64));
            first += count;
        }
    }

    pub fn holds(&self, place: usize, symbol: Symbol) -> bool {
        self.places[place] == symbol || !self.is_defined(symbol)
    }

    /// Whether each place holds its very symbol, which is the usual case and quick to see.
    pub fn holds_exactly(&self, access: Access) -> bool {
        let held = &self.places[access.place as usize..][..access.span() as usize];
        held.iter().zip(access.symbol..).fold(true, |all, (&held, symbol)| all & (held == symbol))
    }

    /// A partial write keeps what was there, so it needs the place to hold the symbol already.
    pub fn write(&mut self, access: Access, is_partial: bool) {
        if is_partial || access.step > 1 {
            for (place, symbol) in access.dwords() {
                self.places[place] =
                    if is_partial && !self.holds(place, symbol) { NOTHING } else { symbol };
                self.define(symbol);
            }
            return;
        }
        let held = &mut self.places[access.place as usize..][..access.count.into()];
        held.iter_mut().zip(access.symbol..).for_each(|(held, symbol)| *held = symbol);
        let (word, bits) =
            (access.symbol as usize / 64, ((1_u128 << access.count) - 1) << (access.symbol % 64));
        self.defined[word] |= bits as u64;
        self.defined[word + 1] |= (bits >> 64) as u64;
    }

    /// Forgets the symbols of `written` in any other register or flag.
    pub fn forget_copies(&mut self, written: Access) {
        let is_near = |symbol: &Symbol| symbol.wrapping_sub(written.symbol) < written.span();
        for (row, held) in self.places.as_chunks_mut::<ROW>().0.iter_mut().enumerate() {
            // Without a branch for each, so that a row is looked at all at once.
            if held.iter().fold(false, |any, symbol| any | is_near(symbol)) {
                let is_stale = |(place, symbol): &(usize, &mut Symbol)| {
                    written.place_of(**symbol).is_some_and(|fresh| fresh != *place)
                };
                (row * ROW..).zip(held).filter(is_stale).for_each(|(_, symbol)| *symbol = NOTHING);
            }
        }
    }

    /// Takes in the lanes of `other`, and says whether that leaves less known. Of the spill area, only
    /// `pages` matter.
    pub fn join(&mut self, other: &Self, pages: &[usize]) -> bool {
        let defined = [&self.defined[..], &other.defined];
        let mut has_changed = join_places(&mut self.places, &other.places, defined);
        for &page in pages {
            let (ours, theirs) = (&mut self.pages[page], &other.pages[page]);
            if !Rc::ptr_eq(ours, theirs) && ours != theirs {
                has_changed |= join_places(&mut Rc::make_mut(ours)[..], &theirs[..], defined);
            }
        }
        for (ours, theirs) in self.defined.iter_mut().zip(&other.defined) {
            has_changed |= theirs & !*ours != 0;
            *ours |= theirs;
        }
        has_changed
    }
}

fn contains(symbols: &[u64], symbol: Symbol) -> bool {
    symbols[symbol as usize / 64] >> (symbol % 64) & 1 != 0
}

/// `here` and `there` are the symbols that are defined on each side.
fn join_places(ours: &mut [Symbol], theirs: &[Symbol], [here, there]: [&[u64]; 2]) -> bool {
    let only_in = |side, rest, symbol| {
        if contains(side, symbol) && !contains(rest, symbol) { symbol } else { NOTHING }
    };
    let rows = ours.as_chunks_mut::<ROW>().0.iter_mut().zip(theirs.as_chunks::<ROW>().0);
    let mut has_changed = false;
    for (ours, theirs) in rows.filter(|(ours, theirs)| ours != theirs) {
        for (ours, &theirs) in ours.iter_mut().zip(theirs).filter(|(ours, theirs)| ours != theirs) {
            // If either would do, the one that came later is the one still needed.
            let kept = only_in(here, there, *ours).max(only_in(there, here, theirs));
            has_changed |= kept != *ours && *ours != NOTHING && contains(here, *ours);
            *ours = kept;
        }
    }
    has_changed
}
