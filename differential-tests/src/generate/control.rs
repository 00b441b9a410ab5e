//! Control flow.

use cranelift_entity::SecondaryMap;
use genlab_ir::{
    Binary, Block, Compare, Edge, Feature, Kernel, Scalar, Terminator, Value, Variable,
};

use super::profile::Profile;
use super::{Generator, Spread};

/// Multiplying by this spreads small numbers over all the high bits.
pub(super) const SCATTER: u64 = 0x9e37_79b1;
const MAX_NESTING: usize = 5;
/// Loops within loops. Each runs up to four times.
pub(super) const MAX_LOOPS: usize = 3;

pub(super) struct Flow {
    pub statements_left: usize,
    pub nesting: usize,
    pub loops: usize,
    /// The trip counts of the open counted loops.
    pub trips: Vec<Value>,
    /// Where a jump may go from here, innermost last: loop exits, latches, and the end.
    pub exits: Vec<Block>,
    /// Whether the whole work-group is here together, as a barrier needs.
    pub is_converged: bool,
    /// Whether some work-items may have returned.
    pub may_have_returned: bool,
}

impl Flow {
    pub fn new(profile: &Profile) -> Self {
        let is_converged = profile.has(Feature::LocalMemory);
        Self {
            statements_left: 0,
            nesting: 0,
            loops: if profile.has(Feature::Loops) { 0 } else { MAX_LOOPS },
            trips: Vec::new(),
            exits: Vec::new(),
            is_converged,
            may_have_returned: false,
        }
    }

    pub fn can_nest(&self) -> bool {
        self.nesting < MAX_NESTING && self.statements_left > 0
    }

    pub fn can_loop(&self) -> bool {
        self.can_nest() && self.loops < MAX_LOOPS
    }
}

