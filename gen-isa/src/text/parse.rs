//! Instructions and labels from text.

use std::collections::HashMap;

use arrayvec::ArrayVec;

use super::comments::{self, Header};
use super::cursor::{Cursor, Result, numbered};
use super::names::*;
use super::{Assembly, AssemblyError, Position};
use crate::isa::{Sends, Ternary};
use crate::*;

pub(super) fn assembly(isa: Isa, text: &str) -> Result<Assembly> {
    let text = comments::blanked(text, Header::Blanked)?;
    let mut parser = Parser { isa, ..Parser::default() };
    for (index, line) in text.lines().enumerate() {
        let cursor = Cursor::new(isa, index + 1, line);
        parser.line(cursor)?;
        if parser.instructions.len().max(parser.labels.len()) > MAX_INSTRUCTIONS {
            return Err(cursor
                .error(format!("there are more than {MAX_INSTRUCTIONS} instructions or labels")));
        }
    }
    parser.resolve_labels()
}

/// Sixteen mebibytes of code, which is far more than any kernel has.
const MAX_INSTRUCTIONS: usize = 1 << 20;

/// A branch target as written.
enum Target<'a> {
    Name(&'a str),
    /// Bytes from the branch, as `iga64 -n` prints them.
    Distance(i32),
}

/// What follows the `.` of a mnemonic, where that belongs to the operands.
#[derive(Clone, Copy)]
enum Suffix {
    None,
    Math(MathFunction),
    Sync(SyncFunction),
    Unit(Unit),
    Dpas { depth: u8, repeat: u8 },
}

#[derive(Default)]
struct Parser<'a> {
    isa: Isa,
    instructions: Vec<Instruction>,
    positions: Vec<Position>,
    labels: HashMap<&'a str, Label>,
    /// Until [`Self::resolve_labels`], the labels in instructions index this.
    targets: Vec<(Target<'a>, Position)>,
}

impl<'a> Parser<'a> {
    fn line(&mut self, mut cursor: Cursor<'a>) -> Result<()> {
        let mut after_label = cursor;
        let name = after_label.word();
        if !name.is_empty() && after_label.eat(":") {
            if self.labels.insert(name, Label(self.instructions.len() as u32)).is_some() {
                return Err(cursor.error(format!("label `{name}` is defined twice")));
            }
            cursor = after_label;
        }
        if cursor.is_at_end() {
            return Ok(());
        }
        self.positions.push(cursor.position());
        let instruction = self.instruction(&mut cursor)?;
        self.instructions.push(instruction);
        if cursor.is_at_end() { Ok(()) } else { Err(cursor.expected("the end of the line")) }
    }

    fn instruction(&mut self, cursor: &mut Cursor<'a>) -> Result<Instruction> {
        let mut instruction = Instruction::new(Opcode::Nop, Channels::first(1), Operands::None);
        if cursor.eat("(") {
            mask(cursor, &mut instruction)?;
        }
        let opcodes = &self.isa.definition().opcodes;
        let opcode = cursor.known(format_args!("a {} opcode", self.isa), |word| {
            let named = Opcode::ALL.iter().copied().find(|opcode| opcode.name() == word);
            named.filter(|&opcode| opcodes.code(opcode).is_some())
        })?;
        instruction.opcode = opcode;
        let suffix = suffix(cursor, &mut instruction)?;
        instruction.options.branch_control = super::has_branch_control(opcode) && cursor.eat(".b");
        let mut ahead = *cursor;
        let has_channels = ahead.eat("(") && ahead.is_at_digit();
        if has_channels || !super::is_implicitly_scalar(opcode) {
            instruction.channels = channels(cursor)?;
        }
        let is_operand = opcode == Opcode::Sync || cursor.starts_with("(abs)");
        if !cursor.starts_with("(sat)") && !is_operand && cursor.eat("(") {
            condition(cursor, &mut instruction)?;
        }
        if matches!(suffix, Suffix::Math(function) if function.is_macro()) {
            instruction.condition.get_or_insert(Condition::EarlyOut);
        }
        instruction.saturate = cursor.eat("(sat)");
        instruction.operands = self.operands(cursor, &mut instruction, suffix)?;
        if cursor.eat("{") {
            options(cursor, &mut instruction)?;
        }
        Ok(instruction)
    }

