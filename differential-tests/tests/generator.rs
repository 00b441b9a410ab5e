//! Whatever the bytes, the generator gives a sound program and every pass keeps its meaning.

#[path = "../../host/command/tests/common/sample.rs"]
mod sample;

use std::collections::HashSet;

use differential_tests::{Campaign, Case, WIDTHS, check};
use genlab_compiler::Pipeline;
use genlab_ir::analysis::{Cfg, Dominators};
use genlab_ir::{Atomic, Binary, Cast, Compare, Fenced, Kernel, Op, Query, Unary};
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
    assert!(report.tally.passes.iter().all(|pass| pass.changed >= 100), "{report:?}");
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
        .chain(Atomic::ALL.iter().map(|&op| Op::Atomic(op)))
        .chain(Query::ALL.iter().map(|&query| Op::Query(query, genlab_ir::Axis::X)))
        .chain([Op::Fma, Op::Select, Op::Bitcast, Op::Extract, Op::Insert])
        .chain([Fenced::Local, Fenced::Both].map(Op::Barrier))
        .chain([Fenced::Local, Fenced::Global, Fenced::Both].map(Op::Fence));
    assert_eq!(all.filter(|op| !seen.contains(&op.to_string())).collect::<Vec<_>>(), []);
    assert!(irreducible >= 50, "{irreducible}");
}
