//! Turns placed code into Gen instructions, one for one, and works out the branch targets.

use arrayvec::ArrayVec;
use cranelift_entity::{EntityRef, SecondaryMap};
use gen_isa::{
    Arf, Channels, Destination, DestinationRegion, Flag, Grf, Instruction, Isa, Label, Message,
    Modifiers, Opcode, Operands, Place, Predicate, PredicateControl, Region, Source, Type,
};
use genlab_ir::Position;

use super::{
    Binding, Function, Inst, Machine, Operand, Operation, Part, Send, Sense, VFlag, VReg, Vectors,
};

/// Where the virtual registers and flags are.
#[derive(Clone, Debug)]
pub(crate) struct Assignment {
    pub isa: Isa,
    /// Byte addresses in the register file.
    pub registers: SecondaryMap<VReg, u32>,
    pub flags: SecondaryMap<VFlag, u32>,
}

impl Machine {
    /// The code for a machine with room for every register and flag at once, which only the
    /// simulator is.
    pub fn emit_unallocated(&self) -> Vec<Instruction> {
        let mut machine = self.clone();
        let vectors = Vectors::place(&mut machine, None, true);
        let (isa, grf_bytes) = (self.info.isa, self.grf_bytes());
        let mut assignment =
            Assignment { isa, registers: SecondaryMap::new(), flags: SecondaryMap::new() };
        assignment.registers.resize(machine.registers.len());
        // The register after the payload may be one that must stay unwritten.
        let mut next = (machine.after_payload().0 + 1) * grf_bytes;
        let mut claim = |bytes: u32| {
            next = next.next_multiple_of(bytes.min(grf_bytes)) + bytes;
            next - bytes
        };
        let mut starts = SecondaryMap::<_, Option<u32>>::new();
        for (register, data) in &machine.registers {
            assignment.registers[register] = match (data.binding, vectors.homes[register]) {
                (Binding::Payload(Grf(number)), _) => number * grf_bytes,
                (_, Some((vector, offset))) => {
                    let bytes = vectors.grfs(vector, &machine) * grf_bytes;
                    *starts[vector].get_or_insert_with(|| claim(bytes)) + offset * grf_bytes
                }
                (_, None) => claim(data.bytes),
            };
        }
        machine.flags.keys().for_each(|flag| assignment.flags[flag] = flag.index() as u32);
        machine.emit(&assignment)
    }

    /// The vectors must have been placed.
    pub fn emit(&self, assignment: &Assignment) -> Vec<Instruction> {
        self.emit_with(assignment, |_, _| {})
    }

    /// The position in the source of each instruction that [`Self::emit`] gives, if there is a source.
    pub fn positions(&self, assignment: &Assignment) -> Vec<Option<Position>> {
        let mut positions = Vec::new();
        if !self.locations.is_empty() {
            self.emit_with(assignment, |inst, len| {
                positions.resize(
                    len,
                    inst.location.map(|location| self.locations.get(location).clone()),
                );
            });
        }
        positions
    }

    /// `emitted` hears of each instruction, with the length of the code after it.
    fn emit_with(
        &self,
        assignment: &Assignment,
        mut emitted: impl FnMut(&Inst, usize),
    ) -> Vec<Instruction> {
        let mut code = Vec::with_capacity(self.code.len() + 1);
        let mut blocks = Blocks::default();
        for inst in &self.code {
            let here = Label(code.len() as u32);
            let (opcode, operands) = match &inst.operation {
                Operation::Compute { function, destination, sources } => {
                    assignment.compute(*function, inst.channels.size, *destination, sources)
                }
                Operation::Send(send) => assignment.send(send),
                Operation::Carried(_) => continue,
                Operation::Loop => {
                    blocks.open(here);
                    blocks.loops.push(Vec::new());
                    continue;
                }
                Operation::End => {
                    code.extend(end_of_thread(assignment.isa));
                    continue;
                }
                branch => blocks.branch(branch, &mut code),
            };
            code.push(assignment.controls(inst, Instruction::new(opcode, inst.channels, operands)));
            emitted(inst, code.len());
        }
        code
    }
}

