//! A kernel: values, instructions, blocks and edges.
//!
//! Phis are block parameters: each edge carries one argument for each parameter of its target. An
//! edge can then be moved, split or doubled without visiting the target.

use arrayvec::ArrayVec;
use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;

use crate::{Location, Locations, Op, Opaque, Scalar, Space, Struct, Type};

/// An SSA value.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(u32);
entity_impl!(Value, "%");

/// A basic block.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Block(u32);
entity_impl!(Block, "b");

impl Block {
    /// Where every work-item starts. No edge leads here.
    pub const ENTRY: Self = Self(0);
}

/// Where a value comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the variants describe their fields")]
pub enum Origin {
    /// An instruction or a phi defines it.
    Computed,
    /// The kernel parameter at this position.
    Parameter(u32),
    /// Every element has these bits.
    Constant(u64),
    /// No particular value. It may be carried around, but traps where it would matter.
    Undef,
    /// Bits that no program should rely on, such as padding. Unlike `Undef`, they never trap.
    Any,
    /// The address of a local or private array of this many bytes, which starts undefined. It may be
    /// declared as [an array of a struct](Kernel::struct_of), which has this number.
    Array { bytes: u32, alignment: u32, of: Option<u32> },
    /// The global address of the read-only [`Kernel::table`] with this number.
    Table { number: u32, alignment: u32 },
}

/// A kernel parameter.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parameter {
    /// The name under which a buffer is dumped.
    pub name: String,
    /// The value inside the kernel.
    pub value: Value,
    /// The OpenCL C type, such as `float4*`, which gives a launch file its default element type.
    pub source_type: Option<String>,
    /// The bytes of a struct that no vector can hold. The value is then an `i8`, the first of them.
    pub size: Option<u16>,
    alignment: u32,
}

impl Parameter {
    /// What it is, if its [`Self::source_type`] says that it is an image or a sampler.
    pub fn opaque(&self) -> Option<Opaque> {
        Opaque::named(self.source_type.as_deref()?)
    }
}

/// An instruction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Inst {
    /// What it does.
    pub op: Op,
    /// What it reads.
    pub operands: ArrayVec<Value, { Inst::MAX_OPERANDS }>,
    /// What it defines.
    pub result: Option<Value>,
    /// Where it came from.
    pub location: Option<Location>,
}

impl Inst {
    /// Only a call has more than three.
    pub const MAX_OPERANDS: usize = 7;

    /// An instruction.
    ///
    /// # Panics
    /// If there are more than [`Self::MAX_OPERANDS`].
    pub fn new(op: Op, operands: &[Value], result: Option<Value>) -> Self {
        Self { op, operands: operands.iter().copied().collect(), result, location: None }
    }

    /// What a compiler means to compute in place of this [`Op::Math`], if it has said.
    pub fn proposal(&self) -> Option<Value> {
        let Op::Math(function) = self.op else { return None };
        self.operands.get(function.arity()).copied()
    }
}

/// A control-flow edge.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edge {
    /// Where it leads.
    pub target: Block,
    /// The values that the target's phis take, all at once.
    pub arguments: Vec<Value>,
}

impl From<Block> for Edge {
    fn from(target: Block) -> Self {
        Self { target, arguments: Vec::new() }
    }
}

/// How a block ends.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs, reason = "the variants describe their fields")]
pub enum Terminator {
    /// Ends the work-item.
    #[default]
    Return,
    /// Takes the edge.
    Jump(Edge),
    /// Takes the first edge if `condition` holds, else the second.
    Branch { condition: Value, edges: [Edge; 2] },
    /// Takes the edge at the position of `selector` in `cases`, else the one extra edge at the end.
    Switch { selector: Value, cases: Vec<u64>, edges: Vec<Edge> },
}

impl Terminator {
    /// A two-way branch.
    pub fn branch(condition: Value, taken: impl Into<Edge>, otherwise: impl Into<Edge>) -> Self {
        Self::Branch { condition, edges: [taken.into(), otherwise.into()] }
    }

