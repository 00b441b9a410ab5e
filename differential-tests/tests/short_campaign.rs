//! The one judge of `cargo mutants`: see `.cargo/mutants.toml`.

#[path = "../../host/command/tests/common/sample.rs"]
mod sample;

use differential_tests::{Campaign, Tally};
use gen_isa::Isa;
use genlab_compiler::Pipeline;

#[test]
fn a_short_campaign_finds_nothing_and_proves_every_allocation() {
    for (device, programs) in [("skl", 600), ("tgllp", 200), ("dg2", 200), ("bmg", 200)] {
        let mut campaign = Campaign::new(sample::programs(programs));
        (campaign.isa, campaign.max_findings) = (Isa::of_device(device).unwrap(), Some(1));
        let report = campaign.run(&Pipeline::standard(), |_| {}).unwrap();
        assert_eq!(report.findings, [], "{device}");
        assert_eq!(report.tally.exercised.get(Tally::UNPROVED), None, "{device}");
    }
}
