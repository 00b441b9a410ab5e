//! Machine code and assembly text, against each other and against `iga64`.

use std::process::Command;

use gen_isa::*;
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

const GEN9: Isa = Isa::new(gen_isa::Generation::Gen9);
const FORMS: &str = include_str!("data/forms.asm");

fn assemble(text: &str) -> Result<Vec<u8>, String> {
    Assembly::parse(GEN9, text)
        .and_then(|assembly| assembly.encode())
        .map_err(|error| error.to_string())
}

fn decode(bytes: &[u8]) -> Code {
    Code::decode(GEN9, bytes).unwrap()
}

#[test]
fn every_form_has_its_bits_and_its_text() {
    let bytes = assemble(FORMS).unwrap();
    let code = decode(&bytes);
    assert_eq!(code.instructions(), Assembly::parse(GEN9, FORMS).unwrap().instructions());
    insta::assert_snapshot!("listing", code);
    insta::assert_snapshot!("bits", words_of(&bytes));
}

/// A line for each instruction, with its bits as one number.
fn words_of(bytes: &[u8]) -> String {
    let code = decode(bytes);
    let words = code.addresses().windows(2).zip(code.instructions()).map(|(range, instruction)| {
        let word = bytes[range[0] as usize..range[1] as usize].iter().rev();
        let word: String = word.map(|byte| format!("{byte:02x}")).collect();
        format!("{word:>32} {}\n", instruction.opcode.name())
    });
    words.collect()
}

/// The instructions that decode after a few bits of one of the forms are flipped.
fn mutants() -> impl Iterator<Item = Instruction> {
    let bytes = assemble(FORMS).unwrap();
    let addresses = decode(&bytes).addresses().to_vec();
    let mut rng = SmallRng::seed_from_u64(9);
    (0..60_000).filter_map(move |_| {
        let index = rng.random_range(1..addresses.len());
        let mut word = bytes[addresses[index - 1] as usize..addresses[index] as usize].to_vec();
        for _ in 0..rng.random_range(1..6) {
            let byte = rng.random_range(0..word.len());
            word[byte] ^= 1 << rng.random_range(0..8);
        }
        let mut instructions = Code::decode(GEN9, &word).ok()?.into_instructions();
        instructions.pop().filter(|_| instructions.is_empty())
    })
}

#[test]
fn what_decodes_encodes_to_the_same_instruction() {
    let mut count = 0;
    for mut instruction in mutants() {
        // A compacted word can hold bits that mean nothing, without which it does not compact.
        instruction.options.compacted = false;
        let original = [instruction];
        for compaction in [Compaction::AsMarked, Compaction::WherePossible] {
            let bytes = encode(GEN9, &original, compaction);
            let bytes = bytes.unwrap_or_else(|error| panic!("{}: {error}", original[0]));
            let mut again = decode(&bytes).into_instructions();
            again[0].options.compacted = false;
            assert_eq!(again, original);
        }
        count += 1;
    }
    assert!(count > 20_000, "only {count} mutants decode");
}

#[test]
fn what_prints_parses_to_the_same_instruction() {
    for instruction in mutants() {
        let mut original = [instruction];
        let text = Listing(GEN9, &original).to_string();
        let parsed = Assembly::parse(GEN9, &text).unwrap_or_else(|error| panic!("{text}{error}"));
        assert_eq!(Listing(GEN9, parsed.instructions()).to_string(), text);

        // Text leaves out an unused flag, and the regions of `wait` and of jumps.
        let [instruction] = &mut original;
        if instruction.predicate.is_none() && instruction.condition.is_none() {
            instruction.flag = Flag(0);
        }
        if instruction.opcode.pipe() != Pipe::Branch {
            assert_eq!(parsed.instructions(), original, "{text}");
        }
    }
}

#[test]
fn compaction_moves_branch_targets() {
    let text = "top: add (8) r2.0<1>:d r3.0<8;8,1>:d 1:d\nadd (8) r2.0<1>:d r3.0<8;8,1>:d 4096:d\n\
                (W) jmpi out\nwhile (8) top\nout:";
    let assembly = Assembly::parse(GEN9, text).unwrap();
    let code = decode(&encode(GEN9, assembly.instructions(), Compaction::WherePossible).unwrap());
    assert_eq!(code.addresses(), [0, 8, 24, 40, 56]);
    assert_eq!(code.instructions()[1..], assembly.instructions()[1..]);
    assert_eq!((code.label_at(24), code.label_at(32)), (Some(Label(2)), None));
    assert_eq!(code.line(Label(2)), "(W) jmpi L56");
}

