//! Floating-point arithmetic, conversions and the modes of cr0.

use half::f16;

use crate::rig::Rig;

const NAN: f32 = f32::from_bits(0x7FC0_0000);
const TINY: f32 = f32::from_bits(1);
const NEAREST: u32 = 0x4C0;
const UP: u32 = 0x4D0;
const DOWN: u32 = 0x4E0;
const TOWARD_ZERO: u32 = 0x4F0;
const FLUSHING: u32 = 0;
const INFINITY: f32 = f32::INFINITY;

fn in_mode(cr0: u32, lines: &str) -> String {
    format!("(W) mov (1|M0) cr0.0<1>:ud {cr0}:ud\n{lines}")
}

#[test]
fn arithmetic_and_conversions_round_as_cr0_says() {
    let rig = Rig::new()
        .set(16, &[1f32, -1.0])
        .set(17, &[(1 << 24) + 1, -(1 << 24) - 1])
        .set(18, &[1f64, -1.0]);
    let lines = "add (2|M0) r20.0<1>:f r16.0<2;2,1>:f 0x30000000:f
        mov (2|M0) r21.0<1>:f r17.0<2;2,1>:d
        add (2|M0) r22.0<1>:df r18.0<2;2,1>:df r19.0<0;1,0>:df
        mov (2|M0) r23.0<2>:hf r21.0<2;2,1>:f";
    let rig = rig.set(19, &[1e-30f64]);
    let (big, infinity) = ((1 << 24) as f32, f16::INFINITY);
    for (mode, up, down) in [(NEAREST, false, false), (UP, true, false), (DOWN, false, true)] {
        let state = rig.run(&in_mode(mode, lines));
        let pick = |wanted, moved: f32, same: f32| if wanted { moved } else { same };
        state.expect(20, [1f32, -1.0].map(|one| pick(up, one.next_up(), one)));
        state.expect(21, [pick(up, big + 2.0, big), pick(down, -big - 2.0, -big)]);
        state.expect(22, [1f64, -1.0].map(|one| if up { one.next_up() } else { one }));
        let halves =
            [if down { f16::MAX } else { infinity }, if up { f16::MIN } else { -infinity }];
        state.expect(23, halves.map(|half| u32::from(half.to_bits())));
    }
    rig.run(&in_mode(TOWARD_ZERO, lines)).expect(20, [1.0, (-1f32).next_up()]);
}

#[test]
fn denormals_are_flushed_by_arithmetic_but_not_by_moves() {
    let rig = Rig::new().set(16, &[TINY, -TINY, f32::MIN_POSITIVE]);
    let lines = "mul (4|M0) r17.0<1>:f r16.0<4;4,1>:f 0.75:f
        mov (4|M0) r18.0<1>:f r16.0<4;4,1>:f
        cmp (4|M0) (eq)f0.0 r19.0<1>:f r16.0<4;4,1>:f 0.0:f";
    let kept = rig.run(lines);
    kept.expect(17, [TINY, -TINY, f32::MIN_POSITIVE * 0.75]);
    kept.expect(19, [0, 0, 0]);
    let flushed = rig.run(&in_mode(0x440, lines));
    flushed.expect(17, [0f32, -0.0, 0.0]);
    flushed.expect(18, [TINY, -TINY]);
    flushed.expect(19, [-1, -1, 0]);
}

#[test]
fn mad_is_fused_in_every_format() {
    let line =
        |ty| format!("mad (8|M0) r22.0<1>:{ty} -r16.0<2;1>:{ty} r18.0<2;1>:{ty} r18.0<1>:{ty}");
    let epsilon = f32::EPSILON;
    let single = Rig::new().set(16, &[1.0 + 2.0 * epsilon]).set(18, &[1.0 + epsilon]);
    single.run(&line("f")).expect(22, [epsilon * epsilon]);
    let epsilon = f64::EPSILON;
    let double = Rig::new().set(16, &[1.0 + 2.0 * epsilon]).set(18, &[1.0 + epsilon]);
    double.run(&line("df")).expect(22, [epsilon * epsilon]);
    let half = Rig::new().set(16, &[0x3C02u16]).set(18, &[0x3C01u16]);
    half.run(&line("hf")).expect(22, [f16::from_f32(2f32.powi(-20)).to_bits()]);
}

