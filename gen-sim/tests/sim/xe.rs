//! What the Xe generations add, against values that follow from Intel's descriptions.

use gen_isa::{Generation, Isa};
use gen_sim::{FaultKind, Space};

use crate::rig::Rig;

const LP: Isa = Isa::new(Generation::XeLp);
const HPG: Isa = Isa::new(Generation::XeHpg);
const XE2: Isa = Isa::new(Generation::Xe2);

#[test]
fn three_integers_are_added_multiplied_and_combined() {
    let state = Rig::on(HPG)
        .set(16, &[0b1100i32, i32::MAX])
        .set(17, &[0b1010i32, 1])
        .set(18, &[0b0110i32, -1])
        .run(
            "add3 (2|M0) r20.0<1>:d r16.0<1;0>:d -r17.0<1;0>:d r18.0<1>:d
        add3 (2|M0) (sat)r21.0<1>:d r16.0<1;0>:d r17.0<1;0>:d -r18.0<1>:d
        mad (2|M0) r22.0<1>:d r16.0<1;0>:d r17.0<1;0>:d r18.0<2>:w
        bfn.(s0&s1|s2) (1|M0) r23.0<1>:ud r16.0<0;0>:ud r17.0<0;0>:ud r18.0<0>:ud
        bfn.0x02 (1|M0) r23.1<1>:ud r16.0<0;0>:ud r17.0<0;0>:ud 0:uw",
        );
    state.expect(20, [8, i32::MAX - 2]);
    state.expect(21, [16, i32::MAX]);
    state.expect(22, [72, i32::MAX - 1]);
    state.expect(23, [0b1110u32, 0b0100]);
}

#[test]
fn a_rotation_is_as_wide_as_its_source() {
    let state = Rig::on(LP).set(16, &[0x8000_8001u32]).run(
        "rol (1|M0) r20.0<1>:ud r16.0<0;1,0>:ud 33:uw
        ror (1|M0) r20.1<1>:ud r16.0<0;1,0>:ud 4:uw
        rol (1|M0) r21.0<1>:uw r16.0<0;1,0>:uw 17:uw
        ror (1|M0) r21.1<1>:uw r16.0<0;1,0>:uw 0:uw",
    );
    state.expect(20, [0x0001_0003u32, 0x1800_0800]);
    state.expect(21, [3u16, 0x8001]);
}

#[test]
fn the_bytes_of_a_dot_product_are_signed_as_their_dwords_are() {
    let rig = Rig::on(LP)
        .set(16, &[1000, i32::MAX])
        .set(17, &[1u8, 2, 3, 0xFF])
        .set(18, &[10u8, 10, 10, 2]);
    let state = rig.run(
        "dp4a (1|M0) r20.0<1>:d r16.0<0;0>:d r17.0<0;0>:d r18.0<0>:d
        dp4a (1|M0) r20.1<1>:d r16.0<0;0>:d r17.0<0;0>:ud r18.0<0>:d
        dp4a (1|M0) (sat)r20.2<1>:d r16.1<0;0>:d r17.0<0;0>:d r18.0<0>:d",
    );
    state.expect(20, [1058, 1570, i32::MAX]);
}

#[test]
fn each_generation_spells_the_halves_of_a_product_in_its_own_way() {
    let (a, b) = (0x1234_5678u32, 0x9ABC_DEF0u32);
    let product = u64::from(a) * u64::from(b);
    for (isa, low, high) in
        [(LP, "mach", "{AccWrEn}"), (HPG, "mach", "{AccWrEn}"), (XE2, "macl", "")]
    {
        let start = "mul (1|M0) acc0.0<1>:ud r16.0<0;1,0>:ud r16.2<0;1,0>:uw";
        let sources = "r16.0<0;1,0>:ud r16.1<0;1,0>:ud";
        let state = Rig::on(isa).set(16, &[a, b]).run(&format!(
            "{start}\n{low} (1|M0) r20.0<1>:ud {sources}\n{start}\nmach (1|M0) r21.0<1>:ud {sources} {high}"
        ));
        state.expect(20, [product as u32]);
        state.expect(21, [(product >> 32) as u32]);
    }
}

#[test]
fn a_forward_goto_takes_the_channels_that_pass() {
    let state = Rig::on(LP).run(
        "(W) mov (1|M0) f0.0<1>:uw 5:uw
        (f0.0) goto (16|M0) SKIPPED SKIPPED
        mov (4|M0) r20.0<1>:d 1:d
        SKIPPED:
        join (16|M0) AFTER
        AFTER:",
    );
    state.expect(20, [0, 1, 0, 1]);
}

