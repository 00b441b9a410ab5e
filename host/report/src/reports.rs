//! All the faults of a run: the source's and the machine code's, each mistake once.

use serde::{Deserialize, Serialize};

use crate::report::Report;
use crate::suppressions::Suppressions;

/// The faults of a run, with repeats folded. Scripts read them as JSON, so a key is never renamed or removed.
#[derive(Clone, Debug, Serialize)]
pub struct Reports {
    version: u32,
    /// In the order in which each first happened.
    pub faults: Vec<Report>,
    /// Those that were accepted, by the entry that accepts them.
    pub suppressed: Vec<Suppressed>,
    /// The sanitized kernels that had only their machine code checked.
    pub unchecked: Vec<Unchecked>,
}

/// The faults that one suppression has accepted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Suppressed {
    /// The suppression, as it is written.
    pub entry: String,
    /// How many there were.
    pub count: u64,
}

/// A kernel whose source was not checked.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unchecked {
    /// Its name.
    pub kernel: String,
    /// Why not.
    pub reason: String,
}

/// A fault of the machine code.
pub struct OfCode {
    /// Its report.
    pub report: Report,
    /// Whether the source would have shown it too, if it were the source's own.
    pub is_covered: bool,
}

impl Default for Reports {
    fn default() -> Self {
        Self { version: 1, faults: Vec::new(), suppressed: Vec::new(), unchecked: Vec::new() }
    }
}

impl Reports {
    /// What the machine code and the source of one launch have shown.
    ///
    /// Where both show a mistake, the machine code's report stands, since it has the instruction too.
    /// What only the code shows, although the source would have, follows from a mistake that only the
    /// source shows. It is left out until that one is mended or suppressed.
    pub fn of_both(
        mut code: Vec<OfCode>,
        source: impl IntoIterator<Item = Report>,
        suppressions: &Suppressions,
    ) -> Self {
        let mut unechoed = Vec::new();
        for mistake in source {
            let echoes = code.iter_mut().filter(|it| it.report.echoes(&mistake));
            let count = echoes
                .map(|echo| {
                    echo.report.learn_from(&mistake);
                    echo.is_covered = false;
                })
                .count();
            unechoed.extend((count == 0).then_some(mistake));
        }
        let has_cause = unechoed.iter().any(|report| suppressions.accepting(report).is_none());
        code.retain(|it| !(has_cause && it.is_covered && it.report.suppression.is_some()));

        let mut reports = Self::default();
        reports.extend(code.into_iter().map(|it| it.report).chain(unechoed));
        for report in std::mem::take(&mut reports.faults) {
            match suppressions.accepting(&report) {
                Some(entry) => reports.count_suppressed(entry, report.count),
                None => reports.faults.push(report),
            }
        }
        reports
    }

    /// Adds a report, or counts it with one that it repeats. It is true if the report is new.
    pub fn add(&mut self, report: Report) -> bool {
        if self.explain(&report) {
            return false;
        }
        self.faults.retain(|known| !known.follows_from(&report));
        let known = self.faults.iter_mut().find(|known| known.is_repeated_by(&report));
        let is_new = known.map(|known| known.count += report.count).is_none();
        self.faults.extend(is_new.then_some(report));
        is_new
    }

    /// Whether a report says nothing more. A read that comes too early finds nothing there, and the race
    /// is the whole of that mistake.
    pub fn explain(&self, report: &Report) -> bool {
        self.faults.iter().any(|known| report.follows_from(known))
    }

    /// Adds faults that an entry has accepted.
    pub fn count_suppressed(&mut self, entry: &str, count: u64) {
        match self.suppressed.iter_mut().find(|known| known.entry == entry) {
            Some(known) => known.count += count,
            None => self.suppressed.push(Suppressed { entry: entry.into(), count }),
        }
    }

    /// Adds a kernel whose source was not checked. It is true if that is new.
    pub fn add_unchecked(&mut self, unchecked: Unchecked) -> bool {
        let is_new = !self.unchecked.contains(&unchecked);
        self.unchecked.extend(is_new.then_some(unchecked));
        is_new
    }
}

impl Extend<Report> for Reports {
    fn extend<I: IntoIterator<Item = Report>>(&mut self, reports: I) {
        reports.into_iter().for_each(|report| _ = self.add(report));
    }
}
