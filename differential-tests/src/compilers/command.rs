//! Any program that turns OpenCL C or SPIR-V into a zebin, as a line for the shell.
//!
//! Invariants:
//! - The line that runs is the one that the user gave just now. A finding keeps its own only to be read.
//! - Nothing from a finding reaches the shell as code: build options go by a variable.
//! - Whatever the program does once it has started is a verdict on it, and never an error of ours.

use std::path::Path;
use std::time::Duration;
use std::{fs, io, process};

use gen_isa::{Isa, Zebin};
use genlab_ir::{Feature, Op, Unary};
use serde::{Deserialize, Serialize};

use super::process::{Ended, run_logged};
use super::{Binary, Compilation, Compiler, Origin, Purpose, shell};
use crate::case::{Case, Configuration, Format, Language, SourceFile};
use crate::generate::Mix;
use crate::oracle::{CheckError, FailureKind};

const OPTIONS: &str = "{options}";
const OPTIONS_VARIABLE: &str = "GENLAB_BUILD_OPTIONS";
/// No file that it writes may have more than 256 MiB, in blocks of 512 bytes.
const FILE_BLOCKS: u32 = 1 << 19;

/// A compiler that is run as a command.
#[derive(Clone, Debug)]
pub struct Command {
    line: String,
    /// The line for a baseline, if that is not the same with `-cl-opt-disable`.
    plain_line: Option<String>,
    /// What it is given. Without it, a finding's own, or else OpenCL C.
    pub format: Option<Format>,
    /// How long one call may take before it counts as hung, if not a minute.
    pub timeout: Option<Duration>,
}

/// What a configuration holds for it.
#[derive(Serialize, Deserialize)]
struct Settings {
    command: String,
    /// Whether it is that of a baseline.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    plain: bool,
}

fn is_plain(configuration: &Configuration) -> bool {
    configuration.settings().is_ok_and(|settings: Settings| settings.plain)
}

/// The operations that are exact only by a build option, where there are no doubles to compute them in.
fn is_approximate(op: Op) -> bool {
    matches!(op, Op::Binary(genlab_ir::Binary::FDiv) | Op::Unary(Unary::FSqrt))
}

impl Command {
    /// Its name in findings.
    pub const NAME: &str = "command";

    /// One that runs `line`, and `plain_line` for a baseline.
    ///
    /// # Errors
    /// If a line does not say where its input or its output goes.
    pub fn new(line: String, plain_line: Option<String>) -> Result<Self, String> {
        for given in std::iter::once(&line).chain(&plain_line) {
            if let Some(lacking) =
                ["{input}", "{output}"].iter().find(|&place| !given.contains(place))
            {
                return Err(format!("the command `{given}` has no `{lacking}`"));
            }
        }
        Ok(Self { line, plain_line, format: None, timeout: None })
    }

    fn takes_options(&self) -> bool {
        self.line.contains(OPTIONS)
    }

    fn configuration(&self, own: &Configuration, format: Format, plain: bool) -> Configuration {
        let mut configuration =
            Configuration::new(own.isa).with(Settings { command: self.line.clone(), plain });
        configuration.format = format;
        configuration
    }

    /// The line that compiles a case in a folder, and the value of its variable.
    fn line_for(&self, case: &Case, folder: &Path) -> (String, String) {
        let (configuration, mut options) = (&case.configuration, case.opencl_c().build_options);
        let plain_line = self.plain_line.as_ref().filter(|_| is_plain(configuration));
        if is_plain(configuration) && plain_line.is_none() {
            options = format!("-cl-opt-disable {options}").trim().into();
        }
        let path = |name| shell::quoted(&folder.join(name).to_string_lossy());
        let line =
            plain_line.unwrap_or(&self.line).replace(OPTIONS, &format!("\"${OPTIONS_VARIABLE}\""));
        let line = line.replace("{device}", configuration.isa.device());
        (
            line.replace("{output}", &path("program.bin"))
                .replace("{input}", &path(configuration.format.file())),
            options,
        )
    }

    /// A case whose results depend on options must not be judged without them.
    fn check_options(&self, case: &Case, source: &SourceFile) -> Result<(), CheckError> {
        let divides = match case.baseline {
            // Only its text can tell.
            Some(_) => {
                let code = source.text.lines().map(|line| line.split("//").next().unwrap_or(line));
                code.map(|line| line.replace("/*", "").replace("*/", ""))
                    .any(|line| line.contains('/') || line.contains("sqrt"))
            }
            None => {
                case.kernel.bodies().any(|body| body.insts().any(|inst| is_approximate(inst.op)))
            }
        };
        let is_needed = |option: &str| divides || !option.contains("divide-sqrt");
        match source.build_options.split_whitespace().any(is_needed) && !self.takes_options() {
            true => Err(CheckError::Input(format!(
                "it must be built with `{}`, so the command needs `{OPTIONS}`",
                source.build_options
            ))),
            false => Ok(()),
        }
    }

    fn run(&self, case: &Case, folder: &Path) -> io::Result<Ended> {
        let (line, options) = self.line_for(case, folder);
        let mut shell = process::Command::new("/bin/sh");
        shell
            .args(["-c", &format!("ulimit -f {FILE_BLOCKS}; ulimit -c 0; {line}")])
            .env(OPTIONS_VARIABLE, options);
        run_logged(&mut shell, folder, self.timeout.unwrap_or(Duration::from_secs(60)))
    }
}

