//! `genlab profile`.

mod html;
mod pictures;
mod report;
mod text;
mod trace;

use std::path::PathBuf;

use gen_isa::{Code, Isa};
use gen_sim::Checks;

use crate::failure::{Blame, Result};
use crate::launches::{Loaded, Target};
use crate::outputs::Outputs;
use crate::{files, options, reports};
use report::Report;

#[derive(clap::Args)]
pub struct Arguments {
    /// hd530, uhd620, uhd630, iris540 or the device in a file [default: uhd630]
    #[arg(long, value_name = "NAME|FILE.toml")]
    device: Option<PathBuf>,
    /// Also write the profile as one web page, with a picture of thread activity over time
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Also write a timeline that Perfetto opens
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// List instructions in the order of the code, not grouped by source line
    #[arg(long)]
    code_order: bool,
    #[command(flatten)]
    target: Target,
}

pub fn execute(arguments: &Arguments) -> Result {
    let target = &arguments.target;
    let outputs = Outputs::new(arguments.html.iter().chain(&arguments.trace))?;
    outputs.spare(options::device_file(arguments.device.as_deref()))?;
    let device = options::device(arguments.device.as_deref())?;
    let Loaded { program_path, program, executable, source, mut memory, launch, .. } =
        target.load(Checks::AllFaults, &outputs)?;
    let outcome = target.running(|| executable.profile(&mut memory, &launch, &device));
    let profile = outcome.map_err(|error| reports::failure(error, &source, &target.file))?;

    let kernel = program.zebin().kernel(&executable.info().name).in_file(&program_path)?;
    let code = Code::decode(Isa::default(), &kernel.code).in_file(&program_path)?;
    let mut report = Report::new(&kernel.info, &code, &device, &profile);
    report.group_by_line(&source, &program_path, arguments.code_order);

    if let Some(path) = &arguments.html {
        files::write(path, html::Page(&report).to_string().as_bytes())?;
    }
    if let Some(path) = &arguments.trace {
        files::write(path, &trace::json(&report).in_file(path)?)?;
    }
    files::print(|out| text::write(out, &report))
}
