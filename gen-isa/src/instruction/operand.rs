//! Registers, regions, types and immediates.

/// A general register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Grf(pub u32);

/// The type of an operand's elements, named as in assembly text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the hardware's own names")]
pub enum Type {
    Ub,
    B,
    Uw,
    W,
    Ud,
    D,
    Uq,
    Q,
    Hf,
    F,
    Df,
    /// bfloat16: the high half of a float.
    Bf,
    /// A float of which only 10 bits of the fraction count.
    Tf32,
    /// The high byte of a half.
    Bf8,
    /// Immediates only: eight unsigned nibbles, read as words.
    Uv,
    /// Immediates only: eight signed nibbles, read as words.
    V,
    /// Immediates only: four 8-bit floats, read as floats.
    Vf,
}

impl Type {
    /// Bytes in one element, as an instruction sees it.
    pub const fn bytes(self) -> u32 {
        match self {
            Self::Ub | Self::B | Self::Bf8 => 1,
            Self::Uw | Self::W | Self::Hf | Self::Bf | Self::Uv | Self::V => 2,
            Self::Ud | Self::D | Self::F | Self::Tf32 | Self::Vf => 4,
            Self::Uq | Self::Q | Self::Df => 8,
        }
    }

    /// Bits in an immediate of this type.
    pub const fn immediate_bits(self) -> u32 {
        if self.is_vector() { 32 } else { self.bytes() * 8 }
    }

    /// Whether this is an immediate with several elements.
    pub const fn is_vector(self) -> bool {
        matches!(self, Self::Uv | Self::V | Self::Vf)
    }

    /// Whether elements are floating-point numbers.
    pub const fn is_float(self) -> bool {
        matches!(self, Self::Hf | Self::F | Self::Df | Self::Bf | Self::Tf32 | Self::Bf8 | Self::Vf)
    }

    /// Whether elements are signed integers.
    pub const fn is_signed(self) -> bool {
        matches!(self, Self::B | Self::W | Self::D | Self::Q | Self::V)
    }
}

/// An architecture register, with its number where there are several.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Arf {
    /// `null`.
    Null,
    /// `a0`.
    Address,
    /// `acc0` and up.
    Accumulator(u8),
    /// `mme0` to `mme7`, which hold the extra bits of the math macros.
    Mme(u8),
    /// A 32-bit flag register, which holds subregisters `2n` and `2n + 1`.
    Flag(u32),
    /// `ce`.
    ChannelEnable,
    /// `sr0`.
    State,
    /// `cr0`.
    Control,
    /// `n0`.
    Notification,
    /// `ip`.
    InstructionPointer,
    /// `tm0`.
    Timestamp,
    /// `msg0` and up.
    MessageControl(u8),
    /// `tdr0`.
    ThreadDependency,
    /// `fc0` and up.
    FlowControl(u8),
    /// `dbg0`.
    Debug,
}

/// Where an operand starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the variants describe their fields")]
pub enum Place {
    /// `byte` bytes into a general register.
    Grf { register: Grf, byte: u8 },
    /// `byte` bytes into an architecture register.
    Arf { register: Arf, byte: u8 },
    /// `r[a0.entry, offset]`: a byte address in the general registers.
    Indirect { entry: u8, offset: i16 },
}

impl Place {
    /// The `null` register.
    pub const NULL: Self = Self::Arf { register: Arf::Null, byte: 0 };

    /// Whether it is in an accumulator.
    pub const fn is_accumulator(self) -> bool {
        matches!(self, Self::Arf { register: Arf::Accumulator(_), .. })
    }
}

