//! Edits that keep a program's shape, and make its machine code shorter.

use genlab_ir::{Binary, Inst, Op};

use super::{Edit, edit};
use crate::case::Case;

/// An operation that may become dozens of instructions gives way to one that becomes one.
pub(super) fn use_cheap_operations(case: &Case) -> Vec<Edit> {
    let (kernel, mut edits) = (&case.kernel, Vec::new());
    for (site, inst) in kernel.sited_insts() {
        let Some(ty) = inst.result.map(|result| kernel.ty(result)) else { continue };
        let mut alike = inst.operands.iter().copied().filter(|&operand| kernel.ty(operand) == ty);
        let Some(x) = alike.next().filter(|_| inst.op.is_pure() && ty.space().is_none()) else {
            continue;
        };
        let (operands, result) = ([x, alike.next().unwrap_or(x)], inst.result);
        let cheap: &[_] = match ty.element().is_float() {
            true => &[Binary::FAdd, Binary::FMul],
            false => &[Binary::Add, Binary::Xor, Binary::Or],
        };
        edits.extend(cheap.iter().map(|&op| {
            let new = Inst::new(Op::Binary(op), &operands, result);
            edit(move |case| case.kernel.blocks[site.block].insts[site.index] = new.clone())
        }));
    }
    edits
}

/// An atomic may need a loop, or a reduction over its lanes.
pub(super) fn store_in_place_of_atomic(case: &Case) -> Vec<Edit> {
    let kernel = &case.kernel;
    let atomics = kernel.sited_insts().filter(|(_, inst)| matches!(inst.op, Op::Atomic(_)));
    let unused = atomics.filter(|(_, inst)| kernel.uses().all(|value| Some(value) != inst.result));
    unused
        .map(|(site, inst)| {
            let new = Inst::new(Op::Store, &inst.operands[..2], None);
            edit(move |case| case.kernel.blocks[site.block].insts[site.index] = new.clone())
        })
        .collect()
}
