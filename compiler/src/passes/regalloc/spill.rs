//! Rewrites the code so that spilled registers live in scratch memory.
//!
//! Each instruction gets temporaries for the GRFs of them that it touches. A fill is always NoMask.
//! A spill must leave alone whatever its instruction did not write, which it does in one of three ways:
//! - there is nothing to keep, since the register's life starts here or a scalar is replaced whole;
//! - the message's dwords are the instruction's lanes, so it can run under the same mask;
//! - otherwise the temporary is filled first and written back whole.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use cranelift_entity::{EntitySet, SecondaryMap};
use gen_isa::{Access, Channels, Isa, MemoryOp, Type};

use crate::Error;
use crate::bugs::plant;
use crate::machine::{
    Binding, Inst, Interval, Intervals, Machine, Operation, Part, Position, Register, Role, Slice,
    VReg,
};

/// The GRFs of scratch memory that a block message's offset can reach.
const REACH: u32 = 1 << 12;

/// Some GRFs of a spilled register, and what one instruction needs done with them.
struct Window {
    register: VReg,
    grfs: Range<u32>,
    temporary: VReg,
    needs_fill: bool,
    spill: Option<Mask>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mask {
    None,
    Lanes,
}

pub(super) fn rewrite(
    original: &Machine,
    intervals: &Intervals,
    spilled: &EntitySet<VReg>,
) -> Result<Machine, Error> {
    let Machine { info, registers, flags, code, data, locations } = original;
    let mut machine = Machine {
        info: info.clone(),
        registers: registers.clone(),
        flags: flags.clone(),
        code: Vec::new(),
        data: data.clone(),
        locations: locations.clone(),
    };
    let isa = info.isa;
    let slots = assign_slots(&mut machine, intervals, spilled)?;
    if spilled.is_empty() {
        return Ok(Machine { code: code.clone(), ..machine });
    }
    machine.code.reserve(code.len() + 4 * spilled.iter().count());

    let mut windows = Vec::new();
    for (position, inst) in (0..).zip(code) {
        if matches!(inst.operation, Operation::Carried(slice) if spilled.contains(slice.register)) {
            continue;
        }
        let mut rewritten = inst.clone();
        rewritten.each_operand_mut(|operand, role| {
            if let Some(slice) =
                operand.slice_mut().filter(|slice| spilled.contains(slice.register))
            {
                let window = window_for(&mut windows, &mut machine, *slice, inst.channels.size);
                let is_first =
                    intervals.registers[slice.register].is_some_and(|i| i.start == position);
                match (role, write_back(isa, inst, *slice, registers[slice.register], is_first)) {
                    (Role::Read, _) => window.needs_fill = true,
                    (Role::Write, None) => {
                        (window.needs_fill, window.spill) = (true, Some(Mask::None))
                    }
                    (Role::Write, mask) => window.spill = mask,
                }
                slice.register = window.temporary;
                slice.offset -= (window.grfs.start * isa.grf_bytes()) as u16;
                plant!(SpillDropsSubregister if role == Role::Write => slice.offset = 0);
            }
        });
        let message = |window: &Window, access, mask| Inst {
            location: inst.location,
            ..scratch(isa, window, slots[window.register], access, mask)
        };
        let fills =
            windows.iter().filter(|w| w.needs_fill).map(|w| message(w, Access::Read, Mask::None));
        let spills = windows.iter().filter_map(|w| Some(message(w, Access::Write, w.spill?)));
        machine.code.extend(fills.chain([rewritten]).chain(spills));
        windows.clear();
    }
    Ok(machine)
}

fn window_for<'w>(
    windows: &'w mut Vec<Window>,
    machine: &mut Machine,
    slice: Slice,
    lanes: u8,
) -> &'w mut Window {
    let (bytes, grf_bytes) = (slice.extent(lanes), machine.grf_bytes());
    let grfs = bytes.start / grf_bytes..bytes.end.div_ceil(grf_bytes);
    let known =
        windows.iter().position(|window| window.register == slice.register && window.grfs == grfs);
    let index = known.unwrap_or_else(|| {
        let temporary = machine.new_register(grfs.len() as u32 * grf_bytes, Binding::Momentary);
        windows.push(Window {
            register: slice.register,
            grfs,
            temporary,
            needs_fill: false,
            spill: None,
        });
        windows.len() - 1
    });
    &mut windows[index]
}

