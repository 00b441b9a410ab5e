//! What decodes must encode to the same instructions, and print as text that parses.

#![no_main]

use gen_isa::{Assembly, Code, Compaction, Instruction, Isa, Listing, encode, validate};

/// A compacted word can hold bits that mean nothing, without which it does not compact.
fn decode(isa: Isa, bytes: &[u8]) -> Option<Vec<Instruction>> {
    let mut instructions = Code::decode(isa, bytes).ok()?.into_instructions();
    instructions.iter_mut().for_each(|instruction| instruction.options.compacted = false);
    Some(instructions)
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for isa in Isa::ALL.iter().map(|isa| isa.with_most_registers()) {
        let Some(instructions) = decode(isa, bytes) else { continue };
        validate(isa, &instructions);
        for compaction in [Compaction::AsMarked, Compaction::WherePossible] {
            let again = encode(isa, &instructions, compaction).unwrap();
            assert_eq!(decode(isa, &again).unwrap(), instructions);
        }
        let text = Listing(isa, &instructions).to_string();
        let parsed = Assembly::parse(isa, &text).unwrap();
        assert_eq!(Listing(isa, parsed.instructions()).to_string(), text);
    }
});
