//! The compilers under test. Each is one implementation of [`Compiler`], in a folder of its own.
//!
//! A compiler only compiles, and says what can be varied. Running, comparing, grouping, reducing
//! and storing are the same for all of them.

mod baseline;
mod checker;
pub mod command;
pub mod genlab;
pub mod igc;
mod inspection;
mod listings;
pub mod mesa;
mod process;
pub(crate) mod shell;
mod switches;

use std::sync::Arc;

use gen_isa::{Isa, Zebin};
use gen_sim::Replay;

use crate::case::{Case, Configuration, Language};
use crate::generate::Mix;
use crate::oracle::{CheckError, Failure, FailureKind, Loaded, Mismatch, Verdict};
use crate::peers::Answer;
pub use checker::Checker;
pub use inspection::{Inspection, ListingRun, Poison, Step, Trace};
pub use listings::{Listings, Mark, Side};
pub use switches::Switches;

/// SIGHUP, SIGINT and SIGTERM: someone is stopping the campaign.
const STOP_SIGNALS: [i32; 3] = [1, 2, 15];
/// What one call may take. A batch needs an eighth, and some kernels make a compiler take all there is.
const MEMORY_MIB: u64 = 2048;

/// A compiler under test, with whatever the user has fixed of it.
///
/// Only [`Self::configurations`] is given a configuration from elsewhere. Every other method gets
/// those that this compiler has named.
pub trait Compiler: Sync {
    /// Its name after `--compiler`, and in findings.
    fn name(&self) -> &'static str;

    /// The arguments of `genlab check` that choose it.
    fn choice(&self) -> String {
        format!("--compiler {}", self.name())
    }

    /// The form in which it takes programs.
    fn language(&self) -> Language;

    /// The features that it takes for a device, and the size of program that suits it.
    fn mix(&self, isa: Isa) -> Mix {
        Mix::core(isa)
    }

    /// How many seeds are checked together, and so go to the same shard.
    fn batch_size(&self) -> u64;

    /// Whether its code holds the sizes of the launch, so that a change of input needs a new build.
    fn compiles_the_launch(&self) -> bool {
        false
    }

    /// Rids a generated program of what it cannot take, where that is no feature of its own.
    fn adapt(&self, _case: &mut Case) {}

    /// The arguments of `genlab check` that the user has fixed. They tell one campaign from another.
    fn fixed_arguments(&self) -> Vec<String>;

    /// The configurations to try a case under, in turn until it fails, given the one that it brings.
    /// There is at least one, and for a batch just one.
    ///
    /// # Errors
    /// If the case's own is needed, and is malformed.
    fn configurations(
        &self,
        own: &Configuration,
        origin: Origin,
    ) -> Result<Vec<Configuration>, CheckError>;

    /// The configuration that the others are compared with, if the interpreter cannot run a case.
    ///
    /// # Errors
    /// If it has none.
    fn plainest(&self, _own: &Configuration) -> Result<Configuration, CheckError> {
        Err(CheckError::input("the interpreter cannot run it"))
    }

    /// The arguments of `genlab check` that ask for a configuration.
    fn arguments(&self, configuration: &Configuration) -> Vec<String>;

    /// A topic, and what a program exercised of it, for a campaign's report.
    fn features(&self, configuration: &Configuration, spilled: bool) -> (&str, Vec<String>);

    /// Compiles a batch to one binary. It has at least one case, and the first one's configuration.
    ///
    /// # Errors
    /// If the compiler cannot be run. One that runs and fails gives a [`CompileFailure`].
    fn compile(&self, batch: &[&Case], purpose: Purpose) -> Result<Compilation, CheckError>;

    /// Takes from a case's configuration whatever it would rightly refuse for that kernel.
    fn fit(&self, _case: &mut Case) {}

    /// Its passes, if it can show the program after each. They are then checked in place of its binaries.
    fn stages(&self) -> Option<Box<dyn Stages>> {
        None
    }

    /// A way to learn which pass a failure of its binaries comes from, if it has one for a device.
    fn inspection(&self, _isa: Isa) -> Option<&dyn Inspection> {
        None
    }

    /// Each change of one switch in a configuration, for finding those that a failure depends on.
    fn toggles(&self, _configuration: &Configuration) -> Vec<Toggle> {
        Vec::new()
    }

    /// Configurations that are a step nearer to its defaults, of which a finding takes all that it can.
    fn simplifications(&self, configuration: &Configuration) -> Vec<Configuration> {
        let toggles = self.toggles(configuration).into_iter();
        toggles.filter(|toggle| toggle.simplifies).map(|toggle| toggle.configuration).collect()
    }

    /// Configurations a step away under which a smaller program may fail, for use while reducing.
    fn stresses(&self, _configuration: &Configuration) -> Vec<Configuration> {
        Vec::new()
    }

    /// Configurations a step away under which a case may have less code.
    fn economies(&self, _configuration: &Configuration) -> Vec<Configuration> {
        Vec::new()
    }

