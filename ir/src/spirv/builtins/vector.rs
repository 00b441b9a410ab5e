//! `vload`, `vstore` and `shuffle`.

use rspirv::spirv::FPRoundingMode;

use super::Function::{self, *};
use crate::spirv::{Check, Leaves, Reader, Result, Source, rounding};
use crate::{Binary, Cast, Op, Rounding, Scalar, Value};

impl Reader<'_> {
    pub(super) fn vector_function(
        &mut self,
        function: Function,
        call: Source<'_>,
    ) -> Option<Result<Leaves>> {
        let is_aligned = matches!(function, vloada_halfn | vstorea_halfn | vstorea_halfn_r);
        let is_half = !matches!(function, vloadn | vstoren);
        Some(match function {
            vloadn | vload_half | vload_halfn | vloada_halfn => {
                self.vector_load(call, is_half, is_aligned)
            }
            vstoren | vstore_half | vstore_half_r | vstore_halfn | vstore_halfn_r
            | vstorea_halfn | vstorea_halfn_r => self.vector_store(call, is_half, is_aligned),
            shuffle => self.pick_elements(call, 1),
            shuffle2 => self.pick_elements(call, 2),
            prefetch => Ok(Leaves::new()),
            _ => return None,
        })
    }

    fn vector_load(&mut self, call: Source<'_>, is_half: bool, is_aligned: bool) -> Result<Leaves> {
        let ty = self.module.simple(call.ty)?;
        let stored = if is_half { ty.with_element(Scalar::F16) } else { ty };
        let pointer = self.nth_vector(call, 0, stored.bytes(), is_aligned)?;
        let value = self.builder().load(pointer, stored);
        Ok(vec![self.builder().formula([value], |[x]| x.cast(Cast::FToF, ty.element()))])
    }

    fn vector_store(
        &mut self,
        call: Source<'_>,
        is_half: bool,
        is_aligned: bool,
    ) -> Result<Leaves> {
        let mut value = self.operand(call, 0)?;
        if is_half {
            // The parser takes every operand of an extended instruction for an id, this literal too.
            let named = call.id_at(3).ok().and_then(FPRoundingMode::from_u32);
            let mode = named.map_or(Rounding::NearestEven, rounding);
            value = self.builder().cast_rounded(Cast::FToF, mode, value, Scalar::F16);
        }
        let pointer = self.nth_vector(call, 1, self.kernel.ty(value).bytes(), is_aligned)?;
        self.builder().store(pointer, value);
        Ok(Leaves::new())
    }

    /// The address from the offset at operand `position` and the pointer after it.
    fn nth_vector(
        &mut self,
        call: Source<'_>,
        position: usize,
        bytes: u32,
        is_aligned: bool,
    ) -> Result<Value> {
        let (offset, pointer) = (self.operand(call, position)?, self.operand(call, position + 1)?);
        let stride = if is_aligned { bytes.next_power_of_two() } else { bytes };
        if is_aligned {
            self.check(Check::Aligned(stride), &[pointer], None);
        }
        Ok(self.index(pointer, offset, stride))
    }

    fn pick_elements(&mut self, call: Source<'_>, source_count: usize) -> Result<Leaves> {
        let [first, last, mask] =
            [0, source_count - 1, source_count].map(|index| self.operand(call, index));
        let (first, last) = (first?, last?);
        let (ty, mut elements) = (self.kernel.ty(first), Vec::new());
        for choice in self.elements(mask?) {
            let mut b = self.builder();
            let choice = b.resize(Cast::ZExt, choice, Scalar::I32);
            let index = b.binary_with(Binary::And, choice, ty.len() as u64 - 1);
            let [x, y] =
                [first, last].map(|vector| b.inst(Op::Extract, &[vector, index], ty.element()));
            elements.push(b.formula([choice, x, y], |[choice, x, y]| {
                x.unless((choice & ty.len() as u64).is(crate::Compare::Ne, 0), y)
            }));
        }
        Ok(vec![self.builder().vector(&elements)])
    }
}
