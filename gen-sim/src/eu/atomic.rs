//! What the atomic operations do to one word.

use gen_isa::AtomicOperation;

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
        CompareExchange => old,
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
