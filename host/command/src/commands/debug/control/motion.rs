//! Moving threads until one arrives, meets a breakpoint or faults.

use gen_isa::Label;
use gen_sim::{Fault, Progress, RunError, Session, ThreadView};

use super::{Debugger, Phase};
use crate::commands::debug::command::Command;
use crate::commands::debug::conversation::Conversation;
use crate::commands::debug::mistake::Mistake;

/// Instructions in one turn of a thread, so that one which spins makes way for the others.
const TIME_SLICE: u32 = 1 << 14;

/// Why threads stopped moving.
pub(super) enum Stop {
    Arrived,
    Breakpoint(u64),
    Fault(Box<Fault>),
    Finished,
}

impl Debugger<'_, '_> {
    /// Obeys a command that may run instructions.
    pub(super) fn travel(
        &mut self,
        command: Command,
        talk: &mut Conversation,
    ) -> Result<Stop, Mistake> {
        self.chosen()?;
        if self.phase == Phase::Stuck {
            return Err("the kernel cannot go on after that fault; `run` starts it again".into());
        }
        let listing = self.listing;
        match command {
            Command::Step { count, by_line, over_calls } => {
                by_line.then(|| listing.has_lines()).transpose()?;
                for _ in 0..count {
                    match self.step(by_line, over_calls, talk)? {
                        Stop::Arrived if self.chosen()?.progress() != Progress::Ended => {}
                        stop => return Ok(stop),
                    }
                }
                Ok(Stop::Arrived)
            }
            Command::Until(place) => {
                let labels = listing.resolve(&place)?;
                self.follow(talk, |label| labels.contains(&label))
            }
            Command::Group(group) => self.go_to(group, 0),
            Command::WorkItem(id) => {
                let (range, lanes) = (self.launch.range, listing.executable.info().simd.lanes());
                let is_inside = (1..=3).contains(&id.len())
                    && id.iter().zip(range.global_size).all(|(&id, size)| id < size.into());
                is_inside.then_some(()).ok_or_else(|| {
                    format!("expected a global id within {:?}", range.global_size)
                })?;
                let (mut group, mut local_id) = (0, [0; 3]);
                for (axis, &id) in id.iter().enumerate().rev() {
                    let size = u64::from(range.local_size[axis]);
                    group = group * u64::from(range.group_counts()[axis]) + id / size;
                    local_id[axis] = (id % size) as u32;
                }
                let item =
                    listing.executable.info().walk_order.position(local_id, range.local_size);
                self.output.push(format!("It is lane {}.", item % lanes));
                self.go_to(group, (item / lanes) as usize)
            }
            _ => self.resume(|label, group, thread| {
                talk.breakpoints.hit(label, group, thread).map(Stop::Breakpoint)
            }),
        }
    }

    fn step(
        &mut self,
        by_line: bool,
        over_calls: bool,
        talk: &mut Conversation,
    ) -> Result<Stop, Mistake> {
        let listing = self.listing;
        let mut previous = self.chosen()?.label();
        let (start, mut returns_to) = (listing.line(previous), None);
        self.follow(talk, |label| {
            let code = listing.executable.instructions();
            let has_called = code
                .get(previous.0 as usize)
                .is_some_and(|instruction| instruction.opcode.is_call());
            returns_to = returns_to
                .or((over_calls && has_called).then_some(Label(previous.0 + 1)))
                .filter(|&back| back != label);
            previous = label;
            returns_to.is_none()
                && (!by_line || listing.line(label).is_some_and(|line| Some(line) != start))
        })
    }

