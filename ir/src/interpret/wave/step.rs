//! One instruction, in the active lanes of a wave.
//!
//! An undefined element makes the elements computed from it undefined. It traps only where it would
//! choose a path, an address or a divisor, or reach a buffer.

use super::Group;
use super::cells::{Bits, Cells, LaneTrap, Lanes, Row, Rows};
use crate::interpret::{Trap, arithmetic, float, math};
use crate::{Binary, Cast, Compare, Inst, Math, Op, Query, Scalar, Space, SubGroup, Type};

pub(super) struct Step<'a> {
    pub cells: &'a Cells<'a>,
    pub inst: &'a Inst,
    pub active: Lanes,
    /// The position of lane 0 in its group.
    pub first_item: u32,
}

/// Gives each of the common `$variant`s a copy of `$quick` in which `$op` is a constant.
macro_rules! specialise {
    ($op:ident, $enum:ident::{$($variant:ident),*} => $quick:expr, _ => $other:expr) => {
        match $op {
            $($enum::$variant => {
                let $op = || $enum::$variant;
                $quick
            })*
            _ => $other,
        }
    };
}

impl<'a> Step<'a> {
    /// Performs the instruction's effect, and leaves the elements of its result in `rows`.
    pub fn run(&self, group: &mut Group<'_, '_>, rows: &mut Rows) -> Result<(), LaneTrap> {
        let result = self.inst.result.map(|result| self.cells.plan.kernel.ty(result));
        let ty = match (self.inst.op, result) {
            (Op::Store, _) => return self.store(&mut group.memory),
            (Op::Load, Some(ty)) => return self.load(&mut group.memory, ty, rows),
            (Op::Atomic(op), _) => return self.atomic(&mut group.memory, op, rows),
            (Op::PrintArgument | Op::Print, _) => return self.print(&mut group.memory),
            (Op::Image(op), _) => return self.image(op, &mut group.memory, rows),
            // Accesses are performed in order, and seen by all at once.
            (Op::Fence(_), _) => return Ok(()),
            (_, Some(ty)) => ty,
            (op, None) => unreachable!("`{op}` is not a step"),
        };
        for element in 0..ty.len() {
            rows.defined[element] =
                self.element(group, ty.element(), element, &mut rows.bits[element])?;
        }
        Ok(())
    }