    /// The edges out.
    pub fn edges(&self) -> &[Edge] {
        match self {
            Self::Return => &[],
            Self::Jump(edge) => std::slice::from_ref(edge),
            Self::Branch { edges, .. } => edges,
            Self::Switch { edges, .. } => edges,
        }
    }

    /// The edges out, to change.
    pub fn edges_mut(&mut self) -> &mut [Edge] {
        self.parts_mut().1
    }

    /// The value that chooses among the edges.
    pub fn chooser(&self) -> Option<Value> {
        match *self {
            Self::Branch { condition: value, .. } | Self::Switch { selector: value, .. } => {
                Some(value)
            }
            Self::Return | Self::Jump(_) => None,
        }
    }

    /// Every value read: the chooser, then the edges' arguments.
    pub fn uses(&self) -> impl Iterator<Item = Value> {
        let arguments = self.edges().iter().flat_map(|edge| edge.arguments.iter().copied());
        self.chooser().into_iter().chain(arguments)
    }

    /// Every value read, to change.
    pub fn uses_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        let (chooser, edges) = self.parts_mut();
        chooser.into_iter().chain(edges.iter_mut().flat_map(|edge| &mut edge.arguments))
    }

    fn parts_mut(&mut self) -> (Option<&mut Value>, &mut [Edge]) {
        match self {
            Self::Return => (None, &mut []),
            Self::Jump(edge) => (None, std::slice::from_mut(edge)),
            Self::Branch { condition, edges } => (Some(condition), edges),
            Self::Switch { selector, edges, .. } => (Some(selector), edges),
        }
    }
}

/// The content of a block.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct BlockData {
    /// The values that incoming edges define.
    pub phis: Vec<Value>,
    /// The instructions, in order.
    pub insts: Vec<Inst>,
    /// How it ends.
    pub terminator: Terminator,
}

impl BlockData {
    /// Every value defined here, in order.
    pub fn definitions(&self) -> impl Iterator<Item = Value> {
        self.phis.iter().copied().chain(self.insts.iter().filter_map(|inst| inst.result))
    }

    /// The edge that does what `incoming` and then `onward` do, if the instructions between are left out.
    pub fn edge_through(&self, incoming: &Edge, onward: &Edge) -> Edge {
        let position = |value| self.phis.iter().position(|&phi| phi == value);
        let passed = |&value| position(value).map_or(value, |index| incoming.arguments[index]);
        Edge { target: onward.target, arguments: onward.arguments.iter().map(passed).collect() }
    }

    /// Every value read here, in order.
    pub fn uses(&self) -> impl Iterator<Item = Value> {
        let operands = self.insts.iter().flat_map(|inst| inst.operands.iter().copied());
        operands.chain(self.terminator.uses())
    }

    /// Every value read here, to change.
    pub fn uses_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        let operands = self.insts.iter_mut().flat_map(|inst| &mut inst.operands);
        operands.chain(self.terminator.uses_mut())
    }
}

/// A place in a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Site {
    /// The block.
    pub block: Block,
    /// The instruction's position in it. One past the last is the terminator.
    pub index: usize,
}

/// One item of code that is nested ifs and loops, read from top to bottom. It is flat so that no pass
/// needs to recurse.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "they are the keywords")]
pub enum Step {
    Block(Block),
    /// The block before it branches. The first arm may be either of its edges.
    If,
    Else,
    EndIf,
    Loop,
    EndLoop,
    Break,
    Continue,
}

/// Code that a kernel calls, and that a compiler is asked not to inline.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Function {
    /// Its parameters, private arrays and blocks. It has no functions of its own, and calls those of
    /// the kernel that come before it.
    pub body: Kernel,
    /// The type of what it yields.
    pub result: Option<Type>,
    /// How many of the last parameters are passed together, as one struct.
    pub packed: usize,
}

