//! How far a right result may differ from the interpreter's.
//!
//! The IR leaves five things open: the bits of a computed NaN, the address of an object, the outcome
//! of a race, the last bits of a math function, and `any`. A run is watched, and each bit that might be otherwise is followed through
//! values and memory.
//!
//! Invariants:
//! - A bit that is not marked open is the same in every right run. The reverse need not hold.
//! - Every right run takes the same paths and touches the same bytes. Where an open bit could change
//!   that, one run says nothing of the others, and the watch ends with [`Error::Unspecified`].
//!
//! [`shade`] is what is known of a value, [`rules`] how operations pass that on, [`races`] which
//! bytes are contested, and [`watcher`] applies them to a run.

mod devices;
mod pages;
mod races;
mod rules;
mod shade;
mod watcher;

use rustc_hash::FxHashMap;

use super::plan::Plan;
use super::{Error, Invocation, Region, execute};
use crate::Kernel;
use pages::Pages;
use races::Contests;
pub(super) use rules::undefined_bits;
use shade::{Byte, Meaning, Shade};
use watcher::Watcher;

/// The bits of a launch's results that the IR leaves open.
#[derive(Clone, Debug)]
pub struct Leeway {
    buffers: Pages<Byte>,
    has_races: bool,
    prints_open_bits: bool,
}

/// Who computes the math functions in the runs that are compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Approximations {
    /// The interpreter, so each has one result.
    Interpreted,
    /// Anyone.
    Open,
}

impl Leeway {
    /// Runs a verified kernel on the launch that `input` gives: once, or twice if work-items share
    /// what they write.
    ///
    /// # Errors
    /// As [`super::run`], and if something unspecified decides a branch, an address or a divisor.
    pub fn of(
        kernel: &Kernel,
        input: impl Fn() -> Result<Invocation, Error>,
    ) -> Result<Self, Error> {
        Self::with(Approximations::Interpreted, kernel, input)
    }

    /// The same, where math functions may be computed otherwise.
    ///
    /// # Errors
    /// As [`Self::of`].
    pub fn with(
        approximations: Approximations,
        kernel: &Kernel,
        input: impl Fn() -> Result<Invocation, Error>,
    ) -> Result<Self, Error> {
        let kernel = &*kernel.inlined();
        let plan = Plan::reference(kernel);
        let watch = |contests| {
            let mut watcher = Watcher::new(kernel, approximations, contests);
            execute(&plan, &mut input()?, Some(&mut watcher)).map(|_| watcher)
        };
        let mut watcher = watch(Contests::default())?;
        // A read may race with a write that comes after it.
        if !watcher.races.contests.is_empty() {
            let Watcher { races, .. } = watcher;
            watcher = watch(races.contests)?;
        }
        Ok(Self {
            has_races: watcher.races.contests.has_races(),
            prints_open_bits: watcher.prints_open_bits,
            buffers: watcher.buffers,
        })
    }

    /// Whether there is no race, and one right value for every byte.
    pub fn is_none(&self) -> bool {
        !self.has_races && !self.prints_open_bits && self.buffers.items().all(|byte| byte.open == 0)
    }

    /// Whether every right run prints the same records, in some order.
    pub fn is_print_fixed(&self) -> bool {
        !self.prints_open_bits
    }

    /// The bytes of the buffer at `position` that no right run leaves as `actual` has them, if the
    /// interpreter leaves `expected`.
    pub fn wrong_bytes<'a>(
        &'a self,
        position: usize,
        [expected, actual]: [&'a [u8]; 2],
    ) -> impl Iterator<Item = usize> + 'a {
        let byte = move |offset| self.buffers.get(Region::Buffer(position), offset);
        // How far each buffer lies from where the interpreter has it.
        let mut displacements = FxHashMap::default();
        let is_wrong = move |&offset: &usize| {
            let first = byte(offset);
            let Some(size) = first.starts_whole().filter(|size| offset + size <= actual.len())
            else {
                return (expected[offset] ^ actual[offset]) & !first.open != 0;
            };
            let [right, found] = [expected, actual].map(|bytes| {
                bytes[offset..][..size]
                    .iter()
                    .rev()
                    .fold(0, |bits, &byte| bits << 8 | u64::from(byte))
            });
            let shade = Shade::from_fn(size, |index| byte(offset + index));
            let distance = found.wrapping_sub(right);
            (expected[offset] ^ actual[offset]) & !first.open != 0
                || match shade.meaning(size) {
                    Meaning::Nan => !shade::is_nan(size, found),
                    Meaning::Address(object) if object.is_buffer => {
                        *displacements.entry(object).or_insert(distance) != distance
                    }
                    Meaning::Address(_) | Meaning::Bits => false,
                }
        };
        (0..expected.len().min(actual.len())).filter(is_wrong)
    }
}
