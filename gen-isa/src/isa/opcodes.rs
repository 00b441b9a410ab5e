//! The shape of a generation's table of opcodes: their codes, and what each takes.

use crate::{Opcode, Type};

/// A set of types.
#[derive(Clone, Copy)]
pub(crate) struct Types(u32);

impl Types {
    pub const NONE: Self = Self(0);
    pub const ANY: Self = Self(u32::MAX);
    pub const DWORDS: Self = Self::of(&[Type::D, Type::Ud]);
    pub const UP_TO_DWORDS: Self =
        Self::of(&[Type::B, Type::Ub, Type::W, Type::Uw, Type::V, Type::Uv]).and(Self::DWORDS);
    pub const QWORDS: Self = Self::of(&[Type::Q, Type::Uq]);
    pub const INTEGERS: Self = Self::UP_TO_DWORDS.and(Self::QWORDS);
    pub const BYTES_AND_HALF: Self = Self::of(&[Type::B, Type::Ub, Type::Hf]);
    pub const SINGLE: Self = Self::of(&[Type::F, Type::Vf]);
    pub const HALF: Self = Self::one(Type::Hf);
    pub const DOUBLE: Self = Self::one(Type::Df);
    pub const UP_TO_SINGLE: Self = Self::SINGLE.and(Self::HALF);
    pub const FLOATS: Self = Self::UP_TO_SINGLE.and(Self::DOUBLE);
    pub const BFLOAT: Self = Self::one(Type::Bf);
    pub const WORDS: Self = Self::of(&[Type::W, Type::Uw]);
    pub const WIDE: Self = Self::QWORDS.and(Self::DOUBLE);

    pub const fn of(types: &[Type]) -> Self {
        match types {
            [] => Self::NONE,
            [first, rest @ ..] => Self::one(*first).and(Self::of(rest)),
        }
    }

    pub const fn one(ty: Type) -> Self {
        Self(1 << ty as u32)
    }

    pub const fn and(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub const fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn is_within(self, other: Self) -> bool {
        self.0 & !other.0 == 0
    }
}

/// What an instruction with some opcode may have.
#[derive(Clone, Copy)]
pub(crate) struct Takes {
    pub sources: Types,
    pub destination: Types,
    pub predicate: bool,
    pub condition: bool,
    pub saturation: bool,
    pub negation: bool,
    pub abs: bool,
}

impl Takes {
    pub const ARITHMETIC: Self = Self {
        sources: Types::ANY,
        destination: Types::ANY,
        predicate: true,
        condition: true,
        saturation: true,
        negation: true,
        abs: true,
    };
    pub const COMPARISON: Self = Self { saturation: false, ..Self::ARITHMETIC };
    pub const LOGIC: Self = Self { abs: false, ..Self::COMPARISON };
    pub const CONTROL: Self = Self { condition: false, ..Self::COMPARISON };
    pub const BITS: Self = Self { negation: false, abs: false, ..Self::CONTROL };
    pub const CARRY: Self = Self { negation: false, abs: false, ..Self::ARITHMETIC };

    pub const fn types(self, sources: Types, destination: Types) -> Self {
        Self { sources, destination, ..self }
    }

    pub const fn only(self, types: Types) -> Self {
        self.types(types, types)
    }
}

pub(crate) struct Opcodes {
    by_code: [Option<Opcode>; 128],
    by_opcode: [Option<(u8, Takes)>; Opcode::ALL.len()],
}

impl Opcodes {
    /// Each row has some opcodes with their codes, and what they take.
    pub const fn new(rows: &[(&[(Opcode, u8)], Takes)]) -> Self {
        Self { by_code: [None; _], by_opcode: [None; _] }.with(rows)
    }

    /// The table less some opcodes.
    pub const fn without(mut self, mut opcodes: &[Opcode]) -> Self {
        while let &[opcode, ref later @ ..] = opcodes {
            let Some((code, _)) = self.by_opcode[opcode as usize].take() else { panic!() };
            self.by_code[code as usize] = None;
            opcodes = later;
        }
        self
    }

    /// The table with more rows.
    pub const fn with(self, mut rows: &[(&[(Opcode, u8)], Takes)]) -> Self {
        let mut table = self;
        while let &[(mut opcodes, takes), ref later_rows @ ..] = rows {
            while let &[(opcode, code), ref later @ ..] = opcodes {
                assert!(table.by_code[code as usize].replace(opcode).is_none());
                assert!(table.by_opcode[opcode as usize].replace((code, takes)).is_none());
                opcodes = later;
            }
            rows = later_rows;
        }
        table
    }

    #[inline]
    pub fn opcode(&self, code: u32) -> Option<Opcode> {
        *self.by_code.get(code as usize)?
    }

    /// `None` if the generation lacks the opcode.
    #[inline]
    pub fn code(&self, opcode: Opcode) -> Option<u32> {
        self.by_opcode[opcode as usize].map(|(code, _)| code.into())
    }

    /// `None` if the generation lacks the opcode.
    #[inline]
    pub fn takes(&self, opcode: Opcode) -> Option<&Takes> {
        self.by_opcode[opcode as usize].as_ref().map(|(_, takes)| takes)
    }
}
