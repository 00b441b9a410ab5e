//! Rewrites the code so that spilled registers live in scratch memory.
//!
//! Each instruction gets temporaries for the GRFs of them that it touches. A fill is always NoMask.
//! A spill must leave alone whatever its instruction did not write, which it does in one of three ways:
//! - there is nothing to keep, since the register's life starts here or a scalar is replaced whole;
//! - the message's dwords are the instruction's lanes, so it can run under the same mask;
//! - otherwise the temporary is filled first and written back whole.
//!
//! A temporary is *forwarded* to the next instruction if that needs the same GRFs, and saves it a fill.
//! A register with a [recipe](Recipes) gets no slot: its one write goes before each use instead.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::ops::Range;

use cranelift_entity::{EntitySet, SecondaryMap};
use gen_isa::{Access, Channels, Isa, MemoryOp, Surface, Type};

use super::proof::Repeats;
use super::rematerialize::Recipes;
use crate::Error;
use crate::bugs::plant;
use crate::machine::{
    Binding, Inst, Interval, Intervals, Machine, Operation, Part, Position, Register, Role,
    SPILL_BASE, Slice, VReg, runs,
};

/// The bytes of scratch memory that a block message's offset can reach.
const REACH: u32 = 2 * SPILL_BASE;
/// The most GRFs that one message moves.
const MESSAGE_GRFS: u32 = 4;

/// Some GRFs of a spilled register, and what one instruction needs done with them.
struct Window {
    register: VReg,
    grfs: Range<u32>,
    temporary: VReg,
    /// What the temporary holds already.
    content: Option<Mask>,
    needs_fill: bool,
    spill: Option<Mask>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mask {
    None,
    Lanes(Channels),
}

struct Rewriter<'a> {
    original: &'a Machine,
    intervals: &'a Intervals,
    machine: Machine,
    /// Each spilled register's recipe, or its slot.
    recipes: SecondaryMap<VReg, Option<&'a Inst>>,
    slots: SecondaryMap<VReg, Option<u32>>,
    repeats: Repeats,
    /// Those of the latest instruction.
    windows: Vec<Window>,
}

pub(super) fn rewrite(
    original: &Machine,
    intervals: &Intervals,
    spilled: &EntitySet<VReg>,
    recipes: &Recipes,
) -> Result<(Machine, Repeats), Error> {
    let mut machine = original.clone();
    let mut usable = SecondaryMap::new();
    for register in spilled.iter() {
        usable[register] = recipes.of(register).filter(|recipe| {
            let mut has_sources = true;
            recipe.each_slice(|it, _, role| {
                has_sources &= role == Role::Write || !spilled.contains(it.register)
            });
            has_sources
        });
    }
    let slots =
        assign_slots(&mut machine, intervals, spilled.iter().filter(|&it| usable[it].is_none()))?;
    let (repeats, windows) = Default::default();
    let mut rewriter =
        Rewriter { original, intervals, machine, recipes: usable, slots, repeats, windows };
    if !spilled.is_empty() {
        for (position, inst) in (0..).zip(std::mem::take(&mut rewriter.machine.code)) {
            rewriter.push(position, inst);
        }
    }
    Ok((rewriter.machine, rewriter.repeats))
}

