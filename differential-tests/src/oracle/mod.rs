//! The one place that compares results: any form of a case, from any compiler, with the interpreter's.
//!
//! Invariants:
//! - Every comparison ends in [`Oracle::compare`], which allows what the IR leaves open and no more.
//! - Every binary is validated, and all code runs with noise in what the hardware leaves undefined.
//! - No compiler is blamed for a run that the program itself may have spoilt.

mod difference;
mod failure;
mod hints;
mod panics;
mod parting;
mod plain_run;
mod printed;
mod reference;
mod slice;
mod trace;
mod verdict;

use std::ops::Range;

use gen_isa::{Label, SimdWidth, Zebin};
use gen_sim::{Checks, Executable, FaultKind, Memory, NdRange, Program, Replay};
use genlab_ir::interpret::{self, Lockstep, Trap};
use genlab_ir::{Kernel, Op};
use genlab_runtime::{LaunchOptions, Launcher, bind};

use crate::case::{Case, Language};
pub(crate) use difference::{Expectation, Store};
pub(crate) use failure::Mismatch;
pub use failure::{Failure, FailureKind};
pub(crate) use panics::catch_panic;
pub(crate) use parting::Parting;
pub(crate) use plain_run::Watch;
pub use printed::printed_text;
use reference::Reference;
pub(crate) use reference::check_protection;
pub(crate) use slice::Slice;
pub(crate) use trace::Trace;
pub use verdict::{CheckError, Verdict, Waste};

/// How many times longer than the original the IR may run before it counts as hung. One instruction
/// can become hundreds: a vector of 64-bit divisions.
const IR_SLOWDOWN: u64 = 1000;
/// The same for machine code, which runs in narrower threads, and may be spilled throughout.
const CODE_SLOWDOWN: u64 = 8 * IR_SLOWDOWN;
/// The same for the IR of another compiler. It is slow to run, and no verdict rests on it.
const LISTING_SLOWDOWN: u64 = 100;
/// Fills what the hardware leaves undefined. It is fixed, so that a saved case fails as it did.
const GARBAGE_SEED: u64 = 0x5eed;
/// The most broken rules that a failure lists.
const SHOWN_RULES: usize = 8;

/// Why a form of the program has not passed.
#[derive(Clone, Debug)]
pub(crate) enum Objection {
    Compiler(Mismatch),
    /// The case is at fault, or is too large to tell.
    Case(interpret::Error),
}

impl From<Mismatch> for Objection {
    fn from(mismatch: Mismatch) -> Self {
        Self::Compiler(mismatch)
    }
}

impl From<interpret::Error> for Objection {
    fn from(error: interpret::Error) -> Self {
        Self::Case(error)
    }
}

impl Objection {
    /// The failure of a pass, unless the case is at fault.
    pub fn blame(self, pass: &'static str, simd: Option<SimdWidth>) -> Result<Failure, CheckError> {
        match self {
            Self::Compiler(mismatch) => Ok(mismatch.blame(pass, simd)),
            Self::Case(error) => Err(error.into()),
        }
    }
}

/// Machine code, and the memory that holds its tables.
pub(crate) struct Loaded {
    pub executable: Executable,
    pub memory: Memory,
    /// It is off only for code that has yet to be given its waits.
    pub checks_waits: bool,
}

impl Loaded {
    pub fn from_binary(zebin: Zebin, kernel: &str) -> Result<Self, Mismatch> {
        if zebin.code().all(|(name, _)| name != kernel) {
            let detail = "the build succeeds, but the binary lacks the kernel";
            return Err(Mismatch::new(FailureKind::Refused, detail));
        }
        let mut memory = Memory::new();
        let executable = Program::load(zebin, &mut memory)
            .and_then(|program| program.executable(kernel))
            .map_err(|error| Mismatch::new(FailureKind::Unsupported, error))?;
        Ok(Self { executable, memory, checks_waits: true })
    }

