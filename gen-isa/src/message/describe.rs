//! Messages in words, for listings and faults.

use std::fmt::{self, Display, Formatter};

use super::memory::{Access, Addressing, MemoryOp, Shape, Surface};
use super::{ImageAction, ImageOp, Message};

impl Display for Access {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::Read => f.write_str("read"),
            Self::Write => f.write_str("write"),
            Self::Atomic { operation, .. } => write!(f, "atomic {operation:?}"),
        }
    }
}

impl Display for Surface {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::Bound(index) => write!(f, "surface {index}"),
            Self::Bindless(_) => f.write_str("bindless surface"),
            Self::Scratch(_) => f.write_str("scratch memory"),
            Self::Local => f.write_str("local memory"),
            Self::Stateless32 => f.write_str("32-bit address"),
            Self::Stateless64 => f.write_str("64-bit address"),
        }
    }
}

impl Display for Message {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match *self {
            Self::EndOfThread => f.write_str("end of thread"),
            Self::Barrier => f.write_str("barrier"),
            Self::Fence { is_local: true, .. } => f.write_str("fence, local memory"),
            Self::Fence { .. } => f.write_str("fence"),
            Self::Prefetch => f.write_str("prefetch"),
            Self::Memory(op) => op.fmt(f),
            Self::Image(op) => op.fmt(f),
        }
    }
}

impl Display for ImageOp {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self.action {
            ImageAction::Sample { .. } => f.write_str("sample")?,
            ImageAction::Load { .. } => f.write_str("read of a pixel by the sampler")?,
            ImageAction::Size => f.write_str("size of an image")?,
            ImageAction::Typed(access) => write!(f, "{access} of a pixel")?,
            ImageAction::Block(access, _) => write!(f, "media block {access}")?,
        }
        write!(f, ", {}", self.surface)
    }
}

impl Display for MemoryOp {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let Self { access, surface, addressing, shape, offset, .. } = *self;
        let (Shape { element_bytes, elements, .. }, bytes) = (shape, shape.reach());
        if let Some(start) = self.spill_offset() {
            return write!(f, "scratch {access} of bytes {start}..{}", start + bytes);
        }
        match shape.count() {
            _ if let Addressing::Tile(tile) = addressing => {
                let transposed = if tile.is_transposed { "transposed " } else { "" };
                let interleaved = if tile.is_interleaved { "interleaved " } else { "" };
                write!(
                    f,
                    "{transposed}{interleaved}2D block {access} of {element_bytes}-byte elements"
                )?;
            }
            _ if self.block().is_some() => write!(f, "block {access} of {bytes} bytes")?,
            _ if elements == 1 => write!(f, "{access} of {bytes} bytes")?,
            count if count == elements.trailing_ones() => {
                write!(f, "{access} of {count} x {element_bytes} bytes")?;
            }
            _ => {
                let enabled = "xyzw".chars().zip(0..).filter(|(_, bit)| elements >> bit & 1 != 0);
                write!(f, "{access} of {}", enabled.map(|(name, _)| name).collect::<String>())?;
            }
        }
        write!(f, ", {surface}")?;
        if offset == 0 { Ok(()) } else { write!(f, " {offset:+}") }
    }
}
