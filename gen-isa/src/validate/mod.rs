//! Whether code is legal.
//!
//! The hardware gives no error for most illegal instructions, and neither does Intel's assembler,
//! so a compiler's output is held against these rules. They are those of Intel's manuals, Mesa's
//! validator and `iga64`, loosened where Intel's own compiler shows more to be allowed.
//! `docs/hardware.md` has the source of each. A generation's tables say what each opcode takes, and
//! which of the rules that come and go it has.
//!
//! Not checked: where indirect operands point, descriptors read from a0, messages that
//! [`Message`](crate::Message) lacks, and hazards between instructions.

mod annotations;
mod bfloat;
mod controls;
mod crossbar;
mod dpas;
mod flow;
mod mixed_float;
mod operands;
mod regions;
mod sends;
mod types;

use std::fmt::{self, Display, Formatter};

use crate::isa::{Takes, Ternary};
use crate::{
    Compaction, Destination, DestinationRegion, EncodeProblem, Instruction, Isa, Label, Opcode,
    Operands, Rule, Source, encode,
};

/// An instruction that breaks a rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("instruction {}: {}", instruction.0, self.reason())]
pub struct Violation {
    /// The instruction.
    pub instruction: Label,
    /// The rule.
    pub rule: Rule,
    detail: Detail,
}

impl Violation {
    /// The rule in words, with the operand or field at fault.
    pub fn reason(&self) -> impl Display + use<> {
        Breach { rule: self.rule, detail: self.detail }
    }
}

/// The part of an instruction that breaks a rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Detail {
    Whole,
    Destination,
    Source(u8),
    Encoding(EncodeProblem),
}

/// A [`Violation`] that does not know its instruction yet.
struct Breach {
    rule: Rule,
    detail: Detail,
}

impl From<Rule> for Breach {
    fn from(rule: Rule) -> Self {
        Self { rule, detail: Detail::Whole }
    }
}

impl From<EncodeProblem> for Breach {
    fn from(problem: EncodeProblem) -> Self {
        Self { rule: Rule::Encodable, detail: Detail::Encoding(problem) }
    }
}

impl Display for Breach {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self.detail {
            Detail::Whole => self.rule.fmt(f),
            Detail::Destination => write!(f, "dst: {}", self.rule),
            Detail::Source(index) => write!(f, "src{index}: {}", self.rule),
            Detail::Encoding(problem) => problem.fmt(f),
        }
    }
}

/// The outcome of some rules: the first that is broken.
type Check = Result<(), Rule>;

#[inline(always)]
fn require(holds: bool, rule: Rule) -> Check {
    if holds { Ok(()) } else { Err(rule) }
}

/// As [`require`], for a rule that not every generation has.
#[inline(always)]
fn require_on(isa: Isa, holds: bool, rule: Rule) -> Check {
    require(holds || !isa.has_rule(rule), rule)
}

/// An instruction that computes a destination from sources.
struct Computation<'a> {
    isa: Isa,
    takes: &'a Takes,
    instruction: &'a Instruction,
    destination: &'a Destination,
    sources: &'a [Source],
}

impl Computation<'_> {
    fn lanes(&self) -> u32 {
        self.instruction.channels.size.into()
    }

    /// Whether it has three sources, in a generation that lays those out in Align1.
    fn is_align1_ternary(&self) -> bool {
        self.sources.len() == 3 && matches!(self.isa.encoding().ternary, Ternary::Align1(_))
    }

    fn is_align16(&self) -> bool {
        !matches!(self.destination.region, DestinationRegion::Stride(_))
    }

    fn check(&self) -> Result<(), Breach> {
        for (index, source) in self.sources.iter().enumerate() {
            operands::source(self, index, source)
                .and_then(|()| regions::source(self, index, source))
                .map_err(|rule| Breach { rule, detail: Detail::Source(index as u8) })?;
        }
        types::check(self)?;
        operands::destination(self)
            .and_then(|()| regions::destination(self))
            .map_err(|rule| Breach { rule, detail: Detail::Destination })?;
        if self.isa.has_rule(Rule::FloatRegion) {
            for (index, source) in self.sources.iter().enumerate() {
                crossbar::source(self, index, source)
                    .map_err(|rule| Breach { rule, detail: Detail::Source(index as u8) })?;
            }
        }
        Ok(())
    }
}

