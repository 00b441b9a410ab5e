//! Why a kernel was not compiled.

use gen_isa::Isa;
use genlab_ir::{Kernel, Site};

use crate::Spot;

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
    #[error("an invariant is broken at `{instruction}`: {reason}")]
    BrokenInvariant { spot: Spot, instruction: String, reason: String, other: Option<Spot> },
    #[error("illegal instruction `{instruction}`: {reason}")]
    IllegalCode { spot: Spot, instruction: String, reason: String },
    #[error("the allocation cannot be proved right at `{instruction}`: {reason}")]
    UnprovenAllocation {
        spot: Spot,
        instruction: String,
        reason: String,
        others: Vec<(Spot, String)>,
    },
}

impl Error {
    /// The instruction that it objects to and why, and then any other that has a part in that.
    pub fn objections(&self) -> Vec<(Spot, String)> {
        match self {
            Self::InvalidIr(error) if error.function.is_none() => {
                vec![(Spot::Ir(error.site), error.flaw.to_string())]
            }
            Self::BrokenInvariant { spot, reason, other: Some(other), .. } => {
                vec![(*spot, reason.clone()), (*other, "is the other party to that".into())]
            }
            Self::BrokenInvariant { spot, reason, .. } | Self::IllegalCode { spot, reason, .. } => {
                vec![(*spot, reason.clone())]
            }
            Self::UnprovenAllocation { spot, reason, others, .. } => {
                [&[(*spot, reason.clone())], &others[..]].concat()
            }
            _ => Vec::new(),
        }
    }

    pub(crate) fn broken_at(
        kernel: &Kernel,
        (site, other): (Site, Option<Site>),
        reason: impl ToString,
    ) -> Self {
        let (instruction, reason) = (kernel.display_site(site).to_string(), reason.to_string());
        Self::BrokenInvariant {
            spot: Spot::Ir(site),
            instruction,
            reason,
            other: other.map(Spot::Ir),
        }
    }

    /// Whether the kernel or the options ask for too much, rather than the compiler being at fault.
    pub fn is_refusal(&self) -> bool {
        match self {
            Self::UnsupportedWidth { .. } | Self::NoDoubles(_) => true,
            Self::RegisterCount(_) | Self::TooFewRegisters(_) => true,
            Self::TooMuchMemory { .. } | Self::TooLarge { .. } => true,
            Self::UnknownPass { .. } | Self::RequiredPass(_) => true,
            Self::InvalidIr(_) | Self::WrongStage | Self::BrokenInvariant { .. } => false,
            Self::IllegalCode { .. } | Self::UnprovenAllocation { .. } => false,
        }
    }
}
