//! Where instructions came from. A kernel without a source pays one empty word for each.

use std::num::NonZeroU32;
use std::sync::Arc;

/// A place in the source, by its number in [`Kernel::locations`](crate::Kernel::locations).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location(NonZeroU32);

/// What a [`Location`] stands for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Position {
    /// The file, as the front end named it.
    pub file: Arc<str>,
    /// The line, from 1.
    pub line: u32,
    /// The byte in that line, from 1, or 0 for all of it.
    pub column: u32,
}

/// The positions that a kernel's instructions name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Locations(Vec<Position>);

impl Locations {
    /// Whether the kernel has no source.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// What a location of this kernel stands for.
    pub fn get(&self, location: Location) -> &Position {
        &self.0[location.0.get() as usize - 1]
    }

    /// The location here that stands for what one of another kernel does.
    pub fn import(&mut self, other: &Self, location: Location) -> Option<Location> {
        let Position { file, line, column } = other.get(location);
        self.add(file, *line, *column)
    }

    /// Numbers a place in the source. Line 0 is no place.
    pub fn add(&mut self, file: &str, line: u32, column: u32) -> Option<Location> {
        let shared = self.0.last().map(|last| &last.file).filter(|last| ***last == *file);
        let file = shared.cloned().unwrap_or_else(|| file.into());
        self.0.push(Position { file, line, column });
        NonZeroU32::new(self.0.len() as u32).filter(|_| line != 0).map(Location)
    }
}
