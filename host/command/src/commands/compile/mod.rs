//! `genlab compile`.

mod passes;

use std::path::{Path, PathBuf};

use differential_tests::compilers::Side;
use gen_isa::SimdWidth;
use genlab_compiler::{Bug, Intermediate};
use genlab_toolchain::{Build, BuildError, Input, Toolchain};

use crate::failure::{Blame, Failure, Result, diagnose};
use crate::findings::Start;
use crate::options::{Compiler, DeviceOption, OclocOption, Tuning, simd_width};
use crate::outputs::Outputs;
use crate::{files, programs, progress};

/// What means nothing for a program that is already on its way.
const STAGED_CONFLICTS: [&str; 3] = ["kernel", "compiler", "build_options"];

#[derive(clap::Args)]
pub struct Arguments {
    /// OpenCL C (.cl), SPIR-V (.spv), IR (.gir), or a finding's folder. With --run-pass or --start-before,
    /// the text of a program at any stage
    file: PathBuf,
    /// The kernel to compile, if the file has several
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    /// Where to write the zebin. May be left out when printing
    #[arg(short, long, value_name = "OUT", required_unless_present_any = ["print_before", "print_after", "run_pass"])]
    output: Option<PathBuf>,
    /// The compiler [default: genlab]
    #[arg(long)]
    compiler: Option<Compiler>,
    /// OpenCL build options, such as -cl-opt-disable or -DN=4
    #[arg(long, value_name = "OPTIONS", allow_hyphen_values = true)]
    build_options: Option<String>,
    /// The dispatch width [default: the compiler's choice]
    #[arg(long, value_name = "8|16|32", value_parser = simd_width)]
    simd: Option<SimdWidth>,
    /// Print the program before a pass; may be repeated
    #[arg(long, value_name = "PASS|all", value_delimiter = ',')]
    print_before: Vec<String>,
    /// Print the program after a pass; may be repeated
    #[arg(long, value_name = "PASS|all", value_delimiter = ',')]
    print_after: Vec<String>,
    /// Run only this pass, and print the program. It may be repeated, and takes a finding's before.txt
    #[arg(long, value_name = "PASS", value_delimiter = ',', conflicts_with_all = STAGED_CONFLICTS)]
    #[arg(conflicts_with_all = ["print_before", "print_after", "output", "start_before"])]
    run_pass: Vec<String>,
    /// Run this pass and all that follow it
    #[arg(long, value_name = "PASS", conflicts_with_all = STAGED_CONFLICTS)]
    start_before: Option<String>,
    /// Plant a known bug in genlab's compiler
    #[arg(long, value_name = "BUG")]
    inject: Option<Bug>,
    #[command(flatten)]
    device: DeviceOption,
    #[command(flatten)]
    ocloc: OclocOption,
    #[command(flatten)]
    tuning: Tuning,
}

pub fn execute(arguments: &Arguments) -> Result {
    let Start { target, toolchain: base, finding } =
        Start::at(&arguments.file, &arguments.device, &arguments.ocloc, arguments.inject)?;
    let outputs = Outputs::new(&arguments.output)?;
    outputs.spare(target.file())?;
    let mut listing = Listing::new(arguments, &base)?;
    if !arguments.run_pass.is_empty() || arguments.start_before.is_some() {
        let path =
            &finding.map_or(arguments.file.clone(), |it| it.folder.join(Side::Before.file()));
        outputs.spare([path])?;
        return passes::run(arguments, (path, &target), base, listing);
    }

    let (path, kernel) = match &finding {
        Some(finding) => (&finding.program, Some(&*finding.kernel)),
        None => (&arguments.file, None),
    };
    let input = programs::read_for_ir(path)?;
    let compiler = arguments.compiler.map(Into::into).or(base.compiler);
    let own = [&base.build_options].into_iter().chain(&arguments.build_options).map(|it| &**it);
    let toolchain = Toolchain {
        compiler: compiler.or(Some(genlab_toolchain::Compiler::Genlab)),
        build_options: own.collect::<Vec<_>>().join(" ").trim_start().into(),
        simd: arguments.simd,
        tuning: arguments.tuning.over(base.tuning.clone())?,
        ..programs::toolchain(&base, path, arguments.kernel.as_deref().or(kernel))
    };
    programs::spare(&toolchain, &input, &outputs)?;
    let build = if compiler == Some(genlab_toolchain::Compiler::Igc) {
        by_igc(arguments, &toolchain, (path, input))?
    } else {
        let outcome = progress::spinner(format_args!("compiling {}", path.display()), || {
            toolchain.compile(&input, |next, program| listing.observe(next, program))
        });
        // What came before a failure is what explains it.
        listing.print()?;
        outcome.map_err(|error| programs::failure(path, &error))?
    };
    build.log.lines().for_each(diagnose);
    let Some(output) = &arguments.output else { return Ok(()) };
    files::write(output, &build.binary().in_file(output)?)
}

fn by_igc(
    arguments: &Arguments,
    toolchain: &Toolchain,
    (path, input): (&Path, Input),
) -> Result<Build> {
    let Arguments { print_before, print_after, tuning, inject, .. } = arguments;
    let prints = !print_before.is_empty() || !print_after.is_empty();
    if *tuning != Tuning::default() || inject.is_some() || prints {
        return Err(Failure::input("the options of genlab's compiler do not apply to Intel's"));
    }
    toolchain.compiler_for(&input).ok_or(BuildError::NoIr).in_file(path)?;
    progress::spinner(format_args!("compiling {}", path.display()), || toolchain.build(input))
        .map_err(|error| programs::failure(path, &error))
}

/// What `--print-before` and `--print-after` ask for.
struct Listing<'a> {
    arguments: &'a Arguments,
    passes: Vec<&'static str>,
    text: String,
}

impl<'a> Listing<'a> {
    fn new(arguments: &'a Arguments, Toolchain { pipeline, .. }: &Toolchain) -> Result<Self> {
        let wanted = arguments.print_before.iter().chain(&arguments.print_after);
        for name in wanted.filter(|&name| name != "all") {
            pipeline.position(name).map_err(Failure::input)?;
        }
        let passes = pipeline.passes().iter().map(|pass| pass.name()).collect();
        Ok(Self { arguments, passes, text: String::new() })
    }

    /// Sees the program before the pass at a position.
    fn observe(&mut self, next: usize, program: &Intermediate) {
        let views = [
            ("after", &self.arguments.print_after, next.checked_sub(1)),
            ("before", &self.arguments.print_before, Some(next)),
        ];
        for (when, wanted, position) in views {
            if let Some(pass) = position.and_then(|position| self.passes.get(position))
                && wanted.iter().any(|name| name == "all" || name == pass)
            {
                self.text += &format!("{}\n", program.titled(&format!("{when} {pass}")));
            }
        }
    }

    fn print(&self) -> Result {
        files::print(|out| std::io::Write::write_all(out, self.text.as_bytes()))
    }
}
