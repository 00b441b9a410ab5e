//! Statements and control flow.

use genlab_ir::{Binary, Block, Compare, Edge, Scalar, Terminator, Value, Variable};

use super::profile::Profile;
use super::{Generator, Spread};

const MAX_NESTING: usize = 5;
/// Loops within loops. Each runs up to four times.
const MAX_LOOPS: usize = 3;

#[derive(Clone, Copy)]
enum Statement {
    Assign,
    Rotate,
    Observe,
    Conditions,
    Store,
    Atomic,
    Exchange,
    SmallIf,
    If,
    Loop,
    Leave,
    Switch,
    Tangle,
}

pub(super) struct Flow {
    statements_left: usize,
    nesting: usize,
    loops: usize,
    /// Where a jump may go from here, innermost last: loop exits, latches, and the end.
    exits: Vec<Block>,
    /// Whether the whole work-group is here together, as a barrier needs.
    is_converged: bool,
}

impl Flow {
    pub fn new(profile: &Profile) -> Self {
        let is_converged = profile.has_local_memory;
        Self {
            statements_left: profile.statements,
            nesting: 0,
            loops: 0,
            exits: Vec::new(),
            is_converged,
        }
    }
}

impl Generator<'_> {
    pub(super) fn body(&mut self) {
        let (end, values) = (self.kernel.add_block(), self.values.len());
        if self.profile.has_jumps && !self.flow.is_converged {
            // A block that stays empty is an early return.
            let early = if self.choices.percent(20) { self.kernel.add_block() } else { end };
            self.flow.exits.push(early);
        }
        while self.flow.statements_left > 0 {
            self.statement();
        }
        self.values.truncate(values);
        self.go_on(end);
    }

    fn statement(&mut self) {
        self.flow.statements_left = self.flow.statements_left.saturating_sub(1);
        let (flow, profile) = (&self.flow, &self.profile);
        let can_nest = flow.nesting < MAX_NESTING && flow.statements_left > 0;
        let can_loop = can_nest && flow.loops < MAX_LOOPS;
        let when = |holds: bool, weight| if holds { weight } else { 0 };
        let statement = self.choices.weighted(&[
            (34, Statement::Assign),
            (if flow.loops > 0 { 10 } else { 3 }, Statement::Rotate),
            (5, Statement::Observe),
            (2, Statement::Conditions),
            (
                if profile.has_private_memory || profile.has_local_memory { 12 } else { 2 },
                Statement::Store,
            ),
            (when(profile.has_atomics, 10), Statement::Atomic),
            (when(flow.is_converged, 14), Statement::Exchange),
            (12, Statement::SmallIf),
            (when(can_nest, 12), Statement::If),
            (when(can_loop, 12), Statement::Loop),
            (when(!flow.exits.is_empty(), if flow.nesting > 0 { 14 } else { 1 }), Statement::Leave),
            (when(can_nest && profile.has_jumps, 4), Statement::Switch),
            (when(can_loop && profile.has_jumps, 7), Statement::Tangle),
        ]);
        match statement {
            Statement::Assign => self.assign(3),
            Statement::Rotate => self.rotate(),
            Statement::Observe => {
                let (ty, spread) = (self.any_type(), self.any_spread());
                let value = self.expression(ty, spread, 1);
                self.observe(value);
            }
            Statement::Conditions => self.crowd_flags(),
            Statement::Store => self.store_own(),
            Statement::Atomic => self.atomic().into_iter().for_each(|old| self.observe(old)),
            Statement::Exchange => {
                self.exchange().into_iter().for_each(|value| self.observe(value))
            }
            Statement::SmallIf => self.small_if(),
            Statement::If => self.if_else(),
            Statement::Loop => self.counted_loop(),
            Statement::Leave => self.leave(),
            Statement::Switch => self.switch(),
            Statement::Tangle => self.tangle(),
        }
    }

    fn assign(&mut self, depth: usize) {
        let (variable, spread) = self.choices.pick(&self.state);
        let ty = self.variables.ty(variable);
        let depth = self.choices.between(1, depth);
        let mut value = if self.choices.percent(10) {
            self.loose_operand(ty, spread, 1)
        } else {
            self.expression(ty, spread, depth)
        };
        if self.choices.percent(60) {
            let old = self.read(variable);
            value = self.mix(old, value);
        }
        self.variables.write(self.block, variable, value);
    }

    /// Passes values round among variables of one type, which in a loop makes a cycle of phis.
    fn rotate(&mut self) {
        let (first, spread) = self.choices.pick(&self.state);
        let is_alike = |&(other, s): &(Variable, Spread)| {
            s == spread && self.variables.ty(other) == self.variables.ty(first)
        };
        let ring: Vec<Variable> =
            self.state.iter().copied().filter(is_alike).map(|(other, _)| other).take(4).collect();
        let mut values: Vec<Value> = ring.iter().map(|&variable| self.read(variable)).collect();
        values.rotate_left(1);
        for (variable, mut value) in ring.into_iter().zip(values) {
            let ty = self.kernel.ty(value);
            if ty.element() != Scalar::Bool && self.choices.percent(15) {
                value = self.builder().bitcast(value, ty);
            }
            self.variables.write(self.block, variable, value);
        }
    }

    /// Makes more conditions than there are flags, and only then uses them.
    fn crowd_flags(&mut self) {
        let conditions: Vec<Value> =
            (0..self.choices.between(3, 6)).map(|_| self.condition()).collect();
        for condition in conditions {
            self.when(condition, |generator| generator.assign(1));
        }
    }

    fn small_if(&mut self) {
        let condition = self.condition();
        self.when(condition, |generator| match generator.choices.below(6) {
            0 => generator.store_own(),
            _ => generator.assign(2),
        });
    }

    fn if_else(&mut self) {
        let (condition, stays_converged) = self.condition_for_group();
        let [first, second, join] = [(); 3].map(|()| self.kernel.add_block());
        let has_else = self.choices.percent(60);
        self.branch(condition, first, if has_else { second } else { join });
        for arm in [first, second].into_iter().take(1 + usize::from(has_else)) {
            self.region(arm, stays_converged, |generator| generator.statements(3));
            self.builder().jump(join);
        }
        self.block = join;
    }

    fn counted_loop(&mut self) {
        let stays_converged = self.flow.is_converged && self.choices.percent(50);
        let spread = self.any_spread();
        let limit = if stays_converged {
            self.choices.pick(&self.group_values)
        } else {
            self.leaf(Scalar::I32.into(), spread)
        };
        let limit = self.builder().binary_with(Binary::And, limit, 3);
        let limit =
            self.builder().binary_with(Binary::Or, limit, (spread == Spread::Uniform).into());
        let counter = self.counter();
        let [header, body, latch, exit] = [(); 4].map(|()| self.kernel.add_block());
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
        self.region(body, stays_converged, |generator| generator.statements(4));
        self.flow.loops -= 1;
        self.flow.exits.truncate(exits);

        self.go_on(next_trip);
        if !is_tested_first {
            self.branch(has_more, header, exit);
        }
        self.block = exit;
    }

    /// A conditional `break`, `continue`, `goto` or return.
    fn leave(&mut self) {
        let reach = if self.profile.has_jumps && self.choices.percent(50) { usize::MAX } else { 2 };
        let target =
            self.choices.pick(&self.flow.exits[self.flow.exits.len().saturating_sub(reach)..]);
        let (condition, [leaving, staying]) =
            (self.condition(), [(); 2].map(|()| self.kernel.add_block()));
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
    fn switch(&mut self) {
        let (scalar, spread) = (self.any_scalar().as_integer(), self.any_spread());
        let number = self.leaf(scalar.into(), spread);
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
    fn tangle(&mut self) {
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
                    generator.builder().end(Terminator::branch(condition, nodes[target], pair[1]));
                } else {
                    generator.branch(condition, nodes[target], pair[1]);
                }
            });
        }
        self.flow.loops -= 1;
        self.block = nodes[nodes.len() - 1];
    }

    fn statements(&mut self, most: usize) {
        self.statement();
        for _ in 1..self.choices.between(1, most).min(self.flow.statements_left + 1) {
            self.statement();
        }
    }

    /// Fills code that starts at `entry`. Its values are forgotten afterwards, since it may be skipped.
    fn region(&mut self, entry: Block, stays_converged: bool, fill: impl FnOnce(&mut Self)) {
        let (values, was_converged) = (self.values.len(), self.flow.is_converged);
        (self.block, self.flow.is_converged) = (entry, stays_converged);
        self.flow.nesting += 1;
        fill(self);
        self.flow.nesting -= 1;
        self.flow.is_converged = was_converged;
        self.values.truncate(values);
    }

    fn when(&mut self, condition: Value, fill: impl FnOnce(&mut Self)) {
        let [arm, join] = [(); 2].map(|()| self.kernel.add_block());
        if self.choices.percent(50) {
            self.branch(condition, join, arm)
        } else {
            self.branch(condition, arm, join)
        }
        self.region(arm, false, fill);
        self.go_on(join);
    }

    fn condition(&mut self) -> Value {
        let (spread, depth) = (self.any_spread(), self.choices.weighted(&[(6, 1), (1, 0), (2, 2)]));
        self.expression(Scalar::Bool.into(), spread, depth)
    }

    /// A condition, and whether a converged work-group stays so after it.
    fn condition_for_group(&mut self) -> (Value, bool) {
        if self.flow.is_converged && self.choices.percent(40) {
            let number = self.choices.pick(&self.group_values);
            return (self.convert(number, Scalar::Bool), true);
        }
        (self.condition(), false)
    }

    fn counter(&mut self) -> Variable {
        let (counter, zero) =
            (self.variables.declare(Scalar::I32.into()), self.kernel.constant(Scalar::I32, 0));
        self.variables.write(self.block, counter, zero);
        counter
    }

    /// Advances a counter, and gives its old value and whether that was below `limit`.
    fn count(&mut self, counter: Variable, limit: Value) -> (Value, Value) {
        let old = self.read(counter);
        let new = self.builder().binary_with(Binary::Add, old, 1);
        self.variables.write(self.block, counter, new);
        (old, self.builder().compare(Compare::ULt, old, limit))
    }

    fn branch(&mut self, condition: Value, taken: Block, otherwise: Block) {
        self.builder().end(Terminator::branch(condition, taken, otherwise));
    }

    fn go_on(&mut self, block: Block) {
        self.builder().jump(block);
        self.block = block;
    }
}
