//! A slow way to run code that makes a missing wait change its results.
//!
//! One kind of instruction is as late as the annotations allow, and all others finish at once. It knows
//! nothing of what an instruction reads, or of which pairs conflict, so it can judge the checker.
//!
//! Only general registers are late. Flags, accumulators and a0 are as they were at each issue.

use std::collections::VecDeque;

use gen_isa::{
    DistancePipe, Grf, InOrderPipe, Instruction, Label, Opcode, Operands, Source, SyncFunction,
    TokenUse,
};

use super::in_flight::{depth, is_jump};
use super::usage::Queue;
use crate::Lateness;
use crate::code::{Pause, Runner};
use crate::eu::channels::{Predication, channel_mask, set_bits};
use crate::eu::computation::Computation;
use crate::eu::envelope::Envelope;
use crate::eu::product::Product;
use crate::eu::registers::{ADDRESS, Slot};
use crate::eu::{Group, Thread, is_wait};
use crate::fault::Trap;

pub(crate) struct Replay {
    lateness: Lateness,
    /// By position in the work-group, the oldest first.
    threads: Vec<VecDeque<Delayed>>,
}

struct Delayed {
    label: Label,
    queue: Queue,
    token: Option<u8>,
    /// Until it has read its sources: its execution mask, and all below the general registers.
    issued_with: Option<(u32, Vec<u8>)>,
    results: Vec<(Slot, Vec<u8>)>,
}

impl Replay {
    pub fn new(lateness: Lateness) -> Self {
        Self { lateness, threads: Vec::new() }
    }

    /// As [`Thread::run`].
    #[inline(never)]
    pub fn run(
        &mut self,
        thread: &mut Thread,
        runner: &mut Runner,
        group: &mut Group,
        deadline: u64,
    ) -> Result<Pause, Trap> {
        while group.statistics.instructions <= deadline {
            let label = thread.ip;
            thread.wake();
            if self.issue(thread, group)? {
                group.statistics.instructions += 1;
                thread.ip = Label(label.0 + 1);
            } else if let Some(pause) = thread.step(runner, group)? {
                return Ok(pause);
            }
            if is_jump(label, thread.ip) && self.lateness.pipe.is_some() {
                Backlog { delayed: &mut self.threads[thread.index as usize], thread, group }
                    .finish_all()?;
            }
            // Taint would not follow what is held back.
            thread.is_followed = false;
        }
        Ok(Pause::Preempted)
    }

    /// Finishes all that the instruction at `ip` waits for, and holds it back if it is late. Gives
    /// `false` if it has yet to run.
    fn issue(&mut self, thread: &mut Thread, group: &mut Group) -> Result<bool, Trap> {
        let (label, isa, index) = (thread.ip, thread.registers.layout.isa, thread.index as usize);
        let Some(instruction) = group.code.all().get(label.0 as usize) else { return Ok(false) };
        self.threads.resize_with(self.threads.len().max(index + 1), VecDeque::new);
        let mut backlog = Backlog { delayed: &mut self.threads[index], thread, group };
        backlog.wait(instruction, self.lateness.pipe)?;

        let queue = Queue::of(isa, instruction);
        let is_late = match (queue, self.lateness.pipe) {
            (Queue::InOrder(pipe), late) => Some(pipe) == late,
            (queue, late) => queue != Queue::None && late.is_none(),
        };
        if !is_late || instruction.options.end_of_thread {
            return Ok(false);
        }
        let token = instruction
            .annotation
            .token
            .filter(|token| token.usage == TokenUse::Set)
            .map(|token| token.number);
        let mut delayed = Delayed { label, queue, token, issued_with: None, results: Vec::new() };
        let is_branch =
            matches!(instruction.operands, Operands::Branch { .. } | Operands::Jump { .. });
        if !is_branch {
            let Backlog { thread, group, .. } = &mut backlog;
            delayed.issued_with =
                self.lateness.reads_late.then(|| (thread.active(), surroundings(thread).to_vec()));
            // A message must be sent only once. Anything else also runs now, for its flags and accumulators.
            if !(self.lateness.reads_late && matches!(queue, Queue::Send(_))) {
                delayed.results = run_aside(thread, group, label)?;
            }
        }
        backlog.delayed.push_back(delayed);
        Ok(!is_branch)
    }
}

struct Backlog<'r, 'g> {
    delayed: &'r mut VecDeque<Delayed>,
    thread: &'r mut Thread,
    group: &'r mut Group<'g>,
}