/// How a write can be spilled without a fill, if it can.
fn write_back(
    isa: Isa,
    inst: &Inst,
    slice: Slice,
    register: Register,
    is_first: bool,
) -> Option<Mask> {
    plant!(PartialWriteSpilledWhole if slice.stride > 1 => return Some(Mask::None));
    if is_first {
        return Some(Mask::None);
    }
    if inst.is_partial() {
        return None;
    }
    if register.is_scalar() {
        return (slice.extent(1) == (0..register.bytes)).then_some(Mask::None);
    }
    plant!(SpillMaskMismatch
        if matches!(inst.operation, Operation::Send(_)) || inst.channels.offset > 0
        => return (!inst.no_mask).then_some(Mask::Lanes));
    let is_dword_per_lane = slice.stride == 1
        && slice.ty.bytes() == 4
        && u32::from(slice.offset).is_multiple_of(isa.grf_bytes());
    (is_dword_per_lane && inst.channels.offset == 0 && !inst.no_mask).then_some(Mask::Lanes)
}

fn scratch(isa: Isa, window: &Window, slot: u32, access: Access, mask: Mask) -> Inst {
    let grfs = window.grfs.len() as u32;
    let [offset, bytes] = [slot + window.grfs.start, grfs].map(|grfs| grfs * isa.grf_bytes());
    let message = MemoryOp::spill(access, offset, bytes, mask == Mask::Lanes).into();
    let whole =
        |register, grfs| vec![Part { operand: Slice::new(register, 1, Type::Ud).into(), grfs }];
    let (header, content) = (whole(VReg::HEADER, 1), whole(window.temporary, grfs));
    let (data, response) =
        if access == Access::Read { (Vec::new(), content) } else { (content, Vec::new()) };
    let send = Inst::send(message, 8, [header, data], response).inserted();
    Inst {
        channels: Channels::first(if grfs == 1 { 8 } else { 16 }),
        no_mask: mask == Mask::None,
        ..send
    }
}

/// Gives each spilled register a place after the private arrays, counted in GRFs. Registers share a
/// slot only if their whole intervals are disjoint.
fn assign_slots(
    machine: &mut Machine,
    intervals: &Intervals,
    spilled: &EntitySet<VReg>,
) -> Result<SecondaryMap<VReg, u32>, Error> {
    let mut order: Vec<_> = spilled
        .iter()
        .filter_map(|register| Some((intervals.registers[register]?, register)))
        .collect();
    order.sort_by_key(|(interval, _)| interval.start);

    let (isa, mut slots) = (machine.info.isa, SecondaryMap::new());
    let mut top = machine.info.scratch_bytes.div_ceil(isa.grf_bytes());
    // For each size, the slots by the position at which they come free.
    let mut pools: [BinaryHeap<(Reverse<Position>, u32)>; 5] = Default::default();
    for (interval, register) in order {
        let grfs = machine.registers[register].grfs(isa);
        let pool = &mut pools[grfs as usize];
        let Interval { start, end } = interval;
        plant!(SpillSlotSharedWhileLive => let start = end);
        plant!(SpillKeyTruncated => let end = end & 0xFF);
        let is_reusable = pool.peek().is_some_and(|&(Reverse(freed), _)| freed < start);
        let reused = is_reusable.then(|| pool.pop()).flatten();
        top += if is_reusable { 0 } else { grfs };
        slots[register] = reused.map_or(top - grfs, |(_, slot)| slot);
        pool.push((Reverse(end), slots[register]));
    }
    if top > REACH && !spilled.is_empty() {
        return Err(Error::TooMuchMemory {
            what: "private and spill",
            bytes: (top * isa.grf_bytes()).into(),
            limit: REACH * isa.grf_bytes(),
        });
    }
    machine.info.scratch_bytes = top * isa.grf_bytes();
    Ok(slots)
}
