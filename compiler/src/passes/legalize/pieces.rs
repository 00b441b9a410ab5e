//! Cuts each register at every boundary between GRFs that no access crosses.
//!
//! The halves of a wide value then live, spill and join a message's vector apart from each other.

use cranelift_entity::SecondaryMap;

use crate::machine::{Binding, Inst, Machine, Operation, Register, Slice, VReg};

pub(super) fn cut_registers(machine: &mut Machine) {
    let grf_bytes = machine.grf_bytes();
    // Bit `n` says that an access goes on from the register's GRF `n - 1` into GRF `n`.
    let mut crossed = SecondaryMap::<VReg, u32>::with_capacity(machine.registers.len());
    for inst in &machine.code {
        inst.each_slice(|slice, lanes, _| {
            let bytes = slice.extent(lanes);
            let [first, last] = [bytes.start, bytes.end - 1].map(|byte| byte / grf_bytes);
            crossed[slice.register] |= (2 << last) - (2 << first);
        });
    }

    // For each register that is cut, its later pieces with the bytes at which they start.
    let mut pieces = SecondaryMap::<VReg, Vec<(u16, VReg)>>::new();
    for register in machine.registers.keys() {
        let data @ Register { mut bytes, binding: Binding::Free } = machine.registers[register]
        else {
            continue;
        };
        let cuts = (1..data.grfs(machine.info.isa)).filter(|grf| crossed[register] >> grf & 1 == 0);
        for start in cuts.rev().map(|grf| grf * grf_bytes) {
            pieces[register]
                .push((start as u16, machine.new_register(bytes - start, Binding::Free)));
            bytes = start;
        }
        machine.registers[register].bytes = bytes;
    }
    if pieces.is_empty() {
        return;
    }

    for mut inst in std::mem::take(&mut machine.code) {
        if let Operation::Carried(slice) = inst.operation {
            let carried = |&(_, register): &(_, VReg)| Inst {
                operation: Operation::Carried(Slice { register, ..slice }),
                ..inst
            };
            machine.code.extend(pieces[slice.register].iter().map(carried));
        }
        inst.each_operand_mut(|operand, _, _| {
            if let Some(slice) = operand.slice_mut()
                && let Some(&(start, piece)) =
                    pieces[slice.register].iter().find(|piece| piece.0 <= slice.offset)
            {
                (slice.register, slice.offset) = (piece, slice.offset - start);
            }
        });
        machine.code.push(inst);
    }
}
