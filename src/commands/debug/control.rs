//! Obeying commands: moving threads, and saying where they stopped.

use gen_isa::Label;
use gen_sim::{Fault, Launch, Progress, RunError, Session, ThreadView};

use super::Conversation;
use super::breakpoints::Place;
use super::command::{Command, HELP, Mistake};
use super::listing::Listing;
use super::values::Scene;

/// Instructions in one turn of a thread, so that one which spins makes way for the others.
const TIME_SLICE: u32 = 1 << 14;

/// How far a run of the kernel has got.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    Fresh,
    Running,
    /// A fault has stopped it for good. It can still be looked at.
    Stuck,
    Over,
}

/// Why a session ends.
pub enum Ending {
    Quit,
    /// With the first command of the next.
    Restart(Command),
    Finished,
}

/// Why threads stopped moving.
enum Stop {
    Arrived,
    Breakpoint(u64),
    Fault(Box<Fault>),
    Finished,
}

pub struct Debugger<'a, 's> {
    session: &'a mut Session<'s>,
    launch: &'a Launch,
    listing: &'a Listing<'a>,
    phase: Phase,
    /// The chosen thread.
    thread: usize,
    /// By thread, whether the user has seen it where it stands, so that a breakpoint there lets it go.
    is_seen: Vec<bool>,
    output: Vec<String>,
}

impl<'a, 's> Debugger<'a, 's> {
    pub fn new(
        session: &'a mut Session<'s>,
        launch: &'a Launch,
        listing: &'a Listing,
        phase: Phase,
    ) -> Self {
        let is_seen = vec![false; session.threads().len()];
        Self { session, launch, listing, phase, thread: 0, is_seen, output: Vec::new() }
    }

    pub fn take_output(&mut self) -> Vec<String> {
        std::mem::take(&mut self.output)
    }

    pub(super) fn obey(
        &mut self,
        command: Command,
        talk: &mut Conversation,
    ) -> Result<Option<Ending>, Mistake> {
        let (listing, here) = (self.listing, self.session.thread(self.thread).label());
        let said = match command {
            Command::Quit => return Ok(Some(Ending::Quit)),
            Command::Run | Command::Start if self.phase != Phase::Fresh => {
                return Ok(Some(Ending::Restart(command)));
            }
            Command::Run
            | Command::Continue
            | Command::Step { .. }
            | Command::Until(_)
            | Command::Group(_)
            | Command::WorkItem(_) => {
                let stop = self.travel(command, talk)?;
                return self.announce(stop, talk);
            }
            Command::Thread(index) => {
                let count = self.session.threads().len();
                self.thread = (0..count)
                    .nth(index as usize)
                    .ok_or_else(|| format!("the threads are 0 to {}", count - 1))?;
                self.frame()?
            }
            Command::Start | Command::Frame => self.frame()?,
            Command::Break { place, scope, is_temporary } => {
                let labels =
                    listing.resolve(&place.unwrap_or(Place::Instruction(here.0.into())))?;
                let place = listing.place(labels[0]);
                vec![format!(
                    "Breakpoint {} at {place}",
                    talk.breakpoints.add(labels, scope, is_temporary)
                )]
            }
            Command::Delete(numbers) => {
                talk.breakpoints.change(&numbers, |_| false).map(|()| Vec::new())?
            }
            Command::Enable(numbers, is_enabled) => {
                talk.breakpoints.change(&numbers, |breakpoint| {
                    breakpoint.is_enabled = is_enabled;
                    true
                })?;
                Vec::new()
            }
            Command::Breakpoints => (talk.breakpoints.all.iter())
                .map(|known| {
                    let state = if known.is_enabled { "" } else { ", disabled" };
                    format!(
                        "{}\t{}, hit {} times{state}",
                        known.number,
                        listing.place(known.labels[0]),
                        known.hits
                    )
                })
                .collect(),
            Command::Print(expressions) => expressions
                .iter()
                .map(|expression| self.scene().evaluate(expression))
                .collect::<Result<_, _>>()?,
            Command::Display(expression) => {
                let value = self.scene().evaluate(&expression)?;
                talk.displays.push(expression);
                vec![value]
            }
            Command::Undisplay => {
                talk.displays.clear();
                Vec::new()
            }
            Command::Examine { format, place } => self.scene().examine(&format, &place)?,
            Command::Registers => self.scene().registers()?,
            Command::Arguments => self.scene().arguments(),
            Command::Threads => {
                self.chosen()?;
                let mark = |index| if index == self.thread { '*' } else { ' ' };
                (0..self.session.threads().len())
                    .map(|index| format!("{} {}", mark(index), self.describe(index)))
                    .collect()
            }
            Command::List(line) => listing.list(line, here)?,
            Command::Disassemble(None) => listing.disassemble(here, here),
            Command::Disassemble(Some(byte)) => {
                listing.disassemble(listing.resolve(&Place::Byte(byte))?[0], here)
            }
            Command::History => (1..)
                .zip(&talk.input.history)
                .map(|(number, line)| format!("{number:>4}  {line}"))
                .collect(),
            Command::Help => vec![HELP.into()],
        };
        self.output.extend(said);
        Ok(None)
    }

