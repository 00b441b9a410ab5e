//! What a check finds.

use std::fmt;

use gen_isa::{Label, SimdWidth};
use gen_sim::Crosstalk;
use serde::{Deserialize, Serialize};

use crate::case::SourceFile;

const ENDLESS_PASS: &str = "the pass itself does not end";
/// Later crosstalk mostly follows from the first.
const SHOWN_CROSSTALK: usize = 3;

/// How a fault of the compiler shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FailureKind {
    /// A buffer differs from the interpreter's.
    WrongResult,
    /// The program traps in the interpreter, or faults in the simulator.
    Fault,
    /// The program no longer ends, or a pass does not.
    Hang,
    /// A pass gives what the verifier, the allocation checker or the encoder rejects.
    InvalidOutput,
    /// A binary gives the right results, but breaks a rule of the instruction set.
    IllegalCode,
    /// A binary does not wait for an instruction that hardware may still be running.
    MissingWait,
    /// A binary needs something that the simulator lacks.
    Unsupported,
    /// A pass, or the run after it, panicked.
    Panic,
    /// The compiler gives up on a program that it should take, or leaves the kernel out.
    Refused,
    /// The compiler's process crashes.
    CompilerCrash,
    /// The compiler's process does not end, or takes ever more memory.
    CompilerHang,
}

impl FailureKind {
    /// The name in reports.
    pub const fn name(self) -> &'static str {
        match self {
            Self::WrongResult => "wrong-result",
            Self::Fault => "fault",
            Self::Hang => "hang",
            Self::InvalidOutput => "invalid-output",
            Self::IllegalCode => "illegal-code",
            Self::MissingWait => "missing-wait",
            Self::Unsupported => "unsupported",
            Self::Panic => "panic",
            Self::Refused => "refused",
            Self::CompilerCrash => "compiler-crash",
            Self::CompilerHang => "compiler-hang",
        }
    }

    /// Whether the compiler got as far as code that could be tried.
    pub(crate) const fn has_code(self) -> bool {
        match self {
            Self::WrongResult | Self::Fault | Self::Hang => true,
            Self::IllegalCode | Self::MissingWait | Self::Unsupported => true,
            Self::InvalidOutput | Self::Panic | Self::Refused => false,
            Self::CompilerCrash | Self::CompilerHang => false,
        }
    }
}

/// What is known of a failure besides its message.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Evidence {
    /// Which of the case's inputs shows it.
    pub input: usize,
    /// The first wrong byte: the position of its buffer's parameter, and its offset.
    pub wrong_byte: Option<(usize, usize)>,
    /// The instruction that faults, and in which work-item.
    pub faulting: Option<(Label, [u64; 3])>,
    /// The instructions that its message names, each with its part.
    pub named: Vec<(Label, String)>,
    pub crosstalk: Vec<Crosstalk>,
    /// Whether the wrong values change with what registers hold before they are written.
    pub reads_garbage: bool,
    /// The file of its batch, if it was compiled together with others.
    pub batch: Option<SourceFile>,
}

/// A failure before anything is blamed for it.
#[derive(Clone, Debug)]
pub(crate) struct Mismatch {
    pub kind: FailureKind,
    pub detail: String,
    pub evidence: Box<Evidence>,
}

impl Mismatch {
    pub fn new(kind: FailureKind, detail: impl ToString) -> Self {
        Self { kind, detail: detail.to_string(), evidence: Box::default() }
    }

    pub fn blame(self, pass: &'static str, simd: Option<SimdWidth>) -> Failure {
        let Self { kind, detail, evidence } = self;
        Failure { pass, simd, kind, detail, evidence }
    }
}

/// The first pass after which a program no longer does what it did.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Failure {
    /// The pass, or the name of a compiler that is checked as a whole.
    pub pass: &'static str,
    /// The width at which the pass was checked. A compiler that is checked as a whole has none.
    pub simd: Option<SimdWidth>,
    /// How it showed.
    pub kind: FailureKind,
    /// The differing values, or the message. The first line can stand alone.
    pub detail: String,
    pub(crate) evidence: Box<Evidence>,
}

