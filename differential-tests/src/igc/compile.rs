//! Compiles many kernels in one call, since starting `ocloc` costs as much as several of them.

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use gen_isa::{Isa, Zebin};
use genlab_toolchain::{Input, Ocloc, OclocError};

use super::{IgcError, Kind, Subject, Switches, Symptom, prototypes};
use crate::peers::Exported;

/// SIGHUP, SIGINT and SIGTERM: someone is stopping the campaign.
const STOP_SIGNALS: [i32; 3] = [1, 2, 15];
/// SIGXFSZ.
const FILE_TOO_LARGE: i32 = 25;
/// A batch needs an eighth of this. Some kernels make the compiler take all that a machine has.
const MEMORY_MIB: u64 = 2048;
/// A batch takes a few seconds. One that takes this long is split, which is no verdict yet.
const BATCH_PATIENCE: Duration = Duration::from_secs(15);

/// The bytes that a kernel spills, or how it goes wrong.
pub type Outcome = Result<u32, Symptom>;

/// Intel's compiler, under some switches.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Igc {
    /// The switches.
    pub switches: Switches,
    /// How long one call may take before it counts as hung.
    pub timeout: Duration,
    /// Once this is set, no more calls are made.
    pub interrupt: Arc<AtomicBool>,
    manner: Manner,
}

/// How the compiler is called.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Manner {
    /// With [`prototypes`] for headers.
    Quick,
    /// And with a poisoned heap, so that a use of freed memory crashes at once and in one place.
    /// A campaign tries each failure again in this way.
    Poisoned,
    /// With a poisoned heap and the standard headers: the command that a report gives.
    Careful,
}

impl Manner {
    /// The quickest that shows a kind of trouble again.
    pub fn showing(kind: Kind) -> Self {
        if kind.has_code() { Self::Quick } else { Self::Careful }
    }
}

impl Igc {
    /// With a minute for each call.
    pub fn new(switches: Switches) -> Self {
        let (timeout, manner) = (Duration::from_secs(60), Manner::Careful);
        Self { switches, timeout, interrupt: Arc::default(), manner }
    }

    pub(super) fn with(&self, manner: Manner) -> Self {
        Self { manner, ..self.clone() }
    }

    pub(super) fn under(&self, switches: Switches) -> Self {
        Self { switches, ..self.clone() }
    }

    /// Compiles one program in a file of its own, and runs it.
    ///
    /// # Errors
    /// If the compiler cannot be run, or the program may itself be why its code goes wrong.
    pub fn check(&self, subject: &Subject) -> Result<Outcome, IgcError> {
        let program = subject.exported();
        let zebin = self.compile(&program)?;
        let outcome = zebin.and_then(|zebin| subject.simulate(&zebin, &program.kernel));
        outcome.as_ref().err().map(|symptom| subject.check_blameless(symptom)).transpose()?;
        Ok(outcome)
    }

    /// Compiles the exports of some programs together, and runs each. If the compiler fails, they are
    /// split until the failure is one kernel's.
    ///
    /// # Errors
    /// If the compiler cannot be run.
    pub fn check_all(&self, subjects: &[&Subject]) -> Result<Vec<Outcome>, IgcError> {
        if subjects.len() <= 1 {
            return subjects.iter().map(|subject| self.check(subject)).collect();
        }
        let hurried =
            Self { timeout: self.timeout.min(BATCH_PATIENCE), ..self.with(Manner::Quick) };
        let (symptom, suspect) = match hurried.check_together(subjects)? {
            Ok(outcomes) => return Ok(outcomes),
            Err(failure) => failure,
        };
        let alone = self.check(subjects[suspect])?;
        let others = [&subjects[..suspect], &subjects[suspect + 1..]].concat();
        let part = match symptom.kind {
            _ if alone.as_ref().is_err_and(|own| !own.kind.has_code()) => others.len(),
            // Each halving would wait for the same hang again.
            Kind::CompilerHang => 1,
            _ => others.len().div_ceil(2),
        };
        let parts = others.chunks(part).map(|part| self.check_all(part));
        let mut outcomes = parts.collect::<Result<Vec<_>, _>>()?.concat();
        let is_unexplained = alone.is_ok()
            && outcomes.iter().flat_map(|o| o.as_ref().err()).all(|s| s.kind.has_code());
        let is_crash = symptom.kind == Kind::CompilerCrash && crash_site(&symptom.detail).is_some();
        let together = (is_unexplained && is_crash).then(|| self.check_together(subjects));
        let crash = together.transpose()?.and_then(Result::err);
        outcomes.insert(suspect, crash.map_or(alone, |(symptom, _)| Err(symptom)));
        Ok(outcomes)
    }

