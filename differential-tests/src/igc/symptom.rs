//! How a program goes wrong.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::leads::Leads;

/// How a program goes wrong.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Symptom {
    /// What sort of trouble it is.
    pub kind: Kind,
    /// The differing values, or the message. The first line can stand alone.
    pub detail: String,
    /// The first wrong byte: the position of its buffer's parameter, and its offset.
    pub(super) place: Option<(usize, usize)>,
    /// Which of the case's inputs shows it.
    pub(super) input: usize,
    /// The file and the kernel's name in it, if it was compiled together with others.
    pub(super) company: Option<(Arc<str>, String)>,
    pub(super) leads: Box<Leads>,
}

/// A sort of trouble.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Kind {
    /// A buffer differs from the interpreter's.
    WrongResult,
    /// The code faults on the simulator.
    Fault,
    /// The code does not end.
    Hang,
    /// The code breaks a rule of the instruction set.
    IllegalCode,
    /// The code needs something that the simulator lacks.
    Unsupported,
    /// The compiler rejects the program, or leaves the kernel out.
    Refused,
    /// The compiler crashes.
    CompilerCrash,
    /// The compiler does not end, or takes ever more memory.
    CompilerHang,
}

impl Kind {
    /// The name in reports.
    pub const fn name(self) -> &'static str {
        match self {
            Self::WrongResult => "wrong-result",
            Self::Fault => "fault",
            Self::Hang => "hang",
            Self::IllegalCode => "illegal-code",
            Self::Unsupported => "unsupported",
            Self::Refused => "refused",
            Self::CompilerCrash => "compiler-crash",
            Self::CompilerHang => "compiler-hang",
        }
    }

    /// Whether the compiler got as far as machine code.
    pub(super) fn has_code(self) -> bool {
        !matches!(self, Self::Refused | Self::CompilerCrash | Self::CompilerHang)
    }
}

impl Symptom {
    pub(super) fn new(kind: Kind, detail: String) -> Self {
        Self { kind, detail, place: None, input: 0, company: None, leads: Box::default() }
    }

    /// The first line of the detail.
    pub fn headline(&self) -> &str {
        self.detail.lines().next().unwrap_or_default()
    }

    /// The part of a message that names its cause, whatever the program.
    pub(super) fn gist(&self) -> Option<String> {
        let without_numbers = |line: &str| {
            let words = line.split(' ').filter(|word| !word.contains(|c: char| c.is_ascii_digit()));
            words.collect::<Vec<_>>().join(" ")
        };
        match self.kind {
            Kind::WrongResult | Kind::Hang => None,
            Kind::CompilerCrash => Some(self.headline().into()),
            Kind::Refused => {
                let error = self.detail.lines().find(|line| line.contains("error"));
                Some(without_numbers(error.unwrap_or(self.headline())))
            }
            _ => {
                // A kernel has one name in its batch, and another alone.
                let named = self.headline().strip_prefix("kernel `");
                let rest = named.and_then(|rest| rest.split_once(' '));
                Some(without_numbers(rest.map_or(self.headline(), |(_, rest)| rest)))
            }
        }
    }

    pub(super) fn is_like(&self, other: &Self) -> bool {
        (self.kind, self.gist()) == (other.kind, other.gist())
    }

    /// Crosstalk is so common that a reduction would often drift to it from a rarer bug.
    pub(super) fn may_stand_for(&self, wanted: &Self) -> bool {
        self.is_like(wanted)
            && (self.leads.crosstalk.is_empty() || !wanted.leads.crosstalk.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn symptoms_are_alike_whatever_the_kernel_is_called() {
        let of = |detail: &str| Symptom::new(Kind::Unsupported, detail.into());
        let batched = of("kernel `k13`: instruction at byte 0xd70: 0x80 is reserved");
        assert!(
            batched.is_like(&of("kernel `generated`: instruction at byte 0x10: 0x81 is reserved"))
        );
        assert!(
            !batched.is_like(&of("kernel `k13`: instruction at byte 0xd70: 0x80 is cut short"))
        );
    }
}
