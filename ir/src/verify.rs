//! The verifier.
//!
//! It checks that every block is reachable, that edges fit their targets, that operands have the
//! types their operations take, and that each value has one definition, which dominates its uses.
//! It checks functions in the same way, and that sub-group operations stand where they have one meaning.
//! What depends on data (bounds, division, undefined values, barriers) is the interpreter's to find.

use cranelift_entity::EntityRef;

use crate::analysis::{Cfg, Dominators, Loops};
use crate::{
    Atomic, Block, Cast, Compare, Function, Inst, Kernel, Op, Origin, Rounding, Scalar, Site,
    Space, Struct, SubGroup, Terminator, Type, Unary, Value,
};

/// The most instructions that inlining may add to a kernel.
const MAX_INLINED: u64 = 1 << 20;

/// Why a kernel is not valid, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{}, instruction {}: {flaw}", function.map(|f| format!("function {f}, ")).unwrap_or_default(), site.block, site.index)]
pub struct VerifyError {
    /// The position of the function, unless it is in the kernel itself.
    pub function: Option<usize>,
    /// Where.
    pub site: Site,
    /// Why.
    pub flaw: Flaw,
}

/// A rule of the IR that is broken.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum Flaw {
    #[error("no path leads to this block")]
    Unreachable,
    #[error("the entry block cannot have phis or be jumped to")]
    EntryIsTarget,
    #[error("{0} does not exist")]
    NoSuchBlock(Block),
    #[error("{0} is defined twice")]
    Redefined(Value),
    #[error("{0} is used where it may not have been defined")]
    NotDominated(Value),
    #[error("`{op}` cannot take ({operands}) and give {result}")]
    Types { op: Op, operands: String, result: String },
    #[error("the index is past the end of the vector")]
    IndexOutOfRange,
    #[error("the edge passes ({given}) to a block that takes ({expected})")]
    EdgeTypes { given: String, expected: String },
    #[error("a branch needs a bool, and a switch an integer")]
    ChooserType,
    #[error("a switch needs distinct cases that fit its type, each with an edge, and a default")]
    SwitchCases,
    #[error("parameter `{0}` must be a number, a vector of them, or a global or local pointer")]
    ParameterType(String),
    #[error("an array must be local or private")]
    ArraySpace,
    #[error("`ptr.arg{0}` needs a global pointer as parameter {0}")]
    NoSuchBuffer(u8),
    #[error("an alignment must be a power of two up to {}, not {}", Kernel::MAX_ALIGNMENT, .0)]
    Alignment(u32),
    #[error("a work-group or sub-group cannot be required to be empty")]
    EmptyGroup,
    #[error(
        "an array of structs must be private, and hold a whole number of them, whose 1 to {} members are numbers or vectors of 2, 4, 8 or 16",
        Struct::MAX_MEMBERS
    )]
    Struct,
    #[error("a generic pointer cannot be an element of a vector, or a constant other than null")]
    GenericPointer,
    #[error("function {0} is not defined before this call")]
    NoSuchFunction(u8),
    #[error("a function takes up to {} values, and has no `ptr.argN`", Inst::MAX_OPERANDS)]
    FunctionSignature,
    #[error(
        "a function has no local arrays, tables, images, variables, functions or required sizes of its own"
    )]
    FunctionContent,
    #[error("`yield` must stand just before a `return`, in a function that gives its type")]
    Yield,
    #[error("`print.argument` must lead to another or to `print`, past nothing but arithmetic")]
    PrintArgument,
    #[error("an image must be a `ptr.global` and a sampler an `i32`, and neither is an operand")]
    Opaque,
    #[error("inlining would add more than {MAX_INLINED} instructions")]
    TooMuchInlining,
    #[error(
        "a sub-group operation needs a `sub_group_size` of 8, 16 or 32, which a cluster must divide"
    )]
    SubGroupSize,
    #[error(
        "a sub-group operation cannot stand in a loop with several entries or back edges, or between a loop's exits and where they meet"
    )]
    Unsettled,
}

/// What a body is verified within.
struct Context<'k> {
    /// The functions that it may call.
    callees: &'k [Function],
    /// What each of those comes to.
    summaries: &'k [Summary],
    result: Option<Type>,
    sub_group_size: Option<u32>,
}

/// A body with all that it calls.
#[derive(Clone, Copy)]
struct Summary {
    instructions: u64,
    uses_sub_groups: bool,
}

