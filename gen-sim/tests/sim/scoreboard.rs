//! Each rule of the software scoreboard: code that breaks it is reported, and its mended twin is not.

use gen_isa::{Generation, Isa, SimdWidth};
use gen_sim::{Executable, FaultKind, Lateness, RunError};

use crate::rig::{Rig, info_on, parse_on};

const LP: Isa = Isa::new(Generation::XeLp);
const HPG: Isa = Isa::new(Generation::XeHpg);
const XE2: Isa = Isa::new(Generation::Xe2);

/// A load into r20 and a store from it, in local memory at the addresses in r16.
const LOAD: &str = "send.slm (8|M0) r20 r16 null:0 0x0 0x02100500";
const STORE: &str = "send.slm (8|M0) null r16 r20:1 0x0 0x02000504";

fn mov(to: &str, from: &str, ty: &str) -> String {
    format!("mov (8|M0) {to}<1>:{ty} {from}<1;1,0>:{ty}")
}

/// What the checker says of some lines, which start with nothing in flight.
fn verdict(isa: Isa, lines: &[&str]) -> Option<String> {
    let (all, end) = match isa {
        LP => ("@1", "send.ts (1|M0) null r127 null"),
        _ => ("A@1", "send.gtwy (1|M0) null r127 null:0"),
    };
    let text = format!(
        "(W) mov (8|M0) r16.0<1>:ud 0:ud\nsync.nop null {{{all}}}\n{}\n(W) {end} 0x0 0x02000010 {{EOT}}",
        lines.join("\n")
    );
    let executable =
        Executable::from_instructions(&info_on(isa, SimdWidth::Simd16), parse_on(isa, &text));
    let mut rig = Rig::on(isa);
    rig.launch.checks_waits = true;
    match rig.launch_by(|memory, launch| executable.run(memory, launch)) {
        Ok(_) => None,
        Err(RunError::Fault(fault)) if matches!(fault.kind, FaultKind::MissingWait(_)) => {
            Some(fault.kind.to_string())
        }
        Err(other) => panic!("{other}"),
    }
}

/// The last line needs `wait`, and no more is needed.
#[track_caller]
fn needs(isa: Isa, lines: &[&str], wait: &str, words: &str) {
    let said = verdict(isa, lines).expect("it is reported");
    assert!(said.contains(words) && said.ends_with(&format!("it needs {{{wait}}}")), "{said}");
    let (last, before) = lines.split_last().unwrap();
    assert_eq!(
        verdict(isa, &[before, &[&format!("sync.nop null {{{wait}}}"), last]].concat()),
        None
    );
}

#[test]
fn a_read_waits_for_a_write_in_any_pipe() {
    let (write, other, read) =
        (mov("r20.0", "r16.0", "d"), mov("r22.0", "r16.0", "f"), mov("r24.0", "r20.0", "d"));
    needs(
        LP,
        &[&write, &other, &read],
        "@2",
        "r20 is read while instruction 2 may still be writing it",
    );
    needs(HPG, &[&write, &other, &read], "I@1", "integer pipe");
    assert!(verdict(HPG, &[&write, &format!("{read} {{F@1}}")]).is_some());
    assert!(verdict(HPG, &[&write, &format!("{read} {{I@2}}")]).is_some());
    assert_eq!(verdict(HPG, &[&write, &format!("{read} {{@1}}")]), None);
    needs(XE2, &["math.inv (8|M0) r20.0<1>:f r16.0<1;1,0>:f", &read], "M@1", "math pipe");
}

#[test]
fn an_instruction_has_left_its_pipe_once_ten_have_followed() {
    let (write, filler, read) =
        (mov("r20.0", "r16.0", "d"), mov("r22.0", "r16.0", "d"), mov("r24.0", "r20.0", "d"));
    let apart = |count| [vec![&*write], vec![&*filler; count], vec![&*read]].concat();
    needs(HPG, &apart(9), "I@7", "r20");
    assert_eq!(verdict(HPG, &apart(10)), None);
}

