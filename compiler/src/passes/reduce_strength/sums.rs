//! Regroups sums and addresses: first what a loop does not change, then what lanes share, then the
//! rest, and last the constant. The first part can then leave the loop, and neighbours differ only
//! in their last instruction.

use cranelift_entity::{EntitySet, SecondaryMap};
use genlab_ir::{Binary, Builder, Kernel, Value};

use crate::passes::facts::{Definitions, Nest, Sum, homes, per_lane_values, use_counts};

/// How often a value is computed, from the cheapest to the dearest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rate {
    Invariant,
    Uniform,
    PerLane,
}

impl Rate {
    /// The price of an instruction.
    fn price(self) -> usize {
        match self {
            Self::Invariant => 0,
            Self::Uniform => 2,
            Self::PerLane => 3,
        }
    }
}

/// Values that are added up, and then multiplied once.
#[derive(Clone)]
struct Group {
    rate: Rate,
    scale: u64,
    values: Vec<Value>,
}

/// A sum in its new order.
#[derive(Clone)]
struct Plan {
    groups: Vec<Group>,
    constant: u64,
}

pub(super) fn regroup(kernel: &mut Kernel) -> bool {
    let plans = plan(kernel);
    if plans.values().all(Option::is_none) {
        return false;
    }
    let mut replacements = SecondaryMap::new();
    for block in kernel.blocks.keys() {
        for inst in std::mem::take(&mut kernel.blocks[block].insts) {
            match inst.result.and_then(|result| Some((result, plans[result].as_ref()?))) {
                Some((result, plan)) => {
                    kernel.cursor = inst.location;
                    replacements[result] =
                        Some(plan.build(&mut Builder::new(kernel, block), result));
                }
                None => kernel.blocks[block].insts.push(inst),
            }
        }
    }
    kernel.cursor = None;
    kernel.replace_uses(&mut replacements);
    true
}

fn plan(kernel: &Kernel) -> SecondaryMap<Value, Option<Plan>> {
    let (definitions, homes, uses) = (Definitions::new(kernel), homes(kernel), use_counts(kernel));
    let (nest, per_lane) = (Nest::new(kernel), per_lane_values(kernel));
    let innermost = |block| nest.as_ref().and_then(|nest| nest.innermost(block));
    // What a loop computes only from values that come from outside it.
    let mut invariant = EntitySet::new();
    let is_invariant = |invariant: &EntitySet<Value>, value: Value, block| {
        nest.as_ref().zip(innermost(block)).is_some_and(|(nest, header)| {
            homes[value].is_none_or(|home| {
                !nest.loops.contains(header, home)
                    || invariant.contains(value) && innermost(home) == Some(header)
            })
        })
    };
    for &block in nest.iter().flat_map(|nest| nest.cfg.order()) {
        for inst in kernel.blocks[block].insts.iter().filter(|inst| inst.op.is_pure()) {
            if inst.operands.iter().all(|&operand| is_invariant(&invariant, operand, block)) {
                invariant.extend(inst.result);
            }
        }
    }

    let (mut plans, mut absorbed) = (SecondaryMap::new(), EntitySet::new());
    for (block, data) in &kernel.blocks {
        let rate = |value| match (is_invariant(&invariant, value, block), per_lane.contains(value))
        {
            (true, _) => Rate::Invariant,
            (false, false) => Rate::Uniform,
            (false, true) => Rate::PerLane,
        };
        let sums = data.insts.iter().rev().filter(|x| Sum::takes(kernel, x.op, &x.operands));
        for whole in sums.filter_map(|inst| inst.result) {
            if absorbed.contains(whole) {
                continue;
            }
            let is_own = |x| x == whole || uses[x] == 1 && homes[x] == Some(block);
            let sum = Sum::new(kernel, &definitions, whole, is_own);
            absorbed.extend(sum.parts.iter().copied());
            if sum.parts.len() == 1 {
                continue;
            }
            let plan = Plan::new(&sum, rate);
            let old: usize = sum.parts.iter().map(|&part| rate(part).price()).sum();
            let new = plan.price(|value| per_lane.contains(value));
            let ends_in_constant = (definitions.get(whole))
                .is_some_and(|(_, operands)| kernel.as_constant(operands[1]) == Some(sum.constant));
            let shows_neighbours = sum.pointer.is_some() && sum.constant != 0 && !ends_in_constant;
            if new < old || new == old && shows_neighbours {
                plans[whole] = Some(plan);
            }
        }
    }
    plans
}

impl Plan {
    fn new(sum: &Sum, rate: impl Fn(Value) -> Rate) -> Self {
        let terms = sum.pointer.map(|pointer| (pointer, 1)).into_iter().chain(sum.terms.clone());
        let mut terms: Vec<_> = terms.map(|(value, scale)| (rate(value), scale, value)).collect();
        terms.sort_unstable();
        let groups = terms.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)).map(|run| Group {
            rate: run[0].0,
            scale: run[0].1,
            values: run.iter().map(|&(.., value)| value).collect(),
        });
        Self { groups: groups.collect(), constant: sum.constant }
    }

    fn price(&self, is_per_lane: impl Fn(Value) -> bool) -> usize {
        let (mut price, mut last, mut has_lanes) = (0, Rate::Invariant, false);
        for (position, group) in self.groups.iter().enumerate() {
            has_lanes |= group.values.iter().any(|&value| is_per_lane(value));
            last =
                if has_lanes && group.rate != Rate::Invariant { Rate::PerLane } else { group.rate };
            price += (group.values.len() - usize::from(group.scale == 1)) * group.rate.price();
            price += usize::from(position > 0) * last.price();
        }
        price + usize::from(self.constant != 0) * last.price()
    }

    fn build(&self, b: &mut Builder<'_>, whole: Value) -> Value {
        let constant = b.kernel.constant(b.kernel.ty(whole).element().as_integer(), self.constant);
        let mut total = None;
        for Group { scale, values, .. } in &self.groups {
            let mut part = values[1..].iter().fold(values[0], |sum, &value| add(b, sum, value));
            if *scale != 1 {
                part = b.binary_with(Binary::Mul, part, *scale);
            }
            total = Some(total.map_or(part, |total| add(b, total, part)));
        }
        total.map_or(constant, |total| add(b, total, constant))
    }
}

/// One of the two may be a pointer.
fn add(b: &mut Builder<'_>, x: Value, y: Value) -> Value {
    match [x, y].map(|value| b.kernel.ty(value).space().is_some()) {
        [true, _] => b.offset(x, y),
        [_, true] => b.offset(y, x),
        _ => b.binary(Binary::Add, x, y),
    }
}
