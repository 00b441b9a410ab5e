//! The routines that work on registers, generic over the lane type and the number of lanes `N`.
//!
//! Where a routine has a `SCALAR` parameter, it says that the last source is one element.

use std::marker::PhantomData;

use arrayvec::ArrayVec;
use bytemuck::Pod;

use super::host::sign_bits;
use super::micro::{Action, Micro};
use super::operations::{Integer, Lane, Operation, Relation};
use super::regroup::Footprint;
use super::{General, Routine, Step};
use crate::eu::channels::{low_bits, set_bits};
use crate::eu::float::Format;
use crate::eu::registers::Registers;
use crate::eu::{Gate, Group, Thread};
use crate::fault::Trap;

/// [`std::array::from_fn`], but sure to be compiled for the caller's instruction set.
#[inline(always)]
pub(super) fn lanes<T: Pod, const N: usize>(lane: impl Fn(usize) -> T) -> [T; N] {
    let mut lanes = [T::zeroed(); N];
    for (index, slot) in lanes.iter_mut().enumerate() {
        *slot = lane(index);
    }
    lanes
}

/// For each mask of eight lanes, a byte of ones or zeros a lane.
///
/// If the optimiser can see that these come from single bits, it turns a blend into a masked store,
/// which on some hosts takes several times as long and cannot forward to the next load.
static SPREAD_MASKS: [[i8; 8]; 256] = {
    let mut masks = [[0; 8]; 256];
    let mut index = 0;
    while index < 256 * 8 {
        let (mask, lane) = (index / 8, index % 8);
        masks[mask][lane] = -((mask >> lane & 1) as i8);
        index += 1;
    }
    masks
};

/// `chosen` in the lanes of `mask`, and `other` in the rest.
#[inline(always)]
pub(super) fn blend<T: Lane, const N: usize>(mask: u32, chosen: [T; N], other: [T; N]) -> [T; N] {
    let masks = mask.to_le_bytes().map(|byte| &SPREAD_MASKS[usize::from(byte)]);
    lanes(|lane| T::mix(masks[lane / 8][lane % 8], chosen[lane], other[lane]))
}

/// Writes the lanes of `mask`.
#[inline(always)]
pub(super) fn store<T: Lane, const N: usize>(
    registers: &mut Registers,
    address: u32,
    mask: u32,
    values: [T; N],
) {
    if !mask & low_bits(N as u32) == 0 {
        registers.write(address, values);
    } else {
        let old = registers.read(address);
        registers.write(address, blend(mask, values, old));
    }
}

/// Writes the lanes of a step's destination that run.
#[inline(always)]
pub(super) fn deliver<T: Lane, const N: usize>(
    step: &Step,
    thread: &mut Thread,
    mut values: [T; N],
) {
    if !step.is_whole(thread) {
        values = blend(step.enabled(thread), values, thread.registers.read(step.destination));
    }
    thread.registers.write(step.destination, values);
}

#[inline(always)]
pub(super) fn load<T: Pod, const N: usize>(
    registers: &Registers,
    address: u32,
    scalar: bool,
) -> [T; N] {
    if scalar { [registers.read(address); N] } else { registers.read(address) }
}

/// Whether the host's arithmetic would not give what cr0 asks for.
#[inline(always)]
fn mode_differs(formats: &[Format], thread: &Thread) -> bool {
    formats.iter().any(|&format| !thread.mode().matches_host(format))
}

/// That of a routine which writes a `T`.
const fn footprint<T>(sources: [usize; 3]) -> Option<Footprint> {
    Some(Footprint { sources, destination: size_of::<T>(), updates_last_source: false })
}

/// Applies an operation to each lane.
pub(super) struct Map<O, const N: usize, const SCALAR: bool>(PhantomData<O>);

