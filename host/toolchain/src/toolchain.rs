//! Choosing a compiler for an input, and checking what it gives.

use std::convert::identity;
use std::path::PathBuf;
use std::sync::Arc;

use gen_isa::{Isa, KernelInfo, SimdWidth, Type, Zebin};
use genlab_compiler::{Intermediate, Options, Pipeline};
use genlab_ir::{Kernel, OpenClSource};
use genlab_report::SyncVisibility;

use crate::assembly::assemble;
use crate::build::{Build, describe};
use crate::error::BuildError;
use crate::input::Input;
use crate::ocloc::{Ocloc, user_cache};
use crate::original::Original;

/// A back end. Both take OpenCL C through Intel's front end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compiler {
    /// Ours.
    Genlab,
    /// Intel's.
    Igc,
}

/// Succeeds if a device has the width.
///
/// # Errors
/// If not.
pub fn require_width(isa: Isa, simd: Option<SimdWidth>) -> Result<(), BuildError> {
    match simd.map(SimdWidth::lanes) {
        Some(lanes) if !isa.simd_widths().contains(&lanes) => {
            Err(BuildError::NoSuchWidth { isa, lanes })
        }
        _ => Ok(()),
    }
}

/// Which of a program's kernels are wanted. A build may hold others too.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Kernels {
    /// Every one.
    All,
    /// The only one that there is.
    Only,
    /// This one, which must then be fit to launch as it was asked for.
    Named(String),
}

/// How to build.
#[derive(Clone, Debug)]
pub struct Toolchain {
    /// What to build for. A binary says its own.
    pub isa: Isa,
    /// By default, Intel's for OpenCL C and ours for the rest.
    pub compiler: Option<Compiler>,
    /// The `ocloc` to run, if not the one that [`Ocloc`] finds.
    pub ocloc: Option<PathBuf>,
    /// Otherwise, its releases that are taken in place of the newest.
    pub releases: Vec<String>,
    /// The kernels that matter.
    pub kernels: Kernels,
    /// The dispatch width, unless the compiler is to choose.
    pub simd: Option<SimdWidth>,
    /// OpenCL build options, such as `-cl-opt-disable` or `-DN=4`.
    pub build_options: String,
    /// The options of our compiler, apart from the width.
    pub tuning: Options,
    /// Its passes.
    pub pipeline: Pipeline,
    /// The variables that steer Intel's compiler, each with its value.
    pub variables: Vec<(String, String)>,
    /// The file that the input was read from. Its headers and sources are looked for beside it.
    pub file: Option<PathBuf>,
    /// The folder that keeps what Intel's compiler builds.
    pub cache: Option<PathBuf>,
    /// Sets what else a way in needs of Intel's compiler.
    pub adjust_ocloc: fn(Ocloc) -> Ocloc,
}

/// A program as the input of our compiler and of the interpreter.
pub struct Translation {
    /// Those that were wanted.
    pub kernels: Vec<Kernel>,
    /// The module that they were read from, if they were.
    pub spirv: Option<Vec<u8>>,
    /// The front end's warnings.
    pub log: String,
}

impl Toolchain {
    /// Builds every kernel with the compilers' defaults, through the [`user_cache`].
    pub fn new(isa: Isa) -> Self {
        Self {
            isa,
            compiler: None,
            ocloc: None,
            releases: Vec::new(),
            kernels: Kernels::All,
            simd: None,
            build_options: String::new(),
            tuning: Options::new(isa),
            pipeline: Pipeline::standard(),
            variables: Vec::new(),
            file: None,
            cache: user_cache(),
            adjust_ocloc: identity,
        }
    }

    /// The back end for an input, unless it is machine code already.
    pub fn compiler_for(&self, input: &Input) -> Option<Compiler> {
        match input {
            Input::OpenClC { .. } => self.compiler.or(Some(Compiler::Igc)),
            Input::Spirv(_) | Input::Ir { .. } => self.compiler.or(Some(Compiler::Genlab)),
            Input::Assembly { .. } | Input::Binary(_) => None,
        }
    }

    /// Intel's compiler, as a build calls it.
    pub fn ocloc(&self) -> Ocloc {
        let options = Some(self.build_options.trim()).filter(|options| !options.is_empty());
        let mut ocloc = Ocloc::new(self.isa).preferring(&self.releases);
        ocloc = options.into_iter().fold(ocloc, Ocloc::build_options);
        ocloc = self.ocloc.iter().fold(ocloc, Ocloc::tool);
        ocloc = self.file.as_deref().into_iter().fold(ocloc, Ocloc::beside);
        ocloc = self.simd.map(SimdWidth::lanes).into_iter().fold(ocloc, Ocloc::simd);
        ocloc = self.variables.iter().fold(ocloc, |it, (name, value)| it.variable(name, value));
        (self.adjust_ocloc)(self.cache.iter().fold(ocloc, Ocloc::cache))
    }

    /// Machine code for any input.
    ///
    /// # Errors
    /// If a compiler is missing or refuses it, or a kernel that was named is not as it was asked for.
    pub fn build(&self, input: Input) -> Result<Build, BuildError> {
        let file = self.file.as_deref();
        let (compiler, ocloc) = (self.compiler_for(&input), self.ocloc());
        let written =
            compiler.map(|it| Original::new(input.clone(), ocloc, it == Compiler::Genlab));
        let mut build = match (compiler, input) {
            (_, Input::Binary(bytes)) => self.with_warnings(Build::of_binary(bytes, file)?),
            (_, ref input @ Input::Assembly { ref name, ref text }) => {
                let (zebin, log) = assemble(self.isa, name, text)?;
                let source = describe(&zebin, input, file);
                self.checked(Build::new(zebin, source, log))?
            }
            (Some(Compiler::Igc), input) => {
                require_width(self.isa, self.simd)?;
                self.checked(match &input {
                    Input::Ir { name, text } => self.build_export(name, text)?,
                    _ => Build::by_ocloc(self.ocloc(), input, file)?,
                })?
            }
            (_, input) => self.compile(&input, |_, _| {})?,
        };
        if let Kernels::Named(name) = &self.kernels {
            self.check_width(&build.zebin.kernel(name)?.info)?;
        }
        let held = || Some(Original::held(build.zebin.spirv.clone()?, self.ocloc()));
        build.original = written.or_else(held).map(Arc::new);
        Ok(build)
    }

