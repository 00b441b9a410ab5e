//! Small sets of the bytes of a register file.

use crate::eu::registers::Slot;
use crate::shadow::{ByteSet, words};

/// A few bytes, as the words of a [`ByteSet`] that hold them, in order.
#[derive(Clone, Default)]
pub(crate) struct Footprint(Vec<(usize, u64)>);

impl Footprint {
    pub fn add(&mut self, slot: Slot) {
        for (word, bytes) in words(slot.range()) {
            // The lanes of an operand come in order, and most share a word with the one before.
            match self.0.last_mut() {
                Some((last, known)) if *last == word => *known |= bytes,
                _ => self.extend([(word, bytes)]),
            }
        }
    }

    pub fn words(&self) -> impl Iterator<Item = (usize, u64)> {
        self.0.iter().copied()
    }

    /// A bit for each of the 64 bytes from `64 * index`.
    pub fn word(&self, index: usize) -> u64 {
        self.find(index).map_or(0, |position| self.0[position].1)
    }

    fn find(&self, index: usize) -> Result<usize, usize> {
        self.0.binary_search_by_key(&index, |&(word, _)| word)
    }

    /// Forgets what lies below an address, which is a multiple of 64.
    pub fn keep_from(&mut self, address: u32) {
        self.0.retain(|&(word, _)| word >= address as usize / 64);
    }

    /// The address of the first byte that both have.
    pub fn first_shared(&self, other: &Self) -> Option<u32> {
        self.words().find_map(|(word, bytes)| {
            let shared = bytes & other.word(word);
            (shared != 0).then(|| 64 * word as u32 + shared.trailing_zeros())
        })
    }

    pub fn has_any(&self, slot: Slot) -> bool {
        words(slot.range()).any(|(word, bytes)| self.word(word) & bytes != 0)
    }

    #[inline(always)]
    pub fn meets(&self, set: &ByteSet) -> bool {
        self.words().any(|(word, bytes)| set.word(word) & bytes != 0)
    }

    #[inline(always)]
    pub fn remove_from(&self, set: &mut ByteSet) {
        self.words().for_each(|(word, bytes)| set.remove_in_word(word, bytes));
    }
}

impl Extend<(usize, u64)> for Footprint {
    fn extend<I: IntoIterator<Item = (usize, u64)>>(&mut self, words: I) {
        for (word, bytes) in words {
            match self.find(word) {
                Ok(position) => self.0[position].1 |= bytes,
                Err(position) => self.0.insert(position, (word, bytes)),
            }
        }
    }
}
