//! Arrays of structs. An access is written as one to a member, where its address shows that it is.

use super::Writer;
use super::prelude::{Definition, record_name};
use crate::{Binary, Op, Struct, Type, Value};

impl Writer<'_> {
    /// The name of the struct whose members have these types of C.
    pub(super) fn record(&mut self, members: Vec<String>) -> String {
        let name = record_name(&members);
        self.prelude.insert(Definition::Record(members));
        name
    }

    pub(super) fn struct_name(&mut self, members: &Struct) -> String {
        let members = members.0.iter().map(|&ty| self.type_name(ty)).collect();
        self.record(members)
    }

    /// The lvalue for a `ty` at `array + index * size + constant`, if that is a member.
    pub(super) fn member(&mut self, pointer: Value, ty: Type) -> Option<String> {
        let (kernel, array) = (self.kernel, self.roots.of(pointer)?);
        let members = kernel.struct_of(array)?;
        let size = u64::from(members.bytes());
        let (element, skipped) = self.with_constant(Op::Offset, pointer).unwrap_or((pointer, 0));
        let is_it = |(offset, other)| (u64::from(offset), other) == (skipped % size, ty);
        let position = members.members().position(is_it)?;
        let index = if element == array {
            (skipped / size).to_string()
        } else {
            let source = self.sources[element].filter(|inst| inst.op == Op::Offset)?;
            let (index, factor) =
                self.with_constant(Op::Binary(Binary::Mul), source.operands[1])?;
            // An index that has a bound cannot make the product wrap.
            let mut bounds = [Binary::And, Binary::URem].into_iter();
            let (_, bound) = bounds.find_map(|op| self.with_constant(Op::Binary(op), index))?;
            let fits = source.operands[0] == array && factor == size && skipped < size;
            (fits && (bound + 1) * size <= u32::MAX.into()).then(|| self.value(index))?
        };
        Some(format!("{}[{index}].m{position}", self.texts[array]))
    }

    /// The operands of what defines a value, if that is `op` with a constant on the right.
    pub(super) fn with_constant(&self, op: Op, value: Value) -> Option<(Value, u64)> {
        let inst = self.sources[value].filter(|inst| inst.op == op)?;
        Some((inst.operands[0], self.kernel.as_constant(inst.operands[1])?))
    }
}
