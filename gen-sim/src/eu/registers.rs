//! A thread's registers, as one run of bytes.
//!
//! Architecture registers, flags and general registers differ only in their addresses, so an
//! operand of any file is an offset, and one piece of code moves data between all of them.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use gen_isa::{Arf, Grf, Isa, Type};

use crate::fault::Trap;
use crate::garbage::Garbage;

/// The most that a fast step touches at one address: 32 lanes of 8 bytes.
pub(crate) const VECTOR_BYTES: u32 = 256;
/// The address of four vectors that carry values between the fast steps of one instruction.
pub(crate) const TEMPORARIES: u32 = 0;
/// The address of a0.
pub(crate) const ADDRESS: u32 = TEMPORARIES + 4 * VECTOR_BYTES;
pub(crate) const ADDRESS_BYTES: u32 = 32;
/// The address of cr0.
pub(crate) const CONTROL: u32 = ADDRESS + ADDRESS_BYTES;
pub(crate) const CONTROL_BYTES: u32 = 12;
/// Where writes to n0 and tm0 go. They have no effect that a kernel can see.
const SINK: u32 = ADDRESS + 64;
/// The address of the accumulators.
const ACCUMULATORS: u32 = ADDRESS + 128;
/// An accumulator keeps a whole 64-bit product in each integer element.
pub(crate) const ACCUMULATOR_PITCH: u32 = 8;

/// The sizes of the files that vary. Accumulators come first, then flags, general registers and constants.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Layout {
    pub isa: Isa,
    flag_start: u32,
    /// 32-bit flag registers.
    flag_registers: u32,
    grf_start: u32,
    grf_count: u32,
}

/// The place of one element, or of a few.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Slot {
    pub address: u32,
    pub bytes: u32,
}

impl Slot {
    #[inline]
    pub fn range(self) -> Range<usize> {
        self.address as usize..(self.address + self.bytes) as usize
    }
}

/// Where an operand starts, and how far its register file goes.
#[derive(Clone, Copy)]
pub(crate) struct Span {
    pub start: u32,
    pub end: u32,
    /// Bytes from one element to the next.
    pub pitch: u32,
}

impl Span {
    /// The address of element `index`.
    #[inline]
    pub fn element(self, index: u32) -> Result<u32, Trap> {
        match self.start + index * self.pitch {
            address if address + self.pitch <= self.end => Ok(address),
            _ => Err(Trap::illegal("an operand runs past the end of its register file")),
        }
    }

    #[inline]
    pub fn slot(self, index: u32) -> Result<Slot, Trap> {
        Ok(Slot { address: self.element(index)?, bytes: self.pitch })
    }
}

impl Layout {
    pub fn new(isa: Isa, grf_count: u32, flag_subregisters: u32) -> Self {
        let flag_registers = flag_subregisters.div_ceil(2);
        let flag_start = ACCUMULATORS + Bank::END * isa.accumulator_count() * isa.grf_bytes();
        let grf_start =
            (flag_start + 4 * flag_registers).next_multiple_of(size_of::<Line>() as u32);
        Self { isa, flag_start, flag_registers, grf_start, grf_count }
    }

    pub fn grf_count(self) -> u32 {
        self.grf_count
    }

    /// The number of 16-bit flag subregisters.
    pub fn flag_count(self) -> u32 {
        2 * self.flag_registers
    }

    /// The general register that holds an address, if one does.
    pub fn grf_at(self, address: u32) -> Option<Grf> {
        address.checked_sub(self.grf_start).map(|byte| Grf(byte / self.isa.grf_bytes()))
    }

    pub fn is_flag(self, address: u32) -> bool {
        (self.flag_start..self.flag_start + 4 * self.flag_registers).contains(&address)
    }

    /// The address of the constants of fast steps.
    pub fn constants(self) -> u32 {
        self.grf_start + self.grf_count * self.isa.grf_bytes()
    }

    /// The addresses of the general registers.
    #[inline(always)]
    pub fn all_grfs(self) -> Range<u32> {
        self.grf_start..self.constants()
    }

    /// The address of `count` general registers from `first`.
    #[inline]
    pub fn grfs(self, first: Grf, count: u32) -> Result<u32, Trap> {
        if first.0.saturating_add(count) > self.grf_count {
            return Err(Trap::illegal("an operand runs past the last general register"));
        }
        Ok(self.grf_start + first.0 * self.isa.grf_bytes())
    }

    /// The address of the 32-bit flag register `number`.
    #[inline]
    pub fn flag_register(self, number: u32) -> Result<u32, Trap> {
        if number >= self.flag_registers {
            return Err(Trap::illegal("there is no such flag register"));
        }
        Ok(self.flag_start + 4 * number)
    }

    /// The elements of type `ty` from `byte` bytes past the start of a general register.
    #[inline]
    pub fn grf_span(self, register: Grf, byte: u32, ty: Type) -> Result<Span, Trap> {
        Ok(Span { start: self.grfs(register, 1)? + byte, end: self.constants(), pitch: ty.bytes() })
    }

    /// The accumulators' elements of type `ty`, from the one that an operand names by `byte`.
    #[inline]
    pub fn accumulator_span(self, byte: u32, ty: Type) -> Span {
        let (Bank { start, element_bytes, pitch }, isa) = (Bank::of(ty), self.isa);
        let all = isa.accumulator_count() * isa.grf_bytes();
        let has_only_first = matches!(ty, Type::D | Type::Ud) && !isa.has_dword_accumulators();
        let at = |byte| ACCUMULATORS + start * all + byte / element_bytes * pitch;
        Span { start: at(byte), end: at(if has_only_first { isa.grf_bytes() } else { all }), pitch }
    }

