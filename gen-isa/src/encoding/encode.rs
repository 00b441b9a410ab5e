//! From an [`Instruction`] to the bits of its native form.
//!
//! Nothing is cut to fit: what the bits cannot hold is an error. Bits that the hardware ignores get
//! the values that Intel's assembler gives them.

use super::EncodeProblem;
use crate::isa::*;
use crate::*;

type Result<T = ()> = std::result::Result<T, EncodeProblem>;

/// Encodes an instruction. `distance` gives the value of a branch's field for a label.
#[inline]
pub(super) fn instruction(
    isa: Isa,
    instruction: &Instruction,
    distance: &dyn Fn(Label) -> Result<i32>,
) -> Result<Word> {
    let mut encoder = Encoder { isa, word: Word::default() };
    encoder.operands(instruction, distance)?;
    encoder.controls(instruction)?;
    Ok(encoder.word)
}

const IP: Place = Place::Arf { register: Arf::InstructionPointer, byte: 0 };

const fn implicit_destination(place: Place, ty: Type) -> Destination {
    Destination { place, region: DestinationRegion::Stride(1), ty }
}

const fn implicit_source(place: Place, region: Region) -> Source {
    Source::Register { place, region, ty: Type::Ud, modifiers: Modifiers::NONE }
}

/// Fails, naming `what`, unless it `fits`.
#[inline(always)]
fn require(fits: bool, what: &'static str) -> Result {
    if fits { Ok(()) } else { Err(EncodeProblem::Unrepresentable(what)) }
}

struct Encoder {
    isa: Isa,
    word: Word,
}

impl Encoder {
    /// Fills a field, where `None` is a value that has no code.
    #[inline(always)]
    fn put(&mut self, field: Field, code: impl Into<Option<u32>>) -> Result {
        let code = code.into().filter(|&code| code <= field.max());
        self.word.set(field, code.ok_or(EncodeProblem::Unrepresentable(field.name))?);
        Ok(())
    }

    /// Fills a field that counts in units of `unit`.
    #[inline(always)]
    fn put_scaled(&mut self, field: Field, value: u8, unit: u8) -> Result {
        self.put(field, value.is_multiple_of(unit).then_some(u32::from(value / unit)))
    }

    #[inline(always)]
    fn controls(&mut self, instruction: &Instruction) -> Result {
        let layout = self.isa.encoding();
        let Instruction { opcode, channels, options, .. } = *instruction;
        self.put(layout.opcode, self.isa.definition().opcodes.code(opcode))?;
        self.put(layout.execution_size, (EXECUTION_SIZES.code)(channels.size))?;
        self.put_scaled(layout.channel_offset, channels.offset, 4)?;
        self.put(layout.flag, instruction.flag.0)?;
        if let Some(Predicate { control, inverted }) = instruction.predicate {
            let align16 = self.word.is_set(layout.align16);
            let code = (layout.predicates.code)(control);
            self.put(
                layout.predicate,
                code.filter(|&code| !align16 || predicate_suits_align16(code)),
            )?;
            self.word.set(layout.predicate_inverted, inverted);
        }
        match (instruction.condition, &instruction.operands) {
            (None, _) => {}
            (Some(condition), Operands::Alu { .. }) => {
                self.put(layout.condition, (CONDITIONS.code)(condition))?;
            }
            (Some(Condition::EarlyOut), Operands::Math { function, .. }) if function.is_macro() => {
            }
            (Some(_), _) => return Err(EncodeProblem::Unrepresentable(layout.condition.name)),
        }

        let (is_branch, is_send) = (opcode.form().is_branch(), opcode.form().is_send());
        require(!options.accumulator_write || !(is_branch || is_send), "option AccWrEn")?;
        require(!options.branch_control || is_branch, "branch control")?;
        require(!options.no_source_dependency_set || is_send, "option NoSrcDepSet")?;
        require(!options.end_of_thread || is_send, "option EOT")?;
        let word = &mut self.word;
        word.set(
            layout.accumulator_write,
            options.accumulator_write | options.branch_control | options.no_source_dependency_set,
        );
        word.set(layout.send.end_of_thread, options.end_of_thread);
        word.set(layout.no_mask, instruction.no_mask);
        word.set(layout.saturate, instruction.saturate);
        word.set(layout.switch, options.switch);
        word.set(layout.atomic, options.atomic);
        word.set(layout.no_dependency_clear, options.no_dependency_clear);
        word.set(layout.no_dependency_check, options.no_dependency_check);
        word.set(layout.breakpoint, options.breakpoint);
        Ok(())
    }

