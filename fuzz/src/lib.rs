//! What the targets that check passes have in common.
//!
//! All of them read their bytes as [`Case::from_bytes`] does, so `genlab check` can turn the artifact
//! of any into a finding.

use std::sync::LazyLock;

use differential_tests::{Case, CheckError, Verdict};
use genlab_compiler::Pipeline;
use libfuzzer_sys::Corpus;

/// The standard pipeline, with the bug that `GENLAB_INJECT` names, if it is set.
pub static PIPELINE: LazyLock<Pipeline> = LazyLock::new(|| match std::env::var("GENLAB_INJECT") {
    Ok(name) => Pipeline::plant(name.parse().unwrap_or_else(|error| panic!("{error}"))),
    Err(_) => Pipeline::standard(),
});

/// Panics unless all went well.
pub fn passed(outcome: Result<Verdict, CheckError>) -> Verdict {
    let verdict = outcome.expect("a generated program is sound");
    if let Some(failure) = &verdict.failure {
        panic!("{failure}");
    }
    verdict
}

/// Checks one pass, and keeps the case for further mutation only if that pass altered it.
pub fn focus(case: &Case, pass: &str) -> Corpus {
    let verdict = passed(differential_tests::check_pass(case, &PIPELINE, pass));
    let position = PIPELINE.position(pass).expect("the pass was just checked");
    keep_if(verdict.changed[position] == Some(true))
}

pub fn keep_if(is_of_interest: bool) -> Corpus {
    if is_of_interest { Corpus::Keep } else { Corpus::Reject }
}
