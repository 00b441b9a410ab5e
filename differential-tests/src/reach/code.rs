//! The names under which machine instructions are counted.

use gen_isa::{Addressing, Instruction, Isa, Message, Operands, Place, Source, Surface};

pub(super) fn opcode(instruction: &Instruction) -> String {
    match instruction.operands {
        Operands::Math { function, .. } => format!("math.{}", function.name()),
        _ => instruction.opcode.name().into(),
    }
}

/// An opcode with the type that it gives, and with each modifier that it has.
pub(super) fn forms(instruction: &Instruction) -> Vec<String> {
    let (Operands::Alu { destination, sources } | Operands::Math { destination, sources, .. }) =
        &instruction.operands
    else {
        return Vec::new();
    };
    let registers = sources.iter().filter_map(|source| match *source {
        Source::Register { place, modifiers, .. } => Some((place, modifiers)),
        Source::Immediate { .. } => None,
    });
    let mut places = registers.clone().map(|(place, _)| place).chain([destination.place]);
    let traits = [
        (instruction.saturate, "saturated"),
        (registers.clone().any(|(_, modifiers)| modifiers.negate), "negated"),
        (registers.clone().any(|(_, modifiers)| modifiers.abs), "absolute"),
        (places.any(|place| matches!(place, Place::Indirect { .. })), "indirect"),
    ];
    let name = opcode(instruction);
    let traits =
        traits.into_iter().filter(|&(holds, _)| holds).map(|(_, it)| format!("{name}, {it}"));
    traits.chain([format!("{name} to {:?}", destination.ty).to_lowercase()]).collect()
}

/// What a send does, without where.
pub(super) fn message(isa: Isa, instruction: &Instruction) -> Option<String> {
    let Operands::Send(_) = instruction.operands else { return None };
    let op = match instruction.message(isa) {
        Some(Message::Memory(op)) => op,
        Some(other) => return Some(other.to_string()),
        None => return Some("one that genlab cannot name".into()),
    };
    let surface = match op.surface {
        Surface::Bound(_) => "bound surface".into(),
        other => other.to_string(),
    };
    let layout = match op.addressing {
        Addressing::PerLane { .. } => {
            format!("{} x {} bytes", op.shape.count(), op.shape.element_bytes)
        }
        Addressing::Block(_) => "a block".into(),
        Addressing::Tile(_) => "a 2D block".into(),
    };
    Some(format!("{} of {layout}, {surface}", op.access))
}
