//! From a launch file to a kernel that is ready to run on the simulator.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use differential_tests::execute;
use gen_isa::{LineTable, SimdWidth};
use gen_sim::{Buffer, Executable, Launch, Memory, NdRange, PrintfBuffer, Program, RunError};
use genlab_launch::{Argument, Format, LaunchFile};

use crate::failure::{Blame, Failure, Result};
use crate::options::{Compiler, Tuning, simd_width};
use crate::programs::MachineCode;
use crate::{files, programs};

/// A launch file, and how to compile and run its program.
#[derive(clap::Args)]
pub struct Target {
    /// A launch file. The program that it names is OpenCL C (.cl), SPIR-V (.spv), IR (.gir),
    /// Gen assembly (.asm) or a binary
    #[arg(value_name = "FILE.sim")]
    pub file: PathBuf,
    /// The compiler for a program that is not yet machine code [default: igc for OpenCL C, else genlab]
    #[arg(long)]
    compiler: Option<Compiler>,
    /// The dispatch width [default: the compiler's choice]
    #[arg(long, value_name = "8|16|32", value_parser = simd_width)]
    simd: Option<SimdWidth>,
    /// Stop a work-group that has run this many instructions
    #[arg(long, value_name = "N", default_value_t = Launch::DEFAULT_STEP_BUDGET)]
    pub step_budget: u64,
    #[command(flatten)]
    tuning: Tuning,
}

pub struct Loaded {
    pub program_path: PathBuf,
    pub program: Program,
    pub executable: Executable,
    pub lines: Option<LineTable>,
    pub memory: Memory,
    pub launch: Launch,
    pub printf: Option<PrintfBuffer>,
    /// The buffers to print afterwards, with their names.
    pub dumps: Vec<(String, Format, Buffer)>,
    pub compile_time: Duration,
    pub decode_time: Duration,
}

impl Target {
    /// The launch file, parsed from its text, and where its program is.
    pub fn parse<'a>(&self, text: &'a str) -> Result<(LaunchFile<'a>, PathBuf)> {
        let file = LaunchFile::parse(text).at_place_in(&self.file)?;
        let program = programs::find(&self.file, &file.launch().program)?;
        Ok((file, program))
    }

    /// Compiles the program and uploads the arguments. `wants_lines` also looks for a line table.
    pub fn load(&self, wants_lines: bool) -> Result<Loaded> {
        let text = files::read_text(&self.file)?;
        let (file, program_path) = self.parse(&text)?;
        let (path, source) = (&self.file, &program_path);
        let genlab_launch::Launch { kernel: name, global_size, group_size, .. } = file.launch();
        let start = Instant::now();
        let MachineCode { zebin, debug_objects } = programs::machine_code(
            source,
            name,
            self.compiler,
            self.simd,
            &self.tuning,
            wants_lines,
        )?;
        let compile_time = start.elapsed();
        let kernel = zebin.kernel(name).in_file(source)?;
        if let Some(wanted) = self.simd.filter(|&wanted| wanted != kernel.info.simd) {
            let (actual, wanted) = (kernel.info.simd.lanes(), wanted.lanes());
            return Err(format!("`{name}` is SIMD{actual}, not SIMD{wanted}")).in_file(source);
        }
        let mut objects = debug_objects.iter().filter(|_| wants_lines);
        let lines = objects.find_map(|object| LineTable::read(object, kernel).transpose());
        let lines = lines.transpose().in_file(source)?;

        let parameters = execute::parameters(&kernel.info.arguments).in_file(path)?;
        let mut memory = Memory::new();
        let (mut values, mut dumps) = (Vec::new(), Vec::new());
        for (argument, parameter) in
            file.resolve(&parameters).at_place_in(path)?.into_iter().zip(parameters)
        {
            let value = execute::upload(&argument, &mut memory).in_file(path)?;
            if let (Argument::Buffer(host), gen_sim::Argument::Buffer(device)) = (argument, &value)
                && host.dump
            {
                dumps.push((parameter.name.to_owned(), host.format, *device));
            }
            values.push(value);
        }
        let mut launch = Launch::new(NdRange::new(*global_size, *group_size), values);
        launch.step_budget = self.step_budget;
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
            lines,
            memory,
            launch,
            printf,
            dumps,
            compile_time,
            decode_time,
        })
    }

    /// A fault is a finding. Any other error is the launch file's.
    pub fn judge<T>(&self, outcome: std::result::Result<T, RunError>) -> Result<T> {
        match outcome {
            Err(RunError::Fault(fault)) => Err(Failure::finding(fault)),
            outcome => outcome.in_file(&self.file),
        }
    }
}
