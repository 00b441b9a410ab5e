//! Which of its cases a slow test takes. `GENLAB_SEED` chooses, and each test must pass for every seed.
#![allow(dead_code, reason = "each test file uses a part")]

use std::env;
use std::ops::Range;

/// It is 0 unless set, so that a plain `cargo test` repeats. CI takes it from the commit.
pub fn seed() -> u32 {
    env::var("GENLAB_SEED").map_or(0, |seed| seed.parse().expect("GENLAB_SEED is below 2^32"))
}

/// The numbers of `count` generated programs.
pub fn programs(count: u64) -> Range<u64> {
    let first = u64::from(seed()) * count;
    first..first + count
}

/// One of every `stride` cases. `GENLAB_STRIDE=1` takes them all, which takes minutes.
pub fn sample<T>(cases: impl IntoIterator<Item = T>, stride: usize) -> Vec<T> {
    share(cases, 0, stride)
}

/// A sample for the program at `position`. Neighbouring programs have all cases between them.
pub fn share<T>(cases: impl IntoIterator<Item = T>, position: usize, stride: usize) -> Vec<T> {
    let stride = env::var("GENLAB_STRIDE").map_or(stride, |stride| stride.parse().unwrap());
    cases.into_iter().skip((seed() as usize + position) % stride).step_by(stride).collect()
}
