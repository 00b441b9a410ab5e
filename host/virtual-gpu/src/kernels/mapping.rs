//! An address space as the simulator's memory. The bytes stay where the driver has them.
#![allow(unsafe_code)]

use std::ptr::NonNull;
use std::sync::Arc;

use bytemuck::Pod;
use gen_sim::{Heap, Memory, Protection, ResidentHeap, SamplerState, SurfaceState};

use crate::memory::{ADDRESS_BITS, AddressSpace, unwritten_runs};
use crate::model::Model;
use crate::stop::Stop;
use crate::streamer::{Bases, BindingTable, Surface, sampler_state};

/// The latest for kernels that are known, and for those that are not.
#[derive(Default)]
pub(super) struct Mappings([Option<Mapping>; 2]);

pub(super) struct Mapping {
    pub memory: Memory,
    /// Keeps the bytes mapped.
    space: Arc<AddressSpace>,
}

/// Bytes that are adjacent both to the GPU and to the host.
struct Run {
    address: u64,
    bytes: NonNull<[u8]>,
    kind: RunKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum RunKind {
    /// A buffer of the application's, without what the driver added to it.
    Buffer {
        started_unwritten: bool,
    },
    /// The application's own memory. A driver may lend it in several pieces, which one access can span.
    Lent,
    Object,
}

impl Mappings {
    /// The application's kernels get its buffers at their exact sizes. A driver's may rely on the padding.
    ///
    /// The sanitizer does not see the host's stores, so it starts afresh each time.
    pub fn of(
        &mut self,
        space: &Arc<AddressSpace>,
        is_exact: bool,
        is_sanitized: bool,
    ) -> Result<&mut Mapping, Stop> {
        let slot = &mut self.0[usize::from(is_exact)];
        let kept = slot.take().filter(|kept| Arc::ptr_eq(&kept.space, space) && !is_sanitized);
        Ok(slot.insert(kept.map_or_else(|| Mapping::new(space, is_exact), Ok)?))
    }
}

impl Mapping {
    fn new(space: &Arc<AddressSpace>, is_exact: bool) -> Result<Self, Stop> {
        let mut memory = Memory::with_address_bits(ADDRESS_BITS);
        for Run { address, bytes, kind } in runs(space, is_exact) {
            // SAFETY: `space` keeps the pages, which end at a multiple of 8, for as long as `memory` lives.
            let buffer = unsafe { memory.share(address, bytes, Protection::ReadWrite) }?;
            if kind == (RunKind::Buffer { started_unwritten: true }) {
                for run in unwritten_runs(&space.read_bytes(address, bytes.len())?) {
                    memory.mark_uninitialized(
                        buffer.slice(run.start, run.len()).expect("it is inside"),
                    );
                }
            }
        }
        Ok(Self { memory, space: Arc::clone(space) })
    }

    /// Code may name entries that it does not use, and those may hold anything.
    pub fn table(&self, table: BindingTable, len: u8, model: &Model) -> Vec<SurfaceState> {
        (0..len)
            .map(|index| {
                table
                    .surface(index, &self.space)
                    .map_or(SurfaceState::Null, |it| it.state(&self.memory, model))
            })
            .collect()
    }
}

fn runs(space: &AddressSpace, is_exact: bool) -> Vec<Run> {
    let mut runs: Vec<Run> = Vec::new();
    // Nothing can be reached at null.
    for (address, binding) in space.bindings().filter(|&(address, _)| address != 0) {
        let pages = &binding.pages;
        let buffer = pages.buffer.as_ref().filter(|_| is_exact && binding.len == pages.len());
        let (skipped, len, kind) = match buffer {
            Some(buffer) => {
                // The simulator's buffers start at a multiple of 8.
                let start = buffer.bytes.start & !7;
                (
                    start,
                    buffer.bytes.end - start,
                    RunKind::Buffer { started_unwritten: buffer.started_unwritten },
                )
            }
            None => (
                0,
                binding.len,
                if pages.offset().is_some() { RunKind::Object } else { RunKind::Lent },
            ),
        };
        let (address, bytes) =
            (address + skipped as u64, pages.part(binding.offset + skipped, len));
        match runs.last_mut() {
            Some(last)
                if [last.kind, kind] == [RunKind::Lent; 2]
                    && last.is_followed_by(address, bytes) =>
            {
                last.bytes =
                    NonNull::slice_from_raw_parts(last.bytes.cast(), last.bytes.len() + len);
            }
            _ => runs.push(Run { address, bytes, kind }),
        }
    }
    runs
}

impl Run {
    fn is_followed_by(&self, address: u64, bytes: NonNull<[u8]>) -> bool {
        let len = self.bytes.len();
        self.address + len as u64 == address && self.bytes.addr().get() + len == bytes.addr().get()
    }
}

#[derive(Debug)]
pub(super) struct Heaps {
    pub bases: Bases,
    pub model: &'static Model,
}

fn read<T: Pod>(memory: &Memory, base: u64, offset: u64) -> Option<T> {
    let mut value = T::zeroed();
    memory.read(base + offset, bytemuck::bytes_of_mut(&mut value)).then_some(value)
}

impl ResidentHeap for Heaps {
    fn state(&self, entry: u32, memory: &Memory) -> SurfaceState {
        let base =
            if entry & Heap::AMONG_BOUND == 0 { self.bases.bindless } else { self.bases.surface };
        let offset =
            u64::from(entry & !Heap::AMONG_BOUND) * u64::from(gen_isa::Surface::STATE_BYTES);
        let surface = read(memory, base, offset);
        surface.map_or(SurfaceState::Null, |dwords| Surface(dwords).state(memory, self.model))
    }

    /// The lowest bit of a pointer says which heap it is in.
    fn sampler(&self, pointer: u32, memory: &Memory) -> Result<SamplerState, &'static str> {
        let base = if pointer & 1 == 0 { self.bases.dynamic } else { self.bases.bindless_sampler };
        let dwords = read(memory, base, (pointer & !(SamplerState::BYTES - 1)).into());
        sampler_state(dwords.ok_or("a sampler that is not in memory")?, |offset| {
            read(memory, self.bases.dynamic, offset.into())
        })
    }
}
