//! Sorting what came of a launch into figures and faults, and saying whose the faults are.

use std::collections::BTreeMap;
use std::path::Path;

use gen_isa::KernelInfo;
use gen_sim::{
    Buffer, FaultKind, Launch, LaunchError, Memory, Repeated, RunError, Statistics, Unwritten,
};
use genlab_judge::{Judge, Trial, Unjudged};
use genlab_report::{Kind, OfCode, Report, Reports, Source, Suppressions, Suspect, Unchecked};

use crate::measure::Figures;
use crate::reproducer;

/// All that a kernel did wrong, unless it is suppressed. There is something.
pub struct Faulted<'a> {
    /// What the machine code did. It may be nothing, if the source was checked too.
    pub faults: Vec<Repeated>,
    /// Whether the kernel ran to its end.
    pub is_finished: bool,
    context: Context<'a>,
    /// Unless they have yet to be made from the faults.
    reports: Option<Reports>,
}

/// What there is to know of a launch, besides its code.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    /// The way back from the code to its lines.
    pub source: Option<&'a Source>,
    /// The faults that the user accepts.
    pub suppressions: &'a Suppressions,
    /// A launch file that says all of it, if there is one.
    pub file: Option<&'a Path>,
}

/// A sanitized launch whose source has run, and whose machine code is about to.
pub struct Hearing<'a> {
    info: &'a KernelInfo,
    judge: Option<(&'a Judge, &'a Launch)>,
    trial: Result<Trial, Unjudged>,
}

/// What came of a launch that started.
pub struct Verdict<'a, T> {
    /// What was measured, if the kernel did nothing wrong that is not suppressed.
    pub result: Result<T, Faulted<'a>>,
    /// What was suppressed, and what was not checked. It has no faults.
    pub remarks: Reports,
}

/// What the simulator has found.
struct Found<T> {
    measured: Option<T>,
    faults: Vec<Repeated>,
    is_finished: bool,
    figures: Option<(Statistics, Option<u64>)>,
}

impl<T> Found<T> {
    fn of(executed: Result<T, RunError>) -> Result<Self, LaunchError> {
        let (measured, faults, is_finished, figures) = match executed {
            Ok(measured) => (Some(measured), Vec::new(), true, None),
            Err(RunError::Fault(fault)) => (None, vec![(*fault).into()], false, None),
            Err(RunError::Faults(all)) => {
                (None, all.faults, all.is_finished, all.statistics.map(|it| (it, all.cycles)))
            }
            Err(RunError::Launch(error)) => return Err(error),
        };
        Ok(Self { measured, faults, is_finished, figures })
    }
}

impl<'a> Hearing<'a> {
    /// Runs the source, if there is one and its launch is known. That must suit the kernel.
    pub fn open(
        info: &'a KernelInfo,
        judge: Result<(&'a Judge, &'a Launch), Unjudged>,
        memory: &Memory,
    ) -> Self {
        let trial =
            judge.clone().and_then(|(judge, launch)| judge.try_launch(info, launch, memory));
        Self { info, judge: judge.ok(), trial }
    }

    /// Says of what only the machine code shows that it may be the compiler's doing.
    fn accuse(&self, report: &mut Report, file: Option<&Path>, before: reproducer::Before) {
        let (Ok(trial), Some((judge, launch))) = (&self.trial, self.judge) else { return };
        let is_sure = trial.is_decisive() || report.kind == Kind::MissingWait;
        report.suspect = is_sure.then_some(Suspect::Compiler);
        report.reduce = judge.reproducer(&self.info.name, |original| {
            reproducer::command(original, (self.info, launch), file, before)
        });
    }

    /// Notes why the source was not checked, if it was not. The code `has_ended`, or has not.
    fn excuse(&self, reports: &mut Reports, has_ended: bool) {
        let reason = match &self.trial {
            Err(why) => why.to_string(),
            Ok(trial) if has_ended && !trial.has_ended => Unjudged::Endless.to_string(),
            Ok(_) => return,
        };
        reports.faults.iter_mut().for_each(|it| it.unchecked = Some(reason.clone()));
        reports.add_unchecked(Unchecked { kernel: self.info.name.clone(), reason });
    }
}

impl<'a> Context<'a> {
    /// Of code that has nothing more to it.
    pub const NONE: Self = Self { source: None, suppressions: Suppressions::NONE, file: None };

