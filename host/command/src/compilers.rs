//! From the command line to a compiler under test. Nothing else in a command tells them apart.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use differential_tests::case::Format;
use differential_tests::compilers::Compiler;
use differential_tests::compilers::Switches;
use differential_tests::compilers::command::Command;
use differential_tests::compilers::genlab::{Genlab, planted_in};
use differential_tests::compilers::igc::Igc;
use differential_tests::compilers::mesa::Mesa;
use differential_tests::{Saved, WIDTHS};
use gen_isa::{Isa, SimdWidth};
use genlab_compiler::Pipeline;
use genlab_toolchain::{Compiler as Builder, require_width};

use crate::failure::{Blame, Failure, Result, diagnose};
use crate::options::{Injection, OclocOption, Tuning};

/// A compiler that can be checked.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Name {
    /// Ours
    Genlab,
    /// Intel's, through ocloc
    Igc,
    /// Mesa's, through its Vulkan driver on the virtual GPU
    Mesa,
}

impl From<Builder> for Name {
    fn from(builder: Builder) -> Self {
        match builder {
            Builder::Genlab => Self::Genlab,
            Builder::Igc => Self::Igc,
        }
    }
}

/// What the user fixes of each compiler.
#[derive(clap::Args, Default)]
pub struct CompilerOptions {
    #[command(flatten)]
    tuning: Tuning,
    #[command(flatten)]
    intel: IntelOptions,
    #[command(flatten)]
    command: CommandOptions,
}

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Any compiler, as a command")]
pub struct CommandOptions {
    /// A shell command that compiles {input} to the zebin {output}. It may also use {device} and {options}
    #[arg(long, value_name = "COMMAND")]
    compiler_command: Option<String>,
    /// The command to compare that with, where the interpreter cannot run a kernel [default: the same,
    /// with -cl-opt-disable in its {options}]
    #[arg(long, value_name = "COMMAND", requires = "compiler_command")]
    baseline_command: Option<String>,
    /// A call of it, or of ocloc, that takes longer than this has hung [default: 60s]
    #[arg(long, value_name = "DURATION", value_parser = humantime::parse_duration)]
    compile_timeout: Option<Duration>,
    /// What it, or ocloc, is given [default: a finding's own, or cl]
    #[arg(long, value_parser = format())]
    format: Option<Format>,
}

fn format() -> impl TypedValueParser<Value = Format> {
    PossibleValuesParser::new(["cl", "spv"])
        .map(|name| if name == "cl" { Format::OpenClC } else { Format::Spirv })
}

impl CommandOptions {
    fn compiler(&self) -> Result<Option<Box<dyn Compiler>>> {
        let Some(line) = self.compiler_command.clone() else { return Ok(None) };
        let mut command =
            Command::new(line, self.baseline_command.clone()).map_err(Failure::input)?;
        (command.format, command.timeout) = (self.format, self.compile_timeout);
        Ok(Some(Box::new(command)))
    }
}

#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "Options of Intel's compiler and Mesa's")]
struct IntelOptions {
    /// Use just these switches, such as simd16,no-schedule or none [default: varied]
    #[arg(long, value_name = "LIST")]
    switches: Option<Switches>,
}

impl CompilerOptions {
    /// The one that is given as a command, if one is.
    pub fn command(&self, has_other_options: bool) -> Result<Option<Box<dyn Compiler>>> {
        let command = self.command.compiler()?;
        let Self { tuning, intel, .. } = self;
        if command.is_some()
            && (has_other_options
                || *tuning != Tuning::default()
                || *intel != IntelOptions::default())
        {
            return Err(Failure::input(
                "the options of another compiler do not apply to `--compiler-command`",
            ));
        }
        Ok(command)
    }

