//! The routines that send messages. They find one window for a whole message, and check all its
//! lanes at once. `W` is the element in memory, `A` the address, and `S` the slot in a register.
//! The sources are the addresses, the data, and an offset for each address.

use std::marker::PhantomData;
use std::sync::atomic::AtomicU32;

use arrayvec::ArrayVec;

use super::micro::{Layout, Message, Micro};
use super::operations::Integer;
use super::vector::{blend, lanes, store};
use super::{General, Routine, Step};
use crate::eu::atomic::atomic;
use crate::eu::channels::{low_bits, set_bits};
use crate::eu::reach::Miss;
use crate::eu::start::{SCRATCH_ADDRESS_BITS, SCRATCH_DWORD};
use crate::eu::window::Request;
use crate::eu::{Group, Thread};
use crate::fault::{Operation, Trap};
use crate::memory::{Cells, Word};

/// The words that a message reaches, and each lane's index in them. Disabled lanes have index 0.
struct Targets<'a, W, A, const N: usize> {
    words: &'a [W],
    indices: [A; N],
    shared: bool,
}

impl<'a, W: Word, A: Integer + Ord, const N: usize> Targets<'a, W, A, N> {
    /// Finds them, if every enabled lane has `reach` aligned words in the first one's window.
    #[inline(always)]
    fn find(
        step: &Step,
        thread: &'a Thread,
        group: &'a Group,
        enabled: u32,
        reach: usize,
        operation: Operation,
    ) -> Option<Self> {
        let addresses: [A; N] = thread.registers.read(step.sources[0]);
        let first = address::<A>(step, thread, enabled.trailing_zeros());
        let window = group.window(thread, step.surface(thread), first);
        let words = window.cells.words::<W>().filter(|_| window.is_open_to(operation))?;
        let last = words.len().checked_sub(reach)?;

        let (bits, base) = (A::cut(window.address_bits), A::cut(window.base));
        let back = negated_offset::<A>(step);
        let offsets = lanes(|lane| (addresses[lane].wrapping_sub(back) & bits).wrapping_sub(base));
        let offsets: [A; N] = blend(enabled, offsets, [A::cut(0); N]);
        let indices: [A; N] = lanes(|lane| offsets[lane] >> size_of::<W>().ilog2() as u8);
        let (mut any_bits, mut highest) = (base, A::cut(0));
        for lane in 0..N {
            any_bits = any_bits | offsets[lane];
            highest = highest.max(indices[lane]);
        }
        let fits = any_bits.widen().is_multiple_of(size_of::<W>() as u64)
            && highest.widen() <= last as u64;
        fits.then_some(Self { words, indices, shared: window.shared })
    }

    /// The words of all lanes, if each has the one after its neighbour's. Most messages are so.
    #[inline(always)]
    fn in_a_row(&self) -> Option<&'a [W; N]> {
        let first = self.indices[0];
        let strays = (0..N).fold(A::cut(0), |bits, lane| {
            bits | self.indices[lane].wrapping_sub(A::cut(lane as u64)) ^ first
        });
        self.words[first.widen() as usize..].first_chunk().filter(|_| strays == A::cut(0))
    }

    /// One element from each lane's address, with `padding` above it.
    #[inline(always)]
    fn gather<S: Integer>(&self, element: u32, padding: u64) -> [S; N] {
        let mut values = [S::cut(0); N];
        for (lane, value) in values.iter_mut().enumerate() {
            *value = S::cut(self.word(lane, element).read() | padding);
        }
        values
    }

    #[inline(always)]
    fn word(&self, lane: usize, element: u32) -> &'a W {
        &self.words[self.indices[lane].widen() as usize + element as usize]
    }
}

/// The address of a lane.
#[inline(always)]
fn address<A: Integer>(step: &Step, thread: &Thread, lane: u32) -> u64 {
    let given: A = thread.registers.read(step.sources[0] + lane * size_of::<A>() as u32);
    given.wrapping_sub(negated_offset(step)).widen()
}

