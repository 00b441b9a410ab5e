//! Whether a program still has one right result.
//!
//! The generator's programs do by construction, and an edit can undo that: by letting work-items
//! race, or by showing an address or the bits of a NaN. Any compiler would then seem to be wrong.

use cranelift_entity::EntitySet;
use genlab_ir::analysis::Groups;
use genlab_ir::interpret::{self, Event, EventKind, Region};
use genlab_ir::{Atomic, BlockData, Kernel, Op, Value};
use rustc_hash::FxHashMap;

use crate::{Case, execute};

/// What a candidate must live up to: to be no worse than the case that reduction started from.
pub(super) struct Standard {
    step_budget: u64,
    is_ambiguous: bool,
}

impl Standard {
    /// `None` if the case has no result at all.
    pub fn of(case: &Case) -> Option<Self> {
        let (steps, is_ambiguous) = audit(case, u64::MAX)?;
        Some(Self { step_budget: steps.saturating_add(1000), is_ambiguous })
    }

    pub fn admits(&self, case: &Case) -> bool {
        audit(case, self.step_budget)
            .is_some_and(|(_, is_ambiguous)| self.is_ambiguous || !is_ambiguous)
    }
}

/// The steps that a run takes, and whether another correct run could differ from it.
fn audit(case: &Case, step_budget: u64) -> Option<(u64, bool)> {
    let kernel = &case.kernel;
    kernel.verify().ok()?;
    let mut launch = execute::launch(case, &case.arguments);
    launch.step_budget = launch.step_budget.min(step_budget);
    let mut races = Races { used: EntitySet::new(), bytes: FxHashMap::default() };
    races.used.extend(kernel.blocks.values().flat_map(BlockData::uses));
    let mut is_ambiguous = shows_address(kernel);
    let statistics = interpret::trace(kernel, &mut launch, |event| {
        is_ambiguous = is_ambiguous
            || match event.kind {
                EventKind::Access { region, offset, bytes } => {
                    (offset..offset + bytes).any(|byte| races.clashes(region, byte, &event))
                }
                _ => true,
            };
    });
    Some((statistics.ok()?.steps, is_ambiguous))
}

/// Whether a pointer is stored, or an integer that was made from one does more than make another.
fn shows_address(kernel: &Kernel) -> bool {
    let is_pointer = |value: Value| kernel.ty(value).space().is_some();
    let insts = kernel.blocks.values().flat_map(|block| &block.insts);
    let (mut pending, mut flows) = (Vec::new(), kernel.phi_inputs());
    let mut shown = EntitySet::new();
    shown.extend(kernel.blocks.values().filter_map(|block| block.terminator.chooser()));
    for inst in insts {
        match (inst.op, &inst.operands[..], inst.result) {
            (Op::Bitcast, &[x], Some(result)) if is_pointer(x) != is_pointer(result) => {
                pending.extend(is_pointer(x).then_some(result))
            }
            (Op::Offset, &[_, bytes], _) => _ = shown.insert(bytes),
            (Op::Store | Op::Atomic(_), [_, data @ ..], _) => {
                shown.extend(data.iter().copied());
                pending.extend(data.iter().filter(|&&value| is_pointer(value)));
            }
            (_, operands, Some(result)) => {
                flows.extend(operands.iter().map(|&operand| (result, operand)))
            }
            _ => {}
        }
    }
    let readers = Groups::new(kernel.values().len(), flows.iter().map(|&(to, from)| (from, to)));
    let mut reached = EntitySet::new();
    while let Some(value) = pending.pop() {
        if reached.insert(value) {
            pending.extend(&readers[value]);
        }
    }
    reached.iter().any(|value| shown.contains(value))
}

/// Accesses of one manner may come in any order, except for plain writes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Manner {
    Read,
    Accumulate(Atomic),
    Write,
}

/// Who has touched a byte in one manner.
struct Visitors {
    manner: Manner,
    first_group: [u32; 3],
    /// The barriers that had been passed at the latest visit.
    barriers: u32,
    /// The one work-item since that barrier; `None` if there were several.
    item: Option<u32>,
}

/// A region, the group that it belongs to if it is local, and an offset.
type Byte = (Region, Option<[u32; 3]>, usize);

struct Races {
    used: EntitySet<Value>,
    bytes: FxHashMap<Byte, Vec<Visitors>>,
}

impl Races {
    /// Records an access, and says whether it races with an earlier one. Groups run one by one.
    fn clashes(&mut self, region: Region, byte: usize, event: &Event<'_>) -> bool {
        let manner = match (event.inst.op, event.inst.result) {
            (Op::Load, _) => Manner::Read,
            (Op::Atomic(Atomic::Exchange | Atomic::CompareExchange), _) => Manner::Write,
            (Op::Atomic(op), Some(old)) if !self.used.contains(old) => Manner::Accumulate(op),
            _ => Manner::Write,
        };
        let owner = matches!(region, Region::Local(_)).then_some(event.group);
        let history = self.bytes.entry((region, owner, byte)).or_default();
        let clashes = history.iter().any(|seen| {
            let is_unordered = seen.first_group != event.group
                || seen.barriers == event.barriers && seen.item != Some(event.item);
            is_unordered && (seen.manner != manner || manner == Manner::Write)
        });
        let (barriers, item) = (event.barriers, Some(event.item));
        match history.iter_mut().find(|seen| seen.manner == manner) {
            Some(seen) if seen.barriers == barriers => {
                seen.item = seen.item.filter(|_| seen.item == item)
            }
            Some(seen) => (seen.barriers, seen.item) = (barriers, item),
            None => history.push(Visitors { manner, first_group: event.group, barriers, item }),
        }
        clashes
    }
}
