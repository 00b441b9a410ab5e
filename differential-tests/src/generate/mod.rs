//! The program generator.
//!
//! Every choice comes from a stream of bytes, so one generator serves seeds, proptest and libFuzzer.
//! Any bytes give a program, and none is ever discarded, because by construction it:
//! - is valid SSA, built from variables that all start with a value;
//! - terminates, since every back edge uses up a counter;
//! - never traps, since indices are masked and divisors mended;
//! - has no race, since a work-item writes only its own bytes, reads another's only between
//!   barriers, shares a counter only through one commutative operation, and any other place only if
//!   it is the one that is elected, or all write the same;
//! - reads only from lanes that are active, and only where all compilers agree on which those are;
//! - never shows the bits of a NaN, which are unspecified.

mod calls;
mod choices;
mod control;
mod corners;
mod devices;
mod expression;
mod idioms;
mod inputs;
mod layout;
mod loops;
mod memory;
mod mix;
mod mutate;
mod neighbours;
mod profile;
mod records;
mod sharing;
mod statements;
mod sub_groups;
mod vector;

use genlab_ir::{
    Axis, Binary, Block, Builder, Feature, Function, Kernel, Query, Scalar, Type, Value, Variable,
    Variables,
};

use crate::case::Case;
pub(crate) use choices::{Choices, random_bytes};
use layout::Layout;
pub use mix::{Mix, Size, Steering};
pub use mutate::Original;
pub(crate) use mutate::mutate;
use profile::Profile;

/// With fewer, many a uniform branch would go one way only.
const INPUTS: u64 = 3;

/// The case that the rest of `choices` describe.
pub(crate) fn generate(choices: Choices<'_>, mix: Mix) -> Case {
    Generator::new(choices, mix).generate()
}

/// Whether a value is meant to be equal across lanes. The compiler is told nothing of this.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Spread {
    Uniform,
    PerLane,
}

struct Generator<'d> {
    choices: Choices<'d>,
    profile: Profile,
    /// The kernel, or the function that is being made for it.
    kernel: Kernel,
    block: Block,
    variables: Variables,
    /// The variables that statements assign. All are stored at the end, so all stay live.
    state: Vec<(Variable, Spread)>,
    /// Values that dominate the current block.
    values: Vec<(Value, Spread)>,
    /// For each [`Spread`], an `i32` of random bits. The uniform one is equal in the whole launch.
    noise: Vec<Value>,
    memory: Layout,
    flow: control::Flow,
    /// The functions so far, and what each needs of a caller.
    functions: Vec<Function>,
    callees: Vec<calls::Callee>,
}

impl<'d> Generator<'d> {
    fn new(mut choices: Choices<'d>, mix: Mix) -> Self {
        let profile = Profile::new(&mut choices, mix);
        let mut kernel = Kernel::new("generated");
        let (memory, flow) =
            (Layout::of_kernel(&mut kernel, &profile), control::Flow::new(&profile));
        let (variables, state, values, noise, functions, callees) = Default::default();
        let block = Block::ENTRY;
        Self {
            choices,
            profile,
            kernel,
            block,
            variables,
            state,
            values,
            noise,
            memory,
            flow,
            functions,
            callees,
        }
    }

    fn generate(mut self) -> Case {
        if self.profile.has(Feature::Calls) {
            let most = self.profile.instructions.map_or(usize::MAX, |count| 1 + count / 200);
            (0..self.choices.weighted(&[(5, 1), (3, 2), (1, 3)]).min(most))
                .for_each(|_| self.add_function());
        }
        let input_seed = self.choices.word();
        self.prologue();
        self.body();
        self.use_devices(100);
        self.observe_state();
        self.observe_records();
        self.read_notices();
        self.finish_body();

        let Self { mut kernel, profile, memory, functions, .. } = self;
        (kernel.functions, kernel.sub_group_size) = (functions, profile.sub_group_size);
        kernel.remove_unused_functions();
        let input = |number| {
            inputs::draw(input_seed.wrapping_add(number), &kernel, &profile, memory.sizes())
        };
        let (arguments, more_inputs) = (input(0), (1..INPUTS).map(input).collect());
        Case {
            more_inputs,
            ..Case::new(kernel, profile.global_size, profile.group_size, arguments)
        }
    }