#[test]
fn registers_beyond_the_hardware_print_but_do_not_encode() {
    let text = "(f9.1) add (8|M0) r4000.0<1>:d r300.1<0;1,0>:d f7.0<0;1,0>:uw";
    assert_eq!(Assembly::parse(GEN9, text).unwrap().instructions()[0].to_string(), text);
    assert_eq!(assemble(text).unwrap_err(), "1:1: the destination's register cannot be encoded");
}

#[test]
fn text_as_people_save_it_assembles_like_clean_text() {
    let saved =
        format!("\u{feff}/* two\nlines */{}", FORMS.replace(' ', "\t").replace('\n', " // é\r\n"));
    assert_eq!(assemble(saved.trim_end()), Ok(assemble(FORMS).unwrap()));
    assert_eq!(assemble(&FORMS.replace('\n', "\r")), assemble(FORMS));
}

#[test]
fn a_header_reads_the_same_among_comments() {
    let clean =
        KernelInfo::from_header(GEN9, "//! kernel k(global int *p)\n//! simd 16\n").unwrap();
    let saved = "\u{feff}/*\r\n//! simd 8\r\n*/\r\n\t//! kernel\tk(global int *p) /* out */\r\n\
                 nop //! simd 32\r//! simd 16 // wide";
    assert_eq!(KernelInfo::from_header(GEN9, saved), Ok(clean));
}

#[test]
fn errors_in_a_header_give_their_place() {
    for (text, expected) in [
        ("//! kernel ()", "1:5: a kernel's name is one word"),
        ("//! kernel void k()", "1:5: a kernel's name is one word"),
        ("//! simd 8\n  //! simd 8", "2:7: `simd` is given twice"),
        ("//! kernel k()", "1:1: a kernel needs a line `//! simd 8|16|32`"),
    ] {
        assert_eq!(KernelInfo::from_header(GEN9, text).unwrap_err().to_string(), expected);
    }
}

#[test]
fn errors_in_text_give_their_place() {
    for (text, expected) in [
        ("nop\n  rol (8) r1:d r2:d 1:d", "2:3: expected a Gen9 opcode, found `rol`"),
        ("/* é */ mov (8) r1:d", "1:21: expected a register, found the end of the line"),
        ("mov (8) r1.8:d 0:d", "1:9: the subregister lies past the end of the register"),
        ("mov (8) r1:w 32768:w", "1:14: `32768` is not a value of type :w"),
        ("mov (8) r1:f 1e39:f", "1:14: `1e39` is not a value of type :f"),
        ("mov (8) r1:w 1:w 2:w", "1:18: expected the end of the line, found `2:w`"),
        ("and (8) r1:w -r2:w 1:w", "1:14: `and` takes `~`, not `-`"),
        (
            "(f0.0) cmp (8) (eq)f1.0 null:d r1:d 0:d",
            "1:20: the predicate and the condition must name the same flag",
        ),
        ("nop {Compact}", "1:6: expected an option or `}`, found `Compact}`"),
        ("nop\n mov (8) r1:d 99999:d {Compacted}", "2:2: it has no compacted form"),
        ("mov (3) r1:d 0:d", "1:1: the execution size cannot be encoded"),
        ("wait (4) r1.1:w", "1:1: the operand of `wait` cannot be encoded"),
        ("a:\na:", "2:1: label `a` is defined twice"),
        ("while (8) b", "1:11: label `b` is not defined"),
        ("while (8) 8", "1:11: no instruction starts 8 bytes from here"),
        ("nop /* nop", "1:5: this comment never ends"),
    ] {
        assert_eq!(assemble(text).unwrap_err(), expected);
    }
}

#[test]
fn errors_in_code_give_their_address() {
    let error = |bytes: &[u8]| Code::decode(GEN9, bytes).unwrap_err().to_string();
    let mut bytes = assemble("nop\nwhile (8) 0").unwrap();
    assert_eq!(error(&bytes[..27]), "instruction at byte 0x10: the code ends inside it");
    bytes[28] = 4;
    assert_eq!(
        error(&bytes),
        "instruction at byte 0x10: it branches to byte 20, where no instruction starts"
    );
    assert!(error(&vec![0; 65 << 20]).contains("more than 64 MiB"));
    bytes[0] = 0x7F;
    assert_eq!(
        error(&bytes),
        "instruction at byte 0x0: 0x7f is reserved or unsupported as the opcode"
    );
}

