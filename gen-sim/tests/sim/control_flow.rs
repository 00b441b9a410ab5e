//! Branches, execution masks and predicates.

use gen_sim::FaultKind;

use crate::rig::Rig;

/// Runs `lines` on eight work-items with their ids in r16, and returns r17 and `r18.0`.
#[track_caller]
fn run(lines: &str) -> ([i32; 8], i32) {
    let state = Rig::new().items(8, 8).set(16, &[0, 1, 2, 3, 4, 5, 6, 7]).run(lines);
    (state.get(17), state.get::<i32, 1>(18)[0])
}

/// Counts how often the thread passes, whichever channels are active.
const COUNT: &str = "(W) add (1|M0) r18.0<1>:d r18.0<0;1,0>:d 1:w";

fn add(amount: i32) -> String {
    format!("add (8|M0) r17.0<1>:d r17.0<8;8,1>:d {amount}:w")
}

fn test(condition: &str, register: u32, value: i32) -> String {
    format!("cmp (8|M0) ({condition})f0.0 null<1>:d r{register}.0<8;8,1>:d {value}:w")
}

#[test]
fn if_and_else_split_the_channels_and_skip_an_empty_side() {
    let split_at = |limit| {
        run(&format!(
            "{}
            (f0.0) if (16|M0) ELSE END
                {}
                {COUNT}
            else (16|M0) END END
            ELSE:
                {}
                {COUNT}
            END:
            endif (16|M0) AFTER
            AFTER:
            {}",
            test("lt", 16, limit),
            add(1),
            add(2),
            add(10),
        ))
    };
    assert_eq!(split_at(3), ([11, 11, 11, 12, 12, 12, 12, 12], 2));
    assert_eq!(split_at(0), ([12; 8], 1));
    assert_eq!(split_at(8), ([11; 8], 1));
}

#[test]
fn a_narrow_if_leaves_other_channels_alone() {
    let lines = format!(
        "{}
        (f0.0) if (4|M4) END END
            {COUNT}
        END:
        endif (4|M4) FAR
        {}
        FAR:",
        test("lt", 16, 4),
        add(1),
    );
    assert_eq!(run(&lines), ([1; 8], 0));
}

#[test]
fn while_loops_until_every_channel_has_left() {
    let lines = format!(
        "LOOP:
            {}
            {COUNT}
            cmp (8|M0) (ge)f0.0 null<1>:d r17.0<8;8,1>:d r16.0<8;8,1>:d
        (~f0.0) while (16|M0) LOOP
        {}",
        add(1),
        add(10),
    );
    assert_eq!(run(&lines), ([11, 11, 12, 13, 14, 15, 16, 17], 7));
}

#[test]
fn break_leaves_the_loop_and_cont_skips_to_its_end() {
    let lines = format!(
        "LOOP:
            add (8|M0) r16.0<1>:d r16.0<8;8,1>:d -1:w
            {}
            (f0.0) break (16|M0) WHILE WHILE
            and (8|M0) (ne)f0.0 null<1>:d r16.0<8;8,1>:d 1:w
            (f0.0) cont (16|M0) WHILE WHILE
            {}
        WHILE:
        while (16|M0) LOOP
        {}",
        test("lt", 16, 0),
        add(1),
        add(10),
    );
    assert_eq!(run(&lines).0, [10, 11, 11, 12, 12, 13, 13, 14]);
}

#[test]
fn halt_parks_channels_until_its_target() {
    let lines = format!(
        "{}\n(f0.0) halt (16|M0) END END\n{}\nEND:\n{}",
        test("ge", 16, 2),
        add(1),
        add(10)
    );
    assert_eq!(run(&lines).0, [11, 11, 10, 10, 10, 10, 10, 10]);
}

#[test]
fn a_forward_goto_is_taken_by_the_channels_that_fail() {
    let lines = format!(
        "{}
        (f0.0) goto (16|M0) NEAR FAR
        {}
        (f0.0) goto (16|M0) NEAR NEAR
        {COUNT}
        NEAR:
        join (16|M0) FAR
        {}
        FAR:
        join (16|M0) FAR
        {}",
        test("lt", 16, 3),
        test("lt", 16, 0),
        add(1),
        add(10),
    );
    assert_eq!(run(&lines), ([11, 11, 11, 10, 10, 10, 10, 10], 0));
}

#[test]
fn a_backward_goto_is_taken_by_the_channels_that_pass() {
    let lines = format!(
        "LOOP:
            {}
            cmp (8|M0) (lt)f0.0 null<1>:d r17.0<8;8,1>:d r16.0<8;8,1>:d
        (f0.0) goto.b (16|M0) END LOOP
        END:
        join (16|M0) END",
        add(2),
    );
    assert_eq!(run(&lines).0, [2, 2, 2, 4, 4, 6, 6, 8]);
}

