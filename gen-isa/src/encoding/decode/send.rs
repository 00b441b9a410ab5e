//! Sends.

use super::{Decoder, Mode, Result};
use crate::encoding::{DecodeProblem, tables};
use crate::isa::*;
use crate::*;

impl<const G: usize> Decoder<G> {
    /// A send's register, or `None` for `null`.
    fn message_register(&self, fields: &PlaceFields) -> Result<Option<Grf>> {
        match self.place(fields, Mode::Align16)? {
            Place::Grf { register, .. } => Ok(Some(register)),
            Place::Arf { register: Arf::Null, .. } => Ok(None),
            _ => Err(DecodeProblem::Unsupported("a send operand that is not a general register")),
        }
    }

    #[inline(always)]
    pub(super) fn send(&self, fields: &SendFields) -> Result<Send> {
        let (word, layout) = (self.word, Self::LAYOUT);
        let extended = word.gather(&fields.extended_high) as u32;
        let payload = self.message_register(&layout.sources[0].place)?;
        Ok(Send {
            response: self.message_register(&layout.destination)?,
            response_type: self.lookup(layout.destination.ty, layout.register_types.value)?,
            payload: payload.ok_or(DecodeProblem::Unsupported("a send with a null payload"))?,
            payload_type: self.lookup(layout.sources[0].place.ty, layout.register_types.value)?,
            second_payload: None,
            extended_descriptor: Descriptor::Immediate(
                extended << 16 | word.get(fields.shared_function),
            ),
            route: None,
            descriptor: self
                .descriptor(fields, word.get(layout.sources[1].place.file) != FILE_IMMEDIATE),
        })
    }

    #[inline(always)]
    pub(super) fn split_send(&self, common: &SendFields, fields: &SplitSendFields) -> Result<Send> {
        let (word, layout) = (self.word, Self::LAYOUT);
        if word.is_set(layout.destination.indirect) || word.is_set(layout.sources[0].place.indirect)
        {
            return Err(DecodeProblem::Unsupported("an indirect send operand"));
        }
        let optional = |present, field| word.is_set(present).then(|| self.grf(field)).transpose();
        let extended_descriptor = if word.is_set(fields.extended_in_address) {
            Descriptor::Address(word.get(fields.extended_address) as u8)
        } else {
            Descriptor::Immediate(
                word.get(fields.extended_high) << 16
                    | word.get(fields.second_length) << 6
                    | word.get(common.shared_function),
            )
        };
        Ok(Send {
            response: optional(fields.has_response, layout.destination.register)?,
            response_type: self.lookup(layout.destination.ty, layout.register_types.value)?,
            payload: self.grf(layout.sources[0].place.register)?,
            payload_type: Type::Ud,
            second_payload: optional(fields.has_second_payload, fields.second_payload)?,
            extended_descriptor,
            route: None,
            descriptor: self.descriptor(common, word.is_set(fields.descriptor_in_address)),
        })
    }

    #[inline(always)]
    fn descriptor(&self, common: &SendFields, in_address: bool) -> Descriptor {
        if in_address {
            Descriptor::Address(0)
        } else {
            Descriptor::Immediate(self.word.get(common.descriptor))
        }
    }

    /// Whether a send says `{ExBSO}`.
    #[inline(always)]
    pub(super) fn has_bindless_bit(&self) -> bool {
        let Sends::Routed(fields) = Self::LAYOUT.sends else { return false };
        let unit = (tables::<G>().units.value)(self.word.get(fields.unit));
        self.word.is_set(fields.extended_in_address)
            && self.word.is_set(fields.bindless_offset)
            && unit != fields.always_bindless
    }

    #[inline(always)]
    pub(super) fn routed_send(&self, fields: &RoutedSendFields) -> Result<Send> {
        let (word, layout) = (self.word, Self::LAYOUT);
        self.unused(&fields.reserved)?;
        let unit = self.lookup(fields.unit, tables::<G>().units.value)?;
        let in_address = word.is_set(fields.extended_in_address);
        let has_length = fields.has_second_length(unit, in_address, self.has_bindless_bit());
        let (extended_descriptor, extended_immediate) = if in_address {
            let mut rest = word.without(fields.extended_address);
            if self.has_bindless_bit() {
                rest = rest.without(fields.bindless_offset);
            }
            let immediate = rest.gather(fields.extended_immediate) as u32;
            rest = fields.extended_immediate.iter().fold(rest, |rest, &piece| rest.without(piece));
            if rest.gather(&fields.extended) != 0
                || !has_length && word.is_set(fields.second_length)
            {
                return Err(DecodeProblem::Unsupported(
                    "more bits beside an extended descriptor in a0",
                ));
            }
            (Descriptor::Address(word.get(fields.extended_address) as u8), immediate)
        } else {
            (Descriptor::Immediate(word.gather(&fields.extended) as u32), 0)
        };
        let descriptor = match word.gather(&fields.descriptor) as u32 {
            bits if !word.is_set(fields.descriptor_in_address) => Descriptor::Immediate(bits),
            0 => Descriptor::Address(0),
            _ => return Err(DecodeProblem::Unsupported("more bits beside a descriptor in a0")),
        };
        let payload = self.whole_register(&layout.sources[0].place)?;
        Ok(Send {
            response: self.whole_register(&layout.destination)?,
            response_type: Type::Ud,
            payload: payload.ok_or(DecodeProblem::Unsupported("a send with a null payload"))?,
            payload_type: Type::Ud,
            second_payload: self.whole_register(&layout.sources[1].place)?,
            extended_descriptor,
            descriptor,
            route: Some(Route {
                unit,
                second_length: has_length.then_some(word.get(fields.second_length) as u8),
                extended_immediate,
            }),
        })
    }

    /// As [`Self::message_register`], where descriptors take all but the file and the number.
    #[inline(always)]
    fn whole_register(&self, fields: &PlaceFields) -> Result<Option<Grf>> {
        match self.word.get(fields.file) {
            FILE_GRF => self.grf(fields.register).map(Some),
            _ if self.word.get(fields.register) == 0 => Ok(None),
            _ => Err(DecodeProblem::Unsupported("a send operand that is not a general register")),
        }
    }
}
