//! From the bits of one native instruction to an [`Instruction`].

mod align1;
mod align16;
mod branch;
mod operand;
mod send;

use super::{DecodeProblem, tables};
use crate::isa::*;
use crate::*;

type Result<T> = std::result::Result<T, DecodeProblem>;

/// Decodes the instruction that occupies `bytes` of its kernel. Labels come out as byte addresses.
#[inline]
pub(super) fn instruction<const G: usize>(
    isa: Isa,
    word: Word,
    bytes: std::ops::Range<u32>,
) -> Result<Instruction> {
    let decoder = Decoder::<G> { isa, word, address: bytes.start, next_address: bytes.end };
    decoder.instruction()
}

/// How the region fields of an operand are to be read.
#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Align1,
    Align16,
    /// `mme` numbers take the place of swizzles and the write mask, or of subregisters.
    Macro,
}

struct Decoder<const G: usize> {
    isa: Isa,
    word: Word,
    address: u32,
    next_address: u32,
}

impl<const G: usize> Decoder<G> {
    const LAYOUT: &'static Encoding = &tables::<G>().encoding;

    /// What `meaning` makes of a field, where `None` is a reserved value.
    #[inline(always)]
    fn lookup<T>(&self, field: Field, meaning: impl FnOnce(u32) -> Option<T>) -> Result<T> {
        let value = self.word.get(field);
        meaning(value).ok_or(DecodeProblem::Reserved { field: field.name, value })
    }

    /// Fails unless some bits that have no meaning here are zero.
    #[inline(always)]
    fn unused(&self, fields: &[Field]) -> Result<()> {
        fields.iter().try_for_each(|&field| self.lookup(field, |bits| (bits == 0).then_some(())))
    }

    #[inline(always)]
    fn instruction(&self) -> Result<Instruction> {
        let (word, layout) = (self.word, Self::LAYOUT);
        let opcode = self.lookup(layout.opcode, |code| tables::<G>().opcodes.opcode(code))?;
        let form = opcode.form();
        self.unused(&[layout.reserved])?;
        let operands = self.operands(opcode)?;
        let predicate = self.predicate()?;
        let condition = match &operands {
            Operands::Math { function, .. } if function.is_macro() => Some(Condition::EarlyOut),
            Operands::Alu { sources, .. } => self.condition(opcode, sources)?,
            _ => None,
        };
        let (annotation, no_accumulator_dependency_set) = self.annotation(opcode)?;
        let (is_branch, is_send) = (form.is_branch(), form.is_send());
        let bit_ends_thread = is_send && layout.end_of_thread.overlaps(layout.saturate);
        Ok(Instruction {
            opcode,
            channels: Channels {
                size: self.lookup(layout.execution_size, EXECUTION_SIZES.value)?,
                offset: word.gather(&layout.channel_offset) as u8,
            },
            no_mask: word.is_set(layout.no_mask),
            predicate,
            condition,
            flag: Flag(word.get(layout.flag)),
            saturate: word.is_set(layout.saturate) && !bit_ends_thread,
            truth_table: match layout.ternary {
                Ternary::Align1(fields) if opcode == Opcode::Bfn => {
                    word.gather(&fields.truth_table) as u8
                }
                _ => 0,
            },
            annotation,
            options: Options {
                accumulator_write: word.is_set(layout.accumulator_write) && !is_branch && !is_send,
                branch_control: is_branch && word.is_set(layout.branch_control),
                no_source_dependency_set: is_send && word.is_set(layout.no_source_dependency_set),
                serialize: is_send && word.is_set(layout.serialize),
                bindless_offset: is_send && self.has_bindless_bit(),
                no_accumulator_dependency_set,
                compacted: self.next_address - self.address == super::COMPACT_BYTES,
                end_of_thread: is_send && word.is_set(layout.end_of_thread),
                switch: word.is_set(layout.switch),
                atomic: word.is_set(layout.atomic),
                no_dependency_clear: word.is_set(layout.no_dependency_clear),
                no_dependency_check: word.is_set(layout.no_dependency_check),
                breakpoint: word.is_set(layout.breakpoint),
            },
            operands,
        })
    }

