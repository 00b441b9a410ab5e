//! Intel's compiler, which takes programs as OpenCL C through `ocloc`, and has switches to bisect.

mod call;
mod llvm;
mod optional;
mod prototypes;
mod settings;
mod trace;

use std::path::PathBuf;
use std::time::Duration;

use gen_isa::{Isa, SimdWidth};
use genlab_ir::{Feature, Features, SpirvModule};
use genlab_toolchain::{Ocloc, POISONED_HEAP};

use super::switches::{Offer, Switch, Switches};
use super::{
    Compilation, Compiler, DriverSettings, Inspection, ListingRun, Origin, Poison, Purpose, Toggle,
    Trace,
};
use crate::case::{Case, Configuration, Format, Language};
use crate::generate::{Mix, Size};
use crate::oracle::{CheckError, FailureKind};
use call::Call;
pub(super) use call::crash_site;
use optional::OPTIONAL_PASSES;
use settings::Settings;
pub(crate) use trace::code_of;

/// Intel's compiler, with what the user has fixed of it.
#[derive(Clone, Debug, Default)]
pub struct Igc {
    /// The width to force.
    pub simd: Option<SimdWidth>,
    /// The only other switches to use. Without them, they vary.
    pub switches: Option<Switches>,
    /// How long one call may take before it counts as hung, if not a minute.
    pub timeout: Option<Duration>,
    /// What it is given. Without it, a finding's own, or else OpenCL C.
    pub format: Option<Format>,
    /// The `ocloc` to run, if the user has named one.
    pub ocloc: Option<PathBuf>,
    /// Otherwise, the releases to take in place of the newest: those of findings that are replayed.
    pub releases: Vec<String>,
}

fn offer(isa: Isa) -> Offer {
    Offer::new(isa, |_| true)
}

impl Igc {
    fn ocloc(&self, isa: Isa) -> Ocloc {
        self.ocloc.iter().fold(Ocloc::new(isa).preferring(&self.releases), Ocloc::tool)
    }

    fn call(&self, configuration: &Configuration, purpose: Purpose) -> Call {
        let (isa, settings) = (configuration.isa, Settings::of(configuration));
        let timeout = self.timeout.unwrap_or(Duration::from_secs(60));
        Call { isa, ocloc: self.ocloc(isa), settings, timeout, purpose }
    }
}

impl Compiler for Igc {
    fn name(&self) -> &'static str {
        "igc"
    }

    fn language(&self) -> Language {
        Language::OpenClC
    }

    /// The old compiler is called without the headers that declare the extensions.
    fn mix(&self, isa: Isa) -> Mix {
        if prototypes::serve(isa) {
            return Mix::core(isa);
        }
        let is_narrow = Switch::width(8).is_some_and(|switch| switch.matters_on(isa));
        let features =
            if is_narrow { Features::EXACT } else { Features::EXACT - Feature::NarrowSubGroups };
        let written = if self.format == Some(Format::Spirv) {
            SpirvModule::features()
        } else {
            Features::ALL
        };
        let features = features & written;
        Mix { size: Size::Varied, ..Mix::new(features, isa) }
    }

    /// Starting `ocloc` costs as much as several kernels. More than this would save little, and a
    /// crash wastes the work on all that came before it.
    fn batch_size(&self) -> u64 {
        32
    }

    fn fixed_arguments(&self) -> Vec<String> {
        let switches = Switches::arguments(self.switches.as_ref(), self.simd);
        switches.into_iter().chain(self.format.and_then(Format::argument)).collect()
    }

    fn configurations(
        &self,
        own: &Configuration,
        origin: Origin,
    ) -> Result<Vec<Configuration>, CheckError> {
        let saved = || own.settings().map(|Settings { switches, .. }| switches);
        let choices = offer(own.isa).choices(self.switches.as_ref(), self.simd, origin, saved)?;
        let configuration = |switches| {
            let mut configuration = Configuration::new(own.isa).with(Settings::new(switches));
            configuration.format = self.format.unwrap_or(own.format);
            configuration
        };
        Ok(choices.into_iter().map(configuration).collect())
    }

    /// With registers of 32 bytes it has no block reads or writes for 32 lanes, and it refuses them
    /// under that switch even in a kernel that asks for fewer.
    fn fit(&self, case: &mut Case) {
        let switches = Settings::of(&case.configuration).switches;
        if let Some(widest) = Switch::width(32).filter(|&widest| switches.contains(widest))
            && case.configuration.isa.grf_bytes() == 32
            && case.opencl_c().text.contains("intel_sub_group_block_")
        {
            let settings = Settings::new(switches.without(widest));
            case.configuration = case.configuration.clone().with(settings);
        }
    }

    fn plainest(&self, own: &Configuration) -> Result<Configuration, CheckError> {
        let switches: Switches = "no-optimisation".parse().map_err(CheckError::input)?;
        let width = self.simd.and_then(|simd| Switch::width(simd.lanes()));
        Ok(Configuration::new(own.isa).with(Settings::new(switches.iter().chain(width).collect())))
    }

    fn arguments(&self, configuration: &Configuration) -> Vec<String> {
        let switches = format!("--switches {}", Settings::of(configuration).switches);
        std::iter::once(switches).chain(configuration.format.argument()).collect()
    }

    fn features(&self, configuration: &Configuration, _spilled: bool) -> (&str, Vec<String>) {
        ("switches", Settings::of(configuration).switches.names())
    }

    fn compile(&self, batch: &[&Case], purpose: Purpose) -> Result<Compilation, CheckError> {
        let call = self.call(&batch[0].configuration, purpose);
        match batch {
            [case] => call.compile_alone(case),
            _ => call.compile_together(batch),
        }
    }

    /// The releases for the devices without a scoreboard abort when they are asked for listings.
    fn inspection(&self, isa: Isa) -> Option<&dyn Inspection> {
        isa.has_software_scoreboard().then_some(self)
    }

    fn toggles(&self, configuration: &Configuration) -> Vec<Toggle> {
        let configure = |switches| configuration.clone().with(Settings::new(switches));
        offer(configuration.isa).toggles(&Settings::of(configuration).switches, configure)
    }

    fn fingerprint(&self, isa: Isa) -> Option<String> {
        Some(self.ocloc(isa).installation().ok()?.fingerprint())
    }

    fn versions(&self, isa: Isa) -> Vec<(String, String)> {
        self.ocloc(isa).installation().map(|tool| tool.versions()).unwrap_or_default()
    }

    fn driver_settings(&self, case: &Case) -> Option<DriverSettings> {
        (case.configuration.format == Format::OpenClC)
            .then(|| Settings::of(&case.configuration).for_driver(case))
    }

    fn command(&self, case: &Case) -> String {
        let call = Settings::of(&case.configuration).command(case);
        format!(
            "# The first variable only makes a use of freed memory crash at once.\n\
             GLIBC_TUNABLES={POISONED_HEAP} \\\n    {call}"
        )
    }

    fn command_output(&self) -> &'static str {
        settings::OUTPUT
    }
}

