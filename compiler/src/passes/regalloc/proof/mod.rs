//! Proves an allocation right for every input and execution mask, without knowing how it was made.
//!
//! Each dword of each virtual register, and each virtual flag, is a *symbol*. Each dword of the
//! register file and of the spill area, and each flag, is a *place*. The allocation is right if every
//! operand is read from a place that holds its symbol.
//!
//! A state says which symbol each place holds, as seen by the lanes on one path. At any point one
//! group of lanes is active, and others wait: for an `else`, an `endif`, the next trip of a loop, or
//! its end. The thread's instructions act on all of these groups.
//!
//! | Instruction | For the active lanes | For waiting lanes |
//! |---|---|---|
//! | Masked write | The place holds the symbol, and its other copies are stale | The place is lost, unless its symbol belongs to the same lane as the write |
//! | NoMask write | The same | The place is lost, unless it held the symbol. Its other copies are stale |
//! | Predicated or sub-dword write | The same, but only if the place held the symbol before | As for any write |
//! | NoMask fill, spill or added move | The place holds what its source does | The place is lost, unless it gets back what it had |
//! | Masked spill or added move | The same, if each dword belongs to the lane that moves it | As for a masked write |
//!
//! A write that is repeated before a use counts as the write itself, if it is its register's only one
//! and its sources cannot have changed. Where it first stood, it may then be left out.
//!
//! A NoMask instruction that keeps to its lanes may compute from places that waiting lanes have lost.
//! Its result is then *spoilt*: lost for them, and an error only once something reads across lanes.
//!
//! Where groups join, a place keeps a symbol only if it holds it for both. A symbol that a group has
//! never written is *undefined*, and every place holds it. So is, at the top of a loop, one that is
//! first mentioned inside: see [`crate::machine`]. A thread skips code that no lane runs, so waiting
//! lanes gain nothing from it. Loops are repeated until no state changes.
//!
//! [`pairing`] checks that the placed code is the original plus moves, and reduces it to [`events`]:
//! these reads, writes and copies. [`flow`] follows them, and [`waiting`] keeps their toll on waiting lanes.
//! Where a read fails, [`history`] says how its place came to hold something else.

mod events;
mod flow;
mod history;
mod pairing;
mod state;
#[cfg(test)]
mod tests;
mod waiting;

use cranelift_entity::{EntitySet, SecondaryMap};

use crate::machine::{Assignment, Machine, VReg};
use crate::{Error, Spot};

/// An allocation, with the code that it was made for.
#[derive(Clone, Debug)]
pub(crate) struct Evidence {
    /// Apart from its inserted instructions, the allocator's input.
    pub original: Machine,
    pub placed: Machine,
    pub assignment: Assignment,
    pub repeats: Repeats,
}

/// What the allocator says it has computed again. The proof checks that it may.
#[derive(Clone, Debug, Default)]
pub(crate) struct Repeats {
    /// For a temporary, the register whose write is repeated into it.
    pub of: SecondaryMap<VReg, Option<VReg>>,
    /// The registers whose own write is left out.
    pub dropped: EntitySet<VReg>,
}

/// Why the instruction at a position of the placed code may be wrong.
struct Objection {
    position: usize,
    reason: String,
    /// The positions of others that have a part in that, and what each does.
    others: Vec<(usize, String)>,
}

impl Evidence {
    pub fn prove(&self) -> Result<(), Error> {
        let outcome = pairing::script(self).and_then(|script| flow::follow(&script));
        outcome.map_err(|Objection { position, reason, others }| Error::UnprovenAllocation {
            spot: Spot::Virtual(position),
            instruction: self.placed.code[position].to_string().trim().to_owned(),
            reason,
            others: others.into_iter().map(|(at, part)| (Spot::Virtual(at), part)).collect(),
        })
    }
}
