//! Shrinks a case while a judge says that it still fails.
//!
//! Invariants:
//! - Every case that the judge sees is [`sound`], so a difference is still the compiler's fault.
//! - Every step makes the case smaller by [`Size`], so reduction ends.
//!
//! A mutator lists small edits, which need not be valid. The configuration is first changed to what
//! lets the program shrink furthest, and in the end simplified where it does not matter.

mod control;
mod inputs;
mod sound;
mod types;
mod values;

use genlab_ir::{Kernel, Op, Origin, Scalar};
use genlab_launch::HostArgument;

use crate::case::{Case, Configuration};
use crate::compilers::Compiler;
use crate::oracle::CheckError;
use sound::Standard;

const COPIES_TO_CHECK: usize = 6;

type Edit = Box<dyn Fn(&mut Case)>;
type Mutator = fn(&Case) -> Vec<Edit>;

/// Those that remove most come first.
const MUTATORS: &[Mutator] = &[
    values::remove_effects,
    control::decide_branches,
    control::return_early,
    values::store_an_operand,
    values::bypass,
    control::merge_blocks,
    control::skip_blocks,
    values::replace_by_leaves,
    inputs::shrink_launch,
    values::store_through_atomic,
    values::replace_operands,
    control::hoist,
    types::shorten_vectors,
    types::use_plain_integers,
    inputs::remove_parameters,
];

/// Simple data makes values coincide, which hides a wrong one from later edits. So these run last.
const POLISH: &[Mutator] =
    &[inputs::shrink_buffers, inputs::clear_bytes, values::simplify_constants];

fn edit(change: impl Fn(&mut Case) + 'static) -> Edit {
    Box::new(change)
}

/// What to try removing: all of `items`, then halves, then quarters, down to single ones.
pub(super) fn shrinking_runs<T>(items: &[T]) -> impl Iterator<Item = &[T]> {
    let halved = |&size: &usize| (size > 1).then(|| size.div_ceil(2));
    std::iter::successors(Some(items.len().max(1)), halved).flat_map(|size| items.chunks(size))
}

/// The smallest case found that `judge` accepts, with only the first input of `case`.
///
/// `judge` is given up to `batch` candidates of one configuration, and names one that still fails,
/// the first if it can.
///
/// # Errors
/// The first that `judge` gives.
pub fn shrink(
    mut case: Case,
    compiler: &dyn Compiler,
    batch: usize,
    judge: impl FnMut(&[Case]) -> Result<Option<usize>, CheckError>,
) -> Result<Case, CheckError> {
    case.more_inputs.clear();
    // Each candidate has its own copy of the buffers, and checking it makes a few more.
    let bytes = Size::of(&case).input_bytes.saturating_mul(batch.saturating_add(COPIES_TO_CHECK));
    let has_room = genlab_ir::interpret::require_memory(bytes).is_ok();
    let Some(standard) = has_room.then(|| Standard::of(&case)).flatten() else { return Ok(case) };
    let batch = batch.max(1);
    let mut shrinker = Shrinker { case, compiler, standard, batch, judge, cleans_up: false };
    loop {
        shrinker.reconfigure(|now| compiler.stresses(now))?;
        if !shrinker.round(MUTATORS)? {
            break;
        }
    }
    shrinker.reconfigure(|now| compiler.simplifications(now))?;
    while shrinker.round(POLISH)? && shrinker.round(MUTATORS)? {}
    Ok(shrinker.case)
}

struct Shrinker<'a, J> {
    case: Case,
    compiler: &'a dyn Compiler,
    standard: Standard,
    batch: usize,
    judge: J,
    /// Whether edits are followed by removing dead code, which some failures need.
    cleans_up: bool,
}

