//! The arithmetic between what observers care about, which runs as fast as if nobody watched.

use gen_isa::Label;

use super::{DeviceCode, Exit};
use crate::eu::computation::Computation;
use crate::eu::{Group, QuietBlock, Thread, is_wait};
use crate::fast::{Blocks, HotCode, Onward, Step, run_chains};
use crate::fault::Trap;

/// Fewer steps than this are not worth a call of host code.
const WORTH_HOST_CODE: usize = 3;

pub(super) struct Stretches {
    /// By instruction, the end of the stretch from there, which may be empty.
    ends: Box<[Label]>,
    hot_code: HotCode,
}

/// Stretches, as blocks that count no instructions and go nowhere.
struct AsBlocks<'a>(&'a DeviceCode, &'a Stretches);

impl DeviceCode {
    #[inline(always)]
    pub(super) fn stretches(&self) -> &Stretches {
        self.stretches.get_or_init(|| Stretches::new(self))
    }

    /// The rest of the block from an instruction, if that is quiet.
    #[inline(always)]
    pub(super) fn quiet_block(&self, start: Label) -> Option<QuietBlock> {
        let (block, end) = (self.block_from(start).1, self.stretches().end_from(start));
        let branch = match &block.exit {
            Exit::FallThrough => None,
            Exit::Branch(_) => Some(block.last),
            Exit::Jump(jump) if jump.as_direct().is_some() => Some(block.last),
            Exit::Jump(_) | Exit::Wait | Exit::EndOfThread | Exit::EndOfCode => return None,
        };
        (end == branch.unwrap_or(block.end)).then_some(QuietBlock { stretch: start..end, branch })
    }
}

impl Stretches {
    fn new(code: &DeviceCode) -> Self {
        let mut ends: Box<[Label]> = (0..=code.instructions.end().0).map(Label).collect();
        for (index, instruction) in code.instructions().iter().enumerate().rev() {
            let is_direct = Computation::of(instruction).is_some_and(|it| !it.is_indirect());
            if is_direct && !is_wait(instruction) {
                ends[index] = ends[index + 1].min(code.block_from(Label(index as u32)).1.end);
            }
        }
        Self { ends, hot_code: code.steps.hot_code.another() }
    }

    #[inline(always)]
    pub fn end_from(&self, start: Label) -> Label {
        self.ends[start.0 as usize]
    }

    /// Runs the one at the thread's instruction.
    #[inline(always)]
    pub fn run(
        &self,
        code: &DeviceCode,
        thread: &mut Thread,
        group: &mut Group,
    ) -> Result<(), Trap> {
        let blocks = AsBlocks(code, self);
        let steps = blocks.steps_from(thread.ip);
        if steps.len() < WORTH_HOST_CODE
            || self.hot_code.travel(thread, group, 0, &blocks, None)?.is_none()
        {
            run_chains(steps, thread, group)?;
        }
        Ok(())
    }
}

impl Blocks for AsBlocks<'_> {
    #[inline(always)]
    fn steps_from(&self, label: Label) -> &[Step] {
        self.0.steps_between(label, self.1.end_from(label))
    }

    fn ending(&self, label: Label) -> (Label, Option<Onward>) {
        (label, None)
    }
}
