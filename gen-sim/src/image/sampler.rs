//! From float coordinates to the pixels that they mix, by the formulas of OpenCL's specification.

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

/// The pixels that have any weight in a result: one or two along each axis.
#[derive(Clone, Copy)]
pub(crate) struct Taps {
    /// By axis, the index and the weight of the first and of the second.
    indices: [[i32; 2]; 3],
    weights: [[f32; 2]; 3],
    /// A bit for each axis that has a second.
    mixed: u32,
}

impl Taps {
    #[inline(always)]
    pub fn only(position: [i32; 3]) -> Self {
        Self { indices: position.map(|index| [index; 2]), weights: [[1.0; 2]; 3], mixed: 0 }
    }

    /// Where the pixel is, if there is just one.
    #[inline(always)]
    pub fn as_only(&self) -> Option<[i32; 3]> {
        (self.mixed == 0).then(|| self.corner(0).position)
    }

    #[inline(always)]
    pub fn iter(self) -> impl Iterator<Item = Tap> {
        let next = move |corner: &u32| {
            Some(corner.wrapping_sub(self.mixed) & self.mixed).filter(|&it| it != 0)
        };
        std::iter::successors(Some(0), next).map(move |corner| self.corner(corner))
    }

    /// It has a bit for each axis along which it is the second.
    #[inline(always)]
    fn corner(&self, corner: u32) -> Tap {
        let [x, y, z] = [corner & 1, corner >> 1 & 1, corner >> 2 & 1].map(|side| side as usize);
        let Self { indices, weights, .. } = self;
        let weight = weights[0][x] * weights[1][y] * weights[2][z];
        Tap { position: [indices[0][x], indices[1][y], indices[2][z]], weight }
    }
}

impl SamplerState {
    /// The size of one in a table.
    pub const BYTES: u32 = 16;

    /// `shift` is in whole pixels.
    #[inline(always)]
    pub(crate) fn taps(&self, image: &Image, coordinates: [f32; 3], shift: [i32; 3]) -> Taps {
        let (dimensions, mut taps) = (image.kind.dimensions(), Taps::only([0; 3]));
        if image.kind.is_array() {
            let last = image.size[dimensions].cast_signed() - 1;
            taps.indices[dimensions][0] =
                (coordinates[dimensions].round_ties_even() as i32).min(last).max(0);
        }
        let is_linear = self.filter == Filter::Linear && !image.format.is_integer();
        for axis in 0..dimensions {
            let (wrap, size) = (self.wraps[axis], image.size[axis]);
            let mut position = coordinates[axis];
            if self.is_normalized {
                position = wrap.fold(position, shift[axis] != 0) * size as f32;
            }
            position -= if is_linear { 0.5 } else { 0.0 };
            let (whole, fraction) = split(position);
            let index = |step: i32| wrap.index(whole.saturating_add(shift[axis] + step), size);
            taps.indices[axis][0] = index(0);
            if is_linear && fraction > 0.0 {
                (taps.indices[axis][1], taps.weights[axis]) =
                    (index(1), [1.0 - fraction, fraction]);
                taps.mixed |= 1 << axis;
            }
        }
        taps
    }

    /// Whether a coordinate is where the kernel has promised not to go. A filter may reach half a pixel further.
    pub(crate) fn forbids(&self, image: &Image, coordinates: [f32; 3]) -> Option<[i32; 3]> {
        let nearest = Self { filter: Filter::Nearest, ..*self }
            .taps(image, coordinates, [0; 3])
            .corner(0)
            .position;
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
