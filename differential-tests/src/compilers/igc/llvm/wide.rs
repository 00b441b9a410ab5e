//! Integers of more than one leaf, which the optimiser makes of long vectors and only moves bits in.

use super::Leaves;
use super::memory::{bits_of, from_bits};
use super::types::Type;

pub(super) fn is_wide(ty: &Type) -> bool {
    matches!(ty, Type::Integer(129..))
}

/// An operation, whose operands have the type `from`. `None` if it is not known.
pub(super) fn apply(name: &str, from: &Type, to: &Type, operands: &[Leaves]) -> Option<Leaves> {
    let x = bits_of(operands.first()?, from);
    let count = || Some((*operands.get(1)?.first()? as usize).min(x.len()));
    let each = |join: fn((&u128, &u128)) -> u128| {
        Some(operands[0].iter().zip(operands.get(1)?).map(join).collect())
    };
    let bits = match name {
        "trunc" | "zext" | "freeze" => x,
        "lshr" => x[count()?..].to_vec(),
        "shl" => [&vec![false; count()?][..], &x].concat(),
        "and" => return each(|(x, y)| x & y),
        "or" => return each(|(x, y)| x | y),
        "xor" => return each(|(x, y)| x ^ y),
        "eq" | "ne" => vec![(operands[0] == *operands.get(1)?) == (name == "eq")],
        _ => return None,
    };
    Some(from_bits(bits, to))
}
