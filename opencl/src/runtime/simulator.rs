//! What all contexts share: the settings, the device's memory and its clock.

use std::error::Error;
use std::sync::LazyLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use gen_sim::{
    Argument, Buffer, Checks, Device, Executable, Launch, Memory, PrintfBuffer, Protection,
    RunError,
};
use opencl_sys::{CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_PLATFORM_NOT_FOUND_KHR};
use parking_lot::{Mutex, MutexGuard};
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::mapping::in_step;
use super::{Result, require};
use crate::Settings;
use crate::host::{self, diagnose};

static SIMULATOR: LazyLock<Option<Simulator>> = LazyLock::new(|| {
    Simulator::new().inspect_err(|problem| diagnose(format_args!("error: {problem}"))).ok()
});

pub struct Simulator {
    pub settings: Settings,
    pub model: Device,
    /// Held for the whole of a launch, so the device runs one kernel at a time.
    memory: Mutex<Memory>,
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
        let threads = ThreadPoolBuilder::new().num_threads(settings.jobs).build();
        Ok(Self {
            model: settings.load_device()?,
            settings,
            cycles: 0.into(),
            memory: Mutex::default(),
            allocated_bytes: Mutex::new(0),
            threads: threads?,
            started: Instant::now(),
        })
    }

    pub fn checks(&self) -> Checks {
        if self.settings.sanitize { Checks::Sanitize } else { Checks::AllFaults }
    }

    pub fn memory(&self) -> MutexGuard<'_, Memory> {
        self.memory.lock()
    }

    /// The device's clock, in nanoseconds. Under the cycle model, only kernels advance it.
    pub fn now(&self) -> u64 {
        if self.settings.timing {
            return (self.model.seconds(self.cycles.load(Relaxed)) * 1e9) as u64;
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
    pub fn run(
        &self,
        executable: &Executable,
        mut launch: Launch,
    ) -> std::result::Result<(), RunError> {
        let memory = &mut *self.memory();
        let printf = PrintfBuffer::for_kernel(executable.info(), memory)
            .map_err(gen_sim::LaunchError::from)?;
        launch.printf_buffer = printf.as_ref().map(PrintfBuffer::buffer);
        launch.jobs = self.threads.current_num_threads();
        launch.step_budget =
            self.settings.step_budget.unwrap_or(launch.checks.default_step_budget());
        let buffers = launch.arguments.iter().filter_map(|argument| match argument {
            Argument::Buffer(buffer) => Some(*buffer),
            _ => None,
        });
        let outcome = in_step(memory, &buffers.collect::<Vec<_>>(), |memory, mappings| {
            launch.mappings = mappings;
            self.threads.install(|| {
                if self.settings.timing {
                    let timing = executable.run_timed(memory, &launch, &self.model)?;
                    self.cycles.fetch_add(timing.cycles, Relaxed);
                    return Ok(());
                }
                executable.run(memory, &launch).map(drop)
            })
        });
        if let Some(printed) = printf.map(|buffer| buffer.finish(executable.info(), memory)) {
            _ = host::print(&printed.text);
            if printed.is_cut_short {
                diagnose("warning: some of the kernel's printf output is lost");
            }
        }
        outcome
    }
}
