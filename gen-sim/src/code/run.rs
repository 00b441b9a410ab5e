//! Taking a thread through the blocks of its kernel.

use gen_isa::Label;

use super::{Block, DeviceCode, Exit};
use crate::eu::{Group, Observer, Thread, Unobserved};
use crate::fast::regroup::HotBlocks;
use crate::fast::{Halt, Route, run_block};
use crate::fault::Trap;
use crate::suspects::Follower;

/// Why a thread stopped running.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Pause {
    Ended,
    /// It is at a `wait`, and the barrier is shut.
    Blocked,
    /// It used up its time slice.
    Preempted,
}

/// What one host thread keeps from one turn of a thread to the next.
pub(crate) struct Runner<'a> {
    pub code: &'a DeviceCode,
    pub follower: Follower,
    hot_blocks: HotBlocks,
    /// The blocks that the observer has overlooked since it was last told of something.
    overlooked: Route<'a>,
}

impl<'a> Runner<'a> {
    pub fn new(code: &'a DeviceCode) -> Self {
        Self {
            code,
            follower: Follower::default(),
            hot_blocks: code.hot_blocks(),
            overlooked: Route::default(),
        }
    }
}

impl Thread {
    /// Runs until the thread must pause, or the group's instruction count has passed `deadline`.
    ///
    /// After a trap, `ip` is the instruction at fault.
    #[inline(never)]
    pub fn run(
        &mut self,
        runner: &mut Runner,
        group: &mut Group,
        deadline: u64,
        observer: &mut impl Observer,
    ) -> Result<Pause, Trap> {
        loop {
            let outcome = match self.is_followed {
                false => self.run_blocks::<false, _>(runner, group, deadline, observer),
                true => self.run_followed(runner, group, deadline, observer),
            };
            match outcome {
                Err(trap) if trap.is_for_suspects() => {
                    let is_last = group.code.instruction(self.ip).options.end_of_thread;
                    self.admit_suspects(runner, group);
                    if is_last {
                        return Ok(Pause::Ended);
                    }
                }
                Err(trap) => return Err(trap),
                Ok(Some(pause)) => return Ok(pause),
                Ok(None) => {}
            }
        }
    }

    /// Out of line, so that it takes no registers from a plain run.
    #[inline(never)]
    fn run_followed(
        &mut self,
        runner: &mut Runner,
        group: &mut Group,
        deadline: u64,
        observer: &mut impl Observer,
    ) -> Result<Option<Pause>, Trap> {
        self.run_blocks::<true, _>(runner, group, deadline, observer)
    }

    /// Runs until the thread must pause, or, if it `FOLLOWS`, until it holds no more taint.
    #[inline(always)]
    fn run_blocks<const FOLLOWS: bool, O: Observer>(
        &mut self,
        runner: &mut Runner,
        group: &mut Group,
        deadline: u64,
        observer: &mut O,
    ) -> Result<Option<Pause>, Trap> {
        let code = runner.code;
        runner.overlooked.close();
        while !FOLLOWS || self.is_followed {
            let halt = if FOLLOWS {
                None
            } else if O::IS_ABSENT {
                code.steps.hot_code.travel(self, group, deadline, code, None)?
            } else if code
                .quiet_block(self.ip)
                .is_some_and(|it| observer.overlooks(group, self, &it))
            {
                let route = Some(&mut runner.overlooked);
                code.steps.hot_code.travel(self, group, deadline, code, route)?
            } else {
                runner.overlooked.close();
                None
            };
            let (steps, block) = code.block_from(self.ip);
            if halt.is_none() {
                self.wake();
                group.statistics.instructions += u64::from(block.end.0 - self.ip.0);
                if FOLLOWS && runner.follower.must_watch(code.survey(), self, block.end) {
                    self.run_watched::<true>(runner, group, block, observer)?;
                    runner.follower.review(self);
                } else if O::IS_WATCHING {
                    self.run_watched::<false>(runner, group, block, observer)?;
                } else {
                    run_block(steps, self, group, &mut runner.hot_blocks)?;
                }
            }
            if halt != Some(Halt::BetweenBlocks)
                && let Some(pause) = self.leave_block(group, block, observer)?
            {
                return Ok(Some(pause));
            }
            if group.statistics.instructions > deadline {
                return Ok(Some(Pause::Preempted));
            }
        }
        Ok(None)
    }

    /// Hands over the suspects of the instruction at `ip`, and makes ready to go on from the next.
    #[inline(never)]
    fn admit_suspects(&mut self, runner: &mut Runner, group: &mut Group) {
        let (label, survey) = (self.ip, runner.code.survey());
        runner.follower.admit(survey, group, self, label);
        self.ip = Label(label.0 + 1);
        group.statistics.instructions -=
            u64::from(runner.code.block_from(label).1.end.0 - self.ip.0);
    }

    /// Runs one instruction, and wakes the channels that wait at the next.
    pub fn step(&mut self, runner: &mut Runner, group: &mut Group) -> Result<Option<Pause>, Trap> {
        let (code, label) = (runner.code, self.ip);
        let (_, block) = code.block_from(label);
        if label < block.end {
            group.statistics.instructions += 1;
            match self.run_instruction::<true>(runner, group, label, &mut Unobserved) {
                Err(trap) if trap.is_for_suspects() => {
                    runner.follower.admit(code.survey(), group, self, label);
                }
                outcome => outcome?,
            }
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

    /// Runs the steps of a block from `ip` on, an instruction or a stretch at a time.
    fn run_watched<const FOLLOWS: bool>(
        &mut self,
        runner: &mut Runner,
        group: &mut Group,
        block: &Block,
        observer: &mut impl Observer,
    ) -> Result<(), Trap> {
        let must_wait = matches!(block.exit, Exit::Wait) && !group.barrier.is_open_to(self);
        let end = if must_wait { block.last } else { block.end };
        let (code, mut start) = (runner.code, self.ip);
        let stretches = code.stretches();
        while start < end {
            let next = stretches.end_from(start).max(Label(start.0 + 1));
            if !FOLLOWS && next.0 > start.0 + 1 && observer.stretch(group, self, start..next) {
                self.ip = start;
                stretches.run(code, self, group)?;
            } else {
                (start.0..next.0).try_for_each(|label| {
                    self.run_instruction::<FOLLOWS>(runner, group, Label(label), observer)
                })?;
            }
            start = next;
        }
        Ok(())
    }

    /// Announces an instruction, and runs its steps.
    #[inline(always)]
    fn run_instruction<const FOLLOWS: bool>(
        &mut self,
        runner: &mut Runner,
        group: &mut Group,
        label: Label,
        observer: &mut impl Observer,
    ) -> Result<(), Trap> {
        let code = runner.code;
        if FOLLOWS && self.is_followed {
            runner.follower.instruction(code.survey().plan(label), group, self, label)?;
        }
        observer.instruction(group, self, label);
        for step in code.steps_of(label) {
            step.run(self, group)?;
        }
        // The sanitizer has suspects of its own, which the steps know nothing of.
        if !group.suspects.get_mut().is_empty() {
            self.ip = label;
            return Err(Trap::for_suspects());
        }
        Ok(())
    }
}
