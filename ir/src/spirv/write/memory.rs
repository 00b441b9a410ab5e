//! Arrays and tables, and the accesses through pointers.

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{
    Capability, Decoration, MemoryAccess, MemorySemantics, Op as Spv, OpenclStd100Op as Function,
    Scope, StorageClass, Word,
};
use rustc_hash::FxHashSet;

use super::{Api, Parts, Result, Writer, ids, unsupported};
use crate::{Atomic, Fenced, Kernel, Op, Origin, Scalar, Space, Struct, Type, Value};

/// As many words as one instruction has room for.
const LARGEST_TABLE: usize = 4 * 65_532;

/// The pointers that come only of tables.
pub(super) fn in_tables(body: &Kernel) -> FxHashSet<Value> {
    let is_global = |&value: &Value| body.ty(value).space() == Some(Space::Global);
    let mut found: FxHashSet<_> =
        body.values().filter(|&value| body.table(value).is_some()).collect();
    let mut flows = Vec::new();
    for block in body.blocks.values() {
        for inst in block.insts.iter().filter(|inst| matches!(inst.op, Op::Offset | Op::Select)) {
            let sources = inst.operands.iter().copied().filter(is_global);
            flows.extend(sources.filter_map(|source| Some((inst.result?, source))));
        }
        let copies = block.terminator.edges().iter().flat_map(|edge| body.copies(edge));
        flows.extend(copies.filter(|(phi, _)| is_global(phi)));
    }
    found.extend(flows.iter().map(|&(result, _)| result));
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for (result, source) in &flows {
            has_changed |= !found.contains(source) && found.remove(result);
        }
    }
    found
}

fn class_of(pointer: Type) -> StorageClass {
    match pointer.space() {
        Some(Space::Local) => StorageClass::Workgroup,
        Some(Space::Private) => StorageClass::Function,
        Some(Space::Generic) => StorageClass::Generic,
        _ => StorageClass::CrossWorkgroup,
    }
}

fn aligned(operands: &[Word], bytes: u32) -> Vec<Operand> {
    [ids(operands), vec![MemoryAccess::ALIGNED.into(), Operand::LiteralBit32(bytes)]].concat()
}

