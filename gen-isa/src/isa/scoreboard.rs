//! The shape of a generation's software scoreboard: its pipes, and the codes of its annotations.

use super::bits::{Codes, Field};
use super::opcodes::Types;
use crate::{
    Annotation, Completion, Distance, DistancePipe, Form, InOrderPipe, Instruction, Opcode,
    Operands, Token, TokenUse, Type,
};

const COUNT_BITS: u32 = 3;

pub(crate) struct Scoreboard {
    pub pipes: &'static [InOrderPipe],
    /// A result of one of these types is made in the long pipe.
    pub long_results: Types,
    /// So is any result from a source of one of these.
    pub long_sources: Types,

    pub field: Field,
    pub token_bits: u32,
    /// A distance alone: the bits above its count.
    pub distances: Codes<DistancePipe>,
    /// A token alone: the bits above its number.
    pub tokens: Codes<TokenUse>,
    /// Both: the bits above the count and the number, whose meaning depends on the instruction.
    pub pairs: &'static [(Issue, u32, DistancePipe, TokenUse)],
    /// The code of `{NoAccSBSet}`, which leaves no room for an annotation.
    pub no_accumulator_dependency: Option<u32>,
}

/// The kinds of instruction that the codes of annotations tell apart.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Issue {
    Send,
    /// `dpas`, and `math` where that has no pipe in order.
    OutOfOrder,
    Other,
}

impl Scoreboard {
    #[inline(always)]
    pub fn issue(&self, opcode: Opcode) -> Issue {
        match opcode.form() {
            Form::Send | Form::SplitSend => Issue::Send,
            Form::Dpas => Issue::OutOfOrder,
            Form::Math if !self.pipes.contains(&InOrderPipe::Math) => Issue::OutOfOrder,
            _ => Issue::Other,
        }
    }

    /// The meaning of a code, unless it is reserved.
    #[inline(always)]
    pub fn annotation(&self, code: u32, issue: Issue) -> Option<Annotation> {
        let distance = |bits: u32, pipe| {
            let count = (bits % (1 << COUNT_BITS)) as u8;
            (count != 0).then_some(Distance { count, pipe })
        };
        let token = |usage| Some(Token { number: (code % (1 << self.token_bits)) as u8, usage });
        if code == 0 {
            return Some(Annotation::NONE);
        }
        if let Some(pipe) = (self.distances.value)(code >> COUNT_BITS) {
            return Some(Annotation { distance: Some(distance(code, pipe)?), token: None });
        }
        if let Some(usage) = (self.tokens.value)(code >> self.token_bits) {
            return Some(Annotation { distance: None, token: token(usage) });
        }
        let key = (issue, code >> self.token_bits >> COUNT_BITS);
        let &(.., pipe, usage) = self.pairs.iter().find(|pair| (pair.0, pair.1) == key)?;
        let distance = Some(distance(code >> self.token_bits, pipe)?);
        Some(Annotation { distance, token: token(usage) })
    }

    /// The inverse of [`Self::annotation`].
    #[inline(always)]
    pub fn code(&self, annotation: Annotation, issue: Issue) -> Option<u32> {
        let with_count = |high: u32, count: u8| {
            (1..1 << COUNT_BITS).contains(&count).then_some(high << COUNT_BITS | u32::from(count))
        };
        let with_number = |high: u32, number: u8| {
            (number >> self.token_bits == 0).then_some(high << self.token_bits | u32::from(number))
        };
        match (annotation.distance, annotation.token) {
            (None, None) => Some(0),
            (Some(Distance { count, pipe }), None) => {
                with_count((self.distances.code)(pipe)?, count)
            }
            (None, Some(Token { number, usage })) => {
                with_number((self.tokens.code)(usage)?, number)
            }
            (Some(Distance { count, pipe }), Some(Token { number, usage })) => {
                let key = (issue, pipe, usage);
                let pair = self.pairs.iter().find(|pair| (pair.0, pair.2, pair.3) == key)?;
                with_number(with_count(pair.1, count)?, number)
            }
        }
    }

    pub fn completion(&self, instruction: &Instruction) -> Completion {
        if self.issue(instruction.opcode) != Issue::Other {
            return Completion::OutOfOrder;
        }
        let pipe = match &instruction.operands {
            Operands::None | Operands::Sync { .. } => return Completion::Untracked,
            _ if instruction.opcode == Opcode::Halt => return Completion::Untracked,
            _ if self.pipes.len() == 1 => self.pipes[0],
            Operands::Math { .. } => InOrderPipe::Math,
            Operands::Alu { destination, sources } => {
                let is_long = |ty| self.long_sources.meets(Types::one(ty));
                let reads_long = sources.iter().any(|source| is_long(source.ty()));
                if reads_long { InOrderPipe::Long } else { self.pipe_of(destination.ty) }
            }
            _ => InOrderPipe::Integer,
        };
        Completion::InOrder(pipe)
    }

    pub fn inferred_pipe(&self, instruction: &Instruction) -> Option<InOrderPipe> {
        match &instruction.operands {
            _ if self.pipes.len() == 1 => Some(self.pipes[0]),
            Operands::Alu { sources, .. } | Operands::Math { sources, .. } => {
                let pipes = sources.iter().map(|source| self.pipe_of(source.ty()));
                pipes.max_by_key(|&pipe| pipe as u8)
            }
            Operands::Dpas(dpas) => Some(self.pipe_of(dpas.addend.precision.ty())),
            Operands::Branch { .. } | Operands::Jump { .. } => Some(InOrderPipe::Integer),
            Operands::Send(_) | Operands::Sync { .. } | Operands::None => None,
        }
    }

    fn pipe_of(&self, ty: Type) -> InOrderPipe {
        match ty {
            _ if self.long_results.meets(Types::one(ty)) => InOrderPipe::Long,
            _ if ty.is_float() => InOrderPipe::Float,
            _ => InOrderPipe::Integer,
        }
    }
}
