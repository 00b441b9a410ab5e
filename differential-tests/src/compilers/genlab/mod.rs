//! genlab's own compiler, which takes IR, and is checked after every pass.

mod latent;
mod listings;
mod options;
mod passed;
mod read_back;
mod stages;
mod watchdog;

use gen_isa::{Code, Isa, SimdWidth, Zebin};
use genlab_compiler::{Error, Intermediate, Options, Pipeline};

use super::{Binary, Compilation, CompileFailure, Compiler, Origin, Purpose, Stages};
use crate::case::{Case, Configuration, Language};
use crate::generate::Mix;
use crate::oracle::{CheckError, Mismatch, catch_panic};
pub(crate) use options::draw_configuration;
use options::{MIN_GRFS, Planted};
pub use options::{Overrides, options_of, planted_in};
pub(crate) use stages::PassChecker;
use watchdog::Watchdog;

/// The widths that genlab's compiler has. A check passes over one that the device lacks.
pub const WIDTHS: &[SimdWidth] = &[SimdWidth::Simd8, SimdWidth::Simd16, SimdWidth::Simd32];

/// The passes that turn one operation into many, and give IR that any pipeline takes.
const EXPANSIONS: [&str; 4] = ["inline", "scalarize", "math", "expand"];

/// A pipeline, with what the user has fixed of its options.
#[derive(Clone, Debug)]
pub struct Genlab {
    /// The passes.
    pub pipeline: Pipeline,
    /// The widths to check at.
    pub widths: Vec<SimdWidth>,
    /// What takes the place of each case's own options.
    pub overrides: Overrides,
}

impl Genlab {
    /// At every width, and with nothing fixed.
    pub fn new(pipeline: Pipeline) -> Self {
        Self { pipeline, widths: WIDTHS.into(), overrides: Overrides::default() }
    }

    fn planted(&self) -> Planted {
        Planted { inject: self.pipeline.planted().map(|bug| bug.name().into()) }
    }
}

fn own_options(configuration: &Configuration) -> Options {
    options_of(configuration).expect("the configuration is genlab's")
}

/// A configuration with some change to its options.
fn edited(configuration: &Configuration, change: impl FnOnce(&mut Options)) -> Configuration {
    let mut options = own_options(configuration);
    change(&mut options);
    configuration.clone().with(Overrides::from(options))
}

