//! `genlab compile`.

use std::path::PathBuf;

use gen_isa::SimdWidth;
use genlab_compiler::{Intermediate, Pipeline};
use genlab_toolchain::{Build, BuildError, Input, Toolchain};

use crate::failure::{Blame, Failure, Result, diagnose};
use crate::options::{Compiler, DeviceOption, OclocOption, Tuning, simd_width};
use crate::outputs::Outputs;
use crate::{files, programs, progress};

#[derive(clap::Args)]
pub struct Arguments {
    /// OpenCL C (.cl), SPIR-V (.spv) or IR (.gir)
    file: PathBuf,
    /// The kernel to compile, if the file has several
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    /// Where to write the zebin. May be left out when printing
    #[arg(short, long, value_name = "OUT", required_unless_present_any = ["print_before", "print_after"])]
    output: Option<PathBuf>,
    /// The compiler [default: genlab]
    #[arg(long)]
    compiler: Option<Compiler>,
    /// OpenCL build options, such as -cl-opt-disable or -DN=4
    #[arg(long, value_name = "OPTIONS", allow_hyphen_values = true)]
    build_options: Option<String>,
    /// The dispatch width; 32 is for Intel's compiler [default: 16, or that compiler's choice]
    #[arg(long, value_name = "8|16|32", value_parser = simd_width)]
    simd: Option<SimdWidth>,
    /// Print the program before a pass; may be repeated
    #[arg(long, value_name = "PASS|all", value_delimiter = ',')]
    print_before: Vec<String>,
    /// Print the program after a pass; may be repeated
    #[arg(long, value_name = "PASS|all", value_delimiter = ',')]
    print_after: Vec<String>,
    #[command(flatten)]
    device: DeviceOption,
    #[command(flatten)]
    ocloc: OclocOption,
    #[command(flatten)]
    tuning: Tuning,
}

pub fn execute(arguments: &Arguments) -> Result {
    let path = &arguments.file;
    let input = programs::read_for_ir(path)?;
    let target = arguments.device.target()?;
    let compiler = arguments.compiler.map_or(genlab_toolchain::Compiler::Genlab, Into::into);
    let base = arguments.ocloc.toolchain(target.isa());
    let toolchain = Toolchain {
        compiler: Some(compiler),
        build_options: arguments.build_options.clone().unwrap_or_default(),
        simd: arguments.simd,
        tuning: arguments.tuning.options(base.isa)?,
        ..programs::toolchain(&base, path, arguments.kernel.as_deref())
    };
    let outputs = Outputs::new(&arguments.output)?;
    outputs.spare(target.file())?;
    programs::spare(&toolchain, &input, &outputs)?;
    let build = match compiler {
        genlab_toolchain::Compiler::Genlab => by_genlab(arguments, &toolchain, &input)?,
        genlab_toolchain::Compiler::Igc => by_igc(arguments, &toolchain, input)?,
    };
    build.log.lines().for_each(diagnose);
    let Some(output) = &arguments.output else { return Ok(()) };
    files::write(output, &build.binary().in_file(output)?)
}

fn by_igc(arguments: &Arguments, toolchain: &Toolchain, input: Input) -> Result<Build> {
    let Arguments { file: path, print_before, print_after, tuning, .. } = arguments;
    if *tuning != Tuning::default() || !print_before.is_empty() || !print_after.is_empty() {
        return Err(Failure::input("the options of genlab's compiler do not apply to Intel's"));
    }
    toolchain.compiler_for(&input).ok_or(BuildError::NoIr).in_file(path)?;
    progress::spinner(format_args!("compiling {}", path.display()), || toolchain.build(input))
        .map_err(|error| programs::failure(path, &error))
}

fn by_genlab(arguments: &Arguments, toolchain: &Toolchain, input: &Input) -> Result<Build> {
    let (path, pipeline) = (&arguments.file, Pipeline::standard());
    for name in
        arguments.print_before.iter().chain(&arguments.print_after).filter(|&name| name != "all")
    {
        pipeline.position(name).map_err(Failure::input)?;
    }

    let mut listing = String::new();
    let observe = |next: usize, program: &Intermediate| {
        let views = [
            ("after", &arguments.print_after, next.checked_sub(1)),
            ("before", &arguments.print_before, Some(next)),
        ];
        for (when, wanted, position) in views {
            if let Some(pass) = position.and_then(|position| pipeline.passes().get(position))
                && wanted.iter().any(|name| name == "all" || name == pass.name())
            {
                listing += &format!("{}\n", program.titled(&format!("{when} {}", pass.name())));
            }
        }
    };
    let outcome = progress::spinner(format_args!("compiling {}", path.display()), || {
        toolchain.compile(input, observe)
    });
    // What came before a failure is what explains it.
    files::print(|out| std::io::Write::write_all(out, listing.as_bytes()))?;
    outcome.map_err(|error| programs::failure(path, &error))
}
