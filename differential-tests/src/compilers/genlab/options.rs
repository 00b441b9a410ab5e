//! The options of genlab's compiler, as the settings of a configuration and as arguments.

use std::collections::BTreeSet;

use gen_isa::SimdWidth;
use genlab_compiler::{Options, Pipeline, SpillPolicy};
use serde::{Deserialize, Serialize};

use crate::case::Configuration;
use crate::generate::Choices;
use crate::oracle::CheckError;

/// The fewest registers that hold any generated kernel's arguments beside its widest message.
pub(super) const MIN_GRFS: u32 = 32;
/// With no more than this, programs often spill.
pub(super) const FEW_GRFS: u32 = 64;

/// Compiler options that take the place of others.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Overrides {
    /// Passes that never run.
    pub disabled: Vec<String>,
    /// The size of the register file.
    pub grfs: Option<u32>,
    /// Which register to spill first.
    #[serde(with = "policy_name")]
    pub spill_policy: Option<SpillPolicy>,
    /// The most instructions that `if-opt` predicates.
    pub if_opt_limit: Option<usize>,
}

impl Overrides {
    /// `options`, with these in place of theirs.
    pub fn apply(&self, mut options: Options) -> Options {
        options.disabled.retain(|name| !self.disabled.contains(name));
        options.disabled.extend_from_slice(&self.disabled);
        options.grfs = self.grfs.unwrap_or(options.grfs);
        options.spill_policy = self.spill_policy.unwrap_or(options.spill_policy);
        options.if_opt_limit = self.if_opt_limit.unwrap_or(options.if_opt_limit);
        options
    }
}

impl From<Options> for Overrides {
    fn from(options: Options) -> Self {
        Self {
            disabled: options.disabled,
            grfs: Some(options.grfs),
            spill_policy: Some(options.spill_policy),
            if_opt_limit: Some(options.if_opt_limit),
        }
    }
}

/// The setting that records a planted bug. It plants none.
#[derive(Serialize, Deserialize)]
pub(super) struct Planted {
    pub inject: Option<String>,
}

/// The options that a configuration asks for. It has the defaults of those that it does not name.
///
/// # Errors
/// If one is malformed.
pub fn options_of(configuration: &Configuration) -> Result<Options, CheckError> {
    let mut defaults = Options::new(configuration.isa);
    defaults.simd = configuration.simd;
    Ok(configuration.settings::<Overrides>().map_err(CheckError::input)?.apply(defaults))
}

/// The name of the bug that was planted when a configuration was tried, if one was.
///
/// # Errors
/// If that setting is malformed.
pub fn planted_in(configuration: &Configuration) -> Result<Option<String>, CheckError> {
    Ok(configuration.settings::<Planted>().map_err(CheckError::input)?.inject)
}

pub(crate) fn draw_configuration(choices: &mut Choices<'_>) -> Configuration {
    let pipeline = Pipeline::standard();
    let disabled = pipeline.optimisations().filter(|_| choices.percent(20));
    Configuration::default().with(Overrides {
        disabled: disabled.map(str::to_owned).collect(),
        grfs: (choices.percent(40))
            .then(|| choices.between(MIN_GRFS as usize, FEW_GRFS as usize) as u32),
        spill_policy: Some(choices.pick(SpillPolicy::ALL)),
        if_opt_limit: choices.percent(20).then(|| choices.between(1, 100)),
    })
}

/// The arguments of `genlab check` that ask for these. Their order is part of a campaign's identity.
pub(super) fn spelled(
    simd: Option<SimdWidth>,
    inject: Option<String>,
    overrides: &Overrides,
) -> Vec<String> {
    let mut arguments = Vec::from_iter(simd.map(|simd| format!("--simd {}", simd.lanes())));
    arguments.extend(inject.map(|bug| format!("--inject {bug}")));
    let disabled = BTreeSet::from_iter(&overrides.disabled);
    arguments.extend(disabled.iter().map(|pass| format!("--disable {pass}")));
    arguments.extend(overrides.grfs.map(|grfs| format!("--grfs {grfs}")));
    arguments.extend(overrides.spill_policy.map(|by| format!("--spill-policy {}", by.name())));
    arguments.extend(overrides.if_opt_limit.map(|limit| format!("--if-opt-limit {limit}")));
    arguments
}

mod policy_name {
    use genlab_compiler::SpillPolicy;
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<S: Serializer>(
        policy: &Option<SpillPolicy>,
        to: S,
    ) -> Result<S::Ok, S::Error> {
        policy.map(SpillPolicy::name).serialize(to)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(
        from: D,
    ) -> Result<Option<SpillPolicy>, D::Error> {
        let unknown = |name| Error::custom(format_args!("there is no spill policy `{name}`"));
        let name = Option::<&str>::deserialize(from)?;
        name.map(|name| SpillPolicy::named(name).ok_or_else(|| unknown(name))).transpose()
    }
}
