//! OpenCL's built-in functions.

mod float;
mod integer;
mod math;
mod print;
mod remainder;
mod vector;

use rspirv::dr::Operand;
use rspirv::spirv::OpenclStd100Op as Function;

use super::{Leaves, Reader, Result, Source, unsupported};
pub(super) use float::is_normal;
pub(super) use integer::saturate;
pub(super) use math::spelling;

impl<'m> Reader<'m> {
    pub(super) fn extended(&mut self, source: Source<'m>) -> Result<Leaves> {
        match self.module.definition(source.id_at(0)?)?.operands {
            [Operand::LiteralString(set)] if set == "OpenCL.std" => {}
            set => return Err(unsupported(format_args!("the instruction set {set:?}"))),
        }
        let function = Function::from_u32(source.literal_at(1)? as u32)
            .ok_or_else(|| source.bad_operand(1))?;
        let call = Source { operands: &source.operands[2..], ..source };
        if function == Function::printf {
            return Ok(vec![self.print(call)?]);
        }
        if let Some(outcome) = self.vector_function(function, call) {
            return outcome;
        }
        let outcome = (self.integer_function(function, call))
            .or_else(|| self.float_function(function, call))
            .or_else(|| self.math_function(function, call));
        Ok(vec![
            outcome.ok_or_else(|| {
                unsupported(format!("the built-in `{function:?}`").to_lowercase())
            })??,
        ])
    }
}
