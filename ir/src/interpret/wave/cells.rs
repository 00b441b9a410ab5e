//! The storage of one wave: for each cell, a row of bits and the lanes where they mean something.

use crate::Value;
use crate::interpret::Trap;
use crate::interpret::plan::{Lockstep, Plan};

/// Every row has them all, used or not, so that loops over lanes have a known length.
const LANES: usize = Lockstep::MAX_WIDTH as usize;

/// A set of lanes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Lanes(pub u16);

impl Lanes {
    pub fn first(count: usize) -> Self {
        Self(((1_u32 << count) - 1) as u16)
    }

    pub fn contains(self, lane: usize) -> bool {
        self.0 >> lane & 1 != 0
    }
}

impl Iterator for Lanes {
    type Item = usize;

    fn next(&mut self) -> Option<usize> {
        let lane = (self.0 != 0).then(|| self.0.trailing_zeros() as usize % LANES);
        self.0 &= self.0.wrapping_sub(1);
        lane
    }
}

pub(super) type Bits = [u64; LANES];

/// One element in every lane.
#[derive(Clone, Copy)]
pub(super) struct Row<'r> {
    pub bits: &'r Bits,
    pub defined: Lanes,
}

impl Row<'_> {
    pub fn get(self, lane: usize) -> Option<u64> {
        self.defined.contains(lane).then_some(self.bits[lane])
    }

    pub fn lanes_equal_to(self, bits: u64) -> Lanes {
        Lanes(self.bits.iter().rev().fold(0, |mask, &other| mask << 1 | u16::from(other == bits)))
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

pub(super) struct Rows {
    pub bits: Vec<Bits>,
    pub defined: Vec<Lanes>,
}

impl Rows {
    pub fn new(count: usize) -> Self {
        Self { bits: vec![[0; LANES]; count], defined: vec![Lanes(0); count] }
    }

    #[inline(always)]
    pub fn row(&self, index: usize) -> Row<'_> {
        Row { bits: &self.bits[index], defined: self.defined[index] }
    }

    /// Adds a row if `index` is the next.
    #[inline(always)]
    pub fn set(&mut self, index: usize, row: Row<'_>) {
        if index == self.bits.len() {
            self.bits.push(*row.bits);
            self.defined.push(row.defined);
        } else {
            (self.bits[index], self.defined[index]) = (*row.bits, row.defined);
        }
    }
}

pub(super) struct Cells<'p> {
    pub plan: &'p Plan<'p>,
    /// A row that stays undefined, then one for each cell that has been written.
    rows: Rows,
    /// The row of each cell.
    positions: Vec<u32>,
}

impl<'p> Cells<'p> {
    pub fn new(plan: &'p Plan<'p>) -> Self {
        let mut rows = Rows::new(1);
        rows.bits.reserve(plan.uniform.len());
        rows.defined.reserve(plan.uniform.len());
        Self { plan, rows, positions: vec![0; plan.uniform.len()] }
    }

    #[inline(always)]
    pub fn read(&self, value: Value, element: usize) -> Row<'_> {
        self.row(self.plan.cell(value, element))
    }

    #[inline(always)]
    pub fn row(&self, cell: Option<usize>) -> Row<'_> {
        self.rows.row(cell.map_or(0, |cell| self.positions[cell] as usize))
    }

    /// Sets every lane.
    #[inline]
    pub fn fill(&mut self, cell: usize, bits: u64) {
        self.replace(cell, Row { bits: &[bits; LANES], defined: Lanes(u16::MAX) });
    }

    #[inline(always)]
    fn replace(&mut self, cell: usize, row: Row<'_>) {
        if self.positions[cell] == 0 {
            self.positions[cell] = self.rows.bits.len() as u32;
        }
        self.rows.set(self.positions[cell] as usize, row);
    }

    /// Writes the active lanes; or, to a uniform cell, what they agree on to every lane.
    #[inline(always)]
    pub fn write(&mut self, cell: usize, active: Lanes, new: Row<'_>) -> Result<(), LaneTrap> {
        let fresh = Lanes(new.defined.0 & active.0);
        if self.plan.uniform[cell] {
            return self.write_uniform(cell, fresh, new.bits);
        }
        let position = self.positions[cell] as usize;
        let kept = self.rows.defined[position].0 & !active.0;
        if kept == 0 {
            self.replace(cell, Row { defined: fresh, ..new });
        } else {
            self.rows.defined[position] = Lanes(kept | fresh.0);
            let bits = &mut self.rows.bits[position];
            fresh.for_each(|lane| bits[lane] = new.bits[lane]);
        }
        Ok(())
    }

    fn write_uniform(&mut self, cell: usize, mut fresh: Lanes, new: &Bits) -> Result<(), LaneTrap> {
        self.rows.defined[self.positions[cell] as usize] = Lanes(0);
        let Some(bits) = fresh.next().map(|lane| new[lane]) else { return Ok(()) };
        self.fill(cell, bits);
        fresh.find(|&lane| new[lane] != bits).map_or(Ok(()), |lane| Err((lane, Trap::NotUniform)))
    }
}
