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
