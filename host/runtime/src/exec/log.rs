//! What a program's device tells `genlab exec`: a file with a line of JSON for each event.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use genlab_report::{Report, Suppressed, Unchecked};
use serde::{Deserialize, Serialize};

/// One line of the log.
#[derive(Debug, Serialize, Deserialize)]
pub enum Entry {
    /// A real driver has submitted its first work.
    Start,
    /// What a kernel did wrong. The plug-in for pytest reads its text, and the id of its process.
    #[allow(missing_docs, reason = "the variant describes its fields")]
    Fault { report: Box<Report>, text: String, process: u32 },
    /// Faults that the user accepts.
    Suppressed(Suppressed),
    /// A sanitized kernel whose source was not checked.
    Unchecked(Unchecked),
    /// Work that the device could not do. The user has been told why.
    Refusal,
    /// A launch that ended well.
    Launch(KernelStats),
    /// The text of a profile that is longer than any before it of its kernel.
    #[allow(missing_docs, reason = "the variant describes its fields")]
    Profile { kernel: String, cycles: u64, text: String },
}

/// Figures about some launches of one kernel. Scripts read them, so a key is never renamed or removed.
#[derive(Debug, Serialize, Deserialize)]
#[allow(missing_docs, reason = "`genlab run --stats` has the same")]
pub struct KernelStats {
    pub kernel: String,
    pub simd: u32,
    pub code_instructions: usize,
    pub spill_bytes: u32,
    pub launches: u64,
    pub instructions: u64,
    pub run_seconds: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cycles: Option<u64>,
}

impl KernelStats {
    /// Counts more launches with these, if they are of the same code.
    pub fn absorb(&mut self, more: &Self) -> bool {
        let code = |it: &Self| (it.simd, it.code_instructions, it.spill_bytes);
        let is_same = self.kernel == more.kernel && code(self) == code(more);
        if is_same {
            self.launches += more.launches;
            self.instructions += more.instructions;
            self.run_seconds += more.run_seconds;
            self.cycles = self.cycles.zip(more.cycles).map(|(some, more)| some + more);
        }
        is_same
    }
}

impl Entry {
    /// The entries of a log. One that is missing has none.
    pub fn read_all(log: &Path) -> Vec<Self> {
        let text = std::fs::read_to_string(log).unwrap_or_default();
        // A line that a dying process cut short stands for work that was not done.
        text.lines().map(|line| serde_json::from_str(line).unwrap_or(Self::Refusal)).collect()
    }

    /// In one write, since the program may be several processes.
    pub(super) fn append_to(&self, log: &Path) -> io::Result<()> {
        let line = serde_json::to_string(self)? + "\n";
        File::options().append(true).create(true).open(log)?.write_all(line.as_bytes())
    }
}
