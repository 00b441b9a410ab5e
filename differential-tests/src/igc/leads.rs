//! What the simulator can tell of why some code goes wrong, with no further call of the compiler.

use gen_sim::{Crosstalk, Executable, Memory};

use super::{Subject, Symptom};

/// Watching is slow, and code that goes wrong may never end.
const WATCHED_STEPS: u64 = 1 << 16;
/// Later ones mostly follow from the first.
const SHOWN: usize = 3;
/// Any but the usual one.
const OTHER_GARBAGE_SEED: u64 = 1;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Leads {
    pub crosstalk: Vec<Crosstalk>,
    /// Whether the symptom changes with what registers hold before they are written.
    pub reads_garbage: bool,
}

impl Leads {
    pub fn of(
        subject: &Subject,
        symptom: &Symptom,
        code: &Executable,
        memory: &mut Memory,
    ) -> Self {
        let launch = |memory: &mut Memory| subject.launch(symptom.input, memory).ok();
        let crosstalk = launch(memory).and_then(|mut launch| {
            launch.step_budget = launch.step_budget.min(WATCHED_STEPS);
            code.crosstalk(memory, &launch).ok()
        });
        let reads_garbage = symptom.place.is_some()
            && launch(memory).is_some_and(|mut launch| {
                launch.garbage_seed = Some(OTHER_GARBAGE_SEED);
                let outcome = subject.run(code, memory, &launch, symptom.input);
                outcome.err().is_none_or(|other| other.detail != symptom.detail)
            });
        Self { crosstalk: crosstalk.unwrap_or_default(), reads_garbage }
    }

    pub fn described(&self) -> impl Iterator<Item = String> {
        let garbage =
            self.reads_garbage.then(|| "the wrong values come from what nothing wrote".into());
        self.crosstalk.iter().take(SHOWN).map(Crosstalk::to_string).chain(garbage)
    }
}

#[cfg(test)]
mod tests {
    use gen_sim::Program;

    use super::*;
    use crate::Case;
    use crate::igc::{Igc, Kind, Switches};

    #[test]
    #[ignore = "needs ocloc"]
    fn code_that_gives_right_results_seldom_has_crosstalk() {
        let has_crosstalk = |seed| {
            let subject = Subject::new(Case::from_seed(seed)).unwrap();
            let exported = subject.exported();
            let zebin = Igc::new(Switches::drawn(seed)).compile(&exported).unwrap().ok()?;
            subject.simulate(&zebin, &exported.kernel).ok()?;
            let mut memory = Memory::new();
            let program = Program::load(zebin, &mut memory).unwrap();
            let code = program.executable(&exported.kernel).unwrap();
            let symptom = Symptom::new(Kind::WrongResult, String::new());
            Some(!Leads::of(&subject, &symptom, &code, &mut memory).crosstalk.is_empty())
        };
        let right: Vec<bool> = (0..32).filter_map(has_crosstalk).collect();
        let flagged = right.iter().filter(|&&has_crosstalk| has_crosstalk).count();
        assert!(right.len() > 25 && flagged <= 1, "{flagged} of {}", right.len());
    }
}
