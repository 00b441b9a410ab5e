//! A case with the interpreter's results, and the comparison of Intel's code with them.

use gen_isa::{Isa, Zebin};
use gen_sim::{Executable, Launch, Memory, OutOfMemory, Program};
use genlab_ir::{OpenClSource, Type, interpret};
use genlab_launch::{Buffer, Element, HostArgument};

use super::leads::Leads;
use super::{Kind, Outcome, Symptom, exact};
use crate::check::{Input, Reference, Store, without_panic};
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

impl Subject {
    /// Runs a case with a verified kernel on the interpreter.
    ///
    /// # Errors
    /// If it has no result.
    pub fn new(case: Case) -> Result<Self, interpret::Error> {
        let reference = |arguments| Reference::new(Input(&case, arguments));
        let references = case.inputs().map(reference).collect::<Result<_, _>>()?;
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

    /// OpenCL C without the licence to fuse a product and a sum, or to approximate a function that
    /// the IR has, which leaves it one right result.
    pub fn uncontracted(source: &str) -> String {
        let (exact, source) = (exact::definitions(source), source.trim_start_matches('\u{feff}'));
        format!("#pragma OPENCL FP_CONTRACT OFF\n{exact}#line 1\n{source}")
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
            // What illegal code does tells more than that it is illegal, so that comes first.
            let broken_rules = broken_rules(&executable);
            for input in 0..self.references.len() {
                let launch = self.launch(input, &mut memory).map_err(unrunnable)?;
                if let Err(symptom) = self.run(&executable, &mut memory, &launch, input) {
                    let symptom = Symptom { input, ..symptom };
                    let leads = Leads::of(self, &symptom, &executable, &mut memory).into();
                    let detail = [&[symptom.detail][..], &broken_rules].concat().join("\n");
                    return Err(Symptom { leads, detail, ..symptom });
                }
            }
            if !broken_rules.is_empty() {
                return Err(Symptom::new(Kind::IllegalCode, broken_rules.join("\n")));
            }
            Ok(gen_isa::spill_bytes(executable.info().isa, executable.instructions()))
        };
        without_panic(|| Ok(simulate())).unwrap_or_else(|(_, message)| Err(unrunnable(message)))
    }

    /// Fails if the program may itself be the cause of a symptom.
    pub(super) fn check_blameless(&self, symptom: &Symptom) -> Result<(), interpret::Error> {
        let (reference, input) = (&self.references[symptom.input], self.input(symptom.input));
        match symptom.kind {
            Kind::WrongResult => reference.leeway(input).map(drop),
            Kind::Fault | Kind::Hang => reference.check_blameless(input),
            Kind::IllegalCode
            | Kind::Unsupported
            | Kind::Refused
            | Kind::CompilerCrash
            | Kind::CompilerHang => Ok(()),
        }
    }

