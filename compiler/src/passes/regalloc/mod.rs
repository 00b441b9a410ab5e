//! `regalloc`: linear scan over the register file and the flags.
//!
//! Invariants:
//! - Two registers overlap only if their intervals do not. Intervals include both ends, so a result
//!   never lands on its own instruction's sources, which the hardware may read in two halves.
//! - A register is in one place for its whole life: GRFs, or a slot of scratch memory. Or it is in
//!   none, and is computed again for each use.
//!
//! Flags go first, since a spilled flag needs a register. Then each round rewrites the original code
//! for the registers spilled so far, computes intervals, places the vectors, and scans. A round that
//! spills nothing more is the last.

mod file;
mod flags;
mod policy;
mod proof;
mod rematerialize;
mod scan;
mod spill;

use cranelift_entity::EntitySet;

use crate::machine::{Assignment, Intervals, Machine, Vectors};
use crate::placed::Placed;
use crate::{Error, Options};
pub(crate) use file::MOST_GRFS;
pub(crate) use proof::Evidence;
use rematerialize::Recipes;

const VECTOR_REUSE: &str = "vector-reuse";
const REMATERIALIZE: &str = "rematerialize";
/// What can be disabled, though it is no pass of its own.
pub(crate) const OPTIMISATIONS: [&str; 2] = [VECTOR_REUSE, REMATERIALIZE];

pub(crate) fn regalloc(
    mut machine: Machine,
    options: &Options,
) -> Result<(Placed, Evidence), Error> {
    if !machine.is_legal {
        return Err(Error::WrongStage);
    }
    let mut intervals = Intervals::new(&machine);
    let flags = flags::allocate(&mut machine, &mut intervals);
    let recipes = Recipes::new(&machine, &intervals, options.enables(REMATERIALIZE));
    let costs = policy::Costs::new(&machine, &intervals, &recipes, options.spill_policy);
    let mut spilled = EntitySet::new();
    loop {
        let (mut round, repeats) = spill::rewrite(&machine, &intervals, &spilled, &recipes)?;
        let rewritten = (!spilled.is_empty()).then(|| Intervals::new(&round));
        let vectors = Vectors::place(
            &mut round,
            Some(rewritten.as_ref().unwrap_or(&intervals)),
            options.enables(VECTOR_REUSE),
        );
        let outcome = scan::scan(&round, &vectors, &costs, options.grfs)?;
        if outcome.spilled.is_empty() {
            let assignment = Assignment { registers: outcome.addresses, flags };
            let placed = Placed {
                info: round.info.clone(),
                code: round.emit(&assignment),
                spill_bytes: round.info.scratch_bytes
                    - machine.info.scratch_bytes.next_multiple_of(machine.grf_bytes()),
                data: std::mem::take(&mut round.data),
                globals: std::mem::take(&mut round.globals),
                has_waits: false,
            };
            return Ok((
                placed,
                Evidence { original: machine, placed: round, assignment, repeats },
            ));
        }
        spilled.extend(outcome.spilled);
    }
}
