//! Which statement comes next, and those that only assign variables.

use genlab_ir::{Scalar, Value, Variable};

use super::choices::only_if;
use super::{Generator, Spread};

#[derive(Clone, Copy)]
pub(super) enum Statement {
    Assign,
    Rotate,
    Overtake,
    Observe,
    Repack,
    Corner,
    Conditions,
    Store,
    Atomic,
    Exchange,
    SmallIf,
    If,
    Straddle,
    Loop,
    Leave,
    Switch,
    Tangle,
}

impl Statement {
    pub const COUNT: usize = Self::Tangle as usize + 1;
}

impl Generator<'_> {
    pub(super) fn statement(&mut self) {
        self.flow.statements_left = self.flow.statements_left.saturating_sub(1);
        let (flow, profile) = (&self.flow, &self.profile);
        let has_arrays = profile.has_private_memory || profile.has_local_memory;
        let weights = [
            (34, Statement::Assign),
            (if flow.loops > 0 { 10 } else { 4 }, Statement::Rotate),
            (if flow.loops > 0 { 8 } else { 3 }, Statement::Overtake),
            (5, Statement::Observe),
            (only_if(profile.has_vectors, 2), Statement::Repack),
            (2, Statement::Corner),
            (2, Statement::Conditions),
            (if has_arrays { 12 } else { 2 }, Statement::Store),
            (only_if(profile.has_atomics, 10), Statement::Atomic),
            (only_if(flow.is_converged, 14), Statement::Exchange),
            (12, Statement::SmallIf),
            (only_if(flow.can_nest(), 12), Statement::If),
            (only_if(flow.can_nest(), 2), Statement::Straddle),
            (only_if(flow.can_loop(), 12), Statement::Loop),
            (
                only_if(!flow.exits.is_empty(), if flow.nesting > 0 { 14 } else { 1 }),
                Statement::Leave,
            ),
            (only_if(flow.can_nest() && profile.has_jumps, 4), Statement::Switch),
            (only_if(flow.can_loop() && profile.has_jumps, 7), Statement::Tangle),
        ];
        let weights = weights
            .map(|(weight, statement)| (weight * profile.emphasis[statement as usize], statement));
        match self.choices.weighted(&weights) {
            Statement::Assign => self.assign(3),
            Statement::Rotate => self.rotate(),
            Statement::Overtake => self.overtake(),
            Statement::Observe => {
                let (ty, spread) = (self.any_type(), self.any_spread());
                let value = self.expression(ty, spread, 1);
                self.observe(value);
            }
            Statement::Repack => {
                let vector = self.repack();
                self.observe(vector);
            }
            Statement::Corner => self.corner(),
            Statement::Conditions => self.crowd_flags(),
            Statement::Store => self.store_own(),
            Statement::Atomic => self.atomic().into_iter().for_each(|old| self.observe(old)),
            Statement::Exchange => {
                self.exchange().into_iter().for_each(|value| self.observe(value))
            }
            Statement::SmallIf => self.small_if(),
            Statement::If => self.if_else(),
            Statement::Straddle => self.straddle(),
            Statement::Loop => self.counted_loop(),
            Statement::Leave => self.leave(),
            Statement::Switch => self.switch(),
            Statement::Tangle => self.tangle(),
        }
    }

    pub(super) fn assign(&mut self, depth: usize) {
        let (variable, spread) = self.choices.pick(&self.state);
        self.assign_to(variable, spread, depth);
    }

    fn assign_to(&mut self, variable: Variable, spread: Spread, depth: usize) {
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
        self.write(variable, value);
    }

    /// Passes values along among variables of one type. Round a ring, in a loop, that makes a cycle
    /// of phis; else it makes copies that must happen in order, and only once.
    fn rotate(&mut self) {
        let (first, spread) = self.choices.pick(&self.state);
        let ty = self.variables.ty(first);
        let is_alike =
            |&(other, s): &(Variable, Spread)| s == spread && self.variables.ty(other) == ty;
        let ring: Vec<Variable> =
            self.state.iter().copied().filter(is_alike).map(|(other, _)| other).take(4).collect();
        let mut values: Vec<Value> = ring.iter().map(|&variable| self.read(variable)).collect();
        if self.choices.percent(40) {
            values[0] = self.any_constant(ty);
        }
        values.rotate_left(1);
        for (variable, mut value) in ring.into_iter().zip(values) {
            if ty.element() != Scalar::Bool && self.choices.percent(15) {
                value = self.builder().bitcast(value, ty);
            }
            self.write(variable, value);
        }
    }

    /// Takes a view of a variable, which could share its storage, and looks at it only after the
    /// variable has changed.
    fn overtake(&mut self) {
        let (variable, spread) = self.choices.pick(&self.state);
        let (old, ty) = (self.read(variable), self.variables.ty(variable));
        let as_float = match ty.element() {
            Scalar::I32 => Some(Scalar::F32),
            Scalar::I64 if self.profile.has_doubles => Some(Scalar::F64),
            _ => None,
        };
        let (element, is_cast) = (self.choices.below(ty.len()), self.choices.percent(60));
        let view = match as_float {
            Some(float) if is_cast => self.builder().bitcast(old, ty.with_element(float)),
            _ => self.builder().extract(old, element),
        };
        self.assign_to(variable, spread, 1);
        if self.flow.can_nest() && self.choices.percent(30) {
            self.statement();
        }
        self.observe(view);
    }
}
