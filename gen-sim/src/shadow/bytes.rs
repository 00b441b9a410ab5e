//! Sets of bytes, a bit for each.

use std::ops::Range;

/// Bytes past its end are not in it.
#[derive(Clone, Default)]
pub(crate) struct ByteSet(Vec<u64>);

/// The words of a bit set that a range of bits covers, each with its part of the range.
#[inline]
pub(crate) fn words(range: Range<usize>) -> impl Iterator<Item = (usize, u64)> {
    let end = if range.is_empty() { 0 } else { range.end.div_ceil(64) };
    (range.start / 64..end).map(move |word| {
        let (low, high) = (range.start.saturating_sub(64 * word), (range.end - 64 * word).min(64));
        (word, u64::MAX >> (64 - high) & u64::MAX << low)
    })
}

impl ByteSet {
    /// Becomes the first `len` bytes, and the rest of their last word.
    pub fn fill(&mut self, len: usize) {
        self.0.clear();
        self.0.resize(len.div_ceil(64), u64::MAX);
    }

    /// A bit for each of the 64 bytes from `64 * index`.
    #[inline(always)]
    pub fn word(&self, index: usize) -> u64 {
        self.0.get(index).copied().unwrap_or(0)
    }

    /// The words that are not zero, with their indices.
    pub fn occupied_words(&self) -> impl Iterator<Item = (usize, u64)> {
        self.0.iter().copied().enumerate().filter(|&(_, bytes)| bytes != 0)
    }

    #[inline]
    pub fn has_any(&self, range: Range<usize>) -> bool {
        words(range).any(|(word, bytes)| self.word(word) & bytes != 0)
    }

    pub fn insert(&mut self, range: Range<usize>) {
        self.0.resize(self.0.len().max(range.end.div_ceil(64)), 0);
        words(range).for_each(|(word, bytes)| self.0[word] |= bytes);
    }

    #[inline]
    pub fn remove(&mut self, range: Range<usize>) {
        words(range).for_each(|(word, bytes)| self.remove_in_word(word, bytes));
    }

    #[inline(always)]
    pub fn remove_in_word(&mut self, index: usize, bytes: u64) {
        if let Some(word) = self.0.get_mut(index) {
            *word &= !bytes;
        }
    }
}
