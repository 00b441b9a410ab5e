//! Which bytes of the thread's registers the host's vectors hold, so that most are loaded and stored once.
//!
//! # Invariants
//!
//! - A vector is written once, and then holds its value until it is taken for another. The bytes above
//!   those that it stands for may be anything.
//! - No copy overlaps one that is *dirty*, which is to say newer than memory, unless it has the same bytes.
//! - A vector that the step at hand has been given is *pinned*, and is not taken.

use std::ops::Range;

use iced_x86::{Code as X, Instruction, Register};

use super::assembler::{Assembler, BROADCASTS, VECTOR, Vector, by_size};
use crate::eu::channels::set_bits;

const VECTORS: usize = 32;
const HALF: u32 = VECTOR / 2;

#[derive(Clone, PartialEq, Eq)]
enum Content {
    Bytes(Range<u32>),
    /// One element, in every lane.
    Everywhere(Range<u32>),
    /// In every quadword.
    Constant(u64),
}

struct Held {
    content: Content,
    vector: Vector,
    is_dirty: bool,
}

pub(super) struct Values<'a> {
    pub assembler: &'a mut Assembler,
    held: Vec<Held>,
    /// When each vector was last given out.
    used: [u32; VECTORS],
    clock: u32,
    pinned: u32,
}

impl Held {
    fn range(&self) -> Range<u32> {
        match &self.content {
            Content::Bytes(range) | Content::Everywhere(range) => range.clone(),
            Content::Constant(_) => 0..0,
        }
    }

    fn overlaps(&self, other: &Range<u32>) -> bool {
        self.range().start.max(other.start) < self.range().end.min(other.end)
    }
}

impl<'a> Values<'a> {
    pub fn new(assembler: &'a mut Assembler) -> Self {
        Self { assembler, held: Vec::new(), used: [0; VECTORS], clock: 0, pinned: 0 }
    }

    fn pin(&mut self, vector: Vector) -> Vector {
        self.clock += 1;
        (self.used[vector.0 as usize], self.pinned) = (self.clock, self.pinned | 1 << vector.0);
        vector
    }

    pub fn unpin_all_but(&mut self, kept: impl IntoIterator<Item = Vector>) {
        self.pinned = kept.into_iter().fold(0, |pinned, vector| pinned | 1 << vector.0);
    }

    /// A vector to write: one that holds nothing, or else the one that has been idle longest.
    pub fn fresh(&mut self) -> Vector {
        let holding = self.held.iter().fold(0_u32, |mask, held| mask | 1 << held.vector.0);
        if let Some(number) = set_bits(!(holding | self.pinned)).next() {
            return self.pin(Vector(number));
        }
        let number = set_bits(!self.pinned).min_by_key(|&number| self.used[number as usize]);
        let vector = Vector(number.expect("no step needs every vector"));
        self.save(|held| held.vector == vector);
        self.held.retain(|held| held.vector != vector);
        self.pin(vector)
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

    fn keep(&mut self, content: Content, make: impl FnOnce(&mut Assembler, Vector)) -> Vector {
        let vector = self.fresh();
        make(self.assembler, vector);
        self.held.push(Held { content, vector, is_dirty: false });
        vector
    }

    pub fn read(&mut self, address: u32, bytes: u32) -> Vector {
        let (range, middle) = (address..address + bytes, address + HALF);
        if let Some(vector) = self.starting_with(range.clone()) {
            return vector;
        }
        // Gen code often reads two registers that were written apart, or the reverse. A load would have to
        // wait for the stores.
        if bytes == VECTOR
            && self.held.iter().any(|held| {
                held.range() == (address..middle) || held.range() == (middle..range.end)
            })
        {
            let [low, high] = [address, middle].map(|start| self.read(start, HALF));
            let vector = self.joined([low, high]);
            self.held.push(Held { content: Content::Bytes(range), vector, is_dirty: false });
            return vector;
        }
        if let Some(both) = address
            .checked_sub(HALF)
            .and_then(|start| self.starting_with(start..middle))
            .filter(|_| bytes <= HALF)
        {
            return self.keep(Content::Bytes(address..middle), |assembler, high| {
                let code = X::EVEX_Vextracti64x4_ymmm256_k1z_zmm_imm8;
                assembler.emit(Instruction::with3(code, high.sized(HALF), both.whole(), 1));
            });
        }
        self.save_within(range.clone());
        let place = self.assembler.memory(address, bytes);
        self.keep(Content::Bytes(range), |assembler, vector| assembler.load(vector, place, bytes))
    }

    /// One element, in every lane.
    pub fn read_everywhere(&mut self, address: u32, bytes: u32) -> Vector {
        let range = address..address + bytes;
        let content = Content::Everywhere(range.clone());
        if let Some(vector) = self.find(|it| *it == content) {
            return vector;
        }
        let Some(first) = self.starting_with(range.clone()) else {
            self.save_within(range);
            let place = self.assembler.memory(address, bytes);
            return self.keep(content, |assembler, it| assembler.load_everywhere(it, place, bytes));
        };
        self.keep(content, |assembler, vector| {
            assembler.emit(Instruction::with2(
                by_size(BROADCASTS, bytes),
                vector.whole(),
                first.sized(bytes),
            ));
        })
    }

    /// The low bytes of some bits, in every lane of that size.
    pub fn constant(&mut self, bits: u64, bytes: u32) -> Vector {
        let ones = u64::MAX >> (64 - 8 * bytes);
        let repeated = (bits & ones) * (u64::MAX / ones);
        self.find(|it| *it == Content::Constant(repeated)).unwrap_or_else(|| {
            self.keep(Content::Constant(repeated), |assembler, vector| {
                assembler.emit(Instruction::with2(X::Mov_r64_imm64, Register::RCX, repeated));
                assembler.emit(Instruction::with2(
                    X::EVEX_Vpbroadcastq_zmm_k1z_r64,
                    vector.whole(),
                    Register::RCX,
                ));
            })
        })
    }

    pub fn write(&mut self, address: u32, bytes: u32, vector: Vector) {
        self.forget(address..address + bytes);
        self.held.push(Held {
            content: Content::Bytes(address..address + bytes),
            vector,
            is_dirty: true,
        });
    }
}
