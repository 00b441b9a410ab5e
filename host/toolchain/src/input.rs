//! The forms in which a program may come.

use std::io;
use std::path::Path;

use gen_isa::Zebin;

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

    /// A binary is known by its content, and the others by their extension. `None` is none of them.
    ///
    /// # Errors
    /// If the file cannot be read, or should be text and is not.
    pub fn read(path: &Path) -> io::Result<Option<Self>> {
        let (bytes, name) = (genlab_files::read(path)?, path.to_string_lossy().into_owned());
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        let decoded = || genlab_files::decode(&bytes);
        Ok(Some(match extension.to_str() {
            _ if Zebin::is_container(&bytes) => Self::Binary(bytes),
            Some("spv") => Self::Spirv(vec![bytes]),
            Some("gir") => Self::Ir { name, text: decoded()?.0.into() },
            Some("asm" | "s") => Self::Assembly { name, text: decoded()?.0.into() },
            Some("cl") => match decoded()? {
                (text, true) => Self::opencl_c(name, text.into_owned()),
                // Bytes that are not UTF-8 stay as they are, since a string may hold them.
                (_, false) => Self::opencl_c(name, bytes),
            },
            _ => return Ok(None),
        }))
    }

    /// Its name and its text, if it is text.
    pub(crate) fn named_text(&self) -> Option<(&str, &[u8])> {
        match self {
            Self::OpenClC { name, text } => Some((name, text)),
            Self::Ir { name, text } | Self::Assembly { name, text } => {
                Some((name, text.as_bytes()))
            }
            Self::Spirv(_) | Self::Binary(_) => None,
        }
    }
}
