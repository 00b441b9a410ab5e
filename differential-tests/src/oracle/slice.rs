//! Follows a wrong value, or a fault, back through the instructions that made it.

use std::collections::{BTreeMap, BTreeSet};

use gen_isa::Label;
use genlab_compiler::Spot;

use super::failure::Evidence;
use super::hints::OTHER_GARBAGE_SEED;
use super::trace::{Step, Trace};
use super::{Loaded, Oracle, Parting, Store};

/// The part of one run that has a say in a failure.
#[derive(Debug, Default)]
pub(crate) struct Slice {
    /// The instructions that the value comes through, each with what it gave, in order.
    pub data: BTreeMap<Label, Vec<u64>>,
    /// Those that decide where it goes, where its parts come from, and the work-item's path.
    pub steering: BTreeSet<Label>,
    /// The first whose values change with what registers hold at the start.
    pub unwritten: BTreeSet<Label>,
    /// Where it parts from right code.
    pub parting: Option<Parting>,
}

impl Trace {
    /// The positions of some steps, and of all that they lead to.
    fn closure<I: Iterator<Item = usize>>(
        &self,
        roots: impl IntoIterator<Item = usize>,
        inputs: impl Fn(Step) -> I,
    ) -> BTreeSet<usize> {
        let (mut found, mut pending) = (BTreeSet::new(), Vec::from_iter(roots));
        while let Some(step) = pending.pop() {
            if found.insert(step) {
                pending.extend(inputs(self.steps[step].clone()));
            }
        }
        found
    }

    /// Goes back from the root while values are odd, or are only copied, and gives the first odd ones.
    fn first_odd(&self, is_odd: impl Fn(usize) -> bool) -> BTreeSet<Label> {
        let carriers = |Step { operands, value, .. }| {
            operands.into_iter().filter(move |&input| {
                let given = self.steps[input].value;
                given.is_none() || given == value
            })
        };
        let way = self.closure(self.root, |step| {
            let odd = step.operands.clone().into_iter().filter(|&input| is_odd(input));
            odd.chain(carriers(step))
        });
        let (mut first, mut after_odd) = (BTreeSet::new(), BTreeSet::new());
        for position in way {
            let step = &self.steps[position];
            let has_odd_input = step.operands.iter().any(|input| after_odd.contains(input));
            first.extend((is_odd(position) && !has_odd_input).then_some(step.label()));
            after_odd.extend((is_odd(position) || has_odd_input).then_some(position));
        }
        first
    }
}

impl Oracle<'_> {
    /// That of a failure of `wrong` on the first input. `right` is code without the failure.
    pub fn slice(
        &self,
        evidence: &Evidence,
        wrong: &mut Loaded,
        right: Option<&mut Loaded>,
    ) -> Slice {
        let Some(run) = self.trace_code(evidence, wrong) else { return Slice::default() };
        let (mut slice, steps) = (Slice::default(), &run.steps);
        let data = run.closure(run.root, |step| step.operands.into_iter());
        for step in data.iter().map(|&position| &steps[position]) {
            slice.data.entry(step.label()).or_default().extend(step.value);
        }

        // The work-item that should have stored the value may never have got there.
        let store = evidence
            .wrong_byte
            .and_then(|byte| Store::last_to(self.case, &self.case.arguments, byte));
        let items = [
            store.map(|store| store.work_item.map(u64::from)),
            run.root.map(|root| steps[root].work_item),
        ];
        let branches = (0..steps.len())
            .filter(|&at| steps[at].is_branch && items.contains(&Some(steps[at].work_item)));
        let roots = run.root.into_iter().chain(branches);
        let all = run.closure(roots, |step| step.operands.into_iter().chain(step.address));
        slice.steering = all.difference(&data).map(|&position| steps[position].label()).collect();

        if let Some(other) = self.trace_with(evidence, wrong, OTHER_GARBAGE_SEED) {
            let pairs = steps.iter().zip(&other.steps);
            let in_step = pairs.take_while(|(one, other)| one.spot == other.spot).count();
            slice.unwritten =
                run.first_odd(|at| at < in_step && steps[at].value != other.steps[at].value);
        }
        slice.parting = right.filter(|_| evidence.wrong_byte.is_some()).and_then(|right| {
            let good = self.trace_code(evidence, right)?;
            let opcode = |code: &Loaded, spot| match spot {
                Spot::Code(label) => Some(code.executable.instructions()[label.0 as usize].opcode),
                _ => None,
            };
            Parting::by_shape(&good, &run, |good, bad| opcode(right, good) == opcode(wrong, bad))
        });
        slice
    }
}
