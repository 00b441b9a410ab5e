//! Instructions as text.
//!
//! Printing never fails and never rounds: an instruction that the hardware could not hold still
//! prints as what it is, since faults and violations quote it.

use std::fmt::{self, Display, Formatter};

use super::immediate;
use super::names::*;
use crate::*;

impl Display for Type {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(TYPES.name(*self).unwrap_or("?"))
    }
}

impl Type {
    /// The type that assembly text calls so.
    pub fn named(name: &str) -> Option<Self> {
        TYPES.value(name)
    }
}

impl Condition {
    /// The condition that assembly text calls so.
    pub fn named(name: &str) -> Option<Self> {
        CONDITIONS.value(name)
    }
}

impl Display for Condition {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(CONDITIONS.name(*self).unwrap_or("?"))
    }
}

impl Display for Grf {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "r{}", self.0)
    }
}

impl Display for Flag {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "f{}.{}", self.0 / 2, self.0 % 2)
    }
}

impl Display for Channels {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "({}|M{})", self.size, self.offset)
    }
}

impl Display for Arf {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match *self {
            Self::Accumulator(number) => write!(f, "acc{number}"),
            Self::Mme(number) => write!(f, "mme{number}"),
            Self::MessageControl(number) => write!(f, "msg{number}"),
            Self::FlowControl(number) => write!(f, "fc{number}"),
            Self::Flag(number) => write!(f, "f{number}"),
            single => f.write_str(SINGLE_REGISTERS.name(single).unwrap_or("?")),
        }
    }
}

impl Display for Precision {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match *self {
            Self::Whole(ty) => ty.fmt(f),
            part => f.write_str(SUB_BYTES.name(part).unwrap_or("?")),
        }
    }
}

impl Display for Unit {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(UNITS.name(*self).unwrap_or("?"))
    }
}

impl Display for SyncFunction {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(SYNC_FUNCTIONS.name(*self).unwrap_or("?"))
    }
}

impl Display for Distance {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{}@{}", DISTANCE_PIPES.name(self.pipe).unwrap_or("?"), self.count)
    }
}

impl Display for Token {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "${}", self.number)?;
        TOKEN_WAITS.name(self.usage).map_or(Ok(()), |part| write!(f, ".{part}"))
    }
}

/// One line in iga64's syntax. A label is `L` and the position of its instruction.
impl Display for Instruction {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.pad(&Line::new(self, &|label| label.0).joined())
    }
}

/// A listing in iga64's syntax. A label is `L` and the byte address of its instruction.
impl Display for Code {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write_listing(f, self.isa(), self.instructions(), &|label| {
            self.addresses()[label.0 as usize]
        })
    }
}

impl Code {
    /// One instruction on a line, with its labels named as in the listing.
    ///
    /// # Panics
    /// If there is no such instruction.
    pub fn line(&self, instruction: Label) -> String {
        let number = |label: Label| self.addresses()[label.0 as usize];
        Line::new(&self.instructions()[instruction.0 as usize], &number).joined()
    }
}

/// Prints instructions that have no addresses yet, numbering labels by position.
#[derive(Clone, Copy, Debug)]
pub struct Listing<'a>(pub Isa, pub &'a [Instruction]);

impl Display for Listing<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write_listing(f, self.0, self.1, &|label| label.0)
    }
}

fn write_listing(
    f: &mut Formatter,
    isa: Isa,
    instructions: &[Instruction],
    number: &dyn Fn(Label) -> u32,
) -> fmt::Result {
    let mut is_target = vec![false; instructions.len() + 1];
    for label in instructions.iter().flat_map(Instruction::labels).chain([Label(0)]) {
        if let Some(is_target) = is_target.get_mut(label.0 as usize) {
            *is_target = true;
        }
    }
    for (index, is_target) in is_target.into_iter().enumerate() {
        if is_target {
            writeln!(f, "L{}:", number(Label(index as u32)))?;
        }
        let Some(instruction) = instructions.get(index) else { break };
        let Line { mask, operation, operands } = Line::new(instruction, number);
        let operands: String = operands.iter().map(|operand| format!(" {operand:<18}")).collect();
        let line = format!("{mask:<9} {operation:<24}{operands}");
        match instruction.message(isa) {
            Some(message) => writeln!(f, "{}  // {message}", line.trim_end())?,
            None => writeln!(f, "{}", line.trim_end())?,
        }
    }
    Ok(())
}

