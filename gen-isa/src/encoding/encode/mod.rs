//! From an [`Instruction`] to the bits of its native form.
//!
//! Nothing is cut to fit: what the bits cannot hold is an error. Bits that the hardware ignores get
//! the values that Intel's assembler gives them.

mod align1;
mod align16;
mod branch;
mod operand;
mod send;

use super::{Distances, EncodeProblem, tables};
use crate::isa::*;
use crate::*;

type Result<T = ()> = std::result::Result<T, EncodeProblem>;

/// Encodes an instruction.
#[inline]
pub(super) fn instruction<const G: usize>(
    isa: Isa,
    instruction: &Instruction,
    distance: Distances,
) -> Result<Word> {
    let mut encoder = Encoder::<G> { isa, word: Word::default() };
    let size = (EXECUTION_SIZES.code)(instruction.channels.size);
    encoder.put(Encoder::<G>::LAYOUT.execution_size, size)?;
    encoder.operands(instruction, distance)?;
    encoder.controls(instruction)?;
    Ok(encoder.word)
}

const fn implicit_destination(place: Place, ty: Type) -> Destination {
    Destination { place, region: DestinationRegion::Stride(1), ty }
}

/// Fails, naming `what`, unless it `fits`.
#[inline(always)]
fn require(fits: bool, what: &'static str) -> Result {
    if fits { Ok(()) } else { Err(EncodeProblem::Unrepresentable(what)) }
}

struct Encoder<const G: usize> {
    isa: Isa,
    word: Word,
}

impl<const G: usize> Encoder<G> {
    const LAYOUT: &'static Encoding = &tables::<G>().encoding;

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

    /// Fills a field that is spread over `pieces`, of which the first has the name.
    #[inline(always)]
    fn put_pieces(&mut self, pieces: &[Field], value: u32) -> Result {
        self.word.scatter(pieces, value.into());
        require(u64::from(value) & !Word(!0).gather(pieces) == 0, pieces[0].name)
    }

    #[inline(always)]
    fn put_flag(&mut self, field: Field, is_set: bool) -> Result {
        self.put(field, u32::from(is_set))
    }

    #[inline(always)]
    fn annotation(&mut self, instruction: &Instruction) -> Result {
        let Instruction { opcode, annotation, options, .. } = *instruction;
        let Some(scoreboard) = &tables::<G>().scoreboard else {
            require(!options.no_accumulator_dependency_set, "option NoAccSBSet")?;
            return require(annotation == Annotation::NONE, "scoreboard annotation");
        };
        let code = match options.no_accumulator_dependency_set {
            true => scoreboard.no_accumulator_dependency.filter(|_| annotation == Annotation::NONE),
            false => scoreboard.code(annotation, scoreboard.issue(opcode)),
        };
        self.put(scoreboard.field, code)
    }

    #[inline(always)]
    fn controls(&mut self, instruction: &Instruction) -> Result {
        let layout = Self::LAYOUT;
        let Instruction { opcode, channels, options, .. } = *instruction;
        self.put(layout.opcode, tables::<G>().opcodes.code(opcode))?;
        self.put_pieces(&layout.channel_offset, channels.offset.into())?;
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
            (Some(condition), Operands::Alu { sources, .. }) => {
                let (field, codes) = layout.condition_of(opcode, sources);
                self.put(field, (codes.code)(condition))?;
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
        require(!options.serialize || is_send, "option Serialize")?;
        let is_routed = is_send && matches!(layout.sends, Sends::Routed(_));
        require(!options.bindless_offset || is_routed, "option ExBSO")?;
        let bit_ends_thread = is_send && layout.end_of_thread.overlaps(layout.saturate);
        require(!instruction.saturate || !bit_ends_thread, layout.saturate.name)?;
        require(instruction.truth_table == 0 || opcode == Opcode::Bfn, "truth table")?;
        self.put_flag(layout.accumulator_write, options.accumulator_write)?;
        self.put_flag(layout.branch_control, options.branch_control)?;
        self.put_flag(layout.no_source_dependency_set, options.no_source_dependency_set)?;
        self.put_flag(layout.serialize, options.serialize)?;
        self.put_flag(layout.end_of_thread, options.end_of_thread)?;
        self.put_flag(layout.no_mask, instruction.no_mask)?;
        self.put_flag(layout.saturate, instruction.saturate)?;
        self.put_flag(layout.switch, options.switch)?;
        self.put_flag(layout.atomic, options.atomic)?;
        self.put_flag(layout.no_dependency_clear, options.no_dependency_clear)?;
        self.put_flag(layout.no_dependency_check, options.no_dependency_check)?;
        self.put_flag(layout.breakpoint, options.breakpoint)?;
        self.annotation(instruction)
    }

    fn sync(&mut self, function: SyncFunction, argument: Option<Source>) -> Result {
        let layout = Self::LAYOUT;
        let known = layout.sync_functions.iter().find(|known| known.1 == function);
        self.put(layout.math_function, known.map(|known| known.0))?;
        self.put(layout.destination_stride, (STRIDES.code)(1))?;
        let Some(argument) = argument else { return Ok(()) };
        let fits = match argument {
            Source::Immediate { ty, .. } => ty == Type::Ud,
            Source::Register { place, .. } => place != Place::NULL,
        };
        require(fits, "argument of `sync`")?;
        self.source(&layout.sources[0], &argument, DestinationRegion::Stride(1))
    }

    #[inline(always)]
    fn operands(&mut self, instruction: &Instruction, distance: Distances) -> Result {
        let layout = Self::LAYOUT;
        if !instruction.has_operands_of_its_form() {
            return Err(EncodeProblem::WrongOperands);
        }
        let opcode = instruction.opcode;
        let (destination, sources, is_macro) = match &instruction.operands {
            Operands::Alu { destination, sources } if sources.len() == 3 => {
                return match layout.ternary {
                    Ternary::Align16(fields) => {
                        self.align16(fields, destination, sources, opcode == Opcode::Madm)
                    }
                    Ternary::Align1(fields) => {
                        self.align1(fields, instruction, destination, sources)
                    }
                };
            }
            Operands::Alu { sources, .. } if sources.len() != layout.source_count(opcode) => {
                return Err(EncodeProblem::WrongOperands);
            }
            Operands::Dpas(dpas) => return self.dpas(dpas),
            Operands::Sync { function, argument } => return self.sync(*function, *argument),
            Operands::Alu { destination, sources } => (destination, sources, false),
            Operands::Math { function, destination, sources } => {
                require(layout.math_functions.contains(function), layout.math_function.name)?;
                self.word.set(layout.math_function, function.code());
                (destination, sources, function.is_macro())
            }
            Operands::None => return Ok(()),
            Operands::Send(send) => {
                return match layout.sends {
                    Sends::Routed(fields) => self.routed_send(fields, send, instruction.options),
                    _ if send.route.is_some() => Err(EncodeProblem::WrongOperands),
                    Sends::Plain(fields, _) if opcode.form() == Form::Send => {
                        self.send(fields, send)
                    }
                    Sends::Plain(common, fields) => self.split_send(common, fields, send),
                };
            }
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
        let suits_macro = extended || !masked && layout.align16.exists();
        require(if is_macro { suits_macro } else { !extended }, "destination's region")?;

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
}
