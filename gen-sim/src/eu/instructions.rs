//! Some instructions, their addresses, and the register files that they need.

use gen_isa::{Arf, Code, Instruction, Isa, JumpTarget, Label, Operands, Place, Source};

use super::registers::Layout;
use crate::Site;

/// How far the files grow for code that was never allocated. Higher numbers fault when they run.
const MAX_VIRTUAL_REGISTERS: u32 = 1 << 20;
/// An operand may run on for this many registers after the one that it names.
const OPERAND_REACH: u32 = 32;
/// Code that was never encoded behaves as if no instruction were compacted.
const INSTRUCTION_BYTES: u32 = 16;

pub(crate) struct Instructions {
    instructions: Vec<Instruction>,
    /// The byte address of each instruction and of the end, if the code was ever encoded.
    addresses: Option<Box<[u32]>>,
    /// What the instruction pointer reads at byte 0.
    origin: u32,
    layout: Layout,
}

impl Instructions {
    /// Machine code, which has the hardware's registers.
    pub fn decoded(code: Code) -> Self {
        let addresses = Some(code.addresses().into());
        let layout = Layout::new(code.isa(), code.isa().grf_count(), code.isa().flag_count());
        Self { origin: code.origin(), instructions: code.into_instructions(), addresses, layout }
    }

    /// Code that has as many registers and flags as it names.
    pub fn unencoded(isa: Isa, instructions: Vec<Instruction>) -> Self {
        Self { layout: layout_for(isa, &instructions), instructions, addresses: None, origin: 0 }
    }

    pub fn all(&self) -> &[Instruction] {
        &self.instructions
    }

    pub fn layout(&self) -> Layout {
        self.layout
    }

    pub fn site(&self, label: Label) -> Site {
        let instruction = self.instructions.get(label.0 as usize).cloned();
        Site { label, address: self.encoded_address(label), instruction }
    }

    pub fn instruction(&self, label: Label) -> &Instruction {
        &self.instructions[label.0 as usize]
    }

    pub fn end(&self) -> Label {
        Label(self.instructions.len() as u32)
    }

    fn encoded_address(&self, label: Label) -> Option<u32> {
        self.addresses.as_ref().map(|addresses| addresses[label.0 as usize])
    }

    pub fn address_of(&self, label: Label) -> u32 {
        let offset = self.encoded_address(label).unwrap_or(label.0.wrapping_mul(INSTRUCTION_BYTES));
        self.origin.wrapping_add(offset)
    }

    pub fn label_at(&self, address: u32) -> Option<Label> {
        match &self.addresses {
            Some(addresses) => addresses
                .binary_search(&address.wrapping_sub(self.origin))
                .ok()
                .map(|index| Label(index as u32)),
            None => Some(Label(address / INSTRUCTION_BYTES))
                .filter(|&label| label <= self.end() && self.address_of(label) == address),
        }
    }
}

/// Files large enough for every register and flag that the code names.
fn layout_for(isa: Isa, instructions: &[Instruction]) -> Layout {
    let (mut last_grf, mut last_flag) = (0, 0);
    for instruction in instructions {
        last_flag = last_flag.max(instruction.flag.0);
        let mut visit = |place: Place| match place {
            Place::Grf { register, .. } => last_grf = last_grf.max(register.0),
            Place::Arf { register: Arf::Flag(number), .. } => {
                last_flag = last_flag.max(number.saturating_mul(2));
            }
            _ => {}
        };
        match &instruction.operands {
            Operands::Alu { destination, sources }
            | Operands::Math { destination, sources, .. } => {
                visit(destination.place);
                for source in sources {
                    if let Source::Register { place, .. } = source {
                        visit(*place);
                    }
                }
            }
            Operands::Send(send) => {
                for register in
                    [Some(send.payload), send.second_payload, send.response].into_iter().flatten()
                {
                    visit(Place::Grf { register, byte: 0 });
                }
            }
            Operands::Jump { link, target } => {
                link.iter().for_each(|link| visit(link.place));
                if let JumpTarget::Register(Source::Register { place, .. }) = target {
                    visit(*place);
                }
            }
            Operands::Dpas(dpas) => dpas.matrices().iter().for_each(|matrix| visit(matrix.place)),
            Operands::None | Operands::Branch { .. } | Operands::Sync { .. } => {}
        }
    }
    Layout::new(
        isa,
        last_grf.saturating_add(OPERAND_REACH).clamp(isa.grf_count(), MAX_VIRTUAL_REGISTERS),
        last_flag.saturating_add(1).clamp(isa.flag_count(), MAX_VIRTUAL_REGISTERS),
    )
}
