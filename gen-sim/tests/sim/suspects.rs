//! Reads that are faults only if they are used. The rig stores r16 to r31, so what is left there is used.

use gen_isa::Access::{Read, Write};
use gen_isa::Surface;
use gen_sim::{
    Argument, Checks, Executable, FaultKind, Launch, Mapping, Memory, NdRange, Operation,
    Protection, RunError,
};

use crate::data_port;
use crate::messages::{DATA, TO_ADDRESSES, dwords, send};
use crate::rig::{BARRIER, END, Rig, info, parse};

const BRANCH: &str = "(f0.0) if (8|M0) END END\nEND:\nendif (8|M0) NEXT\nNEXT:";

/// Eight dwords from the start of a buffer that has three, moved to r40.
fn widened() -> String {
    let size = 0..32;
    let read = send(8, data_port::block(Read, DATA, size, true));
    format!("{read}(W) mov (8|M0) r40.0<1>:d r24.0<8;8,1>:d\n(W) mov (8|M0) r24.0<1>:d 0:w\n")
}

fn scratch(access: gen_isa::Access) -> String {
    let message = data_port::scratch(access, 1, 1, false);
    let bits = message.split_descriptors(gen_isa::Isa::default()).unwrap();
    format!("(W) sends (8|M0) r41 r0 r40 {:#X} {:#X}\n", bits.extended, bits.descriptor)
}

#[test]
fn an_excess_byte_is_a_fault_where_it_decides_something() {
    let (spill, fill, clear) = (scratch(Write), scratch(Read), "(W) mov (8|M0) r40.0<1>:d 0:w\n");
    let keep = |source: &str| format!("mov (1|M0) r30.0<1>:d {source}<0;1,0>:d");
    let choose = |flag: u32| {
        format!(
            "(W) mov (1|M0) f0.0<1>:uw {flag}:uw\n(f0.0) sel (8|M0) r30.0<1>:d r40.0<8;8,1>:d 0:w"
        )
    };
    let cases = [
        (keep("r40.2"), None),
        (keep("r40.3"), Some(12)),
        (format!("{clear}{}", keep("r40.3")), None),
        ("and (1|M0) r30.0<1>:d r40.5<0;1,0>:d 0:w".into(), None),
        ("shl (1|M0) r30.0<1>:q r40.1<0;1,0>:q 32:w".into(), None),
        ("shl (1|M0) r30.0<1>:q r40.1<0;1,0>:q 31:w".into(), Some(12)),
        (choose(0b111), None),
        (choose(0b100_0111), Some(24)),
        (format!("cmp (2|M0) (eq)f0.0 null<1>:d r40.0<2;2,1>:d 0:w\n{BRANCH}"), None),
        (format!("cmp (1|M0) (eq)f0.0 null<1>:d r40.7<0;1,0>:d 0:w\n{BRANCH}"), Some(28)),
        (
            format!("mov (1|M0) r16.0<1>:d r40.4<0;1,0>:d\n{}", send(1, dwords(Read, DATA))),
            Some(16),
        ),
        (format!("{spill}{clear}{fill}{}", keep("r41.1")), None),
        (format!("{spill}{clear}{BARRIER}\n{fill}{}", keep("r41.6")), Some(24)),
        (format!("{spill}{clear}{spill}{fill}{}", keep("r41.6")), None),
        ("(W) mov (1|M0) a0.0<1>:uw 1284:uw\nmov (1|M0) r30.0<1>:d r[a0.0]<0;1,0>:d".into(), None),
        (
            "(W) mov (1|M0) a0.0<1>:uw 1300:uw\nmov (1|M0) r30.0<1>:d r[a0.0]<0;1,0>:d".into(),
            Some(20),
        ),
    ];
    for (lines, offset) in cases {
        let found = match Rig::new().data(&[1, 2, 3]).try_run(&(widened() + &lines)) {
            Ok(_) => None,
            Err(RunError::Fault(fault)) => {
                let FaultKind::OutOfBounds(access) = fault.kind else { panic!("{fault}") };
                assert!(fault.site.to_string().contains("sends (8|M0)"), "{}", fault.site);
                Some(access.offset)
            }
            Err(other) => panic!("{other}"),
        };
        assert_eq!(found, offset, "{lines}");
    }
}

#[test]
fn following_a_read_changes_no_count() {
    let lines = widened() + "mov (1|M0) r30.0<1>:d r40.2<0;1,0>:d";
    let [short, long] = [&[1, 2, 3][..], &[3; 8]].map(|data| Rig::new().data(data).run(&lines));
    assert_eq!(short.statistics, long.statistics);
}

#[test]
fn a_write_only_buffer_may_be_read_to_put_it_back() {
    let pairs = |access| data_port::untyped(access, DATA, 8, 3);
    let store_back = |between: &str| {
        let mut rig = Rig::new().data(&[1, 2, 3, 4]).set(20, &[9]);
        rig.protection = Protection::WriteOnly;
        let (read, write) = (send(1, pairs(Read)), send(1, pairs(Write)));
        let clear = "(W) mov (16|M0) r24.0<1>:d 0:w\n(W) mov (8|M0) r21.0<1>:d 0:w";
        rig.try_run(&format!("{read}{between}\n{write}{clear}"))
    };
    store_back("mov (1|M0) r21.0<1>:d r25.0<0;1,0>:d").unwrap().expect_data([9, 2, 3, 4]);
    for between in [
        "mov (1|M0) r21.0<1>:d r24.0<0;1,0>:d",
        "add (1|M0) r21.0<1>:d r25.0<0;1,0>:d 1:w",
        "mov (1|M0) r21.0<1>:d 0:w\nmov (1|M0) r21.0<1>:ub r25.1<0;1,0>:ub",
    ] {
        let outcome = store_back(between);
        assert!(
            matches!(&outcome, Err(RunError::Fault(fault)) if matches!(fault.kind, FaultKind::WriteOnly(_)))
        );
    }
}

