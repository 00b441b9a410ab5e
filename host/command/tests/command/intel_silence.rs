//! The sanitizer on what Intel's compiler makes of generated programs, which are right by construction.

use std::time::Duration;

use differential_tests::Case;
use differential_tests::compilers::genlab::options_of;
use gen_isa::{Isa, Zebin};
use gen_sim::{Argument, Checks, Launch, Memory, NdRange, Program};
use genlab_ir::OpenClSource;
use genlab_runtime::{LaunchOptions, bind};
use genlab_toolchain::{Build, Input, Toolchain};
use rayon::prelude::*;

/// Programs in one call of `ocloc`.
const BATCH: usize = 16;

/// The buffers that a launch leaves, or its faults.
fn run(
    case: &Case,
    zebin: &Zebin,
    name: &str,
    prepare: impl FnOnce(&mut Launch),
) -> Result<Vec<Vec<u8>>, String> {
    let mut memory = Memory::new();
    let program = Program::load(zebin.clone(), &mut memory).unwrap();
    let executable = program.executable(name).map_err(|error| error.to_string())?;
    let range = NdRange::new(case.global_size, case.group_size);
    let options =
        LaunchOptions { step_budget: Some(1 << 22), ..LaunchOptions::new(Checks::FirstFault) };
    let mut launch = bind(range, &case.arguments, options, &mut memory).unwrap();
    prepare(&mut launch);
    executable.run(&mut memory, &launch).map_err(|error| error.to_string())?;
    let buffers = launch.arguments.iter().filter_map(|argument| match argument {
        Argument::Buffer(buffer) => Some(*buffer),
        _ => None,
    });
    let result = |buffer| match memory.uninitialized_results(buffer).first() {
        Some(fault) => Err(fault.first.to_string()),
        None => Ok(memory.bytes(buffer).to_vec()),
    };
    buffers.map(result).collect()
}

#[derive(PartialEq)]
enum Verdict {
    Silent,
    /// Intel's compiler crashes, or its code goes wrong without the sanitizer too.
    Miscompiled,
    Accused(String),
}

fn judge(seeds: &[u64]) -> Vec<Verdict> {
    let cases: Vec<_> =
        seeds.iter().map(|&seed| Case::portable(Default::default(), seed)).collect();
    let mut text = OpenClSource::default();
    let names: Vec<_> =
        cases.iter().map(|case| text.add(&case.kernel.name, &case.kernel)).collect();
    let input = Input::OpenClC { name: "generated.cl".into(), text: text.to_string().into() };
    let toolchain = Toolchain {
        cache: None,
        adjust_ocloc: |ocloc| {
            ocloc.poisoned_heap().timeout(Duration::from_secs(30)).memory_mib(2048)
        },
        ..Toolchain::new(Isa::default())
    };
    let built = toolchain.build(input).ok();
    let Some(Build { zebin, source, .. }) =
        built.as_ref().and_then(|built| built.for_sanitizer().ok())
    else {
        let alone = seeds.chunks(1);
        return if seeds.len() == 1 {
            vec![Verdict::Miscompiled]
        } else {
            alone.flat_map(judge).collect()
        };
    };
    let verdict = |((seed, case), name): ((&u64, &Case), &String)| {
        let launch = |checks, garbage_seed| {
            run(case, zebin, name, |launch| {
                launch.checks = Checks::Sanitize;
                source.advise(name, launch);
                (launch.checks, launch.garbage_seed) = (checks, garbage_seed);
            })
        };
        let Err(report) = launch(Checks::Sanitize, None) else { return Verdict::Silent };
        let options = options_of(&case.configuration).unwrap();
        let own = genlab_compiler::compile(case.kernel.clone(), &options).unwrap().zebin();
        let expected = run(case, &own, &case.kernel.name, |_| {});
        match [None, Some(1), Some(2)]
            .map(|seed| launch(Checks::AllFaults, seed))
            .iter()
            .all(|plain| *plain == expected)
        {
            true => Verdict::Accused(format!("seed {seed}: {report}")),
            false => Verdict::Miscompiled,
        }
    };
    seeds.iter().zip(&cases).zip(&names).map(verdict).collect()
}

/// `GENLAB_CASES=2000` makes it longer.
#[test]
#[ignore = "needs ocloc"]
fn code_that_gives_the_right_result_is_not_accused() {
    let count = std::env::var("GENLAB_CASES").map_or(32, |count| count.parse().unwrap());
    let seeds: Vec<u64> = (0..count).collect();
    let verdicts: Vec<_> = seeds.par_chunks(BATCH).flat_map_iter(judge).collect();
    let silent = verdicts.iter().filter(|&verdict| *verdict == Verdict::Silent).count();
    let accused = verdicts.iter().filter_map(|verdict| match verdict {
        Verdict::Accused(report) => Some(&**report),
        Verdict::Silent | Verdict::Miscompiled => None,
    });
    let accused: Vec<_> = accused.collect();
    println!("{silent} of {count} are silent, and {} are accused", accused.len());
    assert!(accused.is_empty(), "{}", accused.join("\n"));
    assert!(silent * 10 >= seeds.len() * 8);
}
