//! A compiler from genlab's IR to Gen machine code.
//!
//! The [`Pipeline`] is a plain list of passes. The [`Intermediate`] between any two of them can be
//! printed and run, which is how each pass is checked on its own.
//!
//! ```
//! let source = "gir 1
//!     kernel fill(%out: ptr.global) {
//!     entry:
//!       store %out, 7:i32
//!       return
//!     }";
//! let compiled = genlab_compiler::compile(source.parse()?, &Default::default())?;
//! assert_eq!(compiled.kernel.info.name, "fill");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod bugs;
mod compiled;
mod error;
mod intermediate;
mod limits;
pub mod machine;
mod options;
mod passes;
mod pipeline;
mod placed;
mod spot;
mod stored;
mod structured;
mod text;

pub use bugs::{Bug, UnknownBug};
pub use compiled::Compiled;
pub use error::Error;
pub use intermediate::{Intermediate, Runnable, Unencoded};
pub use options::{Options, SpillPolicy};
pub use passes::select::arguments;
pub use pipeline::{Pass, Pipeline};
pub use placed::Proof;
pub use spot::Spot;
pub use text::{Line, Listing};

/// Runs the standard pipeline.
///
/// # Errors
/// If the kernel is not valid, or does not fit the hardware under these options.
pub fn compile(kernel: genlab_ir::Kernel, options: &Options) -> Result<Compiled, Error> {
    Pipeline::standard().compile(kernel, options, |_, _| {})
}

/// A verified kernel with the same results, whose control flow is the nested ifs and loops of the steps.
///
/// # Errors
/// If it is too large, or too deeply nested.
pub fn structurize(
    kernel: &genlab_ir::Kernel,
) -> Result<(genlab_ir::Kernel, Vec<genlab_ir::Step>), Error> {
    let (structured, _) = passes::structurize::structurize(kernel.inlined().into_owned())?;
    Ok((structured.kernel, structured.steps))
}

/// Turns the private arrays that only constant offsets reach into SSA values, as the pass `promote` does.
pub fn promote(kernel: &mut genlab_ir::Kernel) {
    passes::promote::promote(kernel);
}
