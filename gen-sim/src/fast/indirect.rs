//! The routine that moves elements to or from registers that a0 names.

use std::marker::PhantomData;

use super::operations::Integer;
use super::{General, Routine, Step};
use crate::eu::channels::set_bits;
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
        let (grfs, entries) = (registers.layout.all_grfs(), registers.read::<[u16; 32]>(entry));
        let places = |lane: u32| {
            let base = entries[if step.special { lane as usize % 32 } else { 0 }];
            let indirect = grfs.start + u32::from(base.wrapping_add(offset as u16)) + lane * pitch;
            (indirect, step.destination + lane * u32::from(step.inset))
        };
        // Every lane reads before any writes.
        let mut values = [T::cut(0); 32];
        for lane in set_bits(enabled) {
            let (indirect, direct) = places(lane);
            if indirect + size_of::<T>() as u32 > grfs.end {
                return General::run(step, thread, group);
            }
            values[lane as usize % 32] = registers.read(if STORE { direct } else { indirect });
        }
        for lane in set_bits(enabled) {
            let (indirect, direct) = places(lane);
            registers.write(if STORE { indirect } else { direct }, values[lane as usize % 32]);
        }
        Ok(())
    }
}
