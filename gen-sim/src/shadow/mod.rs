//! Which bits of a run of bytes are undefined, and where they came from.
//!
//! Nearly every byte is either defined or was never written, and one bit tells those apart. Only
//! bytes that were *given* an undefined value have more than that, in a map by dword.

mod buffers;
mod bytes;
mod taint;

use std::ops::Range;

use gen_isa::{Label, Surface};
use rustc_hash::FxHashMap;

pub use buffers::Claim;
pub(crate) use buffers::{BufferShadows, Pattern};
pub(crate) use bytes::{ByteSet, words};
pub(crate) use taint::{Cause, Taint};

/// Where an undefined value entered the kernel.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Provenance {
    /// The instruction that read it.
    pub label: Label,
    /// `None` for a register, whose address is then one in the register file.
    pub surface: Option<Surface>,
    pub address: u64,
    /// Whether an earlier launch stored it there.
    pub is_inherited: bool,
    /// Whether it has only been moved about since.
    pub is_intact: bool,
}

impl Cause for Provenance {
    fn derived(self) -> Self {
        Self { is_intact: false, ..self }
    }
}

/// The undefined bits of a value.
pub(crate) type Undefined = Taint<Provenance>;

/// What is known of a dword. `bits` counts only in its bytes that are marked as undefined.
#[derive(Clone, Copy)]
struct Detail {
    bits: [u8; 4],
    provenance: Provenance,
    /// A bit for each byte that was given an undefined value, as against never written.
    given: u8,
}

/// Bytes past its end are defined.
#[derive(Clone, Default)]
pub(crate) struct Shadow {
    /// The bytes that have any undefined bit.
    pub undefined: ByteSet,
    details: FxHashMap<usize, Detail>,
}

impl Shadow {
    /// Becomes `len` bytes that were never written.
    pub fn reset(&mut self, len: usize) {
        self.undefined.fill(len);
        self.details.clear();
    }

    #[inline]
    pub fn is_defined(&self, range: Range<usize>) -> bool {
        !self.undefined.has_any(range)
    }

    #[inline]
    pub fn define(&mut self, range: Range<usize>) {
        self.undefined.remove(range);
    }

    /// Makes bytes as if they were never written.
    pub fn undefine(&mut self, range: Range<usize>) {
        self.undefined.insert(range.clone());
        if self.details.is_empty() {
            return;
        }
        for byte in range {
            if let Some(detail) = self.details.get_mut(&(byte / 4)) {
                detail.given &= !(1 << (byte % 4));
            }
        }
    }

    /// A copy of a range, from byte 0.
    pub fn extract(&self, range: Range<usize>) -> Self {
        let mut copy = Self::default();
        copy.take_over(0, self, range);
        copy
    }

    /// The inverse of [`Self::extract`].
    pub fn insert(&mut self, range: Range<usize>, copy: &Self) {
        self.define(range.clone());
        self.take_over(range.start, copy, 0..range.len());
    }

    fn take_over(&mut self, start: usize, source: &Self, range: Range<usize>) {
        for (from, to) in range.zip(start..).filter(|&(from, _)| !source.is_defined(from..from + 1))
        {
            match source.detail(from) {
                Some(&Detail { bits, provenance, .. }) => {
                    self.scatter(
                        to..to + 1,
                        Taint { bits: bits[from % 4].into(), cause: provenance },
                    );
                }
                None => self.undefine(to..to + 1),
            }
        }
    }

    /// Whether a byte holds an undefined value that something stored there.
    pub fn was_given(&self, byte: usize) -> bool {
        !self.is_defined(byte..byte + 1) && self.detail(byte).is_some()
    }

    fn detail(&self, byte: usize) -> Option<&Detail> {
        self.details.get(&(byte / 4)).filter(|detail| detail.given >> (byte % 4) & 1 != 0)
    }

    /// The taint of up to eight bytes. If they were never written, it enters as `unwritten` says.
    #[inline]
    pub fn get(
        &self,
        range: Range<usize>,
        unwritten: impl Fn() -> Provenance,
    ) -> Option<Undefined> {
        if self.is_defined(range.clone()) { None } else { self.gather(range, &unwritten) }
    }

    fn gather(&self, range: Range<usize>, unwritten: &dyn Fn() -> Provenance) -> Option<Undefined> {
        let (mut bits, mut provenance) = ([0; 8], None);
        for (byte, bits) in
            range.zip(&mut bits).filter(|&(byte, _)| !self.is_defined(byte..byte + 1))
        {
            let detail = self.detail(byte);
            *bits = detail.map_or(u8::MAX, |detail| detail.bits[byte % 4]);
            provenance
                .get_or_insert_with(|| detail.map_or_else(unwritten, |detail| detail.provenance));
        }
        Some(Taint { bits: u64::from_le_bytes(bits), cause: provenance? })
    }

    /// Gives up to eight bytes a taint, or none.
    #[inline]
    pub fn put(&mut self, range: Range<usize>, taint: Option<Undefined>) {
        self.define(range.clone());
        if let Some(taint) = taint {
            self.scatter(range, taint);
        }
    }

    fn scatter(&mut self, range: Range<usize>, Taint { bits, cause: provenance }: Undefined) {
        for (byte, bits) in range.zip(bits.to_le_bytes()).filter(|&(_, bits)| bits != 0) {
            self.undefined.insert(byte..byte + 1);
            let fresh = Detail { bits: [0; 4], provenance, given: 0 };
            let detail = self.details.entry(byte / 4).or_insert(fresh);
            detail.bits[byte % 4] = bits;
            detail.given |= 1 << (byte % 4);
            detail.provenance = provenance;
        }
    }
}