impl Kernel {
    /// Checks the rules that every other part of genlab relies on.
    ///
    /// # Errors
    /// The first rule found broken.
    pub fn verify(&self) -> Result<(), VerifyError> {
        let mut summaries = Vec::new();
        for (position, function) in self.functions.iter().map(Some).chain([None]).enumerate() {
            let context = Context {
                callees: &self.functions[..position],
                summaries: &summaries,
                result: function.and_then(|function| function.result),
                sub_group_size: self.sub_group_size,
            };
            let body = function.map_or(self, |function| &function.body);
            let signature = function.map_or_else(|| self.verify_parameters(), verify_function);
            let summary =
                signature.map_err(at(Block::ENTRY, 0)).and_then(|()| body.verify_body(&context));
            let function = function.map(|_| position);
            summaries.push(summary.map_err(|error| VerifyError { function, ..error })?);
        }
        Ok(())
    }

    fn verify_body(&self, context: &Context<'_>) -> Result<Summary, VerifyError> {
        self.verify_declarations().map_err(at(Block::ENTRY, 0))?;

        // A definition's site is that of the first instruction that may use it.
        let mut definitions = vec![None; self.values.len()];
        for (block, data) in &self.blocks {
            let results = (1..).zip(&data.insts).filter_map(|(i, inst)| Some((i, inst.result?)));
            for (index, value) in data.phis.iter().map(|&phi| (0, phi)).chain(results) {
                let earlier = definitions[value.index()].replace(Site { block, index });
                if earlier.is_some() || !self.is_computed(value) {
                    return Err(at(block, index.saturating_sub(1))(Flaw::Redefined(value)));
                }
            }
            for (index, inst) in data.insts.iter().enumerate() {
                let is_last =
                    index + 1 == data.insts.len() && data.terminator == Terminator::Return;
                self.verify_inst(inst, is_last, context).map_err(at(block, index))?;
                let next = || data.insts[index + 1..].iter().find(|next| !next.op.is_pure());
                let goes_on = |next: &Inst| matches!(next.op, Op::PrintArgument | Op::Print);
                if inst.op == Op::PrintArgument && !next().is_some_and(goes_on) {
                    return Err(at(block, index)(Flaw::PrintArgument));
                }
            }
            self.verify_terminator(&data.terminator).map_err(at(block, data.insts.len()))?;
        }

        let cfg = Cfg::new(self);
        if let Some(block) = self.blocks.keys().find(|&block| !cfg.is_reachable(block)) {
            return Err(at(block, 0)(Flaw::Unreachable));
        }
        let dominators = Dominators::new(&cfg);
        for (block, data) in &self.blocks {
            let check = |index, value: Value| match definitions[value.index()] {
                Some(site) if site.block == block && site.index <= index => Ok(()),
                Some(site) if site.block != block && dominators.dominates(site.block, block) => {
                    Ok(())
                }
                None if !self.is_computed(value) => Ok(()),
                _ => Err(at(block, index)(Flaw::NotDominated(value))),
            };
            for (index, inst) in data.insts.iter().enumerate() {
                inst.operands.iter().try_for_each(|&value| check(index, value))?;
            }
            data.terminator.uses().try_for_each(|value| check(data.insts.len(), value))?;
        }
        self.summarise(&cfg, context)
    }

    /// Also checks what depends on the functions that are called.
    fn summarise(&self, cfg: &Cfg, context: &Context<'_>) -> Result<Summary, VerifyError> {
        let (mut added, mut unsettled) = (0, None);
        for (block, data) in &self.blocks {
            for (index, inst) in data.insts.iter().enumerate() {
                let uses_sub_groups = match inst.op {
                    Op::Call(function) => {
                        let callee = context.summaries[usize::from(function)];
                        added += callee.instructions;
                        if added > MAX_INLINED {
                            return Err(at(block, index)(Flaw::TooMuchInlining));
                        }
                        callee.uses_sub_groups
                    }
                    op => op.is_meeting(),
                };
                let find = || Loops::new(cfg).unsettled_blocks(self, cfg);
                if uses_sub_groups && unsettled.get_or_insert_with(find).contains(block) {
                    return Err(at(block, index)(Flaw::Unsettled));
                }
            }
        }
        // Each call starts by making its arrays undefined.
        let arrays = self.values.values().map(|&(_, origin)| match origin {
            Origin::Array { bytes, .. } => u64::from(bytes) / 8,
            _ => 0,
        });
        let instructions = added + self.instruction_count() as u64 + arrays.sum::<u64>();
        Ok(Summary { instructions, uses_sub_groups: unsettled.is_some() })
    }

