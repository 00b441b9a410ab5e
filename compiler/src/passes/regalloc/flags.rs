//! Flag allocation.
//!
//! If the hardware's flags do not suffice, one is set aside. A flag that finds no other lives in a
//! scalar register, and passes through that one at each instruction that names it.

use cranelift_entity::SecondaryMap;

use crate::machine::{Inst, Interval, Intervals, Machine, Operand, Slice, VFlag};

/// Keeps `intervals` up to date.
pub(super) fn allocate(
    machine: &mut Machine,
    intervals: &mut Intervals,
) -> SecondaryMap<VFlag, u32> {
    let mut order: Vec<(VFlag, Interval)> =
        intervals.flags.iter().filter_map(|(flag, &i)| Some((flag, i?))).collect();
    order.sort_by_key(|(_, interval)| interval.start);

    let (count, ty) = (machine.flag_count(), machine.flag_type());
    let (assignment, spilled) = scan(&order, count);
    if spilled.is_empty() {
        return assignment;
    }
    let (mut assignment, spilled) = scan(&order, count - 1);
    let mut homes = SecondaryMap::<VFlag, Option<Slice>>::new();
    for flag in spilled {
        assignment[flag] = count - 1;
        homes[flag] = Some(machine.temporary(1, ty, ty.bytes()));
    }

    for (position, inst) in (0..).zip(std::mem::take(&mut machine.code)) {
        let Some((flag, home)) = inst.flag.and_then(|flag| Some((flag, homes[flag]?))) else {
            machine.code.push(inst);
            continue;
        };
        // A compare writes only the bits of its own lanes, so it too needs the others restored.
        let is_first = intervals.flags[flag].is_some_and(|interval| interval.start == position);
        let serving = |copy: Inst| Inst { location: inst.location, ..copy.inserted() };
        let restore = (!is_first).then(|| serving(Inst::mov(1, Operand::Flag(flag, ty), home)));
        let save = inst.condition.map(|_| serving(Inst::mov(1, home, Operand::Flag(flag, ty))));
        machine.code.extend(restore.into_iter().chain([inst]).chain(save));
    }
    *intervals = Intervals::new(machine);
    assignment
}

/// Assigns `count` flags, and lists those that were left out: the ones that end last.
fn scan(order: &[(VFlag, Interval)], count: u32) -> (SecondaryMap<VFlag, u32>, Vec<VFlag>) {
    let (mut assignment, mut spilled) = (SecondaryMap::new(), Vec::new());
    let mut holders: Vec<Option<(VFlag, Interval)>> = vec![None; count as usize];
    for &(flag, interval) in order {
        // The one that has been free for longest leaves the scheduler most room.
        let freed = |number: &usize| holders[*number].map(|(_, held)| held.end);
        let free =
            (0..holders.len()).min_by_key(freed).filter(|it| freed(it) < Some(interval.start));
        let number = free.or_else(|| {
            let (number, (longest, held)) =
                holders.iter().flatten().enumerate().max_by_key(|(_, (_, held))| held.end)?;
            spilled.push(if held.end > interval.end { *longest } else { flag });
            (held.end > interval.end).then_some(number)
        });
        if let Some(number) = number {
            (holders[number], assignment[flag]) = (Some((flag, interval)), number as u32);
        }
    }
    (assignment, spilled)
}
