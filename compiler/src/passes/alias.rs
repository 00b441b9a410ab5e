//! `alias`: lets a value live inside another's storage, so that its instruction costs nothing.
//!
//! Invariants, which [`Stored::share`] enforces:
//! - Both sides are equally uniform, and have elements of one size. Lanes are laid out element by
//!   element, so a bitcast that changes that size is never free.
//! - Neither side is a constant, or an argument that is bound to the thread's payload. Message
//!   payloads are placed later, by `regalloc`, which copies a value that is wanted in two.
//! - No value gets two bases: one variable lies wholly within the other.
//! - No pair from the two congruence classes interferes, unless it holds the same bits.
//!
//! | Case | Rule |
//! |---|---|
//! | No-op cast | The result lives in the operand. |
//! | Element | An extract at a constant index lives in that element of the vector. |
//! | Insert-to | An inserted scalar lives in its slot. If it is an element of a smaller vector, it brings all of that vector along. |
//! | Extract-from | The same rule, when the scalar's vector is the larger: the result becomes a slice of it. |

use genlab_ir::{Op, Value};

use crate::stored::Stored;

pub(crate) fn alias(program: &mut Stored) -> bool {
    let kernel = &program.code.kernel;
    let (mut views, mut slots): (Vec<(Value, Value, u64)>, Vec<_>) = Default::default();
    for inst in kernel.blocks.values().flat_map(|block| &block.insts) {
        match (inst.op, &inst.operands[..], inst.result) {
            (Op::Bitcast, &[x], Some(result)) => views.push((result, x, 0)),
            (Op::Extract, &[vector, index], Some(result)) => {
                views.extend(kernel.as_constant(index).map(|index| (result, vector, index)));
            }
            (Op::Insert, &[_, x, index], Some(result)) => {
                slots.extend(kernel.as_constant(index).map(|index| (x, result, index)));
            }
            _ => {}
        }
    }
    // Inserts come last, so that each scalar already knows the vector that it came from.
    let candidates = views.into_iter().chain(slots);
    candidates.filter(|&(part, base, offset)| program.share(part, base, offset as usize)).count()
        > 0
}
