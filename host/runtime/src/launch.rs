//! Running a kernel, and gathering what it printed and what it did wrong.

use std::borrow::Cow;
use std::path::Path;

use gen_sim::{
    Checks, Device, Executable, Launch, LaunchError, Memory, Printed, PrintfBuffer, Profile,
    Session,
};
use genlab_judge::{Judge, Unjudged};
use genlab_report::{Reports, Source, Suppressions};

use crate::measure::{Figures, Measure};
use crate::verdict::{Context, Faulted, Hearing, Verdict};

/// A kernel, with what a launch needs to know besides its code.
///
/// It only borrows, and a launch that neither prints nor is sanitized allocates nothing here, since
/// the harness makes one for each of its tiny launches.
#[derive(Clone, Copy)]
pub struct Launcher<'a> {
    executable: &'a Executable,
    context: Context<'a>,
    judge: Option<&'a Judge>,
    results: &'a [usize],
}

/// What came of a launch that started.
pub struct Outcome<'a, T> {
    /// The output of `printf`, even if the kernel then faulted.
    pub printed: Printed,
    /// What was measured, if the kernel did nothing wrong that is not suppressed.
    pub result: Result<T, Faulted<'a>>,
    /// As [`Verdict::remarks`].
    pub remarks: Reports,
}

type Launched<'a, T> = Result<Outcome<'a, T>, LaunchError>;

impl<'a> Launcher<'a> {
    /// For code of which nothing more is known, such as code that was never encoded.
    pub fn new(executable: &'a Executable) -> Self {
        Self { executable, context: Context::NONE, judge: None, results: &[] }
    }

    /// Gives reports their lines, and the sanitizer the source.
    #[must_use]
    pub fn with_source(self, source: &'a Source, judge: &'a Judge) -> Self {
        Self {
            context: Context { source: Some(source), ..self.context },
            judge: Some(judge),
            ..self
        }
    }

    /// Accepts some faults.
    #[must_use]
    pub fn with_suppressions(self, suppressions: &'a Suppressions) -> Self {
        Self { context: Context { suppressions, ..self.context }, ..self }
    }

    /// Names the launch file that says all of the launch and of its build, if there is one.
    #[must_use]
    pub fn with_file(self, file: Option<&'a Path>) -> Self {
        Self { context: Context { file, ..self.context }, ..self }
    }

    /// Names the arguments, by position, that the host reads afterwards. An uninitialised value
    /// that a sanitized launch leaves in one is a fault.
    #[must_use]
    pub fn with_results(self, results: &'a [usize]) -> Self {
        Self { results, ..self }
    }

    /// Runs the kernel, on the cycle model if there is a `device`.
    ///
    /// # Errors
    /// If the launch does not suit the kernel or the device.
    pub fn run(
        self,
        memory: &mut Memory,
        launch: &Launch,
        device: Option<&Device>,
    ) -> Launched<'a, Figures> {
        self.measure(memory, launch, device.map_or(Measure::Instructions, Measure::Cycles))
    }

    /// Runs the kernel, and finds out what is asked.
    ///
    /// # Errors
    /// As [`Self::run`].
    pub fn measure(
        self,
        memory: &mut Memory,
        launch: &Launch,
        measure: Measure,
    ) -> Launched<'a, Figures> {
        self.launch(memory, launch, |memory, launch| {
            let dispatch = self.executable.dispatch(memory, launch)?;
            let judge = self.judge.map(|judge| (judge, launch)).ok_or(Unjudged::NoSource);
            let hearing = (launch.checks == Checks::Sanitize)
                .then(|| Hearing::open(self.executable.info(), judge, memory));
            let executed = measure.run(self.executable.code(), &dispatch, memory);
            let results = self.results.iter().filter_map(|&it| launch.arguments[it].buffer());
            self.context.conclude(executed, hearing, (memory, &results.collect::<Vec<_>>()))
        })
    }

    /// Runs the kernel on the cycle model, and says where the cycles went.
    ///
    /// # Errors
    /// As [`Self::run`].
    pub fn profile(
        self,
        memory: &mut Memory,
        launch: &Launch,
        device: &Device,
    ) -> Launched<'a, Profile> {
        self.launch(memory, launch, |memory, launch| {
            self.context.sift(self.executable.profile(memory, launch, device))
        })
    }

    /// Lets `drive` step through the kernel. It meets the faults itself, as they happen.
    ///
    /// # Errors
    /// As [`Self::run`].
    pub fn debug<T>(
        self,
        memory: &mut Memory,
        launch: &Launch,
        drive: impl FnOnce(&mut Session) -> T,
    ) -> Launched<'a, T> {
        self.launch(memory, launch, |memory, launch| {
            self.context.sift(self.executable.debug(memory, launch, drive).map_err(Into::into))
        })
    }

    fn launch<T>(
        self,
        memory: &mut Memory,
        launch: &Launch,
        execute: impl FnOnce(&mut Memory, &Launch) -> Result<Verdict<'a, T>, LaunchError>,
    ) -> Launched<'a, T> {
        let (info, mut launch) = (self.executable.info(), Cow::Borrowed(launch));
        if let Some(source) = self.context.source.filter(|_| launch.checks == Checks::Sanitize) {
            source.advise(&info.name, launch.to_mut());
        }
        let printf = PrintfBuffer::for_kernel(info, memory)?;
        if let Some(printf) = &printf {
            launch.to_mut().printf_buffer = Some(printf.buffer());
        }

        let executed = execute(memory, &launch);
        let printed = printf.map(|printf| printf.finish(info, memory)).unwrap_or_default();
        executed.map(|Verdict { result, remarks }| Outcome { printed, result, remarks })
    }
}

impl<T> Outcome<'_, T> {
    /// What the user should be told, although it is no fault.
    pub fn warning(&self) -> Option<&'static str> {
        self.printed.is_cut_short.then_some("some of the kernel's printf output is lost")
    }
}
