//! The routine that moves elements to or from registers that a0 names.

use std::marker::PhantomData;

use arrayvec::ArrayVec;

use super::operations::Integer;
use super::{General, Routine, Step};
use crate::eu::channels::set_bits;
use crate::eu::registers::Registers;
use crate::eu::{Group, Thread};
use crate::fault::Trap;

/// Loads or `STORE`s elements `T`. The direct operand is at the destination, with lanes `inset` bytes
/// apart. The sources are the indirect one's entry of a0, its offset, and the bytes between its lanes.
/// If the step is `special`, each lane has its own entry.
pub(super) struct Indirect<T, const STORE: bool>(PhantomData<T>);

impl<T: Integer, const STORE: bool> Routine for Indirect<T, STORE> {
    #[inline(always)]
    fn run(step: &Step, thread: &mut Thread, group: &mut Group) -> Result<(), Trap> {
        let (enabled, [entry, offset, pitch]) = (step.enabled(thread), step.sources);
        let registers = &mut thread.registers;
        let grfs = registers.layout.all_grfs();
        // Where a lane reads and where it writes, unless that is past the last register.
        let places = |registers: &Registers, lane: u32| {
            let base: u16 = registers.read(entry + if step.special { 2 * lane } else { 0 });
            let indirect = grfs.start + u32::from(base.wrapping_add(offset as u16)) + lane * pitch;
            let direct = step.destination + lane * u32::from(step.inset);
            (indirect + size_of::<T>() as u32 <= grfs.end).then_some(if STORE {
                (direct, indirect)
            } else {
                (indirect, direct)
            })
        };
        let (size, count) = (size_of::<T>() as u32, enabled.count_ones());
        let is_packed = u32::from(step.inset) == size && matches!(enabled, 0xFF | 0xFFFF);
        if is_packed && !step.special && pitch == size && places(registers, count - 1).is_some() {
            let (from, to) = places(registers, 0).expect("it lies before the last lane");
            match count {
                8 => registers.write(to, registers.read::<[T; 8]>(from)),
                _ => registers.write(to, registers.read::<[T; 16]>(from)),
            }
            return Ok(());
        }
        if is_packed && step.special && !STORE {
            let is_done = match count {
                8 => gather::<T, 8>(step, registers),
                _ => gather::<T, 16>(step, registers),
            };
            return if is_done { Ok(()) } else { General::run(step, thread, group) };
        }
        // A compiler stores to an address for each lane by a move for each.
        if enabled == 1
            && let Some((from, to)) = places(registers, 0)
        {
            registers.write(to, registers.read::<T>(from));
            return Ok(());
        }
        // Every lane reads before any writes.
        let mut moves = ArrayVec::<(u32, T), 32>::new();
        for lane in set_bits(enabled) {
            let Some((from, to)) = places(registers, lane) else {
                return General::run(step, thread, group);
            };
            moves.push((to, registers.read(from)));
        }
        moves.iter().for_each(|&(to, value)| registers.write(to, value));
        Ok(())
    }
}

/// Loads `N` packed lanes, each by its own entry, unless one is past the last register.
#[inline(always)]
fn gather<T: Integer, const N: usize>(step: &Step, registers: &mut Registers) -> bool {
    let ([entry, offset, _], grfs) = (step.sources, registers.layout.all_grfs());
    let starts = registers.read::<[u16; N]>(entry).map(|base| base.wrapping_add(offset as u16));
    let file = registers.slice(grfs.start, grfs.len());
    let mut lanes = [T::zeroed(); N];
    for (lane, start) in lanes.iter_mut().zip(starts.map(usize::from)) {
        let Some(bytes) = file.get(start..start + size_of::<T>()) else { return false };
        *lane = bytemuck::pod_read_unaligned(bytes);
    }
    registers.write(step.destination, lanes);
    true
}
