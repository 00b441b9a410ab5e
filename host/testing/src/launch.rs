//! One run of a kernel, on the test's own slices.

use bytemuck::Pod;
use gen_sim::{Checks, Memory, NdRange, Printed, PrintfBuffer, Protection, RunError};

use crate::{Error, Program};

/// A kernel with its arguments, which are given in the order of its parameters.
#[must_use = "a launch does nothing until it is run"]
pub struct Launch<'a> {
    program: &'a Program,
    name: &'a str,
    range: NdRange,
    arguments: Vec<Argument<'a>>,
    checks: Checks,
}

enum Argument<'a> {
    Input(&'a [u8]),
    Buffer(&'a mut [u8]),
    Other(gen_sim::Argument),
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
        Launch { program: self, name, range, arguments: Vec::new(), checks: Checks::Sanitize }
    }
}

impl<'a> Launch<'a> {
    /// Passes a buffer that the kernel may only read.
    pub fn input<T: Pod>(self, data: &'a [T]) -> Self {
        self.with(Argument::Input(bytemuck::cast_slice(data)))
    }

    /// Passes a buffer that holds the kernel's results afterwards.
    pub fn buffer<T: Pod>(self, data: &'a mut [T]) -> Self {
        self.with(Argument::Buffer(bytemuck::cast_slice_mut(data)))
    }

    /// Passes a scalar, a vector as an array, or a struct.
    pub fn value<T: Pod>(self, value: T) -> Self {
        self.with(Argument::Other(gen_sim::Argument::Value(bytemuck::bytes_of(&value).into())))
    }

    /// Passes local memory.
    pub fn local(self, bytes: u32) -> Self {
        self.with(Argument::Other(gen_sim::Argument::Local(bytes)))
    }

    /// Passes a null pointer.
    pub fn null(self) -> Self {
        self.with(Argument::Other(gen_sim::Argument::Null))
    }

    /// Leaves out the search for races and uninitialised values, which takes most of the time.
    pub fn unsanitized(self) -> Self {
        Self { checks: Checks::AllFaults, ..self }
    }

    fn with(mut self, argument: Argument<'a>) -> Self {
        self.arguments.push(argument);
        self
    }

    /// Runs the kernel. Buffers are updated only if all goes well.
    ///
    /// # Errors
    /// If the launch does not suit the kernel, the kernel faults, or some of what it prints is lost.
    pub fn run(self) -> Result<Outcome, Error> {
        let (zebin, source) = match (self.program, self.checks) {
            (Program { for_sanitizer: Some((zebin, source)), .. }, Checks::Sanitize)
            | (Program { zebin, source, .. }, _) => (zebin, source),
        };
        let mut memory = Memory::new();
        let loaded = gen_sim::Program::load(zebin.clone(), &mut memory).map_err(Error::launch)?;
        let executable = loaded.executable(self.name).map_err(Error::launch)?;

        let (mut arguments, mut results) = (Vec::new(), Vec::new());
        for argument in self.arguments {
            let mut upload =
                |bytes, protection| memory.upload(bytes, protection).map_err(Error::launch);
            arguments.push(match argument {
                Argument::Input(bytes) => {
                    gen_sim::Argument::Buffer(upload(bytes, Protection::ReadOnly)?)
                }
                Argument::Buffer(bytes) => {
                    let buffer = upload(bytes, Protection::ReadWrite)?;
                    results.push((buffer, bytes));
                    gen_sim::Argument::Buffer(buffer)
                }
                Argument::Other(argument) => argument,
            });
        }
        let printf =
            PrintfBuffer::for_kernel(executable.info(), &mut memory).map_err(Error::launch)?;
        let mut launch = gen_sim::Launch::new(self.range, arguments);
        (launch.checks, launch.step_budget) = (self.checks, self.checks.default_step_budget());
        launch.printf_buffer = printf.as_ref().map(PrintfBuffer::buffer);
        source.advise(self.name, &mut launch);

        let (instructions, mut faults, is_finished) = match executable.run(&mut memory, &launch) {
            Ok(statistics) => (statistics.instructions, Vec::new(), true),
            Err(RunError::Faults(found)) => (0, found.faults, found.is_finished),
            Err(error) => return Err(Error::launch(error)),
        };
        for &(buffer, _) in results.iter().filter(|_| is_finished) {
            faults.extend(memory.uninitialized_results(buffer));
        }
        if !faults.is_empty() {
            return Err(Error::Faults(source.reports(&faults).faults));
        }
        let output = printf.map(|buffer| buffer.finish(executable.info(), &mut memory));
        let Printed { text: printed_bytes, is_cut_short, .. } = output.unwrap_or_default();
        if is_cut_short {
            return Err(Error::OutputLost(printed_bytes));
        }
        results.into_iter().for_each(|(buffer, bytes)| bytes.copy_from_slice(memory.bytes(buffer)));
        let printed = String::from_utf8_lossy(&printed_bytes).into();
        Ok(Outcome { instructions, printed, printed_bytes })
    }
}
