//! Compares two runs step by step, where it is known what each instruction was made from.

use std::collections::BTreeSet;

use genlab_compiler::Spot;
use rustc_hash::{FxHashMap, FxHashSet};

use super::ways::{before_copies, flags_of, gives};
use super::{Cause, How, Parting};
use crate::oracle::trace::{Step, Trace};

/// What the wrong run has for a step of the right one.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Echo {
    Same,
    Differs(usize),
    Missing,
    /// Nothing can be compared, so its own operands stand for it.
    Unknown,
}

/// The steps of a run by the instruction of the right program, and by work-item unless they are for all.
struct Index(FxHashMap<Spot, FxHashMap<Option<[u64; 3]>, Vec<usize>>>);

impl Index {
    fn new(trace: &Trace, origin: impl Fn(Spot) -> Option<Spot>) -> Self {
        let mut index = Self(FxHashMap::default());
        for (position, step) in trace.steps.iter().enumerate() {
            let Some(origin) = origin(step.spot) else { continue };
            let owner = step.lane.map(|_| step.work_item);
            index.0.entry(origin).or_default().entry(owner).or_default().push(position);
        }
        index
    }

    /// Those that a step of the other run may stand for, in order.
    fn like(&self, origin: Spot, step: &Step) -> Vec<usize> {
        let all = self.0.get(&origin).into_iter().flatten();
        let own =
            all.filter(|(owner, _)| step.lane.and(**owner).is_none_or(|it| it == step.work_item));
        let mut positions: Vec<_> = own.flat_map(|(_, positions)| positions).copied().collect();
        positions.sort_unstable();
        positions
    }
}

struct Comparison<'t> {
    right: &'t Trace,
    wrong: &'t Trace,
    /// For each instruction of the wrong program, in order, that of the right one.
    origins: &'t [(Spot, Spot)],
    of_right: Index,
    of_wrong: Index,
    /// The steps of the wrong run that only serve others which were made from the same instruction.
    interim: FxHashSet<usize>,
}

