//! Mistakes that an earlier pass makes, and that only allocation brings out.
//!
//! A virtual register that nothing wrote holds noise, which seldom passes a test such as `x < 100`.
//! Once allocated it holds what its place last did, which often does.

use genlab_compiler::{Intermediate, Options, Pipeline, Runnable};

use super::passed::Passed;
use crate::oracle::{Failure, FailureKind, Mismatch, Oracle};

const ALLOCATION: &str = "regalloc";

/// For a run that went wrong after allocation: the earlier pass, if there is one, whose output depends
/// on a register that nothing wrote although its input does not.
pub(super) fn cause(
    pipeline: &Pipeline,
    oracle: &Oracle,
    options: &Options,
    failure: &Failure,
) -> Option<Failure> {
    use FailureKind::{Fault, Hang, WrongResult};
    if failure.pass != ALLOCATION || !matches!(failure.kind, WrongResult | Fault | Hang) {
        return None;
    }
    let kernel = &oracle.case.kernel;
    let (mut passed, mut was_clean) = (Passed::new(kernel.clone()), false);
    let mut program = Intermediate::new(kernel.clone()).ok()?;
    for pass in pipeline.passes().iter().take_while(|pass| pass.name() != ALLOCATION) {
        (program, _) = pass.run(program, options).ok()?;
        let Runnable::Instructions(code) = program.runnable(failure.simd?) else { continue };
        if passed.see_instructions(code).ok()? {
            continue;
        }
        if let Some(unwritten) = oracle.use_of_unwritten(passed.code()) {
            let mut mismatch =
                Mismatch::new(failure.kind, format!("{}\n{unwritten}", failure.detail));
            mismatch.evidence.named.push((unwritten.site.label, unwritten.kind.to_string()));
            return was_clean.then(|| mismatch.blame(pass.name(), failure.simd));
        }
        was_clean = true;
    }
    None
}