#[test]
fn a_jump_empties_the_pipes_but_frees_no_token() {
    let (write, read) = (mov("r20.0", "r16.0", "d"), mov("r24.0", "r20.0", "d"));
    assert_eq!(verdict(HPG, &[&write, "(W) jmpi ON\nnop\nON:", &read]), None);
    needs(HPG, &[&write, "(W) jmpi ON\nON:", &read], "I@2", "r20");
    needs(HPG, &[&format!("{LOAD} {{$3}}"), "(W) jmpi ON\nnop\nON:", &read], "$3.dst", "r20");
}

#[test]
fn only_other_pipes_wait_to_overwrite() {
    let (write, read) = (mov("r20.0", "r16.0", "d"), mov("r22.0", "r20.0", "d"));
    assert_eq!(verdict(HPG, &[&read, &write, &write]), None);
    needs(
        HPG,
        &[&write, &mov("r20.0", "r16.0", "f")],
        "I@1",
        "is written while instruction 2 may still be writing",
    );
    needs(HPG, &[&read, &mov("r20.0", "r16.0", "f")], "I@1", "may still be reading");
    needs(HPG, &[&read, &format!("{LOAD} {{$1}}")], "I@1", "may still be reading");
    // The two halves of a register are apart.
    assert_eq!(verdict(XE2, &[&write, &mov("r20.8", "r16.0", "f")]), None);
}

#[test]
fn a_token_covers_a_response_or_only_a_payload() {
    let (load, store) = (format!("{LOAD} {{$3}}"), format!("{STORE} {{$3}}"));
    let (read, write) = (mov("r24.0", "r20.0", "d"), mov("r20.0", "r16.0", "d"));
    needs(HPG, &[&load, &read], "$3.dst", "out of order");
    needs(HPG, &[&load, "sync.allrd null", &write], "$3.dst", "writing");
    needs(HPG, &[&store, &write], "$3.src", "reading");
    for wait in
        ["sync.allwr null", "sync.allwr 0x8", "send.slm (8|M0) r26 r16 null:0 0x0 0x02100500 {$3}"]
    {
        assert_eq!(verdict(HPG, &[&load, wait, &read]), None, "{wait}");
    }
    assert!(verdict(HPG, &[&load, "sync.allwr 0x4", &read]).is_some());
    assert!(verdict(HPG, &[LOAD, "sync.allwr null", &read]).unwrap().contains("no token"));
}

#[test]
fn the_other_arm_of_a_branch_waits_only_for_the_lanes_that_it_reads() {
    let (odd, load) = ("(W) mov (1|M0) f0.0<1>:uw 0xAA:uw", format!("(~f0.0) {LOAD} {{$1}}"));
    let own = format!("(f0.0) {}", mov("r24.0", "r20.0", "d"));
    assert_eq!(verdict(HPG, &[odd, &load, &own]), None);
    let first = "(f0.0) mov (8|M0) r24.0<1>:d r20.0<0;1,0>:d";
    needs(HPG, &[odd, &load, first], "$1.dst", "r20 is read");
}

#[test]
fn the_start_of_a_product_waits_only_for_the_channels_that_finish_it() {
    // The thread has no channels from 16 on.
    let lines = |finish: &str| {
        let start = "(W) mul (8|M16) acc0.0<1>:d r20.0<1;1,0>:d r16.0<2;1,0>:uw";
        verdict(HPG, &[&format!("{LOAD} {{$1}}"), start, finish])
    };
    let finish = "mach (8|M16) r24.0<1>:d r22.0<1;1,0>:d r16.0<1;1,0>:d";
    assert_eq!(lines(finish), None);
    assert!(lines(&format!("(W) {finish}")).unwrap().contains("r20 is read"));
    assert!(lines("(W) mov (8|M16) r24.0<1>:d acc0.0<1;1,0>:d").unwrap().contains("r20 is read"));
}

