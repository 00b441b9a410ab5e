//! The tags of a set-associative, write-back cache that replaces the least recently used line.

const WAYS: usize = 16;
pub(super) const LINE_BYTES: u64 = 64;

/// An address divided by [`LINE_BYTES`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Line(pub u64);

impl Line {
    /// Above every buffer. A trace has its thread's scratch and private memory from here on, because
    /// where they really lie depends on the hardware thread that it is given.
    pub const THREAD_OWN: Self = Self(1 << 56);
}

/// A line in the cache.
#[derive(Clone, Copy)]
pub(super) struct Resident {
    pub line: Line,
    /// The cycle from which its data is there. A hit before then waits for the miss that brought it.
    pub ready: u64,
    pub is_dirty: bool,
}

/// Lines stay in their ways, so that a search reads only the fingerprints, which lie together.
struct Set {
    /// A byte of a hash of each way's line.
    fingerprints: [u8; WAYS],
    /// The ways, four bits each, from the most recently used in the lowest.
    order: u64,
    ways: [Option<Resident>; WAYS],
}

impl Set {
    const EMPTY: Self =
        Self { fingerprints: [0; WAYS], order: 0xFEDC_BA98_7654_3210, ways: [None; WAYS] };

    /// Moves a way to the front of the order.
    #[inline]
    fn promote(&mut self, way: usize) {
        let rank = zero_digits::<4>((self.order ^ (way as u64 * (u64::MAX / 0xF))).into())
            .trailing_zeros()
            / 4;
        let newer = (1 << (4 * rank)) - 1;
        self.order = self.order & !(newer << 4 | 0xF) | (self.order & newer) << 4 | way as u64;
    }
}

/// The top bit of each digit of some width that is zero.
#[inline(always)]
fn zero_digits<const BITS: u32>(digits: u128) -> u128 {
    let low = u128::MAX / ((1 << BITS) - 1) * ((1 << (BITS - 1)) - 1);
    !(((digits & low) + low) | digits | low)
}

pub(super) struct Cache {
    /// A set takes no room until it is used, so that a short launch starts quickly.
    sets: Vec<Option<Box<Set>>>,
}

impl Cache {
    pub fn new(kib: u32) -> Self {
        let count = (u64::from(kib) << 10) / LINE_BYTES / WAYS as u64;
        Self { sets: (0..count).map(|_| None).collect() }
    }

    /// Uses a line, if it is there.
    #[inline]
    pub fn touch(&mut self, line: Line) -> Option<&mut Resident> {
        let (set, fingerprint) = self.locate(line);
        let differences =
            u128::from_le_bytes(set.fingerprints) ^ u128::from_le_bytes([fingerprint; WAYS]);
        let mut candidates = zero_digits::<8>(differences);
        let way = loop {
            let way = candidates.trailing_zeros() as usize / 8;
            if set.ways.get(way)?.is_some_and(|held| held.line == line) {
                break way;
            }
            candidates &= candidates - 1;
        };
        set.promote(way);
        set.ways[way].as_mut()
    }

    /// Adds a line that is not there, and returns the dirty one that must be written back for it.
    #[inline]
    pub fn insert(&mut self, resident: Resident) -> Option<Line> {
        let (set, fingerprint) = self.locate(resident.line);
        set.order = set.order.rotate_left(4);
        let way = set.order as usize % WAYS;
        set.fingerprints[way] = fingerprint;
        let evicted = set.ways[way].replace(resident);
        evicted.filter(|evicted| evicted.is_dirty).map(|evicted| evicted.line)
    }

    /// The set of a line, and its fingerprint.
    ///
    /// Neighbouring lines go to neighbouring sets, from a start that is scrambled for each round of
    /// them, so that strides of a power of two do not pile up in a few.
    #[inline]
    fn locate(&mut self, Line(line): Line) -> (&mut Set, u8) {
        let count = self.sets.len() as u32;
        let hash = (line >> count.ilog2()).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        let index = ((hash >> 40) as u32).wrapping_add(line as u32) % count;
        let set = self.sets[index as usize].get_or_insert_with(|| Box::new(Set::EMPTY));
        (set, (hash >> 32) as u8)
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn one_set_behaves_as_a_list_in_order_of_use() {
        let (mut cache, mut list) = (Cache::new(1), Vec::new());
        let mut random = StdRng::seed_from_u64(1);
        for _ in 0..10_000 {
            let line = Line(random.random_range(0..24));
            let position = list.iter().position(|&held| held == line);
            assert_eq!(cache.touch(line).is_some(), position.is_some());
            if let Some(position) = position {
                list.remove(position);
            } else {
                let oldest = (list.len() == WAYS).then(|| list.remove(0));
                assert!(cache.insert(Resident { line, ready: 0, is_dirty: true }) == oldest);
            }
            list.push(line);
        }
    }
}
