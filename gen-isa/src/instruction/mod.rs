//! One decoded instruction.
//!
//! Register and flag numbers are wider than any encoding, and branches name instructions rather than
//! bytes, so that code can run before it has been allocated or encoded.

mod dpas;
mod opcode;
mod operand;
mod scoreboard;
mod send;

use arrayvec::ArrayVec;

pub use dpas::*;
pub use opcode::*;
pub use operand::*;
pub use scoreboard::*;
pub use send::*;

/// An instruction, independent of whether it is stored in 8 or 16 bytes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Instruction {
    /// The operation.
    pub opcode: Opcode,
    /// The lanes that it computes and the channels that enable them.
    pub channels: Channels,
    /// `(W)`: runs whatever the dispatch mask and branch state say. The predicate still applies.
    pub no_mask: bool,
    /// Reads [`Self::flag`] to enable lanes, or on `sel` to choose a source.
    pub predicate: Option<Predicate>,
    /// Tests the result, and writes [`Self::flag`] except on `sel` and `csel`.
    pub condition: Option<Condition>,
    /// The one flag field, shared by the predicate and the condition.
    pub flag: Flag,
    /// `(sat)`: clamps the result.
    pub saturate: bool,
    /// What `bfn` computes: bit `src0 + 2 * src1 + 4 * src2` is the result. Otherwise 0.
    pub truth_table: u8,
    /// What it waits for, under a software scoreboard.
    pub annotation: Annotation,
    /// The options in braces.
    pub options: Options,
    /// The operands, in the form that the opcode takes.
    pub operands: Operands,
}

impl Instruction {
    /// An instruction under the execution mask, with no predicate, condition or option.
    pub fn new(opcode: Opcode, channels: Channels, operands: Operands) -> Self {
        Self {
            opcode,
            channels,
            no_mask: false,
            predicate: None,
            condition: None,
            flag: Flag(0),
            saturate: false,
            truth_table: 0,
            annotation: Annotation::NONE,
            options: Options::default(),
            operands,
        }
    }

    /// The instructions that it may branch to: the JIP, then the UIP.
    pub fn labels(&self) -> impl Iterator<Item = Label> {
        let (first, second) = match self.operands {
            Operands::Branch { jip, uip } => (Some(jip), uip),
            Operands::Jump { target: JumpTarget::Label(label), .. } => (Some(label), None),
            _ => (None, None),
        };
        first.into_iter().chain(second)
    }

    /// [`Self::labels`], to be changed.
    pub fn labels_mut(&mut self) -> impl Iterator<Item = &mut Label> {
        let (first, second) = match &mut self.operands {
            Operands::Branch { jip, uip } => (Some(jip), uip.as_mut()),
            Operands::Jump { target: JumpTarget::Label(label), .. } => (Some(label), None),
            _ => (None, None),
        };
        first.into_iter().chain(second)
    }

    /// Whether the operands are of the kind and number that the opcode takes.
    #[inline]
    pub fn has_operands_of_its_form(&self) -> bool {
        match (self.opcode.form(), &self.operands) {
            (Form::Unary, Operands::Alu { sources, .. }) => {
                sources.len() == 1 || sources.len() == 2 && self.opcode == Opcode::Movi
            }
            (Form::Binary, Operands::Alu { sources, .. }) => sources.len() == 2,
            (Form::Ternary, Operands::Alu { sources, .. }) => sources.len() == 3,
            (Form::Math, Operands::Math { function, sources, .. }) => {
                sources.len() == function.source_count()
            }
            (Form::Jump, Operands::Jump { link, target }) => {
                let suits_opcode = match target {
                    JumpTarget::Label(_) => self.opcode != Opcode::Ret,
                    JumpTarget::Register(source) => matches!(source, Source::Register { .. }),
                };
                suits_opcode && link.is_some() == self.opcode.is_call()
            }
            (Form::Bare, Operands::None)
            | (Form::Sync, Operands::Sync { .. })
            | (Form::Dpas, Operands::Dpas(_))
            | (Form::Send | Form::SplitSend, Operands::Send(_))
            | (Form::BranchJip, Operands::Branch { uip: None, .. })
            | (Form::BranchJipUip, Operands::Branch { uip: Some(_), .. }) => true,
            _ => false,
        }
    }
}

