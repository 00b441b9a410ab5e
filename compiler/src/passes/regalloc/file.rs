//! Which dwords of the register file are taken.

use gen_isa::GRF_BYTES;

const GRFS: usize = u128::BITS as usize;

/// A scalar's dwords within one GRF, or whole GRFs.
#[derive(Clone, Copy)]
pub(super) struct Span {
    /// In bytes.
    pub address: u32,
    pub bytes: u32,
}

impl Span {
    fn grfs(self) -> std::ops::Range<usize> {
        (self.address / GRF_BYTES) as usize
            ..(self.address + self.bytes).div_ceil(GRF_BYTES) as usize
    }

    fn dwords(self) -> u8 {
        u8::MAX >> (8 - self.bytes.min(GRF_BYTES) / 4) << (self.address % GRF_BYTES / 4)
    }
}

pub(super) struct File {
    /// A bit for each taken dword of each GRF.
    taken: [u8; GRFS],
    /// A bit for each GRF that is wholly free.
    empty: u128,
    /// A bit for each GRF that is partly free.
    shared: u128,
}

impl File {
    /// The first `grfs` registers, all free.
    pub fn new(grfs: u32) -> Self {
        Self { taken: [0; GRFS], empty: u128::MAX >> (u128::BITS - grfs), shared: 0 }
    }

    /// The address of some free space. Whole registers come from the bottom of the file and scalars
    /// from the top, so that scalars do not break up the runs that vectors need.
    pub fn find(&self, bytes: u32) -> Option<u32> {
        if bytes >= GRF_BYTES {
            let starts =
                (0..bytes / GRF_BYTES).fold(u128::MAX, |starts, n| starts & self.empty >> n);
            return (starts != 0).then(|| starts.trailing_zeros() * GRF_BYTES);
        }
        let mut candidates = self.shared;
        while let Some(grf) = candidates.checked_ilog2() {
            let mut places = (grf * GRF_BYTES..(grf + 1) * GRF_BYTES).step_by(bytes as usize);
            if let Some(address) = places.find(|&address| self.is_free(Span { address, bytes })) {
                return Some(address);
            }
            candidates ^= 1 << grf;
        }
        self.empty.checked_ilog2().map(|grf| grf * GRF_BYTES)
    }

    pub fn is_free(&self, span: Span) -> bool {
        span.grfs().all(|grf| self.taken[grf] & span.dwords() == 0)
    }

    pub fn take(&mut self, span: Span) {
        span.grfs().for_each(|grf| self.set(grf, self.taken[grf] | span.dwords()));
    }

    pub fn release(&mut self, span: Span) {
        span.grfs().for_each(|grf| self.set(grf, self.taken[grf] & !span.dwords()));
    }

    fn set(&mut self, grf: usize, dwords: u8) {
        self.taken[grf] = dwords;
        self.empty = self.empty & !(1 << grf) | u128::from(dwords == 0) << grf;
        self.shared =
            self.shared & !(1 << grf) | u128::from(dwords != 0 && dwords != u8::MAX) << grf;
    }
}