impl Rewriter<'_> {
    fn push(&mut self, position: Position, mut inst: Inst) {
        let mut is_dropped =
            matches!(inst.operation, Operation::Carried(it) if self.slots[it.register].is_some());
        inst.each_slice(|slice, _, role| {
            if role == Role::Write && self.recipes[slice.register].is_some() {
                is_dropped = true;
                self.repeats.dropped.insert(slice.register);
            }
        });
        if is_dropped {
            return;
        }
        self.repeat_sources(&mut inst);

        let (original, mut earlier) = (inst.clone(), std::mem::take(&mut self.windows));
        inst.each_operand_mut(|operand, lanes, role| {
            if let Some(slice) = operand.slice_mut().filter(|it| self.slots[it.register].is_some())
            {
                self.redirect(&original, position, (slice, lanes, role), &mut earlier);
            }
        });
        let mut windows = std::mem::take(&mut self.windows);
        for window in windows.iter().filter(|window| window.needs_fill) {
            self.transfer(&original, window, Access::Read, Mask::None);
        }
        self.machine.code.push(inst);
        let mut written = None;
        for window in &mut windows {
            let is_whole = window.needs_fill || window.content == Some(Mask::None);
            window.content =
                if is_whole { Some(Mask::None) } else { window.spill.or(window.content) };
            window.spill.inspect(|&mask| self.transfer(&original, window, Access::Write, mask));
            written = window.spill.map(|_| window.register).or(written);
        }
        // Any other copy of what has been written is stale.
        windows.retain(|window| window.spill.is_some() || written != Some(window.register));
        self.windows = windows;
    }

    /// Computes again the sources that have a recipe.
    fn repeat_sources(&mut self, inst: &mut Inst) {
        let (location, mut made) = (inst.location, Vec::new());
        inst.each_operand_mut(|operand, _, _| {
            let Some(slice) = operand.slice_mut() else { return };
            let Some(recipe) = self.recipes[slice.register] else { return };
            let known =
                made.iter().copied().find(|&it| self.repeats.of[it] == Some(slice.register));
            slice.register = known.unwrap_or_else(|| {
                let temporary = self.machine.new_register(
                    self.original.registers[slice.register].bytes,
                    Binding::Momentary,
                );
                let mut repeat = Inst { location, ..recipe.clone().inserted() };
                repeat.each_operand_mut(|operand, _, role| {
                    operand
                        .slice_mut()
                        .filter(|_| role == Role::Write)
                        .into_iter()
                        .for_each(|it| it.register = temporary);
                });
                self.machine.code.push(repeat);
                self.repeats.of[temporary] = Some(slice.register);
                made.push(temporary);
                temporary
            });
        });
    }

    /// Makes an operand name its window's temporary.
    fn redirect(
        &mut self,
        inst: &Inst,
        position: Position,
        operand: (&mut Slice, u8, Role),
        earlier: &mut Vec<Window>,
    ) {
        let ((slice, lanes, role), isa) = (operand, self.machine.info.isa);
        let bytes = slice.extent(lanes);
        let (register, grfs) =
            (slice.register, bytes.start / isa.grf_bytes()..bytes.end.div_ceil(isa.grf_bytes()));
        let is_it = |window: &Window| window.register == register && window.grfs == grfs;
        let index = self.windows.iter().position(is_it).unwrap_or_else(|| {
            let (temporary, content) =
                match earlier.iter().position(is_it).map(|it| earlier.swap_remove(it)) {
                    Some(forwarded) => (forwarded.temporary, forwarded.content),
                    None => (
                        self.machine
                            .new_register(grfs.len() as u32 * isa.grf_bytes(), Binding::Momentary),
                        None,
                    ),
                };
            self.windows.push(Window {
                register,
                grfs: grfs.clone(),
                temporary,
                content,
                needs_fill: false,
                spill: None,
            });
            self.windows.len() - 1
        });

        let window = &mut self.windows[index];
        let is_whole = window.content == Some(Mask::None);
        if role == Role::Read {
            let is_in_step = !inst.no_mask
                && lanes == inst.channels.size
                && !matches!(inst.operation, Operation::Gather { .. });
            window.needs_fill |=
                !(is_whole || is_in_step && window.content == Some(Mask::Lanes(inst.channels)));
        } else {
            let is_first =
                self.intervals.registers[register].is_some_and(|it| it.start == position);
            let mask = write_back(isa, inst, *slice, self.original.registers[register], is_first);
            window.needs_fill |= mask.is_none() && !is_whole;
            window.spill = mask.or(Some(Mask::None));
        }
        slice.register = window.temporary;
        slice.offset -= (grfs.start * isa.grf_bytes()) as u16;
        plant!(SpillDropsSubregister if role == Role::Write => slice.offset = 0);
    }

    /// Appends the messages that fill or spill a window.
    fn transfer(&mut self, served: &Inst, window: &Window, access: Access, mask: Mask) {
        let (isa, slot) = (self.machine.info.isa, self.slots[window.register].unwrap_or(0));
        for run in runs(0..window.grfs.len() as u32, MESSAGE_GRFS) {
            let grfs = run.len() as u32;
            let [start, offset, bytes] = [run.start, slot + window.grfs.start + run.start, grfs]
                .map(|grfs| grfs * isa.grf_bytes());
            let (op, lanes, header) = if isa.has_message_offsets() {
                let op = MemoryOp::transposed(access, Surface::Scratch(0), bytes / 4);
                let offset = offset.cast_signed() - SPILL_BASE.cast_signed();
                (
                    MemoryOp { offset, ..op },
                    1,
                    Part { operand: Slice::SPILL_BASE.into(), lanes: 1, grfs: 1 },
                )
            } else {
                let header = Part {
                    operand: Slice::new(VReg::HEADER, 1, Type::Ud).into(),
                    lanes: 8,
                    grfs: 1,
                };
                (
                    MemoryOp::spill(access, offset, bytes, mask != Mask::None),
                    if grfs == 1 { 8 } else { 16 },
                    header,
                )
            };
            let registers =
                Slice { offset: start as u16, ..Slice::new(window.temporary, 1, Type::Ud) };
            let content = vec![Part { operand: registers.into(), lanes: (bytes / 4) as u8, grfs }];
            let (data, response) =
                if access == Access::Read { (Vec::new(), content) } else { (content, Vec::new()) };
            let mut send = Inst::send(op.into(), lanes, [vec![header], data], response).inserted();
            (send.location, send.no_mask) = (served.location, mask == Mask::None);
            if let Mask::Lanes(channels) = mask {
                send.channels.offset = channels.offset / 16 * 16;
            }
            self.machine.code.push(send);
        }
    }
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
    // The load/store cache moves a block whatever the mask.
    let masked =
        Some(Mask::Lanes(inst.channels)).filter(|_| !inst.no_mask && !isa.has_message_offsets());
    plant!(SpillMaskMismatch
        if matches!(inst.operation, Operation::Send(_)) || inst.channels.offset > 0 => return masked);
    let is_dword_per_lane = slice.stride == 1
        && slice.ty.bytes() == 4
        && u32::from(slice.offset).is_multiple_of(isa.grf_bytes());
    masked.filter(|_| is_dword_per_lane && inst.channels.offset.is_multiple_of(16))
}