impl<O: Operation, const N: usize, const SCALAR: bool> Routine for Map<O, N, SCALAR> {
    const MICRO: Option<Micro> = Action::Map {
        function: O::FUNCTION,
        arity: O::ARITY,
        input: O::Input::ELEMENT,
        output: O::Output::ELEMENT,
    }
    .on(N, SCALAR);
    const FOOTPRINT: Option<Footprint> = {
        let (mut sources, mut index) = ([0; 3], 0);
        while index < O::ARITY {
            sources[index] =
                size_of::<O::Input>() * if SCALAR && index + 1 == O::ARITY { 1 } else { N };
            index += 1;
        }
        // A step on floats may hand its whole instruction to the general path.
        if O::FORMATS.is_empty() { footprint::<[O::Output; N]>(sources) } else { None }
    };

    #[inline(always)]
    fn run(step: &Step, thread: &mut Thread, group: &mut Group) -> Result<(), Trap> {
        if mode_differs(O::FORMATS, thread) {
            return map_in_other_mode::<O>(step, thread, group, SCALAR);
        }
        let mut sources = [[bytemuck::Zeroable::zeroed(); N]; 3];
        for (index, source) in sources.iter_mut().enumerate().take(O::ARITY) {
            *source = load(&thread.registers, step.sources[index], SCALAR && index + 1 == O::ARITY);
        }
        let [a, b, c] = sources;
        let results: [_; N] = lanes(|lane| O::apply([a[lane], b[lane], c[lane]]));
        deliver(step, thread, results);
        Ok(())
    }
}

/// [`Map`], a lane at a time. If it must hand over its instruction, it shuts [`Gate::Predicated`] to the
/// steps that would have finished the job.
#[inline(never)]
fn map_in_other_mode<O: Operation>(
    step: &Step,
    thread: &mut Thread,
    group: &mut Group,
    is_last_scalar: bool,
) -> Result<(), Trap> {
    if step.is_vetted {
        return Ok(());
    }
    let registers = &thread.registers;
    let result = |lane: u32| {
        O::toward_zero(std::array::from_fn(|index| {
            let is_scalar = index >= O::ARITY || is_last_scalar && index + 1 == O::ARITY;
            registers.read(
                step.sources[index]
                    + if is_scalar { 0 } else { lane * size_of::<O::Input>() as u32 },
            )
        }))
    };
    let (enabled, mode) = (step.enabled(thread), thread.mode());
    let truncates = O::FORMATS.iter().all(|&format| mode.only_truncates(format));
    let results: Option<ArrayVec<_, 32>> =
        truncates.then(|| set_bits(enabled).map(result).collect()).flatten();
    let Some(results) = results else {
        thread.gates[Gate::Predicated as usize] = 0;
        return General::run(step, thread, group);
    };
    for (lane, result) in set_bits(enabled).zip(results) {
        thread.registers.write(step.destination + lane * size_of::<O::Output>() as u32, result);
    }
    Ok(())
}

/// Writes a relation between two sources to a flag, or its opposite if the step is `special`. With one
/// lane, its answer goes to every lane.
pub(super) struct Compare<R, const N: usize, const SCALAR: bool>(PhantomData<R>);

impl<R: Relation, const N: usize, const SCALAR: bool> Routine for Compare<R, N, SCALAR> {
    const MICRO: Option<Micro> =
        Action::Compare { order: R::ORDER, input: R::Input::ELEMENT }.on(N, SCALAR);

    #[inline(always)]
    fn run(step: &Step, thread: &mut Thread, group: &mut Group) -> Result<(), Trap> {
        if mode_differs(R::FORMATS, thread) {
            return if step.is_vetted { Ok(()) } else { General::run(step, thread, group) };
        }
        let a: [_; N] = load(&thread.registers, step.sources[0], false);
        let b: [_; N] = load(&thread.registers, step.sources[1], SCALAR);
        let results: [i32; N] = lanes(|lane| -i32::from(R::holds(a[lane], b[lane])));
        let mut holding = if N == 1 { results[0] as u32 } else { 0 };
        for (index, &four) in results.as_chunks().0.iter().enumerate() {
            holding |= sign_bits(four) << (4 * index);
        }
        let values = if step.special { !holding } else { holding };
        let enabled = step.enabled(thread);
        step.flag.write(
            &mut thread.registers,
            enabled << step.first_channel,
            values << step.first_channel,
        );
        Ok(())
    }
}

