//! Messages in words, for listings and faults.

use std::fmt::{self, Display, Formatter};

use super::{Access, Message, Surface};

impl Display for Access {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Read => "read",
            Self::Write => "write",
        })
    }
}

impl Display for Surface {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::Bound(index) => write!(f, "surface {index}"),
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
            Self::Fence { .. } => f.write_str("fence"),
            Self::Untyped { access, surface, components, .. } => {
                let enabled = "xyzw".chars().zip(0..).filter(|(_, bit)| components >> bit & 1 != 0);
                let components: String = enabled.map(|(name, _)| name).collect();
                write!(f, "untyped {access} of {components}, {surface}")
            }
            Self::Scattered { access, surface, element_bytes, count, .. } => {
                write!(f, "scattered {access} of {count} x {element_bytes} bytes, {surface}")
            }
            Self::Atomic { operation, surface, bytes, .. } => {
                write!(f, "atomic {operation:?} of {bytes} bytes, {surface}")
            }
            Self::Block { access, surface, size, .. } => {
                write!(f, "block {access} of {} bytes, {surface}", size.bytes())
            }
            Self::Scratch { access, offset, registers, .. } => {
                let end = u32::from(offset) + u32::from(registers);
                write!(f, "scratch {access} of slots {offset}..{end}")
            }
        }
    }
}