#[test]
fn accumulators_of_different_types_keep_apart() {
    let state = Rig::on(XE2).items(32, 32).run(
        "(W) mov (32|M0) acc0.0<1>:w 7:w
        (W) mov (16|M0) acc1.0<1>:f 1.5:f
        (W) mov (32|M0) acc2.0<1>:d -3:d
        (W) mov (32|M0) r20.0<1>:w acc0.0<1;1,0>:w
        (W) mov (16|M0) r21.0<1>:f acc1.0<1;1,0>:f
        (W) mov (16|M0) r22.0<1>:d acc3.0<1;1,0>:d",
    );
    state.expect(20, [7i16; 32]);
    state.expect(21, [1.5f32; 16]);
    state.expect(22, [-3i32; 16]);
}

#[test]
fn a_bfloat_is_the_high_half_of_a_float_rounded_to_even() {
    let floats = [0x3F80_8000u32, 0x3F81_8000, 0x3F80_8001, 0x7F7F_FFFF, 0x7F80_0001, 0x0001_0000];
    let state = Rig::on(HPG).set(16, &floats).run(
        "mov (8|M0) r20.0<1>:bf r16.0<1;1,0>:f
        mov (8|M0) r21.0<1>:f -r20.0<1;1,0>:bf
        mul (1|M0) r22.0<1>:bf r20.1<0;1,0>:bf 3.0:f",
    );
    state.expect(20, [0x3F80u16, 0x3F82, 0x3F81, 0x7F80, 0x7FC0, 0x0001]);
    state.expect(21, [0xBF80_0000u32, 0xBF82_0000]);
    state.expect(22, [0x4043u16]);
}

#[test]
fn dpas_multiplies_rows_by_columns_that_are_packed_into_dwords() {
    let left = |row: usize, k: usize| (row * 37 + k * 11) as i8;
    let right = |k: usize, column: usize| (k * 7 + column * 50) as u8;
    let packed: Vec<u8> = (0..256).map(|at| right(at / 32 * 4 + at % 4, at / 4 % 8)).collect();
    let rows: Vec<i8> = (0..64).map(|at| left(at / 32, at % 32)).collect();
    let state = Rig::on(HPG)
        .set(16, &packed)
        .set(24, &rows)
        .set(26, &[5i32; 16])
        .run("dpas.8x2 (8|M0) r28:d r26:d r16:ub r24.0:b");
    let element = |at: usize| {
        (0..32).map(|k| i32::from(left(at / 8, k)) * i32::from(right(k, at % 8))).sum::<i32>() + 5
    };
    state.expect::<i32, 16>(28, std::array::from_fn(element));
}

#[test]
fn dpas_takes_nibbles_and_bfloats() {
    // Each column has -1 and then 2, and the row has 3 and then 15.
    let state = Rig::on(HPG)
        .set(16, &[0x2Fu32; 8])
        .set(24, &[0xF3u8])
        .run("dpas.8x1 (8|M0) r28:d null:d r16:s4 r24.0:u4");
    state.expect(28, [27i32; 8]);
    let (half, two, three) = (0x3F00u16, 0x4000u16, 0x4040u16);
    let state = Rig::on(XE2)
        .set(23, &[[two, half]; 16])
        .set(24, &[three; 16])
        .set(26, &[0.25f32; 16])
        .run("dpas.8x1 (16|M0) r28:f r26:f r16:bf r24.0:bf");
    state.expect(28, [7.75f32; 16]);
}

#[test]
fn a_load_widens_bytes_with_zeros_and_adds_its_offset() {
    let state = Rig::on(XE2)
        .data(&[0u8, 1, 2, 0xF3, 4, 5, 6, 7])
        .set(16, &[0u32, 2])
        .set(20, &[u32::MAX; 4])
        .run(
            "(W) add (2|M0) r18.0<1>:uq r16.0<1;1,0>:ud r8.0<0;1,0>:uq
        send.ugm (2|M0) r20 r18 null:0 0x3000 0x04100980
        send.ugm (2|M0) r21 r18 null:0 0x1000 0x04100580",
        );
    state.expect(20, [0xF3u32, 5, u32::MAX]);
    state.expect(21, [0x04F3_0201u32, 0x0605_04F3]);
}

