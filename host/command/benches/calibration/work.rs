//! The kernels of `corpora/calibration`, and the rate that each reaches on the cycle model.
//!
//! The benchmarks that they imitate run for long enough that starting and ending do not count. Here
//! each runs at two small sizes, and its rate is the added work over the added time. It runs on one
//! slice or subslice, which counts for all.

use std::error::Error;
use std::fmt;

use gen_isa::Zebin;
use gen_sim::{Argument, Device, Executable, Launch, Memory, NdRange, Program, Protection};
use genlab_toolchain::{Input, Ocloc};

pub type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

/// More than the caches of one slice hold, with an LLC of [`LLC_KIB`].
const STREAM_BYTES: u32 = 6 << 20;
const LLC_KIB: u32 = 1024;
/// The loads or stores of each work-item in a test of memory.
const ACCESSES: u32 = 16;

/// Arithmetic: its name, its type in OpenCL C, the function of one step, and that step's operations.
#[derive(Clone, Copy)]
pub struct Step(pub &'static str, pub &'static str, pub &'static str, pub u32);

#[derive(Clone, Copy)]
pub enum Work {
    Peak(Step),
    /// `dpas` on halves.
    HalfMatrices,
    ByteMatrices,
    LocalReads,
    /// As clpeak computes, at a vector width.
    Vectors(Step, u32),
    /// As clpeak reads, at a vector width.
    Reads(u32),
    /// As OpenCL-Benchmark computes, for a number of steps.
    Chain(Step, u32),
    /// As OpenCL-Benchmark moves memory: the name of a kernel.
    Stream(&'static str),
}

macro_rules! source {
    ($name:literal) => {
        Input::opencl_c($name, include_str!(concat!("../../../../corpora/calibration/", $name)))
    };
}

/// One launch.
struct Run {
    items: u32,
    group_size: u32,
    buffers: Vec<u32>,
    value: Option<u32>,
    /// The operations or the bytes of each work-item.
    amount: u32,
}

impl Work {
    /// Billions of operations or bytes in a simulated second, on a device of the usual kind.
    pub fn rate(self, device_file: &str) -> Result<f64> {
        let whole = Device::from_toml(device_file)?;
        let device = self.part_of(&whole)?;
        let (source, options, kernels) = self.program(&device);
        let ocloc = Ocloc::new(device.isa()).build_options(format!("-cl-mad-enable {options}"));
        let zebin = Zebin::read(&ocloc.zebin(&source)?.bytes)?;

        let mut best = 0f64;
        for kernel in kernels {
            let mut memory = Memory::new();
            let executable = Program::load(zebin.clone(), &mut memory)?.executable(&kernel)?;
            let resident = device.eus() * device.threads_per_eu() * executable.info().simd.lanes();
            let [small, large] =
                [1, 2].map(|size| self.run(size, resident).time(&executable, &mut memory, &device));
            let ((less, sooner), (more, later)) = (small?, large?);
            best = best.max((more - less) / whole.seconds(later - sooner));
        }
        Ok(best * f64::from(whole.subslices() / device.subslices()) / 1e9)
    }

    /// The part of a built-in device that it runs on.
    fn part_of(self, whole: &Device) -> Result<Device> {
        let slice = format!("isa = '{}'\nslices = 1", whole.isa().device());
        if !matches!(self, Self::Reads(_) | Self::Stream(_)) {
            return Ok(Device::from_toml(&format!("{slice}\nsubslices_per_slice = 1"))?);
        }
        // A clock that is faster by the number of slices leaves each cycle one slice's share of DRAM.
        let slices = whole.subslices() / Device::from_toml(&slice)?.subslices();
        let (clock, llc) = (slices * whole.clock_mhz(), u32::from(whole.has_llc()) * LLC_KIB);
        Ok(Device::from_toml(&format!("{slice}\nclock_mhz = {clock}\nmemory.llc_kib = {llc}"))?)
    }

    /// A source, its build options, and the kernels of which the fastest counts.
    fn program(self, device: &Device) -> (Input, String, Vec<String>) {
        let matrices = |sum: &str, product: &str| {
            let lanes = device.isa().grf_bytes() / 4;
            let left = if lanes == 8 { "int8" } else { "short8" };
            format!("-DLANES={lanes} -DT={sum} -DLEFT={left} -DPRODUCT=intel_sub_group_{product}")
        };
        let peak = |options| (source!("peak.cl"), options, vec!["peak".into()]);
        match self {
            Self::Peak(Step(_, ty, step, _)) => peak(format!("-DT={ty} -DSTEP={step}")),
            Self::HalfMatrices => peak(matrices("float8", "f16_f16_matrix_mad_k16")),
            Self::ByteMatrices => peak(matrices("int8", "i8_i8_matrix_mad_k32")),
            Self::LocalReads => peak(String::new()),
            Self::Vectors(step @ Step(_, ty, mad, _), width) => (
                source!("compute.cl"),
                format!("-DT={ty} -DWIDTH={width} -DMAD={mad} -DSTEPS={}", step.in_clpeak()),
                vec!["compute".into()],
            ),
            Self::Reads(width) => (
                source!("bandwidth.cl"),
                String::new(),
                vec![format!("by_group{width}"), format!("by_launch{width}")],
            ),
            Self::Chain(Step(_, ty, mad, _), steps) => (
                source!("chain.cl"),
                format!("-DT={ty} -DMAD={mad} -DSTEPS={steps}"),
                vec!["chain".into()],
            ),
            Self::Stream(kernel) => (source!("streams.cl"), String::new(), vec![kernel.into()]),
        }
    }

    /// Its launch at some `size`, on a device that holds `resident` work-items at once.
    fn run(self, size: u32, resident: u32) -> Run {
        let rounds = |rounds: u32, amount: u32| Run {
            items: resident,
            group_size: 64,
            buffers: vec![32 * resident],
            value: Some(size * rounds),
            amount: size * rounds * amount,
        };
        let waves = |waves: u32, group_size, value, amount| {
            let items = (size * waves * resident).next_multiple_of(group_size);
            Run { items, group_size, buffers: vec![8 * items], value, amount }
        };
        let bytes = size * STREAM_BYTES;
        match self {
            Self::Peak(Step(.., operations)) => rounds(4, 192 * operations),
            Self::HalfMatrices => rounds(1, 32 * 8 * 16 * 2),
            Self::ByteMatrices => rounds(1, 32 * 8 * 32 * 2),
            Self::LocalReads => rounds(4, 16 * 16),
            Self::Vectors(step, _) => waves(2, 256, Some(3), step.in_clpeak() * step.3),
            Self::Chain(step, steps) => waves((2048 / steps).min(16), 64, None, steps * step.3),
            Self::Reads(width) => {
                let amount = 4 * width * ACCESSES;
                let (items, group_size) = (bytes / amount, 256);
                Run { items, group_size, buffers: vec![bytes, 4 * items], value: None, amount }
            }
            Self::Stream(kernel) => Run {
                items: bytes / (4 * ACCESSES),
                group_size: 64,
                buffers: vec![bytes],
                value: None,
                // OpenCL-Benchmark allows for the store that follows the loads.
                amount: 4 * (ACCESSES + u32::from(kernel.starts_with("read"))),
            },
        }
    }
}

impl Step {
    /// How many of them a work-item of clpeak's does.
    fn in_clpeak(self) -> u32 {
        if self.1 == "int" { 1024 } else { 2048 }
    }
}

impl Run {
    /// Its operations or bytes, and its cycles.
    fn time(self, kernel: &Executable, memory: &mut Memory, device: &Device) -> Result<(f64, u64)> {
        let mut arguments = Vec::new();
        for bytes in self.buffers {
            arguments
                .push(Argument::Buffer(memory.allocate(bytes as usize, Protection::ReadWrite)?));
        }
        arguments.extend(self.value.map(|value| Argument::Value(value.to_le_bytes().into())));
        let launch = Launch::new(NdRange::new([self.items], [self.group_size]), arguments);
        let cycles = kernel.run_timed(memory, &launch, device)?.cycles;
        Ok((f64::from(self.items) * f64::from(self.amount), cycles))
    }
}

impl fmt::Display for Work {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&match *self {
            Self::Peak(Step(name, ..)) | Self::Chain(Step(name, ..), _) => name.into(),
            Self::HalfMatrices => "dpas on halves".into(),
            Self::ByteMatrices => "dpas on bytes".into(),
            Self::LocalReads => "local read".into(),
            Self::Vectors(Step(name, ..), width) => format!("{name} x {width}"),
            Self::Reads(width) => format!("global read x {width}"),
            Self::Stream(kernel) => kernel.replace('_', ", "),
        })
    }
}