#[inline(always)]
fn negated_offset<A: Integer>(step: &Step) -> A {
    A::cut(-i64::from(step.sources[2].cast_signed()) as u64)
}

/// Words from a lane's address to the end of its last element.
#[inline(always)]
fn reach(elements: u32) -> usize {
    (u32::BITS - elements.leading_zeros()) as usize
}

impl Message {
    /// What its step is about to ask for. Some lane must be enabled.
    pub fn miss(self, step: &Step, thread: &Thread) -> Miss {
        let (lane, words) = match self.layout {
            Layout::PerLane => (step.enabled(thread).trailing_zeros(), reach(step.elements.into())),
            Layout::Block | Layout::HeaderBlock => (0, step.elements.into()),
        };
        let address = if self.address_bytes == 8 { address::<u64> } else { address::<u32> };
        Miss {
            site: step.site as usize,
            surface: step.surface(thread),
            handle: step.handle_address().map_or(0, |dword| thread.registers.read(dword)),
            address: address(step, thread, lane),
            operation: self.operation,
            word_bytes: self.word_bytes as usize,
            words,
        }
    }
}

/// Reads memory. If it is `special`, it clears the rest of each slot.
pub(super) struct Gather<W, A, S, const N: usize>(PhantomData<(W, A, S)>);

impl<W: Word, A: Integer + Ord, S: Integer, const N: usize> Routine for Gather<W, A, S, N> {
    const MICRO: Option<Micro> = Message::of::<W, A>(Operation::Read, Layout::PerLane, N);

    #[inline(always)]
    fn run(step: &Step, thread: &mut Thread, group: &mut Group) -> Result<(), Trap> {
        let (enabled, elements) = (step.enabled(thread), step.elements.into());
        if enabled == 0 {
            return Ok(());
        }
        let Some(targets) = Targets::<W, A, N>::find(
            step,
            thread,
            group,
            enabled,
            reach(elements),
            Operation::Read,
        ) else {
            return General::run(step, thread, group);
        };
        let undefined = thread.padding(size_of::<W>() as u32, step.special);

        if elements == 1 {
            let block: [S; N] = match targets.in_a_row() {
                Some(words) => lanes(|lane| S::cut(words[lane].read() | undefined)),
                None => targets.gather(0, undefined),
            };
            store(&mut thread.registers, step.destination, enabled, block);
            return Ok(());
        }
        let mut blocks = ArrayVec::<_, 8>::new();
        for element in set_bits(elements) {
            blocks.push(targets.gather::<S>(element, undefined));
        }
        for (index, &block) in (0..).zip(&blocks) {
            let address = step.destination + index * size_of::<[S; N]>() as u32;
            store(&mut thread.registers, address, enabled, block);
        }
        Ok(())
    }
}

/// Writes memory.
pub(super) struct Scatter<W, A, S, const N: usize>(PhantomData<(W, A, S)>);

impl<W: Word, A: Integer + Ord, S: Integer, const N: usize> Routine for Scatter<W, A, S, N> {
    const MICRO: Option<Micro> = Message::of::<W, A>(Operation::Write, Layout::PerLane, N);

    #[inline(always)]
    fn run(step: &Step, thread: &mut Thread, group: &mut Group) -> Result<(), Trap> {
        let (enabled, data, elements) =
            (step.enabled(thread), step.sources[1], step.elements.into());
        if enabled == 0 {
            return Ok(());
        }
        let Some(targets) = Targets::<W, A, N>::find(
            step,
            thread,
            group,
            enabled,
            reach(elements),
            Operation::Write,
        ) else {
            return General::run(step, thread, group);
        };
        if elements == 1 {
            let values: [S; N] = thread.registers.read(data);
            if let Some(words) = targets.in_a_row().filter(|_| enabled == low_bits(N as u32)) {
                words.iter().zip(values).for_each(|(word, value)| word.write(value.widen()));
                return Ok(());
            }
            for lane in set_bits(enabled).map(|lane| lane as usize % N) {
                targets.word(lane, 0).write(values[lane].widen());
            }
            return Ok(());
        }
        for lane in set_bits(enabled) {
            for (block, element) in (0..).zip(set_bits(elements)) {
                let value: S =
                    thread.registers.read(data + (block * N as u32 + lane) * size_of::<S>() as u32);
                targets.word(lane as usize, element).write(value.widen());
            }
        }
        Ok(())
    }
}

