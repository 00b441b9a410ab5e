//! `genlab asm`.

use std::path::PathBuf;

use gen_isa::{Assembly, Generation, validate};

use crate::failure::{Blame, Failure, Result, diagnose};
use crate::files;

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
    let path = &arguments.file;
    let assembly = Assembly::parse(&files::read_text(path)?).at_place_in(path)?;
    if assembly.instructions().is_empty() {
        return Err("there are no instructions").in_file(path);
    }
    let violations = validate(Generation::Gen9, assembly.instructions());
    for violation in &violations {
        let position = assembly.position(violation.instruction);
        diagnose(format_args!("warning: {}:{position}: {}", path.display(), violation.reason()));
    }
    let code = assembly.encode(Generation::Gen9).at_place_in(path)?;
    if arguments.strict && !violations.is_empty() {
        return Err(Failure::finding(format_args!("{} is not legal Gen9 code", path.display())));
    }
    files::write(&arguments.output, &code)
}