    /// Configurations under which a failure may come back that an edit of the program has lost.
    fn neighbours(&self, _configuration: &Configuration) -> Vec<Configuration> {
        Vec::new()
    }

    /// The same program, with each operation that becomes much code spelled out, so that parts of it can go.
    fn expanded(&self, _case: &Case) -> Option<Case> {
        None
    }

    /// The machine instructions of a case, if counting them costs next to nothing.
    fn code_size(&self, _case: &Case) -> Option<usize> {
        None
    }

    /// Whether a reduced case would compile once its bug is mended.
    fn has_room_for(&self, _case: &Case) -> bool {
        true
    }

    /// Whether it may rightly find a program too large, so that a refusal is no finding.
    fn may_refuse(&self, _origin: Origin) -> bool {
        false
    }

    /// The name and the answer of a peer that takes the very form of a case that it was given.
    fn own_peer(&self, _case: &Case) -> Option<(&'static str, Answer)> {
        None
    }

    /// Text that changes when it is upgraded, unless it is a part of genlab.
    fn fingerprint(&self, _isa: Isa) -> Option<String> {
        None
    }

    /// The names and versions of the parts that build for a device, for a finding.
    fn versions(&self, _isa: Isa) -> Vec<(String, String)> {
        Vec::new()
    }

    /// What makes an OpenCL driver compile a case's source to the same code, if anything does.
    fn driver_settings(&self, _case: &Case) -> Option<DriverSettings> {
        None
    }

    /// Shell lines that compile a finding's program without genlab. The last is the call itself.
    fn command(&self, _case: &Case) -> String {
        String::new()
    }

    /// The binary that those lines write, where only a binary shows a failure.
    fn command_output(&self) -> &'static str {
        "program.bin"
    }
}

/// The passes of a compiler that shows the oracle the program after each.
pub trait Stages: Sync {
    /// The passes, in the order of [`Verdict::changed`].
    fn names(&self) -> Vec<&'static str>;

    /// Checks each case after every pass.
    fn check(&self, cases: &[Arc<Case>]) -> Vec<Result<Verdict, CheckError>>;

    /// The program on either side of the guilty pass.
    fn listings(&self, case: &Case, failure: &Failure) -> Listings;
}

/// How a host program steers the compiler in its driver.
#[derive(Clone, Debug)]
pub struct DriverSettings {
    /// Those of its environment, each with its value.
    pub variables: Vec<(String, String)>,
    /// For `clBuildProgram`.
    pub build_options: String,
}

/// Where a case comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// The generator, in the batch of this number.
    Batch(u64),
    /// A user's file, or a finding in another compiler.
    File,
    /// A finding in this compiler.
    Finding,
}

/// Why a compiler is called, which says what shortcuts it may take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// To get through many programs. Any shortcut will do that leaves the code the same.
    Search,
    /// To try a failure again. A crash must also come in the same place each time.
    Confirm,
    /// To show what [`Compiler::command`] does. It takes none.
    Report,
}

impl Purpose {
    /// The quickest that shows a kind of failure again.
    pub(crate) fn showing(kind: FailureKind) -> Self {
        if kind.has_code() { Self::Search } else { Self::Report }
    }
}

/// What a compiler makes of a batch.
pub type Compilation = Result<Binary, CompileFailure>;

/// The code of a batch.
#[derive(Clone, Debug)]
pub struct Binary {
    /// The kernels.
    pub zebin: Zebin,
    /// The name that each case's kernel should have there.
    pub kernels: Vec<String>,
    /// The file as the compiler wrote it, if it wrote one.
    pub file: Option<Vec<u8>>,
    /// How each kernel is launched, if a driver has decided that and no description says it.
    pub replays: Vec<Replay>,
}

impl Binary {
    /// One whose kernels describe their own launches.
    pub fn new(zebin: Zebin, kernels: Vec<String>, file: Option<Vec<u8>>) -> Self {
        Self { zebin, kernels, file, replays: Vec::new() }
    }

    /// The kernel of the case at a position in the batch.
    pub(crate) fn load(&self, position: usize) -> Result<Loaded, Mismatch> {
        match self.replays.get(position) {
            Some(replay) => Loaded::from_replay(&self.zebin.kernels[position], replay.clone()),
            None => Loaded::from_binary(self.zebin.clone(), &self.kernels[position]),
        }
    }
}

/// Why a batch gave no code.
#[derive(Clone, Debug)]
pub struct CompileFailure {
    /// How the compiler failed.
    pub kind: FailureKind,
    /// Its message. The first line can stand alone.
    pub detail: String,
    /// The position of the case that is likeliest to blame.
    pub suspect: usize,
}

/// A configuration with one switch turned on or off.
#[derive(Clone, Debug)]
pub struct Toggle {
    /// The switch.
    pub switch: &'static str,
    /// Whether it is turned on.
    pub turns_on: bool,
    /// Whether this removes something unusual.
    pub simplifies: bool,
    /// The result.
    pub configuration: Configuration,
}
