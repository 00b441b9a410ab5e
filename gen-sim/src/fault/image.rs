//! Coordinates outside an image.

use std::fmt;

use super::{FaultKind, MemoryAccess, Operation, Space};

/// One lane's access to a pixel that its image does not have.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OutsideImage {
    /// What it does.
    pub operation: Operation,
    /// The image.
    pub space: Space,
    /// The pixel, in as many coordinates as the image has.
    pub position: Vec<i32>,
    /// The image's extent in each.
    pub size: Vec<u32>,
}

impl OutsideImage {
    pub(crate) fn new(
        MemoryAccess { operation, space, .. }: MemoryAccess,
        position: &[i32],
        size: &[u32],
    ) -> Self {
        Self { operation, space, position: position.into(), size: size.into() }
    }
}

impl From<OutsideImage> for FaultKind {
    fn from(access: OutsideImage) -> Self {
        Self::OutsideImage(access.into())
    }
}

impl fmt::Display for OutsideImage {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let position: Vec<_> = self.position.iter().map(i32::to_string).collect();
        let size: Vec<_> = self.size.iter().map(u32::to_string).collect();
        let (Self { operation, space, .. }, position, size) =
            (self, position.join(", "), size.join(" x "));
        write!(f, "{operation} of pixel ({position}) of {space}, which has {size}")
    }
}
