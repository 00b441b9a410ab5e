//! `genlab run`.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Instant;

use gen_isa::{ArgumentInfo, ArgumentKind, SimdWidth, Zebin};
use gen_sim::{Launch, Memory, NdRange, Program, Protection, RunError};
use genlab_launch::{Argument, LaunchFile, Parameter, ParameterKind};
use genlab_ocloc::Ocloc;

use crate::failure::{Blame, Failure, Result, diagnose};
use crate::files;

#[derive(clap::Args)]
pub struct Arguments {
    /// A launch file. The program that it names is OpenCL C (.cl), SPIR-V (.spv) or a zebin
    #[arg(value_name = "FILE.sim")]
    file: PathBuf,
    /// The compiler for a program that is not yet machine code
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
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Compiler {
    /// Intel's, through ocloc
    Igc,
}

fn simd_width(text: &str) -> std::result::Result<SimdWidth, &'static str> {
    text.parse().ok().and_then(SimdWidth::from_lanes).ok_or("expected 8, 16 or 32")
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
    let genlab_launch::Launch { program, kernel, global_size, group_size } = file.launch();

    let program_path = &find_program(path, program)?;
    let start = Instant::now();
    let zebin = machine_code(program_path, arguments)?;
    let compile_seconds = start.elapsed().as_secs_f64();
    let info = zebin.kernel(kernel).in_file(program_path)?.info.clone();
    if let Some(wanted) = arguments.simd.filter(|&wanted| wanted != info.simd) {
        let (actual, wanted) = (info.simd.lanes(), wanted.lanes());
        return Err(format!("`{kernel}` is SIMD{actual}, not SIMD{wanted}")).in_file(program_path);
    }

    let parameters = info.arguments.iter().map(parameter).collect::<Result<Vec<_>>>()?;
    let mut memory = Memory::new();
    let (mut values, mut dumps) = (Vec::new(), Vec::new());
    for (argument, parameter) in
        file.resolve(&parameters).at_place_in(path)?.into_iter().zip(parameters)
    {
        let value = upload(&argument, &mut memory).in_file(path)?;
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

    let start = Instant::now();
    let program = Program::load(zebin, &mut memory).in_file(program_path)?;
    let executable = program.executable(kernel).in_file(program_path)?;
    let statistics = match executable.run(&mut memory, &launch) {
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

/// Looks beside the launch file, then in the current folder, which is where Oclgrind looks.
fn find_program(launch_file: &Path, program: &str) -> Result<PathBuf> {
    let candidates = [launch_file.with_file_name(program), program.into()];
    let missing = || format!("`{program}` is neither beside this file nor in the current folder");
    candidates.into_iter().find(|path| path.exists()).ok_or_else(missing).in_file(launch_file)
}

fn machine_code(path: &Path, arguments: &Arguments) -> Result<Zebin> {
    let bytes = files::read(path)?;
    if Zebin::is_container(&bytes) {
        return Zebin::read(&bytes).in_file(path);
    }
    let name = path.to_string_lossy();
    let program = match path.extension().and_then(|extension| extension.to_str()) {
        Some("cl") => genlab_ocloc::Program::Source { name: &name, text: &bytes },
        Some("spv") => genlab_ocloc::Program::Spirv(&bytes),
        _ => return Err("expected OpenCL C (.cl), SPIR-V (.spv) or a zebin").in_file(path),
    };
    match arguments.compiler.unwrap_or(Compiler::Igc) {
        Compiler::Igc => {
            let mut ocloc =
                Ocloc::new().include_folder(path.with_file_name(".")).include_folder(".");
            if let Some(width) = arguments.simd {
                ocloc = ocloc.simd(width.lanes());
            }
            let compiled = ocloc.zebin(program).in_file(path)?;
            compiled.log.lines().for_each(diagnose);
            Zebin::read(&compiled.bytes).in_file(path)
        }
    }
}

fn parameter(argument: &ArgumentInfo) -> Result<Parameter<'_>> {
    let ArgumentInfo { name, type_name, .. } = argument;
    let kind = match argument.kind {
        ArgumentKind::Value => ParameterKind::Value(argument.bytes),
        ArgumentKind::GlobalBuffer => ParameterKind::Global,
        ArgumentKind::ConstantBuffer => ParameterKind::Constant,
        ArgumentKind::Local => ParameterKind::Local,
        _ => return Err(Failure::input(format!("a launch file cannot pass `{type_name} {name}`"))),
    };
    Ok(Parameter { name, type_name, kind })
}

fn upload(
    argument: &Argument,
    memory: &mut Memory,
) -> std::result::Result<gen_sim::Argument, gen_sim::OutOfMemory> {
    Ok(match argument {
        Argument::Value(bytes, _) => gen_sim::Argument::Value(bytes.clone()),
        Argument::Null => gen_sim::Argument::Null,
        Argument::Local(bytes) => gen_sim::Argument::Local(*bytes),
        Argument::Buffer(buffer) => {
            let is_read_only = buffer.access == genlab_launch::Access::ReadOnly;
            let protection =
                if is_read_only { Protection::ReadOnly } else { Protection::ReadWrite };
            gen_sim::Argument::Buffer(memory.upload(&buffer.bytes, protection)?)
        }
    })
}

/// Sizes the thread pool, and gives its size. One job runs on this thread and needs no pool.
fn start_threads(jobs: Option<NonZeroUsize>) -> Result<usize> {
    match jobs.map_or(0, NonZeroUsize::get) {
        1 => Ok(1),
        jobs => {
            rayon::ThreadPoolBuilder::new()
                .num_threads(jobs)
                .build_global()
                .map_err(Failure::input)?;
            Ok(rayon::current_num_threads())
        }
    }
}
