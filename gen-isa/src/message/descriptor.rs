//! Messages to and from the bits of a send's descriptors.

use super::{Access, AtomicOperation, BlockSize, Lanes, Message, Surface};
use crate::{Descriptor, Grf, Send, Type};

/// The shared functions that messages go to.
mod function {
    pub const SAMPLER: u32 = 0x2;
    pub const GATEWAY: u32 = 0x3;
    pub const SPAWNER: u32 = 0x7;
    pub const DATA_PORT_0: u32 = 0xA;
    pub const DATA_PORT_1: u32 = 0xC;
}

/// Message types of the first data port.
mod port_0 {
    pub const BLOCK_READ: u32 = 0x00;
    pub const DWORD_ALIGNED_BLOCK_READ: u32 = 0x01;
    pub const DWORD_SCATTERED_READ: u32 = 0x03;
    pub const BYTE_SCATTERED_READ: u32 = 0x04;
    pub const FENCE: u32 = 0x07;
    pub const BLOCK_WRITE: u32 = 0x08;
    pub const DWORD_SCATTERED_WRITE: u32 = 0x0B;
    pub const BYTE_SCATTERED_WRITE: u32 = 0x0C;
    /// The top bit of the type, which gives all lower bits another layout.
    pub const SCRATCH: u32 = 0x10;
}

/// Message types of the second data port.
mod port_1 {
    pub const UNTYPED_READ: u32 = 0x01;
    pub const ATOMIC: u32 = 0x02;
    pub const MEDIA_BLOCK_READ: u32 = 0x04;
    pub const TYPED_READ: u32 = 0x05;
    pub const TYPED_ATOMIC: u32 = 0x06;
    pub const UNTYPED_WRITE: u32 = 0x09;
    pub const MEDIA_BLOCK_WRITE: u32 = 0x0A;
    pub const TYPED_WRITE: u32 = 0x0D;
    pub const A64_SCATTERED_READ: u32 = 0x10;
    pub const A64_UNTYPED_READ: u32 = 0x11;
    pub const A64_ATOMIC: u32 = 0x12;
    pub const A64_BLOCK_READ: u32 = 0x14;
    pub const A64_BLOCK_WRITE: u32 = 0x15;
    pub const A64_UNTYPED_WRITE: u32 = 0x19;
    pub const A64_SCATTERED_WRITE: u32 = 0x1A;
    pub const FLOAT_ATOMIC: u32 = 0x1B;
    pub const A64_FLOAT_ATOMIC: u32 = 0x1D;
}

const GATEWAY_BARRIER: u32 = 4;
/// Ends the thread without releasing a URB handle, which compute threads do not hold.
const SPAWNER_END_OF_THREAD: u32 = 0x10;

const INDEX_NON_COHERENT: u8 = 253;
const INDEX_LOCAL: u8 = 254;
const INDEX_STATELESS: u8 = 255;

const BLOCK_SIZES: [BlockSize; 5] = [
    BlockSize::LowHalf,
    BlockSize::HighHalf,
    BlockSize::Registers(1),
    BlockSize::Registers(2),
    BlockSize::Registers(4),
];
const A64_ELEMENT_BYTES: [u8; 3] = [1, 4, 8];

/// Why descriptors and a [`Message`] do not correspond.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum MessageError {
    /// The hardware may have this message, but [`Message`] does not.
    #[error("{name} is not supported (descriptors {:#X} {:#010X})", bits.extended, bits.descriptor)]
    Unsupported {
        /// The kind of message.
        name: &'static str,
        /// The descriptors that ask for it.
        bits: Descriptors,
    },
    /// The hardware has no such message.
    #[error("the hardware has no message {0:?}")]
    Unrepresentable(Message),
}

/// The values of a send's two descriptors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Descriptors {
    /// The message and its lengths.
    pub descriptor: u32,
    /// The shared function, and the length of the second payload.
    pub extended: u32,
}

impl Descriptors {
    /// Registers in the first payload.
    pub const fn payload_length(self) -> u32 {
        self.bits(28, 25)
    }

    /// Registers in the second payload of `sends`.
    pub const fn second_payload_length(self) -> u32 {
        self.extended >> 6 & 0xF
    }

    /// Registers in the response.
    pub const fn response_length(self) -> u32 {
        self.bits(24, 20)
    }

