//! Instructions that compute or send, with their places and regions.

use arrayvec::ArrayVec;
use gen_isa::{
    Arf, Destination, DestinationRegion, Flag, Instruction, Isa, Modifiers, Opcode, Operands,
    Place, Predicate, PredicateControl, Region, Rule, Source, Surface, SyncFunction, Type,
};

use super::Assignment;
use crate::machine::{
    Function, Inst, Machine, Operand, Operation, Part, Send, Sense, Slice, VFlag,
};

pub(super) struct Emitter<'a> {
    pub machine: &'a Machine,
    pub isa: Isa,
    assignment: &'a Assignment,
    /// Whether some message needs the state of the scratch surface in a0.
    pub has_scratch_surface: bool,
    pub code: Vec<Instruction>,
}

impl<'a> Emitter<'a> {
    pub fn new(machine: &'a Machine, assignment: &'a Assignment) -> Self {
        let has_scratch_surface = machine.code.iter().any(|inst| {
            matches!(&inst.operation, Operation::Send(send)
                if matches!(send.message.target(), Some((Surface::Scratch(_), _))))
        });
        let code = Vec::with_capacity(machine.code.len() + 16);
        Self { machine, isa: machine.info.isa, assignment, has_scratch_surface, code }
    }

    /// Does nothing for a marker.
    pub fn push(&mut self, inst: &Inst) {
        let instruction = match &inst.operation {
            Operation::Compute { function, destination, sources } => {
                self.compute(inst, *function, *destination, sources)
            }
            Operation::Send(send) => self.send(inst, send),
            &Operation::Gather { destination, source, offset, .. } => {
                return self.gather(inst, destination, source, offset);
            }
            _ => return,
        };
        self.push_as(inst, instruction);
    }

    /// Appends `instruction` with the controls of `inst`.
    pub fn push_as(&mut self, inst: &Inst, mut instruction: Instruction) {
        let predicate = |sense| Predicate {
            control: PredicateControl::PerChannel,
            inverted: sense == Sense::Clear,
        };
        instruction.no_mask = inst.no_mask;
        instruction.predicate = inst.predicate.map(predicate);
        instruction.condition = inst.condition;
        instruction.flag = inst.flag.map_or(Flag(0), |flag| self.flag(flag));
        instruction.saturate = inst.saturate;
        self.code.push(instruction);
    }

    fn flag(&self, flag: VFlag) -> Flag {
        Flag(self.assignment.flags[flag] * self.machine.flag_type().bytes() / 2)
    }

    fn address(&self, operand: Operand) -> u32 {
        let address = |it: Slice| self.assignment.registers[it.register] + u32::from(it.offset);
        operand.slice().map_or(0, address)
    }

    fn place(&self, operand: Operand) -> Place {
        match operand {
            Operand::Slice(_) | Operand::Modified(..) => self.isa.place_at(self.address(operand)),
            Operand::Flag(flag, _) => {
                let Flag(number) = self.flag(flag);
                Place::Arf { register: Arf::Flag(number / 2), byte: (number % 2 * 2) as u8 }
            }
            Operand::Arf(register, _) => Place::Arf { register, byte: 0 },
            Operand::Immediate(..) => Place::NULL,
        }
    }

