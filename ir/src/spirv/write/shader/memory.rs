//! A shader's arguments and arrays, and its accesses to them.

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{Decoration, MemoryAccess, Op as Spv, Scope, StorageClass, Word};
use rustc_hash::FxHashSet;

use super::Shader;
use crate::spirv::write::{Parts, Result, Writer, ids, unsupported};
use crate::{Kernel, Origin, Scalar, Space, Type, Value};

const DWORD: Scalar = Scalar::I32;

/// Without `NON_PRIVATE_POINTER`, no barrier would order it.
fn shared(operands: &[Word], alignment: u32) -> Vec<Operand> {
    let access = MemoryAccess::ALIGNED | MemoryAccess::NON_PRIVATE_POINTER;
    [ids(operands), vec![access.into(), Operand::LiteralBit32(alignment)]].concat()
}

impl Writer<'_> {
    /// Lays it out, and loads the arguments. Gives its bytes, and the slot of each parameter.
    pub(super) fn argument_block(&mut self) -> Result<(Vec<u8>, Vec<Option<usize>>)> {
        let (body, start) = (self.body, self.push_constant());
        let (mut block, mut slots) = (Vec::new(), Vec::new());
        let mut append = |bytes: &[u8], alignment: u32| {
            let offset =
                block.len().next_multiple_of(alignment.max(Kernel::DEFAULT_ALIGNMENT) as usize);
            block.resize(offset, 0);
            block.extend(bytes);
            offset
        };
        for parameter in body.parameters() {
            let ty = self.ty(parameter.value);
            let is_passed = body.ty(parameter.value).space() != Some(Space::Local);
            let slot = is_passed.then(|| append(&vec![0; ty.bytes() as usize], 0));
            if let Some(slot) = slot {
                let address = self.advanced(Space::Global, start, slot as u32);
                let parts = self.load_from(Space::Global, address, ty);
                self.values.insert(parameter.value, parts);
            }
            slots.push(slot);
        }
        for value in body.values() {
            if let (Origin::Table { alignment, .. }, Some(bytes)) =
                (body.origin(value), body.table(value))
            {
                let address = self.advanced(Space::Global, start, append(bytes, alignment) as u32);
                self.values.insert(value, vec![address]);
            }
        }
        Ok((block, slots))
    }

    fn push_constant(&mut self) -> Word {
        let sections = self.sections();
        let (address, zero) =
            (sections.number(Scalar::I64.into()), sections.constant(DWORD.into(), 0));
        let constants = sections.structure(&[address]);
        sections.decorate(constants, Decoration::Block, None);
        let first = Operand::LiteralBit32(0);
        let offset =
            vec![Operand::IdRef(constants), first.clone(), Decoration::Offset.into(), first];
        sections.module.annotations.push(Instruction::new(Spv::MemberDecorate, None, None, offset));
        let variable = sections.variable(StorageClass::PushConstant, constants, None);
        let pointer = sections.pointer(StorageClass::PushConstant, address);
        let member = self.emit(Spv::AccessChain, pointer, ids(&[variable, zero]));
        self.op(Spv::Load, Scalar::I64, &[member])
    }

    /// Gives each array and each local argument its offset. None is at null.
    pub(super) fn arrays(&mut self) -> Result<()> {
        let (body, used) = (self.body, FxHashSet::from_iter(self.body.uses()));
        let [mut local, mut private] = [1u32; 2];
        for value in body.values().filter(|value| used.contains(value)) {
            let (end, bytes) = match (body.origin(value), body.ty(value).space()) {
                (Origin::Array { bytes, .. }, Some(Space::Private)) => (&mut private, bytes),
                (Origin::Array { bytes, .. }, _) => (&mut local, bytes),
                (Origin::Parameter(index), Some(Space::Local)) => {
                    (&mut local, self.frame.launch.local_bytes[index as usize])
                }
                _ => continue,
            };
            let alignment = body.alignment(value).unwrap_or(0).max(Kernel::DEFAULT_ALIGNMENT);
            let start = end.checked_next_multiple_of(alignment).unwrap_or(u32::MAX);
            *end = start.saturating_add(bytes);
            let pointer = self.constant(DWORD, start.into());
            self.values.insert(value, vec![pointer]);
        }
        if private > Shader::MAX_PRIVATE_BYTES {
            return Err(unsupported(format_args!(
                "a shader with {private} bytes of private memory"
            )));
        }
        let points_to = |space| body.values().any(|value| body.ty(value).space() == Some(space));
        let dword = self.sections().number(DWORD.into());
        self.frame.local = points_to(Space::Local).then(|| {
            let words = self.sections().array(dword, local.div_ceil(4));
            self.sections().variable(StorageClass::Workgroup, words, None)
        });
        self.frame.private = points_to(Space::Private).then(|| {
            let words = self.sections().array(dword, private.div_ceil(4));
            self.function_variable(words)
        });
        Ok(())
    }

    pub(in crate::spirv::write) fn space_of(&self, pointer: Value) -> Space {
        self.body.ty(pointer).space().expect("the kernel is verified")
    }

    fn advanced(&mut self, space: Space, address: Word, bytes: u32) -> Word {
        let ty = Scalar::Pointer(space).as_integer().into();
        if bytes == 0 { address } else { self.with_constant(Spv::IAdd, ty, address, bytes.into()) }
    }

    /// A pointer to `ty` in a buffer, or to the word of an array that has the address, and its own type.
    pub(in crate::spirv::write) fn place(
        &mut self,
        space: Space,
        address: Word,
        ty: Type,
    ) -> (Word, Word) {
        let (class, array) = match space {
            Space::Local => (StorageClass::Workgroup, self.frame.local),
            Space::Private => (StorageClass::Function, self.frame.private),
            _ => (StorageClass::PhysicalStorageBuffer, None),
        };
        let id = self.sections().pointer_to(class, ty);
        let Some(array) = array else {
            return (self.emit(Spv::ConvertUToPtr, id, ids(&[address])), id);
        };
        let index = self.with_constant(Spv::ShiftRightLogical, DWORD.into(), address, 2);
        (self.emit(Spv::AccessChain, id, ids(&[array, index])), id)
    }

    pub(in crate::spirv::write) fn shader_load(
        &mut self,
        pointer: Value,
        ty: Type,
    ) -> Result<Parts> {
        let address = self.whole(pointer)?;
        Ok(self.load_from(self.space_of(pointer), address, ty))
    }

    fn load_from(&mut self, space: Space, address: Word, ty: Type) -> Parts {
        let part = if space == Space::Global { self.api.part_of(ty) } else { ty.element().into() };
        let (id, size) = (self.sections().number(part), ty.element().bytes());
        let load = |offset| {
            let address = self.advanced(space, address, offset);
            if space != Space::Global {
                return self.load_element(space, address, ty.element());
            }
            let (place, _) = self.place(space, address, part);
            self.emit(Spv::Load, id, shared(&[place], size))
        };
        let parts = (0..ty.bytes()).step_by(part.bytes() as usize).map(load).collect();
        if space == Space::Global { parts } else { self.gathered(parts, ty) }
    }

    pub(in crate::spirv::write) fn shader_store(
        &mut self,
        pointer: Value,
        value: Value,
    ) -> Result<()> {
        let (space, ty) = (self.space_of(pointer), self.ty(value));
        let (address, parts) = (self.whole(pointer)?, self.parts(value)?);
        let (part, parts) = match space {
            Space::Global => (self.api.part_of(ty), parts),
            _ => (ty.element().into(), self.elements(parts, ty)),
        };
        for (offset, value) in (0..).step_by(part.bytes() as usize).zip(parts) {
            let address = self.advanced(space, address, offset);
            if space == Space::Global {
                let (place, _) = self.place(space, address, part);
                self.effect(Spv::Store, shared(&[place, value], ty.element().bytes()));
            } else {
                self.store_element(space, address, ty.element(), value);
            }
        }
        Ok(())
    }

    fn words(&mut self, space: Space, address: Word, element: Scalar) -> Vec<Word> {
        let word = |offset| {
            let address = self.advanced(space, address, offset);
            self.place(space, address, DWORD.into()).0
        };
        (0..element.bytes()).step_by(4).map(word).collect()
    }

    /// Where an element that is less than a word starts in its word.
    fn first_bit(&mut self, address: Word) -> Word {
        let byte = self.with_constant(Spv::BitwiseAnd, DWORD.into(), address, 3);
        self.with_constant(Spv::ShiftLeftLogical, DWORD.into(), byte, 3)
    }

    /// Other work-items may be using the rest of a local word.
    fn on_local_word(&mut self, op: Spv, word: Word, operand: Option<Word>) -> Word {
        let head = [word, self.scope(Scope::Workgroup), self.constant(DWORD, 0)];
        self.op(op, DWORD, &head.into_iter().chain(operand).collect::<Vec<_>>())
    }

    fn same_bits(&mut self, x: Word, from: Scalar, to: Scalar) -> Word {
        if from == to { x } else { self.op(Spv::Bitcast, to, &[x]) }
    }

    fn load_element(&mut self, space: Space, address: Word, element: Scalar) -> Word {
        let (id, integer) = (self.sections().number(DWORD.into()), element.as_integer());
        let words = self.words(space, address, element).into_iter().map(|word| match space {
            Space::Local if element.bytes() < 4 => self.on_local_word(Spv::AtomicLoad, word, None),
            Space::Local => self.emit(Spv::Load, id, shared(&[word], 4)),
            _ => self.emit(Spv::Load, id, ids(&[word])),
        });
        let words: Vec<_> = words.collect();
        let bits = match element.bytes() {
            8 => self.regrouped(&words, DWORD, integer)[0],
            4 => words[0],
            _ => {
                let first = self.first_bit(address);
                let lowered = self.op(Spv::ShiftRightLogical, DWORD, &[words[0], first]);
                self.resized(lowered, DWORD.into(), integer.into())
            }
        };
        self.same_bits(bits, integer, element)
    }

    fn store_element(&mut self, space: Space, address: Word, element: Scalar, value: Word) {
        let (words, integer) = (self.words(space, address, element), element.as_integer());
        let bits = self.same_bits(value, element, integer);
        let values = match element.bytes() {
            8 => self.regrouped(&[bits], integer, DWORD),
            4 => vec![bits],
            _ => {
                let (first, bits) =
                    (self.first_bit(address), self.resized(bits, integer.into(), DWORD.into()));
                let [count, zero, ones] =
                    [element.bits().into(), 0, DWORD.mask()].map(|it| self.constant(DWORD, it));
                if space == Space::Local {
                    for (op, rest, field) in
                        [(Spv::AtomicAnd, ones, zero), (Spv::AtomicOr, zero, bits)]
                    {
                        let operand =
                            self.op(Spv::BitFieldInsert, DWORD, &[rest, field, first, count]);
                        self.on_local_word(op, words[0], Some(operand));
                    }
                    return;
                }
                let old = self.op(Spv::Load, DWORD, &words);
                vec![self.op(Spv::BitFieldInsert, DWORD, &[old, bits, first, count])]
            }
        };
        for both in words.into_iter().zip(values).map(<[Word; 2]>::from) {
            self.effect(
                Spv::Store,
                if space == Space::Local { shared(&both, 4) } else { ids(&both) },
            );
        }
    }
}