    /// Whether the payload starts with a header.
    pub const fn has_header(self) -> bool {
        self.bit(19)
    }

    /// The message that they ask for. Whether the lengths suit it is the validator's question.
    pub fn message(self) -> Result<Message, MessageError> {
        let message = match self.extended & 0xF {
            function::DATA_PORT_0 => self.port_0_message(),
            function::DATA_PORT_1 => self.port_1_message(),
            function::SPAWNER if !self.bit(0) => Ok(Message::EndOfThread),
            function::SPAWNER => Err("spawning a thread"),
            function::GATEWAY if self.bits(2, 0) == GATEWAY_BARRIER => Ok(Message::Barrier),
            function::GATEWAY => Err("a gateway message other than the barrier"),
            function::SAMPLER => Err("a sampler message"),
            _ => Err("a message to this shared function"),
        };
        let message = message.and_then(|message| match message.lanes() {
            Some(_) if self.has_header() => Err("a header on a message with an address a lane"),
            _ => Ok(message),
        });
        message.map_err(|name| MessageError::Unsupported { name, bits: self })
    }

    const fn bits(self, high: u32, low: u32) -> u32 {
        self.descriptor >> low & ((1 << (high - low + 1)) - 1)
    }

    const fn bit(self, position: u32) -> bool {
        self.bits(position, position) != 0
    }

    fn surface(self) -> Surface {
        match self.descriptor as u8 {
            INDEX_LOCAL => Surface::Local,
            INDEX_STATELESS | INDEX_NON_COHERENT => Surface::Stateless32,
            index => Surface::Bound(index),
        }
    }

    fn port_0_message(self) -> Result<Message, &'static str> {
        use Access::{Read, Write};
        match self.bits(18, 14) {
            port_0::BLOCK_READ => self.block(Read, self.surface(), false),
            port_0::DWORD_ALIGNED_BLOCK_READ => self.block(Read, self.surface(), true),
            port_0::BLOCK_WRITE => self.block(Write, self.surface(), false),
            port_0::BYTE_SCATTERED_READ => self.scattered(Read, self.surface(), 1, self.bit(8)),
            port_0::BYTE_SCATTERED_WRITE => self.scattered(Write, self.surface(), 1, self.bit(8)),
            port_0::FENCE => Ok(Message::Fence { commit: self.bit(13) }),
            port_0::SCRATCH.. => Ok(Message::Scratch {
                access: if self.bit(17) { Write } else { Read },
                offset: self.bits(11, 0) as u16,
                registers: 1 << self.bits(13, 12),
                dword_masked: self.bit(16),
            }),
            port_0::DWORD_SCATTERED_READ | port_0::DWORD_SCATTERED_WRITE => {
                Err("a dword scattered message")
            }
            _ => Err("this type of data port message"),
        }
    }

    fn port_1_message(self) -> Result<Message, &'static str> {
        use Access::{Read, Write};
        const A64: Surface = Surface::Stateless64;
        let a64_scattered = |access| {
            let bytes = A64_ELEMENT_BYTES.get(self.bits(9, 8) as usize);
            self.scattered(access, A64, *bytes.ok_or("a reserved element size")?, self.bit(12))
        };
        let a64_block = |access| match self.bits(12, 11) {
            alignment @ (0 | 1) => self.block(access, A64, alignment == 1),
            _ => Err("an A64 dual or hword block message"),
        };
        match self.bits(18, 14) {
            port_1::UNTYPED_READ => self.untyped(Read, self.surface()),
            port_1::UNTYPED_WRITE => self.untyped(Write, self.surface()),
            port_1::A64_UNTYPED_READ => self.untyped(Read, A64),
            port_1::A64_UNTYPED_WRITE => self.untyped(Write, A64),
            port_1::A64_SCATTERED_READ => a64_scattered(Read),
            port_1::A64_SCATTERED_WRITE => a64_scattered(Write),
            port_1::A64_BLOCK_READ => a64_block(Read),
            port_1::A64_BLOCK_WRITE => a64_block(Write),
            port_1::ATOMIC => self.atomic(self.surface(), lanes(!self.bit(12)), 4),
            port_1::A64_ATOMIC => self.atomic(A64, Lanes::Eight, if self.bit(12) { 8 } else { 4 }),
            port_1::TYPED_READ | port_1::TYPED_WRITE | port_1::TYPED_ATOMIC => {
                Err("a typed (image) message")
            }
            port_1::MEDIA_BLOCK_READ | port_1::MEDIA_BLOCK_WRITE => Err("a media block message"),
            port_1::FLOAT_ATOMIC | port_1::A64_FLOAT_ATOMIC => Err("a floating-point atomic"),
            _ => Err("this type of data port message"),
        }
    }

    fn untyped(self, access: Access, surface: Surface) -> Result<Message, &'static str> {
        let lanes = match self.bits(13, 12) {
            1 => Lanes::Sixteen,
            2 => Lanes::Eight,
            _ => return Err("an untyped message that is neither SIMD8 nor SIMD16"),
        };
        match !self.bits(11, 8) as u8 & 0xF {
            0 => Err("an untyped message with no component"),
            components => Ok(Message::Untyped { access, surface, lanes, components }),
        }
    }

    fn scattered(
        self,
        access: Access,
        surface: Surface,
        element_bytes: u8,
        sixteen: bool,
    ) -> Result<Message, &'static str> {
        let count = 1 << self.bits(11, 10);
        if (element_bytes, count) == (1, 8) {
            return Err("a scattered message of eight bytes a lane");
        }
        Ok(Message::Scattered { access, surface, lanes: lanes(sixteen), element_bytes, count })
    }

    fn atomic(self, surface: Surface, lanes: Lanes, bytes: u8) -> Result<Message, &'static str> {
        let index = self.bits(11, 8).checked_sub(1).ok_or("a double-width compare-exchange")?;
        let operation = AtomicOperation::ALL[index as usize];
        Ok(Message::Atomic { operation, surface, lanes, bytes, returns: self.bit(13) })
    }

    fn block(
        self,
        access: Access,
        surface: Surface,
        dword_aligned: bool,
    ) -> Result<Message, &'static str> {
        let size = *BLOCK_SIZES.get(self.bits(10, 8) as usize).ok_or("a reserved block size")?;
        Ok(Message::Block { access, surface, size, dword_aligned })
    }
}

