//! The program generator.
//!
//! Every choice comes from a stream of bytes, so one generator serves seeds, proptest and libFuzzer.
//! Any bytes give a program, and none is ever discarded, because by construction it:
//! - is valid SSA, built from variables that all start with a value;
//! - terminates, since every back edge uses up a counter;
//! - never traps, since indices are masked and divisors mended;
//! - has no race, since a work-item writes only its own bytes, reads another's only between
//!   barriers, and shares a counter only through one commutative operation;
//! - never shows the bits of a NaN, which are unspecified.

mod choices;
mod control;
mod corners;
mod expression;
mod inputs;
mod memory;
mod profile;
mod statements;
mod vector;

use genlab_ir::{
    Axis, Binary, Block, Builder, Kernel, Query, Scalar, Type, Value, Variable, Variables,
};

use crate::case::Case;
pub(crate) use choices::{Choices, random_bytes};
use profile::Profile;

/// With fewer, many a uniform branch would go one way only.
const INPUTS: u64 = 3;

/// The case that the rest of `choices` describe.
pub(crate) fn generate(choices: Choices<'_>, has_doubles: bool) -> Case {
    Generator::new(choices, has_doubles).generate()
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
    kernel: Kernel,
    block: Block,
    variables: Variables,
    /// The variables that statements assign. All are stored at the end, so all stay live.
    state: Vec<(Variable, Spread)>,
    /// Values that dominate the current block.
    values: Vec<(Value, Spread)>,
    /// For each [`Spread`], an `i32` of random bits. The uniform one is equal in the whole launch.
    noise: Vec<Value>,
    memory: memory::Layout,
    flow: control::Flow,
}

impl<'d> Generator<'d> {
    fn new(mut choices: Choices<'d>, has_doubles: bool) -> Self {
        let profile = Profile::new(&mut choices, has_doubles);
        let mut kernel = Kernel::new("generated");
        let memory = memory::Layout::new(&mut kernel, &profile);
        let flow = control::Flow::new(&profile);
        let (variables, state, values, noise) = Default::default();
        Self {
            choices,
            profile,
            kernel,
            block: Block::ENTRY,
            variables,
            state,
            values,
            noise,
            memory,
            flow,
        }
    }

    fn generate(mut self) -> Case {
        let (input_seed, n) = (self.choices.word(), self.parameters());
        let (global_id, local_id) =
            (self.linear_id(Query::GlobalId), self.linear_id(Query::LocalId));
        self.values.push((global_id, Spread::PerLane));
        let salted = self.builder().binary(Binary::Xor, global_id, n);
        self.noise = vec![n, self.builder().binary_with(Binary::Mul, salted, control::SCATTER)];
        self.prepare_memory(global_id, local_id);
        for _ in 0..self.profile.variables {
            let (ty, spread) = (self.any_type(), self.any_spread());
            let (variable, value) = (self.variables.declare(ty), self.initial_value(ty, spread));
            self.write(variable, value);
            self.state.push((variable, spread));
        }

        self.body();
        for (variable, _) in self.state.clone() {
            let value = self.read(variable);
            self.observe(value);
        }

        let Self { mut kernel, variables, profile, memory, .. } = self;
        variables.finish(&mut kernel);
        kernel.remove_unreachable_blocks();
        if profile.skips_empty_blocks {
            control::skip_empty_blocks(&mut kernel);
            kernel.remove_unreachable_blocks();
        }
        if !profile.keeps_dead_code {
            kernel.remove_dead_code();
        }
        kernel.renumber_values();
        let input = |number| {
            inputs::draw(input_seed.wrapping_add(number), &kernel, &profile, memory.stride())
        };
        let (arguments, more_inputs) = (input(0), (1..INPUTS).map(input).collect());
        Case {
            more_inputs,
            ..Case::new(kernel, profile.global_size, profile.group_size, arguments)
        }
    }

    /// Adds the by-value parameters, and gives the `i32`.
    fn parameters(&mut self) -> Value {
        let scalar = self.any_scalar();
        let len = if self.profile.has_vectors { self.choices.pick(&[1, 2, 4]) } else { 1 };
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

    fn any_type(&mut self) -> Type {
        let scalar = if self.choices.percent(8) { Scalar::Bool } else { self.any_scalar() };
        let is_vector = self.profile.has_vectors && self.choices.percent(40);
        scalar.times(if is_vector { self.any_len() } else { 1 })
    }

    fn any_len(&mut self) -> usize {
        self.choices.weighted(&[(10, 2), (4, 3), (12, 4), (3, 8), (1, 16)])
    }
}
