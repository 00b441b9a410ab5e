//! What each place holds, for one group of lanes.

use std::ops::Range;

use super::events::{self, Access, NOTHING, Symbol};

const ROW: usize = events::ROW as usize;

#[derive(Clone)]
pub(super) struct State {
    pub places: Vec<Symbol>,
    /// A bit for each symbol, and a spare word.
    defined: Vec<u64>,
}

impl State {
    pub fn new(places: usize, symbols: usize) -> Self {
        let mut state = Self { places: vec![NOTHING; places], defined: vec![0; symbols / 64 + 2] };
        state.define(NOTHING);
        state
    }

    pub fn is_defined(&self, symbol: Symbol) -> bool {
        self.defined[symbol as usize / 64] >> (symbol % 64) & 1 != 0
    }

    fn define(&mut self, symbol: Symbol) {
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

    /// Forgets the symbols of `written` wherever else they are.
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

    /// Takes in the lanes of `other`, and says whether that leaves less known.
    pub fn join(&mut self, other: &Self) -> bool {
        let mut has_changed = false;
        for (row, theirs) in other.places.as_chunks::<ROW>().0.iter().enumerate() {
            if self.places[row * ROW..][..ROW] == *theirs {
                continue;
            }
            for (place, &theirs) in (row * ROW..).zip(theirs) {
                let ours = self.places[place];
                if ours != theirs {
                    // If either would do, the one that came later is the one still needed.
                    let only_in = |state: &Self, rest: &Self, symbol| {
                        if state.is_defined(symbol) && !rest.is_defined(symbol) {
                            symbol
                        } else {
                            NOTHING
                        }
                    };
                    let kept = only_in(self, other, ours).max(only_in(other, self, theirs));
                    has_changed |= kept != ours && ours != NOTHING && self.is_defined(ours);
                    self.places[place] = kept;
                }
            }
        }
        for (ours, theirs) in self.defined.iter_mut().zip(&other.defined) {
            has_changed |= theirs & !*ours != 0;
            *ours |= theirs;
        }
        has_changed
    }
}