    pub fn from_replay(kernel: &gen_isa::Kernel, replay: Replay) -> Result<Self, Mismatch> {
        let mut memory = Memory::new();
        let executable = Executable::replaying(kernel, replay, &mut memory)
            .map_err(|error| Mismatch::new(FailureKind::Unsupported, error))?;
        Ok(Self { executable, memory, checks_waits: true })
    }

    /// The simulator gives illegal code its plain meaning, which hardware need not.
    fn broken_rules(&self) -> (Vec<String>, Vec<(Label, String)>) {
        let code = self.executable.instructions();
        let violations = gen_isa::validate(self.executable.info().isa, code);
        let lines = violations.iter().take(SHOWN_RULES).map(|violation| {
            let index = violation.instruction.0 as usize;
            let text = code[index].to_string().split_whitespace().collect::<Vec<_>>().join(" ");
            let line =
                format!("illegal code: {}\n  at instruction {index}: {text}", violation.reason());
            (line, (violation.instruction, violation.reason().to_string()))
        });
        lines.unzip()
    }
}

/// A case, with what the interpreter makes of each of its inputs.
pub(crate) struct Oracle<'c> {
    pub case: &'c Case,
    language: Language,
    references: Vec<Reference<'c>>,
}

impl<'c> Oracle<'c> {
    /// Runs a case whose kernel is verified.
    pub fn new(case: &'c Case, language: Language) -> Result<Self, interpret::Error> {
        let references = case.inputs().enumerate();
        let references =
            references.map(|(input, arguments)| Reference::new(case, language, input, arguments));
        Ok(Self { case, language, references: references.collect::<Result<_, _>>()? })
    }

    /// The same for `lowered`, whose kernel our compiler has made from this one's.
    pub fn for_lowered(&self, lowered: &'c Case) -> Result<Self, interpret::Error> {
        let mut oracle = Self::new(lowered, self.language)?;
        oracle.references.iter_mut().for_each(|it| it.unlowered = Some(&self.case.kernel));
        Ok(oracle)
    }

    /// The positions of the case's inputs.
    pub fn inputs(&self) -> Range<usize> {
        0..self.references.len()
    }

    pub fn waste(&self) -> Waste {
        let is_run = |block| self.references.iter().any(|run| run.statistics.has_reached(block));
        Waste::of(&self.case.kernel, is_run)
    }

    /// Interprets verified IR, in the storage that a compiler chose if it has.
    pub fn check_ir(
        &self,
        kernel: &Kernel,
        lockstep: Option<&Lockstep>,
        simd: SimdWidth,
        inputs: Range<usize>,
    ) -> Result<(), Objection> {
        self.references[inputs].iter().try_for_each(|reference| {
            let mut launch = self.case.interpreter_launch(reference.arguments)?;
            launch.step_budget = reference.step_budget(IR_SLOWDOWN);
            let outcome = match lockstep {
                Some(lockstep) => interpret::run_in_lockstep(kernel, lockstep, &mut launch),
                None => interpret::run(kernel, &mut launch),
            };
            let statistics = outcome.map_err(|error| match error {
                interpret::Error::OutOfMemory(_) => Objection::Case(error),
                interpret::Error::Trapped { trap: Trap::StepBudget, .. } => {
                    stopped(reference, FailureKind::Hang, error)
                }
                interpret::Error::Trapped { trap: Trap::Inaccurate { .. }, .. } => {
                    stopped(reference, FailureKind::WrongResult, error)
                }
                _ => stopped(reference, FailureKind::Fault, error),
            })?;
            let buffers = launch.arguments.iter().filter_map(reference::bytes_of);
            self.compare(reference, Some(simd), buffers)?;
            self.compare_text(reference, &printed_text(&statistics.printed)?)
        })
    }

    /// Simulates code, which may have more registers and flags than hardware has.
    pub fn check_code(&self, code: &mut Loaded, inputs: Range<usize>) -> Result<(), Objection> {
        let references = &self.references[inputs];
        references.iter().try_for_each(|reference| self.simulate(reference, code, GARBAGE_SEED))
    }

