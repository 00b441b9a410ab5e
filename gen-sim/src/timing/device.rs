//! A device as data: its size, its rates and its latencies.

use serde::de::Error;
use serde::{Deserialize, Deserializer};

const BUILT_IN: [(&str, &str); 4] = [
    ("hd530", include_str!("devices/hd530.toml")),
    ("uhd620", include_str!("devices/uhd620.toml")),
    ("uhd630", include_str!("devices/uhd630.toml")),
    ("iris540", include_str!("devices/iris540.toml")),
];

pub(super) const MAX_THREADS_PER_EU: usize = 8;
pub(super) const MAX_LOCAL_BANKS: usize = 64;

/// The machine that the cycle model imitates. The default is a UHD Graphics 630: 24 EUs at 1200 MHz.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Device(pub(super) Parameters);

/// Why a device file cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{line}:{column}: {message}")]
pub struct DeviceError {
    /// The line of the trouble, counted from 1.
    pub line: usize,
    /// The character in that line, counted from 1.
    pub column: usize,
    /// What the trouble is.
    pub message: String,
}

impl Device {
    /// The names that [`Self::built_in`] knows.
    pub fn built_in_names() -> impl Iterator<Item = &'static str> {
        BUILT_IN.into_iter().map(|(name, _)| name)
    }

    /// The built-in device with this name.
    pub fn built_in(name: &str) -> Option<Self> {
        let (_, text) = BUILT_IN.iter().find(|(known, _)| known.eq_ignore_ascii_case(name))?;
        Some(Self::from_toml(text).expect("the built-in devices are tested"))
    }

    /// Reads a device file. Keys that it leaves out have the default device's values.
    pub fn from_toml(text: &str) -> Result<Self, DeviceError> {
        toml::from_str(text).map(Self).map_err(|error| {
            let before = &text[..text.floor_char_boundary(error.span().map_or(0, |at| at.start))];
            let in_line = before.rsplit('\n').next().unwrap_or(before);
            DeviceError {
                line: before.split('\n').count(),
                column: in_line.trim_start_matches('\u{feff}').chars().count() + 1,
                message: error.message().to_owned(),
            }
        })
    }

    /// What it is called.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// Cycles in a microsecond.
    pub fn clock_mhz(&self) -> u32 {
        self.0.clock_mhz
    }

    /// Subslices in all. EU `n` is in subslice `n % subslices`.
    pub fn subslices(&self) -> u32 {
        self.0.slices * self.0.subslices_per_slice
    }

    /// Execution units in all.
    pub fn eus(&self) -> u32 {
        self.subslices() * self.0.eus_per_subslice
    }

    /// Threads that one EU holds at once.
    pub fn threads_per_eu(&self) -> u32 {
        self.0.threads_per_eu
    }

    /// How long a number of cycles takes.
    pub fn seconds(&self, cycles: u64) -> f64 {
        cycles as f64 / (f64::from(self.0.clock_mhz) * 1e6)
    }
}

