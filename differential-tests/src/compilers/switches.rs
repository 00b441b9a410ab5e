//! The switches that release builds of Intel's compiler and of Mesa obey.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;

use gen_isa::{Isa, SimdWidth};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use serde::{Deserialize, Serialize};

use super::{Origin, Toggle};
use crate::case::Configuration;
use crate::oracle::CheckError;

/// One way to steer a compiler.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "&str", try_from = "String")]
pub struct Switch(usize);

/// How a switch reaches Intel's compiler.
#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Mechanism {
    Width(u32),
    Backend(String),
    Build(String),
    /// As `NAME=value`.
    Variable(String),
}

/// A line of `switches.toml`, which says what the fields mean.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Row {
    name: String,
    via: Mechanism,
    mesa: Option<String>,
    percent: u32,
    #[serde(default)]
    off: Vec<String>,
}

static SWITCHES: LazyLock<Vec<Row>> = LazyLock::new(|| {
    #[derive(Deserialize)]
    struct Table {
        switches: Vec<Row>,
    }
    toml::from_str::<Table>(include_str!("switches.toml")).expect("tests read it").switches
});

impl Switch {
    /// Every switch.
    pub fn all() -> impl Iterator<Item = Self> {
        (0..SWITCHES.len()).map(Self)
    }

    pub(super) fn matters_on(self, isa: Isa) -> bool {
        SWITCHES[self.0].off.iter().all(|device| device != isa.device())
    }

    /// The switch that forces a dispatch width.
    pub fn width(lanes: u32) -> Option<Self> {
        Self::all().find(|switch| switch.lanes() == Some(lanes))
    }

    /// The width that it forces.
    pub(super) fn lanes(self) -> Option<u32> {
        if let Mechanism::Width(lanes) = *self.mechanism() { Some(lanes) } else { None }
    }

    /// Its flag in `INTEL_DEBUG`.
    pub(super) fn in_mesa(self) -> Option<&'static str> {
        SWITCHES[self.0].mesa.as_deref()
    }

    /// Its name on the command line and in reports.
    pub fn name(self) -> &'static str {
        &SWITCHES[self.0].name
    }

    /// Whether campaigns try it.
    pub(super) fn is_drawn(self) -> bool {
        SWITCHES[self.0].percent > 0
    }

    /// Whether it is anything but one of the two narrow widths, of which most batches force one.
    pub(super) fn is_unusual(self) -> bool {
        !matches!(self.mechanism(), Mechanism::Width(8 | 16))
    }

    pub(super) fn mechanism(self) -> &'static Mechanism {
        &SWITCHES[self.0].via
    }

    fn is_width(self) -> bool {
        self.lanes().is_some()
    }
}

impl FromStr for Switch {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let known = Self::all().find(|switch| switch.name() == name);
        known.ok_or_else(|| {
            format!(
                "`{name}` is not one of none, {}",
                Vec::from_iter(Self::all().map(Self::name)).join(", ")
            )
        })
    }
}

impl TryFrom<String> for Switch {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        name.parse()
    }
}

impl From<Switch> for &str {
    fn from(switch: Switch) -> Self {
        switch.name()
    }
}

/// Some switches, with one width at most. They print as a list for `--switches`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Switches(BTreeSet<Switch>);

impl Switches {
    /// The arguments of `genlab check` that fix these, and a width.
    pub(super) fn arguments(switches: Option<&Self>, simd: Option<SimdWidth>) -> Vec<String> {
        let simd = simd.map(|simd| format!("--simd {}", simd.lanes()));
        simd.into_iter().chain(switches.map(|switches| format!("--switches {switches}"))).collect()
    }

    pub(super) fn names(&self) -> Vec<String> {
        self.iter().map(|switch| switch.name().into()).collect()
    }

    /// Each of them.
    pub(super) fn iter(&self) -> impl Iterator<Item = Switch> {
        self.0.iter().copied()
    }

    /// Whether `switch` is one of them.
    pub(super) fn contains(&self, switch: Switch) -> bool {
        self.0.contains(&switch)
    }

    /// These and `switch`. A width takes the place of another.
    pub(super) fn with(&self, switch: Switch) -> Self {
        let kept = self.iter().filter(|other| !(switch.is_width() && other.is_width()));
        Self(kept.chain([switch]).collect())
    }

