//! Machine code and assembly text from Xe-LP on, against each other, and what an `Isa` says of them.

#[path = "common/xe.rs"]
mod xe;

use gen_isa::Generation::{Gen9, Xe2, XeHpg, XeLp};
use gen_isa::*;
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};
use xe::assemble;

fn parse(generation: Generation, line: &str) -> Instruction {
    Assembly::parse(generation.into(), line).unwrap().instructions()[0].clone()
}

/// The command's tests hold these bits against `iga64`.
#[test]
fn every_form_has_its_bits_and_its_text() {
    for isa in xe::isas() {
        let bytes = assemble(isa, &xe::forms(isa)).unwrap();
        let code = Code::decode(isa, &bytes).unwrap();
        assert_eq!(
            code.instructions(),
            Assembly::parse(isa, &xe::forms(isa)).unwrap().instructions()
        );
        let lines = xe::words(&code, &bytes).into_iter().zip(0..).map(|(word, index)| {
            let word: String = word.iter().rev().map(|byte| format!("{byte:02x}")).collect();
            format!("{word:>32} {}\n", code.line(Label(index)))
        });
        insta::assert_snapshot!(isa.device(), lines.collect::<String>());
    }
}

#[test]
fn what_decodes_comes_back_through_bits_and_through_text() {
    for isa in xe::isas() {
        let words = xe::random_words(isa, 9, 40_000);
        assert!(words.len() > 8_000, "only {} words decode", words.len());
        for (_, mut instruction) in words {
            // A compacted word can hold bits that mean nothing, without which it does not compact.
            instruction.options.compacted = false;
            let original = [instruction];
            for compaction in [Compaction::AsMarked, Compaction::WherePossible] {
                let bytes = encode(isa, &original, compaction);
                let bytes = bytes.unwrap_or_else(|error| panic!("{isa}: {}: {error}", original[0]));
                let mut again = Code::decode(isa, &bytes).unwrap().into_instructions();
                again[0].options.compacted = false;
                assert_eq!(again, original);
            }

            let text = Listing(isa, &original).to_string();
            let parsed =
                Assembly::parse(isa, &text).unwrap_or_else(|error| panic!("{text}{error}"));
            assert_eq!(Listing(isa, parsed.instructions()).to_string(), text);
            // Text leaves out an unused flag, and `.b` where it means nothing.
            let [mut instruction] = original;
            if instruction.predicate.is_none() && instruction.condition.is_none() {
                instruction.flag = Flag(0);
            }
            if !instruction.opcode.form().is_branch() {
                assert_eq!(parsed.instructions(), [instruction], "{text}");
            }
        }
    }
}

#[test]
fn damaged_text_never_panics_and_what_encodes_decodes() {
    let noise =
        ["0", "1", "9", "32", "255", "4294967295", "-", ".", "<", ";", "(", ":", "$", "@", "é", ""];
    let mut rng = SmallRng::seed_from_u64(3);
    for isa in xe::isas() {
        let forms = xe::forms(isa);
        let lines: Vec<_> = forms.lines().filter(|line| !line.is_empty()).collect();
        let mut encoded = 0;
        for _ in 0..60_000 {
            let mut line = lines[rng.random_range(0..lines.len())].to_owned();
            let index = rng.random_range(0..line.len());
            line.replace_range(index..=index, noise[rng.random_range(0..noise.len())]);
            let Ok(assembly) = Assembly::parse(isa, &line) else { continue };
            validate(isa, assembly.instructions());
            assert!(!Listing(isa, assembly.instructions()).to_string().is_empty());
            let Ok(bytes) = assembly.encode() else { continue };
            let code = Code::decode(isa, &bytes).unwrap_or_else(|error| panic!("{line}: {error}"));
            assert_eq!(
                Listing(isa, code.instructions()).to_string(),
                Listing(isa, assembly.instructions()).to_string()
            );
            encoded += 1;
        }
        assert!(encoded > 3000);
    }
}

#[test]
fn what_a_generation_lacks_is_refused_by_name() {
    for (generation, text, expected) in [
        (XeLp, "add3 (8) r1:d r2:d r3:d r4:d", "1:1: expected a Xe-LP opcode, found `add3`"),
        (XeHpg, "math.iqot (8) r1:d r2:d r3:d", "1:6: expected a math function, found `iqot`"),
        (XeLp, "send (8) r1 r2 null 0 0", "1:6: expected `.`, found `(8)`"),
        (XeLp, "send.ugm (8) r1 r2 null 0 0", "1:1: the shared function cannot be encoded"),
        (XeHpg, "send.ugm (8) r1 r2 r3 0 0", "1:1: the second payload's length cannot be encoded"),
        (XeLp, "mov (8) r1:d 0:d {Switch}", "1:1: the option Switch cannot be encoded"),
        (Xe2, "mov (8) r1:d 0:d {AccWrEn}", "1:1: the option AccWrEn cannot be encoded"),
        (Xe2, "mov (4|M4) r1:d 0:d", "1:1: the channel offset cannot be encoded"),
        (Xe2, "add (8) r1:w r2:w r3.1:b", "1:1: the source's subregister cannot be encoded"),
        (XeHpg, "mov (8) r128:d 0:d", "1:1: the destination's register cannot be encoded"),
        (Gen9, "nop {@1}", "1:1: the scoreboard annotation cannot be encoded"),
        (XeLp, "nop {I@1}", "1:1: the scoreboard annotation cannot be encoded"),
        (XeHpg, "nop {@1,$1.src}", "1:1: the scoreboard annotation cannot be encoded"),
        (Xe2, "nop {@8}", "1:1: the scoreboard annotation cannot be encoded"),
        (
            Xe2,
            "nop {$1.src,$2.dst}",
            "1:13: an instruction has room for one distance and one token",
        ),
        (
            Xe2,
            "bfn.(s0&s3) (8) r1:ud r2:ud r3:ud r4:ud",
            "1:9: expected s0, s1, s2, zeros or ones, found `s3)`",
        ),
    ] {
        assert_eq!(assemble(generation.into(), text).unwrap_err(), expected);
    }
}

