//! Kernels as machine code.

use gen_isa::Isa;
use genlab_toolchain::{Build, Input, Toolchain};

use crate::error::Error;

/// Machine code, with the way back to its source.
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
        Self::build(Input::opencl_c("program.cl", text), options)
    }

    /// Compiles a kernel in genlab's IR with genlab's compiler, which needs no outside tool.
    ///
    /// # Errors
    /// If the text is not a valid kernel, or the compiler refuses it.
    pub fn from_ir(text: &str) -> Result<Self, Error> {
        Self::build(Input::Ir { name: "program.gir".into(), text: text.into() }, "")
    }

    /// Reads a binary that `ocloc` or `genlab compile` wrote.
    ///
    /// # Errors
    /// If the bytes are not one.
    pub fn from_binary(bytes: &[u8]) -> Result<Self, Error> {
        Self::build(Input::Binary(bytes.into()), "")
    }

    /// The warnings of its build, in lines.
    pub fn warnings(&self) -> &str {
        &self.0.log
    }

    fn build(input: Input, options: &str) -> Result<Self, Error> {
        let toolchain =
            Toolchain { build_options: options.into(), ..Toolchain::new(Isa::default()) };
        toolchain.build(input).map(Self).map_err(Error::build)
    }
}