impl Backlog<'_, '_> {
    fn wait(
        &mut self,
        instruction: &Instruction,
        late_pipe: Option<InOrderPipe>,
    ) -> Result<(), Trap> {
        let isa = self.thread.registers.layout.isa;
        if instruction.options.end_of_thread {
            return self.finish_all();
        }
        if let Some(pipe) = late_pipe {
            let counts_here = |named| match named {
                DistancePipe::Named(named) => named == pipe,
                DistancePipe::Inferred => {
                    isa.inferred_pipe(instruction).is_none_or(|inferred| inferred == pipe)
                }
                DistancePipe::All => true,
            };
            let distance =
                instruction.annotation.distance.filter(|distance| counts_here(distance.pipe));
            let kept = distance
                .map_or(depth(pipe), |distance| usize::from(distance.count.saturating_sub(1)));
            return (kept..self.delayed.len()).try_for_each(|_| self.finish(0));
        }
        if is_wait(instruction) {
            // The thread's own signal is among them.
            (0..self.delayed.len()).try_for_each(|position| self.read(position))?;
        }
        let own = instruction.annotation.token.map(|token| (1 << token.number, token.usage));
        let all = match instruction.operands {
            Operands::Sync {
                function: function @ (SyncFunction::AllRead | SyncFunction::AllWritten),
                argument,
            } => {
                let mask = if let Some(Source::Immediate { bits, .. }) = argument {
                    bits
                } else {
                    u64::MAX
                };
                let is_read = function == SyncFunction::AllRead;
                Some((
                    mask,
                    if is_read { TokenUse::AwaitSources } else { TokenUse::AwaitDestination },
                ))
            }
            _ => None,
        };
        for (mask, usage) in own.into_iter().chain(all) {
            for position in (0..self.delayed.len()).rev() {
                if self
                    .delayed
                    .get(position)
                    .and_then(|it| it.token)
                    .is_some_and(|token| mask >> token & 1 != 0)
                {
                    self.await_holder(position, usage)?;
                }
            }
        }
        Ok(())
    }

    fn await_holder(&mut self, position: usize, usage: TokenUse) -> Result<(), Trap> {
        let queue = self.delayed[position].queue;
        // Memory sees a thread's messages in order, whichever unit they go to.
        let is_ahead = |other: Queue| {
            other == queue || matches!((other, queue), (Queue::Send(_), Queue::Send(_)))
        };
        let ahead: Vec<_> =
            (0..=position).filter(|&other| is_ahead(self.delayed[other].queue)).collect();
        ahead.iter().try_for_each(|&other| self.read(other))?;
        match (usage, queue) {
            (TokenUse::AwaitSources, _) => Ok(()),
            (_, Queue::Systolic) => {
                (0..).zip(ahead).try_for_each(|(gone, other)| self.finish(other - gone))
            }
            _ => self.finish(position),
        }
    }

    /// Has an instruction read the general registers as they are now, unless it has read them.
    fn read(&mut self, position: usize) -> Result<(), Trap> {
        let (delayed, thread) = (&mut self.delayed[position], &mut *self.thread);
        let Some((active, mut then)) = delayed.issued_with.take() else { return Ok(()) };
        let now = (thread.ip, thread.active());
        then.swap_with_slice(surroundings(thread));
        thread.set_active(active);
        delayed.results = run_aside(thread, self.group, delayed.label)?;
        then.swap_with_slice(surroundings(thread));
        thread.ip = now.0;
        thread.set_active(now.1);
        Ok(())
    }

    fn finish_all(&mut self) -> Result<(), Trap> {
        (0..self.delayed.len()).try_for_each(|_| self.finish(0))
    }

    fn finish(&mut self, position: usize) -> Result<(), Trap> {
        self.read(position)?;
        for (slot, bytes) in self.delayed.remove(position).into_iter().flat_map(|it| it.results) {
            self.thread.registers.slice_mut(slot.address, bytes.len()).copy_from_slice(&bytes);
        }
        Ok(())
    }
}

fn surroundings(thread: &mut Thread) -> &mut [u8] {
    let end = thread.registers.layout.grfs(Grf(0), 0).expect("r0 exists");
    thread.registers.slice_mut(ADDRESS, (end - ADDRESS) as usize)
}

/// Runs an instruction, and takes back what it has written to the general registers.
fn run_aside(
    thread: &mut Thread,
    group: &mut Group,
    label: Label,
) -> Result<Vec<(Slot, Vec<u8>)>, Trap> {
    let layout = thread.registers.layout;
    let written = written(thread, group.code.instruction(label))?.into_iter();
    let saved =
        |slot: Slot| (slot, thread.registers.slice(slot.address, slot.bytes as usize).to_vec());
    let mut results: Vec<_> =
        written.filter(|slot| layout.grf_at(slot.address).is_some()).map(saved).collect();
    match thread.execute(group, label) {
        Err(trap) if trap.is_for_suspects() => group.suspects.get_mut().clear(),
        outcome => outcome?,
    }
    for (slot, bytes) in &mut results {
        bytes.swap_with_slice(thread.registers.slice_mut(slot.address, slot.bytes as usize));
    }
    Ok(results)
}

/// What the lanes that are enabled will write.
fn written(thread: &Thread, instruction: &Instruction) -> Result<Vec<Slot>, Trap> {
    let (registers, layout) = (&thread.registers, thread.registers.layout);
    let passing = Predication::of(instruction, layout)?.passing(registers);
    let passing = if instruction.opcode == Opcode::Sel { u32::MAX } else { passing };
    let enabled = channel_mask(instruction.channels)? & thread.unmasked(instruction) & passing;
    let lanes = set_bits(enabled >> instruction.channels.offset);
    if let Some(computation) = Computation::of(instruction) {
        return lanes
            .filter_map(|lane| thread.locate(computation.destination, lane).transpose())
            .collect();
    }
    if let Operands::Dpas(dpas) = &instruction.operands {
        let product = &Product::new(instruction, dpas, layout)?;
        let column =
            |lane| (0..product.rows()).map(move |row| product.element(product.result, row, lane));
        return Ok(lanes.flat_map(column).collect());
    }
    let envelope = Envelope::open(instruction, &registers.read(ADDRESS), layout)?;
    Ok(match envelope.message.lanes() {
        Some(_) => lanes.flat_map(|lane| envelope.writes(lane)).collect(),
        None => lanes.take(1).flat_map(|_| envelope.writes(0)).collect(),
    })
}
