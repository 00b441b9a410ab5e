//! The operands of the systolic matrix product.

use super::{Place, Type};

/// `dpas.DEPTHxREPEAT`: each of `repeat` rows of the result is that row of `addend`, plus that row
/// of `left` times `right`. Lanes are columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dpas {
    /// The dwords of `right` that each lane multiplies and sums.
    pub depth: u8,
    /// The rows of the result, 1 to 8.
    pub repeat: u8,
    /// dst.
    pub result: Matrix,
    /// src0, where `null` is zeros.
    pub addend: Matrix,
    /// src1, with a dword of each column in each register.
    pub right: Matrix,
    /// src2, row after row, which all lanes share.
    pub left: Matrix,
}

impl Dpas {
    /// The operands in the order that they are written in.
    pub const fn matrices(&self) -> [Matrix; 4] {
        [self.result, self.addend, self.right, self.left]
    }

    /// The products that each lane sums at each step of the depth.
    pub fn products_per_step(&self) -> u32 {
        (32 / self.right.precision.bits().max(self.left.precision.bits())).min(8)
    }

    /// The bytes of each of [`Self::matrices`], with an execution size of `lanes`.
    pub fn bytes(&self, lanes: u32) -> [u32; 4] {
        let (rows, inner) =
            (u32::from(self.repeat), u32::from(self.depth) * self.products_per_step());
        let bytes = |matrix: Matrix, elements: u32| elements * matrix.precision.bits() / 8;
        [
            bytes(self.result, rows * lanes),
            bytes(self.addend, rows * lanes),
            bytes(self.right, inner * lanes),
            bytes(self.left, rows * inner),
        ]
    }
}

/// An operand of [`Dpas`]: packed elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Matrix {
    /// Where it starts.
    pub place: Place,
    /// What its elements are.
    pub precision: Precision,
}

/// The elements of a [`Matrix`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the hardware's own names")]
pub enum Precision {
    /// A byte or more.
    Whole(Type),
    U4,
    S4,
    U2,
    S2,
}

impl Precision {
    /// Bits in one element.
    pub const fn bits(self) -> u32 {
        match self {
            Self::Whole(ty) => 8 * ty.bytes(),
            Self::U4 | Self::S4 => 4,
            Self::U2 | Self::S2 => 2,
        }
    }

    /// The type of its elements, or of the bytes that hold them.
    pub const fn ty(self) -> Type {
        match self {
            Self::Whole(ty) => ty,
            Self::U4 | Self::U2 => Type::Ub,
            Self::S4 | Self::S2 => Type::B,
        }
    }
}
