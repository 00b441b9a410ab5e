//! What decodes must encode to the same instructions, and print as text that parses.

#![no_main]

use gen_isa::{Assembly, Code, Compaction, Instruction, Isa, Listing, encode, validate};

/// A compacted word can hold bits that mean nothing, without which it does not compact.
fn decode(bytes: &[u8]) -> Option<Vec<Instruction>> {
    let mut instructions = Code::decode(Isa::default(), bytes).ok()?.into_instructions();
    instructions.iter_mut().for_each(|instruction| instruction.options.compacted = false);
    Some(instructions)
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some(instructions) = decode(bytes) else { return };
    validate(Isa::default(), &instructions);
    for compaction in [Compaction::AsMarked, Compaction::WherePossible] {
        let again = encode(Isa::default(), &instructions, compaction).unwrap();
        assert_eq!(decode(&again).unwrap(), instructions);
    }
    let text = Listing(&instructions).to_string();
    assert_eq!(Listing(Assembly::parse(&text).unwrap().instructions()).to_string(), text);
});
