//! The case that a seed, or a fuzzer's bytes, stand for.

use arbitrary::{Arbitrary, Unstructured};
use gen_isa::Isa;

use crate::case::{Case, Configuration};
use crate::compilers::Compiler;
use crate::compilers::genlab;
use crate::generate::{Choices, Mix, Steering, generate, mutate, random_bytes};
use crate::oracle::CheckError;

/// The programs that a compiler is given for a device.
pub struct Programs<'a> {
    mix: Mix,
    isa: Isa,
    steering: &'a Steering,
}

impl<'a> Programs<'a> {
    /// Those that a user has chosen.
    ///
    /// # Errors
    /// If the compiler does not take them.
    pub fn new(
        compiler: &dyn Compiler,
        isa: Isa,
        steering: &'a Steering,
    ) -> Result<Self, CheckError> {
        Ok(Self {
            mix: steering.apply(compiler.mix(isa)).map_err(CheckError::input)?,
            isa,
            steering,
        })
    }

    /// Number `seed`. Originals take turns.
    pub fn get(&self, seed: u64) -> Case {
        let Self { mix, isa, steering } = *self;
        let Some(turn) = seed.checked_rem(steering.originals.len() as u64) else {
            return Case::drawn(mix, isa, seed);
        };
        let bytes = random_bytes(seed, mix.size.bytes());
        let mutant = mutate(
            &steering.originals[turn as usize].case,
            Choices(Unstructured::new(&bytes)),
            mix.features,
        );
        Case { configuration: Configuration::new(isa), ..mutant }
    }
}

impl Case {
    /// Program number `seed`.
    pub fn from_seed(seed: u64) -> Self {
        Self::from_seed_on(Isa::default(), seed)
    }

    /// Program number `seed` for a device. One that has no doubles gets floats in their place.
    pub fn from_seed_on(isa: Isa, seed: u64) -> Self {
        Self::drawn(Mix::own(isa), isa, seed)
    }

    /// Program number `seed` of those that any compiler for a device takes.
    pub fn portable(isa: Isa, seed: u64) -> Self {
        Self::drawn(Mix::core(isa), isa, seed)
    }

    /// Program number `seed` of a mix.
    #[doc(hidden)]
    pub fn drawn(mix: Mix, isa: Isa, seed: u64) -> Self {
        Self::described(mix, isa, &random_bytes(seed, mix.size.bytes()))
    }

    /// The program that some bytes describe. Few bytes give a small one.
    pub fn from_bytes(bytes: &[u8]) -> Self {
        Self::from_bytes_on(Isa::default(), bytes)
    }

    /// The same for a device.
    pub fn from_bytes_on(isa: Isa, bytes: &[u8]) -> Self {
        Self::described(Mix::own(isa), isa, bytes)
    }

    fn described(mix: Mix, isa: Isa, bytes: &[u8]) -> Self {
        let mut choices = Choices(Unstructured::new(bytes));
        // A fuzzer steers genlab's compiler by the first bytes. Other compilers draw for themselves.
        let mut configuration = genlab::draw_configuration(&mut choices);
        configuration.isa = isa;
        Self { configuration, ..generate(choices, mix) }
    }
}

impl<'a> Arbitrary<'a> for Case {
    fn arbitrary(source: &mut Unstructured<'a>) -> arbitrary::Result<Self> {
        source.bytes(source.len()).map(Self::from_bytes)
    }
}
