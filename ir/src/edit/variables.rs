//! SSA construction from variables that are assigned many times.
//!
//! A read that no write in its block answers becomes a phi of that block. Once the graph is
//! complete, each such phi reads the variable at the end of every predecessor, which may make more
//! phis. The ones that merge nothing are then removed, so the result is pruned SSA.

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use rustc_hash::FxHashMap;

use crate::analysis::Cfg;
use crate::{Block, Kernel, Type, Value};

/// A variable of [`Variables`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Variable(u32);
entity_impl!(Variable, "var");

/// Turns reads and writes of variables into phis.
///
/// Within a block, call [`Self::read`] and [`Self::write`] in program order. Blocks may come in any
/// order, and edges may be added until [`Self::finish`].
#[derive(Debug, Default)]
pub struct Variables {
    types: PrimaryMap<Variable, Type>,
    latest: FxHashMap<(Block, Variable), Value>,
    /// Values that stand for a variable on entry to a block, and are not yet phis.
    incoming: Vec<(Block, Variable, Value)>,
}

impl Variables {
    /// A new variable, undefined until it is written.
    pub fn declare(&mut self, ty: Type) -> Variable {
        self.types.push(ty)
    }

    /// The type that a variable was declared with.
    pub fn ty(&self, variable: Variable) -> Type {
        self.types[variable]
    }

    /// Assigns the variable.
    pub fn write(&mut self, block: Block, variable: Variable, value: Value) {
        self.latest.insert((block, variable), value);
    }

    /// The variable's current value.
    pub fn read(&mut self, kernel: &mut Kernel, block: Block, variable: Variable) -> Value {
        let ty = self.types[variable];
        *self.latest.entry((block, variable)).or_insert_with(|| {
            if block == Block::ENTRY {
                return kernel.undef(ty);
            }
            let value = kernel.add_value(ty);
            self.incoming.push((block, variable, value));
            value
        })
    }

    /// Completes the phis. Every block must be reachable or without predecessors.
    pub fn finish(self, kernel: &mut Kernel) {
        self.finish_replacing(kernel, &mut SecondaryMap::new());
    }

    /// The same, where some of the values that were written are to be replaced by others.
    pub fn finish_replacing(
        mut self,
        kernel: &mut Kernel,
        replacements: &mut SecondaryMap<Value, Option<Value>>,
    ) {
        let cfg = Cfg::new(kernel);
        while let Some((block, variable, phi)) = self.incoming.pop() {
            kernel.blocks[block].phis.push(phi);
            for edge in cfg.incoming(block) {
                // Most blocks have one predecessor, and need no phi to pass a value along.
                let mut source = edge.from;
                while let [only] = cfg.incoming(source)
                    && !self.latest.contains_key(&(source, variable))
                {
                    source = only.from;
                }
                let argument = self.read(kernel, source, variable);
                self.latest.insert((edge.from, variable), argument);
                edge.of_mut(kernel).arguments.push(argument);
            }
        }
        kernel.replace_uses(replacements);
        kernel.remove_trivial_phis();
    }
}
