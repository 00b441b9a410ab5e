//! Pixels, as OpenCL's specification converts, addresses and filters them.

use std::ops::Range;

use arrayvec::ArrayVec;

use super::{Trap, float};
use crate::{ImageKind, ImageProperty, Rounding, Sampler, Scalar};

/// Red, green, blue and alpha: the bits of floats or of integers.
pub type Colour = [u64; 4];

/// How the bytes of a buffer are pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Picture {
    /// The extent along each coordinate, and 1 past the last.
    pub size: [u32; 3],
    /// The bytes of one step along the second and the third.
    pub pitches: [u64; 2],
    /// OpenCL's code for the order of its channels.
    pub order: u32,
    /// OpenCL's code for their type.
    pub channel_type: u32,
}

#[derive(Clone, Copy, PartialEq)]
enum Number {
    SignedFraction,
    Fraction,
    Signed,
    Unsigned,
    Float,
}

/// A picture whose codes are known.
#[derive(Clone, Copy)]
pub struct Image {
    kind: ImageKind,
    picture: Picture,
    /// For each channel, a bit for each component that it gives. It stores the lowest.
    channels: &'static [u8],
    is_srgb: bool,
    number: Number,
    /// An integer as wide as a channel.
    width: Scalar,
}

impl Image {
    /// `None` unless the codes are known, and `bytes` hold it.
    pub fn new(kind: ImageKind, picture: Picture, bytes: usize) -> Option<Self> {
        let channels: &[u8] = match picture.order {
            0x10B0 => &[1],
            0x10B1 => &[8],
            0x10B2 => &[1, 2],
            0x10B3 => &[1, 8],
            0x10B5 | 0x10C1 => &[1, 2, 4, 8],
            0x10B6 | 0x10C2 => &[4, 2, 1, 8],
            0x10B7 => &[8, 1, 2, 4],
            0x10B8 => &[15],
            0x10B9 => &[7],
            _ => return None,
        };
        let (number, narrowest) = match picture.channel_type {
            0x10D0..=0x10D1 => (Number::SignedFraction, 0x10D0),
            0x10D2..=0x10D3 => (Number::Fraction, 0x10D2),
            0x10D7..=0x10D9 => (Number::Signed, 0x10D7),
            0x10DA..=0x10DC => (Number::Unsigned, 0x10DA),
            0x10DD..=0x10DE => (Number::Float, 0x10DC),
            _ => return None,
        };
        let width = Scalar::INTEGERS[(picture.channel_type - narrowest) as usize];
        let image =
            Self { kind, picture, channels, is_srgb: picture.order > 0x10C0, number, width };
        let last = image.bytes_at(picture.size.map(|extent| i64::from(extent) - 1))?;
        (last.end <= bytes).then_some(image)
    }

    /// The type of its colours' components.
    pub fn component(&self) -> Scalar {
        if matches!(self.number, Number::Signed | Number::Unsigned) {
            Scalar::I32
        } else {
            Scalar::F32
        }
    }

    /// Whether OpenCL only bounds what its pixels are converted to and from.
    pub fn is_approximate(&self) -> bool {
        self.is_srgb
    }

    /// What a query gives.
    pub fn property(&self, property: ImageProperty) -> u32 {
        let (dimensions, size) = (self.kind.dimensions(), self.picture.size);
        let extent = |axis| if axis < dimensions { size[axis] } else { 0 };
        match property {
            ImageProperty::Width => extent(0),
            ImageProperty::Height => extent(1),
            ImageProperty::Depth => extent(2),
            ImageProperty::ArraySize if self.kind.coordinates() > dimensions => size[dimensions],
            ImageProperty::ArraySize => 0,
            ImageProperty::ChannelOrder => self.picture.order,
            ImageProperty::ChannelType => self.picture.channel_type,
        }
    }

    /// Where a pixel lies, if it is inside.
    pub fn bytes_at(&self, position: [i64; 3]) -> Option<Range<usize>> {
        let pixel = self.channels.len() as u64 * u64::from(self.width.bytes());
        let (pitches, mut start) =
            ([pixel, self.picture.pitches[0], self.picture.pitches[1]], 0_u64);
        for axis in 0..3 {
            let index = u64::try_from(position[axis])
                .ok()
                .filter(|&it| it < self.picture.size[axis].into())?;
            start = start.checked_add(index.checked_mul(pitches[axis])?)?;
        }
        Some(start as usize..start.checked_add(pixel)? as usize)
    }

    /// What no channel gives is 0, or for alpha 1.
    fn colour(&self, channel: impl Fn(usize, bool) -> u64) -> Colour {
        let one = if self.component() == Scalar::I32 { 1 } else { bits(1.0) };
        std::array::from_fn(|component| {
            match self.channels.iter().position(|given| given >> component & 1 != 0) {
                Some(position) => channel(position, component == 3),
                None => u64::from(component == 3) * one,
            }
        })
    }

    /// The colour in the bytes of a pixel.
    pub fn read(&self, pixel: &[u8]) -> Colour {
        let width = self.width;
        self.colour(|position, is_alpha| {
            let bytes = &pixel[position * width.bytes() as usize..][..width.bytes() as usize];
            let stored = bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
            let fraction = stored as f32 / width.mask() as f32;
            match self.number {
                Number::Fraction if self.is_srgb && !is_alpha => bits(match fraction <= 0.04045 {
                    true => fraction / 12.92,
                    false => libm::powf((fraction + 0.055) / 1.055, 2.4),
                }),
                Number::Fraction => bits(fraction),
                Number::SignedFraction => {
                    bits((width.signed(stored) as f32 / (width.sign_bit() - 1) as f32).max(-1.0))
                }
                Number::Signed => width.signed(stored).cast_unsigned() & Scalar::I32.mask(),
                Number::Float if width == Scalar::I16 => {
                    bits(float::widen(Scalar::F16, stored) as f32)
                }
                Number::Unsigned | Number::Float => stored,
            }
        })
    }

