//! Assignments to some components of a vector in memory, such as `out[i].xz = v`.
//!
//! Clang loads the whole vector, changes it and stores it back. The source does not touch the other
//! components, which may be another work-item's, or in a write-only buffer.

use super::Reader;
use crate::{Inst, Kernel, Op, Origin, Space, Type, Value};

/// More instructions than two shuffles of the longest vector take.
const REACH: usize = 8 * Type::MAX_LEN;

impl Reader<'_> {
    /// If `vector` is what was just loaded from `pointer` with some elements replaced, each run of
    /// those, after the position of its first.
    pub(super) fn replaced_elements(
        &mut self,
        pointer: Value,
        vector: Value,
    ) -> Option<Vec<(usize, Value)>> {
        let (kernel, ty) = (&self.kernel, self.kernel.ty(vector));
        if !ty.is_vector() || kernel.ty(pointer).space() == Some(Space::Private) {
            return None;
        }
        let insts = &kernel.blocks[self.block].insts;
        let distance = insts.iter().rev().take(REACH).position(|inst| !inst.op.is_pure())?;
        let (load, since) = insts[insts.len() - 1 - distance..].split_first()?;
        let is_same_place = load.op == Op::Load && load.operands[0] == pointer;
        let loaded = load.result.filter(|&loaded| is_same_place && kernel.ty(loaded) == ty)?;

        let sources: Vec<_> = (0..ty.len()).map(|i| source(kernel, since, (vector, i))).collect();
        let is_kept = |index: usize| sources[index] == (loaded, index);
        let is_new =
            |&index: &usize| !is_kept(index) && kernel.origin(sources[index].0) != Origin::Any;
        let new: Vec<usize> = (0..ty.len()).filter(is_new).collect();
        if new.is_empty() || !(0..ty.len()).any(is_kept) {
            return None;
        }
        let mut b = self.builder();
        let gather = |run: &[usize]| {
            let elements: Vec<Value> =
                run.iter().map(|&i| b.extract(sources[i].0, sources[i].1)).collect();
            (run[0], b.vector(&elements))
        };
        Some(new.chunk_by(|a, b| a + 1 == *b).map(gather).collect())
    }
}

/// Follows an element of a value back through the inserts and extracts among `insts`.
fn source(kernel: &Kernel, insts: &[Inst], element: (Value, usize)) -> (Value, usize) {
    insts.iter().rev().fold(element, |(value, element), inst| {
        let is_followed = inst.result == Some(value) && inst.op != Op::Bitcast;
        kernel.copied_element(inst, element).filter(|_| is_followed).unwrap_or((value, element))
    })
}
