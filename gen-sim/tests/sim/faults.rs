//! What stops a kernel, and what the report says.

use gen_isa::Access::{Read, Write};
use gen_isa::{Assembly, Isa, Kernel, SimdWidth, Surface};
use gen_sim::{
    Argument, Checks, Executable, FaultKind, Launch, Memory, NdRange, Protection, RunError,
};

use crate::data_port;
use crate::messages::{DATA, TO_ADDRESSES, TO_SCRATCH, dwords, send};
use crate::rig::{BARRIER, Rig, info};

#[test]
fn a_report_names_the_kernel_work_item_and_instruction() {
    let mut rig = Rig::new();
    rig.launch.range = NdRange::new([4, 8], [4, 8]);
    rig.launch.range.global_offset = [100, 200, 0];
    let lines = format!(
        "mul (8|M0) r16.0<1>:d r2.0<8;8,1>:uw 52:w
        {}",
        send(8, dwords(Write, DATA)),
    );
    assert_eq!(
        rig.fault(&lines).to_string().lines().collect::<Vec<_>>(),
        [
            "out-of-bounds 4-byte write at offset 260 of argument 1 (`data`), which has 256 bytes",
            "  in kernel `test`, work-group (0, 0, 0), work-item (100, 205, 0) (local id (0, 5, 0))",
            "  at instruction 12: sends (8|M0) r24:ud r16 r20 0x4C 0x02026E01",
        ],
    );
}

#[test]
fn every_space_has_bounds_on_both_sides() {
    let spaces = [
        (DATA, "", "argument 1 (`data`)", 256),
        (Surface::Stateless64, TO_ADDRESSES, "argument 1 (`data`)", 256),
        (Surface::Local, "", "local memory", 256),
        (Surface::Stateless32, TO_SCRATCH, "the thread's scratch memory", 512),
        (Surface::Bound(9), "", "unbound surface 9", 0),
    ];
    for (surface, prepare, name, size) in spaces {
        for offset in [-4, size] {
            let lines = format!("{prepare}\n{}", send(1, dwords(Read, surface)));
            assert_eq!(
                Rig::new().set(16, &[offset]).fault(&lines).kind.to_string(),
                format!(
                    "out-of-bounds 4-byte read at offset {offset} of {name}, which has {size} bytes"
                ),
            );
        }
    }
}

#[test]
fn null_misaligned_and_read_only_accesses_fault() {
    let null = Rig::new().set(16, &[8u64]).fault(&send(1, dwords(Read, Surface::Stateless64)));
    assert!(null.to_string().contains("at offset 8 of the null pointer"), "{null}");

    let misaligned = Rig::new().set(16, &[0, 0, 6]).fault(&send(8, dwords(Read, DATA)));
    assert!(matches!(misaligned.kind, FaultKind::Misaligned { alignment: 4, .. }), "{misaligned}");
    assert_eq!(misaligned.work_item.local, [2, 0, 0]);

    let mut rig = Rig::new();
    rig.protection = Protection::ReadOnly;
    rig.run(&send(8, dwords(Read, DATA)));
    for (surface, prepare) in [(DATA, ""), (Surface::Stateless64, TO_ADDRESSES)] {
        let fault = rig.fault(&format!("{prepare}\n{}", send(8, dwords(Write, surface))));
        assert!(matches!(fault.kind, FaultKind::ReadOnly(_)), "{fault}");
    }
}

#[test]
fn a_write_only_buffer_refuses_reads_and_a_freed_one_everything() {
    let mut rig = Rig::new();
    rig.protection = Protection::WriteOnly;
    rig.run(&send(8, dwords(Write, DATA)));
    assert!(matches!(rig.fault(&send(8, dwords(Read, DATA))).kind, FaultKind::WriteOnly(_)));

    let mut memory = Memory::new();
    let freed = memory.allocate(4, Protection::ReadWrite).unwrap();
    memory.free(freed);
    let load = send(1, dwords(Read, Surface::Stateless64));
    let code = crate::rig::parse(&format!("mov (1|M0) r16.0<1>:uq {}:uq\n{load}", freed.address()));
    let launch = Launch::new(NdRange::new([1], [1]), vec![Argument::Null; 2]);
    let error = Executable::from_instructions(&rig.info, code).run(&mut memory, &launch);
    assert!(error.unwrap_err().to_string().contains("of the freed buffer"));
}

