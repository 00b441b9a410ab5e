//! Shrinks a case while a judge says that it still fails.
//!
//! Invariants:
//! - Every case that the judge sees is [`sound`], so a difference is still the compiler's fault.
//! - Every step makes the case smaller by [`Size`], so reduction ends. In the last rounds that starts
//!   with the machine code, and the IR may grow if the code shrinks.
//!
//! A mutator lists small edits, which need not be valid. The configuration is first changed to what
//! lets the program shrink furthest, and in the end simplified where it does not matter.

mod cheaper;
mod control;
mod functions;
mod inputs;
mod sound;
mod stretches;
mod types;
mod values;

use genlab_ir::{Kernel, Op, Origin, Scalar};
use genlab_launch::HostArgument;

use crate::case::{Case, Configuration};
use crate::compilers::Compiler;
use crate::oracle::CheckError;
use functions::{for_each_body, in_each_body};
use sound::Standard;

/// Code of this many instructions is worth no longer IR.
const SHORT_CODE: usize = 40;
const COPIES_TO_CHECK: usize = 6;
/// A batch saves the compiler's start, and wastes the work on all but one candidate. Past so many
/// instructions, it wastes more than it saves.
const BATCH_INSTRUCTIONS: usize = 600;

type Edit = Box<dyn Fn(&mut Case)>;
type Mutator = fn(&Case) -> Vec<Edit>;

/// Those that remove most come first.
const MUTATORS: &[Mutator] = &[
    stretches::skip_stretches,
    |case| in_each_body(values::remove_effects, case),
    |case| in_each_body(control::decide_branches, case),
    |case| in_each_body(control::return_early, case),
    functions::inline_calls,
    |case| in_each_body(values::store_an_operand, case),
    |case| in_each_body(values::bypass, case),
    |case| in_each_body(control::merge_blocks, case),
    |case| in_each_body(control::skip_blocks, case),
    |case| in_each_body(values::replace_by_leaves, case),
    inputs::shrink_launch,
    values::store_through_atomic,
    |case| in_each_body(values::replace_operands, case),
    |case| in_each_body(control::hoist, case),
    |case| in_each_body(types::shorten_vectors, case),
    |case| in_each_body(types::use_plain_integers, case),
    |case| in_each_body(values::use_plain_pointers, case),
    |case| in_each_body(values::drop_declarations, case),
    functions::simplify_signatures,
    inputs::remove_parameters,
];

/// Simple data makes values coincide, which hides a wrong one from later edits. So these run last.
const POLISH: &[Mutator] = &[inputs::shrink_buffers, inputs::clear_bytes, |case| {
    in_each_body(values::simplify_constants, case)
}];

