//! Why a program gives no machine code.

use gen_isa::{DecodeError, Isa, ZebinError};
use genlab_ir::SpirvError;

use crate::ocloc::OclocError;

/// Why a program gives no machine code. No message names the program's file.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum BuildError {
    /// A mistake in IR or assembly. It starts with the line and column.
    #[error(transparent)]
    Syntax(Box<dyn std::error::Error + Send + Sync>),
    #[error(transparent)]
    Ocloc(#[from] OclocError),
    #[error(transparent)]
    Spirv(#[from] SpirvError),
    #[error(transparent)]
    Compiler(#[from] genlab_compiler::Error),
    #[error(transparent)]
    Binary(#[from] ZebinError),
    #[error(transparent)]
    Decode(#[from] DecodeError),
    #[error("{} ({isa}) has no SIMD{lanes}; its widths are {:?}", isa.device(), isa.simd_widths())]
    NoSuchWidth { isa: Isa, lanes: u32 },
    #[error("expected OpenCL C (.cl), SPIR-V (.spv) or IR (.gir)")]
    NoIr,
    #[error("linking several modules is not supported")]
    SeveralModules,
    #[error("without optimisation, {0}")]
    Unoptimised(String),
    #[error("there is no kernel `{wanted}`, only `{only}`")]
    OtherKernel { wanted: String, only: String },
    #[error("`{kernel}` is SIMD{actual}, not SIMD{wanted}")]
    OtherWidth { kernel: String, actual: u32, wanted: u32 },
    #[error("`{kernel}` is {actual} code, not {wanted} code")]
    OtherIsa { kernel: String, actual: Isa, wanted: Isa },
    #[error("the front end's SPIR-V is cut short")]
    CutShort,
    #[error("in the build for the sanitizer: {0}")]
    Marking(Box<Self>),
}

impl BuildError {
    pub(crate) fn syntax(error: impl std::error::Error + Send + Sync + 'static) -> Self {
        Self::Syntax(error.into())
    }
}
