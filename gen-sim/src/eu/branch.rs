//! Control flow.
//!
//! A thread has one instruction pointer. Each of its channels is either active or parked at an
//! instruction, and wakes when the pointer arrives there. A branch parks some of the active channels
//! within its own execution size, and jumps if that leaves it none: running a block with no channel
//! active would still run its NoMask instructions.
//!
//! Only the channels of the *call mask* wake: those that made the innermost call and have not returned.
//! So a function that calls itself leaves its callers' channels where they wait.

use gen_isa::{
    Destination, Instruction, JumpTarget, Label, Opcode, Operands, Region, Source, Type,
};

use super::Instructions;
use super::Thread;
use super::channels::{Predication, channel_mask};
use super::registers::Layout;
use super::value::{Value, extend};
use crate::fault::Trap;

/// A branch whose targets are fixed. They all follow one rule, with different parameters.
#[derive(Clone, Copy)]
pub(crate) struct Branch {
    pub predication: Predication,
    /// The channels that it may park.
    pub channels: u32,
    /// All ones if those that fail the predicate park, and zero if those that pass do.
    pub parks_failing: u32,
    pub park_at: Label,
    /// The channels that count in the choice between the next two fields.
    pub watched: u32,
    pub if_any_active: Label,
    pub if_none_active: Label,
}

impl Branch {
    /// The branch at `ip`, in code of `len` instructions.
    pub fn decode(
        instruction: &Instruction,
        ip: Label,
        len: usize,
        layout: Layout,
    ) -> Result<Self, Trap> {
        let Operands::Branch { jip, uip } = instruction.operands else {
            return Err(Trap::illegal("the opcode does not take these operands"));
        };
        let next = Label(ip.0 + 1);
        let channels = channel_mask(instruction.channels)?;
        let backward = instruction.options.branch_control;
        let predication = Predication::of(instruction, layout)?;
        let parking = |parks_failing: bool, park_at, if_any_active, if_none_active| Self {
            predication,
            channels,
            parks_failing: if parks_failing { u32::MAX } else { 0 },
            park_at,
            watched: channels,
            if_any_active,
            if_none_active,
        };
        let (failing, passing) = (true, false);

        let branch = match (instruction.opcode, uip) {
            // Their JIP may leave a wider construct, which every channel of the thread has a say in.
            (Opcode::Endif | Opcode::Join, _) => {
                Self { channels: 0, watched: u32::MAX, ..parking(passing, next, next, jip) }
            }
            (Opcode::Brc | Opcode::Brd, _) => {
                return Err(Trap::unsupported(format!("`{}`", instruction.opcode.name())));
            }
            _ if instruction.no_mask => return Err(Trap::unsupported("NoMask on this branch")),
            (Opcode::If | Opcode::Else, _) if backward => {
                return Err(Trap::unsupported("branch control on `if` and `else`"));
            }
            (Opcode::If, _) => parking(failing, jip, next, jip),
            (Opcode::Else, _) => {
                Self { predication: Predication::default(), ..parking(passing, jip, next, jip) }
            }
            (Opcode::While, _) => parking(failing, next, jip, next),
            (Opcode::Break, Some(end)) => {
                parking(passing, Label(end.0.saturating_add(1)), next, jip)
            }
            (Opcode::Cont | Opcode::Halt, Some(uip)) => parking(passing, uip, next, jip),
            (Opcode::Goto, Some(uip)) if backward => parking(failing, next, uip, next),
            (Opcode::Goto, Some(uip)) if layout.isa.goto_takes_passing() => {
                parking(passing, uip, next, jip)
            }
            (Opcode::Goto, Some(uip)) => parking(failing, uip, next, jip),
            _ => return Err(Trap::illegal("the opcode does not take these operands")),
        };
        let targets = [branch.park_at, branch.if_any_active, branch.if_none_active];
        if targets.iter().any(|target| target.0 as usize > len) {
            return Err(stray_target());
        }
        Ok(branch)
    }
}

/// `jmpi`, `call` or `ret`.
#[derive(Clone, Copy)]
pub(crate) struct Jump {
    predication: Predication,
    channels: u32,
    /// Whether it tests one flag bit, and takes the whole thread along.
    is_scalar: bool,
    /// The target of a `jmpi` that needs no more than that.
    direct: Option<Label>,
}

impl Jump {
    /// Its predicate, the channel whose bit that tests, and its target, if it needs no more than those.
    pub fn as_direct(&self) -> Option<(Predication, u32, Label)> {
        Some((self.predication, self.channels.trailing_zeros(), self.direct?))
    }

    pub fn decode(instruction: &Instruction, layout: Layout) -> Result<Self, Trap> {
        let is_jmpi = instruction.opcode == Opcode::Jmpi;
        Ok(Self {
            predication: Predication::of(instruction, layout)?,
            channels: channel_mask(instruction.channels)?,
            is_scalar: is_jmpi || instruction.no_mask,
            direct: instruction.labels().next().filter(|_| is_jmpi),
        })
    }
}

