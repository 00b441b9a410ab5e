//! Conversions, and bitcasts that change the element size.

use gen_isa::{Arf, Opcode, Type};
use genlab_ir::{self as ir, Cast, Rounding, Scalar, Value};

use super::Selector;
use super::values::{numeric, raw};
use crate::machine::{Inst, Operand, Slice, integer};

/// Where cr0 keeps the rounding mode, which is 0, to nearest even, between conversions.
const ROUNDING_SHIFT: u32 = 4;

impl Selector<'_> {
    pub(super) fn convert(
        &mut self,
        cast: Cast,
        rounding: Rounding,
        inst: &ir::Inst,
        element: usize,
        target: Slice,
    ) {
        let from = self.kernel.ty(inst.operands[0]).element();
        let to = inst.result.map_or(from, |result| self.kernel.ty(result).element());
        let is_signed = matches!(cast, Cast::SExt | Cast::SToF | Cast::FToS);
        let x = self.source(inst.operands[0], element, numeric(from, is_signed));
        let target = target.cast(numeric(to, is_signed));
        match cast {
            Cast::Trunc => self.mov(target, x.piece(target.ty, 0)),
            Cast::ZExt if from == Scalar::Bool => {
                let low = x.piece(integer(target.ty.bytes().min(4), false), 0);
                self.alu(Opcode::And, target, &[low, Operand::immediate(1, Type::Uw)]);
            }
            Cast::SExt if from == Scalar::Bool && to.bytes() < 4 => {
                self.mov(target, x.piece(target.ty, 0))
            }
            Cast::FToS | Cast::FToU if to.bytes() < 4 => {
                let dword = self.temporary(self.lanes(target), integer(4, is_signed));
                self.move_converting(dword, x);
                self.emit(Inst { saturate: true, ..Inst::mov(self.lanes(target), target, dword) });
            }
            Cast::ZExt
            | Cast::SExt
            | Cast::SToF
            | Cast::UToF
            | Cast::FToS
            | Cast::FToU
            | Cast::FToF => self.rounding(rounding, |selector| selector.move_converting(target, x)),
        }
    }

    fn rounding(&mut self, rounding: Rounding, convert: impl FnOnce(&mut Self)) {
        let mode = match rounding {
            Rounding::NearestEven => return convert(self),
            Rounding::Up => 1,
            Rounding::Down => 2,
            Rounding::TowardZero => 3,
        };
        let cr0 = Operand::Arf(Arf::Control, Type::Ud);
        let toggle = Inst::alu(Opcode::Xor, 1, cr0, &[cr0, Operand::dword(mode << ROUNDING_SHIFT)]);
        self.emit(toggle.clone());
        convert(self);
        self.emit(toggle);
    }

    /// Halves convert only through `f32`, and bytes to 64 bits only through a dword. An integer
    /// that `f32` must round is beyond every half, so nothing is rounded twice.
    fn move_converting(&mut self, target: Slice, mut x: Operand) {
        let types = [x.ty(), target.ty];
        if types.contains(&Type::Hf) && !types.contains(&Type::F) {
            x = self.derive(Opcode::Mov, Type::F, &[x]).into();
        } else if x.ty().bytes() == 1 && target.ty.bytes() == 8 {
            x = self.derive(Opcode::Mov, Type::D, &[x]).into();
        }
        self.mov(target, x);
    }

    /// Cuts elements into pieces, or joins them.
    pub(super) fn regroup(&mut self, value: Value, targets: &[Slice]) {
        let ty = self.kernel.ty(value);
        let from = raw(ty.element());
        for (index, &target) in targets.iter().enumerate() {
            if targets.len() > ty.len() {
                let pieces = targets.len() / ty.len();
                let whole = self.source(value, index / pieces, from);
                self.mov(target, whole.piece(target.ty, index % pieces));
            } else {
                let pieces = ty.len() / targets.len();
                let parts: Vec<_> = (0..pieces)
                    .map(|piece| self.source(value, index * pieces + piece, from))
                    .collect();
                self.join(target, &parts);
            }
        }
    }

    /// No destination has its bytes eight apart, so those go through dwords.
    fn join(&mut self, target: Slice, parts: &[Operand]) {
        if parts.len() <= 4 {
            return parts
                .iter()
                .enumerate()
                .for_each(|(index, &part)| self.mov(target.piece(part.ty(), index), part));
        }
        for (index, bytes) in parts.chunks(4).enumerate() {
            let dword = self.temporary(self.lanes(target), Type::Ud);
            self.join(dword, bytes);
            self.mov(target.piece(Type::Ud, index), dword);
        }
    }
}
