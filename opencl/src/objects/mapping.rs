//! The parts of buffers that the application has mapped.
//!
//! What it maps is a *mirror* of the simulator's memory. A command must not touch a mapped part, but
//! one that does finds the two in step, as on a device that shares the host's memory. So the unmap
//! never discards what a command wrote.

use gen_sim::{Buffer, Memory};
use parking_lot::Mutex;

use crate::host::HostPointer;

/// Those whose map command has run, and whose unmap command has not.
static LIVE: Mutex<Vec<Mapping>> = Mutex::new(Vec::new());

#[derive(Clone, Copy)]
pub struct Mapping {
    pub mirror: HostPointer,
    /// Where `part` starts in the mirror.
    pub offset: usize,
    pub part: Buffer,
    pub is_writable: bool,
}

impl Mapping {
    /// What the application was given.
    pub fn address(self) -> usize {
        self.mirror.address() + self.offset
    }

    pub fn begin(self) {
        LIVE.lock().push(self);
    }

    pub fn end(self) {
        let key = |mapping: &Self| (mapping.address(), mapping.part, mapping.is_writable);
        LIVE.lock().extract_if(.., |live| key(live) == key(&self)).next();
    }

    /// Takes in what the application may have written.
    pub fn upload(self, memory: &mut Memory) {
        if self.is_writable {
            self.mirror.read(self.offset, memory.bytes_mut(self.part));
        }
    }
}

/// Runs a command on some buffers, and tells it what is mapped of them.
pub fn in_step<T>(
    memory: &mut Memory,
    buffers: &[Buffer],
    command: impl FnOnce(&mut Memory, Vec<gen_sim::Mapping>) -> T,
) -> T {
    let overlaps = |mapping: &&Mapping| {
        let mapped = mapping.part.addresses();
        let mut used = buffers.iter().map(|buffer| buffer.addresses());
        used.any(|used| used.start < mapped.end && mapped.start < used.end)
    };
    let mappings: Vec<_> = LIVE.lock().iter().filter(overlaps).copied().collect();
    mappings.iter().for_each(|mapping| mapping.upload(memory));
    let before: Vec<_> =
        mappings.iter().map(|mapping| memory.bytes(mapping.part).to_vec()).collect();
    let described = mappings
        .iter()
        .map(|&Mapping { part, is_writable, .. }| gen_sim::Mapping { part, is_writable });
    let outcome = command(memory, described.collect());
    // Only what changed, since another thread of the application may be writing the rest.
    for (mapping, before) in mappings.iter().zip(before) {
        let after = memory.bytes(mapping.part);
        if after != before {
            for byte in (0..after.len()).filter(|&byte| after[byte] != before[byte]) {
                mapping.mirror.write(mapping.offset + byte, &after[byte..=byte]);
            }
        }
    }
    outcome
}
