//! How many trips a loop makes.

use genlab_ir::{Binary, Builder, Compare, Kernel, Op, Value};

use super::Candidate;
use crate::bugs::plant;
use crate::passes::facts::Definitions;
use crate::passes::simplify::evaluate;

/// The most trips that are counted.
const MAX_REPEATS: usize = 64;
/// How many instructions deep a counter's step or test may be.
const DEPTH: u32 = 5;
/// The most phis that are followed.
const MAX_COUNTERS: usize = 16;

/// How often the back edge is taken, and the phis that are constant in every trip.
///
/// It runs the loop's counters, so any step and test will do, and they wrap as they really would.
pub(super) fn constant(
    kernel: &Kernel,
    definitions: &Definitions,
    candidate: &Candidate,
) -> Option<(usize, Vec<Value>)> {
    let [entry, back] = candidate.shape.edges(kernel);
    let firsts = kernel.copies(entry).zip(&back.arguments);
    let mut counters: Vec<_> = firsts
        .filter_map(|((phi, first), &next)| Some((phi, next, kernel.as_constant(first)?)))
        .take(MAX_COUNTERS)
        .collect();
    for repeats in 0..=MAX_REPEATS {
        let trip = Trip { kernel, definitions, counters: &counters };
        let taken = usize::from(trip.bits(candidate.condition, DEPTH)? == 0);
        if taken == candidate.exit.index {
            return Some((repeats, counters.iter().map(|&(phi, ..)| phi).collect()));
        }
        let step = |&(phi, next, _): &_| Some((phi, next, trip.bits(next, DEPTH)?));
        counters = counters.iter().filter_map(step).collect();
    }
    None
}

struct Trip<'a> {
    kernel: &'a Kernel,
    definitions: &'a Definitions,
    /// Each known phi, what the back edge gives it, and its bits in this trip.
    counters: &'a [(Value, Value, u64)],
}

impl Trip<'_> {
    fn bits(&self, value: Value, depth: u32) -> Option<u64> {
        let counter = self.counters.iter().find(|&&(phi, ..)| phi == value);
        counter.map(|&(.., bits)| bits).or(self.kernel.as_constant(value)).or_else(|| {
            let ((op, operands), depth) = (self.definitions.get(value)?, depth.checked_sub(1)?);
            evaluate(self.kernel, op, operands, self.kernel.ty(value), |x| self.bits(x, depth))
        })
    }
}

/// A phi that moves towards a limit in constant steps. The loop goes on at least while it is short of that.
pub(super) struct Counter {
    /// Among the header's phis.
    pub position: usize,
    pub limit: Value,
    step: i64,
    is_signed: bool,
    /// Whether the test is of the next trip's value.
    is_tested_ahead: bool,
}

impl Counter {
    pub fn find(kernel: &Kernel, definitions: &Definitions, candidate: &Candidate) -> Option<Self> {
        use Compare::*;
        let (Op::Compare(relation), &[tested, limit]) = definitions.get(candidate.condition)?
        else {
            return None;
        };
        let [_, back] = candidate.shape.edges(kernel);
        let (position, (phi, next)) = kernel
            .copies(back)
            .enumerate()
            .find(|&(_, (phi, next))| [phi, next].contains(&tested))?;
        let (Op::Binary(Binary::Add), &[from, step]) = definitions.get(next)? else { return None };
        let scalar = kernel.ty(phi).element();
        let step = scalar.signed(kernel.as_constant(step)?);
        let goes_on_if_it_holds = candidate.exit.index == 1;
        let approaches = match relation {
            SLt | SLe | ULt | ULe => (step > 0) == goes_on_if_it_holds,
            SGt | SGe | UGt | UGe => (step < 0) == goes_on_if_it_holds,
            Ne => goes_on_if_it_holds,
            Eq => !goes_on_if_it_holds,
            _ => false,
        };
        let is_short_step = (1..scalar.sign_bit() >> 4).contains(&step.unsigned_abs());
        let (is_signed, is_tested_ahead) = (relation.is_signed(), tested == next);
        (from == phi && approaches && is_short_step).then_some(Self {
            position,
            limit,
            step,
            is_signed,
            is_tested_ahead,
        })
    }

    /// A test of the phi which, if it holds, shows that the next `trips` trips all go on.
    pub fn limit_for(&self, b: &mut Builder<'_>, trips: u64) -> (Compare, Value) {
        let scalar = b.kernel.ty(self.limit).element();
        let steps = trips - 1 + u64::from(self.is_tested_ahead);
        let reach = self.step.cast_unsigned().wrapping_mul(steps);
        let (relation, clamp, end) = match (self.step > 0, self.is_signed) {
            (true, false) => (Compare::ULt, Binary::UMax, 0),
            (true, true) => (Compare::SLt, Binary::SMax, scalar.sign_bit()),
            (false, false) => (Compare::UGt, Binary::UMin, scalar.mask()),
            (false, true) => (Compare::SGt, Binary::SMin, scalar.sign_bit() - 1),
        };
        // A limit near the end of the type must not wrap when it is moved back.
        let limit = b.binary_with(clamp, self.limit, end.wrapping_add(reach));
        plant!(UnrolledLimitWraps => let limit = self.limit);
        (relation, b.binary_with(Binary::Sub, limit, reach))
    }
}
