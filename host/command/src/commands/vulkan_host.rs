//! `genlab vulkan-host`, which only the harness calls.

use std::path::PathBuf;
use std::process::ExitCode;

use differential_tests::compilers::mesa::{NO_DRIVER, Results};
use genlab_vulkan::{Device, Job};

use crate::failure::{Blame, Failure, Result, diagnose};
use crate::files;

#[derive(clap::Args)]
pub struct Arguments {
    /// A list of jobs, as JSON
    jobs: PathBuf,
    /// Where their results go
    results: PathBuf,
}

pub fn execute(Arguments { jobs: path, results }: &Arguments) -> Result<ExitCode> {
    let jobs: Vec<Job> = serde_json::from_slice(&files::read(path)?).in_file(path)?;
    let device = match Device::open() {
        Ok(device) => device,
        Err(error) => {
            diagnose(format_args!("{error}"));
            return Ok(NO_DRIVER.into());
        }
    };
    let buffers =
        jobs.iter().map(|job| device.run(job).map_err(Failure::input)).collect::<Result<_>>()?;
    let json = serde_json::to_vec(&Results { driver: device.driver, buffers }).in_file(results)?;
    files::write(results, &json).map(|()| ExitCode::SUCCESS)
}
