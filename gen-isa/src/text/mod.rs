//! Assembly text, in the syntax of Intel's `iga64`.

mod comments;
mod cursor;
mod header;
mod immediate;
mod names;
mod parse;
mod parse_operand;
mod parse_send;
mod print;
mod truth_table;

pub use print::Listing;

use crate::{Compaction, DestinationRegion, Instruction, Isa, Label, Opcode, Type};

/// A place in assembly text. Both numbers count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    /// The line.
    pub line: usize,
    /// The character in that line.
    pub column: usize,
}

impl Position {
    /// The place that follows `text`.
    fn after(text: &str) -> Self {
        let last_line = text.rsplit('\n').next().unwrap_or(text);
        Self { line: text.split('\n').count(), column: last_line.chars().count() + 1 }
    }
}

impl std::fmt::Display for Position {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}:{}", self.line, self.column)
    }
}

/// Why text cannot be assembled.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{position}: {message}")]
pub struct AssemblyError {
    /// Where the trouble starts.
    pub position: Position,
    /// What it is.
    pub message: String,
}

impl AssemblyError {
    fn new(position: Position, message: impl Into<String>) -> Self {
        Self { position, message: message.into() }
    }
}

/// Instructions read from text, each with the place that it came from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Assembly {
    isa: Isa,
    instructions: Vec<Instruction>,
    positions: Vec<Position>,
}

impl Assembly {
    /// Reads what `iga64` or this crate prints. Register numbers may exceed the hardware's.
    ///
    /// ```
    /// use gen_isa::{Assembly, Code, Isa};
    ///
    /// let isa = Isa::default();
    /// let line = "add (8|M0) r2.0<1>:d r3.0<8;8,1>:d 1:d {Compacted}";
    /// let bytes = Assembly::parse(isa, line)?.encode()?;
    /// assert_eq!(bytes.len(), 8);
    /// assert_eq!(Code::decode(isa, &bytes)?.instructions()[0].to_string(), line);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn parse(isa: Isa, text: &str) -> Result<Self, AssemblyError> {
        parse::assembly(isa, text)
    }

    /// The instruction set that it was read as.
    pub fn isa(&self) -> Isa {
        self.isa
    }

    /// The instructions, which [`Label`]s index.
    pub fn instructions(&self) -> &[Instruction] {
        &self.instructions
    }

    /// Where an instruction starts in the text.
    ///
    /// # Panics
    /// If there is no such instruction.
    pub fn position(&self, instruction: Label) -> Position {
        self.positions[instruction.0 as usize]
    }

    /// The machine code, compacted where the text says so.
    pub fn encode(&self) -> Result<Vec<u8>, AssemblyError> {
        crate::encode(self.isa, &self.instructions, Compaction::AsMarked).map_err(|error| {
            AssemblyError::new(self.position(error.instruction), error.problem.to_string())
        })
    }
}

/// Whether `(1|M0)` goes unwritten.
fn is_implicitly_scalar(opcode: Opcode) -> bool {
    matches!(opcode, Opcode::Nop | Opcode::Illegal | Opcode::Wait | Opcode::Jmpi | Opcode::Sync)
}

/// Whether the mnemonic can end in `.b`.
fn has_branch_control(opcode: Opcode) -> bool {
    matches!(opcode, Opcode::If | Opcode::Else | Opcode::Goto)
}

/// The write mask for one element of an Align16 group. A double takes two bits.
fn mask_of_element(ty: Type, element: u8) -> DestinationRegion {
    DestinationRegion::WriteMask(if ty.bytes() == 8 { 3 << (2 * element) } else { 1 << element })
}
