//! What a check finds.

use std::fmt;

use gen_isa::SimdWidth;

/// The first pass after which a program no longer does what it did.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Failure {
    /// The pass.
    pub pass: &'static str,
    /// The width at which it showed.
    pub simd: SimdWidth,
    /// How it showed.
    pub kind: FailureKind,
    /// The first differing value, or the message of the error.
    pub detail: String,
}

const ENDLESS_PASS: &str = "the pass itself does not end";

impl Failure {
    /// Whether the two are taken for one bug: of one kind in one pass, and if panics, from one place.
    pub fn is_like(&self, other: &Self) -> bool {
        self.signature() == other.signature()
    }

    pub(crate) fn signature(&self) -> String {
        let cause = match self.kind {
            FailureKind::Panic => self.detail.split(": ").next(),
            _ => self.is_endless_pass().then_some(ENDLESS_PASS),
        };
        let cause = cause.map(|cause| format!(": {cause}")).unwrap_or_default();
        format!("{} in {}{cause}", self.kind.name(), self.pass)
    }

    pub(crate) fn line(kind: &str, pass: &str, lanes: u32, detail: &str) -> String {
        format!("{kind} after `{pass}` at SIMD{lanes}: {detail}")
    }

    pub(crate) fn endless_pass(pass: &'static str, simd: SimdWidth) -> Self {
        Self { pass, simd, kind: FailureKind::Hang, detail: ENDLESS_PASS.to_owned() }
    }

    pub(crate) fn is_endless_pass(&self) -> bool {
        self.detail == ENDLESS_PASS
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Self::line(self.kind.name(), self.pass, self.simd.lanes(), &self.detail))
    }
}

/// How a fault of the compiler shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FailureKind {
    /// A buffer differs from the interpreter's.
    WrongResult,
    /// The program traps in the interpreter, or faults in the simulator.
    Fault,
    /// The program no longer ends, or the pass itself does not.
    Hang,
    /// The verifier, the validator or the allocation checker rejects the program.
    InvalidOutput,
    /// The pass, or the run after it, panicked.
    Panic,
    /// The compiler gives up on a generated program, all of which it should be able to compile.
    Refused,
}

impl FailureKind {
    /// The name in reports.
    pub const fn name(self) -> &'static str {
        match self {
            Self::WrongResult => "wrong-result",
            Self::Fault => "fault",
            Self::Hang => "hang",
            Self::InvalidOutput => "invalid-output",
            Self::Panic => "panic",
            Self::Refused => "refused",
        }
    }
}
