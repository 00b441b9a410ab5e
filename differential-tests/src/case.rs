//! A kernel with all that it takes to compile and run it.

use std::fmt;

use genlab_compiler::Options;
use genlab_ir::Kernel;
use genlab_launch::{HostArgument, LaunchError, LaunchFile, Preamble};

/// A kernel, its input, and the options to compile it with.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Case {
    /// The program.
    pub kernel: Kernel,
    /// Work-items in each dimension.
    pub global_size: [u32; 3],
    /// Work-items of one work-group in each dimension.
    pub group_size: [u32; 3],
    /// One for each of the kernel's parameters.
    pub arguments: Vec<HostArgument>,
    /// Further sets of arguments, which a launch file has no room for.
    pub more_inputs: Vec<Vec<HostArgument>>,
    /// How to compile it. A check tries each width in place of the one here.
    pub options: Options,
    /// The steps that the interpreter gives a work-group before it counts as endless.
    pub step_budget: u64,
}

impl Case {
    /// A few seconds of the interpreter's time.
    pub const DEFAULT_STEP_BUDGET: u64 = 1 << 25;

    /// A case from its parts.
    pub fn new(
        kernel: Kernel,
        global_size: [u32; 3],
        group_size: [u32; 3],
        arguments: Vec<HostArgument>,
        options: Options,
    ) -> Self {
        let (more_inputs, step_budget) = (Vec::new(), Self::DEFAULT_STEP_BUDGET);
        Self { kernel, global_size, group_size, arguments, more_inputs, options, step_budget }
    }

    /// A kernel with the sizes and arguments of a launch file, under the default options.
    ///
    /// # Errors
    /// If the file's entries do not suit the kernel's parameters.
    pub fn launched_by(file: &LaunchFile, kernel: Kernel) -> Result<Self, LaunchError> {
        let arguments = genlab_compiler::arguments(&kernel);
        let parameters = genlab_runtime::parameters(&arguments);
        let Preamble { global_size, group_size, .. } = *file.launch();
        Ok(Self::new(
            kernel,
            global_size,
            group_size,
            file.resolve(&parameters)?,
            Options::default(),
        ))
    }

    /// Every set of arguments, starting with [`Self::arguments`].
    pub fn inputs(&self) -> impl Iterator<Item = &[HostArgument]> {
        std::iter::once(&self.arguments).chain(&self.more_inputs).map(Vec::as_slice)
    }

    /// The case with just one of its [`Self::inputs`].
    ///
    /// # Panics
    /// If there is none at `position`.
    #[must_use]
    pub fn with_input(&self, position: usize) -> Self {
        let arguments = self.inputs().nth(position).expect("the case has this input").to_vec();
        let (kernel, options) = (self.kernel.clone(), self.options.clone());
        Self { kernel, arguments, more_inputs: Vec::new(), options, ..*self }
    }

    /// The launch file, for a kernel that is saved as `program`.
    pub fn launch_file(&self, program: &str) -> String {
        let (global_size, group_size) = (self.global_size, self.group_size);
        let launch = Preamble {
            program: program.to_owned(),
            kernel: self.kernel.name.clone(),
            global_size,
            group_size,
        };
        let names = self.kernel.parameters().iter().map(|parameter| parameter.name.as_str());
        launch.to_text(names.zip(&self.arguments))
    }
}

/// As files, since this is how libFuzzer and proptest show a failing input.
impl fmt::Debug for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "; {:?}\n{}\n{}", self.options, self.kernel, self.launch_file("program.gir"))
    }
}
