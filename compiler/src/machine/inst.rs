//! One instruction.

use std::ops::Not;

use arrayvec::ArrayVec;
use gen_isa::{Arf, Channels, Condition, MathFunction, Message, Opcode};
use genlab_ir::Location;

use super::{Operand, Slice, VFlag};

/// What an instruction computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the hardware's own words")]
pub enum Function {
    Alu(Opcode),
    Math(MathFunction),
    /// `bfn`, with its truth table.
    Boolean(u8),
}

/// A message. Each payload and the response is a *vector*: parts that need consecutive registers.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs, reason = "the hardware's own words")]
pub struct Send {
    pub message: Message,
    /// The addresses or header, then the data.
    pub payloads: [Vec<Part>; 2],
    pub response: Vec<Part>,
}

/// An element for each of `lanes`, packed from the start of `grfs` registers.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "the hardware's own words")]
pub struct Part {
    pub operand: Operand,
    /// Those of the send, unless this is a header or a block.
    pub lanes: u8,
    pub grfs: u32,
}

/// What an instruction does, and to what.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs, reason = "the hardware's own words")]
pub enum Operation {
    Compute {
        function: Function,
        destination: Operand,
        sources: ArrayVec<Operand, 3>,
    },
    Send(Box<Send>),
    /// Each lane takes the element that lies `offset` bytes into `source`, which has `lanes` of them.
    /// That of a lane which is not active may be anything. It is an indirect `mov`, with its addresses.
    Gather {
        destination: Operand,
        source: Operand,
        lanes: u8,
        offset: Operand,
    },
    If,
    Else,
    EndIf,
    Loop,
    While,
    Break,
    Continue,
    /// No instruction: the register is about to be carried round a loop, though perhaps unwritten.
    Carried(Slice),
    /// Ends the thread.
    End,
}

/// Which lanes a predicate picks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the hardware's own words")]
pub enum Sense {
    Set,
    Clear,
}

impl Not for Sense {
    type Output = Self;

    fn not(self) -> Self {
        if self == Self::Set { Self::Clear } else { Self::Set }
    }
}

/// What an instruction does with a register or flag.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the hardware's own words")]
pub enum Role {
    Read,
    Write,
}

/// An operation, with the lanes that it applies to.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs, reason = "the hardware's own words")]
pub struct Inst {
    pub operation: Operation,
    pub channels: Channels,
    pub no_mask: bool,
    pub predicate: Option<Sense>,
    pub condition: Option<Condition>,
    /// The one flag field. A `sel` with a condition has none.
    pub flag: Option<VFlag>,
    pub saturate: bool,
    /// Whether `regalloc` added it, to move a value.
    pub(crate) is_inserted: bool,
    /// Where in the source it came from.
    pub location: Option<Location>,
}

impl Inst {
    /// One lane means a scalar, which is computed whatever lanes are active.
    pub fn new(operation: Operation, lanes: u8) -> Self {
        let (channels, no_mask) = (Channels::first(lanes), lanes == 1);
        Self {
            operation,
            channels,
            no_mask,
            predicate: None,
            condition: None,
            flag: None,
            saturate: false,
            is_inserted: false,
            location: None,
        }
    }

    /// One that computes any function.
    pub fn compute(
        function: Function,
        lanes: u8,
        destination: impl Into<Operand>,
        sources: &[Operand],
    ) -> Self {
        let (destination, sources) = (destination.into(), sources.iter().copied().collect());
        Self::new(Operation::Compute { function, destination, sources }, lanes)
    }

    /// One that computes with an opcode.
    pub fn alu(
        opcode: Opcode,
        lanes: u8,
        destination: impl Into<Operand>,
        sources: &[Operand],
    ) -> Self {
        Self::compute(Function::Alu(opcode), lanes, destination, sources)
    }

    /// A copy, or a conversion.
    pub fn mov(lanes: u8, destination: impl Into<Operand>, source: impl Into<Operand>) -> Self {
        Self::alu(Opcode::Mov, lanes, destination, &[source.into()])
    }

    /// A message.
    pub fn send(
        message: Message,
        lanes: u8,
        payloads: [Vec<Part>; 2],
        response: Vec<Part>,
    ) -> Self {
        Self::new(Operation::Send(Box::new(Send { message, payloads, response })), lanes)
    }

    pub(crate) fn inserted(self) -> Self {
        Self { is_inserted: true, ..self }
    }

