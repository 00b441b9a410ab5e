//! An integer or an address, as a sum of multiples of other values.

use genlab_ir::{Binary, Kernel, Op, Scalar, Space, Value};

use super::Definitions;

/// The most instructions that one sum takes in.
const MAX_PARTS: usize = 12;

/// `pointer + value * scale + ... + constant`, wrapping at the width of the whole.
#[derive(Clone, Default)]
pub(crate) struct Sum {
    pub pointer: Option<Value>,
    /// Each value with its scale, in the order of the values. No scale is 0.
    pub terms: Vec<(Value, u64)>,
    pub constant: u64,
    /// The values whose instructions were taken in.
    pub parts: Vec<Value>,
}

impl Sum {
    /// Looks into the instructions whose results `may_open` accepts.
    pub fn new(
        kernel: &Kernel,
        definitions: &Definitions,
        whole: Value,
        may_open: impl Fn(Value) -> bool,
    ) -> Self {
        let scalar = kernel.ty(whole).element();
        let (mut sum, mut pending) = (Self::default(), vec![(whole, 1_u64)]);
        while let Some((value, scale)) = pending.pop() {
            let is_open = sum.parts.len() < MAX_PARTS && may_open(value);
            let addends = definitions.get(value).and_then(|(op, x)| addends(kernel, op, x));
            match (addends.filter(|_| is_open), kernel.as_constant(value)) {
                (Some(addends), _) => {
                    sum.parts.push(value);
                    pending.extend(addends.map(|(x, factor)| (x, scale.wrapping_mul(factor))));
                }
                _ if matches!(kernel.ty(value).element(), Scalar::Pointer(_)) => {
                    sum.pointer = Some(value)
                }
                (_, Some(bits)) => {
                    sum.constant = sum.constant.wrapping_add(bits.wrapping_mul(scale))
                }
                _ => match sum.terms.iter_mut().find(|(other, _)| *other == value) {
                    Some((_, total)) => *total = total.wrapping_add(scale),
                    None => sum.terms.push((value, scale)),
                },
            }
        }
        sum.constant &= scalar.mask();
        sum.terms.iter_mut().for_each(|(_, scale)| *scale &= scalar.mask());
        sum.terms.retain(|&(_, scale)| scale != 0);
        sum.terms.sort_unstable();
        sum
    }

    /// Whether a sum can take an instruction in.
    pub fn takes(kernel: &Kernel, op: Op, operands: &[Value]) -> bool {
        addends(kernel, op, operands).is_some()
    }
}

/// What an instruction adds up, each with its factor.
fn addends(kernel: &Kernel, op: Op, operands: &[Value]) -> Option<[(Value, u64); 2]> {
    let &[x, y] = operands else { return None };
    let ty = kernel.ty(x);
    let [first, second] = match op {
        // A generic pointer may not leave its object, even on the way to a place inside.
        _ if ty.is_vector() || ty.space() == Some(Space::Generic) => return None,
        Op::Offset | Op::Binary(Binary::Add) => [1, 1],
        Op::Binary(Binary::Sub) => [1, u64::MAX],
        Op::Binary(Binary::Mul) => [kernel.as_constant(y)?, 0],
        Op::Binary(Binary::Shl) => {
            [1 << (kernel.as_constant(y)? % u64::from(ty.element().bits())), 0]
        }
        _ => return None,
    };
    Some([(x, first), (y, second)])
}
