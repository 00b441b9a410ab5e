//! What can be said of an ALU or math instruction without running it.

use gen_isa::{
    Channels, Destination, Instruction, Isa, MathFunction, Opcode, Operands, Place, Source, Type,
};

use super::float::Mode;
use super::registers::{Layout, Span};
use crate::fault::Trap;

/// An ALU or math instruction, with its operands at hand.
pub(crate) struct Computation<'a> {
    pub instruction: &'a Instruction,
    pub function: Option<MathFunction>,
    pub destination: Destination,
    pub sources: &'a [Source],
}

impl<'a> Computation<'a> {
    /// `None` if it computes nothing. `wait` has the operands of one that does.
    #[inline]
    pub fn of(instruction: &'a Instruction) -> Option<Self> {
        let (function, &destination, sources) = match &instruction.operands {
            _ if instruction.opcode == Opcode::Wait => return None,
            Operands::Alu { destination, sources } => (None, destination, sources),
            Operands::Math { function, destination, sources } => {
                (Some(*function), destination, sources)
            }
            _ => return None,
        };
        Some(Self { instruction, function, destination, sources })
    }

    pub fn writes_flag(&self) -> bool {
        self.is_macro()
            || self.instruction.condition.is_some()
                && !matches!(self.instruction.opcode, Opcode::Sel | Opcode::Csel)
    }

    fn is_macro(&self) -> bool {
        self.function.is_some_and(MathFunction::is_macro)
    }

    /// The mode that it computes in. A macro stands for its whole refinement, which follows cr0.
    pub fn mode(&self, cr0: Mode) -> Mode {
        if self.function.is_some() && !self.is_macro() { cr0.for_math() } else { cr0 }
    }

    /// The elements of the accumulator that its lanes use without naming them, if they do.
    pub fn implicit_accumulator(&self, layout: Layout) -> Option<Span> {
        let ty = self.destination.ty;
        let start = implicit_accumulator_byte(layout.isa, self.instruction.channels, ty);
        self.uses_accumulator().then(|| layout.accumulator_span(start, ty))
    }

    fn uses_accumulator(&self) -> bool {
        self.instruction.options.accumulator_write
            || self.reads_accumulator()
            || matches!(self.instruction.opcode, Opcode::Addc | Opcode::Subb)
    }

    /// Whether it reads the accumulator without naming it.
    pub fn reads_accumulator(&self) -> bool {
        matches!(self.instruction.opcode, Opcode::Mac | Opcode::Mach | Opcode::Macl)
    }

    /// Whether one of its sources is an accumulator.
    pub fn names_accumulator(&self) -> bool {
        let mut sources = self.sources.iter();
        sources.any(|it| matches!(it, Source::Register { place, .. } if place.is_accumulator()))
    }

    /// Whether it writes the accumulator without naming it.
    pub fn writes_accumulator(&self, isa: Isa) -> bool {
        let only_reads = self.instruction.opcode == Opcode::Mac || self.is_low_product(isa);
        self.instruction.options.accumulator_write || self.uses_accumulator() && !only_reads
    }

    /// Whether it finishes a product, and gives its low half. Where `macl` has no opcode of its own, it
    /// is a `mach` that does not write the accumulator.
    pub fn is_low_product(&self, isa: Isa) -> bool {
        match self.instruction.opcode {
            Opcode::Mach => {
                isa.spells_macl_as_mach() && !self.instruction.options.accumulator_write
            }
            opcode => opcode == Opcode::Macl,
        }
    }

    /// Whether a0 points to any of its operands.
    pub fn is_indirect(&self) -> bool {
        let is_indirect = |place| matches!(place, Place::Indirect { .. });
        is_indirect(self.destination.place)
            || self.sources.iter().any(
                |source| matches!(*source, Source::Register { place, .. } if is_indirect(place)),
            )
    }

    /// Refuses operands that have no meaning in any lane.
    pub fn check(&self) -> Result<(), Trap> {
        let Self { instruction, destination, sources, .. } = *self;
        if !instruction.has_operands_of_its_form() {
            return Err(Trap::illegal("the opcode does not take these operands"));
        }
        if destination.ty.is_vector() {
            return Err(Trap::illegal("only an immediate can have a vector type"));
        }
        let typed = match (instruction.opcode, sources) {
            (Opcode::Smov, [source, Source::Immediate { .. }]) => std::slice::from_ref(source),
            (Opcode::Smov, _) => return Err(Trap::illegal("the lane mask must be an immediate")),
            _ => sources,
        };
        if typed.iter().any(|source| source.ty().is_float() != typed[0].ty().is_float()) {
            return Err(Trap::illegal("integer and floating-point sources do not mix"));
        }
        Ok(())
    }

    /// Whether a shift counts with six bits rather than five.
    pub fn shifts_quadwords(&self) -> bool {
        shifts_quadwords(self.destination.ty, self.sources[0].ty())
    }
}

/// Whether the accumulator gets an integer result with all its bits, and not only those of its type.
pub(crate) fn accumulates_whole(instruction: &Instruction) -> bool {
    use Opcode::*;
    let moves_bits = matches!(instruction.opcode, Bfn | Shr | Asr | Ror | Rol | Sel | Csel);
    !(instruction.saturate || instruction.opcode.is_logic() || moves_bits)
}

/// Where in acc0 and acc1 an instruction starts when it does not name them.
///
/// Floats and halves take acc1 for every second registerful of channels. Other types have no acc1.
pub(crate) fn implicit_accumulator_byte(isa: Isa, channels: Channels, ty: Type) -> u32 {
    match ty {
        Type::F | Type::Hf => (u32::from(channels.offset) * ty.bytes()) & isa.grf_bytes(),
        _ => 0,
    }
}

/// Whether a shift of `source` into `destination` counts with six bits rather than five.
pub(crate) fn shifts_quadwords(destination: Type, source: Type) -> bool {
    destination.bytes() == 8 || source.bytes() == 8
}
