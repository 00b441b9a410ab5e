//! What all contexts share: the settings, the device's memory and its clock.

use std::error::Error;
use std::sync::LazyLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use gen_isa::Isa;
use gen_sim::{Argument, Buffer, Device, LaunchError, Memory, NdRange, Protection};
use genlab_report::Reports;
use genlab_runtime::{Faulted, LaunchOptions, LoadedKernel, ResultChecker, bind};
use genlab_toolchain::Toolchain;
use opencl_sys::{CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_PLATFORM_NOT_FOUND_KHR};
use parking_lot::{Mutex, MutexGuard};
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::mapping::in_step;
use super::{Result, require};
use crate::compiler;
use crate::host::{self, diagnose};
use crate::settings::Settings;

static SIMULATOR: LazyLock<Option<Simulator>> = LazyLock::new(|| {
    Simulator::new().inspect_err(|problem| diagnose(format_args!("error: {problem}"))).ok()
});

pub struct Simulator {
    pub settings: Settings,
    pub isa: Isa,
    /// There is one whenever kernels are timed.
    pub model: Device,
    pub options: LaunchOptions,
    /// Held for the whole of a launch, so the device runs one kernel at a time.
    memory: Mutex<Memory>,
    /// Locked only while `memory` is.
    results: Mutex<ResultChecker>,
    allocated_bytes: Mutex<u64>,
    /// Kernels run here even with one job, clear of the stack size of the application's threads.
    threads: ThreadPool,
    started: Instant,
    /// The cycles of all kernels so far, under the cycle model.
    cycles: AtomicU64,
}

/// Starts the simulator, if the settings allow. There is no platform without it.
pub fn start() -> Result {
    require(SIMULATOR.is_some(), CL_PLATFORM_NOT_FOUND_KHR)
}

pub fn simulator() -> &'static Simulator {
    SIMULATOR.as_ref().expect("every call follows a successful start")
}

impl Simulator {
    fn new() -> std::result::Result<Self, Box<dyn Error>> {
        let settings = Settings::from_environment()?;
        let target = settings.target()?;
        let threads = ThreadPoolBuilder::new().num_threads(settings.jobs).build()?;
        Ok(Self {
            isa: target.isa(),
            model: target.machine(),
            options: LaunchOptions {
                step_budget: settings.step_budget,
                jobs: threads.current_num_threads(),
                ..LaunchOptions::finding_all(settings.sanitize)
            },
            settings,
            cycles: 0.into(),
            memory: Mutex::default(),
            results: Mutex::default(),
            allocated_bytes: Mutex::new(0),
            threads,
            started: Instant::now(),
        })
    }

    /// With the application's build options.
    pub fn toolchain(&self, options: &str) -> Toolchain {
        compiler::toolchain(self.isa, &self.settings, options)
    }

    pub fn memory(&self) -> MutexGuard<'_, Memory> {
        self.memory.lock()
    }

    fn timed_model(&self) -> Option<&Device> {
        self.settings.timing.then_some(&self.model)
    }

    /// The device's clock, in nanoseconds. Under the cycle model, only kernels advance it.
    pub fn now(&self) -> u64 {
        if let Some(model) = self.timed_model() {
            return (model.seconds(self.cycles.load(Relaxed)) * 1e9) as u64;
        }
        self.started.elapsed().as_nanos() as u64
    }

    pub fn allocate(&self, bytes: usize, protection: Protection) -> Result<Buffer> {
        let mut allocated = self.allocated_bytes.lock();
        let total = *allocated + bytes as u64;
        require(total <= self.settings.memory_bytes, CL_MEM_OBJECT_ALLOCATION_FAILURE)?;
        let buffer = self.memory().allocate(bytes, protection);
        buffer.inspect(|_| *allocated = total).or(Err(CL_MEM_OBJECT_ALLOCATION_FAILURE))
    }

    pub fn free(&self, buffer: Buffer) {
        self.memory().free(buffer);
        *self.allocated_bytes.lock() -= buffer.size() as u64;
    }

    /// Runs a kernel, and prints what it printed even if it then faulted.
    pub fn run<'k>(
        &self,
        kernel: &'k LoadedKernel,
        range: NdRange,
        arguments: Vec<Argument>,
    ) -> std::result::Result<Option<Faulted<'k>>, LaunchError> {
        let memory = &mut *self.memory();
        let buffers = arguments.iter().filter_map(|argument| match argument {
            Argument::Buffer(buffer) => Some(*buffer),
            _ => None,
        });
        let buffers: Vec<_> = buffers.collect();
        let mut launch = bind(range, arguments, self.options, memory)?;
        self.results.lock().watch(kernel, &mut launch);
        let outcome = in_step(memory, &buffers, |memory, mappings| {
            launch.mappings = mappings;
            let model = self.timed_model();
            self.threads.install(|| kernel.launcher().run(memory, &launch, model))
        })?;
        if !outcome.printed.text.is_empty() {
            _ = host::print(&outcome.printed.text);
        }
        outcome.warning().into_iter().for_each(|text| diagnose(format_args!("warning: {text}")));
        if let Ok(figures) = &outcome.result {
            self.cycles.fetch_add(figures.cycles.unwrap_or(0), Relaxed);
        }
        Ok(outcome.result.err())
    }

    /// The uninitialised values that kernels left in what the application is reading.
    pub fn check_results(&self, parts: impl IntoIterator<Item = Buffer>) -> Reports {
        let memory = &mut *self.memory();
        self.results.lock().check(memory, parts)
    }
}
