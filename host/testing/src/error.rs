//! Why a kernel did not run, or ran wrongly.

use std::fmt;

use genlab_report::Report;

/// Why a kernel did not run, or ran wrongly.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The program could not be read or compiled.
    #[error(transparent)]
    Build(Box<dyn std::error::Error + Send + Sync>),
    /// The launch does not suit the kernel or the device.
    #[error(transparent)]
    Launch(Box<dyn std::error::Error + Send + Sync>),
    /// What the kernel did wrong, with repeats folded.
    #[error("the kernel faulted{}", listed(.0))]
    Faults(Vec<Report>),
    /// The kernel printed too much, or with a conversion that does not suit its argument. This is
    /// the output that was kept.
    #[error("some of the kernel's printf output is lost")]
    OutputLost(Vec<u8>),
}

/// As the message, since this is how a failing test shows it.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Error {
    pub(crate) fn build(cause: impl std::error::Error + Send + Sync + 'static) -> Self {
        Self::Build(cause.into())
    }

    pub(crate) fn launch(cause: impl std::error::Error + Send + Sync + 'static) -> Self {
        Self::Launch(cause.into())
    }
}

fn listed(faults: &[Report]) -> impl fmt::Display {
    fmt::from_fn(move |f| faults.iter().try_for_each(|fault| write!(f, "\n\n{fault}")))
}
