//! Types, constants and elements in OpenCL C.

use super::Writer;
use super::prelude::Definition;
use crate::{Axis, Fenced, Origin, Query, Scalar, Space, Type, Value};

/// The type that holds an element. A boolean is 0 or 1, a half its bits, and a pointer its number.
pub(super) fn element_name(element: Scalar) -> &'static str {
    match element {
        Scalar::F32 => "float",
        Scalar::F64 => "double",
        _ => ["uchar", "ushort", "uint", "ulong"][element.bytes().ilog2() as usize],
    }
}

/// Whether OpenCL C has the type, with its elements packed.
pub(super) fn is_native(ty: Type) -> bool {
    ty.len().is_power_of_two()
}

/// The name of a native type.
pub(super) fn native_name(ty: Type) -> String {
    let element = element_name(ty.element());
    if ty.is_vector() { format!("{element}{}", ty.len()) } else { element.into() }
}

/// An expression that can be the operand of any operator.
pub(super) fn grouped(expression: String) -> String {
    let mut depth = 0;
    let has_operator = expression.chars().any(|c| {
        depth += i32::from("([".contains(c)) - i32::from(")]".contains(c));
        depth == 0 && " -".contains(c)
    });
    if has_operator { format!("({expression})") } else { expression }
}

pub(super) fn query(query: Query, axis: Axis) -> String {
    let name = match query {
        Query::Dimensions => return "get_work_dim()".into(),
        Query::GroupCount => "num_groups",
        Query::GlobalId
        | Query::LocalId
        | Query::GroupId
        | Query::GlobalSize
        | Query::LocalSize
        | Query::GlobalOffset => query.name(),
    };
    format!("(uint)get_{name}({})", axis as u8)
}

pub(super) fn fence_flags(fenced: Fenced) -> &'static str {
    match fenced {
        Fenced::Neither => "0",
        Fenced::Local => "CLK_LOCAL_MEM_FENCE",
        Fenced::Global => "CLK_GLOBAL_MEM_FENCE",
        Fenced::Both => "CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE",
    }
}

pub(super) fn literal(element: Scalar, bits: u64) -> String {
    let (single, double) = (f32::from_bits(bits as u32), f64::from_bits(bits));
    let suffix = ["", "", "u", "ul"][element.bytes().ilog2() as usize];
    let number = if bits < 1000 { format!("{bits}{suffix}") } else { format!("{bits:#x}{suffix}") };
    match element {
        Scalar::Bool => number,
        Scalar::F32 if single.is_finite() => format!("{single:?}f"),
        Scalar::F64 if double.is_finite() => format!("{double:?}"),
        Scalar::F32 | Scalar::F64 => format!("as_{}({number})", element_name(element)),
        _ if suffix.is_empty() => format!("({}){number}", element_name(element)),
        _ => number,
    }
}

impl Writer<'_> {
    pub(super) fn type_name(&mut self, ty: Type) -> String {
        if ty.space() == Some(Space::Generic) {
            self.prelude.insert(Definition::Generic);
            return "ir_generic".into();
        }
        if is_native(ty) {
            return if ty == Scalar::Bool.into() { "bool".into() } else { native_name(ty) };
        }
        let (element, len) = (element_name(ty.element()), ty.len());
        self.prelude.insert(Definition::Struct { element, len });
        format!("ir_{element}{len}")
    }

    pub(super) fn constant(&mut self, ty: Type, bits: u64) -> String {
        if ty.space() == Some(Space::Generic) {
            return format!("({})0", self.type_name(ty));
        }
        let copies = if is_native(ty) { 1 } else { ty.len() };
        self.vector(ty, &vec![literal(ty.element(), bits); copies])
    }

    /// What is written for each element of a value that has no variable.
    pub(super) fn literal_bits(&self, value: Value) -> Option<u64> {
        match self.kernel.origin(value) {
            Origin::Constant(bits) => Some(bits),
            Origin::Undef | Origin::Any => Some(0),
            Origin::Computed
            | Origin::Parameter(_)
            | Origin::Array { .. }
            | Origin::Table { .. } => None,
        }
    }

    /// The value with these elements.
    pub(super) fn vector(&mut self, ty: Type, elements: &[String]) -> String {
        let (name, list) = (self.type_name(ty), elements.join(", "));
        match (ty.is_vector(), is_native(ty)) {
            (false, _) => list,
            (true, true) => format!("({name})({list})"),
            (true, false) => format!("({name}){{{{{list}}}}}"),
        }
    }

    /// Element `index` of a vector, or a scalar itself.
    pub(super) fn element(&mut self, value: Value, index: usize) -> String {
        let ty = self.kernel.ty(value);
        match self.literal_bits(value) {
            _ if !ty.is_vector() => self.value(value),
            Some(bits) => literal(ty.element(), bits),
            None if is_native(ty) => format!("{}.s{index:x}", self.texts[value]),
            None => format!("{}.s[{index}]", self.texts[value]),
        }
    }

    pub(super) fn indexed(&mut self, vector: Value, index: Value) -> String {
        let is_splat = self.literal_bits(vector).is_some();
        match self.kernel.as_constant(index).or(is_splat.then_some(0)) {
            Some(index) => self.element(vector, index as usize),
            None => {
                let member = if is_native(self.kernel.ty(vector)) { "" } else { ".s" };
                format!("{}{member}[{}]", self.value(vector), self.value(index))
            }
        }
    }

    pub(super) fn bitcast(&mut self, x: Value, to: Type) -> String {
        let (from, x) = (self.kernel.ty(x), self.value(x));
        let (from_name, to_name) = (self.type_name(from), self.type_name(to));
        if from_name == to_name {
            x
        } else if [from, to].iter().all(|&ty| is_native(ty) && ty.space() != Some(Space::Generic)) {
            format!("as_{to_name}({x})")
        } else {
            format!("((union {{ {from_name} from; {to_name} to; }}){{{x}}}).to")
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::OpenClSource;

    fn export(literal: &str) -> String {
        let text = format!(
            "gir 2 kernel k(%p: ptr.global) {{
            entry:
              %x: i32 = extract {literal}:i32x4, 1:i32
              store %p, %x
              store %p, {literal}:i32x3
              return
            }}"
        );
        let mut source = OpenClSource::default();
        source.add("k", &text.parse().unwrap());
        source.to_string()
    }

    #[test]
    fn the_elements_of_an_unspecified_vector_are_zeros() {
        assert_eq!(export("any"), export("0"));
        assert_eq!(export("undef"), export("0"));
    }
}
