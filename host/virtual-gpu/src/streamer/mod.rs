//! The command streamer, which carries out the commands of a batch buffer in order.
//!
//! One table of commands serves every generation and every engine. Each command is done before the next
//! begins, so flushes and stalls have only their stores left to do.

mod blit;
mod command;
mod draw;
mod formats;
mod registers;
mod sampler;
mod state;
mod stores;
mod surface;
#[cfg(test)]
mod tests;
mod walker;

use std::sync::Arc;

use gen_isa::Walker;

use crate::memory::AddressSpace;
use crate::model::Model;
use crate::stop::Stop;
use command::{Command, Fields, Kind};
use registers::Registers;
pub(crate) use sampler::sampler_state;
pub(crate) use state::Bases;
pub(crate) use surface::{BindingTable, Surface};
pub(crate) use walker::Walk;

/// A batch may loop until another queue has run, so it yields after this many commands.
const TURN: usize = 1024;

/// What a streamer drives.
pub(crate) trait Machine {
    fn model(&self) -> &'static Model;
    fn isa(&self) -> gen_isa::Isa;
    /// What the timestamp registers read.
    fn timestamp(&self) -> u64;
    fn run(&mut self, walk: Walk, space: &Arc<AddressSpace>) -> Result<(), Stop>;
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Progress {
    /// It is still at the same semaphore.
    Blocked,
    Some,
    Ended,
}

/// A queue's place in its batch, and the state that outlives a batch.
#[derive(Default)]
pub(crate) struct Streamer {
    next: u64,
    /// Where the batches that called this one go on.
    returns: Vec<u64>,
    registers: Registers,
    state: state::State,
    drawing: draw::Drawing,
}

/// What comes after a command.
enum Flow {
    Next,
    Wait,
    Jump(u64),
    Call(u64),
    Return,
}

impl Streamer {
    pub fn start(&mut self, batch: u64) {
        self.next = batch;
        self.returns.clear();
    }

    /// Goes on with its batch. The host may bind more while it runs, so each command asks for the space.
    pub fn run(
        &mut self,
        space: &dyn Fn() -> Arc<AddressSpace>,
        machine: &mut dyn Machine,
    ) -> Result<Progress, Stop> {
        const DEEPEST: usize = 2;
        for done in 0..TURN {
            let space = space();
            let command = Command::read(&space, self.next)?;
            let flow = self.execute(&command, &space, machine);
            let after = self.next + command.bytes();
            self.next = match flow.map_err(|stop| stop.within(command.name))? {
                Flow::Next => after,
                Flow::Wait if done == 0 => return Ok(Progress::Blocked),
                Flow::Wait => break,
                Flow::Jump(target) => target,
                Flow::Call(_) if self.returns.len() == DEEPEST => {
                    return Err(Stop::unimplemented("a batch buffer of the fourth level"));
                }
                Flow::Call(target) => {
                    self.returns.push(after);
                    target
                }
                Flow::Return => match self.returns.pop() {
                    Some(address) => address,
                    None => return Ok(Progress::Ended),
                },
            };
        }
        Ok(Progress::Some)
    }

