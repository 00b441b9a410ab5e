//! `legalize`: mends what the hardware cannot take as it is. The device's [`Rule`]s say what that is.
//!
//! Invariants:
//! - Each fix replaces an instruction by others that are nearer to legal, and those are mended in turn.
//! - An added instruction has the channels and the mask of the one that it serves. Only one that
//!   writes the destination has its predicate.
//! - Afterwards every instruction obeys the rules, wherever its registers are put, and no register
//!   is larger than its accesses need.

mod constants;
mod immediates;
mod pieces;
mod regions;

use gen_isa::{Isa, Opcode, Rule, Type};

use crate::machine::{Function, Inst, Machine, Operand, Operation, Slice};
use constants::Constants;

struct Legalizer<'m> {
    machine: &'m mut Machine,
    isa: Isa,
    constants: Constants,
}

pub(crate) fn legalize(machine: &mut Machine) {
    let code = std::mem::take(&mut machine.code);
    machine.code.reserve(2 * code.len());
    let mut legalizer =
        Legalizer { isa: machine.info.isa, machine, constants: Constants::default() };
    for inst in code {
        legalizer.constants.follow(&inst, legalizer.machine.code.len());
        legalizer.push(inst);
    }
    legalizer.constants.define(&mut machine.code);
    pieces::cut_registers(machine);
    machine.is_legal = true;
}

/// An instruction that computes, taken apart.
struct Computation {
    function: Function,
    destination: Operand,
    sources: arrayvec::ArrayVec<Operand, 3>,
    /// All else about it.
    controls: Inst,
}

impl Computation {
    fn is(&self, opcode: Opcode) -> bool {
        self.function == Function::Alu(opcode)
    }

    fn lanes(&self) -> u8 {
        self.controls.channels.size
    }

    /// An instruction that prepares for it, in the same lanes.
    fn helper(&self, opcode: Opcode, destination: impl Into<Operand>, sources: &[Operand]) -> Inst {
        let Inst { channels, no_mask, location, .. } = self.controls;
        Inst {
            channels,
            no_mask,
            location,
            ..Inst::alu(opcode, channels.size, destination, sources)
        }
    }

    /// A plain move to its destination, in the lanes that it would have written.
    fn write_back(&self, destination: Slice, result: Slice) -> Inst {
        let copy = self.helper(Opcode::Mov, destination.raw(), &[result.raw().into()]);
        let Inst { predicate, flag, .. } = self.controls;
        if predicate.is_some() && !self.is(Opcode::Sel) {
            Inst { predicate, flag, ..copy }
        } else {
            copy
        }
    }

    fn into_inst(self) -> Inst {
        let Self { function, destination, sources, controls } = self;
        Inst { operation: Operation::Compute { function, destination, sources }, ..controls }
    }
}

impl Legalizer<'_> {
    fn push(&mut self, mut inst: Inst) {
        let (function, destination, sources) = match &mut inst.operation {
            Operation::Compute { function, destination, sources } => {
                (*function, *destination, sources.take())
            }
            _ => return inst.push_split(self.isa, &mut self.machine.code),
        };
        let mut computation = Computation { function, destination, sources, controls: inst };
        self.mend_immediates(&mut computation);
        if self.order_factors(&mut computation) {
            return self.multiply_by_words(computation);
        }
        if computation.sources.len() == 3 && self.isa.has_rule(Rule::TernaryOperand) {
            return self.push_align16(computation);
        }
        self.push_in_regions(computation);
    }

    /// Puts the narrower factor of an integer product last. Says whether that is still too wide.
    fn order_factors(&mut self, product: &mut Computation) -> bool {
        if !product.is(Opcode::Mul) || product.destination.ty().is_float() {
            return false;
        }
        let sources = &mut product.sources;
        if sources[0].ty().bytes() < 4 && sources[1].ty().bytes() == 4 {
            sources.swap(0, 1);
            sources[0] = self.in_register(sources[0]);
        }
        sources[1].ty().bytes() == 4 && self.isa.has_rule(Rule::DwordFactor)
    }

    /// The low half of `x * y` is `x` times the low word of `y`, plus a product of words in its high word.
    fn multiply_by_words(&mut self, product: Computation) {
        let (x, y) = (product.sources[0], product.sources[1]);
        let target = product.destination.slice().expect("a product goes to a register");
        let is_read =
            |source: Operand| source.slice().is_some_and(|it| it.register == target.register);
        let is_direct = target.stride <= 1
            && product.controls.predicate.is_none()
            && !is_read(x)
            && !is_read(y);
        let result =
            if is_direct { target } else { self.machine.temporary(product.lanes(), target.ty, 4) };
        let [low, high] = [0, 1].map(|word| y.piece(Type::Uw, word));
        self.push(product.helper(Opcode::Mul, result, &[x, low]));
        let upper = result.piece(Type::Uw, 1);
        if self.isa.ternary_alignment() <= 2 {
            self.push(product.helper(
                Opcode::Mad,
                upper,
                &[upper.into(), x.piece(Type::Uw, 0), high],
            ));
        } else {
            let cross = self.machine.temporary(product.lanes(), Type::Uw, 2);
            self.push(product.helper(Opcode::Mul, cross, &[x.piece(Type::Uw, 0), high]));
            self.push(product.helper(Opcode::Add, upper, &[upper.into(), cross.into()]));
        }
        if !is_direct {
            self.push(product.write_back(target, result));
        }
    }
}