    fn prologue(&mut self) {
        let n = self.parameters();
        if self.profile.has(Feature::Images) {
            self.add_images();
        }
        let (global_id, local_id) =
            (self.linear_id(Query::GlobalId), self.linear_id(Query::LocalId));
        self.values.push((global_id, Spread::PerLane));
        let salted = self.builder().binary(Binary::Xor, global_id, n);
        self.noise = vec![n, self.builder().binary_with(Binary::Mul, salted, control::SCATTER)];
        self.prepare_launch(global_id, local_id);
        self.prepare_own_memory();
        for _ in 0..self.profile.variables {
            let (ty, spread) = (self.any_type(), self.any_spread());
            let value = self.initial_value(ty, spread);
            self.add_variable(value, spread);
        }
    }

    fn body(&mut self) {
        let Profile { statements, instructions, variables, .. } = self.profile;
        let Some(instructions) = instructions else { return self.stretch(statements, true) };
        let elsewhere = self.functions.iter().map(|function| function.body.instruction_count());
        let wanted = instructions.saturating_sub(elsewhere.sum::<usize>() + 2 * variables);
        // Each stretch adds a block, if nothing else.
        self.stretch(statements, false);
        while self.kernel.instruction_count() < wanted {
            self.stretch(statements, false);
        }
    }

    fn add_variable(&mut self, value: Value, spread: Spread) {
        let variable = self.variables.declare(self.kernel.ty(value));
        self.write(variable, value);
        self.state.push((variable, spread));
    }

    fn observe_state(&mut self) {
        for (variable, _) in self.state.clone() {
            let value = self.read(variable);
            self.observe(value);
        }
    }

    /// Turns the variables into phis, and tidies up.
    fn finish_body(&mut self) {
        let Self { kernel, profile, .. } = self;
        std::mem::take(&mut self.variables).finish(kernel);
        kernel.remove_unreachable_blocks();
        if profile.skips_empty_blocks {
            control::skip_empty_blocks(kernel);
            kernel.remove_unreachable_blocks();
        }
        if profile.has(Feature::SubGroups) {
            sub_groups::remove_unsettled(kernel, &self.functions, profile);
        }
        if !profile.keeps_dead_code {
            kernel.remove_dead_code();
        }
        kernel.renumber_values();
    }

    /// Adds the by-value parameters, and gives the `i32`.
    fn parameters(&mut self) -> Value {
        let scalar = self.any_scalar();
        let len =
            if self.profile.has(Feature::Vectors) { self.choices.pick(&[1, 2, 4]) } else { 1 };
        let [n, x] = [("n", Scalar::I32.into()), ("x", scalar.times(len))]
            .map(|(name, ty)| self.kernel.add_parameter(name, ty, None));
        self.values.extend([(n, Spread::Uniform), (x, Spread::Uniform)]);
        n
    }

    /// A work-item's position in its group or in the launch.
    fn linear_id(&mut self, id: Query) -> Value {
        let size = if id == Query::GlobalId { Query::GlobalSize } else { Query::LocalSize };
        let dimensions = self.profile.global_size.iter().rposition(|&size| size > 1).unwrap_or(0);
        let mut b = self.builder();
        let outermost = b.query(id, Axis::ALL[dimensions]);
        Axis::ALL[..dimensions].iter().rev().fold(outermost, |outer, &axis| {
            let (inner, width) = (b.query(id, axis), b.query(size, axis));
            let row = b.binary(Binary::Mul, outer, width);
            b.binary(Binary::Add, row, inner)
        })
    }

    fn builder(&mut self) -> Builder<'_> {
        Builder::new(&mut self.kernel, self.block)
    }

    fn read(&mut self, variable: Variable) -> Value {
        self.variables.read(&mut self.kernel, self.block, variable)
    }

    fn write(&mut self, variable: Variable, value: Value) {
        self.variables.write(self.block, variable, value);
    }

    fn any_spread(&mut self) -> Spread {
        if self.choices.percent(self.profile.uniform_percent) {
            Spread::Uniform
        } else {
            Spread::PerLane
        }
    }

    fn any_scalar(&mut self) -> Scalar {
        self.choices.pick(&self.profile.scalars)
    }

    /// One of the integers, or one as wide as one of the floats.
    fn any_integer(&mut self) -> Scalar {
        let scalar = self.any_scalar().as_integer();
        if self.profile.allows(scalar) { scalar } else { Scalar::I32 }
    }

    fn any_type(&mut self) -> Type {
        let scalar = if self.choices.percent(8) { Scalar::Bool } else { self.any_scalar() };
        let is_vector = self.profile.has(Feature::Vectors) && self.choices.percent(40);
        scalar.times(if is_vector { self.any_len() } else { 1 })
    }

    fn any_len(&mut self) -> usize {
        self.choices.weighted(&[(10, 2), (4, 3), (12, 4), (3, 8), (1, 16)])
    }
}
