//! `genlab generate`.

use std::path::{Path, PathBuf};

use clap::ValueEnum;
use differential_tests::{Case, Programs, SourceFile, case};
use genlab_toolchain::Toolchain;

use crate::compilers::{self, Name};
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
    let Arguments { seed, count, format, ref out, .. } = *arguments;
    let isa = arguments.device.target()?.isa();
    let steering = arguments.steering.steering(&Toolchain::new(isa))?;
    let maker = |format: Format| -> Result<_> {
        let given = matches!(format, Format::Spv).then_some(case::Format::Spirv);
        // Ours is given IR, which can say more than every tool takes in the other two.
        let usual = if matches!(format, Format::Gir) { Name::Genlab } else { Name::Igc };
        let compiler = compilers::plain(arguments.compiler.or(Some(usual)), isa, given)?;
        let programs = Programs::new(&*compiler, isa, &steering).map_err(Failure::input)?;
        Ok(move |seed| {
            let mut case = programs.get(seed);
            compiler.adapt(&mut case);
            format.files(seed, &case)
        })
    };
    let wanted = maker(format)?;
    let others = Vec::from_iter(Format::value_variants().iter().copied().flat_map(maker));
    files::make_folder(out)?;
    let mut seeds = (seed..=u64::MAX).zip(0..count).map(|(seed, _)| seed);
    let write = |seed| {
        let is_ours = |found: &[u8]| {
            others.iter().flat_map(|make| make(seed)).flatten().any(|(_, text)| text == found)
        };
        write(&wanted(seed)?, is_ours, out)
    };
    progress::spinner("generating", || seeds.try_for_each(write))
}

/// Replaces only what the same seed gives, in any format.
fn write(wanted: &[(String, Vec<u8>)], is_ours: impl Fn(&[u8]) -> bool, folder: &Path) -> Result {
    for path in wanted.iter().map(|(name, _)| folder.join(name)).filter(|path| path.exists()) {
        if !is_ours(&files::read(&path)?) {
            let problem = "this file was edited, or made for another device, with other options or by another release. Remove it, or choose \
                           another `--out`";
            return Err(problem).in_file(&path);
        }
    }
    wanted.iter().try_for_each(|(name, text)| files::write(&folder.join(name), text))
}