impl Compiler for Genlab {
    fn name(&self) -> &'static str {
        "genlab"
    }

    fn language(&self) -> Language {
        Language::Ir
    }

    fn mix(&self, isa: Isa) -> Mix {
        Mix::own(isa)
    }

    fn batch_size(&self) -> u64 {
        8
    }

    fn fixed_arguments(&self) -> Vec<String> {
        let simd = if let [only] = self.widths[..] { Some(only) } else { None };
        options::spelled(simd, self.planted().inject, &self.overrides)
    }

    fn configurations(
        &self,
        own: &Configuration,
        _origin: Origin,
    ) -> Result<Vec<Configuration>, CheckError> {
        let options = Overrides::from(self.overrides.apply(options_of(own)?));
        Ok(vec![Configuration::new(own.isa).with(options).with(self.planted())])
    }

    fn arguments(&self, configuration: &Configuration) -> Vec<String> {
        let options = Overrides::from(own_options(configuration));
        options::spelled(configuration.simd, self.planted().inject, &options)
    }

    fn features(&self, configuration: &Configuration, spilled: bool) -> (&str, Vec<String>) {
        let Options { disabled, spill_policy, .. } = own_options(configuration);
        let policy = spilled.then(|| format!("spilled by {}", spill_policy.name()));
        ("options", disabled.iter().map(|pass| format!("without {pass}")).chain(policy).collect())
    }

    fn compile(&self, batch: &[&Case], _purpose: Purpose) -> Result<Compilation, CheckError> {
        let options = own_options(&batch[0].configuration);
        let mut binary = Binary::new(Zebin::new(options.isa, Vec::new()), Vec::new(), None);
        for (position, case) in batch.iter().enumerate() {
            let mut kernel = case.kernel.clone();
            kernel.name = format!("k{position}");
            binary.kernels.push(kernel.name.clone());
            match stages::attempt(|| self.pipeline.compile(kernel, &options, |_, _| {})) {
                Ok(compiled) => compiled.add_to(&mut binary.zebin),
                Err(Mismatch { kind, detail, .. }) => {
                    return Ok(Err(CompileFailure { kind, detail, suspect: position }));
                }
            }
        }
        Ok(Ok(binary))
    }

    fn stages(&self) -> Option<Box<dyn Stages>> {
        Some(Box::new(Watchdog::new(self.pipeline.clone(), self.widths.clone())))
    }

    fn simplifications(&self, configuration: &Configuration) -> Vec<Configuration> {
        let default = Options::new(configuration.isa);
        let mut simpler = vec![
            edited(configuration, |options| options.grfs = default.grfs),
            edited(configuration, |options| options.spill_policy = default.spill_policy),
            edited(configuration, |options| options.if_opt_limit = default.if_opt_limit),
        ];
        simpler.extend(own_options(configuration).disabled.iter().map(|pass| {
            edited(configuration, |options| options.disabled.retain(|name| name != pass))
        }));
        simpler.retain(|simpler| simpler != configuration);
        simpler
    }

    /// With no optimisation to fold them, constants can stand in for values. With few registers, a
    /// small program spills.
    fn stresses(&self, configuration: &Configuration) -> Vec<Configuration> {
        let (now, standard) = (own_options(configuration), Pipeline::standard());
        let enabled =
            standard.optimisations().filter(|pass| now.disabled.iter().all(|name| name != pass));
        let without =
            enabled.map(|pass| edited(configuration, |options| options.disabled.push(pass.into())));
        let fewer = (1..now.grfs.min(options::FEW_GRFS))
            .map(|grfs| edited(configuration, |options| options.grfs = grfs));
        without.chain(fewer).collect()
    }

    /// More registers, where a spill is not what fails, and narrower threads.
    fn economies(&self, configuration: &Configuration) -> Vec<Configuration> {
        let (now, mut cheaper) = (own_options(configuration), self.simplifications(configuration));
        let more = (now.grfs + 1..=options::FEW_GRFS).rev();
        cheaper.extend(more.map(|grfs| edited(configuration, |options| options.grfs = grfs)));
        for &simd in self.widths.iter().filter(|&&simd| Some(simd) < configuration.simd) {
            let mut narrower = configuration.clone();
            narrower.simd = Some(simd);
            cheaper.push(narrower);
        }
        cheaper
    }

    /// A few registers fewer or more, where those are short.
    fn neighbours(&self, configuration: &Configuration) -> Vec<Configuration> {
        let now = own_options(configuration).grfs;
        let near =
            [-1, -2, -3, -4, -6, 1, 2].into_iter().filter_map(|step| now.checked_add_signed(step));
        let near = near.filter(|grfs| (1..options::FEW_GRFS).contains(grfs));
        near.map(|grfs| edited(configuration, |options| options.grfs = grfs)).collect()
    }

    fn expanded(&self, case: &Case) -> Option<Case> {
        let (standard, options) = (Pipeline::standard(), own_options(&case.configuration));
        let mut program = Intermediate::new(case.kernel.clone()).ok()?;
        for name in EXPANSIONS {
            (program, _) =
                standard.passes()[standard.position(name).ok()?].run(program, &options).ok()?;
        }
        let kernel = program.kernel_mut()?.clone();
        (kernel != case.kernel).then(|| Case { kernel, ..case.clone() })
    }

    /// That of the standard passes, since these may never end.
    fn code_size(&self, case: &Case) -> Option<usize> {
        let compile =
            || genlab_compiler::compile(case.kernel.clone(), &own_options(&case.configuration));
        let kernel = catch_panic(compile).ok()?.ok()?.kernel;
        Some(Code::decode(kernel.info.isa, &kernel.code).ok()?.instructions().len())
    }

    /// Whether the registers suffice at every width.
    fn has_room_for(&self, case: &Case) -> bool {
        let mut options = own_options(&case.configuration);
        options.grfs >= MIN_GRFS
            || WIDTHS.iter().rev().all(|&simd| {
                options.simd = Some(simd);
                let outcome =
                    catch_panic(|| genlab_compiler::compile(case.kernel.clone(), &options));
                !matches!(outcome, Ok(Err(Error::TooFewRegisters(_))))
            })
    }

    /// The generator only promises that its programs fit the register file that was drawn for them.
    fn may_refuse(&self, origin: Origin) -> bool {
        !matches!(origin, Origin::Batch(_)) || self.overrides.grfs.is_some()
    }
}
