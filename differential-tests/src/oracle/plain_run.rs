//! Runs code that has nothing to be compared with, to make a baseline of it.

use gen_sim::{Argument, Checks, NdRange};
use genlab_runtime::{LaunchOptions, Launcher, bind};

use super::hints::OTHER_GARBAGE_SEED;
use super::{CheckError, GARBAGE_SEED, Loaded};
use crate::case::{Buffers, Case};

/// How a run is watched.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Watch {
    /// For races and for uses of what nothing wrote, too.
    Sanitized,
    Plain,
    /// As that, with other noise in what the hardware leaves undefined.
    Disturbed,
}

impl Loaded {
    /// The buffers that it leaves for a case's first input, and the instructions that it took.
    pub fn run_plainly(&mut self, case: &Case, watch: Watch) -> Result<(Buffers, u64), CheckError> {
        let options = LaunchOptions {
            step_budget: Some(case.step_budget),
            garbage_seed: Some(if watch == Watch::Disturbed {
                OTHER_GARBAGE_SEED
            } else {
                GARBAGE_SEED
            }),
            ..LaunchOptions::new(if watch == Watch::Sanitized {
                Checks::Sanitize
            } else {
                Checks::FirstFault
            })
        };
        let (range, Self { executable, memory, .. }) =
            (NdRange::new(case.global_size, case.group_size), self);
        let launch = bind(range, &case.arguments, options, memory).map_err(CheckError::input)?;
        let outcome =
            Launcher::new(executable).run(memory, &launch, None).map_err(CheckError::input)?;
        let figures = outcome.result.map_err(|faulted| {
            let fault = &faulted.faults[0].first;
            CheckError::Input(format!(
                "its plainest build faults, so there is nothing to compare with: {fault}"
            ))
        })?;
        let buffers = launch.arguments.iter().filter_map(|argument| match argument {
            Argument::Buffer(buffer) => Some(memory.bytes(*buffer).to_vec()),
            _ => None,
        });
        Ok((buffers.collect(), figures.statistics.instructions))
    }
}
