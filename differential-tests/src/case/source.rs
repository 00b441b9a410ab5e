//! A case as OpenCL C.

use genlab_ir::OpenClSource;
use serde::{Deserialize, Serialize};

use super::exact;

/// The form in which a compiler takes a case, and so the terms in which its failures are told.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// genlab's IR.
    Ir,
    /// OpenCL C.
    OpenClC,
}

/// What a compiler other than ours is given.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Format {
    /// OpenCL C.
    #[default]
    #[serde(rename = "cl")]
    OpenClC,
    /// SPIR-V. Failures are still told in the terms of the OpenCL C that means the same.
    #[serde(rename = "spv")]
    Spirv,
    /// A Vulkan compute shader. The same goes for it.
    #[serde(rename = "shader")]
    Shader,
}

impl Format {
    /// The name of a program's file.
    pub const fn file(self) -> &'static str {
        match self {
            Self::OpenClC => "program.cl",
            Self::Spirv | Self::Shader => "program.spv",
        }
    }

    pub(crate) fn is_default(&self) -> bool {
        *self == Self::default()
    }

    /// What asks `genlab check` for it, if anything must.
    pub(crate) fn argument(self) -> Option<String> {
        (self == Self::Spirv).then(|| "--format spv".into())
    }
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
    /// The same kernels as SPIR-V, if they were compiled as that.
    pub spirv: Option<Vec<u8>>,
}

impl SourceFile {
    /// Exported IR.
    pub(crate) fn exported(file: &OpenClSource, kernel: String) -> Self {
        Self {
            text: file.to_string(),
            build_options: file.build_option().unwrap_or_default().into(),
            kernel,
            spirv: None,
        }
    }

    /// Its options for any driver. A case's work-groups are uniform without the promise, and when a
    /// build with it fails, PoCL gives a remark on the option in place of the errors.
    pub(crate) fn portable_options(&self) -> String {
        self.build_options.replace("-cl-uniform-work-group-size", "").trim().into()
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
            spirv: None,
        }
    }
}