fn lanes(sixteen: bool) -> Lanes {
    if sixteen { Lanes::Sixteen } else { Lanes::Eight }
}

impl Message {
    /// The lanes that it is laid out for, if it has an address for each.
    pub fn lanes(self) -> Option<Lanes> {
        match self {
            Self::Untyped { lanes, .. }
            | Self::Scattered { lanes, .. }
            | Self::Atomic { lanes, .. } => Some(lanes),
            _ => None,
        }
    }

    /// Whether its payload starts with a header that the descriptor must announce.
    pub(crate) fn needs_header(self) -> bool {
        matches!(self, Self::Fence { .. } | Self::Block { .. } | Self::Scratch { .. })
    }

    /// The descriptors for `send`, whose one payload holds the addresses and then the data.
    pub fn descriptors(self) -> Result<Descriptors, MessageError> {
        self.encode(0)
    }

    /// The descriptors for `sends`, whose second payload holds the data.
    pub fn split_descriptors(self) -> Result<Descriptors, MessageError> {
        self.encode(self.lengths().data)
    }

    fn encode(self, second_payload: u32) -> Result<Descriptors, MessageError> {
        let lengths = self.lengths();
        let payload = lengths.address + lengths.data - second_payload;
        let encoded = self.function_and_control().map(|(function, control)| Descriptors {
            descriptor: payload << 25
                | lengths.response << 20
                | u32::from(self.needs_header()) << 19
                | control,
            extended: second_payload << 6 | function,
        });
        // Decoding says which messages exist, so whatever does not come back is not one.
        let fits = payload <= 15 && second_payload <= 15 && lengths.response <= 16;
        encoded
            .filter(|encoded| fits && encoded.message() == Ok(self))
            .ok_or(MessageError::Unrepresentable(self))
    }