    /// Simulates and validates a compiler's final code, and looks for why it goes wrong.
    pub fn check_binary(&self, code: &mut Loaded, inputs: Range<usize>) -> Result<(), Objection> {
        let (broken_rules, illegal) = code.broken_rules();
        match self.check_code(code, inputs) {
            // What illegal code does tells more than that it is illegal, so that comes first.
            Err(Objection::Compiler(mut mismatch)) => {
                self.add_hints(&mut mismatch, code);
                mismatch.detail.extend(broken_rules.iter().map(|rule| format!("\n{rule}")));
                mismatch.evidence.named.extend(illegal);
                Err(mismatch.into())
            }
            Ok(()) if !broken_rules.is_empty() => {
                let mut mismatch = Mismatch::new(FailureKind::IllegalCode, broken_rules.join("\n"));
                mismatch.evidence.named = illegal;
                Err(mismatch.into())
            }
            outcome => outcome,
        }
    }

    /// Checks the buffers, in order, that another implementation leaves for the first input.
    pub fn check_buffers(&self, buffers: &[Vec<u8>]) -> Result<(), Objection> {
        self.compare(&self.references[0], None, buffers.iter().map(Vec::as_slice))
    }

    /// Whether such buffers are wrong in the dword of a byte, or without one, anywhere.
    pub fn is_wrong_in(
        &self,
        buffers: &[Vec<u8>],
        byte: Option<(usize, usize)>,
    ) -> Result<bool, interpret::Error> {
        let (reference, leeway) = (&self.references[0], self.references[0].leeway()?);
        let buffers = reference.reconciled(buffers.iter().map(Vec::as_slice));
        Ok(reference.buffers().zip(&buffers).any(|((position, expected), actual)| {
            let mut wrong =
                difference::Difference { position, expected, actual, leeway }.wrong_bytes();
            wrong.any(|at| {
                byte.is_none_or(|(buffer, byte)| (buffer, byte / 4) == (position, at / 4))
            })
        }))
    }

    /// What the first input should leave in each buffer.
    pub fn expectations(&self) -> Result<Vec<Expectation>, interpret::Error> {
        let (reference, leeway) = (&self.references[0], self.references[0].leeway()?);
        let expectation = |(position, expected): (usize, &[u8])| {
            let mask =
                difference::Difference { position, expected, actual: expected, leeway }.mask();
            Expectation { bytes: expected.to_vec(), mask }
        };
        let mut expectations: Vec<_> = reference.buffers().map(expectation).collect();
        if let Some(baseline) = &self.case.baseline {
            for (buffer, Expectation { bytes, mask }) in expectations.iter_mut().enumerate() {
                *mask = Some(baseline.exact_bytes(buffer, bytes.len()));
            }
        }
        Ok(expectations)
    }

    /// The steps of all work-items after which another compiler's IR has hung.
    pub fn listing_budget(&self) -> u64 {
        self.references[0].step_budget(LISTING_SLOWDOWN).max(1 << 20)
    }

    fn bind(
        &self,
        reference: &Reference,
        memory: &mut Memory,
        garbage_seed: u64,
    ) -> Result<gen_sim::Launch, interpret::Error> {
        let options = LaunchOptions {
            step_budget: Some(reference.step_budget(CODE_SLOWDOWN)),
            garbage_seed: Some(garbage_seed),
            ..LaunchOptions::new(Checks::FirstFault)
        };
        let range = NdRange::new(self.case.global_size, self.case.group_size);
        bind(range, reference.arguments, options, memory)
            .map_err(|full| interpret::Error::OutOfMemory(full.bytes))
    }

