//! A run of IR or of machine code, as steps that know what they were made from.

use gen_isa::{Label, SimdWidth};
use gen_sim::Argument;
use genlab_compiler::Spot;
use genlab_ir::Kernel;
use genlab_ir::interpret::{self, Lockstep};

use super::failure::Evidence;
use super::hints::WATCHED_STEPS;
use super::{Loaded, Oracle};

/// One lane of one instruction, as it ran.
#[derive(Clone, Debug)]
pub(crate) struct Step {
    pub spot: Spot,
    pub work_item: [u64; 3],
    /// `None` if it runs once for all lanes.
    pub lane: Option<u32>,
    /// What it gave, unless that is a flag, a pointer of the IR, or nothing.
    pub value: Option<u64>,
    /// The size of that, where the program says.
    pub bits: Option<u32>,
    /// What the condition of machine code left in the flag.
    pub flag: Option<bool>,
    /// The positions of the steps that gave its operands, and of those that gave its address.
    pub operands: Vec<usize>,
    pub address: Vec<usize>,
    pub is_branch: bool,
    /// Whether its predicate turned it off, so that it gave the old value.
    pub is_skipped: bool,
}

pub(crate) struct Trace {
    pub steps: Vec<Step>,
    /// The last store to the wrong byte, or what the instruction that faults would have done.
    pub root: Option<usize>,
    /// Why IR has trapped, at its last step.
    pub trap: Option<String>,
    /// The dwords that IR has printed, each with the step that stored it, once `printf` is lowered.
    pub printed: Vec<(u32, Option<usize>)>,
}

impl Step {
    pub fn inputs(&self) -> impl Iterator<Item = usize> + use<'_> {
        self.operands.iter().chain(&self.address).copied()
    }

    /// # Panics
    /// If it is of IR.
    pub fn label(&self) -> Label {
        if let Spot::Code(label) = self.spot { label } else { panic!("it is of machine code") }
    }
}

impl Oracle<'_> {
    /// That of verified IR without calls, on the first input.
    pub fn trace_ir(
        &self,
        evidence: &Evidence,
        (kernel, lockstep): (&Kernel, Option<&Lockstep>),
        simd: SimdWidth,
    ) -> Option<Trace> {
        let mut launch = self.case.interpreter_launch(self.references[0].arguments).ok()?;
        launch.step_budget = WATCHED_STEPS;
        let record = interpret::record(kernel, lockstep, &mut launch);
        let root = evidence.wrong_byte.and_then(|(buffer, byte)| record.last_write(buffer, byte));
        let trap = match record.error {
            Some(interpret::Error::Trapped { trap, .. }) => Some(trap.to_string()),
            _ => None,
        };
        let step =
            |interpret::Event { site, work_item, item, value, operands, address, is_branch }| {
                Step {
                    spot: Spot::Ir(site),
                    work_item: work_item.map(u64::from),
                    lane: Some(item % simd.lanes()),
                    value: value.map(|(value, _)| value),
                    bits: value.map(|(_, bits)| bits),
                    flag: None,
                    operands,
                    address: Vec::from_iter(address),
                    is_branch,
                    is_skipped: false,
                }
            };
        Some(Trace {
            steps: record.events.into_iter().map(step).collect(),
            root,
            trap,
            printed: record.printed,
        })
    }

    /// That of code on the first input, with some noise in what the hardware leaves undefined.
    pub(super) fn trace_with(
        &self,
        evidence: &Evidence,
        code: &mut Loaded,
        garbage_seed: u64,
    ) -> Option<Trace> {
        let mut launch = self.bind(&self.references[0], &mut code.memory, garbage_seed).ok()?;
        launch.step_budget = launch.step_budget.min(WATCHED_STEPS);
        let dependences = code.executable.dependences(&mut code.memory, &launch).ok()?;
        let mut events = dependences.events.iter();
        let root = match (evidence.wrong_byte, evidence.faulting) {
            (Some((position, byte)), _) => match launch.arguments[position] {
                Argument::Buffer(buffer) => dependences.last_write(buffer, byte),
                _ => None,
            },
            (None, Some(faulting)) => {
                events.rposition(|it| (it.label, it.work_item) == faulting && !it.is_skipped)
            }
            (None, None) => None,
        };
        let step = |event: gen_sim::Event| Step {
            spot: Spot::Code(event.label),
            work_item: event.work_item,
            lane: event.channel,
            value: event.value,
            bits: None,
            flag: event.flag,
            operands: event.operands,
            address: event.address,
            is_branch: event.is_branch,
            is_skipped: event.is_skipped,
        };
        Some(Trace {
            steps: dependences.events.into_iter().map(step).collect(),
            root,
            trap: None,
            printed: Vec::new(),
        })
    }

    /// That of code on the first input.
    pub fn trace_code(&self, evidence: &Evidence, code: &mut Loaded) -> Option<Trace> {
        self.trace_with(evidence, code, super::GARBAGE_SEED)
    }
}
