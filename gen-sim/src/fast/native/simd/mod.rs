//! The host's vector instruction sets, and what they write code with. Each is a table of [`Op`]s, and the few
//! things that no table can say.
//!
//! What a set lacks is made of what it has, in [`super::arithmetic`] and [`super::convert`].

pub(super) mod assembler;
mod avx2;
mod avx512;
pub(super) mod values;

use std::panic::RefUnwindSafe;

use iced_x86::{Code as X, IcedError, Instruction, MemoryOperand, Register};

use crate::fast::operations::{Element, Order};
use assembler::{Assembler, Enabled, Rounding, Vector};
pub(super) use avx2::Avx2;
pub(super) use avx512::Avx512;
use values::Values;

/// An instruction, in its forms for lanes of each size. That of a conversion is the size of its source.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Op {
    // These have forms from one byte up. For the first two, that is the size of all that moves.
    Load,
    Store,
    Broadcast,
    ToDwords,
    ToQuadwords,
    // These have them from a dword up.
    SignedToQuadwords,
    Copy,
    Join,
    UpperHalf,
    Permute,
    MaskBits,
    TestMasks,
    Abs,
    And,
    Or,
    Xor,
    Add,
    Subtract,
    Multiply,
    /// Of the low dwords of quadwords.
    WideMultiply,
    SignedWideMultiply,
    ShiftLeft,
    ShiftRight,
    ShiftSigned,
    RotateLeft,
    RotateRight,
    /// This and the next three take an immediate.
    LeftBy,
    RightBy,
    SignedBy,
    RotatedBy,
    LeadingZeros,
    Min,
    Max,
    SignedMin,
    SignedMax,
    FloatAdd,
    FloatSubtract,
    FloatMultiply,
    FloatDivide,
    FloatMin,
    FloatMax,
    SquareRoot,
    AddProduct,
    WholeNumber,
    FromHalves,
    ToHalves,
    ToOtherFloat,
    FloatToDword,
    FloatToUnsignedDword,
    FloatToQuadword,
    FloatToUnsignedQuadword,
    SignedToSingle,
    UnsignedToSingle,
    SignedToDouble,
    UnsignedToDouble,
}

/// The body of [`Simd::forms`].
macro_rules! forms {
    ($op:expr; $($name:ident $($form:ident)*;)*) => {
        match $op { $(Op::$name => &[$(X::$form),*],)* }
    };
}
use forms;

/// A yes or a no for each lane: the bits of a mask register, or a vector of lanes that are all ones or zeros.
#[derive(Clone, Copy)]
pub(super) struct Mask {
    pub register: Register,
    /// The size of the lanes that it was made for.
    pub bytes: u32,
}

/// An instruction set. A mask that is not [`Self::enabled`]'s lasts only until the next is made.
pub(super) trait Simd: Sync + RefUnwindSafe {
    fn is_on_host(&self) -> bool;

    fn vector_bytes(&self) -> u32;

    /// The first vector register, and how many there are.
    fn registers(&self) -> (Register, u32);

    /// Those that it has, from the smallest lanes on.
    fn forms(&self, op: Op) -> &'static [X];

    fn emit_rounded(
        &self,
        assembler: &mut Assembler,
        rounding: Rounding,
        instruction: Result<Instruction, IcedError>,
    );

    /// The low bytes of each lane.
    fn cut(&self, values: &mut Values, a: Vector, sizes: [u32; 2]) -> Vector;

    /// Bit `4a + 2b + c` of the table is the result.
    fn logic(&self, values: &mut Values, table: u8, operands: [Vector; 3]) -> Vector;

    fn compare(&self, values: &mut Values, order: Order, ty: Element, of: [Vector; 2]) -> Mask;

    /// The first in the lanes of the mask, and the second in the rest.
    fn blend(&self, values: &mut Values, mask: Mask, bytes: u32, of: [Vector; 2]) -> Vector;

    fn enabled(&self, values: &mut Values, enabled: Enabled, bytes: u32) -> Mask;

    fn mask_from_eax(&self, values: &mut Values, bytes: u32) -> Mask;

    /// The dword of the mask's first lane, in every lane. Without any it may be anything.
    fn first_of(&self, values: &mut Values, mask: Mask, dwords: Vector) -> Vector;

    /// Loads the lanes of a mask, from a place that a vector of dwords indexes.
    fn gather(&self, values: &mut Values, to: Vector, mask: Mask, from: MemoryOperand);

    /// The size of the smallest words that [`Self::store_masked`] takes.
    fn least_masked_word(&self) -> u32;

    /// Stores the low bytes of each lane of a mask, as a row of words of that size.
    fn store_masked(&self, values: &mut Values, data: (Vector, Mask), to: (MemoryOperand, u32));
}

impl dyn Simd {
    pub fn form(&self, op: Op, bytes: u32) -> Option<X> {
        use Op::*;
        let least =
            if matches!(op, Load | Store | Broadcast | ToDwords | ToQuadwords) { 1 } else { 4 };
        self.forms(op).get((bytes / least).ilog2() as usize).copied()
    }

    /// One that every set has.
    pub fn common(&self, op: Op, bytes: u32) -> X {
        self.form(op, bytes).expect("every instruction set has it")
    }
}

pub(super) const fn integer(bytes: u32, is_signed: bool) -> Element {
    Element { bytes, is_signed, format: None }
}

pub(super) const fn sign_bit(bytes: u32) -> u64 {
    1 << (8 * bytes - 1)
}

/// The immediate of a comparison of floats. None holds for a NaN.
fn float_condition(order: Order) -> u32 {
    match order {
        Order::Equal => 0x00,
        Order::Less => 0x11,
        Order::AtMost => 0x12,
        Order::AtLeast => 0x1D,
        Order::Greater => 0x1E,
    }
}

/// One of some forms whose elements double in size, up to 8 bytes.
fn by_size<const N: usize>(forms: [X; N], bytes: u32) -> X {
    forms[N + bytes.ilog2() as usize - 4]
}
