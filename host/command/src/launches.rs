//! From a launch file to a kernel that is ready to run on the simulator.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use gen_isa::LineTable;
use gen_sim::{Buffer, Checks, Executable, Launch, Memory, NdRange, PrintfBuffer, Program};
use genlab_launch::{Format, HostArgument, LaunchFile};
use genlab_report::Source;
use genlab_runtime::{LaunchOptions, bind};

use crate::failure::{Blame, Result};
use crate::outputs::Outputs;
use crate::programs::Build;
use crate::{files, programs, progress};

/// A launch file, and how to compile and run its program.
#[derive(clap::Args)]
pub struct Target {
    /// A launch file. The program that it names is OpenCL C (.cl), SPIR-V (.spv), IR (.gir),
    /// Gen assembly (.asm) or a binary
    #[arg(value_name = "FILE.sim")]
    pub file: PathBuf,
    /// Stop a work-group that has run this many instructions [default: 2^31, or 2^27 with --sanitize]
    #[arg(long, value_name = "N")]
    pub step_budget: Option<u64>,
    #[command(flatten)]
    build: Build,
}

pub struct Loaded {
    pub program_path: PathBuf,
    pub program: Program,
    pub executable: Executable,
    pub source: Source,
    pub memory: Memory,
    pub launch: Launch,
    pub printf: Option<PrintfBuffer>,
    /// The buffers to print afterwards, with their names.
    pub dumps: Vec<(String, Format, Buffer)>,
    pub compile_time: Duration,
    pub decode_time: Duration,
}

impl Target {
    /// Shows progress while `run` takes its time.
    pub fn running<T>(&self, run: impl FnOnce() -> T) -> T {
        progress::spinner(format_args!("running {}", self.file.display()), run)
    }

    /// Compiles the program and uploads the arguments.
    pub fn load(&self, checks: Checks, outputs: &Outputs) -> Result<Loaded> {
        let text = files::read_text(&self.file)?;
        let file = LaunchFile::parse(&text).at_place_in(&self.file)?;
        let program_path = programs::find(&self.file, &file.launch().program)?;
        outputs.spare([&self.file])?;
        programs::spare(&program_path, self.build.build_options.as_deref(), outputs)?;
        let (path, source) = (&self.file, &program_path);
        let genlab_launch::Preamble { kernel: name, global_size, group_size, .. } = file.launch();
        let start = Instant::now();
        let (zebin, origin) =
            progress::spinner(format_args!("compiling {}", source.display()), || {
                let built = self.build.machine_code(source, name)?;
                let marked = (checks == Checks::Sanitize).then(|| built.1.for_sanitizer());
                Ok(marked.transpose().in_file(source)?.flatten().unwrap_or(built))
            })?;
        let compile_time = start.elapsed();
        // Reports and profiles quote the files that a binary was built from.
        outputs.spare(zebin.lines.values().flat_map(LineTable::files))?;
        let kernel = zebin.kernel(name).in_file(source)?;
        if let Some(wanted) = self.build.simd.filter(|&wanted| wanted != kernel.info.simd) {
            let (actual, wanted) = (kernel.info.simd.lanes(), wanted.lanes());
            return Err(format!("`{name}` is SIMD{actual}, not SIMD{wanted}")).in_file(source);
        }

        let parameters = genlab_runtime::parameters(&kernel.info.arguments).in_file(path)?;
        let mut memory = Memory::new();
        let arguments = file.resolve(&parameters).at_place_in(path)?;
        let dumped = arguments.iter().map(|argument| match argument {
            HostArgument::Buffer(buffer) if buffer.dump => Some(buffer.format),
            _ => None,
        });
        let formats: Vec<_> = dumped.collect();
        let options = LaunchOptions { step_budget: self.step_budget, ..LaunchOptions::new(checks) };
        let range = NdRange::new(*global_size, *group_size);
        let mut launch = bind(range, arguments, options, &mut memory).in_file(path)?;
        let mut dumps = Vec::new();
        for ((format, argument), parameter) in formats.iter().zip(&launch.arguments).zip(parameters)
        {
            if let (Some(format), gen_sim::Argument::Buffer(buffer)) = (format, argument) {
                dumps.push((parameter.name.to_owned(), *format, *buffer));
            }
        }
        origin.advise(name, &mut launch);
        let printf = PrintfBuffer::for_kernel(&kernel.info, &mut memory).in_file(path)?;
        launch.printf_buffer = printf.as_ref().map(PrintfBuffer::buffer);

        let start = Instant::now();
        let program = Program::load(zebin, &mut memory).in_file(source)?;
        let executable = program.executable(name).in_file(source)?;
        let decode_time = start.elapsed();
        Ok(Loaded {
            program_path,
            program,
            executable,
            source: origin,
            memory,
            launch,
            printf,
            dumps,
            compile_time,
            decode_time,
        })
    }
}