#[test]
fn floats_become_integers_by_truncating_and_clamping() {
    let state = Rig::new().set(16, &[-1.9f32, 3e10, -3e10, NAN]).run(
        "mov (4|M0) r17.0<1>:d r16.0<4;4,1>:f
        mov (4|M0) r18.0<1>:ud r16.0<4;4,1>:f
        mov (4|M0) r19.0<1>:q r16.0<4;4,1>:f
        mov (4|M0) r20.0<2>:w r16.0<4;4,1>:f",
    );
    state.expect(17, [-1, i32::MAX, i32::MIN, 0]);
    state.expect(18, [0, u32::MAX, 0, 0]);
    state.expect(19, [-1, 3e10f32 as i64, -3e10f32 as i64, 0]);
    state.expect(20, [0xFFFF, 0x7FFF, 0x8000, 0]);
}

#[test]
fn nans_fail_every_comparison_but_one_and_lose_in_min_and_max() {
    let state = Rig::new().set(16, &[NAN, 1.0, -0.0, 2.0]).set(17, &[1.0, NAN, 0.0, 1.0]).run(
        "cmp (4|M0) (ge)f0.0 r18.0<1>:f r16.0<4;4,1>:f r17.0<4;4,1>:f
        cmp (4|M0) (ne)f0.0 r19.0<1>:f r16.0<4;4,1>:f r17.0<4;4,1>:f
        cmpn (4|M0) (ge)f0.0 r20.0<1>:f r16.0<4;4,1>:f r17.0<4;4,1>:f
        sel (4|M0) (lt)f0.0 r21.0<1>:f r16.0<4;4,1>:f r17.0<4;4,1>:f
        sel (4|M0) (ge)f0.0 r22.0<1>:f r16.0<4;4,1>:f r17.0<4;4,1>:f
        mov (4|M0) (sat)r23.0<1>:f r16.0<4;4,1>:f
        csel (8|M0) (gt)f0.0 r24.0<1>:f r16.3<0;0>:f r17.0<0;0>:f r16.0<1>:f",
    );
    state.expect(18, [0, 0, -1, -1]);
    state.expect(19, [-1, -1, 0, -1]);
    state.expect(20, [0, -1, -1, -1]);
    state.expect(21, [1f32, 1.0, -0.0, 1.0]);
    state.expect(22, [1f32, 1.0, 0.0, 2.0]);
    state.expect(23, [0f32, 1.0, 0.0, 1.0]);
    state.expect(24, [1f32, 2.0, 1.0, 2.0]);
}

#[test]
fn rounding_opcodes_and_lrp() {
    let result = |opcode| {
        let line = format!("{opcode} (4|M0) r17.0<1>:f r16.0<4;4,1>:f");
        Rig::new().set(16, &[2.5f32, -2.5, 3.5, -0.25]).run(&line)
    };
    result("rndd").expect(17, [2f32, -3.0, 3.0, -1.0]);
    result("rndu").expect(17, [3f32, -2.0, 4.0, -0.0]);
    result("rnde").expect(17, [2f32, -2.0, 4.0, -0.0]);
    result("rndz").expect(17, [2f32, -2.0, 3.0, -0.0]);
    result("frc").expect(17, [0.5f32, 0.5, 0.5, 0.75]);
    let lrp = "lrp (8|M0) r17.0<1>:f r16.0<0;0>:f r16.1<0;0>:f r16.2<0>:f";
    Rig::new().set(16, &[0.25f32, 8.0, 4.0]).run(lrp).expect(17, [5f32]);
}

#[test]
fn math_functions() {
    let result = |function: &str, second: &str| {
        let line = format!("math.{function} (1|M0) r17.0<1>:f r16.0<0;1,0>:f {second}");
        Rig::new().set(16, &[4f32, 0.5]).run(&line).get::<f32, 1>(17)[0]
    };
    let unary =
        ["inv", "sqt", "rsqt", "log", "exp", "sin", "cos"].map(|function| result(function, ""));
    assert_eq!(unary, [0.25, 2.0, 0.5, 2.0, 16.0, -0.756_802_5, -0.653_643_6]);
    assert_eq!(["fdiv", "pow"].map(|function| result(function, "r16.1<0;1,0>:f")), [8.0, 2.0]);
}

