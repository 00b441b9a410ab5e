//! A finding in Intel's compiler as a folder, which replays without the generator.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::finding::Opinion;
use super::upstream::Upstream;
use super::{Finding, Igc, IgcError, Kind, Subject, Switches, Symptom};
use crate::FolderError;
use crate::finding::folder::{
    DESCRIPTION, FORMAT_VERSION, LAUNCH_FILE, PROGRAM, read, read_case, read_description, write,
};
use crate::peers::Exported;

/// What stands for the pass, since the compiler is checked as a whole.
pub(super) const PASS: &str = "igc";
const SOURCE: &str = "program.cl";

/// `finding.json`.
#[derive(Serialize, Deserialize)]
struct Description {
    version: u32,
    compiler: String,
    pass: String,
    kind: Kind,
    detail: String,
    seed: Option<u64>,
    switches: Switches,
    /// The kernel's name in `program.cl`.
    kernel: String,
    build_options: String,
    /// Where the code may go wrong.
    #[serde(default)]
    leads: Vec<String>,
    /// Absent until the finding has been examined.
    cures: Option<Vec<String>>,
    opinions: BTreeMap<String, Opinion>,
    replay: String,
}

impl Finding {
    /// Whether `folder` holds a finding in Intel's compiler.
    pub fn is_in(folder: &Path) -> bool {
        read_description::<serde_json::Value>(folder).is_ok_and(|json| json["compiler"] == PASS)
    }

    /// Writes what it takes to replay it, which needs no call of the compiler.
    ///
    /// # Errors
    /// If a file cannot be written.
    pub fn save(&self, folder: &Path) -> Result<(), FolderError> {
        self.write(folder, None, BTreeMap::new())
    }

    /// Looks for cures, asks the peers, and saves it with its code and a report to send upstream.
    /// Gives the verdict on whose fault it is.
    ///
    /// # Errors
    /// If the compiler cannot be run, or a file cannot be written.
    pub fn examine_and_save(&self, igc: &Igc, folder: &Path) -> Result<String, IgcError> {
        let cures = self.cures(igc)?;
        let opinions =
            if self.symptom.kind.has_code() { self.opinions()? } else { BTreeMap::new() };
        let is_hang = self.symptom.kind == Kind::CompilerHang;
        let wrong =
            if is_hang { self.symptom.detail.clone() } else { self.listing(igc, &self.switches)? };
        let right = cures.first().map(|cure| self.listing(igc, &cure.switches)).transpose()?;
        let report = Upstream { finding: self, cures: &cures, opinions: &opinions, code: &wrong };
        let verdict = report.verdict();

        fs::create_dir_all(folder).map_err(|error| FolderError::new(folder, error))?;
        write(&folder.join("report.md"), &report.to_string())?;
        write(&folder.join("wrong.asm"), &wrong)?;
        match right {
            Some(right) => write(&folder.join("cured.asm"), &right)?,
            None => _ = fs::remove_file(folder.join("cured.asm")),
        }
        self.write(folder, Some(cures.into_iter().map(|cure| cure.change).collect()), opinions)?;
        Ok(verdict)
    }

    fn write(
        &self,
        folder: &Path,
        cures: Option<Vec<String>>,
        opinions: BTreeMap<String, Opinion>,
    ) -> Result<(), FolderError> {
        let program = self.subject.exported();
        fs::create_dir_all(folder).map_err(|error| FolderError::new(folder, error))?;
        write(&folder.join(SOURCE), &program.source)?;
        write(&folder.join(PROGRAM), &self.subject.case.kernel.to_string())?;
        write(&folder.join(LAUNCH_FILE), &program.launch_file(SOURCE))?;
        let description = Description {
            version: FORMAT_VERSION,
            compiler: PASS.into(),
            pass: PASS.into(),
            kind: self.symptom.kind,
            detail: self.symptom.detail.clone(),
            seed: self.seed,
            switches: self.switches.clone(),
            kernel: program.kernel,
            build_options: program.build_options,
            leads: self.symptom.leads.described().collect(),
            cures,
            opinions,
            replay: format!(
                "genlab check --compiler igc {LAUNCH_FILE} --switches {}",
                self.switches
            ),
        };
        write(&folder.join(DESCRIPTION), &format!("{:#}\n", serde_json::json!(description)))
    }

    /// Reads a folder that [`Self::save`] wrote. The symptom is the one that was seen then.
    ///
    /// # Errors
    /// If a file is missing or malformed, or is from a later release.
    pub fn load(folder: &Path) -> Result<Self, FolderError> {
        let description: Description = read_description(folder)?;
        let mut subject =
            Subject::new(read_case(folder)?).map_err(|error| FolderError::new(folder, error))?;
        // The text is kept, since a later exporter may write something that does not fail.
        subject.original = Some(Exported {
            source: read(&folder.join(SOURCE))?,
            build_options: description.build_options,
            kernel: description.kernel,
            ..Exported::new(&subject.case)
        });
        let symptom = Symptom::new(description.kind, description.detail);
        Ok(Self { subject, switches: description.switches, symptom, seed: description.seed })
    }
}
