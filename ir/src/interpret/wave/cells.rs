//! The storage of one wave: for each cell, a row of bits and the lanes where they mean something.

use crate::Value;
use crate::interpret::Trap;
use crate::interpret::plan::Plan;

const MAX_LANES: usize = 32;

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
pub(super) struct Row<'r> {
    pub bits: &'r [u64],
    pub defined: Lanes,
}

impl Row<'_> {
    pub fn get(self, lane: usize) -> Option<u64> {
        self.defined.contains(lane).then_some(self.bits[lane])
    }

    pub fn lanes_equal_to(self, bits: u64) -> Lanes {
        Lanes(self.bits.iter().rev().fold(0, |mask, &other| mask << 1 | u32::from(other == bits)))
    }

    /// Fails unless all of `lanes`, which are about to depend on their bits, have some.
    pub fn require(self, lanes: Lanes) -> Result<Self, LaneTrap> {
        Lanes(lanes.0 & !self.defined.0)
            .next()
            .map_or(Ok(self), |lane| Err((lane, Trap::UndefinedValue)))
    }
}

/// A trap, and the lane that raised it.
pub(super) type LaneTrap = (usize, Trap);

/// Rows of one length.
pub(super) struct Rows {
    pub lanes: usize,
    pub bits: Vec<u64>,
    pub defined: Vec<Lanes>,
}

impl Rows {
    pub fn new(lanes: usize, count: usize) -> Self {
        Self { lanes, bits: vec![0; lanes * count], defined: vec![Lanes(0); count] }
    }

    #[inline]
    pub fn row(&self, index: usize) -> Row<'_> {
        Row { bits: &self.bits[index * self.lanes..][..self.lanes], defined: self.defined[index] }
    }

    #[inline]
    pub fn bits_mut(&mut self, index: usize) -> &mut [u64] {
        &mut self.bits[index * self.lanes..][..self.lanes]
    }

    /// Adds rows as needed.
    #[inline]
    pub fn set(&mut self, index: usize, row: Row<'_>) {
        if index >= self.defined.len() {
            self.defined.resize(index + 1, Lanes(0));
            self.bits.resize((index + 1) * self.lanes, 0);
        }
        if row.defined.0 != 0 {
            self.bits_mut(index).copy_from_slice(row.bits);
        }
        self.defined[index] = row.defined;
    }
}

pub(super) struct Cells<'p> {
    pub plan: &'p Plan<'p>,
    /// One for each cell, and one that stays undefined.
    rows: Rows,
}

impl<'p> Cells<'p> {
    pub fn new(plan: &'p Plan<'p>, lanes: usize) -> Self {
        Self { plan, rows: Rows::new(lanes, plan.uniform.len() + 1) }
    }

    #[inline(always)]
    pub fn read(&self, value: Value, element: usize) -> Row<'_> {
        self.rows.row(self.plan.cell(value, element).unwrap_or(self.plan.uniform.len()))
    }

    /// Sets an element in every lane.
    pub fn fill(&mut self, value: Value, element: usize, bits: u64) {
        if let Some(cell) = self.plan.cell(value, element) {
            self.rows.bits_mut(cell).fill(bits);
            self.rows.defined[cell] = Lanes(u32::MAX);
        }
    }

    /// Writes the active lanes; or, to a uniform cell, what they agree on to every lane.
    #[inline]
    pub fn write(
        &mut self,
        value: Value,
        element: usize,
        active: Lanes,
        new: Row<'_>,
    ) -> Result<(), LaneTrap> {
        let Some(cell) = self.plan.cell(value, element) else { return Ok(()) };
        let (mut fresh, kept) =
            (Lanes(new.defined.0 & active.0), self.rows.defined[cell].0 & !active.0);
        if self.plan.uniform[cell] {
            self.rows.defined[cell] = Lanes(0);
            let Some(bits) = fresh.next().map(|lane| new.bits[lane]) else { return Ok(()) };
            self.fill(value, element, bits);
            let dissenter = fresh.find(|&lane| new.bits[lane] != bits);
            return dissenter.map_or(Ok(()), |lane| Err((lane, Trap::NotUniform)));
        }
        self.rows.defined[cell] = Lanes(kept | fresh.0);
        let bits = self.rows.bits_mut(cell);
        if kept == 0 && fresh.0 != 0 {
            bits.copy_from_slice(new.bits);
        } else {
            fresh.for_each(|lane| bits[lane] = new.bits[lane]);
        }
        Ok(())
    }
}