#[test]
fn a_unit_reads_its_payloads_in_order() {
    let (first, write) =
        (format!("{STORE} {{$1}}"), format!("{} {{$2.src}}", mov("r20.0", "r18.0", "d")));
    assert_eq!(verdict(HPG, &[&first, &format!("{STORE} {{$2}}"), &write]), None);
    assert!(
        verdict(
            HPG,
            &[&first, "send.ugm (8|M0) r26 r16 null:0 0x01000000 0x62100500 {$2}", &write]
        )
        .is_some()
    );
}

#[test]
fn an_indirect_operand_counts_where_it_points_if_its_value_is_used() {
    let lines = |address: &str, user: &str| {
        let point = format!("(W) mov (1|M0) a0.0<1>:uw {address}:uw");
        let fetch = "(W) mov (1|M0) r24.0<1>:d r[a0.0]<0;1,0>:d";
        let user = format!("{user} r26.0<1>:d r24.0<0;1,0>:d {{I@1}}");
        verdict(HPG, &[&point, &mov("r20.0", "r16.0", "f"), fetch, &user])
    };
    assert!(lines("644", "mov (8|M0)").unwrap().contains("r20 is read"));
    assert_eq!(lines("672", "mov (8|M0)"), None);
    // The thread has no such channels.
    assert_eq!(lines("644", "mov (8|M24)"), None);
}

#[test]
fn flags_and_accumulators_wait_only_for_other_pipes_and_cr0_for_all() {
    let compare =
        |ty| format!("cmp (8|M0) (eq)f1.0 null<1>:{ty} r16.0<1;1,0>:{ty} r17.0<1;1,0>:{ty}");
    assert_eq!(
        verdict(HPG, &[&compare("d"), &format!("(f1.0) {}", mov("r20.0", "r16.0", "f"))]),
        None
    );
    needs(HPG, &[&compare("d"), &compare("f")], "I@1", "f1.0 is written");
    needs(
        HPG,
        &[&mov("r20.0", "acc0.0", "f"), &mov("acc0.0", "r16.0", "d")],
        "F@1",
        "acc0 is written",
    );
    let (round, add) = (
        "(W) or (1|M0) cr0.0<1>:ud r16.0<0;1,0>:ud 0x30:uw",
        "add (8|M0) r20.0<1>:f r16.0<1;1,0>:f 1.0:f",
    );
    needs(HPG, &[round, add], "I@1", "cr0 is read");
    needs(HPG, &[add, round], "F@1", "cr0 is written");
}

#[test]
fn a_chain_of_dpas_shares_the_token_of_its_last() {
    let chain = [
        "dpas.8x1 (8|M0) r40:d null:d r24:b r32.0:b {Atomic}",
        "dpas.8x1 (8|M0) r41:d null:d r24:b r33.0:b {$5}",
    ];
    let read = mov("r20.0", "r40.0", "d");
    assert!(verdict(HPG, &[chain[0], chain[1], &read]).is_some());
    assert_eq!(verdict(HPG, &[chain[0], chain[1], &format!("{read} {{$5.dst}}")]), None);
}

#[test]
fn a_late_load_shows_a_missing_wait_in_the_results() {
    for (wait, expected) in [("{$1.dst}", 7), ("", 0)] {
        let mut rig = Rig::on(HPG).data(&[7u32]);
        rig.launch.lateness = Some(Lateness { pipe: None, reads_late: false });
        let code = parse_on(
            HPG,
            &format!(
                "(W) mov (1|M0) r16.0<1>:ud 0:ud
                (W) mov (1|M0) r20.0<1>:ud 0:ud
                (W) send.ugm (1|M0) r20 r16 null:0 0x01000000 0x62100500 {{A@1,$1}}
                (W) mov (1|M0) r21.0<1>:ud r20.0<0;1,0>:ud {wait}
                (W) send.ugm (1|M0) null r16 r21:1 0x01000000 0x62000504 {{A@1,$2}}
                (W) send.gtwy (1|M0) null r127 null:0 0x0 0x02000010 {{EOT}}"
            ),
        );
        let executable = Executable::from_instructions(&rig.info, code);
        rig.launch_by(|memory, launch| executable.run(memory, launch))
            .unwrap()
            .expect_data([expected]);
    }
}
