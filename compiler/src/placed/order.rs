//! Carries the proof of an allocation over a pass that only reorders instructions, or adds waits.
//!
//! Each instruction gets a *name*, made of its text and the names of the last writers of all the
//! registers that it touches. Each branch counts as a writer of every register, and as a reader too.
//! Two orders compute the same in registers if they give the same names.

use std::hash::BuildHasher;

use gen_isa::{Annotation, Instruction, Isa, Label, Operands, SyncFunction};
use rustc_hash::FxBuildHasher;

use super::{Footprint, Placed, Registers};
use crate::{Error, Spot};

/// What [`crate::Intermediate::prove`] comes to, where it finds no fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Proof {
    /// All that it checks at this stage holds.
    Given,
    /// The latest pass did more to allocated code than to reorder it, so the proof of the allocation
    /// says nothing of what it has now.
    Lost,
}

/// The digest of an instruction's text, its name, and its position.
type Named = (u64, u64, usize);

impl Placed {
    pub fn prove_order(&self, earlier: &[Instruction]) -> Result<Proof, Error> {
        let code = &self.code.instructions;
        if code == earlier {
            return Ok(Proof::Given);
        }
        let [old, new] = [earlier, code].map(|code| names(self.info.isa, code));
        if !old.iter().map(|it| it.0).eq(new.iter().map(|it| it.0)) {
            return Ok(Proof::Lost);
        }
        let is_new = |named: &&Named| {
            old.binary_search_by_key(&(named.0, named.1), |it| (it.0, it.1)).is_err()
        };
        new.iter().filter(is_new).map(|it| it.2).min().map_or(Ok(Proof::Given), |first| {
            Err(Error::UnprovenAllocation {
                spot: Spot::Code(Label(first as u32)),
                instruction: code[first].to_string().trim().to_owned(),
                reason: "in the new order, its registers hold other values".to_owned(),
                others: Vec::new(),
            })
        })
    }
}

/// Sorted, and without the instructions that only wait for tokens.
fn names(isa: Isa, code: &[Instruction]) -> Vec<Named> {
    let (mut writers, mut named) = ([0; Registers::COUNT], Vec::with_capacity(code.len()));
    for (position, instruction) in code.iter().enumerate() {
        if matches!(instruction.operands, Operands::Sync { function, .. } if function != SyncFunction::Barrier)
        {
            continue;
        }
        let mut bare = Instruction { annotation: Annotation::NONE, ..instruction.clone() };
        bare.labels_mut().for_each(|label| *label = Label(0));
        let (text, Footprint { reads, writes }) =
            (FxBuildHasher.hash_one(&bare), Footprint::of(isa, instruction));
        let name = if bare.labels().next().is_some() {
            let name = FxBuildHasher.hash_one((text, writers));
            writers.fill(name);
            name
        } else {
            let name = (reads | writes)
                .members()
                .fold(text, |name, it| FxBuildHasher.hash_one((name, writers[it])));
            writes.members().for_each(|register| writers[register] = name);
            name
        };
        named.push((text, name, position));
    }
    named.sort_unstable();
    named
}