#[test]
fn reserved_bits_and_codes_are_refused_with_their_address() {
    let (mov, send) = ("mov (8) r1:d r2:d", "send.dc0 (8) r1 r2 r3 a0.2 a0.0");
    for (generation, line, flipped, expected) in [
        (XeLp, mov, 7, "0x1 is reserved or unsupported as the reserved bit 7"),
        (XeLp, mov, 11, "0x8 is reserved or unsupported as the scoreboard annotation"),
        (XeHpg, mov, 63, "0x81 is reserved or unsupported as the destination's register"),
        (Xe2, mov, 127, "0x20 is reserved or unsupported as the reserved bits 127:122"),
        (XeHpg, send, 29, "a compacted form of this opcode is not supported"),
        (XeHpg, send, 35, "more bits beside an extended descriptor in a0 is not supported"),
    ] {
        let mut bytes = assemble(generation.into(), &format!("nop\n{line}")).unwrap();
        bytes[16 + flipped / 8] ^= 1 << (flipped % 8);
        let error = Code::decode(generation.into(), &bytes).unwrap_err();
        assert_eq!(error.to_string(), format!("instruction at byte 0x10: {expected}"));
    }
}

#[test]
fn a_truth_table_can_be_written_as_an_expression() {
    let table =
        |function| parse(Xe2, &format!("bfn.{function} (8) r1:ud r2:ud r3:ud r4:ud")).truth_table;
    assert_eq!(
        ["(s0&s1|~s2)", "(s0^s1&s2)", "(~(s0|s1))", "(ones)"].map(table),
        [0x8F, 0x6A, 0x11, 0xFF]
    );
    let deep = format!("bfn.{}", "(".repeat(100_000));
    assert!(assemble(Xe2.into(), &deep).unwrap_err().contains("nested too deeply"));
}

#[test]
fn the_register_file_decides_the_accumulators_and_tokens() {
    let sizes = |generation: Generation, count| {
        let isa = Isa::new(generation).with_registers(count)?;
        Some([isa.grf_count(), isa.accumulator_count(), isa.token_count()])
    };
    assert_eq!([sizes(Gen9, 128), sizes(XeLp, 96)], [Some([128, 2, 0]), Some([128, 2, 16])]);
    assert_eq!([sizes(XeHpg, 256), sizes(Xe2, 129)], [Some([256, 8, 16]), Some([256, 8, 32])]);
    assert_eq!([sizes(XeLp, 256), sizes(Xe2, 257)], [None; 2]);
}

#[test]
fn an_instruction_runs_in_the_pipe_of_its_result_and_counts_in_that_of_its_sources() {
    use Completion::{InOrder, OutOfOrder, Untracked};
    use InOrderPipe::{Float, Integer, Long, Math};
    for (generation, line, completion, inferred) in [
        (Gen9, "mov (8) r1:f r2:d", Untracked, None),
        (XeLp, "mov (8) r1:d r2:d", InOrder(Float), Some(Float)),
        (XeLp, "send.dc0 (8) r1 r2 null 0 0", OutOfOrder, Some(Float)),
        (XeHpg, "send.dc0 (8) r1 r2 null 0 0", OutOfOrder, None),
        (XeHpg, "mov (8) r1:f r2:d", InOrder(Float), Some(Integer)),
        (XeHpg, "math.inv (8) r1:f r2:f", OutOfOrder, Some(Float)),
        (XeHpg, "dpas.8x1 (8) r1:d r1:d r2:b r10:b", OutOfOrder, Some(Integer)),
        (XeHpg, "top: while (8) top", InOrder(Integer), Some(Integer)),
        (Xe2, "math.inv (8) r1:f r2:f", InOrder(Math), Some(Float)),
        (Xe2, "add (8) r1:q r2:q r4:d", InOrder(Integer), Some(Integer)),
        (Xe2, "mov (8) r1:df r2:f", InOrder(Long), Some(Float)),
        (Xe2, "mov (8) r1<2>:f r2:df", InOrder(Float), Some(Long)),
        (Xe2, "sync.nop null", Untracked, None),
    ] {
        let (isa, instruction) = (Isa::new(generation), parse(generation, line));
        let found = (isa.completion(&instruction), isa.inferred_pipe(&instruction));
        assert_eq!(found, (completion, inferred), "{isa}: {line}");
    }
}

#[test]
fn a_send_gives_its_unit_and_second_length_in_every_generation() {
    for (generation, line) in [
        (Gen9, "sends (8) null:ud r1 r2 0x8C 0x02000000"),
        (XeLp, "send.dc1 (8) null r1 r2 0x80 0x02000000"),
        (XeHpg, "send.dc1 (8) null r1 r2:2 0 0x02000000"),
    ] {
        let Operands::Send(send) = parse(generation, line).operands else { panic!("{line}") };
        let descriptors = send.descriptors().unwrap();
        assert_eq!(descriptors.unit(generation.into()), Some(Unit::DataPort1));
        assert_eq!(descriptors.second_payload_length(), 2);
    }
}
