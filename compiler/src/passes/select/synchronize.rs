//! Fences and barriers.

use gen_isa::{Arf, Message, Opcode, Type, Walker};
use genlab_ir::{Fenced, Space};

use super::Selector;
use crate::machine::{Inst, Operand, Part, Slice, VReg};

/// The bits of r0.2 that name the work-group's barrier: where local memory has no fence, and where it has.
const BARRIER_ID: [u64; 2] = [0x8F00_0000, 0x7F00_0000];
/// The byte of r0 that counts the work-group's threads.
const THREADS_BYTE: usize = 11;

impl Selector<'_> {
    /// Where one fence covers all memory, it commits only if it is to cover global memory.
    pub(super) fn fence(&mut self, fenced: Fenced) {
        let [local, global] = [Space::Local, Space::Global].map(|space| fenced.covers(space));
        let fences = match self.isa.has_local_fence() {
            true => [local.then_some((true, true)), global.then_some((true, false))],
            false => [(local || global).then_some((global, false)), None],
        };
        let lanes = if self.has_load_store_cache() { 1 } else { 8 };
        let mut replies = Vec::new();
        for (commit, is_local) in fences.into_iter().flatten() {
            let reply = commit.then(|| self.whole_register());
            let payloads = [whole(Slice::new(VReg::HEADER, 1, Type::Ud)), Vec::new()];
            let (message, response) = (Message::Fence { commit, is_local }, reply.map(whole));
            self.emit(
                Inst::send(message, lanes, payloads, response.unwrap_or_default()).unmasked(),
            );
            replies.extend(reply);
        }
        // Reading the reply makes the thread wait until its writes are visible.
        for reply in replies {
            self.emit(Inst::mov(8, Operand::null(Type::Ud), reply).unmasked());
        }
    }

    pub(super) fn barrier(&mut self, fenced: Fenced) {
        // Like Intel's compiler, this counts on the barrier itself where local memory has no fence.
        if fenced.covers(Space::Global) || self.isa.has_local_fence() {
            self.fence(fenced);
        }
        let request = self.whole_register();
        if self.isa.walker() == Walker::Gpgpu {
            let id = Operand::dword(BARRIER_ID[usize::from(self.isa.has_local_fence())]);
            self.emit(Inst::alu(Opcode::And, 8, request, &[self.header_dword(2), id]).unmasked());
        } else {
            // Every thread both signals and waits, so the number stands twice, in the high word.
            let threads = self.header_dword(0).piece(Type::Ub, THREADS_BYTE);
            let twice =
                self.derive(Opcode::Mul, Type::Ud, &[threads, Operand::immediate(0x101, Type::Uw)]);
            self.emit(
                Inst::alu(Opcode::Shl, 8, request, &[twice.into(), Operand::dword(16)]).unmasked(),
            );
        }
        let n0 = Operand::Arf(Arf::Notification, Type::Ud);
        if self.isa.has_opcode(Opcode::Wait) {
            self.emit(Inst::mov(1, n0, Operand::dword(0)));
        }
        self.emit(Inst::send(Message::Barrier, 1, [whole(request), Vec::new()], Vec::new()));
        self.emit(Inst::alu(Opcode::Wait, 1, n0, &[n0]));
        self.machine.info.uses_barrier = true;
    }

    /// A fresh register of dwords.
    pub(super) fn whole_register(&mut self) -> Slice {
        self.temporary((self.isa.grf_bytes() / 4) as u8, Type::Ud)
    }
}

/// A header, or a reply.
pub(super) fn whole(register: Slice) -> Vec<Part> {
    vec![Part { operand: register.into(), lanes: 8, grfs: 1 }]
}
