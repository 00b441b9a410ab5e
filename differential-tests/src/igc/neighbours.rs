//! Reduces the other kernels of a file, where a failure needs them: a pass that keeps state from one
//! kernel to the next may spoil only the second. In an export each kernel is a paragraph.

use genlab_ir::OpenClSource;

use super::compile::Manner;
use super::target::batch_of;
use super::{Finding, Igc, IgcError};
use crate::peers::Exported;
use crate::reduce::shrinking_runs;
use crate::{Case, reduce};

const KERNEL: &str = "kernel void ";

/// The name of the kernel in a paragraph.
fn name_in(paragraph: &str) -> Option<&str> {
    Some(paragraph.split_once(KERNEL)?.1.split_once('(')?.0)
}

fn paragraphs(program: &Exported) -> impl Iterator<Item = &str> {
    program.source.trim_end().split("\n\n")
}

fn neighbours_in(program: &Exported) -> impl Iterator<Item = &str> {
    paragraphs(program).filter(|text| name_in(text).is_some_and(|name| name != program.kernel))
}

fn is_export_of(paragraph: &str, case: &Case) -> bool {
    let mut source = OpenClSource::default();
    source.add(name_in(paragraph).unwrap_or_default(), &case.kernel);
    source.to_string().trim_end().ends_with(paragraph)
}

impl Finding {
    /// Removes the other kernels of its text that it can fail without.
    pub(super) fn drop_neighbours(&mut self, igc: &Igc) -> Result<(), IgcError> {
        let program = self.subject.exported();
        let mut kept: Vec<_> = paragraphs(&program).collect();
        for run in shrinking_runs(&neighbours_in(&program).collect::<Vec<_>>()) {
            let fewer: Vec<_> = kept.iter().copied().filter(|text| !run.contains(text)).collect();
            let mut subject = self.subject.clone();
            subject.original =
                Some(Exported { source: fewer.join("\n\n") + "\n", ..program.clone() });
            if fewer.len() < kept.len() && self.adopt(igc, subject, self.switches.clone())? {
                kept = fewer;
            }
        }
        Ok(())
    }

    /// Exchanges its text for IR, with neighbours from the seeds of its batch, if it then still fails.
    pub(super) fn regenerate_neighbours(&mut self, igc: &Igc) -> Result<bool, IgcError> {
        let batch: Vec<_> = self.seed.into_iter().flat_map(batch_of).map(Case::from_seed).collect();
        let program = self.subject.exported();
        let case_of = |text| batch.iter().find(|case| is_export_of(text, case)).cloned();
        let mut subject = self.subject.clone();
        subject.original = None;
        subject.neighbours = neighbours_in(&program).filter_map(case_of).collect();
        Ok(!subject.neighbours.is_empty() && self.adopt(igc, subject, self.switches.clone())?)
    }

    /// Shrinks each neighbour's IR. A neighbour is never run, so only its kernel counts.
    pub(super) fn shrink_neighbours(&mut self, igc: &Igc) -> Result<(), IgcError> {
        let (quick, mut hasty) = (igc.with(Manner::showing(self.symptom.kind)), self.clone());
        for (position, neighbour) in self.subject.neighbours.iter().enumerate() {
            let mut failure = None;
            reduce(neighbour, 1, |candidates| {
                let mut subject = hasty.subject.clone();
                subject.neighbours[position] = candidates[0].clone();
                if failure.is_some() || subject.exported() == hasty.subject.exported() {
                    return None;
                }
                let fails = hasty.adopt(&quick, subject, self.switches.clone());
                fails.map_err(|error| failure = Some(error)).ok()?.then_some(0)
            });
            failure.map_or(Ok(()), Err)?;
        }
        self.adopt(igc, hasty.subject, hasty.switches).map(drop)
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;

    #[test]
    #[ignore = "needs ocloc"]
    fn a_generated_neighbour_is_reduced_too() {
        let folder = "../corpora/igc/second-kernel-not-legalised";
        let mut finding = Finding::load(Path::new(folder)).unwrap();
        let subject = &mut finding.subject;
        (subject.original, subject.neighbours) = (None, (0..8).map(Case::from_seed).collect());
        subject.original = Some(subject.exported());
        subject.neighbours.clear();
        finding.seed = Some(8);

        let reduced = finding.reduced(&Igc::new(finding.switches.clone())).unwrap();
        let [neighbour] = &reduced.subject.neighbours[..] else { panic!("{reduced:?}") };
        assert!(neighbour.kernel.instruction_count() < 30, "{}", neighbour.kernel);
        assert!(reduced.subject.exported().source.contains("kernel void neighbour0("));
    }
}
