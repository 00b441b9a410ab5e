//! Images: how their pixels lie in memory, what the bits mean, and how a sampler chooses among them.

mod format;
mod layout;
mod sampler;

use gen_isa::ImageKind;

use crate::Buffer;
pub(crate) use format::{Codec, Color};
pub use format::{Number, PixelFormat};
pub use layout::{Layout, Tiling};
pub(crate) use sampler::Taps;
pub use sampler::{SamplerState, Wrap};

/// One level of an image, as a surface state describes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Image {
    /// Its bytes.
    pub buffer: Buffer,
    /// Its shape.
    pub kind: ImageKind,
    /// Its pixels.
    pub format: PixelFormat,
    /// Its extent in each of its coordinates, and 1 in the rest.
    pub size: [u32; 3],
    /// Where its pixels are.
    pub layout: Layout,
    /// What a read gives as red, green, blue and alpha.
    pub swizzle: [Swizzle; 4],
}

/// Where a component of a result comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the variants name themselves")]
pub enum Swizzle {
    Zero,
    One,
    Component(u8),
}

impl Swizzle {
    /// Each component as it is.
    pub const NONE: [Self; 4] =
        [Self::Component(0), Self::Component(1), Self::Component(2), Self::Component(3)];
}

impl Image {
    /// What the sampler takes a plain buffer for when it is asked its size.
    pub(crate) fn of_bytes(buffer: Buffer) -> Self {
        Self {
            buffer,
            kind: ImageKind::Buffer,
            format: PixelFormat { channels: "R", bits: [8; 4], number: Number::Uint },
            size: [buffer.size() as u32, 1, 1],
            layout: Layout { pixel_pitch: 1, row_pitch: 0, layer_pitch: 0, tiling: Tiling::LINEAR },
            swizzle: [0, 1, 2, 3].map(Swizzle::Component),
        }
    }

    /// Where a pixel starts in the buffer, if the image has it.
    #[inline(always)]
    pub(crate) fn offset(&self, position: [i32; 3]) -> Option<u64> {
        let [x, y, z] = position.map(i32::cast_unsigned);
        let is_inside = x < self.size[0] && y < self.size[1] && z < self.size[2];
        let (y, z) = if self.kind == ImageKind::OneDArray { (0, y) } else { (y, z) };
        is_inside
            .then(|| self.layout.offset(u64::from(x) * u64::from(self.layout.pixel_pitch), y, z))
    }

    #[inline(always)]
    pub(crate) fn swizzled(&self, color: Color) -> Color {
        if self.swizzle == Swizzle::NONE {
            return color;
        }
        self.swizzle.map(|swizzle| match swizzle {
            Swizzle::Zero => 0,
            Swizzle::One => self.format.one(),
            Swizzle::Component(index) => color[usize::from(index) % 4],
        })
    }
}
