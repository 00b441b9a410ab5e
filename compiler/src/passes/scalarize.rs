//! `scalarize`: computes each element of a vector as a value of its own.
//!
//! The hardware has an instruction for each element anyway. As scalars, the elements that nothing
//! reads can be dropped, and a swizzle is only a choice of names.
//!
//! Invariants:
//! - Afterwards no phi, and no operation that works element by element, gives a vector.
//! - Any other instruction keeps its types. A vector that it reads is put together just before it.
//! - Each element is as defined as it was.

use cranelift_entity::SecondaryMap;
use genlab_ir::analysis::Cfg;
use genlab_ir::{Builder, Inst, Kernel, Op, Origin, Value};

#[derive(Default)]
struct Scalarizer {
    /// The elements of each vector that is gone.
    elements: SecondaryMap<Value, Vec<Value>>,
    replacements: SecondaryMap<Value, Option<Value>>,
    changed: bool,
}

pub(crate) fn scalarize(kernel: &mut Kernel) -> bool {
    if !kernel.definitions().any(|value| kernel.ty(value).is_vector()) {
        return false;
    }
    let mut scalarizer = Scalarizer::default();
    kernel.blocks.keys().for_each(|block| scalarizer.split_phis(&mut Builder::new(kernel, block)));
    for &block in Cfg::new(kernel).order() {
        let mut b = Builder::new(kernel, block);
        for inst in std::mem::take(&mut b.kernel.blocks[block].insts) {
            b.kernel.cursor = inst.location;
            scalarizer.rewrite(&mut b, inst);
        }
        b.kernel.cursor = None;
        let mut terminator = std::mem::take(&mut b.kernel.blocks[block].terminator);
        for edge in terminator.edges_mut() {
            let arguments = edge.arguments.iter();
            edge.arguments = arguments.flat_map(|&x| scalarizer.all_elements(&mut b, x)).collect();
        }
        b.end(terminator);
    }
    kernel.replace_uses(&mut scalarizer.replacements);
    scalarizer.changed
}

impl Scalarizer {
    fn split_phis(&mut self, b: &mut Builder<'_>) {
        for phi in std::mem::take(&mut b.kernel.blocks[b.block].phis) {
            let ty = b.kernel.ty(phi);
            if ty.is_vector() {
                let phis = (0..ty.len()).map(|_| b.kernel.add_phi(b.block, ty.element().into()));
                (self.elements[phi], self.changed) = (phis.collect(), true);
            } else {
                b.kernel.blocks[b.block].phis.push(phi);
            }
        }
    }

    fn rewrite(&mut self, b: &mut Builder<'_>, mut inst: Inst) {
        let index = inst.operands.last().and_then(|&index| b.kernel.as_constant(index));
        match (inst.op, &inst.operands[..], inst.result, index) {
            (Op::Extract, &[vector, _], Some(result), Some(index)) if self.is_gone(vector) => {
                self.replacements[result] = Some(self.element(b, vector, index as usize));
            }
            (Op::Insert, &[vector, x, _], Some(result), Some(index)) => {
                let mut elements = self.all_elements(b, vector);
                elements[index as usize] = x;
                (self.elements[result], self.changed) = (elements, true);
            }
            (op, operands, Some(result), _) if is_elementwise(b.kernel, &inst, result) => {
                let ty = b.kernel.ty(result);
                let compute = |index| {
                    let operands: Vec<_> =
                        operands.iter().map(|&operand| self.element(b, operand, index)).collect();
                    b.inst(op, &operands, ty.element())
                };
                (self.elements[result], self.changed) =
                    ((0..ty.len()).map(compute).collect(), true);
            }
            _ => {
                for operand in inst.operands.iter_mut().filter(|operand| self.is_gone(**operand)) {
                    *operand = b.vector(&self.elements[*operand]);
                }
                b.kernel.blocks[b.block].insts.push(inst);
            }
        }
    }

    fn is_gone(&self, value: Value) -> bool {
        !self.elements[value].is_empty()
    }

    fn all_elements(&self, b: &mut Builder<'_>, value: Value) -> Vec<Value> {
        (0..b.kernel.ty(value).len()).map(|index| self.element(b, value, index)).collect()
    }

    /// A scalar stands for each of its elements.
    fn element(&self, b: &mut Builder<'_>, value: Value, index: usize) -> Value {
        let scalar = b.kernel.ty(value).element();
        match b.kernel.origin(value) {
            _ if self.is_gone(value) => self.elements[value][index],
            Origin::Constant(bits) => b.kernel.constant(scalar, bits),
            Origin::Undef => b.kernel.undef(scalar),
            Origin::Any => b.kernel.any(scalar),
            _ => b.extract(value, index),
        }
    }
}

fn is_elementwise(kernel: &Kernel, inst: &Inst, result: Value) -> bool {
    let ty = kernel.ty(result);
    ty.is_vector()
        && match inst.op {
            Op::Unary(_) | Op::Binary(_) | Op::Fma | Op::Compare(_) | Op::Select => true,
            Op::Cast(..) | Op::Bitcast => kernel.ty(inst.operands[0]).len() == ty.len(),
            _ => false,
        }
}
