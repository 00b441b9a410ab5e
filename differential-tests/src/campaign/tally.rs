//! Sums that do not depend on how a campaign was split or how often it was stopped.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use gen_isa::Isa;
use genlab_ir::{Kernel, Op, SubGroup, Terminator};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::essence::essence;
use crate::case::device;
use crate::compilers::Mark;
use crate::finding::{Blame, Finding, Review, UNREDUCED, review};
use crate::oracle::Waste;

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
pub struct Entry {
    /// What failures have in common when they count as one.
    pub signature: String,
    /// What the program was compiled for.
    #[serde(default, rename = "device", with = "device")]
    pub isa: Isa,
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
    pub state: FolderState,
    /// The pass within a compiler that is checked as a whole, as that folder has it.
    #[serde(skip)]
    pub blame: Option<Blame>,
    /// The lines of its listings that show what went wrong, as that folder has them.
    #[serde(skip)]
    pub marks: Vec<Mark>,
    /// What its message says of the cause.
    #[serde(skip)]
    pub(super) cause: Option<String>,
    /// What is left of the program, if it is reduced.
    #[serde(skip)]
    pub(super) essence: Option<BTreeSet<String>>,
}

/// What has become of a finding's folder since a campaign listed it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum FolderState {
    /// It is as genlab last wrote it.
    #[default]
    Saved,
    /// Its program or launch file has changed since the failure was seen.
    Edited,
    /// It cannot be read.
    Damaged,
    /// It is not there.
    Missing,
}

impl Entry {
    /// For one program, which has no folder yet.
    pub(super) fn new(signature: String, finding: &Finding) -> Self {
        let Finding { failure, case, seed, .. } = finding;
        Self {
            signature,
            isa: case.configuration.isa,
            programs: 1,
            seeds: Vec::from_iter(*seed),
            pass: failure.pass.into(),
            kind: failure.kind.name().into(),
            seed: *seed,
            instructions: case.kernel.instruction_count(),
            summary: finding.summary(),
            detail: failure.detail.clone(),
            ..Self::default()
        }
    }

    /// Whether the two count as one.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        (&self.signature, self.isa) == (&other.signature, other.isa)
    }

    /// Makes it describe what its folder holds now.
    pub fn review(&mut self) {
        match review(&self.folder) {
            Ok(Review { program, is_reduced, blame, cause, summary, detail, marks, is_edited }) => {
                let instructions = program.instruction_count();
                (self.blame, self.cause, self.marks) = (blame, cause, marks);
                self.essence = is_reduced.then(|| essence(&program));
                // A reduction changes both of these, or else leaves its mark.
                let is_edited = is_edited.unwrap_or_else(|| {
                    (detail == self.detail && instructions != self.instructions)
                        && !self.folder.join(UNREDUCED).exists()
                });
                (self.instructions, self.summary, self.detail) = (instructions, summary, detail);
                self.state = if is_edited { FolderState::Edited } else { FolderState::Saved };
            }
            Err(_) if !self.folder.exists() => self.state = FolderState::Missing,
            Err(error) => (self.state, self.summary) = (FolderState::Damaged, error.to_string()),
        }
    }
}

impl Tally {
    /// The topic of the passes that ran, within a compiler that is checked as a whole.
    pub const PASSES_RUN: &str = "passes that ran";
    /// That of those among them that altered the program.
    pub const PASSES_CHANGING: &str = "passes that changed the program";
    /// That of the passes which took the proof of an allocation from a program.
    pub const UNPROVED: &str = "passes that left the allocation unproved";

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
            match self.findings.iter_mut().find(|known| known.is_like(&entry)) {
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
    pub(super) fn of(kernel: &Kernel) -> Self {
        let mut tally = Self {
            programs: 1,
            instructions: kernel.instruction_count() as u64,
            ..Self::default()
        };
        let ops: FxHashSet<Op> =
            kernel.bodies().flat_map(Kernel::insts).map(|inst| inst.op).collect();
        let ops = ops.into_iter().map(|op| match op {
            Op::Query(query, _) => query.name().into(),
            Op::Cast(cast, _) => cast.name().into(),
            Op::Call(_) => "call".into(),
            Op::SubGroup(SubGroup::Cluster(op, _)) => format!("sub_group.cluster.{}", op.name()),
            op => op.to_string(),
        });
        let terminators = kernel.blocks.values().filter_map(|block| match block.terminator {
            Terminator::Branch { .. } => Some("branch"),
            Terminator::Switch { .. } => Some("switch"),
            Terminator::Return | Terminator::Jump(_) => None,
        });
        let types: FxHashSet<_> = kernel.definitions().map(|value| kernel.ty(value)).collect();
        let types = types.into_iter().map(|ty| match ty.is_vector() {
            true => format!("{} vectors", ty.element().times(1)),
            false => ty.to_string(),
        });
        tally.exercise("operations", ops);
        tally.exercise("operations", terminators);
        tally.exercise("types", types);
        tally
    }

    /// Notes features of the one program that is counted here.
    pub(super) fn exercise(
        &mut self,
        topic: &str,
        features: impl Iterator<Item = impl Into<String>>,
    ) {
        self.exercised
            .entry(topic.into())
            .or_default()
            .extend(features.map(|feature| (feature.into(), 1)));
    }

    pub(super) fn pass(&mut self, name: &str) -> &mut PassTally {
        let position = self.passes.iter().position(|pass| pass.name == name).unwrap_or_else(|| {
            self.passes.push(PassTally { name: name.into(), ..PassTally::default() });
            self.passes.len() - 1
        });
        &mut self.passes[position]
    }
}