#[test]
fn the_macros_give_their_final_answer_and_set_the_early_out() {
    let rig = Rig::new().set(16, &[2f64; 4]).set(17, &[3f64; 4]);
    let lines = "math.invm (4|M0) (eo)f0.0 r18.mme0:df r16.nomme:df r17.nomme:df
        math.rsqtm (4|M4) (eo)f0.0 r19.mme0:df r16.nomme:df
        (W) mov (1|M0) r20.0<1>:uw f0.0<0;1,0>:uw
        madm (4|M0) r21.nomme:df r16.nomme:df r16.nomme:df r17.nomme:df";
    let state = rig.run(lines);
    state.expect(18, [2f64 / 3.0; 4]);
    state.expect(19, [2f64.sqrt(); 4]);
    state.expect(20, [0xFFu16]);
    state.expect(21, [8f64; 4]);
    rig.run(&in_mode(DOWN, lines)).expect(19, [2f64.sqrt().next_down()]);
}

/// The low `count` bits of f0.0 after a line.
fn flags(rig: &Rig, line: &str, count: u32) -> u16 {
    let [flags] = rig.run(&format!("{line}\n(W) mov (1) r31:uw f0.0:uw")).get::<u16, 1>(31);
    flags & ((1 << count) - 1)
}

#[test]
fn a_condition_tests_the_saturated_result() {
    let inputs = [-2f32, 0.0, 0.5, 7.0, NAN];
    let rigs = [
        ("f", Rig::new().set(16, &inputs)),
        ("df", Rig::new().set(16, &inputs.map(f64::from))),
        ("hf", Rig::new().set(16, &inputs.map(|input| f16::from_f32(input).to_bits()))),
    ];
    let expected = [
        ("eq", 0b10011),
        ("ne", 0b01100),
        ("lt", 0),
        ("ge", 0b11111),
        ("le", 0b10011),
        ("un", 0b10000),
    ];
    for (ty, rig) in &rigs {
        for (condition, expected) in expected {
            for (opcode, second) in [("mov", String::new()), ("add", format!("r16:{ty}"))] {
                let line =
                    format!("{opcode} (8) ({condition})f0.0 (sat)r20:{ty} r16:{ty} {second}");
                assert_eq!(flags(rig, &line, 5), expected, "{line}");
            }
        }
    }
    let integers = Rig::new().set(16, &[-1, 0, 256, i32::MAX]);
    for (line, expected) in [
        ("mov (4) (eq)f0.0 (sat)r20<4>:ub r16:d", 0b0011),
        ("add (4) (lt)f0.0 (sat)r20:d r16:d r16:d", 0b0001),
        ("add (4) (ov)f0.0 (sat)r20:d r16:d r16:d", 0b1000),
    ] {
        assert_eq!(flags(&integers, line, 4), expected, "{line}");
    }
}

#[test]
fn no_conversion_flushes_a_denormal() {
    let (least_half, half) = (2f32.powi(-24), 1u16);
    let rig = Rig::new().set(16, &[half]).set(17, &[TINY, least_half]).set(18, &[f64::from(TINY)]);
    let run = |line| rig.run(&in_mode(FLUSHING, line));
    run("mov (1) r20:f r16:hf").expect(20, [least_half]);
    run("mov (1) r20:df r17:f").expect(20, [f64::from(TINY)]);
    run("mov (1) r20:f r18:df").expect(20, [TINY]);
    run("mov (1) r20:hf r17.1:f").expect(20, [half]);
    run("mov (1) (sat)r20:hf r17.1:f").expect(20, [half]);
    // Intel's compiler folds `vload_half` and `vstore_half` into arithmetic on floats.
    run("mul (1) r20:f r16:hf 2.0:f").expect(20, [2.0 * least_half]);
    run("add (1) r20:hf r17.1:f r17.1:f").expect(20, [2 * half]);
    run("sel (1) (ge)f0.0 r20:f r16:hf 0.0:f").expect(20, [least_half]);
    run("add (1) r20:hf r16:hf r16:hf").expect(20, [0u16]);
}

