//! Sums that do not depend on how a campaign was split or how often it was stopped.

use std::collections::BTreeMap;
use std::path::PathBuf;

use genlab_ir::{BlockData, Kernel, Op, Terminator};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use crate::{Condition, Waste};

/// How many seeds an entry lists.
const LISTED_SEEDS: usize = 20;

/// What came of some programs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Tally {
    /// Programs checked.
    pub programs: u64,
    /// Their IR instructions, all together.
    pub instructions: u64,
    /// Programs that spilled a register.
    pub spilled: u64,
    /// The part of the programs that tested nothing.
    pub waste: Waste,
    /// One for each pass, in the compiler's order.
    pub passes: Vec<PassTally>,
    /// By topic, such as `operations`, how many programs had each feature.
    pub exercised: BTreeMap<String, BTreeMap<String, u64>>,
    /// One for each distinct failure, in the order of their seeds.
    pub findings: Vec<Entry>,
}

/// How many programs a pass has met.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PassTally {
    /// The pass.
    pub name: String,
    /// Programs that it ran on.
    pub checked: u64,
    /// Programs that it altered.
    pub changed: u64,
    /// Programs that it broke.
    pub failed: u64,
}

/// A distinct failure, by the first program that showed it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Entry {
    /// What failures have in common when they count as one.
    pub signature: String,
    /// How many programs failed so.
    pub programs: u64,
    /// The lowest seeds among them.
    pub seeds: Vec<u64>,
    /// The pass at fault.
    pub pass: String,
    /// How the failure shows, such as `wrong-result`.
    pub kind: String,
    /// The program's seed, if it was generated.
    pub seed: Option<u64>,
    /// The size of the saved program, in IR instructions.
    pub instructions: usize,
    /// The failure in a line.
    pub summary: String,
    /// The differing values, or the message.
    pub detail: String,
    /// The finding's folder. In a stored record, it is relative to the campaign's.
    pub folder: PathBuf,
    /// The state of that folder, as [`Self::review`] found it.
    #[serde(skip)]
    pub condition: Condition,
}

impl Tally {
    /// The mean size of the programs, in IR instructions.
    pub fn mean_instructions(&self) -> f64 {
        self.instructions as f64 / self.programs.max(1) as f64
    }

    /// Adds what came of other programs.
    pub fn add(&mut self, other: Self) {
        self.programs = self.programs.saturating_add(other.programs);
        self.instructions = self.instructions.saturating_add(other.instructions);
        self.spilled = self.spilled.saturating_add(other.spilled);
        self.waste.add(other.waste);
        for pass in other.passes {
            let sum = self.pass(&pass.name);
            sum.checked = sum.checked.saturating_add(pass.checked);
            sum.changed = sum.changed.saturating_add(pass.changed);
            sum.failed = sum.failed.saturating_add(pass.failed);
        }
        for (topic, features) in other.exercised {
            let sums = self.exercised.entry(topic).or_default();
            for (feature, programs) in features {
                let sum = sums.entry(feature).or_default();
                *sum = sum.saturating_add(programs);
            }
        }
        for entry in other.findings {
            match self.findings.iter_mut().find(|known| known.signature == entry.signature) {
                None => self.findings.push(entry),
                Some(known) => {
                    let programs = known.programs.saturating_add(entry.programs);
                    let mut seeds = [&known.seeds[..], &entry.seeds].concat();
                    seeds.sort_unstable();
                    seeds.truncate(LISTED_SEEDS);
                    if entry.seed < known.seed {
                        *known = entry;
                    }
                    (known.programs, known.seeds) = (programs, seeds);
                }
            }
        }
        self.findings.sort_by_key(|entry| entry.seed);
    }

    /// One program, with what it is made of.
    pub(crate) fn of(kernel: &Kernel) -> Self {
        let mut tally = Self {
            programs: 1,
            instructions: kernel.instruction_count() as u64,
            ..Self::default()
        };
        let blocks = kernel.blocks.values();
        let ops: FxHashSet<Op> =
            blocks.clone().flat_map(|block| &block.insts).map(|inst| inst.op).collect();
        tally.exercise(
            "operations",
            ops.into_iter().map(|op| match op {
                Op::Query(query, _) => query.name().into(),
                Op::Cast(cast, _) => cast.name().into(),
                op => op.to_string(),
            }),
        );
        tally.exercise(
            "operations",
            blocks.clone().filter_map(|block| match block.terminator {
                Terminator::Branch { .. } => Some("branch"),
                Terminator::Switch { .. } => Some("switch"),
                _ => None,
            }),
        );
        let types: FxHashSet<_> =
            blocks.flat_map(BlockData::definitions).map(|value| kernel.ty(value)).collect();
        tally.exercise(
            "types",
            types.into_iter().map(|ty| match ty.is_vector() {
                true => format!("{} vectors", ty.element().times(1)),
                false => ty.to_string(),
            }),
        );
        tally
    }

    /// Notes features of the one program that is counted here.
    pub(crate) fn exercise(
        &mut self,
        topic: &str,
        features: impl Iterator<Item = impl Into<String>>,
    ) {
        self.exercised
            .entry(topic.into())
            .or_default()
            .extend(features.map(|feature| (feature.into(), 1)));
    }

    pub(crate) fn pass(&mut self, name: &str) -> &mut PassTally {
        let position = self.passes.iter().position(|pass| pass.name == name).unwrap_or_else(|| {
            self.passes.push(PassTally { name: name.into(), ..PassTally::default() });
            self.passes.len() - 1
        });
        &mut self.passes[position]
    }
}
