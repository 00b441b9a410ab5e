//! Intel Gen instructions as data.
//!
//! This crate says what an instruction *is*: its fields, its bits, its text and whether it is legal.
//! What it *does* is defined in one place, the simulator. What differs between generations is in
//! the tables of an [`Isa`].

mod encoding;
mod image;
mod instruction;
mod isa;
mod kernel;
mod message;
mod text;
mod validate;
mod zebin;

pub use encoding::{
    Code, Compaction, DecodeError, DecodeProblem, EncodeError, EncodeProblem, Part, encode,
};
pub use image::{
    AddressingMode, ChannelOrder, ChannelType, Filter, ImageAccess, ImageFormat, ImageKind,
    ImageShape, Property, Sampler, SamplerSlot, SamplerSource,
};
pub use instruction::{
    Annotation, Arf, Channels, Completion, Condition, Descriptor, Destination, DestinationRegion,
    Distance, DistancePipe, Dpas, Flag, Form, Grf, InOrderPipe, Instruction, JumpTarget, Label,
    MathFunction, Matrix, Modifiers, Opcode, Operands, Options, Pipe, Place, Precision, Predicate,
    PredicateControl, Region, Route, Send, Source, SyncFunction, Token, TokenUse, Type, Unit,
};
pub use isa::{Generation, Isa, Rule, Walker};
pub use kernel::{
    ArgumentInfo, ArgumentKind, Binding, Kernel, KernelInfo, PayloadContent, PayloadField,
    SimdWidth, WalkOrder,
};
pub use message::{
    Access, Addressing, AtomicOperation, Block, BlockAddress, BlockHeader, Descriptors,
    ImageAction, ImageOp, LaneForm, MemoryOp, Message, MessageError, MessageLengths, Shape,
    Surface, Tile, spill_bytes,
};
pub use text::{Assembly, AssemblyError, Listing, Position};
pub use validate::{Violation, encode_legal, validate};
pub use zebin::{
    DataKind, DataSection, LineTable, Relocation, RelocationKind, Section, SourceLine,
    UnsupportedKernel, Zebin, ZebinError,
};