#[test]
fn math_rounds_to_nearest_and_keeps_half_denormals_in_any_mode() {
    let rig = Rig::new().set(16, &[3f32, 2.0, TINY]).set(17, &[1u16, 0xCE00, 0x7800]);
    for mode in [FLUSHING, UP, DOWN, TOWARD_ZERO] {
        let run = |line| rig.run(&in_mode(mode, line));
        run("math.inv (1) r20:f r16:f").expect(20, [1f32 / 3.0]);
        run("math.fdiv (1) r20:f r16.1:f r16:f").expect(20, [2f32 / 3.0]);
        run("math.sqt (2) r20:f r16:f").expect(20, [3f32.sqrt(), 2f32.sqrt()]);
        run("math.sqt (1) r20:hf r17:hf").expect(20, [0x0C00u16]);
        run("math.exp (1) r20:hf r17.1:hf").expect(20, [1u16]);
        run("math.inv (1) r20:hf r17.2:hf").expect(20, [0x0200u16]);
        run("frc (2) r20:f r16:f").expect(20, [0f32, 0.0]);
    }
    rig.run(&in_mode(FLUSHING, "math.sqt (1) r20:f r16.2:f")).expect(20, [0f32]);
}

#[test]
fn sel_takes_src1_beside_a_nan_unless_it_is_a_minimum_or_maximum() {
    let rig = Rig::new().set(16, &[NAN, 1.0, 0.0, 2.0]).set(17, &[1.0, NAN, -0.0, 1.0]);
    for (condition, expected) in [
        ("gt", [1.0, NAN, -0.0, 2.0]),
        ("le", [1.0, NAN, 0.0, 1.0]),
        ("eq", [1.0, NAN, 0.0, 1.0]),
        ("ne", [1.0, NAN, -0.0, 2.0]),
    ] {
        rig.run(&format!("sel (4) ({condition})f0.0 r20:f r16:f r17:f")).expect(20, expected);
    }
}

#[test]
fn pow_has_the_special_values_of_the_manual() {
    let rig = Rig::new().set(16, &[-4.0, 0.25, 1.0, INFINITY, 0.0, -0.0, -INFINITY, NAN]);
    for (exponent, expected) in [
        (INFINITY, [INFINITY, 0.0, NAN, INFINITY, 0.0, 0.0, INFINITY, NAN]),
        (0.0, [1.0, 1.0, 1.0, NAN, NAN, NAN, NAN, NAN]),
        (-INFINITY, [0.0, INFINITY, NAN, 0.0, INFINITY, INFINITY, 0.0, NAN]),
        (-0.5, [0.5, 2.0, 1.0, 0.0, INFINITY, INFINITY, 0.0, NAN]),
        (0.5, [2.0, 0.5, 1.0, INFINITY, 0.0, 0.0, NAN, NAN]),
        (NAN, [NAN; 8]),
    ] {
        let line = format!("math.pow (8) r20:f r16:f {:#x}:f", exponent.to_bits());
        rig.run(&line).expect(20, expected);
    }
}

#[test]
fn the_channel_offset_picks_the_implicit_accumulator() {
    let rig = Rig::new().set(16, &[2f32; 16]).set(18, &[0x4000u16; 16]);
    let floats = "(W) mov (8) acc0:f 100.0:f\n(W) mov (8) acc1:f 1.0:f";
    for (offset, expected) in [(0, 104f32), (8, 5.0), (16, 104.0), (24, 5.0)] {
        let lines = format!("{floats}\n(W) mac (8|M{offset}) r20:f r16:f r16:f");
        rig.run(&lines).expect(20, [expected; 8]);
    }
    let state = rig
        .run(&format!("{floats}\nadd (8|M8) r20:f r16:f r16:f {{AccWrEn}}\nmov (16) r22:f acc0:f"));
    state.expect(22, [100f32; 8]);
    state.expect(23, [4f32; 8]);

    let halves = "(W) mov (16) acc0:hf 100.0:hf\n(W) mov (16) acc1:hf 1.0:hf";
    for (offset, expected) in [(0, 104.0), (16, 5.0)] {
        let lines = format!("{halves}\n(W) mac (16|M{offset}) r20:hf r18:hf r18:hf");
        rig.run(&lines).expect(20, [f16::from_f32(expected).to_bits(); 16]);
    }
    let carry = "addc (8|M8) r20:ud r16:ud 0xFFFFFFFF:ud {AccWrEn}\nmov (8) r21:ud acc0:ud";
    rig.run(carry).expect(21, [1u32; 8]);
}
