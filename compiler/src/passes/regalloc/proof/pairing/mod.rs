//! Pairs the placed code with the original, and lists what it reads, writes and copies.

mod added;
mod messages;

use gen_isa::{Grf, Isa};

use super::events::{Access, Event, Lanes, Owner, Reach, Script, Symbol, register_place};
use super::{Evidence, Objection};
use crate::machine::{Binding, Inst, Operand, Operation, Role, Slice, VFlag, VReg};

pub(super) fn script(evidence: &Evidence) -> Result<Script, Objection> {
    let Evidence { original, placed, .. } = evidence;
    let script = Script::for_code(placed);
    let mut writer = Writer {
        isa: placed.info.isa,
        evidence,
        script,
        position: 0,
        open_loops: Vec::new(),
        writes: None,
    };
    for (register, data) in &original.registers {
        if let Binding::Payload(grf) = data.binding {
            let access = writer.whole_grf(register, grf);
            writer.push(Event::Write { access, is_masked: false, is_partial: false });
        }
    }

    for inst in original.code.iter().filter(|inst| !inst.is_inserted) {
        match inst.operation {
            Operation::Carried(slice) => _ = writer.symbol(slice.register),
            Operation::Compute { destination: Operand::Slice(slice), .. }
                if inst.flag.is_none() && evidence.repeats.dropped.contains(slice.register) =>
            {
                let access = writer.access(slice, slice, inst.channels.size);
                writer.push(Event::Define(access));
            }
            _ => writer.instruction(inst).map_err(|reason| Objection {
                position: writer.position.min(placed.code.len() - 1),
                reason: reason.to_owned(),
                others: Vec::new(),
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
    /// Found once a write is repeated.
    writes: Option<added::Writes>,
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
            self.added(&code[self.position])?;
        }
        self.pair(original, &code[end])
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
            let reach = if original.no_mask { Reach::Across } else { Reach::Active };
            self.push(Event::Read { access, reach });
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
                    self.operand(original, [old, new], original.channels.size, Role::Read)?;
                    self.spares_second_half(
                        original,
                        [old, *destination],
                        [new, *new_destination],
                    )?;
                }
                self.operand(
                    original,
                    [*destination, *new_destination],
                    original.channels.size,
                    Role::Write,
                )?;
            }
            (Operation::Send(old), Operation::Send(new)) => {
                let roles = [Role::Read, Role::Read, Role::Write];
                let [old, new] =
                    [old, new].map(|send| [&send.payloads[0], &send.payloads[1], &send.response]);
                for ((old, new), role) in old.into_iter().zip(new).zip(roles) {
                    require(old.len() == new.len(), "a message has other parts")?;
                    old.iter().zip(new).try_for_each(|(old, new)| {
                        self.operand(original, [old.operand, new.operand], old.lanes, role)
                    })?;
                }
            }
            (
                &Operation::Gather { destination, source, lanes, offset },
                &Operation::Gather {
                    destination: new_destination,
                    source: new_source,
                    offset: new_offset,
                    ..
                },
            ) => {
                self.operand(original, [source, new_source], lanes, Role::Read)?;
                self.operand(original, [offset, new_offset], original.channels.size, Role::Read)?;
                self.operand(
                    original,
                    [destination, new_destination],
                    original.channels.size,
                    Role::Write,
                )?;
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
            (Operation::End, Operation::End) => self.read_payload(VReg::HEADER),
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

    fn operand(
        &mut self,
        inst: &Inst,
        [old, mut new]: [Operand; 2],
        lanes: u8,
        role: Role,
    ) -> Outcome {
        let moved = new.slice();
        if let (Some(old), Some(new)) = (old.slice(), new.slice_mut()) {
            (new.register, new.offset) = (old.register, old.offset);
        }
        require(old == new, "an operand has changed")?;
        let (Some(old), Some(new)) = (old.slice(), moved) else { return Ok(()) };
        let (address, bytes, pitch) = (self.address(new), old.extent(lanes), old.pitch());
        let end = address + bytes.len() as u32;
        require(
            end <= self.isa.grf_count() * self.isa.grf_bytes(),
            "an operand is past the last register",
        )?;
        require(address % 4 == bytes.start % 4, "an operand has moved within its dword")?;

        let access = self.access(old, new, lanes);
        if old.register != new.register {
            access.dwords().for_each(|(_, symbol)| self.script.roams[symbol as usize] = true);
        }
        let own = Lanes { first: inst.channels.offset, pitch: pitch.max(1) };
        if role == Role::Read {
            let owner = self.script.owners[access.symbol as usize];
            let reach = match inst.operation {
                // What a scalar takes from a lane that is not active means nothing.
                Operation::Gather { .. } if !inst.no_mask || inst.channels.size == 1 => {
                    Reach::Active
                }
                _ if pitch == 0 => Reach::Across,
                _ if !inst.no_mask => Reach::Active,
                Operation::Compute { .. } if owner == own.owner(0) || owner == Owner::THREAD => {
                    Reach::OwnLane
                }
                _ => Reach::Across,
            };
            self.push(Event::Read { access, reach });
            return Ok(());
        }
        for (_, symbol) in access.dwords().take_while(|_| !inst.no_mask) {
            self.script.owners[symbol as usize] = own.owner(symbol - access.symbol);
        }
        let is_only_write = self.evidence.repeats.of[new.register].is_some();
        let fills_dwords =
            inst.no_mask && old.stride == 1 && bytes.start % 4 == 0 && bytes.end % 4 == 0;
        self.push(Event::Write {
            access,
            is_masked: !inst.no_mask,
            is_partial: inst.is_partial() || old.ty.bytes() < 4 && !fills_dwords && !is_only_write,
        });
        Ok(())
    }

    /// The symbols of `old`, in the places of `new`.
    fn access(&mut self, old: Slice, new: Slice, lanes: u8) -> Access {
        let (bytes, pitch) = (old.extent(lanes), old.pitch());
        let step = if pitch > 4 && old.ty.bytes() <= 4 { pitch / 4 } else { 1 };
        Access {
            symbol: self.symbol(old.register) + bytes.start / 4,
            place: register_place(self.address(new)),
            count: (bytes.end.div_ceil(4) - bytes.start / 4).div_ceil(step) as u8,
            step: step as u8,
        }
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

    /// A read of a register that must still be where the thread started with it.
    fn read_payload(&mut self, register: VReg) {
        if let Binding::Payload(grf) = self.evidence.original.registers[register].binding {
            let access = self.whole_grf(register, grf);
            self.push(Event::Read { access, reach: Reach::Active });
        }
    }

    fn whole_grf(&mut self, register: VReg, Grf(number): Grf) -> Access {
        let (symbol, bytes) =
            (self.symbol(register), self.evidence.original.registers[register].bytes);
        Access {
            symbol,
            place: register_place(number * self.isa.grf_bytes()),
            count: (bytes / 4) as u8,
            step: 1,
        }
    }

    fn address(&self, slice: Slice) -> u32 {
        self.evidence.assignment.registers[slice.register] + u32::from(slice.offset)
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
