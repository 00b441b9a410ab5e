//! One instruction and its operands.

use std::ops::{Not, Range};

use arrayvec::ArrayVec;
use gen_isa::{Arf, Channels, Condition, MathFunction, Message, Opcode, Type};
use genlab_ir::Location;

use super::{VFlag, VReg};

/// Evenly spaced elements of a register, one for each lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Slice {
    pub register: VReg,
    /// In bytes.
    pub offset: u16,
    /// In elements. 0 means that all lanes share one element.
    pub stride: u8,
    pub ty: Type,
}

impl Slice {
    pub fn new(register: VReg, stride: u8, ty: Type) -> Self {
        Self { register, offset: 0, stride, ty }
    }

    /// Bytes from one lane to the next.
    pub fn pitch(self) -> u32 {
        u32::from(self.stride) * self.ty.bytes()
    }

    /// The bytes of the register from the first of `lanes` elements to the last.
    pub fn extent(self, lanes: u8) -> Range<u32> {
        let start = u32::from(self.offset);
        start..start + u32::from(lanes - 1) * self.pitch() + self.ty.bytes()
    }

    /// Piece `index` of each element, when it is cut into pieces of type `ty`.
    pub fn piece(self, ty: Type, index: usize) -> Self {
        let offset = self.offset + (ty.bytes() as usize * index) as u16;
        Self { offset, stride: (self.pitch() / ty.bytes()) as u8, ty, ..self }
    }

    /// The same elements as another type of their size.
    pub fn cast(self, ty: Type) -> Self {
        Self { ty, ..self }
    }