    fn compute(
        &self,
        inst: &Inst,
        function: Function,
        destination: Operand,
        sources: &[Operand],
    ) -> Instruction {
        let (isa, is_ternary) = (self.isa, sources.len() == 3);
        let is_align16 = is_ternary && self.machine.is_legal && isa.has_rule(Rule::TernaryOperand);
        let source = |(index, &operand): (usize, &Operand)| {
            let ty = operand.ty();
            let region = match (operand, stride(operand)) {
                (Operand::Immediate(bits, _), _) => return Source::Immediate { bits, ty },
                (_, 0) if is_align16 => Region::Replicated,
                _ if is_align16 => Region::align16_consecutive(ty),
                _ if inst.channels.size == 1 => Region::SCALAR,
                // The first two of three sources have no vertical stride of 2.
                (_, horizontal @ 2..) if is_ternary && index < 2 => {
                    Region::Rows { vertical: 2 * horizontal, width: 2, horizontal }
                }
                (_, 1) if !is_ternary => self.packed_region(operand, inst.channels.size),
                (_, stride) => Region::strided(stride),
            };
            Source::Register {
                place: self.place(operand),
                region,
                ty,
                modifiers: operand.modifiers(),
            }
        };
        // Collecting would move the whole array, which shows in a campaign's profile.
        let (operands, mut sources) = (sources, ArrayVec::new());
        operands.iter().enumerate().for_each(|it| sources.push(source(it)));
        let mut placed = self.destination(destination);
        if is_align16 {
            placed.region = DestinationRegion::WriteMask(0xF);
        }
        let (opcode, operands) = match function {
            // Later generations wait for a barrier with an instruction that has no operands.
            Function::Alu(Opcode::Wait) if !isa.has_opcode(Opcode::Wait) => {
                (Opcode::Sync, Operands::Sync { function: SyncFunction::Barrier, argument: None })
            }
            Function::Alu(opcode) => (opcode, Operands::Alu { destination: placed, sources }),
            Function::Boolean(_) => (Opcode::Bfn, Operands::Alu { destination: placed, sources }),
            Function::Math(function) => {
                (Opcode::Math, Operands::Math { function, destination: placed, sources })
            }
        };
        let mut instruction = Instruction::new(opcode, inst.channels, operands);
        if let Function::Boolean(table) = function {
            instruction.truth_table = table;
        }
        instruction.options.switch = matches!(destination, Operand::Arf(Arf::Control, _))
            && isa.has_rule(Rule::ControlNeedsSwitch);
        instruction.options.accumulator_write =
            opcode == Opcode::Mach && !isa.has_opcode(Opcode::Macl);
        instruction
    }

    /// Rows as long as a register, which are the quicker where any element can go to any lane, and
    /// may not leave that register.
    fn packed_region(&self, operand: Operand, lanes: u8) -> Region {
        let bytes = operand.ty().bytes();
        let width = lanes.min((self.isa.grf_bytes() / bytes) as u8).min(16);
        let is_aligned = self.address(operand).is_multiple_of(u32::from(width) * bytes);
        match is_aligned && !self.isa.has_rule(Rule::FloatRegion) {
            true => Region::Rows { vertical: width, width, horizontal: 1 },
            false => Region::strided(1),
        }
    }

    fn destination(&self, operand: Operand) -> Destination {
        let region = DestinationRegion::Stride(stride(operand).max(1));
        Destination { place: self.place(operand), region, ty: operand.ty() }
    }

    fn send(&self, inst: &Inst, send: &Send) -> Instruction {
        let first = |parts: &[Part]| match self.place(parts.first()?.operand) {
            Place::Grf { register, .. } => Some(register),
            _ => None,
        };
        let [payload, data] = send.payloads.each_ref().map(|parts| first(parts));
        let payload = payload.expect("a placed payload is in registers");
        let send = gen_isa::Send::new(self.isa, send.message, first(&send.response), payload, data);
        Instruction::send(
            self.isa,
            inst.channels,
            send.expect("only messages that exist are selected"),
        )
    }

    fn gather(&mut self, inst: &Inst, destination: Operand, source: Operand, offset: Operand) {
        let (lanes, start) = (inst.channels.size, self.address(source));
        let mut region = Region::SCALAR;
        let place = if let Operand::Immediate(bytes, _) = offset {
            self.isa.place_at(start + bytes as u32)
        } else {
            let (a0, start) =
                (Operand::Arf(Arf::Address, Type::Uw), Operand::immediate(start.into(), Type::Uw));
            // The hardware follows the address of a disabled lane too.
            if !inst.no_mask {
                self.push(&Inst::mov(lanes, a0, start).unmasked());
            }
            let sum = Inst::alu(Opcode::Add, lanes, a0, &[offset, start]);
            self.push(&Inst { channels: inst.channels, no_mask: inst.no_mask, ..sum });
            if lanes > 1 {
                region = Region::AddressPerRow { width: 1, horizontal: 0 };
            }
            Place::Indirect { entry: 0, offset: 0 }
        };
        let source =
            Source::Register { place, region, ty: source.ty(), modifiers: Modifiers::NONE };
        let (destination, sources) =
            (self.destination(destination), [source].into_iter().collect());
        let operands = Operands::Alu { destination, sources };
        self.push_as(inst, Instruction::new(Opcode::Mov, inst.channels, operands));
        if offset.is_per_lane() {
            self.address_scratch_surface();
        }
    }
}

fn stride(operand: Operand) -> u8 {
    operand.slice().map_or(0, |slice| slice.stride)
}
