//! `check --compiler igc`.

use std::path::Path;
use std::time::Duration;

use differential_tests::igc::{Finding, Igc, IgcError, IgcTarget, Subject, Switch, Switches};
use differential_tests::{Case, Saved};
use gen_isa::Isa;
use genlab_ir::Kernel;
use genlab_launch::LaunchFile;
use genlab_toolchain::{Input, Ocloc, include_option};

use super::{Arguments, campaign, cases, check_files, no_reference};
use crate::failure::{Blame, Failure, Result};
use crate::options::Tuning;
use crate::{files, programs};

#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "Options of Intel's compiler")]
pub struct Options {
    /// Use just these switches, such as simd16,no-schedule or none [default: varied]
    #[arg(long, value_name = "LIST")]
    switches: Option<Switches>,
    /// A call of ocloc that takes longer than this has hung [default: 60s]
    #[arg(long, value_name = "DURATION", value_parser = humantime::parse_duration)]
    compile_timeout: Option<Duration>,
}

pub fn check(arguments: &Arguments) -> Result {
    if arguments.tuning != Tuning::default() || arguments.injection.inject.is_some() {
        return Err(Failure::input("the options of genlab's compiler do not apply to Intel's"));
    }
    let Options { switches, compile_timeout } = &arguments.intel;
    let width = arguments.simd.and_then(|simd| Switch::width(simd.lanes()));
    let mut igc = Igc::new(switches.iter().flat_map(Switches::iter).chain(width).collect());
    igc.timeout = compile_timeout.unwrap_or(igc.timeout);
    let mut target = IgcTarget::new(igc);
    target.varies = switches.is_none();

    if arguments.files.is_empty() {
        let mut settings = vec!["--compiler igc".to_owned()];
        settings.extend(arguments.simd.map(|simd| format!("--simd {}", simd.lanes())));
        settings.extend(switches.iter().map(|switches| format!("--switches {switches}")));
        let interrupt = target.igc.interrupt.clone();
        return campaign::run(
            arguments,
            &target,
            &settings,
            Some(genlab_toolchain::fingerprint),
            interrupt,
        );
    }
    check_files(arguments, &target, |path| {
        let checked = match Saved::folder_of(path).filter(|folder| Finding::is_in(folder)) {
            Some(folder) => target.replay(Finding::load(folder).map_err(Failure::input)?),
            None => target.check_one(subject(path, arguments)?),
        };
        match checked {
            Err(IgcError::Program(error)) => Err(no_reference(path, &error)),
            checked => checked.in_file(path),
        }
    })
}

/// OpenCL C goes to the compiler as it was written, and anything else as its export.
fn subject(path: &Path, arguments: &Arguments) -> Result<Subject> {
    let interpret = |case| Subject::new(case).map_err(|error| no_reference(path, &error));
    if !cases::is_launch_file(path) {
        return interpret(cases::load(path, arguments)?);
    }
    let text = files::read_text(path)?;
    let file = LaunchFile::parse(&text).at_place_in(path)?;
    let launch = file.launch();
    let program = programs::find(path, &launch.program)?;
    if !program.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("cl")) {
        return interpret(cases::load(path, arguments)?);
    }

    // A finding holds its headers, so that it outlives them. One that a macro names stays outside.
    let (written, in_place) =
        (files::read_text(&program)?, Ocloc::new(Isa::default()).beside(&program));
    let source = Subject::uncontracted(&in_place.with_headers(&written));
    let folders = [program.with_file_name("."), ".".into()];
    let needed = folders.iter().filter(|_| source.contains("include"));
    let includes = needed.filter_map(|folder| include_option(folder)).collect::<Vec<_>>().join(" ");
    let translate =
        |ocloc: Ocloc, text: &str| ocloc.spirv(&Input::opencl_c(program.to_string_lossy(), text));
    // A mistake is shown in the file that has it.
    let module = translate(Ocloc::new(Isa::default()).build_options(&includes), &source)
        .map_err(|error| translate(in_place, &written).err().unwrap_or(error))
        .in_file(&program)?;
    let kernel = Kernel::from_spirv(&module.bytes, Some(&launch.kernel)).in_file(&program)?;
    let mut case = Case::launched_by(&file, kernel).at_place_in(path)?;
    case.step_budget = arguments.step_budget;
    Ok(interpret(case)?.written_as(source, &includes))
}
