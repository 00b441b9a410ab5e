//! What the lanes of a thread do together.
//!
//! A reduction or a scan works under NoMask on a copy of its operand, in which the lanes that are not
//! active hold the operation's identity.

use gen_isa::{Opcode, Type};
use genlab_ir::{Binary, Scalar, SubGroup, Value};

use super::Selector;
use super::emit::commutative;
use super::values::numeric;
use crate::machine::{Inst, Operand, Operation, Slice, integer};

impl Selector<'_> {
    pub(super) fn sub_group(&mut self, op: SubGroup, operands: &[Value], target: Slice) {
        let Some(&value) = operands.first() else {
            let numbers = self.lane_numbers();
            return self.mov(target, numbers);
        };
        let scalar = self.kernel.ty(value).element();
        let ty = numeric(scalar, op.combiner().is_some_and(Binary::is_signed));
        let x = self.source(value, 0, ty);
        let result = match op {
            SubGroup::Broadcast | SubGroup::Shuffle => {
                let lane = self.source(operands[1], 0, Type::Ud);
                // All agree on it, though that could not be shown.
                let is_disguised = op == SubGroup::Broadcast && lane.is_per_lane();
                let lane =
                    if is_disguised { self.reduce(Binary::Or, Scalar::I32, lane) } else { lane };
                self.gather(x, lane, false)
            }
            SubGroup::Reduce(op) => self.reduce(op, scalar, x),
            SubGroup::Scan(op) => self.scan(op, scalar, x, 0),
            SubGroup::ExclusiveScan(op) => self.scan(op, scalar, x, 1),
            SubGroup::Cluster(op, lanes) => self.cluster(op, scalar, x, lanes),
            _ => unreachable!("`{op}` is emulated"),
        };
        self.mov(target, result.piece(target.ty, 0));
    }

    /// Each lane's number, in all of them.
    pub(super) fn lane_numbers(&mut self) -> Slice {
        let numbers = self.temporary(self.width, Type::Uw);
        let nibbles = Operand::immediate(0x7654_3210, Type::Uv);
        self.emit(Inst::mov(8, numbers, nibbles).unmasked());
        for half in [8, 16].into_iter().filter(|&half| half < self.width).collect::<Vec<u8>>() {
            let sources = [numbers.into(), Operand::immediate(half.into(), Type::Uw)];
            self.emit(Inst::alu(Opcode::Add, half, numbers.skip(half), &sources).unmasked());
        }
        numbers
    }

    /// `x` of the lane with a number. Only the number's low bits count.
    fn gather(&mut self, x: Operand, lane: Operand, no_mask: bool) -> Operand {
        let Some(source) = x.slice().filter(|_| x.is_per_lane()) else { return x };
        let (last, pitch) = (u64::from(self.width - 1), source.pitch());
        let result = self.result_of(integer(pitch, false), &[lane]);
        let lanes = self.lanes(result);
        let as_wanted = |inst: Inst| if no_mask { inst.unmasked() } else { inst };
        let offset = match lane {
            Operand::Immediate(number, _) => {
                Operand::immediate((number & last) * u64::from(pitch), Type::Uw)
            }
            _ => [(Opcode::And, last), (Opcode::Shl, pitch.ilog2().into())].into_iter().fold(
                lane.piece(Type::Uw, 0),
                |so_far, (opcode, bits)| {
                    let next = self.temporary(lanes, Type::Uw);
                    let sources = [so_far, Operand::immediate(bits, Type::Uw)];
                    self.emit(as_wanted(Inst::alu(opcode, lanes, next, &sources)));
                    next.into()
                },
            ),
        };
        // An indirect operand has at most a dword for each lane.
        let ty = integer(pitch.min(4), false);
        for index in 0..pitch.div_ceil(4) as usize {
            let [destination, source] = [result, source].map(|whole| whole.piece(ty, index).into());
            let gather = Operation::Gather { destination, source, lanes: self.width, offset };
            // a0 has sixteen addresses.
            let (gather, size) = (as_wanted(Inst::new(gather, lanes)), lanes.min(16));
            (0..lanes).step_by(size.into()).for_each(|first| self.emit(gather.run(first, size)));
        }
        result.into()
    }

    fn reduce(&mut self, op: Binary, scalar: Scalar, x: Operand) -> Operand {
        let mut values = self.among_identities(op, scalar, x, 0);
        for half in (0..self.width.ilog2()).rev().map(|level| 1 << level) {
            let halves = [values, values.skip(half)];
            let sources = halves.map(|it| Slice { stride: (half > 1).into(), ..it }.into());
            values = self.temporary(half, values.ty);
            self.emit(commutative(op, half, values, sources).unmasked());
        }
        values.into()
    }

    /// Each step combines a lane with the one twice as far before it. The result is that of the lane
    /// `delay` before.
    fn scan(&mut self, op: Binary, scalar: Scalar, x: Operand, delay: u8) -> Operand {
        let in_register = self.isa.grf_bytes() / scalar.bytes().max(2);
        let (width, margin) = (self.width, (self.width / 2).max(in_register as u8));
        let padded = self.among_identities(op, scalar, x, margin);
        let values = padded.skip(margin);
        for distance in (0..width.ilog2()).map(|level| 1 << level) {
            let earlier = self.temporary(width, values.ty);
            self.emit(
                Inst::mov(width, earlier.raw(), padded.skip(margin - distance).raw()).unmasked(),
            );
            self.emit(commutative(op, width, values, [values.into(), earlier.into()]).unmasked());
        }
        padded.skip(margin - delay).into()
    }

    fn cluster(&mut self, op: Binary, scalar: Scalar, x: Operand, lanes: u8) -> Operand {
        let (width, values) = (self.width, self.among_identities(op, scalar, x, 0));
        let numbers = self.lane_numbers();
        for bit in (0..lanes.ilog2()).map(|level| Operand::immediate(1 << level, Type::Uw)) {
            let partners = self.temporary(width, Type::Uw);
            self.emit(Inst::alu(Opcode::Xor, width, partners, &[numbers.into(), bit]).unmasked());
            let theirs = self.gather(values.into(), partners.into(), true).piece(values.ty, 0);
            self.emit(commutative(op, width, values, [values.into(), theirs]).unmasked());
        }
        values.into()
    }

    /// `margin` identities, and then `x` in the active lanes and more of them in the rest. Bytes are
    /// widened to words.
    fn among_identities(&mut self, op: Binary, scalar: Scalar, x: Operand, margin: u8) -> Slice {
        let bits = op.identity(scalar).expect("the verifier asks for one");
        let ty = if scalar.bytes() == 1 { integer(2, op.is_signed()) } else { x.ty() };
        let bits = if op.is_signed() { scalar.signed(bits).cast_unsigned() } else { bits };
        let (padded, identity) =
            (self.temporary(margin + self.width, ty), Operand::immediate(bits, ty).raw());
        for (first, lanes) in
            [(0, margin), (margin, self.width)].into_iter().filter(|run| run.1 > 0)
        {
            self.emit(Inst::mov(lanes, padded.skip(first).raw(), identity).unmasked());
        }
        let values = padded.skip(margin);
        if ty == x.ty() {
            self.mov(values.raw(), x.raw())
        } else {
            self.mov(values, x)
        }
        padded
    }
}
