//! Published rates, in billions of operations or bytes a second. docs/timing.md lists the sources.

use Role::{Calibrated, HeldOut, UnknownDram};

use super::work::Step;
use super::work::Work::{
    self, ByteMatrices, Chain, HalfMatrices, LocalReads, Peak, Reads, Stream, Vectors,
};

/// What one source says of one machine.
pub struct Series {
    pub title: &'static str,
    /// The machine, as a device file.
    pub device: &'static str,
    pub figures: &'static [(Work, f64, Role)],
}

/// What a figure did for the model.
#[derive(Clone, Copy)]
pub enum Role {
    /// A number or a rule was chosen to meet it.
    Calibrated,
    /// The same, but it was measured with memory whose speed is not recorded.
    UnknownDram,
    /// Nothing: it shows how wrong the model is elsewhere.
    HeldOut,
}

impl Role {
    /// How far the model may be from such a figure, as a share of it.
    pub fn tolerance(self) -> Option<f64> {
        match self {
            Calibrated => Some(0.05),
            UnknownDram => Some(0.1),
            HeldOut => None,
        }
    }
}

const FLOAT: Step = Step("float", "float", "mad", 2);
const HALF: Step = Step("half", "half", "mad", 2);
const DOUBLE: Step = Step("double", "double", "mad", 2);
const INT: Step = Step("int", "int", "operators", 2);
const INT24: Step = Step("int, 24-bit", "int", "mad24", 2);
const INT_ADD: Step = Step("int, no products", "int", "add_and_xor", 2);
const FLOAT_FMA: Step = Step("float", "float", "fma", 2);
const DOUBLE_FMA: Step = Step("double", "double", "fma", 2);
const HALF2: Step = Step("half2", "half2", "operators", 4);
const LONG: Step = Step("long", "long", "operators", 2);
const SHORT2: Step = Step("short2", "short2", "operators", 4);
const DP4A: Step = Step("dp4a", "int", "bytes", 8);

/// EUs times gigahertz. Intel gives peaks for each EU and cycle.
const UHD_630: f64 = 24.0 * 1.2;
const IRIS_XE: f64 = 96.0 * 1.3;
const A770: f64 = 512.0 * 2.4;
const B580: f64 = 160.0 * 2.85;

