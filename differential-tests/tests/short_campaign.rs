//! The one judge of `cargo mutants`: see `.cargo/mutants.toml`.

#[path = "../../host/command/tests/common/sample.rs"]
mod sample;

use differential_tests::Campaign;
use genlab_compiler::Pipeline;

#[test]
fn a_short_campaign_finds_nothing() {
    let mut campaign = Campaign::new(sample::programs(1500));
    campaign.max_findings = Some(1);
    assert_eq!(campaign.run(&Pipeline::standard(), |_| {}).unwrap().findings, []);
}
