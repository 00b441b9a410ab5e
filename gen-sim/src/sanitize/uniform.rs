//! The race that Intel's compiler settles by itself.
//!
//! When every lane stores its own value at one address, it finds the first live lane with `fbl`,
//! fetches that lane's value through a0, and sends one scalar store. The others' values are still in
//! the register that it picked from.

use gen_isa::{Arf, Grf, Instruction, Opcode, Place, Source};

use crate::eu::Thread;
use crate::eu::channels::set_bits;
use crate::eu::computation::Computation;

/// The scheduler may put this many other instructions between two of the idiom's.
const REACH: usize = 64;

/// The values that a `mov` picks the first live one of.
#[derive(Clone, Copy)]
pub(super) struct Candidates {
    /// The first one's distance from the start of the general registers, and from one to the next.
    start: u32,
    pitch: u32,
    bytes: u32,
}

/// The latest scalar instruction that writes a place: the code before it, its opcode and its sources.
fn definition(code: &[Instruction], place: Place) -> Option<(&[Instruction], Opcode, &[Source])> {
    let mut earlier = code.iter().enumerate().rev().take(REACH);
    earlier.find_map(|(index, instruction)| {
        let found =
            Computation::of(instruction).filter(|found| found.destination.place == place)?;
        Some((&code[..index], instruction.opcode, found.sources))
    })
}

impl Candidates {
    /// Those of the last instruction of `code`, if it ends the idiom.
    pub fn of(code: &[Instruction]) -> Option<Self> {
        use Source::{Immediate, Register};
        let (pick, code) = code.split_last().filter(|(pick, _)| pick.channels.size == 1)?;
        let &[Register { place: Place::Indirect { entry, offset }, ty, .. }] =
            Computation::of(pick)?.sources
        else {
            return None;
        };
        let a0 = Place::Arf { register: Arf::Address, byte: entry.checked_mul(2)? };
        let (code, Opcode::Add, &[Register { place, .. }, Immediate { bits: base, .. }]) =
            definition(code, a0)?
        else {
            return None;
        };
        let (code, place, shift) = match definition(code, place)? {
            (
                code,
                Opcode::Shl,
                &[Register { place, .. }, Immediate { bits: shift @ 0..4, .. }],
            ) => (code, place, shift),
            _ => (code, place, 0),
        };
        let start = (base as u16).wrapping_add_signed(offset).into();
        (definition(code, place)?.1 == Opcode::Fbl).then_some(Self {
            start,
            pitch: 1 << shift,
            bytes: ty.bytes(),
        })
    }

    /// The first live channel, and one whose value differs.
    pub fn rivals(self, thread: &Thread) -> Option<[u32; 2]> {
        let end = self.start + thread.active().checked_ilog2()? * self.pitch + self.bytes;
        let layout = thread.registers.layout;
        let first = layout.grfs(Grf(0), end.div_ceil(layout.isa.grf_bytes())).ok()? + self.start;
        let value =
            |channel: u32| thread.registers.read_element(first + channel * self.pitch, self.bytes);
        let winner = thread.active().trailing_zeros();
        let rival = set_bits(thread.active()).find(|&channel| value(channel) != value(winner))?;
        Some([winner, rival])
    }
}
