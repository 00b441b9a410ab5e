//! What is submitted, and the fences that order it.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;

use parking_lot::Mutex;

use crate::memory::AddressSpace;

/// Says whether a job is done.
#[derive(Clone, Default)]
pub(crate) struct Fence(Arc<AtomicBool>);

/// An address space that may change while a job runs in it. A command sees one state throughout.
#[derive(Clone, Default)]
pub(crate) struct Vm(Arc<Mutex<Arc<AddressSpace>>>);

pub(crate) struct Job {
    pub waits: Vec<Fence>,
    pub vm: Vm,
    /// The address of its first command, unless it only orders others.
    pub batch: Option<u64>,
    /// Addresses in its space, and what to store there at its end.
    pub user_fences: Vec<(u64, u64)>,
    pub done: Fence,
}

impl Fence {
    pub fn signalled() -> Self {
        Self(Arc::new(true.into()))
    }

    pub fn is_signalled(&self) -> bool {
        self.0.load(SeqCst)
    }

    pub(super) fn signal(&self) {
        self.0.store(true, SeqCst);
    }
}

impl Vm {
    pub fn of(space: Arc<AddressSpace>) -> Self {
        Self(Arc::new(space.into()))
    }

    pub fn now(&self) -> Arc<AddressSpace> {
        Arc::clone(&self.0.lock())
    }

    pub fn change<T>(&self, change: impl FnOnce(&mut AddressSpace) -> T) -> T {
        change(Arc::make_mut(&mut self.0.lock()))
    }
}
