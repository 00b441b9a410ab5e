//! Appending instructions.

use crate::{
    Atomic, Axis, Binary, Block, Cast, Compare, Edge, Fenced, Kernel, Op, Query, Rounding, Scalar,
    Terminator, Type, Unary, Value,
};

/// Appends instructions to a block, working out their result types.
///
/// It checks nothing; [`Kernel::verify`] does.
#[derive(Debug)]
#[non_exhaustive]
pub struct Builder<'k> {
    /// The kernel being built.
    pub kernel: &'k mut Kernel,
    /// The block that receives instructions.
    pub block: Block,
}

impl<'k> Builder<'k> {
    /// A builder at the end of `block`.
    pub fn new(kernel: &'k mut Kernel, block: Block) -> Self {
        Self { kernel, block }
    }

    /// Any instruction with a result.
    pub fn inst(&mut self, op: Op, operands: &[Value], ty: impl Into<Type>) -> Value {
        let result = self.kernel.add_value(ty.into());
        self.kernel.append(self.block, op, operands, Some(result));
        result
    }

    /// The constant `bits`, with the type of `like`.
    pub fn constant_like(&mut self, like: Value, bits: u64) -> Value {
        self.kernel.constant(self.kernel.ty(like), bits)
    }

    /// [`Op::Unary`].
    pub fn unary(&mut self, op: Unary, x: Value) -> Value {
        self.inst(Op::Unary(op), &[x], self.kernel.ty(x))
    }

    /// [`Op::Binary`].
    pub fn binary(&mut self, op: Binary, x: Value, y: Value) -> Value {
        self.inst(Op::Binary(op), &[x, y], self.kernel.ty(x))
    }

    /// [`Op::Binary`] with a constant on the right.
    pub fn binary_with(&mut self, op: Binary, x: Value, bits: u64) -> Value {
        let y = self.constant_like(x, bits);
        self.binary(op, x, y)
    }

    /// [`Op::Fma`].
    pub fn fma(&mut self, x: Value, y: Value, z: Value) -> Value {
        self.inst(Op::Fma, &[x, y, z], self.kernel.ty(x))
    }

    /// [`Op::Compare`].
    pub fn compare(&mut self, op: Compare, x: Value, y: Value) -> Value {
        self.inst(Op::Compare(op), &[x, y], self.kernel.ty(x).with_element(Scalar::Bool))
    }

    /// [`Op::Compare`] with a constant on the right.
    pub fn compare_with(&mut self, op: Compare, x: Value, bits: u64) -> Value {
        let y = self.constant_like(x, bits);
        self.compare(op, x, y)
    }

    /// [`Op::Select`].
    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.inst(Op::Select, &[condition, if_true, if_false], self.kernel.ty(if_true))
    }

    /// [`Op::Cast`], to nearest even.
    pub fn cast(&mut self, op: Cast, x: Value, to: Scalar) -> Value {
        self.cast_rounded(op, Rounding::NearestEven, x, to)
    }

    /// [`Op::Cast`].
    pub fn cast_rounded(&mut self, op: Cast, rounding: Rounding, x: Value, to: Scalar) -> Value {
        self.inst(Op::Cast(op, rounding), &[x], self.kernel.ty(x).with_element(to))
    }

    /// An integer at another width: truncated, extended by `extend`, or as it is.
    pub fn resize(&mut self, extend: Cast, x: Value, to: Scalar) -> Value {
        match self.kernel.ty(x).element().bits().cmp(&to.bits()) {
            std::cmp::Ordering::Less => self.cast(extend, x, to),
            std::cmp::Ordering::Equal => x,
            std::cmp::Ordering::Greater => self.cast(Cast::Trunc, x, to),
        }
    }

    /// [`Op::Bitcast`].
    pub fn bitcast(&mut self, x: Value, to: impl Into<Type>) -> Value {
        self.inst(Op::Bitcast, &[x], to)
    }

    /// [`Op::Extract`] at a constant index. A scalar is its own only element.
    pub fn extract(&mut self, vector: Value, index: usize) -> Value {
        let ty = self.kernel.ty(vector);
        if !ty.is_vector() {
            return vector;
        }
        let index = self.kernel.constant(Scalar::I32, index as u64);
        self.inst(Op::Extract, &[vector, index], ty.element())
    }

    /// [`Op::Insert`] at a constant index.
    pub fn insert(&mut self, vector: Value, element: Value, index: usize) -> Value {
        let index = self.kernel.constant(Scalar::I32, index as u64);
        self.inst(Op::Insert, &[vector, element, index], self.kernel.ty(vector))
    }

    /// The vector of the given scalars, by a chain of inserts. One scalar stays as it is.
    ///
    /// # Panics
    /// If there are none, or more than a vector holds.
    pub fn vector(&mut self, elements: &[Value]) -> Value {
        if let &[only] = elements {
            return only;
        }
        let undef = self.kernel.undef(self.kernel.ty(elements[0]).element().times(elements.len()));
        elements.iter().enumerate().fold(undef, |vector, (i, &x)| self.insert(vector, x, i))
    }

    /// [`Op::Offset`].
    pub fn offset(&mut self, pointer: Value, bytes: Value) -> Value {
        self.inst(Op::Offset, &[pointer, bytes], self.kernel.ty(pointer))
    }

    /// [`Op::Load`].
    pub fn load(&mut self, pointer: Value, ty: impl Into<Type>) -> Value {
        self.inst(Op::Load, &[pointer], ty)
    }

    /// [`Op::Store`].
    pub fn store(&mut self, pointer: Value, value: Value) {
        self.kernel.append(self.block, Op::Store, &[pointer, value], None);
    }

    /// [`Op::Atomic`]; `operands` starts with the pointer.
    pub fn atomic(&mut self, op: Atomic, operands: &[Value]) -> Value {
        self.inst(Op::Atomic(op), operands, self.kernel.ty(operands[1]))
    }

    /// [`Op::Barrier`].
    pub fn barrier(&mut self, fenced: Fenced) {
        self.kernel.append(self.block, Op::Barrier(fenced), &[], None);
    }

    /// [`Op::Fence`], unless it would order nothing.
    pub fn fence(&mut self, fenced: Fenced) {
        if fenced != Fenced::Neither {
            self.kernel.append(self.block, Op::Fence(fenced), &[], None);
        }
    }

    /// [`Op::Query`].
    pub fn query(&mut self, query: Query, axis: Axis) -> Value {
        self.inst(Op::Query(query, axis), &[], Scalar::I32)
    }

    /// Ends the block.
    pub fn end(&mut self, terminator: Terminator) {
        self.kernel.blocks[self.block].terminator = terminator;
    }

    /// Ends the block with a jump.
    pub fn jump(&mut self, edge: impl Into<Edge>) {
        self.end(Terminator::Jump(edge.into()));
    }
}
