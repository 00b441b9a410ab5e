//! A device as data: its size, its rates and its latencies.

use gen_isa::Isa;
use serde::Deserialize;
use toml::{Spanned, Table, Value};

use super::parameters::Parameters;

/// One that has the name of an instruction set stands for it, and gives its files their defaults.
const BUILT_IN: [(&str, &str); 7] = [
    ("hd530", include_str!("devices/hd530.toml")),
    ("uhd620", include_str!("devices/uhd620.toml")),
    ("uhd630", include_str!("devices/uhd630.toml")),
    ("iris540", include_str!("devices/iris540.toml")),
    ("tgllp", include_str!("devices/tgllp.toml")),
    ("dg2", include_str!("devices/dg2.toml")),
    ("bmg", include_str!("devices/bmg.toml")),
];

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
        Some(Self::from_toml(built_in_text(name)?).expect("the built-in devices are tested"))
    }

    /// The built-in device that stands for an instruction set.
    pub fn usual(isa: Isa) -> Self {
        Self::built_in(isa.device()).unwrap_or_default()
    }

    /// Reads a device file. Keys that it leaves out have the values of its `isa`'s usual device.
    pub fn from_toml(text: &str) -> Result<Self, DeviceError> {
        let placed = |error: toml::de::Error| {
            DeviceError::new(text, error.span().map_or(0, |at| at.start), error.message())
        };
        // Read alone, the file has its mistakes in their places.
        let alone: Parameters = toml::from_str(text).map_err(placed)?;
        let usual = built_in_text(alone.isa.device()).unwrap_or_default();
        let mut keys: Table = toml::from_str(usual).expect("the built-in devices are tested");
        overlay(&mut keys, toml::from_str(text).map_err(placed)?);
        let device = Self(keys.try_into().map_err(placed)?);
        if !device.0.eus_per_subslice.is_multiple_of(device.eus_per_control()) {
            let Pairing { eus_per_subslice } = toml::from_str(text).map_err(placed)?;
            let at = eus_per_subslice.map_or(0, |number| number.span().start);
            return Err(DeviceError::new(text, at, "expected an even number of fused EUs"));
        }
        Ok(device)
    }

    /// The instruction set that it runs.
    pub fn isa(&self) -> Isa {
        self.0.isa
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

    /// Threads that one EU holds at once, if they have the usual number of registers.
    pub fn threads_per_eu(&self) -> u32 {
        self.0.threads_per_eu
    }

    /// The same for code with the register file of `isa`. Threads with more registers are fewer.
    pub fn threads_per_eu_for(&self, isa: Isa) -> u32 {
        (self.0.threads_per_eu * self.0.isa.grf_count() / isa.grf_count()).max(1)
    }

    /// Whether each subslice has a cache before L3.
    pub fn has_l1(&self) -> bool {
        self.0.memory.l1_kib > 0
    }

    /// Whether it shares a processor's last-level cache, between L3 and DRAM.
    pub fn has_llc(&self) -> bool {
        self.0.memory.llc_kib > 0
    }

    /// The EUs that one thread control drives in step.
    pub(super) fn eus_per_control(&self) -> u32 {
        1 + u32::from(self.0.fused_eus)
    }

    /// Thread controls in all. Number `n` drives EU `n`, and if they are fused, EU `n + controls`.
    pub(super) fn controls(&self) -> usize {
        (self.eus() / self.eus_per_control()) as usize
    }

    /// How long a number of cycles takes.
    pub fn seconds(&self, cycles: u64) -> f64 {
        cycles as f64 / (f64::from(self.0.clock_mhz) * 1e6)
    }
}

impl DeviceError {
    fn new(text: &str, byte: usize, message: &str) -> Self {
        let before = &text[..text.floor_char_boundary(byte)];
        let in_line = before.rsplit('\n').next().unwrap_or(before);
        Self {
            line: before.split('\n').count(),
            column: in_line.trim_start_matches('\u{feff}').chars().count() + 1,
            message: message.to_owned(),
        }
    }
}

fn built_in_text(name: &str) -> Option<&'static str> {
    BUILT_IN.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|&(_, text)| text)
}

fn overlay(defaults: &mut Table, keys: Table) {
    for (key, value) in keys {
        match (defaults.get_mut(&key), value) {
            (Some(Value::Table(inner)), Value::Table(keys)) => overlay(inner, keys),
            (_, value) => _ = defaults.insert(key, value),
        }
    }
}

/// Where a file gives the one number that must agree with another key.
#[derive(Deserialize)]
struct Pairing {
    eus_per_subslice: Option<Spanned<u32>>,
}
