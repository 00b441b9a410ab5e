//! From the bits of one native instruction to an [`Instruction`].

use arrayvec::ArrayVec;

use super::DecodeProblem;
use crate::isa::*;
use crate::*;

type Result<T> = std::result::Result<T, DecodeProblem>;

/// Decodes the instruction that occupies `bytes` of its kernel. Labels come out as byte addresses.
#[inline]
pub(super) fn instruction(
    isa: Isa,
    word: Word,
    bytes: std::ops::Range<u32>,
) -> Result<Instruction> {
    let decoder = Decoder { isa, word, address: bytes.start, next_address: bytes.end };
    decoder.instruction()
}

/// How the region fields of an operand are to be read.
#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Align1,
    Align16,
    /// Align16, with `mme` numbers in place of swizzles and the write mask.
    Macro,
}

struct Decoder {
    isa: Isa,
    word: Word,
    address: u32,
    next_address: u32,
}

impl Decoder {
    /// What `meaning` makes of a field, where `None` is a reserved value.
    #[inline(always)]
    fn lookup<T>(&self, field: Field, meaning: impl FnOnce(u32) -> Option<T>) -> Result<T> {
        let value = self.word.get(field);
        meaning(value).ok_or(DecodeProblem::Reserved { field: field.name, value })
    }

    #[inline(always)]
    fn instruction(&self) -> Result<Instruction> {
        let (word, layout) = (self.word, self.isa.encoding());
        let opcode =
            self.lookup(layout.opcode, |code| self.isa.definition().opcodes.opcode(code))?;
        let form = opcode.form();
        let operands = self.operands(opcode)?;
        let predicate = self.predicate()?;
        let condition = match &operands {
            Operands::Math { function, .. } if function.is_macro() => Some(Condition::EarlyOut),
            Operands::Alu { .. } if word.is_set(layout.condition) => {
                Some(self.lookup(layout.condition, CONDITIONS.value)?)
            }
            _ => None,
        };
        let shared_bit = word.is_set(layout.accumulator_write);
        Ok(Instruction {
            opcode,
            channels: Channels {
                size: self.lookup(layout.execution_size, EXECUTION_SIZES.value)?,
                offset: word.get(layout.channel_offset) as u8 * 4,
            },
            no_mask: word.is_set(layout.no_mask),
            predicate,
            condition,
            flag: Flag(word.get(layout.flag)),
            saturate: word.is_set(layout.saturate),
            options: Options {
                accumulator_write: shared_bit && !form.is_branch() && !form.is_send(),
                branch_control: shared_bit && form.is_branch(),
                no_source_dependency_set: shared_bit && form.is_send(),
                compacted: self.next_address - self.address == super::COMPACT_BYTES,
                end_of_thread: form.is_send() && word.is_set(layout.send.end_of_thread),
                switch: word.is_set(layout.switch),
                atomic: word.is_set(layout.atomic),
                no_dependency_clear: word.is_set(layout.no_dependency_clear),
                no_dependency_check: word.is_set(layout.no_dependency_check),
                breakpoint: word.is_set(layout.breakpoint),
            },
            operands,
        })
    }

    #[inline(always)]
    fn predicate(&self) -> Result<Option<Predicate>> {
        let layout = self.isa.encoding();
        let code = self.word.get(layout.predicate);
        if code == 0 {
            return Ok(None);
        }
        if self.word.is_set(layout.align16) && !predicate_suits_align16(code) {
            return Err(DecodeProblem::Unsupported("an Align16 predicate on one component"));
        }
        let control = self.lookup(layout.predicate, layout.predicates.value)?;
        Ok(Some(Predicate { control, inverted: self.word.is_set(layout.predicate_inverted) }))
    }

