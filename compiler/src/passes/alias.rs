//! `alias`: lets a value live inside another's storage, so that its instruction costs nothing.
//!
//! Invariants, which [`Storage::share`](crate::stored::Storage::share) enforces:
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

use crate::bugs::plant;
use crate::stored::Stored;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Case {
    Cast,
    Element,
    Insert,
}

/// A value that could live at an offset in another.
struct Candidate {
    case: Case,
    part: Value,
    base: Value,
    offset: usize,
}

pub(crate) fn alias(program: &mut Stored) -> bool {
    let kernel = &program.code.kernel;
    let mut candidates: Vec<Candidate> = kernel
        .insts()
        .filter_map(|inst| {
            let (case, part, base, offset) = match (inst.op, &inst.operands[..], inst.result?) {
                (Op::Bitcast, &[x], result) => (Case::Cast, result, x, 0),
                (Op::Extract, &[vector, index], result) => {
                    (Case::Element, result, vector, kernel.as_constant(index)?)
                }
                (Op::Insert, &[_, x, index], result) => {
                    (Case::Insert, x, result, kernel.as_constant(index)?)
                }
                _ => return None,
            };
            Some(Candidate { case, part, base, offset: offset as usize })
        })
        .collect();
    // Inserts come last, so that each scalar already knows the vector that it came from.
    candidates.sort_by_key(|candidate| candidate.case == Case::Insert);
    candidates.into_iter().filter(|candidate| candidate.apply(program)).count() > 0
}

impl Candidate {
    /// Says whether it moved anything.
    fn apply(&self, program: &mut Stored) -> bool {
        let Self { case, part, base, offset } = *self;
        let ranges = |value| {
            plant!(ReuseIgnoresPhiClass if (case, value) == (Case::Cast, part)
                => return Vec::new());
            plant!(ExtractAliasOfPayload if (case, value) == (Case::Element, part)
                => return Vec::new());
            program.liveness.ranges(value)
        };
        let moved = program.storage.share(part, base, offset, ranges);
        plant!(LiveInsertMarkedDead
            if case == Case::Insert && !program.storage.is_at(part, base, offset)
            => program.storage.abandon(base, offset));
        moved
    }
}
