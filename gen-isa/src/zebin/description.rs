//! What the description of a kernel must meet, whichever container it comes from.

use super::ZebinError;
use crate::{GRF_BYTES, Isa, KernelInfo, PayloadContent, WalkOrder};

/// What keeps one kernel from being described.
pub(super) enum Obstacle {
    /// The kernel is unsupported, and the rest of its file is usable.
    Needs(String),
    Damage(ZebinError),
}

impl From<ZebinError> for Obstacle {
    fn from(error: ZebinError) -> Self {
        Self::Damage(error)
    }
}

/// Fails unless the hardware has as many registers as a kernel asks for.
pub(super) fn check_register_count(count: u32) -> Result<(), Obstacle> {
    if count > Isa::default().grf_count() {
        return Err(Obstacle::Needs(format!("{count} registers")));
    }
    Ok(())
}

pub(super) fn walk_order(dimensions: [u32; 3]) -> Result<WalkOrder, Obstacle> {
    WalkOrder::new(dimensions)
        .ok_or_else(|| Obstacle::Needs(format!("the walk order {dimensions:?}")))
}

impl KernelInfo {
    /// Fails unless the cross-thread data fits in the registers.
    pub(super) fn check_payload_fits(&self) -> Result<(), Obstacle> {
        let room = (Isa::default().grf_count() - self.cross_thread_register()) * GRF_BYTES;
        if self.payload.iter().any(|field| field.offset.saturating_add(field.bytes) > room) {
            return Err(Obstacle::Needs("more argument bytes than the registers hold".into()));
        }
        Ok(())
    }

    /// An argument that the payload or the binding table names, and the kernel does not have.
    pub(super) fn unlisted_argument(&self) -> Option<u32> {
        let in_payload = self.payload.iter().filter_map(|field| match field.content {
            PayloadContent::Value { argument, .. }
            | PayloadContent::BufferAddress { argument }
            | PayloadContent::BufferOffset { argument }
            | PayloadContent::BufferSize { argument }
            | PayloadContent::LocalOffset { argument, .. } => Some(argument),
            _ => None,
        });
        let mut used = in_payload.chain(self.bindings.iter().map(|binding| binding.argument));
        used.find(|&argument| argument as usize >= self.arguments.len())
    }
}
