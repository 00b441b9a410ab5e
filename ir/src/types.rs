//! The types of values.

use std::fmt;

/// An address space.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    /// Buffers, shared by all work-items. Pointers have 64 bits.
    Global,
    /// Shared by one work-group. Pointers have 32 bits.
    Local,
    /// One work-item's own. Pointers have 32 bits.
    Private,
    /// The buffer that the parameter at this position points to. Pointers are 32-bit offsets.
    Argument(u8),
    /// A buffer or an array, as the pointer itself knows. It has 64 bits, which no program sees.
    Generic,
}

impl fmt::Display for Space {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Argument(position) => return write!(f, "arg{position}"),
            Self::Global => "global",
            Self::Local => "local",
            Self::Private => "private",
            Self::Generic => "generic",
        })
    }
}

/// The type of one element. Integers have no sign; operations do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum Scalar {
    Bool,
    I8,
    I16,
    I32,
    I64,
    F16,
    F32,
    F64,
    Pointer(Space),
}

impl Scalar {
    /// The integer types, narrowest first.
    pub const INTEGERS: [Self; 4] = [Self::I8, Self::I16, Self::I32, Self::I64];
    /// The floating-point types, narrowest first.
    pub const FLOATS: [Self; 3] = [Self::F16, Self::F32, Self::F64];

    /// The number of significant bits.
    pub const fn bits(self) -> u32 {
        match self {
            Self::Bool => 1,
            Self::I8 => 8,
            Self::I16 | Self::F16 => 16,
            Self::I64 | Self::F64 | Self::Pointer(Space::Global | Space::Generic) => 64,
            Self::I32 | Self::F32 | Self::Pointer(_) => 32,
        }
    }

    /// The size in memory. A `bool` cannot be stored.
    pub const fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    /// The value with every significant bit set.
    pub const fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    /// The top significant bit.
    pub const fn sign_bit(self) -> u64 {
        1 << (self.bits() - 1)
    }

    /// `bits` read as a two's-complement number of this width.
    pub const fn signed(self, bits: u64) -> i64 {
        let unused = 64 - self.bits();
        (bits << unused).cast_signed() >> unused
    }

    /// Whether this is one of [`Self::INTEGERS`].
    pub const fn is_integer(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    /// Whether this is one of [`Self::FLOATS`].
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    /// The bits of a float's fraction field; 0 for any other type.
    pub const fn fraction_bits(self) -> u32 {
        match self {
            Self::F16 => 10,
            Self::F32 => 23,
            Self::F64 => 52,
            _ => 0,
        }
    }

    /// The integer type of the same size in memory.
    pub const fn as_integer(self) -> Self {
        Self::INTEGERS[self.bytes().ilog2() as usize]
    }

    /// The vector of `len` such elements; 1 gives the scalar itself.
    ///
    /// # Panics
    /// If `len` is not between 1 and [`Type::MAX_LEN`].
    pub const fn times(self, len: usize) -> Type {
        assert!(len >= 1 && len <= Type::MAX_LEN);
        Type { element: self, len: len as u8 }
    }

    const NAMES: [(Self, &str); 12] = [
        (Self::Bool, "bool"),
        (Self::I8, "i8"),
        (Self::I16, "i16"),
        (Self::I32, "i32"),
        (Self::I64, "i64"),
        (Self::F16, "f16"),
        (Self::F32, "f32"),
        (Self::F64, "f64"),
        (Self::Pointer(Space::Global), "ptr.global"),
        (Self::Pointer(Space::Local), "ptr.local"),
        (Self::Pointer(Space::Private), "ptr.private"),
        (Self::Pointer(Space::Generic), "ptr.generic"),
    ];
}

/// A scalar, or a vector of up to 16 of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    element: Scalar,
    len: u8,
}

impl Type {
    /// The most elements that a vector has.
    pub const MAX_LEN: usize = 16;

    /// The type of each element.
    pub const fn element(self) -> Scalar {
        self.element
    }

    /// The number of elements: 1 for a scalar.
    #[allow(clippy::len_without_is_empty, reason = "no type is empty")]
    pub const fn len(self) -> usize {
        self.len as usize
    }

    /// Whether there are several elements.
    pub const fn is_vector(self) -> bool {
        self.len > 1
    }

    /// The size in memory, where elements are packed.
    pub const fn bytes(self) -> u32 {
        self.element.bytes() * self.len as u32
    }

    /// The type with as many elements, of type `element`.
    pub const fn with_element(self, element: Scalar) -> Self {
        Self { element, len: self.len }
    }

    /// The name in OpenCL C, with integers signed and pointers untyped.
    pub fn opencl_name(self) -> String {
        let element = match self.element {
            Scalar::Bool | Scalar::I8 => "char",
            Scalar::I16 => "short",
            Scalar::I32 => "int",
            Scalar::I64 => "long",
            Scalar::F16 => "half",
            Scalar::F32 => "float",
            Scalar::F64 => "double",
            Scalar::Pointer(_) => "void*",
        };
        if self.is_vector() { format!("{element}{}", self.len) } else { element.to_owned() }
    }

    /// The space that a scalar pointer points into.
    pub const fn space(self) -> Option<Space> {
        match self {
            Self { element: Scalar::Pointer(space), len: 1 } => Some(space),
            _ => None,
        }
    }
}

impl From<Scalar> for Type {
    fn from(element: Scalar) -> Self {
        element.times(1)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.element, Scalar::NAMES.iter().find(|(known, _)| *known == self.element)) {
            (Scalar::Pointer(space), _) => write!(f, "ptr.{space}")?,
            (_, entry) => f.write_str(entry.ok_or(fmt::Error)?.1)?,
        }
        if self.is_vector() { write!(f, "x{}", self.len) } else { Ok(()) }
    }
}

impl Type {
    /// The type that prints as `text`.
    pub(crate) fn named(text: &str) -> Option<Self> {
        let (name, len) = text.split_once('x').unwrap_or((text, "1"));
        let element = match name.strip_prefix("ptr.arg") {
            Some(position) => Scalar::Pointer(Space::Argument(position.parse().ok()?)),
            None => Scalar::NAMES.iter().find(|(_, known)| *known == name)?.0,
        };
        let len = len.parse().ok().filter(|len| (1..=Self::MAX_LEN).contains(len))?;
        Some(element.times(len))
    }
}

/// The members of a struct, which lie as in OpenCL C: in order, each at a multiple of its own size.
/// A member is a number, or a vector of 2, 4, 8 or 16.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Struct(pub Vec<Type>);

impl Struct {
    /// The most members that one has.
    pub const MAX_MEMBERS: usize = 64;

    /// Each member's offset and type.
    pub fn members(&self) -> impl Iterator<Item = (u32, Type)> {
        self.0.iter().scan(0, |end: &mut u32, &ty| {
            let offset = end.next_multiple_of(ty.bytes());
            *end = offset + ty.bytes();
            Some((offset, ty))
        })
    }

    /// The distance from one to the next in an array.
    pub fn bytes(&self) -> u32 {
        let end = self.members().last().map_or(0, |(offset, ty)| offset + ty.bytes());
        end.next_multiple_of(self.0.iter().map(|ty| ty.bytes()).max().unwrap_or(1))
    }
}
