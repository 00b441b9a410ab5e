//! Loads, stores, atomics, fences and barriers, as messages.
//!
//! Global memory is reached by 64-bit addresses, or through the binding table. A private pointer is an offset into the work-item's
//! share of the thread's scratch memory, so it can be uniform, and gets its base at each access.

use gen_isa::{
    Access, Arf, AtomicOperation, Binding, Channels, Condition, Isa, MemoryOp, Message, Opcode,
    Shape, Surface, Type,
};
use genlab_ir::{Atomic, Fenced, Space, Value};

use super::Selector;
use super::payload::FIRST_OBJECT;
use super::values::raw;
use crate::machine::{Inst, Operand, Part, Slice, VReg};

/// The bits of r0.2 that name the work-group's barrier.
const BARRIER_ID: u64 = 0x8F00_0000;

/// Where the lanes of a message point.
#[derive(Clone, Copy)]
struct Address {
    isa: Isa,
    start: Operand,
    surface: Surface,
    /// 1 for a uniform load.
    lanes: u8,
}

impl Address {
    /// The lanes that its messages are laid out for: at least a registerful of dwords.
    fn layout(self) -> u8 {
        self.lanes.max((self.isa.grf_bytes() / 4) as u8)
    }

    fn message(self, access: Access, shape: Shape) -> Message {
        MemoryOp::per_lane(access, self.surface, self.layout(), shape).into()
    }

    fn part(self, operand: impl Into<Operand>) -> Part {
        let operand = operand.into();
        let bytes = u32::from(self.layout()) * operand.ty().bytes();
        Part { operand, grfs: bytes / self.isa.grf_bytes() }
    }

    /// The type in which elements of type `ty` travel.
    fn carrier(self, ty: Type) -> Type {
        if ty.bytes() == 8 && self.surface == Surface::Stateless64 { Type::Uq } else { Type::Ud }
    }
}

