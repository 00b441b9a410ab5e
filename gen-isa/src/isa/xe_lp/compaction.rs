//! Xe-LP's 8-byte forms.

use crate::isa::bits::{Field, zeros};
use crate::isa::encoding::{CompactForm, CompactForms, Indexed, copied, span};
use crate::{Form, Opcode, Type};

pub(in crate::isa) const FORMS: CompactForms = CompactForms {
    exist_for: |opcode| has_form(opcode) && opcode != Opcode::Madm,
    ternary: CompactForm {
        copied: &[OPCODE, BREAKPOINT, ANNOTATION, DESTINATION, SOURCE_0, SOURCE_1, SOURCE_2],
        indexed: &[TERNARY_CONTROL, TERNARY_SOURCES, TERNARY_SUBREGISTERS],
    },
    dpas: CompactForm::EMPTY,
    common: CompactForm {
        copied: &[OPCODE, BREAKPOINT, ANNOTATION, DESTINATION, SOURCE_0],
        indexed: &[TYPES, CONTROL, REGION_0],
    },
    registers: CompactForm { copied: &[SOURCE_1], indexed: &[SUBREGISTERS, REGION_1] },
    immediates: [
        CompactForm {
            copied: &[],
            indexed: &[Indexed { pieces: &[zeros(10, ""), span(55, 51)], ..SUBREGISTERS }],
        },
        CompactForm {
            copied: &[],
            indexed: &[Indexed {
                pieces: &[zeros(5, ""), span(71, 67), span(55, 51)],
                ..SUBREGISTERS
            }],
        },
    ],
    short_immediate: [span(63, 52), Field::NONE],
    // Floats keep their high twelve bits, and 16-bit values fill both halves.
    lengthen: |ty, short| {
        let signed = ((short as i32) << 20 >> 20) as u32;
        match ty {
            Type::F => short << 20,
            Type::Hf => (short << 4) * 0x1_0001,
            Type::D => signed,
            Type::W => (signed & 0xFFFF) * 0x1_0001,
            Type::Uw => short * 0x1_0001,
            _ => short,
        }
    },
    shorten: |ty, bits| if matches!(ty, Type::F | Type::Hf) { bits >> 20 } else { bits },
};

pub(in crate::isa) const fn has_form(opcode: Opcode) -> bool {
    matches!(opcode.form(), Form::Unary | Form::Binary | Form::Ternary | Form::Dpas | Form::Sync)
}

pub(in crate::isa) const OPCODE: (Field, Field) = copied(7, 0, 0);
pub(in crate::isa) const BREAKPOINT: (Field, Field) = copied(1, 7, 30);
const ANNOTATION: (Field, Field) = copied(8, 8, 8);
const DESTINATION: (Field, Field) = copied(8, 16, 56);
pub(in crate::isa) const SOURCE_0: (Field, Field) = copied(8, 40, 72);
pub(in crate::isa) const SOURCE_1: (Field, Field) = copied(8, 56, 104);
pub(in crate::isa) const SOURCE_2: (Field, Field) = copied(8, 48, 120);

pub(in crate::isa) const CONTROL: Indexed = Indexed {
    index: &[span(28, 24)],
    pieces: &[span(95, 92), span(34, 31), span(28, 16)],
    values: &[
        0x4, 0x3, 0x2000, 0x2004, 0x2003, 0x80004, 0x24, 0xa0004, 0x0, 0x10004, 0x13, 0x60004,
        0x20004, 0x22004, 0x40004, 0x104, 0xa0003, 0x184, 0x2001, 0x144, 0x1c4, 0x82004, 0x23,
        0x33, 0xa2004, 0x80003, 0x22000, 0x10003, 0xa0084, 0x20003, 0x8003, 0x2024,
    ],
};

pub(in crate::isa) const TYPES: Indexed = Indexed {
    index: &[span(34, 30)],
    pieces: &[span(98, 98), span(91, 88), span(66, 66), span(50, 46), span(43, 35)],
    values: &[
        0xd6954, 0x6954, 0x2b54, 0x56d54, 0xd4954, 0xd2954, 0x54d54, 0x800, 0xd0954, 0x2eccc,
        0xb68cc, 0x52d54, 0x96844, 0x50d54, 0x36ccc, 0x16c44, 0x7154, 0x2cccc, 0x822, 0x2844,
        0x26c2a, 0xec22, 0x97044, 0x694c, 0x8c8cc, 0x6854, 0x2ec4c, 0x2822, 0x6834, 0x6814, 0x68d4,
        0x2954,
    ],
};

