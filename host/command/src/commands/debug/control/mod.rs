//! Obeying commands, and saying where threads stopped.

mod motion;

use gen_sim::{Launch, Progress, Session, ThreadView};

use super::breakpoints::Place;
use super::command::{Command, HELP};
use super::conversation::Conversation;
use super::listing::Listing;
use super::mistake::Mistake;
use super::values::Scene;
use motion::Stop;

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

pub struct Debugger<'a, 's> {
    session: &'a mut Session<'s>,
    launch: &'a Launch,
    listing: &'a Listing<'a>,
    phase: Phase,
    /// The chosen thread.
    thread: usize,
    /// By thread, whether the user has seen it where it stands, so that a breakpoint there lets it go.
    is_seen: Vec<bool>,
    /// What the latest command has to say.
    pub output: Vec<String>,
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
