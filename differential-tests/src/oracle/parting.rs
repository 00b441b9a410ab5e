//! Finds where a wrong run parts from a right one.
//!
//! Both ways of looking go back from the failure, and only through values that are wrong. So a value that
//! a compiler may rightly change, such as a dead one, is never taken for the first.
//!
//! | Way | Needs | Takes two steps for the same if |
//! |---|---|---|
//! | [`Parting::by_origin`] | The instruction of the right program that each of the wrong one was made from | One was made from the other, and they are of one work-item |
//! | [`Parting::by_shape`] | Nothing | They are the only operands that differ, of two steps that are the same |

use std::collections::BTreeSet;

use genlab_compiler::Spot;
use rustc_hash::{FxHashMap, FxHashSet};

use super::trace::{Step, Trace};

/// The most instructions that are named as having passed a wrong operand on.
const SHOWN_WRITERS: usize = 3;

/// The first wrong step.
#[derive(Clone, Debug)]
pub(crate) struct Parting {
    pub how: How,
    /// Its instruction, in the wrong program.
    pub spot: Spot,
    /// What stands for that in the right program.
    pub counterpart: Option<Spot>,
    work_item: [u64; 3],
    lane: Option<u32>,
    /// The branch that led there, or else what last wrote the operand that is wrong, and where that had it from.
    pub causes: Vec<(Spot, Cause)>,
}

#[derive(Clone, Debug)]
pub(crate) enum How {
    Gives {
        actual: u64,
        expected: u64,
    },
    /// Its value is right or unknown, so its address or its flag is not.
    Strays,
    Runs,
    Loops,
    Traps(String),
    DoesNotRun,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Cause {
    Branch,
    Wrote(Option<u64>),
    Compared(Option<u64>),
}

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

/// Code may hold a value of the IR extended, or in two halves.
fn gives(step: &Step, values: &[u64]) -> bool {
    let (Some(value), bits) = (step.value, step.bits.unwrap_or(u64::BITS)) else { return false };
    let has = |part: u64, bits: u32| values.iter().any(|it| (it ^ part) << (u64::BITS - bits) == 0);
    has(value, bits) || bits == u64::BITS && has(value, 32) && has(value >> 32, 32)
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

    /// What the branches of a work-item in the right run have gone by, up to some step.
    fn conditions(&self, work_item: [u64; 3], end: usize) -> impl Iterator<Item = usize> {
        let steps = self.right.steps[..end].iter();
        steps.filter(move |it| it.is_branch && it.work_item == work_item).flat_map(Step::inputs)
    }

    fn echo(&self, position: usize) -> Echo {
        let step = &self.right.steps[position];
        if step.is_skipped || self.origins.iter().all(|&(_, origin)| origin != step.spot) {
            return Echo::Unknown;
        }
        let mut others = self.of_wrong.like(step.spot, step);
        others
            .retain(|other| !self.wrong.steps[*other].is_skipped && !self.interim.contains(other));
        let Some(&last) = others.last() else { return Echo::Missing };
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
        let earlier = self.of_right.like(step.spot, step).partition_point(|&it| it < position);
        match others.get(earlier) {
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
            let is_alone = self.origins.iter().filter(|(_, other)| *other == origin).count() == 1;
            let mut others =
                self.of_right.like(origin, step).into_iter().map(|it| &self.right.steps[it]);
            is_alone && !step.is_skipped && !others.any(|it| !it.is_skipped && gives(it, &[value]))
        })
    }

    fn first(&self, (mut position, mut echo): (usize, Echo)) -> Option<Parting> {
        loop {
            let step = &self.right.steps[position];
            let conditions =
                self.conditions(step.work_item, if echo == Echo::Missing { position } else { 0 });
            match self.wrong_among(step.inputs().chain(conditions)) {
                Some(earlier) => (position, echo) = earlier,
                None if let Echo::Differs(other) = echo => {
                    let novel =
                        std::iter::successors(self.novel_input(other), |&it| self.novel_input(it));
                    if let Some(earliest) = novel.last() {
                        return Some(self.at_novel(earliest));
                    }
                    let origin = |spot| self.origin(spot);
                    return Some(Parting::at((self.right, position), (self.wrong, other), origin));
                }
                None => return self.missing(step),
            }
        }
    }

