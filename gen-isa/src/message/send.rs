//! Between messages and the sends that carry them.

use std::collections::BTreeSet;

use super::descriptors::{Descriptors, Request};
use super::memory::{Access, Surface};
use super::{Message, data_port, image, load_store};
use crate::isa::Sends;
use crate::{
    Channels, Descriptor, Grf, Instruction, Isa, Opcode, Operands, Send, Type, Unit, Walker,
};

const GATEWAY_END_OF_THREAD: u32 = 0;
const GATEWAY_BARRIER: u32 = 4;
/// Ends the thread without releasing a URB handle, which compute threads do not hold.
const SPAWNER_END_OF_THREAD: u32 = 0x10;

/// Why descriptors and a [`Message`] do not correspond.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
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

impl Descriptors {
    /// The message that they ask for in a send of `lanes` lanes. Whether the lengths suit it is the validator's question.
    pub fn message(self, isa: Isa, lanes: u8) -> Result<Message, MessageError> {
        let message = match self.unit(isa) {
            Some(Unit::Ugm | Unit::Slm) => load_store::decode(isa, self, lanes),
            Some(Unit::Tgm) => load_store::decode_typed(isa, self, lanes),
            Some(Unit::DataPort0) => data_port::decode_port_0(isa, self),
            Some(Unit::ReadOnlyDataPort) => data_port::decode_read_only(isa, self),
            Some(Unit::DataPort1) => data_port::decode_port_1(isa, self),
            Some(Unit::Spawner) if !self.bit(0) => Ok(Message::EndOfThread),
            Some(Unit::Spawner) => Err("spawning a thread"),
            Some(Unit::Gateway) if self.bits(2, 0) == GATEWAY_BARRIER => Ok(Message::Barrier),
            Some(Unit::Gateway)
                if self.bits(2, 0) == GATEWAY_END_OF_THREAD && isa.walker() == Walker::Compute =>
            {
                Ok(Message::EndOfThread)
            }
            Some(Unit::Gateway) => Err("a gateway message other than the barrier"),
            Some(Unit::Sampler) => {
                image::sampler(isa, self, data_port::surface(self)).map(Message::Image)
            }
            _ => Err("a message to this shared function"),
        };
        let message = message.and_then(|message| match message {
            Message::Memory(mut op) if op.lanes().is_some() && self.has_header() => {
                op.lane_form.has_header = true;
                // For other surfaces it has a mask of pixels.
                let is_base = op.surface == Surface::Stateless32;
                is_base.then_some(op.into()).ok_or("a header on a message with an address a lane")
            }
            _ => Ok(message),
        });
        message.map_err(|name| MessageError::Unsupported { name, bits: self })
    }

    /// Whether the extended descriptor says nothing but where a surface's state is.
    pub fn names_state(self) -> bool {
        let is_bindless = match self.route.map(|route| route.unit) {
            Some(Unit::Ugm | Unit::Tgm) => matches!(self.bits(30, 29), 1 | 2),
            Some(Unit::Sampler | Unit::DataPort0 | Unit::DataPort1) => {
                self.descriptor as u8 == data_port::INDEX_BINDLESS
            }
            _ => false,
        };
        is_bindless && self.route.is_some_and(|route| route.second_length.is_some())
    }

    /// Whether the payloads are as long as `message` needs. To the load/store cache, Intel's compiler
    /// sends those of a narrow message as if it were wider.
    pub(crate) fn payload_suits(self, isa: Isa, message: Message) -> bool {
        let (needed, first, second) =
            (message.lengths(isa), self.payload_length(), self.second_payload_length());
        match self.is_for_load_store_cache() {
            true => first >= needed.address && second >= needed.data,
            false => first + second == needed.address + needed.data,
        }
    }

    /// The same for the response. A 2D block's length is the descriptor's own.
    pub(crate) fn response_suits(self, isa: Isa, message: Message) -> bool {
        let (needed, given) = (message.lengths(isa).response, self.response_length());
        given == needed
            || self.is_for_load_store_cache() && given > needed && needed > 0
            || message.memory_op().is_some_and(|op| op.is_tile() && op.access == Access::Read)
    }

    pub(crate) fn header_suits(self, message: Message) -> bool {
        self.has_header() || !message.needs_header() || self.is_for_load_store_cache()
    }
}

impl Message {
    /// The descriptors for `send`, whose one payload holds the addresses and then the data.
    pub fn descriptors(self, isa: Isa) -> Result<Descriptors, MessageError> {
        self.encode(isa, 0).ok_or(MessageError::Unrepresentable(self))
    }

    /// The descriptors for `sends`, whose second payload holds the data.
    pub fn split_descriptors(self, isa: Isa) -> Result<Descriptors, MessageError> {
        self.encode(isa, self.lengths(isa).data).ok_or(MessageError::Unrepresentable(self))
    }

