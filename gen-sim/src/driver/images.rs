//! OpenCL's images and samplers, as the states that the device takes.

use gen_isa::{
    AddressingMode, ChannelOrder, ChannelType, Filter, ImageFormat, ImageKind, ImageShape,
    Property, Sampler,
};

use crate::{Buffer, Image, Layout, Number, PixelFormat, SamplerState, Swizzle, Tiling, Wrap};

impl From<ImageFormat> for PixelFormat {
    fn from(format: ImageFormat) -> Self {
        use ChannelType::*;
        let (order, ty) = format.parts();
        let number = match ty {
            _ if matches!(order, ChannelOrder::Srgba | ChannelOrder::Sbgra) => Number::Srgb,
            SnormInt8 | SnormInt16 => Number::Snorm,
            UnormInt8 | UnormInt16 => Number::Unorm,
            SignedInt8 | SignedInt16 | SignedInt32 => Number::Sint,
            UnsignedInt8 | UnsignedInt16 | UnsignedInt32 => Number::Uint,
            HalfFloat | Float => Number::Float,
        };
        Self { channels: format.channels(), bits: [8 * ty.bytes() as u8; 4], number }
    }
}

pub(super) fn image_state(shape: &ImageShape, buffer: Buffer) -> Image {
    let (format, [second, third]) = (PixelFormat::from(shape.format), shape.pitches);
    let layer_pitch = if shape.kind == ImageKind::OneDArray { second } else { third };
    let layout = Layout {
        pixel_pitch: format.bytes(),
        row_pitch: second as u32,
        layer_pitch,
        tiling: Tiling::LINEAR,
    };
    Image { buffer, kind: shape.kind, format, size: shape.size, layout, swizzle: Swizzle::NONE }
}

pub(super) fn image_property(shape: &ImageShape, property: Property) -> Option<u32> {
    let extent = |axis| if axis < shape.kind.dimensions() { shape.size[axis] } else { 0 };
    Some(match property {
        Property::Width => extent(0),
        Property::Height => extent(1),
        Property::Depth => extent(2),
        Property::ArraySize if shape.kind.is_array() => shape.size[shape.kind.dimensions()],
        Property::ArraySize => 0,
        Property::ChannelOrder => shape.format.parts().0 as u32,
        Property::ChannelType => shape.format.parts().1 as u32,
        Property::AddressingMode | Property::IsNormalized | Property::NeedsSnapping => return None,
    })
}

/// In the codes of Intel's driver.
pub(super) fn sampler_property(sampler: Sampler, property: Property) -> Option<u32> {
    Some(match (property, sampler.addressing) {
        (Property::AddressingMode, AddressingMode::None) => 0,
        (Property::AddressingMode, AddressingMode::Clamp) => 1,
        (Property::AddressingMode, AddressingMode::ClampToEdge) => 2,
        (Property::AddressingMode, AddressingMode::Repeat) => 3,
        (Property::AddressingMode, AddressingMode::MirroredRepeat) => 4,
        (Property::IsNormalized, _) => u32::from(sampler.is_normalized) << 3,
        (Property::NeedsSnapping, AddressingMode::Clamp) if sampler.filter == Filter::Nearest => {
            u32::MAX
        }
        (Property::NeedsSnapping, _) => 0,
        _ => return None,
    })
}

impl From<Sampler> for SamplerState {
    fn from(Sampler { is_normalized, addressing, filter }: Sampler) -> Self {
        let wrap = match addressing {
            AddressingMode::None => Wrap::Forbidden,
            AddressingMode::ClampToEdge => Wrap::Edge,
            AddressingMode::Clamp => Wrap::Border,
            AddressingMode::Repeat => Wrap::Repeat,
            AddressingMode::MirroredRepeat => Wrap::Mirror,
        };
        Self { is_normalized, filter, wraps: [wrap; 3], border: [0; 4] }
    }
}
