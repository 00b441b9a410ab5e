//! A thread's first instructions, and its last.
//!
//! The first touch only the payload and [`VReg::PROLOGUE`], so the allocator need not know of them.
//! Both name registers by number, as if all were parts of r0.

use gen_isa::{
    Access, Arf, Grf, MemoryOp, Message, Opcode, Operands, Place, Surface, Type, Walker,
};

use super::operands::Emitter;
use crate::machine::{Binding, Inst, Operand, Part, SPILL_BASE, Slice, VReg, runs};

/// The bits of cr0 that keep denormal doubles, floats and halves.
const KEEP_DENORMALS: u64 = 0x4C0;
/// Stands for the address of the tables. Each half needs all its bits, and it points at nothing.
const UNRELOCATED: u64 = 0xDEAD_BEEF_DEAD_BEE0;
/// The bits of r0.0 that say where the indirect data is.
const INDIRECT_DATA: u64 = 0xFFFF_FFC0;
/// The byte of r0 that holds the thread's position in its group.
const THREAD_BYTE: u16 = 16;
/// The most that one message loads.
const BLOCK_BYTES: u32 = 256;

impl Emitter<'_> {
    pub fn start_thread(&mut self) {
        let machine = self.machine;
        // These come first, so that the loader knows where to put the address.
        if !machine.data.is_empty() {
            let address = Inst::mov(1, Slice::TABLES, Operand::immediate(UNRELOCATED, Type::Uq));
            address.halves().for_each(|half| self.push(&half));
        }
        if machine.has_floats() {
            let cr0 = Operand::Arf(Arf::Control, Type::Ud);
            self.scalar(Opcode::Or, cr0, &[cr0, Operand::dword(KEEP_DENORMALS)]);
        }
        if self.isa.walker() == Walker::Compute {
            self.load_payload();
        }
        if self.has_scratch_surface && self.isa.has_message_offsets() {
            self.scalar(Opcode::Mov, Slice::SPILL_BASE, &[Operand::dword(SPILL_BASE.into())]);
        }
        self.address_scratch_surface();
    }

    /// Puts the state of the scratch surface where messages look for it, if any does.
    pub fn address_scratch_surface(&mut self) {
        if !self.has_scratch_surface {
            return;
        }
        let state = Operand::Arf(Arf::Address, Type::Ud);
        let (dword, mask) = Slice::SCRATCH_ADDRESS;
        self.scalar(Opcode::And, state, &[dword.into(), Operand::dword(mask)]);
        self.scalar(Opcode::Shr, state, &[state, Operand::immediate(4, Type::Uw)]);
        if let Some(Operands::Alu { destination, .. }) =
            self.code.last_mut().map(|it| &mut it.operands)
        {
            destination.place =
                Place::Arf { register: Arf::Address, byte: 4 * gen_isa::Send::SCRATCH_STATE };
        }
    }

    /// The indirect data has the cross-thread data, and then the local ids of each thread in turn.
    /// Each message has its address in the first register that it loads.
    fn load_payload(&mut self) {
        let (info, grf_bytes) = (&self.machine.info, self.isa.grf_bytes());
        let shared = info.cross_thread_register()..self.machine.after_payload().0;
        let ends = self.machine.registers.values().filter_map(|register| match register.binding {
            Binding::Payload(Grf(number)) if number < shared.start => {
                Some(number + register.grfs(self.isa))
            }
            _ => None,
        });
        let ids = 1..ends.max().unwrap_or(1);
        if shared.is_empty() && ids.is_empty() {
            return;
        }
        let word = |number: u32| Operand::immediate(number.into(), Type::Uw);
        let [base, own] = [shared.start, ids.start].map(|number| self.register(number, 0));
        self.scalar(
            Opcode::And,
            base,
            &[self.register(0, 0).into(), Operand::dword(INDIRECT_DATA)],
        );
        if !ids.is_empty() {
            let thread = Slice { offset: THREAD_BYTE, ..Slice::new(VReg::HEADER, 0, Type::Ub) };
            self.scalar(Opcode::Mul, own, &[thread.into(), word((shared.start - 1) * grf_bytes)]);
            self.scalar(
                Opcode::Add3,
                own,
                &[own.into(), base.into(), word(info.cross_thread_bytes())],
            );
        }
        let mut loads = Vec::new();
        for registers in [ids, shared] {
            for block in runs(registers.clone(), BLOCK_BYTES / grf_bytes) {
                let [first, address] =
                    [registers.start, block.start].map(|it| self.register(it, 0));
                if first != address {
                    let distance = word((block.start - registers.start) * grf_bytes);
                    self.scalar(Opcode::Add, address, &[first.into(), distance]);
                }
                let dwords = block.len() as u32 * grf_bytes / 4;
                let message = MemoryOp::transposed(Access::Read, Surface::Stateless32, dwords);
                let part = || vec![Part { operand: address.into(), lanes: 1, grfs: 1 }];
                loads.push(Inst::send(message.into(), 1, [part(), Vec::new()], part()));
            }
        }
        loads.iter().for_each(|load| self.push(load));
    }

    /// The last message must come from the top of the register file, where nothing is live by then.
    pub fn end_thread(&mut self) {
        let [header, last] = [0, self.isa.grf_count() - 1].map(|number| self.register(number, 1));
        self.push(&Inst::mov(8, last, header).unmasked());
        let payload = vec![Part { operand: last.into(), lanes: 8, grfs: 1 }];
        let lanes = if self.isa.has_software_scoreboard() { 1 } else { 8 };
        self.push(
            &Inst::send(Message::EndOfThread, lanes, [payload, Vec::new()], Vec::new()).unmasked(),
        );
        self.code.last_mut().into_iter().for_each(|send| send.options.end_of_thread = true);
    }

    fn scalar(&mut self, opcode: Opcode, destination: impl Into<Operand>, sources: &[Operand]) {
        self.push(&Inst::alu(opcode, 1, destination, sources));
    }

    fn register(&self, number: u32, stride: u8) -> Slice {
        let offset = (number * self.isa.grf_bytes()) as u16;
        Slice { offset, ..Slice::new(VReg::HEADER, stride, Type::Ud) }
    }
}
