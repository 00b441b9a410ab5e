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
mod expression;
mod memory;
mod profile;
mod vector;

use arbitrary::{Arbitrary, Unstructured};
use genlab_compiler::{Options, Pipeline, SpillPolicy};
use genlab_ir::{
    Axis, Binary, Block, Builder, Kernel, Query, Scalar, Type, Value, Variable, Variables,
};
use genlab_launch::{Argument, Element, Format};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, SeedableRng};

use crate::Case;
use choices::Choices;
use profile::Profile;

/// More than the largest program draws.
const BYTES_PER_SEED: usize = 8 << 10;

/// The fewest registers that hold any generated kernel's arguments beside its widest message.
const MIN_GRFS: usize = 28;

impl Case {
    /// Program number `seed`.
    pub fn from_seed(seed: u64) -> Self {
        let mut bytes = [0; BYTES_PER_SEED];
        Xoshiro256PlusPlus::seed_from_u64(seed).fill_bytes(&mut bytes);
        Self::from_bytes(&bytes)
    }

    /// The program that some bytes describe. Few bytes give a small one.
    pub fn from_bytes(bytes: &[u8]) -> Self {
        let mut choices = Choices(Unstructured::new(bytes));
        let options = options(&mut choices);
        Generator::new(choices).generate(options)
    }
}

impl<'a> Arbitrary<'a> for Case {
    fn arbitrary(source: &mut Unstructured<'a>) -> arbitrary::Result<Self> {
        source.bytes(source.len()).map(Self::from_bytes)
    }
}

fn options(choices: &mut Choices<'_>) -> Options {
    let mut options = Options::default();
    let pipeline = Pipeline::standard();
    options.disabled =
        pipeline.optimisations().filter(|_| choices.percent(20)).map(str::to_owned).collect();
    if choices.percent(40) {
        options.grfs = choices.between(MIN_GRFS, 64) as u32;
    }
    options.spill_policy = choices.pick(SpillPolicy::ALL);
    if choices.percent(20) {
        options.if_opt_limit = choices.between(1, 100);
    }
    options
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
    /// Values that are equal in the whole work-group.
    group_values: Vec<Value>,
    memory: memory::Layout,
    flow: control::Flow,
}

impl<'d> Generator<'d> {
    fn new(mut choices: Choices<'d>) -> Self {
        let profile = Profile::new(&mut choices);
        let mut kernel = Kernel::new("generated");
        let memory = memory::Layout::new(&mut kernel, &profile);
        let flow = control::Flow::new(&profile);
        let (variables, state, values, group_values) = Default::default();
        Self {
            choices,
            profile,
            kernel,
            block: Block::ENTRY,
            variables,
            state,
            values,
            group_values,
            memory,
            flow,
        }
    }

    fn generate(mut self, options: Options) -> Case {
        let values = self.parameters();
        let (global_id, local_id) =
            (self.linear_id(Query::GlobalId), self.linear_id(Query::LocalId));
        self.values.push((global_id, Spread::PerLane));
        self.prepare_memory(global_id, local_id);
        for _ in 0..self.profile.variables {
            let (ty, spread) = (self.any_type(), self.any_spread());
            let (variable, value) = (self.variables.declare(ty), self.initial_value(ty, spread));
            self.variables.write(self.block, variable, value);
            self.state.push((variable, spread));
        }

        self.body();
        for (variable, _) in self.state.clone() {
            let value = self.read(variable);
            self.observe(value);
        }

        let arguments = self.memory_arguments().into_iter().chain(values).collect();
        let Self { mut kernel, variables, profile, .. } = self;
        variables.finish(&mut kernel);
        kernel.remove_unreachable_blocks();
        if !profile.keeps_dead_code {
            kernel.remove_dead_code();
        }
        kernel.renumber_values();
        Case::new(kernel, profile.global_size, profile.group_size, arguments, options)
    }

    /// Adds the by-value parameters, and gives their arguments.
    fn parameters(&mut self) -> Vec<Argument> {
        let scalar = self.any_scalar();
        let len = if self.profile.has_vectors { self.choices.pick(&[1, 2, 4]) } else { 1 };
        let mut arguments = Vec::new();
        for (name, ty) in [("n", Scalar::I32.into()), ("x", scalar.times(len))] {
            let value = self.kernel.add_parameter(name, ty, None);
            self.values.push((value, Spread::Uniform));
            let size = ty.element().bytes() as usize;
            let bytes = (0..ty.len())
                .flat_map(|_| self.choices.bits(ty.element()).to_le_bytes().into_iter().take(size));
            let element = [Element::Uchar, Element::Ushort, Element::Uint, Element::Ulong]
                [size.ilog2() as usize];
            arguments.push(Argument::Value(bytes.collect(), Format { element, hex: true }));
        }
        self.group_values.push(self.values[0].0);
        arguments
    }

    /// A work-item's position in its group or in the launch.
    fn linear_id(&mut self, id: Query) -> Value {
        let is_flat = self.profile.group_size[1] == 1;
        let mut b = self.builder();
        let x = b.query(id, Axis::X);
        if is_flat {
            return x;
        }
        let size = if id == Query::GlobalId { Query::GlobalSize } else { Query::LocalSize };
        let (y, width) = (b.query(id, Axis::Y), b.query(size, Axis::X));
        let row = b.binary(Binary::Mul, y, width);
        b.binary(Binary::Add, row, x)
    }

    fn builder(&mut self) -> Builder<'_> {
        Builder::new(&mut self.kernel, self.block)
    }

    fn read(&mut self, variable: Variable) -> Value {
        self.variables.read(&mut self.kernel, self.block, variable)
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
