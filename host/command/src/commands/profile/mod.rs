//! `genlab profile`.

mod html;
mod pictures;
mod trace;

use std::io::{self, Write};
use std::path::PathBuf;

use gen_isa::Code;
use genlab_report::profile::Report;

use crate::failure::{Blame, Result};
use crate::launches::{self, LaunchFileOptions, Prepared};
use crate::outputs::Outputs;
use crate::{files, reports};

#[derive(clap::Args)]
pub struct Arguments {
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
    launch_file: LaunchFileOptions,
}

pub fn execute(arguments: &Arguments) -> Result {
    let launch_file = &arguments.launch_file;
    let outputs = Outputs::new(arguments.html.iter().chain(&arguments.trace))?;
    let Prepared { target, program_path, program, kernel, mut memory, launch, .. } =
        launch_file.prepare(false, &outputs)?;
    let device = target.machine();
    let outcome = launch_file.running(|| kernel.launcher().profile(&mut memory, &launch, &device));
    let outcome = outcome.in_file(&launch_file.file)?;
    // Standard output is for the profile.
    _ = io::stderr().write_all(&outcome.printed.text);
    launches::warn(&outcome);
    let profile = outcome.result.map_err(|faulted| {
        let found = faulted.reports();
        reports::print(&found);
        reports::summary(&found)
    })?;

    let built = program.zebin().kernel(&kernel.executable.info().name).in_file(&program_path)?;
    let code = Code::decode(built.info.isa, &built.code).in_file(&program_path)?;
    let mut report = Report::new(&built.info, &code, &device, &profile);
    report.group_by_line(&kernel.source, &program_path, arguments.code_order);

    if let Some(path) = &arguments.html {
        files::write(path, html::Page(&report).to_string().as_bytes())?;
    }
    if let Some(path) = &arguments.trace {
        files::write(path, &trace::json(&report).in_file(path)?)?;
    }
    files::print(|out| write!(out, "{report}"))
}
