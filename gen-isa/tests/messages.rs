//! Messages against their descriptors.

#[path = "common/data_port.rs"]
mod data_port;

use gen_isa::*;

const GEN9: Isa = Isa::new(Generation::Gen9);

/// Descriptors that Intel's compiler emits.
#[test]
fn known_descriptors_have_their_meaning_and_lengths() {
    for (extended, descriptor, meaning) in [
        (0x007, 0x0200_0010, "end of thread"),
        (0x003, 0x0200_0004, "barrier"),
        (0x00A, 0x0219_E000, "fence"),
        (0x00C, 0x0240_6001, "read of 4 x 4 bytes, surface 1"),
        (0x08C, 0x0402_5E00, "write of 4 bytes, surface 0"),
        (0x00C, 0x0220_6CFF, "read of 2 x 4 bytes, 32-bit address"),
        (0x00C, 0x0220_6AFF, "read of xz, 32-bit address"),
        (0x00C, 0x0864_58FF, "read of 3 x 4 bytes, 64-bit address"),
        (0x00C, 0x0424_02FF, "read of 8 bytes, 64-bit address"),
        (0x00A, 0x0211_0402, "read of 2 bytes, surface 2"),
        (0x00C, 0x0400_85FE, "atomic Increment of 4 bytes, local memory"),
        (0x00C, 0x0404_85FF, "atomic Increment of 4 bytes, 64-bit address"),
    ] {
        let bits = Descriptors { descriptor, extended, route: None };
        let message = bits.message(GEN9, 16).unwrap();
        assert_eq!(message.to_string(), meaning);
        let is_split = bits.second_payload_length() > 0;
        assert_eq!(
            if is_split { message.split_descriptors(GEN9) } else { message.descriptors(GEN9) },
            Ok(bits)
        );
    }
}

#[test]
fn every_message_that_decodes_encodes() {
    let mut count = 0;
    for extended in 0..16 {
        for control in 0..1 << 11 {
            for index in [0, 4, 254, 255] {
                let bits = Descriptors { descriptor: control << 8 | index, extended, route: None };
                let Ok(message) = bits.message(GEN9, 16) else { continue };
                let lengths = message.lengths(GEN9);
                // Only other compilers make these.
                let is_only_read = matches!(message, Message::Image(_))
                    || message.memory_op().is_some_and(|op| op.lane_form.counts_elements);
                if is_only_read || lengths.data.max(lengths.response) > 8 {
                    continue;
                }
                let (whole, split) =
                    (message.descriptors(GEN9).unwrap(), message.split_descriptors(GEN9).unwrap());
                assert_eq!(
                    (whole.message(GEN9, 16), split.message(GEN9, 16)),
                    (Ok(message), Ok(message))
                );
                assert_eq!(whole.payload_length(), lengths.address + lengths.data);
                assert_eq!(
                    (split.payload_length(), split.second_payload_length()),
                    (lengths.address, lengths.data)
                );
                count += 1;
            }
        }
    }
    assert!(count > 5000);
}

#[test]
fn spills_are_counted_once_a_slot() {
    let scratch = |(access, offset)| {
        let message = data_port::scratch(access, offset, 2, true);
        let send = Send::new(GEN9, message, None, Grf(0), Some(Grf(4))).unwrap();
        Instruction::new(Opcode::Sends, Channels::first(16), Operands::Send(send))
    };
    let code = [(Access::Write, 10), (Access::Write, 11), (Access::Read, 20)].map(scratch);
    assert_eq!(spill_bytes(GEN9, &code), 3 * 32);
}

#[test]
fn an_unsupported_message_is_named() {
    let error = Descriptors { descriptor: 0x028C_8000, extended: 0x102, route: None }
        .message(GEN9, 16)
        .unwrap_err();
    assert_eq!(
        error.to_string(),
        "a sampler message that gathers is not supported (descriptors 0x102 0x028C8000)"
    );
}

#[test]
fn a_message_that_the_hardware_lacks_is_refused() {
    let (access, surface, lanes) = (Access::Write, Surface::Local, 16);
    let operation = AtomicOperation::Add;
    for message in [
        data_port::untyped(access, surface, lanes, 0),
        data_port::untyped(access, Surface::Bound(254), lanes, 1),
        data_port::scattered(access, surface, lanes, 8, 1),
        data_port::scattered(access, surface, lanes, 1, 3),
        data_port::atomic(operation, Surface::Stateless64, lanes, 4, true),
        data_port::block(access, surface, 0..16, true),
        data_port::scratch(access, 4096, 1, false),
    ] {
        assert_eq!(message.descriptors(GEN9), Err(MessageError::Unrepresentable(message)));
    }
}
