//! The accesses to a page that a later one may race with.
//!
//! Each cell of the page has a few of them. One is dropped when a later access covers it. Of those that
//! are alike, two by different work-items are enough, since whoever comes next is not both.

use std::ops::Range;

use arrayvec::ArrayVec;

use super::PAGE_BYTES;
use super::order::{Order, Relation, Shared, Stamp};

/// Two each of reads, writes and atomics.
const MOST: usize = 6;

pub struct Witnesses {
    /// Each has a stamp for every cell. Most pages never need a second.
    layers: ArrayVec<Box<[Stamp]>, MOST>,
    /// The logarithm of a cell's width, which is as great as the accesses have allowed.
    shift: u32,
}

impl Default for Witnesses {
    fn default() -> Self {
        Self { layers: ArrayVec::new(), shift: 2 }
    }
}

impl Witnesses {
    /// Adds an access, and shows `meet` the unordered ones, unless both only read.
    #[inline(always)]
    pub fn add(
        &mut self,
        range: Range<usize>,
        now: Stamp,
        (order, memory): (&Order, Shared),
        mut meet: impl FnMut(Stamp),
    ) {
        let shift = (range.start | range.end).trailing_zeros();
        if shift < self.shift {
            self.refine(shift);
        }
        let (touch, item) = (now.touch(), now.item());
        for cell in range.start >> self.shift..range.end >> self.shift {
            let (mut free, mut peers) = (None, 0);
            for (index, layer) in self.layers.iter_mut().enumerate() {
                let old = layer[cell];
                match order.relate(old, item, memory) {
                    Relation::Gone => free = free.or(Some(index)),
                    Relation::Before if touch.covers(old.touch()) => {
                        layer[cell] = Stamp::default();
                        free = free.or(Some(index));
                    }
                    Relation::Before if old.time() == now.time() && old.touch().covers(touch) => {
                        peers = 2
                    }
                    Relation::Before => {}
                    Relation::Unordered => {
                        peers += usize::from(old.touch() == touch);
                        if touch.writes() || old.touch().writes() {
                            meet(old);
                        }
                    }
                }
            }
            match free {
                _ if peers >= 2 => {}
                Some(layer) => self.layers[layer][cell] = now,
                None => self.add_layer(cell, now),
            }
        }
    }

    /// The same for an access of one cell that meets nothing. It is false, and does nothing, for some others.
    /// `is_harmless` says whether an unordered write of its own kind may be ignored.
    #[inline(always)]
    pub fn add_plainly<const N: usize>(
        &mut self,
        offset: usize,
        now: Stamp,
        (order, memory): (&Order, Shared),
        is_harmless: impl Fn(Stamp) -> bool,
    ) -> bool {
        if N != 1 << self.shift {
            return false;
        }
        let (cell, writes) = (offset / N, now.touch().writes());
        let (mut free, mut peers) = (None, 0);
        for (index, layer) in self.layers.iter().enumerate() {
            let old = layer[cell];
            if !writes && old.is_peer_of(now) {
                peers += 1 + usize::from(old.item() == now.item());
                // They have met whatever this one would.
                if peers >= 2 {
                    return true;
                }
                continue;
            }
            match order.relate(old, now.item(), memory) {
                Relation::Before if !now.touch().covers(old.touch()) => {}
                Relation::Gone | Relation::Before => free = free.or(Some(index)),
                Relation::Unordered if old.touch() != now.touch() => return false,
                Relation::Unordered if writes && !is_harmless(old) => return false,
                Relation::Unordered => peers += 1,
            }
        }
        free.filter(|_| peers < 2).map(|layer| self.layers[layer][cell] = now).is_some()
            || peers >= 2
    }

    /// The latest write of a byte.
    pub fn writer(&self, byte: usize) -> Option<Stamp> {
        let stamps = self.layers.iter().map(|layer| layer[byte >> self.shift]);
        stamps.filter(|stamp| stamp.touch().writes()).max_by_key(|stamp| stamp.time())
    }

    #[cold]
    fn add_layer(&mut self, cell: usize, stamp: Stamp) {
        if !self.layers.is_full() {
            self.layers.push(vec![Stamp::default(); PAGE_BYTES >> self.shift].into());
        }
        self.layers.last_mut().expect("there is one by now")[cell] = stamp;
    }

    #[cold]
    fn refine(&mut self, shift: u32) {
        for layer in &mut self.layers {
            *layer =
                (0..PAGE_BYTES >> shift).map(|cell| layer[cell << shift >> self.shift]).collect();
        }
        self.shift = shift;
    }
}
