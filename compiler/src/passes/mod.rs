//! One module for each pass. [`crate::Pipeline::standard`] lists them in order.

pub(crate) mod alias;
pub(crate) mod combine;
mod duplicate;
pub(crate) mod emulate;
pub(crate) mod encode;
pub(crate) mod expand;
mod facts;
pub(crate) mod generic;
pub(crate) mod if_opt;
pub(crate) mod inline;
pub(crate) mod legalize;
pub(crate) mod math;
mod meetings;
pub(crate) mod merge_accesses;
pub(crate) mod out_of_ssa;
pub(crate) mod printf;
pub(crate) mod promote;
pub(crate) mod promote_indexed;
pub(crate) mod rebase;
pub(crate) mod reduce_strength;
pub(crate) mod regalloc;
mod rewrite;
pub(crate) mod scalarize;
pub(crate) mod schedule;
pub(crate) mod scoreboard;
pub(crate) mod select;
pub(crate) mod simplify;
pub(crate) mod sink;
pub(crate) mod structurize;
pub(crate) mod unroll;

/// Runs `simplify`, `promote` and `dead-code` again, as far as they are enabled, and says whether
/// they changed anything.
pub(crate) type Tidy<'a> = &'a dyn Fn(&mut genlab_ir::Kernel) -> bool;
