//! Choosing the host's vector instructions at run time.
//!
//! Routines are plain loops over arrays. Each is compiled twice, for the baseline of the target and
//! for AVX2, and a step holds a pointer to the copy that suits the machine.
#![allow(unsafe_code)]

use super::micro::Micro;
use super::regroup::Footprint;
use super::{Routine, Step};
use crate::eu::{Group, Thread};
use crate::fault::Trap;

/// An instruction set that this machine is known to have.
#[derive(Clone, Copy)]
pub(super) struct Host(InstructionSet);

#[derive(Clone, Copy)]
enum InstructionSet {
    Baseline,
    #[cfg(target_arch = "x86_64")]
    Avx2,
}

/// A routine, compiled for a [`Host`].
#[derive(Clone, Copy)]
pub(super) struct Handler(&'static Compiled);

struct Compiled {
    run: unsafe fn(&[Step], &mut Thread, &mut Group) -> Result<(), Trap>,
    footprint: Option<Footprint>,
    micro: Option<Micro>,
}

/// Two that share an address do the same. Two copies of one merely fail to share a call.
impl PartialEq for Handler {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Host {
    pub const PORTABLE: Self = Self(InstructionSet::Baseline);

    pub fn detect() -> Self {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("fma")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
        {
            return Self(InstructionSet::Avx2);
        }
        Self::PORTABLE
    }

    #[inline]
    pub fn handler<R: Routine>(self) -> Handler {
        Handler(match self.0 {
            InstructionSet::Baseline => {
                &Compiled { run: each::<R>, footprint: R::FOOTPRINT, micro: R::MICRO }
            }
            #[cfg(target_arch = "x86_64")]
            InstructionSet::Avx2 => {
                &Compiled { run: with_avx2::<R>, footprint: R::FOOTPRINT, micro: R::MICRO }
            }
        })
    }
}

/// Runs the first step and those like it that follow, and hands the rest to the next routine.
#[inline(always)]
fn each<R: Routine>(steps: &[Step], thread: &mut Thread, group: &mut Group) -> Result<(), Trap> {
    let Some(Step { handler: own, .. }) = steps.first() else { return Ok(()) };
    let mut rest = steps.iter();
    while let Some(step) = rest.next() {
        R::run(step, thread, group)?;
        if let Some(next) = rest.as_slice().first().filter(|next| next.handler != *own) {
            return next.handler.call(rest.as_slice(), thread, group);
        }
    }
    Ok(())
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,fma,bmi1,bmi2")]
fn with_avx2<R: Routine>(
    steps: &[Step],
    thread: &mut Thread,
    group: &mut Group,
) -> Result<(), Trap> {
    each::<R>(steps, thread, group)
}

impl Handler {
    pub fn micro(self) -> Option<Micro> {
        self.0.micro
    }

    pub fn footprint(self) -> Option<Footprint> {
        self.0.footprint
    }

    #[inline(always)]
    pub fn call(self, steps: &[Step], thread: &mut Thread, group: &mut Group) -> Result<(), Trap> {
        // SAFETY: the function asks only for its instruction set, and a `Host` that names one
        // beyond the baseline comes only from detecting it.
        unsafe { (self.0.run)(steps, thread, group) }
    }
}

/// The signs of four lanes, as a mask. Left to itself, the optimiser gathers them one by one.
#[inline(always)]
pub(super) fn sign_bits(lanes: [i32; 4]) -> u32 {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: SSE is part of the x86-64 baseline.
    return unsafe { std::arch::x86_64::_mm_movemask_ps(bytemuck::cast(lanes)) } as u32;
    #[cfg(not(target_arch = "x86_64"))]
    lanes.iter().rev().fold(0, |mask, &lane| mask << 1 | u32::from(lane < 0))
}
