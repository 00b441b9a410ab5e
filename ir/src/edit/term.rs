//! Formulas that append their own instructions.

use std::cell::RefCell;
use std::ops;

use rustc_apfloat::ieee::{Double, Half};
use rustc_apfloat::{Float, FloatConvert};

use crate::{Binary, Block, Builder, Cast, Compare, Kernel, Scalar, Type, Unary, Value};

/// A value in a [`Builder::formula`]. `+`, `-` and `*` are integer or float operations as its type
/// is, and `>>` is a logical shift.
#[derive(Clone, Copy)]
pub struct Term<'t> {
    kernel: &'t RefCell<Kernel>,
    block: Block,
    /// The value itself.
    pub value: Value,
}

/// What can stand beside a [`Term`]: another, the bits of a constant, or a float.
pub trait Operand {
    /// The value, with a constant taking the type `ty`.
    fn of_type(self, kernel: &mut Kernel, ty: Type) -> Value;
}

impl Operand for Term<'_> {
    fn of_type(self, _: &mut Kernel, _: Type) -> Value {
        self.value
    }
}

impl Operand for u64 {
    fn of_type(self, kernel: &mut Kernel, ty: Type) -> Value {
        kernel.constant(ty, self)
    }
}

impl Operand for f64 {
    fn of_type(self, kernel: &mut Kernel, ty: Type) -> Value {
        let half = || {
            FloatConvert::<Half>::convert(Double::from_bits(self.to_bits().into()), &mut false)
                .value
        };
        let bits = match ty.element() {
            Scalar::F16 => half().to_bits() as u64,
            Scalar::F32 => (self as f32).to_bits().into(),
            Scalar::F64 => self.to_bits(),
            // The verifier rejects the float operation that has such an operand.
            Scalar::Bool
            | Scalar::I8
            | Scalar::I16
            | Scalar::I32
            | Scalar::I64
            | Scalar::Pointer(_) => 0,
        };
        kernel.constant(ty, bits)
    }
}

impl Builder<'_> {
    /// Appends what `formula` does with `operands`, and gives its result.
    pub fn formula<const N: usize>(
        &mut self,
        operands: [Value; N],
        formula: impl FnOnce([Term<'_>; N]) -> Term<'_>,
    ) -> Value {
        let kernel = RefCell::new(std::mem::replace(self.kernel, Kernel::new("")));
        let result =
            formula(operands.map(|value| Term { kernel: &kernel, block: self.block, value })).value;
        *self.kernel = kernel.into_inner();
        result
    }
}

impl Term<'_> {
    /// Whatever `append` builds from this value.
    #[must_use]
    pub fn then(self, append: impl FnOnce(&mut Builder<'_>, Value) -> Value) -> Self {
        Self {
            value: append(&mut Builder::new(&mut self.kernel.borrow_mut(), self.block), self.value),
            ..self
        }
    }

    /// Its type.
    pub fn ty(self) -> Type {
        self.kernel.borrow().ty(self.value)
    }

    /// The type of its elements.
    pub fn scalar(self) -> Scalar {
        self.ty().element()
    }

    /// A constant of its type.
    #[must_use]
    pub fn like(self, constant: impl Operand) -> Self {
        let ty = self.ty();
        self.then(|b, _| constant.of_type(b.kernel, ty))
    }

    /// [`Builder::unary`].
    #[must_use]
    pub fn unary(self, op: Unary) -> Self {
        self.then(|b, x| b.unary(op, x))
    }

    /// [`Builder::binary`].
    #[must_use]
    pub fn op(self, op: Binary, other: impl Operand) -> Self {
        let y = self.like(other).value;
        self.then(|b, x| b.binary(op, x, y))
    }

    /// [`Builder::compare`].
    #[must_use]
    pub fn is(self, relation: Compare, other: impl Operand) -> Self {
        let y = self.like(other).value;
        self.then(|b, x| b.compare(relation, x, y))
    }

    /// `self * factor + addend`, rounded once.
    #[must_use]
    pub fn fma(self, factor: impl Operand, addend: impl Operand) -> Self {
        let (y, z) = (self.like(factor).value, self.like(addend).value);
        self.then(|b, x| b.fma(x, y, z))
    }

    /// This value, or `other` where `condition` holds.
    #[must_use]
    pub fn unless(self, condition: Self, other: impl Operand) -> Self {
        let other = self.like(other).value;
        self.then(|b, x| b.select(condition.value, other, x))
    }

    /// [`Builder::cast`], or nothing if the elements already have that type.
    #[must_use]
    pub fn cast(self, op: Cast, to: Scalar) -> Self {
        if self.scalar() == to { self } else { self.then(|b, x| b.cast(op, x, to)) }
    }

    /// [`Builder::resize`].
    #[must_use]
    pub fn resize(self, extend: Cast, to: Scalar) -> Self {
        self.then(|b, x| b.resize(extend, x, to))
    }

    /// Each element's bits as another type of their size.
    #[must_use]
    pub fn reinterpret(self, to: Scalar) -> Self {
        let ty = self.ty().with_element(to);
        if self.scalar() == to { self } else { self.then(|b, x| b.bitcast(x, ty)) }
    }

    /// Each element's bits as an integer.
    #[must_use]
    pub fn bits(self) -> Self {
        self.reinterpret(self.scalar().as_integer())
    }

    /// The magnitude of this float with the sign of another.
    #[must_use]
    pub fn copy_sign(self, other: Self) -> Self {
        let sign = self.scalar().sign_bit();
        (self.bits() & !sign | other.bits() & sign).reinterpret(self.scalar())
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident $integer:ident $float:ident;)*) => {$(
        impl<T: Operand> ops::$operator<T> for Term<'_> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.op(if self.scalar().is_float() { Binary::$float } else { Binary::$integer }, other)
            }
        }
    )*};
}

operators! {
    Add add Add FAdd;
    Sub sub Sub FSub;
    Mul mul Mul FMul;
    BitAnd bitand And And;
    BitOr bitor Or Or;
    BitXor bitxor Xor Xor;
    Shl shl Shl Shl;
    Shr shr LShr LShr;
}

impl ops::Not for Term<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self.unary(Unary::Not)
    }
}

impl ops::Neg for Term<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        if self.scalar().is_float() { self.unary(Unary::FNeg) } else { self.like(0) - self }
    }
}