impl Comparison<'_> {
    fn origin(&self, spot: Spot) -> Option<Spot> {
        self.origins.iter().find(|(own, _)| *own == spot).map(|&(_, origin)| origin)
    }

    /// Whether an instruction of the right program has become just one.
    fn is_alone(&self, origin: Spot) -> bool {
        self.origins.iter().filter(|(_, other)| *other == origin).count() == 1
    }

    /// What the branches of a work-item in the right run have gone by, up to some step.
    fn conditions(&self, work_item: [u64; 3], end: usize) -> impl Iterator<Item = usize> {
        let steps = self.right.steps[..end].iter();
        steps.filter(move |it| it.is_branch && it.work_item == work_item).flat_map(Step::inputs)
    }

    fn echo(&self, position: usize) -> Echo {
        let step = &self.right.steps[position];
        if self.origins.iter().all(|&(_, origin)| origin != step.spot) {
            return Echo::Unknown;
        }
        let mut others = self.of_wrong.like(step.spot, step);
        // Skipped steps are counted only if this is one, here and among the others.
        let earlier = || {
            let steps = self.of_right.like(step.spot, step).into_iter().filter(|&it| it < position);
            steps.filter(|&it| step.is_skipped || !self.right.steps[it].is_skipped).count()
        };
        if step.is_skipped {
            let overwrites = |&other: &usize| {
                let other = &self.wrong.steps[other];
                self.is_alone(step.spot) && !other.is_skipped && other.value != step.value
            };
            return others
                .get(earlier())
                .copied()
                .filter(overwrites)
                .map_or(Echo::Unknown, Echo::Differs);
        }
        others
            .retain(|other| !self.wrong.steps[*other].is_skipped && !self.interim.contains(other));
        let Some(&last) = others.last() else { return Echo::Missing };
        let is_opposite = |&other: &usize| {
            step.flag.is_some_and(|flag| self.wrong.steps[other].flag == Some(!flag))
        };
        if self.is_alone(step.spot) && others.iter().all(is_opposite) {
            return Echo::Differs(others.get(earlier()).copied().unwrap_or(last));
        }
        let values: Vec<_> = others.iter().filter_map(|&it| self.wrong.steps[it].value).collect();
        // Code may hold a condition in either sense.
        let is_condition = step.bits == Some(1) && self.wrong.steps[last].bits.is_none();
        if step.value.is_none() || values.is_empty() || is_condition {
            return Echo::Unknown;
        }
        if gives(step, &values) {
            return Echo::Same;
        }
        // Of the instructions that one has become, the last gives its result.
        others.retain(|&other| self.wrong.steps[other].spot == self.wrong.steps[last].spot);
        match others.get(earlier()) {
            Some(&other) => Echo::Differs(other),
            None if step.lane.is_some() && self.wrong.steps[last].lane.is_some() => Echo::Missing,
            None => Echo::Differs(last),
        }
    }

    /// The nearest of some steps of the right run, or of their inputs, that is not the same.
    fn wrong_among(&self, steps: impl IntoIterator<Item = usize>) -> Option<(usize, Echo)> {
        let (mut pending, mut missing) = (BTreeSet::from_iter(steps), None);
        while let Some(position) = pending.pop_last() {
            match self.echo(position) {
                Echo::Same => {}
                Echo::Unknown => pending.extend(self.right.steps[position].inputs()),
                Echo::Missing => missing = missing.or(Some((position, Echo::Missing))),
                differs => return Some((position, differs)),
            }
        }
        missing
    }

    /// An input of a step of the wrong run whose value its own instruction never gave in the right one. The lanes
    /// of an instruction for the whole thread cannot be told apart, so from the right side one may pass for another.
    fn novel_input(&self, position: usize) -> Option<usize> {
        self.wrong.steps[position].inputs().find(|&input| {
            let step = &self.wrong.steps[input];
            let (Some(value), Some(origin @ Spot::Code(_))) = (step.value, self.origin(step.spot))
            else {
                return false;
            };
            let mut others =
                self.of_right.like(origin, step).into_iter().map(|it| &self.right.steps[it]);
            self.is_alone(origin)
                && !step.is_skipped
                && !others.any(|it| !it.is_skipped && gives(it, &[value]))
        })
    }

    fn first(&self, (mut position, mut echo): (usize, Echo)) -> Option<Parting> {
        loop {
            let step = &self.right.steps[position];
            let conditions =
                self.conditions(step.work_item, if echo == Echo::Missing { position } else { 0 });
            match self.wrong_among(step.inputs().chain(conditions)) {
                Some(earlier) => (position, echo) = earlier,
                None if let (Echo::Differs(other), true) = (echo, step.is_skipped) => {
                    return Some(self.needless(&self.wrong.steps[other]));
                }
                None if let Echo::Differs(other) = echo => {
                    let novel =
                        std::iter::successors(self.novel_input(other), |&it| self.novel_input(it));
                    if let Some(earliest) = novel.last() {
                        return Some(self.at_novel(earliest));
                    }
                    return Some(self.at(position, other));
                }
                None => return self.missing(step),
            }
        }
    }

    fn at_novel(&self, position: usize) -> Parting {
        match self.counterpart(position) {
            Some(other) => self.at(other, position),
            None => self.needless(&self.wrong.steps[position]),
        }
    }

    /// For two steps that should have been the same.
    fn at(&self, good: usize, bad: usize) -> Parting {
        let origin = |spot| self.origin(spot);
        let mut parting = Parting::at((self.right, good), (self.wrong, bad), origin);
        parting.causes.extend(self.detour(bad).map(|spot| (spot, Cause::Misled)));
        parting.causes.extend(self.passed_over(good, bad).map(|spot| (spot, Cause::Passed)));
        parting
    }

    /// The branch before a step that has given an operand, if the work-item never ran that in the right run.
    fn detour(&self, bad: usize) -> Option<Spot> {
        let mut givers =
            self.wrong.steps[bad].inputs().flat_map(|it| before_copies(self.wrong, it));
        let is_needless = |&giver: &usize| {
            let step = &self.wrong.steps[giver];
            self.origin(step.spot).is_some_and(|origin| self.of_right.like(origin, step).is_empty())
        };
        let giver = givers.find(is_needless)?;
        let work_item = self.wrong.steps[giver].work_item;
        let turn =
            self.wrong.steps[..giver].iter().rfind(|it| it.is_branch && it.work_item == work_item);
        Some(turn?.spot)
    }

    /// What has become of an instruction that gave an operand in the right run, if the wrong one has
    /// nothing in its place.
    fn passed_over(&self, good: usize, bad: usize) -> Option<Spot> {
        let (good, bad) = (&self.right.steps[good], &self.wrong.steps[bad]);
        let givers = bad.inputs().filter_map(|it| self.origin(self.wrong.steps[it].spot));
        let givers: Vec<_> = givers.collect();
        let mut lost = good.inputs().map(|it| self.right.steps[it].spot);
        let lost = lost.find(|spot| !givers.contains(spot) && self.is_alone(*spot))?;
        let (spot, _) = self.origins.iter().find(|(_, origin)| *origin == lost)?;
        (bad.inputs().count() < good.inputs().count()).then_some(*spot)
    }

    /// The step of the right run that one of the wrong run stands for.
    fn counterpart(&self, position: usize) -> Option<usize> {
        let step = &self.wrong.steps[position];
        let mut others = self.of_right.like(self.origin(step.spot)?, step);
        others.retain(|&other| !self.right.steps[other].is_skipped);
        self.right.root.filter(|root| others.contains(root)).or(others.pop())
    }

    /// The branch that last decided whether a work-item runs an instruction of the wrong program.
    fn turn_before(&self, spot: Spot, work_item: [u64; 3], since: Option<usize>) -> Option<Spot> {
        let steps = self.wrong.steps[since.unwrap_or(0)..].iter();
        let mut turns =
            steps.filter(|it| it.is_branch && it.work_item == work_item).map(|it| it.spot);
        match since {
            Some(_) => turns.next_back(),
            None => turns.filter(|&turn| turn < spot).max(),
        }
    }

    fn missing(&self, step: &Step) -> Option<Parting> {
        let (spot, _) = *self.origins.iter().rfind(|(_, origin)| *origin == step.spot)?;
        let latest = self.of_wrong.like(step.spot, step).pop();
        let causes = match latest.map(|it| &self.wrong.steps[it]).filter(|it| it.is_skipped) {
            Some(skipped) => flags_of(self.wrong, skipped),
            None => Vec::from_iter(
                self.turn_before(spot, step.work_item, latest).map(|it| (it, Cause::Branch)),
            ),
        };
        let Step { work_item, lane, .. } = *step;
        Some(Parting {
            how: How::DoesNotRun,
            spot,
            counterpart: Some(step.spot),
            work_item,
            lane,
            causes,
        })
    }

    /// For a step of the wrong run that has a part in the failure.
    fn back_from(&self, position: usize) -> Option<Parting> {
        if let Some(other) = self.counterpart(position) {
            return self.first((other, Echo::Differs(position)));
        }
        let step = &self.wrong.steps[position];
        match self.wrong_among(self.conditions(step.work_item, self.right.steps.len())) {
            Some(found @ (_, Echo::Differs(_))) => self.first(found),
            _ => Some(self.needless(step)),
        }
    }

    /// For a step that the right run has not taken.
    fn needless(&self, step @ &Step { spot, work_item, lane, .. }: &Step) -> Parting {
        let mut causes = flags_of(self.wrong, step);
        if causes.is_empty() {
            causes.extend(self.turn_before(spot, work_item, None).map(|it| (it, Cause::Branch)));
        }
        Parting { how: How::Runs, spot, counterpart: self.origin(spot), work_item, lane, causes }
    }
}

