//! Loads and stores, within the [`Reach`] that each message has.
//!
//! An address becomes the index of a word. That is a rotation, so that one comparison also finds an address
//! that is not aligned. Where all lanes run and their addresses are regular, only the first is checked.

use std::mem::offset_of;

use iced_x86::Register::{self, EAX, ECX, R10, R11, RAX, RCX};
use iced_x86::{Code as X, Instruction, MemoryOperand};

use super::link::{Trip, of_trip};
use super::simd::assembler::{Jump, Vector};
use super::simd::{Mask, Op, integer};
use super::translate::{Part, Translator};
use crate::eu::channels::{low_bits, set_bits};
use crate::eu::reach::Reach;
use crate::eu::registers::TEMPORARIES;
use crate::fast::Step;
use crate::fast::memory::HEADER_BASE;
use crate::fast::micro::{Layout, Message};
use crate::fast::operations::Order;
use crate::fault::Operation;

/// The message's reach, and its first word.
const REACH: Register = R10;
const WORDS: Register = R11;
/// Where the lanes' indices wait until all have been checked. No message has a use of its own for it.
const INDICES: u32 = TEMPORARIES;

/// Addresses whose first tells the rest.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Pattern {
    /// Each lane has the word after its neighbour's.
    Row,
    Uniform,
}

fn of_reach(offset: usize) -> MemoryOperand {
    MemoryOperand::with_base_displ(REACH, offset as i64)
}

/// So many bytes after the word whose index a register has.
fn word_at(index: Register, word_bytes: u32, bytes: u32) -> MemoryOperand {
    let size = u32::from(bytes > 0);
    MemoryOperand::with_base_index_scale_displ_size(WORDS, index, word_bytes, bytes.into(), size)
}

impl Message {
    /// The elements of a store may overlap those of another lane, and then their order matters.
    pub(super) fn has_host_code(self, step: &Step) -> bool {
        match self.layout {
            Layout::PerLane => {
                step.elements == 1 || self.operation == Operation::Read && self.word_bytes >= 4
            }
            // A spill is counted.
            Layout::Block | Layout::HeaderBlock => !step.special,
        }
    }

    fn slot_bytes(self) -> u32 {
        self.word_bytes.max(4)
    }
}

