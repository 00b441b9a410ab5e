//! What has become of a finding's folder since a campaign listed it.

use std::path::Path;

use genlab_ir::Kernel;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::folder::{self, LAUNCH_FILE, PROGRAM, SOURCE, read, read_description};
use super::{Contents, FolderError};
use crate::igc;
use crate::records::Entry;

/// The state of a finding's folder.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Condition {
    /// It is as genlab last wrote it.
    #[default]
    Saved,
    /// Its program or launch file has changed since the failure was seen.
    Edited,
    /// It cannot be read.
    Damaged,
    /// It is not there.
    Missing,
}

/// What `finding.json` has for either compiler.
#[derive(Deserialize)]
struct Common {
    detail: String,
    digest: Option<String>,
}

const INPUTS: [&str; 3] = [PROGRAM, LAUNCH_FILE, SOURCE];

/// Of the files that the failure was seen with.
pub(crate) fn digest(contents: &Contents) -> String {
    let files = INPUTS.iter().filter_map(|name| contents.get(name));
    format!("{:.16x}", files.fold(Sha256::new(), Digest::chain_update).finalize())
}

impl Entry {
    /// Makes it describe what its folder holds now.
    pub fn review(&mut self) {
        if !self.folder.exists() {
            self.condition = Condition::Missing;
        } else if let Err(error) = self.read_folder() {
            (self.condition, self.summary) = (Condition::Damaged, error.to_string());
        }
    }

    fn read_folder(&mut self) -> Result<(), FolderError> {
        let (folder, program) = (&self.folder, self.folder.join(PROGRAM));
        let Common { detail, digest: stored } = read_description(folder)?;
        let kernel: Kernel =
            read(&program)?.parse().map_err(|error| FolderError::at_place(&program, error))?;
        let instructions = kernel.instruction_count();
        let is_input = |name: &Path| INPUTS.iter().any(|input| name == Path::new(input));
        let is_edited = match stored {
            Some(stored) => stored != digest(&Contents::read(folder, is_input)?),
            // Release 0.1.0 kept none. A reduction changes both of these, or else leaves its mark.
            None => {
                (detail == self.detail && instructions != self.instructions)
                    && !folder.join(folder::UNREDUCED).exists()
            }
        };
        self.summary = match igc::Finding::is_in(folder) {
            true => igc::Finding::summary_in(folder)?,
            false => folder::summary_in(folder)?,
        };
        (self.instructions, self.detail) = (instructions, detail);
        self.condition = if is_edited { Condition::Edited } else { Condition::Saved };
        Ok(())
    }
}
