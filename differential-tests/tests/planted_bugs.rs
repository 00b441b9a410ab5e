//! Every known bug is found, blamed on its pass, and reduced to a program that only it breaks.

#[path = "../../host/command/tests/common/sample.rs"]
mod sample;

use differential_tests::compilers::genlab::{options_of, planted_in};
use differential_tests::{Campaign, Case, Finding, Saved, WIDTHS, check};
use genlab_compiler::{Bug, Intermediate, Pipeline};
use rayon::prelude::*;

fn first_finding(pipeline: &Pipeline) -> Finding {
    let mut campaign = Campaign::new(0..3000);
    (campaign.isa, campaign.max_findings) = (pipeline.planted().unwrap().isa(), Some(1));
    let mut report = campaign.run(pipeline, |_| {}).unwrap();
    report.findings.pop().unwrap_or_else(|| panic!("{:?} is not found", pipeline.planted()))
}

#[test]
fn each_bug_is_found_and_blamed_on_its_pass() {
    let blamed = |&bug: &Bug| (bug, first_finding(&Pipeline::plant(bug)).failure.pass);
    let wrong: Vec<_> =
        Bug::ALL.par_iter().map(blamed).filter(|(bug, pass)| bug.pass() != *pass).collect();
    assert_eq!(wrong, []);
}

/// `genlab bugs` reduces them all.
#[test]
fn a_sample_is_reduced_to_programs_that_only_the_bug_breaks() {
    let reduced_size = |&bug: &Bug| {
        let pipeline = Pipeline::plant(bug);
        let found = first_finding(&pipeline);
        let (reduced, folder) = (found.reduced(&pipeline), tempfile::tempdir().unwrap());
        reduced.save(folder.path(), &pipeline).unwrap();
        let saved = Saved::load(folder.path()).unwrap();
        let replay = |pipeline| check(&saved.case, pipeline, WIDTHS).map(|verdict| verdict.failure);
        let configuration = &saved.case.configuration;
        assert_eq!(options_of(configuration), options_of(&reduced.case.configuration), "{bug}");
        let again = check(&saved.case, &pipeline, &[configuration.simd.unwrap()]).unwrap().failure;
        assert!(again.is_some_and(|failure| failure.stands_for(&found.failure)), "{bug}");
        assert_eq!(planted_in(configuration), Ok(Some(bug.name().into())));
        assert_eq!(replay(&Pipeline::standard()), Ok(None), "{bug}");
        saved.case.kernel.instruction_count()
    };
    let mut sizes: Vec<usize> =
        sample::sample(Bug::ALL, 8).into_par_iter().map(reduced_size).collect();
    sizes.sort_unstable();
    assert!(sizes[sizes.len() / 2] <= 15, "{sizes:?}");
}

/// With no help from a run on the simulator.
#[test]
fn the_proof_alone_rejects_each_wrong_allocation() {
    for &bug in Bug::ALL.iter().filter(|bug| bug.pass() == "regalloc") {
        let pipeline = Pipeline::plant(bug);
        let is_rejected = |case: Case| {
            let options = options_of(&case.configuration).unwrap();
            let mut program = Intermediate::new(case.kernel).unwrap();
            for pass in &pipeline.passes()[..=pipeline.position("regalloc").unwrap()] {
                let run = std::panic::AssertUnwindSafe(|| pass.run(program, &options));
                let Ok(Ok((next, _))) = std::panic::catch_unwind(run) else { return false };
                program = next;
            }
            program.prove().is_err()
        };
        assert!((0..1000).map(Case::from_seed).any(is_rejected), "{bug}");
    }
}

#[test]
fn a_finding_of_the_first_release_replays_under_its_own_options() {
    let saved = Saved::load("../corpora/release-1/genlab-shards/alias-2".as_ref()).unwrap();
    let verdict = check(&saved.case, &Pipeline::plant(Bug::AliasChainOffset), WIDTHS).unwrap();
    assert!(verdict.failure.unwrap().detail.starts_with("byte 52 of `out` holds 0x45b88fb3"));
    let rebase = Pipeline::standard().position("rebase").unwrap();
    assert_eq!(verdict.changed[rebase], None, "it was saved with that pass disabled");
}
