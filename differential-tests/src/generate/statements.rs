//! Which statement comes next, and those that only assign variables.

use genlab_ir::{Feature, Scalar, Value, Variable};

use super::choices::only_if;
use super::{Generator, Spread};

#[derive(Clone, Copy)]
pub(super) enum Statement {
    Assign,
    Rotate,
    Overtake,
    Observe,
    Repack,
    Reinterpret,
    Fork,
    Corner,
    Conditions,
    Store,
    SharedStore,
    Record,
    Roam,
    Atomic,
    WideAtomic,
    FloatAtomic,
    SubGroup,
    BlockRead,
    Dot,
    Call,
    Exchange,
    SmallIf,
    If,
    Straddle,
    Loop,
    TouchingLoops,
    Sweep,
    SkipAhead,
    Leave,
    Switch,
    Tangle,
}

impl Statement {
    pub const COUNT: usize = Self::Tangle as usize + 1;

    /// The one that is there for a feature's sake.
    pub fn stressing(feature: Feature) -> Option<Self> {
        Some(match feature {
            Feature::Vectors => Self::Reinterpret,
            Feature::Loops => Self::Loop,
            Feature::Jumps => Self::Tangle,
            Feature::PrivateMemory => Self::Store,
            Feature::LocalMemory => Self::Exchange,
            Feature::Atomics => Self::Atomic,
            Feature::Structs => Self::Record,
            Feature::Calls => Self::Call,
            Feature::GenericPointers | Feature::GenericCasts => Self::Roam,
            Feature::SubGroups => Self::SubGroup,
            Feature::BlockReads => Self::BlockRead,
            Feature::WideAtomics => Self::WideAtomic,
            Feature::FloatAtomics => Self::FloatAtomic,
            Feature::DotProducts => Self::Dot,
            _ => return None,
        })
    }
}

impl Generator<'_> {
    pub(super) fn statement(&mut self) {
        self.flow.statements_left = self.flow.statements_left.saturating_sub(1);
        self.use_devices(12);
        let (flow, profile) = (&self.flow, &self.profile);
        let has_arrays = profile.has(Feature::PrivateMemory) || profile.has(Feature::LocalMemory);
        let (memory, has) = (&self.memory, |feature| profile.has(feature));
        let weights = [
            (34, Statement::Assign),
            (if flow.loops > 0 { 10 } else { 4 }, Statement::Rotate),
            (if flow.loops > 0 { 8 } else { 3 }, Statement::Overtake),
            (5, Statement::Observe),
            (only_if(profile.has(Feature::Vectors), 2), Statement::Repack),
            (only_if(has(Feature::Vectors), 5), Statement::Reinterpret),
            (only_if(has(Feature::Vectors), 3), Statement::Fork),
            (2, Statement::Corner),
            (2, Statement::Conditions),
            (if has_arrays { 12 } else { 2 }, Statement::Store),
            (only_if(profile.has(Feature::Atomics), 10), Statement::Atomic),
            (only_if(has(Feature::WideAtomics), 10), Statement::WideAtomic),
            (only_if(has(Feature::FloatAtomics), 10), Statement::FloatAtomic),
            (only_if(memory.launch.is_some(), 4), Statement::SharedStore),
            (only_if(!memory.records.is_empty(), 14), Statement::Record),
            (only_if(memory.roaming.is_some(), 16), Statement::Roam),
            (only_if(has(Feature::SubGroups), 20), Statement::SubGroup),
            (only_if(has(Feature::SubGroups) && has(Feature::BlockReads), 8), Statement::BlockRead),
            (only_if(has(Feature::DotProducts), 8), Statement::Dot),
            (
                only_if(!self.callees.is_empty(), if memory.launch.is_some() { 16 } else { 5 }),
                Statement::Call,
            ),
            (only_if(flow.is_converged, 14), Statement::Exchange),
            (12, Statement::SmallIf),
            (only_if(flow.can_nest(), 12), Statement::If),
            (only_if(flow.can_nest(), 2), Statement::Straddle),
            (only_if(flow.can_loop(), 12), Statement::Loop),
            (only_if(flow.can_loop(), 3), Statement::TouchingLoops),
            (only_if(flow.can_loop() && flow.loops < 2, 3), Statement::Sweep),
            (only_if(flow.can_loop() && has(Feature::Jumps), 2), Statement::SkipAhead),
            (
                only_if(!flow.exits.is_empty(), if flow.nesting > 0 { 14 } else { 1 }),
                Statement::Leave,
            ),
            (only_if(flow.can_nest() && profile.has(Feature::Jumps), 4), Statement::Switch),
            (only_if(flow.can_loop() && profile.has(Feature::Jumps), 7), Statement::Tangle),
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
            Statement::Reinterpret => self.reinterpret(),
            Statement::Fork => self.fork(),
            Statement::SharedStore => self.store_shared(),
            Statement::Record => self.use_record(),
            Statement::Roam => self.roam(),
            Statement::Atomic => self.atomic(Scalar::I32),
            Statement::WideAtomic => self.atomic(Scalar::I64),
            Statement::FloatAtomic => self.atomic(Scalar::F32),
            Statement::SubGroup => self.use_sub_group(),
            Statement::BlockRead => self.read_block(),
            Statement::Dot => {
                let spread = self.any_spread();
                let sum = self.dot(spread, 2);
                self.keep(sum, spread);
            }
            Statement::Call => self.call(),
            Statement::Exchange => self.exchange(),
            Statement::TouchingLoops => self.touching_loops(),
            Statement::Sweep => self.sweep(),
            Statement::SkipAhead => self.skip_ahead(),
            Statement::SmallIf => self.small_if(),
            Statement::If => self.if_else(),
            Statement::Straddle => self.straddle(),
            Statement::Loop => self.counted_loop(),
            Statement::Leave => self.leave(),
            Statement::Switch => self.switch(),
            Statement::Tangle => self.tangle(),
        }
    }

    /// Makes a value matter, by mixing it into a variable of its type or else by storing it.
    pub(super) fn keep(&mut self, value: Value, spread: Spread) {
        self.values.push((value, spread));
        let suits = |&&(variable, other): &&(Variable, Spread)| {
            other >= spread && self.variables.ty(variable) == self.kernel.ty(value)
        };
        let alike: Vec<Variable> =
            self.state.iter().filter(suits).map(|&(variable, _)| variable).collect();
        if alike.is_empty() || self.choices.percent(40) {
            return self.observe(value);
        }
        let variable = self.choices.pick(&alike);
        let old = self.read(variable);
        let new = self.mix(old, value);
        self.write(variable, new);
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
            Scalar::I32 if self.profile.has(Feature::F32) => Some(Scalar::F32),
            Scalar::I64 if self.profile.has(Feature::F64) => Some(Scalar::F64),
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
