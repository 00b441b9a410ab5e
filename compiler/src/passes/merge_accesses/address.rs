//! Addresses, as a base and a constant distance from it.

use genlab_ir::{Binary, Cast, Kernel, Op, Origin, Scalar, Space, Value};

use crate::passes::facts::{Definitions, Ranges, Sum};

/// Distances are kept below this, so that none of their sums wraps.
const MAX_DISTANCE: u64 = 1 << 24;

/// All of an address that is not constant.
#[derive(PartialEq, Eq)]
pub(super) struct Base {
    pointer: Value,
    terms: Vec<(Value, u64)>,
    /// If the terms add up to a 32-bit index: how that is widened, and the bytes that it counts in.
    index: Option<(Cast, u64)>,
}

impl Base {
    pub fn of(
        kernel: &Kernel,
        definitions: &Definitions,
        ranges: &Ranges,
        address: Value,
    ) -> Option<(Self, i64)> {
        let sum = |value| {
            let sum = Sum::new(kernel, definitions, value, |_| true);
            let constant = kernel.ty(value).element().signed(sum.constant);
            (constant.unsigned_abs() < MAX_DISTANCE).then_some((sum.pointer, sum.terms, constant))
        };
        let (pointer, mut terms, mut distance) = sum(address)?;
        let pointer = pointer.filter(|&x| kernel.ty(x).space() != Some(Space::Generic))?;
        // `a[i + 1]` follows `a[i]` unless the index wraps between them. Then one of the two is at
        // least 4 GiB from the start of the buffer, and the merged access is out of bounds as well.
        if let &[(wide, scale @ 4..MAX_DISTANCE)] = &terms[..]
            && !kernel.is_computed(pointer)
            && let Some((Op::Cast(cast @ (Cast::ZExt | Cast::SExt), _), &[x])) =
                definitions.get(wide)
            && kernel.ty(x) == Scalar::I32.into()
            && let Some((_, terms, steps)) = sum(x)
            && steps.unsigned_abs() * scale < MAX_DISTANCE
        {
            let base = Self { pointer, terms, index: Some((cast, scale)) };
            return Some((base, distance + steps * scale.cast_signed()));
        }
        // Elsewhere an index must be known not to wrap. A narrow term stands for itself with zeros above.
        for (term, scale) in &mut terms {
            let Some((Op::Cast(Cast::ZExt, _), &[index])) = definitions.get(*term) else {
                continue;
            };
            *term = index;
            if let Some((Op::Binary(Binary::Add), &[x, steps])) = definitions.get(index)
                && let Some(steps) = kernel.as_constant(steps)
                && steps.saturating_mul(*scale) < MAX_DISTANCE
                && ranges.of(kernel, x).most + steps <= kernel.ty(x).element().mask()
            {
                (*term, distance) = (x, distance + (steps * *scale).cast_signed());
            }
        }
        terms.sort_unstable();
        Some((Self { pointer, terms, index: None }, distance))
    }

    /// Whether a store from one of the two bases may reach the object that the other is in. Two
    /// arguments may be one buffer.
    pub fn may_share_object(&self, kernel: &Kernel, other: &Self) -> bool {
        let pointers = [self.pointer, other.pointer];
        let [first, second] = pointers.map(|pointer| match kernel.ty(pointer).space() {
            Some(Space::Argument(_)) => Some(Space::Global),
            space => space,
        });
        first == second
            && match pointers.map(|pointer| kernel.origin(pointer)) {
                [Origin::Table { .. }, _] | [_, Origin::Table { .. }] => false,
                [Origin::Array { .. }, Origin::Array { .. }] => self.pointer == other.pointer,
                _ => true,
            }
    }
}
