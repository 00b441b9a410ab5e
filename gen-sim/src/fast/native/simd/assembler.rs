//! x86-64 instructions, in the few shapes that steps need.

use iced_x86::Register::{EAX, ECX, RIP, RSP};
use iced_x86::{Code as X, Encoder, IcedError, Instruction, MemoryOperand, Register};

use super::{Mask, Op, Simd};
use crate::eu::Gate;
use crate::eu::channels::{FlagBits, Predication};

/// The arguments of a function.
const REGISTERS: Register = Register::RDI;
const GATES: Register = Register::RSI;
/// The bits of MXCSR that round toward zero.
const TRUNCATING: u32 = 0x6000;
/// The constants start at a multiple of this, which is the size of the largest.
const LARGEST_CONSTANT: usize = 64;

/// A place in the code that can be called.
#[derive(Clone, Copy)]
pub(in crate::fast::native) struct Entry(pub u32);

/// A jump that has yet to be given its target. This is where it ends.
#[must_use]
pub(in crate::fast::native) struct Jump(u32);

/// A vector register, by its widest name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::fast::native) struct Vector(pub Register);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::fast::native) enum Rounding {
    Nearest,
    TowardZero,
}

/// The lanes of a gate from a channel on, less some.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::fast::native) struct Enabled {
    pub gate: Gate,
    pub channel: u32,
    pub lanes: u32,
}

impl Vector {
    pub fn number(self) -> u32 {
        let first = if self.0 >= Register::ZMM0 { Register::ZMM0 } else { Register::YMM0 };
        self.0 as u32 - first as u32
    }

    /// The narrowest name of it that has so many bytes.
    pub fn sized(self, bytes: u32) -> Register {
        match bytes {
            ..=16 => Register::XMM0 + self.number(),
            32 => Register::YMM0 + self.number(),
            _ => self.0,
        }
    }
}

pub(in crate::fast::native) struct Assembler {
    pub simd: &'static dyn Simd,
    encoder: Encoder,
    len: u32,
    extent: u32,
    landings: Vec<(Jump, Entry)>,
    /// Each with the distance from it to the code, which they come before.
    constants: Vec<(Vec<u8>, usize)>,
    host_rounding: Rounding,
}

/// Constants, and then code.
pub(in crate::fast::native) struct Image {
    pub bytes: Vec<u8>,
    pub code_start: usize,
    /// The end of the bytes of the registers that the code names.
    pub extent: usize,
}

impl Assembler {
    pub fn new(simd: &'static dyn Simd) -> Self {
        let (len, extent, landings, constants) = Default::default();
        let (encoder, host_rounding) = (Encoder::new(u64::BITS), Rounding::Nearest);
        Self { simd, encoder, len, extent, landings, constants, host_rounding }
    }

    pub fn into_image(mut self) -> Image {
        let code_start = self.constant_bytes().next_multiple_of(LARGEST_CONSTANT);
        let (mut bytes, mut code) = (vec![0; code_start], self.encoder.take_buffer());
        for (constant, distance) in self.constants {
            bytes[code_start - distance..][..constant.len()].copy_from_slice(&constant);
        }
        for (Jump(end), Entry(target)) in self.landings {
            code[end as usize - 4..end as usize].copy_from_slice(&(target - end).to_le_bytes());
        }
        bytes.extend(code);
        Image { bytes, code_start, extent: self.extent as usize }
    }

    fn constant_bytes(&self) -> usize {
        self.constants.last().map_or(0, |&(_, distance)| distance)
    }

    /// Bytes that lie beside the code, aligned to their size.
    pub fn constant(&mut self, bytes: &[u8]) -> MemoryOperand {
        let known = self.constants.iter().find(|(known, _)| known == bytes);
        let distance = known.map(|&(_, distance)| distance).unwrap_or_else(|| {
            let distance = (self.constant_bytes() + bytes.len()).next_multiple_of(bytes.len());
            self.constants.push((bytes.into(), distance));
            distance
        });
        MemoryOperand::with_base_displ(RIP, -(distance as i64))
    }

    /// One with a distance of 32 bits, to some later place.
    pub fn jump(&mut self, code: X) -> Jump {
        debug_assert!(self.host_rounding == Rounding::Nearest);
        self.emit(Instruction::with_branch(code, 0));
        Jump(self.len)
    }

    pub fn land(&mut self, jump: Jump) {
        self.landings.push((jump, self.here()));
    }

    pub fn here(&self) -> Entry {
        Entry(self.len)
    }

    /// Some bytes of the thread's registers.
    pub fn memory(&mut self, address: u32, bytes: u32) -> MemoryOperand {
        self.extent = self.extent.max(address + bytes);
        MemoryOperand::with_base_displ(REGISTERS, address.into())
    }

    pub fn gate(gate: Gate) -> MemoryOperand {
        MemoryOperand::with_base_displ(GATES, 4 * gate as i64)
    }

    pub fn emit(&mut self, instruction: Result<Instruction, IcedError>) {
        self.emit_with(instruction, |_| {});
    }