/// A compute kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Kernel {
    /// The name that a launch file calls it by.
    pub name: String,
    /// The blocks, starting with [`Block::ENTRY`].
    pub blocks: PrimaryMap<Block, BlockData>,
    /// The places in the source that instructions name. The text form leaves them out.
    pub locations: Locations,
    /// The location that [`Self::append`] gives. A pass that rewrites an instruction sets it to that
    /// one's, and clears it when it is done.
    pub cursor: Option<Location>,
    /// The only size of work-group that it may be launched with.
    pub group_size: Option<[u32; 3]>,
    /// The only number of work-items to a thread that it may be compiled for.
    pub sub_group_size: Option<u32>,
    /// What [`Op::Call`] names.
    pub functions: Vec<Function>,
    /// What the program's variables hold before the first launch. Its kernels all have the same.
    pub globals: Vec<u8>,
    pub(crate) parameters: Vec<Parameter>,
    pub(crate) structs: Vec<Struct>,
    pub(crate) tables: Vec<Vec<u8>>,
    pub(crate) values: PrimaryMap<Value, (Type, Origin)>,
    /// Equal constants are one value, so passes compare them by number.
    pub(crate) literals: FxHashMap<(Type, Origin), Value>,
}

impl Kernel {
    /// The alignment of an array, a table or a local argument that names none.
    pub const DEFAULT_ALIGNMENT: u32 = 16;
    /// The greatest alignment that one may name.
    pub const MAX_ALIGNMENT: u32 = 1 << 16;

