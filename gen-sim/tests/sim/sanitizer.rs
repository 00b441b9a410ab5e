//! Uninitialised values and races, in machine code. r40 and above start unwritten.

use gen_isa::Access::{Read, Write};
use gen_isa::{AtomicOperation, Grf, Surface};
use gen_sim::{Checks, Executable, FaultKind, RunError, Unwritten, Use};
use rand::prelude::*;

use crate::data_port;
use crate::messages::{DATA, dwords, send};
use crate::rig::{BARRIER, END, Rig, parse};

const LOCAL_IDS: &str =
    "mov (8|M0) r20.0<1>:d r1.0<8;8,1>:uw\nshl (8|M0) r16.0<1>:d r20.0<8;8,1>:d 2:w";
const BRANCH_ON_R20: &str = "cmp (8|M0) (eq)f0.0 null<1>:d r20.0<8;8,1>:d 0:w
    (f0.0) if (8|M0) END END
    END:
    endif (8|M0) NEXT
    NEXT:";

/// The faults of eight work-items in one thread.
fn faults(lines: &str) -> Vec<FaultKind> {
    faults_in_groups(1, lines)
}

fn faults_in_groups(groups: u32, lines: &str) -> Vec<FaultKind> {
    let mut rig = Rig::new().items(8 * groups, 8);
    rig.launch.checks = Checks::Sanitize;
    let executable =
        Executable::from_instructions(&rig.info, parse(&format!("{LOCAL_IDS}\n{lines}{END}")));
    match rig.launch_by(|memory, launch| executable.run(memory, launch)) {
        Ok(_) => Vec::new(),
        Err(RunError::Faults(found)) => {
            found.faults.into_iter().map(|fault| fault.first.kind).collect()
        }
        Err(other) => panic!("{other}"),
    }
}

#[test]
fn an_undefined_value_counts_only_where_it_decides_something() {
    let cases = [
        ("mov (8|M0) r20.0<1>:d r40.0<8;8,1>:d", true),
        ("mov (4|M0) r40.0<1>:d 0:w\nmov (8|M0) r20.0<1>:d r40.0<8;8,1>:d", true),
        ("and (8|M0) r20.0<1>:d r40.0<8;8,1>:d 0:w", false),
        ("xor (8|M0) r20.0<1>:d r40.0<8;8,1>:d r40.0<8;8,1>:d", false),
        ("or (8|M0) r20.0<1>:d r40.0<8;8,1>:d 1:w", false),
        ("mov (8|M0) r40.0<2>:uw 0:uw\nshl (8|M0) r20.0<1>:d r40.0<8;8,1>:d 16:w", false),
        ("mov (8|M0) r40.0<2>:uw 0:uw\nshl (8|M0) r20.0<1>:d r40.0<8;8,1>:d 15:w", true),
        (
            "cmp (8|M0) (ge)f1.0 null<1>:d r20.0<8;8,1>:d 0:w\n(f1.0) sel (8|M0) r20.0<1>:d r16.0<8;8,1>:d r40.0<8;8,1>:d",
            false,
        ),
        (
            "cmp (8|M0) (gt)f1.0 null<1>:d r20.0<8;8,1>:d 0:w\n(f1.0) sel (8|M0) r20.0<1>:d r16.0<8;8,1>:d r40.0<8;8,1>:d",
            true,
        ),
        (
            "cmp (8|M0) (gt)f1.0 null<1>:d r40.0<8;8,1>:d 0:w\n(f1.0) mov (8|M0) r20.0<1>:d 0:w",
            true,
        ),
    ];
    for (lines, is_undefined) in cases {
        match &faults(&format!("{lines}\n{BRANCH_ON_R20}"))[..] {
            [] => assert!(!is_undefined, "{lines}"),
            [FaultKind::Uninitialized(Use::Branch, origin)] if is_undefined => {
                assert_eq!(origin.source, Unwritten::Register(Some(Grf(40))), "{lines}");
            }
            other => panic!("{lines}: {other:?}"),
        }
    }
}

