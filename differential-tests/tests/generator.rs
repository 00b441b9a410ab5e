//! Whatever the bytes, the generator gives a sound program and every pass keeps its meaning.

#[path = "../../host/command/tests/common/sample.rs"]
mod sample;

use std::collections::HashSet;

use differential_tests::compilers::genlab::Genlab;
use differential_tests::compilers::igc::Igc;
use differential_tests::reach::Reach;
use differential_tests::reduce::shrink;
use differential_tests::{Campaign, Case, Mix, Original, Programs, Size, Steering, WIDTHS, check};
use gen_isa::Isa;
use genlab_compiler::Pipeline;
use genlab_ir::analysis::{Cfg, Dominators, Meetings};
use genlab_ir::interpret::{self, Argument, Leeway};
use genlab_ir::{
    Atomic, Binary, Cast, Compare, Feature, Features, Fenced, Kernel, Op, Query, Unary,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(sample::seed().into()), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_bytes_give_a_program_that_passes(bytes in prop::collection::vec(any::<u8>(), 0..1500)) {
        let verdict = check(&Case::from_bytes(&bytes), &Pipeline::standard(), WIDTHS).unwrap();
        prop_assert_eq!(verdict.failure, None);
    }

    #[test]
    fn programs_parse_back(seed: u64) {
        let text = Case::from_seed(seed).kernel.to_string();
        prop_assert_eq!(text.parse::<Kernel>().unwrap().to_string(), text);
    }
}

/// libFuzzer likes long runs of one byte, which make every choice the same way.
#[test]
fn repeated_bytes_give_programs_of_bounded_size() {
    for byte in sample::sample(0..=u8::MAX, 5) {
        let case = Case::from_bytes(&[byte; 4096]);
        assert!(case.kernel.instruction_count() < 10_000, "{byte}");
        assert_eq!(check(&case, &Pipeline::standard(), WIDTHS).unwrap().failure, None, "{byte}");
    }
}

#[test]
fn a_campaign_gives_every_pass_work() {
    let report = Campaign::new(0..500).run(&Pipeline::standard(), |_| {}).unwrap();
    assert_eq!(report.findings, []);
    assert!(report.tally.mean_instructions() >= 100.0 && report.tally.spilled >= 50, "{report:?}");
    let least = |pass: &str| match pass {
        // Gen9's hardware keeps its own scoreboard. The campaigns on later devices give it work.
        "scoreboard" => 0,
        "inline" | "generic" | "math" | "printf" | "promote-indexed" | "read-spirv" | "sink" => 10,
        _ => 100,
    };
    assert!(report.tally.passes.iter().all(|pass| pass.changed >= least(&pass.name)), "{report:?}");
    let waste = report.tally.waste;
    assert!(waste.dead_instructions * 20 < report.tally.instructions, "{waste:?}");
    assert!((1..waste.blocks / 5).contains(&waste.blocks_never_run), "{waste:?}");
}

#[test]
fn every_operation_and_irreducible_graphs_occur() {
    let (mut seen, mut irreducible) = (HashSet::new(), 0);
    for kernel in (0..1000).map(|seed| Case::from_seed(seed).kernel) {
        let insts = kernel.blocks.values().flat_map(|block| &block.insts);
        seen.extend(insts.map(|inst| inst.op.to_string()));
        let (cfg, mut blocks) = (Cfg::new(&kernel), kernel.blocks.keys());
        let dominators = Dominators::new(&cfg);
        irreducible += usize::from(
            blocks
                .any(|b| cfg.back_edges(b).iter().any(|edge| !dominators.dominates(b, edge.from))),
        );
    }
    let all = (Unary::ALL.iter().map(|&op| Op::Unary(op)))
        .chain(Binary::ALL.iter().map(|&op| Op::Binary(op)))
        .chain(Compare::ALL.iter().map(|&op| Op::Compare(op)))
        .chain(Cast::ALL.iter().map(|&op| Op::Cast(op, genlab_ir::Rounding::NearestEven)))
        .chain(Atomic::ALL.iter().filter(|op| !op.is_float()).map(|&op| Op::Atomic(op)))
        .chain(Query::ALL.iter().map(|&query| Op::Query(query, genlab_ir::Axis::X)))
        .chain([Op::Fma, Op::Select, Op::Bitcast, Op::Extract, Op::Insert])
        .chain([Fenced::Local, Fenced::Both].map(Op::Barrier))
        .chain([Fenced::Local, Fenced::Global, Fenced::Both].map(Op::Fence));
    assert_eq!(all.filter(|op| !seen.contains(&op.to_string())).collect::<Vec<_>>(), []);
    assert!(irreducible >= 50, "{irreducible}");
}

