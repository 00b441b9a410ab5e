//! Edits that take a long stretch out of a large kernel at once.
//!
//! The *spine* of a kernel is the blocks outside its loops that every way to its last block passes. A
//! stretch lies between two of those. What it would have computed for later code gives way to what that
//! was made from, so that a wrong value from before still reaches the output.

use cranelift_entity::{EntitySet, SecondaryMap};
use genlab_ir::analysis::{Cfg, Dominators, Loops};
use genlab_ir::{Block, Edge, Kernel, Terminator, Type, Value};

use super::{Edit, edit, shrinking_runs, values};
use crate::case::Case;

/// Smaller kernels shrink quickly enough an instruction at a time.
const LEAST_INSTRUCTIONS: usize = 200;

pub(super) fn skip_stretches(case: &Case) -> Vec<Edit> {
    if case.kernel.instruction_count() < LEAST_INSTRUCTIONS {
        return Vec::new();
    }
    let spine = spine(&case.kernel);
    let steps = Vec::from_iter(spine.windows(2));
    let skipping = |run: &[&[Block]]| {
        let (from, to) = (run[0][0], run[run.len() - 1][1]);
        edit(move |case| skip(&mut case.kernel, from, to))
    };
    shrinking_runs(&steps).map(skipping).collect()
}

/// From the entry on.
fn spine(kernel: &Kernel) -> Vec<Block> {
    let cfg = Cfg::new(kernel);
    let (dominators, loops) = (Dominators::new(&cfg), Loops::new(&cfg));
    let ancestors = |block| std::iter::successors(Some(block), |&it| dominators.parent(it));
    let ends = cfg.order().iter().filter(|&&it| kernel.blocks[it].terminator.edges().is_empty());
    let last = ends.copied().max_by_key(|&end| ancestors(end).count());
    let is_outside = |&block: &Block| !loops.is_header(block) && loops.outer(block).is_none();
    let mut spine = Vec::from_iter(last.into_iter().flat_map(ancestors).filter(is_outside));
    spine.reverse();
    spine
}

fn skip(kernel: &mut Kernel, from: Block, to: Block) {
    let cfg = Cfg::new(kernel);
    let dominators = Dominators::new(&cfg);
    let inputs = values::inputs(kernel);

    let (mut kept, mut gone) = (Vec::new(), Vec::new());
    for &block in cfg.order() {
        if dominators.dominates(block, from) {
            kept.extend(kernel.blocks[block].definitions());
        } else if dominators.dominates(from, block) && !dominators.dominates(to, block) {
            gone.extend(kernel.blocks[block].definitions());
        }
    }
    let phis = kernel.blocks[to].phis.clone();
    let mut is_kept = EntitySet::new();
    is_kept.extend(kept.iter().copied());
    let mut stand_ins = SecondaryMap::<Value, Option<Value>>::new();
    for &value in gone.iter().chain(&phis) {
        let ty = kernel.ty(value);
        let alike = inputs[value].iter().filter(|&&input| kernel.ty(input) == ty);
        let mut earlier =
            alike.filter_map(|&it| if is_kept.contains(it) { Some(it) } else { stand_ins[it] });
        stand_ins[value] = Some(earlier.next().unwrap_or_else(|| any_of_type(kernel, &kept, ty)));
    }
    let arguments = phis.iter().filter_map(|&phi| stand_ins[phi].take()).collect();
    kernel.blocks[from].terminator = Terminator::Jump(Edge { target: to, arguments });
    kernel.replace_uses(&mut stand_ins);
}

/// The latest of some values, if one has the type.
fn any_of_type(kernel: &mut Kernel, among: &[Value], ty: Type) -> Value {
    let latest = among.iter().copied().rfind(|&value| kernel.ty(value) == ty);
    latest.unwrap_or_else(|| {
        if ty.space().is_some() { kernel.undef(ty) } else { kernel.constant(ty, 1) }
    })
}

#[cfg(test)]
mod tests {
    use gen_isa::Isa;

    use super::*;
    use crate::{Mix, Size};

    #[test]
    fn most_stretches_of_a_large_program_can_be_skipped() {
        let isa = Isa::default();
        let mix = Mix { size: Size::Between(1500, 1500), ..Mix::core(isa) };
        for case in (0..4).map(|seed| Case::drawn(mix, isa, seed)) {
            let edits = skip_stretches(&case);
            let sizes = Vec::from_iter(edits.iter().take(15).filter_map(|edit| {
                let mut edited = case.clone();
                edit(&mut edited);
                edited.kernel.remove_unreachable_blocks();
                edited.kernel.verify().ok().map(|()| edited.kernel.instruction_count())
            }));
            assert!(sizes.len() >= 12, "{sizes:?}");
            let half = case.kernel.instruction_count() / 2;
            assert!(sizes.iter().any(|&size| size < half), "{sizes:?}");
        }
    }
}
