//! Tidying that every producer of IR needs.

use cranelift_entity::{EntityRef, EntitySet, PrimaryMap, SecondaryMap};

use crate::analysis::{Cfg, Groups};
use crate::{Block, Inst, Kernel, Op, Origin, Provided, Scalar, Space, Type, Value};

impl Kernel {
    /// Rewrites each use of a key of `replacements`, following chains to their end.
    pub fn replace_uses(&mut self, replacements: &mut SecondaryMap<Value, Option<Value>>) {
        for value in self.uses_mut() {
            *value = resolve(replacements, *value);
        }
    }

    /// Replaces each phi that only ever takes one value by that value. Says whether there were any.
    pub fn remove_trivial_phis(&mut self) -> bool {
        let inputs = self.phi_inputs();
        let readers =
            Groups::new(self.values.len(), inputs.iter().map(|&(phi, input)| (input, phi)));
        let mut pending: Vec<Value> = inputs.iter().map(|&(phi, _)| phi).collect();
        pending.dedup();
        let inputs = Groups::new(self.values.len(), inputs.iter().copied());

        let mut replacements =
            SecondaryMap::<Value, Option<Value>>::with_capacity(self.values.len());
        // A replacement can reach a phi through one that is already gone, where `readers` does not
        // look; so sweep until nothing changes. The second sweep is nearly always the last.
        let mut phis = pending.clone();
        let mut changed = false;
        while !pending.is_empty() {
            let mut progress = false;
            while let Some(phi) = pending.pop() {
                if replacements[phi].is_some() {
                    continue;
                }
                let mut others = (inputs[phi].iter())
                    .map(|&input| resolve(&mut replacements, input))
                    .filter(|&input| input != phi);
                if let Some(first) = others.next()
                    && others.all(|input| input == first)
                {
                    replacements[phi] = Some(first);
                    pending.extend(&readers[phi]);
                    progress = true;
                }
            }
            if progress {
                phis.retain(|&phi| replacements[phi].is_none());
                pending.extend(&phis);
                changed = true;
            }
        }
        if changed {
            self.retain_phis(|phi| replacements[phi].is_none());
            self.replace_uses(&mut replacements);
        }
        changed
    }

    /// The values on which some effect or branch depends.
    pub fn live_values(&self) -> EntitySet<Value> {
        let mut inputs = self.phi_inputs();
        let mut pending = Vec::new();
        for block in self.blocks.values() {
            pending.extend(block.terminator.chooser());
            for inst in &block.insts {
                match inst.result {
                    Some(result) if !inst.op.has_effect() => {
                        inputs.extend(inst.operands.iter().map(|&operand| (result, operand)));
                    }
                    _ => pending.extend(inst.operands.iter().chain(&inst.result)),
                }
            }
        }
        Groups::new(self.values.len(), inputs.iter().copied()).reached_from(pending)
    }

    /// Removes the instructions and phis that are not live. Says whether there were any.
    pub fn remove_dead_code(&mut self) -> bool {
        let live = self.live_values();
        if self.definitions().all(|value| live.contains(value)) {
            return false;
        }
        self.retain_phis(|phi| live.contains(phi));
        for block in self.blocks.values_mut() {
            block.insts.retain(|inst| inst.result.is_none_or(|result| live.contains(result)));
        }
        true
    }

    /// Removes the blocks that cannot be reached, and numbers the rest in reverse post-order. Says
    /// whether any were removed.
    pub fn remove_unreachable_blocks(&mut self) -> bool {
        let cfg = Cfg::new(self);
        let mut old = std::mem::take(&mut self.blocks);
        for &block in cfg.order() {
            let mut data = std::mem::take(&mut old[block]);
            for edge in data.terminator.edges_mut() {
                edge.target = Block::new(cfg.position(edge.target));
            }
            self.blocks.push(data);
        }
        self.blocks.len() < old.len()
    }

    /// Removes the parameter at `position` if nothing uses it, and says whether it did.
    pub fn remove_parameter(&mut self, position: usize) -> bool {
        let value = self.parameters[position].value;
        let counts_positions =
            |&(ty, _): &(Type, _)| matches!(ty.space(), Some(Space::Argument(_)));
        let has_images = self.insts().any(|inst| matches!(inst.op, Op::Image(_)));
        if has_images
            || self.uses().any(|used| used == value)
            || self.values.values().any(counts_positions)
        {
            return false;
        }
        self.parameters.remove(position);
        for (position, parameter) in (0..).zip(&self.parameters) {
            self.values[parameter.value].1 = Origin::Parameter(position);
        }
        self.renumber_values();
        true
    }

