//! How a generation's threads run: what starts them, where the same instruction acts differently, and what memory does for them.

use super::Isa;

pub(crate) struct Threads {
    pub walker: Walker,
    /// The bits of sr0.0 that, packed together, number a hardware thread.
    pub id_bits: u32,
    /// Whether dwords can be in every accumulator, and not only in the first.
    pub has_dword_accumulators: bool,
    /// Whether a `mach` that does not write the accumulator is a `macl`.
    pub spells_macl_as_mach: bool,
    /// Whether a forward `goto` takes the channels that pass its predicate, and not those that fail.
    pub goto_takes_passing: bool,
    /// Whether the data port has a fence for local memory alone.
    pub has_local_fence: bool,
    /// Whether the load/store cache takes 2D blocks.
    pub has_tiles: bool,
    /// Whether it adds an offset from the extended descriptor to each address.
    pub has_message_offsets: bool,
}

/// The command that starts threads, and so what they start with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Walker {
    /// `GPGPU_WALKER`. It puts the whole payload in the registers. r0 has the address of the thread's
    /// scratch memory, and the id of its group's barrier.
    Gpgpu,
    /// `COMPUTE_WALKER`. It puts some *inline data* in r1, and the kernel loads the rest of its payload
    /// from memory: the *indirect data*. r0 says where that is and where the state of the scratch
    /// surface is, and gives the thread's position in its group and the group's number of threads.
    Compute,
}

impl Walker {
    /// The most inline data that it carries.
    pub const fn inline_bytes(self) -> u32 {
        match self {
            Self::Gpgpu => 0,
            Self::Compute => size_of::<[u32; 8]>() as u32,
        }
    }
}

impl Isa {
    /// What starts its threads.
    pub const fn walker(self) -> Walker {
        self.definition().threads.walker
    }

    /// Whether dwords can be in every accumulator, and not only in the first.
    pub const fn has_dword_accumulators(self) -> bool {
        self.definition().threads.has_dword_accumulators
    }

    /// Whether a `mach` that does not write the accumulator is a `macl`.
    pub const fn spells_macl_as_mach(self) -> bool {
        self.definition().threads.spells_macl_as_mach
    }

    /// Whether a forward `goto` takes the channels that pass its predicate, and not those that fail.
    pub const fn goto_takes_passing(self) -> bool {
        self.definition().threads.goto_takes_passing
    }

    /// Whether local memory has a fence of its own, which a barrier does not stand in for.
    pub const fn has_local_fence(self) -> bool {
        self.definition().threads.has_local_fence
    }

    /// Whether a message can add an offset to its addresses.
    pub const fn has_message_offsets(self) -> bool {
        self.definition().threads.has_message_offsets
    }

    /// What the hardware thread with this number reads in sr0.0.
    pub fn thread_state(self, number: u32) -> u32 {
        let positions =
            (0..u32::BITS).filter(|bit| self.definition().threads.id_bits >> bit & 1 != 0);
        positions.enumerate().map(|(from, to)| (number >> from & 1) << to).sum()
    }
}
