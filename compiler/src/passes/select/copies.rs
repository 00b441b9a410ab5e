//! Parallel copies, put in an order in which none overwrites what another has yet to read.
//!
//! They are ordered by the registers that they touch, not by the values that they name, since
//! several values may be one register.

use genlab_ir::Value;
use rustc_hash::FxHashMap;

use super::Selector;
use crate::bugs::plant;
use crate::machine::{Operand, Slice, VReg};

/// An element of a value.
type Element = (Value, usize);

/// A register, and an offset there.
type Place = (VReg, u16);

fn place(slice: Slice) -> Place {
    (slice.register, slice.offset)
}

#[derive(Clone, Copy)]
struct Move {
    target: Slice,
    source: Operand,
    /// What must not be overwritten before this move.
    reads: Option<Place>,
}

impl Selector<'_> {
    /// Performs (to, from) copies as if all at once.
    pub(super) fn copy_elements(&mut self, copies: Vec<(Element, Element)>) {
        let mut moves = Vec::new();
        for &(to, from) in &copies {
            let Some(target) = self.home(to.0, to.1) else { continue };
            let source = self.source(from.0, from.1, target.ty);
            if source != target.into() {
                let reads = source.slice().map(place);
                plant!(CopyOrderBlindToAliases if copies.iter().all(|&(to, _)| to != from)
                    => let reads = None);
                moves.push(Move { target, source, reads });
            }
        }
        match moves[..] {
            [] => return,
            [only] => return self.mov(only.target, only.source),
            _ => {}
        }

        let mut readers = FxHashMap::<Place, usize>::default();
        moves
            .iter()
            .filter_map(|copy| copy.reads)
            .for_each(|r| *readers.entry(r).or_default() += 1);
        let mut writers: FxHashMap<Place, usize> =
            (0..).zip(&moves).map(|(i, copy)| (place(copy.target), i)).collect();

        // A move is ready once nothing reads its target; making it may free the move to its source.
        for first in 0..moves.len() {
            let mut next = Some(place(moves[first].target));
            while let Some(ready) =
                next.filter(|target| readers.get(target).is_none_or(|&count| count == 0))
                && let Some(index) = writers.remove(&ready)
            {
                let Move { target, source, reads } = moves[index];
                self.mov(target, source);
                next = reads.inspect(|&read| *readers.entry(read).or_default() -= 1);
            }
        }
        // What is left are cycles. Saving one target opens each into a chain.
        for &Move { target: first, .. } in &moves {
            if !writers.contains_key(&place(first)) {
                continue;
            }
            let saved = self.temporary(self.lanes(first), first.ty);
            self.mov(saved, first);
            let mut next = Some(place(first));
            while let Some(index) = next.and_then(|target| writers.remove(&target)) {
                let Move { target, source, reads } = moves[index];
                next = reads;
                self.mov(target, if next == Some(place(first)) { saved.into() } else { source });
            }
        }
    }
}