#[test]
fn a_bindless_surface_is_the_one_that_a0_names() {
    let store = "send.ugm (1|M0) null r16 r17:1 a0.0 0x22000504 {ExBSO}";
    let rig = || {
        let mut rig = Rig::on(HPG).set(16, &[4u32]).set(17, &[9u32]);
        rig.info.bindings.retain(|binding| binding.argument == 0);
        rig
    };
    let known = "(W) mov (1|M0) a0.0<1>:ud r8.2<0;1,0>:ud";
    rig().run(&format!("{known}\n{store}")).expect_data([0u32, 9]);
    let space = |fault: gen_sim::Fault| match fault.kind {
        FaultKind::OutOfBounds(access) => access.space,
        other => panic!("{other}"),
    };
    assert_eq!(
        space(rig().fault(&format!("(W) mov (1|M0) a0.0<1>:ud 0:ud\n{store}"))),
        Space::NoSurface
    );
    let past_the_end = rig().set(16, &[256u32]).fault(&format!("{known}\n{store}"));
    assert_eq!(space(past_the_end), Space::Argument { index: 1, name: "data".into() });
}

#[test]
fn float_atomics_add_and_prefer_numbers() {
    let state = Rig::on(XE2)
        .data(&[1.5f32, f32::NAN, -0.0])
        .set(17, &[0.25f32; 16])
        .set(18, &[0.0f32; 16])
        .set(19, &[8.0f32; 16])
        .run(
            "(W) mov (16|M0) r16.0<1>:ud 0:ud
        send.ugm (4|M0) r20 r16 r17:1 0x01000000 0x62100513
        send.ugm (1|M0) null r16 r17:1 0x01004000 0x62000515
        send.ugm (1|M0) null r16 r18:2 0x01008000 0x62000517",
        );
    state.expect(20, [1.5f32, 1.75, 2.0, 2.25]);
    state.expect_data([2.5f32, 0.25, 8.0]);
}

/// A matrix of four rows of 32 words, which count up, and the payload for a block at `corner`.
fn matrix(corner: [i32; 2], [width, height, blocks]: [i32; 3]) -> Rig {
    let size = (width - 1) | (height - 1) << 8 | (blocks - 1) << 16;
    let words: Vec<u16> = (0..128).collect();
    Rig::on(XE2)
        .data(&words)
        .set(16, &[0, 0, 63, 3, 63, corner[0], corner[1], size])
        .set(20, &[u32::MAX; 32])
}

const BASE: &str = "(W) mov (1|M0) r16.0<1>:uq r8.0<0;1,0>:uq";

#[test]
fn a_2d_block_is_padded_and_reads_zeros_outside_its_matrix() {
    let load =
        |descriptor: u32| format!("{BASE}\n(W) send.ugm (1|M0) r20 r16 null:0 0x0 {descriptor:#X}");
    let state = matrix([28, 3], [3, 2, 2]).run(&load(0x0220_0203));
    state.expect(20, [124u16, 125, 126, 0, 0, 0, 0, 0, 0]);
    state.expect(21, [127u16, 0, 0, 0]);
    matrix([2, 0], [2, 4, 1]).run(&load(0x0210_0283)).expect(20, [2u16, 34, 3, 35, 66, 98, 67, 99]);
    matrix([0, 1], [2, 2, 1])
        .run(&load(0x0210_8403))
        .expect(20, [32u16, 33, 64, 65, 34, 35, 66, 67]);
}

#[test]
fn a_2d_block_writes_only_inside_its_matrix() {
    let store = format!("{BASE}\n(W) send.ugm (1|M0) null r16 r24:1 0x0 0x02000207");
    let state =
        matrix([-2, -1], [4, 2, 1]).set(24, &[10u16, 11, 12, 13, 14, 15, 16, 17]).run(&store);
    state.expect_data([16u16, 17, 2, 3]);
}

#[test]
fn a_barrier_must_count_the_threads_of_its_group() {
    let barrier = |count: &str| {
        format!(
            "(W) mov (1|M0) r40.2<1>:ud 0:ud
            (W) mov (2|M0) r40.10<1>:ub {count}
            (W) send.gtwy (1|M0) null r40 null:0 0x0 0x02000004
            (W) sync.bar null"
        )
    };
    let rig = Rig::on(HPG).items(48, 48);
    rig.run(&barrier("r0.11<0;1,0>:ub"));
    assert!(
        rig.fault(&barrier("2:uw")).to_string().contains("does not count the work-group's threads")
    );
}

#[test]
fn what_is_not_simulated_is_named() {
    for (line, name) in [
        ("dpasw.8x1 (8|M0) r28:d null:d r16:b r24.0:b", "`dpasw`"),
        ("sync.bar 0x1", "named barrier"),
        ("send.ugm (8|M0) r20 r16 null:0 0x0 0x04100581", "a strided load"),
        ("send.tgm (8|M0) r20 r16 null:0 0x0 0x62100502", "a typed message with a header"),
        ("send.ugm (1|M0) r20 r16 null:0 0x0 0x02100403", "2D block"),
    ] {
        let fault = Rig::on(HPG).fault(line).to_string();
        assert!(fault.contains(name) && fault.contains("not supported"), "{fault}");
    }
}
