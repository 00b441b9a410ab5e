//! The streamer's registers, its arithmetic and its predicates.

use std::collections::HashMap;
use std::ops::Range;

use super::Fields;
use crate::memory::AddressSpace;
use crate::stop::Stop;

/// Each engine has its own registers at one of these bases. All are kept at the render engine's.
const ENGINE_BASES: [u32; 3] = [0x2000, 0x1A000, 0x22000];
const ENGINE_BYTES: u32 = 0x800;

const INVOCATIONS: u32 = 0x2290;
/// The global one, the context's and the queue's.
const TIMESTAMPS: [u32; 3] = [0x2358, 0x23A8, 0x24C0];
const PREDICATE_SOURCES: [u32; 2] = [0x2400, 0x2408];
const PREDICATE: u32 = 0x2418;
const BATCH_PREDICATE: u32 = 0x241C;
const SECOND_PREDICATE: u32 = 0x23BC;
const GROUP_COUNTS: [u32; 3] = [0x2500, 0x2504, 0x2508];
/// A driver sets one to have the table of compressed surfaces read again, and waits for it to clear.
const INVALIDATIONS: [u32; 3] = [0x4208, 0x4248, 0x42C8];
const GENERAL: Range<u32> = 0x2600..0x2680;
/// Those that start at zero: the counters of invocations and of draws, those of arithmetic, and one that
/// tunes L3, of which Intel's driver sets a bit around a kernel that both reads and writes an image.
const CLEARED: [Range<u32>; 6] =
    [0x2290..0x2298, 0x2300..0x2358, 0x23BC..0x23C0, 0x2400..0x2420, GENERAL, 0xB118..0xB11C];

/// Any register can be written, since drivers tune the hardware through many.
#[derive(Default)]
pub(super) struct Registers {
    written: HashMap<u32, u32>,
    alu: Alu,
    /// Whether `MI_SET_PREDICATE` has turned the commands off.
    pub is_skipping: bool,
}

#[derive(Default)]
struct Alu {
    sources: [u64; 2],
    accumulator: u64,
    carry: bool,
}

/// The register that a dword names. With `relative_bit` set, it counts from its engine's base.
fn named(fields: Fields, dword: usize, relative_bit: u32) -> u32 {
    fields.offset(dword, 2..=22) + if fields.flag(0, relative_bit) { ENGINE_BASES[0] } else { 0 }
}

fn canonical(register: u32) -> u32 {
    let offset = register % ENGINE_BYTES;
    if ENGINE_BASES.contains(&(register - offset)) { ENGINE_BASES[0] + offset } else { register }
}

impl Registers {
    pub fn read(&self, register: u32, now: u64) -> Result<u32, Stop> {
        let register = canonical(register);
        match self.written.get(&register) {
            _ if TIMESTAMPS.contains(&(register & !4)) => Ok((now >> (8 * (register & 4))) as u32),
            _ if INVALIDATIONS.contains(&register) => Ok(0),
            Some(&value) => Ok(value),
            None if CLEARED.iter().any(|range| range.contains(&register)) => Ok(0),
            None => Err(Stop::unimplemented(format!("the register {register:#x}"))),
        }
    }

    pub fn write(&mut self, register: u32, value: u32) {
        self.written.insert(canonical(register), value);
    }

    fn dword(&self, register: u32) -> u32 {
        self.written.get(&register).copied().unwrap_or(0)
    }

    fn qword(&self, register: u32) -> u64 {
        Fields(&[self.dword(register), self.dword(register + 4)]).qword(0)
    }

    fn set_qword(&mut self, register: u32, value: u64) {
        self.written.extend([(register, value as u32), (register + 4, (value >> 32) as u32)]);
    }

    pub fn general(&self, number: u32) -> u64 {
        self.qword(GENERAL.start + 8 * number)
    }

    pub fn set_general(&mut self, number: u32, value: u64) {
        self.set_qword(GENERAL.start + 8 * number, value);
    }

    pub fn predicate(&self) -> bool {
        self.dword(PREDICATE) & 1 != 0
    }

    pub fn batch_predicate(&self) -> bool {
        self.dword(BATCH_PREDICATE) & 1 != 0
    }

    pub fn group_counts(&self) -> [u32; 3] {
        GROUP_COUNTS.map(|register| self.dword(register))
    }

    pub fn count_invocations(&mut self, more: u64) {
        self.set_qword(INVOCATIONS, self.qword(INVOCATIONS).wrapping_add(more));
    }

    pub fn load_immediate(&mut self, fields: Fields) {
        for dword in (1..fields.0.len()).step_by(2) {
            self.write(named(fields, dword, 19), fields.dword(dword + 1));
        }
    }