#[test]
fn a_predicated_message_is_blamed_on_its_compare() {
    let mut rig = Rig::new().items(8, 8);
    rig.launch.checks = Checks::Sanitize;
    let code = format!(
        "{LOCAL_IDS}
        cmp (8|M0) (eq)f0.0 null<1>:d r40.0<8;8,1>:d 0:w
        cmp (8|M0) (eq)f1.0 null<1>:d r20.0<8;8,1>:d 0:w
        (f0.0) send (8|M0) r24 r16 0xC 0x02106E00
        {END}"
    );
    let executable = Executable::from_instructions(&rig.info, parse(&code));
    let outcome = rig.launch_by(|memory, launch| executable.run(memory, launch));
    let Err(RunError::Faults(found)) = outcome else { panic!("{outcome:?}") };
    assert!(matches!(found.faults[0].first.kind, FaultKind::Uninitialized(Use::Branch, _)));
    assert_eq!(found.faults[0].first.site.label.0, 2);
}

/// If the sanitizer calls a bit defined, no choice of the undefined ones may change it.
#[test]
fn what_is_called_defined_does_not_depend_on_garbage() {
    let mut random = StdRng::seed_from_u64(7);
    let mut defined = 0;
    for _ in 0..400 {
        let mut pick = |words: &[&'static str]| words[random.random_range(0..words.len())];
        let opcode = pick(&["add", "mul", "and", "or", "xor", "shl", "shr", "asr"]);
        let (types, sign) =
            ([(); 2].map(|()| pick(&["d", "ud", "w", "uw", "b", "ub"])), pick(&["", "", "-"]));
        let sign = if sign == "-" && ["and", "or", "xor"].contains(&opcode) { "~" } else { sign };
        let mut lines = String::new();
        for register in [40, 41] {
            let mask = random.random::<u32>()
                & random.random::<u32>()
                & random.random::<u32>() << random.random_range(0..32);
            lines += &format!(
                "and (1|M0) r{register}.0<1>:ud r{register}.0<0;1,0>:ud {mask}:ud
                xor (1|M0) r{register}.0<1>:ud r{register}.0<0;1,0>:ud {}:ud\n",
                random.random::<u32>(),
            );
        }
        lines += &format!(
            "{opcode} (8|M0) r20.0<1>:d {sign}r40.0<0;1,0>:{} r41.0<0;1,0>:{}
            and (8|M0) r20.0<1>:ud r20.0<8;8,1>:ud {}:ud\n",
            types[0],
            types[1],
            1u32 << random.random_range(0..32),
        );
        if faults(&format!("{lines}{BRANCH_ON_R20}")).is_empty() {
            defined += 1;
            let [first, others @ ..] = [1, 2, 3, 4, 5, 6].map(|seed| {
                let mut rig = Rig::new();
                rig.launch.garbage_seed = Some(seed);
                rig.run(&lines).get::<u32, 1>(20)
            });
            assert_eq!(others, [first; 5], "{lines}");
        }
    }
    assert!((100..380).contains(&defined), "{defined}");
}

#[test]
fn lanes_of_one_thread_race_unless_a_barrier_or_their_values_say_otherwise() {
    let races = |lines: &[&str]| {
        let mut found = faults(&lines.join("\n"));
        // Local memory may be read before it is written.
        found.retain(|kind| !matches!(kind, FaultKind::Uninitialized(..)));
        assert!(found.iter().all(|kind| matches!(kind, FaultKind::Race(_))), "{found:?}");
        !found.is_empty()
    };
    let (neighbours, one_place) =
        ("xor (8|M0) r16.0<1>:d r16.0<8;8,1>:d 4:w", "mov (8|M0) r16.0<1>:d 0:w");
    let fence = "(W) send (8|M0) r60 r0 0xA 0x0219E000";
    for surface in [Surface::Local, DATA] {
        let unused = send(8, dwords(Read, surface));
        let used = format!("{unused}{}", BRANCH_ON_R20.replace("r20", "r24"));
        let (write, read) = (&*send(8, dwords(Write, surface)), &*used);
        assert!(!races(&[write, neighbours, &unused]) && !races(&[&unused, neighbours, write]));
        assert!(!races(&[write, read, write]));
        assert!(races(&[write, neighbours, read]));
        assert!(races(&[read, neighbours, write]));
        assert!(!races(&[write, neighbours, fence, BARRIER, read]));
        assert_eq!(races(&[write, neighbours, BARRIER, read]), surface == DATA);
        assert!(races(&[one_place, write]));
        assert!(!races(&[one_place, "mov (8|M0) r20.0<1>:d 9:w", write]));
    }
}

/// Only the group with this number runs the lines.
fn in_group(number: u32, lines: &str) -> String {
    format!(
        "cmp (8|M0) (eq)f1.0 null<1>:d r0.1<0;1,0>:d {number}:w
        (f1.0) if (8|M0) GROUP{number} GROUP{number}
        {lines}
        GROUP{number}:
        endif (8|M0) PAST{number}
        PAST{number}:\n"
    )
}

#[test]
fn a_buffer_that_is_first_written_late_races_with_the_reads_before() {
    let read = send(8, dwords(Read, DATA)) + &BRANCH_ON_R20.replace("r20", "r24");
    let add = send(8, data_port::atomic(AtomicOperation::Add, DATA, 8, 4, false));
    for write in [send(8, dwords(Write, DATA)), add] {
        let elsewhere = format!("add (8|M0) r16.0<1>:d r16.0<8;8,1>:d 32:w\n{write}");
        let found = |last: &str| faults_in_groups(3, &(in_group(1, &read) + &in_group(2, last)));
        assert!(matches!(found(&write)[..], [FaultKind::Race(_)]), "{write}");
        assert_eq!(found(&elsewhere), [], "{write}");
    }
}

#[test]
fn atomics_that_give_nothing_race_with_stores_alone() {
    let add = send(8, data_port::atomic(AtomicOperation::Add, DATA, 8, 4, false));
    let store = send(8, dwords(Write, DATA));
    let found = |first, last| faults_in_groups(2, &(in_group(0, first) + &in_group(1, last)));
    assert_eq!(found(&add, &add), []);
    assert!(matches!(found(&add, &store)[..], [FaultKind::Race(_)]));
    assert!(matches!(found(&store, &add)[..], [FaultKind::Race(_)]));
}

/// The loop is hot, so its blocks go on to each other unwatched while they meet nothing undefined.
#[test]
fn a_hot_loop_is_watched_again_once_it_meets_an_undefined_value() {
    let lines = |late_source: &str| {
        format!(
            "mov (8|M0) r21.0<1>:d 0:w
            mov (8|M0) r22.0<1>:d 0:w
            LOOP:
                add (8|M0) r21.0<1>:d r21.0<8;8,1>:d 1:w
                cmp (8|M0) (eq)f1.0 null<1>:d r21.0<8;8,1>:d 900:w
                (f1.0) if (8|M0) LATE LATE
                    mov (8|M0) r22.0<1>:d {late_source}<8;8,1>:d
                LATE:
                endif (8|M0) TEST
                TEST:
                add (8|M0) r20.0<1>:d r22.0<8;8,1>:d 1:w
                {BRANCH_ON_R20}
                mov (8|M0) r22.0<1>:d 0:w
                cmp (8|M0) (lt)f1.0 null<1>:d r21.0<8;8,1>:d 1000:w
            (f1.0) while (8|M0) LOOP\n"
        )
    };
    assert_eq!(faults(&lines("r16.0")), []);
    assert!(matches!(faults(&lines("r40.0"))[..], [FaultKind::Uninitialized(Use::Branch, _)]));
}
