//! The options of the platform, which reach it as environment variables.

use std::env;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use gen_isa::SimdWidth;
use gen_sim::{Device, DeviceError};

const OWN_COMPILER: &str = "GENLAB_OWN_COMPILER";
const SIMD: &str = "GENLAB_SIMD";
const JOBS: &str = "GENLAB_JOBS";
const MEMORY: &str = "GENLAB_MEMORY";
const STEP_BUDGET: &str = "GENLAB_STEP_BUDGET";
const TIMING: &str = "GENLAB_TIMING";
const SANITIZE: &str = "GENLAB_SANITIZE";
const DEVICE: &str = "GENLAB_DEVICE";
const CACHE: &str = "GENLAB_CACHE";
const FAULT_LOG: &str = "GENLAB_FAULT_LOG";

/// A thousand times what a device file needs for every key that it can have.
const MAX_DEVICE_FILE_BYTES: u64 = 1 << 20;

/// Why settings cannot be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum SettingsError {
    #[error("{variable} is {value:?}, which is not a number")]
    NotANumber { variable: &'static str, value: OsString },
    #[error("{SIMD} is 8, 16 or 32")]
    SimdWidth,
    #[error("{}: {error}", path.display())]
    UnreadableDevice { path: PathBuf, error: io::Error },
    #[error("{}:{error}", path.display())]
    MalformedDevice { path: PathBuf, error: DeviceError },
}

/// How the device behaves.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Settings {
    /// Whether genlab's compiler builds kernels, in place of Intel's.
    pub uses_own_compiler: bool,
    /// The dispatch width, unless the compiler is to choose.
    pub simd: Option<SimdWidth>,
    /// Host threads that run work-groups. 0 is one for each core.
    pub jobs: usize,
    /// The size of the device's global memory.
    pub memory_bytes: u64,
    /// The instructions that one work-group may run, unless it is the default.
    pub step_budget: Option<u64>,
    /// Whether launches look for races and uninitialised values.
    pub sanitize: bool,
    /// Whether event profiling gives the cycle model's time, in place of the host's.
    pub timing: bool,
    /// The name of a built-in device or the path of a device file, unless it is the default.
    pub device: Option<PathBuf>,
    /// The folder that keeps built programs, if any does.
    pub cache: Option<PathBuf>,
    /// A file to which each kernel fault adds a line of JSON, so that a launcher learns of it. A
    /// launch that could not start adds `null`.
    pub fault_log: Option<PathBuf>,
}

impl Settings {
    /// The settings that this process's environment holds.
    pub fn from_environment() -> Result<Self, SettingsError> {
        let width = |lanes| SimdWidth::from_lanes(lanes).ok_or(SettingsError::SimdWidth);
        let path = |value: OsString| (!value.is_empty()).then(|| PathBuf::from(value));
        let default_cache = || {
            let folder = env::var_os("XDG_CACHE_HOME").and_then(path);
            Some(folder.or_else(|| Some(env::home_dir()?.join(".cache")))?.join("genlab/builds"))
        };
        Ok(Self {
            uses_own_compiler: number::<u8>(OWN_COMPILER)?.is_some_and(|value| value != 0),
            simd: number(SIMD)?.map(width).transpose()?,
            jobs: number(JOBS)?.unwrap_or(0),
            memory_bytes: number(MEMORY)?.unwrap_or(4 << 30),
            step_budget: number(STEP_BUDGET)?,
            sanitize: number::<u8>(SANITIZE)?.is_some_and(|value| value != 0),
            timing: number::<u8>(TIMING)?.is_some_and(|value| value != 0),
            device: env::var_os(DEVICE).and_then(path),
            cache: env::var_os(CACHE).map_or_else(default_cache, path),
            fault_log: env::var_os(FAULT_LOG).and_then(path),
        })
    }

    /// The machine that [`Self::device`] stands for.
    pub fn load_device(&self) -> Result<Device, SettingsError> {
        let Some(path) = &self.device else { return Ok(Device::default()) };
        if let Some(device) = path.to_str().and_then(Device::built_in) {
            return Ok(device);
        }
        let text = read_device_file(path)
            .map_err(|error| SettingsError::UnreadableDevice { path: path.clone(), error })?;
        Device::from_toml(&text)
            .map_err(|error| SettingsError::MalformedDevice { path: path.clone(), error })
    }

    /// The variables that give another process these settings.
    pub fn to_environment(&self) -> Vec<(&'static str, OsString)> {
        vec![
            (OWN_COMPILER, u8::from(self.uses_own_compiler).to_string().into()),
            (SIMD, self.simd.map(|width| width.lanes().to_string()).unwrap_or_default().into()),
            (JOBS, self.jobs.to_string().into()),
            (MEMORY, self.memory_bytes.to_string().into()),
            (
                STEP_BUDGET,
                self.step_budget.map(|budget| budget.to_string()).unwrap_or_default().into(),
            ),
            (SANITIZE, u8::from(self.sanitize).to_string().into()),
            (TIMING, u8::from(self.timing).to_string().into()),
            (DEVICE, self.device.clone().unwrap_or_default().into()),
            (CACHE, self.cache.clone().unwrap_or_default().into()),
            (FAULT_LOG, self.fault_log.clone().unwrap_or_default().into()),
        ]
    }
}

fn number<T: FromStr>(variable: &'static str) -> Result<Option<T>, SettingsError> {
    let Some(value) = env::var_os(variable).filter(|value| !value.is_empty()) else {
        return Ok(None);
    };
    let number = value.to_str().and_then(|text| text.parse().ok());
    number.map(Some).ok_or(SettingsError::NotANumber { variable, value })
}

fn read_device_file(path: &Path) -> io::Result<String> {
    let text = io::read_to_string(File::open(path)?.take(MAX_DEVICE_FILE_BYTES + 1))?;
    if text.len() as u64 > MAX_DEVICE_FILE_BYTES {
        let problem = format!("a device file has at most {MAX_DEVICE_FILE_BYTES} bytes");
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, problem));
    }
    Ok(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_too_long_to_be_a_device_is_refused() {
        let file = tempfile::NamedTempFile::new().unwrap();
        file.as_file().set_len(MAX_DEVICE_FILE_BYTES + 1).unwrap();
        assert_eq!(read_device_file(file.path()).unwrap_err().kind(), io::ErrorKind::FileTooLarge);
    }
}
