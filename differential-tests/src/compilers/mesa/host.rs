//! Runs genlab's Vulkan program on one of Mesa's drivers.

use std::fs;
use std::io;
use std::process::Command;
use std::time::Duration;

use gen_isa::Isa;
use gen_sim::Recording;
use genlab_runtime::exec::RECORD_VARIABLE;
use genlab_vulkan::Job;
use serde::{Deserialize, Serialize};

use super::Mesa;
use crate::compilers::CompileFailure;
use crate::compilers::process::run_logged;
use crate::oracle::CheckError;

/// The program's exit status if it finds no driver.
pub const NO_DRIVER: u8 = 77;

/// What the program writes once it has run every job.
#[derive(Debug, Serialize, Deserialize)]
pub struct Results {
    /// Such as `Mesa 26.1.6`.
    pub driver: String,
    /// For each job, what its buffers hold.
    pub buffers: Vec<Vec<Vec<u8>>>,
}

pub(super) enum Driver {
    /// With these variables set.
    Intel(Vec<(String, String)>),
    Lavapipe,
}

pub(super) struct Run {
    pub results: Result<Results, CompileFailure>,
    pub recordings: Vec<Recording>,
}

impl Mesa {
    pub(super) fn run(&self, isa: Isa, driver: Driver, jobs: &[Job]) -> Result<Run, CheckError> {
        let unusable = |error: io::Error| CheckError::Tool(format!("cannot run Mesa: {error}"));
        let folder = tempfile::Builder::new().prefix("genlab-mesa-").tempdir().map_err(unusable)?;
        let [given, results, record, manifest] =
            ["jobs.json", "results.json", "record", "lavapipe.json"]
                .map(|name| folder.path().join(name));
        fs::write(&given, serde_json::to_vec(jobs).expect("they are only numbers"))
            .map_err(unusable)?;

        // Lavapipe goes through `exec` too, so that it is of the same release.
        let mut command = Command::new(&self.genlab);
        command.args(["exec", "--driver", "intel", "--jobs", "1", "--device", isa.device(), "--"]);
        command.arg(&self.genlab).arg("vulkan-host").args([&given, &results]);
        command.env(RECORD_VARIABLE, &record).env("MESA_SHADER_CACHE_DISABLE", "true");
        match driver {
            Driver::Intel(variables) => command.envs(variables),
            Driver::Lavapipe => {
                let icd =
                    serde_json::json!({"library_path": "libvulkan_lvp.so", "api_version": "1.3.0"});
                let text =
                    serde_json::json!({"file_format_version": "1.0.0", "ICD": icd}).to_string();
                fs::write(&manifest, text).map_err(unusable)?;
                command.env("VK_DRIVER_FILES", &manifest).env("VK_ICD_FILENAMES", &manifest)
            }
        };
        let timeout = self.timeout.unwrap_or(Duration::from_secs(60));
        let ended = run_logged(&mut command, folder.path(), timeout).map_err(unusable)?;
        if ended.code() == Some(NO_DRIVER.into()) {
            return Err(CheckError::Tool(ended.log.lines().next().unwrap_or_default().into()));
        }

        let lines = fs::read(&record).unwrap_or_default();
        let recordings: Vec<_> = serde_json::Deserializer::from_slice(&lines)
            .into_iter()
            .map_while(Result::ok)
            .collect();
        let results = match ended.failure("the driver")? {
            Some(failure) => Err(CompileFailure {
                suspect: recordings.len().min(jobs.len().saturating_sub(1)),
                ..failure
            }),
            None => Ok(serde_json::from_slice(&fs::read(results).map_err(unusable)?)
                .map_err(|error| unusable(error.into()))?),
        };
        Ok(Run { results, recordings })
    }
}
