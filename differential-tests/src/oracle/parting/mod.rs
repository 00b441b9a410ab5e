//! Finds where a wrong run parts from a right one.
//!
//! Both ways of looking go back from the failure, and only through values that are wrong. So a value that
//! a compiler may rightly change, such as a dead one, is never taken for the first.
//!
//! | Way | Needs | Takes two steps for the same if |
//! |---|---|---|
//! | [`Parting::by_origin`] | The instruction of the right program that each of the wrong one was made from | One was made from the other, and they are of one work-item |
//! | [`Parting::by_shape`] | Nothing | They are the only operands that differ, of two steps that are the same |

mod origin;
mod ways;

use genlab_compiler::Spot;

use super::trace::{Step, Trace};
use ways::{before_copies, flags_of, giver, gives, grounds_of, writers};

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
    /// It sets its flag so, and should not.
    Decides(bool),
    /// Its value is right or unknown, so its address or its flag is not.
    Strays,
    Prints {
        actual: u32,
        expected: u32,
    },
    Runs,
    Loops,
    Traps(String),
    DoesNotRun,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Cause {
    Branch,
    /// It is the condition of the last branch.
    Admitted,
    /// It has led to a cause that the right run has not run.
    Misled,
    /// What it was made from gave an operand in the right run.
    Passed,
    Wrote(Option<u64>),
    Compared(Option<u64>),
}

impl Parting {
    /// For IR that has trapped: its last step, the way of any undefined value to that, and what let
    /// the work-item get there.
    pub fn at_trap(wrong: &Trace) -> Option<Self> {
        let (trap, why) = (wrong.steps.last()?, wrong.trap.as_ref()?);
        let way = trap.operands.last().map(|&input| before_copies(wrong, input));
        let mut causes = writers(wrong, way.unwrap_or_default());
        let turn = wrong.steps.iter().rfind(|it| it.is_branch && it.work_item == trap.work_item);
        let condition = turn.and_then(|turn| grounds_of(wrong, turn).next());
        causes.extend(condition.map(|(spot, _)| (spot, Cause::Admitted)));
        Some(Self::of(trap, How::Traps(why.clone()), causes))
    }

    /// For a run that does not end: its last branch, and that one's grounds.
    pub fn in_loop(wrong: &Trace) -> Option<Self> {
        let turn = wrong.steps.iter().rfind(|it| it.is_branch)?;
        Some(Self::of(turn, How::Loops, grounds_of(wrong, turn).collect()))
    }

    /// For IR that prints other text: what gave the first dword that differs in the records.
    pub fn in_print(right: &Trace, wrong: &Trace) -> Option<Self> {
        // The first dword only counts the others.
        let mut dwords = right.printed.iter().zip(&wrong.printed).skip(1);
        let (&(expected, _), &(actual, store)) = dwords.find(|(one, other)| one.0 != other.0)?;
        let how = How::Prints { actual, expected };
        let causes = writers(wrong, before_copies(wrong, store?).split_off(1));
        Some(Self::of(&wrong.steps[store?], how, causes))
    }

    fn of(
        &Step { spot, work_item, lane, .. }: &Step,
        how: How,
        causes: Vec<(Spot, Cause)>,
    ) -> Self {
        Self { how, spot, counterpart: None, work_item, lane, causes }
    }

    /// `is_alike` says whether an instruction of the right program does what one of the wrong one does.
    pub fn by_shape(
        right: &Trace,
        wrong: &Trace,
        is_alike: impl Fn(Spot, Spot) -> bool,
    ) -> Option<Self> {
        let (mut good, mut bad) = (right.root?, wrong.root?);
        loop {
            (good, bad) = (giver(right, good), giver(wrong, bad));
            let unmatched = |(trace, position): (&Trace, usize), (other, its): (&Trace, usize)| {
                let given = |trace: &Trace, it: usize| trace.steps[giver(trace, it)].value;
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
            _ => match bad.flag {
                Some(flag) if good.flag == Some(!flag) => How::Decides(flag),
                _ => How::Strays,
            },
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
            How::Decides(flag) => {
                let does = if *flag { "sets" } else { "clears" };
                format!(
                    "is the first to go wrong: it {does} its flag in {who} {work_item:?}, and should not"
                )
            }
            How::Strays => format!("is the first to go wrong, in {who} {work_item:?}"),
            How::Prints { actual, expected } => {
                format!(
                    "is the first to go wrong: it prints {actual:#x}, not {expected:#x}, in {who} {work_item:?}"
                )
            }
            How::Runs => format!("runs in {who} {work_item:?}, and should not"),
            How::Traps(why) => format!("traps in {who} {work_item:?}: {why}"),
            How::Loops => format!("never lets {who} {work_item:?} leave its loop"),
            How::DoesNotRun => format!("does not run in {who} {work_item:?}, and should"),
        };
        let cause = |(position, &(spot, cause)): (usize, &(Spot, Cause))| match (cause, position) {
            (Cause::Branch, _) => (spot, "decides that".into()),
            (Cause::Admitted, _) => (spot, "let the work-item get there".into()),
            (Cause::Misled, _) => {
                (spot, "leads there, where the work-item did not go before".into())
            }
            (Cause::Passed, _) => (spot, "gave what that reads, and no longer does".into()),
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