    /// `pipeline` is that of genlab's compiler, with any bug that is planted. `intels` says which
    /// `ocloc` to run.
    pub fn compiler(
        &self,
        name: Name,
        isa: Isa,
        simd: Option<SimdWidth>,
        pipeline: Pipeline,
        intels: Igc,
    ) -> Result<Box<dyn Compiler>> {
        let Self {
            tuning,
            intel,
            command: CommandOptions { compile_timeout: timeout, format, .. },
        } = self;
        if name != Name::Genlab && (*tuning != Tuning::default() || pipeline.planted().is_some()) {
            return Err(Failure::input("the options of genlab's compiler do not apply to another"));
        }
        let is_steered = *intel != IntelOptions::default() || timeout.is_some();
        if name == Name::Genlab && is_steered || name != Name::Igc && format.is_some() {
            return Err(Failure::input("the options of Intel's compiler need `--compiler igc`"));
        }
        require_width(isa, simd).map_err(Failure::input)?;
        Ok(match name {
            Name::Genlab => {
                tuning.options(isa)?;
                let widths = simd.map_or(WIDTHS.into(), |simd| vec![simd]);
                Box::new(Genlab { pipeline, widths, overrides: tuning.overrides() })
            }
            Name::Igc => Box::new(Igc {
                simd,
                switches: intel.switches.clone(),
                timeout: *timeout,
                format: format.or(intels.format),
                ..intels
            }),
            Name::Mesa => {
                let mut mesa = Mesa::new(std::env::current_exe().map_err(Failure::input)?);
                (mesa.simd, mesa.switches, mesa.timeout) = (simd, intel.switches.clone(), *timeout);
                Box::new(mesa)
            }
        })
    }
}

/// The one that is named, or else ours, with nothing fixed but what it is given.
pub fn plain(name: Option<Name>, isa: Isa, format: Option<Format>) -> Result<Box<dyn Compiler>> {
    let (name, options) = (name.unwrap_or(Name::Genlab), CompilerOptions::default());
    options.compiler(name, isa, None, Pipeline::standard(), Igc { format, ..Igc::default() })
}

/// The compiler that the finding in `folder` names.
pub fn named(name: &str, folder: &Path) -> Result<Name> {
    if name == Command::NAME {
        let refusal = "this finding is in a compiler that was run as a command, and genlab runs none that a folder \
                       names. Give it with `--compiler-command`; `replay` in finding.json says what it was";
        return Err(refusal).in_file(folder);
    }
    let unknown = |_| format!("this genlab has no compiler `{name}`");
    Name::from_str(name, false).map_err(unknown).in_file(folder)
}

/// The compiler as it was when a finding was saved, unless another bug is asked for.
pub fn of_finding(
    saved: &Saved,
    folder: &Path,
    injection: &Injection,
    ocloc: &OclocOption,
    command: &CommandOptions,
) -> Result<Box<dyn Compiler>> {
    if let Some(compiler) = command.compiler()? {
        let refusal =
            "this finding is not in a command; `genlab check` on the folder makes one that is";
        return if saved.compiler == Command::NAME {
            Ok(compiler)
        } else {
            Err(refusal).in_file(folder)
        };
    }
    let configuration = &saved.case.configuration;
    let planted = planted_in(configuration).in_file(folder)?;
    let planted = planted.map(|bug| bug.parse()).transpose().in_file(folder)?;
    let name = named(&saved.compiler, folder)?;
    let pipeline = injection.pipeline(planted);
    let command = CommandOptions {
        compile_timeout: command.compile_timeout,
        format: command.format,
        ..CommandOptions::default()
    };
    CompilerOptions { command, ..CompilerOptions::default() }.compiler(
        name,
        configuration.isa,
        configuration.simd,
        pipeline,
        intels(ocloc, [&saved.versions]),
    )
}

/// With the `ocloc` that the user names, or else with those that some findings were made by.
pub fn intels<'a>(
    ocloc: &OclocOption,
    findings: impl IntoIterator<Item = &'a BTreeMap<String, String>>,
) -> Igc {
    let releases = findings.into_iter().filter_map(|versions| versions.get("ocloc").cloned());
    Igc { ocloc: ocloc.path.clone(), releases: releases.collect(), ..Igc::default() }
}

/// Says so if a finding is about to go through another release than it came from.
pub fn compare_versions(saved: &Saved, folder: &Path, compiler: &dyn Compiler) {
    for (part, now) in compiler.versions(saved.case.configuration.isa) {
        if let Some(then) = saved.versions.get(&part).filter(|&then| *then != now) {
            diagnose(format_args!(
                "note: {} was found with {part} {then}, and this is {now}",
                folder.display()
            ));
        }
    }
}
