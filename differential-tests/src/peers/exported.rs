//! A case as OpenCL C.

use genlab_ir::OpenClSource;
use genlab_launch::{HostArgument, Preamble};

use crate::Case;

/// OpenCL C, with all that it takes to run it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Exported {
    /// The program.
    pub source: String,
    /// The options to build it with. Exported IR needs none.
    pub build_options: String,
    /// The kernel's name in it.
    pub kernel: String,
    /// Work-items in each dimension.
    pub global_size: [u32; 3],
    /// Work-items of one work-group in each dimension.
    pub group_size: [u32; 3],
    /// The name and the argument of each parameter.
    pub arguments: Vec<(String, HostArgument)>,
}

impl Exported {
    /// A case whose kernel is verified.
    pub fn new(case: &Case) -> Self {
        Self::after(OpenClSource::default(), case)
    }

    /// A case after the kernels that `source` already has.
    pub(crate) fn after(mut source: OpenClSource, case: &Case) -> Self {
        let kernel = source.add(&case.kernel.name, &case.kernel);
        let names = case.kernel.parameters().iter().map(|parameter| parameter.name.clone());
        Self {
            source: source.to_string(),
            build_options: String::new(),
            kernel,
            global_size: case.global_size,
            group_size: case.group_size,
            arguments: names.zip(case.arguments.iter().cloned()).collect(),
        }
    }

    /// The launch file, for a source that is saved as `program`.
    pub fn launch_file(&self, program: &str) -> String {
        let Self { global_size, group_size, .. } = *self;
        let launch = Preamble {
            program: program.into(),
            kernel: self.kernel.clone(),
            global_size,
            group_size,
        };
        launch.to_text(self.arguments.iter().map(|(name, argument)| (name.as_str(), argument)))
    }
}
