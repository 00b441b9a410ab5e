//! Between the bits of a pixel and the values that a thread sees.

use std::ops::Range;

use arrayvec::ArrayVec;
use half::f16;

/// Red, green, blue and alpha: the bits of floats, or integers if the format has those.
pub(crate) type Color = [u32; 4];

/// What the bits of a pixel mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PixelFormat {
    /// A letter for each channel, from the lowest bits: `R`, `G`, `B` or `A`; `L` for the first three of
    /// those at once, and `I` for all four; or `X` for padding.
    pub channels: &'static str,
    /// The width of each.
    pub bits: [u8; 4],
    /// What they hold.
    pub number: Number,
}

/// The kind of number in a channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Number {
    /// From 0 to 1.
    Unorm,
    /// The same, with sRGB's curve on all but alpha.
    Srgb,
    /// From -1 to 1.
    Snorm,
    /// An unsigned integer.
    Uint,
    /// A signed one.
    Sint,
    /// A float, a half, or a half without its sign and its lowest bits.
    Float,
}

/// One channel of a format.
#[derive(Clone)]
struct Channel {
    /// The components that it gives. It stores the first.
    components: Range<usize>,
    shift: u32,
    bits: u32,
    number: Number,
}

/// A format, made ready for many pixels.
pub(crate) struct Codec {
    pub bytes: u32,
    channels: ArrayVec<Channel, 4>,
    /// By component, the channel that gives it.
    sources: [Option<Channel>; 4],
    /// What the others are.
    absent: Color,
    /// Whether it is the commonest format, whose components the host converts all at once.
    is_unorm_bytes: bool,
}

impl PixelFormat {
    /// The size of a pixel.
    pub fn bytes(&self) -> u32 {
        self.bits[..self.channels.len()].iter().map(|&bits| u32::from(bits)).sum::<u32>() / 8
    }

    pub(crate) fn is_integer(&self) -> bool {
        matches!(self.number, Number::Uint | Number::Sint)
    }

    pub(crate) fn one(&self) -> u32 {
        if self.is_integer() { 1 } else { 1_f32.to_bits() }
    }

    fn each_channel(&self) -> impl Iterator<Item = Channel> {
        let mut end = 0;
        self.channels.bytes().zip(self.bits).map(move |(letter, bits)| {
            let components = match letter {
                b'R' => 0..1,
                b'G' => 1..2,
                b'B' => 2..3,
                b'A' => 3..4,
                b'L' => 0..3,
                b'I' => 0..4,
                _ => 0..0,
            };
            let number = if (self.number, letter) == (Number::Srgb, b'A') {
                Number::Unorm
            } else {
                self.number
            };
            end += u32::from(bits);
            Channel { components, shift: end - u32::from(bits), bits: bits.into(), number }
        })
    }

    pub(crate) fn codec(&self) -> Codec {
        let channels: ArrayVec<_, 4> = self.each_channel().collect();
        let source = |component| channels.iter().rfind(|it| it.components.contains(&component));
        let sources = std::array::from_fn(|component| source(component).cloned());
        let is_unorm_bytes =
            *self == Self { channels: "RGBA", bits: [8; 4], number: Number::Unorm };
        Codec {
            bytes: self.bytes(),
            channels,
            sources,
            absent: [0, 0, 0, self.one()],
            is_unorm_bytes,
        }
    }

    /// The bytes of a pixel of this colour, converted as a kernel's write would be.
    pub fn pixel(&self, color: [u32; 4]) -> Vec<u8> {
        self.codec().encode(color).to_le_bytes()[..self.bytes() as usize].to_vec()
    }
}

impl Codec {
    #[inline(always)]
    fn gather(&self, value: impl Fn(&Channel) -> u32) -> Color {
        let mut color = self.absent;
        for (component, source) in color.iter_mut().zip(&self.sources) {
            if let Some(channel) = source {
                *component = value(channel);
            }
        }
        color
    }

    #[inline(always)]
    pub fn decode(&self, pixel: u128) -> Color {
        if self.is_unorm_bytes {
            return (pixel as u32).to_le_bytes().map(|byte| (f32::from(byte) / 255.0).to_bits());
        }
        self.gather(
            #[inline(always)]
            |channel| channel.decode((pixel >> channel.shift) as u32 & channel.mask()),
        )
    }

    /// What a pixel outside the image reads as.
    pub fn border(&self, color: Color) -> Color {
        self.gather(|channel| color[channel.components.start])
    }

    #[inline]
    pub fn encode(&self, color: Color) -> u128 {
        if self.is_unorm_bytes {
            const BYTE: Channel =
                Channel { components: 0..1, shift: 0, bits: 8, number: Number::Unorm };
            return u32::from_le_bytes(color.map(|value| BYTE.encode(value) as u8)).into();
        }
        let bits = |channel: &Channel| {
            u128::from(channel.encode(color[channel.components.start]) & channel.mask())
                << channel.shift
        };
        self.channels.iter().map(bits).sum()
    }

