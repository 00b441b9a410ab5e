//! Kernels as machine code.

use std::env;
use std::path::Path;

use genlab_runtime::Target;
use genlab_toolchain::{Build, Input, Toolchain};

use crate::error::Error;

/// Machine code, with the way back to its source. Its own constructors build for the device that
/// `GENLAB_DEVICE` names, or for the default. A [`Device`] builds for any.
pub struct Program(pub(crate) Build);

impl Program {
    /// Compiles OpenCL C with Intel's compiler, which needs `ocloc`.
    ///
    /// # Errors
    /// If `ocloc` is missing, or rejects the program.
    pub fn from_opencl(text: &str) -> Result<Self, Error> {
        Self::from_opencl_with_options(text, "")
    }

    /// As [`Self::from_opencl`], with build options such as `-DN=4 -I kernels`.
    ///
    /// # Errors
    /// If `ocloc` is missing, or rejects the program or the options.
    pub fn from_opencl_with_options(text: &str, options: &str) -> Result<Self, Error> {
        Device::from_environment()?.build_opencl_with_options(text, options)
    }

    /// Compiles a kernel in genlab's IR with genlab's compiler, which needs no outside tool.
    ///
    /// # Errors
    /// If the text is not a valid kernel, or the compiler refuses it.
    pub fn from_ir(text: &str) -> Result<Self, Error> {
        Device::from_environment()?.build_ir(text)
    }

    /// Reads a binary that `ocloc` or `genlab compile` wrote, which says its own device.
    ///
    /// # Errors
    /// If the bytes are not one.
    pub fn from_binary(bytes: &[u8]) -> Result<Self, Error> {
        Device(Target::default()).build(Input::Binary(bytes.into()), "")
    }

    /// The warnings of its build, in lines.
    pub fn warnings(&self) -> &str {
        &self.0.log
    }
}

/// A GPU to build for, and so to run on.
#[derive(Clone, Debug)]
pub struct Device(Target);

impl Device {
    /// The one that `--device` takes this for.
    ///
    /// # Errors
    /// If there is none.
    pub fn named(name: &str) -> Result<Self, Error> {
        Target::load(Some(Path::new(name))).map(Self).map_err(Error::build)
    }

    /// One of each generation, oldest first.
    pub fn all() -> impl Iterator<Item = Self> {
        gen_isa::Isa::ALL.iter().map(|&isa| Self(isa.into()))
    }

    /// The name by which `ocloc` knows it.
    pub fn name(&self) -> &'static str {
        self.0.isa().device()
    }

    /// As [`Program::from_opencl`].
    ///
    /// # Errors
    /// The same.
    pub fn build_opencl(&self, text: &str) -> Result<Program, Error> {
        self.build_opencl_with_options(text, "")
    }

    /// As [`Program::from_opencl_with_options`].
    ///
    /// # Errors
    /// The same.
    pub fn build_opencl_with_options(&self, text: &str, options: &str) -> Result<Program, Error> {
        self.build(Input::opencl_c("program.cl", text), options)
    }

    /// As [`Program::from_ir`].
    ///
    /// # Errors
    /// The same.
    pub fn build_ir(&self, text: &str) -> Result<Program, Error> {
        self.build(Input::Ir { name: "program.gir".into(), text: text.into() }, "")
    }

    fn from_environment() -> Result<Self, Error> {
        let name = env::var_os("GENLAB_DEVICE").filter(|name| !name.is_empty());
        Target::load(name.as_deref().map(Path::new)).map(Self).map_err(Error::build)
    }

    fn build(&self, input: Input, options: &str) -> Result<Program, Error> {
        let toolchain = Toolchain { build_options: options.into(), ..Toolchain::new(self.0.isa()) };
        toolchain.build(input).map(Program).map_err(Error::build)
    }
}
