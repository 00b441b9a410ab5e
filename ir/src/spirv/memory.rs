//! Addresses, loads, stores and copies.

use rspirv::spirv::{Op, Word};

use super::module::Shape;
use super::{Leaves, Reader, Result, Source};
use crate::{Binary, Cast, Compare, Edge, Scalar, Space, Terminator, Type, Value};

/// A copy of up to this many bytes is written out, so that its arrays can still be promoted.
const UNROLLED_BYTES: u32 = 512;

impl Reader<'_> {
    pub(super) fn transfer(&mut self, source: Source<'_>) -> Result<Leaves> {
        let (pointer, ty) = (self.operand(source, 0)?, self.module.target_of(source.id_at(0)?)?);
        if self.module.is_opaque(ty) {
            return self.transfer_handle(source);
        }
        let layout = self.module.layout(ty)?;
        let promises = source.promised_alignments()?;
        let alignment = promises.first().copied().flatten().unwrap_or(layout.alignment);
        match source.op {
            Op::Load => {
                self.follow(source, 0, alignment)?;
                return self.load(pointer, source.ty, alignment);
            }
            Op::Store => {
                let value = self.leaves(source.id_at(1)?)?;
                if let [vector] = value[..]
                    && let Some(runs) = self.replaced_elements(pointer, vector)
                {
                    let size = self.kernel.ty(vector).element().bytes();
                    for (first, part) in runs {
                        let offset = first as u32 * size;
                        self.store_leaf(pointer, offset, part, alignment | offset);
                    }
                } else {
                    self.store(pointer, ty, value, alignment)?;
                }
                self.follow(source, 0, alignment)?;
            }
            op => {
                let from = self.operand(source, 1)?;
                let size = (op != Op::CopyMemory).then(|| self.operand(source, 2)).transpose()?;
                let Some(bytes) =
                    size.map_or(Some(layout.bytes.into()), |it| self.kernel.as_constant(it))
                else {
                    let [first, step] = [0, 1].map(|bits| self.kernel.constant(Scalar::I32, bits));
                    let end = self.operand(source, 2)?;
                    self.count_up(first, step, end, |reader, index| {
                        let [to, from] = [pointer, from].map(|start| reader.index(start, index, 1));
                        reader.copy_bytes(to, from, 1, 1);
                    });
                    return Ok(Leaves::new());
                };
                let natural =
                    self.module.layout(self.module.target_of(source.id_at(1)?)?)?.alignment;
                let of_source = promises.last().copied().flatten().unwrap_or(natural);
                self.follow(source, 0, alignment)?;
                self.follow(source, 1, of_source)?;
                let alignment = alignment | of_source;
                self.copy_bytes(
                    pointer,
                    from,
                    bytes.try_into().map_err(|_| source.bad_operand(2))?,
                    alignment,
                );
            }
        }
        Ok(Leaves::new())
    }

    pub(super) fn access_chain(&mut self, source: Source<'_>) -> Result<Value> {
        let (mut pointer, mut ty) =
            (self.operand(source, 0)?, self.module.target_of(source.id_at(0)?)?);
        let steps_over_pointee =
            matches!(source.op, Op::PtrAccessChain | Op::InBoundsPtrAccessChain);
        let step = steps_over_pointee.then(|| self.operand(source, 1)).transpose()?;
        self.start_chain(source, step.is_none_or(|step| self.kernel.as_constant(step) == Some(0)))?;
        for position in 1..source.operands.len() {
            let stride = match self.module.layout(ty)?.shape {
                _ if position == 1 && steps_over_pointee => self.module.layout(ty)?.bytes,
                Shape::Simple(vector) => vector.element().bytes(),
                Shape::Array { element, len } => {
                    let index = self.operand(source, position)?;
                    self.subscript(source, index, len)?;
                    ty = element;
                    self.module.layout(element)?.bytes
                }
                Shape::Struct(_) | Shape::Pointer { .. } => {
                    let (offset, member) =
                        self.module.member(ty, self.module.integer(source.id_at(position)?)?)?;
                    let start = self.advance(pointer, offset.into());
                    (pointer, ty) = (self.member(source, start, member)?, member);
                    continue;
                }
            };
            let index = self.operand(source, position)?;
            pointer = self.index(pointer, index, stride);
        }
        Ok(pointer)
    }

    /// `pointer + index * stride`, with a signed index.
    pub(super) fn index(&mut self, pointer: Value, index: Value, stride: u32) -> Value {
        if let Some(bits) = self.kernel.as_constant(index) {
            let index = self.kernel.ty(index).element().signed(bits);
            return self.advance(pointer, index.wrapping_mul(stride.into()).cast_unsigned());
        }
        let (width, mut b) = (self.kernel.ty(pointer).element().as_integer(), self.builder());
        let index = b.resize(Cast::SExt, index, width);
        let bytes = b.binary_with(Binary::Mul, index, stride.into());
        b.offset(pointer, bytes)
    }

    pub(super) fn advance(&mut self, pointer: Value, bytes: u64) -> Value {
        if bytes == 0 {
            return pointer;
        }
        let bytes = self.kernel.constant(self.kernel.ty(pointer).element().as_integer(), bytes);
        self.builder().offset(pointer, bytes)
    }

    fn load(&mut self, pointer: Value, ty: Word, alignment: u32) -> Result<Leaves> {
        let leaves = self.module.leaves(ty)?.iter();
        Ok(leaves
            .map(|&(offset, ty)| self.load_leaf(pointer, offset, ty, alignment | offset))
            .collect())
    }

    pub(super) fn store(
        &mut self,
        pointer: Value,
        ty: Word,
        values: Leaves,
        alignment: u32,
    ) -> Result<()> {
        for (&(offset, _), value) in self.module.leaves(ty)?.iter().zip(values) {
            self.store_leaf(pointer, offset, value, alignment | offset);
            // A 32-bit pointer has eight bytes of memory, as if it had been cast to an integer.
            if matches!(self.kernel.ty(value).space(), Some(Space::Local | Space::Private)) {
                let rest = self.kernel.any(Scalar::I32);
                self.store_leaf(pointer, offset + 4, rest, alignment | (offset + 4));
            }
        }
        Ok(())
    }

    /// The lowest bit of `alignment` counts. A member of a packed struct is read in smaller pieces.
    fn load_leaf(&mut self, start: Value, offset: u32, ty: Type, alignment: u32) -> Value {
        let Some(pieces) = pieces(ty.element(), alignment) else {
            let pointer = self.advance(start, offset.into());
            return self.builder().load(pointer, ty);
        };
        let element = |index: usize| {
            let bits =
                self.load_leaf(start, offset + index as u32 * pieces.bytes(), pieces, alignment);
            self.builder().bitcast(bits, ty.element())
        };
        let elements: Vec<Value> = (0..ty.len()).map(element).collect();
        self.builder().vector(&elements)
    }

    fn store_leaf(&mut self, start: Value, offset: u32, value: Value, alignment: u32) {
        let Some(pieces) = pieces(self.kernel.ty(value).element(), alignment) else {
            let pointer = self.advance(start, offset.into());
            return self.builder().store(pointer, value);
        };
        for (index, element) in (0..).zip(self.elements(value)) {
            let bits = self.builder().bitcast(element, pieces);
            self.store_leaf(start, offset + index * pieces.bytes(), bits, alignment);
        }
    }

    pub(super) fn copy_bytes(&mut self, to: Value, from: Value, bytes: u32, alignment: u32) {
        let unit = unit_for(bytes, alignment);
        self.repeat(bytes / unit.bytes(), bytes, |reader, index| {
            let [to, from] = [to, from].map(|pointer| reader.index(pointer, index, unit.bytes()));
            let value = reader.builder().load(from, unit);
            reader.builder().store(to, value);
        });
    }

    /// Gives the padding of a variable some bits. A copy of the variable moves its padding too, and
    /// must not spread what is undefined to the members beside it.
    pub(super) fn fill_padding(&mut self, start: Value, ty: Word) -> Result<()> {
        let (whole, mut ty) = (self.module.layout(ty)?, ty);
        while let Shape::Array { element, .. } = self.module.layout(ty)?.shape {
            ty = element;
        }
        let layout = self.module.layout(ty)?;
        if layout.padding.is_empty() || whole.bytes == 0 {
            return Ok(());
        }
        // A checker of the source follows each byte by itself.
        let is_exact = self.notes.is_some();
        self.spend(layout.padding.len())?;
        self.repeat(whole.bytes / layout.bytes, whole.bytes, |reader, index| {
            let element = reader.index(start, index, layout.bytes);
            for gap in &layout.padding {
                // The units in which the gap would be copied.
                let ends = if is_exact { gap.start | gap.end } else { 0 };
                let unit = unit_for(layout.bytes | ends, layout.alignment);
                let (first, end) = (gap.start / unit.bytes(), gap.end.div_ceil(unit.bytes()));
                let start = reader.advance(element, (first * unit.bytes()).into());
                reader.repeat(end - first, gap.len() as u32, |reader, index| {
                    let (pointer, any) =
                        (reader.index(start, index, unit.bytes()), reader.kernel.any(unit));
                    reader.builder().store(pointer, any);
                });
            }
        });
        Ok(())
    }

    /// Appends a loop that runs `body` for an `i64` from `first`, by `step`, while it is below `end`.
    pub(super) fn count_up(
        &mut self,
        first: Value,
        step: Value,
        end: Value,
        body: impl FnOnce(&mut Self, Value),
    ) {
        let mut b = self.builder();
        let [first, step, end] = [first, step, end].map(|x| b.resize(Cast::ZExt, x, Scalar::I64));
        let [header, trip, done] = b.kernel.add_blocks();
        let index = b.kernel.add_phi(header, Scalar::I64.into());
        b.jump(Edge { target: header, arguments: vec![first] });
        b.block = header;
        let has_more = b.compare(Compare::ULt, index, end);
        b.end(Terminator::branch(has_more, trip, done));
        self.block = trip;
        body(self, index);
        let next = self.builder().binary(Binary::Add, index, step);
        self.builder().jump(Edge { target: header, arguments: vec![next] });
        self.block = done;
    }

    /// Appends `body` for each index below `count`, which together cover `bytes`.
    fn repeat(&mut self, count: u32, bytes: u32, body: impl Fn(&mut Self, Value)) {
        let count = u64::from(count);
        if bytes <= UNROLLED_BYTES || count == 1 {
            for index in 0..count {
                let index = self.kernel.constant(Scalar::I32, index);
                body(self, index);
            }
            return;
        }
        let [trip, done] = self.kernel.add_blocks();
        let (index, zero) =
            (self.kernel.add_phi(trip, Scalar::I32.into()), self.kernel.constant(Scalar::I32, 0));
        self.builder().jump(Edge { target: trip, arguments: vec![zero] });
        self.block = trip;
        body(self, index);
        let mut b = self.builder();
        let next = b.binary_with(Binary::Add, index, 1);
        let has_more = b.compare_with(Compare::ULt, next, count);
        b.end(Terminator::branch(has_more, Edge { target: trip, arguments: vec![next] }, done));
        self.block = done;
    }
}

/// The widest integer, up to a dword, that covers `bytes` at their alignment.
fn unit_for(bytes: u32, alignment: u32) -> Scalar {
    Scalar::INTEGERS[(bytes | alignment).trailing_zeros().min(2) as usize]
}

/// The vector that an element must be moved as, if it is less aligned than its size.
fn pieces(element: Scalar, alignment: u32) -> Option<Type> {
    let unit = Scalar::INTEGERS[alignment.trailing_zeros().min(3) as usize];
    (unit.bytes() < element.bytes()).then(|| unit.times((element.bytes() / unit.bytes()) as usize))
}
