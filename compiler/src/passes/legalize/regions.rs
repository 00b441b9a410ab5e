//! How the elements of an operand may lie. One that lies otherwise goes through a temporary.

use gen_isa::{Channels, Opcode, Rule, Type};

use super::{Computation, Legalizer};
use crate::machine::{Function, Inst, Operand, Slice, integer};

impl Legalizer<'_> {
    pub(super) fn push_in_regions(&mut self, mut computation: Computation) {
        if self.isa.has_rule(Rule::ByteSource) {
            self.avoid_bytes(&mut computation);
        }
        let rigid = self.rigid_pitch(&computation);
        let Some(target) = computation.destination.slice() else {
            self.align_sources(&mut computation, rigid);
            return computation.into_inst().push_split(self.isa, &mut self.machine.code);
        };
        if is_plain_move(&computation) && target.ty.bytes() == 8 && rigid.is_some() {
            let is_aligned = |it: Slice| it.stride == 0 || it.stride == 1 && self.start(it) == 0;
            if !is_aligned(target) || !computation.sources[0].slice().is_none_or(is_aligned) {
                return computation.into_inst().halves().for_each(|half| self.push(half));
            }
        }
        let mut copy = None;
        if let Some(pitch) = self.better_pitch(&computation, target, rigid) {
            let result = self.machine.temporary(computation.lanes(), target.ty, pitch);
            (computation.destination, copy) =
                (result.into(), Some(computation.write_back(target, result)));
        }
        self.align_sources(&mut computation, rigid);
        // A scalar is aligned to its size.
        if let Some(Slice { register, .. }) =
            computation.destination.slice().filter(|_| computation.sources.len() == 3)
        {
            let bytes = &mut self.machine.registers[register].bytes;
            *bytes = self.isa.ternary_alignment().max(*bytes);
        }
        computation.into_inst().push_split(self.isa, &mut self.machine.code);
        copy.into_iter().for_each(|copy| self.push(copy));
    }

    /// The one pitch that all operands must have, where floats and 64-bit elements stay in their lane.
    fn rigid_pitch(&self, computation: &Computation) -> Option<u32> {
        let result = computation.destination.ty();
        let widest = widest_source(computation).max(result.bytes());
        let is_rigid = (result.is_float() || widest == 8) && computation.lanes() > 1;
        (is_rigid && self.isa.has_rule(Rule::FloatRegion)).then_some(widest)
    }

    /// The pitch of a temporary, if the result cannot go straight to `target`.
    fn better_pitch(
        &self,
        computation: &Computation,
        target: Slice,
        rigid: Option<u32>,
    ) -> Option<u32> {
        let widest = widest_source(computation);
        let pitch = widest.max(target.ty.bytes());
        // A result that is narrower than its sources must be spaced as they would be.
        let is_narrow = widest > target.ty.bytes().max(2);
        let is_aligned = u32::from(target.offset).is_multiple_of(widest);
        let is_ternary = computation.sources.len() == 3;
        let suits = match computation.lanes() {
            _ if is_ternary && !self.suits_ternary(target) => false,
            1 => {
                !is_narrow || is_aligned && self.machine.registers[target.register].bytes >= widest
            }
            _ if rigid.is_some() => target.pitch() == pitch && self.start(target) == 0,
            _ if is_narrow => target.pitch() == widest && is_aligned,
            _ if target.pitch() == 1 => is_plain_move(computation),
            _ => target.stride <= 2 || !is_ternary,
        };
        (!suits).then_some(pitch)
    }

    fn align_sources(&mut self, computation: &mut Computation, rigid: Option<u32>) {
        for index in 0..computation.sources.len() {
            let source = computation.sources[index];
            let Some(slice) = source.slice().filter(|_| source.is_per_lane()) else { continue };
            let widens_halves =
                slice.ty == Type::Hf && slice.stride == 1 && computation.is(Opcode::Mov);
            // The first two of three sources go in rows of two, and a row must not leave its register.
            let is_in_rows = computation.sources.len() == 3 && index < 2 && slice.stride > 1;
            let splits_rows = is_in_rows && self.start(slice) / slice.pitch() % 2 == 1;
            let pitch = match rigid {
                Some(_) if widens_halves => continue,
                Some(pitch) if slice.pitch() != pitch || self.start(slice) != 0 => pitch,
                None if let Some(pitch) = self.packing_pitch(computation, slice) => pitch,
                _ if splits_rows => slice.pitch(),
                _ => continue,
            };
            computation.sources[index] = self.copy(computation, source, pitch);
        }
    }

    /// The pitch of a copy, if bytes or words cannot be packed closer from where `source` has them.
    fn packing_pitch(&self, computation: &Computation, source: Slice) -> Option<u32> {
        let target = computation.destination.slice().filter(|it| it.stride != 0)?;
        let (from, to) = (source.pitch(), target.pitch());
        let packs = source.ty.bytes() < 4 && to < 4 && to < from && computation.lanes() > 1;
        if !packs || !self.isa.has_rule(Rule::SubDwordRegion) {
            return None;
        }
        let furthest = if source.ty.bytes() == 1 { 4 * to } else { 4 };
        let first_result = self.start(target) / to;
        let is_in_step =
            |start, pitch| start / pitch == first_result % (self.isa.grf_bytes() / pitch);
        if from <= furthest && is_in_step(self.start(source), from) {
            return None;
        }
        // A copy starts its register. Where that is out of step too, the copy does the packing.
        Some(if is_in_step(0, 4) { 4 } else { to })
    }

    /// Only the first source may be a byte.
    fn avoid_bytes(&mut self, computation: &mut Computation) {
        use Opcode::{Add, And, Mul, Or, Shl, Xor};
        let is_byte = |operand: &Operand| operand.ty().bytes() == 1;
        if !computation.sources[1..].iter().any(is_byte) {
            return;
        }
        // Bytes lie a word apart, and the low byte of these results depends only on low bytes.
        let is_low_half = |operand: &Operand| {
            operand.slice().is_none_or(|it| it.offset % 2 == 0 && it.pitch() % 2 == 0)
        };
        let keeps_low_bits =
            matches!(computation.function, Function::Alu(Add | And | Mul | Or | Shl | Xor))
                || computation.is(Opcode::Sel) && computation.controls.predicate.is_some();
        let owns_word = computation
            .destination
            .slice()
            .is_some_and(|it| it.offset == 0 && matches!(it.pitch(), 0 | 2));
        if keeps_low_bits
            && owns_word
            && is_byte(&computation.destination)
            && computation.sources.iter().all(is_low_half)
        {
            let operands = computation.sources.iter_mut().chain([&mut computation.destination]);
            for operand in operands.filter(|operand| is_byte(operand)) {
                *operand = operand.piece(integer(2, operand.ty().is_signed()), 0);
            }
            return;
        }
        for index in 1..computation.sources.len() {
            let source = computation.sources[index];
            if let Some(slice) = source.slice().filter(|_| is_byte(&source)) {
                let word = self.move_to(computation, slice, integer(2, slice.ty.is_signed()), 2);
                computation.sources[index] = Operand::modified(word, source.modifiers());
            }
        }
    }

    /// In Align16, `mad` reads whole registers or repeats one `f32`. It has no scalar form worth the name.
    pub(super) fn push_align16(&mut self, mut computation: Computation) {
        let target = computation.destination.slice().expect("a sum goes to a register");
        let (ty, is_scalar) = (target.ty, computation.lanes() == 1);
        let mut copy = None;
        if is_scalar || target.stride != 1 || !self.suits_ternary(target) {
            let result = self.machine.temporary(computation.lanes().max(8), ty, ty.bytes());
            let written = Slice { stride: (!is_scalar).into(), ..result };
            (computation.destination, copy) =
                (result.into(), Some(computation.write_back(target, written)));
        }
        if is_scalar {
            computation.controls.channels = Channels::first(8);
        }
        for index in 0..3 {
            let source = computation.sources[index];
            let Some(slice) = source.slice() else { continue };
            let is_packed = slice.stride == 1 && self.start(slice) == 0;
            if !is_packed && (slice.stride, ty) != (0, Type::F) {
                let packed = self.machine.temporary(computation.lanes(), ty, ty.bytes());
                self.push(computation.helper(Opcode::Mov, packed.raw(), &[slice.raw().into()]));
                computation.sources[index] = Operand::modified(packed, source.modifiers());
            }
        }
        computation.into_inst().push_split(self.isa, &mut self.machine.code);
        copy.into_iter().for_each(|copy| self.push(copy));
    }

    /// A source in a temporary, with its elements `pitch` bytes apart.
    fn copy(&mut self, computation: &Computation, source: Operand, pitch: u32) -> Operand {
        let slice = source.slice().expect("only a register has a region");
        let copy = self.move_to(computation, slice.raw(), slice.raw().ty, pitch);
        Operand::modified(copy.cast(slice.ty), source.modifiers())
    }

    fn move_to(&mut self, computation: &Computation, source: Slice, ty: Type, pitch: u32) -> Slice {
        let is_scalar = source.stride == 0;
        let copy =
            self.machine.temporary(if is_scalar { 1 } else { computation.lanes() }, ty, pitch);
        let inst = computation.helper(Opcode::Mov, copy, &[source.into()]);
        self.push(if is_scalar {
            Inst { location: inst.location, ..Inst::mov(1, copy, source) }
        } else {
            inst
        });
        copy
    }

    /// Whether an instruction of three sources can start its result there.
    fn suits_ternary(&self, target: Slice) -> bool {
        u32::from(target.offset).is_multiple_of(self.isa.ternary_alignment())
    }

    /// The byte of its first GRF at which a slice starts.
    fn start(&self, slice: Slice) -> u32 {
        u32::from(slice.offset) % self.isa.grf_bytes()
    }
}

/// The size that it computes in: that of its widest source, or a word.
fn widest_source(computation: &Computation) -> u32 {
    computation.sources.iter().map(|source| source.ty().bytes()).fold(2, u32::max)
}

fn is_plain_move(computation: &Computation) -> bool {
    let source = computation.sources[0];
    computation.is(Opcode::Mov)
        && !computation.controls.saturate
        && !matches!(source, Operand::Modified(..))
        && source.ty() == computation.destination.ty()
}
