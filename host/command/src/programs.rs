//! Finding and compiling the program that a command or a launch file names.

use std::path::{Path, PathBuf};

use differential_tests::Case;
use gen_isa::{Assembly, Code, Isa, KernelInfo, Label, LineTable, SimdWidth, SourceLine, Zebin};
use genlab_ir::Kernel;
use genlab_launch::LaunchFile;
use genlab_report::Source;
use genlab_toolchain::{Input, Ocloc};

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

fn extension(path: &Path) -> Option<String> {
    Some(path.extension()?.to_str()?.to_ascii_lowercase())
}

/// The input of our compiler and of the interpreter: the kernel called `name`, or the only one.
pub fn ir(isa: Isa, path: &Path, name: Option<&str>) -> Result<Kernel> {
    Ok(ir_and_spirv(path, name, Ocloc::new(isa).beside(path))?.0)
}

/// Like [`ir`], with the module that the kernel was read from, if it was.
fn ir_and_spirv(
    path: &Path,
    name: Option<&str>,
    front_end: Ocloc,
) -> Result<(Kernel, Option<Vec<u8>>)> {
    let spirv = match extension(path).as_deref() {
        Some("gir") => None,
        Some("spv") => Some(files::read(path)?),
        Some("cl") => {
            let source = Input::opencl_c(path.to_string_lossy(), files::read_source(path)?);
            let translated = front_end.line_tables().spirv(&source).in_file(path)?;
            translated.log.lines().for_each(diagnose);
            Some(translated.bytes)
        }
        _ => return Err("expected OpenCL C (.cl), SPIR-V (.spv) or IR (.gir)").in_file(path),
    };
    let kernel: Kernel = match &spirv {
        Some(module) => Kernel::from_spirv(module, name).in_file(path)?,
        None => Kernel::parse_file(&files::read_text(path)?, &path.to_string_lossy())
            .at_place_in(path)?,
    };
    match name.filter(|&name| name != kernel.name) {
        Some(name) => {
            Err(format!("there is no kernel `{name}`, only `{}`", kernel.name)).in_file(path)
        }
        None => Ok((kernel, spirv)),
    }
}

/// Fails if an output would replace the program at `path`, or a header of it.
pub fn spare(path: &Path, build_options: Option<&str>, outputs: &Outputs) -> Result {
    outputs.spare([path])?;
    if outputs.replace_any() && extension(path).as_deref() == Some("cl") {
        let ocloc = build_options
            .into_iter()
            .fold(Ocloc::new(Isa::default()).beside(path), Ocloc::build_options);
        outputs.spare(ocloc.headers(&files::read_text(path)?))?;
    }
    Ok(())
}

/// The launch file at `path`, with its program as IR.
pub fn case(isa: Isa, path: &Path) -> Result<Case> {
    let text = files::read_text(path)?;
    let file = LaunchFile::parse(&text).at_place_in(path)?;
    let kernel = ir(isa, &find(path, &file.launch().program)?, Some(&file.launch().kernel))?;
    Case::launched_by(&file, kernel).at_place_in(path)
}

/// A refusal is the input's fault. Anything else is a bug in the compiler, and so a finding.
pub fn compile_failure(path: &Path, error: &genlab_compiler::Error) -> Failure {
    let message = format!("{}: {error}", path.display());
    if error.is_refusal() { Failure::input(message) } else { Failure::finding(message) }
}

/// How to compile a program that is not yet machine code.
#[derive(clap::Args)]
pub struct Build {
    /// The compiler for a program that is not yet machine code [default: igc for OpenCL C, else genlab]
    #[arg(long)]
    compiler: Option<Compiler>,
    /// The dispatch width [default: the compiler's choice]
    #[arg(long, value_name = "8|16|32", value_parser = simd_width)]
    pub simd: Option<SimdWidth>,
    /// OpenCL build options, such as -cl-opt-disable or -DN=4
    #[arg(long, value_name = "OPTIONS", allow_hyphen_values = true)]
    pub build_options: Option<String>,
    #[command(flatten)]
    tuning: Tuning,
}

