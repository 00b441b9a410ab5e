//! Where a message's addresses, data and response lie in the registers.

use gen_isa::{Access, Descriptors, GRF_BYTES, Instruction, Message, Opcode, Send, Surface};

use super::registers::Layout;
use crate::fault::{FaultKind, Trap};

/// A message and the addresses of its registers, which are known to be there.
#[derive(Clone, Copy)]
pub(crate) struct Envelope {
    pub message: Message,
    payload: u32,
    payload_bytes: u32,
    second_payload: u32,
    /// Where the data starts in the payloads, after the header or the addresses.
    data: u32,
    pub response: Option<u32>,
}

impl Envelope {
    pub fn open(
        instruction: &Instruction,
        send: &Send,
        descriptors: Descriptors,
        layout: Layout,
    ) -> Result<Self, Trap> {
        if !matches!(instruction.opcode, Opcode::Send | Opcode::Sends) {
            return Err(Trap::unsupported(format!("`{}`", instruction.opcode.name())));
        }
        let message = descriptors.message().map_err(FaultKind::from)?;
        let needed = message.lengths();
        let first = descriptors.payload_length();
        let second = send.second_payload.map_or(0, |_| descriptors.second_payload_length());
        if first + second < needed.address + needed.data {
            return Err(Trap::illegal("the payload is too short for the message"));
        }
        if send.response.is_some() && descriptors.response_length() < needed.response {
            return Err(Trap::illegal("the response is too short for the message"));
        }
        if message.lanes().is_some_and(|lanes| lanes.count() < instruction.channels.size.into()) {
            return Err(Trap::illegal("the send has more lanes than its message"));
        }
        if message == Message::EndOfThread && !instruction.options.end_of_thread {
            return Err(Trap::illegal("a message to the thread spawner needs EOT"));
        }
        let response = send.response.map(|grf| layout.grfs(grf, descriptors.response_length()));
        Ok(Self {
            message,
            payload: layout.grfs(send.payload, first)?,
            payload_bytes: first * GRF_BYTES,
            second_payload: send.second_payload.map_or(Ok(0), |grf| layout.grfs(grf, second))?,
            data: needed.address * GRF_BYTES,
            response: response.transpose()?.filter(|_| needed.response > 0),
        })
    }

    /// The address of a byte of the two payloads, taken as one run.
    pub fn payload(&self, byte: u32) -> u32 {
        match byte.checked_sub(self.payload_bytes) {
            None => self.payload + byte,
            Some(rest) => self.second_payload + rest,
        }
    }

    /// The address of a byte of the data.
    pub fn data(&self, byte: u32) -> u32 {
        self.payload(self.data + byte)
    }
}

/// A load or store with an address for each lane. Its data is one block of slots for each element.
#[derive(Clone, Copy)]
pub(crate) struct Transfer {
    pub access: Access,
    pub surface: Surface,
    pub lanes: u32,
    /// Bit `e` is set if element `e` after each address takes part.
    pub elements: u32,
    pub element_bytes: u32,
    pub alignment: u32,
}

impl Transfer {
    pub fn of(message: Message) -> Option<Self> {
        let (access, surface, lanes, elements, element_bytes, alignment) = match message {
            Message::Untyped { access, surface, lanes, components } => {
                (access, surface, lanes, components.into(), 4, 4)
            }
            Message::Scattered { access, surface, lanes, element_bytes: 1, count } => {
                (access, surface, lanes, 1, count.into(), 1)
            }
            Message::Scattered { access, surface, lanes, element_bytes, count } => (
                access,
                surface,
                lanes,
                (1 << count) - 1,
                element_bytes.into(),
                element_bytes.into(),
            ),
            _ => return None,
        };
        Some(Self { access, surface, lanes: lanes.count(), elements, element_bytes, alignment })
    }

    pub fn slot_bytes(&self) -> u32 {
        self.element_bytes.max(4)
    }
}