    /// The annotation, and whether the field says `{NoAccSBSet}` instead.
    #[inline(always)]
    fn annotation(&self, opcode: Opcode) -> Result<(Annotation, bool)> {
        let Some(scoreboard) = &tables::<G>().scoreboard else {
            return Ok((Annotation::NONE, false));
        };
        self.lookup(scoreboard.field, |code| match scoreboard.no_accumulator_dependency {
            Some(special) if code == special => Some((Annotation::NONE, true)),
            _ => Some((scoreboard.annotation(code, scoreboard.issue(opcode))?, false)),
        })
    }

    #[inline(always)]
    fn condition(&self, opcode: Opcode, sources: &[Source]) -> Result<Option<Condition>> {
        let (field, codes) = Self::LAYOUT.condition_of(opcode, sources);
        self.word.is_set(field).then(|| self.lookup(field, codes.value)).transpose()
    }

    #[inline(always)]
    fn predicate(&self) -> Result<Option<Predicate>> {
        let layout = Self::LAYOUT;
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
        let layout = Self::LAYOUT;
        let mode = if self.word.is_set(layout.align16) { Mode::Align16 } else { Mode::Align1 };
        Ok(match opcode.form() {
            Form::Bare => Operands::None,
            Form::Unary
                if opcode == Opcode::Wait
                    && self.word.get(layout.sources[0].place.file) != FILE_ARF =>
            {
                return Err(DecodeProblem::Unsupported("`wait` without a notification register"));
            }
            Form::Unary | Form::Binary => Operands::Alu {
                destination: self.destination(mode)?,
                sources: self.sources(layout.source_count(opcode) == 2, mode)?,
            },
            Form::Ternary | Form::Dpas => match layout.ternary {
                Ternary::Align16(_) if mode == Mode::Align1 => {
                    return Err(DecodeProblem::Unsupported("three sources in Align1"));
                }
                Ternary::Align16(fields) => self.align16(fields, opcode == Opcode::Madm)?,
                Ternary::Align1(fields) if opcode.form() == Form::Dpas => self.dpas(fields)?,
                Ternary::Align1(fields) => self.align1(fields, opcode)?,
            },
            Form::Sync => self.sync()?,
            Form::Math => self.math(mode)?,
            form @ (Form::Send | Form::SplitSend) => Operands::Send(match layout.sends {
                Sends::Plain(fields, _) if form == Form::Send => self.send(fields)?,
                Sends::Plain(common, fields) => self.split_send(common, fields)?,
                Sends::Routed(fields) => self.routed_send(fields)?,
            }),
            form @ (Form::BranchJip | Form::BranchJipUip) => {
                self.branch(form == Form::BranchJipUip)?
            }
            Form::Jump => self.jump(opcode)?,
        })
    }

    fn sync(&self) -> Result<Operands> {
        let layout = Self::LAYOUT;
        let function = self.lookup(layout.math_function, |code| {
            layout.sync_functions.iter().find(|known| known.0 == code).map(|known| known.1)
        })?;
        let argument = match self.source(&layout.sources[0], Mode::Align1)? {
            Source::Register { place: Place::NULL, .. } => None,
            Source::Immediate { ty, .. } if ty != Type::Ud => {
                return Err(DecodeProblem::Unsupported("`sync` with an immediate that is not :ud"));
            }
            argument => Some(argument),
        };
        Ok(Operands::Sync { function, argument })
    }

    fn math(&self, mode: Mode) -> Result<Operands> {
        let layout = Self::LAYOUT;
        let function = self.lookup(layout.math_function, |code| {
            layout
                .math_functions
                .iter()
                .copied()
                .find(|function| u32::from(function.code()) == code)
        })?;
        let is_extended =
            function.is_macro() && (mode == Mode::Align16 || !layout.align16.exists());
        let mode = if is_extended { Mode::Macro } else { mode };
        Ok(Operands::Math {
            function,
            destination: self.destination(mode)?,
            sources: self.sources(function.source_count() == 2, mode)?,
        })
    }
}