#[test]
fn only_our_compiler_gets_meetings_after_irreducible_loops() {
    let (isa, stressed) = (Isa::default(), Features::from(Feature::Jumps) | Feature::SubGroups);
    let count = |mix: Mix| {
        let cases = (0..200).map(|seed| Case::drawn(Mix { stressed, ..mix }, isa, seed));
        let late =
            |case: &Case| Meetings::default().after_irreducible_loops(&case.kernel.inlined());
        cases.filter(|case| !late(case).is_empty()).count()
    };
    assert!(count(Mix::own(isa)) > 0);
    assert_eq!(count(Mix::new(Features::ALL, isa)), 0);
}

fn with_everything(seed: u64) -> Case {
    Case::drawn(Mix::new(Features::ALL, Isa::default()), Isa::default(), seed)
}

fn steered(steering: &Steering, seed: u64) -> Case {
    Case::drawn(
        steering.apply(Mix::new(Features::ALL, Isa::default())).unwrap(),
        Isa::default(),
        seed,
    )
}

fn results(case: &Case) -> Vec<Argument> {
    case.kernel.verify().unwrap_or_else(|error| panic!("{error}\n{case:?}"));
    let mut launch = case.interpreter_launch(&case.arguments).unwrap();
    interpret::run(&case.kernel, &mut launch).unwrap_or_else(|error| panic!("{error}\n{case:?}"));
    launch.arguments
}

/// The last print follows any early return, so it cannot count on the whole sub-group.
#[test]
fn what_is_printed_last_reads_no_lane_that_has_returned() {
    let [with, types] = ["printf,sub-groups,jumps", "i32"].map(|list| list.parse().unwrap());
    let steering =
        Steering { with, features: Some(with), types: Some(types), ..Steering::default() };
    let mix = steering.apply(Mix::own(Isa::default())).unwrap();
    for seed in 0..2000 {
        results(&Case::drawn(mix, Isa::default(), seed));
    }
}

#[test]
fn programs_with_every_feature_have_one_right_result() {
    let first = u64::from(sample::seed()) << 16;
    for seed in first..first + 300 {
        let case = with_everything(seed);
        let text = case.kernel.to_string();
        assert_eq!(text.parse::<Kernel>().unwrap().to_string(), text);
        results(&case.with_input(2));
        let leeway = Leeway::of(&case.kernel, || case.interpreter_launch(&case.arguments));
        assert_eq!(leeway.map(|leeway| leeway.is_none()), Ok(true), "{seed}");
    }
}

/// Each of these shapes has let the bug of a real compiler through.
#[test]
fn each_feature_and_each_shape_is_common() {
    let (mut core, mut all) = (Reach::default(), Reach::default());
    for seed in 0..1000 {
        core.add_kernel(&Case::portable(Isa::default(), seed).kernel);
        all.add_kernel(&with_everything(seed).kernel);
    }
    let count =
        |reach: &Reach, topic, name: &str| reach.0[topic].counts.get(name).copied().unwrap_or(0);
    for feature in Features::ALL.iter() {
        assert!((30..=1000).contains(&count(&all, "features", feature.name())), "{feature:?}");
        assert_eq!(count(&core, "features", feature.name()) > 0, Features::CORE.has(feature));
    }
    let stores = ["global", "local"].map(|space| {
        ["uniform", "per-lane"]
            .map(|data| format!("{space} store of {data} data at a uniform address"))
    });
    let sizes =
        [1, 2, 4, 8].map(|size| format!("store of {size}-byte elements at a uniform address"));
    let others = [
        "bitcast to other elements, then extract",
        "bitcast to other elements, then insert",
        "extract, then bitcast to other elements",
        "insert, then bitcast to other elements",
        "partly built vector that is also stored",
        "partly built vector that is extended in two ways",
        "inserts that change between constant, uniform and per-lane",
        "loop that ends where the next starts",
        "loop that starts with a loop",
        "loop that ends with a loop",
        "loop whose one exit leads past other blocks",
        "jump forward over a sibling region",
        "loop that counts to a constant",
        "signed index",
        "pointer from a phi",
        "pointer from memory",
        "pointer from a select",
    ];
    for shape in stores.iter().flatten().chain(&sizes).map(String::as_str).chain(others) {
        assert!(count(&core, "shapes", shape) >= 10, "{shape}: {:#?}", core.0["shapes"]);
    }
}

