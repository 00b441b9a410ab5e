//! Integer arithmetic.

use crate::rig::Rig;

/// Runs `opcode` on four lanes of dwords of type `ty`.
#[track_caller]
fn binary(opcode: &str, ty: &str, a: [i32; 4], b: [i32; 4]) -> [i32; 4] {
    let line = format!("{opcode} r18.0<1>:{ty} r16.0<4;4,1>:{ty} r17.0<4;4,1>:{ty}");
    Rig::new().set(16, &a).set(17, &b).run(&line).get(18)
}

#[track_caller]
fn unary(opcode: &str, ty: &str, a: [i32; 4]) -> [i32; 4] {
    Rig::new().set(16, &a).run(&format!("{opcode} (4|M0) r18.0<1>:ud r16.0<4;4,1>:{ty}")).get(18)
}

const MIN: i32 = i32::MIN;
const MAX: i32 = i32::MAX;

#[test]
fn sums_wrap_unless_they_saturate() {
    let (a, b) = ([MAX, MIN, -1, 5], [1, -1, 1, -7]);
    assert_eq!(binary("add (4|M0)", "d", a, b), [MIN, MAX, 0, -2]);
    assert_eq!(binary("add (4|M0) (sat)", "d", a, b), [MAX, MIN, 0, -2]);
    assert_eq!(binary("add (4|M0) (sat)", "ud", a, b), [MIN, -1, -1, -2]);
    assert_eq!(binary("avg (4|M0)", "d", a, b), [1 << 30, -(1 << 30), 0, -1]);
}

#[test]
fn results_are_computed_wide_and_then_cut() {
    let state = Rig::new().set(16, &[-1, MAX]).run(
        "add (2|M0) r18.0<1>:q r16.0<2;2,1>:ud r16.0<2;2,1>:ud
        mul (2|M0) r19.0<1>:q r16.0<2;2,1>:d r16.0<2;2,1>:ud
        add (2|M0) r20.0<2>:w r16.0<2;2,1>:d 2:w
        mov (2|M0) (sat)r21.0<4>:b r16.0<2;2,1>:d",
    );
    state.expect(18, [0x1_FFFF_FFFEi64, 0xFFFF_FFFE]);
    state.expect(19, [-0xFFFF_FFFFi64, 0x3FFF_FFFF_0000_0001]);
    state.expect(20, [1i16, 0, 1, 0]);
    state.expect(21, [-1i8, 0, 0, 0, 127]);
}

#[test]
fn a_condition_tests_the_cut_result() {
    let state = Rig::new().set(16, &[MAX, 1, 0xFFFF, -2]).run(
        "add (4|M0) (lt)f0.0 null<1>:d r16.0<4;4,1>:d 1:w
        add (4|M0) (eq)f0.1 null<2>:w r16.0<4;4,1>:d 1:w
        add (4|M0) (ov)f1.0 null<1>:d r16.0<4;4,1>:d 1:w
        (W) mov (1|M0) r17.0<1>:ud f0.0<0;1,0>:ud
        (W) mov (1|M0) r17.1<1>:ud f1.0<0;1,0>:ud",
    );
    state.expect(17, [0b1001u16, 0b0101, 0b0001]);
}

#[test]
fn comparisons_extend_each_source_by_its_own_type() {
    let state = Rig::new().set(16, &[-1, 0, 1, MIN]).run(
        "cmp (4|M0) (gt)f0.0 r17.0<1>:d r16.0<4;4,1>:ud r16.0<4;4,1>:d
        cmp (4|M0) (lt)f0.0 r18.0<1>:d -r16.0<4;4,1>:ud 0:w
        cmp (4|M0) (eq)f0.0 r19.0<1>:d r16.0<4;4,1>:d 0xFFFF:uw",
    );
    state.expect(17, [-1, 0, 0, -1]);
    state.expect(18, [-1, 0, -1, -1]);
    state.expect(19, [0; 4]);
}

#[test]
fn sel_is_a_minimum_a_maximum_or_a_choice_and_leaves_the_flag() {
    let (a, b) = ([1, -1, 7, MIN], [2, 2, 7, MAX]);
    assert_eq!(binary("sel (4|M0) (lt)f0.0", "d", a, b), [1, -1, 7, MIN]);
    assert_eq!(binary("sel (4|M0) (ge)f0.0", "ud", a, b), [2, -1, 7, MIN]);
    let choice = "(W) mov (1|M0) f0.0<1>:uw 5:uw
        sel (4|M0) (lt)f0.0 null<1>:d r16.0<4;4,1>:d 9:w
        (~f0.0) sel (4|M0)";
    assert_eq!(binary(choice, "d", a, b), [2, -1, 7, MIN]);
}

#[test]
fn shift_counts_have_five_bits_or_six_beside_a_quadword() {
    let (a, b) = ([1, -8, -8, 1], [33, 1, 32, 31]);
    assert_eq!(binary("shl (4|M0)", "d", a, b), [2, -16, -8, MIN]);
    assert_eq!(binary("asr (4|M0)", "d", a, b), [0, -4, -8, 0]);
    assert_eq!(binary("shr (4|M0)", "ud", a, b), [0, MAX - 3, -8, 0]);
    let state = Rig::new().set(16, &[0x1234_0000_0000_0003u64]).run(
        "shl (1|M0) r17.0<1>:q r16.0<0;1,0>:d 32:w
        shr (1|M0) r18.0<1>:w r16.0<0;1,0>:uq 48:w",
    );
    state.expect(17, [3u64 << 32]);
    state.expect(18, [0x1234u16]);
}

