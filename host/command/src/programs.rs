//! Finding the program that a command or a launch file names, and handing it to the toolchain.

use std::path::{Path, PathBuf};

use differential_tests::Case;
use gen_isa::SimdWidth;
use genlab_compiler::Bug;
use genlab_launch::LaunchFile;
use genlab_toolchain::{Build, BuildError, Input, Kernels, Toolchain};

use crate::failure::{Blame, Failure, Result, diagnose};
use crate::files;
use crate::options::{Compiler, Tuning, simd_width};
use crate::outputs::Outputs;

/// Looks beside the launch file, then in the current folder, which is where Oclgrind looks.
pub fn find(launch_file: &Path, program: &str) -> Result<PathBuf> {
    let candidates = [launch_file.with_file_name(program), program.into()];
    let missing = || format!("`{program}` is neither beside this file nor in the current folder");
    candidates.into_iter().find(|path| path.exists()).ok_or_else(missing).in_file(launch_file)
}

/// For the program at `path`: its kernel called `name`, or its only one.
pub fn toolchain(base: &Toolchain, path: &Path, name: Option<&str>) -> Toolchain {
    let kernels = name.map_or(Kernels::Only, |name| Kernels::Named(name.into()));
    Toolchain { file: Some(path.into()), kernels, ..base.clone() }
}

/// A program that is to become IR.
pub fn read_for_ir(path: &Path) -> Result<Input> {
    Input::read(path).in_file(path)?.ok_or(BuildError::NoIr).in_file(path)
}

/// Fails if an output would replace the program's file, or a header of it.
pub fn spare(toolchain: &Toolchain, input: &Input, outputs: &Outputs) -> Result {
    outputs.spare(&toolchain.file)?;
    if let Input::OpenClC { text, .. } = input
        && outputs.replace_any()
    {
        outputs.spare(toolchain.ocloc().headers(&String::from_utf8_lossy(text)))?;
    }
    Ok(())
}

/// The launch file at `path`, with its program as IR.
pub fn case(base: &Toolchain, path: &Path) -> Result<Case> {
    let text = files::read_text(path)?;
    let file = LaunchFile::parse(&text).at_place_in(path)?;
    let program = find(path, &file.launch().program)?;
    let toolchain = toolchain(base, &program, Some(&file.launch().kernel));
    let mut translation =
        toolchain.translate(&read_for_ir(&program)?).map_err(|error| failure(&program, &error))?;
    translation.log.lines().for_each(diagnose);
    Case::launched_by(&file, translation.kernels.remove(0)).at_place_in(path)
}

/// The input is at fault, unless our compiler failed on what it did not refuse. That is a finding.
pub fn failure(path: &Path, error: &BuildError) -> Failure {
    let gap = if matches!(error, BuildError::Syntax(_)) { "" } else { " " };
    let message = format!("{}:{gap}{error}", path.display());
    match error {
        BuildError::Compiler(error) if !error.is_refusal() => Failure::finding(message),
        _ => Failure::input(message),
    }
}

/// How to compile a program that is not yet machine code.
#[derive(clap::Args)]
pub struct BuildOptions {
    /// The compiler for a program that is not yet machine code [default: genlab for IR and
    /// SPIR-V]
    #[arg(long)]
    compiler: Option<Compiler>,
    /// The dispatch width [default: the compiler's choice]
    #[arg(long, value_name = "8|16|32", value_parser = simd_width)]
    simd: Option<SimdWidth>,
    /// OpenCL build options, such as -cl-opt-disable or -DN=4
    #[arg(long, value_name = "OPTIONS", allow_hyphen_values = true)]
    pub build_options: Option<String>,
    /// Plant a known bug in genlab's compiler
    #[arg(long, value_name = "BUG")]
    pub inject: Option<Bug>,
    #[command(flatten)]
    tuning: Tuning,
}

impl BuildOptions {
    /// `base` with these in their places, for an input that is read from `path`.
    pub fn toolchain(&self, base: &Toolchain, path: &Path, input: &Input) -> Result<Toolchain> {
        let own = [&base.build_options].into_iter().chain(&self.build_options).map(|it| &**it);
        let mut toolchain = Toolchain {
            compiler: self.compiler.map(Into::into).or(base.compiler),
            simd: self.simd,
            build_options: own.collect::<Vec<_>>().join(" ").trim_start().into(),
            ..base.clone()
        };
        if self.build_options.is_some() && !matches!(input, Input::OpenClC { .. } | Input::Spirv(_))
        {
            return Err("OpenCL build options do not apply to this program").in_file(path);
        }
        if toolchain.compiler_for(input) == Some(genlab_toolchain::Compiler::Genlab) {
            toolchain.tuning = self.tuning.over(toolchain.tuning)?;
        } else if self.tuning != Tuning::default() || self.inject.is_some() {
            return Err("the options of genlab's compiler do not apply to this program")
                .in_file(path);
        }
        Ok(toolchain)
    }

    /// Builds a kernel of the program at `path`, and prints the warnings.
    pub fn build(
        &self,
        base: &Toolchain,
        path: &Path,
        kernel: &str,
        outputs: &Outputs,
    ) -> Result<Build> {
        const KINDS: &str =
            "expected OpenCL C (.cl), SPIR-V (.spv), IR (.gir), assembly (.asm) or a binary";
        let input = Input::read(path).in_file(path)?.ok_or(KINDS).in_file(path)?;
        let toolchain = self.toolchain(&toolchain(base, path, Some(kernel)), path, &input)?;
        spare(&toolchain, &input, outputs)?;
        let build = toolchain.build(input).map_err(|error| failure(path, &error))?;
        build.log.lines().for_each(diagnose);
        Ok(build)
    }
}
