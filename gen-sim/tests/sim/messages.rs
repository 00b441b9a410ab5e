//! Loads, stores and atomics.

use gen_isa::Access::{Read, Write};
use gen_isa::{AtomicOperation, Message, Surface};

use crate::data_port;
use crate::rig::Rig;

pub const DATA: Surface = Surface::Bound(1);
/// Turns the offsets in r16 into 64-bit addresses of the buffer.
pub const TO_ADDRESSES: &str = "(W) add (8|M0) r16.0<1>:q r16.0<8;8,1>:d r8.0<0;1,0>:q";
/// Turns the offsets in r16 into addresses in scratch memory.
pub const TO_SCRATCH: &str = "(W) and (1|M0) r40.0<1>:ud r0.5<0;1,0>:ud 0xFFFFFC00:ud
    (W) add (8|M0) r16.0<1>:ud r16.0<8;8,1>:ud r40.0<0;1,0>:ud";

/// A send with its addresses or header in r16, its data in r20 and its response in r24.
pub fn send(size: u32, message: Message) -> String {
    let bits = message.split_descriptors(gen_isa::Isa::default()).unwrap();
    format!("sends ({size}|M0) r24 r16 r20 {:#X} {:#X}\n", bits.extended, bits.descriptor)
}

pub fn dwords(access: gen_isa::Access, surface: Surface) -> Message {
    data_port::untyped(access, surface, 8, 1)
}

fn counting() -> Rig {
    Rig::new().data(&std::array::from_fn::<u32, 64, _>(|index| index as u32))
}

#[test]
fn untyped_components_are_packed_in_blocks() {
    let message = |access| data_port::untyped(access, DATA, 8, 0b1010);
    let state = counting().set(16, &[16, 0]).run(&send(2, message(Read)));
    state.expect(24, [5, 1, 0]);
    state.expect(25, [7, 3, 0]);
    let rig = counting().set(16, &[16, 0]).set(20, &[50, 10]).set(21, &[70, 30]);
    rig.run(&send(2, message(Write))).expect_data([0, 10, 2, 30, 4, 50, 6, 70, 8]);
}

#[test]
fn disabled_lanes_touch_neither_memory_nor_their_response() {
    let rig = counting().set(16, &[4, -1, 8, 9999]).set(24, &[-1; 8]);
    let lines = format!("(W) mov (1|M0) f0.0<1>:uw 5:uw\n(f0.0) {}", send(8, dwords(Read, DATA)));
    rig.run(&lines).expect(24, [1, -1, 2, -1]);
}

#[test]
fn byte_scattered_messages_need_no_alignment_and_leave_upper_bytes_undefined() {
    let message = |access| data_port::scattered(access, DATA, 8, 1, 2);
    let mut rig =
        Rig::new().data(&[1u8, 2, 3, 4, 5, 6]).set(16, &[1, 4]).set(20, &[0x0A0B_0C0D, -1]);
    rig.run(&send(2, message(Write))).expect_data([1u8, 0x0D, 0x0C, 4, 0xFF, 0xFF]);
    rig.run(&send(2, message(Read))).expect(24, [0xCDCD_0302_u32, 0xCDCD_0605]);
    rig.launch.garbage_seed = Some(1);
    let [low, high] = rig.run(&send(2, message(Read))).get::<u16, 2>(24);
    assert!(low == 0x0302 && high != 0xCDCD, "{low:#x} {high:#x}");
}

#[test]
fn a64_scattered_quadwords_go_element_by_element() {
    let (surface, lanes) = (Surface::Stateless64, 8);
    let message = data_port::scattered(Read, surface, lanes, 8, 2);
    let state = counting().set(16, &[16, 0]).run(&format!("{TO_ADDRESSES}\n{}", send(2, message)));
    state.expect(24, [4, 5, 0, 1]);
    state.expect(26, [6, 7, 2, 3]);
}

#[test]
fn every_surface_keeps_what_is_stored() {
    let tagged = "or (8|M0) r16.0<1>:ud r16.0<8;8,1>:ud 0x10000000:ud";
    let surfaces = [
        (DATA, ""),
        (Surface::Local, tagged),
        (Surface::Stateless32, TO_SCRATCH),
        (Surface::Stateless64, TO_ADDRESSES),
    ];
    for (surface, prepare) in surfaces {
        let lines = format!(
            "{prepare}\n{}{}",
            send(4, dwords(Write, surface)),
            send(4, dwords(Read, surface))
        );
        Rig::new()
            .set(16, &[12, 0, 252, 12])
            .set(20, &[1, 2, 3, 4])
            .run(&lines)
            .expect(24, [4, 2, 3, 4]);
    }
}