impl Parting {
    /// `origins` has, for the instructions of the wrong program in order, those that they were made from.
    pub fn by_origin(right: &Trace, wrong: &Trace, origins: &[(Spot, Spot)]) -> Option<Self> {
        let made_from: FxHashMap<_, _> = origins.iter().copied().collect();
        let of_wrong = Index::new(wrong, |spot| made_from.get(&spot).copied());
        let (mut interim, mut results) = (FxHashSet::default(), FxHashSet::default());
        for (step, input) in
            wrong.steps.iter().flat_map(|step| step.inputs().map(move |it| (step, it)))
        {
            let given = &wrong.steps[input];
            let is_own =
                given.spot != step.spot && made_from.get(&given.spot) == made_from.get(&step.spot);
            if is_own && step.value.is_some() { &mut interim } else { &mut results }.insert(input);
        }
        interim.retain(|step| !results.contains(step));
        let it = Comparison {
            right,
            wrong,
            origins,
            of_right: Index::new(right, Some),
            of_wrong,
            interim,
        };
        let root = right.root.map(|root| (root, it.echo(root)));
        match (wrong.root, root) {
            (Some(_), Some(found @ (_, Echo::Missing))) => it.first(found),
            (Some(root), _) => it.back_from(root),
            (None, Some(found @ (_, Echo::Missing | Echo::Differs(_)))) => it.first(found),
            // It was stored elsewhere.
            (None, Some((root, _))) => {
                let step = &right.steps[root];
                let mut stores = it.of_wrong.like(step.spot, step).into_iter();
                it.first((root, Echo::Differs(stores.rfind(|&it| !wrong.steps[it].is_skipped)?)))
            }
            // It does not end, so some branch has gone astray.
            (None, None) => {
                let mut seen = FxHashSet::default();
                let turns = right
                    .steps
                    .iter()
                    .filter(|it| it.is_branch && seen.insert((it.spot, it.work_item)));
                let mut wrongs = turns.filter_map(|turn| it.wrong_among(turn.inputs()));
                it.first(wrongs.find(|(_, echo)| *echo != Echo::Missing)?)
            }
        }
    }
}
