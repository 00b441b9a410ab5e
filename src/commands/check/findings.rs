//! A folder for each finding, which replays without the generator.

use std::ffi::OsStr;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use differential_tests::{Finding, Report};
use genlab_compiler::Pipeline;

use crate::failure::{Blame, Result};
use crate::files;
use crate::options::Tuning;

/// The version of a finding's folder, in its `finding.json`.
const FORMAT_VERSION: u32 = 1;

pub struct Findings<'a> {
    root: &'a Path,
    pipeline: &'a Pipeline,
    folders: Vec<PathBuf>,
}

impl<'a> Findings<'a> {
    pub fn new(root: &'a Path, pipeline: &'a Pipeline) -> Self {
        Self { root, pipeline, folders: Vec::new() }
    }

    /// One for each finding that has been saved, in the report's order.
    pub fn folders(&self) -> &[PathBuf] {
        &self.folders
    }

    /// Saves the findings that have not been. Each is named after its pass, and its seed or `file`.
    pub fn save_new(&mut self, report: &Report, file: Option<&OsStr>) -> Result {
        for finding in &report.findings[self.folders.len()..] {
            let origin = finding.seed.map_or_else(
                || file.unwrap_or_default().display().to_string(),
                |seed| seed.to_string(),
            );
            let mut folder = self.root.join(format!("{}-{origin}", finding.failure.pass));
            while self.folders.contains(&folder) {
                folder.as_mut_os_string().push("+");
            }
            self.save(finding, &folder)?;
            self.folders.push(folder);
        }
        Ok(())
    }

    fn save(&self, Finding { failure, case, seed, .. }: &Finding, folder: &Path) -> Result {
        files::make_folder(folder)?;
        files::write_case(folder, "program", case)?;

        let mut options = case.options.clone();
        options.simd = failure.simd;
        let guilty = self.pipeline.position(failure.pass).in_file(folder)?;
        let mut listings = Vec::new();
        // The compiler may well fail or panic again; what it printed until then is what is wanted.
        _ = catch_unwind(AssertUnwindSafe(|| {
            self.pipeline.compile(case.kernel.clone(), &options, |next, program| {
                listings.extend((guilty..=guilty + 1).contains(&next).then(|| program.to_string()));
            })
        }));
        for (name, listing) in ["before.txt", "after.txt"].into_iter().zip(listings) {
            files::write(&folder.join(name), listing.as_bytes())?;
        }

        let description = serde_json::json!({
            "version": FORMAT_VERSION,
            "pass": failure.pass,
            "kind": failure.kind.name(),
            "detail": failure.detail,
            "seed": seed,
            "replay": format!("genlab check program.sim {}", Tuning::spell(&options)),
        });
        files::write(&folder.join("finding.json"), format!("{description:#}\n").as_bytes())
    }
}

#[cfg(test)]
mod tests {
    use differential_tests::{Campaign, Case, WIDTHS, check};
    use genlab_compiler::Pass;
    use genlab_ir::{Binary, Op};

    use super::*;

    #[test]
    fn a_saved_finding_fails_as_it_did() {
        let mut pipeline = Pipeline::standard();
        let wrong = Pass::on_ir("or-for-xor", |kernel| {
            let insts = kernel.blocks.values_mut().flat_map(|block| &mut block.insts);
            insts
                .filter(|inst| inst.op == Op::Binary(Binary::Xor))
                .map(|inst| inst.op = Op::Binary(Binary::Or))
                .count()
                > 0
        });
        pipeline.insert_before("structurize", wrong).unwrap();
        let mut campaign = Campaign::new(0..50);
        campaign.max_findings = Some(1);
        let report = campaign.run(&pipeline, |_| {}).unwrap();

        let root = tempfile::tempdir().unwrap();
        let mut findings = Findings::new(root.path(), &pipeline);
        assert!(findings.save_new(&report, None).is_ok());
        let (finding, folder) = (&report.findings[0], &findings.folders()[0]);
        let read = |name| std::fs::read_to_string(folder.join(name)).unwrap();
        assert!(read("before.txt").contains(" xor ") && !read("after.txt").contains(" xor "));
        assert!(read("finding.json").contains("\"pass\": \"or-for-xor\""));

        let saved: Case =
            super::super::load_case(&folder.join("program.sim"), &Tuning::default()).ok().unwrap();
        let replayed = check(&saved, &pipeline, WIDTHS).unwrap().failure;
        assert_eq!(replayed.as_ref(), Some(&finding.failure));
    }
}
