//! What the atomic operations do to one word.

use std::cmp::Ordering;

use gen_isa::AtomicOperation;

use super::float::{Arithmetic, Float, Format, Mode};
use crate::memory::Word;

/// The value that an atomic leaves in memory. All values are zero-extended from `W`.
#[inline(always)]
fn updated<W: Word>(operation: AtomicOperation, old: u64, [a, b]: [u64; 2]) -> u64 {
    use AtomicOperation::*;
    let signed = |value: &u64| (value << (64 - 8 * size_of::<W>())) as i64;
    match operation {
        And => old & a,
        Or => old | a,
        Xor => old ^ a,
        Exchange => a,
        Increment => old.wrapping_add(1),
        Decrement | PreDecrement => old.wrapping_sub(1),
        Add => old.wrapping_add(a),
        Subtract => old.wrapping_sub(a),
        ReverseSubtract => a.wrapping_sub(old),
        SignedMax => std::cmp::max_by_key(old, a, signed),
        SignedMin => std::cmp::min_by_key(old, a, signed),
        UnsignedMax => old.max(a),
        UnsignedMin => old.min(a),
        CompareExchange if old == a => b,
        CompareExchange | Load => old,
        FloatAdd | FloatSubtract | FloatMax | FloatMin | FloatCompareExchange => {
            updated_float(operation, size_of::<W>(), old, [a, b])
        }
    }
}

/// Memory knows nothing of cr0, so it rounds to nearest and keeps denormals.
#[inline(never)]
fn updated_float(operation: AtomicOperation, bytes: usize, old: u64, [a, b]: [u64; 2]) -> u64 {
    use AtomicOperation::*;
    let format = match bytes {
        2 => Format::Half,
        4 => Format::Single,
        _ => Format::Double,
    };
    let [stored, given] = [old, a].map(|bits| Float { bits, format }.value());
    let sum =
        |addend| Mode(0).keeping(format).compute(Arithmetic::Add(stored, addend), format).bits;
    // As with `sel`, a number wins over a NaN.
    let wins = |order| !given.is_nan() && (stored.is_nan() || given.total_cmp(&stored) == order);
    match operation {
        FloatAdd => sum(given),
        FloatSubtract => sum(-given),
        FloatMax if wins(Ordering::Greater) => a,
        FloatMin if wins(Ordering::Less) => a,
        FloatCompareExchange if stored == given => b,
        _ => old,
    }
}

/// Performs one lane's atomic, and returns its response.
#[inline(always)]
pub(crate) fn atomic<W: Word>(
    word: &W,
    shared: bool,
    operation: AtomicOperation,
    operands: [u64; 2],
) -> u64 {
    let old = if shared {
        word.modify(|old| updated::<W>(operation, old, operands))
    } else {
        let old = word.read();
        word.write(updated::<W>(operation, old, operands));
        old
    };
    if operation == AtomicOperation::PreDecrement { old.wrapping_sub(1) } else { old }
}