#[test]
fn an_outermost_join_with_no_channel_is_a_fault() {
    let fault =
        Rig::new().fault("(f0.0) goto (16|M0) JOIN FAR\nJOIN:\njoin (16|M0) JOIN\nnop\nFAR:");
    assert!(matches!(fault.kind, FaultKind::IllegalInstruction(_)), "{fault}");
}

#[test]
fn jmpi_tests_one_flag_bit() {
    let lines = format!(
        "LOOP:
            {COUNT}
            (W) cmp (1|M0) (lt)f1.1 null<1>:d r18.0<0;1,0>:d 5:w
        (W&f1.1) jmpi LOOP
        (W) jmpi END
        {}
        END:",
        add(1),
    );
    assert_eq!(run(&lines), ([0; 8], 5));
}

#[test]
fn jmpi_takes_a_distance_from_a_register() {
    let lines =
        format!("(W) mov (1|M0) r19.0<1>:d 16:w\n(W) jmpi r19.0<0;1,0>:d\n{}\n{}", add(1), add(10));
    assert_eq!(run(&lines).0, [10; 8]);
}

#[test]
fn channels_that_return_early_wait_for_the_rest() {
    let lines = format!(
        "{}
        (f0.0) call (16|M0) r40.0<1> FUNCTION
        {}
        {COUNT}
        (W) jmpi END
        FUNCTION:
            {}
            {}
            (f0.0) ret (16|M0) r40.0
            {}
            ret (16|M0) r40.0
        END:",
        test("lt", 16, 6),
        add(100),
        add(1),
        test("lt", 16, 2),
        add(10),
    );
    assert_eq!(run(&lines), ([101, 101, 111, 111, 111, 111, 100, 100], 1));
}

#[test]
fn a_function_that_calls_itself_leaves_its_callers_channels_waiting() {
    // Channel n goes n + 1 calls deep, and adds 1 on its way in and 100 on its way out. The links are on a
    // stack in r40 to r41.
    let lines = format!(
        "(W) mov (8|M0) r30.0<1>:w 0x76543210:v
        (W) mov (1|M0) a0.0<1>:uw 1280:uw
        call (8|M0) r42.0<1> FUNCTION
        (W) jmpi END
        FUNCTION:
            (W) mov (2|M0) r[a0.0]<1>:ud r42.0<2;2,1>:ud
            (W) add (1|M0) a0.0<1>:uw a0.0<0;1,0>:uw 8:uw
            {}
            add (8|M0) (ge)f0.0 r30.0<1>:w r30.0<8;8,1>:w -1:w
            (f0.0) if (8|M0) DONE DONE
                call (8|M0) r42.0<1> FUNCTION
            DONE:
            endif (8|M0) AFTER
            AFTER:
            {}
            (W) add (1|M0) a0.0<1>:uw a0.0<0;1,0>:uw -8:w
            (W) mov (2|M0) r42.0<1>:ud r[a0.0]<2;2,1>:ud
            ret (8|M0) r42.0
        END:",
        add(1),
        add(100),
    );
    assert_eq!(run(&lines).0, [101, 202, 303, 404, 505, 606, 707, 808]);
}

#[test]
fn only_no_mask_runs_undispatched_channels() {
    let state =
        Rig::new().items(3, 3).run("mov (8|M0) r16.0<1>:d 1:w\n(W) mov (8|M0) r17.0<1>:d 1:w");
    state.expect(16, [1, 1, 1, 0, 0, 0, 0, 0]);
    state.expect(17, [1; 8]);
}

#[test]
fn the_channel_offset_moves_flags_and_masks_but_not_operands() {
    let state = Rig::new().items(12, 12).run(
        "(W) mov (1|M0) f0.0<1>:ud 0x0000F500:ud
        (f0.0) mov (8|M8) r16.0<1>:d 1:w
        (W) cmp (8|M16) (eq)f0.0 null<1>:d r16.0<8;8,1>:d 1:w
        (W) mov (1|M0) r17.0<1>:uw f0.1<0;1,0>:uw",
    );
    state.expect(16, [1, 0, 1, 0, 0, 0, 0, 0]);
    state.expect(17, [0b101u16]);
}

#[test]
fn any_and_all_predicates_look_at_groups_of_flag_bits() {
    let enabled = |predicate: &str| {
        let lines = format!(
            "(W) mov (1|M0) f0.0<1>:ud 0x4F:ud
            (W) mov (1|M0) f1.0<1>:ud 0x81:ud
            ({predicate}) {}",
            add(1),
        );
        run(&lines).0
    };
    assert_eq!(enabled("f0.0.any2h"), [1, 1, 1, 1, 0, 0, 1, 1]);
    assert_eq!(enabled("f0.0.all4h"), [1, 1, 1, 1, 0, 0, 0, 0]);
    assert_eq!(enabled("~f0.0.all8h"), [1; 8]);
    assert_eq!(enabled("f0.0.anyv"), [1, 1, 1, 1, 0, 0, 1, 1]);
    assert_eq!(enabled("f0.0.allv"), [1, 0, 0, 0, 0, 0, 0, 0]);
}
