//! `if-opt`: removes a short `if` ... `endif` and predicates its body on the branch's flag.
//!
//! The body then runs even when no lane would have entered it, and with the lanes that would not.
//! So each of its instructions must be one of:
//! - *Predicated.* It obeys the execution mask and has its one flag field free. It takes the
//!   branch's flag, in the branch's sense. This is the only way for a message.
//! - *Speculated.* It stays as it is: NoMask, a compare, a `sel`, or already predicated. It may then
//!   write only registers and flags that are dead outside the body, so never the branch's flag.
//!
//! Nothing after the `endif` is touched, and a body with control flow of its own is left alone.

use gen_isa::{Arf, Opcode};

use crate::machine::{Inst, Interval, Intervals, Machine, Operand, Operation, Position};

pub(crate) fn if_opt(machine: &mut Machine, limit: usize) -> bool {
    let intervals = Intervals::new(machine);
    let mut is_kept = vec![true; machine.code.len()];
    for start in 0..machine.code.len() {
        let Inst { operation: Operation::If, predicate, flag, .. } = machine.code[start] else {
            continue;
        };
        let is_straight =
            |inst: &&Inst| matches!(inst.operation, Operation::Compute { .. } | Operation::Send(_));
        let end = start
            + 1
            + machine.code[start + 1..].iter().take(limit).take_while(is_straight).count();
        let extent = Interval { start: start as Position + 1, end: end as Position };
        let is_sound = |inst: &Inst| can_predicate(inst) || can_speculate(inst, extent, &intervals);
        if matches!(machine.code[end].operation, Operation::EndIf)
            && machine.code[start + 1..end].iter().all(is_sound)
        {
            for inst in machine.code[start + 1..end].iter_mut().filter(|inst| can_predicate(inst)) {
                (inst.predicate, inst.flag) = (predicate, flag);
            }
            (is_kept[start], is_kept[end]) = (false, false);
        }
    }
    let before = machine.code.len();
    let mut is_kept = is_kept.into_iter();
    machine.code.retain(|_| is_kept.next() == Some(true));
    machine.code.len() < before
}

fn can_predicate(inst: &Inst) -> bool {
    // On `sel` a predicate would pick a source, not disable the lane.
    !inst.no_mask && inst.flag.is_none() && !inst.is(Opcode::Sel)
}

fn can_speculate(inst: &Inst, body: Interval, intervals: &Intervals) -> bool {
    let is_local =
        |interval: Option<Interval>| interval.is_some_and(|interval| body.contains(interval));
    let writes_local_register = match inst.operation {
        Operation::Compute { destination: Operand::Slice(slice), .. } => {
            is_local(intervals.registers[slice.register])
        }
        Operation::Compute { destination: Operand::Arf(Arf::Null, _), .. } => true,
        _ => false,
    };
    let written_flag = inst.flag.filter(|_| inst.condition.is_some());
    writes_local_register && written_flag.is_none_or(|flag| is_local(intervals.flags[flag]))
}
