//! Runs the LLVM IR that Intel's compiler prints between its passes.
//!
//! A release build can print the program before each pass, but can leave out hardly any. So the way to
//! tell which pass spoils a program is to run what it printed.
//!
//! Invariants:
//! - What is not understood is an error, never a guess. Such a listing says nothing either way.
//! - `undef` and `poison` are one fixed pattern of bits, and an operation that LLVM leaves undefined
//!   does what the hardware does. So a listing is wrong only once its values are. A strict run
//!   also follows the `poison` of integer operations, and has a store or a branch of it go wrong.
//! - No verdict on a compiler rests on this. It only places a failure that the oracle has seen.

mod arithmetic;
mod intrinsics;
mod launch;
mod memory;
mod metadata;
mod order;
mod parse;
mod sub_group;
mod syntax;
mod types;
mod wide;
mod work_item;

pub(super) use launch::run;

/// The elements of a value, in the order of memory. A scalar has one, or one for each 128 bits.
type Leaves = Vec<u128>;

/// The error says what was not understood.
type Result<T> = std::result::Result<T, String>;

/// What stands for bits that nothing has defined.
const UNDEFINED: u128 = 0x6b5d_c397_1e8f_a4d3_6b5d_c397_1e8f_a4d3;

#[cfg(test)]
mod tests;