    #[inline(always)]
    fn operands(&self, opcode: Opcode) -> Result<Operands> {
        let layout = self.isa.encoding();
        let mode = if self.word.is_set(layout.align16) { Mode::Align16 } else { Mode::Align1 };
        Ok(match opcode.form() {
            Form::Bare => Operands::None,
            Form::Unary
                if opcode == Opcode::Wait
                    && self.word.get(layout.sources[0].place.file) != FILE_ARF =>
            {
                return Err(DecodeProblem::Unsupported("`wait` without a notification register"));
            }
            form @ (Form::Unary | Form::Binary) => Operands::Alu {
                destination: self.destination(mode)?,
                sources: self.sources(form == Form::Binary, mode)?,
            },
            Form::Ternary if mode == Mode::Align1 => {
                return Err(DecodeProblem::Unsupported("three sources in Align1"));
            }
            Form::Ternary => self.ternary(opcode == Opcode::Madm)?,
            Form::Math => self.math(mode)?,
            Form::Send => Operands::Send(self.send()?),
            Form::SplitSend => Operands::Send(self.split_send()?),
            Form::BranchJip => {
                Operands::Branch { jip: self.target(self.address, layout.jip)?, uip: None }
            }
            Form::BranchJipUip => Operands::Branch {
                jip: self.target(self.address, layout.jip)?,
                uip: Some(self.target(self.address, layout.uip)?),
            },
            Form::Jump => self.jump(opcode)?,
        })
    }

    fn math(&self, mode: Mode) -> Result<Operands> {
        let layout = self.isa.encoding();
        let function = self.lookup(layout.math_function, |code| {
            MathFunction::ALL.iter().copied().find(|function| u32::from(function.code()) == code)
        })?;
        let mode = if function.is_macro() && mode == Mode::Align16 { Mode::Macro } else { mode };
        Ok(Operands::Math {
            function,
            destination: self.destination(mode)?,
            sources: self.sources(function.source_count() == 2, mode)?,
        })
    }

    #[inline(always)]
    fn grf(&self, field: Field) -> Result<Grf> {
        self.lookup(field, |number| (number < self.isa.grf_count()).then_some(Grf(number)))
    }

    #[inline(always)]
    fn place(&self, fields: &PlaceFields, mode: Mode) -> Result<Place> {
        let (word, layout) = (self.word, self.isa.encoding());
        let granule = if mode == Mode::Align1 { !0 } else { !15 };
        let byte = word.get(fields.byte) as u8 & granule as u8;
        match word.get(fields.file) {
            FILE_GRF if word.is_set(fields.indirect) => Ok(Place::Indirect {
                entry: word.get(fields.entry) as u8,
                offset: ((word.gather(&fields.offset) as i16) << 6 >> 6) & granule,
            }),
            FILE_GRF => Ok(Place::Grf { register: self.grf(fields.register)?, byte }),
            FILE_ARF if word.is_set(fields.indirect) => {
                Err(DecodeProblem::Unsupported("an indirect architecture register"))
            }
            FILE_ARF => {
                Ok(Place::Arf { register: self.lookup(fields.register, layout.arfs.value)?, byte })
            }
            value => Err(DecodeProblem::Reserved { field: fields.file.name, value }),
        }
    }

    fn mme(&self, field: Field) -> Result<Option<u8>> {
        self.lookup(field, |code| (code <= NO_MME).then_some((code < NO_MME).then_some(code as u8)))
    }

    #[inline(always)]
    fn destination(&self, mode: Mode) -> Result<Destination> {
        let layout = self.isa.encoding();
        Ok(Destination {
            place: self.place(&layout.destination, mode)?,
            region: match mode {
                Mode::Align1 => DestinationRegion::Stride(
                    self.lookup(layout.destination_stride, STRIDES.value)?,
                ),
                Mode::Align16 => {
                    DestinationRegion::WriteMask(self.word.get(layout.write_mask) as u8)
                }
                Mode::Macro => DestinationRegion::Extended(self.mme(layout.write_mask)?),
            },
            ty: self.lookup(layout.destination.ty, layout.register_types.value)?,
        })
    }

