//! OpenCL's words for images and samplers, in which a kernel describes its arguments.

/// Defines an enum of OpenCL's constants, each with the number and the name that it has there.
macro_rules! constants {
    ($(#[$doc:meta])* $name:ident { $($variant:ident = $code:literal $text:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[allow(missing_docs, reason = "OpenCL's own names")]
        pub enum $name { $($variant = $code),* }

        impl $name {
            /// Every one.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The one with this number in OpenCL's API.
            pub fn from_code(code: u32) -> Option<Self> {
                Self::ALL.iter().copied().find(|&known| known as u32 == code)
            }

            /// The one with this [`name`](Self::name).
            pub fn from_name(name: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|known| known.name() == name)
            }

            /// As OpenCL has it, without its prefix.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => $text),* }
            }
        }
    };
}

constants! {
    /// The shape of an image.
    ImageKind {
        TwoD = 0x10F1 "image2d_t",
        ThreeD = 0x10F2 "image3d_t",
        TwoDArray = 0x10F3 "image2d_array_t",
        OneD = 0x10F4 "image1d_t",
        OneDArray = 0x10F5 "image1d_array_t",
        Buffer = 0x10F6 "image1d_buffer_t",
    }
}

constants! {
    /// The channels of a pixel, in the order of memory.
    ChannelOrder {
        R = 0x10B0 "R",
        A = 0x10B1 "A",
        Rg = 0x10B2 "RG",
        Ra = 0x10B3 "RA",
        Rgba = 0x10B5 "RGBA",
        Bgra = 0x10B6 "BGRA",
        Argb = 0x10B7 "ARGB",
        Intensity = 0x10B8 "INTENSITY",
        Luminance = 0x10B9 "LUMINANCE",
        Srgba = 0x10C1 "sRGBA",
        Sbgra = 0x10C2 "sBGRA",
    }
}

constants! {
    /// How each channel of a pixel is stored.
    ChannelType {
        SnormInt8 = 0x10D0 "SNORM_INT8",
        SnormInt16 = 0x10D1 "SNORM_INT16",
        UnormInt8 = 0x10D2 "UNORM_INT8",
        UnormInt16 = 0x10D3 "UNORM_INT16",
        SignedInt8 = 0x10D7 "SIGNED_INT8",
        SignedInt16 = 0x10D8 "SIGNED_INT16",
        SignedInt32 = 0x10D9 "SIGNED_INT32",
        UnsignedInt8 = 0x10DA "UNSIGNED_INT8",
        UnsignedInt16 = 0x10DB "UNSIGNED_INT16",
        UnsignedInt32 = 0x10DC "UNSIGNED_INT32",
        HalfFloat = 0x10DD "HALF_FLOAT",
        Float = 0x10DE "FLOAT",
    }
}

constants! {
    /// What a sampler does with a coordinate outside its image.
    AddressingMode {
        None = 0x1130 "NONE",
        ClampToEdge = 0x1131 "CLAMP_TO_EDGE",
        Clamp = 0x1132 "CLAMP",
        Repeat = 0x1133 "REPEAT",
        MirroredRepeat = 0x1134 "MIRRORED_REPEAT",
    }
}

constants! {
    /// What a sampler does with a coordinate between pixels.
    Filter {
        Nearest = 0x1140 "NEAREST",
        Linear = 0x1141 "LINEAR",
    }
}

/// A `sampler_t`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the types describe the fields")]
pub struct Sampler {
    /// Whether coordinates run from 0 to 1, and not over the pixels.
    pub is_normalized: bool,
    pub addressing: AddressingMode,
    pub filter: Filter,
}

/// What a kernel may do with an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "OpenCL's own names")]
pub enum ImageAccess {
    ReadOnly,
    WriteOnly,
    ReadWrite,
}

/// What a kernel may ask of an image or a sampler, and finds in its payload.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "most are OpenCL's own names")]
pub enum Property {
    Width,
    Height,
    Depth,
    ArraySize,
    ChannelOrder,
    ChannelType,
    AddressingMode,
    IsNormalized,
    /// Whether the sampler is nearest and clamps to the border. Code then makes negative coordinates
    /// whole, since the hardware would round those just below zero up.
    NeedsSnapping,
}

/// One of a kernel's samplers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SamplerSlot {
    /// The entry of the sampler table that messages name, unless the payload says where it is.
    pub index: Option<u8>,
    /// What it holds.
    pub source: SamplerSource,
}

