//! The operations that move elements and bits about.

use rspirv::dr::Operand;
use rspirv::spirv::{Op as Spv, Word};

use super::{Parts, Result, Writer, ids};
use crate::{Scalar, Space, Type, Value};

impl Writer<'_> {
    /// A member of a vector or a struct.
    pub(super) fn member(&mut self, whole: Word, index: usize, ty: Word) -> Word {
        self.emit(
            Spv::CompositeExtract,
            ty,
            vec![Operand::IdRef(whole), Operand::LiteralBit32(index as u32)],
        )
    }

    pub(super) fn elements(&mut self, parts: Parts, ty: Type) -> Vec<Word> {
        if !self.api.part_of(ty).is_vector() {
            return parts;
        }
        let element = self.sections().number(ty.element().into());
        (0..ty.len()).map(|index| self.member(parts[0], index, element)).collect()
    }

    pub(super) fn gathered(&mut self, elements: Vec<Word>, ty: Type) -> Parts {
        match self.api.part_of(ty).is_vector() {
            true => vec![self.op(Spv::CompositeConstruct, ty, &elements)],
            false => elements,
        }
    }

    fn is_index(&mut self, index: Word, position: usize) -> Word {
        let position = self.constant(Scalar::I32, position as u64);
        self.op(Spv::IEqual, Scalar::Bool, &[index, position])
    }

    pub(super) fn extract(&mut self, vector: Value, index: Value, ty: Type) -> Result<Word> {
        let (parts, id) = (self.parts(vector)?, self.sections().number(ty));
        let (known, index) = (self.body.as_constant(index), self.whole(index)?);
        Ok(match (&parts[..], known) {
            (&[whole], Some(known)) => self.member(whole, known as usize, id),
            (&[whole], None) => self.op(Spv::VectorExtractDynamic, ty, &[whole, index]),
            (_, Some(known)) => parts[known as usize],
            (_, None) => (1..parts.len()).fold(parts[0], |otherwise, position| {
                let is_chosen = self.is_index(index, position);
                self.op(Spv::Select, ty, &[is_chosen, parts[position], otherwise])
            }),
        })
    }

    pub(super) fn insert(&mut self, vector: Value, element: Value, index: Value) -> Result<Parts> {
        let (mut parts, ty, new) =
            (self.parts(vector)?, self.type_of(vector)?, self.whole(element)?);
        let (known, index) = (self.body.as_constant(index), self.whole(index)?);
        match (&mut parts[..], known) {
            ([whole], Some(known)) => {
                let operands = vec![
                    Operand::IdRef(new),
                    Operand::IdRef(*whole),
                    Operand::LiteralBit32(known as u32),
                ];
                *whole = self.emit(Spv::CompositeInsert, ty, operands);
            }
            ([whole], None) => {
                *whole = self.emit(Spv::VectorInsertDynamic, ty, ids(&[*whole, new, index]))
            }
            (parts, Some(known)) => parts[known as usize] = new,
            (parts, None) => {
                for (position, part) in parts.iter_mut().enumerate() {
                    let is_chosen = self.is_index(index, position);
                    *part = self.emit(Spv::Select, ty, ids(&[is_chosen, new, *part]));
                }
            }
        }
        Ok(parts)
    }

    pub(super) fn select(&mut self, operands: &[Value], result: Value) -> Result<Parts> {
        let (ty, id, mut conditions) =
            (self.ty(result), self.type_of(result)?, self.parts(operands[0])?);
        if !self.ty(operands[0]).is_vector() {
            conditions =
                self.gathered(vec![conditions[0]; ty.len()], ty.with_element(Scalar::Bool));
        }
        let (taken, other) = (
            self.parts_for(Some(result), operands[1])?,
            self.parts_for(Some(result), operands[2])?,
        );
        let part = |index: usize| {
            self.emit(Spv::Select, id, ids(&[conditions[index], taken[index], other[index]]))
        };
        Ok((0..taken.len()).map(part).collect())
    }

    pub(super) fn bitcast(&mut self, value: Value, to: Type) -> Result<Parts> {
        let (from, parts) = (self.ty(value), self.parts(value)?);
        self.reinterpret(parts, from, to)
    }

    pub(super) fn reinterpret(&mut self, parts: Parts, from: Type, to: Type) -> Result<Parts> {
        let (id, [from_bits, to_bits]) =
            (self.passed_type(to)?, [from, to].map(|ty| Type::from(ty.element().as_integer())));
        Ok(match (from.space(), to.space()) {
            (Some(_), _) => {
                let number = self.op(Spv::ConvertPtrToU, from_bits, &parts);
                self.reinterpret(vec![number], from_bits, to)?
            }
            (None, Some(space)) => {
                let number = self.reinterpret(parts, from, to_bits)?[0];
                let address = if matches!(space, Space::Global | Space::Generic) {
                    number
                } else {
                    self.widened(number, space)
                };
                vec![self.emit(Spv::ConvertUToPtr, id, ids(&[address]))]
            }
            _ if from == to => parts,
            _ if parts.len() == self.api.part_count(to) => {
                parts.iter().map(|&part| self.emit(Spv::Bitcast, id, ids(&[part]))).collect()
            }
            _ => {
                let elements = self.elements(parts, from);
                let elements = self.regrouped(&elements, from.element(), to.element());
                self.gathered(elements, to)
            }
        })
    }

    /// Splits each element into several, or joins several into one.
    pub(super) fn regrouped(&mut self, elements: &[Word], from: Scalar, to: Scalar) -> Vec<Word> {
        let narrow = if from.bytes() < to.bytes() { from } else { to };
        let [taken, given] = [to, from].map(|wide| (wide.bytes() / narrow.bytes()) as usize);
        // Eight bytes are no vector to a shader.
        if !self.api.part_of(narrow.times(taken * given)).is_vector() && taken != given {
            let halfway = self.regrouped(elements, from, Scalar::I32);
            return self.regrouped(&halfway, Scalar::I32, to);
        }
        let regroup = |run: &[Word]| {
            let whole = self.gathered(run.to_vec(), from.times(taken));
            let cast = self.op(Spv::Bitcast, to.times(given), &whole);
            self.elements(vec![cast], to.times(given))
        };
        elements.chunks(taken).flat_map(regroup).collect()
    }
}