/// Takes the first source where the predicate passes, and the second elsewhere.
pub(super) struct Select<T, const N: usize, const SCALAR: bool>(PhantomData<T>);

impl<T: Lane, const N: usize, const SCALAR: bool> Routine for Select<T, N, SCALAR> {
    const MICRO: Option<Micro> = Action::Select { bytes: T::ELEMENT.bytes }.on(N, SCALAR);

    #[inline(always)]
    fn run(step: &Step, thread: &mut Thread, _: &mut Group) -> Result<(), Trap> {
        let registers = &thread.registers;
        let passing = step.predication.passing(registers) >> step.first_channel;
        let first: [T; N] = load(registers, step.sources[0], false);
        let second = load(registers, step.sources[1], SCALAR);
        deliver(step, thread, blend(passing, first, second));
        Ok(())
    }
}

/// Extends a field of each cell `C` to a lane `T`. The second source is the field's mask, and the
/// third its sign bit, if it has one.
pub(super) struct Unpack<C, T, const N: usize>(PhantomData<(C, T)>);

impl<C: Integer, T: Integer, const N: usize> Routine for Unpack<C, T, N> {
    const MICRO: Option<Micro> =
        Action::Unpack { cell: C::ELEMENT.bytes, lane: T::ELEMENT.bytes }.on(N, false);
    const FOOTPRINT: Option<Footprint> = footprint::<[T; N]>([size_of::<[C; N]>(), 0, 0]);

    #[inline(always)]
    fn run(step: &Step, thread: &mut Thread, _: &mut Group) -> Result<(), Trap> {
        let (mask, sign) = (T::cut(step.sources[1].into()), T::cut(step.sources[2].into()));
        let cells: [C; N] = thread.registers.read(step.sources[0]);
        let values: [T; N] = lanes(|lane| {
            let bits = T::cut((cells[lane] >> step.inset).widen()) & mask;
            (bits ^ sign).wrapping_sub(sign)
        });
        deliver(step, thread, values);
        Ok(())
    }
}

/// Cuts each lane `T` to a field of a cell `C`, and keeps the rest of the cell. The second source is
/// the field's mask.
pub(super) struct Pack<C, T, const N: usize>(PhantomData<(C, T)>);

impl<C: Integer, T: Integer, const N: usize> Routine for Pack<C, T, N> {
    const MICRO: Option<Micro> =
        Action::Pack { cell: C::ELEMENT.bytes, lane: T::ELEMENT.bytes }.on(N, false);
    const FOOTPRINT: Option<Footprint> = footprint::<[C; N]>([size_of::<[T; N]>(), 0, 0]);

    #[inline(always)]
    fn run(step: &Step, thread: &mut Thread, _: &mut Group) -> Result<(), Trap> {
        let mask = C::cut(step.sources[1].into()) << step.inset;
        let values: [T; N] = thread.registers.read(step.sources[0]);
        let old: [C; N] = thread.registers.read(step.destination);
        let cells: [C; N] =
            lanes(|lane| old[lane] & !mask | C::cut(values[lane].widen()) << step.inset & mask);
        deliver(step, thread, cells);
        Ok(())
    }
}

/// `mach` of dwords of types `A` and `B`, or `macl` unless it gives the `HIGH` half. The third source
/// is the accumulator.
pub(super) struct FinishProduct<A, B, const N: usize, const HIGH: bool>(PhantomData<(A, B)>);

