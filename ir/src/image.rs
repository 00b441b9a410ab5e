//! Images and samplers. They are parameters, which an operation names by their positions.

use std::fmt;

use crate::named::named;
use crate::{Scalar, Type};

named! {
    /// The shape of an image, by its type in OpenCL C.
    ImageKind {
        OneD "image1d_t" "A row.",
        Buffer "image1d_buffer_t" "A row that lies in a buffer.",
        OneDArray "image1d_array_t" "Layers of rows.",
        TwoD "image2d_t" "A rectangle.",
        TwoDArray "image2d_array_t" "Layers of rectangles.",
        ThreeD "image3d_t" "A box.",
    }
}

impl ImageKind {
    /// The axes along which it is filtered.
    pub const fn dimensions(self) -> usize {
        match self {
            Self::OneD | Self::Buffer | Self::OneDArray => 1,
            Self::TwoD | Self::TwoDArray => 2,
            Self::ThreeD => 3,
        }
    }

    /// Those, and then the layer of an array.
    pub const fn coordinates(self) -> usize {
        self.dimensions() + matches!(self, Self::OneDArray | Self::TwoDArray) as usize
    }
}

named! {
    /// A fact about an image, as an `i32`.
    ImageProperty {
        Width "width" "Pixels in a row.",
        Height "height" "Rows, or 0 if it has one dimension.",
        Depth "depth" "Slices, or 0 if it has fewer than three dimensions.",
        ArraySize "array_size" "Layers, or 0 if it is no array.",
        ChannelOrder "channel_order" "OpenCL's code for it.",
        ChannelType "channel_data_type" "OpenCL's code for it.",
    }
}

/// How coordinates lead to pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sampler {
    /// As the parameter at this position says.
    Parameter(u8),
    /// As these bits do, which are the `CLK_` constants of OpenCL C.
    Constant(u8),
}

impl Sampler {
    /// Coordinates run from 0 to 1.
    pub const NORMALIZED: u8 = 1;
    /// The bits that say what lies outside: nothing (0), the edge (2), the border colour (4), the image
    /// again (6) or its mirror image (8).
    pub const ADDRESSING: u8 = 0xE;
    /// The nearest pixel is taken.
    pub const NEAREST: u8 = 0x10;
    /// Neighbouring pixels are mixed.
    pub const LINEAR: u8 = 0x20;

    /// Whether some bits stand for one.
    pub const fn is_valid(bits: u8) -> bool {
        bits & Self::ADDRESSING <= 8 && matches!(bits & 0xF0, Self::NEAREST | Self::LINEAR)
    }
}

/// What is done to an image. A colour is an `f32x4`, or an `i32x4` if the channels are integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ImageAction {
    /// `[position]`: the colour at some `i32`s.
    Read,
    /// `[coordinates]`: the colour at some `f32`s.
    Sample(Sampler),
    /// `[position, colour]`.
    Write,
    /// No operands.
    Query(ImageProperty),
}

/// An action, and the image that it is done to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ImageOp {
    /// The position of the image among the kernel's parameters.
    pub parameter: u8,
    /// What is done.
    pub action: ImageAction,
}

impl ImageOp {
    pub(crate) fn named(text: &str) -> Option<Self> {
        let mut words = text.split('.');
        let (name, parameter) = (words.next()?, words.next()?.strip_prefix("arg")?.parse().ok()?);
        let action = match (name, words.next(), words.next()) {
            ("read", None, _) => ImageAction::Read,
            ("write", None, _) => ImageAction::Write,
            ("sample", Some(sampler), None) => {
                ImageAction::Sample(match sampler.strip_prefix("arg") {
                    Some(position) => Sampler::Parameter(position.parse().ok()?),
                    None => {
                        Sampler::Constant(u8::from_str_radix(sampler.strip_prefix("0x")?, 16).ok()?)
                    }
                })
            }
            (_, None, _) => ImageAction::Query(ImageProperty::named(name)?),
            _ => return None,
        };
        Some(Self { parameter, action })
    }

    /// Whether the parameters are such an image and such a sampler, and they take these types.
    pub(crate) fn suits(
        self,
        parameter: impl Fn(u8) -> Option<Opaque>,
        operands: &[Type],
        result: Option<Type>,
    ) -> bool {
        let Some(Opaque::Image { kind, is_read, is_written }) = parameter(self.parameter) else {
            return false;
        };
        let is_colour = |ty| [Scalar::F32, Scalar::I32].iter().any(|scalar| scalar.times(4) == ty);
        let [position, coordinates] =
            [Scalar::I32, Scalar::F32].map(|it| it.times(kind.coordinates()));
        match (self.action, operands, result) {
            (ImageAction::Read, &[at], Some(colour)) => {
                is_read && at == position && is_colour(colour)
            }
            (ImageAction::Write, &[at, colour], None) => {
                is_written && at == position && is_colour(colour)
            }
            (ImageAction::Sample(sampler), &[at], Some(colour)) => {
                let is_sampler = match sampler {
                    Sampler::Parameter(position) => parameter(position) == Some(Opaque::Sampler),
                    Sampler::Constant(bits) => Sampler::is_valid(bits),
                };
                !is_written && is_sampler && at == coordinates && is_colour(colour)
            }
            (ImageAction::Query(_), [], Some(ty)) => ty == Scalar::I32.into(),
            _ => false,
        }
    }
}

impl fmt::Display for ImageOp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let image = self.parameter;
        match self.action {
            ImageAction::Read => write!(f, "read.arg{image}"),
            ImageAction::Write => write!(f, "write.arg{image}"),
            ImageAction::Sample(Sampler::Parameter(by)) => write!(f, "sample.arg{image}.arg{by}"),
            ImageAction::Sample(Sampler::Constant(by)) => write!(f, "sample.arg{image}.{by:#x}"),
            ImageAction::Query(property) => write!(f, "{}.arg{image}", property.name()),
        }
    }
}

/// A parameter that no instruction has as an operand. It prints as its type in OpenCL C.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum Opaque {
    /// Its type in the IR is `ptr.global`.
    Image { kind: ImageKind, is_read: bool, is_written: bool },
    /// Its type is `i32`, and its argument has the bits of a [`Sampler::Constant`].
    Sampler,
}

impl Opaque {
    pub(crate) fn named(name: &str) -> Option<Self> {
        let (name, is_read, is_written) = match name.split_once(' ') {
            None if name == "sampler_t" => return Some(Opaque::Sampler),
            None => (name, true, false),
            Some(("write_only", name)) => (name, false, true),
            Some(("read_write", name)) => (name, true, true),
            Some(_) => return None,
        };
        ImageKind::named(name).map(|kind| Opaque::Image { kind, is_read, is_written })
    }

    /// The type of such a parameter.
    pub const fn ty(self) -> Scalar {
        match self {
            Self::Image { .. } => Scalar::Pointer(crate::Space::Global),
            Self::Sampler => Scalar::I32,
        }
    }
}

impl fmt::Display for Opaque {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Image { kind, is_written: false, .. } => f.write_str(kind.name()),
            Self::Image { kind, is_read: false, .. } => write!(f, "write_only {}", kind.name()),
            Self::Image { kind, .. } => write!(f, "read_write {}", kind.name()),
            Self::Sampler => f.write_str("sampler_t"),
        }
    }
}
