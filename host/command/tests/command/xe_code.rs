//! Machine code from Xe-LP on, against Intel's current `ocloc` and `iga64`.

#[path = "../../../../gen-isa/tests/common/xe.rs"]
mod xe;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use crate::common::sample::{programs, seed, share};
use gen_isa::*;
use genlab_toolchain::Ocloc;
use object::{Object, ObjectSection};
use rayon::prelude::*;

const PIGLIT: &str = "/usr/lib/x86_64-linux-gnu/piglit";
const LARGE_REGISTER_FILE: &str = "-cl-intel-256-GRF-per-thread";

/// Runs `iga64`, and gives what it wrote too.
fn try_iga64(isa: Isa, mode: &str, input: &[u8]) -> (Output, Vec<u8>) {
    let platform = match isa.generation() {
        Generation::Gen9 => "-p=9",
        Generation::XeLp => "-p=12p1",
        Generation::XeHpg => "-p=12p71",
        Generation::Xe2 => "-p=2",
    };
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("in"), input).unwrap();
    let arguments = [platform, mode, "in", "-o", "out"];
    let output = Command::new(genlab_toolchain::iga64(isa).unwrap())
        .current_dir(&folder)
        .args(arguments)
        .output()
        .expect("iga64");
    (output, fs::read(folder.path().join("out")).unwrap_or_default())
}

fn iga64(isa: Isa, mode: &str, input: &[u8]) -> Vec<u8> {
    let (output, written) = try_iga64(isa, mode, input);
    let messages = String::from_utf8_lossy(&output.stderr);
    let errors = &messages[messages.find("error").unwrap_or(0)..];
    assert!(output.status.success(), "{isa}: {errors:.1000}");
    written
}

/// The code of each kernel, or `None` if the source does not build for the device.
fn compile(isa: Isa, source: &Path, options: &str) -> Option<Vec<Vec<u8>>> {
    let folder = tempfile::tempdir().unwrap();
    let mut ocloc = Command::new(Ocloc::new(isa).installation().unwrap().path());
    ocloc.current_dir(&folder).args(["compile", "-q", "-output_no_suffix", "-output", "out"]);
    ocloc.args(["-device", isa.device(), "-options", options, "-file"]).arg(source);
    ocloc.output().expect("ocloc").status.success().then_some(())?;
    let binary = fs::read(folder.path().join("out.bin")).unwrap();
    let elf = object::File::parse(&*binary).unwrap();
    let texts = elf.sections().filter(|section| section.name().unwrap().starts_with(".text"));
    Some(texts.map(|section| section.data().unwrap().to_vec()).collect())
}

#[track_caller]
fn assert_same_code(code: &Code, expected: &[u8], found: &[u8], case: &str) {
    let pairs = expected.iter().zip(found);
    if let Some(byte) = pairs.into_iter().position(|(expected, found)| expected != found) {
        let index = code.addresses().partition_point(|&address| address as usize <= byte) - 1;
        panic!("{case} gives other bytes for `{}`", code.line(Label(index as u32)));
    }
    // Half a word of padding is not decoded.
    assert_eq!(found.len(), code.addresses()[code.instructions().len()] as usize, "{case}");
}

/// Each way from bytes through our instructions or Intel's text gives those bytes back.
fn check_round_trips(isa: Isa, bytes: &[u8], case: &str) -> Code {
    let code = Code::decode(isa, bytes).unwrap_or_else(|error| panic!("{case}: {error}"));
    let (ours, theirs) = (code.to_string(), String::from_utf8(iga64(isa, "-d", bytes)).unwrap());
    let assemble = |text| xe::assemble(isa, text).unwrap_or_else(|error| panic!("{case}: {error}"));
    for (way, found) in [
        ("encoding", encode(isa, code.instructions(), Compaction::AsMarked).unwrap()),
        ("iga64 on our text", iga64(isa, "-a", ours.as_bytes())),
        ("our assembler on our text", assemble(&ours)),
        ("our assembler on iga64's text", assemble(&theirs)),
    ] {
        assert_same_code(&code, bytes, &found, &format!("{case}: {way}"));
    }
    code
}