#[test]
fn a_feature_that_is_left_out_never_occurs_and_one_that_is_stressed_often_does() {
    // Addresses are computed with `i64`, and an array of structs is private memory.
    for feature in (Features::ALL - Feature::I64).iter() {
        let structs =
            Features::from_iter((feature == Feature::PrivateMemory).then_some(Feature::Structs));
        let [with, without] = [
            Steering { with: feature.into(), ..Steering::default() },
            Steering { without: structs | feature, ..Steering::default() },
        ]
        .map(|steering| {
            (0..40).filter(|&seed| steered(&steering, seed).kernel.features().has(feature)).count()
        });
        assert!(with >= 16 && without == 0, "{feature:?}: {with}, {without}");
    }
}

#[test]
fn programs_have_about_the_size_that_is_asked_for() {
    for (size, seeds) in [(200, 20), (3000, 4)] {
        let steering = Steering { size: Some(Size::Between(size, size)), ..Steering::default() };
        let cases =
            (0..seeds).map(|seed| steered(&steering, seed)).inspect(|case| drop(results(case)));
        let mut counts: Vec<usize> = cases.map(|case| case.kernel.instruction_count()).collect();
        counts.sort_unstable();
        assert!((size * 9 / 10..size * 13 / 10).contains(&counts[counts.len() / 2]), "{counts:?}");
        assert!(counts.iter().all(|count| (size / 2..size * 4).contains(count)), "{counts:?}");
    }
}

#[test]
fn mutants_give_their_originals_results() {
    let mut added = Features::NONE;
    for original in (0..12).map(|seed| Case::portable(Isa::default(), seed)) {
        let expected = results(&original);
        let steering = Steering {
            originals: [Original::new("k.sim".into(), original.clone()).unwrap()].into(),
            ..Steering::default()
        };
        let is_possible = |&&isa: &&Isa| Programs::new(&Igc::default(), isa, &steering).is_ok();
        for (&isa, seed) in Isa::ALL.iter().filter(is_possible).flat_map(|isa| [isa; 3]).zip(0..) {
            let mutant = Programs::new(&Igc::default(), isa, &steering).unwrap().get(seed);
            assert!(mutant.kernel.instruction_count() > original.kernel.instruction_count());
            assert_eq!(results(&mutant)[..expected.len()], expected);
            added = added | mutant.kernel.extensions();
        }
    }
    assert_eq!(added.to_string(), "calls,generic-pointers");
}

#[test]
fn a_program_shrinks_to_the_one_extension_that_it_needs() {
    let compiler = Genlab::new(Pipeline::standard());
    for feature in
        [Feature::Calls, Feature::GenericPointers, Feature::BlockReads, Feature::FloatAtomics]
    {
        let is_within_a_call = |case: &Case| {
            case.kernel.functions.iter().any(|function| function.body.features().has(feature))
        };
        let has_it = |case: &Case| case.kernel.features().has(feature);
        let mut case = (0..)
            .map(with_everything)
            .find(|case| has_it(case) && (feature == Feature::Calls || is_within_a_call(case)))
            .unwrap();
        case.configuration = Default::default();
        let small = shrink(case, &compiler, 1, |cases| Ok(has_it(&cases[0]).then_some(0))).unwrap();
        assert!(small.kernel.instruction_count() <= 6, "{small:?}");
    }
}
