//! What can be said of an ALU or math instruction without running it.

use gen_isa::{Destination, Instruction, MathFunction, Opcode, Operands, Source, Type};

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

    pub fn uses_accumulator(&self) -> bool {
        self.instruction.options.accumulator_write
            || matches!(
                self.instruction.opcode,
                Opcode::Mac | Opcode::Mach | Opcode::Addc | Opcode::Subb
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

/// Whether a shift of `source` into `destination` counts with six bits rather than five.
pub(crate) fn shifts_quadwords(destination: Type, source: Type) -> bool {
    destination.bytes() == 8 || source.bytes() == 8
}