    /// A kernel that returns at once.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            blocks: [BlockData::default()].into_iter().collect(),
            locations: Locations::default(),
            cursor: None,
            group_size: None,
            sub_group_size: None,
            functions: Vec::new(),
            globals: Vec::new(),
            parameters: Vec::new(),
            structs: Vec::new(),
            tables: Vec::new(),
            values: PrimaryMap::new(),
            literals: FxHashMap::default(),
        }
    }

    /// The parameters, in order.
    pub fn parameters(&self) -> &[Parameter] {
        &self.parameters
    }

    /// The image or the sampler that the parameter at a position is.
    pub fn opaque(&self, position: u8) -> Option<Opaque> {
        self.parameters().get(usize::from(position))?.opaque()
    }

    /// Every value, used or not.
    pub fn values(&self) -> impl ExactSizeIterator<Item = Value> + use<> {
        self.values.keys()
    }

    /// Every instruction, block by block.
    pub fn insts(&self) -> impl Iterator<Item = &Inst> {
        self.blocks.values().flat_map(|block| &block.insts)
    }

    /// The same, each with its place.
    pub fn sited_insts(&self) -> impl DoubleEndedIterator<Item = (Site, &Inst)> {
        self.blocks.iter().flat_map(|(block, data)| {
            data.insts.iter().enumerate().map(move |(index, inst)| (Site { block, index }, inst))
        })
    }

    /// Every value that a phi or an instruction defines, block by block.
    pub fn definitions(&self) -> impl Iterator<Item = Value> {
        self.blocks.values().flat_map(BlockData::definitions)
    }

    /// Every value read, once for each time that it is.
    pub fn uses(&self) -> impl Iterator<Item = Value> {
        self.blocks.values().flat_map(BlockData::uses)
    }

    /// Every value read, to change.
    pub fn uses_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.blocks.values_mut().flat_map(BlockData::uses_mut)
    }

    /// Every edge, to change.
    pub fn edges_mut(&mut self) -> impl Iterator<Item = &mut Edge> {
        self.blocks.values_mut().flat_map(|block| block.terminator.edges_mut())
    }

    /// Each phi of an edge's target, with the value that the edge gives it.
    #[inline]
    pub fn copies(&self, edge: &Edge) -> impl Iterator<Item = (Value, Value)> {
        self.blocks[edge.target].phis.iter().copied().zip(edge.arguments.iter().copied())
    }

    /// The type of a value.
    pub fn ty(&self, value: Value) -> Type {
        self.values[value].0
    }

    /// Where a value comes from.
    pub fn origin(&self, value: Value) -> Origin {
        self.values[value].1
    }

    /// Whether an instruction or a phi defines the value.
    pub fn is_computed(&self, value: Value) -> bool {
        self.origin(value) == Origin::Computed
    }

    /// The bits of each element, if the value is a constant.
    pub fn as_constant(&self, value: Value) -> Option<u64> {
        match self.origin(value) {
            Origin::Constant(bits) => Some(bits),
            _ => None,
        }
    }

    /// The type that a load, a store or an atomic moves.
    pub fn accessed(&self, inst: &Inst) -> Option<Type> {
        match inst.op {
            Op::Load | Op::Atomic(_) => inst.result.map(|result| self.ty(result)),
            Op::Store => Some(self.ty(inst.operands[1])),
            _ => None,
        }
    }

    /// The element that `inst` copies unchanged into `element` of its result, if that is all it does.
    #[inline]
    pub fn copied_element(&self, inst: &Inst, element: usize) -> Option<(Value, usize)> {
        let bits = |value| self.ty(value).element().bits();
        match (inst.op, &inst.operands[..]) {
            (Op::Bitcast, &[x]) if bits(x) == bits(inst.result?) => Some((x, element)),
            (Op::Extract, &[vector, index]) => Some((vector, self.as_constant(index)? as usize)),
            (Op::Insert, &[vector, x, index]) => {
                let is_replaced = self.as_constant(index)? == element as u64;
                Some(if is_replaced { (x, 0) } else { (vector, element) })
            }
            _ => None,
        }
    }

    /// The kernel itself, then the body of each of its functions.
    pub fn bodies(&self) -> impl Iterator<Item = &Self> + Clone {
        std::iter::once(self).chain(self.functions.iter().map(|function| &function.body))
    }

    /// The size in instructions, counting functions and terminators, and not phis.
    pub fn instruction_count(&self) -> usize {
        self.bodies().flat_map(|body| body.blocks.values()).map(|block| block.insts.len() + 1).sum()
    }

    /// Appends a parameter.
    pub fn add_parameter(&mut self, name: &str, ty: Type, source_type: Option<&str>) -> Value {
        let value = self.values.push((ty, Origin::Parameter(self.parameters.len() as u32)));
        let source_type = source_type.map(str::to_owned);
        let alignment = Self::DEFAULT_ALIGNMENT;
        self.parameters.push(Parameter {
            name: name.to_owned(),
            value,
            source_type,
            size: None,
            alignment,
        });
        value
    }

    /// Appends a parameter that has a [size](Parameter::size).
    pub fn add_struct_parameter(
        &mut self,
        name: &str,
        size: u16,
        source_type: Option<&str>,
    ) -> Value {
        let (position, value) =
            (self.parameters.len(), self.add_parameter(name, Scalar::I8.into(), source_type));
        self.parameters[position].size = Some(size);
        value
    }

    /// The position of the parameter that a value is, if it is one.
    pub fn position_of(&self, value: Value) -> Option<usize> {
        match self.origin(value) {
            Origin::Parameter(position) => Some(position as usize),
            _ => None,
        }
    }

    /// Adds a local or private array, and gives its address.
    pub fn add_array(&mut self, space: Space, bytes: u32) -> Value {
        self.values.push((
            Scalar::Pointer(space).into(),
            Origin::Array { bytes, alignment: Self::DEFAULT_ALIGNMENT, of: None },
        ))
    }

    /// Declares an array to be one of structs, or with `None` of plain bytes. That changes no result,
    /// but tells a compiler where the members are.
    pub fn set_struct(&mut self, array: Value, members: Option<Struct>) {
        if let Origin::Array { of, .. } = &mut self.values[array].1 {
            *of = members.is_some().then_some(self.structs.len() as u32);
            self.structs.extend(members);
        }
    }

    /// The struct that a value is declared to be an array of.
    pub fn struct_of(&self, array: Value) -> Option<&Struct> {
        match self.origin(array) {
            Origin::Array { of, .. } => Some(&self.structs[of? as usize]),
            _ => None,
        }
    }

    /// Adds read-only data, and gives its address.
    pub fn add_table(&mut self, bytes: Vec<u8>) -> Value {
        self.tables.push(bytes);
        self.values.push((
            Scalar::Pointer(Space::Global).into(),
            Origin::Table {
                number: self.tables.len() as u32 - 1,
                alignment: Self::DEFAULT_ALIGNMENT,
            },
        ))
    }

    /// The bytes that a value points to, if it is the address of a table.
    pub fn table(&self, value: Value) -> Option<&[u8]> {
        match self.origin(value) {
            Origin::Table { number, .. } => Some(&self.tables[number as usize]),
            _ => None,
        }
    }

    /// What the address is a multiple of, if the value is an array, a table or a local parameter.
    pub fn alignment(&self, value: Value) -> Option<u32> {
        match self.origin(value) {
            Origin::Array { alignment, .. } | Origin::Table { alignment, .. } => Some(alignment),
            Origin::Parameter(position) => (self.ty(value).space() == Some(Space::Local))
                .then(|| self.parameters[position as usize].alignment),
            Origin::Computed | Origin::Constant(_) | Origin::Undef | Origin::Any => None,
        }
    }

    /// Sets the [`Self::alignment`] of a value that has one.
    pub fn align(&mut self, value: Value, bytes: u32) {
        match &mut self.values[value].1 {
            Origin::Array { alignment, .. } | Origin::Table { alignment, .. } => *alignment = bytes,
            Origin::Parameter(position) => self.parameters[*position as usize].alignment = bytes,
            Origin::Computed | Origin::Constant(_) | Origin::Undef | Origin::Any => {}
        }
    }

    /// Adds a block that returns.
    pub fn add_block(&mut self) -> Block {
        self.blocks.push(BlockData::default())
    }

    /// Adds several, in order.
    pub fn add_blocks<const N: usize>(&mut self) -> [Block; N] {
        std::array::from_fn(|_| self.add_block())
    }

    /// Adds an instruction at the end of a block.
    pub fn append(&mut self, block: Block, op: Op, operands: &[Value], result: Option<Value>) {
        self.blocks[block]
            .insts
            .push(Inst { location: self.cursor, ..Inst::new(op, operands, result) });
    }

    /// Adds a value for an instruction to define.
    pub fn add_value(&mut self, ty: Type) -> Value {
        self.values.push((ty, Origin::Computed))
    }

    /// Gives a computed value another type. The caller mends its definition and its uses.
    pub fn retype(&mut self, value: Value, ty: Type) {
        self.values[value].0 = ty;
    }

    /// Appends a phi to a block. The caller gives every incoming edge its argument.
    pub fn add_phi(&mut self, block: Block, ty: Type) -> Value {
        let value = self.add_value(ty);
        self.blocks[block].phis.push(value);
        value
    }

    /// The constant whose every element is `bits`, cut to the element's width.
    pub fn constant(&mut self, ty: impl Into<Type>, bits: u64) -> Value {
        let ty = ty.into();
        self.literal(ty, Origin::Constant(bits & ty.element().mask()))
    }

    /// The undefined value of a type.
    pub fn undef(&mut self, ty: impl Into<Type>) -> Value {
        self.literal(ty.into(), Origin::Undef)
    }

    /// The value of a type whose bits are unspecified.
    pub fn any(&mut self, ty: impl Into<Type>) -> Value {
        self.literal(ty.into(), Origin::Any)
    }

    fn literal(&mut self, ty: Type, origin: Origin) -> Value {
        *self.literals.entry((ty, origin)).or_insert_with(|| self.values.push((ty, origin)))
    }
}
