//! The switches that a release build of Intel's compiler obeys.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use genlab_toolchain::Ocloc;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use serde::{Deserialize, Serialize};

/// One way to steer Intel's compiler.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "&str", try_from = "String")]
pub struct Switch(usize);

/// How a switch reaches the compiler.
#[derive(Clone, Copy)]
enum Means {
    Width(u32),
    Backend(&'static str),
    Build(&'static str),
}

/// Each switch's name, its means, and how many batches in a hundred draw it.
const SWITCHES: [(&str, Means, u32); 14] = [
    ("simd8", Means::Width(8), 45),
    ("simd16", Means::Width(16), 40),
    ("simd32", Means::Width(32), 7),
    ("few-registers", Means::Backend("-reservedGRFNum 64"), 15),
    ("force-spills", Means::Backend("-forcespills"), 6),
    ("no-structured-flow", Means::Backend("-noSCF"), 25),
    ("no-if-conversion", Means::Backend("-noifcvt"), 25),
    ("no-scalar-jumps", Means::Backend("-noScalarJmp"), 15),
    ("no-schedule", Means::Backend("-noschedule"), 25),
    ("no-preschedule", Means::Backend("-nopresched"), 25),
    ("no-compaction", Means::Backend("-nocompaction"), 15),
    ("no-split-sends", Means::Backend("-nosends"), 10),
    ("stateless", Means::Build("-cl-intel-greater-than-4GB-buffer-required"), 15),
    ("no-optimisation", Means::Build("-cl-opt-disable"), 0),
];

impl Switch {
    /// Every switch.
    pub fn all() -> impl Iterator<Item = Self> {
        (0..SWITCHES.len()).map(Self)
    }

    /// The switch that forces a dispatch width.
    pub fn width(lanes: u32) -> Option<Self> {
        Self::all().find(|switch| matches!(switch.means(), Means::Width(own) if own == lanes))
    }

    /// Its name on the command line and in reports.
    pub fn name(self) -> &'static str {
        SWITCHES[self.0].0
    }

    /// Whether campaigns try it.
    pub(super) fn is_drawn(self) -> bool {
        SWITCHES[self.0].2 > 0
    }

    /// Whether it is anything but one of the two narrow widths, of which most batches force one.
    pub(super) fn is_unusual(self) -> bool {
        !matches!(self.means(), Means::Width(8 | 16))
    }

    fn means(self) -> Means {
        SWITCHES[self.0].1
    }

    fn is_width(self) -> bool {
        matches!(self.means(), Means::Width(_))
    }
}

impl FromStr for Switch {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let known = Self::all().find(|switch| switch.name() == name);
        known.ok_or_else(|| {
            format!("`{name}` is not one of none, {}", SWITCHES.map(|(name, ..)| name).join(", "))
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
    pub fn drawn(number: u64) -> Self {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(number);
        let (mut switches, mut width) = (Self::default(), random.random_range(0..100));
        for (switch, (_, _, percent)) in Switch::all().zip(SWITCHES) {
            let roll = if switch.is_width() { width } else { random.random_range(0..100) };
            if roll < percent {
                switches.0.insert(switch);
            }
            width = width.wrapping_sub(percent);
        }
        switches
    }

    /// Each of them.
    pub fn iter(&self) -> impl Iterator<Item = Switch> {
        self.0.iter().copied()
    }

    /// Whether `switch` is one of them.
    pub fn contains(&self, switch: Switch) -> bool {
        self.0.contains(&switch)
    }

    /// These and `switch`. A width takes the place of another.
    #[must_use]
    pub fn with(&self, switch: Switch) -> Self {
        let kept = self.iter().filter(|other| !(switch.is_width() && other.is_width()));
        Self(kept.chain([switch]).collect())
    }

    /// These but for `switch`.
    #[must_use]
    pub fn without(&self, switch: Switch) -> Self {
        Self(self.iter().filter(|&other| other != switch).collect())
    }

    pub(super) fn apply(&self, ocloc: Ocloc) -> Ocloc {
        self.iter().fold(ocloc, |ocloc, switch| match switch.means() {
            Means::Width(lanes) => ocloc.simd(lanes),
            Means::Backend(option) => ocloc.backend_options(option),
            Means::Build(option) => ocloc.build_options(option),
        })
    }

    /// The shell command that compiles `program.cl` under them, with more build options.
    pub(super) fn command(&self, build_options: &str) -> String {
        let (mut words, mut backend) = (Vec::new(), Vec::new());
        let mut build: Vec<_> = [build_options].into_iter().filter(|o| !o.is_empty()).collect();
        for switch in self.iter() {
            match switch.means() {
                Means::Width(lanes) => words.push(format!("IGC_ForceOCLSIMDWidth={lanes}")),
                Means::Backend(option) => backend.push(option),
                Means::Build(option) => build.push(option),
            }
        }
        let quoted = |options: Vec<&str>| format!("'{}'", options.join(" ").replace('\'', r"'\''"));
        if !backend.is_empty() {
            words.push(format!("IGC_VISAOptions={}", quoted(backend)));
        }
        words.push("ocloc compile -device skl --format zebin -file program.cl".into());
        if !build.is_empty() {
            words.push(format!("-options {}", quoted(build)));
        }
        words.join(" ")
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
