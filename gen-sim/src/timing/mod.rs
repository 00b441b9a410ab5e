//! The cycle model.
//!
//! It is driven by traces. When the dispatcher wants a work-group, the group runs to its end on the
//! execution core, exactly as in a plain launch with one job, while a [`Recorder`](trace::Recorder)
//! notes where each thread branched and what memory it touched. The [`Machine`] then replays those
//! threads on its EUs, beside the others that are resident. So timing cannot change a result, and
//! only the resident threads' traces exist at any time.

mod agenda;
mod cache;
mod cost;
mod cycles;
mod device;
mod dispatcher;
mod eu;
mod footprint;
mod machine;
mod memory;
mod parameters;
mod prefetch;
mod profile;
mod profiler;
mod rate;
mod scoreboard;
mod timeline;
mod trace;

pub use cycles::{Cycles, Resource, Stall};
pub use device::{Device, DeviceError};
pub use profile::{Bound, InstructionProfile, Profile, Timing, Traffic};
pub use timeline::{StallSpan, ThreadSpan, Timeline};

use crate::{DeviceCode, Dispatch, Memory, RunError};
use machine::Machine;

impl DeviceCode {
    /// Like [`Self::run`], and counts the cycles that the launch takes on a device.
    ///
    /// It runs on the calling thread, whatever its settings say.
    pub fn run_timed(
        &self,
        dispatch: &Dispatch,
        memory: &mut Memory,
        device: &Device,
    ) -> Result<Timing, RunError> {
        self.replay(dispatch, memory, device, false, |machine| machine.timing())
    }

    /// Like [`Self::run_timed`], and also says where the cycles went.
    pub fn profile(
        &self,
        dispatch: &Dispatch,
        memory: &mut Memory,
        device: &Device,
    ) -> Result<Profile, RunError> {
        self.replay(dispatch, memory, device, true, |machine| machine.into_profile())
    }

    fn replay<T>(
        &self,
        dispatch: &Dispatch,
        memory: &mut Memory,
        device: &Device,
        profiles: bool,
        sum_up: fn(Machine) -> T,
    ) -> Result<T, RunError> {
        let figures = |(timing, _): &(Timing, T)| (timing.statistics, Some(timing.cycles));
        let replayed = self.attempt(dispatch, memory, figures, |bindings| {
            let replay = || {
                let mut machine = Machine::new(self, bindings, device, profiles)?;
                machine.run().map(|()| (machine.timing(), sum_up(machine)))
            };
            replay().map_err(|error| (0, error))
        });
        Ok(replayed?.1)
    }
}
