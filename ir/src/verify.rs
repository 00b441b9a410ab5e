//! The verifier.
//!
//! It checks that every block is reachable, that edges fit their targets, that operands have the
//! types their operations take, and that each value has one definition, which dominates its uses.
//! What depends on data (bounds, division, undefined values, barriers) is the interpreter's to find.

use cranelift_entity::EntityRef;

use crate::analysis::{Cfg, Dominators};
use crate::{
    Atomic, Block, Cast, Compare, Inst, Kernel, Op, Origin, Rounding, Scalar, Site, Space,
    Terminator, Type, Unary, Value,
};

/// Why a kernel is not valid, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}, instruction {}: {flaw}", site.block, site.index)]
pub struct VerifyError {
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
}

impl Kernel {
    /// Checks the rules that every other part of genlab relies on.
    ///
    /// # Errors
    /// The first rule found broken.
    pub fn verify(&self) -> Result<(), VerifyError> {
        let at = |block, index| move |flaw| VerifyError { site: Site { block, index }, flaw };
        self.verify_signature().map_err(at(Block::ENTRY, 0))?;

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
                self.verify_inst(inst).map_err(at(block, index))?;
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
        Ok(())
    }

    fn verify_signature(&self) -> Result<(), Flaw> {
        for parameter in &self.parameters {
            let ty = self.ty(parameter.value);
            let is_number = ty.element().is_integer() || ty.element().is_float();
            if !is_number && !matches!(ty.space(), Some(Space::Global | Space::Local)) {
                return Err(Flaw::ParameterType(parameter.name.clone()));
            }
        }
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
        for &(ty, _) in self.values.values() {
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

    fn verify_inst(&self, inst: &Inst) -> Result<(), Flaw> {
        let operands: arrayvec::ArrayVec<Type, 3> =
            inst.operands.iter().map(|&v| self.ty(v)).collect();
        let result = inst.result.map(|value| self.ty(value));
        if !is_well_typed(inst.op, &operands, result) {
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

fn is_well_typed(op: Op, operands: &[Type], result: Option<Type>) -> bool {
    let i32 = Type::from(Scalar::I32);
    let is_bool = |ty: Type| ty.element() == Scalar::Bool;
    let is_number = |ty: Type, float: bool| {
        if float { ty.element().is_float() } else { ty.element().is_integer() }
    };
    let is_shared = |pointer: Type| pointer.space().is_some_and(|space| space != Space::Private);
    match (op, operands, result) {
        (Op::Unary(op), &[x], Some(r)) => {
            x == r && (is_number(x, op.is_float()) || op == Unary::Not && is_bool(x))
        }
        (Op::Binary(op), &[x, y], Some(r)) => {
            x == r && y == r && (is_number(x, op.is_float()) || op.is_logic() && is_bool(x))
        }
        (Op::Fma, &[x, y, z], Some(r)) => [x, y, z] == [r; 3] && is_number(r, true),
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
        (Op::Bitcast, &[x], Some(r)) => x.bytes() == r.bytes() && !is_bool(x) && !is_bool(r),
        (Op::Extract, &[v, i], Some(r)) => v.is_vector() && i == i32 && r == v.element().into(),
        (Op::Insert, &[v, x, i], Some(r)) => {
            v.is_vector() && v == r && i == i32 && x == v.element().into()
        }
        (Op::Offset, &[p, bytes], Some(r)) => {
            p == r && p.space().is_some() && bytes == p.element().as_integer().into()
        }
        (Op::Load, &[p], Some(x)) | (Op::Store, &[p, x], None) => {
            p.space().is_some() && !is_bool(x)
        }
        (Op::Atomic(op), &[p, ref data @ ..], Some(r)) => {
            let count = if op == Atomic::CompareExchange { 2 } else { 1 };
            is_shared(p) && r == i32 && data == &[i32; 2][..count]
        }
        (Op::Barrier(_) | Op::Fence(_), [], None) => true,
        (Op::Query(..), [], Some(r)) => r == i32,
        _ => false,
    }
}
