//! Accesses as people write them, which suit an object that is only ever accessed as one type.

use std::collections::BTreeSet;

use super::spelling::{element_name, is_native};
use super::{Writer, names};
use crate::{Op, Origin, Scalar, Space, Type, Value};

impl Writer<'_> {
    /// The buffers whose accesses all have elements of one type, and so need not alias anything.
    pub(super) fn plain_buffers(&self) -> BTreeSet<Value> {
        let (kernel, mut accessed) = (self.kernel, BTreeSet::new());
        for inst in kernel.insts() {
            let ty = match (inst.op, &inst.operands[..], inst.result) {
                (Op::Load, _, Some(result)) => kernel.ty(result),
                (Op::Store | Op::Atomic(_), &[_, data, ..], _) => kernel.ty(data),
                (Op::Generic | Op::Call(_), ..) => return BTreeSet::new(),
                _ => continue,
            };
            match (self.roots.of(inst.operands[0]), kernel.ty(inst.operands[0]).space()) {
                (Some(root), _) => _ = accessed.insert((root, element_name(ty.element()))),
                (None, Some(Space::Private)) => {}
                (None, _) => return BTreeSet::new(),
            }
        }
        let has_one_type =
            |root: &Value| accessed.iter().filter(|(other, _)| other == root).count() == 1;
        // A function's parameters may be one buffer.
        let is_buffer = |root: &Value| {
            !self.is_function && matches!(kernel.origin(*root), Origin::Parameter(_))
        };
        accessed.iter().map(|&(root, _)| root).filter(is_buffer).filter(has_one_type).collect()
    }

    /// Reads or names a `ty`, if it is in a plain buffer.
    pub(super) fn plain_access(&mut self, pointer: Value, ty: Type) -> Option<String> {
        let address = self.plain_address(pointer, ty)?;
        Some(match address.strip_prefix('&') {
            _ if ty.is_vector() => format!("vload{}(0, {address})", ty.len()),
            Some(element) => element.into(),
            None => format!("*{address}"),
        })
    }

    pub(super) fn plain_store(&mut self, pointer: Value, value: Value) -> Option<String> {
        let ty = self.kernel.ty(value);
        Some(if ty.is_vector() {
            let address = self.plain_address(pointer, ty)?;
            format!("vstore{}({}, 0, {address})", ty.len(), self.value(value))
        } else {
            format!("{} = {}", self.plain_access(pointer, ty)?, self.value(value))
        })
    }

    /// A pointer of C to the first element of a `ty`, if that is in a plain buffer.
    pub(super) fn plain_address(&mut self, pointer: Value, ty: Type) -> Option<String> {
        let root = self.roots.of(pointer).filter(|root| self.plain.contains(root))?;
        if !is_native(ty) || matches!(ty.element(), Scalar::Pointer(_)) {
            return None;
        }
        let (element, size) = (element_name(ty.element()), u64::from(ty.element().bytes()));
        let parameter = self.kernel.parameters().iter().find(|it| it.value == root)?;
        let is_declared = names::pointee(parameter.source_type.as_deref()) == element;
        let offset = match self.with_constant(Op::Offset, pointer) {
            Some((base, bytes)) if base == root && bytes < 1 << 31 => Some(bytes),
            _ => (pointer == root).then_some(0),
        };
        Some(match offset.filter(|bytes| is_declared && bytes % size == 0) {
            Some(bytes) => format!("&{}[{}]", self.texts[root], bytes / size),
            None => self.address(pointer, element),
        })
    }
}
