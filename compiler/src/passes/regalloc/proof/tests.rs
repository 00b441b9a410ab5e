//! Allocations that ours does not make, right and wrong.

use gen_isa::{Condition, Isa, KernelInfo, Opcode, SimdWidth, Type};

use super::{Evidence, Repeats};
use crate::Spot;
use crate::machine::{
    Assignment, Binding, Inst, Machine, Operand, Operation, Sense, Slice, VFlag, VReg,
};

const LANES: u8 = 8;

/// The original code and the placed, written side by side.
struct Allocation {
    machine: Machine,
    placed: Vec<Inst>,
    assignment: Assignment,
    repeats: Repeats,
}

impl Allocation {
    fn new() -> Self {
        let mut machine = Machine::new(KernelInfo::new("k", Isa::default(), SimdWidth::Simd8));
        machine.registers[VReg::PROLOGUE].binding = Binding::Free;
        let (placed, assignment, repeats) = Default::default();
        Self { machine, placed, assignment, repeats }
    }

    /// A register of a dword for each lane, placed in a GRF.
    fn register(&mut self, grf: u32) -> Slice {
        let slice = self.machine.temporary(LANES, Type::Ud, 4);
        self.assignment.registers[slice.register] = grf * self.machine.grf_bytes();
        slice
    }

    fn both(&mut self, inst: Inst) {
        self.changed(inst.clone(), inst);
    }

    fn changed(&mut self, original: Inst, placed: Inst) {
        self.machine.code.push(original);
        self.placed.push(placed);
    }

    fn add(&mut self, inst: Inst) {
        self.placed.push(inst.inserted());
    }

    /// Opens an `if` on a register, and gives its flag.
    fn branch_on(&mut self, condition: Slice) -> VFlag {
        let flag = self.machine.flags.push(());
        let compare = Inst::alu(
            Opcode::Cmp,
            LANES,
            Operand::null(Type::Ud),
            &[condition.into(), Operand::dword(0)],
        );
        self.both(Inst { condition: Some(Condition::Ne), flag: Some(flag), ..compare });
        self.both(marker(Operation::If).predicated(flag, Sense::Set));
        flag
    }

    fn proves(self) -> bool {
        self.objections().is_empty()
    }

    /// Each with its position in the placed code.
    fn objections(mut self) -> Vec<(Spot, String)> {
        self.both(marker(Operation::End));
        let placed = Machine { code: self.placed, ..self.machine.clone() };
        let Self { machine: original, assignment, repeats, .. } = self;
        let outcome = Evidence { original, placed, assignment, repeats }.prove();
        outcome.err().map(|error| error.objections()).unwrap_or_default()
    }
}

fn marker(operation: Operation) -> Inst {
    Inst::new(operation, LANES)
}

fn set(register: Slice, number: u64) -> Inst {
    Inst::mov(LANES, register, Operand::dword(number))
}

fn read(register: Slice) -> Inst {
    Inst::mov(LANES, Operand::null(Type::Ud), register)
}

#[test]
fn a_live_range_may_be_split_by_a_move_that_all_its_lanes_make() {
    let is_proved = |is_in_arm: bool| {
        let mut code = Allocation::new();
        let [value, later, other] = [10, 20, 10].map(|grf| code.register(grf));
        code.both(set(value, 1));
        if !is_in_arm {
            code.add(Inst::mov(LANES, later, value));
        }
        code.branch_on(value);
        if is_in_arm {
            code.add(Inst::mov(LANES, later, value));
        }
        code.both(marker(Operation::EndIf));
        code.both(set(other, 2));
        code.changed(read(value), read(later));
        code.proves()
    };
    assert_eq!([false, true].map(is_proved), [true, false]);
}

#[test]
fn a_copy_may_be_forwarded_until_its_original_is_written() {
    let is_proved = |is_written: bool| {
        let mut code = Allocation::new();
        let [value, copy] = [10, 20].map(|grf| code.register(grf));
        code.both(set(value, 1));
        code.add(Inst::mov(LANES, copy, value).unmasked());
        code.changed(read(value), read(copy));
        if is_written {
            code.both(set(value, 2));
        }
        code.changed(read(value), read(copy));
        code.proves()
    };
    assert_eq!([false, true].map(is_proved), [true, false]);
}

#[test]
fn only_the_very_write_of_a_register_may_be_repeated() {
    let is_proved = |repeated: Option<u64>| {
        let mut code = Allocation::new();
        let [value, again] = [10, 20].map(|grf| code.register(grf));
        code.machine.code.push(set(value, 1));
        code.repeats.dropped.insert(value.register);
        code.repeats.of[again.register] = Some(value.register);
        repeated.inspect(|&number| code.add(set(again, number)));
        code.changed(read(value), read(again));
        code.proves()
    };
    assert_eq!([Some(1), Some(2), None].map(is_proved), [true, false, false]);
}

/// The waiting lanes have lost their factor, which matters only if another lane sees their product.
#[test]
fn a_nomask_product_may_be_wrong_in_lanes_that_are_dropped() {
    let is_proved = |is_broadcast: bool| {
        let mut code = Allocation::new();
        let [factor, moved, product, result] = [10, 11, 12, 13].map(|grf| code.register(grf));
        code.both(set(factor, 3));
        let flag = code.branch_on(factor);
        code.add(Inst::mov(LANES, moved, factor));
        let square = |x: Slice| Inst::alu(Opcode::Mul, LANES, product, &[x.into(); 2]).unmasked();
        code.changed(square(factor), square(moved));
        let taken = if is_broadcast { Slice { stride: 0, ..product } } else { product };
        code.both(Inst::mov(LANES, result, taken).predicated(flag, Sense::Set));
        code.both(marker(Operation::EndIf));
        code.proves()
    };
    assert_eq!([false, true].map(is_proved), [true, false]);
}

#[test]
fn an_objection_names_the_write_that_spoils_a_copy() {
    let mut code = Allocation::new();
    let [value, other, copy] = [10, 10, 20].map(|grf| code.register(grf));
    code.both(set(value, 1));
    code.both(set(other, 2));
    code.add(Inst::mov(LANES, copy, value).unmasked());
    code.changed(read(value), read(copy));
    let (spots, parts): (Vec<_>, Vec<_>) = code.objections().into_iter().unzip();
    assert_eq!(spots, [3, 1, 2].map(Spot::Virtual));
    assert_eq!(parts[1..], [&format!("puts dword 0 of {} there", other.register), "moves that"]);
}

#[test]
fn an_objection_names_a_write_from_later_in_the_loop() {
    let mut code = Allocation::new();
    let [value, other] = [10, 10].map(|grf| code.register(grf));
    code.both(set(value, 1));
    code.both(marker(Operation::Loop));
    code.both(read(value));
    code.both(set(other, 2));
    code.both(marker(Operation::While));
    let spots = code.objections().into_iter().map(|(spot, _)| spot);
    assert!(spots.eq([2, 3, 0].map(Spot::Virtual)));
}