/// The columns of one instruction.
struct Line {
    /// NoMask and the predicate.
    mask: String,
    /// The mnemonic, channels and condition.
    operation: String,
    /// The operands, then the options.
    operands: Vec<String>,
}

impl Line {
    fn new(instruction: &Instruction, number: &dyn Fn(Label) -> u32) -> Self {
        let scalar = as_scalar_ternary(instruction);
        let instruction = scalar.as_ref().unwrap_or(instruction);
        let mut operands = operands(instruction, number);
        if instruction.saturate {
            match operands.first_mut() {
                Some(destination) => destination.insert_str(0, "(sat)"),
                None => operands.push("(sat)".into()),
            }
        }
        let mut options = instruction.options;
        let set: Vec<_> = OPTIONS
            .iter()
            .filter(|(_, field)| *field(&mut options))
            .map(|&(name, _)| name.to_owned())
            .chain(instruction.annotation.distance.map(|distance| distance.to_string()))
            .chain(instruction.annotation.token.map(|token| token.to_string()))
            .collect();
        if !set.is_empty() {
            operands.push(format!("{{{}}}", set.join(",")));
        }
        Self { mask: mask(instruction), operation: operation(instruction), operands }
    }

    fn joined(self) -> String {
        let mask = Some(self.mask).filter(|mask| !mask.is_empty());
        mask.into_iter().chain([self.operation]).chain(self.operands).collect::<Vec<_>>().join(" ")
    }
}

/// Three-source instructions have no execution size 1: they run one Align16 group and write one
/// element of it. Text shows them as the single lane that they mean.
fn as_scalar_ternary(instruction: &Instruction) -> Option<Instruction> {
    let Operands::Alu { destination, sources } = &instruction.operands else { return None };
    let Destination { place: Place::Grf { register, byte }, region, ty } = *destination else {
        return None;
    };
    let (group, size) = (Region::align16_group(ty), ty.bytes() as u8);
    if sources.len() != 3 || instruction.channels.size != group || byte % (group * size) != 0 {
        return None;
    }
    let element = (0..group).find(|&element| region == super::mask_of_element(ty, element))?;
    let place = Place::Grf { register, byte: byte + element * size };
    let destination = Destination { place, region: DestinationRegion::Stride(1), ty };
    Some(Instruction {
        channels: Channels { size: 1, ..instruction.channels },
        operands: Operands::Alu { destination, sources: sources.clone() },
        ..instruction.clone()
    })
}

fn mask(instruction: &Instruction) -> String {
    let predicate = instruction.predicate.map(|Predicate { control, inverted }| {
        let not = if inverted { "~" } else { "" };
        match control {
            PredicateControl::PerChannel => format!("{not}{}", instruction.flag),
            _ => format!("{not}{}.{}", instruction.flag, PREDICATES.name(control).unwrap_or("?")),
        }
    });
    match (instruction.no_mask, predicate) {
        (false, None) => String::new(),
        (true, None) => "(W)".into(),
        (false, Some(predicate)) => format!("({predicate})"),
        (true, Some(predicate)) => format!("(W&{predicate})"),
    }
}

fn operation(instruction: &Instruction) -> String {
    let Instruction { opcode, channels, flag, .. } = *instruction;
    let mut text = opcode.name().to_owned();
    text += &match instruction.operands {
        Operands::Math { function, .. } => format!(".{}", function.name()),
        Operands::Sync { function, .. } => format!(".{function}"),
        Operands::Dpas(Dpas { depth, repeat, .. }) => format!(".{depth}x{repeat}"),
        Operands::Send(Send { route: Some(route), .. }) => format!(".{}", route.unit),
        _ if opcode == Opcode::Bfn => format!(".{:#04X}", instruction.truth_table),
        _ => String::new(),
    };
    // Intel's compiler sets the bit on `while` too, where it means nothing and has no syntax.
    if instruction.options.branch_control && super::has_branch_control(opcode) {
        text += ".b";
    }
    if channels != Channels::first(1) || !super::is_implicitly_scalar(opcode) {
        text += &format!(" {channels}");
    }
    if let Some(condition) = instruction.condition {
        text += &format!(" ({}){flag}", CONDITIONS.name(condition).unwrap_or("?"));
    }
    text
}