    /// The kernel with each [proposal](Inst::proposal) in its function's place, if it has any.
    pub fn as_proposed(&self) -> Option<Self> {
        self.insts().find_map(Inst::proposal)?;
        let (mut kernel, mut replacements) = (self.clone(), SecondaryMap::new());
        for (result, proposal) in self.insts().filter_map(|inst| inst.result.zip(inst.proposal())) {
            replacements[result] = Some(proposal);
        }
        for block in kernel.blocks.values_mut() {
            block.insts.retain(|inst| inst.proposal().is_none());
        }
        kernel.replace_uses(&mut replacements);
        Some(kernel)
    }

    /// Makes [the program's variables](Self::globals) the buffer of a new, last parameter, and gives
    /// what that must hold.
    pub fn pass_globals(&mut self, name: &str) -> Vec<u8> {
        *self = self.inlined().into_owned();
        let buffer =
            self.add_parameter(name, Scalar::Pointer(Space::Global).into(), Some("uchar*"));
        let is_theirs = |inst: &Inst| inst.op == Op::Address(Provided::Globals);
        let mut replacements = SecondaryMap::new();
        for result in self.insts().filter(|inst| is_theirs(inst)).filter_map(|inst| inst.result) {
            replacements[result] = Some(buffer);
        }
        self.blocks.values_mut().for_each(|block| block.insts.retain(|inst| !is_theirs(inst)));
        self.replace_uses(&mut replacements);
        std::mem::take(&mut self.globals)
    }

    /// Removes the functions that no call leads to. Says whether there were any.
    pub fn remove_unused_functions(&mut self) -> bool {
        let before = self.functions.len();
        for position in (0..before).rev().map(|position| position as u8) {
            if self.bodies().flat_map(Self::insts).any(|inst| inst.op == Op::Call(position)) {
                continue;
            }
            self.functions.remove(position.into());
            let bodies = self.functions.iter_mut().map(|function| &mut function.body.blocks);
            let blocks = bodies.chain([&mut self.blocks]).flat_map(PrimaryMap::values_mut);
            for inst in blocks.flat_map(|block| &mut block.insts) {
                if let Op::Call(callee) = &mut inst.op {
                    *callee -= u8::from(*callee > position);
                }
            }
        }
        self.functions.len() < before
    }

    /// Numbers the values in order of definition, and forgets the unused constants and arrays.
    pub fn renumber_values(&mut self) {
        let mut used = EntitySet::with_capacity(self.values.len());
        used.extend(self.uses());
        let is_array = |&value: &Value| {
            matches!(self.origin(value), Origin::Array { .. } | Origin::Table { .. })
        };
        let order = (self.parameters.iter().map(|parameter| parameter.value))
            .chain(self.values().filter(is_array).filter(|&array| used.contains(array)))
            .chain(self.definitions())
            .chain(self.uses());
        let mut renamed = vec![None; self.values.len()];
        let mut values = PrimaryMap::new();
        for value in order {
            renamed[value.index()].get_or_insert_with(|| values.push(self.values[value]));
        }

        let rename = |value: &mut Value| renamed[value.index()].map(|new| *value = new).is_some();
        self.values = values;
        self.literals.retain(|_, value| rename(value));
        for parameter in &mut self.parameters {
            rename(&mut parameter.value);
        }
        for block in self.blocks.values_mut() {
            let results = block.insts.iter_mut().filter_map(|inst| inst.result.as_mut());
            results.chain(&mut block.phis).for_each(|value| _ = rename(value));
            block.uses_mut().for_each(|value| _ = rename(value));
        }
    }

    /// Every pair of a phi and a value that some edge gives it.
    pub fn phi_inputs(&self) -> Vec<(Value, Value)> {
        let mut inputs = Vec::new();
        for edge in self.blocks.values().flat_map(|block| block.terminator.edges()) {
            inputs.extend(self.copies(edge));
        }
        inputs
    }

    /// Removes the phis that `keep` turns down, and their arguments.
    pub fn retain_phis(&mut self, keep: impl Fn(Value) -> bool) {
        for block in self.blocks.keys() {
            let mut terminator = std::mem::take(&mut self.blocks[block].terminator);
            for edge in terminator.edges_mut() {
                let mut phis = self.blocks[edge.target].phis.iter();
                edge.arguments.retain(|_| phis.next().is_some_and(|&phi| keep(phi)));
            }
            self.blocks[block].terminator = terminator;
        }
        for block in self.blocks.values_mut() {
            block.phis.retain(|&phi| keep(phi));
        }
    }
}

/// The end of a chain of replacements, which is shortened on the way.
fn resolve(replacements: &mut SecondaryMap<Value, Option<Value>>, mut value: Value) -> Value {
    while let Some(next) = replacements[value] {
        let after = replacements[next].unwrap_or(next);
        replacements[value] = Some(after);
        value = after;
    }
    value
}
