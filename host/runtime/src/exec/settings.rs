//! The options of the device, which reach a program as environment variables.

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;
use std::str::FromStr;

use gen_isa::{Isa, SimdWidth};
use genlab_report::Suppressions;
use genlab_toolchain::{BuildError, Capabilities, Compiler, OCLOC_VARIABLE};

use crate::{Target, TargetError};

const OWN_COMPILER: &str = "GENLAB_OWN_COMPILER";
const SIMD: &str = "GENLAB_SIMD";
const JOBS: &str = "GENLAB_JOBS";
const MEMORY: &str = "GENLAB_MEMORY";
const STEP_BUDGET: &str = "GENLAB_STEP_BUDGET";
const TIMING: &str = "GENLAB_TIMING";
const SANITIZE: &str = "GENLAB_SANITIZE";
const DEVICE: &str = "GENLAB_DEVICE";
/// The name is that of Intel's driver.
const EMULATES_DOUBLES: &str = "NEO_FP64_EMULATION";
const CACHE: &str = "GENLAB_CACHE";
const LOG: &str = "GENLAB_LOG";
const COUNTS: &str = "GENLAB_COUNTS";
const PROFILES: &str = "GENLAB_PROFILES";
/// Holds [`Settings::record`]. Only the harness sets it.
pub const RECORD_VARIABLE: &str = "GENLAB_RECORD";

/// Why settings cannot be used.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum SettingsError {
    #[error("{variable} is {value:?}, which is not a number")]
    NotANumber { variable: &'static str, value: OsString },
    #[error("{SIMD} is 8, 16 or 32")]
    SimdWidth,
    #[error(transparent)]
    Device(#[from] TargetError),
    #[error(transparent)]
    Compiler(#[from] BuildError),
}

/// How the device behaves.
#[derive(Clone, Debug, PartialEq, Eq)]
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
    /// The files that list the faults which the user accepts.
    pub suppressions: Vec<PathBuf>,
    /// Whether event profiling gives the cycle model's time, in place of the host's.
    pub timing: bool,
    /// The name of a built-in device or the path of a device file, unless it is the default.
    pub device: Option<PathBuf>,
    /// Whether doubles are emulated, on a device that offers that.
    pub emulates_doubles: bool,
    /// The `ocloc` to run, unless it is the newest for the device.
    pub ocloc: Option<PathBuf>,
    /// The folder that keeps built programs, if any does.
    pub cache: Option<PathBuf>,
    /// The file that gets [entries](super::Entry) for `genlab exec`.
    pub log: Option<PathBuf>,
    /// Whether it gets the figures of each launch.
    pub counts: bool,
    /// Whether it gets a profile of each kernel.
    pub profiles: bool,
    /// The file in which the virtual GPU records each dispatch, in place of running it.
    pub record: Option<PathBuf>,
}

impl Settings {
    /// The settings that this process's environment holds.
    pub fn from_environment() -> Result<Self, SettingsError> {
        let width = |lanes| SimdWidth::from_lanes(lanes).ok_or(SettingsError::SimdWidth);
        Ok(Self {
            uses_own_compiler: flag(OWN_COMPILER)?,
            simd: number(SIMD)?.map(width).transpose()?,
            jobs: number(JOBS)?.unwrap_or(0),
            memory_bytes: number(MEMORY)?.unwrap_or(4 << 30),
            step_budget: number(STEP_BUDGET)?,
            sanitize: flag(SANITIZE)?,
            suppressions: Suppressions::listed(),
            timing: flag(TIMING)?,
            device: value(DEVICE).map(PathBuf::from),
            emulates_doubles: flag(EMULATES_DOUBLES)?,
            ocloc: value(OCLOC_VARIABLE).map(PathBuf::from),
            cache: genlab_toolchain::user_cache(),
            log: value(LOG).map(PathBuf::from),
            counts: flag(COUNTS)?,
            profiles: flag(PROFILES)?,
            record: value(RECORD_VARIABLE).map(PathBuf::from),
        })
    }

    /// The device, if it can do all that the other settings ask.
    pub fn target(&self) -> Result<Target, SettingsError> {
        let target = Target::load(self.device.as_deref())?;
        genlab_toolchain::require_width(target.isa(), self.simd)?;
        Ok(target)
    }

    /// Whether a device has doubles only by emulation, and is to offer them.
    pub fn emulates_doubles_on(&self, isa: Isa) -> bool {
        self.emulates_doubles && Capabilities::of(isa).emulates_doubles
    }

    /// The one that builds kernels.
    pub fn compiler(&self) -> Compiler {
        if self.uses_own_compiler { Compiler::Genlab } else { Compiler::Igc }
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
            (Suppressions::VARIABLE, env::join_paths(&self.suppressions).unwrap_or_default()),
            (TIMING, u8::from(self.timing).to_string().into()),
            (DEVICE, self.device.clone().unwrap_or_default().into()),
            (EMULATES_DOUBLES, u8::from(self.emulates_doubles).to_string().into()),
            (OCLOC_VARIABLE, self.ocloc.clone().unwrap_or_default().into()),
            (CACHE, self.cache.clone().unwrap_or_default().into()),
            (LOG, self.log.clone().unwrap_or_default().into()),
            (COUNTS, u8::from(self.counts).to_string().into()),
            (PROFILES, u8::from(self.profiles).to_string().into()),
            (RECORD_VARIABLE, self.record.clone().unwrap_or_default().into()),
        ]
    }
}

/// An empty variable counts as absent.
fn value(variable: &str) -> Option<OsString> {
    env::var_os(variable).filter(|value| !value.is_empty())
}

fn flag(variable: &'static str) -> Result<bool, SettingsError> {
    Ok(number::<u8>(variable)?.is_some_and(|value| value != 0))
}

fn number<T: FromStr>(variable: &'static str) -> Result<Option<T>, SettingsError> {
    let Some(value) = value(variable) else { return Ok(None) };
    let number = value.to_str().and_then(|text| text.parse().ok());
    number.map(Some).ok_or(SettingsError::NotANumber { variable, value })
}