#[test]
fn illegal_and_unsupported_instructions_say_why() {
    let cases = [
        ("illegal", "the opcode is `illegal`"),
        ("and (8|M0) r16.0<1>:f r16.0<8;8,1>:f r16.0<8;8,1>:f", "takes integer sources"),
        ("add (8|M0) r16.0<1>:f r16.0<8;8,1>:d r16.0<8;8,1>:f", "do not mix"),
        ("cmp (8|M0) null<1>:d r16.0<8;8,1>:d 0:w", "needs a condition"),
        ("cmp (16|M16) (eq)f0.1 null<1>:d r16.0<8;8,1>:d 0:w", "past the end of the flag register"),
        ("mov (16|M0) acc0.0<1>:d r16.0<8;8,1>:d", "past the end of its register file"),
        ("send (8|M0) r24 r16 0xC 0x02006E01", "response is too short"),
        ("(W) send (1|M0) null r16 0x3 0x02000004", "does not name the work-group's barrier"),
        ("dp4 (8|M0) r16.0<1>:f r16.0<8;8,1>:f r16.0<8;8,1>:f", "`dp4` is not supported"),
        ("send (8|M0) r24 r16 0x2 0x02420001", "the message's surface is no image"),
        ("send (8|M0) r24 r16 0x2 0x02428001", "a sampler message that gathers is not supported"),
        ("(W) or (1|M0) cr0.0<1>:ud cr0.0<0;1,0>:ud 1:uw", "alternative floating-point mode"),
        ("(W) or (1|M0) cr0.0<1>:ud cr0.0<0;1,0>:ud 2:uw", "disabling the accumulator"),
        ("(W) or (1|M0) cr0.0<1>:ud cr0.0<0;1,0>:ud 4:uw", "single program flow"),
        ("madm (4|M0) r16.mme1:df r16.nomme:df r16.mme0:df r16.nomme:df", "extra precision"),
    ];
    for (line, reason) in cases {
        let fault = Rig::new().fault(line);
        assert!(fault.kind.to_string().contains(reason), "{line}: {fault}");
    }
}

#[test]
fn machine_code_has_the_limits_of_the_hardware() {
    let fault = |text: &str| {
        let code = Assembly::parse(Isa::default(), text).unwrap().encode().unwrap();
        let executable = Executable::from_kernel(&Kernel { info: info(SimdWidth::Simd16), code });
        let launch = Launch::new(NdRange::new([16], [16]), vec![Argument::Null; 2]);
        match executable.unwrap().run(&mut Memory::new(), &launch) {
            Err(RunError::Fault(fault)) => fault,
            other => panic!("{other:?}"),
        }
    };
    let overrun = fault("nop\nmov (16|M0) r127.0<1>:d 0:w");
    assert!(matches!(overrun.kind, FaultKind::IllegalInstruction(_)), "{overrun}");
    assert_eq!((overrun.site.address, overrun.work_item.local[0]), (Some(16), 8));
    assert!(fault("nop").to_string().contains("runs off the end"));
}

#[test]
fn a_barrier_that_one_thread_skips_is_a_deadlock() {
    let lines = format!(
        "(W) cmp (1|M0) (eq)f0.0 null<1>:uw r1.0<0;1,0>:uw 0:uw
        (W&f0.0) jmpi SKIP
        {BARRIER}
        SKIP:",
    );
    let fault = Rig::new().items(48, 48).fault(&lines);
    assert_eq!(fault.kind, FaultKind::Deadlock { arrived: 2, threads: 3 });
    assert_eq!(fault.work_item.local, [16, 0, 0]);
}

#[test]
fn endless_loops_exhaust_the_step_budget() {
    let mut rig = Rig::new().items(32, 32);
    rig.launch.step_budget = 100_000;
    for body in ["", BARRIER] {
        let fault = rig.fault(&format!("LOOP:\n{body}\nwhile (16|M0) LOOP"));
        assert_eq!(fault.kind, FaultKind::StepBudget(100_000));
    }
}

#[test]
fn the_budget_is_exact_and_counts_each_group_alone() {
    let mut rig = Rig::new().items(64, 32);
    rig.launch.step_budget = rig.run("nop").statistics.instructions / 2;
    rig.run("nop");
    rig.launch.step_budget -= 1;
    assert!(matches!(rig.fault("nop").kind, FaultKind::StepBudget(_)));
}

