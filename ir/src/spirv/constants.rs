//! The values of the constants that give sizes and fill tables.

use rspirv::dr::Operand;
use rspirv::spirv::{Op as Spv, Word};

use super::instruction::direct;
use super::module::Module;
use super::{MAX_DEPTH, Result, Source, malformed, unsupported};
use crate::interpret::arithmetic;
use crate::{Binary, Op, Scalar};

impl Module<'_> {
    /// The bits of a scalar constant. A specialisation constant has its default.
    pub fn integer(&self, id: Word) -> Result<u64> {
        Ok(self.evaluate(id, MAX_DEPTH)?.1)
    }

    fn evaluate(&self, id: Word, depth: u32) -> Result<(Scalar, u64)> {
        let source = self.definition(id)?;
        self.budget.spend(1 + source.operands.len())?;
        self.admit(source)?;
        let ty = self.simple(source.ty)?;
        if ty.is_vector() {
            return Err(unsupported(
                "OpSpecConstantOp on vectors, in a size or in `constant` data,",
            ));
        }
        let bits = match (source.op, source.operands) {
            (Spv::ConstantNull | Spv::ConstantFalse | Spv::SpecConstantFalse, _) => 0,
            _ if ty.space().is_some() => {
                return Err(unsupported("an address inside `constant` data"));
            }
            (Spv::ConstantTrue | Spv::SpecConstantTrue, _) => 1,
            (Spv::Constant | Spv::SpecConstant, _) => source.literal_at(0)?,
            (
                Spv::SpecConstantOp,
                &[Operand::LiteralSpecConstantOpInteger(op), ref operands @ ..],
            ) => {
                let too_deep = || unsupported(format_args!("nesting deeper than {MAX_DEPTH}"));
                let depth = depth.checked_sub(1).ok_or_else(too_deep)?;
                self.operate(Source { op, operands, ..source }, ty.element(), depth)?
            }
            _ => return Err(unsupported("a size or member index that is not a constant")),
        };
        Ok((ty.element(), bits & ty.element().mask()))
    }

    fn operate(&self, source: Source<'_>, ty: Scalar, depth: u32) -> Result<u64> {
        let operand = |index| self.evaluate(source.id_at(index)?, depth);
        let binary = |op: Binary| {
            if op.is_float() != ty.is_float() {
                return Err(source.bad_operand(0));
            }
            arithmetic::binary(op, ty, operand(0)?.1, operand(1)?.1).map_err(malformed)
        };
        match (source.op, direct(source.op)) {
            (_, Some(Op::Binary(op))) => binary(op),
            (Spv::ShiftLeftLogical, _) => binary(Binary::Shl),
            (Spv::ShiftRightLogical, _) => binary(Binary::LShr),
            (Spv::ShiftRightArithmetic, _) => binary(Binary::AShr),
            (_, Some(Op::Compare(op))) if !op.is_float() => {
                let (from, x) = operand(0)?;
                Ok(arithmetic::compare(op, from, x, operand(1)?.1).into())
            }
            (Spv::Not | Spv::LogicalNot, _) => Ok(!operand(0)?.1),
            (Spv::SNegate, _) => Ok(operand(0)?.1.wrapping_neg()),
            (Spv::FNegate, _) => Ok(operand(0)?.1 ^ ty.sign_bit()),
            (Spv::Select, _) => Ok(operand(if operand(0)?.1 != 0 { 1 } else { 2 })?.1),
            (Spv::UConvert | Spv::Bitcast | Spv::ConvertPtrToU, _) => Ok(operand(0)?.1),
            (Spv::SConvert, _) => operand(0).map(|(from, x)| from.signed(x).cast_unsigned()),
            (op, _) => Err(unsupported(format_args!(
                "OpSpecConstantOp {op:?}, in a size or in `constant` data,"
            ))),
        }
    }
}