    /// Takes the load/store cache where that can carry it, and otherwise an older unit.
    fn encode(self, isa: Isa, second_payload: u32) -> Option<Descriptors> {
        let older = match self {
            Self::EndOfThread if isa.walker() == Walker::Compute => {
                Some((Unit::Gateway, GATEWAY_END_OF_THREAD))
            }
            Self::EndOfThread => Some((Unit::Spawner, SPAWNER_END_OF_THREAD)),
            Self::Barrier => Some((Unit::Gateway, GATEWAY_BARRIER)),
            Self::Fence { commit, is_local } => Some(data_port::encode_fence(commit, is_local)),
            Self::Prefetch | Self::Image(_) => None,
            Self::Memory(op) => data_port::encode(op),
        };
        let header = u32::from(self.needs_header()) << 19;
        let older = older.map(|(unit, control)| Request::new((unit, control | header)));
        let needed = self.lengths(isa);
        let lengths =
            [needed.address + needed.data - second_payload, second_payload, needed.response];
        // Decoding says which messages exist, so whatever does not come back is not one.
        let lanes = self.lanes().unwrap_or(1) as u8;
        let of_image = match self {
            Self::Image(op) => [
                image::encode_sampler(isa, op),
                data_port::encode_typed(op),
                load_store::encode_typed(op),
            ],
            _ => [None; 3],
        };
        (load_store::encode(self).into_iter().chain(older).chain(of_image.into_iter().flatten()))
            .filter_map(|request| Descriptors::new(isa, request, lengths))
            .find(|encoded| encoded.message(isa, lanes) == Ok(self))
    }
}

impl Send {
    /// The dword of a0 in which a [new](Self::new) send to scratch memory expects that surface's state.
    pub const SCRATCH_STATE: u8 = 2;

    /// The operands that send `message`: for `sends` if there is a second payload, else for `send`.
    pub fn new(
        isa: Isa,
        message: Message,
        response: Option<Grf>,
        payload: Grf,
        second_payload: Option<Grf>,
    ) -> Result<Self, MessageError> {
        let Descriptors { descriptor, extended, route } = match second_payload {
            Some(_) => message.split_descriptors(isa)?,
            None => message.descriptors(isa)?,
        };
        let extended_descriptor = match message.target() {
            Some((Surface::Scratch(_), _)) => Descriptor::Address(Self::SCRATCH_STATE),
            _ => Descriptor::Immediate(extended),
        };
        Ok(Self {
            response,
            response_type: Type::Ud,
            payload,
            payload_type: Type::Ud,
            second_payload,
            extended_descriptor,
            descriptor: Descriptor::Immediate(descriptor),
            route,
        })
    }

    /// The descriptors, unless the message depends on a0. The place of a surface's state may, and is
    /// then given as 0.
    pub fn descriptors(&self) -> Option<Descriptors> {
        let Descriptor::Immediate(descriptor) = self.descriptor else { return None };
        let with = |extended| Descriptors { descriptor, extended, route: self.route };
        match self.extended_descriptor {
            Descriptor::Immediate(extended) => Some(with(extended)),
            Descriptor::Address(_) => Some(with(0)).filter(|bits| bits.names_state()),
        }
    }
}

impl Instruction {
    /// The instruction for some operands, with the opcode and the options that a generation wants for them.
    pub fn send(isa: Isa, channels: Channels, send: Send) -> Self {
        let is_split = send.second_payload.is_some() && isa.has_opcode(Opcode::Sends);
        let opcode = if is_split { Opcode::Sends } else { Opcode::Send };
        let mut instruction = Self::new(opcode, channels, Operands::Send(send));
        if let (Sends::Routed(fields), Descriptor::Address(_)) =
            (&isa.encoding().sends, send.extended_descriptor)
        {
            instruction.options.bindless_offset =
                fields.always_bindless != send.route.map(|route| route.unit);
        }
        instruction
    }

    /// What it sends, if that is known before it runs.
    pub fn message(&self, isa: Isa) -> Option<Message> {
        let Operands::Send(send) = &self.operands else { return None };
        send.descriptors()?.message(isa, self.channels.size).ok()
    }
}

/// The bytes of each thread's scratch memory that `instructions` spill registers to.
///
/// This counts the slots that are written, since a kernel's scratch size also covers its private arrays.
pub fn spill_bytes(isa: Isa, instructions: &[Instruction]) -> u32 {
    let slots = |instruction: &Instruction| {
        let op = instruction.message(isa)?.memory_op().filter(|op| op.access == Access::Write)?;
        // The offset of a spill to the scratch surface is from a base that all of them share.
        let start = op.is_spill().then(|| op.spill_offset().map_or(op.offset.into(), i64::from))?;
        Some((start..start + i64::from(op.shape.reach())).step_by(isa.grf_bytes() as usize))
    };
    let written: BTreeSet<_> = instructions.iter().filter_map(slots).flatten().collect();
    written.len() as u32 * isa.grf_bytes()
}