    /// The elements from `lane` on.
    pub fn skip(self, lane: u8) -> Self {
        Self { offset: self.offset + (u32::from(lane) * self.pitch()) as u16, ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operand {
    Slice(Slice),
    Negated(Slice),
    Immediate(u64, Type),
    /// `null`, `cr0` or `n0`.
    Arf(Arf, Type),
    /// All 16 bits of a flag.
    Flag(VFlag),
}

impl From<Slice> for Operand {
    fn from(slice: Slice) -> Self {
        Self::Slice(slice)
    }
}

impl Operand {
    pub fn null(ty: Type) -> Self {
        Self::Arf(Arf::Null, ty)
    }

    /// The low bits of `bits` that fit `ty`.
    pub fn immediate(bits: u64, ty: Type) -> Self {
        Self::Immediate(bits & u64::MAX >> (64 - ty.immediate_bits()), ty)
    }

    pub fn dword(bits: u64) -> Self {
        Self::immediate(bits, Type::Ud)
    }

    pub fn ty(self) -> Type {
        match self {
            Self::Slice(slice) | Self::Negated(slice) => slice.ty,
            Self::Immediate(_, ty) | Self::Arf(_, ty) => ty,
            Self::Flag(_) => Type::Uw,
        }
    }

    pub fn is_immediate(self) -> bool {
        matches!(self, Self::Immediate(..))
    }

    pub fn slice(self) -> Option<Slice> {
        match self {
            Self::Slice(slice) | Self::Negated(slice) => Some(slice),
            _ => None,
        }
    }

    pub fn slice_mut(&mut self) -> Option<&mut Slice> {
        match self {
            Self::Slice(slice) | Self::Negated(slice) => Some(slice),
            _ => None,
        }
    }

    /// See [`Slice::piece`].
    pub fn piece(self, ty: Type, index: usize) -> Self {
        match self {
            Self::Immediate(bits, _) => {
                Self::immediate(bits >> (8 * ty.bytes() as usize * index), ty)
            }
            _ => self.map(|slice| slice.piece(ty, index)),
        }
    }

    /// See [`Slice::skip`].
    pub fn skip(self, lane: u8) -> Self {
        self.map(|slice| slice.skip(lane))
    }

    fn map(mut self, f: impl FnOnce(Slice) -> Slice) -> Self {
        if let Some(slice) = self.slice_mut() {
            *slice = f(*slice);
        }
        self
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Function {
    Alu(Opcode),
    Math(MathFunction),
}

/// A message. Each payload and the response is a *vector*: parts that need consecutive registers.
#[derive(Clone, Debug)]
pub(crate) struct Send {
    pub message: Message,
    /// The addresses or header, then the data.
    pub payloads: [Vec<Part>; 2],
    pub response: Vec<Part>,
}

/// An element for each lane of a send, packed from the start of `grfs` registers.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Part {
    pub operand: Operand,
    pub grfs: u32,
}

#[derive(Clone, Debug)]
pub(crate) enum Operation {
    Compute {
        function: Function,
        destination: Operand,
        sources: ArrayVec<Operand, 3>,
    },
    Send(Box<Send>),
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
pub(crate) enum Sense {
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
pub(crate) enum Role {
    Read,
    Write,
}

#[derive(Clone, Debug)]
pub(crate) struct Inst {
    pub operation: Operation,
    pub channels: Channels,
    pub no_mask: bool,
    pub predicate: Option<Sense>,
    pub condition: Option<Condition>,
    /// The one flag field. A `sel` with a condition has none.
    pub flag: Option<VFlag>,
    pub saturate: bool,
    /// Whether `regalloc` added it, to move a value.
    pub is_inserted: bool,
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

    pub fn compute(
        function: Function,
        lanes: u8,
        destination: impl Into<Operand>,
        sources: &[Operand],
    ) -> Self {
        let (destination, sources) = (destination.into(), sources.iter().copied().collect());
        Self::new(Operation::Compute { function, destination, sources }, lanes)
    }

    pub fn alu(
        opcode: Opcode,
        lanes: u8,
        destination: impl Into<Operand>,
        sources: &[Operand],
    ) -> Self {
        Self::compute(Function::Alu(opcode), lanes, destination, sources)
    }

    pub fn mov(lanes: u8, destination: impl Into<Operand>, source: impl Into<Operand>) -> Self {
        Self::alu(Opcode::Mov, lanes, destination, &[source.into()])
    }

    pub fn send(
        message: Message,
        lanes: u8,
        payloads: [Vec<Part>; 2],
        response: Vec<Part>,
    ) -> Self {
        Self::new(Operation::Send(Box::new(Send { message, payloads, response })), lanes)
    }

    pub fn inserted(self) -> Self {
        Self { is_inserted: true, ..self }
    }

    pub fn unmasked(self) -> Self {
        Self { no_mask: true, ..self }
    }

    pub fn predicated(self, flag: VFlag, sense: Sense) -> Self {
        Self { flag: Some(flag), predicate: Some(sense), ..self }
    }

    pub fn is(&self, opcode: Opcode) -> bool {
        matches!(self.operation, Operation::Compute { function, .. } if function == Function::Alu(opcode))
    }

    /// Whether a predicate keeps some active lanes from writing. On `sel` it only picks a source.
    pub fn is_partial(&self) -> bool {
        self.predicate.is_some() && !self.is(Opcode::Sel)
    }

    /// Calls `f` on each register operand, reads first.
    #[inline]
    pub fn each_slice(&self, mut f: impl FnMut(Slice, Role)) {
        let mut visit = |operand: &Operand, role| {
            if let Operand::Slice(slice) | Operand::Negated(slice) = operand {
                f(*slice, role);
            }
        };
        match &self.operation {
            Operation::Compute { destination, sources, .. } => {
                sources.iter().for_each(|source| visit(source, Role::Read));
                visit(destination, Role::Write);
            }
            Operation::Send(send) => {
                send.payloads.iter().flatten().for_each(|part| visit(&part.operand, Role::Read));
                send.response.iter().for_each(|part| visit(&part.operand, Role::Write));
            }
            Operation::Carried(slice) => f(*slice, Role::Write),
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

    /// Calls `f` on each operand, reads first.
    pub fn each_operand_mut(&mut self, mut f: impl FnMut(&mut Operand, Role)) {
        match &mut self.operation {
            Operation::Compute { destination, sources, .. } => {
                sources.iter_mut().for_each(|source| f(source, Role::Read));
                f(destination, Role::Write);
            }
            Operation::Send(send) => {
                send.payloads
                    .iter_mut()
                    .flatten()
                    .for_each(|part| f(&mut part.operand, Role::Read));
                send.response.iter_mut().for_each(|part| f(&mut part.operand, Role::Write));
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

    /// Appends the instruction, in halves if an operand would cover more than two GRFs or the
    /// hardware does it only eight lanes at a time.
    pub fn push_split(mut self, code: &mut Vec<Self>) {
        const HALF: u8 = 8;
        let Operation::Compute { function, destination, sources } = &self.operation else {
            return code.push(self);
        };
        let is_too_wide = |operand: &Operand| match *operand {
            Operand::Arf(Arf::Null, ty) => ty.bytes() > 4,
            _ => operand.slice().is_some_and(|slice| slice.pitch() > 4),
        };
        let widens_halves = sources[0].ty() == Type::Hf && destination.ty() == Type::F;
        let is_slow = widens_halves || matches!(function, Function::Math(f) if f.is_integer());
        if self.channels.size > HALF
            && (is_slow || sources.iter().chain([destination]).any(is_too_wide))
        {
            self.channels.size = HALF;
            code.push(self.clone());
            self.channels.offset += HALF;
            self.each_operand_mut(|operand, _| *operand = operand.skip(HALF));
        }
        code.push(self);
    }
}