    /// The same under NoMask.
    pub fn unmasked(self) -> Self {
        Self { no_mask: true, ..self }
    }

    /// The same for the lanes that a flag picks.
    pub fn predicated(self, flag: VFlag, sense: Sense) -> Self {
        Self { flag: Some(flag), predicate: Some(sense), ..self }
    }

    /// Whether it computes with an opcode.
    pub fn is(&self, opcode: Opcode) -> bool {
        matches!(self.operation, Operation::Compute { function, .. } if function == Function::Alu(opcode))
    }

    /// Whether a predicate keeps some active lanes from writing. On `sel` it only picks a source.
    pub fn is_partial(&self) -> bool {
        self.predicate.is_some() && !self.is(Opcode::Sel)
    }

    /// Whether it decides which lanes run, or only marks a place.
    pub fn is_marker(&self) -> bool {
        use Operation::*;
        !matches!(self.operation, Compute { .. } | Send(_) | Gather { .. })
    }

    /// Whether its destination is an architecture register.
    pub fn writes(&self, register: Arf) -> bool {
        matches!(self.operation, Operation::Compute { destination: Operand::Arf(it, _), .. } if it == register)
    }

    /// Its destination and its source, if it only copies bits from register to register.
    pub fn as_copy(&self) -> Option<(Slice, Slice)> {
        let Operation::Compute { destination: Operand::Slice(target), ref sources, .. } =
            self.operation
        else {
            return None;
        };
        let [Operand::Slice(source)] = sources[..] else { return None };
        let keeps_bits = source.ty == target.ty
            || source.raw().ty == target.raw().ty && !source.ty.is_float() && !target.ty.is_float();
        (self.is(Opcode::Mov) && keeps_bits && !self.saturate && self.flag.is_none())
            .then_some((target, source))
    }

    /// The flag that it writes, if any.
    pub fn written_flag(&self) -> Option<VFlag> {
        self.flag.filter(|_| self.condition.is_some())
    }

    /// Calls `f` on each register operand and the number of its lanes, reads first.
    #[inline]
    pub fn each_slice(&self, mut f: impl FnMut(Slice, u8, Role)) {
        let size = self.channels.size;
        let mut visit = |operand: &Operand, lanes, role| {
            operand.slice().inspect(|&slice| f(slice, lanes, role));
        };
        match &self.operation {
            Operation::Compute { destination, sources, .. } => {
                sources.iter().for_each(|source| visit(source, size, Role::Read));
                visit(destination, size, Role::Write);
            }
            Operation::Send(send) => {
                let payloads = send.payloads.iter().flatten();
                payloads.for_each(|part| visit(&part.operand, part.lanes, Role::Read));
                send.response.iter().for_each(|part| visit(&part.operand, part.lanes, Role::Write));
            }
            Operation::Gather { destination, source, lanes, offset } => {
                visit(source, *lanes, Role::Read);
                visit(offset, size, Role::Read);
                visit(destination, size, Role::Write);
            }
            Operation::Carried(slice) => f(*slice, 1, Role::Write),
            Operation::If
            | Operation::Else
            | Operation::EndIf
            | Operation::Loop
            | Operation::While
            | Operation::Break
            | Operation::Continue
            | Operation::End => {}
        }
    }

    /// Calls `f` on each operand and the number of its lanes, reads first.
    pub fn each_operand_mut(&mut self, mut f: impl FnMut(&mut Operand, u8, Role)) {
        let size = self.channels.size;
        match &mut self.operation {
            Operation::Compute { destination, sources, .. } => {
                sources.iter_mut().for_each(|source| f(source, size, Role::Read));
                f(destination, size, Role::Write);
            }
            Operation::Send(send) => {
                let payloads = send.payloads.iter_mut().flatten();
                payloads.for_each(|part| f(&mut part.operand, part.lanes, Role::Read));
                let response = send.response.iter_mut();
                response.for_each(|part| f(&mut part.operand, part.lanes, Role::Write));
            }
            Operation::Gather { destination, source, lanes, offset } => {
                f(source, *lanes, Role::Read);
                f(offset, size, Role::Read);
                f(destination, size, Role::Write);
            }
            Operation::Carried(_)
            | Operation::If
            | Operation::Else
            | Operation::EndIf
            | Operation::Loop
            | Operation::While
            | Operation::Break
            | Operation::Continue
            | Operation::End => {}
        }
    }
}
