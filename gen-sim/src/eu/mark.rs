//! Stand-ins for synchronisation that leaves no machine code.

use gen_isa::Surface;

use super::window::Request;
use crate::{Notes, Operation};

/// Far past the end of local memory, and near the null pointer in global memory.
const FIRST_ADDRESS: u32 = 0x0FFF_0000;
/// No compiler joins two stores that lie this far apart.
const PITCH: u32 = 0x100;

/// A store that tells the sanitizer where the source synchronises. Only a launch that
/// [is marked](Notes::is_marked) knows of them.
///
/// It goes to [`Self::address`] in local or in global memory, and speaks of that memory alone. So a
/// compiler keeps it in order with the accesses that it concerns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the variants describe their field")]
pub enum Mark {
    /// A fence.
    Fence,
    /// A barrier for the lanes of this thread, which may be a fence between them too.
    SubGroupBarrier { fences: bool },
    /// The same, as part of the work-group barrier that follows, unless the compiler has dropped that.
    Barrier { fences: bool },
}

impl Mark {
    /// Each of them.
    pub const ALL: [Self; 5] = [
        Self::Fence,
        Self::SubGroupBarrier { fences: false },
        Self::SubGroupBarrier { fences: true },
        Self::Barrier { fences: false },
        Self::Barrier { fences: true },
    ];

    /// Its place in [`Self::ALL`].
    pub fn position(self) -> usize {
        Self::ALL.iter().take_while(|&&mark| mark != self).count()
    }

    /// Where it stores a dword, of any value.
    pub fn address(self) -> u32 {
        FIRST_ADDRESS + PITCH * self.position() as u32
    }

    #[inline]
    pub(crate) fn of(notes: &Notes, request: Request) -> Option<Self> {
        let may_be = notes.is_marked
            && request.operation == Operation::Write
            && matches!(request.surface, Surface::Local | Surface::Stateless64);
        may_be
            .then_some(Self::ALL)?
            .into_iter()
            .find(|mark| request.address == mark.address().into())
    }
}