    fn simulate(
        &self,
        reference: &Reference,
        Loaded { executable, memory, checks_waits }: &mut Loaded,
        garbage_seed: u64,
    ) -> Result<(), Objection> {
        let mut launch = self.bind(reference, memory, garbage_seed)?;
        launch.checks_waits = *checks_waits;
        let outcome = Launcher::new(executable)
            .run(memory, &launch, None)
            .map_err(|error| stopped(reference, FailureKind::Unsupported, error))?;
        if let Err(faulted) = outcome.result {
            let fault = &faulted.faults[0].first;
            let kind = match fault.kind {
                FaultKind::StepBudget(_) => FailureKind::Hang,
                FaultKind::MissingWait(_) => FailureKind::MissingWait,
                FaultKind::Unsupported(_) | FaultKind::UnsupportedMessage(_) => {
                    FailureKind::Unsupported
                }
                _ => FailureKind::Fault,
            };
            let mut objection = stopped(reference, kind, fault);
            // Where an endless loop was stopped is chance.
            if let Objection::Compiler(Mismatch { evidence, .. }) = &mut objection
                && kind != FailureKind::Hang
            {
                evidence.named.push((fault.site.label, fault.kind.to_string()));
                match &fault.kind {
                    FaultKind::MissingWait(wait) => {
                        evidence.named.push((wait.earlier.label, "is not waited for".into()));
                    }
                    _ => evidence.faulting = Some((fault.site.label, fault.work_item.global)),
                }
            }
            return Err(objection);
        }
        let buffers =
            launch.arguments.iter().filter_map(|argument| Some(memory.bytes(argument.buffer()?)));
        self.compare(reference, Some(executable.info().simd), buffers)?;
        self.compare_text(reference, &outcome.printed)
    }

    /// Fails if no right run prints this.
    fn compare_text(
        &self,
        reference: &Reference,
        actual: &gen_sim::Printed,
    ) -> Result<(), Objection> {
        // A baseline has no records.
        if reference.statistics.printed.buffer.is_empty() {
            return Ok(());
        }
        let kernel = self.case.kernel.inlined();
        let ends_line = |format| {
            let text = kernel.table(format).and_then(|bytes| bytes.split(|&byte| byte == 0).next());
            text.is_some_and(|text| text.ends_with(b"\n"))
        };
        let ends_lines =
            kernel.insts().all(|inst| inst.op != Op::Print || ends_line(inst.operands[0]));
        match printed::difference(reference.printed()?, actual, ends_lines) {
            Some(detail) if reference.leeway()?.is_print_fixed() => {
                let mut mismatch = Mismatch::new(FailureKind::WrongResult, detail);
                mismatch.evidence.input = reference.input;
                Err(mismatch.into())
            }
            _ => Ok(()),
        }
    }

    /// Fails if a buffer holds a byte that no right run leaves there.
    fn compare<'b>(
        &self,
        reference: &Reference,
        simd: Option<SimdWidth>,
        actual: impl Iterator<Item = &'b [u8]>,
    ) -> Result<(), Objection> {
        if self.case.baseline.as_ref().is_some_and(|baseline| !baseline.holds_at(simd)) {
            return Ok(());
        }
        let (mut wrong, actual) = (Vec::new(), reference.reconciled(actual));
        for ((position, expected), actual) in reference.buffers().zip(&actual) {
            let actual = &**actual;
            if expected != actual {
                let leeway = reference.leeway()?;
                let buffer = difference::Difference { position, expected, actual, leeway };
                wrong.extend(buffer.wrong_bytes().next().map(|byte| (buffer, byte)));
            }
        }
        let Some(&(first, byte)) = wrong.first() else { return Ok(()) };
        let detail = match (self.language, simd) {
            (Language::Ir, Some(simd)) => first.by_store(reference, byte, simd),
            _ => difference::by_element(reference, wrong.iter().map(|&(buffer, _)| buffer)),
        };
        let mut mismatch = Mismatch::new(FailureKind::WrongResult, detail);
        mismatch.evidence.input = reference.input;
        mismatch.evidence.wrong_byte = Some((first.position, byte));
        Err(mismatch.into())
    }
}

/// For a run that did not reach its end.
fn stopped(reference: &Reference, kind: FailureKind, why: impl ToString) -> Objection {
    let mut mismatch = Mismatch::new(kind, why);
    mismatch.evidence.input = reference.input;
    reference.check_blameless().map_or_else(Objection::Case, |()| mismatch.into())
}