impl Failure {
    /// Whether the two are taken for one bug: of one kind in one pass, and with one cause as far as
    /// their messages tell.
    pub fn is_like(&self, other: &Self) -> bool {
        (self.kind, self.pass, self.cause()) == (other.kind, other.pass, other.cause())
    }

    /// Whether a reduction may take this for another. Within one pass, a wrong value tells more than
    /// a fault, and anything is quicker to try than code that does not end.
    pub fn stands_for(&self, other: &Self) -> bool {
        use FailureKind::{Fault, Hang, InvalidOutput, WrongResult};
        let tells_more = matches!(
            (other.kind, self.kind),
            (Fault | Hang, WrongResult) | (Hang, Fault | InvalidOutput)
        );
        let is_of_its_code = other.is_of_one_pass() && !other.is_endless_pass();
        self.is_like(other) || self.pass == other.pass && is_of_its_code && tells_more
    }

    /// Whether the blame lies with one pass, and not with a whole compiler.
    pub(crate) fn is_of_one_pass(&self) -> bool {
        self.simd.is_some()
    }

    /// The part of the message that names its cause, whatever the program.
    pub(crate) fn cause(&self) -> Option<String> {
        let headline = self.detail.lines().next().unwrap_or_default();
        let without_numbers = |line: &str| {
            let words = line.split(' ').filter(|word| !word.contains(|c: char| c.is_ascii_digit()));
            words.collect::<Vec<_>>().join(" ")
        };
        match self.kind {
            FailureKind::Hang => self.is_endless_pass().then(|| ENDLESS_PASS.into()),
            FailureKind::Panic => self.detail.split(": ").next().map(Into::into),
            FailureKind::WrongResult => None,
            // The pass tells enough, and one bug in it gives many messages.
            _ if self.is_of_one_pass() => None,
            FailureKind::CompilerCrash => Some(headline.into()),
            FailureKind::Refused => {
                let error = self.detail.lines().find(|line| line.contains("error"));
                Some(without_numbers(error.unwrap_or(headline)))
            }
            FailureKind::Fault
            | FailureKind::InvalidOutput
            | FailureKind::IllegalCode
            | FailureKind::MissingWait
            | FailureKind::Unsupported
            | FailureKind::CompilerHang => {
                // A kernel has one name in its batch, and another alone.
                let rest = headline.strip_prefix("kernel `").and_then(|rest| rest.split_once(' '));
                Some(without_numbers(rest.map_or(headline, |(_, rest)| rest)))
            }
        }
    }

    /// Where the code may go wrong.
    pub(crate) fn hints(&self) -> Vec<String> {
        let Evidence { crosstalk, reads_garbage, .. } = &*self.evidence;
        let garbage = reads_garbage.then(|| "the wrong values come from what nothing wrote".into());
        crosstalk.iter().take(SHOWN_CROSSTALK).map(Crosstalk::to_string).chain(garbage).collect()
    }

    pub(crate) fn endless_pass(pass: &'static str, simd: SimdWidth) -> Self {
        Mismatch::new(FailureKind::Hang, ENDLESS_PASS).blame(pass, Some(simd))
    }

    pub(crate) fn is_endless_pass(&self) -> bool {
        self.detail == ENDLESS_PASS
    }

    /// How a failure prints, for one whose parts have been stored.
    pub(crate) fn line(
        kind: FailureKind,
        pass: &str,
        simd: Option<SimdWidth>,
        detail: &str,
    ) -> String {
        let width = simd.map(|simd| format!(" at SIMD{}", simd.lanes())).unwrap_or_default();
        format!("{} after `{pass}`{width}: {detail}", kind.name())
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Self::line(self.kind, self.pass, self.simd, &self.detail))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn failures_are_alike_whatever_the_kernel_is_called() {
        let of = |detail: &str| Mismatch::new(FailureKind::Unsupported, detail).blame("igc", None);
        let batched = of("kernel `k13`: instruction at byte 0xd70: 0x80 is reserved");
        assert!(
            batched.is_like(&of("kernel `generated`: instruction at byte 0x10: 0x81 is reserved"))
        );
        assert!(
            !batched.is_like(&of("kernel `k13`: instruction at byte 0xd70: 0x80 is cut short"))
        );
    }
}
