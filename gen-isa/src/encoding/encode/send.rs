//! Sends.

use super::{Encoder, Result, implicit_destination, require};
use crate::encoding::{EncodeProblem, tables};
use crate::isa::*;
use crate::*;

impl<const G: usize> Encoder<G> {
    #[inline(always)]
    pub(super) fn send(&mut self, fields: &SendFields, send: &Send) -> Result {
        let layout = Self::LAYOUT;
        let grf = |register| Place::Grf { register, byte: 0 };
        let response = send.response.map_or(Place::NULL, grf);
        self.destination(&implicit_destination(response, send.response_type))?;
        self.place(&layout.sources[0].place, grf(send.payload), send.payload_type)?;
        require(send.second_payload.is_none(), "second payload")?;
        match send.extended_descriptor {
            Descriptor::Immediate(extended) if extended & 0xFFF0 == 0 => {
                self.word.set(fields.shared_function, extended);
                self.word.scatter(&fields.extended_high, u64::from(extended >> 16));
            }
            _ => return Err(EncodeProblem::Unrepresentable("extended descriptor")),
        }
        match send.descriptor {
            Descriptor::Immediate(descriptor) => {
                self.word.set(layout.sources[1].place.file, FILE_IMMEDIATE);
                self.put(fields.descriptor, descriptor)
            }
            Descriptor::Address(0) => {
                self.put(layout.sources[1].place.register, (layout.arfs.code)(Arf::Address))
            }
            Descriptor::Address(_) => Err(EncodeProblem::Unrepresentable(fields.descriptor.name)),
        }
    }

    #[inline(always)]
    pub(super) fn split_send(
        &mut self,
        common: &SendFields,
        fields: &SplitSendFields,
        send: &Send,
    ) -> Result {
        let layout = Self::LAYOUT;
        self.put(layout.destination.ty, (layout.register_types.code)(send.response_type))?;
        self.grf(layout.sources[0].place.register, send.payload)?;
        if let Some(response) = send.response {
            self.word.set(fields.has_response, true);
            self.grf(layout.destination.register, response)?;
        }
        if let Some(payload) = send.second_payload {
            self.word.set(fields.has_second_payload, true);
            self.grf(fields.second_payload, payload)?;
        }
        match send.extended_descriptor {
            Descriptor::Immediate(extended) => {
                require(extended & 0xFC30 == 0, "extended descriptor")?;
                self.word.set(common.shared_function, extended);
                self.word.set(fields.second_length, extended >> 6);
                self.word.set(fields.extended_high, extended >> 16);
            }
            Descriptor::Address(dword) => {
                self.word.set(fields.extended_in_address, true);
                self.put(fields.extended_address, u32::from(dword))?;
            }
        }
        match send.descriptor {
            Descriptor::Immediate(descriptor) => self.put(common.descriptor, descriptor),
            Descriptor::Address(0) => self.put(fields.descriptor_in_address, 1),
            Descriptor::Address(_) => Err(EncodeProblem::Unrepresentable(common.descriptor.name)),
        }
    }

    #[inline(always)]
    pub(super) fn routed_send(
        &mut self,
        fields: &RoutedSendFields,
        send: &Send,
        options: Options,
    ) -> Result {
        let layout = Self::LAYOUT;
        let Route { unit, second_length, extended_immediate } =
            send.route.ok_or(EncodeProblem::WrongOperands)?;
        self.put(fields.unit, (tables::<G>().units.code)(unit))?;
        self.whole_register(&layout.destination, send.response)?;
        self.whole_register(&layout.sources[0].place, Some(send.payload))?;
        self.whole_register(&layout.sources[1].place, send.second_payload)?;

        let in_address = matches!(send.extended_descriptor, Descriptor::Address(_));
        let has_bindless_bit = in_address && fields.always_bindless != Some(unit);
        require(has_bindless_bit || !options.bindless_offset, fields.bindless_offset.name)?;
        let has_length = fields.has_second_length(unit, in_address, options.bindless_offset);
        require(second_length.is_some() == has_length, fields.second_length.name)?;
        self.put(fields.second_length, u32::from(second_length.unwrap_or(0)))?;
        match send.extended_descriptor {
            Descriptor::Immediate(bits) => {
                require(extended_immediate == 0, fields.extended_immediate[0].name)?;
                self.put_pieces(&fields.extended, bits)?;
            }
            Descriptor::Address(dword) => {
                self.word.set(fields.extended_in_address, true);
                self.put(fields.extended_address, u32::from(dword))?;
                self.put_pieces(fields.extended_immediate, extended_immediate)?;
                let is_taken = has_bindless_bit && self.word.is_set(fields.bindless_offset);
                require(!is_taken, fields.extended_immediate[0].name)?;
                self.put_flag(fields.bindless_offset, options.bindless_offset)?;
            }
        }
        match send.descriptor {
            Descriptor::Immediate(bits) => self.put_pieces(&fields.descriptor, bits),
            Descriptor::Address(0) => self.put_flag(fields.descriptor_in_address, true),
            Descriptor::Address(_) => {
                Err(EncodeProblem::Unrepresentable(fields.descriptor[0].name))
            }
        }
    }

    #[inline(always)]
    fn whole_register(&mut self, fields: &PlaceFields, register: Option<Grf>) -> Result {
        self.untyped_place(
            fields,
            register.map_or(Place::NULL, |register| Place::Grf { register, byte: 0 }),
        )
    }
}
