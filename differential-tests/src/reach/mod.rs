//! What a set of programs exercises, so that one set can be held against another.

mod code;
mod shapes;

use std::collections::{BTreeMap, BTreeSet};

use gen_isa::{Instruction, Isa};
use genlab_ir::Kernel;
use serde::Serialize;

/// For each topic, how many kernels have each thing.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Reach(pub BTreeMap<&'static str, Topic>);

/// One sort of thing, such as opcodes.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Topic {
    /// The kernels that were looked at.
    pub kernels: u64,
    /// How many of them have each.
    pub counts: BTreeMap<String, u64>,
}

impl Reach {
    /// Counts the `features`, `shapes` and `chains` of a verified kernel.
    pub fn add_kernel(&mut self, kernel: &Kernel) {
        let inlined = kernel.inlined();
        self.note(
            "features",
            kernel.features().iter().map(|feature| feature.name().into()).collect(),
        );
        self.note("shapes", shapes::shapes(&inlined));
        self.note("chains", shapes::chains(&inlined));
    }

    /// Counts the `opcodes`, `forms` and `messages` of a kernel's code.
    pub fn add_code(&mut self, isa: Isa, instructions: &[Instruction]) {
        self.note("opcodes", instructions.iter().map(code::opcode).collect());
        self.note("forms", instructions.iter().flat_map(code::forms).collect());
        self.note(
            "messages",
            instructions.iter().filter_map(|it| code::message(isa, it)).collect(),
        );
    }

    /// Both counts together.
    #[must_use]
    pub fn merged(mut self, other: Self) -> Self {
        for (name, Topic { kernels, counts }) in other.0 {
            let topic = self.0.entry(name).or_default();
            topic.kernels += kernels;
            counts
                .into_iter()
                .for_each(|(thing, count)| *topic.counts.entry(thing).or_default() += count);
        }
        self
    }

    fn note(&mut self, topic: &'static str, things: BTreeSet<String>) {
        let topic = self.0.entry(topic).or_default();
        topic.kernels += 1;
        things.into_iter().for_each(|thing| *topic.counts.entry(thing).or_default() += 1);
    }
}
