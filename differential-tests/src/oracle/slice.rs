//! Follows a wrong value, or a fault, back through the instructions that made it.

use std::collections::{BTreeMap, BTreeSet};

use gen_isa::Label;
use gen_sim::{Argument, Event};

use super::failure::Evidence;
use super::hints::{OTHER_GARBAGE_SEED, WATCHED_STEPS};
use super::{GARBAGE_SEED, Loaded, Oracle, Store};

/// The part of one run that has a say in a failure.
#[derive(Debug, Default)]
pub(crate) struct Slice {
    /// The instructions that the value comes through, each with what it gave, in order.
    pub data: BTreeMap<Label, Vec<u64>>,
    /// Those that decide where it goes, where its parts come from, and the work-item's path.
    pub steering: BTreeSet<Label>,
    /// The first whose values change with what registers hold at the start.
    pub unwritten: BTreeSet<Label>,
    /// The first to give a value that right code has nowhere on its way.
    pub astray: BTreeSet<Label>,
}

struct Run {
    events: Vec<Event>,
    /// The last store to the wrong byte, or what the instruction that faults would have done.
    root: Option<usize>,
}

impl Run {
    /// The positions of some events, and of all that they lead to.
    fn closure<I: Iterator<Item = usize>>(
        &self,
        roots: impl IntoIterator<Item = usize>,
        inputs: impl Fn(Event) -> I,
    ) -> BTreeSet<usize> {
        let (mut found, mut pending) = (BTreeSet::new(), Vec::from_iter(roots));
        while let Some(event) = pending.pop() {
            if found.insert(event) {
                pending.extend(inputs(self.events[event].clone()));
            }
        }
        found
    }

    fn data(&self) -> BTreeSet<usize> {
        self.closure(self.root, |event| event.operands.into_iter())
    }

    fn with_addresses(&self, roots: impl IntoIterator<Item = usize>) -> BTreeSet<usize> {
        self.closure(roots, |event| event.operands.into_iter().chain(event.address))
    }

    /// Goes back from the root while values are odd, or are only copied, and gives the first odd ones.
    fn first_odd(&self, is_odd: impl Fn(usize) -> bool) -> BTreeSet<Label> {
        let carriers = |Event { operands, value, .. }| {
            operands.into_iter().filter(move |&input| {
                let given = self.events[input].value;
                given.is_none() || given == value
            })
        };
        let way = self.closure(self.root, |event| {
            let odd = event.operands.clone().into_iter().filter(|&input| is_odd(input));
            odd.chain(carriers(event))
        });
        let (mut first, mut after_odd) = (BTreeSet::new(), BTreeSet::new());
        for position in way {
            let event = &self.events[position];
            let has_odd_input = event.operands.iter().any(|input| after_odd.contains(input));
            first.extend((is_odd(position) && !has_odd_input).then_some(event.label));
            after_odd.extend((is_odd(position) || has_odd_input).then_some(position));
        }
        first
    }
}

/// Other code may hold a value in a narrower type, or in two halves.
fn parts(value: u64) -> [u64; 5] {
    [value, value >> 32, value & 0xffff_ffff, value & 0xffff, value & 0xff]
}

impl Oracle<'_> {
    /// That of a failure of `wrong` on the first input. `right` is code without the failure.
    pub fn slice(
        &self,
        evidence: &Evidence,
        wrong: &mut Loaded,
        right: Option<&mut Loaded>,
    ) -> Slice {
        let Some(run) = self.record(evidence, wrong, GARBAGE_SEED) else { return Slice::default() };
        let (mut slice, data) = (Slice::default(), run.data());
        for &position in &data {
            let Event { label, value, .. } = run.events[position];
            slice.data.entry(label).or_default().extend(value);
        }

        // The work-item that should have stored the value may never have got there.
        let store = evidence
            .wrong_byte
            .and_then(|byte| Store::last_to(self.case, &self.case.arguments, byte));
        let items = [
            store.map(|store| store.work_item.map(u64::from)),
            run.root.map(|root| run.events[root].work_item),
        ];
        let branches = (0..run.events.len()).filter(|&position| {
            run.events[position].is_branch && items.contains(&Some(run.events[position].work_item))
        });
        let all = run.with_addresses(run.root.into_iter().chain(branches));
        slice.steering =
            all.difference(&data).map(|&position| run.events[position].label).collect();

        if let Some(other) = self.record(evidence, wrong, OTHER_GARBAGE_SEED) {
            let pairs = || run.events.iter().zip(&other.events);
            let in_step = pairs().take_while(|(one, other)| one.label == other.label).count();
            slice.unwritten =
                run.first_odd(|at| at < in_step && run.events[at].value != other.events[at].value);
        }
        let right = right.filter(|_| evidence.wrong_byte.is_some());
        if let Some(right) = right.and_then(|right| self.record(evidence, right, GARBAGE_SEED)) {
            let values = right
                .with_addresses(right.root)
                .into_iter()
                .filter_map(|at| right.events[at].value);
            let known: BTreeSet<_> = values.flat_map(parts).collect();
            let wrong = run.root.and_then(|root| run.events[root].value);
            let is_odd = |value| Some(value) == wrong || !known.contains(&value);
            slice.astray = run.first_odd(|at| run.events[at].value.is_some_and(is_odd));
        }
        slice
    }

    fn record(&self, evidence: &Evidence, code: &mut Loaded, garbage_seed: u64) -> Option<Run> {
        let mut launch = self.bind(&self.references[0], &mut code.memory, garbage_seed).ok()?;
        launch.step_budget = launch.step_budget.min(WATCHED_STEPS);
        let dependences = code.executable.dependences(&mut code.memory, &launch).ok()?;
        let root = match (evidence.wrong_byte, evidence.faulting) {
            (Some((position, byte)), _) => match launch.arguments[position] {
                Argument::Buffer(buffer) => dependences.last_write(buffer, byte),
                _ => None,
            },
            (None, Some(faulting)) => dependences
                .events
                .iter()
                .rposition(|event| (event.label, event.work_item) == faulting),
            (None, None) => None,
        };
        Some(Run { events: dependences.events, root })
    }
}