    fn operands(
        &mut self,
        cursor: &mut Cursor<'a>,
        instruction: &mut Instruction,
        suffix: Suffix,
    ) -> Result<Operands> {
        let opcode = instruction.opcode;
        match suffix {
            Suffix::None => {}
            Suffix::Math(function) => {
                let (destination, sources) =
                    computed(cursor, instruction, function.source_count())?;
                return Ok(Operands::Math { function, destination, sources });
            }
            Suffix::Sync(function) => {
                return Ok(Operands::Sync { function, argument: cursor.sync_argument()? });
            }
            Suffix::Unit(unit) => return cursor.routed_send(unit).map(Operands::Send),
            Suffix::Dpas { depth, repeat } => {
                let (result, addend) = (cursor.matrix()?, cursor.matrix()?);
                let (right, left) = (cursor.matrix()?, cursor.matrix()?);
                return Ok(Operands::Dpas(Dpas { depth, repeat, result, addend, right, left }));
            }
        }
        Ok(match opcode.form() {
            Form::Bare | Form::Math | Form::Sync | Form::Dpas => Operands::None,
            Form::Unary if opcode == Opcode::Wait => wait(cursor)?,
            Form::Unary | Form::Binary => {
                let count = self.isa.encoding().source_count(opcode);
                let (destination, sources) = computed(cursor, instruction, count)?;
                Operands::Alu { destination, sources }
            }
            Form::Ternary => {
                let (mut destination, mut sources) = computed(cursor, instruction, 3)?;
                if matches!(self.isa.encoding().ternary, Ternary::Align16(_)) {
                    destination_to_align16(&mut destination, &mut instruction.channels);
                    sources.iter_mut().for_each(source_to_align16);
                }
                Operands::Alu { destination, sources }
            }
            Form::Send | Form::SplitSend => Operands::Send(cursor.send(instruction)?),
            Form::BranchJip => Operands::Branch { jip: self.target(cursor)?, uip: None },
            Form::BranchJipUip => {
                Operands::Branch { jip: self.target(cursor)?, uip: Some(self.target(cursor)?) }
            }
            Form::Jump => {
                let link =
                    opcode.is_call().then(|| cursor.destination(Some(Type::D))).transpose()?;
                let target = if opcode == Opcode::Ret {
                    JumpTarget::Register(cursor.source(opcode, 1, Region::RETURN_ADDRESS)?)
                } else if cursor.is_at_register() {
                    JumpTarget::Register(cursor.source(opcode, 1, Region::SCALAR)?)
                } else {
                    JumpTarget::Label(self.target(cursor)?)
                };
                Operands::Jump { link, target }
            }
        })
    }

    fn target(&mut self, cursor: &mut Cursor<'a>) -> Result<Label> {
        let position = cursor.position();
        let target = if cursor.is_at_digit() || cursor.starts_with("-") {
            Target::Distance(cursor.signed("a distance in bytes")?)
        } else {
            Target::Name(cursor.known("a label", |word| (!word.is_empty()).then_some(word))?)
        };
        self.targets.push((target, position));
        Ok(Label(self.targets.len() as u32 - 1))
    }

    fn resolve_labels(mut self) -> Result<Assembly> {
        let mut addresses = vec![0];
        for (index, instruction) in self.instructions.iter().enumerate() {
            addresses.push(addresses[index] + i64::from(encoding::marked_size(instruction)));
        }
        for (instruction, address) in self.instructions.iter_mut().zip(&addresses) {
            let origin = if instruction.opcode == Opcode::Calla { 0 } else { *address };
            for label in instruction.labels_mut() {
                let (target, position) = &self.targets[label.0 as usize];
                let resolved = match *target {
                    Target::Name(name) => (self.labels.get(name).copied())
                        .ok_or_else(|| format!("label `{name}` is not defined")),
                    Target::Distance(bytes) => (addresses
                        .binary_search(&(origin + i64::from(bytes))))
                    .map(|index| Label(index as u32))
                    .map_err(|_| format!("no instruction starts {bytes} bytes from here")),
                };
                *label = resolved.map_err(|message| AssemblyError::new(*position, message))?;
            }
        }
        Ok(Assembly { isa: self.isa, instructions: self.instructions, positions: self.positions })
    }
}

/// What follows the `(` of `(W&~f0.0.any8h)`.
fn mask(cursor: &mut Cursor, instruction: &mut Instruction) -> Result<()> {
    instruction.no_mask = cursor.eat("W");
    if !instruction.no_mask || cursor.eat("&") {
        let inverted = cursor.eat("~");
        instruction.flag = cursor.flag()?;
        let control = if cursor.eat(".") {
            cursor.known("a predicate such as any8h", |word| PREDICATES.value(word))?
        } else {
            PredicateControl::PerChannel
        };
        instruction.predicate = Some(Predicate { control, inverted });
    }
    cursor.expect(")")
}

fn suffix(cursor: &mut Cursor, instruction: &mut Instruction) -> Result<Suffix> {
    let (isa, opcode) = (cursor.isa, instruction.opcode);
    let is_routed = opcode.form().is_send() && matches!(isa.encoding().sends, Sends::Routed(_));
    if !is_routed
        && opcode != Opcode::Bfn
        && !matches!(opcode.form(), Form::Math | Form::Sync | Form::Dpas)
    {
        return Ok(Suffix::None);
    }
    cursor.expect(".")?;
    match opcode.form() {
        Form::Math => cursor.known("a math function", |word| {
            let mut functions = isa.encoding().math_functions.iter().copied();
            functions.find(|function| function.name() == word).map(Suffix::Math)
        }),
        Form::Sync => cursor
            .known("a function such as nop", |word| SYNC_FUNCTIONS.value(word).map(Suffix::Sync)),
        Form::Dpas => cursor.known("a depth and a repeat count such as 8x4", |word| {
            let (depth, repeat) = word.split_once('x')?;
            Some(Suffix::Dpas { depth: depth.parse().ok()?, repeat: repeat.parse().ok()? })
        }),
        Form::Ternary => {
            instruction.truth_table = cursor.truth_table()?;
            Ok(Suffix::None)
        }
        _ => cursor
            .known("a shared function such as dc1", |word| UNITS.value(word).map(Suffix::Unit)),
    }
}

