//! Pairs the placed code with the original, and lists what it reads, writes and copies.

mod messages;

use gen_isa::{Grf, Isa, Opcode};

use super::events::{Access, Event, Owner, Script, Symbol, register_place, scratch_place};
use super::{Evidence, Objection};
use crate::machine::{Binding, Inst, Operand, Operation, Role, Slice, VFlag, VReg};

pub(super) fn script(evidence: &Evidence) -> Result<Script, Objection> {
    let Evidence { original, placed, .. } = evidence;
    let script = Script::for_code(placed);
    let mut writer =
        Writer { isa: placed.info.isa, evidence, script, position: 0, open_loops: Vec::new() };
    for (register, data) in &original.registers {
        if let Binding::Payload(grf) = data.binding {
            let access = writer.whole_grf(register, grf);
            writer.push(Event::Write { access, is_masked: false, is_partial: false });
        }
    }

    for inst in original.code.iter().filter(|inst| !inst.is_inserted) {
        match inst.operation {
            Operation::Carried(slice) => _ = writer.symbol(slice.register),
            _ => writer.instruction(inst).map_err(|reason| {
                (writer.position.min(placed.code.len() - 1), reason.to_owned())
            })?,
        }
    }
    writer.script.close_gaps(writer.isa);
    Ok(writer.script)
}

type Outcome = Result<(), &'static str>;

fn require(holds: bool, otherwise: &'static str) -> Outcome {
    if holds { Ok(()) } else { Err(otherwise) }
}

struct Writer<'e> {
    isa: Isa,
    evidence: &'e Evidence,
    script: Script,
    /// In the placed code.
    position: usize,
    /// The next free symbol as each open loop began.
    open_loops: Vec<Symbol>,
}

