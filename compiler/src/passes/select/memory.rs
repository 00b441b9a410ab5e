//! Loads, stores and atomics, as messages: to the load/store cache where the device has one, and
//! otherwise to the data ports.
//!
//! Global memory is reached by 64-bit addresses, or through the binding table. A private pointer is
//! an offset into the work-item's share of the thread's scratch memory, so it can be uniform, and gets
//! its base at each access.

use gen_isa::{
    Access, Addressing, AtomicOperation, Binding, Block, BlockAddress, Channels, Condition,
    MemoryOp, Opcode, Shape, Surface, Type, Unit, Walker,
};
use genlab_ir::{Atomic, Space, Value};

use super::Selector;
use super::multiply::halves;
use super::payload::FIRST_OBJECT;
use super::synchronize::whole;
use super::values::raw;
use crate::machine::{self, Inst, Operand, Part, Slice, runs};

/// The most that one message moves for a lane.
const MESSAGE_BYTES: usize = 16;
/// The byte of a block message's header that holds its offset.
const BLOCK_OFFSET: u16 = 8;

/// Where the lanes of a message point.
#[derive(Clone, Copy)]
struct Address {
    start: Operand,
    surface: Surface,
    /// 1 for a uniform load.
    lanes: u8,
}

impl Selector<'_> {
    pub(super) fn has_load_store_cache(&self) -> bool {
        self.isa.has_unit(Unit::Ugm)
    }

    pub(super) fn load(&mut self, pointer: Value, targets: &[Slice]) {
        let (ty, lanes) = (targets[0].ty, self.lanes(targets[0]));
        let address = self.address(pointer, lanes);
        if ty.bytes() < 4 {
            for (skipped, run) in narrow_runs(targets, ty) {
                let (dword, address) =
                    (self.temporary(lanes, Type::Ud), self.further(address, skipped));
                self.send(Access::Read, address, bytes_of(run, ty), &[], &[dword.into()]);
                run.iter()
                    .enumerate()
                    .for_each(|(index, &target)| self.mov(target, dword.piece(ty, index)));
            }
            return;
        }
        let carrier = self.carrier(address, ty);
        if carrier == ty {
            return self.transfer(Access::Read, address, ty, targets);
        }
        let pieces: Vec<Slice> = targets
            .iter()
            .flat_map(|&target| halves(target.into()))
            .filter_map(Operand::slice)
            .collect();
        let carriers: Vec<Slice> = pieces.iter().map(|_| self.temporary(lanes, carrier)).collect();
        self.transfer(Access::Read, address, carrier, &carriers);
        for (piece, dword) in pieces.into_iter().zip(carriers) {
            self.mov(piece, dword);
        }
    }

    /// Loads a uniform vector with one message for the thread, and lets its elements live where they
    /// land. Says whether it could.
    pub(super) fn load_block(&mut self, pointer: Value, result: Value) -> bool {
        let (ty, storage) = (self.kernel.ty(result), &self.program.storage);
        let cells = (0..ty.len()).filter_map(|element| storage.cell(result, element));
        let dwords = ty.bytes() / 4;
        let is_block = match self.has_load_store_cache() {
            true => dwords > 1 && (dwords.is_power_of_two() || dwords == 3),
            false => {
                let is_bound = matches!(self.kernel.ty(pointer).space(), Some(Space::Argument(_)));
                is_bound && dwords >= 4 && dwords.is_power_of_two()
            }
        };
        let is_homeless = cells.clone().all(|cell| self.cells[cell].is_none());
        if !(is_block && is_homeless && ty.element().bytes() >= 4 && self.lanes_of(result) == 1) {
            return false;
        }
        let Address { start, surface, .. } = self.address(pointer, 1);
        let mut op = MemoryOp::transposed(Access::Read, surface, dwords);
        let (mut lanes, mut payload) = (1, vec![Part { operand: start, lanes: 1, grfs: 1 }]);
        if !self.has_load_store_cache() {
            let address = BlockAddress::InHeader { byte: BLOCK_OFFSET as u8, unit: 1 };
            op.addressing = Addressing::Block(Block { address, start: 0, is_masked: false });
            let header = self.whole_register();
            self.mov(Slice { offset: BLOCK_OFFSET, stride: 0, ..header }, start);
            (lanes, payload) = (8, whole(header));
        }
        let grfs = ty.bytes().div_ceil(self.isa.grf_bytes());
        let block = self.machine.new_register(grfs * self.isa.grf_bytes(), machine::Binding::Free);
        for (offset, cell) in (0..).step_by(ty.element().bytes() as usize).zip(cells) {
            self.cells[cell] = Some((block, offset));
        }
        let response =
            Part { operand: Slice::new(block, 1, Type::Ud).into(), lanes: dwords as u8, grfs };
        self.emit(Inst::send(op.into(), lanes, [payload, Vec::new()], vec![response]).unmasked());
        true
    }

    pub(super) fn store(&mut self, pointer: Value, value: Value) {
        let (ty, address) =
            (raw(self.kernel.ty(value).element()), self.address(pointer, self.width));
        let mut data: Vec<Operand> =
            (0..self.kernel.ty(value).len()).map(|i| self.source(value, i, ty)).collect();
        if ty.bytes() < 4 {
            for (skipped, run) in narrow_runs(&data, ty) {
                let (dword, address) =
                    (self.temporary(self.width, Type::Ud), self.further(address, skipped));
                // The first fills the dword, which is then known to hold nothing older.
                self.mov(dword, run[0]);
                (1..run.len()).for_each(|index| self.mov(dword.piece(ty, index), run[index]));
                self.send(Access::Write, address, bytes_of(run, ty), &[dword.into()], &[]);
            }
            return;
        }
        if self.carrier(address, ty) != ty {
            data = data.into_iter().flat_map(halves).collect();
        }
        self.transfer(Access::Write, address, data[0].ty(), &data);
    }

    fn further(&mut self, address: Address, bytes: usize) -> Address {
        Address { start: self.advance(address.start, Operand::dword(bytes as u64)), ..address }
    }

    /// The type in which elements of type `ty` travel.
    fn carrier(&self, address: Address, ty: Type) -> Type {
        let takes_quadwords =
            self.has_load_store_cache() || address.surface == Surface::Stateless64;
        if ty.bytes() == 8 && takes_quadwords { Type::Uq } else { Type::Ud }
    }

    /// Moves consecutive dwords or quadwords of memory, one to or from each operand, in as few messages as can be.
    fn transfer(
        &mut self,
        access: Access,
        address: Address,
        unit: Type,
        operands: &[impl Copy + Into<Operand>],
    ) {
        for (index, chunk) in operands.chunks(MESSAGE_BYTES / unit.bytes() as usize).enumerate() {
            let shape = match (unit.bytes() as u8, chunk.len() as u32) {
                (8, 1) if self.has_load_store_cache() => Shape::unaligned(8),
                (bytes, count) => Shape::aligned(bytes, count),
            };
            let address = self.further(address, index * MESSAGE_BYTES);
            let chunk: Vec<Operand> = chunk.iter().map(|&operand| operand.into()).collect();
            let (data, response) =
                if access == Access::Read { (&[][..], &chunk[..]) } else { (&chunk[..], &[][..]) };
            self.send(access, address, shape, data, response);
        }
    }

    pub(super) fn atomic(&mut self, op: Atomic, operands: &[Value], target: Option<Slice>) {
        let ty = raw(self.kernel.ty(operands[1]).element());
        let mut address = self.address(operands[0], self.width);
        // The data port has 64-bit atomics only at 64-bit addresses.
        if let Surface::Bound(position) = address.surface
            && self.carrier(address, ty) != ty
        {
            let buffer = self.input(self.kernel.parameters()[usize::from(position)].value, 0);
            let start = self.advance(buffer, address.start);
            address = Address { start, surface: Surface::Stateless64, ..address };
        }
        let data: Vec<Operand> =
            operands[1..].iter().map(|&value| self.source(value, 0, ty)).collect();
        let access = Access::Atomic { operation: operation(op), returns: target.is_some() };
        let shape = Shape::aligned(ty.bytes() as u8, 1);
        self.send(access, address, shape, &data, target.map(Operand::from).as_slice());
    }

    /// One message for each run of as many lanes as it can have.
    fn send(
        &mut self,
        access: Access,
        address: Address,
        shape: Shape,
        data: &[Operand],
        response: &[Operand],
    ) {
        let (grf_bytes, has_cache) = (self.isa.grf_bytes(), self.has_load_store_cache());
        let is_narrow = !has_cache
            && matches!((access, address.surface), (Access::Atomic { .. }, Surface::Stateless64));
        // It is laid out for one or two registers of dwords.
        let fewest = (grf_bytes / 4) as u8;
        let lanes = address.lanes.min(if is_narrow { fewest } else { 2 * fewest });
        let (layout, shape) = (lanes.max(fewest), Shape { is_zero_extended: has_cache, ..shape });
        let message = MemoryOp::per_lane(access, address.surface, layout, shape).into();
        for offset in (0..address.lanes).step_by(lanes.into()) {
            let part = |operand: &Operand| {
                let grfs = u32::from(layout) * operand.ty().bytes() / grf_bytes;
                Part { operand: operand.skip(offset), lanes, grfs }
            };
            let [start, data, response] = [&[address.start], data, response]
                .map(|operands| operands.iter().map(part).collect());
            let send = Inst::send(message, lanes, [start, data], response);
            self.emit(Inst { channels: Channels { size: lanes, offset }, ..send });
        }
    }

    /// An address, and an unsigned dword more.
    pub(super) fn advance(&mut self, address: Operand, bytes: Operand) -> Operand {
        if bytes == Operand::dword(0) {
            return address;
        }
        if self.isa.has_type(address.ty()) {
            return self.derive(Opcode::Add, address.ty(), &[address, bytes]).into();
        }
        let [low, high] = [0, 1].map(|half| address.piece(Type::Ud, half));
        let sum = self.result_of(Type::Uq, &[address, bytes]);
        let [low_sum, high_sum] = [0, 1].map(|half| sum.piece(Type::Ud, half));
        self.alu(Opcode::Add, low_sum, &[low, bytes]);
        let carry = self.compare_to_mask(Condition::Lt, [low_sum.into(), bytes], self.lanes(sum));
        self.alu(Opcode::Add, high_sum, &[high, Operand::from(carry).negated()]);
        sum.into()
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
                let surface = match self.isa.walker() {
                    Walker::Gpgpu => Surface::Stateless32,
                    Walker::Compute => Surface::Scratch(0),
                };
                (self.derive(Opcode::Add, Type::Ud, &[base, start]).into(), surface)
            }
            Some(Space::Global) => (start, Surface::Stateless64),
            Some(Space::Generic) => unreachable!("`generic` has removed these"),
            None => unreachable!("an address is a pointer"),
        };
        Address { start, surface, lanes }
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

/// Bytes or words in runs of 4, 2 or 1 bytes, which can be at any address. Each comes with its offset.
fn narrow_runs<T>(elements: &[T], ty: Type) -> impl Iterator<Item = (usize, &[T])> {
    runs(0..elements.len() as u32, 4 / ty.bytes()).map(move |run| {
        ((run.start * ty.bytes()) as usize, &elements[run.start as usize..run.end as usize])
    })
}

fn bytes_of<T>(run: &[T], ty: Type) -> Shape {
    Shape::unaligned(run.len() as u8 * ty.bytes() as u8)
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
        Atomic::FAdd => AtomicOperation::FloatAdd,
        Atomic::FMin => AtomicOperation::FloatMin,
        Atomic::FMax => AtomicOperation::FloatMax,
    }
}