/// These leave the IR as long as it was, and may save much code.
const ECONOMIES: &[Mutator] = &[
    |case| in_each_body(cheaper::use_cheap_operations, case),
    |case| in_each_body(cheaper::store_in_place_of_atomic, case),
];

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
    let (cleans_up, weighs_code, strays) = Default::default();
    let mut shrinker =
        Shrinker { case, compiler, standard, batch, judge, cleans_up, weighs_code, strays };
    loop {
        shrinker.reconfigure(|now| compiler.stresses(now))?;
        if !shrinker.round(MUTATORS)? {
            break;
        }
    }
    shrinker.reconfigure(|now| compiler.simplifications(now))?;
    while shrinker.round(POLISH)? && shrinker.round(MUTATORS)? {}
    shrinker.weighs_code = compiler.code_size(&shrinker.case).is_some();
    while shrinker.weighs_code && shrinker.economise()? {}
    if shrinker.is_long() {
        shrinker.shrink_expanded()?;
    }
    shrinker.stray()?;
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
    weighs_code: bool,
    /// Whether each edit is also tried under the configuration's neighbours. A failure that needs a spill is
    /// lost with any code that is removed, unless a register goes too.
    strays: bool,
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
            if self.compiler.has_room_for(&candidate) && self.fails(&candidate)? {
                self.case = candidate;
                steps = list(&self.case.configuration);
            } else {
                next += 1;
            }
        }
        Ok(())
    }

    /// Says whether the case has less code now, or as much and is smaller.
    fn economise(&mut self) -> Result<bool, CheckError> {
        let (before, compiler) = (self.size(&self.case), self.compiler);
        let steps = compiler.economies(&self.case.configuration);
        for candidate in steps.into_iter().map(|step| self.case.under(step)).collect::<Vec<_>>() {
            if self.size(&candidate) < before && self.fails(&candidate)? {
                self.case = candidate;
                return Ok(true);
            }
        }
        Ok(self.round(ECONOMIES)? | self.round(MUTATORS)? | self.round(POLISH)?)
    }

    /// Starts again from the program with its operations spelled out, and keeps the one with less code.
    fn shrink_expanded(&mut self) -> Result<(), CheckError> {
        let expanded = self.compiler.expanded(&self.case).filter(|it| self.standard.admits(it));
        let Some(expanded) = expanded else { return Ok(()) };
        // More passes now get to see those, and one of them may hide the failure.
        let others = self.compiler.stresses(&expanded.configuration);
        for configuration in [expanded.configuration.clone()].into_iter().chain(others) {
            let candidate = expanded.under(configuration);
            if self.compiler.has_room_for(&candidate) && self.fails(&candidate)? {
                let short = std::mem::replace(&mut self.case, candidate);
                while self.economise()? {}
                self.stray()?;
                if self.size(&short) < self.size(&self.case) {
                    self.case = short;
                }
                break;
            }
        }
        Ok(())
    }

    /// Goes on while the code is long, from now on under neighbouring configurations too.
    fn stray(&mut self) -> Result<(), CheckError> {
        self.strays = true;
        while self.is_long() && self.economise()? {}
        Ok(())
    }

    fn fails(&mut self, case: &Case) -> Result<bool, CheckError> {
        Ok((self.judge)(std::slice::from_ref(case))?.is_some())
    }

    fn is_long(&self) -> bool {
        self.size(&self.case).0 > SHORT_CODE
    }

    fn size(&self, case: &Case) -> (usize, Size) {
        let code = self.weighs_code.then(|| self.compiler.code_size(case).unwrap_or(usize::MAX));
        (code.unwrap_or(0), Size::of(case))
    }

    /// Says whether the case got smaller.
    fn round(&mut self, mutators: &[Mutator]) -> Result<bool, CheckError> {
        let before = self.size(&self.case);
        self.cleans_up = false;
        self.sweep(|_| vec![edit(|case| _ = clean_up(&mut case.kernel))])?;
        self.cleans_up = !clean_up(&mut self.case.kernel.clone());
        mutators.iter().try_for_each(|&mutator| self.sweep(mutator))?;
        Ok(self.size(&self.case) < before)
    }

    /// Tries each edit. After one that is kept, those that follow are listed anew.
    fn sweep(&mut self, mutator: Mutator) -> Result<(), CheckError> {
        let (mut edits, mut next) = (mutator(&self.case), 0);
        while next < edits.len() {
            let size = self.size(&self.case);
            let (mut positions, mut candidates) = (Vec::new(), Vec::new());
            let batch = (BATCH_INSTRUCTIONS / size.1.instructions.max(1)).clamp(1, self.batch);
            while candidates.len() < batch && next < edits.len() {
                let edited = self.apply(&edits[next]);
                if self.is_worth_judging(&edited, &size) {
                    positions.push(next);
                    candidates.push(edited);
                }
                next += 1;
            }
            if !candidates.is_empty()
                && let Some((kept, case)) = self.first_that_fails(candidates, &size)?
            {
                self.case = case;
                (edits, next) = (mutator(&self.case), positions[kept]);
            }
        }
        Ok(())
    }

    fn is_worth_judging(&self, case: &Case, to_beat: &(usize, Size)) -> bool {
        self.size(case) < *to_beat && self.standard.admits(case) && self.compiler.has_room_for(case)
    }

    /// With its position among the candidates.
    fn first_that_fails(
        &mut self,
        mut candidates: Vec<Case>,
        to_beat: &(usize, Size),
    ) -> Result<Option<(usize, Case)>, CheckError> {
        if let Some(kept) = (self.judge)(&candidates)? {
            return Ok(Some((kept, candidates.swap_remove(kept))));
        }
        if !self.strays {
            return Ok(None);
        }
        for (position, candidate) in candidates.iter().enumerate() {
            for configuration in self.compiler.neighbours(&candidate.configuration) {
                let strayed = candidate.under(configuration);
                if self.is_worth_judging(&strayed, to_beat) && self.fails(&strayed)? {
                    return Ok(Some((position, strayed)));
                }
            }
        }
        Ok(None)
    }

    fn apply(&self, edit: &Edit) -> Case {
        let mut case = self.case.clone();
        edit(&mut case);
        for_each_body(&mut case.kernel, |body| _ = body.remove_unreachable_blocks());
        case.kernel.remove_unused_functions();
        if self.cleans_up {
            clean_up(&mut case.kernel);
        }
        for_each_body(&mut case.kernel, Kernel::renumber_values);
        case
    }
}

