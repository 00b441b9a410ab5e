//! From source to machine code.
//!
//! OpenCL C becomes SPIR-V through Intel's front end, and objects and libraries stay SPIR-V. Only
//! [`Builder::executable`] makes machine code, so it is the one place that picks a back end.

mod binary;
mod own;

use std::fs;
use std::path::{Component, Path};

use gen_isa::{Isa, Zebin};
use genlab_report::Source;
use genlab_toolchain::{Ocloc, OclocError};

pub use binary::{Binary, is_spirv};

use crate::Settings;

/// What the platform and its device offer.
pub const EXTENSIONS: &str = "cl_khr_icd cl_khr_il_program cl_khr_create_command_queue \
    cl_khr_byte_addressable_store cl_khr_fp16 cl_khr_fp64 \
    cl_khr_global_int32_base_atomics cl_khr_global_int32_extended_atomics \
    cl_khr_local_int32_base_atomics cl_khr_local_int32_extended_atomics \
    cl_khr_int64_base_atomics cl_khr_int64_extended_atomics \
    cl_intel_subgroups cl_intel_subgroups_char cl_intel_subgroups_short cl_intel_subgroups_long";
/// The front end assumes Intel's own device, which has OpenCL 3.0 and images.
const DEVICE_MACROS: &str = "#undef __IMAGE_SUPPORT__\n\
                             #undef __OPENCL_VERSION__\n\
                             #define __OPENCL_VERSION__ 120\n\
                             #line 1\n";
/// The file name in diagnostics.
const SOURCE_NAME: &str = "<source>";

pub type Built = Result<Product, Failure>;

/// What a build gives.
pub struct Product {
    pub binary: Binary,
    /// Its warnings.
    pub log: String,
    maker: Maker,
}

/// The compiler that made a binary.
enum Maker {
    Unknown,
    Genlab,
    /// With how to have it build the program again.
    Intel(Box<Ocloc>, genlab_toolchain::Input),
}

impl Product {
    pub fn new(binary: Binary, log: String) -> Self {
        Self { binary, log, maker: Maker::Unknown }
    }

    /// The way back from its code to the `text` that the application gave, if it gave any.
    pub fn source(&self, zebin: &Zebin, text: Option<&[u8]>) -> Source {
        let source = text
            .iter()
            .fold(Source::new(zebin), |source, text| source.with_text(SOURCE_NAME, text));
        match &self.maker {
            Maker::Unknown => source,
            Maker::Genlab => source.with_explicit_synchronization(),
            Maker::Intel(ocloc, input) => source.built_by(Ocloc::clone(ocloc), input.clone()),
        }
    }
}

impl From<Binary> for Product {
    fn from(binary: Binary) -> Self {
        Self::new(binary, String::new())
    }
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

/// What an executable is made from.
#[derive(Clone, Copy)]
pub enum Input<'a> {
    Source(&'a [u8]),
    Modules(&'a [Vec<u8>]),
}

/// A file for `#include` that the application holds in memory.
pub struct Header<'a> {
    pub name: &'a str,
    pub text: &'a [u8],
}

pub struct Builder {
    ocloc: Ocloc,
    /// The options of genlab's compiler, if that is the back end.
    own: Option<genlab_compiler::Options>,
}

impl Builder {
    pub fn new(settings: &Settings, options: &str) -> Self {
        let mut ocloc = Ocloc::new(Isa::default());
        if !options.trim().is_empty() {
            ocloc = ocloc.build_options(options.trim());
        }
        // The front end's header does not compile as OpenCL C 1.1 with all of Intel's extensions.
        if options.contains("-cl-std=CL1.1") {
            let ours = EXTENSIONS.split(' ').filter(|name| name.starts_with("cl_khr"));
            let ours: String = ours.map(|name| format!(",+{name}")).collect();
            ocloc = ocloc.internal_options(format!("-ocl-version=120 -cl-ext=-all{ours}"));
        }
        if let Some(width) = settings.simd {
            ocloc = ocloc.simd(width.lanes());
        }
        if let Some(folder) = &settings.cache {
            ocloc = ocloc.cache(folder);
        }
        Self { ocloc, own: settings.uses_own_compiler.then(|| own::options(settings)) }
    }

    /// Compiles without linking.
    pub fn object(self, source: &[u8], headers: &[Header]) -> Built {
        let folder = tempfile::tempdir().map_err(OclocError::from)?;
        for header in headers {
            header.write_in(folder.path())?;
        }
        let source = genlab_toolchain::Input::opencl_c(SOURCE_NAME, for_this_device(source));
        let compiled = self.ocloc.include_folder(folder.path()).line_tables().spirv(&source)?;
        Ok(Product::new(Binary::Object(compiled.bytes), compiled.log))
    }

    pub fn executable(self, input: Input) -> Built {
        if let Some(options) = &self.own {
            return own::executable(&self.ocloc, input, options);
        }
        let input = match input {
            Input::Source(text) => genlab_toolchain::Input::OpenClC {
                name: SOURCE_NAME.into(),
                text: for_this_device(text),
            },
            Input::Modules(modules) => genlab_toolchain::Input::Spirv(modules.into()),
        };
        let compiled = self.ocloc.zebin(&input)?;
        Ok(Product {
            binary: Binary::Executable(compiled.bytes),
            log: compiled.log,
            maker: Maker::Intel(Box::new(self.ocloc), input),
        })
    }
}

fn for_this_device(source: &[u8]) -> Vec<u8> {
    let source = source.strip_prefix("\u{feff}".as_bytes()).unwrap_or(source);
    [DEVICE_MACROS.as_bytes(), source].concat()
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
            OclocError::Missing | OclocError::Unusable { .. } => {
                Self { cause: Cause::NoCompiler, log: error.to_string() }
            }
            other => Self::of_program(other),
        }
    }
}