    /// These but for `switch`.
    pub(super) fn without(&self, switch: Switch) -> Self {
        Self(self.iter().filter(|&other| other != switch).collect())
    }
}

/// The switches that one compiler has on one device.
pub(super) struct Offer {
    isa: Isa,
    switches: Vec<Switch>,
}

impl Offer {
    pub fn new(isa: Isa, is_taken: fn(Switch) -> bool) -> Self {
        Self {
            isa,
            switches: Switch::all()
                .filter(|&switch| switch.matters_on(isa) && is_taken(switch))
                .collect(),
        }
    }

    /// The sets to try a case under, given what the user has fixed, and those that a finding has `saved`.
    pub fn choices(
        &self,
        fixed: Option<&Switches>,
        simd: Option<SimdWidth>,
        origin: Origin,
        saved: impl FnOnce() -> serde_json::Result<Switches>,
    ) -> Result<Vec<Switches>, CheckError> {
        let choices = match (fixed, origin) {
            (Some(fixed), _) => vec![self.checked(fixed.iter())?],
            (None, Origin::Batch(number)) => vec![self.drawn(number)],
            // It may have been found on another device.
            (None, Origin::Finding) => {
                vec![
                    saved()
                        .map_err(CheckError::input)?
                        .iter()
                        .filter(|it| self.switches.contains(it))
                        .collect(),
                ]
            }
            (None, Origin::File) => {
                let drawn = self.switches.iter().filter(|switch| switch.is_drawn());
                std::iter::once(Switches::default())
                    .chain(drawn.map(|&switch| Switches::from_iter([switch])))
                    .collect()
            }
        };
        let width = self.checked(simd.and_then(|simd| Switch::width(simd.lanes())).into_iter())?;
        let mut choices: Vec<_> =
            choices.iter().map(|choice| choice.iter().chain(width.iter()).collect()).collect();
        // A width that is forced makes those with each width the same as that with none.
        choices.dedup();
        Ok(choices)
    }

    /// Each change of one switch.
    pub fn toggles(
        &self,
        now: &Switches,
        configure: impl Fn(Switches) -> Configuration,
    ) -> Vec<Toggle> {
        let toggle = |&switch: &Switch| {
            let turns_on = !now.contains(switch);
            Toggle {
                switch: switch.name(),
                turns_on,
                simplifies: !turns_on && switch.is_unusual(),
                configuration: configure(if turns_on {
                    now.with(switch)
                } else {
                    now.without(switch)
                }),
            }
        };
        self.switches.iter().map(toggle).collect()
    }

    /// The random choice with this number.
    fn drawn(&self, number: u64) -> Switches {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(number);
        let (mut switches, mut width) = (Switches::default(), random.random_range(0..100));
        for (switch, &Row { percent, .. }) in Switch::all().zip(&*SWITCHES) {
            let roll = if switch.is_width() { width } else { random.random_range(0..100) };
            if roll < percent && self.switches.contains(&switch) {
                switches.0.insert(switch);
            }
            width = width.wrapping_sub(percent);
        }
        switches
    }

    fn checked(&self, wanted: impl Iterator<Item = Switch>) -> Result<Switches, CheckError> {
        let lacking = |other: Switch| {
            let own: Vec<_> = self.switches.iter().map(|switch| switch.name()).collect();
            CheckError::Input(format!(
                "{} has no switch `{}`, only {}",
                self.isa.device(),
                other.name(),
                own.join(", ")
            ))
        };
        wanted
            .map(
                |switch| {
                    if self.switches.contains(&switch) { Ok(switch) } else { Err(lacking(switch)) }
                },
            )
            .collect()
    }
}

impl FromStr for Switches {
    type Err = String;

    fn from_str(list: &str) -> Result<Self, String> {
        list.split(',').filter(|&name| name != "none").map(str::parse::<Switch>).collect()
    }
}

impl FromIterator<Switch> for Switches {
    fn from_iter<I: IntoIterator<Item = Switch>>(switches: I) -> Self {
        switches.into_iter().fold(Self::default(), |all, switch| all.with(switch))
    }
}

impl fmt::Display for Switches {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = self.iter().map(Switch::name).collect();
        f.write_str(&if names.is_empty() { "none".into() } else { names.join(",") })
    }
}
