//! The codes of `SURFACE_FORMAT` that are plain arrays of channels. Others are compressed, planar or for video.

use gen_sim::Number::{self, Float, Sint, Snorm, Srgb, Uint, Unorm};
use gen_sim::PixelFormat;

/// Channels, their widths, and the code that they have with each kind of number.
type Family = (&'static str, [u8; 4], &'static [(Number, u32)]);

const FAMILIES: &[Family] = &[
    ("RGBA", [32; 4], &[(Float, 0), (Sint, 1), (Uint, 2)]),
    ("RGBX", [32; 4], &[(Float, 6)]),
    ("RGB", [32; 4], &[(Float, 64), (Sint, 65), (Uint, 66)]),
    ("RGBA", [16; 4], &[(Unorm, 128), (Snorm, 129), (Sint, 130), (Uint, 131), (Float, 132)]),
    ("RG", [32; 4], &[(Float, 133), (Sint, 134), (Uint, 135)]),
    ("RX", [32; 4], &[(Float, 136)]),
    ("RGBX", [16; 4], &[(Unorm, 142), (Float, 143)]),
    ("BGRA", [8; 4], &[(Unorm, 192), (Srgb, 193)]),
    ("RGBA", [10, 10, 10, 2], &[(Unorm, 194), (Uint, 196)]),
    ("RGBA", [8; 4], &[(Unorm, 199), (Srgb, 200), (Snorm, 201), (Sint, 202), (Uint, 203)]),
    ("RG", [16; 4], &[(Unorm, 204), (Snorm, 205), (Sint, 206), (Uint, 207), (Float, 208)]),
    ("BGRA", [10, 10, 10, 2], &[(Unorm, 209)]),
    ("RGB", [11, 11, 10, 0], &[(Float, 211)]),
    ("R", [32; 4], &[(Sint, 214), (Uint, 215), (Float, 216)]),
    ("RX", [24, 8, 0, 0], &[(Unorm, 217)]),
    ("I", [32; 4], &[(Float, 227)]),
    ("L", [32; 4], &[(Float, 228)]),
    ("A", [32; 4], &[(Float, 229)]),
    ("BGRX", [8; 4], &[(Unorm, 233), (Srgb, 234)]),
    ("RGBX", [8; 4], &[(Unorm, 235), (Srgb, 236)]),
    ("BGR", [5, 6, 5, 0], &[(Unorm, 256)]),
    ("BGRA", [5, 5, 5, 1], &[(Unorm, 258)]),
    ("BGRA", [4; 4], &[(Unorm, 260)]),
    ("RG", [8; 4], &[(Unorm, 262), (Snorm, 263), (Sint, 264), (Uint, 265)]),
    ("R", [16; 4], &[(Unorm, 266), (Snorm, 267), (Sint, 268), (Uint, 269), (Float, 270)]),
    ("I", [16; 4], &[(Unorm, 273), (Float, 277)]),
    ("L", [16; 4], &[(Unorm, 274), (Float, 278)]),
    ("A", [16; 4], &[(Unorm, 275), (Float, 279)]),
    ("R", [8; 4], &[(Unorm, 320), (Snorm, 321), (Sint, 322), (Uint, 323)]),
    ("A", [8; 4], &[(Unorm, 324)]),
    ("I", [8; 4], &[(Unorm, 325)]),
    ("L", [8; 4], &[(Unorm, 326)]),
];

/// Bytes, with no pixels.
pub(super) const RAW: u32 = 0x1FF;

pub(super) fn format(code: u32) -> Option<PixelFormat> {
    FAMILIES.iter().find_map(|&(channels, bits, numbers)| {
        numbers.iter().find(|it| it.1 == code).map(|&(number, _)| PixelFormat {
            channels,
            bits,
            number,
        })
    })
}
