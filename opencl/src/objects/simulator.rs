//! What all contexts share: the device and its memory.

use std::error::Error;
use std::ops::Range;
use std::sync::LazyLock;

use gen_isa::Code;
use gen_sim::{Argument, Buffer, LaunchError, Memory, NdRange, Protection};
use genlab_report::Reports;
use genlab_runtime::exec::{Host, Subject};
use genlab_runtime::{Faulted, LoadedKernel, ResultChecker, bind};
use genlab_toolchain::Toolchain;
use opencl_sys::{CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_PLATFORM_NOT_FOUND_KHR};
use parking_lot::{Mutex, MutexGuard};

use super::mapping::in_step;
use super::{Result, require};
use crate::compiler;
use crate::host::{self, HostAllocation, diagnose};

static SIMULATOR: LazyLock<Option<Simulator>> = LazyLock::new(|| {
    Simulator::new().inspect_err(|problem| diagnose(format_args!("error: {problem}"))).ok()
});

pub struct Simulator {
    pub host: Host,
    /// Held for the whole of a launch, so the device runs one kernel at a time.
    memory: Mutex<Memory>,
    /// Locked only while `memory` is.
    results: Mutex<ResultChecker>,
    allocated_bytes: Mutex<u64>,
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
        Ok(Self {
            host: Host::from_environment()?,
            memory: Mutex::default(),
            results: Mutex::default(),
            allocated_bytes: Mutex::new(0),
        })
    }

    /// With the application's build options.
    pub fn toolchain(&self, options: &str) -> Toolchain {
        compiler::toolchain(self.host.isa, &self.host.settings, options)
    }

    pub fn memory(&self) -> MutexGuard<'_, Memory> {
        self.memory.lock()
    }

    /// Its content means nothing to the sanitizer yet.
    pub fn allocate(&self, bytes: usize, protection: Protection) -> Result<Buffer> {
        self.make_room(bytes, |memory| memory.allocate(bytes, protection).ok())
    }

    /// The same for a part of the host's memory.
    pub fn share(
        &self,
        bytes: &HostAllocation,
        part: Range<usize>,
        protection: Protection,
    ) -> Result<Buffer> {
        self.make_room(part.len(), |memory| bytes.share(part, memory, protection).ok())
    }

    fn make_room(
        &self,
        bytes: usize,
        make: impl FnOnce(&mut Memory) -> Option<Buffer>,
    ) -> Result<Buffer> {
        let mut allocated = self.allocated_bytes.lock();
        let (total, memory) = (*allocated + bytes as u64, &mut *self.memory());
        require(total <= self.host.settings.memory_bytes, CL_MEM_OBJECT_ALLOCATION_FAILURE)?;
        let buffer = make(memory).ok_or(CL_MEM_OBJECT_ALLOCATION_FAILURE)?;
        if self.host.settings.sanitize {
            memory.mark_uninitialized(buffer);
        }
        *allocated = total;
        Ok(buffer)
    }

    pub fn free(&self, buffer: Buffer) {
        self.memory().free(buffer);
        *self.allocated_bytes.lock() -= buffer.size() as u64;
    }

    /// Runs a kernel, and prints what it printed even if it then faulted.
    pub fn run<'k>(
        &'k self,
        kernel: &'k LoadedKernel,
        range: NdRange,
        arguments: Vec<Argument>,
        wholes: Vec<Buffer>,
    ) -> std::result::Result<Option<Faulted<'k>>, LaunchError> {
        let memory = &mut *self.memory();
        let buffers: Vec<_> = arguments.iter().filter_map(Argument::buffer).collect();
        let mut launch = bind(range, arguments, self.host.options, memory)?;
        launch.wholes = wholes;
        self.results.lock().watch(kernel, &mut launch);
        let (outcome, time) = in_step(memory, &buffers, |memory, mappings| {
            launch.mappings = mappings;
            let launcher = kernel.launcher().with_suppressions(&self.host.suppressions);
            self.host.run(|measure| launcher.measure(memory, &launch, measure))
        });
        let outcome = outcome?;
        self.host.record_remarks(&outcome.remarks);
        if !outcome.printed.text.is_empty() {
            _ = host::print(&outcome.printed.text);
        }
        outcome.warning().into_iter().for_each(|text| diagnose(format_args!("warning: {text}")));
        if let Ok(figures) = &outcome.result {
            let (info, source) = (kernel.executable.info(), &*kernel.source);
            let code = &|| Code::decode(info.isa, &source.kernel(&info.name)?.code).ok();
            let instructions = kernel.executable.instructions();
            self.host.account(Subject { info, instructions, code, source }, figures, time);
        }
        Ok(outcome.result.err())
    }

    /// The uninitialised values that kernels left in what the application is reading.
    pub fn check_results(&self, parts: impl IntoIterator<Item = Buffer>) -> Reports {
        let memory = &mut *self.memory();
        let reports = self.results.lock().check(memory, parts, &self.host.suppressions);
        self.host.record_remarks(&reports);
        reports
    }
}