fn stray_target() -> Trap {
    Trap::illegal("no instruction starts at the branch's target")
}

impl Thread {
    /// Runs the branch at `self.ip`, and returns the next instruction.
    #[inline(always)]
    pub fn branch(&mut self, branch: &Branch) -> Result<Label, Trap> {
        let chosen = branch.predication.passing(&self.registers) ^ branch.parks_failing;
        self.park(branch.channels & chosen, branch.park_at);
        // Channels that wait at the next instruction, as they do after an `else`, count too.
        let next = branch.if_any_active;
        let waking = if next.0 == self.ip.0 + 1 { self.waiting_at(next) } else { 0 };
        if (self.active() | waking) & branch.watched != 0 {
            Ok(next)
        } else if branch.if_none_active == self.ip {
            Err(Trap::illegal("no channel is active, and the branch has nowhere to go"))
        } else {
            Ok(branch.if_none_active)
        }
    }

    /// Runs the `jmpi`, `call` or `ret` at `self.ip`, and returns the next instruction.
    #[inline(always)]
    pub fn jump(&mut self, code: &Instructions, jump: &Jump) -> Result<Label, Trap> {
        let passing = jump.predication.passing(&self.registers);
        match jump.direct {
            _ if jump.is_scalar && passing >> jump.channels.trailing_zeros() & 1 == 0 => {
                Ok(Label(self.ip.0 + 1))
            }
            Some(target) if target <= code.end() => Ok(target),
            _ => self.leave(code, jump, passing),
        }
    }

    /// The rest of [`Self::jump`]: calls, returns, and targets in registers.
    fn leave(&mut self, code: &Instructions, jump: &Jump, passing: u32) -> Result<Label, Trap> {
        let Jump { channels, is_scalar, .. } = *jump;
        let instruction = code.instruction(self.ip);
        let next = Label(self.ip.0 + 1);
        let staying = if is_scalar { 0 } else { channels & !passing };

        match (instruction.opcode, &instruction.operands) {
            (Opcode::Jmpi, &Operands::Jump { target, .. }) => {
                let origin = if code.layout().isa.jumps_from_next() { next } else { self.ip };
                self.jump_target(code, target, code.address_of(origin))
            }
            (Opcode::Call | Opcode::Calla, &Operands::Jump { link: Some(link), target }) => {
                if !is_scalar && self.active() & !staying == 0 {
                    return Ok(next);
                }
                let relative = instruction.opcode == Opcode::Call;
                let origin = if relative { code.address_of(self.ip) } else { 0 };
                let target = self.jump_target(code, target, origin)?;
                self.park(staying, next);
                for (dword, value) in (0..).zip([code.address_of(next), self.call_mask]) {
                    if let Some(slot) = self.locate(Destination { ty: Type::Ud, ..link }, dword)? {
                        self.store(slot, Value::Integer(value.into()));
                    }
                }
                self.call_mask = self.active();
                Ok(target)
            }
            (
                Opcode::Ret,
                &Operands::Jump {
                    target: JumpTarget::Register(Source::Register { place, .. }),
                    ..
                },
            ) => {
                let region = Region::RETURN_ADDRESS;
                let link =
                    Source::Register { place, region, ty: Type::Ud, modifiers: <_>::default() };
                let address = self.read_source(code, link, 0)? as u32;
                let callers = self.read_source(code, link, 1)? as u32;
                let target = code.label_at(address).ok_or_else(stray_target)?;
                // Channels that return early wait for the rest of those that made the call.
                self.call_mask &= !(self.active() & !staying);
                self.park(!staying, target);
                if !is_scalar && self.call_mask != 0 {
                    return Ok(next);
                }
                self.call_mask = callers;
                Ok(target)
            }
            _ => Err(Trap::illegal("the opcode does not take these operands")),
        }
    }

    /// A target in a register is a distance in bytes from `origin`.
    fn jump_target(
        &self,
        code: &Instructions,
        target: JumpTarget,
        origin: u32,
    ) -> Result<Label, Trap> {
        let label = match target {
            JumpTarget::Label(label) => Some(label).filter(|&label| label <= code.end()),
            JumpTarget::Register(source) => {
                let distance = extend(self.read_source(code, source, 0)?, source.ty());
                code.label_at(origin.wrapping_add(distance as u32))
            }
        };
        label.ok_or_else(stray_target)
    }

    /// Parks those of `channels` that are active.
    #[inline(always)]
    fn park(&mut self, channels: u32, at: Label) {
        let parking = self.active() & channels;
        self.parked[at.0 as usize] |= parking;
        self.set_active(self.active() ^ parking);
    }

    #[inline(always)]
    fn waiting_at(&self, label: Label) -> u32 {
        self.parked[label.0 as usize] & self.call_mask
    }

    /// Wakes the channels that wait at the current instruction.
    #[inline(always)]
    pub fn wake(&mut self) {
        let waking = self.waiting_at(self.ip);
        self.parked[self.ip.0 as usize] ^= waking;
        self.set_active(self.active() | waking);
    }
}
