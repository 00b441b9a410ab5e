//! Finding and compiling the program that a command or a launch file names.

use std::path::{Path, PathBuf};

use gen_isa::{Assembly, Generation, KernelInfo, SimdWidth, Zebin};
use genlab_ir::Kernel;
use genlab_launch::{Argument, LaunchFile};
use genlab_ocloc::{Ocloc, Program};

use crate::failure::{Blame, Failure, Result, diagnose};
use crate::files;
use crate::options::{Compiler, Tuning};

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
pub fn ir(path: &Path, name: Option<&str>) -> Result<Kernel> {
    let kernel: Kernel = match extension(path).as_deref() {
        Some("gir") => files::read_text(path)?.parse().at_place_in(path)?,
        Some("spv") => Kernel::from_spirv(&files::read(path)?, name).in_file(path)?,
        Some("cl") => {
            let source =
                Program::Source { name: &path.to_string_lossy(), text: &files::read(path)? };
            let translated = ocloc_for(path).spirv(source).in_file(path)?;
            translated.log.lines().for_each(diagnose);
            Kernel::from_spirv(&translated.bytes, name).in_file(path)?
        }
        _ => return Err("expected OpenCL C (.cl), SPIR-V (.spv) or IR (.gir)").in_file(path),
    };
    match name.filter(|&name| name != kernel.name) {
        Some(name) => {
            Err(format!("there is no kernel `{name}`, only `{}`", kernel.name)).in_file(path)
        }
        None => Ok(kernel),
    }
}

fn ocloc_for(path: &Path) -> Ocloc {
    Ocloc::new().include_folder(path.with_file_name(".")).include_folder(".")
}

/// The arguments that the launch file at `path` passes to a kernel.
pub fn ir_arguments(path: &Path, file: &LaunchFile, kernel: &Kernel) -> Result<Vec<Argument>> {
    let signature = genlab_compiler::arguments(kernel);
    file.resolve(&differential_tests::execute::parameters(&signature).in_file(path)?)
        .at_place_in(path)
}

/// A refusal is the input's fault. Anything else is a bug in the compiler, and so a finding.
pub fn compile_failure(path: &Path, error: &genlab_compiler::Error) -> Failure {
    let message = format!("{}: {error}", path.display());
    if error.is_refusal() { Failure::input(message) } else { Failure::finding(message) }
}

/// A compiled program.
pub struct MachineCode {
    pub zebin: Zebin,
    /// The ELF files that may have line tables for its kernels.
    pub debug_objects: Vec<Vec<u8>>,
}

/// `wants_lines` asks Intel's compiler for line tables.
pub fn machine_code(
    path: &Path,
    kernel: &str,
    compiler: Option<Compiler>,
    simd: Option<SimdWidth>,
    tuning: &Tuning,
    wants_lines: bool,
) -> Result<MachineCode> {
    let bytes = files::read(path)?;
    let is_binary = Zebin::is_container(&bytes);
    let is_assembly = matches!(extension(path).as_deref(), Some("asm" | "s"));
    let default =
        if extension(path).as_deref() == Some("cl") { Compiler::Igc } else { Compiler::Genlab };
    if !is_binary && !is_assembly && compiler.unwrap_or(default) == Compiler::Genlab {
        let compiled = genlab_compiler::compile(ir(path, Some(kernel))?, &tuning.options(simd)?);
        let zebin = compiled.map_err(|error| compile_failure(path, &error))?.zebin();
        return Ok(MachineCode { zebin, debug_objects: Vec::new() });
    }
    if *tuning != Tuning::default() {
        return Err("the options of genlab's compiler do not apply to this program").in_file(path);
    }
    if is_binary {
        let zebin = Zebin::read(&bytes).in_file(path)?;
        return Ok(MachineCode { zebin, debug_objects: vec![bytes] });
    }

    if is_assembly {
        let zebin = assemble(path, &String::from_utf8_lossy(&bytes))?;
        return Ok(MachineCode { zebin, debug_objects: Vec::new() });
    }

    let name = path.to_string_lossy();
    let program = match extension(path).as_deref() {
        Some("cl") => Program::Source { name: &name, text: &bytes },
        Some("spv") => Program::Spirv(&bytes),
        Some("gir") => return Err("Intel's compiler does not take .gir files").in_file(path),
        _ => {
            return Err(
                "expected OpenCL C (.cl), SPIR-V (.spv), IR (.gir), assembly (.asm) or a binary",
            )
            .in_file(path);
        }
    };
    let mut ocloc = ocloc_for(path);
    if let Some(width) = simd {
        ocloc = ocloc.simd(width.lanes());
    }
    if wants_lines {
        ocloc = ocloc.line_tables();
    }
    let compiled = ocloc.zebin(program).in_file(path)?;
    compiled.log.lines().for_each(diagnose);
    let zebin = Zebin::read(&compiled.bytes).in_file(path)?;
    Ok(MachineCode { zebin, debug_objects: compiled.debug_objects })
}

fn assemble(path: &Path, text: &str) -> Result<Zebin> {
    let info = KernelInfo::from_header(text).at_place_in(path)?;
    let assembly = Assembly::parse(text).at_place_in(path)?;
    warn_of_violations(path, &assembly);
    let code = assembly.encode(Generation::Gen9).at_place_in(path)?;
    Ok(Zebin::new(vec![gen_isa::Kernel { info, code }]))
}

/// Gives the number of places where the code breaks a legality rule.
pub fn warn_of_violations(path: &Path, assembly: &Assembly) -> usize {
    let violations = gen_isa::validate(Generation::Gen9, assembly.instructions());
    for violation in &violations {
        let position = assembly.position(violation.instruction);
        diagnose(format_args!("warning: {}:{position}: {}", path.display(), violation.reason()));
    }
    violations.len()
}
