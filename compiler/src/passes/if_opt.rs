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

use crate::Bug;
use crate::machine::{Inst, Interval, Intervals, Machine, Operand, Operation, Position, Sense};

pub(crate) fn if_opt(machine: &mut Machine, limit: usize) -> bool {
    if !machine.code.iter().any(|inst| matches!(inst.operation, Operation::If)) {
        return false;
    }
    let intervals = Intervals::new(machine);
    let mut is_kept = vec![true; machine.code.len()];
    for start in 0..machine.code.len() {
        let Inst { operation: Operation::If, predicate, flag, .. } = machine.code[start] else {
            continue;
        };
        let end = end_of_block(&machine.code, start, limit);
        let extent = Interval { start: start as Position + 1, end: end as Position };
        let is_sound = |inst: &Inst| {
            can_predicate(inst) || can_speculate(inst, extent, &intervals) || is_overlooked(inst)
        };
        if matches!(machine.code[end].operation, Operation::EndIf)
            && machine.code[start + 1..end].iter().all(is_sound)
        {
            let last = if Bug::PredicateLeaksPastEndif.is_planted() {
                end_of_block(&machine.code, end, limit)
            } else {
                end
            };
            let predicate =
                if Bug::IfFlagAssumed.is_planted() { Some(Sense::Set) } else { predicate };
            for inst in machine.code[start + 1..last].iter_mut().filter(|inst| can_predicate(inst))
            {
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

/// The first marker after the one at `start`, or the first instruction past the limit.
fn end_of_block(code: &[Inst], start: usize, limit: usize) -> usize {
    let is_straight = |inst: &&Inst| {
        matches!(inst.operation, Operation::Compute { .. } | Operation::Send(_))
            || is_overlooked(inst)
    };
    start + 1 + code[start + 1..].iter().take(limit).take_while(is_straight).count()
}

fn is_overlooked(inst: &Inst) -> bool {
    matches!(inst.operation, Operation::If) && Bug::NestedIfNotRejected.is_planted()
}

fn can_predicate(inst: &Inst) -> bool {
    let obeys_mask = !inst.no_mask || Bug::PredicateOnNomask.is_planted();
    let has_free_flag = (inst.condition.is_none() || Bug::PredicatedBodyWritesFlag.is_planted())
        && (inst.predicate.is_none() || Bug::ExpansionClobbersPredicate.is_planted());
    // On `sel` a predicate would pick a source, not disable the lane.
    obeys_mask && has_free_flag && !inst.is(Opcode::Sel)
}

fn can_speculate(inst: &Inst, body: Interval, intervals: &Intervals) -> bool {
    let is_local =
        |interval: Option<Interval>| interval.is_some_and(|interval| body.contains(interval));
    let writes_local_register = match inst.operation {
        Operation::Compute { destination: Operand::Slice(slice), .. } => {
            is_local(intervals.registers[slice.register])
                || inst.no_mask && Bug::NomaskRunsInSkippedArm.is_planted()
        }
        Operation::Compute { destination: Operand::Arf(Arf::Null, _), .. } => true,
        _ => false,
    };
    let written_flag = inst.flag.filter(|_| inst.condition.is_some());
    writes_local_register && written_flag.is_none_or(|flag| is_local(intervals.flags[flag]))
}
