//! Running a dispatch, and sorting what came of it into figures and faults.

use gen_sim::{
    Device, DeviceCode, Dispatch, LaunchError, Memory, Profile, Repeated, RunError, Statistics,
};
use genlab_report::{Reports, Source};

/// What is found out of a launch.
#[derive(Clone, Copy)]
pub enum Measure<'a> {
    /// What it executes.
    Instructions,
    /// Also its time on a machine.
    Cycles(&'a Device),
    /// Also where that time goes.
    Profile(&'a Device),
}

/// What a launch took.
#[derive(Clone, Debug)]
pub struct Figures {
    /// What it executed.
    pub statistics: Statistics,
    /// Its time on the cycle model, if it was timed.
    pub cycles: Option<u64>,
    /// Where the cycles went, if that was asked.
    pub profile: Option<Box<Profile>>,
}

/// All that a kernel did wrong.
pub struct Faulted<'a> {
    /// There is at least one.
    pub faults: Vec<Repeated>,
    /// Whether the kernel ran to its end.
    pub is_finished: bool,
    source: Option<&'a Source>,
}

impl Measure<'_> {
    /// Runs a dispatch.
    ///
    /// # Errors
    /// If it cannot start, or faults.
    pub fn run(
        self,
        code: &DeviceCode,
        dispatch: &Dispatch,
        memory: &mut Memory,
    ) -> Result<Figures, RunError> {
        let (timing, profile) = match self {
            Self::Instructions => {
                let statistics = code.run(dispatch, memory)?;
                return Ok(Figures { statistics, cycles: None, profile: None });
            }
            Self::Cycles(device) => (code.run_timed(dispatch, memory, device)?, None),
            Self::Profile(device) => {
                let profile = code.profile(dispatch, memory, device)?;
                (profile.timing, Some(profile.into()))
            }
        };
        Ok(Figures { statistics: timing.statistics, cycles: Some(timing.cycles), profile })
    }
}

impl<'a> Faulted<'a> {
    /// What a launch gave, unless it faulted. If it ran to its end, `left` gives the uninitialised
    /// values that it left for the host.
    ///
    /// # Errors
    /// If it never started.
    pub fn sift<T>(
        executed: Result<T, RunError>,
        source: Option<&'a Source>,
        left: impl FnOnce() -> Vec<Repeated>,
    ) -> Result<Result<T, Self>, LaunchError> {
        let (measured, mut faults, is_finished) = match executed {
            Ok(measured) => (Some(measured), Vec::new(), true),
            Err(RunError::Fault(fault)) => (None, vec![(*fault).into()], false),
            Err(RunError::Faults(found)) => (None, found.faults, found.is_finished),
            Err(RunError::Launch(error)) => return Err(error),
        };
        if is_finished {
            faults.extend(left());
        }
        Ok(measured.filter(|_| faults.is_empty()).ok_or(Self { faults, is_finished, source }))
    }

    /// The faults at their source lines, with repeats folded. Finding the lines may take a build.
    pub fn reports(&self) -> Reports {
        self.source.unwrap_or(&Source::default()).reports(&self.faults)
    }
}
