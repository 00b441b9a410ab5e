//! What a message touches: cache lines, or banks of local memory.

use std::ops::Range;

use arrayvec::ArrayVec;
use gen_isa::Surface;

use super::cache::{LINE_BYTES, Line};
use super::parameters::MAX_LOCAL_BANKS;
use crate::eu::Bindings;
use crate::eu::Thread;
use crate::eu::envelope::Transfer;
use crate::{Memory, Operation};

/// A cache line that a message touches, and whether it is a store to only a part of it.
#[derive(Clone, Copy)]
pub(super) struct Touch(u64);

impl Touch {
    const PARTIAL: u64 = 1 << 63;

    pub fn line(self) -> Line {
        Line(self.0 & !Self::PARTIAL)
    }

    pub fn is_partial(self) -> bool {
        self.0 & Self::PARTIAL != 0
    }

    /// The same for a hardware thread whose own memory starts `lines` further on.
    #[inline]
    pub fn for_thread_at(self, lines: u64) -> Self {
        if self.line().0 >= Line::THREAD_OWN.0 { Self(self.0 + lines) } else { self }
    }
}

/// Turns the bytes of one message after another into cache lines.
#[derive(Default)]
pub(super) struct Coalescer {
    /// For each line of the message, a mask of its bytes that take part.
    masks: Vec<u64>,
}

impl Coalescer {
    /// Appends the lines of some bytes, each once. An atomic has one for every lane: they take turns.
    #[inline]
    pub fn add(
        &mut self,
        operation: Operation,
        has_gaps: bool,
        pieces: impl Iterator<Item = (u64, u32)>,
        lines: &mut Vec<Touch>,
    ) {
        let (start, merges) = (lines.len(), operation != Operation::Atomic);
        self.masks.clear();
        let mut run = 0..0;
        for (address, bytes) in pieces {
            let end = address.saturating_add(bytes.into());
            if merges && run.start <= address && address <= run.end {
                run.end = run.end.max(end);
            } else {
                self.add_run(std::mem::replace(&mut run, address..end), merges, lines);
            }
        }
        self.add_run(run, merges, lines);
        if operation == Operation::Write {
            for (touch, &mask) in lines[start..].iter_mut().zip(&self.masks) {
                touch.0 |= if has_gaps || mask != u64::MAX { Touch::PARTIAL } else { 0 };
            }
        }
    }

    #[inline]
    fn add_run(&mut self, mut run: Range<u64>, merges: bool, lines: &mut Vec<Touch>) {
        let start = lines.len() - self.masks.len();
        while run.start < run.end {
            let (line, byte) = (run.start / LINE_BYTES, run.start % LINE_BYTES);
            let bytes = (run.end - run.start).min(LINE_BYTES - byte);
            let mask = u64::MAX >> (LINE_BYTES - bytes) << byte;
            run.start += bytes;
            match lines[start..].iter().rposition(|seen| merges && seen.0 == line) {
                Some(seen) => self.masks[seen] |= mask,
                None => {
                    lines.push(Touch(line));
                    self.masks.push(mask);
                }
            }
        }
    }
}

/// The bytes that a message names. They have not been checked, and may be anywhere.
pub(super) struct Footprint {
    pub surface: Surface,
    operation: Operation,
    /// One for each enabled lane, or one for a block.
    addresses: ArrayVec<u64, 32>,
    /// From an address to the end of its last element.
    bytes: u32,
    /// Bit `d` is set if dword `d` from each address takes part.
    dwords: u64,
}

impl Footprint {
    /// The footprint of a message that is about to be sent for some channels.
    #[inline(always)]
    pub fn of(transfer: Transfer, thread: &Thread, enabled: u32) -> Self {
        let (op, bytes) = (transfer.op, transfer.op.shape.reach());
        let mut addresses = ArrayVec::new();
        transfer
            .each_address(&thread.registers, transfer.lanes(enabled), |_, at| addresses.push(at));
        Self {
            surface: transfer.surface(&thread.registers),
            operation: op.access.into(),
            addresses,
            bytes,
            dwords: match op.shape.element_bytes {
                4 => op.shape.elements,
                _ => u64::MAX >> (64 - bytes.div_ceil(4).min(64)),
            },
        }
    }

