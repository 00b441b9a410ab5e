//! How large an integer can be, and which of its bits can be set.

use cranelift_entity::SecondaryMap;
use genlab_ir::analysis::{Cfg, EdgeRef};
use genlab_ir::{Binary, Block, Cast, Compare, Kernel, Op, Query, Terminator, Unary, Value};

/// The most work-items in a group.
const GROUP_SIZE: u64 = 1024;

/// What holds for each element of a value, read as unsigned.
#[derive(Clone, Copy)]
pub(crate) struct Range {
    pub most: u64,
    /// The bits that may be set.
    pub ones: u64,
}

impl Range {
    fn new(most: u64, ones: u64) -> Self {
        let ones = ones & u64::MAX.checked_shr(most.leading_zeros()).unwrap_or(0);
        Self { most: most.min(ones), ones }
    }

    fn up_to(most: u64) -> Self {
        Self::new(most, u64::MAX)
    }

    fn with_ones(ones: u64) -> Self {
        Self::new(u64::MAX, ones)
    }

    fn or_else(self, other: Self) -> Self {
        Self::new(self.most.max(other.most), self.ones | other.ones)
    }
}

/// Filled in reverse post-order. Of a value that it has not met, it knows only the type.
#[derive(Default)]
pub(crate) struct Ranges(SecondaryMap<Value, Option<Range>>);

impl Ranges {
    pub fn new(kernel: &Kernel, cfg: &Cfg) -> Self {
        let mut ranges = Self::default();
        for &block in cfg.order() {
            ranges.meet_phis(kernel, cfg, block);
            for inst in &kernel.blocks[block].insts {
                inst.result
                    .into_iter()
                    .for_each(|x| ranges.meet(kernel, x, inst.op, &inst.operands));
            }
        }
        ranges
    }

    pub fn of(&self, kernel: &Kernel, value: Value) -> Range {
        let ones = || kernel.as_constant(value).unwrap_or(kernel.ty(value).element().mask());
        self.0[value].unwrap_or_else(|| Range::with_ones(ones()))
    }

    pub fn is_never_negative(&self, kernel: &Kernel, value: Value) -> bool {
        self.of(kernel, value).most < kernel.ty(value).element().sign_bit()
    }

    pub fn meet(&mut self, kernel: &Kernel, result: Value, op: Op, operands: &[Value]) {
        let scalar = kernel.ty(result).element();
        if scalar.is_integer() {
            let range = self.compute(kernel, op, operands);
            self.0[result] =
                range.map(|Range { most, ones }| Range::new(most, ones & scalar.mask()));
        }
    }

    pub fn meet_phis(&mut self, kernel: &Kernel, cfg: &Cfg, block: Block) {
        for (position, &phi) in kernel.blocks[block].phis.iter().enumerate() {
            if !kernel.ty(phi).element().is_integer() {
                continue;
            }
            let argument = |edge: &EdgeRef| edge.of(kernel).arguments[position];
            let entering = cfg.forward_edges(block).iter().map(|e| self.of(kernel, argument(e)));
            let first = entering.reduce(Range::or_else);
            self.0[phi] = match (first, cfg.back_edges(block)) {
                (_, []) => first,
                (Some(first), [back]) => self.counter(kernel, phi, first, *back, argument(back)),
                _ => None,
            };
        }
    }

    /// The range of a phi whose loop repeats only while its `next` value is below a limit.
    fn counter(
        &self,
        kernel: &Kernel,
        phi: Value,
        first: Range,
        back: EdgeRef,
        next: Value,
    ) -> Option<Range> {
        /// The test and the step are looked for among the last instructions of the loop.
        const WINDOW: usize = 8;
        let latch = &kernel.blocks[back.from];
        let find = |x| latch.insts.iter().rev().take(WINDOW).find(|inst| inst.result == Some(x));
        let (Terminator::Branch { condition, .. }, 0) = (&latch.terminator, back.index) else {
            return None;
        };
        let test = find(*condition).filter(|test| test.operands.first() == Some(&next))?;
        let limit = self.of(kernel, *test.operands.get(1)?).most;
        let range = first.or_else(Range::up_to(limit.saturating_sub(1)));
        let stays_positive = || {
            let step = find(next).filter(|step| step.op == Op::Binary(Binary::Add))?;
            let most = range.most.checked_add(self.of(kernel, step.operands[1]).most)?;
            Some(step.operands[0] == phi && most.max(limit) < kernel.ty(phi).element().sign_bit())
        };
        match test.op {
            Op::Compare(Compare::ULt) => Some(range),
            Op::Compare(Compare::SLt) => stays_positive()?.then_some(range),
            _ => None,
        }
    }

    /// As if the result had 64 bits.
    fn compute(&self, kernel: &Kernel, op: Op, operands: &[Value]) -> Option<Range> {
        let range = |index: usize| self.of(kernel, operands[index]);
        let width = || u64::from(kernel.ty(operands[0]).element().bits());
        let is_positive = |index: usize| self.is_never_negative(kernel, operands[index]);
        let Op::Binary(op) = op else {
            return match op {
                Op::Query(Query::LocalId, _) => Some(Range::up_to(GROUP_SIZE - 1)),
                Op::Query(Query::LocalSize, _) => Some(Range::up_to(GROUP_SIZE)),
                Op::Cast(Cast::ZExt | Cast::Trunc, _) => Some(range(0)),
                Op::Cast(Cast::SExt, _) => is_positive(0).then(|| range(0)),
                Op::Unary(Unary::Clz | Unary::Popcount) => Some(Range::up_to(width())),
                Op::Select => Some(range(1).or_else(range(2))),
                _ => None,
            };
        };
        let (x, y) = (range(0), range(1));
        let constant = kernel.as_constant(operands[1]);
        let count = constant.map(|count| count % width());
        let multiple = |zeros: u32| u64::MAX.checked_shl(zeros).unwrap_or(0);
        let [x_zeros, y_zeros] = [x, y].map(|range| range.ones.trailing_zeros());
        Some(match op {
            Binary::And => Range::new(x.most.min(y.most), x.ones & y.ones),
            Binary::Or | Binary::Xor => Range::new(x.most.saturating_add(y.most), x.ones | y.ones),
            Binary::Add => {
                Range::new(x.most.saturating_add(y.most), multiple(x_zeros.min(y_zeros)))
            }
            Binary::Mul => Range::new(x.most.saturating_mul(y.most), multiple(x_zeros + y_zeros)),
            Binary::Shl => Range::new(x.most.saturating_mul(1 << count?), x.ones << count?),
            Binary::LShr => {
                count.map_or(Range::up_to(x.most), |n| Range::new(x.most >> n, x.ones >> n))
            }
            Binary::UDiv => Range::up_to(x.most / constant.unwrap_or(1).max(1)),
            Binary::URem => Range::up_to(x.most.min(y.most.saturating_sub(1))),
            Binary::UMin => Range::new(x.most.min(y.most), x.ones | y.ones),
            Binary::UMax => x.or_else(y),
            Binary::SMin if is_positive(0) && is_positive(1) => Range::up_to(x.most.min(y.most)),
            Binary::SMax if is_positive(0) || is_positive(1) => {
                Range::up_to(x.most.max(y.most).min((1 << (width() - 1)) - 1))
            }
            _ => return None,
        })
    }
}
