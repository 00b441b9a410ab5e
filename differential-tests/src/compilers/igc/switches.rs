//! The switches that a release build of Intel's compiler obeys.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;

use gen_isa::Isa;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use serde::{Deserialize, Serialize};

/// One way to steer Intel's compiler.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "&str", try_from = "String")]
pub struct Switch(usize);

/// How a switch reaches the compiler.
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

    /// Those that matter on a device.
    pub(super) fn of(isa: Isa) -> impl Iterator<Item = Self> {
        Self::all().filter(move |switch| switch.matters_on(isa))
    }

    pub(super) fn matters_on(self, isa: Isa) -> bool {
        SWITCHES[self.0].off.iter().all(|device| device != isa.device())
    }

    /// The switch that forces a dispatch width.
    pub fn width(lanes: u32) -> Option<Self> {
        Self::all()
            .find(|switch| matches!(switch.mechanism(), Mechanism::Width(own) if *own == lanes))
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
        matches!(self.mechanism(), Mechanism::Width(_))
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
    /// The random choice with this number.
    pub(super) fn drawn(isa: Isa, number: u64) -> Self {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(number);
        let (mut switches, mut width) = (Self::default(), random.random_range(0..100));
        for (switch, &Row { percent, .. }) in Switch::all().zip(&*SWITCHES) {
            let roll = if switch.is_width() { width } else { random.random_range(0..100) };
            if roll < percent && switch.matters_on(isa) {
                switches.0.insert(switch);
            }
            width = width.wrapping_sub(percent);
        }
        switches
    }

    /// These, if they all matter on a device.
    pub(super) fn checked_for(&self, isa: Isa) -> Result<Self, String> {
        let Some(other) = self.iter().find(|switch| !switch.matters_on(isa)) else {
            return Ok(self.clone());
        };
        let own: Vec<_> = Switch::of(isa).map(Switch::name).collect();
        Err(format!("{} has no switch `{}`, only {}", isa.device(), other.name(), own.join(", ")))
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
