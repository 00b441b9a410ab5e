//! The simulator's images and samplers, as the IR has them.

use gen_isa::{AddressingMode, Filter, ImageShape};
use genlab_ir::Sampler;
use genlab_ir::interpret::Picture;

/// How the interpreter finds the pixels of an image.
pub fn picture_of(shape: &ImageShape) -> Picture {
    let (order, channel_type) = shape.format.parts();
    let (order, channel_type) = (order as u32, channel_type as u32);
    Picture { size: shape.size, pitches: shape.pitches, order, channel_type }
}

/// The `CLK_` bits of a sampler.
pub fn sampler_bits(sampler: gen_isa::Sampler) -> u8 {
    let addressing = (sampler.addressing as u32 - AddressingMode::None as u32) as u8;
    let filter = if sampler.filter == Filter::Linear { Sampler::LINEAR } else { Sampler::NEAREST };
    u8::from(sampler.is_normalized) | addressing << 1 | filter
}
