//! Where each of a thread's messages last went, so that host code can go there again unaided.
//!
//! # Invariants
//!
//! - A thread runs within one dispatch and on one host thread, and every window outlives that.
//! - Every word that a reach counts lies in its window, and the window is open to the message.

use gen_isa::Surface;

use super::window::Window;
use super::{Group, Thread};
use crate::fault::Operation;

/// The host's gathers take signed dwords for offsets.
const MOST_BYTES: usize = i32::MAX as usize;

/// A window, as one message sees it. The default has no words.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(crate) struct Reach {
    /// The host's address of the first word, which is aligned to a dword and to a word.
    pub start: usize,
    /// How many words a lane's access may start at.
    pub count: u64,
    pub base: u64,
    pub address_bits: u64,
    /// The dword of a0 that chose the surface, if one did.
    pub handle: u32,
}

/// A message that has found no reach for itself.
pub(crate) struct Miss {
    /// Its number among the kernel's.
    pub site: usize,
    pub surface: Surface,
    pub handle: u32,
    /// That of its first lane.
    pub address: u64,
    pub operation: Operation,
    pub word_bytes: usize,
    /// From a lane's address to the end of its access.
    pub words: usize,
}

#[derive(Default)]
pub(crate) struct Reaches {
    /// By site. Empty until the thread runs host code.
    all: Vec<Reach>,
    /// The sites that go to the thread's own memory, whose address changes when the thread is reused.
    own: Vec<(usize, Surface)>,
}

impl Reaches {
    #[inline(always)]
    pub fn of_sites(&mut self, sites: usize) -> &[Reach] {
        if self.all.len() < sites {
            self.all.resize(sites, Reach::default());
        }
        &self.all
    }
}

impl Reach {
    fn new(window: Window, miss: &Miss) -> Self {
        let is_sound = window.is_open_to(miss.operation)
            && window.cells.is_aligned_to(miss.word_bytes.max(4))
            && window.base.is_multiple_of(miss.word_bytes as u64);
        // A row of words must not reach past where addresses wrap around.
        let unwrapped = window.address_bits.saturating_sub(window.base).saturating_add(1);
        let bytes = (window.cells.len().min(MOST_BYTES) as u64).min(unwrapped) as usize;
        let words = if is_sound { bytes / miss.word_bytes } else { 0 };
        Self {
            start: window.cells.address(),
            count: (words + 1).saturating_sub(miss.words) as u64,
            base: window.base,
            address_bits: window.address_bits,
            handle: miss.handle,
        }
    }
}

impl Thread {
    pub(crate) fn learn_reach(&mut self, group: &Group, miss: &Miss) {
        let reach = Reach::new(group.window(self, miss.surface, miss.address), miss);
        let is_own =
            [&self.scratch, &self.private].map(|it| it.cells().address()).contains(&reach.start);
        let Reaches { all, own } = &mut self.reaches;
        all[miss.site] = reach;
        own.retain(|&(site, _)| site != miss.site);
        own.extend((is_own && reach.count > 0).then_some((miss.site, miss.surface)));
    }

    /// For a thread that has just started.
    pub(crate) fn move_own_reaches(&mut self, group: &Group) {
        for position in 0..self.reaches.own.len() {
            let (site, surface) = self.reaches.own[position];
            self.reaches.all[site].base =
                group.window(self, surface, self.reaches.all[site].base).base;
        }
    }
}
