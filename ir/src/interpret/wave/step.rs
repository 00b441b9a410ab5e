//! One instruction, in the active lanes of a wave.
//!
//! An undefined element makes the elements computed from it undefined. It traps only where it would
//! choose a path, an address or a divisor, or reach a buffer.

use super::Group;
use super::cells::{Cells, LaneTrap, Lanes, Row};
use crate::interpret::memory::Location;
use crate::interpret::{Trap, arithmetic, float};
use crate::{Inst, Op, Query, Scalar, Space, Type};

pub(super) struct Step<'a> {
    pub cells: &'a Cells<'a>,
    pub inst: &'a Inst,
    pub active: Lanes,
    /// The position of lane 0 in its group.
    pub first_item: u32,
}

impl Step<'_> {
    /// Performs the instruction's effect, and appends the elements of its result to `rows`.
    pub fn run(&self, group: &mut Group<'_, '_>, rows: &mut Vec<Row>) -> Result<(), LaneTrap> {
        let Some(result) = self.inst.result else { return self.store(group) };
        let ty = self.cells.plan.kernel.ty(result);
        for element in 0..ty.len() {
            rows.push(self.element(group, ty.element(), element)?);
        }
        Ok(())
    }

    fn element(
        &self,
        group: &mut Group<'_, '_>,
        to: Scalar,
        element: usize,
    ) -> Result<Row, LaneTrap> {
        let from = if self.inst.operands.is_empty() { to } else { self.ty(0).element() };
        let operand = |index| self.operand(index, element);
        match self.inst.op {
            Op::Unary(op) => self.map([operand(0)], |[x]| Ok(arithmetic::unary(op, to, x))),
            Op::Binary(op) => {
                if op.is_division() {
                    self.active.clone().try_for_each(|lane| operand(1).require(lane).map(drop))?;
                }
                self.map([0, 1].map(operand), |[x, y]| arithmetic::binary(op, to, x, y))
            }
            Op::Compare(op) => self
                .map([0, 1].map(operand), |[x, y]| Ok(arithmetic::compare(op, from, x, y).into())),
            Op::Cast(op, rounding) => {
                self.map([operand(0)], |[x]| Ok(arithmetic::cast(op, rounding, from, to, x)))
            }
            Op::Fma => self.map([0, 1, 2].map(operand), |[x, y, z]| Ok(float::fma(to, x, y, z))),
            Op::Offset => self.map([0, 1].map(operand), |[p, n]| Ok(p.wrapping_add(n) & to.mask())),
            Op::Select => {
                let condition = self.operand(0, element % self.ty(0).len());
                let arms = [operand(2), operand(1)];
                Row::compute(self.active, |lane| {
                    Ok(condition
                        .get(lane)
                        .and_then(|holds| arms[usize::from(holds != 0)].get(lane)))
                })
            }
            Op::Bitcast => self.bitcast(from, to, element),
            Op::Extract => match self.constant_index() {
                Some(index) => Ok(*self.operand(0, index)),
                None => Row::compute(self.active, |lane| {
                    Ok(self.operand(0, self.index(lane)?).get(lane))
                }),
            },
            Op::Insert => {
                let source = |index| if index == element { self.operand(1, 0) } else { operand(0) };
                match self.constant_index() {
                    Some(index) => Ok(*source(index)),
                    None => {
                        Row::compute(self.active, |lane| Ok(source(self.index(lane)?).get(lane)))
                    }
                }
            }
            Op::Load => Row::compute(self.active, |lane| {
                group.memory.load(self.location(lane, to, element)?).map_err(|trap| (lane, trap))
            }),
            Op::Atomic(op) => Row::compute(self.active, |lane| {
                let at = self.location(lane, to, 0)?;
                let last = self.inst.operands.len() - 1;
                let data = [operand(1).require(lane)?, operand(last).require(lane)?];
                let mut update = || {
                    let old = group.memory.load(at)?.ok_or(Trap::UndefinedValue)?;
                    group.memory.store(at, Some(arithmetic::atomic(op, old, data)?))?;
                    Ok(Some(old))
                };
                update().map_err(|trap| (lane, trap))
            }),
            Op::Query(query, axis) => Row::compute(self.active, |lane| {
                let (axis, item) = (axis as usize, self.first_item + lane as u32);
                Ok(Some(u64::from(match query {
                    Query::GlobalId => group.global_id(item)[axis],
                    Query::LocalId => group.local_id(item)[axis],
                    Query::GlobalOffset => 0,
                    Query::Dimensions => 3,
                    Query::GroupId => group.id[axis],
                    Query::GlobalSize => group.global_size[axis],
                    Query::LocalSize => group.local_size[axis],
                    Query::GroupCount => group.global_size[axis] / group.local_size[axis],
                })))
            }),
            Op::Store | Op::Barrier => unreachable!("the verifier gives these no result"),
        }
    }

    #[inline]
    fn map<const N: usize>(
        &self,
        operands: [&Row; N],
        f: impl Fn([u64; N]) -> Result<u64, Trap>,
    ) -> Result<Row, LaneTrap> {
        let defined =
            Lanes(operands.iter().fold(self.active.0, |lanes, row| lanes & row.defined.0));
        Row::compute(defined, |lane| {
            f(operands.map(|row| row.bits[lane])).map(Some).map_err(|trap| (lane, trap))
        })
    }

    fn bitcast(&self, from: Scalar, to: Scalar, element: usize) -> Result<Row, LaneTrap> {
        let (from_bits, to_bits) = (from.bits() as usize, to.bits() as usize);
        let (first, skipped) = (element * to_bits / from_bits, element * to_bits % from_bits);
        if to_bits <= from_bits {
            return self.map([self.operand(0, first)], |[x]| Ok(x >> skipped & to.mask()));
        }
        let parts = first..first + to_bits / from_bits;
        Row::compute(self.active, |lane| {
            let append = |bits, part| Some(bits << from_bits | self.operand(0, part).get(lane)?);
            Ok(parts.clone().rev().try_fold(0, append))
        })
    }

    fn store(&self, group: &mut Group<'_, '_>) -> Result<(), LaneTrap> {
        let ty = self.ty(1);
        for lane in self.active {
            for element in 0..ty.len() {
                let at = self.location(lane, ty.element(), element)?;
                let bits = self.operand(1, element).get(lane);
                group.memory.store(at, bits).map_err(|trap| (lane, trap))?;
            }
        }
        Ok(())
    }

    /// Where `element` of a vector of `scalar` lies, from the pointer in operand 0.
    pub fn location(
        &self,
        lane: usize,
        scalar: Scalar,
        element: usize,
    ) -> Result<Location, LaneTrap> {
        let start = self.operand(0, 0).require(lane)?;
        Ok(Location {
            space: self.ty(0).space().unwrap_or(Space::Global),
            address: start.wrapping_add(u64::from(scalar.bytes()) * element as u64),
            bytes: scalar.bytes(),
            item: self.first_item + lane as u32,
        })
    }

    fn constant_index(&self) -> Option<usize> {
        self.cells.plan.kernel.as_constant(*self.inst.operands.last()?).map(|index| index as usize)
    }

    fn index(&self, lane: usize) -> Result<usize, LaneTrap> {
        let index = self.operand(self.inst.operands.len() - 1, 0).require(lane)? as usize;
        if index < self.ty(0).len() { Ok(index) } else { Err((lane, Trap::IndexOutOfRange)) }
    }

    pub fn operand(&self, index: usize, element: usize) -> &Row {
        self.cells.read(self.inst.operands[index], element)
    }

    pub fn ty(&self, index: usize) -> Type {
        self.cells.plan.kernel.ty(self.inst.operands[index])
    }
}
