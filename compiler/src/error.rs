//! Why a kernel was not compiled.

use gen_isa::Isa;

/// Why a kernel was not compiled.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum Error {
    #[error("invalid IR: {0}")]
    InvalidIr(#[from] genlab_ir::VerifyError),
    #[error("{} has no threads of {lanes} work-items", isa.device())]
    UnsupportedWidth { isa: Isa, lanes: u32 },
    #[error("the kernel uses `double`, and {} has none", .0.device())]
    NoDoubles(Isa),
    #[error("the register file has 1 to 128 registers, not {0}")]
    RegisterCount(u32),
    #[error("the kernel's arguments and its widest instruction do not fit in {0} registers")]
    TooFewRegisters(u32),
    #[error("the kernel needs {bytes} bytes of {what} memory, and the limit is {limit}")]
    TooMuchMemory { what: &'static str, bytes: u64, limit: u32 },
    #[error("the kernel has more than {limit} {what}")]
    TooLarge { what: &'static str, limit: usize },
    #[error("there is no pass `{name}`; the passes are {}", known.join(", "))]
    UnknownPass { name: String, known: Vec<&'static str> },
    #[error("pass `{0}` is not an optimisation, and cannot be disabled")]
    RequiredPass(String),
    #[error("a pass was given a program at another stage than it works on")]
    WrongStage,
    #[error("`{0}` reaches past the end of its variable")]
    OutsideVariable(String),
    #[error("illegal instruction `{instruction}`: {reason}")]
    IllegalCode { instruction: String, reason: String },
    #[error("the allocation cannot be proved right at `{instruction}`: {reason}")]
    UnprovenAllocation { instruction: String, reason: String },
}

impl Error {
    /// Whether the kernel or the options ask for too much, rather than the compiler being at fault.
    pub fn is_refusal(&self) -> bool {
        match self {
            Self::UnsupportedWidth { .. } | Self::NoDoubles(_) => true,
            Self::RegisterCount(_) | Self::TooFewRegisters(_) => true,
            Self::TooMuchMemory { .. } | Self::TooLarge { .. } => true,
            Self::UnknownPass { .. } | Self::RequiredPass(_) => true,
            Self::InvalidIr(_) | Self::WrongStage | Self::OutsideVariable(_) => false,
            Self::IllegalCode { .. } | Self::UnprovenAllocation { .. } => false,
        }
    }
}
