//! Running a dispatch again if the sanitizer must take a second look.
//!
//! A load races only if its value is used, and following every load to its use would cost several
//! times what the sanitizer does. So the first attempt takes all loads as used. If one of them races,
//! the launch is undone, and the next attempt *holds* the loads of that instruction until they are
//! used. One that they had hidden may then race, so the next holds them all.
//!
//! Most loads are of buffers that nothing writes, and those need no history. If a buffer that was taken
//! for one is written after all, the launch is undone too, and every later attempt records all loads.

use gen_isa::Label;

use crate::eu::Bindings;
use crate::outcome::GroupError;
use crate::{DeviceCode, Dispatch, FaultKind, Memory, Operation, RunError, Statistics};

impl DeviceCode {
    /// The outcome of a launch, which `attempt` runs from its start to its end. `figures` gives the
    /// statistics and the cycles in that.
    pub(crate) fn attempt<T>(
        &self,
        dispatch: &Dispatch,
        memory: &mut Memory,
        figures: fn(&T) -> (Statistics, Option<u64>),
        attempt: impl Fn(&Bindings) -> Result<T, GroupError>,
    ) -> Result<T, RunError> {
        let (mut held_loads, mut skips_reads) = (Vec::new(), true);
        loop {
            let mut bindings = Bindings::new(&self.instructions, dispatch, memory)?;
            (bindings.held_loads, bindings.skips_reads) = (held_loads, skips_reads);
            let attempted = attempt(&bindings);
            let measured = attempted.as_ref().ok().map(figures);
            let mut outcome = bindings.conclude(attempted);
            if let (Err(RunError::Faults(found)), Some((statistics, cycles))) =
                (&mut outcome, measured)
            {
                (found.statistics, found.cycles) = (Some(statistics), cycles);
            }
            let Bindings { held_loads: held, journal, has_skipped_too_much, .. } = bindings;
            let journal = journal.into_inner().expect("no worker panics");
            if has_skipped_too_much.into_inner() {
                memory.undo_launch(journal);
                (held_loads, skips_reads) = (held, false);
                continue;
            }
            let mut racing = racing_loads(&outcome);
            racing.retain(|label| held.get(label.0 as usize) != Some(&true));
            if racing.is_empty() {
                memory.overwritten = journal;
                return outcome;
            }
            memory.undo_launch(journal);
            held_loads = vec![!held.is_empty(); self.instructions().len()];
            racing.into_iter().for_each(|label| held_loads[label.0 as usize] = true);
        }
    }
}

/// None for a launch that never ends: it takes too long, and that fault comes first.
fn racing_loads<T>(outcome: &Result<T, RunError>) -> Vec<Label> {
    let Err(RunError::Faults(found)) = outcome else { return Vec::new() };
    let mut loads = Vec::new();
    for fault in found.faults.iter().map(|fault| &fault.first) {
        match &fault.kind {
            FaultKind::StepBudget(_) => return Vec::new(),
            FaultKind::Race(race) if race.access.operation == Operation::Read => {
                loads.push(fault.site.label);
            }
            FaultKind::Race(race) if race.other_operation == Operation::Read => {
                loads.push(race.other.site.label);
            }
            _ => {}
        }
    }
    loads
}