/// Gives each spilled register a place after the private arrays, counted in GRFs. Registers share a
/// slot only if their whole intervals are disjoint.
fn assign_slots(
    machine: &mut Machine,
    intervals: &Intervals,
    spilled: impl Iterator<Item = VReg>,
) -> Result<SecondaryMap<VReg, Option<u32>>, Error> {
    let mut order: Vec<_> =
        spilled.filter_map(|register| Some((intervals.registers[register]?, register))).collect();
    order.sort_by_key(|(interval, _)| interval.start);

    let (isa, mut slots) = (machine.info.isa, SecondaryMap::new());
    let mut top = machine.info.scratch_bytes.div_ceil(isa.grf_bytes());
    // For each size, the slots by the position at which they come free.
    let mut pools = BTreeMap::<u32, BinaryHeap<(Reverse<Position>, u32)>>::new();
    for &(interval, register) in &order {
        let grfs = machine.registers[register].grfs(isa);
        let pool = pools.entry(grfs).or_default();
        let Interval { start, end } = interval;
        plant!(SpillSlotSharedWhileLive => let start = end);
        plant!(SpillKeyTruncated => let end = end & 0xFF);
        let is_reusable = pool.peek().is_some_and(|&(Reverse(freed), _)| freed < start);
        let reused = is_reusable.then(|| pool.pop()).flatten();
        top += if is_reusable { 0 } else { grfs };
        let slot = reused.map_or(top - grfs, |(_, slot)| slot);
        slots[register] = Some(slot);
        pool.push((Reverse(end), slot));
    }
    if top * isa.grf_bytes() > REACH && !order.is_empty() {
        return Err(Error::TooMuchMemory {
            what: "private and spill",
            bytes: (top * isa.grf_bytes()).into(),
            limit: REACH,
        });
    }
    machine.info.scratch_bytes = top * isa.grf_bytes();
    Ok(slots)
}
