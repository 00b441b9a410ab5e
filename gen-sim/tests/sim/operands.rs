//! Regions, immediates, indirect addressing and Align16.

use crate::rig::Rig;

fn counting() -> Rig {
    Rig::new().set(16, &std::array::from_fn::<i32, 16, _>(|index| index as i32))
}

#[test]
fn regions_have_rows_and_strides() {
    let state = counting().run(
        "mov (8|M0) r20.0<1>:d r16.1<4;2,1>:d
        mov (8|M0) r21.0<1>:d r16.2<0;4,1>:d
        mov (4|M0) r22.1<2>:d r17.0<2;1,0>:d",
    );
    state.expect(20, [1, 2, 5, 6, 9, 10, 13, 14]);
    state.expect(21, [2, 3, 4, 5, 2, 3, 4, 5]);
    state.expect(22, [0, 8, 0, 10, 0, 12, 0, 14]);
}

#[test]
fn every_lane_reads_before_any_writes() {
    counting()
        .run("mov (8|M0) r16.1<1>:d r16.0<8;8,1>:d")
        .expect(16, [0, 0, 1, 2, 3, 4, 5, 6, 7, 9]);
}

#[test]
fn vector_immediates() {
    let state = Rig::new().run(
        "mov (8|M0) r16.0<1>:w 0xF8543210:v
        mov (8|M0) r17.0<1>:w 0xF8543210:uv
        mov (4|M0) r18.0<1>:ud 0xC080400:uv
        mov (4|M0) r19.0<1>:f 0x7FB83080:vf",
    );
    state.expect(16, [0i16, 1, 2, 3, 4, 5, -8, -1]);
    state.expect(17, [0i16, 1, 2, 3, 4, 5, 8, 15]);
    state.expect(18, [0, 4, 8, 12]);
    state.expect(19, [-0f32, 1.0, -1.5, 31.0]);
}

#[test]
fn indirect_operands_take_addresses_from_a0() {
    let state = counting().set(18, &[540u16, 512, 572, 0xFFFF]).items(3, 3).run(
        "(W) mov (4|M0) a0.0<1>:uw r18.0<4;4,1>:uw
        mov (4|M0) r20.0<1>:d r[a0.0]<1,0>:d
        mov (4|M0) r21.0<1>:d r[a0.1,8]<4;4,1>:d
        mov (4|M0) r[a0.1,192]<2>:d 7:w
        smov (4|M0) r[a0.1,224]<1>:d r17.0<4;4,1>:d 0x5:ud",
    );
    state.expect(20, [7, 0, 15, 0]);
    state.expect(21, [2, 3, 4, 0]);
    state.expect(22, [7, 0, 7, 0, 7, 0, 0]);
    state.expect(23, [8, 0, 10, 0]);
}

#[test]
fn a_scalar_mad_writes_one_element_of_its_group() {
    let single = Rig::new().set(16, &[1f32, 2.0, 3.0]);
    let line = "(W) mad (1|M0) r17.6<1>:f r16.0<0;0>:f r16.1<0;0>:f r16.2<0>:f";
    single.run(line).expect(17, [0f32, 0.0, 0.0, 0.0, 0.0, 0.0, 7.0, 0.0]);
    let double = Rig::new().set(16, &[1f64, 2.0, 3.0]);
    let line = "(W) mad (1|M0) r17.1<1>:df r16.0<0;0>:df r16.1<0;0>:df r16.2<0>:df";
    double.run(line).expect(17, [0f64, 7.0, 0.0, 0.0]);
}

#[test]
fn code_that_was_never_encoded_has_the_registers_and_flags_that_it_names() {
    let state = counting().run(
        "mov (8|M0) r5000.0<1>:d r16.0<8;8,1>:d
        cmp (8|M0) (gt)f300.1 null<1>:d r5000.0<8;8,1>:d 5:w
        (f300.1) mov (8|M0) r20.0<1>:d r5000.0<8;8,1>:d",
    );
    state.expect(20, [0, 0, 0, 0, 0, 0, 6, 7]);
}
