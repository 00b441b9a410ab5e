//! A wrong pass is caught, and named, however it goes wrong.

use differential_tests::compilers::Side;
use differential_tests::{Campaign, FailureKind, Report, Tally};
use gen_isa::{Instruction, Opcode, Operands, Source};
use genlab_compiler::machine::{Function, Operation};
use genlab_compiler::{Error, Pass, Pipeline};
use genlab_ir::{Binary, Block, Kernel, Op, Terminator};

fn campaign(before: &str, pass: Pass) -> Report {
    let mut pipeline = Pipeline::standard();
    pipeline.insert_before(before, pass).unwrap();
    Campaign::new(0..60).run(&pipeline, |_| {}).unwrap()
}

#[track_caller]
fn assert_blamed(report: &Report, kind: FailureKind) {
    let found: Vec<_> = report
        .findings
        .iter()
        .map(|finding| (finding.failure.pass, finding.failure.kind))
        .collect();
    assert!(
        found.contains(&("wrong", kind)) && found.iter().all(|&(pass, _)| pass == "wrong"),
        "{found:?}"
    );
}

fn on_ir(change: impl Fn(&mut Kernel) + Send + Sync + 'static) -> Report {
    let pass = Pass::on_ir("wrong", move |kernel| {
        change(kernel);
        true
    });
    campaign("structurize", pass)
}

fn on_each_instruction(change: impl Fn(&mut Instruction) + Send + Sync + 'static) -> Report {
    let pass = Pass::new("wrong", move |program| {
        program.instructions_mut().ok_or(Error::WrongStage)?.iter_mut().for_each(&change);
        Ok(true)
    });
    campaign("encode", pass)
}

fn swap_subtractions(kernel: &mut Kernel) {
    let insts = kernel.blocks.values_mut().flat_map(|block| &mut block.insts);
    insts
        .filter(|inst| inst.op == Op::Binary(Binary::Sub))
        .for_each(|inst| inst.operands.swap(0, 1));
}

#[test]
fn a_wrong_rewrite_of_the_ir() {
    assert_blamed(&on_ir(swap_subtractions), FailureKind::WrongResult);
}

#[test]
fn ir_that_does_not_verify() {
    assert_blamed(
        &on_ir(|kernel| kernel.blocks[Block::ENTRY].insts.reverse()),
        FailureKind::InvalidOutput,
    );
}

#[test]
fn a_program_that_no_longer_ends() {
    let report = on_ir(|kernel| {
        let spin = kernel.add_block();
        for block in
            kernel.blocks.values_mut().filter(|block| block.terminator == Terminator::Return)
        {
            block.terminator = Terminator::Jump(spin.into());
        }
    });
    assert_blamed(&report, FailureKind::Hang);
}

#[test]
fn a_panic_does_not_end_the_campaign() {
    let report = on_ir(|kernel| assert!(kernel.blocks.len() < 7, "seven blocks"));
    assert_blamed(&report, FailureKind::Panic);
    let detail = &report.findings[0].failure.detail;
    assert!(detail.contains("wrong_passes.rs:") && detail.ends_with(": seven blocks"), "{detail}");
    assert_eq!(report.tally.programs, 60);
}

#[test]
fn a_pass_that_never_ends() {
    let pass = Pass::on_ir("wrong", |_| {
        loop {
            std::thread::park()
        }
    });
    let mut pipeline = Pipeline::standard();
    pipeline.insert_before("structurize", pass).unwrap();
    let report = Campaign::new(0..1).run(&pipeline, |_| {}).unwrap();
    assert_blamed(&report, FailureKind::Hang);
    let folder = tempfile::tempdir().unwrap();
    report.findings[0].save(folder.path(), &pipeline).unwrap();
    assert!(std::fs::read_to_string(folder.path().join("before.txt")).unwrap().contains("kernel"));
}

#[test]
fn a_pass_that_denies_its_change() {
    let pass = Pass::on_ir("wrong", |kernel| {
        swap_subtractions(kernel);
        false
    });
    assert_blamed(&campaign("structurize", pass), FailureKind::WrongResult);
}

#[test]
fn machine_code_that_ignores_the_execution_mask() {
    let report =
        on_each_instruction(|instruction| instruction.no_mask |= instruction.opcode == Opcode::Xor);
    assert_blamed(&report, FailureKind::WrongResult);
}

#[test]
fn a_pass_over_virtual_code_has_its_own_instruction_marked() {
    let pass = Pass::on_virtual("wrong", |machine| {
        for inst in machine.code.iter_mut().filter(|inst| inst.is(Opcode::Xor)) {
            if let Operation::Compute { function, .. } = &mut inst.operation {
                *function = Function::Alu(Opcode::Or);
            }
        }
        true
    });
    let mut pipeline = Pipeline::standard();
    pipeline.insert_before("legalize", pass).unwrap();
    let mut campaign = Campaign::new(0..60);
    (campaign.max_findings, campaign.reduces) = (Some(1), true);
    let report = campaign.run(&pipeline, |_| {}).unwrap();
    let listings = report.findings[0].listings(&pipeline);
    let marks = &listings.marks;
    let opcodes = [&marks[0], &marks[marks.len() - 1]].map(|mark| {
        (mark.file, mark.instruction.trim_start_matches("(W) ").split(' ').next().unwrap())
    });
    assert_eq!(
        opcodes,
        [(Side::After, "or"), (Side::Before, "xor")],
        "{}",
        listings.texts.concat()
    );
}

#[test]
fn a_store_from_disabled_lanes() {
    let report = on_each_instruction(|instruction| {
        instruction.no_mask |= matches!(instruction.operands, Operands::Send(_))
    });
    assert_blamed(&report, FailureKind::Fault);
}

#[test]
fn a_right_change_that_the_proof_cannot_follow_is_reported() {
    let report = on_each_instruction(|instruction| {
        if let (Opcode::Xor, Operands::Alu { sources, .. }) =
            (instruction.opcode, &mut instruction.operands)
            && sources.iter().all(|source| matches!(source, Source::Register { .. }))
        {
            sources.swap(0, 1);
        }
    });
    assert_eq!(report.findings, []);
    assert!(report.tally.exercised[Tally::UNPROVED]["wrong"] > 0);
}

#[test]
fn the_report_is_the_same_on_any_number_of_threads() {
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| on_ir(swap_subtractions))
    });
    assert_eq!(one, three);
}
