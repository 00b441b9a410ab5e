//! What storage holds before a kernel writes it.

/// A source of initial contents: one byte throughout, or noise that depends only on a seed and on what is filled.
#[derive(Clone, Copy)]
pub(crate) struct Garbage(Option<u64>);

/// Large and negative as an integer or a float of any width, and so plain to see in a result.
const PATTERN: u64 = u64::from_ne_bytes([0xCD; 8]);
/// 2^64 divided by the golden ratio.
const GOLDEN: u64 = 0x9E37_79B9_7F4A_7C15;

impl Garbage {
    pub fn new(seed: Option<u64>) -> Self {
        Self(seed).part(0)
    }

    /// Unrelated noise for the part numbered `index`.
    pub fn part(self, index: u64) -> Self {
        Self(self.0.map(|seed| {
            let mixed = (seed ^ index).wrapping_add(GOLDEN).wrapping_mul(GOLDEN);
            (mixed ^ mixed >> 32).wrapping_mul(GOLDEN)
        }))
    }

    /// What [`Self::fill`] goes on with after some words.
    pub fn after(self, words: u64) -> Self {
        Self(self.0.map(|state| state.wrapping_add(words.wrapping_mul(GOLDEN))))
    }

    pub fn dword(self) -> u32 {
        self.0.map_or(PATTERN as u32, |seed| (seed >> 32) as u32)
    }

    pub fn fill(self, words: &mut [u64]) {
        let Some(mut state) = self.0 else { return words.fill(PATTERN) };
        // No multiplication, so that this vectorises on any host: a fuzzer fills a great deal.
        for word in words {
            state = state.wrapping_add(GOLDEN);
            *word = state ^ state >> 29;
        }
    }
}