/// Changes memory. It reads two operands, however many it takes.
pub(super) struct Atomic<W, A, S, const N: usize>(PhantomData<(W, A, S)>);

impl<W: Word, A: Integer + Ord, S: Integer, const N: usize> Routine for Atomic<W, A, S, N> {
    #[inline(always)]
    fn run(step: &Step, thread: &mut Thread, group: &mut Group) -> Result<(), Trap> {
        let enabled = step.enabled(thread);
        if enabled == 0 {
            return Ok(());
        }
        let Some(targets) =
            Targets::<W, A, N>::find(step, thread, group, enabled, 1, Operation::Atomic)
        else {
            return General::run(step, thread, group);
        };
        let first: [S; N] = thread.registers.read(step.sources[1]);
        let second: [S; N] = thread
            .registers
            .read(step.sources[1] + size_of::<[S; N]>() as u32 * u32::from(step.atomic.compares()));
        let mut responses = [S::cut(0); N];
        for lane in set_bits(enabled).map(|lane| lane as usize % N) {
            let operands = [first[lane].widen(), second[lane].widen()];
            responses[lane] =
                S::cut(atomic(targets.word(lane, 0), targets.shared, step.atomic, operands));
        }
        store(&mut thread.registers, step.destination, enabled, responses);
        Ok(())
    }
}

/// Moves a block of dwords to or from the registers at the destination, whichever lanes run. The
/// second source is a mask of the address bits that must be zero. It is `special` if it spills or fills.
pub(super) struct Block<A, const STORE: bool>(PhantomData<A>);

impl<A: Integer, const STORE: bool> Routine for Block<A, STORE> {
    const MICRO: Option<Micro> = Message::of::<u32, A>(
        if STORE { Operation::Write } else { Operation::Read },
        Layout::Block,
        1,
    );

    #[inline(always)]
    fn run(step: &Step, thread: &mut Thread, group: &mut Group) -> Result<(), Trap> {
        move_block::<STORE>(step, thread, group, address::<A>(step, thread, 0))
    }
}

/// A [`Block`] whose address counts units of `inset` bytes.
pub(super) struct ScaledBlock<const STORE: bool>;

impl<const STORE: bool> Routine for ScaledBlock<STORE> {
    #[inline(always)]
    fn run(step: &Step, thread: &mut Thread, group: &mut Group) -> Result<(), Trap> {
        let address = address::<u32>(step, thread, 0) * u64::from(step.inset);
        move_block::<STORE>(step, thread, group, address)
    }
}

#[inline(always)]
fn move_block<const STORE: bool>(
    step: &Step,
    thread: &mut Thread,
    group: &mut Group,
    address: u64,
) -> Result<(), Trap> {
    if step.enabled(thread) == 0 {
        return Ok(());
    }
    let dwords = usize::from(step.elements);
    let window = group.window(thread, step.surface(thread), address);
    let is_sound = window.is_open_to(if STORE { Operation::Write } else { Operation::Read })
        && address & u64::from(step.sources[1]) == 0;
    let cells = usize::try_from(window.offset(address))
        .ok()
        .and_then(|at| window.cells.get(at, 4 * dwords));
    let Some(words) = cells.and_then(Cells::words::<AtomicU32>).filter(|_| is_sound) else {
        return General::run(step, thread, group);
    };
    if STORE {
        let values = thread.registers.slice(step.destination, 4 * dwords).as_chunks().0;
        words
            .iter()
            .zip(values)
            .for_each(|(word, &value)| word.write(u32::from_le_bytes(value).into()));
    } else {
        let values: ArrayVec<u32, { Request::MAX_BYTES / 4 }> =
            words.iter().map(|word| word.read() as u32).collect();
        thread
            .registers
            .slice_mut(step.destination, 4 * dwords)
            .copy_from_slice(bytemuck::cast_slice(&values));
    }
    group.statistics.scratch_messages += u64::from(step.special);
    Ok(())
}

