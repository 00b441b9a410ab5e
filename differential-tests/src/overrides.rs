//! Compiler options that take the place of a case's own.

use std::collections::BTreeSet;

use genlab_compiler::{Options, SpillPolicy};

/// Compiler options that a user has fixed.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Overrides {
    /// Passes that never run.
    pub disabled: Vec<String>,
    /// The size of the register file.
    pub grfs: Option<u32>,
    /// Which register to spill first.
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

    /// The arguments of `genlab check` that ask for these, an option each.
    pub fn spelled(&self) -> Vec<String> {
        let disabled: BTreeSet<_> =
            self.disabled.iter().map(|pass| format!("--disable {pass}")).collect();
        let others = [
            self.grfs.map(|grfs| format!("--grfs {grfs}")),
            self.spill_policy.map(|policy| format!("--spill-policy {}", policy.name())),
            self.if_opt_limit.map(|limit| format!("--if-opt-limit {limit}")),
        ];
        disabled.into_iter().chain(others.into_iter().flatten()).collect()
    }
}

impl From<&Options> for Overrides {
    fn from(options: &Options) -> Self {
        Self {
            disabled: options.disabled.clone(),
            grfs: Some(options.grfs),
            spill_policy: Some(options.spill_policy),
            if_opt_limit: Some(options.if_opt_limit),
        }
    }
}
