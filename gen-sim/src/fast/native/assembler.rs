//! x86-64 instructions, in the few shapes that steps need.

use iced_x86::{
    Code as X, Encoder, IcedError, Instruction, MemoryOperand, Register, RoundingControl,
};

use crate::eu::Gate;
use crate::eu::channels::{FlagBits, Predication};

/// The bytes of a host vector.
pub(super) const VECTOR: u32 = 64;
/// The arguments of a function.
const REGISTERS: Register = Register::RDI;
const GATES: Register = Register::RSI;

/// A place in the code that can be called.
#[derive(Clone, Copy)]
pub(super) struct Entry(pub u32);

/// A jump that has yet to be given its target. This is where it ends.
#[must_use]
pub(super) struct Jump(u32);

/// One of the 32 vector registers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Vector(pub u32);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Rounding {
    Nearest,
    TowardZero,
    Down,
    Up,
}

impl Vector {
    /// The narrowest name of it that has so many bytes.
    pub fn sized(self, bytes: u32) -> Register {
        match bytes {
            ..=16 => Register::XMM0 + self.0,
            32 => Register::YMM0 + self.0,
            _ => self.whole(),
        }
    }

    pub fn whole(self) -> Register {
        Register::ZMM0 + self.0
    }
}

pub(super) struct Assembler {
    encoder: Encoder,
    len: u32,
    extent: u32,
    landings: Vec<(Jump, Entry)>,
}

impl Assembler {
    pub fn new() -> Self {
        Self { encoder: Encoder::new(u64::BITS), len: 0, extent: 0, landings: Vec::new() }
    }

    /// The code, and the end of the bytes of the registers that it names.
    pub fn into_code(mut self) -> (Vec<u8>, usize) {
        let mut code = self.encoder.take_buffer();
        for (Jump(end), Entry(target)) in self.landings {
            code[end as usize - 4..end as usize].copy_from_slice(&(target - end).to_le_bytes());
        }
        (code, self.extent as usize)
    }

    /// One with a distance of 32 bits, to some later place.
    pub fn jump(&mut self, code: X) -> Jump {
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

    /// It writes only the lanes of a mask. In a blend, that picks the second source.
    pub fn emit_masked(&mut self, mask: Register, instruction: Result<Instruction, IcedError>) {
        self.emit_with(instruction, |it| it.set_op_mask(mask));
    }

    /// It clears the lanes that it does not write.
    pub fn emit_zeroing(&mut self, mask: Register, instruction: Result<Instruction, IcedError>) {
        self.emit_with(instruction, |it| {
            it.set_op_mask(mask);
            it.set_zeroing_masking(true);
        });
    }

    pub fn emit_rounded(
        &mut self,
        rounding: Rounding,
        instruction: Result<Instruction, IcedError>,
    ) {
        self.emit_with(instruction, |it| match rounding {
            Rounding::Nearest => {}
            Rounding::TowardZero => it.set_rounding_control(RoundingControl::RoundTowardZero),
            Rounding::Down => it.set_rounding_control(RoundingControl::RoundDown),
            Rounding::Up => it.set_rounding_control(RoundingControl::RoundUp),
        });
    }

    fn emit_with(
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

    pub fn load(&mut self, to: Vector, from: MemoryOperand, bytes: u32) {
        let code = match bytes {
            1 | 2 => return self.load_everywhere(to, from, bytes),
            4 => X::EVEX_Vmovd_xmm_rm32,
            8 => X::EVEX_Vmovq_xmm_xmmm64,
            16 => X::EVEX_Vmovdqu64_xmm_k1z_xmmm128,
            32 => X::EVEX_Vmovdqu64_ymm_k1z_ymmm256,
            _ => X::EVEX_Vmovdqu64_zmm_k1z_zmmm512,
        };
        self.emit(Instruction::with2(code, to.sized(bytes), from));
    }

    /// One element, into every lane.
    pub fn load_everywhere(&mut self, to: Vector, from: MemoryOperand, bytes: u32) {
        self.emit(Instruction::with2(by_size(BROADCASTS, bytes), to.whole(), from));
    }

    pub fn store(&mut self, from: Vector, to: MemoryOperand, bytes: u32) {
        let from = from.sized(bytes);
        self.emit(match bytes {
            1 => Instruction::with3(X::EVEX_Vpextrb_r32m8_xmm_imm8, to, from, 0),
            2 => Instruction::with3(X::EVEX_Vpextrw_r32m16_xmm_imm8, to, from, 0),
            4 => Instruction::with2(X::EVEX_Vmovd_rm32_xmm, to, from),
            8 => Instruction::with2(X::EVEX_Vmovq_xmmm64_xmm, to, from),
            16 => Instruction::with2(X::EVEX_Vmovdqu64_xmmm128_k1z_xmm, to, from),
            32 => Instruction::with2(X::EVEX_Vmovdqu64_ymmm256_k1z_ymm, to, from),
            _ => Instruction::with2(X::EVEX_Vmovdqu64_zmmm512_k1z_zmm, to, from),
        });
    }

    /// A shift of a general register, unless it is by nothing.
    pub fn shift(&mut self, code: X, register: Register, count: u32) {
        if count > 0 {
            self.emit(Instruction::with2(code, register, count));
        }
    }

    /// Puts the channels that pass a plain predicate into eax.
    pub fn passing(&mut self, predication: Predication) {
        let Some((FlagBits { register, shift }, is_inverted)) = predication.as_plain().flatten()
        else {
            return self.emit(Instruction::with2(X::Mov_r32_imm32, Register::EAX, u32::MAX));
        };
        let flag = self.memory(register, 4);
        self.emit(Instruction::with2(X::Mov_r32_rm32, Register::EAX, flag));
        self.shift(X::Shr_rm32_imm8, Register::EAX, shift.into());
        if is_inverted {
            self.emit(Instruction::with1(X::Not_rm32, Register::EAX));
        }
    }

    pub fn leave(&mut self) {
        // The caller may go on with SSE.
        self.emit(Ok(Instruction::with(X::VEX_Vzeroupper)));
        self.emit(Ok(Instruction::with(X::Retnq)));
    }
}

pub(super) const BROADCASTS: [X; 4] = [
    X::EVEX_Vpbroadcastb_zmm_k1z_xmmm8,
    X::EVEX_Vpbroadcastw_zmm_k1z_xmmm16,
    X::EVEX_Vpbroadcastd_zmm_k1z_xmmm32,
    X::EVEX_Vpbroadcastq_zmm_k1z_xmmm64,
];

/// One of some forms whose elements double in size, up to 8 bytes.
pub(super) fn by_size<const N: usize>(forms: [X; N], bytes: u32) -> X {
    forms[N + bytes.ilog2() as usize - 4]
}
