//! `regalloc`: linear scan over the register file and the flags.
//!
//! Invariants:
//! - Two registers overlap only if their intervals do not. Intervals include both ends, so a result
//!   never lands on its own instruction's sources, which the hardware may read in two halves.
//! - A register is in one place for its whole life: GRFs, or a slot of scratch memory.
//!
//! Flags go first, since a spilled flag needs a register. Then each round rewrites the original code
//! for the registers spilled so far, computes intervals, places the vectors, and scans. A round that
//! spills nothing more is the last.

mod file;
mod flags;
mod policy;
mod proof;
mod scan;
mod spill;

use cranelift_entity::EntitySet;
use gen_isa::{Instruction, KernelInfo};
use genlab_ir::Position;

use crate::machine::{Assignment, Intervals, Machine, Vectors};
use crate::{Error, Options};
use proof::Evidence;

/// The name under which the reuse of vectors can be disabled, though it is no pass of its own.
pub(crate) const VECTOR_REUSE: &str = "vector-reuse";

/// Gen code that fits the hardware's registers.
#[derive(Clone, Debug)]
pub(crate) struct Allocated {
    pub info: KernelInfo,
    pub instructions: Vec<Instruction>,
    /// Where each came from, unless the kernel has no source.
    pub positions: Vec<Option<Position>>,
    /// See [`Machine::data`].
    pub data: Vec<u8>,
    /// The part of each thread's scratch memory that holds spilled registers.
    pub spill_bytes: u32,
    /// Until the instructions are changed.
    pub evidence: Option<Box<Evidence>>,
}

pub(crate) fn regalloc(mut machine: Machine, options: &Options) -> Result<Allocated, Error> {
    let mut intervals = Intervals::new(&machine);
    let flags = flags::allocate(&mut machine, &mut intervals);
    let costs = policy::Costs::new(&machine, &intervals, options.spill_policy);
    let mut spilled = EntitySet::new();
    loop {
        let mut round = spill::rewrite(&machine, &intervals, &spilled)?;
        let rewritten = (!spilled.is_empty()).then(|| Intervals::new(&round));
        let vectors = Vectors::place(
            &mut round,
            Some(rewritten.as_ref().unwrap_or(&intervals)),
            options.enables(VECTOR_REUSE),
        );
        let outcome = scan::scan(&round, &vectors, &costs, options.grfs)?;
        if outcome.spilled.is_empty() {
            let assignment =
                Assignment { isa: machine.info.isa, registers: outcome.addresses, flags };
            let instructions = round.emit(&assignment);
            let positions = round.positions(&assignment);
            let spill_bytes = round.info.scratch_bytes - machine.info.scratch_bytes;
            let (info, data) = (round.info.clone(), std::mem::take(&mut round.data));
            let evidence =
                Some(Box::new(Evidence { original: machine, placed: round, assignment }));
            return Ok(Allocated { info, instructions, positions, data, spill_bytes, evidence });
        }
        spilled.extend(outcome.spilled);
    }
}
