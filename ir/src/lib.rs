//! A typed SSA IR for compute kernels, and the interpreter that defines what it means.
//!
//! Every operation is either fully defined or stops the interpreter with a named [`interpret::Trap`].
//! This crate knows nothing of Gen, the compiler or the simulator.

pub mod analysis;
mod edit;
mod export;
mod features;
mod image;
pub mod interpret;
mod kernel;
mod location;
mod math;
mod named;
mod op;
mod spirv;
mod text;
mod types;
mod verify;

pub use edit::{Builder, Operand, Term, Variable, Variables};
pub use export::OpenClSource;
pub use features::{Feature, Features};
pub use image::{ImageAction, ImageKind, ImageOp, ImageProperty, Opaque, Sampler};
pub use kernel::{
    Block, BlockData, Edge, Function, Inst, Kernel, Origin, Parameter, Site, Step, Terminator,
    Value,
};
pub use location::{Location, Locations, Position};
pub use math::Math;
pub use op::{
    Atomic, Axis, Binary, Cast, Compare, Dot, Fenced, Op, Provided, Query, Rounding, SubGroup,
    Unary,
};
pub use spirv::{
    Check, Checked, Declarations, Licence, Reading, Shader, ShaderLaunch, SpecializeError,
    SpirvError, SpirvModule, SyncPoint, Synchronization, specialize,
};
pub use text::{Annotations, FORMAT_VERSION, ParseError};
pub use types::{Scalar, Space, Struct, Type};
pub use verify::{Flaw, VerifyError};
