//! The generations with a software scoreboard, and words of their machine code.

use gen_isa::{Assembly, Code, Instruction, Isa};
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

const COMPACTED: u128 = 1 << 29;

/// Each with its largest register file, so that every register decodes.
pub fn isas() -> impl Iterator<Item = Isa> {
    Isa::ALL.iter().filter(|isa| isa.has_software_scoreboard()).map(|isa| isa.with_most_registers())
}

/// The lines of `xe_forms.asm` that a generation has.
pub fn forms(isa: Isa) -> String {
    let has = |line: &&str| {
        line.split_once("//").is_none_or(|(_, devices)| devices.contains(isa.device()))
    };
    include_str!("../data/xe_forms.asm").lines().filter(has).flat_map(|line| [line, "\n"]).collect()
}

pub fn assemble(isa: Isa, text: &str) -> Result<Vec<u8>, String> {
    Assembly::parse(isa, text)
        .and_then(|assembly| assembly.encode())
        .map_err(|error| error.to_string())
}

/// The bytes of each instruction.
pub fn words<'a>(code: &Code, bytes: &'a [u8]) -> Vec<&'a [u8]> {
    code.addresses().windows(2).map(|range| &bytes[range[0] as usize..range[1] as usize]).collect()
}

/// Those that decode, of `count` words: forms with a few bits flipped, and wholly random words.
pub fn random_words(isa: Isa, seed: u64, count: usize) -> Vec<(Vec<u8>, Instruction)> {
    let bytes = assemble(isa, &forms(isa)).unwrap();
    let forms = words(&Code::decode(isa, &bytes).unwrap(), &bytes);
    let mut rng = SmallRng::seed_from_u64(seed);
    let word = |_| {
        let word = match rng.random_range(0..4) {
            0 => (rng.random::<u128>() | COMPACTED).to_le_bytes()[..8].to_vec(),
            // With half of the bits set, nearly every word would have a reserved code.
            1 => {
                let sparse = rng.random::<u128>() & rng.random::<u128>() & !COMPACTED;
                (sparse | rng.random_range(0..128)).to_le_bytes().to_vec()
            }
            _ => {
                let mut word = forms[rng.random_range(0..forms.len())].to_vec();
                for _ in 0..rng.random_range(1..6) {
                    let byte = rng.random_range(0..word.len());
                    word[byte] ^= 1 << rng.random_range(0..8);
                }
                word
            }
        };
        let code = Code::decode(isa, &word).ok()?;
        let [instruction] = code.instructions() else { return None };
        Some((words(&code, &word)[0].to_vec(), instruction.clone()))
    };
    (0..count).filter_map(word).collect()
}
