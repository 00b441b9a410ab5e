//! Choices drawn from bytes. When the bytes run out, each takes its first and simplest option.

use arbitrary::Unstructured;
use genlab_ir::Scalar;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, SeedableRng};

pub(crate) fn random_bytes(seed: u64, count: usize) -> Vec<u8> {
    let mut bytes = vec![0; count];
    Xoshiro256PlusPlus::seed_from_u64(seed).fill_bytes(&mut bytes);
    bytes
}

/// The weight of an option of [`Choices::weighted`] that is open only if something holds.
pub(super) fn only_if(holds: bool, weight: usize) -> usize {
    if holds { weight } else { 0 }
}

pub(crate) struct Choices<'d>(pub Unstructured<'d>);

impl Choices<'_> {
    pub fn between(&mut self, low: usize, high: usize) -> usize {
        self.0.int_in_range(low..=high).unwrap_or(low)
    }

    pub fn below(&mut self, count: usize) -> usize {
        self.between(0, count - 1)
    }

    /// True this many times in a hundred, and never once the bytes have run out.
    pub fn percent(&mut self, chance: usize) -> bool {
        self.below(256) * 100 >= (100 - chance) * 256
    }

    pub fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())]
    }

    pub fn weighted<T: Copy>(&mut self, options: &[(usize, T)]) -> T {
        let total: usize = options.iter().map(|&(weight, _)| weight).sum();
        let mut left = (self.below(1 << 16) * total) >> 16;
        let is_hit = |&&(weight, _): &&(usize, T)| {
            left.checked_sub(weight).map(|rest| left = rest).is_none()
        };
        options.iter().find(is_hit).unwrap_or(&options[0]).1
    }

    pub fn word(&mut self) -> u64 {
        self.0.arbitrary().unwrap_or(0)
    }

    /// The bits of a number, often one at the edge of its type.
    pub fn bits(&mut self, scalar: Scalar) -> u64 {
        let (sign, all) = (scalar.sign_bit(), scalar.mask());
        let bits = match self.below(8) {
            0..=2 if scalar.is_float() => {
                // Near one, where arithmetic neither overflows nor swallows an operand.
                let fraction_bits = scalar.fraction_bits();
                let one = (sign - 1) >> (fraction_bits + 1) << fraction_bits;
                (one + ((self.below(256) as u64) << (fraction_bits - 5))) | (self.pick(&[0, sign]))
            }
            0..=2 => self.below(20) as u64,
            3 | 4 => self.pick(&[0, 1, all, all - 1, sign, sign - 1, sign + 1]),
            5 => 1 << self.below(scalar.bits() as usize),
            _ => self.word(),
        };
        bits & all
    }
}
