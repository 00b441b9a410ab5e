//! What a module says that machine code does not. It works on any module, not only those that give IR.

use std::collections::{HashMap, HashSet};

use rspirv::dr::{Function, Instruction, Operand};
use rspirv::spirv::{Decoration, Op, SamplerAddressingMode, Scope, Word};

use super::budget::Budget;
use super::module::entry_points;
use super::synchronization::SyncPoint;

/// Elements that are larger, nested deeper or past the budget are taken to have no padding.
const MAX_ELEMENT_BYTES: usize = 1 << 20;
const MAX_DEPTH: u32 = 32;
/// What looking at a type costs, however small it is.
const WORDS_PER_TYPE: usize = 64;

/// What a checker of machine code needs to know of a SPIR-V module.
#[derive(Clone, Debug, Default)]
pub struct Declarations {
    padding: HashMap<String, Vec<Vec<bool>>>,
    synchronization: HashMap<String, Synchronization>,
    has_clamping_sampler: bool,
}

/// The ways to synchronise that a kernel has, with the functions that it calls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Synchronization {
    /// Barriers for the work-group.
    pub barriers: bool,
    /// Barriers for a sub-group alone.
    pub sub_group_barriers: bool,
    /// Fences for local memory, alone or as part of an atomic.
    pub local_fences: bool,
    /// Functions that the whole work-group calls together, which may hold barriers.
    pub group_functions: bool,
}

/// For each byte of a type, whether it is padding.
struct Layout {
    padding: Vec<bool>,
    alignment: usize,
}

struct Types<'a> {
    budget: Budget,
    packed: HashSet<Word>,
    by_id: HashMap<Word, &'a Instruction>,
}

impl Declarations {
    /// A module that cannot be read declares nothing.
    pub fn read(spirv: &[u8]) -> Self {
        let Ok(module) = super::binary::load(spirv) else { return Self::default() };
        let by_id = module
            .types_global_values
            .iter()
            .filter_map(|global| Some((global.result_id?, global)));
        let packed = module.annotations.iter().filter_map(|inst| match inst.operands[..] {
            [Operand::IdRef(id), Operand::Decoration(Decoration::CPacked)] => Some(id),
            _ => None,
        });
        let types =
            Types { budget: Budget::default(), packed: packed.collect(), by_id: by_id.collect() };
        let functions: HashMap<_, _> =
            module.functions.iter().map(|function| (function.def_id(), function)).collect();
        let kernels = entry_points(&module);
        let padding = |(name, id): (&str, Word)| {
            let parameters = &functions.get(&Some(id))?.parameters;
            types.budget.spend(WORDS_PER_TYPE * parameters.len()).ok()?;
            let padding = |parameter: &Instruction| types.pointee(parameter.result_type?);
            let all = parameters.iter().map(|parameter| padding(parameter).unwrap_or_default());
            Some((name.to_owned(), all.collect()))
        };
        let synchronization = |(name, id): (&str, Word)| {
            Some((name.to_owned(), types.synchronization(&functions, id)?))
        };
        let clamp = Operand::SamplerAddressingMode(SamplerAddressingMode::Clamp);
        Self {
            has_clamping_sampler: module
                .all_inst_iter()
                .any(|inst| inst.operands.first() == Some(&clamp)),
            padding: kernels.clone().filter_map(padding).collect(),
            synchronization: kernels.filter_map(synchronization).collect(),
        }
    }

    /// Whether a constant sampler of the module clamps to the border.
    pub fn has_clamping_sampler(&self) -> bool {
        self.has_clamping_sampler
    }

    /// `None` if that is not known.
    pub fn synchronization(&self, kernel: &str) -> Option<Synchronization> {
        self.synchronization.get(kernel).copied()
    }

    /// For each parameter of a kernel, which bytes of what it points to are padding. The entry is
    /// empty if none is.
    pub fn padding(&self, kernel: &str) -> Vec<Vec<bool>> {
        self.padding.get(kernel).cloned().unwrap_or_default()
    }
}