    pub fn load(&mut self, fields: Fields, space: &AddressSpace) -> Result<(), Stop> {
        space.read(fields.address(2, 4)).map(|value| self.write(named(fields, 1, 19), value))
    }

    pub fn copy(&mut self, fields: Fields, now: u64) -> Result<(), Stop> {
        self.read(named(fields, 1, 18), now).map(|value| self.write(named(fields, 2, 19), value))
    }

    pub fn store(&self, fields: Fields, space: &AddressSpace, now: u64) -> Result<(), Stop> {
        if fields.flag(0, 21) && !self.predicate() {
            return Ok(());
        }
        space.write(fields.address(2, 4), self.read(named(fields, 1, 19), now)?)
    }

    /// `MI_PREDICATE`.
    pub fn compare(&mut self, fields: Fields) -> Result<(), Stop> {
        let [first, second] = PREDICATE_SOURCES.map(|register| self.qword(register));
        let (old, compared) = match fields.bits(0, 0..=1) {
            3 => return Err(Stop::unimplemented("comparing differences")),
            operation => (self.predicate(), [true, false, first == second][operation as usize]),
        };
        let combined = [compared, old & compared, old | compared, old ^ compared];
        let combined = combined[fields.bits(0, 3..=4) as usize];
        self.write(
            PREDICATE,
            [old, old, combined, !combined][fields.bits(0, 6..=7) as usize].into(),
        );
        Ok(())
    }

    pub fn set_skipping(&mut self, fields: Fields) -> Result<(), Stop> {
        let second = self.dword(SECOND_PREDICATE) & 1 != 0;
        self.is_skipping = match fields.bits(0, 0..=3) {
            0 => false,
            1 => !second,
            2 => second,
            3 => !self.predicate(),
            4 => self.predicate(),
            15 => true,
            _ => return Err(Stop::unimplemented("a predicate on slices")),
        };
        Ok(())
    }

    /// `MI_MATH`.
    pub fn calculate(&mut self, fields: Fields, space: &AddressSpace) -> Result<(), Stop> {
        const INVERTED: u32 = 0x400;
        for dword in 1..fields.0.len() {
            let [opcode, target, source] =
                [20..=31, 10..=19, 0..=9].map(|bits| fields.bits(dword, bits));
            let inversion = if opcode & INVERTED == 0 { 0 } else { u64::MAX };
            let [a, b] = self.alu.sources;
            let shift = b.min(64) as u32;
            let (value, carry) = match opcode & !INVERTED {
                // NOOP and the fences.
                0x000..=0x002 => continue,
                0x100 => a.overflowing_add(b),
                0x101 => a.overflowing_sub(b),
                0x102 => (a & b, false),
                0x103 => (a | b, false),
                0x104 => (a ^ b, false),
                0x105 => (a.unbounded_shl(shift), false),
                0x106 => (a.unbounded_shr(shift), false),
                0x107 => (a.cast_signed().unbounded_shr(shift).cast_unsigned(), false),
                // STOREIND.
                0x181 => {
                    space.write(self.operand(target)?, self.operand(source)?)?;
                    continue;
                }
                // LOAD and STORE, then LOAD0 and LOADIND.
                moving => {
                    let value = match moving {
                        0x080 | 0x180 => self.operand(source)?,
                        0x081 => 0,
                        0x082 => space.read(self.operand(source)?)?,
                        _ => return Err(Stop::unimplemented(format!("the operation {opcode:#x}"))),
                    };
                    self.set_operand(target, value ^ inversion)?;
                    continue;
                }
            };
            (self.alu.accumulator, self.alu.carry) = (value, carry);
        }
        Ok(())
    }

    /// A flag reads as all ones or all zeros.
    fn operand(&self, operand: u32) -> Result<u64, Stop> {
        let spread = |flag| u64::from(flag).wrapping_neg();
        Ok(match operand {
            0..16 => self.general(operand),
            0x20 | 0x21 => self.alu.sources[operand as usize & 1],
            0x31 => self.alu.accumulator,
            0x32 => spread(self.alu.accumulator == 0),
            0x33 => spread(self.alu.carry),
            _ => return Err(Stop::unimplemented(format!("the operand {operand:#x}"))),
        })
    }

    fn set_operand(&mut self, operand: u32, value: u64) -> Result<(), Stop> {
        match operand {
            0..16 => self.set_general(operand, value),
            0x20 | 0x21 => self.alu.sources[operand as usize & 1] = value,
            _ => return Err(Stop::unimplemented(format!("writing the operand {operand:#x}"))),
        }
        Ok(())
    }
}
