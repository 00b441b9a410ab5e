//! Functions, and the calls to them.

use super::Writer;
use crate::{Function, Space, Type, Value};

/// What a global pointer is passed as.
const POINTER: &str = "global uchar *";

impl Writer<'_> {
    /// The definition of the function at a position, whose body this writes.
    pub(super) fn function(mut self, position: usize) -> String {
        let function = &self.unit.functions[position];
        self.is_function = true;
        let loose = self.kernel.parameters().len() - function.packed;
        self.parameters();
        let mut parameters = Vec::new();
        for (index, parameter) in self.kernel.parameters().iter().enumerate() {
            let ty = self.passed_as(self.kernel.ty(parameter.value));
            match index.checked_sub(loose) {
                None => parameters
                    .push(format!("{ty} {}", self.texts[parameter.value]).replace("* ", "*")),
                Some(member) => self.texts[parameter.value] = format!("ir_packed.m{member}"),
            }
        }
        parameters.extend(self.packed_type(function).map(|ty| format!("{ty} ir_packed")));
        let parameters = if parameters.is_empty() { "void".into() } else { parameters.join(", ") };
        let mut result = "void".into();
        if let Some(ty) = function.result {
            (result, self.exit) = (self.type_name(ty), format!("return {};", self.constant(ty, 0)));
        }
        let (name, (_, body)) = (self.function_name(position), self.body());
        format!("__attribute__((noinline)) {result} {name}({parameters}) {{\n{body}}}\n")
    }

    pub(super) fn call(&mut self, position: usize, arguments: &[Value]) -> String {
        let function = &self.unit.functions[position];
        let pass = |&value: &Value| match self.kernel.ty(value).space() {
            Some(Space::Global) => format!("({POINTER})({})", self.value(value)),
            _ => self.value(value),
        };
        let mut arguments: Vec<String> = arguments.iter().map(pass).collect();
        let packed = arguments.split_off(arguments.len() - function.packed).join(", ");
        arguments.extend(self.packed_type(function).map(|ty| format!("({ty}){{{packed}}}")));
        format!("{}({})", self.function_name(position), arguments.join(", "))
    }

    fn function_name(&self, position: usize) -> String {
        format!("ir_{}_function{position}", self.unit.name)
    }

    fn passed_as(&mut self, ty: Type) -> String {
        if ty.space() == Some(Space::Global) { POINTER.into() } else { self.type_name(ty) }
    }

    /// The struct that holds the last parameters, if any are in one.
    fn packed_type(&mut self, Function { body, packed, .. }: &Function) -> Option<String> {
        let parameters = &body.parameters()[body.parameters().len() - packed..];
        let members: Vec<_> =
            parameters.iter().map(|it| self.passed_as(body.ty(it.value))).collect();
        (*packed > 0).then(|| self.record(members))
    }
}