impl Generator<'_> {
    /// So many statements, of which any may jump to their end.
    pub(super) fn stretch(&mut self, statements: usize, may_return: bool) {
        let (end, values) = (self.kernel.add_block(), self.values.len());
        if self.profile.has(Feature::Jumps) && !self.flow.is_converged {
            // A block that stays empty is an early return.
            let returns = may_return && self.choices.percent(20);
            self.flow.may_have_returned |= returns;
            self.flow.exits.push(if returns { self.kernel.add_block() } else { end });
        }
        self.flow.statements_left = statements;
        while self.flow.statements_left > 0 {
            self.statement();
        }
        self.flow.exits.clear();
        self.values.truncate(values);
        self.go_on(end);
    }

    /// Makes more conditions than there are flags, and only then uses them.
    pub(super) fn crowd_flags(&mut self) {
        let conditions: Vec<Value> =
            (0..self.choices.between(3, 6)).map(|_| self.condition()).collect();
        for condition in conditions {
            self.when(condition, |generator| generator.assign(1));
        }
    }

    pub(super) fn small_if(&mut self) {
        let condition = self.condition();
        self.when(condition, |generator| match generator.choices.below(6) {
            0 => generator.store_own(),
            _ => generator.assign(2),
        });
    }

    pub(super) fn if_else(&mut self) {
        let (condition, stays_converged) = self.condition_for_group();
        let [first, second, join] = self.kernel.add_blocks();
        let has_else = self.choices.percent(60);
        self.branch(condition, first, if has_else { second } else { join });
        for arm in [first, second].into_iter().take(1 + usize::from(has_else)) {
            self.region(arm, stays_converged, |generator| generator.statements(3));
            self.builder().jump(join);
        }
        self.block = join;
    }

    /// A uniform if around a divergent one, all of whose arms meet in one block. The uniform phis
    /// there take each other's inputs, and a thread may run the copies of two edges.
    pub(super) fn straddle(&mut self) {
        let ty = self.any_scalar().into();
        let [outer, first, second, join] = self.kernel.add_blocks();
        let inputs: Vec<Value> =
            (0..3).map(|_| self.loose_operand(ty, Spread::Uniform, 2)).collect();
        let variables = [(); 2].map(|()| self.variables.declare(ty));
        let assign = |generator: &mut Self| {
            for variable in variables {
                let value = generator.choices.pick(&inputs);
                generator.write(variable, value);
            }
        };
        assign(self);
        let condition = self.condition_of(Spread::Uniform);
        self.branch(condition, outer, join);
        self.region(outer, false, |generator| {
            assign(generator);
            let condition = generator.condition_of(Spread::PerLane);
            generator.branch(condition, first, second);
            for arm in [first, second] {
                generator.region(arm, false, Self::store_own);
                generator.builder().jump(join);
            }
        });
        self.block = join;
        for variable in variables {
            let value = self.read(variable);
            self.observe(value);
        }
    }

    pub(super) fn counted_loop(&mut self) {
        let stays_converged = self.flow.is_converged && self.choices.percent(50);
        let spread = self.any_spread();
        let limit = if stays_converged {
            self.noise[Spread::Uniform as usize]
        } else if self.choices.percent(50) {
            self.leaf(Scalar::I32.into(), spread)
        } else {
            self.noise[spread as usize]
        };
        let limit = self.builder().binary_with(Binary::And, limit, 3);
        let limit =
            self.builder().binary_with(Binary::Or, limit, (spread == Spread::Uniform).into());
        let counter = self.counter();
        let [header, body, latch, exit] = self.kernel.add_blocks();
        let is_tested_first = self.choices.percent(50);

        self.go_on(header);
        let (trip, has_more) = self.count(counter, limit);
        // The header dominates the exit, so the trip count can be used after the loop.
        self.values
            .push((trip, if self.choices.percent(50) { Spread::Uniform } else { Spread::PerLane }));
        if is_tested_first {
            self.branch(has_more, body, exit)
        } else {
            self.builder().jump(body)
        }

        let (exits, next_trip) =
            (self.flow.exits.len(), if is_tested_first { header } else { latch });
        if !stays_converged {
            self.flow.exits.extend([next_trip, exit]);
        }
        self.flow.loops += 1;
        self.flow.trips.push(trip);
        self.region(body, stays_converged, |generator| generator.statements(4));
        self.flow.trips.pop();
        self.flow.loops -= 1;
        self.flow.exits.truncate(exits);

        self.go_on(next_trip);
        if !is_tested_first {
            self.branch(has_more, header, exit);
        }
        self.block = exit;
        if self.choices.percent(25) {
            self.observe(trip);
        }
    }

    /// A conditional `break`, `continue`, `goto` or return.
    pub(super) fn leave(&mut self) {
        let reach = if self.profile.has(Feature::Jumps) && self.choices.percent(50) {
            usize::MAX
        } else {
            2
        };
        let target =
            self.choices.pick(&self.flow.exits[self.flow.exits.len().saturating_sub(reach)..]);
        let condition = self.condition();
        let [leaving, staying] = self.kernel.add_blocks();
        if self.choices.percent(50) {
            self.branch(condition, target, staying);
        } else {
            self.branch(condition, leaving, staying);
            self.region(leaving, false, |generator| generator.assign(1));
            self.builder().jump(target);
        }
        self.block = staying;
    }

    /// Cases may share an arm, and arms may fall through.
    pub(super) fn switch(&mut self) {
        let (scalar, spread) = (self.any_integer(), self.any_spread());
        let number = if self.choices.percent(40) {
            self.leaf(scalar.into(), spread)
        } else {
            let noise = self.noise(spread);
            self.convert(noise, scalar)
        };
        let selector = self.builder().binary_with(Binary::And, number, 3 | scalar.sign_bit());
        let arms: Vec<Block> =
            (0..self.choices.between(3, 4)).map(|_| self.kernel.add_block()).collect();
        let cases: Vec<u64> = [0, 1, 3, scalar.sign_bit() | 2, 2][..arms.len() + 1].into();
        let targets = arms.iter().copied().chain([(); 2].map(|()| self.choices.pick(&arms)));
        let edges = targets.map(Edge::from).collect();
        self.builder().end(Terminator::Switch { selector, cases, edges });
        let end = arms[arms.len() - 1];
        for pair in arms.windows(2) {
            self.region(pair[0], false, |generator| generator.statements(1));
            let next = if self.choices.percent(30) { pair[1] } else { end };
            self.builder().jump(next);
        }
        self.block = end;
    }

    /// A few regions joined by edges in any direction, which is often irreducible.
    pub(super) fn tangle(&mut self) {
        let (fuel, limit) = (self.counter(), self.kernel.constant(Scalar::I32, 3));
        let nodes: Vec<Block> =
            (0..self.choices.between(3, 5)).map(|_| self.kernel.add_block()).collect();
        let (condition, side_entry) = (self.condition(), self.choices.pick(&nodes));
        self.branch(condition, nodes[0], side_entry);
        self.flow.loops += 1;
        for (position, pair) in nodes.windows(2).enumerate() {
            self.region(pair[0], false, |generator| {
                generator.statements(1);
                let (mut condition, target) =
                    (generator.condition(), generator.choices.below(nodes.len()));
                if target <= position {
                    let (_, has_fuel) = generator.count(fuel, limit);
                    condition = generator.builder().binary(Binary::And, condition, has_fuel);
                }
                generator.branch(condition, nodes[target], pair[1]);
            });
        }
        self.flow.loops -= 1;
        self.block = nodes[nodes.len() - 1];
    }

    pub(super) fn statements(&mut self, most: usize) {
        self.statement();
        for _ in 1..self.choices.between(1, most).min(self.flow.statements_left + 1) {
            self.statement();
        }
    }

    /// Fills code that starts at `entry`. Its values are forgotten afterwards, since it may be skipped.
    pub(super) fn region(
        &mut self,
        entry: Block,
        stays_converged: bool,
        fill: impl FnOnce(&mut Self),
    ) {
        let (values, was_converged) = (self.values.len(), self.flow.is_converged);
        (self.block, self.flow.is_converged) = (entry, stays_converged);
        self.flow.nesting += 1;
        fill(self);
        self.flow.nesting -= 1;
        self.flow.is_converged = was_converged;
        self.values.truncate(values);
    }

    pub(super) fn when(&mut self, condition: Value, fill: impl FnOnce(&mut Self)) {
        let [arm, join] = self.kernel.add_blocks();
        if self.choices.percent(50) {
            self.branch(condition, join, arm)
        } else {
            self.branch(condition, arm, join)
        }
        self.region(arm, false, fill);
        self.go_on(join);
    }

    pub(super) fn condition(&mut self) -> Value {
        let spread = self.any_spread();
        self.condition_of(spread)
    }

    pub(super) fn condition_of(&mut self, spread: Spread) -> Value {
        let depth = self.choices.weighted(&[(6, 1), (1, 0), (2, 2)]);
        if self.choices.percent(40) {
            return self.expression(Scalar::Bool.into(), spread, depth);
        }
        // Most conditions on data come out one way, and leave an arm that never runs.
        let (noise, bit) = (self.noise(spread), 1 << self.choices.between(8, 31));
        let relation = self.choices.pick(&[Compare::Ne, Compare::Eq]);
        let masked = self.builder().binary_with(Binary::And, noise, bit);
        self.builder().compare_with(relation, masked, 0)
    }

    /// An `i32` whose bits are as often set as not. Inside a loop it may change with each trip.
    pub(super) fn noise(&mut self, spread: Spread) -> Value {
        let noise = self.noise[spread as usize];
        match self.flow.trips.last() {
            Some(&trip) if self.choices.percent(50) => {
                let steps = self.builder().binary_with(Binary::Mul, trip, SCATTER);
                self.builder().binary(Binary::Add, noise, steps)
            }
            _ => noise,
        }
    }

    /// A condition, and whether a converged work-group stays so after it.
    fn condition_for_group(&mut self) -> (Value, bool) {
        if self.flow.is_converged && self.choices.percent(40) {
            let number = self.noise[Spread::Uniform as usize];
            return (self.convert(number, Scalar::Bool), true);
        }
        (self.condition(), false)
    }

    pub(super) fn counter(&mut self) -> Variable {
        let (counter, zero) =
            (self.variables.declare(Scalar::I32.into()), self.kernel.constant(Scalar::I32, 0));
        self.write(counter, zero);
        counter
    }

    /// Advances a counter, and gives its old value and whether that was below `limit`.
    pub(super) fn count(&mut self, counter: Variable, limit: Value) -> (Value, Value) {
        let old = self.read(counter);
        let new = self.builder().binary_with(Binary::Add, old, 1);
        self.write(counter, new);
        (old, self.builder().compare(Compare::ULt, old, limit))
    }

    pub(super) fn branch(&mut self, condition: Value, taken: Block, otherwise: Block) {
        self.builder().end(Terminator::branch(condition, taken, otherwise));
    }

    pub(super) fn go_on(&mut self, block: Block) {
        self.builder().jump(block);
        self.block = block;
    }
}

/// Leads the edges into each empty block straight on. The end of an if or of an inner loop then
/// becomes a back edge, or a join of many arms.
pub(super) fn skip_empty_blocks(kernel: &mut Kernel) {
    let mut uses = SecondaryMap::<Value, usize>::new();
    kernel.uses().for_each(|value| uses[value] += 1);
    for block in kernel.blocks.keys().skip(1) {
        let data = kernel.blocks[block].clone();
        let (Terminator::Jump(onward), []) = (&data.terminator, &data.insts[..]) else { continue };
        if data
            .phis
            .iter()
            .all(|&phi| data.uses().filter(|&value| value == phi).count() == uses[phi])
        {
            for edge in kernel.edges_mut().filter(|edge| edge.target == block) {
                *edge = data.edge_through(edge, onward);
                edge.arguments.iter().for_each(|&value| uses[value] += 1);
            }
        }
    }
}
