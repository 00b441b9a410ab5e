//! The bits of a send's descriptors that mean the same to every unit.

use crate::isa::Sends;
use crate::{Isa, Route, Unit};

/// What a unit must be told of a message, apart from its lengths.
#[derive(Clone, Copy)]
pub(super) struct Request {
    pub unit: Unit,
    /// Bits of the descriptor.
    pub control: u32,
    /// Bits of the extended descriptor, or those beside it if that is in a0.
    pub extended: u32,
    pub is_extended_in_address: bool,
}

impl Request {
    pub fn new((unit, control): (Unit, u32)) -> Self {
        Self { unit, control, extended: 0, is_extended_in_address: false }
    }
}

/// The values of a send's two descriptors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Descriptors {
    /// The message and its lengths.
    pub descriptor: u32,
    /// The shared function and the length of the second payload, unless `route` has them.
    pub extended: u32,
    /// That of the send.
    pub route: Option<Route>,
}

impl Descriptors {
    /// `None` if the generation lacks the unit, or a length has no code.
    pub(super) fn new(isa: Isa, request: Request, lengths: [u32; 3]) -> Option<Self> {
        let Request { unit, control, extended, is_extended_in_address } = request;
        let [payload, second_payload, response] = lengths;
        let code = (isa.definition().units.code)(unit)?;
        let (extended, route) = match isa.encoding().sends {
            Sends::Routed(fields) => {
                let has_length = fields.has_second_length(unit, is_extended_in_address, true);
                let second_length = has_length.then_some(second_payload as u8);
                let (extended, extended_immediate) = match (is_extended_in_address, has_length) {
                    (true, _) => (0, extended),
                    (false, true) => (extended, 0),
                    (false, false) => (extended | second_payload << 6, 0),
                };
                (extended, Some(Route { unit, second_length, extended_immediate }))
            }
            _ => (second_payload << 6 | code, None),
        };
        let descriptor = payload << 25 | response << 20 | control;
        (payload <= 15 && second_payload <= 15 && response <= 16).then_some(Self {
            descriptor,
            extended,
            route,
        })
    }

    /// Registers in the first payload.
    pub const fn payload_length(self) -> u32 {
        self.bits(28, 25)
    }

    /// Registers in the second payload.
    pub const fn second_payload_length(self) -> u32 {
        match self.route {
            Some(Route { second_length: Some(length), .. }) => length as u32,
            Some(_) => self.extended >> 6 & 0x1F,
            None => self.extended >> 6 & 0xF,
        }
    }

    /// Registers in the response.
    pub const fn response_length(self) -> u32 {
        self.bits(24, 20)
    }

    /// Whether the payload starts with a header.
    pub const fn has_header(self) -> bool {
        self.bit(19) && !self.is_for_load_store_cache()
    }

    /// Whether the message is one of the load/store cache. Its data is all in the second payload.
    pub const fn is_for_load_store_cache(self) -> bool {
        matches!(
            self.route,
            Some(Route { unit: Unit::Ugm | Unit::Ugml | Unit::Slm | Unit::Tgm, .. })
        )
    }

    /// Where the message goes, if that is a unit that the generation's table names.
    pub fn unit(self, isa: Isa) -> Option<Unit> {
        match self.route {
            Some(route) => Some(route.unit),
            None => (isa.definition().units.value)(self.extended & 0xF),
        }
    }

    pub(super) const fn bits(self, high: u32, low: u32) -> u32 {
        self.descriptor >> low & ((1 << (high - low + 1)) - 1)
    }

    pub(super) const fn bit(self, position: u32) -> bool {
        self.bits(position, position) != 0
    }
}
