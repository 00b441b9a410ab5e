//! The options of a header that describe an image or a sampler.

use gen_isa::{
    AddressingMode, ChannelOrder, ChannelType, Filter, ImageFormat, ImageKind, ImageShape, Sampler,
};

use crate::tokens::Token;
use crate::{Element, LaunchError};

type Result<T> = std::result::Result<T, LaunchError>;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct ImageOptions {
    size: Option<Vec<u32>>,
    order: Option<ChannelOrder>,
    ty: Option<ChannelType>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct SamplerOptions {
    is_named: bool,
    addressing: Option<AddressingMode>,
    filter: Option<Filter>,
    is_normalized: bool,
}

/// Sets an option if there is one, and says whether there was.
fn set<T: PartialEq + Copy>(slot: &mut Option<T>, value: Option<T>, option: Token) -> Result<bool> {
    match value.map(|value| (slot.replace(value), value)) {
        Some((Some(earlier), value)) if earlier != value => {
            Err(option.error("this contradicts an earlier option"))
        }
        found => Ok(found.is_some()),
    }
}

/// As OpenCL's API or OpenCL C spells it, or without their prefixes.
fn bare(name: &str) -> &str {
    let prefixes = ["CLK_", "CL_", "ADDRESS_", "FILTER_"];
    prefixes.iter().fold(name, |name, prefix| name.strip_prefix(prefix).unwrap_or(name))
}

impl ImageOptions {
    /// Says whether the option is one of an image.
    pub fn add(&mut self, option: Token) -> Result<bool> {
        if let Some((_, value)) = option.split_once('=').filter(|(name, _)| name.text == "image") {
            let size: Option<Vec<u32>> =
                value.text.split('x').map(|part| part.parse().ok().filter(|&it| it > 0)).collect();
            self.size =
                Some(size.ok_or_else(|| value.expected("a size in pixels, such as `64x32`"))?);
            return Ok(true);
        }
        let name = bare(option.text);
        Ok(set(&mut self.order, ChannelOrder::from_name(name), option)?
            || set(&mut self.ty, ChannelType::from_name(name), option)?)
    }

    /// Its bytes, if it is described well enough to tell.
    pub fn bytes(&self) -> Option<u64> {
        let pixel = u64::from(ImageFormat::new(self.order?, self.ty?)?.pixel_bytes());
        Some(
            self.size
                .as_ref()?
                .iter()
                .fold(pixel, |bytes, &extent| bytes.saturating_mul(extent.into())),
        )
    }

    /// `start` is that of the header.
    pub fn shape(&self, kind: ImageKind, start: Token) -> Result<ImageShape> {
        let example = ["64", "64x32", "64x32x4"][kind.coordinates() - 1];
        let (Some(given), Some(order), Some(ty)) =
            (self.size.as_ref().filter(|it| it.len() == kind.coordinates()), self.order, self.ty)
        else {
            return Err(start.error(format!(
                "an `{}` needs a size and a format, such as `image={example} RGBA UNORM_INT8`",
                kind.name()
            )));
        };
        let format = ImageFormat::new(order, ty);
        let format = format.ok_or_else(|| {
            start.error(format!("OpenCL has no `{}` image of `{}`", order.name(), ty.name()))
        })?;
        Ok(ImageShape::packed(
            kind,
            format,
            std::array::from_fn(|axis| given.get(axis).copied().unwrap_or(1)),
        ))
    }
}

impl SamplerOptions {
    /// Says whether the option is one of a sampler.
    pub fn add(&mut self, option: Token) -> Result<bool> {
        match bare(option.text) {
            "sampler" | "NORMALIZED_COORDS_FALSE" => self.is_named = true,
            "normalized" | "NORMALIZED_COORDS_TRUE" => self.is_normalized = true,
            name => {
                return Ok(set(&mut self.addressing, AddressingMode::from_name(name), option)?
                    || set(&mut self.filter, Filter::from_name(name), option)?);
            }
        }
        Ok(true)
    }

    /// `start` is that of the header.
    pub fn sampler(&self, start: Token) -> Result<Sampler> {
        let (addressing, filter) = (
            self.addressing.unwrap_or(AddressingMode::None),
            self.filter.unwrap_or(Filter::Nearest),
        );
        match addressing {
            _ if *self == Self::default() => {
                Err(start.error("a sampler is written such as `<sampler CLAMP LINEAR normalized>`"))
            }
            AddressingMode::Repeat | AddressingMode::MirroredRepeat if !self.is_normalized => {
                Err(start.error(format!("`{}` needs `normalized`", addressing.name())))
            }
            _ => Ok(Sampler { is_normalized: self.is_normalized, addressing, filter }),
        }
    }
}

/// The element that holds one channel as it is stored.
pub(crate) fn element_of(format: ImageFormat) -> Element {
    use ChannelType::*;
    match format.parts().1 {
        SnormInt8 | SignedInt8 => Element::Char,
        UnormInt8 | UnsignedInt8 => Element::Uchar,
        SnormInt16 | SignedInt16 => Element::Short,
        UnormInt16 | UnsignedInt16 | HalfFloat => Element::Ushort,
        SignedInt32 => Element::Int,
        UnsignedInt32 => Element::Uint,
        Float => Element::Float,
    }
}

/// The options of a header that give an image, each after a space.
pub(crate) fn spell_image(shape: ImageShape) -> String {
    let size: Vec<_> = shape.size[..shape.kind.coordinates()].iter().map(u32::to_string).collect();
    let (order, ty) = shape.format.parts();
    format!(" image={} {} {}", size.join("x"), order.name(), ty.name())
}

pub(crate) fn spell_sampler(Sampler { is_normalized, addressing, filter }: Sampler) -> String {
    format!(
        "<sampler {} {}{}>",
        addressing.name(),
        filter.name(),
        if is_normalized { " normalized" } else { "" }
    )
}
