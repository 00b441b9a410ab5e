//! The work-items that share a thread, and the intrinsics by which they see each other.

use super::intrinsics::stem;
use super::memory::{Memory, Place};
use super::syntax::{Instruction, Op};
use super::types::{Type, mask};
use super::work_item::{WorkItem, elementwise, scalar};
use super::{Leaves, Result, UNDEFINED, arithmetic};

/// Intel's numbers for the operations of reductions and scans.
const REDUCTIONS: [&str; 13] = [
    "add", "mul", "umin", "umax", "smin", "smax", "or", "xor", "and", "fadd", "fmul", "minnum",
    "maxnum",
];

/// Runs them until each has ended or is at a barrier, or they have used up `steps`.
pub(super) fn run(items: &mut [WorkItem], memory: &mut Memory, steps: &mut u64) -> Result<()> {
    loop {
        let ready =
            items.iter_mut().filter(|item| !item.is_at_barrier && item.instruction().is_some());
        let ready: Vec<_> = ready.map(|item| (item.position(), item)).collect();
        let Some(first) = ready.iter().map(|(position, _)| position).min().cloned() else {
            return Ok(());
        };
        let active = ready.into_iter().filter(|(position, _)| *position == first);
        let mut active: Vec<_> = active.map(|(_, item)| item).collect();
        while let Some(instruction) = active[0].instruction() {
            *steps = steps.saturating_sub(active.len() as u64);
            match instruction.op {
                _ if *steps == 0 => return Ok(()),
                Op::Call(name) if stem(name).is_some_and(is_collective) => {
                    exchange(name, instruction, &mut active, memory)?;
                }
                _ => active.iter_mut().try_for_each(|item| item.step(instruction, memory))?,
            }
            if matches!(instruction.op, Op::Branch(_) | Op::Return) || active[0].is_at_barrier {
                break;
            }
        }
    }
}

fn is_collective(stem: &str) -> bool {
    ["Wave", "simdShuffle", "simdBlock"].iter().any(|start| stem.starts_with(start))
}

fn identity(operation: &str, ty: &Type) -> Option<u128> {
    let (bits, float) = (ty.bits(), |value| arithmetic::from_double(value, ty.bits()));
    Some(match operation {
        "add" | "umax" | "or" | "xor" | "fadd" => 0,
        "mul" => 1,
        "umin" | "and" => mask(bits),
        "smin" => mask(bits - 1),
        "smax" => 1 << (bits - 1),
        "fmul" => float(1.0),
        "minnum" => float(f64::INFINITY),
        "maxnum" => float(f64::NEG_INFINITY),
        _ => return None,
    })
}

fn exchange(
    name: &str,
    Instruction { ty, operands, .. }: &Instruction,
    active: &mut [&mut WorkItem],
    memory: &mut Memory,
) -> Result<()> {
    let unknown = || format!("the function `{name}`");
    let lanes = active.iter().map(|item| Ok((u128::from(item.lane), item.values(operands)?)));
    let lanes = lanes.collect::<Result<Vec<_>>>()?;
    let from_lane = |wanted: u128, operand: usize| {
        let found = lanes.iter().find(|(lane, _)| *lane == wanted);
        found.map_or(vec![UNDEFINED & mask(ty.bits()); ty.leaves().len()], |(_, values)| {
            values[operand].clone()
        })
    };
    for (item, (lane, values)) in active.iter_mut().zip(&lanes) {
        let at = |position: usize| scalar(values.get(position).ok_or_else(unknown)?);
        let size = u128::from(item.program.sub_group_size);
        // Of some lanes, those in which any operand at `predicate` holds.
        let reduced = |is_wanted: &dyn Fn(u128) -> bool,
                       predicate: Option<usize>|
         -> Result<Leaves> {
            let operation = REDUCTIONS.get(at(1)? as usize).ok_or_else(unknown)?;
            let start = vec![identity(operation, ty).ok_or_else(unknown)?; values[0].len()];
            let holds =
                |values: &[Leaves]| predicate.and_then(|at| values.get(at)) != Some(&vec![0]);
            let mut terms = lanes.iter().filter(|(lane, values)| is_wanted(*lane) && holds(values));
            let sum = terms.try_fold(start, |sum, (_, values)| {
                elementwise(operation, ty, ty, &[sum, values[0].clone()])
            });
            sum.ok_or_else(unknown)
        };
        let cluster = |position| Ok::<_, String>(at(position)?.max(1));
        // Element `i` of a lane is `i` sub-groups of elements into a block.
        let block = |start: Place, ty: &Type| {
            let (elements, bytes) = (0..ty.leaves().len() as u128, u128::from(ty.bits() / 8));
            elements.map(move |element| start.plus(((element * size + lane) * bytes) as u64))
        };
        let space = operands.first().ok_or_else(unknown)?.ty.space();
        let result = match stem(name).unwrap_or_default() {
            "WaveBroadcast" | "WaveShuffleIndex" => from_lane(at(1)? % size, 0),
            "simdShuffleXor" => from_lane(lane ^ at(1)?, 0),
            "simdShuffleDown" => {
                let source = lane + at(2)?;
                from_lane(source % size, usize::from(source >= size))
            }
            "WaveAll" => reduced(&|_| true, (values.len() > 3).then_some(2))?,
            "WavePrefix" => at(2).and_then(|own| reduced(&|other| other < lane + own, Some(3)))?,
            "WaveClustered" => {
                cluster(2).and_then(|run| reduced(&|other| other / run == lane / run, None))?
            }
            "WaveInterleave" => {
                cluster(2).and_then(|step| reduced(&|other| other % step == lane % step, None))?
            }
            "WaveClusteredBroadcast" => from_lane(lane - lane % cluster(1)? + at(2)?, 0),
            "WaveBallot" => {
                let votes = lanes.iter().filter(|(_, values)| values.first() == Some(&vec![1]));
                vec![votes.fold(0, |ballot, (lane, _)| ballot | 1 << lane)]
            }
            stem @ ("simdBlockRead" | "simdBlockReadBindless") => {
                let start = match stem {
                    "simdBlockRead" => item.place(space, at(0)?, memory)?,
                    _ => memory.on_surface(at(0)?, at(1)?)?,
                };
                block(start, ty).flat_map(|place| memory.load(place, ty.element())).collect()
            }
            "simdBlockWrite" if values.len() == 2 => {
                let (start, ty) = (item.place(space, at(0)?, memory)?, &operands[1].ty);
                block(start, ty)
                    .zip(&values[1])
                    .for_each(|(place, &leaf)| memory.store(place, ty.element(), &[leaf]));
                Vec::new()
            }
            _ => return Err(unknown()),
        };
        item.finish(result);
    }
    Ok(())
}