    fn execute(
        &mut self,
        command: &Command,
        space: &Arc<AddressSpace>,
        machine: &mut dyn Machine,
    ) -> Result<Flow, Stop> {
        let (fields, now) = (Fields(&command.dwords), machine.timestamp());
        let (registers, state) = (&mut self.registers, &mut self.state);
        if registers.is_skipping && command.kind != Kind::SetPredicate {
            return Ok(Flow::Next);
        }
        match command.kind {
            Kind::BatchStart => return Ok(self.batch_start(fields, machine.isa().walker())),
            Kind::BatchEnd => return Ok(Flow::Return),
            Kind::ConditionalEnd => return conditional_end(fields, space),
            Kind::SemaphoreWait => return self.semaphore(fields, space, now),

            Kind::LoadImmediate => registers.load_immediate(fields),
            Kind::LoadRegister => registers.load(fields, space)?,
            Kind::CopyRegister => registers.copy(fields, now)?,
            Kind::StoreRegister => registers.store(fields, space, now)?,
            Kind::Math => registers.calculate(fields, space)?,
            Kind::Predicate => registers.compare(fields)?,
            Kind::SetPredicate => registers.set_skipping(fields)?,

            Kind::StoreImmediate => stores::immediate(fields, space)?,
            Kind::CopyDword => stores::copy(fields, space)?,
            Kind::Atomic => stores::atomic(fields, space, registers)?,
            Kind::Flush => stores::flush(fields, space, now)?,
            Kind::PipeControl => stores::pipe_control(fields, space, registers, now)?,

            Kind::BlockCopy => blit::block_copy(fields, space, machine.model())?,
            Kind::FastColor => blit::fast_color(fields, space, machine.model())?,
            Kind::MemoryCopy => blit::memory_copy(fields, space)?,
            Kind::MemorySet => blit::memory_set(fields, space)?,

            Kind::BaseAddresses => state.set_bases(fields),
            Kind::BindingTablePool => state.set_table_pool(fields),
            Kind::ComputeMode => state.set_mode(fields),
            Kind::MediaFrontEnd => state.scratch = state::Scratch::of_media(fields),
            Kind::ComputeFrontEnd => state.scratch = state::Scratch::of_compute(fields),
            Kind::LoadConstants => state.load_constants(fields, space)?,
            Kind::LoadDescriptors => state.load_descriptors(fields, space)?,
            Kind::DrawState => self.drawing.set(fields),

            Kind::GpgpuWalker | Kind::ComputeWalker | Kind::IndirectDispatch | Kind::Draw
                if fields.flag(0, 8) && !registers.predicate() => {}
            Kind::GpgpuWalker => self.gpgpu_walker(fields, space, machine)?,
            Kind::ComputeWalker => self.compute_walker(fields, space, machine)?,
            Kind::IndirectDispatch => self.indirect_dispatch(fields, space, machine)?,
            Kind::Draw => self.drawing.draw(fields, state, space, machine.model())?,
            Kind::Idle => {}
        }
        Ok(Flow::Next)
    }

    fn batch_start(&self, fields: Fields, walker: Walker) -> Flow {
        // The later streamers go by MI_SET_PREDICATE, which has been obeyed.
        let is_predicated = fields.flag(0, 15) && walker == Walker::Gpgpu;
        match (fields.address(1, 4), fields.flag(0, 22)) {
            _ if is_predicated && !self.registers.batch_predicate() => Flow::Next,
            (target, true) => Flow::Call(target),
            (target, false) => Flow::Jump(target),
        }
    }

    fn semaphore(&self, fields: Fields, space: &AddressSpace, now: u64) -> Result<Flow, Stop> {
        let comparisons = [u32::gt, u32::ge, u32::lt, u32::le, u32::eq, u32::ne];
        let holds = comparisons.get(fields.bits(0, 12..=14) as usize);
        let holds = holds.ok_or_else(|| Stop::unimplemented("this comparison"))?;
        let polled = match fields.flag(0, 16) {
            true => self.registers.read(fields.dword(2), now)?,
            false => space.read(fields.address(2, 4))?,
        };
        let wanted =
            if fields.flag(0, 17) { self.registers.general(0) as u32 } else { fields.dword(1) };
        Ok(if holds(&polled, &wanted) { Flow::Next } else { Flow::Wait })
    }
}

fn conditional_end(fields: Fields, space: &AddressSpace) -> Result<Flow, Stop> {
    if fields.flag(0, 19) || fields.bits(0, 12..=14) != 0 {
        return Err(Stop::unimplemented("a mask or a comparison"));
    }
    let goes_on = !fields.flag(0, 21) || space.read::<u32>(fields.address(2, 8))? > fields.dword(1);
    Ok(if goes_on { Flow::Next } else { Flow::Return })
}
