//! `reduce-strength`: gets the same numbers by cheaper instructions, and by fewer in loops.
//!
//! In turn, it replaces division by constants ([`divide`]) and by [`powers`] of two, regroups [`sums`], moves [`invariants`] out of loops,
//! and gives multiples of a loop's counter [`counters`] of their own.
//!
//! Invariants:
//! - Every identity holds for wrapping arithmetic at the value's own width. None reaches through an
//!   extension or a minimum, so an offset that `rebase` has clamped stays clamped.
//! - Only what cannot trap is computed earlier than it was. Nothing that touches memory moves.
//! - Float arithmetic may move, but is never regrouped, and rounds as it did.
//! - A loop gains values that live all through it only while registers are likely to hold them.

mod counters;
mod divide;
mod invariants;
mod powers;
mod sums;

use genlab_ir::Kernel;

use super::facts::Nest;

/// `tidy` merges the repeated expressions that regrouping leaves, before their registers are counted.
pub(crate) fn reduce_strength(kernel: &mut Kernel, tidy: super::Tidy<'_>) -> bool {
    let regrouped = divide::replace_divisions(kernel)
        | powers::replace_divisions(kernel)
        | sums::regroup(kernel);
    if regrouped {
        tidy(kernel);
    }
    let Some(nest) = Nest::new(kernel) else { return regrouped };
    let (hoisted, room) = invariants::hoist(kernel, &nest);
    let moved = hoisted | counters::add_counters(kernel, &nest, room);
    if moved {
        tidy(kernel);
    }
    regrouped || moved
}