    /// The shared function, and bits 18:0 of the descriptor.
    fn function_and_control(self) -> Option<(u32, u32)> {
        use Access::{Read, Write};
        use Surface::Stateless64 as A64;
        let data_port = |function, kind: u32, control: u32, surface| {
            let index = match surface {
                Surface::Bound(index) => index,
                Surface::Local => INDEX_LOCAL,
                Surface::Stateless32 | A64 => INDEX_STATELESS,
            };
            Some((function, kind << 14 | control << 8 | u32::from(index)))
        };
        let port_0 =
            |kind, control, surface| data_port(function::DATA_PORT_0, kind, control, surface);
        let port_1 =
            |kind, control, surface| data_port(function::DATA_PORT_1, kind, control, surface);
        let sixteen = u32::from(self.lanes() == Some(Lanes::Sixteen));
        match self {
            Self::EndOfThread => Some((function::SPAWNER, SPAWNER_END_OF_THREAD)),
            Self::Barrier => Some((function::GATEWAY, GATEWAY_BARRIER)),
            Self::Fence { commit } => {
                port_0(port_0::FENCE, u32::from(commit) << 5, Surface::Bound(0))
            }
            Self::Untyped { access, surface, components, .. } => {
                let kind = match (access, surface) {
                    (Read, A64) => port_1::A64_UNTYPED_READ,
                    (Write, A64) => port_1::A64_UNTYPED_WRITE,
                    (Read, _) => port_1::UNTYPED_READ,
                    (Write, _) => port_1::UNTYPED_WRITE,
                };
                port_1(kind, (2 - sixteen) << 4 | u32::from(!components & 0xF), surface)
            }
            Self::Scattered { access, surface, element_bytes, count, .. } => {
                let element = A64_ELEMENT_BYTES.iter().position(|&bytes| bytes == element_bytes)?;
                let count = count.checked_ilog2()? << 2;
                let a64_control = sixteen << 4 | count | element as u32;
                match (access, surface) {
                    (Read, A64) => port_1(port_1::A64_SCATTERED_READ, a64_control, surface),
                    (Write, A64) => port_1(port_1::A64_SCATTERED_WRITE, a64_control, surface),
                    (Read, _) => port_0(port_0::BYTE_SCATTERED_READ, count | sixteen, surface),
                    (Write, _) => port_0(port_0::BYTE_SCATTERED_WRITE, count | sixteen, surface),
                }
            }
            Self::Atomic { operation, surface, bytes, returns, .. } => {
                let control = u32::from(returns) << 5 | operation as u32;
                match surface {
                    A64 => {
                        port_1(port_1::A64_ATOMIC, control | u32::from(bytes == 8) << 4, surface)
                    }
                    _ => port_1(port_1::ATOMIC, control | (1 - sixteen) << 4, surface),
                }
            }
            Self::Block { access, surface, size, dword_aligned } => {
                let size = BLOCK_SIZES.iter().position(|&known| known == size)? as u32;
                let a64_control = u32::from(dword_aligned) << 3 | size;
                match (access, surface) {
                    (Read, A64) => port_1(port_1::A64_BLOCK_READ, a64_control, surface),
                    (Write, A64) => port_1(port_1::A64_BLOCK_WRITE, a64_control, surface),
                    (Read, _) if dword_aligned => {
                        port_0(port_0::DWORD_ALIGNED_BLOCK_READ, size, surface)
                    }
                    (Read, _) => port_0(port_0::BLOCK_READ, size, surface),
                    (Write, _) => port_0(port_0::BLOCK_WRITE, size, surface),
                }
            }
            Self::Scratch { access, offset, registers, dword_masked } => {
                let control = port_0::SCRATCH << 14
                    | u32::from(access == Write) << 17
                    | u32::from(dword_masked) << 16
                    | registers.checked_ilog2()? << 12
                    | u32::from(offset);
                Some((function::DATA_PORT_0, control))
            }
        }
    }
}

impl Send {
    /// The operands that send `message`: for `sends` if there is a second payload, else for `send`.
    pub fn new(
        message: Message,
        response: Option<Grf>,
        payload: Grf,
        second_payload: Option<Grf>,
    ) -> Result<Self, MessageError> {
        let Descriptors { descriptor, extended } = match second_payload {
            Some(_) => message.split_descriptors()?,
            None => message.descriptors()?,
        };
        Ok(Self {
            response,
            response_type: Type::Ud,
            payload,
            payload_type: Type::Ud,
            second_payload,
            extended_descriptor: Descriptor::Immediate(extended),
            descriptor: Descriptor::Immediate(descriptor),
        })
    }

    /// The descriptors, unless one is read from a0 when the send runs.
    pub fn descriptors(&self) -> Option<Descriptors> {
        match (self.descriptor, self.extended_descriptor) {
            (Descriptor::Immediate(descriptor), Descriptor::Immediate(extended)) => {
                Some(Descriptors { descriptor, extended })
            }
            _ => None,
        }
    }
}
