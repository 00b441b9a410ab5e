//! Constants and variables.

use rspirv::dr::Operand;
use rspirv::spirv::{BuiltIn, Decoration, LinkageType, Op, StorageClass, Word};

use super::module::Shape;
use super::{Leaves, Reader, Result, Source, malformed, unsupported};
use crate::{Axis, Block, Cast, Compare, Provided, Query, Scalar, Space, Term, Value};

/// That of any buffer.
const MAX_VARIABLE_ALIGNMENT: u32 = 128;

impl<'m> Reader<'m> {
    /// Makes a value of module scope in the entry block, where it dominates every use.
    pub(super) fn global(&mut self, id: Word) -> Result<Leaves> {
        let source = self.module.definition(id)?;
        self.module.admit(source)?;
        let user = std::mem::replace(&mut self.block, Block::ENTRY);
        let leaves = self.nested(|reader| reader.constant(source))?;
        // The entry must stay one block, since later globals are appended to it.
        if std::mem::replace(&mut self.block, user) != Block::ENTRY {
            return Err(malformed(format_args!("%{id} needs a loop, outside any function")));
        }
        self.globals.insert(id, leaves.clone());
        Ok(leaves)
    }

    pub(super) fn constant(&mut self, source: Source<'m>) -> Result<Leaves> {
        let bits = match (source.op, source.operands) {
            (Op::Constant | Op::SpecConstant, _) => Some(source.literal_at(0)?),
            (Op::ConstantTrue | Op::SpecConstantTrue, _) => Some(1),
            (Op::ConstantFalse | Op::SpecConstantFalse | Op::ConstantNull, _) => Some(0),
            (Op::Undef, _) => None,
            (Op::ConstantComposite | Op::SpecConstantComposite, _) => {
                return self.composite(source);
            }
            (Op::ConstantSampler, _) => return Ok(vec![self.constant_sampler(source)?]),
            (Op::Variable, _)
                if source.operands.first() == Some(&StorageClass::CrossWorkgroup.into()) =>
            {
                return Ok(vec![self.program_variable(source.id)?]);
            }
            (Op::Variable, _) => return Ok(vec![self.variable(source)?]),
            (
                Op::SpecConstantOp,
                &[Operand::LiteralSpecConstantOpInteger(op), ref operands @ ..],
            ) => {
                return self.instruction(Source { op, operands, ..source });
            }
            _ => {
                return Err(malformed(format_args!(
                    "%{} is used where it has no value",
                    source.id
                )));
            }
        };
        let leaves = self.module.leaves(source.ty)?.iter();
        Ok(leaves
            .map(|&(_, ty)| {
                if let Some(bits) = bits {
                    self.kernel.constant(ty, bits)
                } else {
                    self.kernel.undef(ty)
                }
            })
            .collect())
    }

    pub(super) fn variable(&mut self, source: Source<'m>) -> Result<Value> {
        let address = self.allocate(source)?;
        let ty = self.module.pointee(source.ty)?;
        self.declare(source.id, address, ty);
        let natural = self.module.layout(ty)?.alignment;
        self.kernel.align(address, self.module.alignment(source.id, natural)?);
        Ok(address)
    }

    /// Nothing is linked.
    fn require_own(&self, variable: Word) -> Result<()> {
        let is_imported = (self.module.decorations(variable, Decoration::LinkageAttributes))
            .any(|operands| operands.contains(&Operand::LinkageType(LinkageType::Import)));
        let name = self.module.name(variable).unwrap_or("?");
        if is_imported {
            Err(unsupported(format_args!("the external variable `{name}`")))
        } else {
            Ok(())
        }
    }

    /// The address of one in global memory. All are laid out together, so that every kernel agrees.
    fn program_variable(&mut self, id: Word) -> Result<Value> {
        self.require_own(id)?;
        if self.variable_offsets.is_empty() {
            let (module, mut bytes) = (self.module, Vec::new());
            for variable in module.global_variables() {
                let layout = module.layout(module.pointee(variable.ty)?)?;
                let alignment = module.alignment(variable.id, layout.alignment)?;
                if alignment > MAX_VARIABLE_ALIGNMENT {
                    return Err(unsupported(format_args!(
                        "a `global` variable aligned to {alignment} bytes"
                    )));
                }
                self.spend(1 + layout.bytes as usize / 4)?;
                let start = bytes.len().next_multiple_of(alignment as usize);
                bytes.resize(start + layout.bytes.max(1) as usize, 0);
                if let Ok(initializer) = variable.id_at(1) {
                    self.write_constant(initializer, &mut bytes[start..])?;
                }
                self.variable_offsets.insert(variable.id, start as u64);
            }
            self.variable_bytes = bytes;
        }
        let offset = *self
            .variable_offsets
            .get(&id)
            .ok_or_else(|| malformed("a `global` variable is in a function"))?;
        let address = crate::Op::Address(Provided::Globals);
        let start = self.builder().inst(address, &[], Scalar::Pointer(Space::Global));
        Ok(self.advance(start, offset))
    }

    /// The translator spells an undefined struct member by member.
    fn is_undefined(&mut self, constant: Word) -> Result<bool> {
        let mut pending = vec![constant];
        while let Some(id) = pending.pop() {
            let source = self.module.definition(id)?;
            self.spend(1 + source.operands.len())?;
            match source.op {
                Op::Undef => {}
                Op::ConstantComposite => {
                    pending.extend(source.operands.iter().filter_map(Operand::id_ref_any))
                }
                _ => return Ok(false),
            }
        }
        Ok(true)
    }

