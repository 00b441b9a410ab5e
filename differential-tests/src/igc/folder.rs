//! A finding in Intel's compiler as a folder, which replays without the generator.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::finding::Opinion;
use super::upstream::{Upstream, verdict};
use super::{Finding, Igc, IgcError, Kind, Subject, Switches, Symptom};
use crate::finding::folder::{
    FORMAT_VERSION, LAUNCH_FILE, PROGRAM, SOURCE, read, read_case, read_description,
};
use crate::finding::review;
use crate::peers::Exported;
use crate::{Contents, FolderError};

/// What stands for the pass, since the compiler is checked as a whole.
pub(super) const PASS: &str = "igc";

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
    /// Tells whether the program has been edited since.
    digest: Option<String>,
}

/// A failure in a line, with the verdict if it has been examined.
pub(super) fn summary(
    symptom: &Symptom,
    switches: &Switches,
    opinions: Option<&BTreeMap<String, Opinion>>,
) -> String {
    let verdict = opinions.map(|opinions| format!("; {}", verdict(symptom.kind, opinions)));
    let (kind, headline) = (symptom.kind.name(), symptom.headline());
    format!("{kind} (switches: {switches}): {headline}{}", verdict.unwrap_or_default())
}

impl Finding {
    /// Whether `folder` holds a finding in Intel's compiler.
    pub fn is_in(folder: &Path) -> bool {
        read_description::<serde_json::Value>(folder).is_ok_and(|json| json["compiler"] == PASS)
    }

    /// The failure of a saved finding, in a line.
    pub(crate) fn summary_in(folder: &Path) -> Result<String, FolderError> {
        let Description { kind, detail, switches, cures, opinions, .. } = read_description(folder)?;
        Ok(summary(&Symptom::new(kind, detail), &switches, cures.and(Some(&opinions))))
    }

    /// What it takes to replay it, which needs no call of the compiler.
    pub(super) fn contents(&self) -> Contents {
        self.described(None, BTreeMap::new())
    }

    /// Looks for cures and asks the peers. Gives its summary, and its files with its code and a report
    /// to send upstream.
    pub(super) fn examined(&self, igc: &Igc) -> Result<(String, Contents), IgcError> {
        let cures = self.cures(igc)?;
        let opinions =
            if self.symptom.kind.has_code() { self.opinions()? } else { BTreeMap::new() };
        let is_hang = self.symptom.kind == Kind::CompilerHang;
        let wrong =
            if is_hang { self.symptom.detail.clone() } else { self.listing(igc, &self.switches)? };
        let right = cures.first().map(|cure| self.listing(igc, &cure.switches)).transpose()?;
        let report = Upstream { finding: self, cures: &cures, opinions: &opinions, code: &wrong };
        let report = report.to_string();
        let summary = summary(&self.symptom, &self.switches, Some(&opinions));

        let cures = cures.into_iter().map(|cure| cure.change).collect();
        let mut contents = self.described(Some(cures), opinions);
        contents.add("report.md", report);
        contents.add("wrong.asm", wrong);
        match right {
            Some(right) => contents.add("cured.asm", right),
            None => contents.withdraw("cured.asm"),
        }
        Ok((summary, contents))
    }

    fn described(
        &self,
        cures: Option<Vec<String>>,
        opinions: BTreeMap<String, Opinion>,
    ) -> Contents {
        let (program, mut contents) = (self.subject.exported(), Contents::default());
        contents.add(PROGRAM, self.subject.case.kernel.to_string());
        contents.add(LAUNCH_FILE, program.launch_file(SOURCE));
        contents.add(SOURCE, program.source);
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
            digest: Some(review::digest(&contents)),
        };
        contents.describe(description);
        contents
    }

    /// Reads a finding's folder. The symptom is the one that was seen then.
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
