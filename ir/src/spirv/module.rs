//! An index of a module: its definitions, decorations, and the memory layout of its types.

use std::ops::Range;

use rspirv::dr::{self, Operand};
use rspirv::spirv::{
    AddressingModel, Decoration, FunctionParameterAttribute, MemoryModel, Op, StorageClass, Word,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::budget::Budget;
use super::{Result, Source, SpirvError, malformed, unsupported};
use crate::{Scalar, Space, Type};

/// The most scalars and vectors in an aggregate that is loaded, passed or returned whole.
const MAX_LEAVES: u64 = 1 << 12;
const MAX_TYPE_BYTES: u64 = 1 << 30;
/// On one id. They are searched at each use of it.
const MAX_DECORATIONS: usize = 256;

#[derive(Clone)]
pub(super) enum Shape {
    /// A scalar or vector.
    Simple(Type),
    Pointer {
        pointee: Word,
    },
    Array {
        element: Word,
        len: u32,
    },
    /// Each member's offset and type.
    Struct(Vec<(u32, Word)>),
}

#[derive(Clone)]
pub(super) struct Layout {
    pub shape: Shape,
    pub bytes: u32,
    pub alignment: u32,
    /// Each scalar or vector with its offset; `None` if there are too many.
    leaves: Option<Vec<(u32, Type)>>,
    /// The bytes that hold no member. With too many leaves to list, that is all if it is any.
    pub padding: Vec<Range<u32>>,
}

pub(super) struct Module<'m> {
    parsed: &'m dr::Module,
    /// For all of its kernels together.
    pub budget: Budget,
    definitions: FxHashMap<Word, &'m dr::Instruction>,
    functions: FxHashMap<Word, &'m dr::Function>,
    decorations: FxHashMap<Word, Vec<&'m [Operand]>>,
    names: FxHashMap<Word, &'m str>,
    /// Each function's execution modes, with their operands.
    pub modes: FxHashMap<Word, Vec<&'m [Operand]>>,
    /// The OpenCL C types of each kernel's parameters, which LLVM's translator leaves in a string.
    pub parameter_types: FxHashMap<&'m str, &'m str>,
    /// A type that the IR lacks is an error only where it is used.
    types: FxHashMap<Word, Result<Layout>>,
}