impl Assignment {
    fn controls(&self, inst: &Inst, mut instruction: Instruction) -> Instruction {
        let predicate = |sense| Predicate {
            control: PredicateControl::PerChannel,
            inverted: sense == Sense::Clear,
        };
        instruction.no_mask = inst.no_mask;
        instruction.predicate = inst.predicate.map(predicate);
        instruction.condition = inst.condition;
        instruction.flag = Flag(inst.flag.map_or(0, |flag| self.flags[flag]));
        instruction.saturate = inst.saturate;
        // The scoreboard does not cover cr0, so the thread must yield for a write to settle.
        instruction.options.switch = matches!(
            inst.operation,
            Operation::Compute { destination: Operand::Arf(Arf::Control, _), .. }
        );
        instruction
    }

    fn place(&self, operand: Operand) -> Place {
        match operand {
            Operand::Slice(slice) | Operand::Negated(slice) => {
                self.isa.place_at(self.registers[slice.register] + u32::from(slice.offset))
            }
            Operand::Flag(flag) => Place::Arf {
                register: Arf::Flag(self.flags[flag] / 2),
                byte: (self.flags[flag] % 2 * 2) as u8,
            },
            Operand::Arf(register, _) => Place::Arf { register, byte: 0 },
            Operand::Immediate(..) => Place::NULL,
        }
    }

    fn compute(
        &self,
        function: Function,
        lanes: u8,
        destination: Operand,
        sources: &[Operand],
    ) -> (Opcode, Operands) {
        let is_align16 = sources.len() == 3;
        let stride = |operand: Operand| operand.slice().map_or(0, |slice| slice.stride);
        let source = |&operand: &Operand| {
            let ty = operand.ty();
            let region = match (operand, stride(operand)) {
                (Operand::Immediate(bits, _), _) => return Source::Immediate { bits, ty },
                (_, 0) if is_align16 => Region::Replicated,
                _ if is_align16 => Region::align16_consecutive(ty),
                (_, 1) if lanes > 1 => {
                    let width = lanes.min((self.isa.grf_bytes() / ty.bytes()) as u8);
                    Region::Rows { vertical: width, width, horizontal: 1 }
                }
                (_, vertical) if lanes > 1 => Region::Rows { vertical, width: 1, horizontal: 0 },
                _ => Region::SCALAR,
            };
            let modifiers =
                Modifiers { abs: false, negate: matches!(operand, Operand::Negated(_)) };
            Source::Register { place: self.place(operand), region, ty, modifiers }
        };
        let region = match is_align16 {
            true => DestinationRegion::WriteMask(0xF),
            false => DestinationRegion::Stride(stride(destination).max(1)),
        };
        let destination =
            Destination { place: self.place(destination), region, ty: destination.ty() };
        let mut placed = ArrayVec::new();
        sources.iter().for_each(|operand| placed.push(source(operand)));
        let sources = placed;
        match function {
            Function::Alu(opcode) => (opcode, Operands::Alu { destination, sources }),
            Function::Math(function) => {
                (Opcode::Math, Operands::Math { function, destination, sources })
            }
        }
    }

    fn send(&self, send: &Send) -> (Opcode, Operands) {
        let first = |parts: &[Part]| match self.place(parts.first()?.operand) {
            Place::Grf { register, .. } => Some(register),
            _ => None,
        };
        let payload = first(&send.payloads[0]).expect("a placed payload is in registers");
        message(self.isa, send.message, first(&send.response), payload, first(&send.payloads[1]))
    }
}

fn message(
    isa: Isa,
    message: Message,
    response: Option<Grf>,
    payload: Grf,
    data: Option<Grf>,
) -> (Opcode, Operands) {
    let send = gen_isa::Send::new(isa, message, response, payload, data)
        .expect("only messages that exist are selected");
    (if data.is_some() { Opcode::Sends } else { Opcode::Send }, Operands::Send(send))
}

