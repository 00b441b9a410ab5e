//! The storage of one wave: for each cell, a row of bits and the lanes where they mean something.

use crate::Value;
use crate::interpret::Trap;
use crate::interpret::plan::Plan;

pub(super) const MAX_LANES: usize = 32;

/// A set of lanes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Lanes(pub u32);

impl Lanes {
    pub fn first(count: usize) -> Self {
        Self(((1_u64 << count) - 1) as u32)
    }

    pub fn contains(self, lane: usize) -> bool {
        self.0 >> lane & 1 != 0
    }

    pub fn filter(self, mut keep: impl FnMut(usize) -> bool) -> Self {
        Self(self.fold(0, |mask, lane| mask | u32::from(keep(lane)) << lane))
    }
}

impl Iterator for Lanes {
    type Item = usize;

    fn next(&mut self) -> Option<usize> {
        let lane = (self.0 != 0).then(|| self.0.trailing_zeros() as usize % MAX_LANES);
        self.0 &= self.0.wrapping_sub(1);
        lane
    }
}

/// One element in every lane.
#[derive(Clone, Copy)]
pub(super) struct Row {
    pub bits: [u64; MAX_LANES],
    pub defined: Lanes,
}

impl Row {
    pub const UNDEFINED: Self = Self { bits: [0; MAX_LANES], defined: Lanes(0) };

    pub fn splat(bits: u64) -> Self {
        Self { bits: [bits; MAX_LANES], defined: Lanes(u32::MAX) }
    }

    pub fn get(&self, lane: usize) -> Option<u64> {
        self.defined.contains(lane).then_some(self.bits[lane])
    }

    /// The bits of a lane that is about to depend on them.
    pub fn require(&self, lane: usize) -> Result<u64, LaneTrap> {
        self.get(lane).ok_or((lane, Trap::UndefinedValue))
    }

    /// The row that `f` gives in `lanes`.
    #[inline]
    pub fn compute(
        lanes: Lanes,
        mut f: impl FnMut(usize) -> Result<Option<u64>, LaneTrap>,
    ) -> Result<Self, LaneTrap> {
        let mut row = Self { defined: lanes, ..Self::UNDEFINED };
        for lane in lanes {
            match f(lane)? {
                Some(bits) => row.bits[lane] = bits,
                None => row.defined.0 &= !(1 << lane),
            }
        }
        Ok(row)
    }
}

/// A trap, and the lane that raised it.
pub(super) type LaneTrap = (usize, Trap);

pub(super) struct Cells<'p> {
    pub plan: &'p Plan<'p>,
    rows: Vec<Row>,
}

impl<'p> Cells<'p> {
    pub fn new(plan: &'p Plan<'p>) -> Self {
        Self { plan, rows: vec![Row::UNDEFINED; plan.uniform.len()] }
    }

    pub fn read(&self, value: Value, element: usize) -> &Row {
        self.plan.cell(value, element).map_or(&Row::UNDEFINED, |cell| &self.rows[cell])
    }

    /// Sets an element in every lane.
    pub fn fill(&mut self, value: Value, element: usize, bits: u64) {
        if let Some(cell) = self.plan.cell(value, element) {
            self.rows[cell] = Row::splat(bits);
        }
    }

    /// Writes the active lanes; or, to a uniform cell, what they agree on to every lane.
    pub fn write(
        &mut self,
        value: Value,
        element: usize,
        active: Lanes,
        new: &Row,
    ) -> Result<(), LaneTrap> {
        let Some(cell) = self.plan.cell(value, element) else { return Ok(()) };
        let row = &mut self.rows[cell];
        let mut defined = Lanes(new.defined.0 & active.0);
        if self.plan.uniform[cell] {
            *row = defined.next().map_or(Row::UNDEFINED, |lane| Row::splat(new.bits[lane]));
            let dissenter = defined.find(|&lane| new.bits[lane] != row.bits[0]);
            return dissenter.map_or(Ok(()), |lane| Err((lane, Trap::NotUniform)));
        }
        if row.defined.0 & !active.0 == 0 {
            row.bits = new.bits;
        } else {
            defined.for_each(|lane| row.bits[lane] = new.bits[lane]);
        }
        row.defined.0 = row.defined.0 & !active.0 | defined.0;
        Ok(())
    }
}
