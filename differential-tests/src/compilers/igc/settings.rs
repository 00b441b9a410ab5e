//! What a configuration holds for Intel's compiler, and how that reaches it.

use genlab_toolchain::Ocloc;
use serde::{Deserialize, Serialize};

use super::optional::OPTIONAL_PASSES;
use crate::case::{Case, Configuration, Format};
use crate::compilers::switches::{Mechanism, Switches};
use crate::compilers::{DriverSettings, shell};

/// Releases differ in what they add to any other name, and to the one that they choose themselves.
pub(super) const OUTPUT: &str = "program.out";

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Settings {
    pub switches: Switches,
    /// Optional passes that are left out, in the search for the one to blame.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub left_out: Vec<String>,
}

impl Settings {
    pub fn new(switches: Switches) -> Self {
        Self { switches, left_out: Vec::new() }
    }

    pub fn of(configuration: &Configuration) -> Self {
        configuration.settings().expect("the configuration is Intel's")
    }

    /// Each just once: a switch may already leave a pass out.
    fn mechanisms(&self) -> Vec<&'static Mechanism> {
        let mut mechanisms: Vec<_> =
            self.switches.iter().map(|switch| switch.mechanism()).collect();
        for pass in OPTIONAL_PASSES.iter().filter(|pass| self.left_out.contains(&pass.name)) {
            if !mechanisms.contains(&&pass.off) {
                mechanisms.push(&pass.off);
            }
        }
        mechanisms
    }

    pub fn apply(&self, ocloc: Ocloc) -> Ocloc {
        self.mechanisms().into_iter().fold(ocloc, |ocloc, mechanism| match mechanism {
            Mechanism::Width(lanes) => ocloc.simd(*lanes),
            Mechanism::Backend(option) => ocloc.backend_options(option),
            Mechanism::Build(option) => ocloc.build_options(option),
            Mechanism::Variable(assignment) => {
                let (name, value) = assignment.split_once('=').unwrap_or_default();
                ocloc.variable(name, value)
            }
        })
    }

    pub fn for_driver(&self, case: &Case) -> DriverSettings {
        let (mut variables, mut backend, source) = (Vec::new(), Vec::new(), case.opencl_c());
        let mut build = Vec::from_iter(Some(&*source.build_options).filter(|own| !own.is_empty()));
        for mechanism in self.mechanisms() {
            match mechanism {
                Mechanism::Width(lanes) => {
                    variables.push(("IGC_ForceOCLSIMDWidth".into(), lanes.to_string()))
                }
                Mechanism::Backend(option) => backend.push(&**option),
                Mechanism::Build(option) => build.push(option),
                Mechanism::Variable(assignment) => {
                    variables.extend(
                        assignment.split_once('=').map(|(name, value)| (name.into(), value.into())),
                    );
                }
            }
        }
        variables
            .extend((!backend.is_empty()).then(|| ("IGC_VISAOptions".into(), backend.join(" "))));
        DriverSettings { variables, build_options: build.join(" ") }
    }

    /// The shell command that compiles a finding's program under them.
    pub fn command(&self, case: &Case) -> String {
        let DriverSettings { variables, build_options } = self.for_driver(case);
        let mut words = Vec::from_iter(
            variables.iter().map(|(name, value)| format!("{name}={}", shell::quoted(value))),
        );
        let (device, format) = (case.configuration.isa.device(), case.configuration.format);
        words
            .push(format!("ocloc compile -device {device} --format zebin -file {}", format.file()));
        let is_spirv = format == Format::Spirv;
        words.extend(is_spirv.then(|| format!("-spirv_input -output {OUTPUT} -output_no_suffix")));
        words.extend(
            (!build_options.is_empty())
                .then(|| format!("-options {}", shell::quoted(&build_options))),
        );
        words.join(" ")
    }
}
