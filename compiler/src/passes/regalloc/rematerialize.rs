//! The registers that are cheaper to compute again than to keep in scratch memory.
//!
//! Such a one has a single write, by an integer instruction with no flag. Its sources hold the same
//! wherever it is live, and are live there anyway: they are immediates, the payload, or registers that
//! are written once, outside every loop.

use std::cell::OnceCell;

use cranelift_entity::SecondaryMap;
use gen_isa::Opcode;

use crate::bugs::plant;
use crate::machine::{
    Function, Inst, Intervals, Machine, Operand, Operation, Position, Role, VReg,
};

pub(super) struct Recipes<'a> {
    machine: &'a Machine,
    intervals: &'a Intervals,
    is_enabled: bool,
    /// How often each register is written, and where last. Most kernels never need them.
    writes: OnceCell<SecondaryMap<VReg, (u32, Position)>>,
}

impl<'a> Recipes<'a> {
    pub fn new(machine: &'a Machine, intervals: &'a Intervals, is_enabled: bool) -> Self {
        Self { machine, intervals, is_enabled, writes: OnceCell::new() }
    }

    /// The instruction that can give a register its value again.
    pub fn of(&self, register: VReg) -> Option<&'a Inst> {
        let Self { machine, intervals, .. } = *self;
        let writes = self.writes.get_or_init(|| self.count_writes());
        let (1, position) = writes[register] else { return None };
        let inst = &machine.code[position as usize];
        let Operation::Compute { function: Function::Alu(opcode), destination, sources } =
            &inst.operation
        else {
            return None;
        };
        let end = |register| intervals.registers[register].map(|interval| interval.end);
        let stays = |source: &Operand| {
            let Some(slice) = source.slice() else { return source.is_immediate() };
            let (count, position) = writes[slice.register];
            let is_settled = count == 0 || count == 1 && intervals.depth_at(position) == 0;
            plant!(RepeatedFromChangedSource => let is_settled = true);
            is_settled && end(slice.register) >= end(register)
        };
        let is_integer =
            sources.iter().chain([destination]).all(|operand| !operand.ty().is_float());
        let is_plain = is_integer && inst.flag.is_none() && *opcode != Opcode::Mach;
        (self.is_enabled && is_plain && sources.iter().all(stays)).then_some(inst)
    }

    fn count_writes(&self) -> SecondaryMap<VReg, (u32, Position)> {
        let mut writes =
            SecondaryMap::<_, (u32, Position)>::with_capacity(self.machine.registers.len());
        for (position, inst) in (0..).zip(&self.machine.code) {
            inst.each_slice(|slice, _, role| {
                if role == Role::Write {
                    writes[slice.register] = (writes[slice.register].0 + 1, position);
                }
            });
        }
        writes
    }
}
