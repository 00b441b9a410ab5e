//! What a stretch of arithmetic does to taint, in the usual case that it reads none.

use super::footprint::Footprint;
use crate::shadow::ByteSet;

#[derive(Default)]
pub(crate) struct Stretch {
    /// All that it reads or writes.
    touched: Footprint,
    /// The rest holds if these channels are active.
    channels: u32,
    /// What it reads, or writes in part, before it has written all of it.
    exposed: Footprint,
    overwritten: Footprint,
}

impl Stretch {
    /// Appends an instruction. If it `is_whole`, it overwrites all of `written` while `channels` are active.
    pub(super) fn push(&mut self, [read, written]: [&Footprint; 2], is_whole: bool, channels: u32) {
        self.touched.extend(read.words().chain(written.words()));
        let needed = read.words().chain(written.words().filter(|_| !is_whole));
        let unwritten = needed.map(|(word, bytes)| (word, bytes & !self.overwritten.word(word)));
        self.exposed.extend(unwritten.filter(|&(_, bytes)| bytes != 0));
        self.overwritten.extend(written.words().filter(|_| is_whole));
        self.channels |= channels;
    }

    #[inline]
    pub fn touches(&self, tainted: &ByteSet) -> bool {
        self.touched.meets(tainted)
    }

    /// Does what its instructions would, unless that takes a look at each.
    #[inline]
    pub fn apply(&self, active: u32, tainted: &mut ByteSet) -> bool {
        if self.channels & !active != 0 {
            return !self.touches(tainted);
        }
        let is_clean = !self.exposed.meets(tainted);
        if is_clean {
            self.overwritten.remove_from(tainted);
        }
        is_clean
    }
}