    #[inline(always)]
    fn sources(&self, binary: bool, mode: Mode) -> Result<ArrayVec<Source, 3>> {
        let layout = self.isa.encoding();
        let mut sources = ArrayVec::new();
        sources.push(self.source(&layout.sources[0], mode)?);
        if binary {
            sources.push(self.source(&layout.sources[1], mode)?);
            match sources[..] {
                [Source::Immediate { .. }, _] => {
                    return Err(DecodeProblem::Unsupported("an immediate before the last source"));
                }
                [_, Source::Immediate { ty, .. }] if ty.bytes() == 8 => {
                    return Err(DecodeProblem::Unsupported("a 64-bit immediate as src1"));
                }
                _ => {}
            }
        }
        Ok(sources)
    }

    #[inline(always)]
    fn source(&self, fields: &SourceFields, mode: Mode) -> Result<Source> {
        let (word, layout) = (self.word, self.isa.encoding());
        if word.get(fields.place.file) == FILE_IMMEDIATE {
            let ty = self.lookup(fields.place.ty, layout.immediate_types.value)?;
            let bits = match ty.immediate_bits() {
                64 => word.gather(&layout.immediate_64),
                16 => u64::from(word.get(layout.immediate) as u16),
                _ => word.get(layout.immediate).into(),
            };
            return Ok(Source::Immediate { bits, ty });
        }
        Ok(Source::Register {
            place: self.place(&fields.place, mode)?,
            region: self.region(fields, mode)?,
            ty: self.lookup(fields.place.ty, layout.register_types.value)?,
            modifiers: Modifiers {
                abs: word.is_set(fields.abs),
                negate: word.is_set(fields.negate),
            },
        })
    }

    #[inline(always)]
    fn region(&self, fields: &SourceFields, mode: Mode) -> Result<Region> {
        let layout = self.isa.encoding();
        let vertical = || self.lookup(fields.vertical, STRIDES.value);
        Ok(match mode {
            Mode::Align1 => {
                let width = self.lookup(fields.width, WIDTHS.value)?;
                let horizontal = self.lookup(fields.horizontal, STRIDES.value)?;
                if self.word.get(fields.vertical) == layout.address_per_row {
                    Region::AddressPerRow { width, horizontal }
                } else {
                    Region::Rows { vertical: vertical()?, width, horizontal }
                }
            }
            Mode::Align16 => Region::Swizzled {
                vertical: vertical()?,
                swizzle: self.word.gather(&fields.swizzle) as u8,
            },
            Mode::Macro => Region::Extended { mme: self.mme(fields.mme)? },
        })
    }

    fn ternary(&self, is_macro: bool) -> Result<Operands> {
        let (word, layout) = (self.word, self.isa.encoding());
        let ty = |field| self.lookup(field, layout.ternary.types.value);
        let destination = Destination {
            place: Place::Grf {
                register: self.grf(layout.ternary.destination_register)?,
                byte: word.get(layout.ternary.destination_dword) as u8 * 4,
            },
            region: if is_macro {
                DestinationRegion::Extended(self.mme(layout.ternary.write_mask)?)
            } else {
                DestinationRegion::WriteMask(word.get(layout.ternary.write_mask) as u8)
            },
            ty: ty(layout.ternary.destination_type)?,
        };
        let first = ty(layout.ternary.source_type)?;
        let [second, third] = layout.ternary.is_half.map(|is_half| match first {
            Type::F | Type::Hf if word.is_set(is_half) => Type::Hf,
            Type::F | Type::Hf => Type::F,
            _ => first,
        });
        let sources = [
            self.ternary_source(&layout.ternary.sources[0], first, is_macro)?,
            self.ternary_source(&layout.ternary.sources[1], second, is_macro)?,
            self.ternary_source(&layout.ternary.sources[2], third, is_macro)?,
        ];
        Ok(Operands::Alu { destination, sources: sources.into() })
    }

    #[inline(always)]
    fn ternary_source(
        &self,
        fields: &TernarySourceFields,
        ty: Type,
        is_macro: bool,
    ) -> Result<Source> {
        let word = self.word;
        let region = if is_macro {
            Region::Extended { mme: self.mme(fields.mme)? }
        } else if word.is_set(fields.replicate) {
            Region::Replicated
        } else {
            Region::align16(ty, word.get(fields.swizzle) as u8)
        };
        Ok(Source::Register {
            place: Place::Grf {
                register: self.grf(fields.register)?,
                byte: word.gather(&fields.word) as u8 * 2,
            },
            region,
            ty,
            modifiers: Modifiers {
                abs: word.is_set(fields.abs),
                negate: word.is_set(fields.negate),
            },
        })
    }

