//! Kernels as machine code.

use gen_isa::{Isa, Zebin};
use genlab_report::Source;
use genlab_toolchain::{Input, Ocloc};

use crate::Error;

/// Gen9 machine code, with the way back to its source.
pub struct Program {
    pub(crate) zebin: Zebin,
    pub(crate) source: Source,
    /// What a sanitized launch runs, if that is other code.
    pub(crate) for_sanitizer: Option<(Zebin, Source)>,
}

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
        const NAME: &str = "program.cl";
        let ocloc = Ocloc::new(Isa::default()).build_options(options);
        let input = Input::OpenClC { name: NAME.into(), text: text.into() };
        let compiled = ocloc.zebin(&input).map_err(Error::build)?;
        let Self { zebin, source, .. } = Self::from_binary(&compiled.bytes)?;
        let source = source.built_by(ocloc, input).with_text(NAME, text.as_bytes());
        Ok(Self { zebin, for_sanitizer: source.for_sanitizer().map_err(Error::build)?, source })
    }

    /// Compiles a kernel in genlab's IR with genlab's compiler, which needs no outside tool.
    ///
    /// # Errors
    /// If the text is not a valid kernel, or the compiler refuses it.
    pub fn from_ir(text: &str) -> Result<Self, Error> {
        const NAME: &str = "program.gir";
        let kernel = genlab_ir::Kernel::parse_file(text, NAME).map_err(Error::build)?;
        let zebin =
            genlab_compiler::compile(kernel, &Default::default()).map_err(Error::build)?.zebin();
        let source = Source::new(&zebin).with_text(NAME, text.as_bytes());
        Ok(Self { zebin, source: source.with_explicit_synchronization(), for_sanitizer: None })
    }

    /// Reads a binary that `ocloc` or `genlab compile` wrote.
    ///
    /// # Errors
    /// If the bytes are not one.
    pub fn from_binary(bytes: &[u8]) -> Result<Self, Error> {
        let zebin = Zebin::read(bytes).map_err(Error::build)?;
        Ok(Self { source: Source::new(&zebin), zebin, for_sanitizer: None })
    }
}
