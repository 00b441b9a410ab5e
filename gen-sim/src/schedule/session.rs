//! Running a launch an instruction at a time, in whatever order a debugger chooses.

use gen_isa::{Arf, Label, Place, Region, Source, Surface, Type};

use super::Worker;
use crate::code::Pause;
use crate::eu::{Bindings, Thread};
use crate::{DeviceCode, Dispatch, Extent, Fault, LaunchError, Memory, RunError, WorkItem};

/// A launch that stands still until it is told to move. One work-group is live at a time.
pub struct Session<'a> {
    worker: Worker<'a>,
    threads: Vec<(Box<Thread>, Progress)>,
    /// The instructions that had run when the live group started.
    group_start: u64,
}

/// Where a thread stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    /// It can run.
    Ready,
    /// Its last step found the barrier shut.
    AtBarrier,
    /// It has ended.
    Ended,
}

/// A look at one thread of a [`Session`].
#[derive(Clone, Copy)]
pub struct ThreadView<'a> {
    session: &'a Session<'a>,
    thread: &'a Thread,
    progress: Progress,
}

impl DeviceCode {
    /// Starts a dispatch, and lends it to `drive` before its first instruction.
    ///
    /// The sanitizer does not watch it, and it runs on the calling thread. A dispatch of no
    /// work-items has no threads.
    pub fn debug<T>(
        &self,
        dispatch: &Dispatch,
        memory: &mut Memory,
        drive: impl FnOnce(&mut Session) -> T,
    ) -> Result<T, LaunchError> {
        let bindings = Bindings::new(&self.instructions, dispatch, memory)?;
        let worker = Worker::new(self, &bindings)?;
        let mut session = Session { worker, threads: Vec::new(), group_start: 0 };
        if bindings.group_count > 0 {
            session.start_group(0)?;
        }
        Ok(drive(&mut session))
    }
}

impl Session<'_> {
    /// The position of the live work-group, x fastest.
    pub fn group(&self) -> u64 {
        self.worker.group.index
    }

    /// Leaves the live work-group as it stands, and starts the next. It is false after the last.
    pub fn next_group(&mut self) -> Result<bool, LaunchError> {
        let next = self.group() + 1;
        let exists = next < self.worker.group.bindings.group_count;
        exists.then(|| self.start_group(next)).transpose().map(|_| exists)
    }

    fn start_group(&mut self, index: u64) -> Result<(), LaunchError> {
        self.group_start = self.worker.statistics().instructions;
        let threads = 0..self.worker.start_group(index);
        let threads =
            threads.map(|thread| Ok((self.worker.start_thread(thread)?, Progress::Ready)));
        self.threads = threads.collect::<Result<_, LaunchError>>()?;
        Ok(())
    }

    /// The threads of the live work-group.
    pub fn threads(&self) -> impl ExactSizeIterator<Item = ThreadView<'_>> {
        (0..self.threads.len()).map(|index| self.thread(index))
    }

    /// One of them.
    ///
    /// # Panics
    /// If there is no such thread.
    pub fn thread(&self, index: usize) -> ThreadView<'_> {
        let (thread, progress) = &self.threads[index];
        ThreadView { session: self, thread, progress: *progress }
    }

    /// Runs one instruction of a thread, if it can run. A fault that the launch's
    /// [`checks`](crate::Checks) survive comes after its instruction, and any other before it.
    ///
    /// # Panics
    /// If there is no such thread.
    pub fn step(&mut self, index: usize) -> Result<Option<Box<Fault>>, RunError> {
        let Self { worker, threads, group_start } = self;
        let (thread, progress) = &mut threads[index];
        if *progress == Progress::Ended {
            return Ok(None);
        }
        *progress = match thread.step(&mut worker.runner, &mut worker.group) {
            Ok(Some(Pause::Ended)) => Progress::Ended,
            Ok(Some(Pause::Blocked)) => Progress::AtBarrier,
            Ok(_) => Progress::Ready,
            Err(trap) => return Err(worker.fault(thread, trap)),
        };
        let (group, is_ready) = (&worker.group, *progress == Progress::Ready);
        let budget = group.bindings.dispatch.settings.step_budget;
        if group.statistics.instructions - *group_start > budget {
            return Err(worker.fault(thread, crate::FaultKind::StepBudget(budget).into()));
        }
        if !is_ready {
            let mut live = threads.iter().filter(|(_, progress)| *progress != Progress::Ended);
            if let Some((first, _)) = live.clone().next()
                && live.all(|(thread, progress)| {
                    *progress == Progress::AtBarrier && !group.barrier.is_open_to(thread)
                })
            {
                return Err(worker.fault(first, group.barrier.deadlock()));
            }
        }
        Ok(worker.group.tally.as_mut().and_then(|tally| tally.take_first()).map(Box::new))
    }

    /// The bytes of the [`Object`](crate::Object) with a number, as they are now.
    pub fn object_bytes(&self, number: u32) -> Option<Vec<u8>> {
        let group = &self.worker.group;
        let cells = match &group.bindings.dispatch.notes.numbered(number)?.extent {
            Extent::Value(bytes) => return Some(bytes.to_vec()),
            Extent::Buffer(buffer) => group.bindings.memory.cells(*buffer)?.0,
            Extent::Local(range) => group.local.cells().get(range.start as usize, range.len())?,
            Extent::Null => return None,
        };
        Some(cells.to_vec())
    }
}

impl ThreadView<'_> {
    /// Whether it can run.
    pub fn progress(self) -> Progress {
        self.progress
    }

    /// The instruction that it runs next.
    pub fn label(self) -> Label {
        self.thread.ip
    }

    /// Its execution mask.
    pub fn active(self) -> u32 {
        self.thread.active()
    }

    /// The work-item in each channel.
    pub fn work_items(self) -> impl ExactSizeIterator<Item = WorkItem> {
        let channels = 0..self.thread.dispatched.count_ones();
        channels.map(move |channel| self.session.worker.group.work_item(self.thread.index, channel))
    }

    /// The bits of element `index` from a place, if that is within its register file.
    pub fn register(self, place: Place, ty: Type, index: u32) -> Option<u64> {
        let is_null = matches!(place, Place::Arf { register: Arf::Null, .. });
        if is_null || index >= self.thread.registers.layout.constants() {
            return None;
        }
        let region = Region::Rows { vertical: 1, width: 1, horizontal: 0 };
        self.read(Source::Register { place, region, ty, modifiers: <_>::default() }, index)
    }

    /// The bits that a lane reads from a source.
    pub fn operand(self, source: Source, lane: u32) -> Option<u64> {
        if lane < u32::BITS { self.read(source, lane) } else { None }
    }

    fn read(self, source: Source, lane: u32) -> Option<u64> {
        self.thread.read_source(self.session.worker.group.code, source, lane).ok()
    }

    /// The bytes from an address to the end of its space, or to `limit`. A 32-bit stateless address
    /// counts from the start of the thread's scratch memory.
    pub fn memory(self, surface: Surface, address: u64, limit: usize) -> Vec<u8> {
        let base = if surface == Surface::Stateless32 { self.thread.scratch_base } else { 0 };
        let address = address.saturating_add(base.into());
        let window = self.session.worker.group.window(self.thread, surface, address);
        let offset = usize::try_from(window.offset(address)).unwrap_or(usize::MAX);
        let len = window.cells.len().saturating_sub(offset).min(limit);
        window.cells.get(offset, len).map_or(Vec::new(), |cells| cells.to_vec())
    }
}
