//! Which bytes of the thread's registers the host's vectors hold, so that most are loaded and stored once.
//!
//! # Invariants
//!
//! - A vector is written once, and then holds its value until it is taken for another. The bytes above
//!   those that it stands for may be anything.
//! - No copy overlaps one that is *dirty*, which is to say newer than memory, unless it has the same bytes.
//! - A vector that the step at hand has been given is *pinned*, and is not taken.

use std::ops::Range;

use iced_x86::{IcedError, Instruction, Register};

use super::Simd;
use super::assembler::{Assembler, Enabled, Vector};
use crate::eu::Gate;
use crate::eu::channels::{low_bits, set_bits};

const MOST_VECTORS: usize = 32;
/// The mask registers that keep the lanes of gates, where the host has such.
const GATE_MASKS: [Register; 6] =
    [Register::K2, Register::K3, Register::K4, Register::K5, Register::K6, Register::K7];

#[derive(Clone, PartialEq, Eq)]
pub(in crate::fast::native) enum Content {
    Bytes(Range<u32>),
    /// One element, in every lane.
    Everywhere(Range<u32>),
    /// In every quadword.
    Constant(u64),
    /// A mask for lanes of some size.
    Enabled(Enabled, u32),
}

struct Held {
    content: Content,
    vector: Vector,
    is_dirty: bool,
    since: u32,
}

pub(in crate::fast::native) struct Values<'a> {
    pub assembler: &'a mut Assembler,
    pub simd: &'static dyn Simd,
    held: Vec<Held>,
    /// When each vector was last given out.
    used: [u32; MOST_VECTORS],
    clock: u32,
    pinned: u32,
    /// What each of [`GATE_MASKS`] holds and since when, and which is taken next.
    masks: [Option<(Enabled, u32)>; GATE_MASKS.len()],
    next_mask: usize,
}

/// A moment in the making of code.
#[derive(Clone, Copy)]
pub(in crate::fast::native) struct Fork(u32);

impl Held {
    fn range(&self) -> Range<u32> {
        match &self.content {
            Content::Bytes(range) | Content::Everywhere(range) => range.clone(),
            Content::Constant(_) | Content::Enabled(..) => 0..0,
        }
    }

    fn overlaps(&self, other: &Range<u32>) -> bool {
        self.range().start.max(other.start) < self.range().end.min(other.end)
    }
}

impl<'a> Values<'a> {
    pub fn new(assembler: &'a mut Assembler) -> Self {
        let (held, used, clock, pinned, masks, next_mask) = Default::default();
        Self { simd: assembler.simd, assembler, held, used, clock, pinned, masks, next_mask }
    }

    pub fn emit(&mut self, instruction: Result<Instruction, IcedError>) {
        self.assembler.emit(instruction);
    }

    fn pin(&mut self, vector: Vector) -> Vector {
        self.clock += 1;
        self.used[vector.number() as usize] = self.clock;
        self.pinned |= 1 << vector.number();
        vector
    }

    /// For a [`Self::fresh`] one that has served.
    pub fn unpin(&mut self, vector: Vector) {
        self.pinned &= !(1 << vector.number());
    }

    pub fn unpin_all_but(&mut self, kept: impl IntoIterator<Item = Vector>) {
        self.pinned = kept.into_iter().fold(0, |pinned, vector| pinned | 1 << vector.number());
    }

    /// Of what some work is given, only its result stays pinned.
    pub fn scoped(&mut self, work: impl FnOnce(&mut Self) -> Vector) -> Vector {
        let (before, result) = (self.pinned, work(self));
        self.pinned = before;
        self.pin(result)
    }

    /// The start of code that a jump may pass over. Nothing may be dirty.
    pub fn fork(&mut self) -> Fork {
        debug_assert!(self.held.iter().all(|held| !held.is_dirty));
        self.clock += 1;
        Fork(self.clock)
    }

    /// Forgets what was learnt since.
    pub fn back_to(&mut self, Fork(clock): Fork) {
        self.held.retain(|held| held.since < clock);
        self.masks.iter_mut().for_each(|mask| _ = mask.take_if(|(_, since)| *since >= clock));
    }

    /// A vector to write: one that holds nothing, or else the one that has been idle longest.
    pub fn fresh(&mut self) -> Vector {
        let (first, count) = self.simd.registers();
        let holding = self.held.iter().fold(0_u32, |mask, held| mask | 1 << held.vector.number());
        let loose = low_bits(count) & !self.pinned;
        if let Some(number) = set_bits(loose & !holding).next() {
            return self.pin(Vector(first + number));
        }
        let number = set_bits(loose).min_by_key(|&number| self.used[number as usize]);
        let vector = Vector(first + number.expect("no step needs every vector"));
        self.save(|held| held.vector == vector);
        self.held.retain(|held| held.vector != vector);
        self.pin(vector)
    }

    /// A mask register that has some lanes, or is given them.
    pub fn mask_register(
        &mut self,
        wanted: Enabled,
        load: impl FnOnce(&mut Assembler, Register),
    ) -> Register {
        let known = self.masks.iter().position(|held| held.is_some_and(|(it, _)| it == wanted));
        GATE_MASKS[known.unwrap_or_else(|| {
            let slot = self.next_mask;
            self.masks[slot] = Some((wanted, self.clock));
            self.next_mask = (slot + 1) % GATE_MASKS.len();
            load(self.assembler, GATE_MASKS[slot]);
            slot
        })]
    }

