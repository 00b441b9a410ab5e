//! `SAMPLER_STATE`.

use gen_isa::Filter;
use gen_sim::{SamplerState, Wrap};

use super::Fields;

/// `border` reads the colour at an offset among the dynamic state. The error names what is not supported.
pub(crate) fn sampler_state(
    dwords: [u32; 4],
    border: impl FnOnce(u32) -> Option<[u32; 4]>,
) -> Result<SamplerState, &'static str> {
    let fields = Fields(&dwords);
    // With no derivatives, an anisotropic filter is a linear one.
    let [minifying, filter] = [14..=16, 17..=19]
        .map(|bits| if fields.bits(0, bits) == 0 { Filter::Nearest } else { Filter::Linear });
    if minifying != filter && fields.bits(1, 8..=19) > 0 {
        return Err("a sampler with another filter for minifying");
    }
    if fields.flag(3, 9) && fields.bits(3, 22..=23) > 1 || fields.flag(1, 7) {
        return Err("a sampler that takes a minimum or a maximum, or has a chroma key");
    }
    let wrap = |bits| match fields.bits(3, bits) {
        0 => Ok(Wrap::Repeat),
        1 => Ok(Wrap::Mirror),
        2 => Ok(Wrap::Edge),
        4 => Ok(Wrap::Border),
        5 => Ok(Wrap::MirrorOnce),
        _ => Err("a sampler for cubes, or with half a border"),
    };
    let wraps = [wrap(6..=8)?, wrap(3..=5)?, wrap(0..=2)?];
    let border = match wraps.contains(&Wrap::Border) {
        true => border(fields.offset(2, 6..=23)).ok_or("a border colour that is not in memory")?,
        false => [0; 4],
    };
    Ok(SamplerState { is_normalized: !fields.flag(3, 10), filter, wraps, border })
}
