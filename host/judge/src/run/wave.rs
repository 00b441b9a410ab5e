//! Up to 32 work-items that take each step together, and their rows.

use cranelift_entity::EntityRef;
use genlab_ir::Block;
use rustc_hash::FxHashMap;

use super::bits::{Bits, LANES, Lane};
use crate::flat::{Row, Step};
use crate::memory::Taint;

/// The lanes in which a row is not simply its bits.
#[derive(Clone, Copy, Default)]
pub struct Doubt {
    /// A right compiler may give other bits.
    pub open: u32,
    /// Some bits were never set, and the row has a [`Taint`].
    pub unset: u32,
}

/// One lane of a row.
#[derive(Clone, Copy, Default)]
pub struct Element {
    pub bits: u64,
    pub is_open: bool,
    pub taint: Taint,
}

/// Lanes that are in the middle of a block.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Paused {
    pub block: Block,
    /// The position of the last step that they took.
    pub step: usize,
    pub lanes: u32,
}

pub struct Wave {
    /// The position of lane 0 in its group.
    pub first_item: u32,
    pub all: u32,
    /// Those that have not returned.
    pub alive: u32,
    bits: Vec<Bits>,
    doubts: Vec<Doubt>,
    taints: FxHashMap<Row, Box<[Taint; LANES]>>,
    /// Lanes that wait at the start of a block, by their turn, last first.
    pub waiting: Vec<(usize, u32)>,
    pub at_barrier: Vec<Paused>,
    /// Lanes that have been let through one.
    pub released: Option<Paused>,
}

impl Element {
    pub const OPEN: Self = Self::unknown(true);

    const fn unknown(is_open: bool) -> Self {
        Self { bits: 0, is_open, taint: Taint::NONE }
    }

    pub fn fixed(bits: u64) -> Self {
        Self { bits, ..Self::unknown(false) }
    }

    /// The same bits, as something that was computed from `other` too, in a way that may reach all of them.
    pub fn mixed_with(self, other: Self, mask: u64) -> Self {
        let tainted = [self.taint, other.taint].into_iter().find(|taint| taint.bits != 0);
        let taint = tainted.map_or(Taint::NONE, |taint| Taint { bits: mask, ..taint });
        Self { is_open: self.is_open || other.is_open, taint, ..self }
    }
}

impl Wave {
    pub fn new(first_item: u32, items: u32, rows: usize) -> Self {
        let (taints, waiting, at_barrier) = Default::default();
        Self {
            first_item,
            all: u32::MAX >> (u32::BITS - items),
            alive: 0,
            bits: vec![Bits::default(); rows],
            doubts: vec![Doubt::default(); rows],
            taints,
            waiting,
            at_barrier,
            released: None,
        }
    }

    pub fn start(&mut self) {
        (self.alive, self.released) = (self.all, None);
        self.at_barrier.clear();
        self.waiting.clear();
        self.waiting.push((0, self.all));
    }

    pub fn can_go_on(&self) -> bool {
        self.released.is_some() || !self.waiting.is_empty()
    }

    #[inline(always)]
    pub fn wait_for(&mut self, turn: usize, lanes: u32) {
        let later = self.waiting.iter().rposition(|&(other, _)| other >= turn);
        match later {
            Some(index) if self.waiting[index].0 == turn => self.waiting[index].1 |= lanes,
            _ => self.waiting.insert(later.map_or(0, |index| index + 1), (turn, lanes)),
        }
    }

    #[inline(always)]
    pub fn bits(&self, row: Row) -> &Bits {
        &self.bits[row.index()]
    }

    /// Makes a row ready to be read as quadwords.
    #[inline(always)]
    pub fn widen(&mut self, row: Row) {
        self.bits[row.index()].widen();
    }

    #[inline(always)]
    pub fn doubt(&self, row: Row) -> Doubt {
        self.doubts[row.index()]
    }

    #[inline(always)]
    pub fn element(&self, row: Row, lane: usize) -> Element {
        let Doubt { open, unset } = self.doubt(row);
        let taint = if unset >> lane & 1 != 0 { self.taints[&row][lane] } else { Taint::NONE };
        Element { bits: self.bits(row).get(lane), is_open: open >> lane & 1 != 0, taint }
    }

    #[inline(always)]
    pub fn set(&mut self, row: Row, lane: usize, Element { bits, is_open, taint }: Element) {
        self.bits[row.index()].set(lane, bits);
        let Doubt { open, unset } = &mut self.doubts[row.index()];
        *open = *open & !(1 << lane) | u32::from(is_open) << lane;
        *unset = *unset & !(1 << lane) | u32::from(taint.bits != 0) << lane;
        if taint.bits != 0 {
            self.set_taint(row, lane, taint);
        }
    }

    #[cold]
    fn set_taint(&mut self, row: Row, lane: usize, taint: Taint) {
        self.taints.entry(row).or_insert_with(|| Box::new([Taint::NONE; LANES]))[lane] = taint;
    }

    /// Gives every lane of a row the same.
    pub fn fill(&mut self, row: Row, element: Element) {
        (0..LANES).for_each(|lane| self.set(row, lane, element));
    }

    /// Writes the result of a step, in which no bit is unset.
    #[inline(always)]
    pub fn write<T: Lane>(&mut self, step: &Step, active: u32, new: &[T; LANES], open: u32) {
        let Some(row) = step.result else { return };
        let (bits, doubt) = (&mut self.bits[row.index()], &mut self.doubts[row.index()]);
        let kept = if step.is_lasting { self.alive & !active } else { 0 };
        *doubt = Doubt { open: doubt.open & kept | open & !kept, unset: doubt.unset & kept };
        bits.write(new, kept);
    }
}