    fn at_novel(&self, position: usize) -> Parting {
        match self.counterpart(position) {
            Some(other) => {
                Parting::at((self.right, other), (self.wrong, position), |spot| self.origin(spot))
            }
            None => self.needless(&self.wrong.steps[position]),
        }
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

/// What gave a step its flag, or in IR a condition.
fn flags_of(trace: &Trace, step: &Step) -> Vec<(Spot, Cause)> {
    let inputs = step.inputs().map(|input| &trace.steps[input]);
    let flags = inputs.filter(|it| {
        it.bits.map_or(it.value.is_none() && matches!(it.spot, Spot::Code(_)), |bits| bits == 1)
    });
    flags.map(|it| (it.spot, Cause::Wrote(it.value))).take(1).collect()
}

/// Those of a way that are worth naming.
fn writers(trace: &Trace, way: Vec<usize>) -> Vec<(Spot, Cause)> {
    let steps = way.into_iter().map(|it| &trace.steps[it]).filter(|it| !it.is_skipped);
    let mut causes: Vec<_> = steps.map(|it| (it.spot, Cause::Wrote(it.value))).collect();
    causes.dedup_by_key(|(spot, _)| *spot);
    // The middle of a long way tells least.
    if causes.len() > SHOWN_WRITERS {
        causes.drain(1..=causes.len() - SHOWN_WRITERS);
    }
    causes
}

/// The way from a step back to the one that first gave its value, if it has only copied that.
fn before_copies(trace: &Trace, mut position: usize) -> Vec<usize> {
    let mut way = vec![position];
    loop {
        let Step { value, operands, .. } = &trace.steps[position];
        let is_copied = |&&it: &&usize| match (value, trace.steps[it].value) {
            (Some(value), Some(given)) => *value == given,
            _ => operands.len() == 1,
        };
        let Some(&source) = operands.iter().rfind(is_copied) else { return way };
        position = source;
        way.push(source);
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
                it.first((root, Echo::Differs(it.of_wrong.like(step.spot, step).pop()?)))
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

    /// For IR that has trapped: its last step, and the way of any undefined value to that.
    pub fn at_trap(wrong: &Trace) -> Option<Self> {
        let (trap @ &Step { spot, work_item, lane, .. }, why) =
            (wrong.steps.last()?, wrong.trap.as_ref()?);
        let way = trap.operands.last().map(|&input| before_copies(wrong, input));
        let (how, causes) = (How::Traps(why.clone()), writers(wrong, way.unwrap_or_default()));
        Some(Self { how, spot, counterpart: None, work_item, lane, causes })
    }

    /// For a run that does not end: its last branch, that one's condition, and what that compares.
    pub fn in_loop(wrong: &Trace) -> Option<Self> {
        let turn @ &Step { spot, work_item, lane, .. } =
            wrong.steps.iter().rfind(|it| it.is_branch)?;
        let conditions = turn.operands.iter().take(1).map(|&input| &wrong.steps[input]);
        let compared = conditions.clone().flat_map(Step::inputs).map(|input| &wrong.steps[input]);
        let causes = conditions.map(|it| (it.spot, Cause::Branch));
        let causes = causes.chain(compared.map(|it| (it.spot, Cause::Compared(it.value))));
        Some(Self {
            how: How::Loops,
            spot,
            counterpart: None,
            work_item,
            lane,
            causes: causes.take(SHOWN_WRITERS).collect(),
        })
    }

    /// `is_alike` says whether an instruction of the right program does what one of the wrong one does.
    pub fn by_shape(
        right: &Trace,
        wrong: &Trace,
        is_alike: impl Fn(Spot, Spot) -> bool,
    ) -> Option<Self> {
        let (mut good, mut bad) = (right.root?, wrong.root?);
        loop {
            let first =
                |trace: &Trace, position| before_copies(trace, position).pop().unwrap_or(position);
            (good, bad) = (first(right, good), first(wrong, bad));
            let unmatched = |(trace, position): (&Trace, usize), (other, its): (&Trace, usize)| {
                let given = |trace: &Trace, it: usize| trace.steps[first(trace, it)].value;
                let theirs: Vec<_> = other.steps[its].inputs().map(|it| given(other, it)).collect();
                let inputs = trace.steps[position].inputs();
                inputs.filter(|&it| !theirs.contains(&given(trace, it))).collect::<Vec<_>>()
            };
            let (goods, bads) =
                (unmatched((right, good), (wrong, bad)), unmatched((wrong, bad), (right, good)));
            match (&goods[..], &bads[..]) {
                (&[next_good], &[next_bad])
                    if is_alike(right.steps[good].spot, wrong.steps[bad].spot) =>
                {
                    (good, bad) = (next_good, next_bad);
                }
                _ => return Some(Self::at((right, good), (wrong, bad), |_| None)),
            }
        }
    }

    /// For two steps that should have been the same. `origin` is as far as it is known.
    fn at(
        (right, good): (&Trace, usize),
        (wrong, bad): (&Trace, usize),
        origin: impl Fn(Spot) -> Option<Spot>,
    ) -> Self {
        let (good, bad) = (&right.steps[good], &wrong.steps[bad]);
        let how = match (bad.value, good.value) {
            (Some(actual), Some(expected)) if !gives(good, &[actual]) => {
                How::Gives { actual, expected }
            }
            _ => How::Strays,
        };
        // An operand is wrong by its value, or else because it comes from another instruction than it did.
        let odd_among = |(goods, bads): (&Vec<usize>, &Vec<usize>)| {
            let sources = goods.iter().flat_map(|&input| before_copies(right, input));
            let sources: Vec<_> = sources.map(|input| &right.steps[input]).collect();
            let ways = || bads.iter().map(|&input| before_copies(wrong, input));
            let is_unknown = |way: &Vec<usize>| {
                let value = way.iter().find_map(|&it| wrong.steps[it].value);
                value.is_some_and(|value| !sources.iter().any(|source| gives(source, &[value])))
            };
            let is_foreign = |way: &Vec<usize>| {
                let made_from = way.last().and_then(|&it| origin(wrong.steps[it].spot));
                made_from.is_some_and(|spot| sources.iter().all(|source| source.spot != spot))
            };
            let mut way = ways().find(is_unknown).or_else(|| ways().find(is_foreign))?;
            // How a value that is meant for another came to be is beside the point.
            let is_another = |&it: &usize| {
                let made_from = origin(wrong.steps[it].spot).filter(|&spot| spot != good.spot);
                made_from.is_some_and(|spot| sources.iter().all(|source| source.spot != spot))
            };
            way.truncate(way.iter().position(is_another).map_or(usize::MAX, |first| first + 2));
            Some(way)
        };
        let mut way = odd_among((&good.operands, &bad.operands))
            .or_else(|| odd_among((&good.address, &bad.address)));
        // What only copies its one operand has it wrong, wherever it is from.
        if let (None, How::Gives { .. }, &[only]) = (&way, &how, &bad.operands[..]) {
            way = Some(before_copies(wrong, only))
                .filter(|_| wrong.steps[only].value.is_none_or(|it| Some(it) == bad.value));
        }
        let mut causes = writers(wrong, way.unwrap_or_default());
        if causes.is_empty() {
            causes = flags_of(wrong, bad);
        }
        let Step { spot, work_item, lane, .. } = *bad;
        Self {
            how,
            spot,
            counterpart: Some(good.spot),
            work_item,
            lane: lane.or(good.lane),
            causes,
        }
    }

    /// What each instruction of the wrong program that it names has done, starting with its own.
    pub fn marks(&self) -> Vec<(Spot, String)> {
        let Self { how, spot, work_item, lane, causes, .. } = self;
        let who =
            lane.map_or("the thread of work-item".into(), |lane| format!("lane {lane}, work-item"));
        let own = match how {
            How::Gives { actual, expected } => {
                format!(
                    "is the first to go wrong: it gives {actual:#x}, not {expected:#x}, in {who} {work_item:?}"
                )
            }
            How::Strays => format!("is the first to go wrong, in {who} {work_item:?}"),
            How::Runs => format!("runs in {who} {work_item:?}, and should not"),
            How::Traps(why) => format!("traps in {who} {work_item:?}: {why}"),
            How::Loops => format!("never lets {who} {work_item:?} leave its loop"),
            How::DoesNotRun => format!("does not run in {who} {work_item:?}, and should"),
        };
        let cause = |(position, &(spot, cause)): (usize, &(Spot, Cause))| match (cause, position) {
            (Cause::Branch, _) => (spot, "decides that".into()),
            (Cause::Compared(None), _) => (spot, "gives what that compares".into()),
            (Cause::Compared(Some(value)), _) => {
                (spot, format!("gives what that compares: {value:#x}"))
            }
            (Cause::Wrote(None), 0) => (spot, "last wrote what that reads".into()),
            (Cause::Wrote(Some(value)), 0) => {
                (spot, format!("last wrote what that reads: {value:#x}"))
            }
            (Cause::Wrote(_), _) => (spot, "is where that value comes from".into()),
        };
        [(*spot, own)].into_iter().chain(causes.iter().enumerate().map(cause)).collect()
    }
}
