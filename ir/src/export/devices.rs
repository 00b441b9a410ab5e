//! Printing and images.

use super::Writer;
use crate::{ImageAction, ImageOp, Inst, Sampler, Scalar, Space, Value};

impl Writer<'_> {
    /// A format or an argument. OpenCL C takes a string only as a literal.
    pub(super) fn printed(&mut self, value: Value) -> String {
        let ty = self.kernel.ty(value);
        match self.kernel.table(value) {
            Some(bytes) => {
                let spelt = |&byte: &u8| match byte {
                    b'\n' => "\\n".into(),
                    b' '..=b'~' if !b"\"\\?".contains(&byte) => char::from(byte).to_string(),
                    _ => format!("\\{byte:03o}"),
                };
                format!(
                    "\"{}\"",
                    bytes.iter().take_while(|&&byte| byte != 0).map(spelt).collect::<String>()
                )
            }
            None if ty.space() == Some(Space::Global) => {
                format!("(constant char *)({})", self.value(value))
            }
            None => self.value(value),
        }
    }

    pub(super) fn image(&mut self, op: ImageOp, inst: &Inst) -> String {
        let name = |position: u8| {
            self.texts[self.kernel.parameters()[usize::from(position)].value].clone()
        };
        let mut arguments = vec![name(op.parameter)];
        match op.action {
            ImageAction::Query(property) => {
                return format!("(uint)get_image_{}({})", property.name(), arguments[0]);
            }
            ImageAction::Sample(Sampler::Parameter(position)) => arguments.push(name(position)),
            ImageAction::Sample(Sampler::Constant(bits)) => arguments.push(format!("{bits:#x}")),
            ImageAction::Read | ImageAction::Write => {}
        }
        // Three coordinates are passed as four.
        let ty = self.kernel.ty(inst.operands[0]);
        let passed = ty.element().times(ty.len().next_power_of_two()).opencl_name();
        let scalar = ty.element().times(1).opencl_name();
        let elements = (0..ty.len().next_power_of_two()).map(|axis| {
            format!("as_{scalar}({})", self.element(inst.operands[0], axis.min(ty.len() - 1)))
        });
        arguments.push(format!("({passed})({})", elements.collect::<Vec<_>>().join(", ")));

        let colour = inst.result.unwrap_or_else(|| inst.operands[1]);
        arguments.extend(inst.result.is_none().then(|| self.value(colour)));
        let verb = if inst.result.is_some() { "read" } else { "write" };
        let suffix = if self.kernel.ty(colour).element() == Scalar::F32 { "f" } else { "ui" };
        format!("{verb}_image{suffix}({})", arguments.join(", "))
    }
}
