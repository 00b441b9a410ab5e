//! A dispatch, joined to the memory that it runs on.

use std::sync::Mutex;

use super::Instructions;
use super::tally::Ledger;
use super::views::{self, Views};
use super::window::Window;
use crate::memory::{Journal, Storage};
use crate::outcome::GroupError;
use crate::{Checks, Dispatch, LaunchError, Memory, RunError, SurfaceState};

/// What every thread of a dispatch starts from.
pub(crate) struct Bindings<'a> {
    pub memory: &'a Memory,
    pub dispatch: &'a Dispatch<'a>,
    /// By binding table index.
    pub surfaces: Vec<Window<'a>>,
    /// By entry of the heap.
    pub bindless: Vec<Window<'a>>,
    pub indirect_data: Storage,
    pub views: Views<'a>,
    pub group_count: u64,
    pub ledger: Ledger,
    /// By instruction, whether the sanitizer waits to see a load used before it lets it race.
    pub held_loads: Vec<bool>,
    /// What the sanitizer has seen overwritten.
    pub journal: Mutex<Journal>,
}

impl<'a> Bindings<'a> {
    pub fn new(
        code: &Instructions,
        dispatch: &'a Dispatch,
        memory: &'a Memory,
    ) -> Result<Self, LaunchError> {
        let window = |state: &SurfaceState| match *state {
            SurfaceState::Null => None,
            SurfaceState::Buffer(buffer) => views::window(memory, &dispatch.notes, buffer, 0),
        };
        let windows = |states: &[SurfaceState]| {
            states.iter().map(|state| window(state).unwrap_or(Window::empty(0))).collect()
        };
        let mut indirect_data = Storage::zeroed(dispatch.indirect_data.len())?;
        indirect_data.bytes_mut().copy_from_slice(&dispatch.indirect_data);
        Ok(Self {
            memory,
            dispatch,
            group_count: dispatch.check(code.layout().isa, code.layout().grf_count())?,
            surfaces: windows(&dispatch.surfaces),
            bindless: windows(&dispatch.bindless),
            indirect_data,
            views: Views::new(memory, &dispatch.notes),
            ledger: Ledger::default(),
            held_loads: Vec::new(),
            journal: Mutex::default(),
        })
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
