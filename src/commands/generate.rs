//! `genlab generate`.

use std::path::PathBuf;

use differential_tests::Case;
use differential_tests::peers::Exported;

use crate::failure::Result;
use crate::files;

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
    /// The folder for N.gir or N.cl, and N.sim, which is made if need be
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// genlab's IR
    Gir,
    /// OpenCL C
    Cl,
}

pub fn execute(arguments: &Arguments) -> Result {
    files::make_folder(&arguments.out)?;
    for seed in (arguments.seed..=u64::MAX).zip(0..arguments.count).map(|(seed, _)| seed) {
        let (stem, case) = (seed.to_string(), Case::from_seed(seed));
        match arguments.format {
            Format::Gir => files::write_case(&arguments.out, &stem, &case)?,
            Format::Cl => {
                let (exported, program) = (Exported::new(&case), format!("{stem}.cl"));
                files::write(&arguments.out.join(&program), exported.source.as_bytes())?;
                let launch_file = arguments.out.join(format!("{stem}.sim"));
                files::write(&launch_file, exported.launch_file(&program).as_bytes())?;
            }
        }
    }
    Ok(())
}
