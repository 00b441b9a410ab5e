//! Launch files in the format of `oclgrind-kernel`: a program, a kernel, a range and its arguments.
//!
//! An entry means nothing until it meets its parameter, which decides whether it is a buffer and
//! what its elements are. So reading has two steps, with the compiler run in between.
//!
//! ```
//! use genlab_launch::{HostArgument, LaunchFile, Parameter, ParameterKind};
//!
//! let file = LaunchFile::parse("twice.cl twice  2 1 1  1 1 1\n<size=8 range=1:1:2 dump>")?;
//! assert_eq!(file.launch().kernel, "twice");
//!
//! let data = Parameter { name: "data", type_name: "int*", kind: ParameterKind::Global };
//! let [HostArgument::Buffer(buffer)] = &file.resolve(&[data])?[..] else { unreachable!() };
//! let mut dump = Vec::new();
//! buffer.format.dump(&mut dump, data.name, &buffer.bytes)?;
//! assert_eq!(dump, b"\nArgument 'data': 8 bytes\n  data[0] = 1\n  data[1] = 2\n\n");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod dump;
mod element;
mod images;
mod parse;
mod resolve;
mod tokens;
mod write;

use gen_isa::{ImageKind, ImageShape, Sampler};

pub use element::Element;
pub use parse::LaunchFile;

/// How a launch file opens: what to run, and over how many work-items.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Preamble {
    /// The path of the program, as written.
    pub program: String,
    /// The kernel's name.
    pub kernel: String,
    /// Work-items in each dimension.
    pub global_size: [u32; 3],
    /// Work-items of one work-group in each dimension. They divide the global size.
    pub group_size: [u32; 3],
}

/// A parameter in a kernel's signature.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parameter<'a> {
    /// Its name.
    pub name: &'a str,
    /// Its OpenCL C type, such as `float4*`, which gives the default [`Element`].
    pub type_name: &'a str,
    /// What it takes.
    pub kind: ParameterKind,
}

/// What a [`Parameter`] takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParameterKind {
    /// A value of this many bytes.
    Value(u32),
    /// A `global` buffer.
    Global,
    /// A `constant` buffer.
    Constant,
    /// Local memory.
    Local,
    /// An image.
    Image(ImageKind),
    /// A sampler.
    Sampler,
}

/// What is passed for a [`Parameter`], as the host holds it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum HostArgument {
    /// A value: exactly the bytes of its parameter, and how they are written.
    Value(Vec<u8>, Format),
    /// A global or constant buffer, or an image.
    Buffer(Buffer),
    /// A null pointer in place of a buffer.
    Null,
    /// This many bytes of local memory.
    Local(u32),
    /// A sampler.
    Sampler(Sampler),
}

/// A buffer argument.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Buffer {
    /// Its content before the run: a whole number of elements.
    pub bytes: Vec<u8>,
    /// How it is written and dumped.
    pub format: Format,
    /// `dump`: print it after the run.
    pub dump: bool,
    /// `noinit`: the zeros in [`Self::bytes`] stand for undefined content.
    pub uninitialized: bool,
    /// What the kernel may do to it.
    pub access: Access,
    /// How its bytes are pixels, if it is an image.
    pub image: Option<ImageShape>,
}

impl Buffer {
    /// A read-write buffer.
    pub fn new(bytes: Vec<u8>, format: Format, dump: bool) -> Self {
        Self { bytes, format, dump, uninitialized: false, access: Access::ReadWrite, image: None }
    }
}

/// What a kernel may do to a [`Buffer`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Access {
    /// Anything.
    #[default]
    ReadWrite,
    /// `ro`.
    ReadOnly,
    /// `wo`.
    WriteOnly,
}

/// How bytes appear as text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    /// The type of each number.
    pub element: Element,
    /// `hex`: integers are hexadecimal.
    pub hex: bool,
}

/// What is wrong with a launch file. It prints as `LINE:COLUMN: MESSAGE`, to follow the file's name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{line}:{column}: {message}")]
pub struct LaunchError {
    /// The line, from 1.
    pub line: usize,
    /// The character in that line, from 1.
    pub column: usize,
    /// The problem.
    pub message: String,
}
