//! One module for each pass. [`crate::Pipeline::standard`] lists them in order.

pub(crate) mod alias;
pub(crate) mod combine;
mod duplicate;
pub(crate) mod emulate;
pub(crate) mod encode;
pub(crate) mod expand;
mod facts;
pub(crate) mod if_opt;
pub(crate) mod legalize;
pub(crate) mod merge_accesses;
pub(crate) mod out_of_ssa;
pub(crate) mod promote;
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
