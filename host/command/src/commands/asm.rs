//! `genlab asm`.

use std::path::PathBuf;

use gen_isa::Assembly;
use genlab_toolchain::legality_warnings;

use crate::failure::{Blame, Failure, Result, diagnose};
use crate::files;
use crate::options::DeviceOption;
use crate::outputs::Outputs;

#[derive(clap::Args)]
pub struct Arguments {
    /// Assembly text
    file: PathBuf,
    /// Where the raw machine code goes
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Write nothing and exit with 1 if the code breaks a legality rule, instead of warning
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    device: DeviceOption,
}

pub fn execute(arguments: &Arguments) -> Result {
    let (path, target) = (&arguments.file, arguments.device.target()?);
    // Raw code does not say how many registers its threads have.
    let isa = target.isa().with_most_registers();
    Outputs::new([&arguments.output])?.spare(target.file().into_iter().chain([&**path]))?;
    let assembly = Assembly::parse(isa, &files::read_text(path)?).at_place_in(path)?;
    if assembly.instructions().is_empty() {
        return Err("there are no instructions").in_file(path);
    }
    let warnings = legality_warnings(isa, &path.to_string_lossy(), &assembly);
    warnings.iter().for_each(diagnose);
    let code = assembly.encode().at_place_in(path)?;
    if arguments.strict && !warnings.is_empty() {
        return Err(Failure::finding(format_args!("{} is not legal {isa} code", path.display())));
    }
    files::write(&arguments.output, &code)
}
