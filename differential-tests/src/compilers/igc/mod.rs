//! Intel's compiler, which takes programs as OpenCL C through `ocloc`, and has switches to bisect.

mod call;
mod prototypes;
mod switches;

use std::path::PathBuf;
use std::time::Duration;

use gen_isa::{Isa, SimdWidth};
use genlab_toolchain::{Ocloc, POISONED_HEAP};
use serde::{Deserialize, Serialize};

use super::{Compilation, Compiler, Origin, Purpose, Toggle};
use crate::case::{Case, Configuration, Language};
use crate::oracle::CheckError;
use call::Call;
use switches::Switch;
pub use switches::Switches;

/// Intel's compiler, with what the user has fixed of it.
#[derive(Clone, Debug, Default)]
pub struct Igc {
    /// The width to force.
    pub simd: Option<SimdWidth>,
    /// The only other switches to use. Without them, they vary.
    pub switches: Option<Switches>,
    /// How long one call may take before it counts as hung, if not a minute.
    pub timeout: Option<Duration>,
    /// The `ocloc` to run, if the user has named one.
    pub ocloc: Option<PathBuf>,
    /// Otherwise, the releases to take in place of the newest: those of findings that are replayed.
    pub releases: Vec<String>,
}

impl Igc {
    fn ocloc(&self, isa: Isa) -> Ocloc {
        self.ocloc.iter().fold(Ocloc::new(isa).preferring(&self.releases), Ocloc::tool)
    }
}

/// What a configuration holds for it.
#[derive(Serialize, Deserialize)]
struct Settings {
    switches: Switches,
}

fn switches_of(configuration: &Configuration) -> Switches {
    configuration.settings::<Settings>().expect("the configuration is Intel's").switches
}

impl Compiler for Igc {
    fn name(&self) -> &'static str {
        "igc"
    }

    fn language(&self) -> Language {
        Language::OpenClC
    }

    /// Starting `ocloc` costs as much as several kernels. More than this would save little, and a
    /// crash wastes the work on all that came before it.
    fn batch_size(&self) -> u64 {
        32
    }

    fn fixed_arguments(&self) -> Vec<String> {
        let simd = self.simd.map(|simd| format!("--simd {}", simd.lanes()));
        let switches = self.switches.as_ref().map(|switches| format!("--switches {switches}"));
        simd.into_iter().chain(switches).collect()
    }

    fn configurations(
        &self,
        own: &Configuration,
        origin: Origin,
    ) -> Result<Vec<Configuration>, CheckError> {
        let choices = match (&self.switches, origin) {
            (Some(fixed), _) => vec![fixed.checked_for(own.isa).map_err(CheckError::input)?],
            (None, Origin::Batch(number)) => vec![Switches::drawn(own.isa, number)],
            (None, Origin::Finding) => {
                // It may have been found on another device.
                let Settings { switches } = own.settings().map_err(CheckError::input)?;
                vec![switches.iter().filter(|switch| switch.matters_on(own.isa)).collect()]
            }
            (None, Origin::File) => {
                let drawn = Switch::of(own.isa).filter(|switch| switch.is_drawn());
                let each = drawn.map(|switch| Switches::default().with(switch));
                std::iter::once(Switches::default()).chain(each).collect()
            }
        };
        let width = self.simd.and_then(|simd| Switch::width(simd.lanes()));
        Switches::from_iter(width).checked_for(own.isa).map_err(CheckError::input)?;
        let configuration = |choice: &Switches| {
            let switches = choice.iter().chain(width).collect();
            Configuration::new(own.isa).with(Settings { switches })
        };
        let mut configurations: Vec<_> = choices.iter().map(configuration).collect();
        // A width that is forced makes those with each width the same as that with none.
        configurations.dedup();
        Ok(configurations)
    }

    fn arguments(&self, configuration: &Configuration) -> Vec<String> {
        vec![format!("--switches {}", switches_of(configuration))]
    }

    fn features(&self, configuration: &Configuration, _spilled: bool) -> (&str, Vec<String>) {
        ("switches", switches_of(configuration).iter().map(|switch| switch.name().into()).collect())
    }

    fn compile(&self, batch: &[&Case], purpose: Purpose) -> Result<Compilation, CheckError> {
        let configuration = &batch[0].configuration;
        let (isa, switches) = (configuration.isa, switches_of(configuration));
        let timeout = self.timeout.unwrap_or(Duration::from_secs(60));
        let call = Call { isa, ocloc: self.ocloc(isa), switches, timeout, purpose };
        match batch {
            [case] => call.compile_alone(case),
            _ => call.compile_together(batch),
        }
    }

    fn toggles(&self, configuration: &Configuration) -> Vec<Toggle> {
        let now = switches_of(configuration);
        let toggle = |switch: Switch| {
            let turns_on = !now.contains(switch);
            let switches = if turns_on { now.with(switch) } else { now.without(switch) };
            Toggle {
                switch: switch.name(),
                turns_on,
                simplifies: !turns_on && switch.is_unusual(),
                configuration: configuration.clone().with(Settings { switches }),
            }
        };
        Switch::of(configuration.isa).map(toggle).collect()
    }

    fn fingerprint(&self, isa: Isa) -> Option<String> {
        Some(self.ocloc(isa).installation().ok()?.fingerprint())
    }

    fn versions(&self, isa: Isa) -> Vec<(String, String)> {
        self.ocloc(isa).installation().map(|tool| tool.versions()).unwrap_or_default()
    }

    fn command(&self, case: &Case) -> String {
        let build_options = &case.opencl_c().build_options;
        let call = switches_of(&case.configuration).command(case.configuration.isa, build_options);
        format!(
            "# The first variable only makes a use of freed memory crash at once.\n\
             GLIBC_TUNABLES={POISONED_HEAP} \\\n    {call}"
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::oracle::{FailureKind, Loaded, Mismatch, Oracle};

    #[test]
    #[ignore = "needs ocloc"]
    fn code_that_gives_right_results_seldom_has_crosstalk() {
        let has_crosstalk = |seed| {
            let (igc, case) = (Igc::default(), Case::from_seed(seed));
            let drawn = igc.configurations(&case.configuration, Origin::Batch(seed));
            let case = case.under(drawn.unwrap().remove(0));
            let binary = igc.compile(&[&case], Purpose::Report).unwrap().ok()?;
            let mut code = Loaded::from_binary(binary.zebin, &binary.kernels[0]).ok()?;
            let oracle = Oracle::new(&case, Language::OpenClC).unwrap();
            oracle.check_binary(&mut code, oracle.inputs()).ok()?;
            let mut mismatch = Mismatch::new(FailureKind::WrongResult, "");
            oracle.add_hints(&mut mismatch, &mut code);
            Some(!mismatch.evidence.crosstalk.is_empty())
        };
        let right: Vec<bool> = (0..32).filter_map(has_crosstalk).collect();
        let flagged = right.iter().filter(|&&has_crosstalk| has_crosstalk).count();
        assert!(right.len() > 25 && flagged <= 1, "{flagged} of {}", right.len());
    }
}