/// Where a sampler comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SamplerSource {
    /// The argument at this position.
    Argument(u32),
    /// A constant of the program.
    Inline(Sampler),
}

impl ImageKind {
    /// The coordinates that a filter works over.
    pub const fn dimensions(self) -> usize {
        match self {
            Self::OneD | Self::OneDArray | Self::Buffer => 1,
            Self::TwoD | Self::TwoDArray => 2,
            Self::ThreeD => 3,
        }
    }

    /// Whether the coordinate after those chooses a layer.
    pub const fn is_array(self) -> bool {
        matches!(self, Self::OneDArray | Self::TwoDArray)
    }

    /// All its coordinates.
    pub const fn coordinates(self) -> usize {
        self.dimensions() + self.is_array() as usize
    }
}

/// A pixel, as OpenCL describes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageFormat {
    order: ChannelOrder,
    ty: ChannelType,
}

/// An image without its bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageShape {
    /// Its dimensions.
    pub kind: ImageKind,
    /// Its pixels.
    pub format: ImageFormat,
    /// Its extent in each of its coordinates, of which the layer is the last, and 1 in the rest.
    pub size: [u32; 3],
    /// Bytes from one value of the second coordinate to the next, and of the third.
    pub pitches: [u64; 2],
}

impl ChannelType {
    /// The size of one channel.
    pub const fn bytes(self) -> u32 {
        match self {
            Self::SnormInt8 | Self::UnormInt8 | Self::SignedInt8 | Self::UnsignedInt8 => 1,
            Self::SnormInt16
            | Self::UnormInt16
            | Self::SignedInt16
            | Self::UnsignedInt16
            | Self::HalfFloat => 2,
            Self::SignedInt32 | Self::UnsignedInt32 | Self::Float => 4,
        }
    }
}

impl ImageFormat {
    /// `None` if OpenCL does not allow the two together.
    pub fn new(order: ChannelOrder, ty: ChannelType) -> Option<Self> {
        let is_allowed = match order {
            ChannelOrder::Intensity | ChannelOrder::Luminance => !ty.name().contains("SIGNED"),
            ChannelOrder::Bgra | ChannelOrder::Argb => ty.bytes() == 1,
            ChannelOrder::Srgba | ChannelOrder::Sbgra => ty == ChannelType::UnormInt8,
            ChannelOrder::R
            | ChannelOrder::A
            | ChannelOrder::Rg
            | ChannelOrder::Ra
            | ChannelOrder::Rgba => true,
        };
        is_allowed.then_some(Self { order, ty })
    }

    /// Every one.
    pub fn all() -> impl Iterator<Item = Self> {
        ChannelOrder::ALL
            .iter()
            .flat_map(|&order| ChannelType::ALL.iter().filter_map(move |&ty| Self::new(order, ty)))
    }

    /// What it was made of.
    pub fn parts(self) -> (ChannelOrder, ChannelType) {
        (self.order, self.ty)
    }

    /// A letter for each channel.
    pub fn channels(self) -> &'static str {
        match self.order {
            ChannelOrder::Intensity | ChannelOrder::Luminance => &self.order.name()[..1],
            _ => self.order.name().trim_start_matches('s'),
        }
    }

    /// The size of a pixel.
    pub fn pixel_bytes(self) -> u32 {
        self.channels().len() as u32 * self.ty.bytes()
    }
}

impl ImageShape {
    /// One with no padding.
    pub fn packed(kind: ImageKind, format: ImageFormat, size: [u32; 3]) -> Self {
        let row = u64::from(size[0]) * u64::from(format.pixel_bytes());
        Self { kind, format, size, pitches: [row, row.saturating_mul(size[1].into())] }
    }

    /// From its first byte to the end of its last pixel. `None` if it has none, or too many.
    pub fn bytes(&self) -> Option<usize> {
        let [width, rows, layers] = self.size.map(u64::from);
        let last_row = rows.checked_sub(1)?.checked_mul(self.pitches[0])?;
        let last_layer = layers.checked_sub(1)?.checked_mul(self.pitches[1])?;
        let row = (width > 0 && self.pitches[0] <= u32::MAX.into())
            .then_some(width * u64::from(self.format.pixel_bytes()))?;
        last_layer.checked_add(last_row)?.checked_add(row)?.try_into().ok()
    }
}
