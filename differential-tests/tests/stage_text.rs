//! The text of every stage parses again, to the same program.

#[path = "../../host/command/tests/common/sample.rs"]
mod sample;

use std::collections::HashMap;

use differential_tests::Case;
use differential_tests::compilers::genlab::options_of;
use gen_isa::Isa;
use genlab_compiler::{Intermediate, Options, Pipeline};
use rayon::prelude::*;

/// All that the parser reads, with the values of IR numbered as they appear and no unused arrays. Those can
/// raise the format's version, so that goes too.
fn essence(program: &Intermediate) -> String {
    let listing = program.listing();
    let lines = listing.lines.iter().map(|line| line.text.trim());
    let lines = lines.filter(|it| !it.starts_with("// ") && !it.starts_with("gir "));
    let pieces = |line| str::split_inclusive(line, |it: char| !it.is_alphanumeric() && it != '%');
    let name = |piece| str::trim_end_matches(piece, |it: char| !it.is_alphanumeric());
    let (mut uses, mut numbers, mut text) = (HashMap::new(), HashMap::new(), String::new());
    lines.clone().flat_map(pieces).for_each(|piece| *uses.entry(name(piece)).or_insert(0) += 1);
    for line in lines {
        if let ["local" | "private" | "table", array, ..] =
            line.split([' ', '[']).collect::<Vec<_>>()[..]
            && uses[array] == 1
        {
            continue;
        }
        for piece in pieces(line).filter(|&piece| piece != " ") {
            let next = numbers.len();
            match piece.starts_with('%') {
                true => {
                    let number = numbers.entry(name(piece)).or_insert(next);
                    text += &format!("%{number}{}", piece[name(piece).len()..].trim());
                }
                false => text += piece,
            }
        }
        text.push('\n');
    }
    text
}

/// A listing may lack what only a later pass shows to matter, so code must also give the same binary.
fn assert_round_trip(case: &Case, options: &Options, seed: u64) {
    let (pipeline, mut stages) = (Pipeline::standard(), Vec::new());
    let compiled =
        pipeline.compile(case.kernel.clone(), options, |next, it| stages.push((next, it.clone())));
    let (compiled, mut previous) = (compiled.unwrap(), String::new());
    for (next, program) in stages {
        let text = program.to_string();
        if std::mem::replace(&mut previous, text.clone()) == text {
            continue;
        }
        let context = format!("seed {seed} on {}, before pass {next}", options.isa.device());
        let mut again = Intermediate::parse(&text, "text")
            .unwrap_or_else(|it| panic!("{context}: {it}\n{text}"));
        assert_eq!(essence(&again), essence(&program), "{context}");
        if again.info().is_some() {
            for pass in &pipeline.passes()[next..] {
                (again, _) = pass.run(again, options).unwrap();
            }
            assert!(
                again.into_compiled().unwrap().zebin().kernels[0].code == compiled.kernel.code,
                "{context}"
            );
        }
    }
}

/// `GENLAB_CASES=10000` makes it longer.
#[test]
fn generated_programs_survive_at_every_stage() {
    let count = std::env::var("GENLAB_CASES").map_or(60, |count| count.parse().unwrap());
    sample::programs(count).into_par_iter().for_each(|seed| {
        let case = Case::from_seed_on(Isa::ALL[seed as usize % Isa::ALL.len()], seed);
        assert_round_trip(&case, &options_of(&case.configuration).unwrap(), seed);
    });
}

#[test]
fn a_slip_in_the_text_is_named_with_its_line() {
    let kernel = "gir 1
        kernel k(%out: ptr.global) {
        entry:
          %id: i32 = global_id.x
          %big: bool = ult 3:i32, %id
          branch %big, yes, end
        yes:
          %old: i32 = atomic.add %out, %id
          jump end
        end:
          return
        }";
    let (pipeline, mut texts) = (Pipeline::standard(), Vec::new());
    pipeline
        .compile(kernel.parse().unwrap(), &Options::default(), |_, it| texts.push(it.to_string()))
        .unwrap();
    for (pass, right, wrong, problem) in [
        ("out-of-ssa", "; else", "; loop", "markers"),
        ("out-of-ssa", "structured 1", "structured 2", "the version 1"),
        ("select", "; v0", "; u0", "may differ from lane to lane"),
        ("select", "; v0", "", "the variable of each value"),
        ("combine", "endif", "while", "do not nest"),
        ("combine", "0x3:", "0xg:", "expected an operand"),
        ("combine", "(16|M0)", "(16|M24)", "no such channels"),
        ("combine", "] m0", "] m9", "what that message is"),
        ("combine", "device skl", "device abacus", "no such device"),
        ("encode", "(16|M0)", "(16|M0", "expected"),
    ] {
        let text = &texts[pipeline.position(pass).unwrap()];
        let line = text[..text.find(right).unwrap_or_else(|| panic!("{right} in {text}"))]
            .split('\n')
            .count();
        let error = Intermediate::parse(&text.replacen(right, wrong, 1), "text").unwrap_err();
        assert!(error.message.contains(problem), "{wrong}: {error}");
        assert!(error.line == line || problem == "markers", "{wrong} in line {line}: {error}");
    }
}