    /// Gives the lanes in which `out` is now defined.
    fn element(
        &self,
        group: &Group<'_, '_>,
        to: Scalar,
        element: usize,
        out: &mut Bits,
    ) -> Result<Lanes, LaneTrap> {
        let from = if self.inst.operands.is_empty() { to } else { self.ty(0).element() };
        let operand = |index| self.operand(index, element);

        match self.inst.op {
            Op::Unary(op) => self.map(out, [operand(0)], |[x]| Ok(arithmetic::unary(op, to, x))),
            Op::Binary(op) => specialise! {
                op, Binary::{Add, Sub, Mul, And, Or, Xor, Shl, LShr, AShr} => {
                    Ok(zip(out, self.pair(element), |x, y| arithmetic::binary(op(), to, x, y).unwrap_or(0)))
                },
                _ => {
                    if op.is_division() {
                        operand(1).require(self.active)?;
                    }
                    self.map(out, self.pair(element), |[x, y]| arithmetic::binary(op, to, x, y))
                }
            },
            Op::Compare(op) => specialise! {
                op, Compare::{Eq, Ne, ULt, UGe, SLt} => {
                    Ok(zip(out, self.pair(element), |x, y| arithmetic::compare(op(), from, x, y).into()))
                },
                _ => self.map(out, self.pair(element), |[x, y]| Ok(arithmetic::compare(op, from, x, y).into()))
            },
            Op::Cast(op, rounding) => specialise! {
                op, Cast::{Trunc, ZExt, SExt} => {
                    Ok(zip(out, [operand(0); 2], |x, _| arithmetic::cast(op(), rounding, from, to, x)))
                },
                _ => self.map(out, [operand(0)], |[x]| Ok(arithmetic::cast(op, rounding, from, to, x)))
            },
            Op::Fma => {
                self.map(out, [0, 1, 2].map(operand), |[x, y, z]| Ok(float::fma(to, x, y, z)))
            }
            Op::Math(function) => self.math(function, to, element, out),
            Op::Dot(op) => self.map(out, [0, 1, 2].map(operand), |x| Ok(arithmetic::dot(op, x))),
            Op::Generic => {
                let space = self.ty(0).space().unwrap_or(Space::Global);
                self.map(out, [operand(0)], |[pointer]| group.memory.generic(space, pointer))
            }
            Op::Specific => {
                let space = Type::from(to).space().unwrap_or(Space::Global);
                self.map(out, [operand(0)], |[pointer]| group.memory.specific(space, pointer))
            }
            Op::PointsTo(space) => self.map(out, [operand(0)], |[pointer]| {
                group.memory.points_to(space, pointer).map(u64::from)
            }),
            Op::SubGroup(SubGroup::Lane) => {
                let size = self.cells.plan.sub_group_size as usize;
                self.active
                    .for_each(|lane| out[lane] = ((self.first_item as usize + lane) % size) as u64);
                Ok(self.active)
            }
            Op::Offset => Ok(zip(out, self.pair(element), |pointer, bytes| {
                pointer.wrapping_add(bytes) & to.mask()
            })),
            Op::Select => {
                let condition = self.operand(0, if self.ty(0).is_vector() { element } else { 0 });
                let (taken, otherwise) = (operand(1), operand(2));
                *out = std::array::from_fn(|lane| {
                    let (x, y) = (taken.bits[lane], otherwise.bits[lane]);
                    y ^ (x ^ y) & condition.bits[lane].wrapping_neg()
                });
                let [first, second] = [taken.defined.0, otherwise.defined.0];
                let holds = if first == second { 0 } else { condition.lanes_equal_to(1).0 };
                Ok(Lanes(condition.defined.0 & (holds & first | !holds & second)))
            }
            Op::Bitcast => Ok(self.bitcast(from, to, element, out)),
            Op::Extract => self.by_index(out, |index| self.operand(0, index)),
            Op::Insert => {
                self.by_index(
                    out,
                    |index| if index == element { self.operand(1, 0) } else { operand(0) },
                )
            }
            Op::Query(query, axis) => {
                for lane in self.active {
                    let (axis, item) = (axis as usize, self.first_item + lane as u32);
                    out[lane] = u64::from(match query {
                        Query::GlobalId => group.first_id(axis) + group.local_id(item, axis),
                        Query::LocalId => group.local_id(item, axis),
                        Query::GlobalOffset => 0,
                        Query::Dimensions => 3,
                        Query::GroupId => group.id[axis],
                        Query::GlobalSize => group.global_size[axis],
                        Query::LocalSize => group.local_size[axis],
                        Query::GroupCount => group.global_size[axis] / group.local_size[axis],
                    });
                }
                Ok(self.active)
            }
            Op::Member(offset) => {
                let bits = group.memory.member(self.inst.operands[0], offset, to);
                self.map(out, [], |[]| Ok(bits))
            }
            Op::Address(provided) => self.map(out, [], |[]| Ok(group.memory.address(provided))),
            Op::PrintArgument
            | Op::Print
            | Op::Image(_)
            | Op::Load
            | Op::Atomic(_)
            | Op::Store
            | Op::Barrier(_)
            | Op::Fence(_) => {
                unreachable!("these touch memory")
            }
            Op::SubGroup(_) => unreachable!("the waves of a sub-group do this together"),
            Op::Call(_) | Op::Yield => unreachable!("calls have been inlined"),
            Op::Check(_) => unreachable!("only a checker of the source is given these"),
        }
    }

