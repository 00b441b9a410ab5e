//! Reads that are faults only if their values are used.
//!
//! A compiler widens loads, and hoists them above their guards, so a right kernel reads bytes that its
//! source never asked for. Such a read goes through, and leaves a [`Suspect`] for the follower.

use std::ops::Range;

use super::registers::Slot;
use super::tally::Breach;
use super::window::Request;

/// Some bytes that the instruction at hand has read, and should not use.
pub(crate) struct Suspect {
    pub request: Request,
    /// Where the request's first byte goes in the registers.
    pub destination: u32,
    /// The bytes in question, counted from there.
    pub bytes: Range<u32>,
    pub charge: Charge,
}

impl Suspect {
    /// Its bytes in the registers.
    pub fn slot(&self) -> Slot {
        Slot { address: self.destination + self.bytes.start, bytes: self.bytes.len() as u32 }
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Charge {
    Breach(Breach),
    /// It may race. It stands for a held read in each of `channels`, numbered on from `first`.
    Race {
        first: u32,
        channels: u32,
    },
}