    /// Obeys a command that may run instructions.
    fn travel(&mut self, command: Command, talk: &mut Conversation) -> Result<Stop, Mistake> {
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
                let (group, item) = (0..id.len()).rev().fold((0, 0), |(group, item), axis| {
                    let size = u64::from(range.local_size[axis]);
                    (
                        group * u64::from(range.group_counts()[axis]) + id[axis] / size,
                        item * size + id[axis] % size,
                    )
                });
                self.output.push(format!("It is lane {}.", item % u64::from(lanes)));
                self.go_to(group, (item / u64::from(lanes)) as usize)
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

    fn announce(&mut self, stop: Stop, talk: &mut Conversation) -> Result<Option<Ending>, Mistake> {
        let mut frame = self.frame()?;
        match stop {
            Stop::Finished => return Ok(Some(Ending::Finished)),
            Stop::Arrived => {}
            Stop::Breakpoint(number) => frame[0] = format!("Breakpoint {number}, {}", frame[0]),
            Stop::Fault(fault) => {
                talk.has_faulted = true;
                self.output.push(self.listing.source.report(&(*fault).into()).to_string());
            }
        }
        if self.phase == Phase::Fresh {
            self.phase = Phase::Running;
        }
        self.is_seen[self.thread] = true;
        frame.extend(
            talk.displays.iter().filter_map(|expression| self.scene().evaluate(expression).ok()),
        );
        self.output.extend(frame);
        Ok(None)
    }

    fn chosen(&self) -> Result<ThreadView<'_>, Mistake> {
        let thread = (self.phase != Phase::Over).then(|| self.session.thread(self.thread));
        thread.ok_or_else(|| "the kernel has finished; `run` starts it again".into())
    }

    fn scene(&self) -> Scene<'_> {
        Scene { session: self.session, listing: self.listing, thread: self.chosen() }
    }

    /// Where the chosen thread is, with its line and its instruction.
    fn frame(&self) -> Result<Vec<String>, Mistake> {
        let (thread, mut lines) = (self.chosen()?, vec![self.describe(self.thread)]);
        if thread.progress() != Progress::Ended {
            lines.extend(self.listing.source_line(thread.label()));
            lines.push(self.listing.instruction(thread.label(), thread.label()));
        }
        Ok(lines)
    }

    fn describe(&self, index: usize) -> String {
        let thread = self.session.thread(index);
        let ids: Vec<_> = thread
            .work_items()
            .map(|item| item.global)
            .map(|[x, y, z]| format!("({x}, {y}, {z})"))
            .collect();
        let state = match thread.progress() {
            Progress::Ended => "has ended".to_owned(),
            Progress::AtBarrier => format!("waits at {}", self.listing.place(thread.label())),
            _ => format!("at {}", self.listing.place(thread.label())),
        };
        let (group, first, last) = (self.session.group(), &ids[0], &ids[ids.len() - 1]);
        format!("thread {index} of work-group {group}, work-items {first} to {last}, {state}")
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
