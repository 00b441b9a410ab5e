//! What a stretch of arithmetic does to taint, in the usual case that it reads none.

use gen_isa::{Instruction, Opcode};

use super::footprint::Footprint;
use super::plan::{Kind, Plan};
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
    pub fn new(instructions: &[Instruction], plans: &[Plan]) -> Box<Self> {
        let mut stretch = Box::<Self>::default();
        for (instruction, plan) in instructions.iter().zip(plans) {
            let Kind::Direct(direct) = &plan.kind else { continue };
            let is_whole = direct.writes_whole_bytes
                && (instruction.predicate.is_none() || instruction.opcode == Opcode::Sel);
            let Self { touched, channels, exposed, overwritten } = &mut *stretch;
            touched.extend(direct.read.words().chain(direct.written.words()));
            let needed = direct.read.words().chain(direct.written.words().filter(|_| !is_whole));
            let unwritten = needed.map(|(word, bytes)| (word, bytes & !overwritten.word(word)));
            exposed.extend(unwritten.filter(|&(_, bytes)| bytes != 0));
            overwritten.extend(direct.written.words().filter(|_| is_whole));
            *channels |= if instruction.no_mask { 0 } else { direct.writers };
        }
        stretch
    }

    /// Does what its instructions would, unless that takes a look at each.
    #[inline]
    pub fn apply(&self, active: u32, tainted: &mut ByteSet) -> bool {
        if self.channels & !active != 0 {
            return !self.touched.meets(tainted);
        }
        let is_clean = !self.exposed.meets(tainted);
        if is_clean {
            self.overwritten.remove_from(tainted);
        }
        is_clean
    }
}