/// Declares a table of a device file: its numbers, each with its default and range, then the rest.
macro_rules! table {
    ($(#[$doc:meta])* $table:ident {
        $($(#[$number_doc:meta])* $number:ident = $default:literal in $range:literal,)*
    } $($other:ident: $ty:ty = $other_default:expr;)*) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
        #[serde(default, deny_unknown_fields, expecting = "a table")]
        pub(super) struct $table {
            $($(#[$number_doc])* #[serde(deserialize_with = $range)] pub $number: u32,)*
            $(pub $other: $ty,)*
        }

        impl Default for $table {
            fn default() -> Self {
                Self { $($number: $default,)* $($other: $other_default,)* }
            }
        }
    };
}

table! {
    /// The top level of a device file.
    Parameters {
        version = 1 in "version",
        clock_mhz = 1200 in "up_to::<100_000, _>",
        slices = 1 in "up_to::<8, _>",
        subslices_per_slice = 3 in "up_to::<8, _>",
        eus_per_subslice = 8 in "up_to::<16, _>",
        threads_per_eu = 7 in "up_to::<{ MAX_THREADS_PER_EU as u32 }, _>",
    }
    name: String = "UHD Graphics 630".into();
    issue: Issue = Issue::default();
    latency: Latency = Latency::default();
    memory: MemoryParameters = MemoryParameters::default();
    dispatch: Dispatching = Dispatching::default();
}

table! {
    /// How long instructions hold their unit and their thread.
    Issue {
        /// The least that any instruction takes.
        minimum_cycles = 2 in "small",
        /// The width of one FPU: four floats.
        fpu_bytes_per_cycle = 16 in "small",
        /// `pow` and `fdiv` run at half this rate.
        math_lanes_per_cycle = 2 in "small",
        /// For each eight lanes.
        integer_divide_cycles = 26 in "small",
        /// How long a branch holds its thread, taken or not.
        branch_cycles = 8 in "small",
    }
}

table! {
    /// Cycles from the end of an instruction's issue until its result can be used.
    Latency {
        alu = 8 in "small",
        /// 64-bit types, and 32 x 32-bit multiplication.
        wide_alu = 12 in "small",
        flag = 12 in "small",
        accumulator = 4 in "small",
        math = 16 in "small",
        /// `pow` and `fdiv`.
        pow = 24 in "small",
        integer_divide = 28 in "small",
        /// Until a send's payload may be overwritten.
        payload = 10 in "small",
        /// From the last thread's signal.
        barrier = 90 in "small",
        fence = 100 in "small",
        local = 125 in "small",
        /// This and the next two are totals, for a load that is served from that level.
        l3 = 125 in "small",
        llc = 230 in "small",
        dram = 375 in "small",
    }
}

table! {
    /// Sizes and bandwidths.
    MemoryParameters {
        /// For each subslice.
        local_kib = 64 in "small",
        /// Each is a dword wide, and serves one address in a cycle.
        local_banks = 16 in "banks",
        /// For each subslice, and each direction.
        port_bytes_per_cycle = 64 in "small",
        /// Unfinished messages that a subslice can have.
        messages_in_flight = 128 in "small",
        /// How long each lane of a global atomic holds its cache line.
        atomic_cycles = 1 in "small",
        /// The data cache of each slice.
        l3_kib = 512 in "up_to::<{ 32 << 10 }, _>",
        /// For each slice.
        l3_bytes_per_cycle = 192 in "small",
        llc_kib = 16384 in "up_to::<{ 256 << 10 }, _>",
        llc_read_bytes_per_cycle = 64 in "small",
        llc_write_bytes_per_cycle = 32 in "small",
        /// Two channels of DDR4-2133.
        dram_megabytes_per_second = 34133 in "up_to::<10_000_000, _>",
    }
}

table! {
    /// The thread dispatcher.
    Dispatching {
        /// Between one thread and the next.
        interval_cycles = 4 in "small",
        /// From a free slot to the first instruction of the thread that takes it.
        latency_cycles = 64 in "small",
        /// Work-groups with a barrier or local memory that a subslice holds at once.
        groups_per_subslice = 16 in "small",
    }
}

fn up_to<'de, const MAX: u32, D: Deserializer<'de>>(input: D) -> Result<u32, D::Error> {
    let number = i64::deserialize(input).ok().and_then(|number| u32::try_from(number).ok());
    let number = number.filter(|number| (1..=MAX).contains(number));
    number.ok_or_else(|| D::Error::custom(format!("expected a whole number from 1 to {MAX}")))
}

fn small<'de, D: Deserializer<'de>>(input: D) -> Result<u32, D::Error> {
    up_to::<10_000, D>(input)
}

fn banks<'de, D: Deserializer<'de>>(input: D) -> Result<u32, D::Error> {
    match up_to::<{ MAX_LOCAL_BANKS as u32 }, D>(input)? {
        banks if banks.is_power_of_two() => Ok(banks),
        _ => Err(D::Error::custom("expected a power of two")),
    }
}

fn version<'de, D: Deserializer<'de>>(input: D) -> Result<u32, D::Error> {
    up_to::<1, D>(input).map_err(|_| D::Error::custom("only version 1 of the format is known"))
}