#[test]
fn atomics_return_the_old_value_and_lanes_take_turns() {
    use AtomicOperation::*;
    let cases = [
        (And, [6, 4], 4),
        (Or, [6, -1], -1),
        (Xor, [6, -5], -3),
        (Exchange, [6, -3], 6),
        (Increment, [6, 7], 8),
        (Decrement, [6, 5], 4),
        (PreDecrement, [5, 4], 4),
        (Add, [6, 3], 9),
        (Subtract, [6, 9], 3),
        (ReverseSubtract, [6, -9], 15),
        (SignedMax, [6, 6], 6),
        (SignedMin, [6, -3], -3),
        (UnsignedMax, [6, -3], -3),
        (UnsignedMin, [6, 6], 6),
        (CompareExchange, [6, 6], 22),
    ];
    for (operation, returned, left) in cases {
        let message = |surface, bytes| data_port::atomic(operation, surface, 8, bytes, true);
        let state = Rig::new()
            .data(&[6])
            .set(20, &[-3, 6])
            .set(21, &[11, 22])
            .run(&send(2, message(DATA, 4)));
        state.expect(24, returned);
        state.expect_data([left]);

        let rig = Rig::new().data(&[6i64]).set(20, &[-3i64, 6]).set(22, &[11i64, 22]);
        let state =
            rig.run(&format!("{TO_ADDRESSES}\n{}", send(2, message(Surface::Stateless64, 8))));
        state.expect(24, returned.map(i64::from));
        state.expect_data([i64::from(left)]);
    }
}

#[test]
fn block_reads_fill_their_half_and_may_run_past_the_end() {
    let read = |size| send(1, data_port::block(Read, DATA, size, true));
    let rig = counting().set(24, &[-1; 8]);
    rig.set(16, &[0, 0, 4]).run(&read(16..32)).expect(24, [-1, -1, -1, -1, 1, 2, 3, 4]);
    let rig = counting().set(24, &[-1; 8]);
    rig.set(16, &[0, 0, 248])
        .run(&(read(0..32) + "mov (2|M0) r24.2<1>:d 7:w\nmov (4|M0) r24.4<1>:d 7:w"))
        .expect(24, [62, 63, 7, 7, 7, 7, 7, 7]);
}

#[test]
fn only_a_read_may_run_into_the_padding_of_the_last_dword() {
    let rig = Rig::new().data(&[1u8, 2, 3, 4, 5, 6, 7]).set(16, &[4]);
    let read = send(1, dwords(Read, DATA));
    rig.run(&format!("{read}shl (1|M0) r24.0<1>:d r24.0<0;1,0>:d 8:w")).expect(24, [0x0706_0500]);
    rig.fault(&read);
    rig.fault(&send(1, dwords(Write, DATA)));
    let byte = data_port::scattered(Read, DATA, 8, 1, 1);
    rig.set(16, &[7]).fault(&send(1, byte));
}

#[test]
fn a_masked_spill_writes_only_the_enabled_dwords() {
    let scratch = |access, dword_masked| send(8, data_port::scratch(access, 3, 1, dword_masked));
    let lines = format!(
        "(W) mov (8|M0) r16.0<1>:ud r0.0<8;8,1>:ud
        (W) {}
        (W) mov (8|M0) r20.0<1>:d 2:w
        {}
        (W) {}",
        scratch(Write, false),
        scratch(Write, true),
        scratch(Read, false),
    );
    let state = Rig::new().items(3, 3).set(20, &[1; 8]).run(&lines);
    state.expect(24, [2, 2, 2, 1, 1, 1, 1, 1]);
    assert_eq!(state.statistics.scratch_messages, 3);
}

#[test]
fn only_a_fill_that_starts_inside_may_run_past_the_end_of_scratch() {
    let block = |access, offset, registers| {
        let message = data_port::scratch(access, offset, registers, false);
        format!("(W) mov (8|M0) r16.0<1>:ud r0.0<8;8,1>:ud\n(W) {}\n", send(8, message))
    };
    let (rig, last) = (Rig::new().set(20, &[1; 8]).set(25, &[-1; 8]), 15);
    let merged = block(Write, last, 1) + &block(Read, last, 2);
    rig.run(&format!("{merged}mov (8|M0) r25.0<1>:d 0:w")).expect(24, [1; 8]);
    rig.fault(&merged);
    rig.fault(&block(Write, last, 2));
    rig.fault(&block(Read, last + 1, 1));
}

#[test]
fn the_descriptor_can_come_from_a0() {
    let lines = "(W) mov (1|M0) a0.0<1>:ud 0x02106E01:ud\nsend (8|M0) r24 r16 0xC a0.0";
    counting().set(16, &[8, 4]).run(lines).expect(24, [2, 1]);
}

#[test]
fn a_block_write_leaves_the_dwords_of_disabled_channels() {
    let rig = counting().set(16, &[0; 8]).set(20, &[-1; 16]);
    let write = |size| {
        let message = data_port::block(Write, DATA, size, false);
        rig.run(&format!("(W) mov (1|M0) f0.0<1>:uw 0x25:uw\n(f0.0) {}", send(8, message)))
    };
    write(0..16).expect_data([-1, 1, -1, 3, 4, 5]);
    write(16..32).expect_data([0, -1, 2, 3, 4, 5]);
    write(0..64).expect_data([-1, 1, -1, 3, 4, -1, 6, 7, -1, 9, -1, 11]);
}
