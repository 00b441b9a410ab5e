//! `structurize`: any control-flow graph becomes nested ifs and loops.
//!
//! Invariants:
//! - Every block is emitted exactly once, so no barrier is duplicated and growth is linear.
//! - Each work-item runs the blocks that it ran before, in the same order.
//! - Lanes that will reach a block within one trip of its loop reach it together.
//! - Code that ifs, loops, `break` and `continue` can express gains no flow variable.
//!
//! The graph is first made reducible, with two-way branches and one return. Then [`loops`] finds the
//! loops, [`plan`] gives each block its place in the dominator tree, and [`emit`] walks that tree.

mod emit;
mod irreducible;
mod loops;
mod normalize;
mod plan;
mod repair;

use genlab_ir::Kernel;

use crate::Error;
use crate::limits::Limit;
use crate::structured::{Step, Structured};

/// Also says whether it took more than reordering blocks and adding empty ones.
pub(crate) fn structurize(mut kernel: Kernel) -> Result<(Structured, bool), Error> {
    Limit::INSTRUCTIONS.admit(kernel.instruction_count())?;
    let computations = |kernel: &Kernel| kernel.instruction_count() - kernel.blocks.len();
    let before = computations(&kernel);

    normalize::merge_returns(&mut kernel);
    irreducible::give_cycles_one_entry(&mut kernel)?;
    normalize::separate_unsynchronised_trips(&mut kernel);
    normalize::lower_switches(&mut kernel);
    let plan = plan::Plan::new(&kernel);
    let mut structured = emit::emit(kernel, &plan);
    admit_nesting(&structured.steps)?;
    structured.kernel.renumber_values();

    let changed = computations(&structured.kernel) != before;
    Ok((structured, changed))
}

fn admit_nesting(steps: &[Step]) -> Result<(), Error> {
    let (mut ifs, mut loops) = (0, 0);
    for step in steps {
        match step {
            Step::If => ifs += 1,
            Step::EndIf => ifs -= 1,
            Step::Loop => loops += 1,
            Step::EndLoop => loops -= 1,
            _ => continue,
        }
        Limit::IF_DEPTH.admit(ifs)?;
        Limit::LOOP_DEPTH.admit(loops)?;
    }
    Ok(())
}