#[test]
fn the_first_group_to_fault_is_reported_at_any_job_count() {
    // Group 37 is slow to fault, 38 never ends, and all after it fault at once.
    let lines = "(W) cmp (1|M0) (lt)f0.0 null<1>:ud r0.1<0;1,0>:ud 37:uw
        (W&f0.0) jmpi FINE
        FOREVER:
        (W) cmp (1|M0) (eq)f0.0 null<1>:ud r0.1<0;1,0>:ud 38:uw
        (W&f0.0) jmpi FOREVER
        (W) cmp (1|M0) (gt)f0.0 null<1>:ud r0.1<0;1,0>:ud 37:uw
        (W&f0.0) jmpi FAULT
        DELAY:
        (W) add (1|M0) (ne)f0.0 r40.0<1>:uw r40.0<0;1,0>:uw 1:uw
        (W&f0.0) jmpi DELAY
        FAULT:
        illegal
        FINE:";
    for jobs in [1, 2, 7] {
        let mut rig = Rig::new().items(16 * 64, 16);
        rig.launch.jobs = jobs;
        assert_eq!(rig.fault(lines).work_item.group, [37, 0, 0]);
    }
}

#[test]
fn survived_faults_are_counted_alike_at_any_job_count() {
    let lines = format!(
        "mov (8|M0) r16.0<1>:d 256:w
        {}
        (W) cmp (1|M0) (ne)f0.0 null<1>:ud r0.1<0;1,0>:ud 700:uw
        (W&f0.0) jmpi FINE
        illegal
        FINE:",
        send(8, dwords(Read, DATA)),
    );
    for jobs in [1, 2, 7] {
        let mut rig = Rig::new().items(16 * 2000, 16);
        (rig.launch.jobs, rig.launch.checks) = (jobs, Checks::AllFaults);
        let Err(RunError::Faults(found)) = rig.try_run(&lines) else { panic!() };
        let brief = |fault: &gen_sim::Repeated| (fault.first.work_item.group[0], fault.count);
        assert_eq!(found.faults.iter().map(brief).collect::<Vec<_>>(), [(0, 8 * 701), (700, 1)]);
    }
}

#[test]
fn an_endless_loop_is_blamed_and_not_the_one_inside_it() {
    let lines = "OUTER:
        (W) mov (1|M0) r40.0<1>:uw 1000:uw
        INNER:
        (W) add (1|M0) (ne)f0.0 r40.0<1>:uw r40.0<0;1,0>:uw -1:w
        (W&f0.0) jmpi INNER
        while (16|M0) OUTER";
    let mut rig = Rig::new();
    (rig.launch.step_budget, rig.launch.checks) = (100_000, Checks::AllFaults);
    let Err(RunError::Faults(found)) = rig.try_run(lines) else { panic!() };
    assert!(found.to_string().contains(": while"), "{found}");
}

#[test]
fn a_launch_may_finish_before_it_reports_an_overrun() {
    let mut rig =
        Rig::new().data(&[9u8; 6]).set(16, &[0, 8, 12, 4]).set(20, &[1, 2, 3, 0x0404_0404]);
    let (write, read) = (send(4, dwords(Write, DATA)), send(4, dwords(Read, DATA)));
    let stopped = rig.fault(&write);
    rig.launch.checks = Checks::AllFaults;
    let code = Rig::wrap(&format!("{write}\n{read}"));
    let executable = Executable::from_instructions(&rig.info, code);
    let state = rig.launch_by(|memory, launch| {
        let Err(RunError::Faults(found)) = executable.run(memory, launch) else { panic!() };
        let counts: Vec<_> = found.faults.iter().map(|fault| fault.count).collect();
        assert_eq!(
            (&found.faults[0].first, counts, found.is_finished),
            (&stopped, vec![3, 3], true)
        );
        Ok(Default::default())
    });
    let state = state.unwrap();
    state.expect_data([1u8, 0, 0, 0, 4, 4]);
    state.expect(24, [1, 0, 0, 0x404]);
}

#[test]
fn a_block_that_wraps_around_the_address_space_is_survived() {
    let mut rig = Rig::new().set(16, &[-16i64]);
    rig.launch.checks = Checks::AllFaults;
    for access in [Read, Write] {
        let (surface, size) = (Surface::Stateless64, 0..32);
        let lines = send(1, data_port::block(access, surface, size, false));
        let Err(RunError::Faults(found)) = rig.try_run(&lines) else { panic!() };
        assert!(matches!(found.faults[0].first.kind, FaultKind::OutOfBounds(_)), "{found}");
        assert!(found.is_finished);
    }
}
