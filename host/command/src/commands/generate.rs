//! `genlab generate`.

use std::path::{Path, PathBuf};

use clap::ValueEnum;
use differential_tests::{Case, Programs, SourceFile, case};
use genlab_toolchain::Toolchain;

use super::check::compilers::{self, Name};
use crate::failure::{Blame, Failure, Result};
use crate::options::DeviceOption;
use crate::steering::SteeringOptions;
use crate::{files, progress};

#[derive(clap::Args)]
pub struct Arguments {
    /// The number of the first program
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// How many programs to write
    #[arg(long, value_name = "K", default_value_t = 1)]
    count: u64,
    /// The language to write them in
    #[arg(long, default_value = "gir")]
    format: Format,
    /// The folder for N.gir, N.cl or N.spv, and N.sim, which is made if need be
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Write the programs that `check` gives this compiler [default: genlab for IR, else igc]
    #[arg(long)]
    compiler: Option<Name>,
    #[command(flatten)]
    device: DeviceOption,
    #[command(flatten)]
    steering: SteeringOptions,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// genlab's IR
    Gir,
    /// OpenCL C
    Cl,
    /// SPIR-V, in OpenCL's flavour
    Spv,
}

impl Format {
    /// The program and its launch file, each with its name.
    fn files(self, seed: u64, case: &Case) -> Result<[(String, Vec<u8>); 2]> {
        let (extension, source, kernel) = match self {
            Self::Gir => ("gir", case.kernel.to_string().into(), case.kernel.name.clone()),
            Self::Cl => {
                let SourceFile { text, kernel, .. } = case.opencl_c();
                ("cl", text.into(), kernel)
            }
            Self::Spv => ("spv", case.spirv().map_err(Failure::input)?, case.opencl_c().kernel),
        };
        let program = format!("{seed}.{extension}");
        let launch = case.launch_file(&program, &kernel);
        Ok([(program, source), (format!("{seed}.sim"), launch.into())])
    }
}

pub fn execute(arguments: &Arguments) -> Result {
    let Arguments { seed, count, format, compiler, ref out, .. } = *arguments;
    let isa = arguments.device.target()?.isa();
    let steering = arguments.steering.steering(&Toolchain::new(isa))?;
    let given = matches!(format, Format::Spv).then_some(case::Format::Spirv);
    // Ours is given IR, which can say more than every tool takes in the other two.
    let compiler = compiler.or((!matches!(format, Format::Gir)).then_some(Name::Igc));
    let compiler = compilers::plain(compiler, isa, given)?;
    let programs = Programs::new(&*compiler, isa, &steering).map_err(Failure::input)?;
    files::make_folder(out)?;
    let mut seeds = (seed..=u64::MAX).zip(0..count).map(|(seed, _)| seed);
    let write = |seed| {
        let mut case = programs.get(seed);
        compiler.adapt(&mut case);
        write(&case, seed, format, out)
    };
    progress::spinner("generating", || seeds.try_for_each(write))
}

/// Replaces only what the same seed gives, in any format.
fn write(case: &Case, seed: u64, format: Format, folder: &Path) -> Result {
    let wanted = format.files(seed, case)?;
    for path in wanted.iter().map(|(name, _)| folder.join(name)).filter(|path| path.exists()) {
        let found = files::read(&path)?;
        let mut ours =
            Format::value_variants().iter().flat_map(|format| format.files(seed, case)).flatten();
        if !ours.any(|(_, text)| text == found) {
            let problem = "this file was edited, or made for another device, with other options or by another release. Remove it, or choose \
                           another `--out`";
            return Err(problem).in_file(&path);
        }
    }
    wanted.iter().try_for_each(|(name, text)| files::write(&folder.join(name), text))
}
