//! Keeps the kernel in SSA form while its blocks move.
//!
//! A definition inside a guard no longer dominates its uses after that guard, although every lane
//! that gets to a use has passed it. Such a value becomes a variable, undefined on the other paths.

use cranelift_entity::SecondaryMap;
use genlab_ir::{Block, Kernel, Value, Variable, Variables};

/// An arm of an if, or the body of a loop.
struct Scope {
    parent: usize,
    /// The branch or the loop header, before which nothing defined inside has a value.
    opener: Block,
    is_open: bool,
}

#[derive(Clone, Copy)]
struct Definition {
    value: Value,
    block: Block,
    /// The innermost scope around the definition that no use has yet seen closed.
    scope: usize,
    variable: Option<Variable>,
}

pub(super) struct Repair {
    pub variables: Variables,
    definitions: SecondaryMap<Value, Option<Definition>>,
    scopes: Vec<Scope>,
    /// The open scopes, innermost last. The whole kernel is scope 0, and not listed.
    open: Vec<usize>,
}

impl Repair {
    pub fn new() -> Self {
        let scopes = vec![Scope { parent: 0, opener: Block::ENTRY, is_open: true }];
        Self {
            variables: Variables::default(),
            definitions: SecondaryMap::new(),
            scopes,
            open: Vec::new(),
        }
    }

    pub fn open_scope(&mut self, opener: Block) {
        self.scopes.push(Scope { parent: self.current(), opener, is_open: true });
        self.open.push(self.scopes.len() - 1);
    }

    /// Gives the opener of the scope that it closes.
    pub fn close_scope(&mut self) -> Block {
        let scope = &mut self.scopes[self.open.pop().expect("a scope is open")];
        scope.is_open = false;
        scope.opener
    }

    /// How many scopes are open.
    pub fn depth(&self) -> usize {
        self.open.len()
    }

    /// The opener of the outermost scope that is open beyond `depth`.
    pub fn opener_beyond(&self, depth: usize) -> Option<Block> {
        self.open.get(depth).map(|&scope| self.scopes[scope].opener)
    }

    fn current(&self) -> usize {
        self.open.last().copied().unwrap_or(0)
    }

    /// From the end of `block` on, `value` stands for `original`.
    pub fn define(&mut self, original: Value, value: Value, block: Block) {
        self.definitions[original] =
            Some(Definition { value, block, scope: self.current(), variable: None });
    }

    /// What stands for `original` in `block`.
    pub fn resolve(&mut self, kernel: &mut Kernel, original: Value, block: Block) -> Value {
        let Some(definition) = &mut self.definitions[original] else { return original };
        let ty = kernel.ty(original);
        while let Scope { parent, opener, is_open: false } = self.scopes[definition.scope] {
            let variable = *definition.variable.get_or_insert_with(|| self.variables.declare(ty));
            // Without this the value of an earlier trip would be carried round every enclosing loop.
            self.variables.write(opener, variable, kernel.undef(ty));
            self.variables.write(definition.block, variable, definition.value);
            definition.scope = parent;
        }
        definition
            .variable
            .map_or(definition.value, |variable| self.variables.read(kernel, block, variable))
    }
}
