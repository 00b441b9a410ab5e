//! A dispatch, joined to the memory that it runs on.

use std::sync::Mutex;
use std::sync::atomic::AtomicBool;

use gen_isa::Surface;

use super::Instructions;
use super::tally::Ledger;
use super::views::{self, Views};
use super::window::Window;
use crate::fault::Trap;
use crate::memory::{Journal, Storage};
use crate::outcome::GroupError;
use crate::{
    Buffer, Checks, Dispatch, Heap, Image, LaunchError, Memory, RunError, SamplerState,
    SurfaceState,
};

/// What every thread of a dispatch starts from.
pub(crate) struct Bindings<'a> {
    pub memory: &'a Memory,
    pub dispatch: &'a Dispatch<'a>,
    /// By binding table index.
    pub surfaces: Vec<Window<'a>>,
    /// By entry of the heap, if that is listed.
    bindless: Vec<Window<'a>>,
    pub indirect_data: Storage,
    pub views: Views<'a>,
    pub group_count: u64,
    pub ledger: Ledger,
    /// By instruction, whether the sanitizer waits to see a load used before it lets it race.
    pub held_loads: Vec<bool>,
    /// Whether it may leave out of its history the reads of a buffer that seems to be only read, and
    /// whether such a buffer has then been written.
    pub skips_reads: bool,
    pub has_skipped_too_much: AtomicBool,
    /// What the sanitizer has seen overwritten.
    pub journal: Mutex<Journal>,
}

fn window<'a>(memory: &'a Memory, dispatch: &Dispatch, state: SurfaceState) -> Window<'a> {
    match state {
        SurfaceState::Null | SurfaceState::Span(_) | SurfaceState::Unsupported(_) => None,
        SurfaceState::Buffer(buffer) | SurfaceState::Image(Image { buffer, .. }) => {
            views::window(memory, &dispatch.notes, buffer, 0)
        }
    }
    .unwrap_or(Window::empty(0))
}

impl<'a> Bindings<'a> {
    pub fn new(
        code: &Instructions,
        dispatch: &'a Dispatch,
        memory: &'a Memory,
    ) -> Result<Self, LaunchError> {
        let windows = |states: &[SurfaceState]| {
            states.iter().map(|&state| window(memory, dispatch, state)).collect()
        };
        let mut indirect_data = Storage::zeroed(dispatch.indirect_data.len())?;
        indirect_data.bytes_mut().copy_from_slice(&dispatch.indirect_data);
        Ok(Self {
            memory,
            dispatch,
            group_count: dispatch.check(code.layout().isa, code.layout().grf_count())?,
            surfaces: windows(&dispatch.surfaces),
            bindless: match &dispatch.bindless {
                Heap::Listed(states) => windows(states),
                Heap::Resident(_) => Vec::new(),
            },
            indirect_data,
            views: Views::new(memory, &dispatch.notes),
            ledger: Ledger::default(),
            held_loads: Vec::new(),
            skips_reads: false,
            has_skipped_too_much: false.into(),
            journal: Mutex::default(),
        })
    }

    /// The surface at an entry of the heap, or the part of it that has an offset.
    #[inline(always)]
    pub fn bindless(&self, entry: u32, offset: u64) -> Window<'a> {
        self.bindless.get(entry as usize).copied().unwrap_or_else(|| self.unlisted(entry, offset))
    }

    #[inline(never)]
    fn unlisted(&self, entry: u32, offset: u64) -> Window<'a> {
        match self.dispatch.bindless {
            Heap::Listed(_) => Window::empty(0),
            Heap::Resident(heap) => match heap.state(entry, self.memory) {
                SurfaceState::Span(start) => {
                    let buffer = self.memory.buffer_at(start + offset);
                    let part = |it: Buffer| {
                        views::window(
                            self.memory,
                            &self.dispatch.notes,
                            it,
                            it.address().wrapping_sub(start),
                        )
                    };
                    buffer.and_then(part).unwrap_or(Window::empty(0))
                }
                state => window(self.memory, self.dispatch, state),
            },
        }
    }

    pub fn state(&self, surface: Surface) -> SurfaceState {
        let listed = match (surface, &self.dispatch.bindless) {
            (Surface::Bound(index), _) => self.dispatch.surfaces.get(usize::from(index)),
            (Surface::Bindless(entry), Heap::Listed(states)) => states.get(entry as usize),
            (Surface::Bindless(entry), Heap::Resident(heap)) => {
                return heap.state(entry, self.memory);
            }
            (
                Surface::Scratch(_) | Surface::Local | Surface::Stateless32 | Surface::Stateless64,
                _,
            ) => None,
        };
        listed.copied().unwrap_or(SurfaceState::Null)
    }

    pub fn sampler(&self, pointer: u32) -> Result<SamplerState, Trap> {
        let Dispatch { bindless, sampler_table, samplers, .. } = self.dispatch;
        match bindless {
            Heap::Resident(heap) => heap.sampler(pointer, self.memory).map_err(Trap::unsupported),
            Heap::Listed(_) => {
                let entry = pointer.wrapping_sub(*sampler_table) / SamplerState::BYTES;
                samplers
                    .get(entry as usize)
                    .copied()
                    .ok_or_else(|| Trap::illegal("the message names no sampler"))
            }
        }
    }

    /// The outcome of a launch, with the faults that it survived.
    pub fn conclude<T>(&self, outcome: Result<T, GroupError>) -> Result<T, RunError> {
        let is_counting = self.dispatch.settings.checks != Checks::FirstFault;
        let faults = match &outcome {
            Ok(_) if is_counting => self.ledger.close(None),
            Err((group, RunError::Fault(fault))) if is_counting => {
                self.ledger.close(Some((*group, (**fault).clone())))
            }
            _ => None,
        };
        faults.map_or(outcome.map_err(|(_, error)| error), |faults| Err(RunError::Faults(faults)))
    }
}
