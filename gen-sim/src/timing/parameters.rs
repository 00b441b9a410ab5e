//! The keys of a device file, with their ranges. The defaults are those of a file that names no `isa`.

use gen_isa::Isa;
use serde::de::Error;
use serde::{Deserialize, Deserializer};

pub(super) const MAX_THREADS_PER_EU: usize = 8;
pub(super) const MAX_LOCAL_BANKS: usize = 64;

/// The part of an EU that an instruction needs. A device file chooses among those that compute.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Unit {
    /// Whichever of two FPUs is free.
    EitherFpu,
    /// The one of them that also does extended math and 64-bit types.
    MathFpu,
    /// One pipe for both floats and integers.
    Alu,
    Float,
    Integer,
    Long,
    Math,
    #[serde(skip)]
    Systolic,
    #[serde(skip)]
    Branch,
    #[serde(skip)]
    Send,
}

impl Unit {
    pub const COUNT: usize = Self::Send as usize + 1;

    /// Whether it takes an instruction's operands and lets the thread go on, however slow it is.
    pub fn works_alone(self) -> bool {
        matches!(self, Self::Long | Self::Math | Self::Systolic)
    }
}

/// Declares a table of a device file: its numbers, each with its default and range, then the rest.
macro_rules! table {
    ($(#[$doc:meta])* $table:ident {
        $($(#[$number_doc:meta])* $number:ident = $default:literal in $range:literal,)*
    } $($(#[$other_doc:meta])* $other:ident: $ty:ty = $other_default:expr;)*) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
        #[serde(default, deny_unknown_fields, expecting = "a table")]
        pub(super) struct $table {
            $($(#[$number_doc])* #[serde(deserialize_with = $range)] pub $number: u32,)*
            $($(#[$other_doc])* pub $other: $ty,)*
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
    #[serde(deserialize_with = "isa")]
    isa: Isa = Isa::default();
    /// Whether EUs come in pairs, whose threads share an instruction pointer two by two.
    fused_eus: bool = false;
    pipes: Pipes = Pipes::default();
    issue: Issue = Issue::default();
    register_banks: RegisterBanks = RegisterBanks::default();
    latency: Latency = Latency::default();
    memory: MemoryParameters = MemoryParameters::default();
    dispatch: Dispatching = Dispatching::default();
}

table! {
    /// Where each kind of arithmetic runs. Different units work at the same time.
    Pipes {}
    float: Unit = Unit::EitherFpu;
    integer: Unit = Unit::EitherFpu;
    double: Unit = Unit::MathFpu;
    /// 64-bit integers.
    quadword: Unit = Unit::MathFpu;
    math: Unit = Unit::MathFpu;
}

table! {
    /// Which sources of a three-source instruction cannot be read together.
    RegisterBanks {
        /// In each of two banks. With none there are four banks, by parity and by half of the file.
        bundles = 0 in "none_or::<64, _>",
        /// Neighbouring registers that lie together in one bundle.
        run = 1 in "up_to::<64, _>",
    }
    /// Whether a register that is two of the sources is read twice, and so conflicts with itself.
    reads_repeats: bool = false;
}

table! {
    /// How long instructions hold their unit and their thread.
    Issue {
        /// The least that any instruction takes.
        minimum_cycles = 2 in "small",
        /// The width of one FPU or pipe.
        fpu_bytes_per_cycle = 16 in "small",
        /// This and the next two say how often each byte must go through it.
        double_passes = 1 in "up_to::<64, _>",
        quadword_passes = 2 in "up_to::<64, _>",
        dword_multiply_passes = 2 in "up_to::<64, _>",
        /// The dwords of packed elements that `dpas` multiplies and sums, over all lanes.
        systolic_dwords_per_cycle = 32 in "small",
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
        systolic = 18 in "small",
        /// Until a send's payload may be overwritten.
        payload = 10 in "small",
        /// From the last thread's signal.
        barrier = 90 in "small",
        fence = 100 in "small",
        local = 125 in "small",
        /// What the sampler adds to a load.
        sampler = 70 in "small",
        /// This and the next three are totals, for a load that is served from that level.
        l1 = 45 in "small",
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
        /// For each subslice, whatever the format and the filter.
        sampler_lanes_per_cycle = 4 in "up_to::<64, _>",
        /// Unfinished messages that a subslice can have.
        messages_in_flight = 128 in "small",
        /// How long each lane of a global atomic holds its cache line.
        atomic_cycles = 1 in "small",
        /// For each subslice, with the local memory that is in use taken out of it.
        l1_kib = 0 in "none_or::<{ 4 << 10 }, _>",
        /// The data cache of each slice.
        l3_kib = 512 in "up_to::<{ 32 << 10 }, _>",
        /// For each slice.
        l3_bytes_per_cycle = 192 in "small",
        llc_kib = 16384 in "none_or::<{ 256 << 10 }, _>",
        llc_read_bytes_per_cycle = 64 in "small",
        llc_write_bytes_per_cycle = 32 in "small",
        /// Two channels of DDR4-2133.
        dram_megabytes_per_second = 34133 in "up_to::<10_000_000, _>",
    }
    /// Whether L3 must read a line that it lacks before a store changes a part of it.
    partial_writes_fetch: bool = true;
}

table! {
    /// The thread dispatcher.
    Dispatching {
        /// They work at the same time.
        dispatchers = 1 in "up_to::<64, _>",
        /// Between one thread, or fused pair, and the next from the same dispatcher.
        interval_cycles = 4 in "small",
        /// From a free slot to the first instruction of the thread that takes it.
        latency_cycles = 64 in "small",
        /// Work-groups with a barrier or local memory that a subslice holds at once.
        groups_per_subslice = 16 in "small",
    }
}

fn between<'de, D: Deserializer<'de>>(input: D, least: u32, most: u32) -> Result<u32, D::Error> {
    let number = i64::deserialize(input).ok().and_then(|number| u32::try_from(number).ok());
    let number = number.filter(|number| (least..=most).contains(number));
    number
        .ok_or_else(|| D::Error::custom(format!("expected a whole number from {least} to {most}")))
}

fn up_to<'de, const MAX: u32, D: Deserializer<'de>>(input: D) -> Result<u32, D::Error> {
    between(input, 1, MAX)
}

fn none_or<'de, const MAX: u32, D: Deserializer<'de>>(input: D) -> Result<u32, D::Error> {
    between(input, 0, MAX)
}

fn isa<'de, D: Deserializer<'de>>(input: D) -> Result<Isa, D::Error> {
    Isa::of_device(&String::deserialize(input)?).ok_or_else(|| {
        let names: Vec<_> = Isa::ALL.iter().map(|isa| isa.device()).collect();
        D::Error::custom(format!("expected one of {}", names.join(", ")))
    })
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
