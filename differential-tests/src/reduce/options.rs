//! Edits of the compiler's options.

use genlab_compiler::{Options, Pipeline};

use super::{Edit, edit};
use crate::Case;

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