/// Which element each lane of a source reads. Strides count elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the variants describe their fields")]
pub enum Region {
    /// `<vertical;width,horizontal>`.
    Rows { vertical: u8, width: u8, horizontal: u8 },
    /// `<width,horizontal>` on an indirect source: each row starts at its own a0 entry.
    AddressPerRow { width: u8, horizontal: u8 },
    /// Align16: 16-byte groups `vertical` elements apart, each read through `swizzle`.
    Swizzled { vertical: u8, swizzle: u8 },
    /// Align16, three sources: every lane reads the first element.
    Replicated,
    /// `madm` and the math macros: consecutive elements, extended by `mme0` to `mme7`.
    Extended { mme: Option<u8> },
}

impl Region {
    /// `<0;1,0>`: every lane reads the first element.
    pub const SCALAR: Self = Self::Rows { vertical: 0, width: 1, horizontal: 0 };

    /// `<2;2,1>`: the address and mask that `call` saves and `ret` reads.
    pub const RETURN_ADDRESS: Self = Self::Rows { vertical: 2, width: 2, horizontal: 1 };

    /// `<vertical;horizontal>`, as src0 and src1 of three have it in Align1. The strides imply the width.
    pub(crate) const fn ternary(vertical: u8, horizontal: u8) -> Self {
        let width = match (vertical, horizontal) {
            (0, 0) => 1,
            (_, 0) => vertical,
            _ => vertical / horizontal,
        };
        Self::Rows { vertical, width, horizontal }
    }

    /// `<stride;1,0>`, which src2 of three writes as `<stride>`.
    pub const fn strided(stride: u8) -> Self {
        Self::Rows { vertical: stride, width: 1, horizontal: 0 }
    }

    /// The one step from each of `lanes` lanes to the next, if an Align1 region has one.
    pub fn stride(self, lanes: u32) -> Option<u8> {
        let Self::Rows { vertical, width, horizontal } = self else { return None };
        let is_even = lanes <= width.into() || width.checked_mul(horizontal) == Some(vertical);
        if width == 1 { Some(vertical) } else { is_even.then_some(horizontal) }
    }

    /// `.xyzw`: each lane of an Align16 group reads its own element.
    pub(crate) const IDENTITY_SWIZZLE: u8 = 0xE4;

    /// The Align16 region of consecutive elements of type `ty`.
    pub const fn align16_consecutive(ty: Type) -> Self {
        Self::align16(ty, Self::IDENTITY_SWIZZLE)
    }

    /// Consecutive Align16 groups of type `ty`, each read through `swizzle`.
    pub const fn align16(ty: Type, swizzle: u8) -> Self {
        Self::Swizzled { vertical: Self::align16_group(ty), swizzle }
    }

    /// Elements in an Align16 group.
    pub(crate) const fn align16_group(ty: Type) -> u8 {
        if ty.bytes() == 8 { 2 } else { 4 }
    }
}

/// Which element each lane of a destination writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DestinationRegion {
    /// `<stride>`, in elements.
    Stride(u8),
    /// Align16: consecutive elements, under a four-bit write mask.
    WriteMask(u8),
    /// `madm` and the math macros: consecutive elements, extended by `mme0` to `mme7`.
    Extended(Option<u8>),
}

/// A destination operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Destination {
    /// Where it starts.
    pub place: Place,
    /// Where each lane goes.
    pub region: DestinationRegion,
    /// The element type.
    pub ty: Type,
}

/// Source modifiers. `abs` applies first; on logic instructions `negate` is a bitwise not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Modifiers {
    /// `(abs)`.
    pub abs: bool,
    /// `-` or `~`.
    pub negate: bool,
}

impl Modifiers {
    /// The value as it is.
    pub const NONE: Self = Self { abs: false, negate: false };
}

/// A source operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the variants describe their fields")]
pub enum Source {
    /// A region of registers.
    Register { place: Place, region: Region, ty: Type, modifiers: Modifiers },
    /// A constant, zero-extended from its type's width (32 bits for the vector types).
    Immediate { bits: u64, ty: Type },
}

impl Source {
    /// The element type.
    pub const fn ty(self) -> Type {
        match self {
            Self::Register { ty, .. } | Self::Immediate { ty, .. } => ty,
        }
    }
}
