//! Sub-group operations and dot products, as Khronos's and Intel's extensions spell them.

use super::Writer;
use super::arithmetic::{signed, unsigned};
use super::prelude::Definition;
use super::spelling::{element_name, grouped};
use crate::{Binary, Dot, Scalar, SubGroup, Type, Value};

impl Writer<'_> {
    pub(super) fn dot(&mut self, op: Dot, operands: [Value; 3]) -> String {
        self.prelude.insert(Definition::Dot);
        let [x, y, sum] = operands.map(|value| self.value(value));
        let [a, b] = op.signs().map(|is_signed| if is_signed { "char" } else { "uchar" });
        let ty = if op.signs() == [false; 2] { "uint" } else { "int" };
        let common = format!("{}_{ty}, {a}, {b}, {x}, {y}", &op.name()[..2]);
        match op.is_clamped() {
            true => format!("(uint)DOT_SAT({common}, as_{ty}({sum}))"),
            false => format!("(uint)DOT({common}) + {}", grouped(sum)),
        }
    }

    /// `ty` is that of the result.
    pub(super) fn sub_group(&mut self, op: SubGroup, operands: &[Value], ty: Type) -> String {
        let name = match op {
            SubGroup::Lane => return "get_sub_group_local_id()".into(),
            SubGroup::Ballot => return format!("sub_group_ballot({}).x", self.value(operands[0])),
            SubGroup::BlockRead => return self.block_read(operands[0], ty),
            SubGroup::First => "broadcast_first".into(),
            SubGroup::Broadcast => "non_uniform_broadcast".into(),
            SubGroup::Shuffle => "shuffle".into(),
            SubGroup::ShuffleXor => "shuffle_xor".into(),
            SubGroup::Reduce(op) => format!("non_uniform_reduce_{}", combiner(op)),
            SubGroup::Scan(op) => format!("non_uniform_scan_inclusive_{}", combiner(op)),
            SubGroup::ExclusiveScan(op) => format!("non_uniform_scan_exclusive_{}", combiner(op)),
            SubGroup::Cluster(op, _) => format!("clustered_reduce_{}", combiner(op)),
        };
        let x = self.value(operands[0]);
        let rest = match (op, operands) {
            (SubGroup::Cluster(_, lanes), _) => format!(", {lanes}"),
            (_, &[_, lane]) => format!(", {}", self.value(lane)),
            _ => String::new(),
        };
        let call = |x: String| format!("sub_group_{name}({x}{rest})");
        if ty.element() == Scalar::F16 {
            self.prelude.insert(Definition::Halves);
            format!("as_ushort({})", call(format!("FROM_HALF({x})")))
        } else if op.combiner().is_some_and(Binary::is_signed) {
            unsigned(ty, &call(signed(ty, &x)))
        } else {
            call(x)
        }
    }

    fn block_read(&mut self, pointer: Value, ty: Type) -> String {
        let element = element_name(ty.element());
        let suffix =
            if ty.element() == Scalar::I32 { String::new() } else { format!("_{}", &element[..2]) };
        let len = if ty.is_vector() { ty.len().to_string() } else { String::new() };
        format!("intel_sub_group_block_read{suffix}{len}({})", self.address(pointer, element))
    }
}

/// The name in OpenCL C, where the type says how to compare.
fn combiner(op: Binary) -> &'static str {
    op.name().trim_start_matches(['s', 'u', 'f'])
}
