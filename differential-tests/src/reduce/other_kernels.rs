//! Reduces the other kernels of a file, where a failure needs them: a pass that keeps state from one
//! kernel to the next may spoil only the second. In an export each kernel is a paragraph, and so is
//! each table.

use super::Reduction;
use super::shrink::{shrink, shrinking_runs};
use crate::case::{Case, SourceFile};
use crate::compilers::Purpose;
use crate::oracle::CheckError;
use crate::seeds::Programs;

const KERNEL: &str = "kernel void ";
const TABLE: &str = "constant uchar ";

/// The name of the kernel in a paragraph.
fn name_in(paragraph: &str) -> Option<&str> {
    Some(paragraph.split_once(KERNEL)?.1.split_once('(')?.0)
}

fn paragraphs(file: &SourceFile) -> impl Iterator<Item = &str> {
    file.text.trim_end().split("\n\n")
}

fn other_kernels_in(file: &SourceFile) -> impl Iterator<Item = &str> {
    paragraphs(file).filter(|text| name_in(text).is_some_and(|name| name != file.kernel))
}

fn unused_tables_in(file: &SourceFile) -> impl Iterator<Item = &str> {
    paragraphs(file).filter(|text| {
        let declaration = text.strip_prefix(TABLE).and_then(|rest| rest.split_once('['));
        declaration.is_some_and(|(name, _)| file.text.matches(name).count() == 1)
    })
}

fn is_export_of(paragraph: &str, case: &Case) -> bool {
    let mut source = case.empty_export();
    source.add(name_in(paragraph).unwrap_or_default(), &case.kernel);
    source.to_string().trim_end().ends_with(paragraph)
}

impl Reduction<'_> {
    /// Removes the other kernels of the text that it can fail without, and then their tables.
    pub(super) fn drop_other_kernels(&mut self) -> Result<(), CheckError> {
        let file = self.best.case.opencl_c();
        self.drop_paragraphs(&Vec::from_iter(other_kernels_in(&file)))?;
        let file = self.best.case.opencl_c();
        self.drop_paragraphs(&Vec::from_iter(unused_tables_in(&file)))
    }

    fn drop_paragraphs(&mut self, doubtful: &[&str]) -> Result<(), CheckError> {
        let file = self.best.case.opencl_c();
        let mut kept: Vec<_> = paragraphs(&file).collect();
        for run in shrinking_runs(doubtful) {
            let fewer: Vec<_> = kept.iter().copied().filter(|text| !run.contains(text)).collect();
            let source = Some(SourceFile { text: fewer.join("\n\n") + "\n", ..file.clone() });
            let case = Case { source, ..self.best.case.clone() };
            if fewer.len() < kept.len() && self.adopt(case, Purpose::Report)? {
                kept = fewer;
            }
        }
        Ok(())
    }

    /// Exchanges the text for IR, with other kernels from the seeds of its batch, if it then still fails.
    pub(super) fn regenerate_other_kernels(&mut self) -> Result<bool, CheckError> {
        let (file, size) = (self.best.case.opencl_c(), self.checker.compiler.batch_size());
        let isa = self.best.case.configuration.isa;
        let first = self.best.seed.map(|seed| seed - seed % size);
        let seeds = first.into_iter().flat_map(|first| first..first.saturating_add(size));
        let programs = Programs::new(self.checker.compiler, isa, &self.checker.steering)?;
        let batch: Vec<_> = seeds.map(|seed| programs.get(seed)).collect();
        let case_of = |text| batch.iter().find(|case| is_export_of(text, case)).cloned();
        let other_kernels = other_kernels_in(&file).filter_map(case_of).collect();
        let case = Case { source: None, other_kernels, ..self.best.case.clone() };
        Ok(!case.other_kernels.is_empty() && self.adopt(case, Purpose::Report)?)
    }

    /// Shrinks the IR of each. They are never run, so only their kernels count.
    pub(super) fn shrink_other_kernels(&mut self) -> Result<(), CheckError> {
        let (purpose, mut hasty) = (Purpose::showing(self.best.failure.kind), self.clone());
        for (position, other) in self.best.case.other_kernels.iter().enumerate() {
            let other = other.under(self.best.case.configuration.clone());
            shrink(other, self.checker.compiler, 1, |candidates| {
                let mut case = hasty.best.case.clone();
                case.other_kernels[position] = candidates[0].clone();
                let is_new = case.opencl_c() != hasty.best.case.opencl_c();
                Ok((is_new && hasty.adopt(case, purpose)?).then_some(0))
            })?;
        }
        self.adopt(hasty.best.case, Purpose::Report).map(drop)
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::compilers::Checker;
    use crate::compilers::igc::Igc;
    use crate::finding::{Finding, Saved};

    #[test]
    fn a_table_that_no_kernel_names_is_unused() {
        let [used, unused] = ["a", "b"].map(|it| format!("constant uchar ir_{it}[1] = {{0}};"));
        let text = format!("{used}\n\n{unused}\n\nkernel void k() {{ ir_a[0]; }}\n");
        let file =
            SourceFile { text, build_options: String::new(), kernel: "k".into(), spirv: None };
        let found = Vec::from_iter(unused_tables_in(&file));
        assert_eq!(found, [unused]);
    }

    #[test]
    #[ignore = "needs ocloc"]
    fn another_generated_kernel_is_reduced_too() {
        let folder = Path::new("../corpora/igc/second-kernel-not-legalised");
        let (mut case, igc) = (Saved::load(folder).unwrap().case, Igc::default());
        let other_kernels = (0..8).map(|seed| Case::portable(Default::default(), seed)).collect();
        case.source = Some(Case { source: None, other_kernels, ..case.clone() }.opencl_c());
        let checker = &Checker::new(&igc);
        let failure = checker.check(case.clone(), Purpose::Report).unwrap().failure.unwrap();
        let best = Finding::new(checker, &case, failure, Some(8)).unwrap();

        let mut reduction = Reduction { checker, best };
        reduction.reduce_in_batches().unwrap();
        let reduced = reduction.best.case;
        let [other] = &reduced.other_kernels[..] else { panic!("{reduced:?}") };
        assert!(other.kernel.instruction_count() < 30, "{}", other.kernel);
        assert!(reduced.opencl_c().text.contains("kernel void neighbour0("));
    }
}
