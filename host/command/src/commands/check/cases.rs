//! The files that `check` takes: launch files, findings, and cargo-fuzz's artifacts.

use std::path::Path;

use differential_tests::case::Language;
use differential_tests::compilers::{Compiler, Origin};
use differential_tests::{Case, Configuration, Saved, SourceFile};
use genlab_ir::{Kernel, SpirvError};
use genlab_launch::LaunchFile;
use genlab_runtime::Target;
use genlab_toolchain::{BuildError, Input, Toolchain, include_option};

use crate::compilers;
use crate::failure::{Blame, Failure, Result, diagnose};
use crate::{files, programs};

/// How libFuzzer's names for the inputs that it saves begin.
const ARTIFACTS: [&str; 5] = ["crash-", "timeout-", "oom-", "slow-unit-", "minimized-from-"];

fn is_artifact(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    path.extension().is_none() && ARTIFACTS.iter().any(|prefix| name.starts_with(prefix))
}

/// The case in a file, with its seed if it has one. A finding and an artifact bring their own
/// configuration, and a finding its own device too, unless another is named.
pub fn load(
    path: &Path,
    compiler: &dyn Compiler,
    target: &Target,
    base: &Toolchain,
) -> Result<(Case, Origin, Option<u64>)> {
    if let Some(folder) = Saved::folder_of(path) {
        let mut saved = Saved::load(folder).map_err(Failure::input)?;
        if target.is_named() {
            saved.case = saved.case.moved_to(target.isa());
        }
        compilers::compare_versions(&saved, folder, compiler);
        let Saved { compiler: name, mut case, seed, .. } = saved;
        if name == compiler.name() {
            return Ok((case, Origin::Finding, seed));
        }
        // Its source is all that there is of a kernel that the interpreter cannot run.
        case.source.take_if(|_| case.baseline.is_none());
        case.configuration = Configuration::new(case.configuration.isa);
        return Ok((case, Origin::File, seed));
    }
    let mut case = match compiler.language() {
        _ if is_artifact(path) => Case::from_bytes_on(base.isa, &files::read(path)?),
        Language::Ir => programs::case(base, path)?,
        Language::OpenClC => with_its_text(base, path)?,
    };
    case.configuration.isa = base.isa;
    Ok((case, Origin::File, None))
}

/// OpenCL C goes to the compiler as it was written, and anything else as its export.
fn with_its_text(base: &Toolchain, path: &Path) -> Result<Case> {
    let text = files::read_text(path)?;
    let file = LaunchFile::parse(&text).at_place_in(path)?;
    let launch = file.launch();
    let program = programs::find(path, &launch.program)?;
    if !program.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("cl")) {
        return programs::case(base, path);
    }

    // A finding holds its headers, so that it outlives them. One that a macro names stays outside.
    let in_place = programs::toolchain(base, &program, Some(&launch.kernel));
    let written = files::read_text(&program)?;
    let whole = in_place.ocloc().with_headers(&written);
    let folders = [program.with_file_name("."), ".".into()];
    let needed = folders.iter().filter(|_| whole.contains("include"));
    let includes = needed.filter_map(|folder| include_option(folder)).collect::<Vec<_>>().join(" ");
    let source = SourceFile::exact(&whole, &includes, launch.kernel.clone());
    let translate = |toolchain: &Toolchain, text: &str| {
        toolchain.translate(&Input::opencl_c(program.to_string_lossy(), text))
    };
    let as_saved = Toolchain { file: None, build_options: includes, ..in_place.clone() };
    let exact = translate(&as_saved, &source.text).and_then(|mut translation| {
        let kernel = translation.kernels.remove(0);
        match source.latitude(&kernel) {
            Some(what) => Err(BuildError::Spirv(SpirvError::Unsupported(what))),
            None => Ok(kernel.inlined().into_owned()),
        }
    });
    let (kernel, baseline) = match exact {
        Ok(kernel) => (kernel, None),
        Err(BuildError::Spirv(SpirvError::Unsupported(what))) => {
            let module =
                as_saved.ocloc().spirv(&Input::opencl_c(program.to_string_lossy(), &*source.text));
            let declared =
                Kernel::declared_in_spirv(&module.in_file(&program)?.bytes, &launch.kernel);
            let declared = declared.in_file(&program)?;
            diagnose(format_args!(
                "note: {}: the interpreter cannot say what {what} gives, so the compiler is compared with itself",
                program.display()
            ));
            (declared, Some(Default::default()))
        }
        // A mistake is shown in the file that has it.
        Err(error) => {
            return Err(translate(&in_place, &written).err().unwrap_or(error)).in_file(&program);
        }
    };
    let mut case = Case::launched_by(&file, kernel).at_place_in(path)?;
    (case.source, case.baseline) = (Some(source), baseline);
    Ok(case)
}
