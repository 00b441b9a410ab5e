//! The operands of a send, from text.

use super::cursor::{Cursor, Result, numbered};
use super::names::END_OF_THREAD_BIT;
use crate::isa::Sends;
use crate::*;

impl Cursor<'_> {
    /// Those of `send` or `sends`, whose extended descriptor also says whether the thread ends.
    pub(super) fn send(&mut self, instruction: &mut Instruction) -> Result<Send> {
        let is_split = instruction.opcode.form() == Form::SplitSend;
        let (response, response_type) = self.message_register()?;
        let (payload, payload_type) = self.payload()?;
        let second_payload = if is_split { self.message_register()?.0 } else { None };
        let mut extended_descriptor = self.descriptor()?;
        if let Descriptor::Immediate(bits) = &mut extended_descriptor {
            instruction.options.end_of_thread = *bits & END_OF_THREAD_BIT != 0;
            *bits &= !END_OF_THREAD_BIT;
        }
        Ok(Send {
            response,
            response_type,
            payload,
            payload_type: if is_split { Type::Ud } else { payload_type },
            second_payload,
            extended_descriptor,
            descriptor: self.descriptor()?,
            route: None,
        })
    }

    /// Those of `send.UNIT`.
    pub(super) fn routed_send(&mut self, unit: Unit) -> Result<Send> {
        let (response, payload) = (self.message_register()?.0, self.payload()?.0);
        let second_payload = self.known("a general register or null", |word| match word {
            "null" => Some(None),
            _ => numbered(word, "r").map(|number| Some(Grf(number))),
        })?;
        let mut second_length = self.eat(":").then(|| self.number("a length")).transpose()?;
        let (extended_immediate, extended_descriptor) = match self.descriptor()? {
            Descriptor::Immediate(bits) if self.eat(":") => (bits, self.descriptor()?),
            alone => (0, alone),
        };
        // `null` needs no `:0`.
        if let (Sends::Routed(fields), None) = (&self.isa.encoding().sends, second_payload) {
            let in_address = matches!(extended_descriptor, Descriptor::Address(_));
            second_length =
                second_length.or(fields.has_second_length(unit, in_address, false).then_some(0));
        }
        Ok(Send {
            response,
            response_type: Type::Ud,
            payload,
            payload_type: Type::Ud,
            second_payload,
            extended_descriptor,
            descriptor: self.descriptor()?,
            route: Some(Route { unit, second_length, extended_immediate }),
        })
    }

    fn payload(&mut self) -> Result<(Grf, Type)> {
        let start = *self;
        let (register, ty) = self.message_register()?;
        Ok((register.ok_or_else(|| start.expected("a general register"))?, ty))
    }

    /// A whole general register or `null`, with a type that is `:ud` if none is written.
    fn message_register(&mut self) -> Result<(Option<Grf>, Type)> {
        let start = *self;
        match self.destination(Some(Type::Ud))? {
            Destination { place: Place::NULL, ty, .. } => Ok((None, ty)),
            Destination { place: Place::Grf { register, byte: 0 }, ty, .. } => {
                Ok((Some(register), ty))
            }
            _ => Err(start.expected("a whole general register or null")),
        }
    }

    fn descriptor(&mut self) -> Result<Descriptor> {
        Ok(if self.eat("a0.") {
            Descriptor::Address(self.number("an address subregister")?)
        } else {
            Descriptor::Immediate(self.number("a descriptor")?)
        })
    }
}