    /// If the compiler fails, also gives the position of the kernel that is likeliest to blame.
    /// They share the neighbours of the first.
    pub(super) fn check_together(
        &self,
        subjects: &[&Subject],
    ) -> Result<Result<Vec<Outcome>, (Symptom, usize)>, IgcError> {
        let mut source = subjects[0].opening();
        let names = subjects.iter().enumerate();
        let names: Vec<_> =
            names.map(|(i, s)| source.add(&format!("k{i}"), &s.case.kernel)).collect();
        // `-timestats` changes no code, and adds a table to a file after each kernel.
        let folder = tempfile::Builder::new().prefix("genlab-igc-").tempdir()?;
        let ocloc =
            Ocloc::new(Isa::default()).backend_options("-timestats").working_folder(folder.path());
        let source: Arc<str> = source.to_string().into();
        let in_company = |position: usize, symptom| Symptom {
            company: Some((source.clone(), names[position].clone())),
            ..symptom
        };
        Ok(match self.run(ocloc, &source)? {
            Ok(zebin) => {
                let run = |i: usize| {
                    subjects[i].simulate(&zebin, &names[i]).map_err(|s| in_company(i, s))
                };
                Ok((0..subjects.len()).map(run).collect())
            }
            Err(symptom) => {
                // The back end takes kernels in order, so suspect the first that it did not finish.
                let tables =
                    fs::read_to_string(folder.path().join("jit_time.txt")).unwrap_or_default();
                let finished = tables.matches("IR_Build").count();
                let suspect =
                    finished.saturating_sub(subjects[0].neighbours.len()).min(subjects.len() - 1);
                Err((in_company(suspect, symptom), suspect))
            }
        })
    }

    pub(super) fn compile(&self, program: &Exported) -> Result<Result<Zebin, Symptom>, IgcError> {
        match program.build_options.as_str() {
            "" => self.run(Ocloc::new(Isa::default()), &program.source),
            options => self
                .with(Manner::Careful)
                .run(Ocloc::new(Isa::default()).build_options(options), &program.source),
        }
    }

    fn run(&self, ocloc: Ocloc, source: &str) -> Result<Result<Zebin, Symptom>, IgcError> {
        let brief = match self.manner {
            Manner::Quick => Some(ocloc.clone()),
            Manner::Poisoned => Some(ocloc.clone().poisoned_heap()),
            Manner::Careful => None,
        };
        if let Some(brief) = brief.map(prototypes::without_headers) {
            match self.call(brief, &prototypes::declared(source))? {
                // Another release of the compiler may lay its headers out otherwise.
                Err(symptom) if symptom.kind == Kind::Refused => {}
                outcome => return Ok(outcome),
            }
        }
        self.call(ocloc.poisoned_heap(), source)
    }

    fn call(&self, ocloc: Ocloc, source: &str) -> Result<Result<Zebin, Symptom>, IgcError> {
        if self.interrupt.load(Ordering::Relaxed) {
            return Err(IgcError::Stopped("interrupted".into()));
        }
        let ocloc = ocloc.timeout(self.timeout).memory_mib(MEMORY_MIB).for_diagnosis();
        let ocloc = self.switches.apply(ocloc);
        Ok(Err(match ocloc.zebin(&Input::opencl_c("program.cl", source)) {
            Ok(compiled) => return Ok(Ok(Zebin::read(&compiled.bytes)?)),
            Err(OclocError::Crashed { status, .. })
                if status
                    .signal()
                    .is_some_and(|s| STOP_SIGNALS.contains(&s) || s == FILE_TOO_LARGE) =>
            {
                return Err(IgcError::Stopped(status.to_string()));
            }
            Err(OclocError::Crashed { status, log }) => Symptom::new(
                Kind::CompilerCrash,
                format!("{}\n{}", crash_site(&log).unwrap_or(status.to_string()), log)
                    .trim()
                    .into(),
            ),
            Err(error @ (OclocError::TimedOut(_) | OclocError::OutOfMemory(_))) => {
                Symptom::new(Kind::CompilerHang, error.to_string())
            }
            Err(OclocError::Rejected { log }) => Symptom::new(Kind::Refused, log),
            Err(error) => return Err(error.into()),
        }))
    }
}

/// The innermost frame within the compiler, from lines like `[2]: /lib/libigc.so.1(+0x760e97) [0x7f50]`.
fn crash_site(log: &str) -> Option<String> {
    let (_, rest) = log.split_once("/libigc.so")?;
    Some(format!("in libigc{}", rest.split_once('(')?.1.split_once(')')?.0))
}

#[cfg(test)]
mod tests {
    use genlab_ir::OpenClSource;

    use super::*;
    use crate::Case;

    #[test]
    #[ignore = "needs ocloc"]
    fn brief_headers_give_the_same_code() {
        let mut source = OpenClSource::default();
        (0..24).for_each(|seed| _ = source.add(&format!("k{seed}"), &Case::from_seed(seed).kernel));
        let (igc, source) = (Igc::new(Switches::default()), source.to_string());
        let code = |ocloc, source: &str| {
            let zebin = igc.call(ocloc, source).unwrap().unwrap();
            zebin.code().map(|(_, code)| code.to_vec()).collect::<Vec<_>>()
        };
        let brief = code(
            prototypes::without_headers(Ocloc::new(Isa::default())),
            &prototypes::declared(&source),
        );
        assert!(brief == code(Ocloc::new(Isa::default()), &source));
    }
}
