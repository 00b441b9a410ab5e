//! `genlab compile`.

use std::path::PathBuf;

use gen_isa::{Isa, SimdWidth};
use genlab_compiler::{Intermediate, Pipeline};
use genlab_toolchain::Toolchain;

use crate::failure::{Blame, Failure, Result, diagnose};
use crate::options::{Tuning, simd_width};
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
    /// The dispatch width [default: 16]
    #[arg(long, value_name = "8|16", value_parser = simd_width)]
    simd: Option<SimdWidth>,
    /// Print the program before a pass; may be repeated
    #[arg(long, value_name = "PASS|all", value_delimiter = ',')]
    print_before: Vec<String>,
    /// Print the program after a pass; may be repeated
    #[arg(long, value_name = "PASS|all", value_delimiter = ',')]
    print_after: Vec<String>,
    #[command(flatten)]
    tuning: Tuning,
}

pub fn execute(arguments: &Arguments) -> Result {
    let (path, isa) = (&arguments.file, Isa::default());
    let input = programs::read_for_ir(path)?;
    let toolchain = Toolchain {
        simd: arguments.simd,
        tuning: arguments.tuning.options(isa)?,
        ..programs::toolchain(isa, path, arguments.kernel.as_deref())
    };
    programs::spare(&toolchain, &input, &Outputs::new(&arguments.output)?)?;
    let pipeline = Pipeline::standard();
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
        toolchain.compile(&input, observe)
    });
    // What came before a failure is what explains it.
    files::print(|out| std::io::Write::write_all(out, listing.as_bytes()))?;
    let build = outcome.map_err(|error| programs::failure(path, &error))?;
    build.log.lines().for_each(diagnose);
    let Some(output) = &arguments.output else { return Ok(()) };
    files::write(output, &build.binary().in_file(output)?)
}
