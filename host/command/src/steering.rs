//! The options that choose what generated programs are made of.

use std::path::PathBuf;

use differential_tests::{Original, Size, Steering};
use genlab_ir::Features;
use genlab_toolchain::Toolchain;

use crate::failure::{Blame, Result};
use crate::programs;

/// What a user chooses of generated programs.
#[derive(clap::Args)]
#[command(next_help_heading = "Options of the generator")]
#[group(id = "steering")]
pub struct SteeringOptions {
    /// About how many instructions a program has: a number, a range such as 500..2000, modest or
    /// varied [default: what suits the compiler]
    #[arg(long, value_name = "SIZE")]
    size: Option<Size>,
    /// Use only these types of data beside i32, such as i8,f32 [default: all that the device has]
    #[arg(long, value_name = "LIST")]
    types: Option<Features>,
    /// Use only these features, such as loops,sub-groups or none [default: all that the compiler takes]
    #[arg(long, value_name = "LIST")]
    features: Option<Features>,
    /// Stress these features or types in every program
    #[arg(long, value_name = "LIST")]
    with: Option<Features>,
    /// Leave these features or types out
    #[arg(long, value_name = "LIST")]
    without: Option<Features>,
    /// Mutate the kernels of these launch files, in ways that keep their meaning
    #[arg(long, value_name = "FILE.sim", num_args = 1.., conflicts_with_all = ["size", "types", "with"])]
    mutate: Vec<PathBuf>,
}

impl SteeringOptions {
    /// `base` reads the kernels that are to be mutated.
    pub fn steering(&self, base: &Toolchain) -> Result<Steering> {
        let original =
            |path: &PathBuf| Original::new(path.clone(), programs::case(base, path)?).in_file(path);
        let originals = self.mutate.iter().map(original).collect::<Result<_>>()?;
        let Self { size, types, features, with, without, .. } = *self;
        let [with, without] = [with, without].map(Option::unwrap_or_default);
        Ok(Steering { size, types, features, with, without, originals })
    }
}
