//! When each EU next has something to do.

use super::eu::NEVER;

/// A cycle and an EU, in that order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Visit(u64);

/// A tournament: the leaves are the EUs, and node `n` is the earlier of `2n` and `2n + 1`.
pub(super) struct Agenda(Box<[Visit]>);

impl Visit {
    const EU_BITS: u32 = u64::BITS - 1 - NEVER.ilog2();
    const NONE: Self = Self::new(NEVER, 0);

    const fn new(cycle: u64, eu: usize) -> Self {
        Self(cycle << Self::EU_BITS | eu as u64)
    }
}

impl Agenda {
    pub fn new(eus: usize) -> Self {
        assert!(eus <= 1 << Visit::EU_BITS, "a device file cannot describe so many");
        Self(vec![Visit::NONE; 2 * eus].into())
    }

    /// Makes sure that an EU is visited by `cycle`.
    #[inline]
    pub fn schedule(&mut self, eu: usize, cycle: u64) {
        let leaf = self.0.len() / 2 + eu;
        self.set(leaf, self.0[leaf].min(Visit::new(cycle.min(NEVER), eu)));
    }

    /// Whether some EU is to be visited before one would be at `cycle`.
    #[inline]
    pub fn has_any_before(&self, eu: usize, cycle: u64) -> bool {
        self.0[1] < Visit::new(cycle, eu)
    }

    #[inline]
    pub fn pop(&mut self) -> Option<(u64, usize)> {
        let Visit(first) = Some(self.0[1]).filter(|&first| first < Visit::NONE)?;
        let eu = (first % (1 << Visit::EU_BITS)) as usize;
        self.set(self.0.len() / 2 + eu, Visit::NONE);
        Some((first >> Visit::EU_BITS, eu))
    }

    #[inline]
    fn set(&mut self, mut node: usize, mut visit: Visit) {
        while node > 1 {
            self.0[node] = visit;
            (visit, node) = (Visit(visit.0.min(self.0[node ^ 1].0)), node / 2);
        }
        self.0[1] = visit;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn visits_come_by_their_cycles_and_then_by_their_eus() {
        let mut agenda = Agenda::new(5);
        for (eu, cycle) in [(4, 7), (0, 9), (2, 7), (0, 3), (3, NEVER), (2, 8)] {
            agenda.schedule(eu, cycle);
        }
        assert!(agenda.has_any_before(1, 3) && !agenda.has_any_before(1, 2));
        assert_eq!(Vec::from_iter(std::iter::from_fn(|| agenda.pop())), [(3, 0), (7, 2), (7, 4)]);
    }
}