/// Gives the opcodes that the kernels use, or `None` if the source does not build.
fn check_source(isa: Isa, source: &Path, options: &str) -> Option<BTreeSet<&'static str>> {
    let case = format!("{source:?} for {} with `{options}`", isa.device());
    let mut opcodes = BTreeSet::new();
    for bytes in compile(isa, source, options)? {
        let code = check_round_trips(isa, &bytes, &case);
        if let Some(violation) = validate(isa, code.instructions()).first() {
            panic!("{case}: `{}`: {}", code.line(violation.instruction), violation.reason());
        }
        opcodes.extend(code.instructions().iter().map(|instruction| instruction.opcode.name()));
    }
    Some(opcodes)
}

/// The OpenCL C files in a folder and below it, in order.
fn sources(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap_or_else(|error| panic!("{folder:?}: {error}"));
    let paths: BTreeSet<_> = entries.map(|entry| entry.unwrap().path()).collect();
    let within = |path: PathBuf| if path.is_dir() { sources(&path) } else { vec![path] };
    paths
        .into_iter()
        .flat_map(within)
        .filter(|path| path.extension() == Some("cl".as_ref()))
        .collect()
}

fn for_each_isa(test: impl Fn(usize, Isa) + Sync) {
    Vec::from_iter(xe::isas())
        .into_par_iter()
        .enumerate()
        .for_each(|(position, isa)| test(position, isa));
}

#[test]
#[ignore = "needs a current iga64"]
fn our_compilers_code_is_what_iga64_makes_of_its_text() {
    for_each_isa(|_, isa| {
        let options = genlab_compiler::Options::new(Isa::new(isa.generation()));
        for seed in programs(20) {
            let kernel = differential_tests::Case::from_seed_on(options.isa, seed).kernel;
            let code = genlab_compiler::compile(kernel, &options).unwrap().kernel.code;
            check_round_trips(options.isa, &code, &format!("seed {seed} for {isa}"));
        }
    });
}

#[test]
#[ignore = "needs a current ocloc and iga64"]
fn the_corpora_and_piglit_are_legal_and_come_back_as_the_same_bytes() {
    let corpora = sources(&Path::new(env!("CARGO_MANIFEST_DIR")).join("corpora"));
    let piglit = ["tests/cl/program/execute", "generated_tests/cl"];
    let piglit = piglit.map(|folder| sources(&Path::new(PIGLIT).join(folder))).concat();
    for_each_isa(|position, isa| {
        let isa = Isa::new(isa.generation());
        let sample = [share(&corpora, position, 20), share(&piglit, position, 100)].concat();
        // Some need doubles or build options, and some are there because they crash the compiler.
        let built = sample.iter().filter_map(|source| check_source(isa, source, "-cl-std=CL2.0"));
        assert!(2 * built.count() > sample.len(), "most sources do not build for {isa}");
    });
}

#[test]
#[ignore = "needs a current ocloc and iga64"]
fn the_newer_features_are_legal_and_come_back_as_the_same_bytes() {
    let features =
        sources(&Path::new(env!("CARGO_MANIFEST_DIR")).join("gen-isa/tests/data/features"));
    for_each_isa(|_, largest| {
        let usual = Isa::new(largest.generation());
        let mut opcodes = BTreeSet::new();
        for (position, source) in features.iter().enumerate() {
            if !fs::read_to_string(source).unwrap().lines().next().unwrap().contains(usual.device())
            {
                continue;
            }
            let large = if largest == usual { "" } else { LARGE_REGISTER_FILE };
            let others = share([(usual, "-cl-opt-disable"), (largest, large)], position, 2);
            for (isa, option) in [(usual, "")].into_iter().chain(others) {
                let used = check_source(isa, source, &format!("-cl-std=CL3.0 {option}"));
                opcodes
                    .extend(used.unwrap_or_else(|| panic!("{source:?} does not build for {isa}")));
            }
        }
        use Opcode::*;
        for opcode in [Dp4a, Rol, Call, Ret, Add3, Bfn, Dpas, Dpasw, Macl] {
            assert_eq!(
                opcodes.contains(opcode.name()),
                usual.has_opcode(opcode),
                "{usual} {opcode:?}"
            );
        }
    });
}

#[test]
#[ignore = "needs a current iga64"]
fn iga64_gives_every_form_the_same_bits() {
    for isa in xe::isas() {
        check_round_trips(isa, &xe::assemble(isa, &xe::forms(isa)).unwrap(), &isa.to_string());
    }
}

