//! A send's registers, against its descriptors and its message.

use std::ops::Range;

use super::{Check, Rule, require, require_on};
use crate::{Descriptors, Grf, Instruction, Isa, Message, Send};

/// The registers that stay with a thread until its last message has been read.
const END_OF_THREAD_REGISTERS: u32 = 16;

fn registers(first: Option<Grf>, length: u32) -> Range<u32> {
    first.map_or(0..0, |Grf(first)| first..first.saturating_add(length))
}

fn overlap(a: &Range<u32>, b: &Range<u32>) -> bool {
    a.start.max(b.start) < a.end.min(b.end)
}

pub(super) fn check(isa: Isa, instruction: &Instruction, send: &Send) -> Check {
    let count = isa.grf_count();
    let ends_thread = instruction.options.end_of_thread;
    if ends_thread {
        let mut payloads = [send.payload].into_iter().chain(send.second_payload);
        let is_high = |Grf(number)| number >= count - END_OF_THREAD_REGISTERS;
        require_on(isa, payloads.all(is_high), Rule::EndOfThreadPayload)?;
    }
    let Some(descriptors) = send.descriptors() else {
        let second_length = send.route.and_then(|route| route.second_length).unwrap_or(0);
        require(second_length == 0 || send.second_payload.is_some(), Rule::NullMessageRegister)?;
        // Whatever a0 says, each payload has its first register.
        return require_on(isa, send.second_payload != Some(send.payload), Rule::PayloadsOverlap);
    };

    let (second_length, response_length) =
        (descriptors.second_payload_length(), descriptors.response_length());
    let payload = registers(Some(send.payload), descriptors.payload_length());
    let second = registers(send.second_payload, second_length);
    let response = registers(send.response, response_length);
    require(payload.end.max(second.end).max(response.end) <= count, Rule::RegisterBounds)?;
    require(!payload.is_empty(), Rule::PayloadLength)?;
    require(second_length == 0 || send.second_payload.is_some(), Rule::NullMessageRegister)?;
    require(response_length == 0 || send.response.is_some(), Rule::NullMessageRegister)?;
    require_on(isa, !overlap(&payload, &second), Rule::PayloadsOverlap)?;
    require_on(
        isa,
        response.end < count || !overlap(&response, &payload),
        Rule::ResponseOverlapsAtEnd,
    )?;
    require(!ends_thread || response_length == 0, Rule::EndOfThreadMessage)?;

    descriptors
        .message(isa, instruction.channels.size)
        .map_or(Ok(()), |message| suits(isa, instruction, descriptors, message))
}

fn suits(isa: Isa, instruction: &Instruction, descriptors: Descriptors, message: Message) -> Check {
    require(descriptors.payload_suits(isa, message), Rule::PayloadLength)?;
    require(descriptors.response_suits(isa, message), Rule::ResponseLength)?;
    require(descriptors.header_suits(message), Rule::MissingHeader)?;
    let size = u32::from(instruction.channels.size);
    let is_transposed =
        message.memory_op().is_some_and(|op| op.lanes().is_none() && !op.has_header());
    let lanes = message.lanes().or(is_transposed.then_some(1));
    require(lanes.is_none_or(|lanes| size <= lanes), Rule::MessageLanes)?;
    let ends_thread = instruction.options.end_of_thread;
    require(ends_thread || message != Message::EndOfThread, Rule::EndOfThreadMessage)
}