    /// Every conversion saturates, and rounds to nearest even.
    pub fn write(&self, pixel: &mut [u8], colour: Colour) {
        let width = self.width;
        for (bytes, given) in pixel.chunks_mut(width.bytes() as usize).zip(self.channels) {
            let component = given.trailing_zeros() as usize;
            let (value, most) = (colour[component], (width.sign_bit() - 1).cast_signed());
            let real = f32::from_bits(value as u32);
            let scaled = |x: f32, by: u64| (f64::from(x) * by as f64).round_ties_even() as i64;
            let stored = match self.number {
                Number::Fraction if self.is_srgb && component < 3 => {
                    let curved = match real <= 0.003_130_8 {
                        true => real * 12.92,
                        false => 1.055 * libm::powf(real, 1.0 / 2.4) - 0.055,
                    };
                    scaled(curved.clamp(0.0, 1.0), width.mask())
                }
                Number::Fraction => scaled(real.clamp(0.0, 1.0), width.mask()),
                Number::SignedFraction => scaled(real.clamp(-1.0, 1.0), most.cast_unsigned()),
                Number::Signed => Scalar::I32.signed(value).clamp(!most, most),
                Number::Float if width == Scalar::I16 => {
                    float::narrow(Scalar::F16, real.into(), Rounding::NearestEven).cast_signed()
                }
                Number::Unsigned | Number::Float => value.min(width.mask()).cast_signed(),
            };
            bytes.copy_from_slice(&stored.to_le_bytes()[..width.bytes() as usize]);
        }
    }

    /// Whether a sampler mixes its pixels.
    pub fn is_filtered(&self, sampler: u8) -> bool {
        sampler & Sampler::LINEAR != 0 && self.component() == Scalar::F32
    }

    /// A sampler takes a denormal for a zero, as OpenCL allows.
    /// `read` gives the colour in a range of the buffer's bytes.
    ///
    /// # Errors
    /// If the sampler says nothing of these coordinates.
    pub fn sample(
        &self,
        mut read: impl FnMut(Range<usize>) -> Colour,
        sampler: u8,
        coordinates: [f32; 3],
    ) -> Result<Colour, Trap> {
        let (dimensions, size) = (self.kind.dimensions(), self.picture.size.map(i64::from));
        let mut first = [0; 3];
        if self.kind.coordinates() > dimensions {
            let layer = coordinates[dimensions].round_ties_even() as i64;
            first[dimensions] = layer.clamp(0, size[dimensions] - 1);
        }
        let mut taps = ArrayVec::<_, 8>::from_iter([(first, 1.0_f32)]);
        for axis in 0..dimensions {
            let ([low, high], share) =
                neighbours(sampler, self.is_filtered(sampler), coordinates[axis], size[axis])?;
            let moved = |(mut position, weight): ([i64; 3], f32), index, share: f32| {
                position[axis] = index;
                (position, weight * share)
            };
            let lower = taps.iter().map(|&tap| moved(tap, low, 1.0 - share));
            let higher = taps.iter().filter(|_| share > 0.0).map(|&tap| moved(tap, high, share));
            taps = lower.chain(higher).collect();
        }
        let is_float = self.component() == Scalar::F32;
        let flushed = |x: u64| if is_float && x & 0x7F80_0000 == 0 { x & 0x8000_0000 } else { x };
        let mut colour = |position| match self.bytes_at(position) {
            Some(pixel) => read(pixel).map(flushed),
            None => self.colour(|_, _| 0),
        };
        if let [(only, _)] = taps[..] {
            return Ok(colour(only));
        }
        let taps: ArrayVec<_, 8> = taps.iter().map(|&(at, weight)| (colour(at), weight)).collect();
        Ok(std::array::from_fn(|component| {
            let share = |(colour, weight): &(Colour, f32)| {
                weight * f32::from_bits(colour[component] as u32)
            };
            bits(taps.iter().map(share).sum())
        }))
    }
}

fn bits(x: f32) -> u64 {
    x.to_bits().into()
}

/// The indices on either side of a coordinate, and the share of the higher.
fn neighbours(sampler: u8, is_filtered: bool, x: f32, size: i64) -> Result<([i64; 2], f32), Trap> {
    const NOTHING: u8 = 0;
    const EDGE: u8 = 2;
    const REPEAT: u8 = 6;
    const MIRROR: u8 = 8;
    let addressing = sampler & Sampler::ADDRESSING;
    let pixels = match (sampler & Sampler::NORMALIZED != 0, addressing) {
        (true, REPEAT) => (x - x.floor()) * size as f32,
        (true, MIRROR) => (x - 2.0 * (0.5 * x).round_ties_even()).abs() * size as f32,
        (true, _) => x * size as f32,
        (false, REPEAT | MIRROR) => f32::NAN,
        (false, _) => x,
    };
    let is_inside = (0.0..size as f32).contains(&pixels);
    if pixels.is_nan() || x.is_infinite() || addressing == NOTHING && !is_inside {
        return Err(Trap::OutOfBounds);
    }
    let pixels = if is_filtered { pixels - 0.5 } else { pixels };
    let low = (pixels.floor() as i64).clamp(-2 * size, 2 * size);
    let indices = [low, low + 1].map(|index| match addressing {
        EDGE | MIRROR => index.clamp(0, size - 1),
        REPEAT => index.rem_euclid(size),
        _ => index,
    });
    Ok((indices, if is_filtered && pixels.is_finite() { pixels - pixels.floor() } else { 0.0 }))
}