    /// A binary that Intel's driver has built with these options, from `input` if that is known.
    ///
    /// # Errors
    /// If it cannot be read.
    pub fn adopt(&self, binary: &[u8], input: Option<Input>) -> Result<Build, BuildError> {
        Build::by_driver(binary, self.ocloc(), input)
    }

    /// Builds with our compiler, and lets `observe` see what [`Pipeline::compile`] shows.
    ///
    /// # Errors
    /// If there is no [translation](Self::translate), or the compiler fails on a kernel.
    pub fn compile(
        &self,
        input: &Input,
        mut observe: impl FnMut(usize, &Intermediate),
    ) -> Result<Build, BuildError> {
        require_width(self.isa, self.simd)?;
        let Translation { kernels, spirv, log } = self.translate(input)?;
        let (mut options, mut zebin) = (self.tuning.clone(), Zebin::new(self.isa, Vec::new()));
        options.simd = self.simd.or(options.simd);
        for kernel in kernels {
            self.pipeline.compile(kernel, &options, &mut observe)?.add_to(&mut zebin);
        }
        zebin.spirv = spirv;
        let source = describe(&zebin, input, self.file.as_deref());
        self.checked(Build::new(zebin, source.with_visibility(SyncVisibility::Explicit), log))
    }

    /// The wanted kernels as IR, with their source lines.
    ///
    /// # Errors
    /// If the input is machine code, is not valid, or has what IR cannot say.
    pub fn translate(&self, input: &Input) -> Result<Translation, BuildError> {
        let (module, log) = match input {
            Input::OpenClC { .. } => {
                let output = self.ocloc().line_tables().spirv(input)?;
                (output.bytes, output.log)
            }
            Input::Spirv(modules) => match &modules[..] {
                [module] => (module.clone(), String::new()),
                _ => return Err(BuildError::SeveralModules),
            },
            Input::Ir { name, text } => return self.parse(name, text),
            Input::Assembly { .. } | Input::Binary(_) => return Err(BuildError::NoIr),
        };
        let kernels = match &self.kernels {
            Kernels::All => Kernel::all_from_spirv(&module)?,
            Kernels::Only => vec![Kernel::from_spirv(&module, None)?],
            Kernels::Named(name) => vec![Kernel::from_spirv(&module, Some(name))?],
        };
        Ok(Translation { kernels, spirv: Some(module), log })
    }

    fn parse(&self, file: &str, text: &str) -> Result<Translation, BuildError> {
        let kernel = Kernel::parse_file(text, file).map_err(BuildError::syntax)?;
        if let Kernels::Named(wanted) = &self.kernels
            && *wanted != kernel.name
        {
            return Err(BuildError::OtherKernel { wanted: wanted.clone(), only: kernel.name });
        }
        Ok(Translation { kernels: vec![kernel], spirv: None, log: String::new() })
    }

    /// Intel's compiler takes IR as OpenCL C.
    fn build_export(&self, file: &str, text: &str) -> Result<Build, BuildError> {
        let mut source = OpenClSource::new(self.isa.has_type(Type::Df));
        for kernel in self.parse(file, text)?.kernels {
            source.add(&kernel.name, &kernel);
        }
        let ocloc = source.build_option().into_iter().fold(self.ocloc(), Ocloc::build_options);
        Build::by_ocloc(ocloc, Input::opencl_c(format!("{file}.cl"), source.to_string()), None)
    }

    /// For code that we had made, by a tool that may know fewer generations than we do.
    fn checked(&self, build: Build) -> Result<Build, BuildError> {
        let mut infos = build.zebin.kernels.iter().map(|kernel| &kernel.info);
        if let Some(KernelInfo { name, isa, .. }) =
            infos.find(|info| info.isa.generation() != self.isa.generation())
        {
            return Err(BuildError::OtherIsa {
                kernel: name.clone(),
                actual: *isa,
                wanted: self.isa,
            });
        }
        Ok(self.with_warnings(build))
    }

    /// Adds to the log the wanted kernels that cannot be launched, or not at the wanted width.
    fn with_warnings(&self, mut build: Build) -> Build {
        let is_wanted = |name: &str| !matches!(&self.kernels, Kernels::Named(one) if one != name);
        let Zebin { kernels, unsupported_kernels, .. } = &build.zebin;
        let unsupported = unsupported_kernels.iter().filter(|kernel| is_wanted(&kernel.name));
        let infos = kernels.iter().map(|kernel| &kernel.info).filter(|info| is_wanted(&info.name));
        let widths = infos.filter_map(|info| Some(self.check_width(info).err()?.to_string()));
        for warning in unsupported.map(ToString::to_string).chain(widths) {
            let gap = if build.log.is_empty() { "" } else { "\n" };
            build.log += &format!("{gap}warning: {warning}");
        }
        build
    }

    fn check_width(&self, info: &KernelInfo) -> Result<(), BuildError> {
        let Some(wanted) = self.simd.filter(|&wanted| wanted != info.simd) else { return Ok(()) };
        let (actual, wanted) = (info.simd.lanes(), wanted.lanes());
        Err(BuildError::OtherWidth { kernel: info.name.clone(), actual, wanted })
    }
}
