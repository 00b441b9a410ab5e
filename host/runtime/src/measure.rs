//! Running a dispatch, and measuring it.

use gen_sim::{Device, DeviceCode, Dispatch, Memory, Profile, RunError, Statistics};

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