/// An instruction as text, less its targets and what has no meaning on one without lanes.
fn meaning(mut instruction: Instruction) -> String {
    instruction.labels_mut().for_each(|label| *label = Label(0));
    if matches!(instruction.opcode, Opcode::Nop | Opcode::Sync | Opcode::Jmpi) {
        instruction.channels = Channels::first(1);
    }
    if instruction.opcode == Opcode::Sync {
        instruction.predicate = None;
    }
    if instruction.opcode == Opcode::Nop {
        instruction.no_mask = false;
        instruction.options = Options::default();
    }
    instruction.to_string()
}

/// The words that `iga64` does not name in an error.
fn accepted_by_iga64(isa: Isa, words: Vec<(Vec<u8>, Instruction)>) -> Vec<(Vec<u8>, Instruction)> {
    let bytes: Vec<u8> = words.iter().flat_map(|(word, _)| word.clone()).collect();
    let errors = String::from_utf8(try_iga64(isa, "-d", &bytes).0.stderr).unwrap();
    let address = |line: &str| {
        let (digits, _) = line.strip_prefix("byte offset 0x")?.split_once(": error")?;
        usize::from_str_radix(digits, 16).ok()
    };
    let (refused, mut end): (BTreeSet<_>, _) = (errors.lines().filter_map(address).collect(), 0);
    let is_accepted = |(word, _): &(Vec<u8>, _)| {
        end += word.len();
        !refused.contains(&(end - word.len()))
    };
    if refused.is_empty() {
        return words;
    }
    // After an error it can lose its place, and miss others.
    let count = words.len();
    let rest: Vec<_> = words.into_iter().filter(is_accepted).collect();
    assert!(rest.len() < count, "{errors}");
    accepted_by_iga64(isa, rest)
}

#[test]
#[ignore = "needs a current iga64"]
fn random_legal_words_mean_the_same_to_iga64() {
    for_each_isa(|_, isa| {
        let mut words = xe::random_words(isa, seed().into(), 300_000);
        words.retain(|(_, instruction)| {
            let violations = validate(isa, std::slice::from_ref(instruction));
            // The rules of control flow cannot hold of one instruction.
            let is_legal = violations
                .iter()
                .all(|it| matches!(it.rule, Rule::FallsOffEnd | Rule::TargetBounds));
            // Mesa ends threads so, and `iga64` reads that but will not write it.
            let ends_after_wait = instruction.options.end_of_thread
                && instruction.annotation != gen_isa::Annotation::NONE
                && instruction.annotation.token.is_none_or(|it| it.usage != gen_isa::TokenUse::Set);
            is_legal && instruction.opcode != Opcode::Calla && !ends_after_wait
        });
        let legal = words.len();
        let words = accepted_by_iga64(isa, words);
        assert!(
            words.len() > 10_000 && words.len() > legal * 98 / 100,
            "{} of {legal}",
            words.len()
        );

        let bytes: Vec<u8> = words.iter().flat_map(|(word, _)| word.clone()).collect();
        let text = String::from_utf8(iga64(isa, "-d", &bytes)).unwrap();
        let theirs = Assembly::parse(isa, &text).unwrap_or_else(|error| {
            panic!("{isa}: {error}\n{}", text.lines().nth(error.position.line - 1).unwrap())
        });
        assert_eq!(theirs.instructions().len(), words.len());
        for ((word, ours), theirs) in words.iter().zip(theirs.instructions()) {
            assert_eq!(meaning(ours.clone()), meaning(theirs.clone()), "{isa}: {word:02x?}");
        }

        // A compacted word can hold bits that mean nothing, without which it does not compact.
        let mut instructions = theirs.instructions().to_vec();
        instructions
            .retain(|it| encode(isa, std::slice::from_ref(it), Compaction::AsMarked).is_ok());
        let text = Listing(isa, &instructions).to_string();
        let bytes = xe::assemble(isa, &text).unwrap();
        let theirs = iga64(isa, "-a", text.as_bytes());
        assert_same_code(
            &Code::decode(isa, &bytes).unwrap(),
            &bytes,
            &theirs,
            &format!("{isa}: iga64"),
        );
    });
}