    /// Moves the chosen thread until it arrives or ends. The others move only while it cannot.
    fn follow(
        &mut self,
        talk: &mut Conversation,
        mut has_arrived: impl FnMut(Label) -> bool,
    ) -> Result<Stop, Mistake> {
        let (chosen, group) = (self.thread, self.session.group());
        if self.chosen()?.progress() == Progress::Ended {
            return Err("the thread has ended; choose another, or `continue`".into());
        }
        self.is_seen[chosen] = true;
        let mut turn = Turn { thread: chosen, steps: 0 };
        loop {
            if let Some(stop) = self.step_thread(turn.thread) {
                return Ok(stop);
            }
            let thread = self.session.thread(turn.thread);
            match thread.progress() {
                Progress::Ended if turn.thread == chosen => return Ok(Stop::Arrived),
                Progress::Ready if turn.thread == chosen => {
                    if let Some(number) = talk.breakpoints.hit(thread.label(), group, chosen) {
                        return Ok(Stop::Breakpoint(number));
                    } else if has_arrived(thread.label()) {
                        return Ok(Stop::Arrived);
                    }
                }
                _ => {}
            }
            turn.advance(self.session);
        }
    }

    /// Runs on to a work-group, past any breakpoints, and chooses one of its threads.
    fn go_to(&mut self, wanted: u64, thread: usize) -> Result<Stop, Mistake> {
        let count: u64 = self.launch.range.group_counts().into_iter().map(u64::from).product();
        if wanted >= count {
            return Err(format!("the work-groups are 0 to {}", count - 1));
        } else if wanted < self.session.group() {
            return Err("that work-group has finished; `start` begins again".into());
        }
        let stop = match wanted == self.session.group() {
            true => Stop::Arrived,
            false => self.resume(|_, group, _| (group == wanted).then_some(Stop::Arrived))?,
        };
        if matches!(stop, Stop::Arrived) {
            self.thread = thread;
        }
        Ok(stop)
    }

    /// Lets all threads take turns until `check` stops one before an instruction.
    fn resume(
        &mut self,
        mut check: impl FnMut(Label, u64, usize) -> Option<Stop>,
    ) -> Result<Stop, Mistake> {
        let mut turn = Turn { thread: self.thread, steps: 0 };
        loop {
            let thread = self.session.thread(turn.thread);
            let is_new = thread.progress() == Progress::Ready && !self.is_seen[turn.thread];
            if let Some(stop) =
                is_new.then(|| check(thread.label(), self.session.group(), turn.thread)).flatten()
            {
                self.thread = turn.thread;
                return Ok(stop);
            }
            if let Some(stop) = self.step_thread(turn.thread) {
                return Ok(stop);
            }
            if !turn.advance(self.session) {
                if !self.session.next_group().map_err(|error| error.to_string())? {
                    return Ok(Stop::Finished);
                }
                self.is_seen.fill(false);
                turn = Turn { thread: 0, steps: 0 };
            }
        }
    }

    /// Runs one instruction. A fault chooses its thread.
    fn step_thread(&mut self, thread: usize) -> Option<Stop> {
        self.phase = Phase::Running;
        self.is_seen[thread] = false;
        let fault = match self.session.step(thread) {
            Ok(survived) => survived?,
            Err(RunError::Fault(fault)) => {
                self.phase = Phase::Stuck;
                fault
            }
            Err(other) => unreachable!("a step only faults: {other}"),
        };
        let is_at_fault =
            |thread: ThreadView| thread.work_items().any(|item| item == fault.work_item);
        self.thread = self.session.threads().position(is_at_fault).unwrap_or(thread);
        Some(Stop::Fault(fault))
    }
}

/// The thread that is moving, and how long it has been.
struct Turn {
    thread: usize,
    steps: u32,
}

impl Turn {
    /// Counts a step, and passes the turn on if it is over. It is false if every thread has ended.
    fn advance(&mut self, session: &Session) -> bool {
        self.steps += 1;
        if session.thread(self.thread).progress() == Progress::Ready && self.steps < TIME_SLICE {
            return true;
        }
        let count = session.threads().len();
        let mut others = (1..=count).map(|distance| (self.thread + distance) % count);
        let next = others.find(|&index| session.thread(index).progress() != Progress::Ended);
        next.map(|thread| *self = Self { thread, steps: 0 }).is_some()
    }
}