impl Writer<'_> {
    /// Declares the arrays and tables that are used.
    pub(super) fn objects(&mut self) -> Result<()> {
        let (body, used) = (self.body, FxHashSet::from_iter(self.body.uses()));
        for value in body.values().filter(|value| used.contains(value)) {
            let (variable, alignment) = match (body.origin(value), body.table(value)) {
                (Origin::Table { alignment, .. }, Some(bytes)) => (self.table(bytes)?, alignment),
                (Origin::Array { bytes, alignment, .. }, _) => {
                    let members = body.struct_of(value);
                    let widest = members.iter().flat_map(|it| &it.0).map(|ty| ty.bytes()).max();
                    (
                        self.array(body.ty(value).space(), members, bytes),
                        alignment.max(widest.unwrap_or(0)),
                    )
                }
                _ => continue,
            };
            let alignment = Operand::LiteralBit32(alignment.max(Kernel::DEFAULT_ALIGNMENT));
            self.sections().decorate(variable, Decoration::Alignment, Some(alignment));
            let ty = self.type_of(value)?;
            let bytes = self.emit(Spv::Bitcast, ty, ids(&[variable]));
            self.values.insert(value, vec![bytes]);
        }
        Ok(())
    }

    fn table(&mut self, bytes: &[u8]) -> Result<Word> {
        if bytes.len() > LARGEST_TABLE {
            return Err(unsupported(format_args!(
                "writing a table of more than {LARGEST_TABLE} bytes"
            )));
        }
        let word = |chunk: &[u8]| chunk.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
        let mut words: Vec<_> =
            bytes.chunks(4).map(|chunk| self.constant(Scalar::I32, word(chunk))).collect();
        words.extend(bytes.is_empty().then(|| self.constant(Scalar::I32, 0)));
        let sections = self.sections();
        let element = sections.number(Scalar::I32.into());
        let ty = sections.array(element, words.len() as u32);
        let content = sections.declare(Spv::ConstantComposite, Some(ty), ids(&words));
        let variable = sections.variable(StorageClass::UniformConstant, ty, Some(content));
        sections.decorate(variable, Decoration::Constant, None);
        Ok(variable)
    }

    fn array(&mut self, space: Option<Space>, members: Option<&Struct>, bytes: u32) -> Word {
        let sections = self.sections();
        let (element, size) = match members {
            Some(members) => {
                let types: Vec<_> = members.0.iter().map(|&ty| sections.number(ty)).collect();
                (sections.structure(&types), members.bytes())
            }
            None => (sections.number(Scalar::I32.into()), 4),
        };
        let ty = sections.array(element, bytes.div_ceil(size));
        if space == Some(Space::Local) {
            return sections.variable(StorageClass::Workgroup, ty, None);
        }
        self.function_variable(ty)
    }

    pub(super) fn function_variable(&mut self, ty: Word) -> Word {
        let sections = self.sections();
        let (pointer, id) = (sections.pointer(StorageClass::Function, ty), sections.id());
        self.variables.push(Instruction::new(
            Spv::Variable,
            Some(pointer),
            Some(id),
            vec![StorageClass::Function.into()],
        ));
        id
    }

    /// The IR's local and private pointers have 32 bits, and SPIR-V's have 64. This gives the address with
    /// those low bits that is nearest to some object of the space.
    pub(super) fn widened(&mut self, low: Word, space: Space) -> Word {
        let body = self.body;
        let mut objects = body
            .values()
            .filter(|&value| !body.is_computed(value) && body.ty(value).space() == Some(space));
        let object = objects.find_map(|value| Some(self.values.get(&value)?[0]));
        let object = object.unwrap_or_else(|| self.array(Some(space), None, 0));
        let [near, near_low] =
            [Scalar::I64, Scalar::I32].map(|ty| self.op(Spv::ConvertPtrToU, ty, &[object]));
        let distance = self.op(Spv::ISub, Scalar::I32, &[low, near_low]);
        let distance = self.op(Spv::SConvert, Scalar::I64, &[distance]);
        self.op(Spv::IAdd, Scalar::I64, &[near, distance])
    }

    /// The parts of a value as `user` takes them, or as anything else does that may point to a buffer.
    /// That relies on tables and buffers sharing addresses.
    pub(super) fn parts_for(&mut self, user: Option<Value>, value: Value) -> Result<Parts> {
        let (parts, ty) = (self.parts(value)?, self.body.ty(value));
        match self.in_tables.contains(&value)
            && user.is_none_or(|user| !self.in_tables.contains(&user))
        {
            true => self.reinterpret(parts, ty, ty),
            false => Ok(parts),
        }
    }

    /// A pointer as one to `ty`, and its own type then. A write to a table traps, but has to compile.
    pub(super) fn typed(
        &mut self,
        pointer: Value,
        ty: Type,
        may_be_constant: bool,
    ) -> Result<(Word, Word)> {
        if self.api == Api::Vulkan {
            let address = self.whole(pointer)?;
            return Ok(self.place(self.space_of(pointer), address, ty));
        }
        let class = match may_be_constant && self.in_tables.contains(&pointer) {
            true => StorageClass::UniformConstant,
            false => class_of(self.body.ty(pointer)),
        };
        let bytes = self.parts_for(Some(pointer).filter(|_| may_be_constant), pointer)?;
        let id = self.sections().pointer_to(class, ty);
        let is_typed = ty == Scalar::I8.into();
        Ok((if is_typed { bytes[0] } else { self.emit(Spv::Bitcast, id, ids(&bytes)) }, id))
    }

    /// A generic pointer as a `ty`, or null if it is elsewhere.
    pub(super) fn specific(&mut self, pointer: Value, ty: Type) -> Result<Word> {
        let operands = vec![Operand::IdRef(self.whole(pointer)?), class_of(ty).into()];
        let ty = self.passed_type(ty)?;
        Ok(self.emit(Spv::GenericCastToPtrExplicit, ty, operands))
    }

    /// A pointer to each part of a value in memory. For a vector of three it is to the first element.
    fn places(&mut self, pointer: Value, ty: Type, is_read: bool) -> Result<Vec<Word>> {
        let pointee = if ty.len() == 3 { ty.element().into() } else { self.api.part_of(ty) };
        let (first, id) = self.typed(pointer, pointee, is_read)?;
        let later = (1..self.api.part_count(ty) as u64).map(|index| {
            let index = self.constant(Scalar::I32, index);
            self.emit(Spv::PtrAccessChain, id, ids(&[first, index]))
        });
        Ok(std::iter::once(first).chain(later).collect())
    }

    pub(super) fn load(&mut self, pointer: Value, ty: Type) -> Result<Parts> {
        if ty.space().is_some() {
            let bits = ty.element().as_integer().into();
            let number = self.load(pointer, bits)?;
            return self.reinterpret(number, bits, ty);
        }
        let (id, places) = (self.passed_type(ty)?, self.places(pointer, ty, true)?);
        let part = |place| match ty.len() {
            3 => {
                let operands = [self.constant(Scalar::I64, 0), place];
                self.built_in(
                    Function::vloadn as u32,
                    id,
                    [ids(&operands), vec![Operand::LiteralBit32(3)]].concat(),
                )
            }
            _ => self.emit(Spv::Load, id, aligned(&[place], ty.element().bytes())),
        };
        Ok(places.into_iter().map(part).collect())
    }

    pub(super) fn store(&mut self, pointer: Value, value: Value) -> Result<()> {
        let ty = self.body.ty(value);
        let ty = if ty.space().is_some() { ty.element().as_integer().into() } else { ty };
        let parts = self.bitcast(value, ty)?;
        for (place, part) in self.places(pointer, ty, false)?.into_iter().zip(parts) {
            if ty.len() == 3 {
                let (void, zero) = (self.sections().void(), self.constant(Scalar::I64, 0));
                self.built_in(Function::vstoren as u32, void, ids(&[part, zero, place]));
            } else {
                self.effect(Spv::Store, aligned(&[place, part], ty.element().bytes()));
            }
        }
        Ok(())
    }

    pub(super) fn scope(&mut self, scope: Scope) -> Word {
        let is_whole_gpu = self.api == Api::Vulkan && scope == Scope::Device;
        self.constant(Scalar::I32, if is_whole_gpu { Scope::QueueFamily } else { scope } as u64)
    }

    pub(super) fn synchronize(&mut self, op: Op) {
        let (Op::Barrier(fenced) | Op::Fence(fenced)) = op else { return };
        let (mut semantics, buffers) = match (self.api, op) {
            (Api::OpenCl, _) => {
                (MemorySemantics::ACQUIRE_RELEASE, MemorySemantics::CROSS_WORKGROUP_MEMORY)
            }
            (Api::Vulkan, Op::Fence(Fenced::Neither)) => return,
            (Api::Vulkan, Op::Barrier(Fenced::Neither)) => {
                (MemorySemantics::empty(), MemorySemantics::empty())
            }
            (Api::Vulkan, _) => (
                MemorySemantics::ACQUIRE_RELEASE
                    | MemorySemantics::MAKE_AVAILABLE
                    | MemorySemantics::MAKE_VISIBLE,
                MemorySemantics::UNIFORM_MEMORY,
            ),
        };
        semantics.set(MemorySemantics::WORKGROUP_MEMORY, fenced.covers(Space::Local));
        semantics.set(buffers, fenced.covers(Space::Global));
        let semantics = self.constant(Scalar::I32, semantics.bits().into());
        let [group, device] = [Scope::Workgroup, Scope::Device].map(|scope| self.scope(scope));
        match op {
            Op::Barrier(_) => self.effect(Spv::ControlBarrier, ids(&[group, group, semantics])),
            _ => self.effect(Spv::MemoryBarrier, ids(&[device, semantics])),
        }
    }

    pub(super) fn atomic(&mut self, op: Atomic, operands: &[Value], ty: Type) -> Result<Word> {
        let sections = self.sections();
        match op {
            Atomic::FAdd => sections.require_extension(
                "SPV_EXT_shader_atomic_float_add",
                &[Capability::AtomicFloat32AddEXT],
            ),
            Atomic::FMin | Atomic::FMax => {
                sections.require_extension(
                    "SPV_EXT_shader_atomic_float_min_max",
                    &[Capability::AtomicFloat32MinMaxEXT],
                );
            }
            _ if ty.element() == Scalar::I64 => sections.require(&[Capability::Int64Atomics]),
            _ => {}
        }
        let is_local = self.body.ty(operands[0]).space() == Some(Space::Local);
        let scope = self.scope(if is_local { Scope::Workgroup } else { Scope::Device });
        let relaxed = self.constant(Scalar::I32, 0);
        let mut all = vec![self.typed(operands[0], ty, false)?.0, scope, relaxed];
        all.extend((op == Atomic::CompareExchange).then_some(relaxed));
        for &value in operands[1..].iter().rev() {
            all.push(self.whole(value)?);
        }
        let op = match op {
            Atomic::Add => Spv::AtomicIAdd,
            Atomic::Sub => Spv::AtomicISub,
            Atomic::And => Spv::AtomicAnd,
            Atomic::Or => Spv::AtomicOr,
            Atomic::Xor => Spv::AtomicXor,
            Atomic::SMin => Spv::AtomicSMin,
            Atomic::SMax => Spv::AtomicSMax,
            Atomic::UMin => Spv::AtomicUMin,
            Atomic::UMax => Spv::AtomicUMax,
            Atomic::Exchange => Spv::AtomicExchange,
            Atomic::CompareExchange => Spv::AtomicCompareExchange,
            Atomic::FAdd => Spv::AtomicFAddEXT,
            Atomic::FMin => Spv::AtomicFMinEXT,
            Atomic::FMax => Spv::AtomicFMaxEXT,
        };
        Ok(self.op(op, ty, &all))
    }
}
