//! Taking a thread through the blocks of its kernel.

use gen_isa::Label;

use super::{Block, Executable, Exit};
use crate::eu::{Group, Observer, Thread, Unobserved};
use crate::fast::regroup::HotBlocks;
use crate::fast::run_block;
use crate::fault::Trap;

/// Why a thread stopped running.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Pause {
    Ended,
    /// It is at a `wait`, and the barrier is shut.
    Blocked,
    /// It used up its time slice.
    Preempted,
}

impl Thread {
    /// Runs until the thread must pause, or the group's instruction count has passed `deadline`.
    ///
    /// After a trap, `ip` is the instruction at fault.
    pub fn run<O: Observer>(
        &mut self,
        executable: &Executable,
        group: &mut Group,
        hot_blocks: &mut HotBlocks,
        deadline: u64,
        observer: &mut O,
    ) -> Result<Pause, Trap> {
        loop {
            self.wake();
            let (steps, block) = executable.block_from(self.ip);
            group.statistics.instructions += u64::from(block.end.0 - self.ip.0);
            if O::IS_WATCHING {
                self.run_watched(executable, group, block, observer)?;
            } else {
                run_block(steps, self, group, hot_blocks)?;
            }
            if let Some(pause) = self.leave_block(group, block, observer)? {
                return Ok(pause);
            }
            if group.statistics.instructions > deadline {
                return Ok(Pause::Preempted);
            }
        }
    }

    /// Runs one instruction, and wakes the channels that wait at the next.
    pub fn step(
        &mut self,
        executable: &Executable,
        group: &mut Group,
    ) -> Result<Option<Pause>, Trap> {
        let label = self.ip;
        let (_, block) = executable.block_from(label);
        if label < block.end {
            group.statistics.instructions += 1;
            executable.steps_of(label).iter().try_for_each(|step| step.run(self, group))?;
        }
        self.ip = Label(label.0 + 1);
        let pause = if label == block.last {
            self.leave_block(group, block, &mut Unobserved)?
        } else {
            None
        };
        self.wake();
        Ok(pause)
    }

    /// Runs the exit of a block whose steps have run.
    #[inline(always)]
    fn leave_block(
        &mut self,
        group: &mut Group,
        block: &Block,
        observer: &mut impl Observer,
    ) -> Result<Option<Pause>, Trap> {
        self.ip = block.last;
        // The commonest exit is tested first, since a host predicts that better than a table of jumps.
        let Exit::Branch(branch) = &block.exit else {
            return self.leave_otherwise(group, block, observer);
        };
        let next = self.branch(branch)?;
        observer.branched(self, next);
        self.ip = next;
        Ok(None)
    }

    #[inline(never)]
    fn leave_otherwise(
        &mut self,
        group: &mut Group,
        block: &Block,
        observer: &mut impl Observer,
    ) -> Result<Option<Pause>, Trap> {
        let next = match &block.exit {
            Exit::FallThrough => block.end,
            Exit::Branch(branch) => self.branch(branch)?,
            Exit::Jump(jump) => self.jump(group.code, jump)?,
            Exit::Wait if group.barrier.pass(self) => block.end,
            Exit::Wait => {
                // It will run again.
                group.statistics.instructions -= 1;
                return Ok(Some(Pause::Blocked));
            }
            Exit::EndOfThread => return Ok(Some(Pause::Ended)),
            Exit::EndOfCode => {
                return Err(Trap::illegal("the thread runs off the end of the code"));
            }
        };
        if matches!(block.exit, Exit::Branch(_) | Exit::Jump(_)) {
            observer.branched(self, next);
        }
        self.ip = next;
        Ok(None)
    }

    /// Runs the steps of a block from `ip` on, and announces each instruction before it runs.
    fn run_watched(
        &mut self,
        executable: &Executable,
        group: &mut Group,
        block: &Block,
        observer: &mut impl Observer,
    ) -> Result<(), Trap> {
        let must_wait = matches!(block.exit, Exit::Wait) && !group.barrier.is_open_to(self);
        let end = if must_wait { block.last } else { block.end };
        for label in (self.ip.0..end.0).map(Label) {
            observer.instruction(group, self, label);
            for step in executable.steps_of(label) {
                step.run(self, group)?;
            }
        }
        Ok(())
    }
}
