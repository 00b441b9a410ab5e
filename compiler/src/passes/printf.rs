//! `printf`: turns each print into the stores of its record, in the buffer that the driver formats.
//!
//! One atomic on the buffer's first dword reserves the room, so records never mix. One that does not
//! fit is not written, and the driver learns of it from that dword.

use genlab_ir::{
    Atomic, Builder, Cast, Compare, Kernel, Op, Provided, Scalar, Space, Terminator, Type, Value,
};

use super::rewrite::{Rewritten, rewrite_all};
use crate::Error;
use crate::bugs::plant;

pub(crate) fn lower(kernel: &mut Kernel) -> Result<bool, Error> {
    let mut arguments = Vec::new();
    rewrite_all(kernel, |b, inst| {
        match inst.op {
            Op::PrintArgument => arguments.push(inst.operands[0]),
            Op::Print => record(b, inst.operands[0], &std::mem::take(&mut arguments)),
            _ => return Rewritten::Kept,
        }
        Rewritten::Replaced(None)
    })
}

/// The dwords that come before an argument's own: Intel's code for its type, and a vector's length.
fn heading(ty: Type) -> Vec<u64> {
    let (scalar, vector) = match ty.element() {
        Scalar::I32 => (3, 11),
        Scalar::F32 => (4, 13),
        Scalar::I64 => (6, 12),
        Scalar::F64 => (8, 14),
        _ => return vec![7],
    };
    let len = ty.len() as u64;
    plant!(PrintedVectorPadded => let len = len.next_power_of_two());
    if ty.is_vector() { vec![vector, len] } else { vec![scalar] }
}

/// A record is aligned only to dwords.
fn dwords(b: &mut Builder<'_>, value: Value) -> Vec<Value> {
    let ty = b.kernel.ty(value);
    let each = Scalar::I32.times(ty.element().bytes() as usize / 4);
    let element = |index| {
        let element = b.extract(value, index);
        let bits = b.formula([element], |[x]| x.bits());
        let parts = if each.is_vector() { b.bitcast(bits, each) } else { bits };
        (0..each.len()).map(|part| b.extract(parts, part)).collect::<Vec<_>>()
    };
    (0..ty.len()).flat_map(element).collect()
}

fn record(b: &mut Builder<'_>, format: Value, arguments: &[Value]) {
    let mut words = dwords(b, format);
    for &argument in arguments {
        let heading = heading(b.kernel.ty(argument));
        words.extend(heading.into_iter().map(|word| b.kernel.constant(Scalar::I32, word)));
        words.extend(dwords(b, argument));
    }
    let bytes = 4 * words.len() as u64;
    let buffer = b.inst(Op::Address(Provided::Prints), &[], Scalar::Pointer(Space::Global));
    let size = b.kernel.constant(Scalar::I32, bytes);
    let start = b.atomic(Atomic::Add, &[buffer, size]);
    let fits =
        b.compare_with(Compare::ULe, start, u64::from(Provided::PRINT_BYTES).saturating_sub(bytes));
    let [write, done] = b.kernel.add_blocks();
    b.end(Terminator::branch(fits, write, done));

    b.block = write;
    let start = b.cast(Cast::ZExt, start, Scalar::I64);
    let first = b.offset(buffer, start);
    for (offset, words) in (0..).step_by(16).zip(words.chunks(4)) {
        let (offset, data) = (b.kernel.constant(Scalar::I64, offset), b.vector(words));
        let pointer = b.offset(first, offset);
        b.store(pointer, data);
    }
    b.jump(done);
    b.block = done;
}
