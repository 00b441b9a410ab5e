//! The tags of a set-associative, write-back cache that replaces the least recently used line.

use super::memory::{LINE_BYTES, Line};

const WAYS: usize = 16;

/// A line in the cache.
#[derive(Clone, Copy)]
pub(super) struct Resident {
    pub line: Line,
    /// The cycle from which its data is there. A hit before then waits for the miss that brought it.
    pub ready: u64,
    pub is_dirty: bool,
}

pub(super) struct Cache {
    /// Each has the most recently used line first, and takes no room until it is used.
    sets: Vec<Vec<Resident>>,
}

impl Cache {
    pub fn new(kib: u32) -> Self {
        let sets = (u64::from(kib) << 10) / LINE_BYTES / WAYS as u64;
        Self { sets: vec![Vec::new(); sets as usize] }
    }

    /// Uses a line, if it is there.
    #[inline]
    pub fn touch(&mut self, line: Line) -> Option<&mut Resident> {
        let set = self.set(line);
        let way = set.iter().position(|resident| resident.line == line)?;
        let resident = set[way];
        set.copy_within(..way, 1);
        set[0] = resident;
        set.first_mut()
    }

    /// Adds a line that is not there, and returns the dirty one that must be written back for it.
    #[inline]
    pub fn insert(&mut self, resident: Resident) -> Option<Line> {
        let set = self.set(resident.line);
        let evicted = if set.len() == WAYS { set.pop() } else { None };
        set.insert(0, resident);
        evicted.filter(|evicted| evicted.is_dirty).map(|evicted| evicted.line)
    }

    /// Neighbouring lines go to neighbouring sets, from a start that is scrambled for each round of
    /// them, so that strides of a power of two do not pile up in a few.
    #[inline]
    fn set(&mut self, Line(line): Line) -> &mut Vec<Resident> {
        let count = self.sets.len() as u64;
        let start = (line / count).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 40;
        &mut self.sets[((start + line) % count) as usize]
    }
}