impl Selector<'_> {
    pub(super) fn load(&mut self, pointer: Value, targets: &[Slice]) {
        let (ty, lanes) = (targets[0].ty, self.lanes(targets[0]));
        let address = self.address(pointer, lanes);
        let carrier = address.carrier(ty);
        if carrier == ty {
            return self.transfer(Access::Read, address, ty, targets);
        }
        let pieces: Vec<Slice> = targets
            .iter()
            .flat_map(|&target| dword_pieces(target.into()))
            .filter_map(Operand::slice)
            .collect();
        let carriers: Vec<Slice> = pieces.iter().map(|_| self.temporary(lanes, carrier)).collect();
        self.transfer(Access::Read, address, pieces[0].ty, &carriers);
        for (piece, dword) in pieces.into_iter().zip(carriers) {
            self.mov(piece, dword.piece(piece.ty, 0));
        }
    }

    pub(super) fn store(&mut self, pointer: Value, value: Value) {
        let (ty, address) =
            (raw(self.kernel.ty(value).element()), self.address(pointer, self.width));
        let mut data: Vec<Operand> =
            (0..self.kernel.ty(value).len()).map(|i| self.source(value, i, ty)).collect();
        if address.carrier(ty) != ty {
            data = data.into_iter().flat_map(dword_pieces).collect();
        }
        let unit = data[0].ty();
        for narrow in data.iter_mut().filter(|_| unit.bytes() < 4) {
            let dword = self.temporary(self.width, Type::Ud);
            self.mov(dword, std::mem::replace(narrow, dword.into()));
        }
        self.transfer(Access::Write, address, unit, &data);
    }

    /// Moves consecutive `unit`s of memory, one to or from each operand, in as few messages as can be.
    fn transfer(
        &mut self,
        access: Access,
        address: Address,
        unit: Type,
        operands: &[impl Copy + Into<Operand>],
    ) {
        let per_message = match unit.bytes() {
            4 => 4,
            8 => 2,
            _ => 1,
        };
        for (index, chunk) in operands.chunks(per_message).enumerate() {
            let shape = match unit.bytes() as u8 {
                bytes @ (4 | 8) => Shape::aligned(bytes, chunk.len() as u32),
                bytes => Shape::unaligned(bytes),
            };
            let message = address.message(access, shape);
            let start = match (index * per_message) as u64 * u64::from(unit.bytes()) {
                0 => address.start,
                skipped => self.derive_with(Opcode::Add, address.start, skipped).into(),
            };
            let parts = chunk.iter().map(|&operand| address.part(operand)).collect();
            let (data, response) =
                if access == Access::Read { (Vec::new(), parts) } else { (parts, Vec::new()) };
            let payloads = [vec![address.part(start)], data];
            self.emit(Inst::send(message, address.lanes, payloads, response));
        }
    }

    pub(super) fn atomic(&mut self, op: Atomic, operands: &[Value], target: Option<Slice>) {
        let mut address = self.address(operands[0], self.width);
        if address.surface == Surface::Stateless64 {
            address.lanes = 8;
        }
        let data: Vec<Operand> =
            operands[1..].iter().map(|&value| self.source(value, 0, Type::Ud)).collect();
        let access = Access::Atomic { operation: operation(op), returns: target.is_some() };
        let (message, lanes) = (address.message(access, Shape::aligned(4, 1)), address.lanes);
        for offset in (0..self.width).step_by(lanes.into()) {
            let parts = |operands: &[Operand]| {
                operands.iter().map(|operand| address.part(operand.skip(offset))).collect()
            };
            let response = parts(target.map(Operand::from).as_slice());
            let send =
                Inst::send(message, lanes, [parts(&[address.start]), parts(&data)], response);
            self.emit(Inst { channels: Channels { size: lanes, offset }, ..send });
        }
    }

    /// A fence that covers global memory commits, and one for local memory alone does not.
    pub(super) fn fence(&mut self, fenced: Fenced) {
        let header = Slice::new(VReg::HEADER, 1, Type::Ud);
        let send = |commit, reply| {
            Inst::send(
                Message::Fence { commit, is_local: false },
                8,
                [whole(header), Vec::new()],
                reply,
            )
            .unmasked()
        };
        match fenced {
            Fenced::Neither => {}
            Fenced::Local => self.emit(send(false, Vec::new())),
            Fenced::Global | Fenced::Both => {
                // Reading the reply makes the thread wait until its writes are visible.
                let reply = self.temporary(8, Type::Ud);
                self.emit(send(true, whole(reply)));
                self.emit(Inst::mov(8, Operand::null(Type::Ud), reply).unmasked());
            }
        }
    }

    pub(super) fn barrier(&mut self, fenced: Fenced) {
        // Like Intel's compiler, this counts on the barrier itself to order local memory.
        if fenced.covers(Space::Global) {
            self.fence(fenced);
        }
        let request = self.temporary(8, Type::Ud);
        let id = [self.header_dword(2), Operand::dword(BARRIER_ID)];
        self.emit(Inst::alu(Opcode::And, 8, request, &id).unmasked());
        let n0 = Operand::Arf(Arf::Notification, Type::Ud);
        self.emit(Inst::mov(1, n0, Operand::dword(0)));
        self.emit(Inst::send(Message::Barrier, 1, [whole(request), Vec::new()], Vec::new()));
        self.emit(Inst::alu(Opcode::Wait, 1, n0, &[n0]));
        self.machine.info.uses_barrier = true;
    }

    fn address(&mut self, pointer: Value, lanes: u8) -> Address {
        let ty = self.kernel.ty(pointer);
        let start = self.source(pointer, 0, raw(ty.element()));
        let (start, surface) = match ty.space() {
            Some(Space::Local) if self.stray_pointers.contains(pointer) => {
                (self.keep_from_null(start), Surface::Local)
            }
            Some(Space::Local) => (start, Surface::Local),
            Some(Space::Argument(index)) => {
                let (bindings, binding) =
                    (&mut self.machine.info.bindings, Binding { index, argument: index.into() });
                if !bindings.contains(&binding) {
                    bindings.push(binding);
                }
                (start, Surface::Bound(index))
            }
            Some(Space::Private) => {
                let base = self.private_base();
                (self.derive(Opcode::Add, Type::Ud, &[base, start]).into(), Surface::Stateless32)
            }
            Some(Space::Global) => (start, Surface::Stateless64),
            Some(Space::Generic) => unreachable!("the pipeline refuses these"),
            None => unreachable!("an address is a pointer"),
        };
        Address { isa: self.machine.info.isa, start, surface, lanes }
    }

    /// The hardware ignores the bit that tells null from the first local array, so an address near
    /// null is moved to where there is no memory.
    fn keep_from_null(&mut self, address: Operand) -> Operand {
        let lanes = address.slice().map_or(1, |slice| self.lanes(slice));
        let target = self.temporary(lanes, Type::Ud);
        let sources = [address, Operand::dword(FIRST_OBJECT / 2)];
        let greater = Inst::alu(Opcode::Sel, lanes, target, &sources);
        self.emit(Inst { condition: Some(Condition::Ge), ..greater });
        target.into()
    }
}

fn whole(register: Slice) -> Vec<Part> {
    vec![Part { operand: register.into(), grfs: 1 }]
}

/// The halves of a 64-bit element; a narrower one as it is.
fn dword_pieces(operand: Operand) -> impl Iterator<Item = Operand> {
    let (ty, count) = if operand.ty().bytes() == 8 { (Type::Ud, 2) } else { (operand.ty(), 1) };
    (0..count).map(move |index| operand.piece(ty, index))
}

fn operation(op: Atomic) -> AtomicOperation {
    match op {
        Atomic::Add => AtomicOperation::Add,
        Atomic::Sub => AtomicOperation::Subtract,
        Atomic::And => AtomicOperation::And,
        Atomic::Or => AtomicOperation::Or,
        Atomic::Xor => AtomicOperation::Xor,
        Atomic::SMin => AtomicOperation::SignedMin,
        Atomic::SMax => AtomicOperation::SignedMax,
        Atomic::UMin => AtomicOperation::UnsignedMin,
        Atomic::UMax => AtomicOperation::UnsignedMax,
        Atomic::Exchange => AtomicOperation::Exchange,
        Atomic::CompareExchange => AtomicOperation::CompareExchange,
        Atomic::FAdd | Atomic::FMin | Atomic::FMax => unreachable!("the pipeline refuses these"),
    }
}