#[test]
fn unwritten_storage_holds_a_pattern() {
    let lines = format!(
        "{}{}mov (8|M0) r25.0<1>:d r41.0<8;8,1>:d\nmov (8|M0) r26.0<1>:d r99.0<8;8,1>:d",
        send(8, dwords(Read, Surface::Local)),
        scratch(Read)
    );
    Rig::new().run(&lines).expect(24, [0xCD_u8; 96]);
}

/// The faults of one work-item that copies a dword within its second argument, by surface and by address.
fn copy_faults(memory: &mut Memory, launch: &Launch, from: i32, to: i32) -> Vec<FaultKind> {
    let [bound, stateless] =
        [(DATA, ""), (Surface::Stateless64, TO_ADDRESSES)].map(|(surface, prepare)| {
            let at = |offset: i32| format!("mov (8|M0) r16.0<1>:d {offset}:d\n{prepare}\n");
            let (read, write) = (send(1, dwords(Read, surface)), send(1, dwords(Write, surface)));
            let lines = format!(
                "{}{read}mov (1|M0) r20.0<1>:d r24.0<0;1,0>:d\n{}{write}{END}",
                at(from),
                at(to)
            );
            let info = info(gen_isa::SimdWidth::Simd8);
            match Executable::from_instructions(&info, parse(&lines)).run(memory, launch) {
                Ok(_) => Vec::new(),
                Err(RunError::Faults(found)) => {
                    found.faults.into_iter().map(|fault| fault.first.kind).collect()
                }
                Err(other) => panic!("{other}"),
            }
        });
    assert_eq!(bound, stateless);
    bound
}

fn launch_on(argument: gen_sim::Buffer) -> Launch {
    let mut launch =
        Launch::new(NdRange::new([1], [1]), vec![Argument::Null, Argument::Buffer(argument)]);
    launch.checks = Checks::AllFaults;
    launch
}

#[test]
fn a_sub_buffer_has_its_own_bounds_and_protection() {
    let mut memory = Memory::new();
    let part = memory.allocate(256, Protection::ReadWrite).unwrap().slice(64, 64).unwrap();
    let mut faults = |protection, from, to| {
        copy_faults(&mut memory, &launch_on(part.limited_to(protection)), from, to)
    };
    assert_eq!(faults(Protection::ReadWrite, 0, 60), []);
    assert!(matches!(faults(Protection::ReadWrite, 64, 0)[..], [FaultKind::OutOfBounds(_)]));
    assert!(matches!(faults(Protection::ReadWrite, 0, -4)[..], [FaultKind::OutOfBounds(_)]));
    assert!(matches!(faults(Protection::ReadOnly, 0, 4)[..], [FaultKind::ReadOnly(_)]));
    assert!(matches!(faults(Protection::WriteOnly, 0, 4)[..], [FaultKind::WriteOnly(_)]));
}

#[test]
fn mapped_bytes_may_only_be_read_and_only_if_the_host_does_not_write() {
    let mut memory = Memory::new();
    let whole = memory.allocate(256, Protection::ReadWrite).unwrap();
    let mut operations = |is_writable, from, to| {
        let mut launch = launch_on(whole);
        launch.mappings.push(Mapping { part: whole.slice(64, 64).unwrap(), is_writable });
        let operation = |fault| match fault {
            FaultKind::Mapped(access) => access.operation,
            other => panic!("{other}"),
        };
        copy_faults(&mut memory, &launch, from, to).into_iter().map(operation).collect::<Vec<_>>()
    };
    assert_eq!(operations(true, 60, 128), []);
    assert_eq!(operations(false, 64, 0), []);
    assert_eq!(operations(true, 64, 0), [Operation::Read]);
    assert_eq!(operations(false, 0, 124), [Operation::Write]);
}

#[test]
fn a_second_look_at_a_race_starts_from_the_same_memory() {
    let (read, write) = (send(8, dwords(Read, DATA)), send(8, dwords(Write, DATA)));
    let lines = format!(
        "shl (8|M0) r16.0<1>:d r1.0<8;8,1>:uw 2:w\n{read}add (8|M0) r20.0<1>:d r24.0<8;8,1>:d 1:w
        {write}xor (8|M0) r16.0<1>:d r16.0<8;8,1>:d 4:w\n{read}{END}"
    );
    let mut rig = Rig::new().items(8, 8).data(&[10; 8]);
    rig.launch.checks = Checks::Sanitize;
    let executable = Executable::from_instructions(&rig.info, parse(&lines));
    rig.launch_by(|memory, launch| executable.run(memory, launch)).unwrap().expect_data([11; 8]);
}