fn clean_up(kernel: &mut Kernel) -> bool {
    let mut changed = false;
    for_each_body(kernel, |body| changed |= body.remove_trivial_phis() | body.remove_dead_code());
    changed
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
    /// With those of functions, and one more for each struct, result and fixed size.
    parameters: usize,
    input_bytes: usize,
    set_bits: u64,
}

impl Size {
    fn of(case: &Case) -> Self {
        let kernel = &case.kernel;
        let sum = |of: fn(&Kernel) -> usize| kernel.bodies().map(of).sum::<usize>();
        let data = case.arguments.iter().flat_map(|argument| match argument {
            HostArgument::Value(bytes, _) => &bytes[..],
            HostArgument::Buffer(buffer) => &buffer.bytes,
            HostArgument::Null | HostArgument::Local(_) | HostArgument::Sampler(_) => &[],
        });
        let constants = kernel
            .bodies()
            .flat_map(|body| body.uses().filter_map(|value| body.as_constant(value)));
        let signatures = kernel
            .functions
            .iter()
            .map(|it| usize::from(it.packed > 0) + usize::from(it.result.is_some()));
        Self {
            instructions: kernel.instruction_count(),
            phis_and_edges: sum(|body| {
                body.blocks
                    .values()
                    .map(|block| block.phis.len() + block.terminator.edges().len())
                    .sum()
            }),
            work_items: case.global_size.iter().map(|&size| u64::from(size)).product(),
            type_weight: sum(|body| {
                let types = body.definitions().map(|value| body.ty(value));
                let loads = body.insts().filter(|inst| inst.op == Op::Load);
                types.map(|ty| ty.len() + usize::from(ty.element() != Scalar::I32)).sum::<usize>()
                    + loads.count()
            }),
            variable_uses: sum(|body| {
                let origins = body.uses().map(|value| body.origin(value));
                origins
                    .filter(|origin| {
                        !matches!(origin, Origin::Constant(_) | Origin::Undef | Origin::Any)
                    })
                    .count()
            }),
            parameters: signatures.sum::<usize>()
                + sum(|body| {
                    let structs = body.values().filter_map(|value| body.struct_of(value));
                    body.parameters().len()
                        + structs.count()
                        + usize::from(body.sub_group_size.is_some())
                }),
            input_bytes: data.clone().count(),
            set_bits: data
                .map(|&byte| u64::from(byte))
                .chain(constants)
                .map(|bits| u64::from(bits.count_ones()))
                .sum(),
        }
    }
}