impl Build {
    /// The program at `path` as machine code, and the way back to its source.
    pub fn machine_code(&self, path: &Path, kernel: &str) -> Result<(Zebin, Source)> {
        let (bytes, extension) = (files::read(path)?, extension(path));
        let is_binary = Zebin::is_container(&bytes);
        let is_assembly = matches!(extension.as_deref(), Some("asm" | "s"));
        let default =
            if extension.as_deref() == Some("cl") { Compiler::Igc } else { Compiler::Genlab };
        let mut ocloc = self
            .build_options
            .iter()
            .fold(Ocloc::new(Isa::default()).beside(path), Ocloc::build_options);
        let described = |zebin: Zebin| {
            let source = Source::new(&zebin).beside(path);
            (zebin, source)
        };
        if self.build_options.is_some()
            && (is_binary || !matches!(extension.as_deref(), Some("cl" | "spv")))
        {
            return Err("OpenCL build options do not apply to this program").in_file(path);
        }
        if !is_binary && !is_assembly && self.compiler.unwrap_or(default) == Compiler::Genlab {
            let (kernel, spirv) = ir_and_spirv(path, Some(kernel), ocloc)?;
            let compiled = genlab_compiler::compile(kernel, &self.tuning.options(self.simd)?);
            let mut zebin = compiled.map_err(|error| compile_failure(path, &error))?.zebin();
            zebin.spirv = spirv;
            let (zebin, source) = described(zebin);
            return Ok((zebin, source.with_explicit_synchronization()));
        }
        if self.tuning != Tuning::default() {
            return Err("the options of genlab's compiler do not apply to this program")
                .in_file(path);
        }

        let input = match extension.as_deref() {
            _ if is_binary => return Ok(described(Zebin::read(&bytes).in_file(path)?)),
            _ if is_assembly => {
                return Ok(described(assemble(path, &files::read_text(path)?)?));
            }
            Some("cl") => Input::OpenClC {
                name: path.to_string_lossy().into_owned(),
                text: files::read_source(path)?,
            },
            Some("spv") => Input::Spirv(vec![bytes]),
            Some("gir") => return Err("Intel's compiler does not take .gir files").in_file(path),
            _ => {
                return Err(
                    "expected OpenCL C (.cl), SPIR-V (.spv), IR (.gir), assembly (.asm) or a binary",
                )
                .in_file(path);
            }
        };
        if let Some(width) = self.simd {
            ocloc = ocloc.simd(width.lanes());
        }
        let compiled = ocloc.zebin(&input).in_file(path)?;
        compiled.log.lines().for_each(diagnose);
        let (zebin, source) = described(Zebin::read(&compiled.bytes).in_file(path)?);
        Ok((zebin, source.built_by(ocloc, input)))
    }
}

fn assemble(path: &Path, text: &str) -> Result<Zebin> {
    let info = KernelInfo::from_header(Isa::default(), text).at_place_in(path)?;
    let assembly = Assembly::parse(Isa::default(), text).at_place_in(path)?;
    warn_of_violations(path, &assembly);
    let code = assembly.encode().at_place_in(path)?;
    let mut lines = LineTable::default();
    let decoded = Code::decode(Isa::default(), &code).in_file(path)?;
    let spans = decoded.addresses().windows(2).take(assembly.instructions().len());
    for (label, span) in (0..).map(Label).zip(spans) {
        lines.push(
            span[0]..span[1],
            SourceLine::new(path, assembly.position(label).line as u32),
            0,
        );
    }
    let name = info.name.clone();
    let mut zebin = Zebin::new(Isa::default(), vec![gen_isa::Kernel { info, code }]);
    zebin.lines.insert(name, lines);
    Ok(zebin)
}

/// Gives the number of places where the code breaks a legality rule.
pub fn warn_of_violations(path: &Path, assembly: &Assembly) -> usize {
    let violations = gen_isa::validate(Isa::default(), assembly.instructions());
    for violation in &violations {
        let position = assembly.position(violation.instruction);
        diagnose(format_args!("warning: {}:{position}: {}", path.display(), violation.reason()));
    }
    violations.len()
}
