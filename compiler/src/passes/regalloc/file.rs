//! Which dwords of the register file are taken.

use std::ops::Range;

use gen_isa::Isa;

/// The larger register file of some devices is not used.
pub(crate) const MOST_GRFS: u32 = u128::BITS;
const GRFS: usize = MOST_GRFS as usize;

/// A scalar's dwords within one GRF, or whole GRFs.
#[derive(Clone, Copy)]
pub(super) struct Span {
    /// In bytes.
    pub address: u32,
    pub bytes: u32,
}

pub(super) struct File {
    isa: Isa,
    /// A bit for each taken dword of each GRF.
    taken: [u16; GRFS],
    /// A bit for each GRF that is wholly free.
    empty: u128,
    /// A bit for each GRF that is partly free.
    shared: u128,
}

impl File {
    /// The first `grfs` registers, all free.
    pub fn new(isa: Isa, grfs: u32) -> Self {
        Self { isa, taken: [0; GRFS], empty: u128::MAX >> (u128::BITS - grfs), shared: 0 }
    }

    /// The address of some free space. Whole registers are the first from GRF `from` on, or else from
    /// the bottom. Scalars come from the top, so that they do not break up the runs that vectors need.
    pub fn find(&self, bytes: u32, from: u32) -> Option<u32> {
        let grf_bytes = self.isa.grf_bytes();
        if bytes >= grf_bytes {
            let starts =
                (0..bytes / grf_bytes).fold(u128::MAX, |starts, n| starts & self.empty >> n);
            let first = (starts.rotate_right(from).trailing_zeros() + from) % MOST_GRFS;
            return (starts != 0).then_some(first * grf_bytes);
        }
        let mut candidates = self.shared;
        while let Some(grf) = candidates.checked_ilog2() {
            let mut places = (grf * grf_bytes..(grf + 1) * grf_bytes).step_by(bytes as usize);
            if let Some(address) = places.find(|&address| self.is_free(Span { address, bytes })) {
                return Some(address);
            }
            candidates ^= 1 << grf;
        }
        self.empty.checked_ilog2().map(|grf| grf * grf_bytes)
    }

    pub fn is_free(&self, span: Span) -> bool {
        self.grfs(span).all(|grf| self.taken[grf] & self.dwords(span) == 0)
    }

    pub fn take(&mut self, span: Span) {
        self.grfs(span).for_each(|grf| self.set(grf, self.taken[grf] | self.dwords(span)));
    }

    pub fn release(&mut self, span: Span) {
        self.grfs(span).for_each(|grf| self.set(grf, self.taken[grf] & !self.dwords(span)));
    }

    fn grfs(&self, Span { address, bytes }: Span) -> Range<usize> {
        let grf_bytes = self.isa.grf_bytes();
        (address / grf_bytes) as usize..(address + bytes).div_ceil(grf_bytes) as usize
    }

    /// A bit for each dword that a span has of each of its GRFs.
    fn dwords(&self, Span { address, bytes }: Span) -> u16 {
        let grf_bytes = self.isa.grf_bytes();
        u16::MAX >> (u16::BITS - bytes.min(grf_bytes) / 4) << (address % grf_bytes / 4)
    }

    fn set(&mut self, grf: usize, dwords: u16) {
        let is_full = dwords.count_ones() == self.isa.grf_bytes() / 4;
        self.taken[grf] = dwords;
        self.empty = self.empty & !(1 << grf) | u128::from(dwords == 0) << grf;
        self.shared = self.shared & !(1 << grf) | u128::from(dwords != 0 && !is_full) << grf;
    }
}
