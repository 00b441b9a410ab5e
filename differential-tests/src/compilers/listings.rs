//! What a finding shows of its pass.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The program on either side of a pass.
#[derive(Clone, Debug, Default)]
pub struct Listings {
    /// Before it and after it, with their marks as comments.
    pub texts: [String; 2],
    /// For each line after it, the position of the one that it was made from.
    pub origins: Vec<Option<usize>>,
    /// The lines that show what went wrong, the most telling first.
    pub marks: Vec<Mark>,
    /// How many instructions the pass has given.
    pub instructions: usize,
}

/// One of two listings. It is stored as the name of its file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Side {
    #[serde(rename = "before.txt")]
    Before,
    #[serde(rename = "after.txt")]
    After,
}

/// A line that has a part in a failure.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mark {
    /// Its listing.
    pub file: Side,
    /// Its number, from 1.
    pub line: usize,
    /// What it says.
    pub instruction: String,
    /// Its part.
    pub reason: String,
}

impl Side {
    /// Its name in a finding's folder.
    pub const fn file(self) -> &'static str {
        match self {
            Self::Before => "before.txt",
            Self::After => "after.txt",
        }
    }
}

impl fmt::Display for Mark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { file, line, instruction, reason } = self;
        write!(f, "{}:{line}: `{instruction}`: {reason}", file.file())
    }
}
