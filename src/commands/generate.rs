//! `genlab generate`.

use std::path::PathBuf;

use differential_tests::Case;

use crate::failure::{Failure, Result};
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
    /// The folder for N.gir and N.sim, which is made if need be
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// genlab's IR
    Gir,
    /// OpenCL C, which is not supported
    Cl,
}

pub fn execute(arguments: &Arguments) -> Result {
    if let Format::Cl = arguments.format {
        return Err(Failure::input(
            "writing programs as OpenCL C is not supported; use --format gir",
        ));
    }
    files::make_folder(&arguments.out)?;
    for seed in (arguments.seed..=u64::MAX).zip(0..arguments.count).map(|(seed, _)| seed) {
        files::write_case(&arguments.out, &seed.to_string(), &Case::from_seed(seed))?;
    }
    Ok(())
}
