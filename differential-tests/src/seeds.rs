//! The case that a seed, or a fuzzer's bytes, stand for.

use arbitrary::{Arbitrary, Unstructured};
use gen_isa::{Isa, Type};

use crate::case::Case;
use crate::compilers::genlab;
use crate::generate::{Choices, generate, random_bytes};

/// More than the largest program draws.
const BYTES_PER_SEED: usize = 8 << 10;

impl Case {
    /// Program number `seed`.
    pub fn from_seed(seed: u64) -> Self {
        Self::from_seed_on(Isa::default(), seed)
    }

    /// Program number `seed` for a device. One that has no doubles gets floats in their place.
    pub fn from_seed_on(isa: Isa, seed: u64) -> Self {
        Self::from_bytes_on(isa, &random_bytes::<BYTES_PER_SEED>(seed))
    }

    /// The program that some bytes describe. Few bytes give a small one.
    pub fn from_bytes(bytes: &[u8]) -> Self {
        Self::from_bytes_on(Isa::default(), bytes)
    }

    /// The same for a device.
    pub fn from_bytes_on(isa: Isa, bytes: &[u8]) -> Self {
        let mut choices = Choices(Unstructured::new(bytes));
        // A fuzzer steers genlab's compiler by the first bytes. Other compilers draw for themselves.
        let mut configuration = genlab::draw_configuration(&mut choices);
        configuration.isa = isa;
        Self { configuration, ..generate(choices, isa.has_type(Type::Df)) }
    }
}

impl<'a> Arbitrary<'a> for Case {
    fn arbitrary(source: &mut Unstructured<'a>) -> arbitrary::Result<Self> {
        source.bytes(source.len()).map(Self::from_bytes)
    }
}
