//! A listing, once it is parsed.

use rustc_hash::FxHashMap;

use super::types::Type;
use super::{Leaves, Result};

#[derive(Default)]
pub(super) struct Module<'t> {
    /// One that cannot be parsed matters only if it is called.
    pub functions: FxHashMap<&'t str, Result<Function<'t>>>,
    pub globals: Vec<Global<'t>>,
}

pub(super) struct Global<'t> {
    pub name: &'t str,
    pub space: u32,
    pub ty: Type,
    pub content: Option<Operand<'t>>,
}

pub(super) struct Function<'t> {
    pub parameters: Vec<Parameter<'t>>,
    /// Values and blocks are numbered together, as their names are first met.
    pub names: usize,
    pub instructions: Vec<Instruction<'t>>,
    /// By the number of its name, where a block starts in `instructions`.
    pub starts: FxHashMap<usize, usize>,
    pub entry: usize,
}

pub(super) struct Parameter<'t> {
    pub name: &'t str,
    pub number: usize,
    pub ty: Type,
    /// What it points to, if the callee gets a copy of that.
    pub by_value: Option<Type>,
}

pub(super) struct Instruction<'t> {
    pub result: Option<usize>,
    pub op: Op<'t>,
    /// That of the result. For `alloca` and `getelementptr`, it is what is pointed to.
    pub ty: Type,
    pub operands: Vec<Operand<'t>>,
    /// Such as `nsw`.
    pub promises: Vec<&'t str>,
}

pub(super) enum Op<'t> {
    /// It works on each element of its operands. A comparison goes by its predicate.
    Elementwise(&'t str),
    Bitcast,
    ExtractElement,
    InsertElement,
    Shuffle,
    ExtractValue(Vec<usize>),
    InsertValue(Vec<usize>),
    Select,
    ElementPointer,
    Alloca,
    Load,
    Store,
    Call(&'t str),
    /// The block that each operand comes from.
    Phi(Vec<usize>),
    /// The first operand chooses the target of the later one that it equals, or else the first target.
    Branch(Vec<usize>),
    Return,
    Unreachable,
}

pub(super) struct Operand<'t> {
    pub ty: Type,
    pub value: Value<'t>,
}

pub(super) enum Value<'t> {
    Local(usize),
    Global(&'t str),
    Literal(Leaves),
    Aggregate(Vec<Operand<'t>>),
    Expression(Box<Instruction<'t>>),
}

impl Function<'_> {
    /// The blocks that a block may go to.
    pub fn successors(&self, block: usize) -> &[usize] {
        let rest = self.starts.get(&block).map_or(&[][..], |&start| &self.instructions[start..]);
        let targets = rest.iter().find_map(|instruction| match &instruction.op {
            Op::Branch(targets) => Some(&targets[..]),
            Op::Return | Op::Unreachable => Some(&[][..]),
            _ => None,
        });
        targets.unwrap_or_default()
    }
}