    pub fn emit_with(
        &mut self,
        instruction: Result<Instruction, IcedError>,
        finish: impl FnOnce(&mut Instruction),
    ) {
        let length = instruction.and_then(|mut instruction| {
            finish(&mut instruction);
            self.encoder.encode(&instruction, self.len.into())
        });
        self.len += length.expect("each instruction gets the operands of its form") as u32;
    }

    /// It must be back at the nearest before any jump. The caller's MXCSR waits in the stack's red zone.
    pub fn set_host_rounding(&mut self, rounding: Rounding) {
        if std::mem::replace(&mut self.host_rounding, rounding) == rounding {
            return;
        }
        let [saved, changed] = [-4, -8].map(|offset| MemoryOperand::with_base_displ(RSP, offset));
        if rounding == Rounding::Nearest {
            return self.emit(Instruction::with1(X::VEX_Vldmxcsr_m32, saved));
        }
        self.emit(Instruction::with1(X::VEX_Vstmxcsr_m32, saved));
        self.emit(Instruction::with2(X::Mov_r32_rm32, ECX, saved));
        self.emit(Instruction::with2(X::Or_rm32_imm32, ECX, TRUNCATING));
        self.emit(Instruction::with2(X::Mov_rm32_r32, changed, ECX));
        self.emit(Instruction::with1(X::VEX_Vldmxcsr_m32, changed));
    }

    pub fn load(&mut self, to: Vector, from: MemoryOperand, bytes: u32) {
        self.emit(Instruction::with2(self.simd.common(Op::Load, bytes), to.sized(bytes), from));
    }

    /// One element, into every lane.
    pub fn load_everywhere(&mut self, to: Vector, from: MemoryOperand, bytes: u32) {
        self.emit(Instruction::with2(self.simd.common(Op::Broadcast, bytes), to.0, from));
    }

    /// The first element, into every lane.
    pub fn broadcast(&mut self, to: Vector, from: Vector, bytes: u32) {
        let code = self.simd.common(Op::Broadcast, bytes);
        self.emit(Instruction::with2(code, to.0, from.sized(bytes)));
    }

    pub fn upper_half(&mut self, to: Vector, from: Vector) {
        let (code, half) = (self.simd.common(Op::UpperHalf, 4), self.simd.vector_bytes() / 2);
        self.emit(Instruction::with3(code, to.sized(half), from.0, 1));
    }

    pub fn store(&mut self, from: Vector, to: MemoryOperand, bytes: u32) {
        let (code, from) = (self.simd.common(Op::Store, bytes), from.sized(bytes));
        self.emit(match bytes {
            1 | 2 => Instruction::with3(code, to, from, 0),
            _ => Instruction::with2(code, to, from),
        });
    }

    pub fn first_dword(&mut self, to: Register, from: Vector) {
        self.emit(Instruction::with2(self.simd.common(Op::Store, 4), to, from.sized(4)));
    }

    /// A bit for each lane of the vector that the mask was made for.
    pub fn mask_bits(&mut self, to: Register, mask: Mask) {
        self.emit(Instruction::with2(
            self.simd.common(Op::MaskBits, mask.bytes),
            to,
            mask.register,
        ));
    }

    /// A shift of a general register, unless it is by nothing.
    pub fn shift(&mut self, code: X, register: Register, count: u32) {
        if count > 0 {
            self.emit(Instruction::with2(code, register, count));
        }
    }

    /// Into eax, which sets the host's zero flag.
    pub fn load_gate(&mut self, Enabled { gate, channel, lanes }: Enabled) {
        self.emit(Instruction::with2(X::Mov_r32_rm32, EAX, Self::gate(gate)));
        self.shift(X::Shr_rm32_imm8, EAX, channel);
        self.emit(Instruction::with2(X::And_rm32_imm32, EAX, lanes));
    }

    /// Jumps unless a general register has all of some bits, and leaves anything there.
    pub fn jump_unless_set(&mut self, register: Register, bits: u32) -> Jump {
        self.emit(Instruction::with1(X::Not_rm32, register));
        self.emit(Instruction::with2(X::Test_rm32_imm32, register, bits));
        self.jump(X::Jne_rel32_64)
    }

    /// Puts the channels that pass a plain predicate into eax.
    pub fn passing(&mut self, predication: Predication) {
        let Some((FlagBits { register, shift }, is_inverted)) = predication.as_plain().flatten()
        else {
            return self.emit(Instruction::with2(X::Mov_r32_imm32, EAX, u32::MAX));
        };
        let flag = self.memory(register, 4);
        self.emit(Instruction::with2(X::Mov_r32_rm32, EAX, flag));
        self.shift(X::Shr_rm32_imm8, EAX, shift.into());
        if is_inverted {
            self.emit(Instruction::with1(X::Not_rm32, EAX));
        }
    }

    pub fn leave(&mut self) {
        // The caller may go on with SSE.
        self.emit(Ok(Instruction::with(X::VEX_Vzeroupper)));
        self.emit(Ok(Instruction::with(X::Retnq)));
    }
}
