//! Messages against their descriptors.

use gen_isa::*;

/// Descriptors that Intel's compiler emits.
#[test]
fn known_descriptors_have_their_meaning_and_lengths() {
    for (extended, descriptor, meaning) in [
        (0x007, 0x0200_0010, "end of thread"),
        (0x003, 0x0200_0004, "barrier"),
        (0x00A, 0x0219_E000, "fence"),
        (0x00C, 0x0240_6001, "untyped read of xyzw, surface 1"),
        (0x08C, 0x0402_5E00, "untyped write of x, surface 0"),
        (0x00C, 0x0220_6CFF, "untyped read of xy, 32-bit address"),
        (0x00C, 0x0864_58FF, "untyped read of xyz, 64-bit address"),
        (0x00C, 0x0424_02FF, "scattered read of 1 x 8 bytes, 64-bit address"),
        (0x00A, 0x0211_0402, "scattered read of 2 x 1 bytes, surface 2"),
        (0x00C, 0x0400_85FE, "atomic Increment of 4 bytes, local memory"),
        (0x00C, 0x0404_85FF, "atomic Increment of 4 bytes, 64-bit address"),
    ] {
        let bits = Descriptors { descriptor, extended };
        let message = bits.message().unwrap();
        assert_eq!(message.to_string(), meaning);
        let is_split = bits.second_payload_length() > 0;
        assert_eq!(
            if is_split { message.split_descriptors() } else { message.descriptors() },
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
                let bits = Descriptors { descriptor: control << 8 | index, extended };
                let Ok(message) = bits.message() else { continue };
                let lengths = message.lengths();
                if lengths.data.max(lengths.response) > 8 {
                    continue;
                }
                let (whole, split) =
                    (message.descriptors().unwrap(), message.split_descriptors().unwrap());
                assert_eq!((whole.message(), split.message()), (Ok(message), Ok(message)));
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
        let message = Message::Scratch { access, offset, registers: 2, dword_masked: true };
        let send = Send::new(message, None, Grf(0), Some(Grf(4))).unwrap();
        Instruction::new(Opcode::Sends, Channels::first(16), Operands::Send(send))
    };
    let code = [(Access::Write, 10), (Access::Write, 11), (Access::Read, 20)].map(scratch);
    assert_eq!(spill_bytes(&code), 3 * GRF_BYTES);
}

#[test]
fn an_unsupported_message_is_named() {
    let error = Descriptors { descriptor: 0x028D_8000, extended: 0x102 }.message().unwrap_err();
    assert_eq!(
        error.to_string(),
        "a sampler message is not supported (descriptors 0x102 0x028D8000)"
    );
}

#[test]
fn a_message_that_the_hardware_lacks_is_refused() {
    let (access, surface, lanes) = (Access::Write, Surface::Local, Lanes::Sixteen);
    let operation = AtomicOperation::Add;
    for message in [
        Message::Untyped { access, surface, lanes, components: 0 },
        Message::Untyped { access, surface: Surface::Bound(254), lanes, components: 1 },
        Message::Scattered { access, surface, lanes, element_bytes: 8, count: 1 },
        Message::Scattered { access, surface, lanes, element_bytes: 1, count: 3 },
        Message::Atomic {
            operation,
            surface: Surface::Stateless64,
            lanes,
            bytes: 4,
            returns: true,
        },
        Message::Block { access, surface, size: BlockSize::LowHalf, dword_aligned: true },
        Message::Scratch { access, offset: 4096, registers: 1, dword_masked: false },
    ] {
        assert_eq!(message.descriptors(), Err(MessageError::Unrepresentable(message)));
    }
}