    /// The elements of type `ty` from `byte` bytes into an architecture register.
    pub fn arf_span(self, register: Arf, byte: u32, ty: Type) -> Result<Span, Trap> {
        let (start, bytes) = match register {
            Arf::Address => (ADDRESS, ADDRESS_BYTES),
            Arf::Control => (CONTROL, CONTROL_BYTES),
            Arf::Notification | Arf::Timestamp => (SINK, 32),
            Arf::Flag(number) => (self.flag_register(number)?, 4),
            Arf::Accumulator(number) => {
                return Ok(
                    self.accumulator_span(u32::from(number) * self.isa.grf_bytes() + byte, ty)
                );
            }
            Arf::Mme(_) => return Err(Trap::unsupported("an mme register as an operand")),
            Arf::MessageControl(_) | Arf::ThreadDependency | Arf::FlowControl(_) | Arf::Debug => {
                return Err(Trap::unsupported(format!("{register} as an operand")));
            }
            Arf::State | Arf::Null | Arf::ChannelEnable | Arf::InstructionPointer => {
                return Err(Trap::unsupported("writing this architecture register"));
            }
        };
        Ok(Span { start: start + byte, end: start + bytes, pitch: ty.bytes() })
    }
}

/// What the accumulators hold for one kind of type. The hardware's elements are wider than their
/// types, so what was written as one kind is undefined when it is read as another.
struct Bank {
    /// Where it starts, in multiples of the accumulators' nominal size.
    start: u32,
    element_bytes: u32,
    pitch: u32,
}

impl Bank {
    const END: u32 = 7;

    fn of(ty: Type) -> Self {
        let (start, element_bytes, pitch) = match ty.bytes() {
            bytes if ty.is_float() || bytes == 8 => (0, bytes, bytes),
            4 => (1, 4, ACCUMULATOR_PITCH),
            _ => (3, 2, ACCUMULATOR_PITCH),
        };
        Self { start, element_bytes, pitch }
    }
}

/// A cache line, so that no general register straddles two.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct Line([u64; 8]);

pub(crate) struct Registers {
    lines: Box<[Line]>,
    pub layout: Layout,
}

impl Registers {
    pub fn new(layout: Layout, constants: &[u8]) -> Self {
        // A fast step loads and stores whole vectors, even at the last address.
        let bytes = (layout.constants() + VECTOR_BYTES) as usize + constants.len();
        let lines = vec![Line::zeroed(); bytes.div_ceil(size_of::<Line>())].into();
        let mut registers = Self { lines, layout };
        registers.slice_mut(layout.constants(), constants.len()).copy_from_slice(constants);
        registers
    }

    /// Forgets the previous thread.
    pub fn reset(&mut self, garbage: Garbage) {
        // Stored findings rest on the noise in flags and general registers, so that stays the same
        // whatever lies before them.
        const FIRST_FLAG_WORD: u64 = 112;
        let [start, flags, end] = [ADDRESS, self.layout.flag_start, self.layout.constants()]
            .map(|byte| byte as usize / 8);
        let words: &mut [u64] = bytemuck::cast_slice_mut(&mut self.lines);
        garbage.fill(&mut words[start..flags]);
        garbage.after(FIRST_FLAG_WORD).fill(&mut words[flags..end]);
        self.write(CONTROL, [0u32; 3]);
    }

    #[inline(always)]
    pub fn slice(&self, address: u32, len: usize) -> &[u8] {
        &bytemuck::cast_slice(&self.lines)[self.range(address, len)]
    }

    #[inline(always)]
    pub fn slice_mut(&mut self, address: u32, len: usize) -> &mut [u8] {
        let range = self.range(address, len);
        &mut bytemuck::cast_slice_mut(&mut self.lines)[range]
    }

    /// All of them, with the temporaries and the constants.
    #[inline(always)]
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        bytemuck::cast_slice_mut(&mut self.lines)
    }

    /// Checked against a limit that stays the same from step to step, which saves an addition each.
    #[inline(always)]
    fn range(&self, address: u32, len: usize) -> Range<usize> {
        let last = size_of_val(&*self.lines).checked_sub(len).expect("the registers hold a vector");
        assert!(address as usize <= last, "an operand lies within the registers");
        address as usize..address as usize + len
    }

    #[inline(always)]
    pub fn read<T: Pod>(&self, address: u32) -> T {
        bytemuck::pod_read_unaligned(self.slice(address, size_of::<T>()))
    }

    #[inline(always)]
    pub fn write<T: Pod>(&mut self, address: u32, value: T) {
        self.slice_mut(address, size_of::<T>()).copy_from_slice(bytemuck::bytes_of(&value));
    }

    /// An element of 1, 2, 4 or 8 bytes, zero-extended.
    #[inline]
    pub fn read_element(&self, address: u32, bytes: u32) -> u64 {
        match bytes {
            1 => self.read::<u8>(address).into(),
            2 => self.read::<u16>(address).into(),
            4 => self.read::<u32>(address).into(),
            _ => self.read(address),
        }
    }

    /// Stores the low 1, 2, 4 or 8 bytes of `bits`.
    #[inline]
    pub fn write_element(&mut self, address: u32, bytes: u32, bits: u64) {
        match bytes {
            1 => self.write(address, bits as u8),
            2 => self.write(address, bits as u16),
            4 => self.write(address, bits as u32),
            _ => self.write(address, bits),
        }
    }
}