    fn verify_parameters(&self) -> Result<(), Flaw> {
        for parameter in &self.parameters {
            let ty = self.ty(parameter.value);
            let is_used = || self.uses().any(|used| used == parameter.value);
            if parameter.opaque().is_some_and(|opaque| ty != opaque.ty().into() || is_used()) {
                return Err(Flaw::Opaque);
            }
            let is_number = ty.element().is_integer() || ty.element().is_float();
            if !is_number && !matches!(ty.space(), Some(Space::Global | Space::Local)) {
                return Err(Flaw::ParameterType(parameter.name.clone()));
            }
        }
        Ok(())
    }

    fn verify_declarations(&self) -> Result<(), Flaw> {
        let is_global_array = |&(ty, origin): &(Type, Origin)| {
            matches!(origin, Origin::Array { .. })
                && !matches!(ty.space(), Some(Space::Local | Space::Private))
        };
        if self.values.values().any(is_global_array) {
            return Err(Flaw::ArraySpace);
        }
        let is_odd = |&bytes: &u32| !bytes.is_power_of_two() || bytes > Self::MAX_ALIGNMENT;
        if let Some(bytes) = self.values().filter_map(|value| self.alignment(value)).find(is_odd) {
            return Err(Flaw::Alignment(bytes));
        }
        if self.group_size.iter().flatten().chain(&self.sub_group_size).any(|&size| size == 0) {
            return Err(Flaw::EmptyGroup);
        }
        for (value, &(ty, origin)) in &self.values {
            if let (Origin::Array { bytes, .. }, Some(members)) = (origin, self.struct_of(value))
                && !(ty.space() == Some(Space::Private) && fills(members, bytes))
            {
                return Err(Flaw::Struct);
            }
            let is_opaque = !ty.is_vector() && !matches!(origin, Origin::Constant(1..));
            if ty.element() == Scalar::Pointer(Space::Generic) && !is_opaque {
                return Err(Flaw::GenericPointer);
            }
            if let Scalar::Pointer(Space::Argument(position)) = ty.element()
                && self
                    .parameters
                    .get(usize::from(position))
                    .is_none_or(|p| self.ty(p.value).space() != Some(Space::Global))
            {
                return Err(Flaw::NoSuchBuffer(position));
            }
        }
        match self.blocks.get(Block::ENTRY) {
            None => Err(Flaw::NoSuchBlock(Block::ENTRY)),
            Some(entry) if !entry.phis.is_empty() => Err(Flaw::EntryIsTarget),
            Some(_) => Ok(()),
        }
    }

    /// `is_last` says that a return follows.
    fn verify_inst(&self, inst: &Inst, is_last: bool, context: &Context<'_>) -> Result<(), Flaw> {
        let operands: arrayvec::ArrayVec<Type, { Inst::MAX_OPERANDS }> =
            inst.operands.iter().map(|&v| self.ty(v)).collect();
        let result = inst.result.map(|value| self.ty(value));
        let fits = match inst.op {
            Op::Call(position) => {
                let callee = context.callees.get(usize::from(position));
                let Function { body, result: given, .. } =
                    callee.ok_or(Flaw::NoSuchFunction(position))?;
                let parameters = body.parameters.iter().map(|parameter| body.ty(parameter.value));
                parameters.eq(operands.iter().copied()) && result == *given
            }
            Op::Yield if !is_last || operands.first().copied() != context.result => {
                return Err(Flaw::Yield);
            }
            Op::SubGroup(op) if !suits_size(op, context.sub_group_size) => {
                return Err(Flaw::SubGroupSize);
            }
            Op::Member(offset) => match (&inst.operands[..], result) {
                (&[whole], Some(ty))
                    if [Scalar::I8, Scalar::I16, Scalar::I32].map(Type::from).contains(&ty) =>
                {
                    let size =
                        self.position_of(whole).and_then(|position| self.parameters[position].size);
                    u32::from(offset) + ty.bytes() <= size.map_or(0, u32::from)
                }
                _ => false,
            },
            Op::Image(op) => op.suits(|position| self.opaque(position), &operands, result),
            op => is_well_typed(op, &operands, result),
        };
        if !fits {
            let result = result.map_or("nothing".to_owned(), |ty| ty.to_string());
            return Err(Flaw::Types {
                op: inst.op,
                operands: self.type_list(&inst.operands),
                result,
            });
        }
        if let (Op::Extract | Op::Insert, [.., index]) = (inst.op, &inst.operands[..])
            && self.as_constant(*index).is_some_and(|index| index >= operands[0].len() as u64)
        {
            return Err(Flaw::IndexOutOfRange);
        }
        Ok(())
    }

