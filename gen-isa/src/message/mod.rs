//! What a send asks of a shared function.

mod describe;
mod descriptor;

use std::collections::BTreeSet;

pub use descriptor::*;

use crate::{GRF_BYTES, Instruction, Operands};

/// The meaning of a send's descriptors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the variants describe their fields")]
pub enum Message {
    /// Tells the thread spawner that the thread is done.
    EndOfThread,
    /// Signals the work-group's barrier.
    Barrier,
    /// Orders earlier accesses; `commit` asks for a reply.
    Fence { commit: bool },
    /// Up to four consecutive dwords a lane. Bit `c` of `components` enables the one at `4 * c`.
    Untyped { access: Access, surface: Surface, lanes: Lanes, components: u8 },
    /// `count` consecutive elements of `element_bytes` a lane. Bytes share one dword a lane.
    Scattered { access: Access, surface: Surface, lanes: Lanes, element_bytes: u8, count: u8 },
    /// A read-modify-write of `bytes` bytes a lane.
    Atomic { operation: AtomicOperation, surface: Surface, lanes: Lanes, bytes: u8, returns: bool },
    /// Contiguous bytes at one address in the header.
    Block { access: Access, surface: Surface, size: BlockSize, dword_aligned: bool },
    /// 1, 2, 4 or 8 whole registers, `offset` registers into the thread's scratch memory.
    Scratch { access: Access, offset: u16, registers: u8, dword_masked: bool },
}

/// The registers that a message takes and gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MessageLengths {
    /// The first part of the payload: the header, or the addresses.
    pub address: u32,
    /// The rest of the payload, which `sends` can take from elsewhere.
    pub data: u32,
    /// The response.
    pub response: u32,
}

impl Message {
    /// How many registers it takes and gives.
    pub fn lengths(self) -> MessageLengths {
        let lengths = |address, data, response| MessageLengths { address, data, response };
        let transfer = |access, address, registers| match access {
            Access::Read => lengths(address, 0, registers),
            Access::Write => lengths(address, registers, 0),
        };
        let addresses = |surface: Surface, lanes: Lanes| lanes.registers(surface.address_bytes());
        match self {
            Self::EndOfThread | Self::Barrier => lengths(1, 0, 0),
            Self::Fence { commit } => lengths(1, 0, commit.into()),
            Self::Untyped { access, surface, lanes, components } => {
                let registers = lanes.registers(4) * components.count_ones();
                transfer(access, addresses(surface, lanes), registers)
            }
            Self::Scattered { access, surface, lanes, element_bytes, count } => {
                let bytes = u32::from(element_bytes) * u32::from(count);
                transfer(access, addresses(surface, lanes), lanes.registers(bytes.max(4)))
            }
            Self::Atomic { operation, surface, lanes, bytes, returns } => {
                let value = lanes.registers(bytes.into());
                let data = value * operation.operand_count();
                lengths(addresses(surface, lanes), data, if returns { value } else { 0 })
            }
            Self::Block { access, size, .. } => {
                transfer(access, 1, size.bytes().div_ceil(GRF_BYTES))
            }
            Self::Scratch { access, registers, .. } => transfer(access, 1, registers.into()),
        }
    }
}

/// The bytes of each thread's scratch memory that `instructions` spill registers to.
///
/// This counts the slots that scratch block messages write, since a kernel's scratch size also
/// covers its private arrays.
pub fn spill_bytes(instructions: &[Instruction]) -> u32 {
    let slots = |instruction: &Instruction| {
        let Operands::Send(send) = &instruction.operands else { return None };
        match send.descriptors()?.message().ok()? {
            Message::Scratch { access: Access::Write, offset, registers, .. } => {
                Some(offset..offset + u16::from(registers))
            }
            _ => None,
        }
    };
    let written: BTreeSet<_> = instructions.iter().filter_map(slots).flatten().collect();
    written.len() as u32 * GRF_BYTES
}

/// The direction of a memory message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    /// From memory to the response.
    Read,
    /// From the payload to memory.
    Write,
}

/// The address space of a memory message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Surface {
    /// 32-bit offsets into the buffer at this binding table index.
    Bound(u8),
    /// 32-bit offsets into shared local memory: index 254.
    Local,
    /// 32-bit stateless addresses, which reach scratch memory: index 255.
    Stateless32,
    /// 64-bit stateless addresses.
    Stateless64,
}

impl Surface {
    /// Bytes in one address.
    pub const fn address_bytes(self) -> u32 {
        if matches!(self, Self::Stateless64) { 8 } else { 4 }
    }
}

/// The number of lanes that a payload is laid out for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Lanes {
    /// A dword a lane fills one register.
    Eight,
    /// A dword a lane fills two registers.
    Sixteen,
}

impl Lanes {
    /// The number itself.
    pub const fn count(self) -> u32 {
        match self {
            Self::Eight => 8,
            Self::Sixteen => 16,
        }
    }

    /// Registers that hold `bytes` bytes for each lane.
    const fn registers(self, bytes: u32) -> u32 {
        self.count() * bytes / GRF_BYTES
    }
}

/// The size of a block message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BlockSize {
    /// 16 bytes, in the low half of a register.
    LowHalf,
    /// 16 bytes, in the high half of a register.
    HighHalf,
    /// 1, 2 or 4 whole registers.
    Registers(u8),
}

impl BlockSize {
    /// Bytes moved.
    pub const fn bytes(self) -> u32 {
        match self {
            Self::LowHalf | Self::HighHalf => GRF_BYTES / 2,
            Self::Registers(count) => count as u32 * GRF_BYTES,
        }
    }
}

/// What an atomic message stores.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum AtomicOperation {
    /// `old & operand`.
    And = 1,
    /// `old | operand`.
    Or,
    /// `old ^ operand`.
    Xor,
    /// `operand`.
    Exchange,
    /// `old + 1`.
    Increment,
    /// `old - 1`.
    Decrement,
    /// `old + operand`.
    Add,
    /// `old - operand`.
    Subtract,
    /// `operand - old`.
    ReverseSubtract,
    /// The greater, as signed numbers.
    SignedMax,
    /// The lesser, as signed numbers.
    SignedMin,
    /// The greater, as unsigned numbers.
    UnsignedMax,
    /// The lesser, as unsigned numbers.
    UnsignedMin,
    /// The comparand comes first in the payload, then the new value.
    CompareExchange,
    /// Decrements, and returns the new value.
    PreDecrement,
}

impl AtomicOperation {
    /// Every operation, in the order of their codes.
    pub const ALL: &[Self] = &[
        Self::And,
        Self::Or,
        Self::Xor,
        Self::Exchange,
        Self::Increment,
        Self::Decrement,
        Self::Add,
        Self::Subtract,
        Self::ReverseSubtract,
        Self::SignedMax,
        Self::SignedMin,
        Self::UnsignedMax,
        Self::UnsignedMin,
        Self::CompareExchange,
        Self::PreDecrement,
    ];

    /// Values that each lane sends besides its address.
    pub const fn operand_count(self) -> u32 {
        match self {
            Self::Increment | Self::Decrement | Self::PreDecrement => 0,
            Self::CompareExchange => 2,
            _ => 1,
        }
    }
}