#[test]
fn damaged_code_and_text_never_panic() {
    let bytes = assemble(FORMS).unwrap();
    let mut rng = SmallRng::seed_from_u64(3);
    let mut decoded = 0;
    for _ in 0..3000 {
        let mut bytes = bytes.clone();
        let index = rng.random_range(0..bytes.len());
        bytes[index] = rng.random();
        if let Ok(code) = Code::decode(GEN9, &bytes) {
            let is_legal = validate(GEN9, code.instructions()).is_empty();
            assert!(encode(GEN9, code.instructions(), Compaction::AsMarked).is_ok() || !is_legal);
            decoded += 1;
        }
    }
    assert!(decoded > 1000);

    let noise =
        ["0", "1", "9", "32", "255", "4294967295", "-", ".", "<", ">", ";", "(", ":", "é", " ", ""];
    let lines: Vec<_> = FORMS.lines().collect();
    let mut parsed = 0;
    for _ in 0..100_000 {
        let mut line = lines[rng.random_range(0..lines.len())].to_owned();
        let index = rng.random_range(0..line.len());
        line.replace_range(index..=index, noise[rng.random_range(0..noise.len())]);
        if let Ok(assembly) = Assembly::parse(GEN9, &line) {
            let is_legal = validate(GEN9, assembly.instructions()).is_empty();
            assert!(assembly.encode().is_ok() || !is_legal, "{line}");
            assert!(!Listing(GEN9, assembly.instructions()).to_string().is_empty());
            parsed += 1;
        }
    }
    assert!(parsed > 5000);
}

/// Compares listings, apart from spacing, comments and which places have a label.
#[track_caller]
fn assert_same_lines(ours: &str, theirs: &str) {
    let lines = |text: &str| -> Vec<String> {
        let code = text.lines().filter_map(|line| line.split("//").next());
        let code = code.filter(|line| !line.ends_with(':'));
        code.map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
    };
    let (ours, theirs) = (lines(ours), lines(theirs));
    let differences: Vec<_> = ours.iter().zip(&theirs).filter(|(a, b)| a != b).collect();
    assert!(differences.is_empty() && ours.len() == theirs.len(), "{differences:#?}");
}

fn iga64(arguments: &[&str], input: &[u8]) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("in"), input).unwrap();
    let mut command = Command::new("iga64");
    command.current_dir(&folder).args(arguments).args(["-p=9", "in", "-o", "out"]);
    let output = command.output().expect("iga64, from the package libigc-tools");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    std::fs::read(folder.path().join("out")).unwrap()
}

#[test]
#[ignore = "needs iga64"]
fn iga64_gives_every_form_the_same_bits_and_text() {
    let bytes = assemble(FORMS).unwrap();
    let listing = decode(&bytes).to_string();
    assert_same_lines(&words_of(&bytes), &words_of(&iga64(&["-a"], listing.as_bytes())));

    let text = |options: &[&str]| String::from_utf8(iga64(options, &bytes)).unwrap();
    assert_same_lines(&listing, &text(&["-d"]));
    for options in [&["-d"][..], &["-d", "-n"], &["-d", "-Xprint-pc", "-Xprint-bits"]] {
        assert_eq!(assemble(&text(options)).as_ref(), Ok(&bytes), "{options:?}");
    }
}

#[test]
#[ignore = "needs iga64"]
fn iga64_reads_and_prints_every_immediate_as_we_do() {
    let mut rng = SmallRng::seed_from_u64(4);
    let mut text = String::new();
    for (ty, size) in
        [("w", 16), ("hf", 16), ("d", 32), ("f", 32), ("q", 64), ("uq", 64), ("df", 64)]
    {
        let sign = 1_u64 << (size - 1);
        let edges = [0, 1, sign - 1, sign, sign + 1, sign | (sign - 1)];
        // Few significant bits, so that floats are often short in decimal.
        let random = (0..500).map(|_| {
            let dropped = rng.random_range(0..size);
            rng.random::<u64>() >> (64 - size) >> dropped << dropped
        });
        for bits in edges.into_iter().chain(random) {
            text += &format!("mov (4) r2<1>:{ty} {bits:#X}:{ty}\n");
        }
    }
    let bytes = assemble(&text).unwrap();
    let listing = decode(&bytes).to_string();
    let theirs = iga64(&["-a"], listing.as_bytes());
    assert_same_lines(&decode(&theirs).to_string(), &listing);
    assert_same_lines(&listing, &String::from_utf8(iga64(&["-d"], &bytes)).unwrap());
}
