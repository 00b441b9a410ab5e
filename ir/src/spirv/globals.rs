//! Constants and variables.

use rspirv::dr::Operand;
use rspirv::spirv::{BuiltIn, Decoration, LinkageType, Op, StorageClass, Word};

use super::module::Shape;
use super::{Leaves, Reader, Result, Source, malformed, unsupported};
use crate::{Axis, Block, Cast, Compare, Query, Space, SubGroup, Term, Value};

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
        let natural = self.module.layout(self.module.pointee(source.ty)?)?.alignment;
        self.kernel.align(address, self.module.alignment(source.id, natural)?);
        Ok(address)
    }

    fn allocate(&mut self, source: Source<'m>) -> Result<Value> {
        let (ty, initializer) = (self.module.pointee(source.ty)?, source.id_at(1).ok());
        let layout = self.module.layout(ty)?;
        let is_imported = (self.module.decorations(source.id, Decoration::LinkageAttributes))
            .any(|operands| operands.contains(&Operand::LinkageType(LinkageType::Import)));
        let content = match (source.operands.first(), initializer) {
            (Some(Operand::StorageClass(StorageClass::Input)), _) => {
                Some(vec![self.built_in(source.id, ty)?])
            }
            _ if is_imported => {
                let name = self.module.name(source.id).unwrap_or("?");
                return Err(unsupported(format_args!("the external variable `{name}`")));
            }
            (Some(Operand::StorageClass(StorageClass::Workgroup)), Some(initializer))
                if self.module.definition(initializer)?.op != Op::Undef =>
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
                return Err(unsupported(
                    "a program-scope variable that is not a `constant` with a value",
                ));
            }
        };
        let array = self.kernel.add_array(Space::Private, layout.bytes);
        if source.operands.first() != Some(&Operand::StorageClass(StorageClass::Input)) {
            self.fill_padding(array, ty)?;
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
        let lane = [Operand::BuiltIn(BuiltIn::SubgroupLocalInvocationId)];
        if self.module.decorations(id, Decoration::BuiltIn).any(|operands| operands == lane) {
            return self.sub_group(SubGroup::Lane, &[], self.module.simple(ty)?);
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
