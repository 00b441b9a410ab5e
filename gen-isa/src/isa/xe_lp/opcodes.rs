//! Xe-LP's opcodes. A row may list types that only a later generation has.

use crate::Opcode::*;
use crate::Type;
use crate::isa::opcodes::{Opcodes, Takes, Types};

pub(in crate::isa) const WORDS_AND_DWORDS: Types = Types::WORDS.and(Types::DWORDS);
/// All but the types that only conversions and `dpas` take.
const NUMBERS: Types = Types::INTEGERS.and(Types::FLOATS).and(Types::BFLOAT);
pub(in crate::isa) const UNMODIFIED: Takes = Takes { saturation: false, ..Takes::CARRY };

#[rustfmt::skip]
pub(in crate::isa) const OPCODES: Opcodes = Opcodes::new(&[
    (&[(Mov, 97)], Takes::ARITHMETIC),
    (&[(Sel, 98), (Math, 56), (Add, 64)], Takes::ARITHMETIC.only(NUMBERS)),
    (&[(Movi, 99)], Takes { condition: false, ..Takes::ARITHMETIC.only(NUMBERS) }),
    (&[(Not, 100), (And, 101), (Or, 102), (Xor, 103)], Takes::LOGIC.only(Types::INTEGERS)),
    (&[(Shr, 104), (Shl, 105), (Asr, 108)], Takes::ARITHMETIC.only(Types::INTEGERS)),
    (&[(Ror, 110), (Rol, 111)], UNMODIFIED.only(WORDS_AND_DWORDS.and(Types::QWORDS))),
    (&[(Cmp, 112), (Cmpn, 113)], Takes::COMPARISON.only(NUMBERS)),
    (&[(Csel, 114)], Takes { predicate: false, ..Takes::ARITHMETIC.only(Types::UP_TO_SINGLE.and(WORDS_AND_DWORDS)) }),
    (&[(Bfrev, 119), (Bfe, 120), (Bfi1, 121), (Bfi2, 122)], Takes::BITS.types(Types::UP_TO_DWORDS, Types::DWORDS)),
    (&[(Fbh, 75), (Fbl, 76), (Cbit, 77)], Takes::BITS.only(Types::UP_TO_DWORDS)),
    (&[(Mul, 65), (Mac, 72), (Mad, 91)], Takes::ARITHMETIC.types(NUMBERS.without(Types::QWORDS), NUMBERS)),
    (&[(Avg, 66)], Takes::ARITHMETIC.only(Types::UP_TO_DWORDS)),
    (&[(Lzd, 74)], Takes::COMPARISON.only(Types::UP_TO_DWORDS)),
    (&[(Mach, 73)], Takes::CONTROL.only(Types::UP_TO_DWORDS)),
    (&[(Addc, 78)], UNMODIFIED.types(WORDS_AND_DWORDS, Types::one(Type::Ud))),
    (&[(Subb, 79)], Takes::CARRY.types(WORDS_AND_DWORDS, Types::one(Type::Ud))),
    (&[(Frc, 67)], Takes::COMPARISON.types(Types::SINGLE, NUMBERS.without(Types::BFLOAT))),
    (&[(Rndu, 68), (Rndd, 69), (Rnde, 70), (Rndz, 71)], Takes::ARITHMETIC.types(Types::SINGLE, NUMBERS.without(Types::BFLOAT))),
    (&[(Dp4a, 88)], Takes::CARRY.types(WORDS_AND_DWORDS, Types::DWORDS)),
    (&[(Jmpi, 32), (Brd, 33), (If, 34), (Brc, 35), (While, 39), (Break, 40), (Cont, 41), (Halt, 42)], Takes::CONTROL),
    (&[(Calla, 43), (Call, 44), (Ret, 45), (Goto, 46), (Join, 47), (Send, 49), (Sendc, 50)], Takes::CONTROL),
    (&[(Illegal, 0), (Else, 36), (Endif, 37), (Nop, 96)], Takes { predicate: false, ..Takes::CONTROL }),
    // `iga64` drops a predicate here. Mesa puts one on each barrier under a branch, where it always holds.
    (&[(Sync, 1)], Takes::CONTROL),
]);
