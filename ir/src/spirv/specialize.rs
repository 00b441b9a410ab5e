//! Giving a module's specialisation constants their values.

use rspirv::binary::Assemble;
use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{Decoration, Op};

/// Why a constant cannot be specialised.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum SpecializeError {
    #[error("the module has no specialisation constant with this id")]
    NoSuchConstant,
    #[error("the constant has another size")]
    OtherSize,
}

/// Makes `value` the default of the constant with an id. A boolean takes one byte.
///
/// # Errors
/// If there is none, or it has another size.
pub fn specialize(spirv: &mut Vec<u8>, id: u32, value: &[u8]) -> Result<(), SpecializeError> {
    let mut module = super::binary::load(spirv).or(Err(SpecializeError::NoSuchConstant))?;
    let target = module.annotations.iter().find_map(|inst| match inst.operands[..] {
        [
            Operand::IdRef(target),
            Operand::Decoration(Decoration::SpecId),
            Operand::LiteralBit32(own),
        ] if own == id => Some(target),
        _ => None,
    });
    let globals = &mut module.types_global_values;
    let position =
        |id: Option<u32>| globals.iter().position(|it| id.is_some() && it.result_id == id);
    let constant = position(target).ok_or(SpecializeError::NoSuchConstant)?;
    let Instruction { result_type, result_id, .. } = globals[constant];
    let bits = position(result_type).and_then(|ty| globals[ty].operands.first());
    let number = value.iter().rfold(0, |number, &byte| number << 8 | u64::from(byte));
    let (opcode, operands) = match (bits, value.len()) {
        (None, 1) => {
            (if number == 0 { Op::SpecConstantFalse } else { Op::SpecConstantTrue }, Vec::new())
        }
        (Some(Operand::LiteralBit32(64)), 8) => {
            (Op::SpecConstant, vec![Operand::LiteralBit64(number)])
        }
        (Some(&Operand::LiteralBit32(bits)), len) if bits as usize == 8 * len => {
            (Op::SpecConstant, vec![Operand::LiteralBit32(number as u32)])
        }
        _ => return Err(SpecializeError::OtherSize),
    };
    globals[constant] = Instruction::new(opcode, result_type, result_id, operands);
    *spirv = module.assemble().into_iter().flat_map(u32::to_le_bytes).collect();
    Ok(())
}
