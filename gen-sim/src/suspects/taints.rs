//! The tainted bytes of a thread's registers, or of its own memory.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::doubt::{Doubt, Doubts};
use crate::shadow::{ByteSet, Taint};

/// Each byte has a doubt of its own, since neighbouring bytes may be different lanes'.
#[derive(Default)]
pub(super) struct Taints {
    pub tainted: ByteSet,
    /// The bits of each byte, and why. An entry counts only while its byte is in the set.
    details: FxHashMap<usize, (u8, Doubt)>,
}

impl Taints {
    pub fn clear(&mut self) {
        self.tainted.fill(0);
        self.details.clear();
    }

    /// Exact for memory, whose bytes are cleaned only through [`Self::copy`].
    pub fn is_empty(&self) -> bool {
        self.details.is_empty()
    }

    fn byte(&self, byte: usize) -> Option<(u8, Doubt)> {
        self.tainted.has_any(byte..byte + 1).then(|| self.details[&byte])
    }

    fn put(&mut self, byte: usize, detail: (u8, Doubt)) {
        self.tainted.insert(byte..byte + 1);
        self.details.insert(byte, detail);
    }

    /// Taints a whole byte. A read that is bad stays so, whatever else may be said of it.
    pub fn add(&mut self, byte: usize, doubt: Doubt) {
        if !matches!(self.byte(byte), Some((_, Doubt::Bad(_)))) {
            self.put(byte, (u8::MAX, doubt));
        }
    }

    /// The taint of up to eight bytes.
    #[inline]
    pub fn get(&self, range: Range<usize>, doubts: &mut Doubts) -> Option<Taint<Doubt>> {
        if !self.tainted.has_any(range.clone()) {
            return None;
        }
        let (mut bits, mut cause) = ([0; 8], None);
        for (position, (byte, bits)) in (0..).zip(range.zip(&mut bits)) {
            if let Some((own, doubt)) = self.byte(byte).filter(|&(_, doubt)| !doubts.is_used(doubt))
            {
                let doubt = doubt.advanced(-position);
                *bits = own;
                cause = Some(cause.map_or(doubt, |cause| doubts.both(cause, doubt)));
            }
        }
        Some(Taint { bits: u64::from_le_bytes(bits), cause: cause? })
    }

    /// Gives up to eight bytes a taint, or none.
    #[inline]
    pub fn set(&mut self, range: Range<usize>, taint: Option<Taint<Doubt>>) {
        self.tainted.remove(range.clone());
        let Some(Taint { bits, cause }) = taint else { return };
        let bytes = (0..).zip(range.zip(bits.to_le_bytes()));
        for (position, (byte, bits)) in bytes.filter(|&(_, (_, bits))| bits != 0) {
            self.put(byte, (bits, cause.advanced(position)));
        }
    }

    /// Gives a range the taint of as many bytes of `source`, from `start`.
    pub fn copy(&mut self, range: Range<usize>, source: &Self, start: usize) {
        for (to, from) in range.zip(start..) {
            match source.byte(from) {
                Some(detail) => self.put(to, detail),
                None if self.tainted.has_any(to..to + 1) => {
                    self.tainted.remove(to..to + 1);
                    self.details.remove(&to);
                }
                None => {}
            }
        }
    }
}