impl<'m> Module<'m> {
    pub fn new(parsed: &'m dr::Module) -> Result<Self> {
        let opencl = [
            Operand::AddressingModel(AddressingModel::Physical64),
            Operand::MemoryModel(MemoryModel::OpenCL),
        ];
        if parsed.memory_model.as_ref().is_none_or(|model| model.operands != opencl) {
            return Err(unsupported("SPIR-V other than OpenCL's with 64-bit addresses"));
        }
        let definitions =
            parsed.all_inst_iter().filter_map(|inst| Some((inst.result_id?, inst))).collect();
        let functions = parsed
            .functions
            .iter()
            .filter_map(|function| Some((function.def_id()?, function)))
            .collect();
        let name = |inst: &'m dr::Instruction| match &inst.operands[..] {
            [Operand::IdRef(id), Operand::LiteralString(name)] => Some((*id, name.as_str())),
            _ => None,
        };
        let names = parsed.debug_names.iter().filter_map(name).collect();
        let mut modes = FxHashMap::<_, Vec<_>>::default();
        for inst in &parsed.execution_modes {
            if let [Operand::IdRef(function), mode @ ..] = &inst.operands[..] {
                modes.entry(*function).or_default().push(mode);
            }
        }
        let strings = parsed.debug_string_source.iter().flat_map(|inst| &inst.operands);
        let type_list = |operand: &'m Operand| match operand {
            Operand::LiteralString(text) => text.strip_prefix("kernel_arg_type.")?.split_once('.'),
            _ => None,
        };
        let parameter_types = strings.filter_map(type_list).collect();
        let (budget, decorations, types) = Default::default();
        let mut module = Self {
            parsed,
            budget,
            definitions,
            functions,
            decorations,
            names,
            modes,
            parameter_types,
            types,
        };

        for inst in &parsed.annotations {
            match (inst.class.opcode, &inst.operands[..]) {
                (
                    Op::Decorate | Op::DecorateId | Op::DecorateString,
                    [Operand::IdRef(id), rest @ ..],
                ) => module.decorate(*id, &[rest])?,
                // No decoration of a member is honoured, and a harmless one is as harmless on the struct.
                (
                    Op::MemberDecorate | Op::MemberDecorateString,
                    [Operand::IdRef(id), _, rest @ ..],
                ) => module.decorate(*id, &[rest])?,
                (
                    Op::GroupDecorate | Op::GroupMemberDecorate,
                    [Operand::IdRef(group), targets @ ..],
                ) => {
                    let shared = module.decorations.get(group).cloned().unwrap_or_default();
                    for target in targets.iter().filter_map(Operand::id_ref_any) {
                        module.decorate(target, &shared)?;
                    }
                }
                (Op::DecorationGroup, _) => {}
                (op, _) => return Err(unsupported(format_args!("Op{op:?}"))),
            }
        }
        // A layout relies on the sizes of its members, so none may change later.
        let mut declared = FxHashSet::default();
        for source in parsed.types_global_values.iter().map(Source::from) {
            if source.op == Op::TypeForwardPointer {
                let id = source.id_at(0)?;
                if module.definition(id)?.op == Op::TypePointer {
                    module.types.entry(id).or_insert_with(|| pointer(&source.operands[1..], 0));
                }
            } else if source.ty == 0 && source.id != 0 {
                if !declared.insert(source.id) {
                    return Err(malformed(format_args!("%{} is defined twice", source.id)));
                }
                module.types.insert(source.id, module.lay_out(source));
                module.budget.spend(source.operands.len())?;
            }
        }
        Ok(module)
    }

    fn decorate(&mut self, id: Word, decorations: &[&'m [Operand]]) -> Result<()> {
        let all = self.decorations.entry(id).or_default();
        all.extend(decorations);
        if all.len() > MAX_DECORATIONS {
            return Err(unsupported(format_args!(
                "an id with more than {MAX_DECORATIONS} decorations"
            )));
        }
        self.budget.spend(size_of_val(decorations) / 4)
    }

    pub fn entry_point(&self, wanted: Option<&str>) -> Result<(&'m str, Word)> {
        let entries = entry_points(self.parsed);
        let mut matching =
            entries.clone().filter(|&(name, _)| wanted.is_none_or(|wanted| wanted == name));
        match (matching.next(), matching.next()) {
            (Some(entry), None) => Ok(entry),
            _ => Err(SpirvError::NoSuchKernel(entries.map(|(name, _)| name.to_owned()).collect())),
        }
    }

    /// The variables that the program keeps in global memory.
    pub fn global_variables(&self) -> impl Iterator<Item = Source<'m>> {
        let class = Operand::StorageClass(StorageClass::CrossWorkgroup);
        let all = self.parsed.types_global_values.iter().map(Source::from);
        all.filter(move |source| {
            source.op == Op::Variable && source.operands.first() == Some(&class)
        })
    }

    pub fn function(&self, id: Word) -> Result<&'m dr::Function> {
        let found = self.functions.get(&id).copied().filter(|function| !function.blocks.is_empty());
        found.ok_or_else(|| {
            unsupported(format_args!("the external function `{}`", self.name(id).unwrap_or("?")))
        })
    }

    pub fn definition(&self, id: Word) -> Result<Source<'m>> {
        self.definitions
            .get(&id)
            .map(|&inst| inst.into())
            .ok_or_else(|| malformed(format_args!("%{id} is not defined")))
    }

    pub fn name(&self, id: Word) -> Option<&'m str> {
        self.names.get(&id).copied()
    }

    /// Each decoration's kind and operands.
    pub fn all_decorations(&self, id: Word) -> impl Iterator<Item = &'m [Operand]> {
        self.decorations.get(&id).into_iter().flatten().copied()
    }

    /// The operands of each decoration of this kind.
    pub fn decorations(&self, id: Word, kind: Decoration) -> impl Iterator<Item = &'m [Operand]> {
        self.all_decorations(id)
            .filter_map(move |operands| operands.strip_prefix(&[Operand::Decoration(kind)]))
    }

    /// Whether a parameter points to a struct that the function gets its own copy of.
    pub fn is_by_value(&self, parameter: Word) -> bool {
        let by_value = [Operand::FunctionParameterAttribute(FunctionParameterAttribute::ByVal)];
        self.decorations(parameter, Decoration::FuncParamAttr).any(|operands| operands == by_value)
    }

    pub fn layout(&self, ty: Word) -> Result<&Layout> {
        let known =
            self.types.get(&ty).ok_or_else(|| malformed(format_args!("%{ty} is not a type")))?;
        known.as_ref().map_err(Clone::clone)
    }

    pub fn leaves(&self, ty: Word) -> Result<&[(u32, Type)]> {
        let leaves = self.layout(ty)?.leaves.as_deref();
        leaves.ok_or_else(|| unsupported(format_args!("a value of more than {MAX_LEAVES} parts")))
    }

    /// The type of a scalar, a vector or a pointer.
    pub fn simple(&self, ty: Word) -> Result<Type> {
        match self.leaves(ty)? {
            &[(_, simple)] => Ok(simple),
            _ => Err(malformed(format_args!("%{ty} is not a scalar or vector type"))),
        }
    }

    pub fn pointee(&self, ty: Word) -> Result<Word> {
        match self.layout(ty)?.shape {
            Shape::Pointer { pointee } => Ok(pointee),
            _ => Err(malformed(format_args!("%{ty} is not a pointer type"))),
        }
    }

    /// The type that the pointer `id` points to.
    pub fn target_of(&self, id: Word) -> Result<Word> {
        self.pointee(self.definition(id)?.ty)
    }

    /// The offset and type of a struct's member or an array's element.
    pub fn member(&self, ty: Word, index: u64) -> Result<(u32, Word)> {
        let found = match &self.layout(ty)?.shape {
            Shape::Struct(members) => members.get(index as usize).copied(),
            &Shape::Array { element, len } if index < len.into() => {
                Some((index as u32 * self.layout(element)?.bytes, element))
            }
            _ => None,
        };
        found.ok_or_else(|| malformed(format_args!("%{ty} has no member {index}")))
    }

    fn lay_out(&self, source: Source<'_>) -> Result<Layout> {
        self.admit(source)?;
        let sized = |choices: &[Scalar]| {
            let bits = source.literal_at(0)?;
            let found = choices.iter().find(|scalar| u64::from(scalar.bits()) == bits);
            found
                .map(|&scalar| simple(scalar.into()))
                .ok_or_else(|| unsupported(format_args!("a {bits}-bit number")))
        };
        match source.op {
            Op::TypeVoid => self.aggregate(Shape::Struct(Vec::new()), &[], 0, 1),
            Op::TypeBool => Ok(simple(Scalar::Bool.into())),
            Op::TypeInt => sized(&Scalar::INTEGERS),
            Op::TypeFloat if let Some(encoding) = source.operands.get(1) => {
                Err(unsupported(format_args!("the float encoding {encoding}")))
            }
            Op::TypeFloat => sized(&Scalar::FLOATS),
            Op::TypePointer => pointer(source.operands, source.id_at(1)?),
            Op::TypeVector => match (self.simple(source.id_at(0)?)?, source.literal_at(1)?) {
                (element, len @ 2..=16) => Ok(simple(element.element().times(len as usize))),
                _ => Err(source.bad_operand(1)),
            },
            Op::TypeArray => {
                let (element, len) = (source.id_at(0)?, self.integer(source.id_at(1)?)?);
                let &Layout { bytes, alignment, .. } = self.layout(element)?;
                let listed: Vec<_> = (0..len.min(MAX_LEAVES + 1) as u32)
                    .map(|i| (i.wrapping_mul(bytes), element))
                    .collect();
                self.aggregate(
                    Shape::Array { element, len: len as u32 },
                    &listed,
                    len.saturating_mul(bytes.into()),
                    alignment,
                )
            }
            Op::TypeStruct => {
                let is_packed = self.decorations(source.id, Decoration::CPacked).next().is_some();
                let (mut members, mut end, mut alignment) = (Vec::new(), 0_u64, 1);
                for member in source.operands.iter().filter_map(Operand::id_ref_any) {
                    let layout = self.layout(member)?;
                    let own = if is_packed { 1 } else { layout.alignment };
                    let offset = end.next_multiple_of(own.into());
                    members.push((offset as u32, member));
                    (end, alignment) = (offset + u64::from(layout.bytes), alignment.max(own));
                }
                self.aggregate(
                    Shape::Struct(members.clone()),
                    &members,
                    end.next_multiple_of(alignment.into()),
                    alignment,
                )
            }
            Op::TypeEvent => Ok(simple(Scalar::I64.into())),
            Op::TypeImage | Op::TypeSampler => Ok(simple(Scalar::I32.into())),
            op => Err(unsupported(format_args!("Op{op:?}"))),
        }
    }

    fn aggregate(
        &self,
        shape: Shape,
        members: &[(u32, Word)],
        bytes: u64,
        alignment: u32,
    ) -> Result<Layout> {
        if bytes > MAX_TYPE_BYTES {
            return Err(unsupported("a type larger than 1 GiB"));
        }
        let (mut leaves, mut padding, mut end) = (Some(Vec::new()), Vec::new(), 0);
        let is_struct = matches!(shape, Shape::Struct(_));
        for &(start, member) in members {
            let inner = self.layout(member)?;
            let copied = leaves.as_ref().and(inner.leaves.as_deref()).map_or(0, size_of_val);
            self.budget.spend(1 + copied / 4)?;
            padding.extend(Some(end..start).filter(|gap| !gap.is_empty()));
            end = start + inner.bytes;
            // Clang spells some padding out, as bytes that reach the next aligned place.
            if is_struct
                && start > 0
                && self.is_bytes(inner)
                && inner.bytes < 1 << end.trailing_zeros()
            {
                padding.push(start..end);
            } else {
                let gaps = inner.padding.iter().take(if leaves.is_some() { usize::MAX } else { 1 });
                padding.extend(gaps.map(|gap| start + gap.start..start + gap.end));
                self.budget.spend(inner.padding.len())?;
            }
            leaves = leaves.zip(inner.leaves.as_ref()).and_then(|(mut all, more)| {
                all.extend(more.iter().map(|&(offset, ty)| (start + offset, ty)));
                (all.len() as u64 <= MAX_LEAVES).then_some(all)
            });
        }
        let bytes = bytes as u32;
        padding.extend(Some(end..bytes).filter(|gap| is_struct && !gap.is_empty()));
        if leaves.is_none() {
            padding = padding.first().map(|_| 0..bytes).into_iter().collect();
        }
        Ok(Layout { shape, bytes, alignment, leaves, padding })
    }

    fn is_bytes(&self, layout: &Layout) -> bool {
        matches!(layout.shape, Shape::Array { element, .. } if self.simple(element) == Ok(Scalar::I8.into()))
    }
}

