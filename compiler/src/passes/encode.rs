//! `encode`: validates the instructions and writes them as bytes, compacted where they can be.

use gen_isa::{Compaction, Generation, Kernel};

use super::regalloc::Allocated;
use crate::{Compiled, Error};

pub(crate) fn encode(
    Allocated { info, instructions, data, spill_bytes }: Allocated,
) -> Result<Compiled, Error> {
    let illegal = |label: gen_isa::Label, reason| Error::IllegalCode {
        instruction: instructions[label.0 as usize].to_string(),
        reason,
    };
    if let Some(violation) = gen_isa::validate(Generation::Gen9, &instructions).first() {
        return Err(illegal(violation.instruction, violation.reason().to_string()));
    }
    let code = gen_isa::encode(Generation::Gen9, &instructions, Compaction::WherePossible)
        .map_err(|error| illegal(error.instruction, error.problem.to_string()))?;
    Ok(Compiled { kernel: Kernel { info, code }, data, spill_bytes })
}
