//! Xe2's 8-byte forms, whose indices make room for a longer annotation.

use crate::isa::bits::Field;
use crate::isa::encoding::{CompactForm, CompactForms, Indexed, copied, span};
use crate::isa::xe_lp::compaction::{
    self as before, BREAKPOINT, OPCODE, SOURCE_0, SOURCE_1, SOURCE_2,
};

pub(super) const FORMS: CompactForms = CompactForms {
    exist_for: before::has_form,
    ternary: TERNARY,
    dpas: CompactForm { indexed: &[DPAS_CONTROL, DPAS_SOURCES, TERNARY_SUBREGISTERS], ..TERNARY },
    common: CompactForm {
        copied: &[OPCODE, BREAKPOINT, ANNOTATION, DESTINATION, SOURCE_0],
        indexed: &[TYPES, CONTROL, REGION_0, SUBREGISTERS],
    },
    registers: CompactForm { copied: &[SOURCE_1], indexed: &[REGION_1] },
    immediates: [CompactForm::EMPTY; 2],
    ..before::FORMS
};

const TERNARY: CompactForm = CompactForm {
    copied: &[OPCODE, BREAKPOINT, ANNOTATION, DESTINATION, SOURCE_0, SOURCE_1, SOURCE_2],
    indexed: &[TERNARY_CONTROL, TERNARY_SOURCES, TERNARY_SUBREGISTERS],
};

const ANNOTATION: (Field, Field) = copied(10, 8, 8);
const DESTINATION: (Field, Field) = copied(8, 32, 56);

const CONTROL: Indexed = Indexed {
    index: &[span(22, 18)],
    pieces: &[span(95, 92), span(34, 34), span(32, 31), span(28, 18)],
    values: &[
        0x4, 0x800, 0x84, 0x0, 0x804, 0x10004, 0x14004, 0x802, 0x5, 0x803, 0xc800, 0x2004, 0x4004,
        0x801, 0xc004, 0x4800, 0x14802, 0x10800, 0x10802, 0x14800, 0x8004, 0x124, 0x14803, 0x11c,
        0x10803, 0x10c, 0x114, 0x134, 0x13c, 0x12c, 0x104, 0x14024,
    ],
};

const TYPES: Indexed = Indexed {
    index: &[span(31, 30), span(28, 26)],
    values: &[
        0xd6954, 0xd4954, 0x6954, 0x6844, 0x56d54, 0xd2954, 0xbe8ee, 0x800, 0x56954, 0x2a44,
        0x2eccc, 0xd0954, 0x54954, 0x54d54, 0x2b54, 0x68cc, 0x2ecee, 0x6866, 0x50954, 0xb68cc,
        0x52954, 0x7044, 0x36cce, 0x2cccc, 0xde976, 0x52d54, 0x96844, 0x2844, 0xec44, 0x2aac,
        0x50d54, 0x4844,
    ],
    ..before::TYPES
};

const SUBREGISTERS: Indexed = Indexed {
    index: &[span(51, 48)],
    pieces: &[span(87, 87), span(71, 67), span(55, 51), span(33, 33)],
    values: &[
        0x0, 0x80, 0x4, 0x400, 0x200, 0x8, 0x100, 0x500, 0x600, 0x180, 0x10, 0x680, 0x300, 0x700,
        0x580, 0x480,
    ],
};

const REGION_0: Indexed = Indexed {
    index: &[span(25, 23)],
    pieces: &[span(86, 80), span(65, 64), span(45, 44)],
    values: &[0x100, 0x0, 0x200, 0x102, 0x300, 0x101, 0x2, 0x240],
};

const REGION_1: Indexed = Indexed {
    index: &[span(55, 52)],
    pieces: &[span(121, 120), span(118, 112), span(103, 99), span(97, 96)],
    values: &[
        0x800, 0x0, 0x8800, 0x10, 0x8, 0x18, 0x50, 0x40, 0x20, 0x78, 0x38, 0x28, 0x58, 0x48, 0x70,
        0x30,
    ],
};

const TERNARY_CONTROL: Indexed = Indexed {
    index: &[span(21, 18)],
    pieces: &[
        span(95, 92),
        span(90, 88),
        span(82, 80),
        span(50, 48),
        span(42, 36),
        span(34, 34),
        span(32, 31),
        span(28, 18),
    ],
    values: &[
        0x128a8004, 0x120a8004, 0x128a8804, 0x120a8804, 0x1b8ec004, 0x1b8ec084, 0x1b0ec004,
        0x128a8005, 0x120a8005, 0x120aa004, 0x128aa004, 0x1b0ec084, 0x128a8800, 0x12888004,
        0x36998005, 0x1b0ec003,
    ],
};

const TERNARY_SOURCES: Indexed = Indexed {
    index: &[span(25, 22)],
    values: &[
        0x160301, 0x160201, 0x120300, 0x120201, 0x120301, 0x100300, 0x100301, 0x160b01, 0x140301,
        0x140201, 0x100201, 0x120100, 0x120101, 0x160a01, 0x122301, 0x122201,
    ],
    ..before::TERNARY_SOURCES
};

const TERNARY_SUBREGISTERS: Indexed = Indexed {
    index: &[span(31, 30), span(28, 26)],
    values: &[
        0x0, 0x20000, 0x80000, 0x10000, 0xe0000, 0x50000, 0xb0000, 0x400c0, 0x60000, 0xa0000,
        0xc0000, 0x40000, 0x70180, 0xa0240, 0xd0300, 0x70000, 0xf0000, 0x90000, 0x30000, 0x20080,
        0x10040, 0x300c0, 0xd0000, 0x40, 0x5800, 0x4000, 0x80, 0x300, 0x340, 0x6800, 0x200, 0x3c0,
    ],
    ..before::TERNARY_SUBREGISTERS
};

const DPAS_CONTROL: Indexed = Indexed {
    values: &[
        0xf99004, 0x4f99004, 0x20f99004, 0x24f99004, 0xf98004, 0x24f98004, 0x2dea9004, 0x2df69004,
        0x2deb5004, 0x2df75004, 0x2dea8004, 0x9ea9004, 0x9e69004, 0x9ea5004, 0x9e65004, 0x9ea8004,
    ],
    ..TERNARY_CONTROL
};

const DPAS_SOURCES: Indexed = Indexed {
    values: &[
        0x120100, 0x120500, 0x120900, 0x121100, 0x121500, 0x121900, 0x122100, 0x122500, 0x122900,
        0x120102, 0x120502, 0x121102, 0x121502, 0x122902, 0x12010e, 0x12150e,
    ],
    ..TERNARY_SOURCES
};
