//! A kernel with all that it takes to compile and run it.

mod baseline;
mod configuration;
mod exact;
mod source;

use std::fmt;
use std::sync::Arc;

use genlab_ir::{Kernel, OpenClSource, Shader, ShaderLaunch, SpirvError, SpirvModule, interpret};
use genlab_judge::{picture_of, sampler_bits};
use genlab_launch::{Buffer, Element, HostArgument, LaunchError, LaunchFile, Preamble};

pub use baseline::Baseline;
pub(crate) use baseline::Buffers;
pub use configuration::Configuration;
pub(crate) use configuration::device;
pub use source::{Format, Language, SourceFile};

/// A kernel and its inputs.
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
    /// The steps that the interpreter gives a work-group before it counts as endless.
    pub step_budget: u64,
    /// How it is compiled. That travels with the case, so that a saved or fuzzed one fails again.
    pub configuration: Configuration,
    /// OpenCL C that means the same, to be compiled in place of the export.
    pub source: Option<SourceFile>,
    /// What it should give, if the interpreter cannot run its source. The kernel then has only parameters.
    pub baseline: Option<Arc<Baseline>>,
    /// What comes before the kernel in its export, and is never run.
    pub(crate) other_kernels: Vec<Case>,
}

impl Case {
    /// A few seconds of the interpreter's time.
    pub const DEFAULT_STEP_BUDGET: u64 = 1 << 25;

    /// A case from its parts, under the compiler's defaults.
    pub fn new(
        kernel: Kernel,
        global_size: [u32; 3],
        group_size: [u32; 3],
        arguments: Vec<HostArgument>,
    ) -> Self {
        Self {
            kernel,
            global_size,
            group_size,
            arguments,
            more_inputs: Vec::new(),
            step_budget: Self::DEFAULT_STEP_BUDGET,
            configuration: Configuration::default(),
            source: None,
            baseline: None,
            other_kernels: Vec::new(),
        }
    }

    /// A kernel with the sizes and arguments of a launch file.
    ///
    /// # Errors
    /// If the file's entries do not suit the kernel's parameters.
    pub fn launched_by(file: &LaunchFile, mut kernel: Kernel) -> Result<Self, LaunchError> {
        let arguments = genlab_compiler::arguments(&kernel);
        let parameters = genlab_runtime::parameters(&arguments);
        let Preamble { global_size, group_size, .. } = *file.launch();
        let mut arguments = file.resolve(&parameters)?;
        // As a buffer, the program's variables start afresh in each run, and are compared after it.
        if !kernel.globals.is_empty() {
            let format = genlab_launch::Format { element: Element::Uchar, hex: true };
            let bytes = kernel.pass_globals("program.variables");
            arguments.push(HostArgument::Buffer(Buffer::new(bytes, format, false)));
        }
        Ok(Self::new(kernel, global_size, group_size, arguments))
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
        let mut case = self.clone();
        let mut more_inputs = std::mem::take(&mut case.more_inputs);
        if let Some(position) = position.checked_sub(1) {
            case.arguments = more_inputs.swap_remove(position);
        }
        case
    }

    /// The same case, compiled otherwise.
    pub(crate) fn under(&self, configuration: Configuration) -> Self {
        Self { configuration, ..self.clone() }
    }

    /// A launch for the interpreter, of one of its [`Self::inputs`].
    ///
    /// # Errors
    /// If there is no memory for a copy of the buffers.
    pub fn interpreter_launch(
        &self,
        arguments: &[HostArgument],
    ) -> Result<interpret::Invocation, interpret::Error> {
        let interpreted = |argument: &HostArgument| match argument {
            HostArgument::Value(bytes, _) => Ok(interpret::Argument::Value(bytes.clone())),
            HostArgument::Null => Ok(interpret::Argument::Null),
            HostArgument::Sampler(sampler) => {
                Ok(interpret::Argument::Value(vec![sampler_bits(*sampler), 0, 0, 0]))
            }
            HostArgument::Local(bytes) => Ok(interpret::Argument::Local(*bytes)),
            HostArgument::Buffer(buffer) => interpret::Argument::buffer(&buffer.bytes),
        };
        let picture = |(position, argument): (usize, &HostArgument)| {
            let HostArgument::Buffer(Buffer { image: Some(shape), .. }) = argument else {
                return None;
            };
            Some((position, picture_of(shape)))
        };
        let pictures = arguments.iter().enumerate().filter_map(picture).collect();
        let arguments = arguments.iter().map(interpreted).collect::<Result<_, _>>()?;
        let mut launch = interpret::Invocation::new(self.global_size, self.group_size, arguments);
        (launch.pictures, launch.step_budget) = (pictures, self.step_budget);
        Ok(launch)
    }