impl Translator<'_> {
    /// It is the last step of its run.
    pub(super) fn message(&mut self, step: &Step, message: Message, lanes: u32) {
        self.settle();
        let is_whole = self.is_whole(step, Part { first: 0, lanes });
        if !is_whole {
            self.load_enabled(step);
            self.exits.done.push(self.values.assembler.jump(X::Je_rel32_64));
        }
        self.find_reach(step);
        if message.layout != Layout::PerLane {
            return self.block(step, message);
        }
        let is_store = message.operation == Operation::Write;
        if is_whole && step.elements == 1 {
            self.regular(step, message, lanes, Pattern::Row);
            if !is_store && lanes > 1 {
                self.regular(step, message, lanes, Pattern::Uniform);
            }
        }
        if is_store && (is_whole || message.word_bytes < self.values.simd.least_masked_word()) {
            return self.exits.irregular.push(self.values.assembler.jump(X::Jmp_rel32_64));
        }
        self.lane_by_lane(step, message, lanes);
    }

    /// Those in which lanes of some size fill a vector.
    fn parts(&self, lanes: u32, bytes: u32) -> impl Iterator<Item = Part> + Clone + use<> {
        let part = lanes.min(self.values.simd.vector_bytes() / bytes);
        (0..lanes).step_by(part as usize).map(move |first| Part { first, lanes: part })
    }

    fn miss_if(&mut self, code: X) {
        self.exits.missed.push(self.values.assembler.jump(code));
    }

    fn find_reach(&mut self, step: &Step) {
        let site = step.site * size_of::<Reach>() as u32;
        self.emit(Instruction::with2(X::Mov_r64_rm64, REACH, of_trip(offset_of!(Trip, reaches))));
        self.emit(Instruction::with2(X::Add_rm64_imm32, REACH, site.cast_signed()));
        self.emit(Instruction::with2(X::Mov_r64_rm64, WORDS, of_reach(offset_of!(Reach, start))));
        if let Some(address) = step.handle_address() {
            let (handle, known) =
                (self.values.assembler.memory(address, 4), offset_of!(Reach, handle));
            self.emit(Instruction::with2(X::Mov_r32_rm32, EAX, handle));
            self.emit(Instruction::with2(X::Cmp_r32_rm32, EAX, of_reach(known)));
            self.miss_if(X::Jne_rel32_64);
        }
    }

    /// Into rax.
    fn first_address(&mut self, step: &Step, message: Message) {
        let (load, add, address) = match message.address_bytes {
            8 => (X::Mov_r64_rm64, X::Add_rm64_imm32, RAX),
            _ => (X::Mov_r32_rm32, X::Add_rm32_imm32, EAX),
        };
        let pointer = self.values.assembler.memory(step.sources[0], message.address_bytes);
        self.emit(Instruction::with2(load, address, pointer));
        self.emit(Instruction::with2(add, address, step.sources[2].cast_signed()));
    }

    /// Makes the address in rax an index, and misses unless that is within the reach.
    fn index_of_address(&mut self, message: Message) {
        self.emit(Instruction::with2(
            X::And_r64_rm64,
            RAX,
            of_reach(offset_of!(Reach, address_bits)),
        ));
        self.emit(Instruction::with2(X::Sub_r64_rm64, RAX, of_reach(offset_of!(Reach, base))));
        self.values.assembler.shift(X::Ror_rm64_imm8, RAX, message.word_bytes.ilog2());
        self.emit(Instruction::with2(X::Cmp_r64_rm64, RAX, of_reach(offset_of!(Reach, count))));
        self.miss_if(X::Jae_rel32_64);
    }

    /// Jumps unless so many words from the index in rax, which is a dword, are within the reach.
    fn jump_unless_room_for(&mut self, words: u32) -> Jump {
        let end = MemoryOperand::with_base_displ(RAX, words.into());
        self.emit(Instruction::with2(X::Lea_r64_m, RCX, end));
        self.emit(Instruction::with2(X::Cmp_r64_rm64, RCX, of_reach(offset_of!(Reach, count))));
        self.values.assembler.jump(X::Ja_rel32_64)
    }

    /// Does the whole message if its addresses have a pattern. All its lanes must run.
    fn regular(&mut self, step: &Step, message: Message, lanes: u32, pattern: Pattern) {
        let (fork, word, slot) = (self.values.fork(), message.word_bytes, message.slot_bytes());
        let irregular = self.jumps_unless(pattern, step, message, lanes);
        self.first_address(step, message);
        self.index_of_address(message);
        if pattern == Pattern::Row {
            let beyond = self.jump_unless_room_for(lanes);
            self.exits.missed.push(beyond);
        }
        for part in self.parts(lanes, slot) {
            let (place, bytes) = (word_at(RAX, word, part.first * word), part.lanes * word);
            self.values.unpin_all_but([]);
            if message.operation == Operation::Write {
                let slots = self.read(part, step.sources[1], slot);
                let words = self.values.resize(slots, [slot, word], false);
                self.values.assembler.store(words, place, bytes);
                continue;
            }
            let words = self.values.fresh();
            match pattern {
                Pattern::Row => self.values.assembler.load(words, place, bytes),
                Pattern::Uniform => {
                    self.values.assembler.load_everywhere(words, word_at(RAX, word, 0), word)
                }
            }
            let slots = self.values.resize(words, [word, slot], false);
            let slots = self.padded(step, message, slots);
            self.write(step, part, (step.destination, slot), slots);
        }
        self.settle();
        self.exits.done.push(self.values.assembler.jump(X::Jmp_rel32_64));
        irregular.into_iter().for_each(|jump| self.values.assembler.land(jump));
        self.values.back_to(fork);
    }

    fn jumps_unless(
        &mut self,
        pattern: Pattern,
        step: &Step,
        message: Message,
        lanes: u32,
    ) -> Vec<Jump> {
        let (bytes, word) = (message.address_bytes, message.word_bytes);
        let parts = self.parts(lanes, bytes).filter(|_| lanes > 1);
        let jump_unless_like_first = |part: Part| {
            self.values.unpin_all_but([]);
            let mut wanted = self.values.read_everywhere(step.sources[0], bytes);
            if pattern == Pattern::Row {
                let distances = self.values.series(part.first * word, word, bytes);
                wanted = self.values.binary(Op::Add, bytes, [wanted, distances]);
            }
            let addresses = self.read(part, step.sources[0], bytes);
            let are_so =
                self.values.compare(Order::Equal, integer(bytes, false), [addresses, wanted]);
            self.values.assembler.mask_bits(ECX, are_so);
            self.values.assembler.jump_unless_set(ECX, low_bits(part.lanes))
        };
        parts.map(jump_unless_like_first).collect()
    }

    fn lane_by_lane(&mut self, step: &Step, message: Message, lanes: u32) {
        let slot = message.slot_bytes();
        let parts = Vec::from_iter(self.parts(lanes, slot).filter(|&it| !self.is_idle(step, it)));
        for &part in &parts {
            self.values.unpin_all_but([]);
            let indices = self.indices(step, message, part);
            self.values.write(INDICES + 4 * part.first, 4 * part.lanes, indices);
        }
        for part in parts {
            for (row, element) in (0..).zip(set_bits(step.elements.into())) {
                self.settle();
                self.values.unpin_all_but([]);
                let indices = self.read(part, INDICES, 4);
                if message.operation == Operation::Write {
                    self.store(step, message, part, indices);
                } else {
                    let slots = self.load(step, message, (part, element), indices);
                    let slots = self.padded(step, message, slots);
                    self.write(step, part, (step.destination + row * lanes * slot, slot), slots);
                }
            }
        }
    }

    fn everywhere(&mut self, place: MemoryOperand, bytes: u32) -> Vector {
        let vector = self.values.fresh();
        self.values.assembler.load_everywhere(vector, place, bytes);
        vector
    }

    /// Jumps unless two vectors of dwords are in some order in all the lanes of a mask.
    fn jump_unless_all(&mut self, mask: Mask, order: Order, dwords: [Vector; 2]) -> Jump {
        let answers = self.values.compare(order, integer(4, false), dwords);
        let test = self.values.simd.common(Op::TestMasks, 4);
        self.emit(Instruction::with2(test, answers.register, mask.register));
        self.values.assembler.jump(X::Jae_rel32_64)
    }

    /// Dwords, which are within the reach in every lane that runs.
    fn indices(&mut self, step: &Step, message: Message, part: Part) -> Vector {
        let bytes = message.address_bytes;
        let [bits, base] = [offset_of!(Reach, address_bits), offset_of!(Reach, base)]
            .map(|field| self.everywhere(of_reach(field), bytes));
        let lanes = part.lanes.min(self.values.simd.vector_bytes() / bytes);
        let mut indices_from = |first| {
            self.values.scoped(|values| {
                let mut addresses = values.read(step.sources[0] + first * bytes, lanes * bytes);
                let offset = i64::from(step.sources[2].cast_signed());
                if offset != 0 {
                    addresses =
                        values.with_constant(Op::Add, bytes, addresses, offset.cast_unsigned());
                }
                let counted = values.binary(Op::And, bytes, [addresses, bits]);
                let offsets = values.binary(Op::Subtract, bytes, [counted, base]);
                let indices =
                    values.shifted(Op::RotatedBy, bytes, offsets, message.word_bytes.ilog2());
                if bytes == 4 {
                    return indices;
                }
                let saturated = values.with_constant(Op::Min, 8, indices, u32::MAX.into());
                values.resize(saturated, [8, 4], false)
            })
        };
        let low = indices_from(part.first);
        let high = (lanes < part.lanes).then(|| indices_from(part.first + lanes));
        let indices = high.map_or(low, |high| self.values.joined([low, high]));
        let (mask, count) =
            (self.enabled(step, part, 4), self.everywhere(of_reach(offset_of!(Reach, count)), 4));
        let outside = self.jump_unless_all(mask, Order::Less, [indices, count]);
        self.exits.missed.push(outside);
        indices
    }

    /// The dword of the first of some lanes, in eax and in every lane.
    fn first_of(&mut self, mask: Mask, dwords: Vector) -> Vector {
        let first = self.values.simd.first_of(&mut self.values, mask, dwords);
        self.values.assembler.first_dword(EAX, first);
        first
    }

    /// Slots with zeros above their words.
    fn load(
        &mut self,
        step: &Step,
        message: Message,
        (part, element): (Part, u32),
        indices: Vector,
    ) -> Vector {
        let slots = self.values.fresh();
        let permutation = self.values.simd.form(Op::Permute, message.slot_bytes());
        let near = permutation.filter(|_| step.elements == 1).map(|permutation| {
            let mask = self.enabled(step, part, 4);
            self.load_near(slots, mask, (message, permutation), indices)
        });
        self.values.unpin_all_but([slots, indices]);
        let (fork, mask) = (self.values.fork(), self.enabled(step, part, message.slot_bytes()));
        self.gather(slots, mask, (message.word_bytes, element), indices);
        near.into_iter().for_each(|jump| self.values.assembler.land(jump));
        self.values.back_to(fork);
        slots
    }

    /// What a load leaves above a word of under four bytes.
    fn padded(&mut self, step: &Step, message: Message, slots: Vector) -> Vector {
        if message.word_bytes >= 4 || step.special {
            return slots;
        }
        let undefined = self.everywhere(of_trip(offset_of!(Trip, undefined)), 4);
        let padding = self.values.shifted(Op::LeftBy, 4, undefined, 8 * message.word_bytes);
        self.values.binary(Op::Or, 4, [slots, padding])
    }

    /// Most lanes want words that one vector holds, from the first lane's on. Gives the jump that it then takes.
    fn load_near(
        &mut self,
        to: Vector,
        mask: Mask,
        (message, permutation): (Message, X),
        indices: Vector,
    ) -> Jump {
        let (word, slot) = (message.word_bytes, message.slot_bytes());
        let count = self.values.simd.vector_bytes() / slot;
        let (limit, first) = (self.values.constant(count.into(), 4), self.first_of(mask, indices));
        let distances = self.values.binary(Op::Subtract, 4, [indices, first]);
        let far = self.jump_unless_all(mask, Order::Less, [distances, limit]);
        let (fork, at_the_end) = (self.values.fork(), self.jump_unless_room_for(count));

        self.values.assembler.load(to, word_at(RAX, word, 0), count * word);
        let slots = self.values.resize(to, [word, slot], false);
        let distances = self.values.resize(distances, [4, slot], false);
        self.emit(Instruction::with3(permutation, to.0, distances.0, slots.0));
        let done = self.values.assembler.jump(X::Jmp_rel32_64);
        [far, at_the_end].into_iter().for_each(|jump| self.values.assembler.land(jump));
        self.values.back_to(fork);
        done
    }

    /// A word of under four bytes is cut out of the aligned dword that holds it.
    fn gather(&mut self, to: Vector, mask: Mask, (bytes, element): (u32, u32), indices: Vector) {
        let (simd, dropped) = (self.values.simd, 4_u32.ilog2().saturating_sub(bytes.ilog2()));
        let slots = self.values.shifted(Op::RightBy, 4, indices, dropped);
        let index = slots.sized(4 * simd.vector_bytes() / mask.bytes);
        // It keeps the lanes that are off, so it would wait for whatever last wrote them.
        self.emit(Instruction::with3(simd.common(Op::Xor, 4), to.0, to.0, to.0));
        simd.gather(&mut self.values, to, mask, word_at(index, mask.bytes, element * bytes));
        if dropped > 0 {
            let within = self.values.shifted(Op::LeftBy, 4, indices, u32::BITS - dropped);
            let inset = self.values.shifted(Op::RightBy, 4, within, u32::BITS - u32::BITS.ilog2());
            let low = self.values.binary(Op::ShiftRight, 4, [to, inset]);
            let word = self.values.constant(low_bits(8 * bytes).into(), 4);
            self.emit(Instruction::with3(simd.common(Op::And, 4), to.0, low.0, word.0));
        }
    }

    /// Only if each lane has the word after its neighbour's. The step would store the same again.
    fn store(&mut self, step: &Step, message: Message, part: Part, indices: Vector) {
        let (mask, numbers) = (self.enabled(step, part, 4), self.values.series(0, 1, 4));
        let starts = self.values.binary(Op::Subtract, 4, [indices, numbers]);
        let first = self.first_of(mask, starts);
        let scattered = self.jump_unless_all(mask, Order::Equal, [starts, first]);
        self.exits.irregular.push(scattered);
        self.emit(Instruction::with2(X::Movsxd_r64_rm32, RAX, EAX));

        let (word, slot) = (message.word_bytes, message.slot_bytes());
        let data = (self.read(part, step.sources[1], slot), self.enabled(step, part, slot));
        self.values.simd.store_masked(&mut self.values, data, (word_at(RAX, word, 0), word));
    }

    fn block(&mut self, step: &Step, message: Message) {
        let [pointer, misaligned, _] = step.sources;
        if message.layout == Layout::HeaderBlock {
            let base = self.values.assembler.memory(pointer + HEADER_BASE, 4);
            self.emit(Instruction::with2(X::Cmp_rm32_imm32, base, 0));
            self.exits.irregular.push(self.values.assembler.jump(X::Jne_rel32_64));
        }
        self.first_address(step, message);
        self.emit(Instruction::with2(X::Test_rm32_imm32, EAX, misaligned));
        self.miss_if(X::Jne_rel32_64);
        self.index_of_address(message);

        let (mut done, all) = (0, 4 * u32::from(step.elements));
        while done < all {
            let bytes = self.values.simd.vector_bytes().min(1 << (all - done).ilog2());
            let place = word_at(RAX, 4, done);
            self.values.unpin_all_but([]);
            if message.operation == Operation::Write {
                let data = self.values.read(step.destination + done, bytes);
                self.values.assembler.store(data, place, bytes);
            } else {
                let data = self.values.fresh();
                self.values.assembler.load(data, place, bytes);
                self.values.write(step.destination + done, bytes, data);
            }
            done += bytes;
        }
    }
}
