//! Copies, extensions and changes of sign, which an operand can do by itself.

use gen_isa::{Modifiers, Opcode, Rule};

use super::{Combiner, Definition};
use crate::machine::{Function, Inst, Operand, Operation, Slice};

impl Combiner<'_> {
    /// Has each source read what it was a copy of.
    pub(super) fn forward_copies(&self, inst: &mut Inst) {
        let reader = inst.clone();
        match &mut inst.operation {
            Operation::Compute { sources, .. } => {
                for (index, source) in sources.iter_mut().enumerate() {
                    while let Some(earlier) = self.forwarded(&reader, index, *source) {
                        *source = earlier;
                    }
                }
            }
            Operation::Send(send) => {
                for part in send.payloads.iter_mut().flatten() {
                    let copy = self.definition(&reader, part.operand);
                    let original =
                        copy.and_then(|copy| copied(&copy, &reader, part.operand.slice()?));
                    // Any other would only be copied again.
                    let is_packed = |it: &Slice| {
                        it.stride == 1
                            && u32::from(it.offset).is_multiple_of(self.machine.grf_bytes())
                    };
                    part.operand = original.filter(is_packed).map_or(part.operand, Operand::from);
                }
            }
            _ => {}
        }
    }

    fn forwarded(&self, reader: &Inst, index: usize, source: Operand) -> Option<Operand> {
        let (slice, definition) = (source.slice()?, self.definition(reader, source)?);
        if let Some(original) = copied(&definition, reader, slice) {
            // Another layout may take more instructions to read, or a copy of its own.
            let is_as_good = original.stride == 0
                || original.pitch() == slice.pitch()
                || definition.is_private && original.stride <= 4
                || !slice.ty.is_float() && original.pitch() <= 4;
            return is_as_good.then(|| Operand::modified(original, source.modifiers()));
        }
        let Operand::Slice(original) = definition.sources[0] else { return None };
        let original = original.skip(reader.channels.offset);
        if slice.ty.bytes() != definition.target.ty.bytes() || definition.inst.saturate {
            return None;
        }
        let Modifiers { abs, negate } = source.modifiers();
        let sign = 1 << (8 * slice.ty.bytes() - 1);
        let is_logic = matches!(reader.operation, Operation::Compute { function: Function::Alu(it), .. } if it.is_logic());
        let modifiers = match (definition.opcode, definition.sources.get(1)) {
            (Opcode::Mov, _) => return self.unextended(reader, index, source, original),
            _ if original.ty.bytes() != slice.ty.bytes() => return None,
            (Opcode::Not, _) if is_logic && !is_zero_extended(reader, slice) => {
                Modifiers { abs, negate: !negate }
            }
            _ if !slice.ty.is_float() => return None,
            (Opcode::Xor, Some(&Operand::Immediate(bits, _))) if bits == sign => {
                Modifiers { abs, negate: negate == abs }
            }
            (Opcode::And, Some(&Operand::Immediate(bits, _))) if bits == sign - 1 => {
                Modifiers { abs: true, negate }
            }
            _ => return None,
        };
        Some(Operand::modified(original.cast(slice.ty), modifiers))
    }

    /// The narrower integer that a source is an extension of, if `reader` can extend it as well.
    fn unextended(
        &self,
        reader: &Inst,
        index: usize,
        source: Operand,
        narrow: Slice,
    ) -> Option<Operand> {
        use Opcode::*;
        let Operation::Compute { function: Function::Alu(opcode), destination, ref sources } =
            reader.operation
        else {
            return None;
        };
        let (wide, result) = (source.ty(), destination.ty());
        let written = self.last_write(reader, source)?.target.ty;
        if [narrow.ty, written, wide].iter().any(|ty| ty.is_float())
            || narrow.ty.bytes() >= wide.bytes()
        {
            return None;
        }
        let has_its_value = !narrow.ty.is_signed() || wide.is_signed();
        let has_its_bits = !reader.saturate && !result.is_float() && result.bytes() <= wide.bytes();
        let suits = match opcode {
            Mov => has_its_value || has_its_bits,
            Add | And | Or | Xor | Mul => has_its_bits || has_its_value && result.bytes() <= 4,
            Shl => has_its_bits && (index == 1 || result.bytes() == wide.bytes()),
            Cmp => has_its_value && destination.slice().is_none() && wide.bytes() <= 4,
            Shr | Asr => !narrow.ty.is_signed() && result.bytes() == wide.bytes(),
            _ => false,
        };
        let meets_quadwords = sources.iter().chain([&destination]).any(|it| it.ty().bytes() == 8);
        let has_room = narrow.ty.bytes() > 1
            || !meets_quadwords
                && (index == 0 || !self.machine.info.isa.has_rule(Rule::ByteSource));
        let is_plain =
            source.modifiers() == Modifiers::NONE || opcode == Add && narrow.ty.bytes() > 1;
        (suits && has_room && is_plain).then(|| Operand::modified(narrow, source.modifiers()))
    }

    /// If `copy` only moves what was computed for it, has that computed into its destination.
    pub(super) fn retarget(&mut self, copy: &Inst) -> bool {
        let Some((target, source)) = copy.as_copy().filter(|_| self.is_whole(copy)) else {
            return false;
        };
        let Some(definition) = self.last_write(copy, source.into()) else { return false };
        let Definition { position, target: written, .. } = definition;
        let is_alike = target.pitch() == written.pitch()
            || target.stride > 0
                && written.stride > 0
                && target.ty.bytes() == 4
                && definition.inst.condition.is_none();
        let is_untouched = self.registers[target.register].last_mention <= Some(position);
        let is_movable = definition.is_private && position >= self.stretch && is_untouched;
        if !(is_movable && is_alike && written.ty.bytes() == target.ty.bytes()) {
            return false;
        }
        if let Some(Inst { operation: Operation::Compute { destination, .. }, .. }) =
            &mut self.code[position]
        {
            *destination = target.cast(written.ty).into();
        }
        self.registers[written.register].last_write = None;
        let history = &mut self.registers[target.register];
        (history.last_write, history.last_mention) = (Some(position), Some(position));
        history.writes += 1;
        true
    }
}

/// Whether `reader` widens a source with zeros, which a modifier would then invert too.
fn is_zero_extended(reader: &Inst, source: Slice) -> bool {
    let Operation::Compute { destination, sources, .. } = &reader.operation else { return false };
    let mut operands = sources.iter().chain([destination]);
    !source.ty.is_signed() && operands.any(|it| it.ty().bytes() > source.ty.bytes())
}

/// If a definition is a plain copy, the elements of its source that `read` holds.
fn copied(definition: &Definition, reader: &Inst, read: Slice) -> Option<Slice> {
    let (target, source) = definition.inst.as_copy()?;
    let within = read.offset - target.skip(reader.channels.offset).offset;
    let piece = source.piece(read.ty, usize::from(within) / read.ty.bytes() as usize);
    Some(piece.skip(reader.channels.offset))
}