#[test]
fn negation_is_bitwise_on_logic_and_comes_after_abs_elsewhere() {
    let state = Rig::new().set(16, &[5, -5]).run(
        "and (2|M0) r17.0<1>:d ~r16.0<2;2,1>:d 0xF:w
        mov (2|M0) r18.0<1>:d -(abs)r16.0<2;2,1>:d
        not (2|M0) r19.0<1>:d r16.0<2;2,1>:d",
    );
    state.expect(17, [10, 4]);
    state.expect(18, [-5, -5]);
    state.expect(19, [-6, 4]);
}

#[test]
fn mul_and_mach_give_the_high_product_and_index_the_accumulator_by_lane() {
    let (a, b) = ([-1, 0x1234_5678, MIN, 3], [-1, -0x0FED_CBA9, MIN, 5]);
    for (ty, widen) in [("d", i128::from as fn(i32) -> i128), ("ud", |value| (value as u32).into())]
    {
        let state = Rig::new().set(16, &a).set(17, &b).run(&format!(
            "(W) mul (8|M0) acc0.0<1>:{ty} r16.0<8;8,1>:{ty} r17.0<2;1,0>:uw
            mach (8|M8) r18.0<1>:{ty} r16.0<8;8,1>:{ty} r17.0<8;8,1>:{ty} {{AccWrEn}}
            mov (8|M8) r19.0<1>:ud acc0.0<8;8,1>:ud",
        ));
        let products = [0, 1, 2, 3].map(|lane| widen(a[lane]) * widen(b[lane]));
        state.expect(18, products.map(|product| (product >> 32) as u32));
        state.expect(19, products.map(|product| product as u32));
    }
}

#[test]
fn carries_borrows_and_products_go_through_the_accumulator() {
    let state = Rig::new().set(16, &[-1, 1]).set(17, &[1, 2]).run(
        "addc (8|M0) r18.0<1>:ud r16.0<8;8,1>:ud r17.0<8;8,1>:ud {AccWrEn}
        mov (8|M0) r19.0<1>:ud acc0.0<8;8,1>:ud
        subb (8|M0) r20.0<1>:ud r16.0<8;8,1>:ud r17.0<8;8,1>:ud {AccWrEn}
        mac (8|M0) r21.0<1>:d r17.0<8;8,1>:d 10:w",
    );
    state.expect(18, [0, 3]);
    state.expect(19, [1, 0]);
    state.expect(20, [-2, -1]);
    state.expect(21, [10, 21]);
}

#[test]
fn division_truncates_and_does_not_trap() {
    let (a, b) = ([-7, 7, -7, MIN], [2, -2, 0, -1]);
    assert_eq!(binary("math.iqot (4|M0)", "d", a, b), [-3, -3, MIN, MIN]);
    assert_eq!(binary("math.irem (4|M0)", "d", a, b), [-1, 1, -7, 0]);
    assert_eq!(binary("math.iqot (4|M0)", "ud", a, b), [MAX - 3, 0, -1, 0]);
}

#[test]
fn bits_are_counted_and_found() {
    let a = [0, 1, 0x0F00, -16];
    assert_eq!(unary("lzd", "ud", a), [32, 31, 20, 0]);
    assert_eq!(unary("fbl", "ud", a), [-1, 0, 8, 4]);
    assert_eq!(unary("fbh", "ud", a), [-1, 31, 20, 0]);
    assert_eq!(unary("fbh", "d", a), [-1, 31, 20, 28]);
    assert_eq!(unary("cbit", "ud", a), [0, 1, 4, 28]);
    assert_eq!(unary("bfrev", "ud", a), [0, MIN, 0x00F0_0000, 0x0FFF_FFFF]);
}

#[test]
fn bit_fields_are_extracted_and_inserted() {
    let state = Rig::new().set(16, &[4, 0, 8]).set(17, &[4, 4, 28]).set(18, &[0x7000_00A5; 3]).run(
        "bfe (8|M0) r19.0<1>:ud r16.0<2;1>:ud r17.0<2;1>:ud r18.0<1>:ud
        bfe (8|M0) r20.0<1>:d r16.0<2;1>:d r17.0<2;1>:d r18.0<1>:d
        bfi1 (8|M0) r21.0<1>:ud r16.0<8;8,1>:ud r17.0<8;8,1>:ud
        bfi2 (8|M0) r22.0<1>:ud r21.0<2;1>:ud r17.0<2;1>:ud r18.0<1>:ud",
    );
    state.expect(19, [0xA, 0, 7]);
    state.expect(20, [-6, 0, 7]);
    state.expect(21, [0xF0u32, 0, 0xF000_0000]);
    state.expect(22, [0x7000_0045u32, 0x7000_00A5, 0xC000_00A5]);
}
