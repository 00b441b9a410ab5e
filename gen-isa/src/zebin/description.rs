//! What the description of a device and a kernel must meet, whichever container it comes from.

use super::ZebinError;
use crate::{Isa, KernelInfo, PayloadContent, WalkOrder};

/// One of the numbers by which a binary names its device.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub(super) enum DeviceId {
    #[error("product family {0}")]
    ProductFamily(u32),
    #[error("core family {0}")]
    CoreFamily(u32),
    #[error("architecture {0}.{1}")]
    Architecture(u32, u32),
}

impl DeviceId {
    pub fn isa(self) -> Result<Isa, ZebinError> {
        let is_named = |isa: &Isa| match self {
            Self::ProductFamily(id) => isa.definition().product_families.contains(&id),
            Self::CoreFamily(id) => isa.definition().core_family == id,
            Self::Architecture(id, release) => {
                let releases = isa.definition().releases;
                isa.definition().architecture == id
                    && releases.iter().any(|range| range.contains(&release))
            }
        };
        Isa::ALL.iter().copied().find(is_named).ok_or_else(|| {
            let known: Vec<_> = Isa::ALL.iter().map(Isa::to_string).collect();
            ZebinError::Unsupported(format!("a device other than {} ({self})", known.join(" or ")))
        })
    }
}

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

/// The instruction set with as many registers as a kernel asks for.
pub(super) fn with_registers(isa: Isa, count: u32) -> Result<Isa, Obstacle> {
    isa.with_registers(count).ok_or_else(|| Obstacle::Needs(format!("{count} registers")))
}

pub(super) fn walk_order(dimensions: [u32; 3]) -> Result<WalkOrder, Obstacle> {
    WalkOrder::new(dimensions)
        .ok_or_else(|| Obstacle::Needs(format!("the walk order {dimensions:?}")))
}

impl KernelInfo {
    /// Fails unless the cross-thread data fits in the registers.
    pub(super) fn check_payload_fits(&self) -> Result<(), Obstacle> {
        let room = (self.isa.grf_count() - self.cross_thread_register()) * self.isa.grf_bytes();
        if self.cross_thread_bytes() > room {
            return Err(Obstacle::Needs("more argument bytes than the registers hold".into()));
        }
        Ok(())
    }

    /// An argument that the payload or the binding table names, and the kernel does not have.
    pub(super) fn unlisted_argument(&self) -> Option<u32> {
        let in_payload =
            self.payload.iter().chain(&self.bindless).filter_map(|field| match field.content {
                PayloadContent::Value { argument, .. }
                | PayloadContent::BufferAddress { argument }
                | PayloadContent::BufferOffset { argument }
                | PayloadContent::BufferSize { argument }
                | PayloadContent::Property { argument, .. }
                | PayloadContent::LocalOffset { argument, .. } => Some(argument),
                _ => None,
            });
        let mut used = in_payload.chain(self.bindings.iter().map(|binding| binding.argument));
        used.find(|&argument| argument as usize >= self.arguments.len())
    }
}