    fn verify_terminator(&self, terminator: &Terminator) -> Result<(), Flaw> {
        match terminator {
            Terminator::Branch { condition, .. } if self.ty(*condition) != Scalar::Bool.into() => {
                return Err(Flaw::ChooserType);
            }
            Terminator::Switch { selector, cases, edges } => {
                let ty = self.ty(*selector);
                if ty.is_vector() || !ty.element().is_integer() {
                    return Err(Flaw::ChooserType);
                }
                let mut sorted = cases.clone();
                sorted.sort_unstable();
                sorted.dedup();
                let fits = sorted.last().is_none_or(|&case| case <= ty.element().mask());
                if !fits || sorted.len() != cases.len() || edges.len() != cases.len() + 1 {
                    return Err(Flaw::SwitchCases);
                }
            }
            _ => {}
        }
        for edge in terminator.edges() {
            let phis = &self.blocks.get(edge.target).ok_or(Flaw::NoSuchBlock(edge.target))?.phis;
            if edge.target == Block::ENTRY {
                return Err(Flaw::EntryIsTarget);
            }
            if !edge.arguments.iter().map(|&v| self.ty(v)).eq(phis.iter().map(|&v| self.ty(v))) {
                let (given, expected) = (self.type_list(&edge.arguments), self.type_list(phis));
                return Err(Flaw::EdgeTypes { given, expected });
            }
        }
        Ok(())
    }

    fn type_list(&self, values: &[Value]) -> String {
        values.iter().map(|&value| self.ty(value).to_string()).collect::<Vec<_>>().join(", ")
    }
}

fn at(block: Block, index: usize) -> impl Fn(Flaw) -> VerifyError {
    move |flaw| VerifyError { function: None, site: Site { block, index }, flaw }
}

fn verify_function(Function { body, packed, .. }: &Function) -> Result<(), Flaw> {
    let is_offset =
        |&(ty, _): &(Type, Origin)| matches!(ty.element(), Scalar::Pointer(Space::Argument(_)));
    if !(*packed..=Inst::MAX_OPERANDS).contains(&body.parameters.len())
        || body.values.values().any(is_offset)
    {
        return Err(Flaw::FunctionSignature);
    }
    let is_foreign = |&(ty, origin): &(Type, Origin)| match origin {
        Origin::Array { .. } => ty.space() == Some(Space::Local),
        _ => matches!(origin, Origin::Table { .. }),
    };
    let has_sizes = body.group_size.is_some() || body.sub_group_size.is_some();
    let has_images = body.parameters.iter().any(|parameter| parameter.opaque().is_some());
    if has_sizes
        || has_images
        || !body.globals.is_empty()
        || !body.functions.is_empty()
        || body.values.values().any(is_foreign)
    {
        return Err(Flaw::FunctionContent);
    }
    Ok(())
}

/// Whether an array of so many bytes can be one of this struct.
fn fills(members: &Struct, bytes: u32) -> bool {
    let is_member = |ty: &Type| {
        (ty.element().is_integer() || ty.element().is_float()) && ty.len().is_power_of_two()
    };
    (1..=Struct::MAX_MEMBERS).contains(&members.0.len())
        && members.0.iter().all(is_member)
        && bytes > 0
        && bytes.is_multiple_of(members.bytes())
}

fn suits_size(op: SubGroup, size: Option<u32>) -> bool {
    let cluster = if let SubGroup::Cluster(_, lanes) = op { lanes.into() } else { 1 };
    size.is_some_and(|size| [8, 16, 32].contains(&size) && size.is_multiple_of(cluster))
}

fn is_well_typed_in_sub_group(op: SubGroup, operands: &[Type], result: Type) -> bool {
    let (i32, element) = (Type::from(Scalar::I32), result.element());
    let is_number = !result.is_vector() && (element.is_integer() || element.is_float());
    match (op, operands) {
        (SubGroup::Lane, []) => result == i32,
        (SubGroup::Ballot, &[condition]) => condition == Scalar::Bool.into() && result == i32,
        (SubGroup::First, &[x]) => x == result && is_number,
        (SubGroup::Broadcast | SubGroup::Shuffle | SubGroup::ShuffleXor, &[x, lane]) => {
            x == result && is_number && lane == i32
        }
        (SubGroup::BlockRead, &[p]) => {
            p.space() == Some(Space::Global)
                && element.is_integer()
                && [1, 2, 4, 8].contains(&result.len())
        }
        (_, &[x]) => op.combiner().is_some_and(|op| {
            x == result
                && is_number
                && op.is_float() == element.is_float()
                && op.identity(element).is_some()
        }),
        _ => false,
    }
}

