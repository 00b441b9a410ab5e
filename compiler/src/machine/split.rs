//! Cuts an instruction into those that the hardware is wide enough for.

use std::ops::Range;

use gen_isa::{Arf, Isa, Opcode, Rule, Type};

use super::{Function, Inst, Operand, Operation};
use crate::bugs::plant;

impl Inst {
    /// Appends the instruction, in runs of as many lanes as the hardware does at once. A move of 64
    /// bits on a device without them is one for each half.
    pub(crate) fn push_split(self, isa: Isa, code: &mut Vec<Self>) {
        match &self.operation {
            Operation::Compute { destination, .. }
                if destination.ty().bytes() == 8 && !isa.has_type(Type::Q) =>
            {
                self.halves().for_each(|half| half.push_split(isa, code));
            }
            _ => {
                let size = self.channels.size.min(self.most_lanes(isa));
                if size == self.channels.size {
                    return code.push(self);
                }
                let starts = (0..self.channels.size).step_by(size.into());
                code.extend(starts.map(|first| self.run(first, size)));
            }
        }
    }

    /// A plain move of 64 bits, as one of the low dwords and one of the high.
    pub(crate) fn halves(&self) -> impl Iterator<Item = Self> + use<> {
        let half = |index| {
            let mut half = self.clone();
            half.each_operand_mut(|operand, _, _| *operand = operand.piece(Type::Ud, index));
            half
        };
        [half(0), half(1)].into_iter()
    }

    /// The same for `size` of its lanes.
    pub(crate) fn run(&self, first: u8, size: u8) -> Self {
        let mut run = self.clone();
        if let Operation::Gather { destination, source, offset, .. } = &mut run.operation {
            plant!(SplitMovesIndirectBase => *source = source.skip(first));
            (*destination, *offset) = (destination.skip(first), offset.skip(first));
        } else {
            run.each_operand_mut(|operand, _, _| *operand = operand.skip(first));
        }
        (run.channels.size, run.channels.offset) = (size, self.channels.offset + first);
        run
    }

    fn most_lanes(&self, isa: Isa) -> u8 {
        // An operand may cover two registers.
        let room = |operand: &Operand| {
            let (start, pitch, bytes) = match *operand {
                Operand::Arf(Arf::Null, ty) => (0, ty.bytes(), ty.bytes()),
                _ => operand.slice().map_or((0, 0, 0), |slice| {
                    (u32::from(slice.offset) % isa.grf_bytes(), slice.pitch(), slice.ty.bytes())
                }),
            };
            let fitting = (2 * isa.grf_bytes() - start - bytes).checked_div(pitch);
            1 << fitting.map_or(32, |more| (more + 1).min(32)).ilog2()
        };
        match &self.operation {
            Operation::Compute { function, destination, sources } => {
                let widens_halves = sources[0].ty() == Type::Hf && destination.ty() == Type::F;
                let limit = match function {
                    Function::Math(function) if function.is_integer() => 8,
                    Function::Alu(Opcode::Mov)
                        if widens_halves && isa.has_rule(Rule::MixedMove) =>
                    {
                        8
                    }
                    _ if sources.len() == 3 && isa.has_rule(Rule::TernaryOperand) => 16,
                    _ => 32,
                };
                sources.iter().chain([destination]).map(room).fold(limit, u8::min)
            }
            Operation::Gather { destination, .. } => room(destination),
            _ => u8::MAX,
        }
    }
}

/// Cuts a range into runs whose lengths are powers of two, up to `most`.
pub(crate) fn runs(mut range: Range<u32>, most: u32) -> impl Iterator<Item = Range<u32>> {
    std::iter::from_fn(move || {
        let start = range.start;
        range.start += most.min(1 << (range.len() as u32).checked_ilog2()?);
        Some(start..range.start)
    })
}
