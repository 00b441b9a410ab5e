//! Running a kernel, and gathering what it printed and what it did wrong.

use std::borrow::Cow;

use gen_sim::{
    Argument, Checks, Device, Executable, Launch, LaunchError, Memory, Printed, PrintfBuffer,
    Profile, Repeated, RunError, Session, Statistics,
};
use genlab_report::{Reports, Source};

/// A kernel, with what a launch needs to know besides its code.
///
/// It only borrows, and a launch that neither prints nor is sanitized allocates nothing here, since
/// the harness makes one for each of its tiny launches.
#[derive(Clone, Copy)]
pub struct Launcher<'a> {
    executable: &'a Executable,
    source: Option<&'a Source>,
    results: &'a [usize],
}

/// What came of a launch that started.
pub struct Outcome<'a, T> {
    /// The output of `printf`, even if the kernel then faulted.
    pub printed: Printed,
    /// What was measured, if the kernel did nothing wrong.
    pub result: Result<T, Faulted<'a>>,
}

/// All that a kernel did wrong.
pub struct Faulted<'a> {
    /// There is at least one.
    pub faults: Vec<Repeated>,
    /// Whether the kernel ran to its end.
    pub is_finished: bool,
    source: Option<&'a Source>,
}

/// What a launch took.
#[derive(Clone, Copy, Debug)]
pub struct Figures {
    /// What it executed.
    pub statistics: Statistics,
    /// Its time on the cycle model, if it was timed.
    pub cycles: Option<u64>,
}

type Launched<'a, T> = Result<Outcome<'a, T>, LaunchError>;

impl<'a> Launcher<'a> {
    /// For code of which nothing more is known, such as code that was never encoded.
    pub fn new(executable: &'a Executable) -> Self {
        Self { executable, source: None, results: &[] }
    }

    /// Gives the sanitizer what the source knows, and reports their lines.
    #[must_use]
    pub fn with_source(self, source: &'a Source) -> Self {
        Self { source: Some(source), ..self }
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
        self.launch(memory, launch, |memory, launch| {
            let Some(device) = device else {
                let statistics = self.executable.run(memory, launch)?;
                return Ok(Figures { statistics, cycles: None });
            };
            let timing = self.executable.run_timed(memory, launch, device)?;
            Ok(Figures { statistics: timing.statistics, cycles: Some(timing.cycles) })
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
            self.executable.profile(memory, launch, device)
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
            Ok(self.executable.debug(memory, launch, drive)?)
        })
    }

    fn launch<T>(
        self,
        memory: &mut Memory,
        launch: &Launch,
        execute: impl FnOnce(&mut Memory, &Launch) -> Result<T, RunError>,
    ) -> Launched<'a, T> {
        let (info, mut launch) = (self.executable.info(), Cow::Borrowed(launch));
        if let Some(source) = self.source.filter(|_| launch.checks == Checks::Sanitize) {
            source.advise(&info.name, launch.to_mut());
        }
        let printf = PrintfBuffer::for_kernel(info, memory)?;
        if let Some(printf) = &printf {
            launch.to_mut().printf_buffer = Some(printf.buffer());
        }

        let executed = execute(memory, &launch);
        let printed = printf.map(|printf| printf.finish(info, memory)).unwrap_or_default();
        let (measured, mut faults, is_finished) = match executed {
            Ok(measured) => (Some(measured), Vec::new(), true),
            Err(RunError::Fault(fault)) => (None, vec![(*fault).into()], false),
            Err(RunError::Faults(found)) => (None, found.faults, found.is_finished),
            Err(RunError::Launch(error)) => return Err(error),
        };
        for &position in self.results.iter().filter(|_| is_finished) {
            if let Argument::Buffer(buffer) = launch.arguments[position] {
                faults.extend(memory.uninitialized_results(buffer));
            }
        }
        let result = match measured {
            Some(measured) if faults.is_empty() => Ok(measured),
            _ => Err(Faulted { faults, is_finished, source: self.source }),
        };
        Ok(Outcome { printed, result })
    }
}

impl<T> Outcome<'_, T> {
    /// What the user should be told, although it is no fault.
    pub fn warning(&self) -> Option<&'static str> {
        self.printed.is_cut_short.then_some("some of the kernel's printf output is lost")
    }
}

impl Faulted<'_> {
    /// The faults at their source lines, with repeats folded. Finding the lines may take a build.
    pub fn reports(&self) -> Reports {
        self.source.unwrap_or(&Source::default()).reports(&self.faults)
    }
}
