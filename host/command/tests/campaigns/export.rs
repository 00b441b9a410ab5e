//! Exported programs, on three implementations of OpenCL C.

use differential_tests::campaign::Trial;
use differential_tests::compilers::igc::Igc;
use differential_tests::compilers::{Checker, Origin};
use differential_tests::peers::{Peer, PeerError, time_pocl};
use differential_tests::{Case, Mix};
use gen_isa::Isa;
use genlab_ir::{Feature, Features, interpret};
use genlab_launch::{Buffer, Element, Format, HostArgument};
use rayon::prelude::*;

pub fn interpreted(case: &Case) -> Vec<Vec<u8>> {
    let mut launch = case.interpreter_launch(&case.arguments).unwrap();
    interpret::run(&case.kernel, &mut launch).unwrap();
    let buffers = launch.arguments.into_iter().filter_map(|argument| match argument {
        interpret::Argument::Buffer(bytes) => Some(bytes),
        _ => None,
    });
    buffers.collect()
}

fn agrees(peer: Peer, case: &Case) -> Result<bool, PeerError> {
    Ok(peer.run(case)? == interpreted(case))
}

/// `EXPORT_SEEDS=0..500` asks for more than the sample that CI has time for, and `EXPORT_WITH` for other
/// extensions than those that both peers have.
fn assert_generated_programs_agree(peer: Peer) {
    let seeds = std::env::var("EXPORT_SEEDS").unwrap_or("0..3".into());
    let (first, end) = seeds.split_once("..").expect("FIRST..END");
    let seeds = first.parse::<u64>().unwrap()..end.parse().unwrap();
    let with = std::env::var("EXPORT_WITH").unwrap_or("calls,wide-atomics,dot-products".into());
    let (isa, stressed) = (Isa::default(), with.parse().unwrap());
    // Odd seeds have them all, and even ones none.
    let mixes = [Mix::core(isa), Mix { stressed, ..Mix::new(Features::CORE | stressed, isa) }];
    let case = |seed| Case::drawn(mixes[seed as usize % 2], isa, seed);
    let outcomes = seeds.into_par_iter().map(|seed| (seed, agrees(peer, &case(seed))));
    let (agreed, mut others): (Vec<_>, Vec<_>) = outcomes.partition(|(_, o)| matches!(o, Ok(true)));
    println!("{} agree on {peer:?}; the others: {others:?}", agreed.len());
    // PoCL 3.1 crashes while it compiles a few kernels that have barriers.
    if peer == Peer::PoCL && others.len() <= agreed.len() / 50 {
        others.retain(|(_, outcome)| !matches!(outcome, Err(PeerError::Crashed(_))));
    }
    assert!(others.is_empty());
}

#[test]
#[ignore = "needs PoCL"]
fn generated_programs_give_the_same_results_on_pocl() {
    assert_generated_programs_agree(Peer::PoCL);
}

#[test]
#[ignore = "needs PoCL"]
fn pocl_says_what_it_cannot_build() {
    let (isa, stressed) = (Isa::default(), "generic-pointers".parse().unwrap());
    let mix = Mix { stressed, ..Mix::new(Features::CORE | stressed, isa) };
    let mut cases = (0..).map(|seed| Case::drawn(mix, isa, seed));
    let case = cases.find(|case| case.kernel.features().has(Feature::GenericPointers)).unwrap();
    let complaint = Peer::PoCL.run(&case).unwrap_err().to_string();
    assert!(complaint.contains("'generic'") && !complaint.contains("genlab-peer"), "{complaint}");
}

#[test]
#[ignore = "needs Oclgrind"]
fn generated_programs_give_the_same_results_on_oclgrind_in_silence() {
    assert_generated_programs_agree(Peer::Oclgrind);
}

#[test]
#[ignore = "needs ocloc, PoCL and Oclgrind"]
fn stray_pointers_odd_vectors_and_reserved_names_keep_their_meaning() {
    let format = Format { element: Element::Uchar, hex: false };
    let arguments = vec![
        HostArgument::Buffer(Buffer::new(vec![200, 100, 50, 25], format, false)),
        HostArgument::Buffer(Buffer::new(vec![0; 256], format, true)),
        HostArgument::Local(16),
        HostArgument::Value((246..=255).collect(), format),
        HostArgument::Value(vec![0x48, 0x42], format),
    ];
    let kernel = include_str!("awkward.gir").parse().unwrap();
    let case = Case::new(kernel, [4, 1, 1], [4, 1, 1], arguments);
    for &peer in Peer::ALL {
        assert!(agrees(peer, &case).unwrap(), "{peer:?}");
    }
    let (buffers, seconds) = time_pocl(&case).unwrap();
    assert!(seconds > 0.0 && buffers == Peer::PoCL.run(&case).unwrap());
    let igc = Igc { switches: Some(Default::default()), ..Igc::default() };
    let trial = Trial::of_case(&Checker::new(&igc), case, Origin::File, None).unwrap();
    assert_eq!((trial.finding, trial.tally.spilled), (None, 0));
}
