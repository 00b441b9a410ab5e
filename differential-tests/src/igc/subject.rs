//! A case with the interpreter's results, and the comparison of Intel's code with them.

use gen_isa::Zebin;
use gen_sim::{Executable, Launch, Memory, OutOfMemory, Program};
use genlab_ir::{OpenClSource, Type, interpret};
use genlab_launch::{Argument, Element};

use super::leads::Leads;
use super::{Kind, Outcome, Symptom};
use crate::check::{Store, without_panic};
use crate::peers::Exported;
use crate::{Case, FailureKind, execute};

/// How many times more steps than the interpreter's a kernel may take before it counts as hung.
const SLOWDOWN: u64 = 2000;
/// The most differing values that a symptom lists.
const SHOWN: usize = 8;

/// A program to try Intel's compiler on.
#[derive(Clone, Debug)]
pub struct Subject {
    pub(super) case: Case,
    /// OpenCL C that means the same, to be compiled in place of the export.
    pub(super) original: Option<Exported>,
    /// What comes before the export in its file.
    pub(super) neighbours: Vec<Case>,
    /// One for each of the case's inputs.
    references: Vec<Reference>,
}

/// What the interpreter makes of one input.
#[derive(Clone, Debug)]
struct Reference {
    buffers: Vec<Vec<u8>>,
    steps: u64,
}

impl Subject {
    /// Runs a case with a verified kernel on the interpreter.
    ///
    /// # Errors
    /// If it has no result.
    pub fn new(case: Case) -> Result<Self, interpret::Error> {
        let reference = |arguments| {
            let mut launch = execute::launch(&case, arguments);
            let steps = interpret::run(&case.kernel, &mut launch)?.instructions;
            let buffers = launch.arguments.into_iter().filter_map(|argument| match argument {
                interpret::Argument::Buffer(bytes) => Some(bytes),
                _ => None,
            });
            Ok(Reference { buffers: buffers.collect(), steps })
        };
        let references = case.inputs().map(reference).collect::<Result<_, interpret::Error>>()?;
        Ok(Self { case, original: None, neighbours: Vec::new(), references })
    }

    /// With just one of its inputs, which a launch file can hold.
    pub(super) fn with_input(mut self, input: usize) -> Self {
        let references = vec![self.references.swap_remove(input)];
        Self { case: self.case.with_input(input), references, ..self }
    }

    /// Gives the compiler the OpenCL C that the kernel was translated from, with its build options.
    /// That should be [`Self::uncontracted`], and is built to round as the interpreter does.
    #[must_use]
    pub fn written_as(mut self, source: String, build_options: &str) -> Self {
        let build_options =
            format!("-cl-fp32-correctly-rounded-divide-sqrt {build_options}").trim().into();
        let kernel = self.case.kernel.name.clone();
        self.original =
            Some(Exported { source, build_options, kernel, ..Exported::new(&self.case) });
        self
    }

    /// OpenCL C without the licence to fuse a product and a sum, which leaves it one right result.
    pub fn uncontracted(source: &str) -> String {
        format!(
            "#pragma OPENCL FP_CONTRACT OFF\n#line 1\n{}",
            source.trim_start_matches('\u{feff}')
        )
    }

    /// The program as IR.
    pub fn case(&self) -> &Case {
        &self.case
    }

    /// The program as the compiler gets it.
    pub fn exported(&self) -> Exported {
        self.original.clone().unwrap_or_else(|| Exported::after(self.opening(), &self.case))
    }

    /// A file of its neighbours alone.
    pub(super) fn opening(&self) -> OpenClSource {
        let mut source = OpenClSource::default();
        for (position, neighbour) in self.neighbours.iter().enumerate() {
            source.add(&format!("neighbour{position}"), &neighbour.kernel);
        }
        source
    }

    /// Another case, beside the same neighbours.
    pub(super) fn replaced(&self, case: Case) -> Result<Self, interpret::Error> {
        Ok(Self { neighbours: self.neighbours.clone(), ..Self::new(case)? })
    }

    /// Runs the kernel called `name` on each input, and gives the bytes that it spills.
    pub(super) fn simulate(&self, zebin: &Zebin, name: &str) -> Outcome {
        if zebin.code().all(|(own, _)| own != name) {
            let detail = "the build succeeds, but the binary lacks the kernel";
            return Err(Symptom::new(Kind::Refused, detail.into()));
        }
        let simulate = || {
            let mut memory = Memory::new();
            let program = Program::load(zebin.clone(), &mut memory).map_err(unrunnable)?;
            let executable = program.executable(name).map_err(unrunnable)?;
            for input in 0..self.references.len() {
                let launch = self.launch(input, &mut memory).map_err(unrunnable)?;
                if let Err(symptom) = self.run(&executable, &mut memory, &launch, input) {
                    let symptom = Symptom { input, ..symptom };
                    let leads = Leads::of(self, &symptom, &executable, &mut memory).into();
                    return Err(Symptom { leads, ..symptom });
                }
            }
            Ok(gen_isa::spill_bytes(executable.instructions()))
        };
        without_panic(|| Ok(simulate())).unwrap_or_else(|(_, message)| Err(unrunnable(message)))
    }

