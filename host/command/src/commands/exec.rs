//! `genlab exec`.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::os::unix::process::ExitStatusExt;
use std::path::{self, Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs, io};

use bytesize::ByteSize;
use gen_isa::SimdWidth;
use genlab_opencl::Settings;
use genlab_report::Reports;
use genlab_toolchain::Ocloc;

use crate::failure::{Blame, Failure, Result, diagnose};
use crate::options::{Compiler, DeviceOption, OclocOption, simd_width};
use crate::outputs::Outputs;
use crate::reports::Checking;

/// Where the platform's library may be, from the folder of this program: in cargo's output, beside
/// it, or as installed.
const LIBRARY_FOLDERS: [&str; 3] = ["deps", ".", "../lib/genlab"];
/// A shell reports death by a signal as this plus the signal's number.
const SIGNAL_BASE: i32 = 128;

#[derive(clap::Args)]
pub struct Arguments {
    /// The compiler for the program's kernels
    #[arg(long, default_value = "igc")]
    compiler: Compiler,
    /// The dispatch width [default: the compiler's choice]
    #[arg(long, value_name = "8|16|32", value_parser = simd_width)]
    simd: Option<SimdWidth>,
    /// The size of the device's memory, such as 256MiB [default: 4GiB]
    #[arg(long, value_name = "SIZE")]
    memory: Option<ByteSize>,
    /// Give the cycle model's time in event profiling
    #[arg(long)]
    timing: bool,
    #[command(flatten)]
    device: DeviceOption,
    #[command(flatten)]
    ocloc: OclocOption,
    /// Threads [default: one for each core]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Stop a work-group that has run this many instructions [default: 2^31, or 2^27 with --sanitize]
    #[arg(long, value_name = "N")]
    step_budget: Option<u64>,
    #[command(flatten)]
    checking: Checking,
    /// An OpenCL host program
    program: PathBuf,
    /// Its arguments
    #[arg(value_name = "ARGS", trailing_var_arg = true, allow_hyphen_values = true)]
    rest: Vec<OsString>,
}

/// Gives the program's own exit status, unless a kernel faulted.
pub fn execute(arguments: &Arguments) -> Result<ExitCode> {
    // The loader offers the platforms that its vendor folder lists, and this one lists only ours.
    let vendors = tempfile::tempdir().in_file(&env::temp_dir())?;
    let (listing, fault_log) = (vendors.path().join("genlab.icd"), vendors.path().join("faults"));
    fs::write(&listing, library()?.as_os_str().as_encoded_bytes()).in_file(&listing)?;

    let settings = settings(arguments, &fault_log)?;
    let outputs = Outputs::new(arguments.checking.output())?;
    let folders: Vec<_> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
    outputs.spare(folders.iter().map(|folder| folder.join(&arguments.program)))?;
    outputs.spare(settings.device.iter().chain([&arguments.program]))?;
    // Such as the script that an interpreter is given.
    outputs.spare(&arguments.rest)?;

    let mut command = Command::new(&arguments.program);
    if arguments.checking.takes_standard_output() {
        command.stdout(io::stderr());
    }
    let status = command
        .args(&arguments.rest)
        .envs(settings.to_environment())
        .env("OCL_ICD_VENDORS", vendors.path())
        .env_remove("OCL_ICD_FILENAMES")
        // A program that PyOpenCL loads from its own cache has lost its source.
        .env("PYOPENCL_NO_CACHE", "1")
        .status()
        .in_file(&arguments.program)?;

    if let Some(signal) = status.signal() {
        diagnose(format_args!("{} was ended by signal {signal}", arguments.program.display()));
    }
    let log = fs::read_to_string(fault_log).unwrap_or_default();
    let mut found = Reports::default();
    found.extend(log.lines().filter_map(|line| serde_json::from_str(line).ok()));
    arguments.checking.conclude(&found)?;
    if !log.is_empty() {
        return Err(Failure::finding("a kernel could not be launched"));
    }
    let code = status.code().or(status.signal().map(|signal| SIGNAL_BASE + signal));
    Ok(code.map_or(ExitCode::FAILURE, |code| ExitCode::from(code as u8)))
}

fn settings(arguments: &Arguments, fault_log: &Path) -> Result<Settings> {
    let mut settings = Settings::from_environment().map_err(Failure::input)?;
    settings.uses_own_compiler = arguments.compiler == Compiler::Genlab;
    settings.simd = arguments.simd.or(settings.simd);
    settings.memory_bytes = arguments.memory.map_or(settings.memory_bytes, |size| size.as_u64());
    settings.jobs = arguments.jobs.map_or(settings.jobs, NonZeroUsize::get);
    settings.step_budget = arguments.step_budget.or(settings.step_budget);
    settings.sanitize |= arguments.checking.sanitize;
    settings.timing |= arguments.timing;
    // The program may change its folder before it loads the platform.
    let anywhere = |path: &Path| path::absolute(path).in_file(path);
    if let Some(name) = arguments.device.name() {
        settings.device =
            Some(arguments.device.target()?.file().map_or(Ok(name.into()), anywhere)?);
    }
    settings.ocloc = arguments.ocloc.path.clone().or(settings.ocloc);
    let isa = settings.target().map_err(Failure::input)?.isa();
    if let Some(tool) = &mut settings.ocloc {
        *tool = Ocloc::new(isa).tool(&*tool).installation().map_err(Failure::input)?.path().into();
    }
    settings.fault_log = Some(fault_log.into());
    Ok(settings)
}

/// The OpenCL platform, which `cargo install` does not install.
pub fn library() -> Result<PathBuf> {
    let name = format!("{DLL_PREFIX}genlab_opencl{DLL_SUFFIX}");
    let program = env::current_exe().map_err(Failure::input)?;
    let candidates = LIBRARY_FOLDERS.map(|folder| program.with_file_name(folder).join(&name));
    candidates.into_iter().find(|path| path.exists()).ok_or_else(|| {
        Failure::input(format_args!(
            "{name} is not beside {}. The .deb and the tarball have it. Or run `cargo build --release \
             -p genlab-opencl` in genlab's source, and copy it there from target/release",
            program.display()
        ))
    })
}
