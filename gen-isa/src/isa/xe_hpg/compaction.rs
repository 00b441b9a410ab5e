//! Xe-HPG's 8-byte forms, which have other regions than Xe-LP's, and room for `dpas`.

use crate::isa::encoding::{CompactForm, CompactForms, Indexed, span};
use crate::isa::xe_lp::compaction as before;

pub(super) const FORMS: CompactForms = CompactForms {
    ternary: TERNARY,
    dpas: TERNARY,
    common: CompactForm {
        indexed: &[before::TYPES, before::CONTROL, REGION_0],
        ..before::FORMS.common
    },
    registers: CompactForm {
        indexed: &[before::SUBREGISTERS, REGION_1],
        ..before::FORMS.registers
    },
    ..before::FORMS
};

const TERNARY: CompactForm = CompactForm {
    indexed: &[TERNARY_CONTROL, TERNARY_SOURCES, before::TERNARY_SUBREGISTERS],
    ..before::FORMS.ternary
};

const REGION_0: Indexed = Indexed {
    values: &[
        0x100, 0x0, 0x102, 0x101, 0x2, 0x200, 0x240, 0x340, 0x300, 0x103, 0x1, 0xf10, 0x460, 0x140,
        0x448, 0x202,
    ],
    ..before::REGION_0
};

const REGION_1: Indexed = Indexed {
    values: &[
        0x40, 0x0, 0x840, 0x800, 0x440, 0x8d0, 0x80, 0xd0, 0xc0, 0xc40, 0x400, 0xc00, 0x118, 0x880,
        0x809, 0x844,
    ],
    ..before::REGION_1
};

const TERNARY_CONTROL: Indexed = Indexed {
    index: &[span(28, 24)],
    pieces: &[
        span(95, 92),
        span(90, 88),
        span(82, 80),
        span(50, 48),
        span(42, 36),
        span(34, 31),
        span(28, 16),
    ],
    values: &[
        0x94540004,
        0x94540003,
        0x90540003,
        0x94542003,
        0x90542003,
        0x90540013,
        0x94540013,
        0x90542013,
        0x94542013,
        0x94542004,
        0x90540004,
        0x94550004,
        0x94540024,
        0x90542004,
        0x94542000,
        0x94550003,
        0x90542023,
        0x90542033,
        0x94542023,
        0x94542033,
        0x90540033,
        0x90540023,
        0x27cc0003,
        0x7cc4003,
        0x127cc4003,
        0x107cc4003,
        0x127cc0003,
        0x7cc0003,
        0x27cc4003,
        0x107cc0003,
        0x16f544003,
        0x16f540003,
    ],
};

const TERNARY_SOURCES: Indexed = Indexed {
    values: &[
        0x120300, 0x120201, 0x160301, 0x120301, 0x160101, 0x160309, 0x140301, 0x160300, 0x100300,
        0x160b01, 0x162301, 0x160100, 0x100301, 0x122300, 0x122301, 0x120309, 0x120101, 0x120308,
        0x120100, 0x162300, 0x120b00, 0x140300, 0x120b01, 0x160b09, 0x122100, 0x120900, 0x122900,
        0x121100, 0x121900, 0x120500, 0x121500, 0x122500,
    ],
    ..before::TERNARY_SOURCES
};
