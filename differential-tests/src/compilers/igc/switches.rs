//! The switches that a release build of Intel's compiler obeys.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use gen_isa::Isa;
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
enum Mechanism {
    Width(u32),
    Backend(&'static str),
    Build(&'static str),
}

/// Each switch's name, its mechanism, and how many batches in a hundred draw it.
const SWITCHES: [(&str, Mechanism, u32); 14] = [
    ("simd8", Mechanism::Width(8), 45),
    ("simd16", Mechanism::Width(16), 40),
    ("simd32", Mechanism::Width(32), 7),
    ("few-registers", Mechanism::Backend("-reservedGRFNum 64"), 15),
    ("force-spills", Mechanism::Backend("-forcespills"), 6),
    ("no-structured-flow", Mechanism::Backend("-noSCF"), 25),
    ("no-if-conversion", Mechanism::Backend("-noifcvt"), 25),
    ("no-scalar-jumps", Mechanism::Backend("-noScalarJmp"), 15),
    ("no-schedule", Mechanism::Backend("-noschedule"), 25),
    ("no-preschedule", Mechanism::Backend("-nopresched"), 25),
    ("no-compaction", Mechanism::Backend("-nocompaction"), 15),
    ("no-split-sends", Mechanism::Backend("-nosends"), 10),
    ("stateless", Mechanism::Build("-cl-intel-greater-than-4GB-buffer-required"), 15),
    ("no-optimisation", Mechanism::Build("-cl-opt-disable"), 0),
];

impl Switch {
    /// Every switch.
    pub fn all() -> impl Iterator<Item = Self> {
        (0..SWITCHES.len()).map(Self)
    }

    /// The switch that forces a dispatch width.
    pub fn width(lanes: u32) -> Option<Self> {
        Self::all()
            .find(|switch| matches!(switch.mechanism(), Mechanism::Width(own) if own == lanes))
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
        !matches!(self.mechanism(), Mechanism::Width(8 | 16))
    }

    fn mechanism(self) -> Mechanism {
        SWITCHES[self.0].1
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
    pub(super) fn drawn(number: u64) -> Self {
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

    pub(super) fn apply(&self, ocloc: Ocloc) -> Ocloc {
        self.iter().fold(ocloc, |ocloc, switch| match switch.mechanism() {
            Mechanism::Width(lanes) => ocloc.simd(lanes),
            Mechanism::Backend(option) => ocloc.backend_options(option),
            Mechanism::Build(option) => ocloc.build_options(option),
        })
    }

    /// The shell command that compiles `program.cl` under them, with more build options.
    pub(super) fn command(&self, isa: Isa, build_options: &str) -> String {
        let (mut words, mut backend) = (Vec::new(), Vec::new());
        let mut build: Vec<_> = [build_options].into_iter().filter(|o| !o.is_empty()).collect();
        for switch in self.iter() {
            match switch.mechanism() {
                Mechanism::Width(lanes) => words.push(format!("IGC_ForceOCLSIMDWidth={lanes}")),
                Mechanism::Backend(option) => backend.push(option),
                Mechanism::Build(option) => build.push(option),
            }
        }
        let quoted = |options: Vec<&str>| format!("'{}'", options.join(" ").replace('\'', r"'\''"));
        if !backend.is_empty() {
            words.push(format!("IGC_VISAOptions={}", quoted(backend)));
        }
        words.push(format!(
            "ocloc compile -device {} --format zebin -file program.cl",
            isa.device()
        ));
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