/// The last message must come from the top of the register file, where nothing is live by then.
fn end_of_thread(isa: Isa) -> [Instruction; 2] {
    let last = Grf(isa.grf_count() - 1);
    let place = Place::Grf { register: last, byte: 0 };
    let destination = Destination { place, region: DestinationRegion::Stride(1), ty: Type::Ud };
    let region = Region::Rows { vertical: 8, width: 8, horizontal: 1 };
    let header = Source::Register {
        place: isa.place_at(0),
        region,
        ty: Type::Ud,
        modifiers: Modifiers::NONE,
    };
    let copy =
        (Opcode::Mov, Operands::Alu { destination, sources: [header].into_iter().collect() });
    [copy, message(isa, Message::EndOfThread, None, last, None)].map(|(opcode, operands)| {
        let mut instruction = Instruction::new(opcode, Channels::first(8), operands);
        instruction.no_mask = true;
        instruction.options.end_of_thread = opcode == Opcode::Send;
        instruction
    })
}

/// The open arms and loop bodies, and the branches whose targets are not known yet.
#[derive(Default)]
struct Blocks {
    open: Vec<OpenBlock>,
    /// For each open loop, its `break`s and `cont`s, whose UIP is its `while`.
    loops: Vec<Vec<Label>>,
}

struct OpenBlock {
    /// The `if`, or the first instruction of the loop.
    start: Label,
    second_arm: Option<Label>,
    /// The branches that go to the end of this block when they leave no lane active.
    skipping: Vec<Label>,
}

impl Blocks {
    fn open(&mut self, start: Label) {
        self.open.push(OpenBlock { start, second_arm: None, skipping: Vec::new() });
    }

    fn branch(&mut self, operation: &Operation, code: &mut Vec<Instruction>) -> (Opcode, Operands) {
        if matches!(operation, Operation::While)
            && self.open.last().is_some_and(|b| b.start.0 as usize == code.len())
        {
            // A `while` may not jump to itself.
            code.push(Instruction::new(Opcode::Nop, Channels::first(1), Operands::None));
        }
        let (here, next) = (Label(code.len() as u32), Label(code.len() as u32 + 1));
        let mut aim = |branch: Label, jip: Option<Label>, uip: Option<Label>| {
            let targets = code[branch.0 as usize].labels_mut().zip([jip, uip]);
            targets.for_each(|(label, new)| *label = new.unwrap_or(*label));
        };
        let unknown = Operands::Branch { jip: next, uip: Some(next) };
        if let Operation::If = operation {
            self.open(here);
            return (Opcode::If, unknown);
        }
        let block = self.open.last_mut().expect("the markers are balanced");
        if let Operation::Break | Operation::Continue = operation {
            block.skipping.push(here);
            self.loops.last_mut().expect("a loop is open").push(here);
            let is_break = matches!(operation, Operation::Break);
            return (if is_break { Opcode::Break } else { Opcode::Cont }, unknown);
        }

        block.skipping.drain(..).for_each(|branch| aim(branch, Some(here), None));
        let (start, second_arm) = (block.start, block.second_arm);
        if let Operation::Else = operation {
            block.second_arm = Some(here);
            aim(start, Some(next), None);
            return (Opcode::Else, unknown);
        }
        self.open.pop();
        if let Operation::While = operation {
            self.loops.pop().into_iter().flatten().for_each(|exit| aim(exit, None, Some(here)));
            return (Opcode::While, Operands::Branch { jip: start, uip: None });
        }
        aim(start, None, Some(here));
        aim(second_arm.unwrap_or(start), Some(here), Some(here));
        self.open.last_mut().into_iter().for_each(|outer| outer.skipping.push(here));
        (Opcode::Endif, Operands::Branch { jip: next, uip: None })
    }
}