impl Writer<'_> {
    /// Takes the placed code up to the counterpart of `original`.
    fn instruction(&mut self, original: &Inst) -> Outcome {
        let code = &self.evidence.placed.code;
        let is_counterpart =
            |inst: &Inst| !inst.is_inserted && !matches!(inst.operation, Operation::Carried(_));
        let end = self.position
            + code[self.position..].iter().position(is_counterpart).ok_or("code is missing")?;
        if let Operation::Send(send) = &original.operation {
            return self.message(original, send, end);
        }
        while self.position < end {
            self.transfer(&code[self.position])?;
        }
        self.pair(original, &code[end])
    }

    /// An inserted fill, spill, or move of a flag.
    fn transfer(&mut self, inst: &Inst) -> Outcome {
        let (from, to, count) = match &inst.operation {
            Operation::Carried(_) => {
                self.position += 1;
                return Ok(());
            }
            Operation::Compute { destination, sources, .. }
                if inst.is(Opcode::Mov) && inst.channels.size == 1 =>
            {
                if let (Operand::Flag(flag), _) | (_, Operand::Flag(flag)) =
                    (sources[0], *destination)
                {
                    let symbol = self.script.flag(flag);
                    self.script.roams[symbol as usize] = true;
                }
                (self.place(sources[0])?, self.place(*destination)?, 1)
            }
            Operation::Send(send) => {
                let spill = send.message.memory_op().and_then(|op| Some((op, op.spill_offset()?)));
                let (op, start) = spill.ok_or("a message has been added")?;
                let (Evidence { original, placed, .. }, end) =
                    (self.evidence, start + op.shape.reach());
                let dword_masked = op.block().is_some_and(|block| block.is_masked);
                require(
                    original.info.scratch_bytes <= start && end <= placed.info.scratch_bytes,
                    "it reaches outside the spill area",
                )?;
                require(inst.no_mask || dword_masked, "its mask does not apply to dwords")?;
                self.read_header();
                let slot = scratch_place(self.isa, start);
                let data = send
                    .response
                    .iter()
                    .chain(&send.payloads[1])
                    .next()
                    .ok_or("it moves nothing")?;
                let (data, count) = (self.place(data.operand)?, op.shape.count() as u8);
                if op.access == gen_isa::Access::Read {
                    (slot, data, count)
                } else {
                    (data, slot, count)
                }
            }
            _ => return Err("an instruction has been added"),
        };
        require(inst.predicate.is_none(), "a transfer is predicated")?;

        self.push(Event::Copy {
            from,
            to,
            count,
            first_lane: (!inst.no_mask).then_some(inst.channels.offset),
        });
        self.position += 1;
        Ok(())
    }

    /// An instruction that must be `original`, but for where its operands are.
    fn pair(&mut self, original: &Inst, placed: &Inst) -> Outcome {
        let controls = |inst: &Inst| {
            (
                inst.channels,
                inst.no_mask,
                inst.predicate,
                inst.condition,
                inst.saturate,
                inst.flag.is_some(),
            )
        };
        require(controls(original) == controls(placed), "its controls have changed")?;
        let flag = original.flag.zip(placed.flag).map(|(old, new)| self.flag(old, new));
        if let (Some(access), Some(_)) = (flag, original.predicate) {
            self.push(Event::Read { access, crosses_lanes: original.no_mask });
        }

        let is_conditional = original.predicate.is_some();
        match (&original.operation, &placed.operation) {
            (
                Operation::Compute { function, destination, sources },
                Operation::Compute {
                    function: new_function,
                    destination: new_destination,
                    sources: new_sources,
                },
            ) => {
                require(
                    (function, sources.len()) == (new_function, new_sources.len()),
                    "its operation has changed",
                )?;
                for (&old, &new) in sources.iter().zip(new_sources) {
                    self.operand(original, old, new, Role::Read)?;
                    self.spares_second_half(
                        original,
                        [old, *destination],
                        [new, *new_destination],
                    )?;
                }
                self.operand(original, *destination, *new_destination, Role::Write)?;
            }
            (Operation::Send(old), Operation::Send(new)) => {
                let roles = [Role::Read, Role::Read, Role::Write];
                let [old, new] =
                    [old, new].map(|send| [&send.payloads[0], &send.payloads[1], &send.response]);
                for ((old, new), role) in old.into_iter().zip(new).zip(roles) {
                    require(old.len() == new.len(), "a message has other parts")?;
                    old.iter().zip(new).try_for_each(|(old, new)| {
                        self.operand(original, old.operand, new.operand, role)
                    })?;
                }
            }
            (Operation::If, Operation::If) => self.push(Event::If),
            (Operation::Else, Operation::Else) => self.push(Event::Else),
            (Operation::EndIf, Operation::EndIf) => self.push(Event::EndIf),
            (Operation::Break, Operation::Break) => {
                self.push(Event::Leave { is_break: true, is_conditional })
            }
            (Operation::Continue, Operation::Continue) => {
                self.push(Event::Leave { is_break: false, is_conditional })
            }
            (Operation::Loop, Operation::Loop) => {
                self.open_loops.push(self.script.next_symbol());
                self.push(Event::Loop);
            }
            (Operation::While, Operation::While) => {
                let local =
                    self.open_loops.pop().ok_or("no loop is open")?..self.script.next_symbol();
                self.push(Event::While { is_conditional, local });
            }
            (Operation::End, Operation::End) => self.read_header(),
            _ => return Err("its operation has changed"),
        }

        if let (Some(access), Some(_)) = (flag, original.condition) {
            if !original.no_mask {
                self.script.owners[access.symbol as usize] = Owner::BIT_PER_LANE;
            }
            self.push(Event::Write { access, is_masked: !original.no_mask, is_partial: true });
        }
        self.position += 1;
        Ok(())
    }

    fn operand(&mut self, inst: &Inst, old: Operand, mut new: Operand, role: Role) -> Outcome {
        let moved = new.slice();
        if let (Some(old), Some(new)) = (old.slice(), new.slice_mut()) {
            (new.register, new.offset) = (old.register, old.offset);
        }
        require(old == new, "an operand has changed")?;
        let (Some(old), Some(new)) = (old.slice(), moved) else { return Ok(()) };
        let (address, bytes, pitch) =
            (self.address(new), old.extent(inst.channels.size), old.pitch());
        let end = address + bytes.len() as u32;
        require(
            end <= self.isa.grf_count() * self.isa.grf_bytes(),
            "an operand is past the last register",
        )?;
        require(address % 4 == bytes.start % 4, "an operand has moved within its dword")?;

        let step = if pitch > 4 && old.ty.bytes() <= 4 { pitch / 4 } else { 1 };
        let count = (bytes.end.div_ceil(4) - bytes.start / 4).div_ceil(step);
        let access = Access {
            symbol: self.symbol(old.register) + bytes.start / 4,
            place: register_place(address),
            count: count as u8,
            step: step as u8,
        };
        if old.register != new.register {
            access.dwords().for_each(|(_, symbol)| self.script.roams[symbol as usize] = true);
        }
        if role == Role::Read {
            self.push(Event::Read { access, crosses_lanes: inst.no_mask || pitch == 0 });
            return Ok(());
        }
        for (index, (_, symbol)) in (0..).zip(access.dwords()).take_while(|_| !inst.no_mask) {
            let lane = inst.channels.offset + ((4 * index * step) >> pitch.max(1).ilog2()) as u8;
            self.script.owners[symbol as usize] = Owner::lane(lane, pitch.max(1));
        }
        self.push(Event::Write {
            access,
            is_masked: !inst.no_mask,
            is_partial: inst.is_partial() || old.ty.bytes() < 4,
        });
        Ok(())
    }

    /// A result of two GRFs is written in halves, the first before the second half's sources are read.
    fn spares_second_half(&self, inst: &Inst, old: [Operand; 2], new: [Operand; 2]) -> Outcome {
        let ([Some(old_source), Some(old_target)], [Some(source), Some(target)]) =
            (old.map(Operand::slice), new.map(Operand::slice))
        else {
            return Ok(());
        };
        let half = inst.channels.size / 2;
        if target.pitch() * u32::from(inst.channels.size) <= self.isa.grf_bytes()
            || old_source.register == old_target.register
        {
            return Ok(());
        }
        let [read, written] = [source.skip(half), target].map(|slice| {
            self.address(slice)..self.address(slice) + slice.extent(half).len() as u32
        });
        require(
            read.end <= written.start || written.end <= read.start,
            "its first half overwrites what its second half reads",
        )
    }

    fn read_header(&mut self) {
        let access = self.whole_grf(VReg::HEADER, Grf(0));
        self.push(Event::Read { access, crosses_lanes: false });
    }

    fn whole_grf(&mut self, register: VReg, Grf(number): Grf) -> Access {
        let (symbol, bytes) = (self.symbol(register), self.isa.grf_bytes());
        Access { symbol, place: register_place(number * bytes), count: (bytes / 4) as u8, step: 1 }
    }

    fn address(&self, slice: Slice) -> u32 {
        self.evidence.assignment.registers[slice.register] + u32::from(slice.offset)
    }

    fn place(&self, operand: Operand) -> Result<u32, &'static str> {
        match operand {
            Operand::Flag(flag) => Ok(self.evidence.assignment.flags[flag]),
            Operand::Slice(slice) => Ok(register_place(self.address(slice))),
            _ => Err("it transfers what is neither a register nor a flag"),
        }
    }

    fn flag(&mut self, old: VFlag, new: VFlag) -> Access {
        Access {
            symbol: self.script.flag(old),
            place: self.evidence.assignment.flags[new],
            count: 1,
            step: 1,
        }
    }

    fn symbol(&mut self, register: VReg) -> Symbol {
        self.script.register(register, self.evidence.placed.registers[register].bytes)
    }

    fn push(&mut self, event: Event) {
        self.script.events.push((self.position, event));
    }
}