pub(in crate::isa) const SUBREGISTERS: Indexed = Indexed {
    index: &[span(39, 35)],
    pieces: &[span(103, 99), span(71, 67), span(55, 51)],
    values: &[
        0x0, 0x4000, 0x1000, 0x3000, 0x80, 0x2000, 0x5000, 0x8, 0x100, 0x6000, 0x7000, 0x200, 0x4,
        0x300, 0x280, 0x180, 0x380, 0x1c, 0x10, 0xc, 0x18, 0x14, 0x2, 0x140, 0x40, 0x84, 0x5c,
        0x42, 0x18c, 0x20, 0x60, 0x6300,
    ],
};

pub(in crate::isa) const REGION_0: Indexed = Indexed {
    index: &[span(51, 48)],
    pieces: &[span(87, 80), span(65, 64), span(45, 44)],
    values: &[
        0x464, 0x0, 0x466, 0x465, 0x2, 0x200, 0x240, 0x340, 0x224, 0x300, 0x226, 0x344, 0x467,
        0x100, 0x1, 0xf10,
    ],
};

pub(in crate::isa) const REGION_1: Indexed = Indexed {
    index: &[span(55, 52)],
    pieces: &[span(121, 112), span(97, 96)],
    values: &[
        0x119, 0x0, 0x919, 0x800, 0x519, 0x8d0, 0x80, 0x89, 0x889, 0xd0, 0xd1, 0xc0, 0xd19, 0x400,
        0xc00, 0x8d1,
    ],
};

const TERNARY_CONTROL: Indexed = Indexed {
    index: &[span(28, 24)],
    pieces: &[
        span(95, 92),
        span(90, 88),
        span(82, 80),
        span(50, 50),
        span(48, 48),
        span(42, 36),
        span(34, 31),
        span(28, 16),
    ],
    values: &[
        0x4a540004, 0x4a540003, 0x48540003, 0x4a542003, 0x48542003, 0x48540013, 0x4a540013,
        0x48542013, 0x4a542013, 0x4a542004, 0x48540004, 0x4a550004, 0x4a540024, 0x48542004,
        0x4a542000, 0x4a550003, 0x48542033, 0x48542023, 0x4a542033, 0x4a542023, 0x48540023,
        0x48540033, 0x4a540023, 0x4a540033, 0x48550004, 0x4a552004, 0x4a542024, 0x4a442000,
        0x48540024, 0x4a550024, 0x4a542002, 0x48550003,
    ],
};

pub(in crate::isa) const TERNARY_SOURCES: Indexed = Indexed {
    index: &[span(34, 30)],
    pieces: &[
        span(114, 112),
        span(98, 96),
        span(91, 91),
        span(87, 83),
        span(66, 64),
        span(47, 43),
        span(35, 35),
    ],
    values: &[
        0x12c300, 0x12c242, 0x16c343, 0x12c343, 0x160143, 0x16c34b, 0x14c343, 0x10c300, 0x16c300,
        0x16cb43, 0x16e343, 0x160100, 0x10c343, 0x12e300, 0x12e343, 0x12c34b, 0x120143, 0x12c308,
        0x120100, 0x16e300, 0x12cb00, 0x14c300, 0x12cb43, 0x16cb4b, 0x14c34b, 0x16e34b, 0x162143,
        0x160943, 0x16c308, 0x16cb00, 0x120943, 0x14cb43,
    ],
};

pub(in crate::isa) const TERNARY_SUBREGISTERS: Indexed = Indexed {
    index: &[span(39, 35)],
    pieces: &[span(119, 115), span(103, 99), span(71, 67), span(55, 51)],
    values: &[
        0x0, 0x20000, 0x180, 0xa0000, 0x80380, 0x60000, 0x40000, 0x2000, 0x1000, 0xc0000, 0x80000,
        0xe0000, 0x6000, 0x80, 0x4000, 0x3000, 0x5000, 0x7000, 0x100, 0x200, 0x300, 0x280, 0x380,
        0xc0380, 0x20100, 0x20180, 0x40180, 0x80300, 0x80280, 0x60080, 0xa0380, 0x40080,
    ],
};