    fn math(
        &self,
        function: Math,
        ty: Scalar,
        element: usize,
        out: &mut Bits,
    ) -> Result<Lanes, LaneTrap> {
        let arguments = [0, function.arity() - 1].map(|index| self.operand(index, element));
        // Every implementation branches on the size of the angle.
        if matches!(function, Math::Sin | Math::Cos | Math::Tan) {
            arguments[0].require(self.active)?;
        }
        let defined = self.map(out, arguments, |both| Ok(math::evaluate(function, ty, both)))?;
        if let Some(proposal) = self.inst.proposal() {
            let proposal = self.cells.read(proposal, element).require(defined)?;
            for lane in defined {
                math::judge(function, ty, arguments.map(|row| row.bits[lane]), proposal.bits[lane])
                    .map_err(|trap| (lane, trap))?;
            }
        }
        Ok(defined)
    }

    /// Computes only the active lanes whose operands are defined.
    #[inline]
    fn map<const N: usize>(
        &self,
        out: &mut Bits,
        operands: [Row<'_>; N],
        f: impl Fn([u64; N]) -> Result<u64, Trap>,
    ) -> Result<Lanes, LaneTrap> {
        let defined =
            Lanes(operands.iter().fold(self.active.0, |lanes, row| lanes & row.defined.0));
        for lane in defined {
            out[lane] = f(std::array::from_fn(|index| operands[index].bits[lane]))
                .map_err(|trap| (lane, trap))?;
        }
        Ok(defined)
    }

    fn bitcast(&self, from: Scalar, to: Scalar, element: usize, out: &mut Bits) -> Lanes {
        let (from_bits, to_bits) = (from.bits() as usize, to.bits() as usize);
        let (first, skipped) = (element * to_bits / from_bits, element * to_bits % from_bits);
        let mut defined = zip(out, [self.operand(0, first); 2], |x, _| x >> skipped & to.mask());
        for part in 1..to_bits / from_bits {
            let row = self.operand(0, first + part);
            out.iter_mut().zip(row.bits).for_each(|(out, bits)| *out |= bits << (part * from_bits));
            defined.0 &= row.defined.0;
        }
        defined
    }

    /// Each lane takes its bits from the row that `source` gives for its index, the last operand.
    fn by_index(
        &self,
        out: &mut Bits,
        source: impl Fn(usize) -> Row<'a>,
    ) -> Result<Lanes, LaneTrap> {
        let last = self.inst.operands.len() - 1;
        if let Some(index) = self.cells.plan.kernel.as_constant(self.inst.operands[last]) {
            let row = source(index as usize);
            *out = *row.bits;
            return Ok(row.defined);
        }
        let (indices, mut defined) = (self.operand(last, 0).require(self.active)?, Lanes(0));
        for lane in self.active {
            let index = indices.bits[lane] as usize;
            if index >= self.ty(0).len() {
                return Err((lane, Trap::IndexOutOfRange));
            }
            let row = source(index);
            (out[lane], defined.0) = (row.bits[lane], defined.0 | row.defined.0 & 1 << lane);
        }
        Ok(defined)
    }

    #[inline(always)]
    pub fn operand(&self, index: usize, element: usize) -> Row<'a> {
        self.cells.read(self.inst.operands[index], element)
    }

    #[inline(always)]
    fn pair(&self, element: usize) -> [Row<'a>; 2] {
        [self.operand(0, element), self.operand(1, element)]
    }

    pub fn ty(&self, index: usize) -> Type {
        self.cells.plan.kernel.ty(self.inst.operands[index])
    }
}

/// Computes every lane, which is quicker than picking some out if `f` is cheap and cannot trap.
#[inline(always)]
fn zip(out: &mut Bits, [x, y]: [Row<'_>; 2], f: impl Fn(u64, u64) -> u64) -> Lanes {
    for (lane, out) in out.iter_mut().enumerate() {
        *out = f(x.bits[lane], y.bits[lane]);
    }
    Lanes(x.defined.0 & y.defined.0)
}
