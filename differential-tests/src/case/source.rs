//! A case as OpenCL C.

use genlab_ir::OpenClSource;

use super::exact;

/// The form in which a compiler takes a case, and so the terms in which its failures are told.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// genlab's IR.
    Ir,
    /// OpenCL C.
    OpenClC,
}

/// A file of OpenCL C that has a case's kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceFile {
    /// What the file holds.
    pub text: String,
    /// The options to build it with.
    pub build_options: String,
    /// The kernel's name in it.
    pub kernel: String,
}

impl SourceFile {
    /// Exported IR.
    pub(crate) fn exported(file: &OpenClSource, kernel: String) -> Self {
        Self {
            text: file.to_string(),
            build_options: file.build_option().unwrap_or_default().into(),
            kernel,
        }
    }

    /// A user's text, without the licence to fuse a product and a sum, or to approximate a function
    /// that the IR has. That leaves it one right result.
    pub fn exact(text: &str, build_options: &str, kernel: String) -> Self {
        let (definitions, text) = (exact::definitions(text), text.trim_start_matches('\u{feff}'));
        let build_options = format!("-cl-fp32-correctly-rounded-divide-sqrt {build_options}");
        Self {
            text: format!("#pragma OPENCL FP_CONTRACT OFF\n{definitions}#line 1\n{text}"),
            build_options: build_options.trim().into(),
            kernel,
        }
    }
}