impl Inspection for Igc {
    fn trace(&self, case: &Case) -> Result<Trace, CheckError> {
        let unusable = |error| CheckError::Tool(format!("a temporary file: {error}"));
        let folder = tempfile::Builder::new().prefix("genlab-igc-").tempdir().map_err(unusable)?;
        let mut call = self.call(&case.configuration, Purpose::Report);
        call.ocloc = trace::dumping(call.ocloc, folder.path());
        let outcome = call.compile_alone(case)?;
        Ok(Trace { steps: trace::steps(folder.path()).map_err(unusable)?, outcome })
    }

    fn run(&self, listing: &str, case: &Case, steps: u64, poison: Poison) -> ListingRun {
        llvm::run(listing, &case.opencl_c().kernel, case, steps, poison)
    }

    fn optional_passes(&self, _: &Case, kind: FailureKind, is_late: bool) -> Vec<&'static str> {
        let passes = OPTIONAL_PASSES.iter().filter(|pass| pass.late || !is_late);
        let passes = passes.filter(|pass| pass.waits || kind != FailureKind::MissingWait);
        passes.map(|pass| pass.name.as_str()).collect()
    }

    fn without(&self, configuration: &Configuration, passes: &[&str]) -> Configuration {
        let left_out = passes.iter().map(|&pass| pass.into()).collect();
        configuration.clone().with(Settings { left_out, ..Settings::of(configuration) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::oracle::{Mismatch, Oracle};

    /// A listing that is misread would have a pass blamed for nothing.
    #[test]
    #[ignore = "needs ocloc"]
    fn the_listings_of_right_code_give_right_results() {
        let igc = Igc { switches: Some(Switches::default()), ..Igc::default() };
        let stressed = Features::NONE | Feature::SubGroups | Feature::Calls | Feature::DotProducts;
        let (mut right, mut others) = (0, Vec::new());
        let devices = Isa::ALL.iter().filter(|&&isa| igc.inspection(isa).is_some());
        for (seed, &isa) in
            (0..3 + std::env::var("MORE").map_or(0, |n| n.parse().unwrap())).zip(devices.cycle())
        {
            let case = Case::drawn(Mix { size: Size::Modest, stressed, ..igc.mix(isa) }, isa, seed)
                .with_input(0);
            let case = case
                .under(igc.configurations(&case.configuration, Origin::File).unwrap().remove(0));
            let oracle = Oracle::new(&case, Language::OpenClC).unwrap();
            let steps = igc.trace(&case).unwrap().steps;
            let optimised = steps.iter().skip_while(|step| step.is_early);
            for step in optimised
                .filter(|step| step.listing.as_ref().is_some_and(|text| !text.is_empty()))
                .step_by(5)
            {
                match igc.run(
                    step.listing.as_ref().unwrap(),
                    &case,
                    oracle.listing_budget(),
                    Poison::Harmless,
                ) {
                    ListingRun::Ended(buffers) if oracle.check_buffers(&buffers).is_ok() => {
                        right += 1
                    }
                    ListingRun::Ended(_) => others.push(format!("{seed}, {}: wrong", step.pass)),
                    other => others.push(format!("{seed}, {}: {other:?}", step.pass)),
                }
            }
        }
        assert!(right > 10 && others.is_empty(), "{right} {others:#?}");
    }

    #[test]
    #[ignore = "needs ocloc"]
    fn code_that_gives_right_results_seldom_has_crosstalk() {
        let has_crosstalk = |seed| {
            let (igc, case) = (Igc::default(), Case::portable(Default::default(), seed));
            let drawn = igc.configurations(&case.configuration, Origin::Batch(seed));
            let case = case.under(drawn.unwrap().remove(0));
            let binary = igc.compile(&[&case], Purpose::Report).unwrap().ok()?;
            let mut code = binary.load(0).ok()?;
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