fn channels(cursor: &mut Cursor) -> Result<Channels> {
    cursor.expect("(")?;
    let mut channels = Channels::first(cursor.number("an execution size")?);
    if cursor.eat("|") {
        channels.offset =
            cursor.known("a channel offset such as M8", |word| numbered(word, "M"))?;
    }
    cursor.expect(")")?;
    Ok(channels)
}

/// What follows the `(` of `(lt)f0.0`.
fn condition(cursor: &mut Cursor, instruction: &mut Instruction) -> Result<()> {
    instruction.condition = Some(cursor.known("a condition", |word| CONDITIONS.value(word))?);
    cursor.expect(")")?;
    let start = *cursor;
    let flag = cursor.flag()?;
    if instruction.predicate.is_some() && flag != instruction.flag {
        return Err(start.error("the predicate and the condition must name the same flag"));
    }
    instruction.flag = flag;
    Ok(())
}

/// What follows `{`.
fn options(cursor: &mut Cursor, instruction: &mut Instruction) -> Result<()> {
    let Annotation { distance, token } = &mut instruction.annotation;
    while !cursor.eat("}") {
        let (start, word) = (*cursor, cursor.word());
        let is_second = if word.is_empty() && cursor.eat("$") {
            let number = cursor.number("a token")?;
            let usage = match cursor.eat(".") {
                true => cursor.known("src or dst", |word| TOKEN_WAITS.value(word))?,
                false => TokenUse::Set,
            };
            token.replace(Token { number, usage }).is_some()
        } else if cursor.eat("@") {
            let pipe =
                DISTANCE_PIPES.value(word).ok_or_else(|| start.expected("A, F, I, L or M"))?;
            distance.replace(Distance { count: cursor.number("a distance")?, pipe }).is_some()
        } else {
            let option = OPTIONS.iter().find(|(name, _)| *name == word);
            let (_, field) = option.ok_or_else(|| start.expected("an option or `}`"))?;
            *field(&mut instruction.options) = true;
            false
        };
        if is_second {
            return Err(start.error("an instruction has room for one distance and one token"));
        }
        cursor.eat(",");
    }
    Ok(())
}

fn computed(
    cursor: &mut Cursor,
    instruction: &Instruction,
    source_count: usize,
) -> Result<(Destination, ArrayVec<Source, 3>)> {
    let lanes = instruction.channels.size;
    let implied = Region::strided((lanes > 1).into());
    let destination = cursor.destination(None)?;
    let sources = (0..source_count).map(|_| cursor.source(instruction.opcode, lanes, implied));
    Ok((destination, sources.collect::<Result<_>>()?))
}

fn wait(cursor: &mut Cursor) -> Result<Operands> {
    let start = *cursor;
    let source = cursor.source(Opcode::Wait, 1, Region::SCALAR)?;
    let Source::Register { place, ty, .. } = source else {
        return Err(start.expected("a notification register"));
    };
    let destination = Destination { place, region: DestinationRegion::Stride(1), ty };
    Ok(Operands::Alu { destination, sources: [source].into_iter().collect() })
}

/// Gives a three-source destination written in Align1 style its real form. A single lane becomes
/// a whole group that writes one element.
fn destination_to_align16(destination: &mut Destination, channels: &mut Channels) {
    let Destination { place: Place::Grf { byte, .. }, region, ty } = destination else { return };
    if *region != DestinationRegion::Stride(1) {
        return;
    }
    *region = DestinationRegion::WriteMask(0xF);
    if channels.size == 1 {
        channels.size = Region::align16_group(*ty);
        let element = *byte / ty.bytes() as u8 % channels.size;
        *byte -= element * ty.bytes() as u8;
        *region = super::mask_of_element(*ty, element);
    }
}

/// The same for a source. A region with no Align16 form is left for the encoder to refuse.
fn source_to_align16(source: &mut Source) {
    let Source::Register { place: Place::Grf { byte, .. }, region, ty, .. } = source else {
        return;
    };
    *region = match *region {
        Region::SCALAR if *ty == Type::Df => {
            let half = *byte / 8 % 2;
            *byte -= half * 8;
            Region::align16(*ty, DOUBLE_SWIZZLES[usize::from(half)])
        }
        Region::SCALAR => Region::Replicated,
        Region::Rows { vertical, width, horizontal }
            if vertical == width && horizontal == u8::from(width > 1) && width > 0 =>
        {
            Region::align16_consecutive(*ty)
        }
        other => other,
    };
}
