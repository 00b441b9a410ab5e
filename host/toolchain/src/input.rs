//! The forms in which a program may come.

/// What to build. A `name` is that of the file in diagnostics and line tables.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "the fields say it")]
pub enum Input {
    /// OpenCL C, in any encoding that extends ASCII.
    OpenClC { name: String, text: Vec<u8> },
    /// SPIR-V modules, which may use each other's functions.
    Spirv(Vec<Vec<u8>>),
    /// A kernel in genlab's IR.
    Ir { name: String, text: String },
    /// A kernel in `iga64`'s syntax, under a header that says how it is launched.
    Assembly { name: String, text: String },
    /// A zebin, or Intel's legacy container.
    Binary(Vec<u8>),
}

impl Input {
    /// OpenCL C.
    pub fn opencl_c(name: impl Into<String>, text: impl Into<Vec<u8>>) -> Self {
        Self::OpenClC { name: name.into(), text: text.into() }
    }
}
