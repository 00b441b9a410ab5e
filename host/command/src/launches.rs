//! From a launch file to a kernel that is ready to run on the simulator.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use differential_tests::Saved;
use gen_isa::LineTable;
use gen_sim::{Launch, Memory, NdRange};
use genlab_launch::{Format, HostArgument, LaunchFile, Preamble};
use genlab_runtime::{
    LaunchOptions, LoadedKernel, LoadedProgram, Outcome, Target, bind, parameters,
};

use crate::failure::{Blame, Result, diagnose};
use crate::findings::Start;
use crate::options::{DeviceOption, OclocOption};
use crate::outputs::Outputs;
use crate::programs::BuildOptions;
use crate::{files, programs, progress};

/// A launch file, and how to compile and run its program.
#[derive(clap::Args)]
pub struct LaunchFileOptions {
    /// A launch file. The program that it names is OpenCL C (.cl), SPIR-V (.spv), IR (.gir),
    /// Gen assembly (.asm) or a binary. Or a finding's folder, which is built as it was when it failed
    #[arg(value_name = "FILE.sim")]
    pub file: PathBuf,
    #[command(flatten)]
    pub settings: LaunchSettings,
}

/// How to compile and run the program of any launch file.
#[derive(clap::Args)]
pub struct LaunchSettings {
    /// Stop a work-group that has run this many instructions [default: 2^31, or 2^27 with --sanitize]
    #[arg(long, value_name = "N")]
    pub step_budget: Option<u64>,
    #[command(flatten)]
    pub device: DeviceOption,
    #[command(flatten)]
    pub ocloc: OclocOption,
    #[command(flatten)]
    build: BuildOptions,
}

/// A launch file whose program and arguments are on the device.
pub struct Prepared {
    pub target: Target,
    pub program_path: PathBuf,
    pub program: LoadedProgram,
    pub kernel: LoadedKernel,
    pub memory: Memory,
    pub launch: Launch,
    /// The arguments to print afterwards, by position, and how.
    pub dumps: Vec<(usize, Format)>,
    pub compile_time: Duration,
    pub decode_time: Duration,
}

impl LaunchFileOptions {
    /// Shows progress while `run` takes its time.
    pub fn running<T>(&self, run: impl FnOnce() -> T) -> T {
        progress::spinner(format_args!("running {}", self.file.display()), run)
    }

    /// The file, unless its program needs options too.
    pub fn if_enough(&self) -> Option<&Path> {
        self.settings.build.build_options.is_none().then_some(&self.file)
    }

    /// Compiles the program, and uploads it and the arguments.
    pub fn prepare(&self, sanitize: bool, outputs: &Outputs) -> Result<Prepared> {
        self.settings.prepare(&self.file, sanitize, outputs)
    }
}

impl LaunchSettings {
    /// See [`LaunchFileOptions::prepare`].
    pub fn prepare(&self, path: &Path, sanitize: bool, outputs: &Outputs) -> Result<Prepared> {
        let Start { target, toolchain, finding } =
            Start::at(path, &self.device, &self.ocloc, self.build.inject)?;
        let path = &finding.as_ref().map_or(path.into(), |it| it.folder.join(Saved::LAUNCH_FILE));
        let text = files::read_text(path)?;
        let file = LaunchFile::parse(&text).at_place_in(path)?;
        let Preamble { program, kernel: name, global_size, group_size } = file.launch();
        let program_path =
            finding.map_or_else(|| programs::find(path, program), |it| Ok(it.program))?;
        outputs.spare(target.file().into_iter().chain([&**path]))?;
        let options =
            LaunchOptions { step_budget: self.step_budget, ..LaunchOptions::finding_all(sanitize) };

        let (mut memory, start) = (Memory::new(), Instant::now());
        let program =
            progress::spinner(format_args!("compiling {}", program_path.display()), || {
                let build = self.build.build(&toolchain, &program_path, name, outputs)?;
                LoadedProgram::load(&build, options.checks, &mut memory).in_file(&program_path)
            })?;
        let compile_time = start.elapsed();
        let target = target.running(program.zebin().isa).in_file(&program_path)?;
        let kernel = program.kernel(name).in_file(&program_path)?;
        let decode_time = start.elapsed() - compile_time;
        if sanitize {
            kernel.compile_source();
        }
        let compile_time = start.elapsed() - decode_time;
        // Reports and profiles quote the files that a binary was built from.
        outputs.spare(program.zebin().lines.values().flat_map(LineTable::files))?;

        let parameters = parameters(&kernel.executable.info().arguments);
        let arguments = file.resolve(&parameters).at_place_in(path)?;
        let dump = |(position, argument): (usize, &HostArgument)| match argument {
            HostArgument::Buffer(buffer) if buffer.dump => Some((position, buffer.format)),
            _ => None,
        };
        let dumps = arguments.iter().enumerate().filter_map(dump).collect();
        let range = NdRange::new(*global_size, *group_size);
        let launch = bind(range, arguments, options, &mut memory).in_file(path)?;
        Ok(Prepared {
            target,
            program_path,
            program,
            kernel,
            memory,
            launch,
            dumps,
            compile_time,
            decode_time,
        })
    }
}

impl Prepared {
    /// Prints the buffers that the launch file asks for.
    pub fn dump(&self, out: &mut impl Write) -> io::Result<()> {
        for &(position, format) in &self.dumps {
            if let Some(buffer) = self.launch.arguments[position].buffer() {
                let name = &self.kernel.executable.info().arguments[position].name;
                format.dump(out, name, self.memory.bytes(buffer))?;
            }
        }
        Ok(())
    }
}

/// Tells the user what a launch has to say besides its faults.
pub fn warn<T>(outcome: &Outcome<T>) {
    outcome.warning().into_iter().for_each(|warning| diagnose(format_args!("warning: {warning}")));
}
