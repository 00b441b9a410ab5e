//! `genlab asm`.

use std::path::PathBuf;

use gen_isa::{Assembly, Isa};

use crate::failure::{Blame, Failure, Result};
use crate::outputs::Outputs;
use crate::{files, programs};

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
}

pub fn execute(arguments: &Arguments) -> Result {
    let (path, isa) = (&arguments.file, Isa::default());
    Outputs::new([&arguments.output])?.spare([path])?;
    let assembly = Assembly::parse(isa, &files::read_text(path)?).at_place_in(path)?;
    if assembly.instructions().is_empty() {
        return Err("there are no instructions").in_file(path);
    }
    let violations = programs::warn_of_violations(path, &assembly);
    let code = assembly.encode().at_place_in(path)?;
    if arguments.strict && violations > 0 {
        return Err(Failure::finding(format_args!("{} is not legal {isa} code", path.display())));
    }
    files::write(&arguments.output, &code)
}
