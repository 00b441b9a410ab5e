//! Checks a pass of your own: `cargo run --release -p differential-tests --example own_pass`.
//!
//! The pass has a bug, so this prints a finding.

use differential_tests::Campaign;
use genlab_compiler::{Pass, Pipeline};
use genlab_ir::{Binary, Kernel, Op};

/// Turns a division by a power of two into a shift, which rounds a negative quotient the wrong way.
fn shift_for_division(kernel: &mut Kernel) -> bool {
    let mut changed = false;
    for block in kernel.blocks.keys() {
        for index in 0..kernel.blocks[block].insts.len() {
            let mut inst = kernel.blocks[block].insts[index].clone();
            if let (Op::Binary(Binary::SDiv), &[x, y]) = (inst.op, &inst.operands[..])
                && let Some(divisor) = kernel.as_constant(y).filter(|bits| bits.is_power_of_two())
            {
                inst.op = Op::Binary(Binary::AShr);
                inst.operands[1] = kernel.constant(kernel.ty(x), divisor.ilog2().into());
                kernel.blocks[block].insts[index] = inst;
                changed = true;
            }
        }
    }
    changed
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut pipeline = Pipeline::standard();
    pipeline.insert_before("dead-code", Pass::on_ir("shift-for-division", shift_for_division))?;

    let mut campaign = Campaign::new(0..10_000);
    (campaign.max_findings, campaign.reduces) = (Some(1), true);
    let report = campaign.run(&pipeline, |_| {})?;
    let finding = report.findings.first().ok_or("the bug went unnoticed")?;
    println!(
        "after {} programs: {}\n\n{}",
        report.tally.programs, finding.failure, finding.case.kernel
    );
    assert_eq!(finding.failure.pass, "shift-for-division");
    Ok(())
}

#[test]
fn finds_its_bug() {
    main().unwrap();
}
