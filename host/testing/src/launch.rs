//! One run of a kernel, on the test's own slices.

use std::path::PathBuf;

use bytemuck::Pod;
use gen_isa::{ImageShape, Sampler};
use gen_sim::{Argument, Memory, NdRange, Printed, Protection};
use genlab_report::Suppressions;
use genlab_runtime::{Binding, LaunchOptions, LoadError, LoadedProgram, bind};

use crate::error::Error;
use crate::program::Program;

/// A kernel with its arguments, which are given in the order of its parameters.
#[must_use = "a launch does nothing until it is run"]
pub struct Launch<'a> {
    program: &'a Program,
    name: &'a str,
    range: NdRange,
    arguments: Vec<Passed<'a>>,
    sanitize: bool,
    suppressions: Vec<PathBuf>,
}

enum Passed<'a> {
    /// A buffer or an image that is copied back afterwards.
    Result(&'a mut [u8], Option<ImageShape>),
    Other(Binding<'a>),
}

/// What a launch did, besides changing its buffers.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Outcome {
    /// Gen instructions executed, over all threads.
    pub instructions: u64,
    /// The output of the kernel's `printf`s as text, with U+FFFD for what is not UTF-8.
    pub printed: String,
    /// The same output, byte for byte.
    pub printed_bytes: Vec<u8>,
    /// How many faults were suppressed.
    pub suppressed: u64,
    /// Why only the machine code was checked, if the launch was sanitized and its source was not.
    pub unchecked: Option<String>,
}

impl Program {
    /// Starts to describe a launch of the kernel called `name`, in one to three dimensions.
    pub fn launch<'a, const D: usize>(
        &'a self,
        name: &'a str,
        global_size: [u32; D],
        group_size: [u32; D],
    ) -> Launch<'a> {
        let range = NdRange::new(global_size, group_size);
        let suppressions = Suppressions::listed();
        Launch { program: self, name, range, arguments: Vec::new(), sanitize: true, suppressions }
    }
}

impl<'a> Launch<'a> {
    /// Passes a buffer that the kernel may only read.
    pub fn input<T: Pod>(self, data: &'a [T]) -> Self {
        self.with(Passed::Other(Binding::slice(
            bytemuck::cast_slice(data),
            Protection::ReadOnly,
            None,
        )))
    }

    /// Passes a buffer that holds the kernel's results afterwards.
    pub fn buffer<T: Pod>(self, data: &'a mut [T]) -> Self {
        self.with(Passed::Result(bytemuck::cast_slice_mut(data), None))
    }

    /// Passes an image that the kernel may only read.
    pub fn input_image<T: Pod>(self, pixels: &'a [T], shape: ImageShape) -> Self {
        self.with(Passed::Other(Binding::slice(
            bytemuck::cast_slice(pixels),
            Protection::ReadOnly,
            Some(shape),
        )))
    }

    /// Passes an image that holds the kernel's results afterwards.
    pub fn image<T: Pod>(self, pixels: &'a mut [T], shape: ImageShape) -> Self {
        self.with(Passed::Result(bytemuck::cast_slice_mut(pixels), Some(shape)))
    }

    /// Passes a sampler.
    pub fn sampler(self, sampler: Sampler) -> Self {
        self.with(Passed::Other(Argument::Sampler(sampler).into()))
    }

    /// Passes a scalar, a vector as an array, or a struct.
    pub fn value<T: Pod>(self, value: T) -> Self {
        self.with(Passed::Other(Argument::Value(bytemuck::bytes_of(&value).into()).into()))
    }

    /// Passes local memory.
    pub fn local(self, bytes: u32) -> Self {
        self.with(Passed::Other(Argument::Local(bytes).into()))
    }

    /// Passes a null pointer.
    pub fn null(self) -> Self {
        self.with(Passed::Other(Argument::Null.into()))
    }

    /// Accepts the faults that a file lists, besides those of the files in `GENLAB_SUPPRESSIONS`.
    pub fn suppressions(mut self, file: impl Into<PathBuf>) -> Self {
        self.suppressions.push(file.into());
        self
    }

    /// Leaves out the checks of the source, and the search for races and uninitialised values. Those
    /// take most of the time.
    pub fn unsanitized(self) -> Self {
        Self { sanitize: false, ..self }
    }

    fn with(mut self, argument: Passed<'a>) -> Self {
        self.arguments.push(argument);
        self
    }

    /// Runs the kernel. Buffers are updated only if all goes well.
    ///
    /// # Errors
    /// If the launch does not suit the kernel, the kernel faults, or some of what it prints is lost.
    pub fn run(self) -> Result<Outcome, Error> {
        let (options, mut memory) = (LaunchOptions::finding_all(self.sanitize), Memory::new());
        let loaded = LoadedProgram::load(&self.program.0, options.checks, &mut memory);
        let loaded = loaded.map_err(|error| match error {
            LoadError::Build(error) => Error::build(error),
            LoadError::Device(error) => Error::launch(error),
        })?;
        let kernel = loaded.kernel(self.name).map_err(Error::launch)?;

        let bindings = self.arguments.iter().map(|passed| match passed {
            Passed::Result(bytes, image) => Binding::slice(bytes, Protection::ReadWrite, *image),
            Passed::Other(binding) => binding.clone(),
        });
        let launch = bind(self.range, bindings, options, &mut memory).map_err(Error::launch)?;
        let is_result = |&position: &usize| matches!(self.arguments[position], Passed::Result(..));
        let results: Vec<_> = (0..self.arguments.len()).filter(is_result).collect();
        let suppressions = Suppressions::read(&self.suppressions).map_err(Error::launch)?;
        let launcher = kernel.launcher().with_results(&results).with_suppressions(&suppressions);
        let outcome = launcher.run(&mut memory, &launch, None).map_err(Error::launch)?;

        let figures = outcome.result.map_err(|faulted| Error::Faults(faulted.reports().faults))?;
        let Printed { text: printed_bytes, is_cut_short, .. } = outcome.printed;
        if is_cut_short {
            return Err(Error::OutputLost(printed_bytes));
        }
        for pair in self.arguments.into_iter().zip(launch.arguments.iter().map(Argument::buffer)) {
            if let (Passed::Result(bytes, _), Some(buffer)) = pair {
                bytes.copy_from_slice(memory.bytes(buffer));
            }
        }
        let printed = String::from_utf8_lossy(&printed_bytes).into();
        let suppressed = outcome.remarks.suppressed.iter().map(|it| it.count).sum();
        let unchecked = outcome.remarks.unchecked.into_iter().next().map(|it| it.reason);
        let instructions = figures.statistics.instructions;
        Ok(Outcome { instructions, printed, printed_bytes, suppressed, unchecked })
    }
}