/// The bytes from the address in a header to its base.
pub(super) const HEADER_BASE: u32 = 4 * (SCRATCH_DWORD - 2);

/// A [`Block`] read whose header names a base, if that is zero. Its address is the header's third dword.
pub(super) struct HeaderBlock;

impl Routine for HeaderBlock {
    const MICRO: Option<Micro> = Message::of::<u32, u32>(Operation::Read, Layout::HeaderBlock, 1);

    #[inline(always)]
    fn run(step: &Step, thread: &mut Thread, group: &mut Group) -> Result<(), Trap> {
        match thread.registers.read::<u32>(step.sources[0] + HEADER_BASE) {
            0 => Block::<u32, false>::run(step, thread, group),
            _ => General::run(step, thread, group),
        }
    }
}

/// What a spill or a fill moves at once: eight dwords.
pub(super) const SCRATCH_VECTOR: u32 = size_of::<[u32; 8]>() as u32;

/// Spills or fills the registers at the destination. The sources are the header, the
/// offset in bytes, and the number of vectors that the mask covers before it repeats, if it counts.
pub(super) struct Scratch<const SPILL: bool>;

impl<const SPILL: bool> Routine for Scratch<SPILL> {
    #[inline(always)]
    fn run(step: &Step, thread: &mut Thread, group: &mut Group) -> Result<(), Trap> {
        let (enabled, [header, offset, period]) = (step.enabled(thread), step.sources);
        if enabled == 0 {
            return Ok(());
        }
        let base = thread.registers.read::<u32>(header + 4 * SCRATCH_DWORD) & SCRATCH_ADDRESS_BITS;
        let range = offset as usize..(offset + 4 * u32::from(step.elements)) as usize;
        let Some(block) =
            thread.scratch.bytes_mut().get_mut(range).filter(|_| base == thread.scratch_base)
        else {
            return General::run(step, thread, group);
        };
        group.statistics.scratch_messages += 1;
        for (vector, saved) in (0..).zip(block.as_chunks_mut::<{ SCRATCH_VECTOR as usize }>().0) {
            let mask =
                if period == 0 { u32::MAX } else { enabled >> (8 * (vector & (period - 1))) };
            let address = step.destination + vector * SCRATCH_VECTOR;
            let old: [u32; 8] = bytemuck::cast(*saved);
            if SPILL {
                *saved = bytemuck::cast(blend(mask, thread.registers.read(address), old));
            } else {
                store(&mut thread.registers, address, mask, old);
            }
        }
        Ok(())
    }
}

/// Signals the barrier. The first source is the dword that describes that.
pub(super) struct Arrive;

impl Routine for Arrive {
    #[inline(always)]
    fn run(step: &Step, thread: &mut Thread, group: &mut Group) -> Result<(), Trap> {
        thread.ip = step.label;
        if step.enabled(thread) == 0 { Ok(()) } else { thread.arrive(group, step.sources[0]) }
    }
}

/// The first two sources are the start and the end of its response.
pub(super) struct Fence;

impl Routine for Fence {
    #[inline(always)]
    fn run(step: &Step, thread: &mut Thread, _: &mut Group) -> Result<(), Trap> {
        if step.enabled(thread) != 0 {
            thread.fence(step.sources[0] as usize..step.sources[1] as usize);
        }
        Ok(())
    }
}
