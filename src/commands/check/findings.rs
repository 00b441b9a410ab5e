//! Reduces each new finding, and gives it a folder.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use differential_tests::{Finding, Report};
use genlab_compiler::Pipeline;

use crate::failure::{Failure, Result};

pub struct Findings<'a> {
    root: &'a Path,
    pipeline: &'a Pipeline,
    reduces: bool,
    saved: Vec<(PathBuf, Finding)>,
}

impl<'a> Findings<'a> {
    pub fn new(root: &'a Path, pipeline: &'a Pipeline, reduces: bool) -> Self {
        Self { root, pipeline, reduces, saved: Vec::new() }
    }

    /// In the report's order.
    pub fn saved(&self) -> &[(PathBuf, Finding)] {
        &self.saved
    }

    /// Saves the findings that have not been. Each is named after its pass, and its seed or `file`.
    pub fn save_new(&mut self, report: &Report, file: Option<&OsStr>) -> Result {
        for finding in &report.findings[self.saved.len()..] {
            let origin = finding.seed.map_or_else(
                || file.unwrap_or_default().display().to_string(),
                |seed| seed.to_string(),
            );
            let mut folder = self.root.join(format!("{}-{origin}", finding.failure.pass));
            while self.saved.iter().any(|(taken, _)| *taken == folder) {
                folder.as_mut_os_string().push("+");
            }
            // First as it is, in case the reduction is interrupted.
            let mut finding = finding.clone();
            finding.save(&folder, self.pipeline).map_err(Failure::input)?;
            if self.reduces {
                finding = finding.reduced(self.pipeline);
                finding.save(&folder, self.pipeline).map_err(Failure::input)?;
            }
            self.saved.push((folder, finding));
        }
        Ok(())
    }
}
