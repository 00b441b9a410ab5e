//! `emulate`: rewrites what the device lacks, after `expand` has done so for what all of them lack.
//!
//! Afterwards:
//! - a sub-group does only what its thread can: see [`sub_groups`];
//! - every atomic is one that some message has, and packed dot products stay only where `dp4a` is;
//! - on a device without 64-bit integers, no such integer or pointer is computed with: see [`pairs`].

mod atomics;
mod pairs;
mod quadwords;
mod sub_groups;

use gen_isa::{Isa, Opcode, Type};
use genlab_ir::{Binary, Builder, Cast, Dot, Kernel, Op, Scalar, Value};

use super::rewrite::rewrite;
use crate::Error;

pub(crate) fn emulate(kernel: &mut Kernel, isa: Isa) -> Result<bool, Error> {
    let is_double = |value| kernel.ty(value).element() == Scalar::F64;
    if !isa.has_type(Type::Df) && kernel.definitions().chain(kernel.uses()).any(is_double) {
        return Err(Error::NoDoubles(isa));
    }
    let (has_quadwords, mut lock) = (isa.has_type(Type::Q), None);
    let changed = rewrite(kernel, |b, inst, result| match (inst.op, &inst.operands[..]) {
        (Op::SubGroup(op), operands) => {
            sub_groups::emulation(b, op, operands, result, has_quadwords)
        }
        (Op::Atomic(op), operands) => atomics::emulation(b, op, operands, isa, &mut lock),
        (Op::Dot(dot), &[x, y, sum]) if !isa.has_opcode(Opcode::Dp4a) => {
            Some(dot_product(b, dot, [x, y, sum]))
        }
        _ if has_quadwords => None,
        _ => quadwords::emulation(b, inst, result),
    })?;
    lock.inspect(|&lock| atomics::open_lock(kernel, lock));
    Ok(changed | (!has_quadwords && pairs::split(kernel)))
}

fn dot_product(b: &mut Builder<'_>, dot: Dot, operands: [Value; 3]) -> Value {
    b.formula(operands, |[x, y, sum]| {
        let product = |byte: u64| {
            let [x, y] = [0, 1].map(|side| {
                let extend = if dot.signs()[side] { Cast::SExt } else { Cast::ZExt };
                ([x, y][side] >> (8 * byte)).cast(Cast::Trunc, Scalar::I8).cast(extend, Scalar::I32)
            });
            x * y
        };
        let products = (1..4).fold(product(0), |so_far, byte| so_far + product(byte));
        // Before it is added to, the sum is held to where that cannot overflow.
        let held = match (dot.is_clamped(), dot.signs()) {
            (false, _) => sum,
            (true, [false, false]) => sum.op(Binary::UMin, !products),
            (true, _) => {
                let highest = sum.like(0x7FFF_FFFF) - products.op(Binary::SMax, 0);
                let lowest = sum.like(0x8000_0000) - products.op(Binary::SMin, 0);
                sum.op(Binary::SMin, highest).op(Binary::SMax, lowest)
            }
        };
        held + products
    })
}
