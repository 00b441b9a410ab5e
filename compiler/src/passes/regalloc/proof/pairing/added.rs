//! The instructions that an allocator may add: fills, spills, moves, and repeats of a write.

use cranelift_entity::SecondaryMap;
use gen_isa::{Access, Opcode, Surface};

use super::{Outcome, Writer, require};
use crate::machine::{Inst, Machine, Operand, Operation, Role, SPILL_BASE, Send, VReg};
use crate::passes::regalloc::proof::events::{Event, Lanes, register_place, scratch_place};

/// How the original code writes each register.
pub(super) struct Writes(SecondaryMap<VReg, Written>);

#[derive(Clone, Copy, Default)]
enum Written {
    #[default]
    Never,
    Once {
        position: usize,
        is_in_loop: bool,
    },
    Often,
}

impl Writes {
    fn new(machine: &Machine) -> Self {
        let (mut writes, mut depth) = (SecondaryMap::new(), 0);
        for (position, inst) in machine.code.iter().enumerate() {
            depth += i32::from(inst.operation == Operation::Loop)
                - i32::from(inst.operation == Operation::While);
            inst.each_slice(|slice, _, role| match (role, writes[slice.register]) {
                (Role::Read, _) => {}
                (Role::Write, Written::Never) => {
                    writes[slice.register] = Written::Once { position, is_in_loop: depth > 0 }
                }
                (Role::Write, _) => writes[slice.register] = Written::Often,
            });
        }
        Self(writes)
    }
}

impl Writer<'_> {
    pub(super) fn added(&mut self, inst: &Inst) -> Outcome {
        let (from, to, count, pitch) = match &inst.operation {
            Operation::Carried(_) => {
                self.position += 1;
                return Ok(());
            }
            Operation::Compute { destination: Operand::Slice(target), .. }
                if let Some(register) = self.evidence.repeats.of[target.register] =>
            {
                return self.repeat(register, inst);
            }
            Operation::Compute { destination, sources, .. } if inst.is(Opcode::Mov) => {
                let count = self.moved_dwords(inst, sources[0], *destination)?;
                (
                    self.place(sources[0])?,
                    self.place(*destination)?,
                    count,
                    destination.ty().bytes(),
                )
            }
            Operation::Send(send) => self.scratch(inst, send)?,
            _ => return Err("an instruction has been added"),
        };
        require(inst.predicate.is_none(), "a transfer is predicated")?;
        let lanes = (!inst.no_mask).then_some(Lanes { first: inst.channels.offset, pitch });
        self.push(Event::Copy { from, to, count, lanes });
        self.position += 1;
        Ok(())
    }

    fn repeat(&mut self, register: VReg, inst: &Inst) -> Outcome {
        let original = &self.evidence.original;
        let Writes(writes) = self.writes.get_or_insert_with(|| Writes::new(original));
        let Written::Once { position, .. } = writes[register] else {
            return Err("it repeats one of several writes");
        };
        let write = &original.code[position];
        let Operation::Compute { destination, sources, .. } = &write.operation else {
            return Err("it repeats what does not compute");
        };
        let is_settled = |source: &Operand| match source.slice().map(|slice| writes[slice.register])
        {
            Some(written) => {
                matches!(written, Written::Never | Written::Once { is_in_loop: false, .. })
            }
            None => source.is_immediate(),
        };
        require(
            sources.iter().all(is_settled),
            "it is repeated from a source that may have changed",
        )?;
        // These depend on the rounding mode, the accumulator or a flag.
        let has_floats = sources.iter().chain([destination]).any(|operand| operand.ty().is_float());
        require(
            !has_floats && !write.is(Opcode::Mach) && write.flag.is_none(),
            "it cannot be repeated",
        )?;
        self.pair(write, inst)
    }

    /// How many dwords a plain move takes from consecutive places to consecutive places.
    fn moved_dwords(
        &mut self,
        inst: &Inst,
        source: Operand,
        destination: Operand,
    ) -> Result<u8, &'static str> {
        if let (Operand::Flag(flag, _), _) | (_, Operand::Flag(flag, _)) = (source, destination) {
            let symbol = self.script.flag(flag);
            self.script.roams[symbol as usize] = true;
            let is_whole =
                [source, destination].map(Operand::ty) == [self.evidence.placed.flag_type(); 2];
            return require(is_whole && inst.channels.size == 1, "it moves a part of a flag")
                .map(|()| 1);
        }
        let (target, source) = inst.as_copy().ok_or("an added move changes what it moves")?;
        let (lanes, bytes) =
            (inst.channels.size, u32::from(inst.channels.size) * target.ty.bytes());
        let is_packed = [target, source]
            .iter()
            .all(|&it| (it.stride == 1 || lanes == 1) && self.address(it).is_multiple_of(4));
        require(
            is_packed && bytes.is_multiple_of(4),
            "an added move is not of whole, consecutive dwords",
        )?;
        let [to, from] = [target, source].map(|slice| self.address(slice));
        require(
            to == from || to.abs_diff(from) >= bytes,
            "an added move overwrites its own source",
        )?;
        Ok((bytes / 4) as u8)
    }

    /// The places that a fill or a spill moves from and to, how many, and the bytes for each lane.
    fn scratch(&mut self, inst: &Inst, send: &Send) -> Result<(u32, u32, u8, u32), &'static str> {
        let op = send
            .message
            .memory_op()
            .filter(|op| op.is_spill())
            .ok_or("a message has been added")?;
        let (start, header) = match (op.spill_offset(), op.surface) {
            (Some(offset), _) => (offset, VReg::HEADER),
            (None, Surface::Scratch(_)) => {
                (SPILL_BASE.wrapping_add_signed(op.offset), VReg::PROLOGUE)
            }
            _ => return Err("a message has been added"),
        };
        let [first, last] =
            [&self.evidence.original, &self.evidence.placed].map(|it| it.info.scratch_bytes);
        require(
            first <= start && start + op.shape.reach() <= last,
            "it reaches outside the spill area",
        )?;
        require(
            inst.no_mask || op.block().is_some_and(|it| it.is_masked),
            "its mask does not apply to dwords",
        )?;
        let named = send.payloads[0].first().and_then(|part| part.operand.slice());
        require(
            named.is_some_and(|it| (it.register, it.offset) == (header, 0)),
            "it has another header",
        )?;
        self.read_payload(header);
        let data =
            send.response.iter().chain(&send.payloads[1]).next().ok_or("it moves nothing")?;
        let (slot, data, count) =
            (scratch_place(self.isa, start), self.place(data.operand)?, op.shape.count() as u8);
        Ok(if op.access == Access::Read { (slot, data, count, 4) } else { (data, slot, count, 4) })
    }

    fn place(&self, operand: Operand) -> Result<u32, &'static str> {
        match operand {
            Operand::Flag(flag, _) => Ok(self.evidence.assignment.flags[flag]),
            Operand::Slice(slice) => Ok(register_place(self.address(slice))),
            _ => Err("it transfers what is neither a register nor a flag"),
        }
    }
}