    /// The bytes of a pixel that a component comes from or goes to.
    pub fn bytes_of(&self, component: usize) -> Option<Range<u32>> {
        let channel = self.sources[component].as_ref()?;
        Some(channel.shift / 8..(channel.shift + channel.bits).div_ceil(8))
    }
}

impl Channel {
    fn mask(&self) -> u32 {
        u32::MAX >> (32 - self.bits)
    }

    #[inline(always)]
    fn decode(&self, bits: u32) -> u32 {
        let signed = (bits << (32 - self.bits)).cast_signed() >> (32 - self.bits);
        let fraction = || (f64::from(bits) / f64::from(self.mask())) as f32;
        match self.number {
            Number::Uint => bits,
            Number::Sint => signed.cast_unsigned(),
            Number::Float if self.bits == 32 => bits,
            Number::Float => {
                f16::from_bits((bits << self.dropped_bits()) as u16).to_f32().to_bits()
            }
            Number::Unorm => fraction().to_bits(),
            Number::Srgb => from_srgb(fraction()).to_bits(),
            Number::Snorm => {
                ((f64::from(signed) / f64::from(self.mask() >> 1)) as f32).max(-1.0).to_bits()
            }
        }
    }

    /// Values saturate, and a NaN is 0 in a format that has none.
    #[inline(always)]
    fn encode(&self, value: u32) -> u32 {
        let (float, most) = (f32::from_bits(value), self.mask() >> 1);
        let scaled = |float: f32, least, by: u32| {
            nearest_integer(f64::from(float.clamp(least, 1.0)) * f64::from(by))
        };
        match self.number {
            Number::Uint => value.min(self.mask()),
            Number::Sint => {
                value.cast_signed().clamp(!most.cast_signed(), most.cast_signed()).cast_unsigned()
            }
            Number::Float if self.bits == 32 => value,
            Number::Float if self.bits < 16 && float.is_sign_negative() && !float.is_nan() => 0,
            Number::Float => u32::from(f16::from_f32(float).to_bits()) >> self.dropped_bits(),
            Number::Unorm => scaled(float, 0.0, self.mask()),
            Number::Srgb => scaled(to_srgb(float), 0.0, self.mask()),
            Number::Snorm => scaled(float, -1.0, most),
        }
    }

    /// Those of a half's fraction that a smaller float lacks.
    fn dropped_bits(&self) -> u32 {
        15_u32.saturating_sub(self.bits)
    }
}

/// Ties go to even, and a NaN gives 0. Without SSE4, `round_ties_even` is a call.
fn nearest_integer(number: f64) -> u32 {
    const UNITS_IN_LAST_PLACE: f64 = (3_u64 << 51) as f64;
    if number.is_nan() { 0 } else { (number + UNITS_IN_LAST_PLACE).to_bits() as u32 }
}

fn from_srgb(encoded: f32) -> f32 {
    if encoded <= 0.04045 { encoded / 12.92 } else { ((encoded + 0.055) / 1.055).powf(2.4) }
}

fn to_srgb(linear: f32) -> f32 {
    if linear <= 0.003_130_8 { linear * 12.92 } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn floats(values: [f32; 4]) -> Color {
        values.map(f32::to_bits)
    }

    #[test]
    fn every_small_channel_comes_back_as_it_was() {
        use Number::*;
        for (number, bits) in [Unorm, Snorm, Uint, Sint]
            .into_iter()
            .flat_map(|it| [(it, 8), (it, 16)])
            .chain([(Srgb, 8)])
        {
            let format = PixelFormat { channels: "R", bits: [bits; 4], number }.codec();
            // The least of those is a second -1.
            let pixels =
                (0..1 << bits).filter(|&pixel| number != Snorm || pixel != 1 << (bits - 1));
            pixels.for_each(|pixel| {
                assert_eq!(format.encode(format.decode(pixel)), pixel, "{number:?}")
            });
        }
    }

    #[test]
    fn the_commonest_format_reads_as_its_channels_do_alone() {
        let codec =
            |channels| PixelFormat { channels, bits: [8; 4], number: Number::Unorm }.codec();
        for bytes in (0..=u8::MAX).map(|byte| [byte, !byte, byte / 2, 7]) {
            let alone = bytes.map(|byte| codec("R").decode(byte.into())[0]);
            assert_eq!(codec("RGBA").decode(u32::from_le_bytes(bytes).into()), alone);
        }
    }

    #[test]
    fn channels_are_ordered_filled_in_and_saturated() {
        let format = |channels, number| PixelFormat { channels, bits: [8; 4], number };
        assert_eq!(
            format("BGRA", Number::Unorm).pixel(floats([2.0, 0.5, f32::NAN, -1.0])),
            [0, 128, 255, 0]
        );
        assert_eq!(format("RG", Number::Sint).pixel([-300_i32 as u32, 300, 0, 0]), [0x80, 0x7F]);
        assert_eq!(format("L", Number::Unorm).codec().decode(51), floats([0.2, 0.2, 0.2, 1.0]));
        assert_eq!(format("RG", Number::Uint).codec().border([0; 4]), [0, 0, 0, 1]);
        assert_eq!(format("I", Number::Unorm).codec().border([0; 4]), [0; 4]);
    }
}