    pub(super) fn launch(&self, input: usize, memory: &mut Memory) -> Result<Launch, OutOfMemory> {
        let step_budget = self.references[input].steps.saturating_add(100).saturating_mul(SLOWDOWN);
        let arguments = self.case.inputs().nth(input).expect("each reference has its input");
        execute::prepare(&self.case, arguments, memory, step_budget)
    }

    pub(super) fn run(
        &self,
        executable: &Executable,
        memory: &mut Memory,
        launch: &Launch,
        input: usize,
    ) -> Result<(), Symptom> {
        execute::run(executable, memory, launch).map_err(|(kind, detail)| match kind {
            FailureKind::Hang => Symptom::new(Kind::Hang, detail),
            FailureKind::Fault => Symptom::new(Kind::Fault, detail),
            _ => unrunnable(detail),
        })?;
        let buffers = launch.arguments.iter().filter_map(|argument| match argument {
            gen_sim::Argument::Buffer(buffer) => Some(memory.bytes(*buffer)),
            _ => None,
        });
        self.differences(input, buffers).map_or(Ok(()), Err)
    }

    /// The first values that are not the interpreter's, a line each. Any NaN is as good as another.
    pub(super) fn differences<'a>(
        &self,
        input: usize,
        actual: impl Iterator<Item = &'a [u8]>,
    ) -> Option<Symptom> {
        let buffers =
            self.case.arguments.iter().enumerate().filter_map(
                |(position, argument)| match argument {
                    Argument::Buffer(buffer) => Some((position, buffer.format)),
                    _ => None,
                },
            );
        let (mut lines, mut count, mut place) = (Vec::new(), 0, None);
        for (((position, format), expected), actual) in
            buffers.zip(&self.references[input].buffers).zip(actual)
        {
            let (name, size) =
                (&self.case.kernel.parameters()[position].name, format.element.bytes());
            let pairs = expected.chunks(size).zip(actual.chunks(size)).enumerate();
            for (index, (right, wrong)) in pairs.filter(|(_, (right, wrong))| right != wrong) {
                let [expected, actual] = [right, wrong].map(|bytes| show(format, bytes));
                if expected != actual {
                    let byte = right.iter().zip(wrong).take_while(|(x, y)| x == y).count();
                    place.get_or_insert((position, index * size + byte));
                    count += 1;
                    lines.extend(
                        (count <= SHOWN)
                            .then(|| format!("{name}[{index}] is {actual}, not {expected}")),
                    );
                }
            }
        }
        lines.extend((count > SHOWN).then(|| format!("and {} more", count - SHOWN)));
        place.map(|_| Symptom { place, ..Symptom::new(Kind::WrongResult, lines.join("\n")) })
    }

    /// The element type of the last store that the interpreter makes to a byte of a buffer.
    pub(super) fn type_stored_at(&self, (position, byte): (usize, usize)) -> Option<Type> {
        let input = execute::launch(&self.case, &self.case.arguments);
        Store::last_to(&self.case.kernel, input, position, byte).map(|store| store.element.into())
    }
}

fn unrunnable(error: impl ToString) -> Symptom {
    Symptom::new(Kind::Unsupported, error.to_string())
}

/// One element, with every digit that tells it from another.
fn show(format: genlab_launch::Format, bytes: &[u8]) -> String {
    let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
    let unused = 64 - 8 * bytes.len();
    match format.element {
        Element::Float => format!("{:?}", f32::from_bits(bits as u32)),
        Element::Double => format!("{:?}", f64::from_bits(bits)),
        _ if format.hex => format!("{bits:#0digits$x}", digits = 2 + 2 * bytes.len()),
        Element::Char | Element::Short | Element::Int | Element::Long => {
            ((bits << unused).cast_signed() >> unused).to_string()
        }
        _ => bits.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use genlab_compiler::compile;

    use super::*;

    #[test]
    fn a_kernel_that_the_binary_lacks_is_not_blamed_on_the_simulator() {
        let case = Case::from_seed(0);
        let zebin = compile(case.kernel.clone(), &case.options).unwrap().zebin();
        let subject = Subject::new(case).unwrap();
        assert!(subject.simulate(&zebin, "generated").is_ok());
        assert_eq!(subject.simulate(&zebin, "other").unwrap_err().kind, Kind::Refused);
    }
}