/// The file that a command has written, unless it is of no use.
fn read_binary(path: &Path, isa: Isa) -> Result<(Zebin, Vec<u8>), String> {
    if !path.is_file() {
        return Err("the command succeeds, but writes no binary".into());
    }
    let unreadable = |error: &dyn std::fmt::Display| format!("the binary cannot be read\n{error}");
    let bytes = genlab_files::read(path).map_err(|error| unreadable(&error))?;
    match Zebin::read(&bytes).map_err(|error| unreadable(&error))? {
        zebin if zebin.isa == isa => Ok((zebin, bytes)),
        zebin => Err(format!(
            "the binary is for another device\nit is {} code, not {isa} code",
            zebin.isa
        )),
    }
}

impl Compiler for Command {
    fn name(&self) -> &'static str {
        Self::NAME
    }

    fn choice(&self) -> String {
        format!("--compiler-command {}", shell::quoted(&self.line))
    }

    fn language(&self) -> Language {
        Language::OpenClC
    }

    /// Nothing says that it takes more than one kernel at a time.
    fn batch_size(&self) -> u64 {
        1
    }

    fn mix(&self, isa: Isa) -> Mix {
        let mut mix = super::igc::Igc { format: self.format, ..Default::default() }.mix(isa);
        if !self.takes_options() {
            mix.features = mix.features - Feature::GenericPointers - Feature::FloatAtomics;
        }
        mix
    }

    fn adapt(&self, case: &mut Case) {
        if self.takes_options() || case.opencl_c().build_options.is_empty() {
            return;
        }
        let kernel = &mut case.kernel;
        let functions =
            kernel.functions.iter_mut().flat_map(|function| function.body.blocks.values_mut());
        for inst in kernel.blocks.values_mut().chain(functions).flat_map(|block| &mut block.insts) {
            inst.op = match inst.op {
                Op::Binary(_) if is_approximate(inst.op) => Op::Binary(genlab_ir::Binary::FMul),
                Op::Unary(_) if is_approximate(inst.op) => Op::Unary(Unary::FAbs),
                other => other,
            };
        }
    }

    fn fixed_arguments(&self) -> Vec<String> {
        Vec::from_iter(self.format.and_then(Format::argument))
    }

    fn configurations(
        &self,
        own: &Configuration,
        origin: Origin,
    ) -> Result<Vec<Configuration>, CheckError> {
        let format = self.format.unwrap_or(own.format);
        Ok(vec![self.configuration(own, format, origin == Origin::Finding && is_plain(own))])
    }

    fn plainest(&self, own: &Configuration) -> Result<Configuration, CheckError> {
        if self.plain_line.is_none() && !self.takes_options() {
            return Err(CheckError::Input(format!(
                "the interpreter cannot run it. To compare the compiler with itself, give the command `{OPTIONS}`, \
                 or add a `--baseline-command`"
            )));
        }
        Ok(self.configuration(own, Format::OpenClC, true))
    }

    fn arguments(&self, configuration: &Configuration) -> Vec<String> {
        let plain = self
            .plain_line
            .iter()
            .map(|line| format!("--baseline-command {}", shell::quoted(line)));
        configuration.format.argument().into_iter().chain(plain).collect()
    }

    fn features(&self, configuration: &Configuration, _spilled: bool) -> (&str, Vec<String>) {
        ("input", vec![configuration.format.file().into()])
    }

    fn compile(&self, batch: &[&Case], _: Purpose) -> Result<Compilation, CheckError> {
        let &[case] = batch else { unreachable!("its batches are of one") };
        let (source, Configuration { isa, format, .. }) = (case.opencl_c(), &case.configuration);
        self.check_options(case, &source)?;
        let input = match format {
            Format::OpenClC => source.text.into_bytes(),
            Format::Spirv | Format::Shader => case.spirv().map_err(CheckError::input)?,
        };
        let unusable =
            |error: io::Error| CheckError::Tool(format!("cannot run the command: {error}"));
        let folder =
            tempfile::Builder::new().prefix("genlab_command_").tempdir().map_err(unusable)?;
        fs::write(folder.path().join(format.file()), input).map_err(unusable)?;
        let ended = self.run(case, folder.path()).map_err(unusable)?;
        if let Some(failure) = ended.failure("the command")? {
            return Ok(Err(failure));
        }
        Ok(match read_binary(&folder.path().join("program.bin"), *isa) {
            Ok((zebin, file)) => Ok(Binary::new(zebin, vec![source.kernel], Some(file))),
            Err(problem) => Err(ended.blamed(FailureKind::InvalidOutput, &problem)),
        })
    }

    /// It goes by the files that the line names, such as the program or its wrapper.
    fn fingerprint(&self, _: Isa) -> Option<String> {
        let files = self.line.split_whitespace().map(Path::new).filter(|path| path.is_file());
        let digests = files.filter_map(|path| {
            Some(format!("{} ({:016x})", path.display(), genlab_files::fingerprint(path).ok()?))
        });
        Some(digests.collect::<Vec<_>>().join(", ")).filter(|text| !text.is_empty())
    }

    fn command(&self, case: &Case) -> String {
        match self.line_for(case, Path::new("")) {
            (line, _) if !line.contains(OPTIONS_VARIABLE) => line,
            (line, options) => {
                format!("export {OPTIONS_VARIABLE}={}\n{line}", shell::quoted(&options))
            }
        }
    }
}
