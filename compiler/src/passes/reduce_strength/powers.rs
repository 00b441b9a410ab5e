//! Float division by a power of two, as multiplication by its reciprocal. That is exact, so the
//! product is rounded from the same number as the quotient.

use genlab_ir::{Binary, Builder, Cast, Kernel, Op, Scalar, Value};

use crate::passes::facts::Definitions;

pub(super) fn replace_divisions(kernel: &mut Kernel) -> bool {
    const DIVIDE: Op = Op::Binary(Binary::FDiv);
    if kernel.insts().all(|inst| inst.op != DIVIDE) {
        return false;
    }
    let (definitions, mut changed) = (Definitions::new(kernel), false);
    for block in kernel.blocks.keys() {
        for mut inst in std::mem::take(&mut kernel.blocks[block].insts) {
            if inst.op == DIVIDE && has_exact_reciprocal(kernel, &definitions, inst.operands[1]) {
                kernel.cursor = inst.location;
                // This negates the exponent, and keeps the sign.
                let reciprocal = Builder::new(kernel, block).formula([inst.operands[1]], |[y]| {
                    (y.bits().like(2 * one(y.scalar())) - y.bits()).reinterpret(y.scalar())
                });
                (inst.op, inst.operands[1], changed) = (Op::Binary(Binary::FMul), reciprocal, true);
            }
            kernel.blocks[block].insts.push(inst);
        }
    }
    kernel.cursor = None;
    changed
}

/// The bits of 1.0.
fn one(scalar: Scalar) -> u64 {
    (scalar.sign_bit() - 1) >> (scalar.fraction_bits() + 1) << scalar.fraction_bits()
}

/// Whether a float and its reciprocal are both normal powers of two, of either sign.
fn has_exact_reciprocal(kernel: &Kernel, definitions: &Definitions, value: Value) -> bool {
    let scalar = kernel.ty(value).element();
    match (kernel.as_constant(value), definitions.get(value)) {
        (Some(bits), _) => {
            bits.trailing_zeros() >= scalar.fraction_bits()
                && (1..2 * one(scalar)).contains(&(bits & !scalar.sign_bit()))
        }
        // The scale of a fixed-point number, which could overflow a half.
        (_, Some((Op::Cast(Cast::SToF | Cast::UToF, _), &[x]))) if scalar != Scalar::F16 => {
            matches!(definitions.get(x), Some((Op::Binary(Binary::Shl), &[unit, _]))
                if kernel.as_constant(unit) == Some(1))
        }
        _ => false,
    }
}
