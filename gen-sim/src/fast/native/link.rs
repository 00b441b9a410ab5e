//! What [`crate::eu::branch`] does before a block and after it.
//!
//! A block is entered before the channels at its start have woken. It gives the label at which the thread
//! goes on, in eax, and has woken none there either.

use std::mem::offset_of;
use std::ops::Range;

use gen_isa::Label;
use iced_x86::Register::{self, EAX, ECX, EDX, R8, R9, R10, RCX, RDX};
use iced_x86::{Code as X, Instruction, MemoryOperand};

use super::simd::assembler::{Assembler, Entry};
use crate::eu::Gate;
use crate::eu::branch::Branch;
use crate::eu::channels::Predication;
use crate::eu::reach::Reach;

/// The fifth and sixth arguments of host code. The two before them are its to overwrite.
const TRIP: Register = R8;
const PARKED: Register = R9;

/// How a block ends.
#[derive(Clone, Copy)]
pub(crate) enum Onward {
    Next,
    Branch(Branch),
    /// The whole thread jumps if one channel passes.
    Jump {
        predication: Predication,
        channel: u32,
        target: Label,
    },
}

impl Onward {
    /// Whether each channel has a bit of its own in any predicate.
    pub(super) fn is_plain(&self) -> bool {
        match self {
            Self::Next => true,
            Self::Branch(Branch { predication, .. }) | Self::Jump { predication, .. } => {
                predication.as_plain().is_some()
            }
        }
    }
}

/// What blocks share while a thread goes through them.
#[repr(C)]
pub(super) struct Trip {
    /// The address of a table with that of the host code from each instruction, or 0.
    pub links: usize,
    pub instructions: u64,
    pub deadline: u64,
    pub reaches: *const Reach,
    pub call_mask: u32,
    pub undefined: u32,
}

pub(super) fn of_trip(offset: usize) -> MemoryOperand {
    MemoryOperand::with_base_displ(TRIP, offset as i64)
}

fn parked_at(label: Label) -> MemoryOperand {
    MemoryOperand::with_base_displ(PARKED, 4 * i64::from(label.0))
}

impl Assembler {
    /// Wakes the channels at the first of some instructions, and counts them all.
    pub fn enter_block(&mut self, labels: Range<Label>) {
        self.waiting_at(labels.start);
        self.emit(Instruction::with2(X::Xor_rm32_r32, parked_at(labels.start), ECX));
        self.emit(Instruction::with2(X::Or_rm32_r32, Self::gate(Gate::Active), ECX));
        let count = (labels.end.0 - labels.start.0).cast_signed();
        self.emit(Instruction::with2(
            X::Add_rm64_imm32,
            of_trip(offset_of!(Trip, instructions)),
            count,
        ));
    }

    /// `end` is the instruction after the block.
    pub fn leave_block(&mut self, onward: Onward, end: Label, way_out: Entry) {
        let Some([if_any, if_none]) = self.test_exit(onward, end) else {
            return self.go_on(end, way_out);
        };
        // The host finds that it has guessed wrong sooner at a plain branch than at a jump through a table.
        let none = self.jump(X::Je_rel32_64);
        self.go_on(if_any, way_out);
        self.land(none);
        self.go_on(if_none, way_out);
    }

    /// Into ecx.
    fn waiting_at(&mut self, label: Label) {
        self.emit(Instruction::with2(X::Mov_r32_rm32, ECX, parked_at(label)));
        self.emit(Instruction::with2(X::And_r32_rm32, ECX, of_trip(offset_of!(Trip, call_mask))));
    }

    /// Gives where the thread goes if the host's zero flag is then clear, and if it is set.
    fn test_exit(&mut self, onward: Onward, end: Label) -> Option<[Label; 2]> {
        let active = Self::gate(Gate::Active);
        match onward {
            Onward::Next => None,
            Onward::Jump { predication, channel, target } => {
                self.passing(predication);
                self.emit(Instruction::with2(X::Test_rm32_imm32, EAX, 1_u32 << channel));
                Some([target, end])
            }
            Onward::Branch(branch) => {
                self.passing(branch.predication);
                self.emit(Instruction::with2(X::Xor_rm32_imm32, EAX, branch.parks_failing));
                self.emit(Instruction::with2(X::And_rm32_imm32, EAX, branch.channels));
                self.emit(Instruction::with2(X::Mov_r32_rm32, EDX, active));
                self.emit(Instruction::with2(X::And_r32_rm32, EAX, EDX));
                self.emit(Instruction::with2(X::Or_rm32_r32, parked_at(branch.park_at), EAX));
                self.emit(Instruction::with2(X::Xor_r32_rm32, EDX, EAX));
                self.emit(Instruction::with2(X::Mov_rm32_r32, active, EDX));
                if branch.if_any_active == end {
                    self.waiting_at(end);
                    self.emit(Instruction::with2(X::Or_r32_rm32, EDX, ECX));
                }
                self.emit(Instruction::with2(X::Test_rm32_imm32, EDX, branch.watched));
                Some([branch.if_any_active, branch.if_none_active])
            }
        }
    }

    /// Jumps to the code of a label, unless there is none or the time is up.
    fn go_on(&mut self, next: Label, way_out: Entry) {
        self.emit(Instruction::with2(X::Mov_r32_imm32, EAX, next.0));
        self.emit(Instruction::with2(
            X::Mov_r64_rm64,
            RDX,
            of_trip(offset_of!(Trip, instructions)),
        ));
        self.emit(Instruction::with2(X::Cmp_r64_rm64, RDX, of_trip(offset_of!(Trip, deadline))));
        self.emit(Instruction::with_branch(X::Ja_rel32_64, way_out.0.into()));
        self.emit(Instruction::with2(X::Mov_r64_rm64, R10, of_trip(offset_of!(Trip, links))));
        self.emit(Instruction::with2(
            X::Mov_r64_rm64,
            RCX,
            MemoryOperand::with_base_displ(R10, 8 * i64::from(next.0)),
        ));
        self.emit(Instruction::with2(X::Test_rm64_r64, RCX, RCX));
        self.emit(Instruction::with_branch(X::Je_rel32_64, way_out.0.into()));
        self.emit(Instruction::with1(X::Jmp_rm64, RCX));
    }
}
