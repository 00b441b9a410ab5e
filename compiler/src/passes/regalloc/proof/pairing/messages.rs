//! Messages, whose parts may go through temporaries. Between a part and its temporary there must be
//! plain moves, of every lane once.

use gen_isa::{Opcode, Type};

use super::{Outcome, Writer, require};
use crate::machine::{Inst, Operand, Operation, Part, Role, Send, Slice, VReg};

impl Writer<'_> {
    /// Takes the placed code up to the send at `end`, and the copies out of its response.
    pub(super) fn message(&mut self, original: &Inst, old: &Send, end: usize) -> Outcome {
        let code = &self.evidence.placed.code;
        let Operation::Send(new) = &code[end].operation else { return Err("a message is missing") };
        let mut send = old.clone();
        let payloads =
            new.payloads.iter().zip(&mut send.payloads).flat_map(|(new, old)| new.iter().zip(old));
        let before = &code[self.position..end];
        let mut incoming = payloads
            .filter(|(new, _)| {
                new.operand.slice().is_none_or(|it| self.evidence.repeats.of[it.register].is_none())
            })
            .filter_map(|(new, old)| detour(new, old, before, Role::Write))
            .collect::<Vec<_>>();
        let after = code[end + 1..]
            .iter()
            .take_while(|inst| inst.is_inserted && inst.is(Opcode::Mov))
            .count();
        let after = &code[end + 1..][..after];
        let mut outgoing = new
            .response
            .iter()
            .zip(&mut send.response)
            .filter_map(|(new, old)| detour(new, old, after, Role::Read))
            .collect::<Vec<_>>();

        while self.position < end {
            if !self.copy_part(original, &mut incoming, Role::Write)? {
                self.added(&code[self.position])?;
            }
        }
        require(old.message == new.message, "the message has changed")?;
        new.payloads.iter().chain([&new.response]).try_for_each(|parts| self.consecutive(parts))?;
        self.pair(&Inst { operation: Operation::Send(Box::new(send)), ..*original }, &code[end])?;
        while self.copy_part(original, &mut outgoing, Role::Read)? {}
        require(
            incoming
                .iter()
                .chain(&outgoing)
                .all(|detour| detour.lanes == [original.channels.size; 2]),
            "a part of a message is not copied in every lane",
        )
    }

    /// Takes the next instruction if it uses the temporary of one of `detours` in `role`.
    fn copy_part(
        &mut self,
        send: &Inst,
        detours: &mut [Detour],
        role: Role,
    ) -> Result<bool, &'static str> {
        let inst = &self.evidence.placed.code[self.position];
        let Some(detour) =
            detours.iter_mut().find(|detour| moves(inst, detour.temporary.register, role))
        else {
            return Ok(false);
        };
        // A device without 64-bit moves copies the low halves, and then the high.
        let mut is_half = false;
        inst.each_slice(|slice, _, _| is_half |= slice.ty.bytes() < detour.temporary.ty.bytes());
        let half = usize::from(detour.lanes[0] == send.channels.size);
        let (first, mut temporary, mut operand) =
            (detour.lanes[half], detour.temporary, detour.operand);
        if is_half && temporary.ty.bytes() == 8 {
            (temporary, operand) = (temporary.piece(Type::Ud, half), operand.piece(Type::Ud, half));
            detour.lanes[half] += inst.channels.size;
        } else {
            detour.lanes = [first + inst.channels.size; 2];
        }
        let (temporary, operand) = (temporary.skip(first), operand.skip(first));
        let mut expected = match role {
            Role::Write => Inst::mov(inst.channels.size, temporary, operand),
            Role::Read => Inst {
                predicate: send.predicate,
                flag: send.flag,
                ..Inst::mov(inst.channels.size, operand, temporary)
            },
        };
        (expected.channels.offset, expected.no_mask) = (send.channels.offset + first, send.no_mask);
        self.pair(&expected, inst).map(|()| true)
    }

    /// A message names only its first register.
    fn consecutive(&self, parts: &[Part]) -> Outcome {
        let mut next = None;
        for part in parts {
            let address =
                self.address(part.operand.slice().ok_or("a part of a message is in no register")?);
            let is_packed = address.is_multiple_of(self.isa.grf_bytes())
                && next.is_none_or(|next| next == address);
            require(is_packed, "the parts of a message are not in consecutive registers")?;
            next = Some(address + part.grfs * self.isa.grf_bytes());
        }
        Ok(())
    }
}

/// A part of a message that goes through a temporary.
struct Detour {
    operand: Operand,
    temporary: Slice,
    /// How many have been copied, of the low halves and of the high.
    lanes: [u8; 2],
}

/// If one of `copies` uses the register of `new` in `role`, puts that in the place of `old`.
fn detour(new: &Part, old: &mut Part, copies: &[Inst], role: Role) -> Option<Detour> {
    let temporary = new
        .operand
        .slice()
        .filter(|slice| slice.ty == old.operand.ty() && new.operand != old.operand)?;
    let is_copied = copies.iter().any(|inst| moves(inst, temporary.register, role));
    is_copied.then(|| Detour {
        operand: std::mem::replace(&mut old.operand, temporary.into()),
        temporary,
        lanes: [0; 2],
    })
}

/// Whether this is an inserted move that uses `register` in `role`.
fn moves(inst: &Inst, register: VReg, role: Role) -> bool {
    let mut does = false;
    if inst.is_inserted && inst.is(Opcode::Mov) {
        inst.each_slice(|slice, _, used| does |= (slice.register, used) == (register, role));
    }
    does
}
