//! From float coordinates to the pixels that they mix, by the formulas of OpenCL's specification.

use arrayvec::ArrayVec;
use gen_isa::Filter;

use super::Image;

/// What a sampler does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SamplerState {
    /// Whether coordinates run from 0 to 1, and not over the pixels.
    pub is_normalized: bool,
    /// Between pixels.
    pub filter: Filter,
    /// Outside the image, for each coordinate.
    pub wraps: [Wrap; 3],
    /// The colour of [`Wrap::Border`]: the bits of floats or of integers, as the image has.
    pub border: [u32; 4],
}

/// What lies outside an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wrap {
    /// The image again.
    Repeat,
    /// The image and its mirror image, in turn.
    Mirror,
    /// One mirror image, and then its edge.
    MirrorOnce,
    /// Its edge.
    Edge,
    /// The border colour.
    Border,
    /// The same, but the kernel has promised not to go there.
    Forbidden,
}

/// A pixel that takes part in a result. It may be outside the image.
#[derive(Clone, Copy)]
pub(crate) struct Tap {
    pub position: [i32; 3],
    pub weight: f32,
}

impl SamplerState {
    /// The size of one in a table.
    pub const BYTES: u32 = 16;

    /// The pixels that have any weight. `shift` is in whole pixels.
    #[inline(always)]
    pub(crate) fn taps(
        &self,
        image: &Image,
        coordinates: [f32; 3],
        shift: [i32; 3],
    ) -> ArrayVec<Tap, 8> {
        let (dimensions, mut first) =
            (image.kind.dimensions(), Tap { position: [0; 3], weight: 1.0 });
        if image.kind.is_array() {
            let last = image.size[dimensions].cast_signed() - 1;
            first.position[dimensions] =
                (coordinates[dimensions].round_ties_even() as i32).min(last).max(0);
        }
        let is_linear = self.filter == Filter::Linear && !image.format.is_integer();
        let mut taps = ArrayVec::from_iter([first]);
        for axis in 0..dimensions {
            let (wrap, size) = (self.wraps[axis], image.size[axis]);
            let mut position = coordinates[axis];
            if self.is_normalized {
                position = wrap.fold(position, shift[axis] != 0) * size as f32;
            }
            position -= if is_linear { 0.5 } else { 0.0 };
            let (whole, fraction) = split(position);
            let fraction = if is_linear { fraction } else { 0.0 };
            let index = |step: i32| wrap.index(whole.saturating_add(shift[axis] + step), size);
            for tap in 0..taps.len() {
                if fraction > 0.0 {
                    let mut next = Tap { weight: taps[tap].weight * fraction, ..taps[tap] };
                    next.position[axis] = index(1);
                    taps.push(next);
                }
                (taps[tap].position[axis], taps[tap].weight) =
                    (index(0), taps[tap].weight * (1.0 - fraction));
            }
        }
        taps
    }

    /// Whether a coordinate is where the kernel has promised not to go. A filter may reach half a pixel further.
    pub(crate) fn forbids(&self, image: &Image, coordinates: [f32; 3]) -> Option<[i32; 3]> {
        let nearest =
            Self { filter: Filter::Nearest, ..*self }.taps(image, coordinates, [0; 3])[0].position;
        let is_out = |axis: usize| {
            self.wraps[axis] == Wrap::Forbidden && nearest[axis].cast_unsigned() >= image.size[axis]
        };
        (0..image.kind.dimensions()).any(is_out).then_some(nearest)
    }
}

/// The floor of a position, saturated, and the rest. Without SSE4, `floor` is a call.
#[inline(always)]
fn split(position: f32) -> (i32, f32) {
    const ALL_WHOLE: f32 = (1 << 23) as f32;
    let truncated = position as i32;
    if position.abs() < ALL_WHOLE {
        let floor = truncated - i32::from(truncated as f32 > position);
        (floor, position - floor as f32)
    } else {
        (truncated, 0.0)
    }
}

impl Wrap {
    /// Brings a normalised coordinate near the image first, where a float is precise enough to name a pixel.
    /// A mirror would turn a shift around, so one that follows `keeps_direction`.
    fn fold(self, coordinate: f32, keeps_direction: bool) -> f32 {
        let within_two = || coordinate - 2.0 * (0.5 * coordinate).round_ties_even();
        match self {
            Self::Repeat => coordinate - coordinate.floor(),
            Self::Mirror if keeps_direction => within_two(),
            Self::Mirror => within_two().abs(),
            Self::MirrorOnce | Self::Edge | Self::Border | Self::Forbidden => coordinate,
        }
    }

    #[inline(always)]
    fn index(self, index: i32, size: u32) -> i32 {
        if index.cast_unsigned() < size { index } else { self.index_outside(index, size) }
    }

    fn index_outside(self, index: i32, size: u32) -> i32 {
        let (index, size) = (i64::from(index), i64::from(size.max(1)));
        let wrapped = match self {
            Self::Repeat => index.rem_euclid(size),
            Self::Mirror => index.rem_euclid(2 * size).min((!index).rem_euclid(2 * size)),
            Self::MirrorOnce => index.max(!index).min(size - 1),
            Self::Edge => index.clamp(0, size - 1),
            Self::Border | Self::Forbidden => index,
        };
        wrapped as i32
    }
}