/// `(size|Moffset)`: lane `i` is enabled by channel `offset + i`. The offset never moves an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Channels {
    /// The execution size: 1, 2, 4, 8, 16 or 32.
    pub size: u8,
    /// The first channel, a multiple of 4.
    pub offset: u8,
}

impl Channels {
    /// The first `size` channels.
    pub const fn first(size: u8) -> Self {
        Self { size, offset: 0 }
    }
}

/// A 16-bit flag subregister: f0.0, f0.1, f1.0 and f1.1 are 0 to 3, and so on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Flag(pub u32);

/// How flag bits enable lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Predicate {
    /// Which bits each lane looks at.
    pub control: PredicateControl,
    /// `~`: applied last.
    pub inverted: bool,
}

/// Which flag bits a lane looks at.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PredicateControl {
    /// Its own channel's.
    PerChannel,
    /// `anyv`: its channel's bit in either flag register.
    AnyVertical,
    /// `allv`: its channel's bit in both flag registers.
    AllVertical,
    /// `any2h` to `any32h`: any bit of its aligned group of this many.
    Any(u8),
    /// `all2h` to `all32h`: every bit of its aligned group of this many.
    All(u8),
    /// `any`: the bit of any channel of the instruction.
    AnyChannel,
    /// `all`: the bit of every channel of the instruction.
    AllChannels,
}

/// A conditional modifier.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the relations name themselves")]
pub enum Condition {
    Eq,
    Ne,
    Gt,
    Ge,
    Lt,
    Le,
    Overflow,
    Unordered,
    /// `(eo)`, implied by `math.invm` and `math.rsqtm`.
    EarlyOut,
}

/// Instruction options.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Options {
    /// `AccWrEn`: the accumulator is an implicit destination.
    pub accumulator_write: bool,
    /// `.b` on a branch; it turns `goto` into a backward jump.
    pub branch_control: bool,
    /// `Compacted`: stored in 8 bytes.
    pub compacted: bool,
    /// `EOT`: this send ends the thread.
    pub end_of_thread: bool,
    /// `Switch`: a hint to run another thread.
    pub switch: bool,
    /// `Atomic`: a hint not to run another thread.
    pub atomic: bool,
    /// `NoDDClr`: leaves the scoreboard set.
    pub no_dependency_clear: bool,
    /// `NoDDChk`: does not wait on the scoreboard.
    pub no_dependency_check: bool,
    /// `NoSrcDepSet`: a send does not mark its payload as in use.
    pub no_source_dependency_set: bool,
    /// `Breakpoint`.
    pub breakpoint: bool,
    /// `ExBSO`: the extended descriptor in a0 is all the offset of a bindless surface.
    pub bindless_offset: bool,
    /// `Serialize`: a pair of fused EUs send this message one after the other.
    pub serialize: bool,
    /// `NoAccSBSet`: the hardware does not track the accumulator that this writes.
    pub no_accumulator_dependency_set: bool,
}

/// The position of an instruction in its kernel, counted in instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Label(pub u32);

/// The operands of an instruction. [`Opcode::form`] says which an opcode takes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the variants describe their fields")]
pub enum Operands {
    /// `nop` and `illegal`.
    None,
    /// A destination and one to three sources. `wait` names its register as both.
    Alu { destination: Destination, sources: ArrayVec<Source, 3> },
    /// `math.function`, with one or two sources.
    Math { function: MathFunction, destination: Destination, sources: ArrayVec<Source, 3> },
    /// `dpas` and `dpasw`.
    Dpas(Dpas),
    /// `sync.function`, whose argument is `None` for `null`.
    Sync { function: SyncFunction, argument: Option<Source> },
    /// `send` and `sends`.
    Send(Send),
    /// `if`, `else`, `endif`, `while`, `break`, `cont`, `halt`, `goto` and `join`.
    Branch { jip: Label, uip: Option<Label> },
    /// `jmpi`, `call` and `ret`. `call` writes `link`, and `ret` reads it through `target`.
    Jump { link: Option<Destination>, target: JumpTarget },
}

/// Where `jmpi`, `call` or `ret` goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum JumpTarget {
    /// A fixed instruction.
    Label(Label),
    /// A byte distance, or for `ret` the saved address and mask.
    Register(Source),
}