fn is_well_typed(op: Op, operands: &[Type], result: Option<Type>) -> bool {
    let i32 = Type::from(Scalar::I32);
    let is_bool = |ty: Type| ty.element() == Scalar::Bool;
    let is_number = |ty: Type, float: bool| {
        if float { ty.element().is_float() } else { ty.element().is_integer() }
    };
    let is_shared = |p: Type| p.space().is_some_and(|space| space != Space::Private);
    let is_plain = |space| matches!(space, Space::Global | Space::Local | Space::Private);
    let is_generic = |ty: Type| ty.space() == Some(Space::Generic);
    let has_bytes = |ty: Type| !is_bool(ty);
    match (op, operands, result) {
        (Op::Unary(op), &[x], Some(r)) => {
            x == r && (is_number(x, op.is_float()) || op == Unary::Not && is_bool(x))
        }
        (Op::Binary(op), &[x, y], Some(r)) => {
            x == r && y == r && (is_number(x, op.is_float()) || op.is_logic() && is_bool(x))
        }
        (Op::Fma, &[x, y, z], Some(r)) => [x, y, z] == [r; 3] && is_number(r, true),
        (Op::Math(function), _, Some(r)) => {
            let expected =
                function.parameters(r).chain([r]).take(operands.len().max(function.arity()));
            is_number(r, true) && expected.eq(operands.iter().copied())
        }
        (Op::Compare(op), &[x, y], Some(r)) => {
            let is_equality = matches!(op, Compare::Eq | Compare::Ne) && !x.element().is_float();
            x == y
                && r == x.with_element(Scalar::Bool)
                && (is_number(x, op.is_float()) || is_equality)
        }
        (Op::Select, &[c, x, y], Some(r)) => {
            x == r && y == r && is_bool(c) && (c.len() == 1 || c.len() == r.len())
        }
        (Op::Cast(cast, rounding), &[x], Some(r)) => {
            let (from, to) = (x.element(), r.element());
            let fits = match cast {
                Cast::Trunc => from.is_integer() && to.is_integer() && to.bits() < from.bits(),
                Cast::ZExt | Cast::SExt => {
                    (from.is_integer() || is_bool(x)) && to.is_integer() && to.bits() > from.bits()
                }
                Cast::SToF | Cast::UToF => from.is_integer() && to.is_float(),
                Cast::FToS | Cast::FToU => from.is_float() && to.is_integer(),
                Cast::FToF => from.is_float() && to.is_float() && from != to,
            };
            fits && x.len() == r.len() && (cast.rounds() || rounding == Rounding::NearestEven)
        }
        (Op::Bitcast, &[x], Some(r)) => x.bytes() == r.bytes() && has_bytes(x) && has_bytes(r),
        (Op::Extract, &[v, i], Some(r)) => v.is_vector() && i == i32 && r == v.element().into(),
        (Op::Insert, &[v, x, i], Some(r)) => {
            v.is_vector() && v == r && i == i32 && x == v.element().into()
        }
        (Op::Offset, &[p, bytes], Some(r)) => {
            p == r && p.space().is_some() && bytes == p.element().as_integer().into()
        }
        (Op::Load, &[p], Some(x)) | (Op::Store, &[p, x], None) => {
            p.space().is_some() && has_bytes(x)
        }
        (Op::Atomic(op), &[p, ref data @ ..], Some(r)) => {
            let count = if op == Atomic::CompareExchange { 2 } else { 1 };
            let types: &[Scalar] =
                if op.is_float() { &[Scalar::F32] } else { &[Scalar::I32, Scalar::I64] };
            is_shared(p) && types.iter().any(|&ty| r == ty.into()) && data == &[r; 2][..count]
        }
        (Op::Barrier(_) | Op::Fence(_), [], None) => true,
        (Op::Query(..), [], Some(r)) => r == i32,
        (Op::Dot(_), &[x, y, sum], Some(r)) => [x, y, sum, r] == [i32; 4],
        (Op::Generic, &[p], Some(r)) => p.space().is_some_and(is_plain) && is_generic(r),
        (Op::Specific, &[p], Some(r)) => is_generic(p) && r.space().is_some_and(is_plain),
        (Op::PointsTo(space), &[p], Some(r)) => {
            is_plain(space) && is_generic(p) && r == Scalar::Bool.into()
        }
        (Op::SubGroup(op), _, Some(r)) => is_well_typed_in_sub_group(op, operands, r),
        (Op::Address(_), [], Some(p)) | (Op::Print, &[p], None) => p.space() == Some(Space::Global),
        (Op::PrintArgument, &[x], None) => {
            let is_number = is_number(x, false) || is_number(x, true);
            is_number && x.element().bytes() >= 4 || x.space() == Some(Space::Global)
        }
        (Op::Yield, [_], None) | (Op::Check(_), ..) => true,
        _ => false,
    }
}
