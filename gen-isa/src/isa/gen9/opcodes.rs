//! Gen9's opcodes.

use crate::Opcode::*;
use crate::Type;
use crate::isa::opcodes::{Opcodes, Takes, Types};

#[rustfmt::skip]
pub(super) const OPCODES: Opcodes = Opcodes::new(&[
    (&[(Mov, 1), (Sel, 2), (Movi, 3), (Smov, 10), (Math, 56), (Add, 64)], Takes::ARITHMETIC),
    (&[(Not, 4), (And, 5), (Or, 6), (Xor, 7)], Takes::LOGIC.only(Types::INTEGERS)),
    (&[(Shr, 8), (Shl, 9), (Asr, 12)], Takes::ARITHMETIC.only(Types::INTEGERS)),
    (&[(Cmp, 16), (Cmpn, 17)], Takes::COMPARISON),
    (&[(Csel, 18)], Takes { predicate: false, ..Takes::ARITHMETIC.only(Types::UP_TO_SINGLE) }),
    (&[(Bfrev, 23), (Bfe, 24), (Bfi1, 25), (Bfi2, 26)], Takes::BITS.types(Types::UP_TO_DWORDS, Types::DWORDS)),
    (&[(Fbh, 75), (Fbl, 76), (Cbit, 77)], Takes::BITS.only(Types::UP_TO_DWORDS)),
    (&[(Mul, 65), (Mac, 72)], Takes::ARITHMETIC.types(Types::UP_TO_DWORDS.and(Types::FLOATS), Types::ANY)),
    (&[(Avg, 66), (Mach, 73), (Lzd, 74), (Sad2, 80), (Sada2, 81)], Takes::ARITHMETIC.only(Types::UP_TO_DWORDS)),
    (&[(Addc, 78), (Subb, 79)], Takes::CARRY.only(Types::one(Type::Ud))),
    (&[(Frc, 67), (Rndu, 68), (Rndd, 69), (Rnde, 70), (Rndz, 71)], Takes::ARITHMETIC.types(Types::SINGLE, Types::ANY)),
    (&[(Dp4, 84), (Dph, 85), (Dp3, 86), (Dp2, 87), (Line, 89), (Pln, 90)], Takes::ARITHMETIC.types(Types::SINGLE, Types::ANY)),
    (&[(Mad, 91)], Takes::ARITHMETIC.only(Types::FLOATS)),
    (&[(Lrp, 92)], Takes::ARITHMETIC.only(Types::UP_TO_SINGLE)),
    (&[(Madm, 93)], Takes::ARITHMETIC.only(Types::SINGLE.and(Types::DOUBLE))),
    (&[(Jmpi, 32), (Brd, 33), (If, 34), (Brc, 35), (While, 39), (Break, 40), (Cont, 41), (Halt, 42)], Takes::CONTROL),
    (&[(Calla, 43), (Call, 44), (Ret, 45), (Goto, 46), (Join, 47), (Wait, 48)], Takes::CONTROL),
    (&[(Send, 49), (Sendc, 50), (Sends, 51), (Sendsc, 52)], Takes::CONTROL),
    (&[(Illegal, 0), (Else, 36), (Endif, 37), (Nop, 126)], Takes { predicate: false, ..Takes::CONTROL }),
]);