    fn allocate(&mut self, source: Source<'m>) -> Result<Value> {
        let (ty, initializer) = (self.module.pointee(source.ty)?, source.id_at(1).ok());
        let layout = self.module.layout(ty)?;
        let content = match (source.operands.first(), initializer) {
            (Some(Operand::StorageClass(StorageClass::Input)), _) => {
                Some(vec![self.built_in(source.id, ty)?])
            }
            _ if let Err(error) = self.require_own(source.id) => return Err(error),
            (Some(Operand::StorageClass(StorageClass::Workgroup)), Some(initializer))
                if !self.is_undefined(initializer)? =>
            {
                return Err(unsupported("a `local` variable with an initial value"));
            }
            (Some(Operand::StorageClass(StorageClass::Workgroup)), _) => {
                return Ok(self.kernel.add_array(Space::Local, layout.bytes));
            }
            (Some(Operand::StorageClass(StorageClass::UniformConstant)), Some(initializer)) => {
                self.spend(layout.bytes as usize / 4)?;
                let mut bytes = vec![0; layout.bytes as usize];
                self.write_constant(initializer, &mut bytes)?;
                return Ok(self.kernel.add_table(bytes));
            }
            (Some(Operand::StorageClass(StorageClass::Function)), _) => {
                initializer.map(|id| self.leaves(id)).transpose()?
            }
            _ => {
                return Err(unsupported("a variable of this address space without a value"));
            }
        };
        let array = self.kernel.add_array(Space::Private, layout.bytes);
        if source.operands.first() != Some(&Operand::StorageClass(StorageClass::Input)) {
            self.declare(source.id, array, ty);
            self.begin_life(array, ty)?;
        }
        if let Some(content) = content {
            self.store(array, ty, content, layout.alignment)?;
        }
        Ok(array)
    }

    /// The query that the value `id` was loaded from, if it was.
    pub(super) fn loaded_query(&self, id: Word) -> Option<Query> {
        let load = self.module.definition(id).ok().filter(|source| source.op == Op::Load)?;
        self.query(load.id_at(0).ok()?).ok()
    }

    /// An element of a query's vector. OpenCL C also defines it past the last axis.
    pub(super) fn along_any_axis(&mut self, query: Query, extract: Source<'m>) -> Result<Value> {
        let beyond =
            u64::from(matches!(query, Query::GlobalSize | Query::LocalSize | Query::GroupCount));
        self.formula(extract, |[vector, axis]| {
            let along = |index: usize| vector.then(|b, vector| b.extract(vector, index));
            let choose = |other: Term<'_>, index| {
                along(index).unless(axis.is(Compare::Ne, index as u64), other)
            };
            (0..Axis::ALL.len()).fold(along(0).like(beyond), choose)
        })
    }

    fn query(&self, variable: Word) -> Result<Query> {
        Ok(match self.module.decorations(variable, Decoration::BuiltIn).next() {
            Some([Operand::BuiltIn(built_in)]) => match built_in {
                BuiltIn::GlobalInvocationId => Query::GlobalId,
                BuiltIn::LocalInvocationId => Query::LocalId,
                BuiltIn::WorkgroupId => Query::GroupId,
                BuiltIn::GlobalSize => Query::GlobalSize,
                BuiltIn::WorkgroupSize | BuiltIn::EnqueuedWorkgroupSize => Query::LocalSize,
                BuiltIn::NumWorkgroups => Query::GroupCount,
                BuiltIn::GlobalOffset => Query::GlobalOffset,
                BuiltIn::WorkDim => Query::Dimensions,
                other => return Err(unsupported(format_args!("the built-in {other:?}"))),
            },
            _ => return Err(malformed("an input variable is not a built-in")),
        })
    }

    fn built_in(&mut self, id: Word, ty: Word) -> Result<Value> {
        if let Some(&[Operand::BuiltIn(built_in)]) =
            self.module.decorations(id, Decoration::BuiltIn).next()
            && let Some(value) = self.position(built_in, self.module.simple(ty)?)
        {
            return Ok(value);
        }
        let query = self.query(id)?;
        let (ty, mut b) = (self.module.simple(ty)?, self.builder());
        let along = |&axis: &Axis| {
            let value = b.query(query, axis);
            b.resize(Cast::ZExt, value, ty.element())
        };
        let elements: Vec<Value> = Axis::ALL.iter().take(ty.len()).map(along).collect();
        Ok(b.vector(&elements))
    }

    fn write_constant(&mut self, id: Word, bytes: &mut [u8]) -> Result<()> {
        let source = self.module.definition(id)?;
        let layout = self.module.layout(source.ty)?;
        let bytes = bytes
            .get_mut(..layout.bytes as usize)
            .ok_or_else(|| malformed("a constant overruns its variable"))?;
        match source.op {
            Op::ConstantNull | Op::Undef => {}
            Op::ConstantComposite | Op::SpecConstantComposite => {
                self.spend(source.operands.len())?;
                for index in 0..source.operands.len() {
                    let offset = match layout.shape {
                        Shape::Simple(vector) => {
                            index.min(vector.len()) * vector.element().bytes() as usize
                        }
                        Shape::Array { .. } | Shape::Struct(_) | Shape::Pointer { .. } => {
                            self.module.member(source.ty, index as u64)?.0 as usize
                        }
                    };
                    self.nested(|reader| {
                        reader.write_constant(source.id_at(index)?, &mut bytes[offset..])
                    })?;
                }
            }
            _ => {
                let bits = self.module.integer(id)?.to_le_bytes();
                bytes.iter_mut().zip(bits).for_each(|(to, from)| *to = from);
            }
        }
        Ok(())
    }
}
