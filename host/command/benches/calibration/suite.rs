//! The kernels of `corpora/calibration` on the default device, beside what real hardware did.
//!
//! The measurements are from clpeak's results (github.com/krrishnarraj/clpeak, commit 3ac31ed),
//! for the GPU of a Core i7-10875H: Gen9.5, 24 EUs, 1200 MHz.

use std::error::Error;

use gen_isa::{Isa, Zebin};
use gen_sim::{Argument, Device, Launch, Memory, NdRange, Program, Protection};
use genlab_toolchain::Ocloc;

pub type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

/// The vector widths of the kernels.
pub const WIDTHS: [u32; 5] = [1, 2, 4, 8, 16];

const GROUP_SIZE: u32 = 256;
/// Enough to fill the device twice. clpeak launches far more, so its start and end count for less.
const GROUPS: u32 = 42;
/// Eight times the last-level cache.
const READ_BYTES: u32 = 128 << 20;
const LOADS: u32 = 16;

pub struct Test {
    pub name: &'static str,
    work: Work,
    /// By width.
    pub measured: [f64; WIDTHS.len()],
}

#[derive(Clone, Copy)]
enum Work {
    /// Each work-item does `steps` multiply-adds of `scalar`, by the function `mad`.
    Compute {
        scalar: &'static str,
        mad: &'static str,
        steps: u32,
    },
    Read,
}

pub const TESTS: [Test; 6] = [
    Test {
        name: "float, GFLOPS",
        work: Work::Compute { scalar: "float", mad: "mad", steps: 2048 },
        measured: [451.13, 443.94, 447.42, 445.48, 438.47],
    },
    Test {
        name: "half, GFLOPS",
        work: Work::Compute { scalar: "half", mad: "mad", steps: 2048 },
        measured: [882.72, 879.14, 887.42, 879.50, 866.43],
    },
    Test {
        name: "double, GFLOPS",
        work: Work::Compute { scalar: "double", mad: "mad", steps: 2048 },
        measured: [113.61, 112.22, 113.04, 112.07, 109.52],
    },
    Test {
        name: "int, GIOPS",
        work: Work::Compute { scalar: "int", mad: "operators", steps: 1024 },
        measured: [151.17, 150.83, 151.24, 150.66, 145.80],
    },
    Test {
        name: "int 24-bit, GIOPS",
        work: Work::Compute { scalar: "int", mad: "mad24", steps: 1024 },
        measured: [151.43, 150.85, 151.23, 150.76, 145.71],
    },
    Test {
        name: "global read, GB/s",
        work: Work::Read,
        measured: [33.18, 33.40, 35.17, 33.20, 30.18],
    },
];

impl Test {
    /// How far the model may be from a measurement, as a share of it.
    pub fn tolerance(&self) -> f64 {
        match self.work {
            Work::Compute { .. } => 0.05,
            Work::Read => 0.15,
        }
    }

    pub fn compile(&self) -> Result<Zebin> {
        let (text, options) = match self.work {
            Work::Compute { scalar, mad, steps } => (
                include_str!("../../../../corpora/calibration/compute.cl"),
                format!("-DT={scalar} -DMAD={mad} -DSTEPS={steps}"),
            ),
            Work::Read => {
                (include_str!("../../../../corpora/calibration/bandwidth.cl"), String::new())
            }
        };
        let source = genlab_toolchain::Input::opencl_c(self.name, text);
        let ocloc = Ocloc::new(Isa::default()).build_options(format!("-cl-mad-enable {options}"));
        Ok(Zebin::read(&ocloc.zebin(&source)?.bytes)?)
    }

    /// Billions of operations or bytes in a simulated second.
    pub fn simulate(&self, zebin: &Zebin, width: u32) -> Result<f64> {
        let device = Device::default();
        let mut memory = Memory::new();
        let program = Program::load(zebin.clone(), &mut memory)?;
        let mut buffer = |bytes: u32| {
            memory.allocate(bytes as usize, Protection::ReadWrite).map(Argument::Buffer)
        };
        let (kernels, items, arguments, amount): (&[_], _, _, _) = match self.work {
            Work::Compute { steps, .. } => {
                let items = GROUPS * GROUP_SIZE;
                let arguments =
                    vec![buffer(8 * items)?, Argument::Value(3i32.to_le_bytes().into())];
                (&["compute"], items, arguments, f64::from(items) * f64::from(2 * steps))
            }
            Work::Read => {
                let items = READ_BYTES / (4 * width * LOADS);
                let arguments = vec![buffer(READ_BYTES)?, buffer(4 * items)?];
                (&["by_group", "by_launch"], items, arguments, f64::from(READ_BYTES))
            }
        };

        let launch = Launch::new(NdRange::new([items], [GROUP_SIZE]), arguments);
        let mut fewest = u64::MAX;
        for kernel in kernels {
            let executable = program.executable(&format!("{kernel}{width}"))?;
            fewest = fewest.min(executable.run_timed(&mut memory, &launch, &device)?.cycles);
        }
        Ok(amount / device.seconds(fewest) / 1e9)
    }
}
