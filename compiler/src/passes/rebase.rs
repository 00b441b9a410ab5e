//! `rebase`: reaches a buffer by 32-bit offsets where a pointer is known to come from one argument.
//!
//! A 64-bit address takes twice the registers and instructions. A surface holds less than 4 GiB,
//! so an access that would end past that is out of bounds. It must stay so, and not wrap into its
//! buffer: offsets are summed in 64 bits, and clamped to the one at which the access ends at 2^32.
//! `simplify` then narrows what it can.

use cranelift_entity::SecondaryMap;
use genlab_ir::analysis::Cfg;
use genlab_ir::{Binary, Builder, Cast, Kernel, Op, Scalar, Space, Value};

use crate::limits::BINDINGS;

pub(crate) fn rebase(kernel: &mut Kernel) -> bool {
    // For each pointer, the argument that it comes from and its offset, where that is not zero.
    let mut origins = SecondaryMap::<Value, Option<(u8, Option<Value>)>>::new();
    for (position, parameter) in (0..BINDINGS).zip(kernel.parameters()) {
        if kernel.ty(parameter.value).space() == Some(Space::Global) {
            origins[parameter.value] = Some((position, None));
        }
    }

    let mut changed = false;
    for &block in Cfg::new(kernel).order() {
        for mut inst in std::mem::take(&mut kernel.blocks[block].insts) {
            kernel.cursor = inst.location;
            let mut b = Builder::new(kernel, block);
            let origin = inst.operands.first().and_then(|&pointer| origins[pointer]);
            match (origin, inst.op, inst.result) {
                (Some((position, offset)), Op::Offset, Some(result)) => {
                    let step = inst.operands[1];
                    origins[result] = Some((
                        position,
                        Some(offset.map_or(step, |so_far| b.binary(Binary::Add, so_far, step))),
                    ));
                    changed = true;
                }
                (Some((position, offset)), ..) if let Some(ty) = b.kernel.accessed(&inst) => {
                    let offset = offset.unwrap_or_else(|| b.kernel.constant(Scalar::I64, 0));
                    let clamped =
                        b.binary_with(Binary::UMin, offset, (1 << 32) - u64::from(ty.bytes()));
                    let offset = b.cast(Cast::Trunc, clamped, Scalar::I32);
                    inst.operands[0] =
                        b.bitcast(offset, Scalar::Pointer(Space::Argument(position)));
                    changed = true;
                }
                _ => {}
            }
            kernel.blocks[block].insts.push(inst);
        }
    }
    kernel.cursor = None;
    changed
}
