//! What the optimisations over IR need to know of a kernel's values and loops.

mod nest;
mod range;
mod sum;

use arrayvec::ArrayVec;
use cranelift_entity::{EntitySet, SecondaryMap};
use genlab_ir::analysis::Groups;
use genlab_ir::{Block, Inst, Kernel, Op, Query, Scalar, Space, Type, Value};

pub(crate) use nest::{Loop, Nest};
pub(crate) use range::{Range, Ranges};
pub(crate) use sum::Sum;

/// The pure instruction that computes each value.
#[derive(Default)]
pub(crate) struct Definitions(SecondaryMap<Value, Option<(Op, ArrayVec<Value, 3>)>>);

impl Definitions {
    pub fn new(kernel: &Kernel) -> Self {
        let mut definitions = Self(SecondaryMap::with_capacity(kernel.values().len()));
        for inst in kernel.insts().filter(|inst| inst.op.is_pure()) {
            inst.result.into_iter().for_each(|x| definitions.insert(x, inst.op, &inst.operands));
        }
        definitions
    }

    pub fn insert(&mut self, value: Value, op: Op, operands: &[Value]) {
        self.0[value] = ArrayVec::try_from(operands).ok().map(|operands| (op, operands));
    }

    pub fn get(&self, value: Value) -> Option<(Op, &[Value])> {
        self.0[value].as_ref().map(|(op, operands)| (*op, &operands[..]))
    }
}

/// The block that defines each computed value.
pub(crate) fn homes(kernel: &Kernel) -> SecondaryMap<Value, Option<Block>> {
    let mut homes = SecondaryMap::with_capacity(kernel.values().len());
    for (block, data) in &kernel.blocks {
        data.definitions().for_each(|value| homes[value] = Some(block));
    }
    homes
}

/// How many times each value is read.
pub(crate) fn use_counts(kernel: &Kernel) -> SecondaryMap<Value, u32> {
    let mut counts = SecondaryMap::with_capacity(kernel.values().len());
    kernel.uses().for_each(|value| counts[value] += 1);
    counts
}

/// The values that are computed from something that differs between lanes. It overlooks those that
/// differ only through control flow, so it may guide a choice, but not justify one.
pub(crate) fn per_lane_values(kernel: &Kernel) -> EntitySet<Value> {
    let mut spreads: Vec<_> = kernel.phi_inputs().into_iter().map(|(phi, x)| (x, phi)).collect();
    let mut sources = Vec::new();
    for inst in kernel.insts() {
        let Some(result) = inst.result else { continue };
        let is_source = match inst.op {
            Op::Query(query, _) => matches!(query, Query::GlobalId | Query::LocalId),
            Op::Load => kernel.ty(inst.operands[0]).space() == Some(Space::Private),
            op => !op.is_pure(),
        };
        sources.extend(is_source.then_some(result));
        spreads.extend(inst.operands.iter().map(|&operand| (operand, result)));
    }
    Groups::new(kernel.values().len(), spreads.iter().copied()).reached_from(sources)
}

/// Whether an instruction may run where the program would not have run it: it has no effect, and
/// cannot trap.
pub(crate) fn is_harmless(kernel: &Kernel, inst: &Inst) -> bool {
    match (inst.op, &inst.operands[..]) {
        (Op::Binary(op), &[_, y]) if op.is_division() => kernel
            .as_constant(y)
            .is_some_and(|y_bits| y_bits != 0 && y_bits != kernel.ty(y).element().mask()),
        (Op::Extract | Op::Insert, &[.., index]) => kernel.as_constant(index).is_some(),
        (Op::Offset, &[pointer, _]) => kernel.ty(pointer).space() != Some(Space::Generic),
        (Op::Unary(_) | Op::Binary(_) | Op::Fma | Op::Compare(_) | Op::Select, _) => true,
        (Op::Cast(..) | Op::Bitcast | Op::Query(..) | Op::Member(_) | Op::Dot(_), _) => true,
        _ => false,
    }
}

/// The dwords that a lane needs for a value.
pub(crate) fn dwords(ty: Type) -> usize {
    ty.len() * ty.element().bytes().div_ceil(4) as usize
}

/// Roughly how many machine instructions an instruction becomes.
pub(crate) fn cost(kernel: &Kernel, inst: &Inst) -> usize {
    use genlab_ir::{Binary, Unary};
    let Some(ty) = inst.result.map(|result| kernel.ty(result)) else { return 2 };
    let each = match inst.op {
        Op::Extract | Op::Insert | Op::Bitcast if is_harmless(kernel, inst) => 0,
        Op::Extract | Op::Insert => Type::MAX_LEN,
        Op::Binary(op) if op.is_division() && ty.element() == Scalar::I64 => 50,
        Op::Binary(Binary::FDiv) | Op::Unary(Unary::FSqrt) => 25,
        Op::Math(_) => 50,
        Op::Binary(op) if op.is_division() => 4,
        Op::Binary(Binary::Mul | Binary::SMulHi | Binary::UMulHi) => dwords(ty.element().into()),
        _ => 1,
    };
    each * dwords(ty)
}