    /// The cycles that it takes in local memory: the most accesses that fall to one bank.
    ///
    /// Lanes that read one address share an access. Lanes that write it do not.
    pub fn bank_cycles(&self, banks: u32) -> u32 {
        let bank = |dword: u64| (dword & u64::from(banks - 1)) as usize % MAX_LOCAL_BANKS;
        let is_shared = self.operation == Operation::Read;
        let mut accesses = [0u16; MAX_LOCAL_BANKS];
        let mut most = 1;
        let mut previous = u64::MAX;
        for (lane, address) in self.addresses.iter().enumerate() {
            let first = address / 4;
            // The search is needed only if the lane's bank is in use, and its neighbour differs.
            let is_repeat = first == previous
                || accesses[bank(first + u64::from(self.dwords.trailing_zeros()))] > 0
                    && self.addresses[..lane].iter().any(|other| other / 4 == first);
            previous = first;
            if is_shared && is_repeat {
                continue;
            }
            let mut dwords = self.dwords;
            while dwords != 0 {
                let count = &mut accesses[bank(first + u64::from(dwords.trailing_zeros()))];
                *count += 1;
                most = most.max(*count);
                dwords &= dwords - 1;
            }
        }
        most.into()
    }

    /// Each of its addresses in the space of `map`, and the bytes from there.
    #[inline]
    pub fn pieces(&self, map: &AddressMap, thread: &Thread) -> impl Iterator<Item = (u64, u32)> {
        self.addresses.iter().map(|&at| (map.locate(self.surface, at, thread), self.bytes))
    }
}

/// Puts every surface in one space of addresses, so that a buffer has one place in the caches.
pub(super) struct AddressMap<'a> {
    /// By binding table index.
    surfaces: [u64; 256],
    bindings: &'a Bindings<'a>,
    scratch_bytes: u64,
    private_bytes: u64,
}

impl<'a> AddressMap<'a> {
    pub fn new(bindings: &'a Bindings) -> Self {
        let dispatch = bindings.dispatch;
        let mut surfaces = [0; 256];
        for (address, window) in surfaces.iter_mut().zip(&bindings.surfaces) {
            *address = window.buffer_address;
        }
        let scratch_bytes = u64::from(dispatch.scratch_bytes).next_multiple_of(LINE_BYTES);
        Self { surfaces, bindings, scratch_bytes, private_bytes: dispatch.private_bytes.into() }
    }

    /// The lines that each hardware thread has to itself: its scratch, then its private memory.
    pub fn lines_per_thread(&self) -> u64 {
        (self.scratch_bytes + self.private_bytes).div_ceil(LINE_BYTES)
    }

    #[inline]
    pub fn locate(&self, surface: Surface, address: u64, thread: &Thread) -> u64 {
        let own = |offset: u64| (Line::THREAD_OWN.0 * LINE_BYTES).wrapping_add(offset);
        match surface {
            Surface::Bound(index) => self.surfaces[usize::from(index)].wrapping_add(address),
            Surface::Bindless(entry) => {
                let window = self.bindings.bindless(entry, address);
                window.buffer_address.wrapping_add(window.offset(address))
            }
            Surface::Scratch(_) => own(address),
            Surface::Stateless32 if address < thread.scratch_base.into() => {
                Memory::INDIRECT_DATA + address
            }
            Surface::Stateless32 => own(address.wrapping_sub(thread.scratch_base.into())),
            Surface::Local | Surface::Stateless64 => {
                let private = Memory::PRIVATE_BASE + u64::from(thread.index) * self.private_bytes;
                match address.wrapping_sub(private) {
                    offset if offset < self.private_bytes => own(self.scratch_bytes + offset),
                    _ => address & self.bindings.memory.address_bits(),
                }
            }
        }
    }
}
