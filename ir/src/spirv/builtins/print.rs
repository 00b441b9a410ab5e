//! `printf`.

use crate::spirv::{Reader, Result, Source};
use crate::{Cast, Op, Scalar, Space, Value};

impl Reader<'_> {
    /// It always says that it has succeeded.
    pub(super) fn print(&mut self, call: Source<'_>) -> Result<Value> {
        let (format, mut arguments) = (self.operand(call, 0)?, Vec::new());
        for index in 1..call.operands.len() {
            arguments.push(self.formula(
                Source { operands: &call.operands[index..], ..call },
                |[x]| match x.scalar() {
                    Scalar::Bool | Scalar::I8 | Scalar::I16 => x.cast(Cast::ZExt, Scalar::I32),
                    Scalar::F16 => x.cast(Cast::FToF, Scalar::F32),
                    Scalar::Pointer(space) if space != Space::Global => {
                        x.bits().cast(Cast::ZExt, Scalar::I64)
                    }
                    _ => x,
                },
            )?);
        }
        for argument in arguments {
            self.kernel.append(self.block, Op::PrintArgument, &[argument], None);
        }
        self.kernel.append(self.block, Op::Print, &[format], None);
        Ok(self.kernel.constant(Scalar::I32, 0))
    }
}
