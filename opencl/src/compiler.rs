//! What OpenCL asks of the toolchain.
//!
//! Objects and libraries stay SPIR-V. Only an executable is machine code.

use std::fs;
use std::path::{Component, Path};

use gen_isa::{Isa, ZebinError};
use genlab_runtime::Target;
use genlab_runtime::exec::Settings;
use genlab_toolchain::{Build, BuildError, EMULATE_DOUBLES, Input, OclocError, Toolchain};

use crate::binary::Binary;

/// The front end assumes Intel's own device, which has more.
const DEVICE_MACROS: &str = "#undef cl_khr_depth_images\n\
                             #undef cl_khr_mipmap_image\n\
                             #undef cl_khr_mipmap_image_writes\n\
                             #undef cl_khr_gl_depth_images\n\
                             #undef cl_khr_gl_msaa_sharing\n\
                             #undef __opencl_c_pipes\n\
                             #undef __opencl_c_device_enqueue\n";
/// The file name in diagnostics.
const SOURCE_NAME: &str = "<source>";

pub type Built = Result<Product, Failure>;

/// What a build gives.
pub struct Product {
    pub binary: Binary,
    /// Its warnings.
    pub log: String,
    /// The code of an executable.
    pub build: Option<Build>,
}

/// Why a build gave nothing.
pub struct Failure {
    pub cause: Cause,
    pub log: String,
}

pub enum Cause {
    Options,
    Program,
    NoCompiler,
}

/// A file for `#include` that the application holds in memory.
pub struct Header<'a> {
    pub name: &'a str,
    pub text: &'a [u8],
}

/// With the application's build options.
pub fn toolchain(isa: Isa, settings: &Settings, options: &str) -> Toolchain {
    Toolchain {
        compiler: Some(settings.compiler()),
        ocloc: settings.ocloc.clone(),
        simd: settings.simd,
        build_options: match settings.emulates_doubles_on(isa) {
            true => format!("{options} {EMULATE_DOUBLES}"),
            false => options.into(),
        },
        cache: settings.cache.clone(),
        adjust_ocloc: |ocloc| ocloc.prelude(DEVICE_MACROS),
        ..Toolchain::new(isa)
    }
}

/// The text of a program, under the name that diagnostics give it.
pub fn source(text: &[u8]) -> Input {
    Input::opencl_c(SOURCE_NAME, text)
}

/// Compiles without linking.
pub fn object(toolchain: &Toolchain, text: &[u8], headers: &[Header]) -> Built {
    let folder = tempfile::tempdir().map_err(OclocError::from)?;
    for header in headers {
        header.write_in(folder.path())?;
    }
    let output =
        toolchain.ocloc().include_folder(folder.path()).line_tables().spirv(&source(text))?;
    Ok(Product { log: output.log, ..Binary::Object(output.bytes).into() })
}

/// Links, so a symbol that is not defined is an error even if no kernel that needs it is launched.
pub fn executable(toolchain: &Toolchain, input: Input) -> Built {
    let build = toolchain.build(input)?;
    Target::from(toolchain.isa).running(build.zebin.isa).map_err(Failure::of_program)?;
    if let Some(undefined) = build.zebin.undefined_symbol() {
        let error = ZebinError::UndefinedSymbol(undefined.into());
        return Err(Failure::of_program(format_args!("error: {error}")));
    }
    let binary = Binary::Executable(build.binary()?.into_owned());
    Ok(Product { binary, log: build.log.clone(), build: Some(build) })
}

/// For an object or a library.
impl From<Binary> for Product {
    fn from(binary: Binary) -> Self {
        Self { binary, log: String::new(), build: None }
    }
}

impl Header<'_> {
    fn write_in(&self, folder: &Path) -> Result<(), Failure> {
        let stays_inside = |part| matches!(part, Component::Normal(_) | Component::CurDir);
        if !Path::new(self.name).components().all(stays_inside) {
            let problem = format!("the header name `{}` is absolute or has `..`", self.name);
            return Err(Failure::of_program(problem));
        }
        let path = folder.join(self.name);
        // Of headers with one name, the first counts.
        if !path.exists() {
            fs::create_dir_all(path.parent().unwrap_or(folder)).map_err(OclocError::from)?;
            fs::write(path, self.text).map_err(OclocError::from)?;
        }
        Ok(())
    }
}

impl Failure {
    pub fn of_program(log: impl ToString) -> Self {
        Self { cause: Cause::Program, log: log.to_string() }
    }
}

impl From<OclocError> for Failure {
    fn from(error: OclocError) -> Self {
        match error {
            OclocError::Rejected { log } if log.contains("Unrecognized build options") => {
                Self { cause: Cause::Options, log }
            }
            OclocError::Rejected { log } => Self::of_program(log),
            _ if error.is_lack_of_tool() => {
                Self { cause: Cause::NoCompiler, log: error.to_string() }
            }
            other => Self::of_program(other),
        }
    }
}

impl From<BuildError> for Failure {
    fn from(error: BuildError) -> Self {
        match error {
            BuildError::Ocloc(error) => error.into(),
            BuildError::Spirv(_) | BuildError::Compiler(_) | BuildError::SeveralModules => {
                Self::of_program(format_args!("genlab's compiler: {error}"))
            }
            other => Self::of_program(other),
        }
    }
}
