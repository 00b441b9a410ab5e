//! What a send asks of a shared function.

mod atomic;
mod data_port;
mod describe;
mod descriptors;
mod image;
mod load_store;
mod memory;
mod send;

pub use atomic::AtomicOperation;
pub use descriptors::Descriptors;
pub use image::{BlockHeader, ImageAction, ImageOp};
pub use memory::{
    Access, Addressing, Block, BlockAddress, LaneForm, MemoryOp, Shape, Surface, Tile,
};
pub use send::{MessageError, spill_bytes};

use crate::Isa;

/// The meaning of a send's descriptors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the variant describes its fields")]
pub enum Message {
    /// Tells the thread spawner that the thread is done.
    EndOfThread,
    /// Signals the work-group's barrier.
    Barrier,
    /// Orders earlier accesses, to local memory alone if it `is_local`. `commit` asks for a reply.
    Fence { commit: bool, is_local: bool },
    /// Brings memory into a cache, which no kernel can tell.
    Prefetch,
    /// Loads, stores or changes memory.
    Memory(MemoryOp),
    /// Does the same to an image, by coordinates.
    Image(ImageOp),
}

impl From<MemoryOp> for Message {
    fn from(op: MemoryOp) -> Self {
        Self::Memory(op)
    }
}

/// The registers that a message takes and gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MessageLengths {
    /// The first part of the payload: the header, or the addresses.
    pub address: u32,
    /// The rest of the payload, which `sends` can take from elsewhere.
    pub data: u32,
    /// The response.
    pub response: u32,
}

impl Message {
    /// What it does to memory, if anything.
    #[inline]
    pub const fn memory_op(self) -> Option<MemoryOp> {
        if let Self::Memory(op) = self { Some(op) } else { None }
    }

    /// The lanes that it is laid out for, if it has an address for each.
    #[inline]
    pub fn lanes(self) -> Option<u32> {
        match self {
            Self::Image(op) => (op.lanes > 0).then_some(op.lanes.into()),
            _ => self.memory_op()?.lanes(),
        }
    }

    /// The memory or the image that it reaches, and what it does there.
    pub const fn target(self) -> Option<(Surface, Access)> {
        match self {
            Self::Memory(op) => Some((op.surface, op.access)),
            Self::Image(op) => Some((op.surface, op.action.access())),
            Self::EndOfThread | Self::Barrier | Self::Fence { .. } | Self::Prefetch => None,
        }
    }

    /// How many registers it takes and gives.
    #[inline]
    pub fn lengths(self, isa: Isa) -> MessageLengths {
        if let Self::Image(op) = self {
            return op.lengths;
        }
        let Self::Memory(op) = self else {
            let response = matches!(self, Self::Fence { commit: true, .. }).into();
            return MessageLengths { address: 1, data: 0, response };
        };
        let registers = |bytes: u32| bytes.div_ceil(isa.grf_bytes());
        MessageLengths {
            address: registers(self.lanes().unwrap_or(1) * op.surface.address_bytes())
                + u32::from(op.lane_form.has_header),
            data: registers(op.data_rows() * op.row_bytes(isa)),
            response: registers(op.response_rows() * op.row_bytes(isa)),
        }
    }

    /// Whether its payload starts with a header that the descriptor must announce.
    pub(crate) fn needs_header(self) -> bool {
        match self {
            Self::EndOfThread | Self::Barrier | Self::Prefetch => false,
            Self::Fence { .. } => true,
            Self::Memory(op) => op.has_header(),
            Self::Image(op) => op.lanes == 0,
        }
    }
}