/// Every instruction of a kernel that breaks a rule, in order, each with the first rule it breaks.
/// Legal code gives none, and can be encoded.
pub fn validate(isa: impl Into<Isa>, instructions: &[Instruction]) -> Vec<Violation> {
    let isa = isa.into();
    // Encoding comes last, because the rules say more clearly what is wrong.
    violations(instructions, |instruction| {
        check(isa, instruction)?;
        Ok(crate::encoding::check(isa, instruction)?)
    })
}

/// As [`validate`] and then [`encode`], with each instruction encoded once and not twice.
///
/// # Errors
/// A violation, if the code has any.
pub fn encode_legal(
    isa: Isa,
    instructions: &[Instruction],
    compaction: Compaction,
) -> Result<Vec<u8>, Violation> {
    match violations(instructions, |instruction| check(isa, instruction)).first() {
        Some(&violation) => Err(violation),
        None => encode(isa, instructions, compaction).map_err(|error| {
            let Breach { rule, detail } = error.problem.into();
            Violation { instruction: error.instruction, rule, detail }
        }),
    }
}

impl Instruction {
    /// The first rule that it breaks by itself, wherever it stands and whatever it waits for.
    pub fn broken_rule(&self, isa: Isa) -> Option<impl Display + use<>> {
        check_alone(isa, self).err()
    }
}

fn violations(
    instructions: &[Instruction],
    check: impl Fn(&Instruction) -> Result<(), Breach>,
) -> Vec<Violation> {
    let unpadded = instructions.iter().rposition(|last| last.opcode != Opcode::Illegal);
    let instructions = &instructions[..unpadded.map_or(instructions.len(), |last| last + 1)];

    let mut flow = flow::Flow::new(instructions);
    let mut violations = Vec::new();
    for (index, instruction) in instructions.iter().enumerate() {
        // The flow must see every instruction, whatever else is wrong with it.
        let flow_check = flow.step(index);
        let outcome = check(instruction).and(flow_check.map_err(Breach::from));
        if let Err(Breach { rule, detail }) = outcome {
            violations.push(Violation { instruction: Label(index as u32), rule, detail });
        }
    }
    violations
}

/// The rules that one instruction can be held against alone.
fn check(isa: Isa, instruction: &Instruction) -> Result<(), Breach> {
    check_alone(isa, instruction)?;
    if isa.has_software_scoreboard() {
        annotations::check(isa, instruction)?;
    }
    Ok(())
}

/// Those that are not about its annotation.
#[inline]
fn check_alone(isa: Isa, instruction: &Instruction) -> Result<(), Breach> {
    if !instruction.has_operands_of_its_form() {
        return Err(EncodeProblem::WrongOperands.into());
    }
    let takes = isa.definition().opcodes.takes(instruction.opcode);
    let takes = takes.ok_or(EncodeProblem::Unrepresentable("opcode"))?;
    controls::check(isa, takes, instruction)?;
    match &instruction.operands {
        Operands::Alu { destination, sources } | Operands::Math { destination, sources, .. } => {
            Computation { isa, takes, instruction, destination, sources }.check()?;
        }
        Operands::Send(send) => sends::check(isa, instruction, send)?,
        Operands::Jump { link, target } => operands::jump(isa, *link, *target)?,
        Operands::Dpas(operands) => dpas::check(isa, instruction, operands)?,
        Operands::None | Operands::Branch { .. } | Operands::Sync { .. } => {}
    }
    Ok(())
}