fn operands(instruction: &Instruction, number: &dyn Fn(Label) -> u32) -> Vec<String> {
    let opcode = instruction.opcode;
    let label = |label| format!("L{}", number(label));
    match &instruction.operands {
        Operands::None => Vec::new(),
        Operands::Alu { destination: written, sources }
        | Operands::Math { destination: written, sources, .. } => {
            let written = (opcode != Opcode::Wait).then(|| destination(written, instruction));
            let sources = sources.iter().enumerate().map(|(index, one)| source(one, index, opcode));
            written.into_iter().chain(sources).collect()
        }
        Operands::Dpas(dpas) => {
            (0..).zip(dpas.matrices()).map(|(index, one)| matrix(one, index == 3)).collect()
        }
        Operands::Sync { function, argument } => vec![sync_argument(*function, *argument)],
        Operands::Send(send) => send_operands(send, instruction),
        Operands::Branch { .. } => instruction.labels().map(label).collect(),
        Operands::Jump { link, target } => {
            let address = |start, ty| place(start, ty) + &type_unless(Type::D, ty);
            let target = match *target {
                JumpTarget::Label(target) => label(target),
                JumpTarget::Register(Source::Register { place, ty, .. }) => address(place, ty),
                JumpTarget::Register(immediate) => source(&immediate, 0, opcode),
            };
            link.map(|link| address(link.place, link.ty)).into_iter().chain([target]).collect()
        }
    }
}

/// Only the last operand of `dpas` shows a subregister of 0.
fn matrix(Matrix { place: start, precision }: Matrix, is_last: bool) -> String {
    let start = match start {
        Place::Grf { register, byte } if precision.bits() < 8 => {
            format!("{register}.{}", u32::from(byte) * 8 / precision.bits())
        }
        _ => place(start, precision.ty()),
    };
    let start = start.strip_suffix(".0").filter(|_| !is_last).unwrap_or(&start);
    format!("{start}:{precision}")
}

fn sync_argument(function: SyncFunction, argument: Option<Source>) -> String {
    let takes_tokens = matches!(function, SyncFunction::AllRead | SyncFunction::AllWritten);
    match argument {
        None => "null".into(),
        Some(Source::Immediate { bits: bits @ 1..=0xFFFF_FFFF, ty: Type::Ud }) if takes_tokens => {
            let tokens = (0..u32::BITS).filter(|number| bits >> number & 1 != 0);
            format!("({})", tokens.map(|number| format!("${number}")).collect::<Vec<_>>().join(","))
        }
        Some(Source::Immediate { bits, ty: Type::Ud }) => format!("{bits:#X}"),
        Some(Source::Register {
            place: start,
            region: Region::SCALAR,
            ty,
            modifiers: Modifiers::NONE,
        }) => {
            format!("{}:{ty}", place(start, ty))
        }
        Some(other) => source(&other, 0, Opcode::Sync),
    }
}

fn type_unless(implied: Type, ty: Type) -> String {
    if ty == implied { String::new() } else { format!(":{ty}") }
}

fn send_operands(send: &Send, instruction: &Instruction) -> Vec<String> {
    let register = |register: Option<Grf>| register.map_or("null".into(), |grf| grf.to_string());
    let mut operands = if let Some(Route { second_length, .. }) = send.route {
        let length = second_length.map_or(String::new(), |length| format!(":{length}"));
        vec![
            register(send.response),
            send.payload.to_string(),
            register(send.second_payload) + &length,
        ]
    } else if instruction.opcode.form() == Form::SplitSend {
        let response = format!("{}:{}", register(send.response), send.response_type);
        vec![response, send.payload.to_string(), register(send.second_payload)]
    } else {
        vec![
            register(send.response) + &type_unless(Type::Ud, send.response_type),
            send.payload.to_string() + &type_unless(Type::Ud, send.payload_type),
        ]
    };
    let shows_end = instruction.options.end_of_thread && send.route.is_none();
    let end_of_thread = if shows_end { END_OF_THREAD_BIT } else { 0 };
    let extended = match send.extended_descriptor {
        Descriptor::Immediate(bits) => format!("{:#X}", bits | end_of_thread),
        Descriptor::Address(dword) => {
            match send.route.map_or(0, |route| route.extended_immediate) {
                0 => format!("a0.{dword}"),
                bits => format!("{bits:#X}:a0.{dword}"),
            }
        }
    };
    operands.push(match send.descriptor {
        Descriptor::Immediate(bits) => format!("{extended} {bits:#010X}"),
        Descriptor::Address(dword) => format!("{extended} a0.{dword}"),
    });
    operands
}