    /// The verdict on a launch in which nothing can be suppressed.
    pub(crate) fn sift<T>(
        self,
        executed: Result<T, RunError>,
    ) -> Result<Verdict<'a, T>, LaunchError> {
        let Found { measured, faults, is_finished, .. } = Found::of(executed)?;
        let faulted = Faulted { faults, is_finished, context: self, reports: None };
        Ok(Verdict { result: measured.ok_or(faulted), remarks: Reports::default() })
    }

    /// The verdict on a launch, which had a `hearing` if it was sanitized. `results` are the buffers
    /// that the host is known to read.
    ///
    /// # Errors
    /// If it never started.
    pub fn conclude(
        self,
        executed: Result<Figures, RunError>,
        hearing: Option<Hearing>,
        (memory, results): (&mut Memory, &[Buffer]),
    ) -> Result<Verdict<'a, Figures>, LaunchError> {
        if hearing.is_none() && self.suppressions.entries().next().is_none() {
            return self.sift(executed);
        }
        let Found { measured, mut faults, is_finished, figures } = Found::of(executed)?;
        let overwritten: BTreeMap<_, _> = memory.take_overwritten().collect();
        let trial = hearing.as_ref().and_then(|it| it.trial.as_ref().ok());
        let mut of_source = trial.map(|it| it.reports.faults.clone()).unwrap_or_default();
        if is_finished {
            trial.iter().for_each(|trial| trial.claim_unset_results(memory));
            for &buffer in results {
                faults.extend(memory.uninitialized_results(buffer));
                of_source.extend(Trial::claimed(memory, buffer));
            }
        }
        let is_source_clean = trial.is_some_and(|it| it.has_ended) && of_source.is_empty();
        let accuse = |report: &mut Report| {
            hearing.iter().for_each(|it| it.accuse(report, self.file, (memory, &overwritten)));
        };

        let mut of_code = Vec::new();
        for (mut report, fault) in self.reports(&faults, is_finished).zip(&faults) {
            let is_covered = trial.is_some_and(|trial| trial.covers(&fault.first));
            if is_source_clean && is_covered || report.kind == Kind::MissingWait {
                accuse(&mut report);
                blame_no_variable(&mut report, fault);
            }
            of_code.push(OfCode { report, is_covered });
        }
        if let Some(trial) = trial.filter(|_| faults.is_empty() && is_source_clean) {
            for mut report in trial.wrong_results(memory, &overwritten) {
                accuse(&mut report);
                of_code.push(OfCode { report, is_covered: true });
            }
        }

        let mut reports = Reports::of_both(of_code, of_source, self.suppressions);
        hearing.iter().for_each(|hearing| hearing.excuse(&mut reports, is_finished));
        let mut remarks = reports.clone();
        remarks.faults.clear();
        let survived =
            figures.map(|(statistics, cycles)| Figures { statistics, cycles, profile: None });
        let measured = measured.or(survived).filter(|_| reports.faults.is_empty());
        let faulted = Faulted { faults, is_finished, context: self, reports: Some(reports) };
        Ok(Verdict { result: measured.ok_or(faulted), remarks })
    }

    /// One for each fault. That which has stopped a launch cannot be suppressed.
    fn reports(self, faults: &[Repeated], is_finished: bool) -> impl Iterator<Item = Report> {
        (1..).zip(faults).map(move |(number, fault)| {
            let mut report = self.source.unwrap_or(&Source::default()).report(fault);
            report.suppression.take_if(|_| !is_finished && number == faults.len());
            report
        })
    }
}

/// A register that nothing wrote is no variable of a source that sets them all.
fn blame_no_variable(report: &mut Report, fault: &Repeated) {
    if let (FaultKind::Uninitialized(_, cause), Some(origin)) =
        (&fault.first.kind, &mut report.origin)
        && let Unwritten::Register(register) = cause.source
    {
        let register = register.map_or("a register".into(), |grf| format!("register r{}", grf.0));
        origin.message = format!("{register}, which the code never wrote");
    }
}

impl Faulted<'_> {
    /// The faults at their source lines, with repeats folded. Finding the lines may take a build.
    pub fn reports(&self) -> Reports {
        self.reports.clone().unwrap_or_else(|| {
            let mut reports = Reports::default();
            reports.extend(self.context.reports(&self.faults, self.is_finished));
            reports
        })
    }
}
