//! What an instruction reads and writes.

use std::ops::Range;

use gen_isa::{Arf, Modifiers, Type};

use super::{VFlag, VReg};

/// The integer type of a size.
pub(crate) fn integer(bytes: u32, is_signed: bool) -> Type {
    let types =
        [[Type::Ub, Type::B], [Type::Uw, Type::W], [Type::Ud, Type::D], [Type::Uq, Type::Q]];
    types[bytes.ilog2() as usize][usize::from(is_signed)]
}

/// Evenly spaced elements of a register, one for each lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Slice {
    /// That which holds them.
    pub register: VReg,
    /// In bytes.
    pub offset: u16,
    /// In elements. 0 means that all lanes share one element.
    pub stride: u8,
    /// That of each element.
    pub ty: Type,
}

impl Slice {
    /// The elements from the start of a register.
    pub fn new(register: VReg, stride: u8, ty: Type) -> Self {
        Self { register, offset: 0, stride, ty }
    }

    /// A register's elements for 1 lane, or for more and `pitch` bytes apart.
    pub fn spaced(register: VReg, lanes: u8, ty: Type, pitch: u32) -> Self {
        Self::new(register, if lanes == 1 { 0 } else { (pitch / ty.bytes()) as u8 }, ty)
    }

    /// Bytes from one lane to the next.
    pub fn pitch(self) -> u32 {
        u32::from(self.stride) * self.ty.bytes()
    }

    /// The bytes of the register from the first of `lanes` elements to the last.
    pub fn extent(self, lanes: u8) -> Range<u32> {
        let start = u32::from(self.offset);
        start..start + u32::from(lanes - 1) * self.pitch() + self.ty.bytes()
    }

    /// Piece `index` of each element, when it is cut into pieces of type `ty`.
    pub fn piece(self, ty: Type, index: usize) -> Self {
        let offset = self.offset + (ty.bytes() as usize * index) as u16;
        Self { offset, stride: (self.pitch() / ty.bytes()) as u8, ty, ..self }
    }

    /// The same elements as another type of their size.
    pub fn cast(self, ty: Type) -> Self {
        Self { ty, ..self }
    }

    /// The same bits as unsigned integers.
    pub fn raw(self) -> Self {
        self.cast(integer(self.ty.bytes(), false))
    }

    /// The elements from `lane` on.
    pub fn skip(self, lane: u8) -> Self {
        Self { offset: self.offset + (u32::from(lane) * self.pitch()) as u16, ..self }
    }
}

/// A source or a destination.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the hardware's own words")]
pub enum Operand {
    Slice(Slice),
    Modified(Slice, Modifiers),
    Immediate(u64, Type),
    /// `null`, `acc0`, `cr0` or `n0`.
    Arf(Arf, Type),
    /// All the bits of a flag.
    Flag(VFlag, Type),
}

impl From<Slice> for Operand {
    fn from(slice: Slice) -> Self {
        Self::Slice(slice)
    }
}

impl Operand {
    /// A destination that keeps nothing.
    pub fn null(ty: Type) -> Self {
        Self::Arf(Arf::Null, ty)
    }

    /// The low bits of `bits` that fit `ty`.
    pub fn immediate(bits: u64, ty: Type) -> Self {
        Self::Immediate(bits & u64::MAX >> (64 - ty.immediate_bits()), ty)
    }

    /// An unsigned immediate of 32 bits.
    pub fn dword(bits: u64) -> Self {
        Self::immediate(bits, Type::Ud)
    }

    /// That of its elements.
    pub fn ty(self) -> Type {
        match self {
            Self::Slice(slice) | Self::Modified(slice, _) => slice.ty,
            Self::Immediate(_, ty) | Self::Arf(_, ty) | Self::Flag(_, ty) => ty,
        }
    }

    /// Whether it is a constant.
    pub fn is_immediate(self) -> bool {
        matches!(self, Self::Immediate(..))
    }

    /// The number that an integer immediate stands for.
    pub fn integer(self) -> Option<i128> {
        let Self::Immediate(bits, ty) = self else { return None };
        let spare = 64 - ty.immediate_bits();
        let signed = (bits << spare).cast_signed() >> spare;
        let number = if ty.is_signed() { signed.into() } else { bits.into() };
        (!ty.is_float() && !ty.is_vector()).then_some(number)
    }

    /// A word that an instruction extends to the bits of this integer immediate.
    pub fn as_word(self) -> Option<Self> {
        let Self::Immediate(bits, ty) = self else { return None };
        let signed = Self::Immediate(bits, integer(ty.bytes(), true)).integer()?;
        match u16::try_from(self.integer()?) {
            Ok(word) => Some(Self::Immediate(word.into(), Type::Uw)),
            Err(_) => i16::try_from(signed).ok().map(|_| Self::immediate(signed as u64, Type::W)),
        }
    }

    /// Whether it may differ from lane to lane.
    pub fn is_per_lane(self) -> bool {
        self.slice().is_some_and(|slice| slice.stride != 0)
    }

    /// Whether it is negated, or taken without its sign.
    pub fn modifiers(self) -> Modifiers {
        if let Self::Modified(_, modifiers) = self { modifiers } else { Modifiers::NONE }
    }

    /// A slice with modifiers, if there are any.
    pub fn modified(slice: Slice, modifiers: Modifiers) -> Self {
        if modifiers == Modifiers::NONE { slice.into() } else { Self::Modified(slice, modifiers) }
    }

    /// The same with the other sign.
    pub fn negated(self) -> Self {
        let Modifiers { abs, negate } = self.modifiers();
        match self {
            Self::Immediate(bits, ty) if ty.is_float() => {
                Self::Immediate(bits ^ 1 << (ty.immediate_bits() - 1), ty)
            }
            Self::Immediate(bits, ty) => Self::immediate(bits.wrapping_neg(), ty),
            _ => self
                .slice()
                .map_or(self, |it| Self::modified(it, Modifiers { abs, negate: !negate })),
        }
    }

    /// That of a register. An immediate stays as it is.
    pub fn magnitude(self) -> Self {
        self.slice().map_or(self, |it| Self::modified(it, Modifiers { abs: true, negate: false }))
    }

    /// The same bits as an unsigned integer.
    pub fn raw(self) -> Self {
        self.piece(integer(self.ty().bytes(), false), 0)
    }

    /// Its elements, if they are in a virtual register.
    pub fn slice(self) -> Option<Slice> {
        match self {
            Self::Slice(slice) | Self::Modified(slice, _) => Some(slice),
            _ => None,
        }
    }

    /// See [`Self::slice`].
    pub fn slice_mut(&mut self) -> Option<&mut Slice> {
        match self {
            Self::Slice(slice) | Self::Modified(slice, _) => Some(slice),
            _ => None,
        }
    }

    /// See [`Slice::piece`].
    pub fn piece(self, ty: Type, index: usize) -> Self {
        match self {
            Self::Immediate(bits, _) => {
                Self::immediate(bits >> (8 * ty.bytes() as usize * index), ty)
            }
            _ => self.map(|slice| slice.piece(ty, index)),
        }
    }

    /// See [`Slice::skip`].
    pub fn skip(self, lane: u8) -> Self {
        self.map(|slice| slice.skip(lane))
    }

    fn map(mut self, f: impl FnOnce(Slice) -> Slice) -> Self {
        if let Some(slice) = self.slice_mut() {
            *slice = f(*slice);
        }
        self
    }
}