fn place(place: Place, ty: Type) -> String {
    let subregister = |byte: u8| match (u32::from(byte) / ty.bytes(), u32::from(byte) % ty.bytes())
    {
        (element, 0) => element.to_string(),
        (element, excess) => format!("{element}+{excess}"),
    };
    match place {
        Place::Grf { register, byte } => format!("{register}.{}", subregister(byte)),
        Place::Arf { register, byte: 0 } if !has_subregisters(register) => register.to_string(),
        Place::Arf { register, byte } => format!("{register}.{}", subregister(byte)),
        Place::Indirect { entry, offset: 0 } => format!("r[a0.{entry}]"),
        Place::Indirect { entry, offset } => format!("r[a0.{entry},{offset}]"),
    }
}

/// An operand of a math macro, whose `mme` register stands where the subregister would.
fn extended(start: Place, mme: Option<u8>, ty: Type) -> String {
    let start = place(start, ty);
    let start = start.strip_suffix(".0").unwrap_or(&start);
    mme.map_or_else(|| format!("{start}.nomme:{ty}"), |mme| format!("{start}.mme{mme}:{ty}"))
}

fn destination(
    &Destination { place: start, region, ty }: &Destination,
    instruction: &Instruction,
) -> String {
    // With an execution size of 1, a stride would read back as a single lane of a group.
    let is_usual_ternary =
        instruction.opcode.form() == Form::Ternary && instruction.channels.size != 1;
    let region = match region {
        DestinationRegion::Stride(stride) => stride.to_string(),
        DestinationRegion::WriteMask(0xF) if is_usual_ternary => "1".into(),
        DestinationRegion::WriteMask(mask) => {
            (0..4).filter(|bit| mask >> bit & 1 != 0).map(|bit| COMPONENTS[bit]).collect()
        }
        DestinationRegion::Extended(mme) => return extended(start, mme, ty),
    };
    format!("{}<{region}>:{ty}", place(start, ty))
}

fn source(source: &Source, index: usize, opcode: Opcode) -> String {
    let (start, region, ty, modifiers) = match *source {
        Source::Immediate { bits, ty } => return format!("{}:{ty}", immediate::print(bits, ty)),
        Source::Register { place, region, ty, modifiers } => (place, region, ty, modifiers),
    };
    let negate = if opcode.is_logic() { "~" } else { "-" };
    let negate = if modifiers.negate { negate } else { "" };
    let abs = if modifiers.abs { "(abs)" } else { "" };
    let short = (opcode.form() == Form::Ternary).then(|| ternary_region(start, region, ty, index));
    let (start, region) = match (short, region) {
        (Some(Some((start, region))), _) => (start, region.to_owned()),
        (Some(None), Region::Rows { vertical, width: 1, horizontal: 0 }) if index == 2 => {
            (start, vertical.to_string())
        }
        (Some(None), Region::Rows { vertical, horizontal, .. })
            if index < 2 && region == Region::ternary(vertical, horizontal) =>
        {
            (start, format!("{vertical};{horizontal}"))
        }
        (_, Region::Rows { vertical, width, horizontal }) => {
            (start, format!("{vertical};{width},{horizontal}"))
        }
        (_, Region::AddressPerRow { width, horizontal }) => {
            (start, format!("{width},{horizontal}"))
        }
        (_, Region::Swizzled { vertical, swizzle }) => {
            let component = |lane: u8| COMPONENTS[usize::from(swizzle >> (2 * lane) & 3)];
            (start, format!("{vertical};{}", String::from_iter([0, 1, 2, 3].map(component))))
        }
        (_, Region::Replicated) => (start, "rep".into()),
        (_, Region::Extended { mme }) => {
            return format!("{negate}{abs}{}", extended(start, mme, ty));
        }
    };
    format!("{negate}{abs}{}<{region}>:{ty}", place(start, ty))
}

/// The Align1 look that iga64 gives to the two usual regions of a three-source instruction.
fn ternary_region(
    start: Place,
    region: Region,
    ty: Type,
    index: usize,
) -> Option<(Place, &'static str)> {
    let (consecutive, scalar) = if index == 2 { ("1", "0") } else { ("2;1", "0;0") };
    match (start, ty) {
        _ if region == Region::align16_consecutive(ty) => Some((start, consecutive)),
        (Place::Grf { register, byte: byte @ (0 | 16) }, Type::Df) => {
            let half =
                DOUBLE_SWIZZLES.iter().position(|&one| region == Region::align16(ty, one))?;
            Some((Place::Grf { register, byte: byte + 8 * half as u8 }, scalar))
        }
        _ => (region == Region::Replicated && ty != Type::Df).then_some((start, scalar)),
    }
}
