//! Which object each pointer was made from, and which member of a struct.

use cranelift_entity::SecondaryMap;
use genlab_ir::{Block, Cast, Check, Checked, Op, Origin, Value};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Root {
    /// It is null, or was never set.
    #[default]
    Nothing,
    /// A parameter, an array, a table or the address of the program's variables.
    Object(Value),
    Unknown,
}

pub(super) struct Provenance {
    pub roots: SecondaryMap<Value, Root>,
    /// The start of the innermost array that is a member, and the number of its check.
    pub members: SecondaryMap<Value, Option<(Value, u32)>>,
    /// For an integer, the pointer whose bits it is.
    addresses: SecondaryMap<Value, Option<Value>>,
}

impl Root {
    fn or(self, other: Self) -> Self {
        match (self, other) {
            (Self::Nothing, root) | (root, Self::Nothing) => root,
            _ if self == other => self,
            _ => Self::Unknown,
        }
    }
}

impl Provenance {
    /// Each block of `order` comes after those that dominate it.
    pub fn of(Checked { kernel, checks, .. }: &Checked, order: &[Block]) -> Self {
        let (mut roots, mut members) = (SecondaryMap::new(), SecondaryMap::new());
        let is_pointer = |&value: &Value| kernel.ty(value).space().is_some();
        for value in kernel.values().filter(is_pointer) {
            roots[value] = match kernel.origin(value) {
                Origin::Parameter(_) | Origin::Array { .. } | Origin::Table { .. } => {
                    Root::Object(value)
                }
                Origin::Constant(1..) | Origin::Any => Root::Unknown,
                Origin::Computed | Origin::Constant(0) | Origin::Undef => Root::Nothing,
            };
        }
        // Each pair is a pointer, and one that it may have been made from.
        let mut flows = kernel.phi_inputs();
        let mut addresses = SecondaryMap::new();
        for inst in order.iter().flat_map(|&block| &kernel.blocks[block].insts) {
            if let (Op::Bitcast | Op::Cast(Cast::ZExt, _), Some(result)) = (inst.op, inst.result) {
                let source = inst.operands[0];
                addresses[result] = Some(source).filter(is_pointer).or(addresses[source]);
            }
            let Some(result) = inst.result.filter(is_pointer) else { continue };
            match inst.op {
                Op::Offset | Op::Generic | Op::Specific => {
                    flows.push((result, inst.operands[0]));
                    members[result] = members[inst.operands[0]];
                }
                Op::Select => flows.extend([1, 2].map(|arm| (result, inst.operands[arm]))),
                Op::Address(_) => roots[result] = Root::Object(result),
                Op::Check(number) if let Check::Member { .. } = checks[number as usize] => {
                    flows.push((result, inst.operands[0]));
                    members[result] = Some((result, number));
                }
                Op::Check(_) => {}
                _ => roots[result] = Root::Unknown,
            }
        }

        flows.retain(|(pointer, _)| is_pointer(pointer));
        flows.sort_unstable_by_key(|&(_, source)| source);
        let mut pending: Vec<Value> = kernel.values().filter(is_pointer).collect();
        while let Some(source) = pending.pop() {
            let first = flows.partition_point(|&(_, other)| other < source);
            for &(pointer, _) in flows[first..].iter().take_while(|flow| flow.1 == source) {
                let root = roots[pointer].or(roots[source]);
                if std::mem::replace(&mut roots[pointer], root) != root {
                    pending.push(pointer);
                }
            }
        }
        Self { roots, members, addresses }
    }

    /// The pointers whose bits two integers are, if both lead into one object. Their order and their
    /// distance do not depend on where that lies.
    pub fn in_one_object(&self, integers: &[Value]) -> Option<[Value; 2]> {
        let [a, b] = [self.addresses[integers[0]]?, self.addresses[integers[1]]?];
        (matches!(self.roots[a], Root::Object(_)) && self.roots[a] == self.roots[b])
            .then_some([a, b])
    }
}
