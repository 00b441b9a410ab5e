//! The programs that the application has built, and the launches that it has asked for.

use std::collections::{HashMap, VecDeque};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, LazyLock};

use gen_isa::{Kernel, Section, Zebin};
use genlab_judge::Judge;
use genlab_toolchain::{Build, Input, Toolchain};
use parking_lot::Mutex;

/// Launches that never reach the GPU, as when the driver refuses them, are forgotten after this many more.
const MOST_PENDING: usize = 1 << 16;

/// What a driver built a program from.
pub struct ProgramText {
    /// OpenCL C or SPIR-V.
    pub input: Input,
    /// The application's build options.
    pub options: String,
}

/// Read when it is first launched. `None` if it cannot be.
type Program = LazyLock<Option<Built>, Box<dyn FnOnce() -> Option<Built> + Send>>;
type Built = (Arc<Build>, Arc<Judge>);

#[derive(Default)]
pub(crate) struct Application {
    /// By the API's handle.
    programs: Mutex<HashMap<usize, Arc<Program>>>,
    /// Oldest first. Two kernels may have the same code, and then only the order tells which one runs.
    pending: Mutex<VecDeque<Known>>,
    /// Whether it has asked for Vulkan's `robustBufferAccess`.
    pub is_robust: AtomicBool,
}

/// A kernel of one of the programs.
#[derive(Clone)]
pub(super) struct Known {
    pub build: Arc<Build>,
    pub judge: Arc<Judge>,
    index: usize,
}

impl Application {
    pub fn add_program(
        &self,
        handle: usize,
        binary: Vec<u8>,
        text: Option<ProgramText>,
        mut toolchain: Toolchain,
    ) {
        let read = move || {
            let input = text.map(|text| {
                toolchain.build_options = text.options;
                text.input
            });
            let build = toolchain.adopt(&binary, input).ok()?;
            let judge = Judge::new(&build);
            Some((build.into(), judge.into()))
        };
        self.programs.lock().insert(handle, Arc::new(LazyLock::new(Box::new(read))));
    }

    pub fn add_launch(&self, program: usize, name: &str) {
        let Some(program) = self.programs.lock().get(&program).cloned() else { return };
        let Some((build, judge)) = Option::clone(&program) else { return };
        let Ok(index) = build.zebin.kernel_index(name) else { return };
        let mut pending = self.pending.lock();
        if pending.len() == MOST_PENDING {
            pending.pop_front();
        }
        pending.push_back(Known { build, judge, index });
    }

    /// Takes the oldest launch of which `recognise` makes anything.
    pub(super) fn take_launch<T>(
        &self,
        recognise: impl Fn(&Known) -> Option<T>,
    ) -> Option<(Known, T)> {
        let mut pending = self.pending.lock();
        let mut tried: Option<&Known> = None;
        let (position, found) = pending.iter().enumerate().find_map(|(position, known)| {
            let is_repeat = tried.replace(known).is_some_and(|last| last == known);
            Some((position, if is_repeat { None } else { recognise(known) }?))
        })?;
        Some((pending.remove(position)?, found))
    }
}

impl PartialEq for Known {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.build, &other.build) && self.index == other.index
    }
}

impl Known {
    pub fn zebin(&self) -> &Zebin {
        &self.build.zebin
    }

    pub fn section(&self) -> Section {
        Section::Kernel(self.index)
    }

    pub fn kernel(&self) -> &Kernel {
        &self.zebin().kernels[self.index]
    }
}