    /// The launch file, for a kernel that is saved as `program` and has the name `kernel` there.
    pub fn launch_file(&self, program: &str, kernel: &str) -> String {
        let Self { global_size, group_size, .. } = *self;
        let preamble =
            Preamble { program: program.into(), kernel: kernel.into(), global_size, group_size };
        let names = self.kernel.parameters().iter().map(|parameter| parameter.name.as_str());
        preamble.to_text(names.zip(&self.arguments))
    }

    /// The program as OpenCL C: its [`Self::source`], or else the export of its verified kernel.
    pub fn opencl_c(&self) -> SourceFile {
        self.source.clone().unwrap_or_else(|| {
            let mut file = self.export_other_kernels();
            let kernel = file.add(&self.kernel.name, &self.kernel);
            SourceFile::exported(&file, kernel)
        })
    }

    /// One file with the exports of a batch, after the other kernels of the first. Gives the file,
    /// and the name of each kernel.
    pub fn export_together(batch: &[&Self]) -> (OpenClSource, Vec<String>) {
        let mut file = batch[0].export_other_kernels();
        let cases = batch.iter().enumerate();
        let names = cases.map(|(i, case)| file.add(&format!("k{i}"), &case.kernel)).collect();
        (file, names)
    }

    /// The program as SPIR-V: its shader, if that is its format, or else with the kernel's name and the build
    /// options of [`Self::opencl_c`].
    ///
    /// # Errors
    /// If it has something that cannot be written.
    pub fn spirv(&self) -> Result<Vec<u8>, SpirvError> {
        if self.configuration.format == Format::Shader {
            return Ok(self.shader()?.spirv);
        }
        let SourceFile { spirv, kernel, .. } = self.opencl_c();
        spirv.map_or_else(|| Self::spirv_together(&[self], &[kernel]), Ok)
    }

    /// The program as a Vulkan compute shader, for any of its inputs.
    ///
    /// # Errors
    /// If it has something that cannot be written.
    pub fn shader(&self) -> Result<Shader, SpirvError> {
        let too_large = |error| SpirvError::Unsupported(format!("a shader of this size ({error})"));
        let (kernel, steps) = genlab_compiler::structurize(&self.kernel).map_err(too_large)?;
        let most_local = |position: usize| {
            let size = |input: &[HostArgument]| {
                if let HostArgument::Local(bytes) = input[position] { bytes } else { 0 }
            };
            self.inputs().map(size).max().unwrap_or(0)
        };
        let local_bytes = (0..self.arguments.len()).map(most_local).collect();
        Shader::new(
            &kernel,
            &steps,
            ShaderLaunch {
                global_size: self.global_size,
                group_size: self.group_size,
                local_bytes,
            },
        )
    }

    /// One module with a batch under these names, after the other kernels of the first.
    pub(crate) fn spirv_together(batch: &[&Self], names: &[String]) -> Result<Vec<u8>, SpirvError> {
        let mut module = SpirvModule::new(batch[0].configuration.isa.has_type(gen_isa::Type::Df));
        for (position, other) in batch[0].other_kernels.iter().enumerate() {
            module.add(&format!("neighbour{position}"), &other.kernel)?;
        }
        batch.iter().zip(names).try_for_each(|(case, name)| module.add(name, &case.kernel))?;
        Ok(module.bytes())
    }

    /// The start of a file for its device.
    pub(crate) fn empty_export(&self) -> OpenClSource {
        OpenClSource::new(self.configuration.isa.has_type(gen_isa::Type::Df))
    }

    /// The same case for another device. An export that this one cannot build is made anew.
    #[must_use]
    pub fn moved_to(mut self, isa: gen_isa::Isa) -> Self {
        self.configuration.isa = isa;
        let source = self.source.take();
        let needed = self.opencl_c().build_options;
        self.source = source.filter(|source| source.build_options.contains(&needed));
        self
    }

    fn export_other_kernels(&self) -> OpenClSource {
        let mut file = self.empty_export();
        for (position, other) in self.other_kernels.iter().enumerate() {
            file.add(&format!("neighbour{position}"), &other.kernel);
        }
        file
    }
}

/// As files, since this is how libFuzzer and proptest show a failing input.
impl fmt::Debug for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let launch_file = self.launch_file("program.gir", &self.kernel.name);
        write!(f, "; {}\n{}\n{launch_file}", self.configuration, self.kernel)
    }
}
