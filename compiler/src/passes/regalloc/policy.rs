//! Which register to spill first.

use std::cell::OnceCell;

use cranelift_entity::SecondaryMap;

use super::rematerialize::Recipes;
use crate::SpillPolicy;
use crate::machine::{Intervals, Machine, Position, VReg};

/// How much more often an instruction is taken to run than one outside its loop.
const TRIPS: f64 = 8.0;
/// How much more a fill costs than an instruction that computes.
const MESSAGE: f64 = 8.0;

/// What it costs to spill a register. Only the order of costs means anything.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Cost {
    rank: u64,
    /// Among equals, the register that is needed longest is the cheapest.
    distance_from_end: Position,
}

pub(super) struct Costs<'a> {
    machine: &'a Machine,
    intervals: &'a Intervals,
    recipes: &'a Recipes<'a>,
    policy: SpillPolicy,
    /// Most kernels never need them.
    known: OnceCell<SecondaryMap<VReg, Cost>>,
}

impl<'a> Costs<'a> {
    pub fn new(
        machine: &'a Machine,
        intervals: &'a Intervals,
        recipes: &'a Recipes,
        policy: SpillPolicy,
    ) -> Self {
        Self { machine, intervals, recipes, policy, known: OnceCell::new() }
    }

    pub fn of(&self, register: VReg) -> Cost {
        self.known.get_or_init(|| self.compute())[register]
    }

    fn compute(&self) -> SecondaryMap<VReg, Cost> {
        let Self { machine, intervals, policy, .. } = *self;
        let mut uses = SecondaryMap::<VReg, f64>::with_capacity(machine.registers.len());
        for (position, inst) in (0..).zip(&machine.code).filter(|_| policy == SpillPolicy::Weighted)
        {
            let weight = TRIPS.powi(intervals.depth_at(position).cast_signed());
            inst.each_slice(|slice, _, _| uses[slice.register] += weight);
        }
        let mut costs = SecondaryMap::with_capacity(machine.registers.len());
        for (register, &interval) in intervals.registers.iter() {
            let Some(interval) = interval else { continue };
            let rank = match policy {
                SpillPolicy::FurthestEnd => 0,
                SpillPolicy::LoopDepth => intervals.depth_within(interval).into(),
                // Positive floats are ordered as their bits are.
                SpillPolicy::Weighted => {
                    let price = if self.recipes.of(register).is_some() { 1.0 } else { MESSAGE };
                    (price * uses[register] / f64::from(interval.end - interval.start + 1))
                        .to_bits()
                }
            };
            costs[register] = Cost { rank, distance_from_end: Position::MAX - interval.end };
        }
        costs
    }
}
