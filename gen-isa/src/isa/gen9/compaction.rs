//! Gen9's 8-byte forms.

use crate::isa::encoding::{CompactForm, CompactForms, Indexed, copied, span};

pub(super) const FORMS: CompactForms = CompactForms {
    exist_for: |_| true,
    ternary: CompactForm {
        copied: &[
            copied(7, 0, 0),
            copied(7, 12, 56),
            copied(1, 28, 64),
            copied(2, 30, 30),
            copied(1, 32, 85),
            copied(1, 33, 106),
            copied(3, 34, 73),
            copied(3, 37, 94),
            copied(3, 40, 115),
            copied(7, 43, 76),
            copied(7, 50, 97),
            copied(7, 57, 118),
        ],
        indexed: &[TERNARY_CONTROL, TERNARY_SOURCES],
    },
    dpas: CompactForm::EMPTY,
    common: CompactForm {
        copied: &[
            copied(7, 0, 0),
            copied(1, 7, 30),
            copied(1, 23, 28),
            copied(4, 24, 24),
            copied(8, 40, 53),
            copied(8, 48, 69),
        ],
        // The one that most often has no entry comes first.
        indexed: &[TYPES, CONTROL, REGION_0, SUBREGISTERS],
    },
    registers: CompactForm { copied: &[copied(8, 56, 101)], indexed: &[REGION_1] },
    immediates: [CompactForm::EMPTY; 2],
    short_immediate: [REGION_1.index[0], span(63, 56)],
    lengthen: |_, short| ((short as i32) << 19 >> 19) as u32,
    shorten: |_, bits| bits,
};

const CONTROL: Indexed = Indexed {
    index: &[span(12, 8)],
    pieces: &[span(33, 31), span(23, 12), span(10, 9), span(34, 34), span(8, 8)],
    values: &[
        0x2, 0x4000, 0x4001, 0x4002, 0x4003, 0x4004, 0x4005, 0x4007, 0x4008, 0x4009, 0x400d,
        0x6000, 0x6001, 0x6002, 0x6003, 0x6004, 0x6005, 0x6007, 0x6009, 0x600d, 0x6010, 0x6100,
        0x8000, 0x8002, 0x8004, 0x8100, 0x16000, 0x16010, 0x18000, 0x18100, 0x28000, 0x28100,
    ],
};

const TYPES: Indexed = Indexed {
    index: &[span(17, 13)],
    pieces: &[span(63, 61), span(94, 89), span(46, 35)],
    values: &[
        0x40001, 0x40040, 0x40041, 0x400c1, 0x4015d, 0x405dd, 0x40741, 0x40745, 0x4075d, 0x41041,
        0x43040, 0x43041, 0x45145, 0x47144, 0x47145, 0x5c75d, 0x5d71d, 0x5d75c, 0x5d75d, 0x5f75c,
        0x40c, 0x4005d, 0x40145, 0x41040, 0x45144, 0x47104, 0x49209, 0x5775d, 0x5f75d, 0x4f34c,
        0x49248, 0x4b248,
    ],
};

const SUBREGISTERS: Indexed = Indexed {
    index: &[span(22, 18)],
    pieces: &[span(100, 96), span(68, 64), span(52, 48)],
    values: &[
        0x0, 0x1, 0x8, 0xf, 0x10, 0x80, 0x100, 0x180, 0x200, 0x210, 0x280, 0x1000, 0x1001, 0x1081,
        0x1082, 0x1083, 0x1084, 0x1087, 0x1088, 0x108e, 0x108f, 0x1180, 0x11e8, 0x2000, 0x2180,
        0x3000, 0x3c87, 0x4000, 0x5000, 0x6000, 0x7000, 0x701c,
    ],
};

const REGIONS: &[u64] = &[
    0x0, 0x2, 0x10, 0x12, 0x18, 0x20, 0x28, 0x48, 0x50, 0x70, 0x78, 0x300, 0x302, 0x308, 0x310,
    0x312, 0x320, 0x328, 0x338, 0x340, 0x342, 0x348, 0x350, 0x360, 0x368, 0x370, 0x371, 0x378,
    0x468, 0x469, 0x46a, 0x588,
];
const REGION_0: Indexed =
    Indexed { index: &[span(34, 30)], pieces: &[span(88, 77)], values: REGIONS };
const REGION_1: Indexed =
    Indexed { index: &[span(39, 35)], pieces: &[span(120, 109)], values: REGIONS };

const TERNARY_CONTROL: Indexed = Indexed {
    index: &[span(9, 8)],
    pieces: &[span(36, 32), span(28, 8)],
    values: &[0x806001, 0x6001, 0x8001, 0x8021],
};

const TERNARY_SOURCES: Indexed = Indexed {
    index: &[span(11, 10)],
    pieces: &[
        span(126, 125),
        span(105, 104),
        span(84, 83),
        span(114, 107),
        span(93, 86),
        span(72, 65),
        span(55, 37),
    ],
    values: &[0x7272720f000, 0x7272720f002, 0x7272720f008, 0x7272720f020],
};