impl<A: Integer, B: Integer, const N: usize, const HIGH: bool> Routine
    for FinishProduct<A, B, N, HIGH>
{
    const MICRO: Option<Micro> =
        Action::FinishProduct { are_signed: [A::IS_SIGNED, B::IS_SIGNED], is_high: HIGH }
            .on(N, false);
    const FOOTPRINT: Option<Footprint> = Some(Footprint {
        sources: [4 * N, 4 * N, 8 * N],
        destination: 4 * N,
        updates_last_source: HIGH,
    });

    #[inline(always)]
    fn run(step: &Step, thread: &mut Thread, _: &mut Group) -> Result<(), Trap> {
        let enabled = step.enabled(thread);
        let registers = &mut thread.registers;
        let [a, b, accumulator] = step.sources;
        let (a, b): ([A; N], [B; N]) = (registers.read(a), registers.read(b));
        let partial: [u64; N] = registers.read(accumulator);
        let products: [u64; N] = lanes(|lane| {
            let high_word = b[lane] & B::cut(!0xFFFF);
            partial[lane].wrapping_add(a[lane].widen().wrapping_mul(high_word.widen()))
        });
        if HIGH {
            store(registers, accumulator, enabled, products);
        }
        let halves: [u32; N] = lanes(|lane| (products[lane] >> if HIGH { 32 } else { 0 }) as u32);
        store(registers, step.destination, enabled, halves);
        Ok(())
    }
}

/// `bfn`. Its table is in `elements`.
pub(super) struct BooleanFunction<T, const N: usize, const SCALAR: bool>(PhantomData<T>);

impl<T: Integer, const N: usize, const SCALAR: bool> Routine for BooleanFunction<T, N, SCALAR> {
    const MICRO: Option<Micro> =
        if size_of::<T>() == 4 { Action::BooleanFunction.on(N, SCALAR) } else { None };
    const FOOTPRINT: Option<Footprint> = {
        let bytes = size_of::<[T; N]>();
        footprint::<[T; N]>([bytes, bytes, if SCALAR { size_of::<T>() } else { bytes }])
    };

    #[inline(always)]
    fn run(step: &Step, thread: &mut Thread, _: &mut Group) -> Result<(), Trap> {
        let source = |index: usize| {
            load::<T, N>(&thread.registers, step.sources[index], SCALAR && index == 2)
        };
        let (a, b, c) = (source(0), source(1), source(2));
        let rows: [T; 8] = lanes(|row| T::cut(u64::from(step.elements >> row & 1).wrapping_neg()));
        let pick = |by: T, zero: T, one: T| zero ^ (zero ^ one) & by;
        let results: [T; N] = lanes(|lane| {
            let by_a = |pair: usize| pick(a[lane], rows[2 * pair], rows[2 * pair + 1]);
            pick(c[lane], pick(b[lane], by_a(0), by_a(1)), pick(b[lane], by_a(2), by_a(3)))
        });
        deliver(step, thread, results);
        Ok(())
    }
}

/// Sets [`Gate::Predicated`] for the steps that follow.
pub(super) struct Predicate;

impl Routine for Predicate {
    const MICRO: Option<Micro> = Action::Predicate.on(1, false);

    #[inline(always)]
    fn run(step: &Step, thread: &mut Thread, _: &mut Group) -> Result<(), Trap> {
        let passing = step.predication.passing(&thread.registers);
        thread.gates[Gate::Predicated as usize] = thread.gates[step.gate as usize] & passing;
        Ok(())
    }
}

/// Opens [`Gate::Predicated`] to the lanes that run, if the bits of cr0 in the first source are those of
/// the second. Otherwise it shuts the gate, and hands its instruction to the general path.
pub(super) struct Vet;

impl Routine for Vet {
    const MICRO: Option<Micro> = Action::Vet.on(1, false);

    #[inline(always)]
    fn run(step: &Step, thread: &mut Thread, group: &mut Group) -> Result<(), Trap> {
        if thread.mode().0 & step.sources[0] == step.sources[1] {
            return Predicate::run(step, thread, group);
        }
        thread.gates[Gate::Predicated as usize] = 0;
        General::run(step, thread, group)
    }
}
