//! The commands that store a number or two.

use super::{Fields, Registers};
use crate::memory::AddressSpace;
use crate::stop::Stop;

/// The post-sync operations, which several commands share.
pub(super) const WRITE_IMMEDIATE: u32 = 1;
pub(super) const WRITE_TIMESTAMP: u32 = 3;

pub(super) fn immediate(fields: Fields, space: &AddressSpace) -> Result<(), Stop> {
    space.write_bytes(fields.address(1, 4), bytemuck::cast_slice(fields.from(3).0))
}

pub(super) fn copy(fields: Fields, space: &AddressSpace) -> Result<(), Stop> {
    space.write(fields.address(1, 4), space.read::<u32>(fields.address(3, 4))?)
}

/// The host does not change a number that it has the GPU count in, so a read and a write will do.
pub(super) fn atomic(
    fields: Fields,
    space: &AddressSpace,
    registers: &mut Registers,
) -> Result<(), Stop> {
    let (address, opcode) = (fields.address(1, 4), fields.bits(0, 8..=15));
    let unknown = || Stop::unimplemented(format!("the operation {opcode:#x}"));
    let bytes = *[4, 8].get(fields.bits(0, 19..=20) as usize).ok_or_else(unknown)?;
    let mut old = [0; 8];
    space.read_into(address, &mut old[..bytes])?;
    let operand = match fields.flag(0, 18) {
        true => Fields(&[fields.dword(3), fields.dword(5)]).qword(0),
        false => registers.general(0),
    };
    let (old, operand) = (u64::from_le_bytes(old), operand & u64::MAX >> (64 - 8 * bytes));
    let new = match opcode & !0x20 {
        0x1 => old & operand,
        0x2 => old | operand,
        0x3 => old ^ operand,
        0x4 => operand,
        0x5 => old.wrapping_add(1),
        0x6 => old.wrapping_sub(1),
        0x7 => old.wrapping_add(operand),
        0x8 => old.wrapping_sub(operand),
        0x9 => operand.wrapping_sub(old),
        0xC => old.max(operand),
        0xD => old.min(operand),
        _ => return Err(unknown()),
    };
    if fields.flag(0, 16) {
        registers.set_general(4, old);
    }
    space.write_bytes(address, &new.to_le_bytes()[..bytes])
}

pub(super) fn flush(fields: Fields, space: &AddressSpace, now: u64) -> Result<(), Stop> {
    match (fields.bits(0, 14..=15), fields.address(1, 8)) {
        (WRITE_IMMEDIATE | WRITE_TIMESTAMP, _) if fields.flag(0, 21) => Err(status_page()),
        (WRITE_IMMEDIATE, address) => {
            space.write_bytes(address, bytemuck::cast_slice(fields.from(3).0))
        }
        (WRITE_TIMESTAMP, address) => space.write(address, now),
        _ => Ok(()),
    }
}

pub(super) fn pipe_control(
    fields: Fields,
    space: &AddressSpace,
    registers: &mut Registers,
    now: u64,
) -> Result<(), Stop> {
    if fields.flag(1, 23) {
        registers.write(fields.dword(2), fields.dword(4));
        return Ok(());
    }
    let value = match fields.bits(1, 14..=15) {
        0 => return Ok(()),
        _ if fields.flag(1, 21) => return Err(status_page()),
        WRITE_IMMEDIATE => fields.qword(4),
        WRITE_TIMESTAMP => now,
        // The pixels that passed the depth test. None is ever drawn.
        _ => 0,
    };
    space.write(fields.address(2, 4), value)
}

fn status_page() -> Stop {
    Stop::unimplemented("a store to the status page")
}