/// The name and the function of each kernel.
pub(super) fn entry_points(parsed: &dr::Module) -> impl Iterator<Item = (&str, Word)> + Clone {
    parsed.entry_points.iter().filter_map(|entry| match &entry.operands[..] {
        [_, Operand::IdRef(id), Operand::LiteralString(name), ..] => Some((name.as_str(), *id)),
        _ => None,
    })
}

fn tail(padding: Range<u32>) -> Vec<Range<u32>> {
    Some(padding).filter(|gap| !gap.is_empty()).into_iter().collect()
}

/// A vector of three takes the room of four.
fn simple(ty: Type) -> Layout {
    let bytes = ty.bytes().next_power_of_two();
    Layout {
        shape: Shape::Simple(ty),
        bytes,
        alignment: bytes,
        leaves: Some(vec![(0, ty)]),
        padding: tail(ty.bytes()..bytes),
    }
}

/// Every pointer takes 8 bytes of memory, though the IR's local and private ones fill only 4.
fn pointer(operands: &[Operand], pointee: Word) -> Result<Layout> {
    let space = match operands.first() {
        Some(Operand::StorageClass(
            StorageClass::CrossWorkgroup | StorageClass::UniformConstant,
        )) => Space::Global,
        Some(Operand::StorageClass(StorageClass::Workgroup)) => Space::Local,
        Some(Operand::StorageClass(StorageClass::Generic)) => Space::Generic,
        Some(Operand::StorageClass(StorageClass::Function | StorageClass::Input)) => Space::Private,
        Some(Operand::StorageClass(class)) => {
            return Err(unsupported(format_args!("the {class:?} address space")));
        }
        _ => return Err(malformed("a pointer type has no address space")),
    };
    let leaves = Some(vec![(0, Scalar::Pointer(space).into())]);
    Ok(Layout {
        shape: Shape::Pointer { pointee },
        bytes: 8,
        alignment: 8,
        leaves,
        padding: tail(Scalar::Pointer(space).bytes()..8),
    })
}