    fn input(&self, input: usize) -> Input<'_> {
        Input(&self.case, self.case.inputs().nth(input).expect("each reference has its input"))
    }

    pub(super) fn launch(&self, input: usize, memory: &mut Memory) -> Result<Launch, OutOfMemory> {
        let steps = self.references[input].statistics.instructions;
        let step_budget = steps.saturating_add(100).saturating_mul(SLOWDOWN);
        execute::prepare(&self.case, self.input(input).1, memory, step_budget)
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

    /// The first values that no right run gives, a line each.
    pub(super) fn differences<'a>(
        &self,
        input: usize,
        actual: impl Iterator<Item = &'a [u8]>,
    ) -> Option<Symptom> {
        let reference = &self.references[input];
        let (mut lines, mut count, mut place) = (Vec::new(), 0, None);
        for (buffer @ (position, expected), actual) in reference.buffers().zip(actual) {
            let HostArgument::Buffer(Buffer { format, .. }) = self.case.arguments[position] else {
                continue;
            };
            let (name, size) =
                (&self.case.kernel.parameters()[position].name, format.element.bytes());
            let bytes = match reference.wrong_bytes(self.input(input), buffer, actual) {
                Ok(bytes) => bytes,
                Err(error) => return Some(Symptom::new(Kind::WrongResult, error.to_string())),
            };
            let mut last = None;
            for byte in bytes.filter(|byte| last.replace(byte / size) != Some(byte / size)) {
                place.get_or_insert((position, byte));
                count += 1;
                if count <= SHOWN {
                    let index = byte / size;
                    let [expected, actual] = [expected, actual].map(|bytes| {
                        show(format, bytes.chunks(size).nth(index).unwrap_or_default())
                    });
                    lines.push(format!("{name}[{index}] is {actual}, not {expected}"));
                }
            }
        }
        lines.extend((count > SHOWN).then(|| format!("and {} more", count - SHOWN)));
        place.map(|_| Symptom { place, ..Symptom::new(Kind::WrongResult, lines.join("\n")) })
    }

    /// The element type of the last store that the interpreter makes to a byte of a buffer.
    pub(super) fn type_stored_at(&self, (position, byte): (usize, usize)) -> Option<Type> {
        Store::last_to(self.input(0), position, byte).map(|store| store.element.into())
    }
}

/// The simulator gives illegal code its plain meaning, which hardware need not.
fn broken_rules(executable: &Executable) -> Vec<String> {
    let code = executable.instructions();
    let violations = gen_isa::validate(Isa::default(), code);
    let lines = violations.iter().take(SHOWN).map(|violation| {
        let index = violation.instruction.0 as usize;
        let text = code[index].to_string().split_whitespace().collect::<Vec<_>>().join(" ");
        format!("illegal code: {}\n  at instruction {index}: {text}", violation.reason())
    });
    lines.collect()
}

fn unrunnable(error: impl ToString) -> Symptom {
    Symptom::new(Kind::Unsupported, error.to_string())
}

/// One element, with every digit that tells it from another.
fn show(format: genlab_launch::Format, bytes: &[u8]) -> String {
    let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
    let unused = 64 - 8 * bytes.len();
    match format.element {
        Element::Float if f32::from_bits(bits as u32).is_nan() => format!("NaN ({bits:#x})"),
        Element::Double if f64::from_bits(bits).is_nan() => format!("NaN ({bits:#x})"),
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
    fn code_that_breaks_a_rule_is_a_finding_although_it_runs() {
        let text = "gir 1 kernel k() { entry: return }";
        let case = Case::new(text.parse().unwrap(), [1; 3], [1; 3], Vec::new(), Default::default());
        let legal = compile(case.kernel.clone(), &case.options).unwrap().zebin();
        let subject = Subject::new(case).unwrap();
        let kind_after = |first: &str| {
            let assembly = gen_isa::Assembly::parse(Isa::default(), first).unwrap();
            let mut zebin = legal.clone();
            zebin.kernels[0].code.splice(..0, assembly.encode().unwrap());
            subject.simulate(&zebin, "k").err().map(|symptom| symptom.kind)
        };
        assert_eq!(kind_after("mov (8|M0) r10.0<2>:w r20.0<8;8,1>:d"), None);
        for illegal in
            ["add (8|M0) r10.0<1>:w r20.0<8;8,1>:d 1:d", "mov (8|M0) r10.0<1>:q r20.0<8;8,1>:b"]
        {
            assert_eq!(kind_after(illegal), Some(Kind::IllegalCode), "{illegal}");
        }
    }

    #[test]
    fn a_kernel_that_the_binary_lacks_is_not_blamed_on_the_simulator() {
        let case = Case::from_seed(0);
        let zebin = compile(case.kernel.clone(), &case.options).unwrap().zebin();
        let subject = Subject::new(case).unwrap();
        assert!(subject.simulate(&zebin, "generated").is_ok());
        assert_eq!(subject.simulate(&zebin, "other").unwrap_err().kind, Kind::Refused);
    }
}