    /// A send's register, or `None` for `null`.
    fn message_register(&self, fields: &PlaceFields) -> Result<Option<Grf>> {
        match self.place(fields, Mode::Align16)? {
            Place::Grf { register, .. } => Ok(Some(register)),
            Place::Arf { register: Arf::Null, .. } => Ok(None),
            _ => Err(DecodeProblem::Unsupported("a send operand that is not a general register")),
        }
    }

    fn send(&self) -> Result<Send> {
        let (word, layout) = (self.word, self.isa.encoding());
        let extended = word.gather(&layout.send.extended_high) as u32;
        let payload = self.message_register(&layout.sources[0].place)?;
        Ok(Send {
            response: self.message_register(&layout.destination)?,
            response_type: self.lookup(layout.destination.ty, layout.register_types.value)?,
            payload: payload.ok_or(DecodeProblem::Unsupported("a send with a null payload"))?,
            payload_type: self.lookup(layout.sources[0].place.ty, layout.register_types.value)?,
            second_payload: None,
            extended_descriptor: Descriptor::Immediate(
                extended << 16 | word.get(layout.send.shared_function),
            ),
            descriptor: self.descriptor(word.get(layout.sources[1].place.file) != FILE_IMMEDIATE),
        })
    }

    fn split_send(&self) -> Result<Send> {
        let (word, layout) = (self.word, self.isa.encoding());
        if word.is_set(layout.destination.indirect) || word.is_set(layout.sources[0].place.indirect)
        {
            return Err(DecodeProblem::Unsupported("an indirect send operand"));
        }
        let optional = |present, field| word.is_set(present).then(|| self.grf(field)).transpose();
        let extended_descriptor = if word.is_set(layout.split_send.extended_in_address) {
            Descriptor::Address(word.get(layout.split_send.extended_address) as u8)
        } else {
            Descriptor::Immediate(
                word.get(layout.split_send.extended_high) << 16
                    | word.get(layout.split_send.second_length) << 6
                    | word.get(layout.send.shared_function),
            )
        };
        Ok(Send {
            response: optional(layout.split_send.has_response, layout.destination.register)?,
            response_type: self.lookup(layout.destination.ty, layout.register_types.value)?,
            payload: self.grf(layout.sources[0].place.register)?,
            payload_type: Type::Ud,
            second_payload: optional(
                layout.split_send.has_second_payload,
                layout.split_send.second_payload,
            )?,
            extended_descriptor,
            descriptor: self.descriptor(word.is_set(layout.split_send.descriptor_in_address)),
        })
    }

    fn descriptor(&self, in_address: bool) -> Descriptor {
        let layout = self.isa.encoding();
        if in_address {
            Descriptor::Address(0)
        } else {
            Descriptor::Immediate(self.word.get(layout.send.descriptor))
        }
    }

    fn target(&self, origin: u32, field: Field) -> Result<Label> {
        let target = i64::from(origin) + i64::from(self.word.get(field) as i32);
        u32::try_from(target).map(Label).map_err(|_| DecodeProblem::StrayTarget(target))
    }

    fn jump(&self, opcode: Opcode) -> Result<Operands> {
        let layout = self.isa.encoding();
        let fields = if opcode == Opcode::Ret { &layout.sources[0] } else { &layout.sources[1] };
        let target = match self.source(fields, Mode::Align1)? {
            Source::Immediate { .. } if opcode == Opcode::Ret => {
                return Err(DecodeProblem::Unsupported("a return to an immediate"));
            }
            Source::Immediate { .. } => {
                let origin = super::jump_origin(opcode, self.address..self.next_address);
                JumpTarget::Label(self.target(origin, layout.jip)?)
            }
            register => JumpTarget::Register(register),
        };
        let link = opcode.is_call().then(|| self.destination(Mode::Align1)).transpose()?;
        Ok(Operands::Jump { link, target })
    }
}
