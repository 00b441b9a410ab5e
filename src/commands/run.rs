//! `genlab run`.

use std::io::Write;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Instant;

use differential_tests::execute;
use gen_isa::SimdWidth;
use gen_sim::{Launch, Memory, NdRange, PrintfBuffer, Program, RunError};
use genlab_ir::interpret;
use genlab_launch::{Argument, LaunchFile};

use crate::failure::{Blame, Failure, Result, diagnose};
use crate::options::{Compiler, Tuning, simd_width, start_threads};
use crate::{files, programs};

#[derive(clap::Args)]
pub struct Arguments {
    /// A launch file. The program that it names is OpenCL C (.cl), SPIR-V (.spv), IR (.gir),
    /// Gen assembly (.asm) or a binary
    #[arg(value_name = "FILE.sim")]
    file: PathBuf,
    /// The compiler for a program that is not yet machine code [default: igc for OpenCL C, else genlab]
    #[arg(long)]
    compiler: Option<Compiler>,
    /// The dispatch width [default: the compiler's choice]
    #[arg(long, value_name = "8|16|32", value_parser = simd_width)]
    simd: Option<SimdWidth>,
    /// Write figures about the run to this file, as JSON
    #[arg(long, value_name = "FILE")]
    stats: Option<PathBuf>,
    /// Threads [default: one for each core]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Stop a work-group that has run this many instructions
    #[arg(long, value_name = "N", default_value_t = Launch::DEFAULT_STEP_BUDGET)]
    step_budget: u64,
    /// Run the IR interpreter in place of the simulator
    #[arg(long, conflicts_with_all = ["compiler", "simd", "stats", "Tuning"])]
    interpret: bool,
    #[command(flatten)]
    tuning: Tuning,
}

/// The JSON of `--stats`. Scripts read it, so a key is never renamed or removed.
#[derive(serde::Serialize)]
struct Stats {
    simd: u32,
    instructions: u64,
    code_instructions: usize,
    spill_bytes: u32,
    compile_seconds: f64,
    /// Decoding, specialising and executing.
    run_seconds: f64,
}

pub fn execute(arguments: &Arguments) -> Result {
    let path = &arguments.file;
    let text = files::read_text(path)?;
    let file = LaunchFile::parse(&text).at_place_in(path)?;
    let program = programs::find(path, &file.launch().program)?;
    if arguments.interpret {
        interpret(arguments, &file, &program)
    } else {
        simulate(arguments, &file, &program)
    }
}

fn interpret(arguments: &Arguments, file: &LaunchFile, program: &Path) -> Result {
    let genlab_launch::Launch { kernel, global_size, group_size, .. } = file.launch();
    let kernel = programs::ir(program, Some(kernel))?;
    let inputs = programs::ir_arguments(&arguments.file, file, &kernel)?;
    let mut launch = interpret::Launch::new(
        *global_size,
        *group_size,
        inputs.iter().map(execute::interpreted).collect(),
    );
    launch.step_budget = arguments.step_budget;
    match interpret::run(&kernel, &mut launch) {
        Err(trap @ interpret::Error::Trapped { .. }) => return Err(Failure::finding(trap)),
        outcome => outcome.in_file(&arguments.file)?,
    };
    let mut results = inputs.iter().zip(&launch.arguments).zip(kernel.parameters());
    files::print(|out| {
        results.try_for_each(|(pair, parameter)| match pair {
            (Argument::Buffer(input), interpret::Argument::Buffer(bytes)) if input.dump => {
                input.format.dump(out, &parameter.name, bytes)
            }
            _ => Ok(()),
        })
    })
}

fn simulate(arguments: &Arguments, file: &LaunchFile, program_path: &Path) -> Result {
    let path = &arguments.file;
    let genlab_launch::Launch { kernel, global_size, group_size, .. } = file.launch();
    let start = Instant::now();
    let zebin = programs::machine_code(
        program_path,
        kernel,
        arguments.compiler,
        arguments.simd,
        &arguments.tuning,
    )?;
    let compile_seconds = start.elapsed().as_secs_f64();
    let info = zebin.kernel(kernel).in_file(program_path)?.info.clone();
    if let Some(wanted) = arguments.simd.filter(|&wanted| wanted != info.simd) {
        let (actual, wanted) = (info.simd.lanes(), wanted.lanes());
        return Err(format!("`{kernel}` is SIMD{actual}, not SIMD{wanted}")).in_file(program_path);
    }

    let parameters = execute::parameters(&info.arguments).in_file(path)?;
    let mut memory = Memory::new();
    let (mut values, mut dumps) = (Vec::new(), Vec::new());
    for (argument, parameter) in
        file.resolve(&parameters).at_place_in(path)?.into_iter().zip(parameters)
    {
        let value = execute::upload(&argument, &mut memory).in_file(path)?;
        if let (Argument::Buffer(host), gen_sim::Argument::Buffer(device)) = (argument, &value)
            && host.dump
        {
            dumps.push((parameter.name, host.format, *device));
        }
        values.push(value);
    }
    let mut launch = Launch::new(NdRange::new(*global_size, *group_size), values);
    launch.step_budget = arguments.step_budget;
    launch.jobs = start_threads(arguments.jobs)?;
    let printf = PrintfBuffer::for_kernel(&info, &mut memory).in_file(path)?;
    launch.printf_buffer = printf.as_ref().map(PrintfBuffer::buffer);

    let start = Instant::now();
    let program = Program::load(zebin, &mut memory).in_file(program_path)?;
    let executable = program.executable(kernel).in_file(program_path)?;
    let outcome = executable.run(&mut memory, &launch);
    if let Some(printed) = printf.map(|buffer| buffer.finish(&info, &mut memory)) {
        files::print(|out| out.write_all(&printed.text))?;
        if printed.is_cut_short {
            diagnose("warning: some of the kernel's printf output is lost");
        }
    }
    let statistics = match outcome {
        Err(RunError::Fault(fault)) => return Err(Failure::finding(fault)),
        outcome => outcome.in_file(path)?,
    };
    let stats = Stats {
        run_seconds: start.elapsed().as_secs_f64(),
        compile_seconds,
        simd: info.simd.lanes(),
        instructions: statistics.instructions,
        code_instructions: executable.instructions().len(),
        spill_bytes: gen_isa::spill_bytes(executable.instructions()),
    };

    if let Some(path) = &arguments.stats {
        files::write(
            path,
            (serde_json::to_string_pretty(&stats).in_file(path)? + "\n").as_bytes(),
        )?;
    }
    files::print(|out| {
        dumps
            .iter()
            .try_for_each(|&(name, format, buffer)| format.dump(out, name, memory.bytes(buffer)))
    })
}
