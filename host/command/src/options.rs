//! Options that several commands share.

use std::io::Write;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use differential_tests::Overrides;
use differential_tests::campaign::Known;
use gen_isa::{Isa, SimdWidth};
use genlab_compiler::{Bug, Options, Pipeline, SpillPolicy};
use genlab_runtime::Target;
use genlab_toolchain::Toolchain;

use crate::failure::{Blame, Failure, Result};
use crate::files;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Compiler {
    /// Ours
    Genlab,
    /// Intel's, through ocloc
    Igc,
}

impl From<Compiler> for genlab_toolchain::Compiler {
    fn from(compiler: Compiler) -> Self {
        match compiler {
            Compiler::Genlab => Self::Genlab,
            Compiler::Igc => Self::Igc,
        }
    }
}

#[derive(clap::Args)]
pub struct DeviceOption {
    #[arg(long, value_name = "NAME|FILE.toml", help = device_help())]
    device: Option<PathBuf>,
}

fn device_help() -> String {
    let (names, default) = (Target::names().join(", "), Target::default().isa().device());
    format!("The GPU: {names}, or a device file [default: that of a binary, or else {default}]")
}

impl DeviceOption {
    pub fn name(&self) -> Option<&Path> {
        self.device.as_deref()
    }

    pub fn target(&self) -> Result<Target> {
        Target::load(self.name()).map_err(Failure::input)
    }
}

#[derive(clap::Args)]
pub struct OclocOption {
    /// The ocloc to run [default: GENLAB_OCLOC, or else the newest that knows the device]
    #[arg(long = "ocloc", id = "ocloc", value_name = "PATH")]
    pub path: Option<PathBuf>,
}

impl OclocOption {
    pub fn toolchain(&self, isa: Isa) -> Toolchain {
        Toolchain { ocloc: self.path.clone(), ..Toolchain::new(isa) }
    }
}

pub fn simd_width(text: &str) -> std::result::Result<SimdWidth, &'static str> {
    text.parse().ok().and_then(SimdWidth::from_lanes).ok_or("expected 8, 16 or 32")
}

#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "Options of genlab's compiler")]
pub struct Tuning {
    /// Skip an optimisation; may be repeated
    #[arg(long, value_name = "PASS", value_delimiter = ',')]
    disable: Vec<String>,
    /// Allocate only this many registers, so that small kernels spill
    #[arg(long, value_name = "N")]
    grfs: Option<u32>,
    /// Which register to spill first
    #[arg(long, value_name = "NAME", value_parser = spill_policy())]
    spill_policy: Option<SpillPolicy>,
    /// The most instructions in a body that if-opt predicates
    #[arg(long, value_name = "N")]
    if_opt_limit: Option<usize>,
}

fn spill_policy() -> impl TypedValueParser<Value = SpillPolicy> {
    let named = |name: String| SpillPolicy::named(&name).ok_or("unknown");
    PossibleValuesParser::new(SpillPolicy::ALL.iter().map(|policy| policy.name())).try_map(named)
}

impl Tuning {
    /// The compiler's defaults, with these in their place.
    pub fn options(&self, isa: Isa) -> Result<Options> {
        self.over(Options::new(isa))
    }

    pub fn overrides(&self) -> Overrides {
        let Self { ref disable, grfs, spill_policy, if_opt_limit } = *self;
        Overrides { disabled: disable.clone(), grfs, spill_policy, if_opt_limit }
    }

    /// Some options, with these in their place.
    pub fn over(&self, options: Options) -> Result<Options> {
        let options = self.overrides().apply(options);
        Pipeline::standard().check_options(&options).map_err(Failure::input)?;
        Ok(options)
    }
}

#[derive(clap::Args)]
pub struct KnownOption {
    /// Fail only for findings that this file does not list, one DEVICE: SIGNATURE to a line; may be repeated
    #[arg(long = "known", id = "known", value_name = "FILE")]
    pub files: Vec<PathBuf>,
}

impl KnownOption {
    pub fn read(&self) -> Result<Known> {
        let mut known = Known::default();
        for path in &self.files {
            known.add(&files::read_text(path)?).at_place_in(path)?;
        }
        Ok(known)
    }
}

#[derive(clap::Args)]
pub struct Injection {
    /// Plant a known bug in genlab's compiler. Without --device, programs are generated for one on which it does harm
    #[arg(long, value_name = "BUG")]
    pub inject: Option<Bug>,
    /// List the bugs that can be planted, a line each: name, tab, pass
    #[arg(long)]
    pub list_bugs: bool,
}

impl Injection {
    /// With the bug that was asked for, or else with `recorded`.
    pub fn pipeline(&self, recorded: Option<Bug>) -> Pipeline {
        self.inject.or(recorded).map_or_else(Pipeline::standard, Pipeline::plant)
    }

    pub fn list() -> Result {
        files::print(|out| {
            Bug::ALL.iter().try_for_each(|bug| writeln!(out, "{bug}\t{}", bug.pass()))
        })
    }
}

/// Sizes the thread pool, and gives its size.
pub fn start_threads(jobs: Option<NonZeroUsize>) -> Result<usize> {
    let mut pool = rayon::ThreadPoolBuilder::new().num_threads(jobs.map_or(0, NonZeroUsize::get));
    if jobs == Some(NonZeroUsize::MIN) {
        pool = pool.use_current_thread();
    }
    pool.build_global().map_err(Failure::input)?;
    Ok(rayon::current_num_threads())
}