pub const SERIES: [Series; 10] = [
    Series {
        title: "UHD Graphics 630, Intel's peaks",
        device: "",
        figures: &[
            (Peak(INT_ADD), 8.0 * UHD_630, Calibrated),
            (LocalReads, 64.0 / 8.0 * UHD_630, Calibrated),
        ],
    },
    Series {
        title: "UHD Graphics 630, clpeak",
        device: "",
        figures: &[
            (Vectors(FLOAT, 1), 451.13, Calibrated),
            (Vectors(HALF, 1), 882.72, Calibrated),
            (Vectors(DOUBLE, 1), 113.61, Calibrated),
            (Vectors(INT, 1), 151.17, Calibrated),
            (Reads(1), 33.18, UnknownDram),
            (Vectors(FLOAT, 16), 438.47, HeldOut),
            (Vectors(HALF, 16), 866.43, HeldOut),
            (Vectors(DOUBLE, 16), 109.52, HeldOut),
            (Vectors(INT24, 16), 145.71, HeldOut),
            (Reads(16), 30.18, HeldOut),
        ],
    },
    Series {
        title: "UHD Graphics 630, OpenCL-Benchmark",
        device: "",
        figures: &[
            (Chain(LONG, 16), 16.0, Calibrated),
            (Stream("write_strided"), 16.18, UnknownDram),
            (Chain(FLOAT_FMA, 1024), 437.0, HeldOut),
            (Chain(HALF2, 1024), 801.0, HeldOut),
            (Chain(DOUBLE_FMA, 256), 112.0, HeldOut),
            (Chain(INT, 1024), 149.0, HeldOut),
            (Chain(SHORT2, 256), 863.0, HeldOut),
            (Chain(DP4A, 128), 213.0, HeldOut),
            (Stream("read_strided"), 35.16, HeldOut),
            (Stream("read_coalesced"), 20.98, HeldOut),
            (Stream("write_coalesced"), 25.18, HeldOut),
        ],
    },
    Series {
        title: "Iris Xe, Intel's peaks",
        device: "isa = 'tgllp'",
        figures: &[
            (Peak(FLOAT), 16.0 * IRIS_XE, Calibrated),
            (Peak(HALF), 32.0 * IRIS_XE, Calibrated),
            (Peak(INT_ADD), 8.0 * IRIS_XE, Calibrated),
            (Peak(DP4A), 64.0 * IRIS_XE, Calibrated),
            (LocalReads, 128.0 / 16.0 * IRIS_XE, Calibrated),
            (Reads(4), 68.27, Calibrated),
        ],
    },
    Series {
        title: "Iris Xe in a thin laptop, clpeak",
        device: "isa = 'tgllp'",
        figures: &[
            (Vectors(FLOAT, 1), 1413.85, HeldOut),
            (Vectors(HALF, 1), 2327.97, HeldOut),
            (Vectors(INT, 1), 329.21, HeldOut),
            (Reads(16), 40.02, HeldOut),
        ],
    },
    Series {
        title: "Arc A770, Intel's peaks",
        device: "isa = 'dg2'",
        figures: &[
            (Peak(FLOAT), 16.0 * A770, Calibrated),
            (Peak(HALF), 32.0 * A770, Calibrated),
            (Peak(INT_ADD), 8.0 * A770, Calibrated),
            (Peak(DP4A), 64.0 * A770, Calibrated),
            (HalfMatrices, 128.0 * A770, Calibrated),
            (ByteMatrices, 256.0 * A770, Calibrated),
        ],
    },
    Series {
        title: "Arc A770, clpeak",
        device: "isa = 'dg2'",
        figures: &[
            (Vectors(FLOAT, 1), 13018.01, Calibrated),
            (Vectors(HALF, 1), 19552.90, Calibrated),
            (Vectors(INT, 1), 4765.67, Calibrated),
            (Reads(1), 397.92, Calibrated),
            (Reads(16), 421.01, Calibrated),
            (Vectors(FLOAT, 4), 10403.04, HeldOut),
            (Vectors(FLOAT, 16), 9701.60, HeldOut),
            (Vectors(INT, 16), 5455.67, HeldOut),
        ],
    },
    Series {
        title: "Arc A750, OpenCL-Benchmark",
        device: "isa = 'dg2'\nslices = 7",
        figures: &[
            (Chain(FLOAT_FMA, 1024), 10254.0, HeldOut),
            (Chain(HALF2, 1024), 15629.0, HeldOut),
            (Chain(LONG, 16), 1032.0, HeldOut),
            (Chain(INT, 1024), 3896.0, HeldOut),
            (Chain(SHORT2, 256), 25614.0, HeldOut),
            (Stream("read_strided"), 384.15, HeldOut),
            (Stream("read_coalesced"), 198.56, HeldOut),
            (Stream("write_strided"), 285.33, HeldOut),
            (Stream("write_coalesced"), 407.12, HeldOut),
        ],
    },
    Series {
        title: "Arc B580, Intel's peaks",
        device: "isa = 'bmg'",
        figures: &[
            (Peak(FLOAT), 32.0 * B580, Calibrated),
            (Peak(HALF), 64.0 * B580, Calibrated),
            (Peak(INT_ADD), 16.0 * B580, Calibrated),
            (Peak(DP4A), 128.0 * B580, Calibrated),
            (HalfMatrices, 256.0 * B580, Calibrated),
            (ByteMatrices, 512.0 * B580, Calibrated),
            (Reads(4), 456.0, Calibrated),
        ],
    },
    Series {
        title: "Arc B580, OpenCL-Benchmark",
        device: "isa = 'bmg'",
        figures: &[
            (Chain(DOUBLE_FMA, 256), 898.0, Calibrated),
            (Chain(FLOAT_FMA, 1024), 14426.0, HeldOut),
            (Chain(HALF2, 1024), 26872.0, HeldOut),
            (Chain(LONG, 16), 694.0, HeldOut),
            (Chain(INT, 1024), 4618.0, HeldOut),
            (Chain(SHORT2, 256), 39104.0, HeldOut),
            (Chain(DP4A, 128), 48792.0, HeldOut),
            (Stream("read_strided"), 894.58, HeldOut),
            (Stream("read_coalesced"), 586.30, HeldOut),
            (Stream("write_strided"), 398.67, HeldOut),
            (Stream("write_coalesced"), 473.85, HeldOut),
        ],
    },
];