impl Types<'_> {
    fn synchronization(
        &self,
        functions: &HashMap<Option<Word>, &Function>,
        kernel: Word,
    ) -> Option<Synchronization> {
        let mut found = Synchronization::default();
        let (mut seen, mut work) = (HashSet::from([kernel]), vec![kernel]);
        while let Some(id) = work.pop() {
            for Instruction { class, operands, .. } in functions.get(&Some(id))?.all_inst_iter() {
                self.budget.spend(1).ok()?;
                let constant = |operand| Some(self.number(operands.get(operand))? as u32);
                match SyncPoint::of(class.opcode, constant) {
                    Some(SyncPoint::Barrier { is_sub_group: true, .. }) => {
                        found.sub_group_barriers = true
                    }
                    Some(SyncPoint::Barrier { .. }) => found.barriers = true,
                    Some(SyncPoint::LocalFence) => found.local_fences = true,
                    None if class.opcode == Op::FunctionCall => {
                        work.extend(operands.first()?.id_ref_any().filter(|&id| seen.insert(id)));
                    }
                    None => {
                        found.group_functions |= class.opcode != Op::MemoryBarrier
                            && matches!(operands.first(), Some(Operand::IdScope(_)))
                            && constant(0) != Some(Scope::Subgroup as u32);
                    }
                }
            }
        }
        Some(found)
    }

    fn pointee(&self, pointer: Word) -> Option<Vec<bool>> {
        let pointer = self.by_id.get(&pointer).filter(|ty| ty.class.opcode == Op::TypePointer)?;
        Some(self.layout(pointer.operands.get(1), MAX_DEPTH)?.padding)
            .filter(|bytes| bytes.contains(&true))
    }

    /// A literal, or the value of a constant.
    fn number(&self, operand: Option<&Operand>) -> Option<usize> {
        match *operand? {
            Operand::LiteralBit32(number) => Some(number as usize),
            Operand::LiteralBit64(number) => number.try_into().ok(),
            ref other => {
                let constant = self
                    .by_id
                    .get(&other.id_ref_any()?)
                    .filter(|found| found.class.opcode == Op::Constant)?;
                self.number(constant.operands.first())
            }
        }
    }

    fn is_byte_array(&self, ty: &Operand) -> bool {
        let first = |ty: &Operand, op| {
            self.by_id.get(&ty.id_ref_any()?).filter(|ty| ty.class.opcode == op)?.operands.first()
        };
        first(ty, Op::TypeArray).and_then(|element| first(element, Op::TypeInt))
            == Some(&Operand::LiteralBit32(8))
    }

    fn layout(&self, ty: Option<&Operand>, depth: u32) -> Option<Layout> {
        self.budget.spend(WORDS_PER_TYPE).ok()?;
        let id = ty?.id_ref_any()?;
        let (ty, depth) = (self.by_id.get(&id)?, depth.checked_sub(1)?);
        let (first, second) = (ty.operands.first(), ty.operands.get(1));
        let solid = |bytes: usize| Layout { padding: vec![false; bytes], alignment: bytes };
        let repeated = || {
            let (element, count) = (self.layout(first, depth)?, self.number(second)?);
            let fits = element.padding.len().checked_mul(count)? <= MAX_ELEMENT_BYTES;
            fits.then(|| Layout { padding: element.padding.repeat(count), ..element })
        };
        let mut layout = match ty.class.opcode {
            Op::TypeInt | Op::TypeFloat => solid((self.number(first)? / 8).clamp(1, 8)),
            Op::TypePointer => solid(8),
            Op::TypeArray => repeated()?,
            Op::TypeVector => {
                let Layout { padding, .. } = repeated()?;
                Layout { alignment: padding.len().next_power_of_two(), padding }
            }
            Op::TypeStruct => {
                let is_packed = self.packed.contains(&id);
                let mut whole = Layout { padding: Vec::new(), alignment: 1 };
                for member in &ty.operands {
                    let is_bytes = self.is_byte_array(member);
                    let mut member = self
                        .layout(Some(member), depth)
                        .filter(|_| whole.padding.len() <= MAX_ELEMENT_BYTES)?;
                    let alignment = if is_packed { 1 } else { member.alignment };
                    whole.padding.resize(whole.padding.len().next_multiple_of(alignment), true);
                    // Clang spells some padding out, as bytes that reach the next aligned place.
                    let (start, len) = (whole.padding.len(), member.padding.len());
                    if is_bytes && start > 0 && len < 1 << (start + len).trailing_zeros() {
                        member.padding.fill(true);
                    }
                    whole.padding.extend(member.padding);
                    whole.alignment = whole.alignment.max(alignment);
                }
                whole
            }
            _ => return None,
        };
        layout.padding.resize(layout.padding.len().next_multiple_of(layout.alignment), true);
        self.budget.spend(layout.padding.len() / 4).ok()?;
        Some(layout)
    }
}
