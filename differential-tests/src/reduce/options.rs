//! Edits of the compiler's options.

use genlab_compiler::{Error, Options, Pipeline};

use super::{Edit, edit};
use crate::check::without_panic;
use crate::generate::MIN_GRFS;
use crate::{Case, WIDTHS};

/// With no optimisation to fold them, constants can stand in for values. With few registers, a
/// small program spills.
pub(super) fn loosen(case: &Case) -> Vec<Edit> {
    let pipeline = Pipeline::standard();
    let enabled = pipeline
        .optimisations()
        .filter(|pass| case.options.disabled.iter().all(|name| name != pass));
    let mut edits: Vec<Edit> =
        enabled.map(|pass| edit(move |case| case.options.disabled.push(pass.to_owned()))).collect();
    edits.extend(
        (1..case.options.grfs.min(64)).map(|grfs| edit(move |case| case.options.grfs = grfs)),
    );
    edits
}

/// Whether the registers suffice at every width, so that the case passes once its bug is mended.
pub(super) fn leave_room(case: &Case) -> bool {
    let is_refused = |&simd| {
        let mut options = case.options.clone();
        options.simd = simd;
        let outcome = without_panic(|| Ok(genlab_compiler::compile(case.kernel.clone(), &options)));
        matches!(outcome, Ok(Err(Error::TooFewRegisters(_))))
    };
    case.options.grfs as usize >= MIN_GRFS || !WIDTHS.iter().rev().any(is_refused)
}

pub(super) fn restore(case: &Case) -> Vec<Edit> {
    let Options { grfs, spill_policy, if_opt_limit, .. } = Options::default();
    let mut edits = vec![
        edit(move |case| case.options.grfs = grfs),
        edit(move |case| case.options.spill_policy = spill_policy),
        edit(move |case| case.options.if_opt_limit = if_opt_limit),
    ];
    let enable =
        |pass: String| edit(move |case| case.options.disabled.retain(|name| *name != pass));
    edits.extend(case.options.disabled.iter().cloned().map(enable));
    edits
}
