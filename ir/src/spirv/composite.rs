//! Making vectors, structs and arrays, and taking them apart.

use std::ops::Range;

use rspirv::spirv::{Op, Word};

use super::module::Shape;
use super::{Leaves, Reader, Result, Source};
use crate::Value;

/// The component of a shuffle that is left undefined.
const ANY_COMPONENT: u64 = 0xFFFF_FFFF;

impl<'m> Reader<'m> {
    /// An undefined component becomes `any`, since clang stores one after each vector of three.
    pub(super) fn shuffle(&mut self, source: Source<'m>) -> Result<Value> {
        let (first, second) = (self.operand(source, 0)?, self.operand(source, 1)?);
        let (ty, mut elements) = (self.kernel.ty(first), Vec::new());
        for position in 2..2 + self.module.simple(source.ty)?.len() {
            elements.push(match source.literal_at(position)? {
                ANY_COMPONENT => self.kernel.any(ty.element()),
                index if index < ty.len() as u64 => self.builder().extract(first, index as usize),
                index => self.builder().extract(second, index as usize - ty.len()),
            });
        }
        Ok(self.builder().vector(&elements))
    }

    pub(super) fn composite(&mut self, source: Source<'m>) -> Result<Leaves> {
        let mut leaves = Leaves::new();
        for index in 0..source.operands.len() {
            leaves.extend(self.leaves(source.id_at(index)?)?);
        }
        let Shape::Simple(ty) = self.module.layout(source.ty)?.shape else {
            let fits = leaves.len() == self.module.leaves(source.ty)?.len();
            return if fits { Ok(leaves) } else { Err(source.bad_operand(0)) };
        };
        let elements: Vec<Value> =
            leaves.into_iter().flat_map(|part| self.elements(part)).collect();
        if elements.len() != ty.len() {
            return Err(source.bad_operand(0));
        }
        let splat = self
            .kernel
            .as_constant(elements[0])
            .filter(|_| elements.iter().all(|&other| other == elements[0]));
        Ok(vec![if let Some(bits) = splat {
            self.kernel.constant(ty, bits)
        } else {
            self.builder().vector(&elements)
        }])
    }

    pub(super) fn member_access(&mut self, source: Source<'m>) -> Result<Leaves> {
        let position = usize::from(source.op == Op::CompositeInsert);
        let (id, part) = (source.id_at(position)?, self.leaves(source.id_at(0)?)?);
        let (range, element) =
            self.find_member(source, position + 1, self.module.definition(id)?.ty)?;
        let mut whole = self.leaves(id)?;
        match (
            whole.get_mut(range).ok_or_else(|| source.bad_operand(position))?,
            element,
            &part[..],
        ) {
            (member, None, _) if position == 0 => return Ok(member.to_vec()),
            (&mut [vector], Some(index), _) if position == 0 => {
                return Ok(vec![self.builder().extract(vector, index)]);
            }
            (member, None, part) if member.len() == part.len() => member.copy_from_slice(part),
            ([vector], Some(index), &[part]) => {
                *vector = self.builder().insert(*vector, part, index)
            }
            _ => return Err(source.bad_operand(0)),
        }
        Ok(whole)
    }

    /// The leaves that the indices from operand `first` lead to, and the element if they go into a vector.
    fn find_member(
        &self,
        source: Source<'m>,
        first: usize,
        whole: Word,
    ) -> Result<(Range<usize>, Option<usize>)> {
        let (mut ty, mut start, mut element) = (whole, 0, None);
        for position in first..source.operands.len() {
            let index = source.literal_at(position)?;
            if let Shape::Simple(_) = self.module.layout(ty)?.shape {
                element = Some(index as usize);
            } else {
                let (offset, member) = self.module.member(ty, index)?;
                (ty, start) = (member, start + offset);
            }
        }
        let first_leaf = self.module.leaves(whole)?.partition_point(|&(offset, _)| offset < start);
        Ok((first_leaf..first_leaf + self.module.leaves(ty)?.len(), element))
    }
}