    /// For one that has been written.
    pub fn forget_gate(&mut self, gate: Gate) {
        self.masks.iter_mut().for_each(|held| _ = held.take_if(|(it, _)| it.gate == gate));
        self.held
            .retain(|held| !matches!(held.content, Content::Enabled(it, _) if it.gate == gate));
    }

    fn save(&mut self, is_wanted: impl Fn(&Held) -> bool) {
        for held in self.held.iter_mut().filter(|held| held.is_dirty && is_wanted(held)) {
            let bytes = held.range().len() as u32;
            let place = self.assembler.memory(held.range().start, bytes);
            self.assembler.store(held.vector, place, bytes);
            held.is_dirty = false;
        }
    }

    /// Makes memory right in a range.
    pub fn save_within(&mut self, range: Range<u32>) {
        self.save(|held| held.overlaps(&range));
    }

    /// For a range that is about to be written whole, or that nothing will read.
    pub fn forget(&mut self, range: Range<u32>) {
        self.save(|it| {
            it.overlaps(&range) && (it.range().start < range.start || range.end < it.range().end)
        });
        self.held.retain(|held| !held.overlaps(&range));
    }

    fn find(&mut self, is_wanted: impl Fn(&Content) -> bool) -> Option<Vector> {
        let vector = self.held.iter().find(|held| is_wanted(&held.content))?.vector;
        Some(self.pin(vector))
    }

    /// A vector whose low bytes are those of a range.
    fn starting_with(&mut self, range: Range<u32>) -> Option<Vector> {
        self.find(|it| matches!(it, Content::Bytes(own) if own.start == range.start && own.end >= range.end))
    }

    /// The vector that has some content, which is made if none has.
    pub fn remembered(
        &mut self,
        content: Content,
        make: impl FnOnce(&mut Self) -> Vector,
    ) -> Vector {
        self.find(|it| *it == content).unwrap_or_else(|| {
            let vector = self.scoped(make);
            self.held.push(Held { content, vector, is_dirty: false, since: self.clock });
            vector
        })
    }

    fn keep(&mut self, content: Content, fill: impl FnOnce(&mut Assembler, Vector)) -> Vector {
        self.remembered(content, |values| {
            let vector = values.fresh();
            fill(values.assembler, vector);
            vector
        })
    }

    pub fn read(&mut self, address: u32, bytes: u32) -> Vector {
        let half = self.simd.vector_bytes() / 2;
        let (range, middle) = (address..address + bytes, address + half);
        if let Some(vector) = self.starting_with(range.clone()) {
            return vector;
        }
        // Gen code often reads two registers that were written apart, or the reverse. A load would have to
        // wait for the stores.
        let is_half = |held: &Held| [address..middle, middle..range.end].contains(&held.range());
        if bytes == 2 * half && self.held.iter().any(is_half) {
            return self.remembered(Content::Bytes(range), |values| {
                let halves = [address, middle].map(|start| values.read(start, half));
                values.joined(halves)
            });
        }
        let start = address.checked_sub(half).filter(|_| bytes <= half);
        if let Some(both) = start.and_then(|start| self.starting_with(start..middle)) {
            return self
                .keep(Content::Bytes(address..middle), |it, high| it.upper_half(high, both));
        }
        self.save_within(range.clone());
        let place = self.assembler.memory(address, bytes);
        self.keep(Content::Bytes(range), |assembler, vector| assembler.load(vector, place, bytes))
    }

    /// One element, in every lane.
    pub fn read_everywhere(&mut self, address: u32, bytes: u32) -> Vector {
        let range = address..address + bytes;
        self.remembered(Content::Everywhere(range.clone()), |values| {
            let first = values.starting_with(range.clone());
            if first.is_none() {
                values.save_within(range);
            }
            let (place, vector) = (values.assembler.memory(address, bytes), values.fresh());
            match first {
                Some(first) => values.assembler.broadcast(vector, first, bytes),
                None => values.assembler.load_everywhere(vector, place, bytes),
            }
            vector
        })
    }

    /// The low bytes of some bits, in every lane of that size.
    pub fn constant(&mut self, bits: u64, bytes: u32) -> Vector {
        let ones = u64::MAX >> (64 - 8 * bytes);
        let repeated = (bits & ones) * (u64::MAX / ones);
        self.keep(Content::Constant(repeated), |assembler, vector| {
            let place = assembler.constant(&repeated.to_le_bytes());
            assembler.load_everywhere(vector, place, 8);
        })
    }

    /// Lanes of some size that count up from `first`, by `step`.
    pub fn series(&mut self, first: u32, step: u32, bytes: u32) -> Vector {
        let (size, vector) = (self.simd.vector_bytes(), self.fresh());
        let lane =
            |lane| u64::from(first + lane * step).to_le_bytes().into_iter().take(bytes as usize);
        let place = self.assembler.constant(&Vec::from_iter((0..size / bytes).flat_map(lane)));
        self.assembler.load(vector, place, size);
        vector
    }

    pub fn write(&mut self, address: u32, bytes: u32, vector: Vector) {
        self.forget(address..address + bytes);
        let content = Content::Bytes(address..address + bytes);
        self.held.push(Held { content, vector, is_dirty: true, since: self.clock });
    }
}
