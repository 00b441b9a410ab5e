//! Times each part of a check on the same generated programs: `cargo bench --bench parts`.
//!
//! Throughput is in programs. It needs no outside tool.

use std::hint::black_box;

use criterion::measurement::WallTime;
use criterion::{BatchSize, BenchmarkGroup, Criterion, Throughput};
use differential_tests::compilers::genlab::options_of;
use differential_tests::{Case, WIDTHS, check};
use gen_isa::Code;
use gen_sim::{Checks, Executable, Memory, NdRange};
use genlab_compiler::{Compiled, Intermediate, Options, Pipeline};
use genlab_ir::interpret;
use genlab_runtime::{LaunchOptions, bind};

const PROGRAMS: u64 = 50;

fn cases() -> Vec<Case> {
    (0..PROGRAMS).map(Case::from_seed).collect()
}

fn options(case: &Case) -> Options {
    options_of(&case.configuration).unwrap()
}

fn group<'c>(criterion: &'c mut Criterion, name: &str) -> BenchmarkGroup<'c, WallTime> {
    let mut group = criterion.benchmark_group(name);
    group.throughput(Throughput::Elements(PROGRAMS)).sample_size(20);
    group
}

/// Times `work` on a fresh copy of each input.
fn each<T: Clone, U>(
    group: &mut BenchmarkGroup<'_, WallTime>,
    name: &str,
    inputs: &[T],
    work: impl Fn(T) -> U,
) {
    group.bench_function(name, |bencher| {
        let all =
            |inputs: Vec<T>| inputs.into_iter().for_each(|input| drop(black_box(work(input))));
        bencher.iter_batched(|| inputs.to_vec(), all, BatchSize::LargeInput);
    });
}

fn harness(criterion: &mut Criterion) {
    let (mut group, cases, pipeline) = (group(criterion, "harness"), cases(), Pipeline::standard());
    each(&mut group, "generate", &Vec::from_iter(0..PROGRAMS), Case::from_seed);
    each(&mut group, "interpret", &Vec::from_iter(&cases), |case| {
        interpret::run(&case.kernel, &mut case.interpreter_launch(&case.arguments).unwrap())
            .unwrap()
    });
    each(&mut group, "check", &Vec::from_iter(&cases), |case| {
        check(case, &pipeline, WIDTHS).unwrap()
    });
}

fn passes(criterion: &mut Criterion) {
    let (mut group, cases) = (group(criterion, "passes"), cases());
    let start = |case: &Case| Intermediate::new(case.kernel.clone()).unwrap();
    let options: Vec<_> = cases.iter().map(options).collect();
    let mut programs: Vec<_> = cases.iter().map(start).zip(&options).collect();
    for pass in Pipeline::standard().passes() {
        let run = |(program, options)| (pass.run(program, options).unwrap().0, options);
        each(&mut group, pass.name(), &programs, run);
        programs = programs.into_iter().map(run).collect();
        if pass.name() == "regalloc" {
            each(&mut group, "prove", &Vec::from_iter(&programs), |(program, _)| {
                program.prove().unwrap()
            });
        }
    }
}

fn simulator(criterion: &mut Criterion) {
    let (mut group, cases) = (group(criterion, "simulator"), cases());
    let compile =
        |case: &Case| genlab_compiler::compile(case.kernel.clone(), &options(case)).unwrap();
    let compiled: Vec<Compiled> = cases.iter().map(compile).collect();
    let kernels: Vec<_> = compiled.iter().map(|compiled| &compiled.kernel).collect();
    each(&mut group, "decode", &kernels, |kernel| {
        Code::decode(kernel.info.isa, &kernel.code).unwrap()
    });
    each(&mut group, "decode and prepare", &kernels, |kernel| {
        Executable::from_kernel(kernel).unwrap()
    });

    let mut memory = Memory::new();
    let mut load = |(case, compiled): (&Case, &Compiled)| {
        let program = gen_sim::Program::load(compiled.zebin(), &mut memory).unwrap();
        let range = NdRange::new(case.global_size, case.group_size);
        let options = LaunchOptions::new(Checks::FirstFault);
        let launch = bind(range, &case.arguments, options, &mut memory).unwrap();
        (program.executable(&case.kernel.name).unwrap(), launch)
    };
    let launches: Vec<_> = cases.iter().zip(&compiled).map(&mut load).collect();
    group.bench_function("execute", |bencher| {
        bencher.iter(|| {
            launches
                .iter()
                .for_each(|(executable, launch)| _ = executable.run(&mut memory, launch).unwrap())
        });
    });
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    harness(&mut criterion);
    passes(&mut criterion);
    simulator(&mut criterion);
    criterion.final_summary();
}