    #[inline(always)]
    fn operands(
        &mut self,
        instruction: &Instruction,
        distance: &dyn Fn(Label) -> Result<i32>,
    ) -> Result {
        let layout = self.isa.encoding();
        if !instruction.has_operands_of_its_form() {
            return Err(EncodeProblem::WrongOperands);
        }
        let opcode = instruction.opcode;
        let (destination, sources, is_macro) = match &instruction.operands {
            Operands::Alu { destination, sources } if sources.len() == 3 => {
                return self.ternary(destination, sources, opcode == Opcode::Madm);
            }
            Operands::Alu { destination, sources } => (destination, sources, false),
            Operands::Math { function, destination, sources } => {
                self.word.set(layout.math_function, function.code());
                (destination, sources, function.is_macro())
            }
            Operands::None => return Ok(()),
            Operands::Send(send) if opcode.form() == Form::Send => return self.send(send),
            Operands::Send(send) => return self.split_send(send),
            Operands::Branch { jip, uip } => {
                return self.branch(opcode, distance(*jip)?, uip.map(distance).transpose()?);
            }
            Operands::Jump { link, target } => {
                let target = match *target {
                    JumpTarget::Label(label) => {
                        Source::Immediate { bits: u64::from(distance(label)? as u32), ty: Type::D }
                    }
                    JumpTarget::Register(source) => source,
                };
                return self.jump(opcode, *link, &target);
            }
        };

        let extended = matches!(destination.region, DestinationRegion::Extended(_));
        let masked = matches!(destination.region, DestinationRegion::WriteMask(_));
        require(if is_macro { !masked } else { !extended }, "destination's region")?;
        let names_arf = matches!(sources[0], Source::Register { place: Place::Arf { .. }, .. });
        require(opcode != Opcode::Wait || names_arf, "operand of `wait`")?;
        self.destination(destination)?;
        self.source(&layout.sources[0], &sources[0], destination.region)?;
        if let Some(second) = sources.get(1) {
            require(!matches!(sources[0], Source::Immediate { .. }), "immediate src0")?;
            let is_wide = matches!(second, Source::Immediate { ty, .. } if ty.bytes() == 8);
            require(!is_wide, "64-bit immediate src1")?;
            self.source(&layout.sources[1], second, destination.region)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn grf(&mut self, field: Field, Grf(number): Grf) -> Result {
        self.put(field, (number < self.isa.grf_count()).then_some(number))
    }

    #[inline(always)]
    fn place(&mut self, fields: &PlaceFields, place: Place, ty: Type) -> Result {
        let layout = self.isa.encoding();
        let granule = if self.word.is_set(layout.align16) { 15 } else { 0 };
        self.put(fields.ty, (layout.register_types.code)(ty))?;
        let byte = match place {
            Place::Grf { register, byte } => {
                self.word.set(fields.file, FILE_GRF);
                self.grf(fields.register, register)?;
                byte
            }
            Place::Arf { register, byte } => {
                self.put(fields.register, (layout.arfs.code)(register))?;
                byte
            }
            Place::Indirect { entry, offset } => {
                let fits = (-512..512).contains(&offset) && offset & i16::from(granule) == 0;
                require(fits, fields.offset[0].name)?;
                self.word.set(fields.file, FILE_GRF);
                self.word.set(fields.indirect, true);
                self.word.scatter(&fields.offset, offset as u64);
                return self.put(fields.entry, u32::from(entry));
            }
        };
        self.put(fields.byte, (byte & granule == 0).then_some(byte.into()))
    }

    fn mme(&mut self, field: Field, mme: Option<u8>) -> Result {
        self.put(field, mme.map_or(Some(NO_MME), |mme| Some(mme.into()).filter(|&n| n < NO_MME)))
    }

    /// Also sets the access mode, which the destination's region decides.
    #[inline(always)]
    fn destination(&mut self, destination: &Destination) -> Result {
        let layout = self.isa.encoding();
        match destination.region {
            DestinationRegion::Stride(stride) => {
                self.put(layout.destination_stride, (STRIDES.code)(stride))?
            }
            DestinationRegion::WriteMask(mask) => {
                self.word.set(layout.align16, true);
                self.put(layout.destination_stride, (STRIDES.code)(1))?;
                self.put(layout.write_mask, u32::from(mask))?;
            }
            DestinationRegion::Extended(mme) => {
                self.word.set(layout.align16, true);
                self.mme(layout.write_mask, mme)?;
            }
        }
        self.place(&layout.destination, destination.place, destination.ty)
    }

    /// A register source must be in the access mode of the `destination`.
    #[inline(always)]
    fn source(
        &mut self,
        fields: &SourceFields,
        source: &Source,
        destination: DestinationRegion,
    ) -> Result {
        use DestinationRegion::{Extended, Stride, WriteMask};
        let layout = self.isa.encoding();
        let (place, region, ty, modifiers) = match *source {
            Source::Immediate { bits, ty } => return self.immediate(&fields.place, bits, ty),
            Source::Register { place, region, ty, modifiers } => (place, region, ty, modifiers),
        };
        self.place(&fields.place, place, ty)?;
        self.word.set(fields.abs, modifiers.abs);
        self.word.set(fields.negate, modifiers.negate);
        let (vertical, width, horizontal) = match (region, destination) {
            (Region::Rows { vertical, width, horizontal }, Stride(_)) => {
                ((STRIDES.code)(vertical), width, horizontal)
            }
            (Region::AddressPerRow { width, horizontal }, Stride(_)) => {
                (Some(layout.address_per_row), width, horizontal)
            }
            (Region::Swizzled { vertical, swizzle }, WriteMask(_)) => {
                self.word.scatter(&fields.swizzle, swizzle.into());
                return self.put(fields.vertical, (STRIDES.code)(vertical));
            }
            (Region::Extended { mme }, Extended(_)) => {
                self.mme(fields.mme, mme)?;
                return self.put(fields.vertical, (STRIDES.code)(Region::align16_group(ty)));
            }
            _ => return Err(EncodeProblem::Unrepresentable("mix of Align1 and Align16 regions")),
        };
        self.put(fields.vertical, vertical)?;
        self.put(fields.width, (WIDTHS.code)(width))?;
        self.put(fields.horizontal, (STRIDES.code)(horizontal))
    }

    #[inline(always)]
    fn immediate(&mut self, fields: &PlaceFields, bits: u64, ty: Type) -> Result {
        let layout = self.isa.encoding();
        self.word.set(fields.file, FILE_IMMEDIATE);
        self.put(fields.ty, (layout.immediate_types.code)(ty))?;
        require(bits <= u64::MAX >> (64 - ty.immediate_bits()), layout.immediate.name)?;
        match ty.immediate_bits() {
            64 => self.word.scatter(&layout.immediate_64, bits),
            16 => self.word.set(layout.immediate, bits as u32 * 0x1_0001),
            _ => self.word.set(layout.immediate, bits as u32),
        }
        Ok(())
    }

    fn ternary(&mut self, destination: &Destination, sources: &[Source], is_macro: bool) -> Result {
        let layout = self.isa.encoding();
        let type_code = layout.ternary.types.code;
        self.word.set(layout.align16, true);
        let Place::Grf { register, byte } = destination.place else {
            return Err(EncodeProblem::Unrepresentable(layout.destination.file.name));
        };
        self.grf(layout.ternary.destination_register, register)?;
        self.put_scaled(layout.ternary.destination_dword, byte, 4)?;
        self.put(layout.ternary.destination_type, type_code(destination.ty))?;
        match (destination.region, is_macro) {
            (DestinationRegion::WriteMask(mask), false) => {
                self.put(layout.ternary.write_mask, u32::from(mask))?;
            }
            (DestinationRegion::Extended(mme), true) => self.mme(layout.ternary.write_mask, mme)?,
            _ => return Err(EncodeProblem::Unrepresentable("destination's region")),
        }

        let first = sources[0].ty();
        self.put(layout.ternary.source_type, type_code(first))?;
        for (is_half, source) in layout.ternary.is_half.into_iter().zip(&sources[1..]) {
            let both_float =
                matches!((first, source.ty()), (Type::F | Type::Hf, Type::F | Type::Hf));
            require(both_float || source.ty() == first, is_half.name)?;
            self.word.set(is_half, source.ty() == Type::Hf);
        }
        self.ternary_source(&layout.ternary.sources[0], &sources[0], is_macro)?;
        self.ternary_source(&layout.ternary.sources[1], &sources[1], is_macro)?;
        self.ternary_source(&layout.ternary.sources[2], &sources[2], is_macro)
    }

    #[inline(always)]
    fn ternary_source(
        &mut self,
        fields: &TernarySourceFields,
        source: &Source,
        is_macro: bool,
    ) -> Result {
        let layout = self.isa.encoding();
        let Source::Register { place: Place::Grf { register, byte }, region, ty, modifiers } =
            *source
        else {
            return Err(EncodeProblem::Unrepresentable(layout.sources[0].place.file.name));
        };
        self.grf(fields.register, register)?;
        require(
            byte.is_multiple_of(2) && u32::from(byte) < self.isa.grf_bytes(),
            fields.word[0].name,
        )?;
        self.word.scatter(&fields.word, u64::from(byte / 2));
        self.word.set(fields.abs, modifiers.abs);
        self.word.set(fields.negate, modifiers.negate);
        match (region, is_macro) {
            (Region::Extended { mme }, true) => self.mme(fields.mme, mme)?,
            (Region::Replicated, false) => {
                self.word.set(fields.replicate, true);
                self.word.set(fields.swizzle, Region::IDENTITY_SWIZZLE);
            }
            (Region::Swizzled { swizzle, .. }, false) if region == Region::align16(ty, swizzle) => {
                self.word.set(fields.swizzle, swizzle);
            }
            _ => return Err(EncodeProblem::Unrepresentable("source's region")),
        }
        Ok(())
    }

    fn send(&mut self, send: &Send) -> Result {
        let layout = self.isa.encoding();
        let grf = |register| Place::Grf { register, byte: 0 };
        let response = send.response.map_or(Place::NULL, grf);
        self.destination(&implicit_destination(response, send.response_type))?;
        self.place(&layout.sources[0].place, grf(send.payload), send.payload_type)?;
        require(send.second_payload.is_none(), "second payload")?;
        match send.extended_descriptor {
            Descriptor::Immediate(extended) if extended & 0xFFF0 == 0 => {
                self.word.set(layout.send.shared_function, extended);
                self.word.scatter(&layout.send.extended_high, u64::from(extended >> 16));
            }
            _ => return Err(EncodeProblem::Unrepresentable("extended descriptor")),
        }
        match send.descriptor {
            Descriptor::Immediate(descriptor) => {
                self.word.set(layout.sources[1].place.file, FILE_IMMEDIATE);
                self.put(layout.send.descriptor, descriptor)
            }
            Descriptor::Address(0) => {
                self.put(layout.sources[1].place.register, (layout.arfs.code)(Arf::Address))
            }
            Descriptor::Address(_) => {
                Err(EncodeProblem::Unrepresentable(layout.send.descriptor.name))
            }
        }
    }

    fn split_send(&mut self, send: &Send) -> Result {
        let layout = self.isa.encoding();
        self.put(layout.destination.ty, (layout.register_types.code)(send.response_type))?;
        self.grf(layout.sources[0].place.register, send.payload)?;
        if let Some(response) = send.response {
            self.word.set(layout.split_send.has_response, true);
            self.grf(layout.destination.register, response)?;
        }
        if let Some(payload) = send.second_payload {
            self.word.set(layout.split_send.has_second_payload, true);
            self.grf(layout.split_send.second_payload, payload)?;
        }
        match send.extended_descriptor {
            Descriptor::Immediate(extended) => {
                require(extended & 0xFC30 == 0, "extended descriptor")?;
                self.word.set(layout.send.shared_function, extended);
                self.word.set(layout.split_send.second_length, extended >> 6);
                self.word.set(layout.split_send.extended_high, extended >> 16);
            }
            Descriptor::Address(dword) => {
                self.word.set(layout.split_send.extended_in_address, true);
                self.put(layout.split_send.extended_address, u32::from(dword))?;
            }
        }
        match send.descriptor {
            Descriptor::Immediate(descriptor) => self.put(layout.send.descriptor, descriptor),
            Descriptor::Address(0) => self.put(layout.split_send.descriptor_in_address, 1),
            Descriptor::Address(_) => {
                Err(EncodeProblem::Unrepresentable(layout.send.descriptor.name))
            }
        }
    }

    fn branch(&mut self, opcode: Opcode, jip: i32, uip: Option<i32>) -> Result {
        let layout = self.isa.encoding();
        let writes_ip = matches!(opcode, Opcode::Brd | Opcode::Brc);
        let (place, ty) = if writes_ip { (IP, Type::D) } else { (Place::NULL, Type::Ud) };
        self.destination(&implicit_destination(place, ty))?;
        self.word.set(layout.uip, uip.unwrap_or(0) as u32);
        // The UIP lies over src1's file and type, so src0 then says that there is an immediate.
        let fields =
            if uip.is_some() || writes_ip { &layout.sources[0] } else { &layout.sources[1] };
        self.immediate(&fields.place, u64::from(jip as u32), Type::D)
    }

    fn jump(&mut self, opcode: Opcode, link: Option<Destination>, target: &Source) -> Result {
        const ALIGN1: DestinationRegion = DestinationRegion::Stride(1);
        let layout = self.isa.encoding();
        let (destination, first) = match link {
            Some(link) => (link, implicit_source(Place::NULL, Region::RETURN_ADDRESS)),
            None if opcode == Opcode::Ret => (implicit_destination(Place::NULL, Type::Ud), *target),
            None => (implicit_destination(IP, Type::Ud), implicit_source(IP, Region::SCALAR)),
        };
        require(matches!(destination.region, DestinationRegion::Stride(_)), "link's region")?;
        self.destination(&destination)?;
        self.source(&layout.sources[0], &first, ALIGN1)?;
        if opcode == Opcode::Ret { Ok(()) } else { self.source(&layout.sources[1], target, ALIGN1) }
    }
}
