//! The one way from built code to a finished launch.
//!
//! A [`LoadedProgram`] is a build in the device's memory, and [`bind`] places a launch's arguments
//! there too. A [`Launcher`] runs a kernel on them, and gives an [`Outcome`]: what it printed, and
//! its figures or its faults.
//!
//! ```
//! use gen_isa::Isa;
//! use gen_sim::{Memory, NdRange, Protection};
//! use genlab_runtime::{Binding, LaunchOptions, LoadedProgram, bind};
//! use genlab_toolchain::{Input, Toolchain};
//!
//! let text = "gir 1 kernel one(%p: ptr.global) { a: store %p, 1:i32 \n return }".into();
//! let build = Toolchain::new(Isa::default()).build(Input::Ir { name: "one.gir".into(), text })?;
//! let (options, mut memory) = (LaunchOptions::finding_all(true), Memory::new());
//! let kernel = LoadedProgram::load(&build, options.checks, &mut memory)?.kernel("one")?;
//!
//! let too_short = Binding::slice(&[0; 2], Protection::ReadWrite, None);
//! let launch = bind(NdRange::new([1], [1]), [too_short], options, &mut memory)?;
//! let Err(faulted) = kernel.launcher().run(&mut memory, &launch, None)?.result else { panic!() };
//! assert_eq!(faulted.reports().faults[0].kind.name(), "out-of-bounds");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod bind;
pub mod exec;
mod launch;
mod load;
mod measure;
mod reproducer;
mod results;
mod signature;
mod target;
mod verdict;

pub use bind::{Binding, LaunchOptions, bind};
pub use launch::{Launcher, Outcome};
pub use load::{LoadError, LoadedKernel, LoadedProgram};
pub use measure::{Figures, Measure};
pub use results::ResultChecker;
pub use signature::parameters;
pub use target::{Target, TargetError};
pub use verdict::{Context, Faulted, Hearing, Verdict};
