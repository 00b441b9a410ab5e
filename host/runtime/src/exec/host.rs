//! What all launches of a process share: the settings, the threads, the clock and the log.

use std::collections::HashMap;
use std::error::Error;
use std::io::{self, Write};
use std::path::Path;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use gen_isa::{Code, Instruction, Isa, KernelInfo};
use gen_sim::{Device, Profile};
use genlab_report::{Report, Reports, Source, Suppressions, profile};
use parking_lot::Mutex;
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::{Entry, KernelStats, Settings};
use crate::{Figures, LaunchOptions, Measure};

/// The device of this process.
pub struct Host {
    /// What the user has chosen.
    pub settings: Settings,
    /// The code that it runs.
    pub isa: Isa,
    /// The machine that it is, whether or not kernels are timed.
    pub model: Device,
    /// The faults that the user accepts.
    pub suppressions: Suppressions,
    /// Those of every launch.
    pub options: LaunchOptions,
    /// Kernels run here even with one job, clear of the stack size of the application's threads.
    threads: ThreadPool,
    started: Instant,
    /// Those of all kernels so far, under the cycle model.
    cycles: AtomicU64,
    /// A kernel that is launched a thousand times is reported once.
    printed: Mutex<Reports>,
    /// The cycles of each kernel's longest launch so far.
    longest: Mutex<HashMap<String, u64>>,
}

/// The kernel of a launch.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    /// Its name, its instruction set and its width.
    pub info: &'a KernelInfo,
    /// What ran.
    pub instructions: &'a [Instruction],
    /// Gives the same with their addresses, for a profile.
    pub code: &'a dyn Fn() -> Option<Code>,
    /// Its program.
    pub source: &'a Source,
}

impl Host {
    /// The device that this process's environment asks for.
    ///
    /// # Errors
    /// If the settings are wrong, or no thread can be started.
    pub fn from_environment() -> Result<Self, Box<dyn Error>> {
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
            suppressions: Suppressions::read(&settings.suppressions)?,
            settings,
            threads,
            started: Instant::now(),
            cycles: 0.into(),
            printed: Mutex::default(),
            longest: Mutex::default(),
        })
    }

    /// The device's clock, in nanoseconds. Under the cycle model, only kernels advance it.
    pub fn now(&self) -> u64 {
        if self.settings.timing {
            return (self.model.seconds(self.cycles.load(Relaxed)) * 1e9) as u64;
        }
        self.started.elapsed().as_nanos() as u64
    }

    /// Has the device's threads run a launch, measured as the settings ask. Gives its time too.
    pub fn run<T: Send>(&self, launch: impl FnOnce(Measure) -> T + Send) -> (T, Duration) {
        let measure = match &self.settings {
            Settings { profiles: true, .. } => Measure::Profile(&self.model),
            Settings { timing: true, .. } => Measure::Cycles(&self.model),
            _ => Measure::Instructions,
        };
        let start = Instant::now();
        (self.threads.install(|| launch(measure)), start.elapsed())
    }

    /// Takes note of a launch that ended well.
    pub fn account(&self, kernel: Subject, figures: &Figures, time: Duration) {
        self.cycles.fetch_add(figures.cycles.unwrap_or(0), Relaxed);
        if self.settings.counts {
            self.log(&Entry::Launch(KernelStats {
                kernel: kernel.info.name.clone(),
                simd: kernel.info.simd.lanes(),
                code_instructions: kernel.instructions.len(),
                spill_bytes: gen_isa::spill_bytes(kernel.info.isa, kernel.instructions),
                launches: 1,
                instructions: figures.statistics.instructions,
                run_seconds: time.as_secs_f64(),
                cycles: figures.cycles,
            }));
        }
        figures.profile.iter().for_each(|profile| self.keep_longest(kernel, profile));
    }

    fn keep_longest(&self, kernel: Subject, profile: &Profile) {
        let (name, cycles) = (&kernel.info.name, profile.timing.cycles);
        let mut longest = self.longest.lock();
        if longest.get(name).is_none_or(|&known| known < cycles)
            && let Some(code) = (kernel.code)()
        {
            longest.insert(name.clone(), cycles);
            let mut report = profile::Report::new(kernel.info, &code, &self.model, profile);
            report.group_by_line(kernel.source, Path::new(""), false);
            self.log(&Entry::Profile { kernel: name.clone(), cycles, text: report.to_string() });
        }
    }

    /// Tells the user and `genlab exec` of a fault.
    pub fn record(&self, report: &Report) {
        self.log(&Entry::Fault {
            report: report.clone().into(),
            text: report.to_string(),
            process: std::process::id(),
        });
        if self.printed.lock().add(report.clone()) {
            _ = writeln!(io::stderr(), "{}\n", report.for_standard_error());
        }
    }

    /// Tells them of what was suppressed, and of what was not checked.
    pub fn record_remarks(&self, remarks: &Reports) {
        remarks.suppressed.iter().for_each(|it| self.log(&Entry::Suppressed(it.clone())));
        for unchecked in &remarks.unchecked {
            if self.printed.lock().add_unchecked(unchecked.clone()) {
                self.log(&Entry::Unchecked(unchecked.clone()));
                _ = writeln!(io::stderr(), "genlab: note: {unchecked}");
            }
        }
    }

    /// Tells `genlab exec` that a driver has found the device.
    pub fn record_start(&self) {
        self.log(&Entry::Start);
    }

    /// Tells `genlab exec` of work that could not be done.
    pub fn record_refusal(&self) {
        self.log(&Entry::Refusal);
    }

    fn log(&self, entry: &Entry) {
        if let Some(path) = &self.settings.log
            && let Err(error) = entry.append_to(path)
        {
            _ = writeln!(io::stderr(), "genlab: error: {}: {error}", path.display());
        }
    }
}
