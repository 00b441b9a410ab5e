//! `genlab exec`.

mod drivers;
mod pytest;
mod summary;

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::os::unix::process::ExitStatusExt;
use std::path::{self, Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, io};

use bytesize::ByteSize;
use gen_isa::SimdWidth;
use genlab_runtime::exec::{Entry, Settings};
use genlab_toolchain::Ocloc;
use genlab_virtual_gpu::stage::Drivers;

use crate::failure::{Blame, Failure, Result, diagnose};
use crate::files;
use crate::options::{Compiler, DeviceOption, OclocOption, simd_width};
use crate::outputs::Outputs;
use crate::reports::Checking;
use drivers::Driver;
use summary::Summary;

/// A shell reports death by a signal as this plus the signal's number.
const SIGNAL_BASE: i32 = 128;

#[derive(clap::Args)]
pub struct Arguments {
    /// What the program talks to
    #[arg(long, default_value = "genlab")]
    driver: Driver,
    /// Use the drivers that are installed, and not those that `doctor --get-tools` fetched
    #[arg(long)]
    system_drivers: bool,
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
    /// Write figures about each kernel to this file, as JSON
    #[arg(long, value_name = "FILE")]
    stats: Option<PathBuf>,
    /// Write the profile of each kernel's longest launch to this file
    #[arg(long, value_name = "FILE")]
    profile: Option<PathBuf>,
    /// A host program
    program: PathBuf,
    /// Its arguments
    #[arg(value_name = "ARGS", trailing_var_arg = true, allow_hyphen_values = true)]
    rest: Vec<OsString>,
}

/// Gives the program's own exit status, unless a kernel faulted.
pub fn execute(arguments: &Arguments) -> Result<ExitCode> {
    let folder = tempfile::tempdir().in_file(&env::temp_dir())?;
    let log = folder.path().join("log");
    let settings = settings(arguments, &log)?;
    let isa = settings.target().map_err(Failure::input)?.isa();
    let drivers = if arguments.system_drivers { Drivers::System } else { Drivers::newest(isa) };
    let way_in = arguments.driver.set_up(folder.path(), isa, &drivers)?;

    let Arguments { stats, profile, checking, .. } = arguments;
    let outputs = Outputs::new(stats.iter().chain(profile).chain(checking.outputs()))?;
    checking.suppressions(&outputs)?;
    let folders: Vec<_> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
    outputs.spare(folders.iter().map(|folder| folder.join(&arguments.program)))?;
    outputs.spare(settings.device.iter().chain([&arguments.program]))?;
    // Such as the script that an interpreter is given.
    outputs.spare(&arguments.rest)?;

    let mut command = Command::new(&arguments.program);
    if checking.takes_standard_output() {
        command.stdout(io::stderr());
    }
    let status = command
        .args(&arguments.rest)
        .envs(settings.to_environment())
        .envs(way_in)
        .envs(pytest::set_up(folder.path())?)
        .env_remove("OCL_ICD_FILENAMES")
        // A program that PyOpenCL loads from its own cache has lost its source.
        .env("PYOPENCL_NO_CACHE", "1")
        .status()
        .in_file(&arguments.program)?;

    if let Some(signal) = status.signal() {
        diagnose(format_args!("{} was ended by signal {signal}", arguments.program.display()));
    }
    let summary = Summary::of(Entry::read_all(&log));
    if arguments.driver == Driver::Intel && !summary.has_started {
        let hint = if drivers == Drivers::System {
            "; `genlab doctor` says which drivers serve it"
        } else {
            ""
        };
        diagnose(format_args!("note: nothing ran on the virtual GPU{hint}"));
    }
    if let Some(path) = stats {
        let json = serde_json::to_string_pretty(&summary.stats(isa)).in_file(path)? + "\n";
        files::write(path, json.as_bytes())?;
    }
    if let Some(path) = profile {
        files::write(path, summary.profiles().as_bytes())?;
    }
    checking.conclude(&summary.faults)?;
    if summary.has_refused {
        return Err(Failure::finding("a kernel could not be launched"));
    }
    let code = status.code().or(status.signal().map(|signal| SIGNAL_BASE + signal));
    Ok(code.map_or(ExitCode::FAILURE, |code| ExitCode::from(code as u8)))
}

fn settings(arguments: &Arguments, log: &Path) -> Result<Settings> {
    let Arguments { driver, compiler, simd, system_drivers, .. } = *arguments;
    if driver == Driver::Intel && (compiler != Compiler::Igc || simd.is_some()) {
        return Err(Failure::input(
            "a real driver compiles for itself, so it takes no --compiler or --simd",
        ));
    }
    if driver != Driver::Intel && system_drivers {
        return Err(Failure::input("--system-drivers goes with --driver intel"));
    }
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
    let suppressions = arguments.checking.suppression_files();
    settings.suppressions = suppressions.iter().map(|it| anywhere(it)).collect::<Result<_>>()?;
    env::join_paths(&settings.suppressions)
        .map_err(|_| Failure::input("the path of a file of suppressions cannot have a `:`"))?;
    if let Some(name) = arguments.device.name() {
        settings.device =
            Some(arguments.device.target()?.file().map_or(Ok(name.into()), anywhere)?);
    }
    settings.ocloc = arguments.ocloc.path.clone().or(settings.ocloc);
    let isa = settings.target().map_err(Failure::input)?.isa();
    if let Some(tool) = &mut settings.ocloc {
        *tool = Ocloc::new(isa).tool(&*tool).installation().map_err(Failure::input)?.path().into();
    }
    (settings.counts, settings.profiles) = (arguments.stats.is_some(), arguments.profile.is_some());
    settings.log = Some(log.into());
    Ok(settings)
}