impl<J: FnMut(&[Case]) -> Result<Option<usize>, CheckError>> Shrinker<'_, J> {
    /// Tries each of a list of steps, which go one way only. One that is taken leaves the list.
    fn reconfigure(
        &mut self,
        list: impl Fn(&Configuration) -> Vec<Configuration>,
    ) -> Result<(), CheckError> {
        let (mut steps, mut next) = (list(&self.case.configuration), 0);
        while let Some(step) = steps.get(next) {
            let candidate = self.case.under(step.clone());
            if self.compiler.has_room_for(&candidate)
                && (self.judge)(std::slice::from_ref(&candidate))?.is_some()
            {
                self.case = candidate;
                steps = list(&self.case.configuration);
            } else {
                next += 1;
            }
        }
        Ok(())
    }

    /// Says whether the case got smaller.
    fn round(&mut self, mutators: &[Mutator]) -> Result<bool, CheckError> {
        let before = Size::of(&self.case);
        self.cleans_up = false;
        self.sweep(|_| vec![edit(|case| _ = clean_up(&mut case.kernel))])?;
        self.cleans_up = !clean_up(&mut self.case.kernel.clone());
        mutators.iter().try_for_each(|&mutator| self.sweep(mutator))?;
        Ok(Size::of(&self.case) < before)
    }

    /// Tries each edit. After one that is kept, those that follow are listed anew.
    fn sweep(&mut self, mutator: Mutator) -> Result<(), CheckError> {
        let (mut edits, mut next) = (mutator(&self.case), 0);
        while next < edits.len() {
            let size = Size::of(&self.case);
            let (mut positions, mut candidates) = (Vec::new(), Vec::new());
            while candidates.len() < self.batch && next < edits.len() {
                let candidate = self.apply(&edits[next]);
                if Size::of(&candidate) < size
                    && self.standard.admits(&candidate)
                    && self.compiler.has_room_for(&candidate)
                {
                    positions.push(next);
                    candidates.push(candidate);
                }
                next += 1;
            }
            if !candidates.is_empty()
                && let Some(kept) = (self.judge)(&candidates)?
            {
                self.case = candidates.swap_remove(kept);
                (edits, next) = (mutator(&self.case), positions[kept]);
            }
        }
        Ok(())
    }

    fn apply(&self, edit: &Edit) -> Case {
        let mut case = self.case.clone();
        edit(&mut case);
        case.kernel.remove_unreachable_blocks();
        if self.cleans_up {
            clean_up(&mut case.kernel);
        }
        case.kernel.renumber_values();
        case
    }
}

fn clean_up(kernel: &mut Kernel) -> bool {
    kernel.remove_trivial_phis() | kernel.remove_dead_code()
}

/// Compared field by field.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Size {
    instructions: usize,
    phis_and_edges: usize,
    work_items: u64,
    /// Elements, and one more for each load and each value that is not `i32`.
    type_weight: usize,
    /// Uses of anything but a literal.
    variable_uses: usize,
    parameters: usize,
    input_bytes: usize,
    set_bits: u64,
}

impl Size {
    fn of(case: &Case) -> Self {
        let kernel = &case.kernel;
        let types = kernel.definitions().map(|value| kernel.ty(value));
        let is_literal = |value| {
            matches!(kernel.origin(value), Origin::Constant(_) | Origin::Undef | Origin::Any)
        };
        let data = case.arguments.iter().flat_map(|argument| match argument {
            HostArgument::Value(bytes, _) => &bytes[..],
            HostArgument::Buffer(buffer) => &buffer.bytes,
            HostArgument::Null | HostArgument::Local(_) => &[],
        });
        let constants = kernel.uses().filter_map(|value| kernel.as_constant(value));
        let loads = kernel.insts().filter(|inst| inst.op == Op::Load);
        Self {
            instructions: kernel.instruction_count(),
            phis_and_edges: kernel
                .blocks
                .values()
                .map(|block| block.phis.len() + block.terminator.edges().len())
                .sum(),
            work_items: case.global_size.iter().map(|&size| u64::from(size)).product(),
            type_weight: types
                .map(|ty| ty.len() + usize::from(ty.element() != Scalar::I32))
                .sum::<usize>()
                + loads.count(),
            variable_uses: kernel.uses().filter(|&value| !is_literal(value)).count(),
            parameters: kernel.parameters().len(),
            input_bytes: data.clone().count(),
            set_bits: data
                .map(|&byte| u64::from(byte))
                .chain(constants)
                .map(|bits| u64::from(bits.count_ones()))
                .sum(),
        }
    }
}
