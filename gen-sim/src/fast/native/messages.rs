//! Loads and stores, within the [`Reach`] that each message has.
//!
//! Each lane's address becomes the index of a word. That is a rotation, so that one comparison also finds
//! an address that is not aligned.

use std::mem::offset_of;

use arrayvec::ArrayVec;
use iced_x86::Register::{self, EAX, ECX, R10, R11, RAX, RCX};
use iced_x86::{Code as X, Instruction, MemoryOperand};

use super::arithmetic::{
    ADD, AND, COMPARE, LEFT_BY, OR, RIGHT_BY, ROTATED_BY, SCRATCH_MASK, SHIFT_RIGHT, SUBTRACT,
};
use super::assembler::{Jump, VECTOR, Vector, by_size};
use super::link::{Trip, of_trip};
use super::translate::{Part, Translator};
use crate::eu::channels::set_bits;
use crate::eu::reach::Reach;
use crate::fast::Step;
use crate::fast::memory::HEADER_BASE;
use crate::fast::micro::{Layout, Message};
use crate::fault::Operation;

/// The message's reach, and its first word.
const REACH: Register = R10;
const WORDS: Register = R11;

/// The conditions of a comparison.
const DIFFERS: u32 = 4;
const AT_LEAST: u32 = 5;

static LANE_NUMBERS: [u32; 16] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];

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
        self.values.save_within(0..u32::MAX);
        self.load_enabled(step);
        self.exits.done.push(self.values.assembler.jump(X::Je_rel32_64));
        self.find_reach(step);
        if message.layout != Layout::PerLane {
            return self.block(step, message);
        }
        let part_lanes = lanes.min(VECTOR / message.slot_bytes());
        let parts =
            (0..lanes).step_by(part_lanes as usize).map(|first| Part { first, lanes: part_lanes });
        let mut all = ArrayVec::<Vector, 4>::new();
        for part in parts.clone() {
            self.values.unpin_all_but(all.iter().copied());
            all.push(self.indices(step, message, part));
        }
        for (part, &indices) in parts.zip(&all) {
            for (row, element) in (0..).zip(set_bits(step.elements.into())) {
                self.values.unpin_all_but(all.iter().copied());
                if message.operation == Operation::Write {
                    self.store(step, message, part, indices);
                } else {
                    let words = self.load(step, message, (part, element), indices);
                    let address = step.destination + row * lanes * message.slot_bytes();
                    self.write(step, part, (address, message.slot_bytes()), words);
                    // Otherwise it might be saved on just one side of a later jump.
                    self.values.save_within(0..u32::MAX);
                }
            }
        }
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
            let handle = self.values.assembler.memory(address, 4);
            self.emit(Instruction::with2(X::Mov_r32_rm32, EAX, handle));
            self.emit(Instruction::with2(
                X::Cmp_r32_rm32,
                EAX,
                of_reach(offset_of!(Reach, handle)),
            ));
            self.miss_if(X::Jne_rel32_64);
        }
    }

    fn everywhere(&mut self, place: MemoryOperand, bytes: u32) -> Vector {
        let vector = self.values.fresh();
        self.values.assembler.load_everywhere(vector, place, bytes);
        vector
    }

    /// Jumps if a condition holds in any of some lanes.
    fn jump_if_any(&mut self, mask: Register, condition: u32, dwords: [Vector; 2]) -> Jump {
        self.values.test(COMPARE[0], condition, dwords, mask);
        self.emit(Instruction::with2(X::VEX_Kortestw_kr_kr, SCRATCH_MASK, SCRATCH_MASK));
        self.values.assembler.jump(X::Jne_rel32_64)
    }

    /// Dwords, which are within the reach in every lane that runs.
    fn indices(&mut self, step: &Step, message: Message, part: Part) -> Vector {
        let bytes = message.address_bytes;
        let [bits, base] = [offset_of!(Reach, address_bits), offset_of!(Reach, base)]
            .map(|field| self.everywhere(of_reach(field), bytes));
        let lanes = part.lanes.min(VECTOR / bytes);
        let mut indices_from = |first| {
            let mut addresses = self.read(Part { first, lanes }, step.sources[0], bytes);
            let offset = i64::from(step.sources[2].cast_signed());
            if offset != 0 {
                addresses =
                    self.values.with_constant(ADD, bytes, addresses, offset.cast_unsigned());
            }
            let counted = self.values.binary(AND, bytes, [addresses, bits]);
            let offsets = self.values.binary(SUBTRACT, bytes, [counted, base]);
            let indices =
                self.values.shifted(ROTATED_BY, bytes, offsets, message.word_bytes.ilog2());
            if bytes == 4 { indices } else { self.values.saturated_dwords(indices) }
        };
        let low = indices_from(part.first);
        let high = (lanes < part.lanes).then(|| indices_from(part.first + lanes));
        let indices = high.map_or(low, |high| self.values.joined([low, high]));
        let (mask, count) =
            (self.enabled(step, part), self.everywhere(of_reach(offset_of!(Reach, count)), 4));
        let outside = self.jump_if_any(mask, AT_LEAST, [indices, count]);
        self.exits.missed.push(outside);
        indices
    }

    /// The dword of the first of some lanes, in eax and in every lane.
    fn first_of(&mut self, mask: Register, dwords: Vector) -> Vector {
        let first = self.values.fresh();
        let compress =
            Instruction::with2(X::EVEX_Vpcompressd_zmmm512_k1z_zmm, first.whole(), dwords.whole());
        self.values.assembler.emit_zeroing(mask, compress);
        self.emit(Instruction::with2(X::EVEX_Vmovd_rm32_xmm, EAX, first.sized(4)));
        self.emit(Instruction::with2(
            X::EVEX_Vpbroadcastd_zmm_k1z_xmmm32,
            first.whole(),
            first.sized(4),
        ));
        first
    }

    fn load(
        &mut self,
        step: &Step,
        message: Message,
        (part, element): (Part, u32),
        indices: Vector,
    ) -> Vector {
        let (mask, words, bytes) =
            (self.enabled(step, part), self.values.fresh(), message.word_bytes);
        let near = (step.elements == 1).then(|| self.load_near(words, mask, message, indices));
        self.gather(words, mask, (bytes, element), indices);
        near.into_iter().for_each(|jump| self.values.assembler.land(jump));
        if bytes >= 4 || step.special {
            return words;
        }
        let undefined = self.everywhere(of_trip(offset_of!(Trip, undefined)), 4);
        let padding = self.values.shifted(LEFT_BY, 4, undefined, 8 * bytes);
        self.values.binary(OR, 4, [words, padding])
    }

    /// Most lanes want words that one vector holds, from the first lane's on. Gives the jump that it then takes.
    fn load_near(&mut self, to: Vector, mask: Register, message: Message, indices: Vector) -> Jump {
        let (bytes, count) = (message.word_bytes, VECTOR / message.slot_bytes());
        let (limit, first) = (self.values.constant(count.into(), 4), self.first_of(mask, indices));
        let distances = self.values.binary(SUBTRACT, 4, [indices, first]);
        let far = self.jump_if_any(mask, AT_LEAST, [distances, limit]);
        self.emit(Instruction::with2(
            X::Lea_r32_m,
            ECX,
            MemoryOperand::with_base_displ(RAX, count.into()),
        ));
        self.emit(Instruction::with2(X::Cmp_r32_rm32, ECX, of_reach(offset_of!(Reach, count))));
        let at_the_end = self.values.assembler.jump(X::Ja_rel32_64);

        self.values.assembler.load(to, word_at(RAX, bytes, 0), count * bytes);
        let slots = self.values.resize(to, [bytes, message.slot_bytes()], false);
        let distances = self.values.resize(distances, [4, message.slot_bytes()], false);
        let permutations =
            [X::EVEX_Vpermd_zmm_k1z_zmm_zmmm512b32, X::EVEX_Vpermq_zmm_k1z_zmm_zmmm512b64];
        let code = by_size(permutations, message.slot_bytes());
        self.emit(Instruction::with3(code, to.whole(), distances.whole(), slots.whole()));
        let done = self.values.assembler.jump(X::Jmp_rel32_64);
        [far, at_the_end].into_iter().for_each(|jump| self.values.assembler.land(jump));
        done
    }

    /// A word of under four bytes is cut out of the aligned dword that holds it.
    fn gather(
        &mut self,
        to: Vector,
        mask: Register,
        (bytes, element): (u32, u32),
        indices: Vector,
    ) {
        let dropped = 4_u32.ilog2().saturating_sub(bytes.ilog2());
        let slots = self.values.shifted(RIGHT_BY, 4, indices, dropped);
        let (code, index) = match bytes {
            8 => (X::EVEX_Vpgatherdq_zmm_k1_vm32y, slots.sized(VECTOR / 2)),
            _ => (X::EVEX_Vpgatherdd_zmm_k1_vm32z, slots.whole()),
        };
        // It keeps the lanes that are off, so it would wait for whatever last wrote them.
        self.emit(Instruction::with3(
            X::EVEX_Vpxord_xmm_k1z_xmm_xmmm128b32,
            to.sized(4),
            to.sized(4),
            to.sized(4),
        ));
        self.emit(Instruction::with2(X::VEX_Kmovw_kr_km16, SCRATCH_MASK, mask));
        let gather =
            Instruction::with2(code, to.whole(), word_at(index, bytes.max(4), element * bytes));
        self.values.assembler.emit_masked(SCRATCH_MASK, gather);
        if dropped > 0 {
            let within = self.values.shifted(LEFT_BY, 4, indices, u32::BITS - dropped);
            let inset = self.values.shifted(RIGHT_BY, 4, within, u32::BITS - u32::BITS.ilog2());
            let low = self.values.binary(SHIFT_RIGHT, 4, [to, inset]);
            let top = self.values.shifted(LEFT_BY, 4, low, u32::BITS - 8 * bytes);
            self.emit(Instruction::with3(
                RIGHT_BY[0],
                to.whole(),
                top.whole(),
                u32::BITS - 8 * bytes,
            ));
        }
    }

    /// Only if each lane has the word after its neighbour's. The step would store the same again.
    fn store(&mut self, step: &Step, message: Message, part: Part, indices: Vector) {
        let (mask, numbers) = (self.enabled(step, part), self.values.fresh());
        let table = LANE_NUMBERS.as_ptr().expose_provenance() as u64;
        self.emit(Instruction::with2(X::Mov_r64_imm64, RCX, table));
        self.values.assembler.load(numbers, MemoryOperand::with_base(RCX), VECTOR);
        let starts = self.values.binary(SUBTRACT, 4, [indices, numbers]);
        let first = self.first_of(mask, starts);
        let scattered = self.jump_if_any(mask, DIFFERS, [starts, first]);
        self.exits.irregular.push(scattered);

        let stores = [
            X::EVEX_Vpmovdb_xmmm128_k1z_zmm,
            X::EVEX_Vpmovdw_ymmm256_k1z_zmm,
            X::EVEX_Vmovdqu32_zmmm512_k1z_zmm,
            X::EVEX_Vmovdqu64_zmmm512_k1z_zmm,
        ];
        let (bytes, data) =
            (message.word_bytes, self.read(part, step.sources[1], message.slot_bytes()));
        self.emit(Instruction::with2(X::Movsxd_r64_rm32, RAX, EAX));
        let store =
            Instruction::with2(by_size(stores, bytes), word_at(RAX, bytes, 0), data.whole());
        self.values.assembler.emit_masked(mask, store);
    }

    fn block(&mut self, step: &Step, message: Message) {
        let [pointer, misaligned, offset] = step.sources;
        if message.layout == Layout::HeaderBlock {
            let base = self.values.assembler.memory(pointer + HEADER_BASE, 4);
            self.emit(Instruction::with2(X::Cmp_rm32_imm32, base, 0));
            self.exits.irregular.push(self.values.assembler.jump(X::Jne_rel32_64));
        }
        let (load, add, address) = match message.address_bytes {
            8 => (X::Mov_r64_rm64, X::Add_rm64_imm32, RAX),
            _ => (X::Mov_r32_rm32, X::Add_rm32_imm32, EAX),
        };
        let pointer = self.values.assembler.memory(pointer, message.address_bytes);
        self.emit(Instruction::with2(load, address, pointer));
        self.emit(Instruction::with2(add, address, offset.cast_signed()));
        self.emit(Instruction::with2(X::Test_rm32_imm32, EAX, misaligned));
        self.miss_if(X::Jne_rel32_64);
        self.emit(Instruction::with2(
            X::And_r64_rm64,
            RAX,
            of_reach(offset_of!(Reach, address_bits)),
        ));
        self.emit(Instruction::with2(X::Sub_r64_rm64, RAX, of_reach(offset_of!(Reach, base))));
        self.values.assembler.shift(X::Ror_rm64_imm8, RAX, 2);
        self.emit(Instruction::with2(X::Cmp_r64_rm64, RAX, of_reach(offset_of!(Reach, count))));
        self.miss_if(X::Jae_rel32_64);

        let (mut done, all) = (0, 4 * u32::from(step.elements));
        while done < all {
            let (bytes, place) = (VECTOR.min(1 << (all - done).ilog2()), word_at(RAX, 4, done));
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
