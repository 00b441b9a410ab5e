//! Mesa's compiler for Intel's GPUs. It has no command of its own, so its Vulkan driver is given each
//! shader on the virtual GPU, which records the dispatch in place of running it.

mod host;

use std::path::PathBuf;
use std::time::Duration;

use gen_isa::{Isa, Kernel, KernelInfo, SimdWidth, Zebin};
use gen_sim::{Recording, Replay};
use genlab_ir::{Binary as BinaryOp, Op, Shader, Unary};
use genlab_launch::HostArgument;
use genlab_vulkan::{Block, Job};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::switches::{Offer, Switch, Switches};
use super::{Binary, Compilation, Compiler, Origin, Purpose, Toggle, shell};
use crate::case::{Case, Configuration, Format, Language};
use crate::generate::Mix;
use crate::oracle::CheckError;
use crate::peers::{Answer, PeerError};
use host::Driver;
pub use host::{NO_DRIVER, Results};

/// The threads that a work-group may have, on the device with the fewest.
const GROUP_THREADS: u32 = 56;

/// Mesa's compiler, with what the user has fixed of it.
#[derive(Debug)]
pub struct Mesa {
    /// The `genlab` command, which has the virtual GPU and the Vulkan program.
    genlab: PathBuf,
    /// The width to ask for.
    pub simd: Option<SimdWidth>,
    /// The only other switches to use. Without them, they vary.
    pub switches: Option<Switches>,
    /// How long one call may take before it counts as hung, if not a minute.
    pub timeout: Option<Duration>,
    /// The release that serves each device that has been asked about.
    releases: Mutex<Vec<(Isa, Option<String>)>>,
}

#[derive(Serialize, Deserialize)]
struct Settings {
    switches: Switches,
}

fn switches_of(configuration: &Configuration) -> Switches {
    configuration.settings::<Settings>().expect("the configuration is Mesa's").switches
}

fn configuration(isa: Isa, switches: Switches) -> Configuration {
    let mut configuration = Configuration::new(isa).with(Settings { switches });
    configuration.format = Format::Shader;
    configuration
}

fn offer(isa: Isa) -> Offer {
    Offer::new(isa, |switch| switch.lanes().is_some() || switch.in_mesa().is_some())
}

/// A width at which the group would not fit is left to the driver.
fn lanes(case: &Case) -> Option<u32> {
    let lanes = switches_of(&case.configuration).iter().find_map(Switch::lanes);
    lanes.filter(|lanes| case.group_size.iter().product::<u32>() <= lanes * GROUP_THREADS)
}

fn variables(configuration: &Configuration) -> Vec<(String, String)> {
    let flags: Vec<_> = switches_of(configuration).iter().filter_map(Switch::in_mesa).collect();
    Vec::from_iter((!flags.is_empty()).then(|| ("INTEL_DEBUG".into(), flags.join(","))))
}

fn job(case: &Case, shader: &Shader, lanes: Option<u32>, block: Block) -> Job {
    let groups = std::array::from_fn(|axis| case.global_size[axis] / case.group_size[axis]);
    Job { spirv: shader.spirv.clone(), groups, lanes, block }
}

impl Mesa {
    /// One with nothing fixed, that is reached through this `genlab` command.
    pub fn new(genlab: PathBuf) -> Self {
        Self { genlab, simd: None, switches: None, timeout: None, releases: Mutex::default() }
    }

    fn release(&self, isa: Isa) -> Option<String> {
        let mut releases = self.releases.lock();
        if releases.iter().all(|(known, _)| *known != isa) {
            let run = self.run(isa, Driver::Intel(Vec::new()), &[]).ok();
            releases.push((isa, run.and_then(|run| Some(run.results.ok()?.driver))));
        }
        releases.iter().find(|(known, _)| *known == isa)?.1.clone()
    }

    /// Runs a case's shader on Mesa's driver for CPUs. It shares the front end, and none of the back end.
    ///
    /// # Errors
    /// If lavapipe is missing, or does not get through the shader.
    pub fn on_lavapipe(&self, case: &Case) -> Answer {
        let complaint = |error: &dyn std::fmt::Display| PeerError::Complained(error.to_string());
        let shader = case.shader().map_err(|error| complaint(&error))?;
        let (mut bytes, mut buffers) = (shader.block.clone(), Vec::new());
        for (&slot, argument) in shader.slots.iter().zip(&case.arguments) {
            match (slot, argument) {
                (Some(slot), HostArgument::Value(value, _)) => {
                    bytes[slot..][..value.len()].copy_from_slice(value)
                }
                (Some(slot), HostArgument::Buffer(buffer)) => {
                    buffers.push((slot, buffer.bytes.clone()))
                }
                _ => {}
            }
        }
        let job = job(case, &shader, None, Block::Given { bytes, buffers });
        let run = self
            .run(case.configuration.isa, Driver::Lavapipe, &[job])
            .map_err(|error| complaint(&error))?;
        Ok(run.results.map_err(|failure| complaint(&failure.detail))?.buffers.concat())
    }
}

/// What the harness's other parts need to know of the code that was recorded for a case.
fn kernel(case: &Case, name: &str, recording: &Recording) -> Option<Kernel> {
    let isa = case.configuration.isa.with_registers(recording.registers)?;
    let mut info = KernelInfo::new(name.to_owned(), isa, SimdWidth::from_lanes(recording.lanes)?);
    info.arguments = genlab_compiler::arguments(&case.kernel);
    Some(Kernel { info, code: recording.code.clone() })
}

impl Compiler for Mesa {
    fn name(&self) -> &'static str {
        "mesa"
    }

    fn language(&self) -> Language {
        Language::OpenClC
    }

    /// Programs are modest, since Mesa takes a minute over one that spills heavily.
    fn mix(&self, isa: Isa) -> Mix {
        Mix::new(Shader::features(), isa)
    }

    fn batch_size(&self) -> u64 {
        32
    }

    fn compiles_the_launch(&self) -> bool {
        true
    }

    fn adapt(&self, case: &mut Case) {
        let insts = case.kernel.blocks.values_mut().flat_map(|block| &mut block.insts);
        for inst in insts.filter(|inst| Shader::lacks(inst.op)) {
            inst.operands.truncate(2);
            inst.op = match inst.op {
                Op::Cast(cast, _) => Op::cast(cast),
                Op::Unary(_) => Op::Unary(Unary::FAbs),
                _ => Op::Binary(BinaryOp::FMul),
            };
        }
    }

    fn fixed_arguments(&self) -> Vec<String> {
        Switches::arguments(self.switches.as_ref(), self.simd)
    }

    fn configurations(
        &self,
        own: &Configuration,
        origin: Origin,
    ) -> Result<Vec<Configuration>, CheckError> {
        let saved = || own.settings().map(|Settings { switches }| switches);
        let choices = offer(own.isa).choices(self.switches.as_ref(), self.simd, origin, saved)?;
        Ok(choices.into_iter().map(|switches| configuration(own.isa, switches)).collect())
    }

    fn arguments(&self, configuration: &Configuration) -> Vec<String> {
        Switches::arguments(Some(&switches_of(configuration)), None)
    }

    fn features(&self, configuration: &Configuration, _spilled: bool) -> (&str, Vec<String>) {
        ("switches", switches_of(configuration).names())
    }

    fn compile(&self, batch: &[&Case], _: Purpose) -> Result<Compilation, CheckError> {
        let shaders = batch
            .iter()
            .map(|case| case.shader())
            .collect::<Result<Vec<_>, _>>()
            .map_err(CheckError::input)?;
        let jobs = batch.iter().zip(&shaders);
        let jobs: Vec<_> = jobs
            .map(|(case, shader)| job(case, shader, lanes(case), Block::Elsewhere(Replay::BLOCK)))
            .collect();
        let configuration = &batch[0].configuration;
        let run = self.run(configuration.isa, Driver::Intel(variables(configuration)), &jobs)?;
        if let Err(failure) = run.results {
            return Ok(Err(failure));
        }

        let unusable = || {
            CheckError::Tool("the virtual GPU has not recorded one dispatch for each shader".into())
        };
        if run.recordings.len() != batch.len() {
            return Err(unusable());
        }
        let names: Vec<_> = (0..batch.len()).map(|position| format!("k{position}")).collect();
        let kernels = batch.iter().zip(&names).zip(&run.recordings);
        let kernels = kernels
            .map(|((case, name), recording)| kernel(case, name, recording))
            .collect::<Option<_>>();
        let replay = |(recording, Shader { block, slots, .. })| Replay { recording, block, slots };
        Ok(Ok(Binary {
            replays: run.recordings.into_iter().zip(shaders).map(replay).collect(),
            ..Binary::new(Zebin::new(configuration.isa, kernels.ok_or_else(unusable)?), names, None)
        }))
    }

    fn toggles(&self, now: &Configuration) -> Vec<Toggle> {
        offer(now.isa).toggles(&switches_of(now), |switches| configuration(now.isa, switches))
    }

    fn own_peer(&self, case: &Case) -> Option<(&'static str, Answer)> {
        Some(("lavapipe", self.on_lavapipe(case)))
    }

    fn fingerprint(&self, isa: Isa) -> Option<String> {
        self.release(isa)
    }

    fn versions(&self, isa: Isa) -> Vec<(String, String)> {
        Vec::from_iter(self.release(isa).map(|release| ("driver".into(), release)))
    }

    fn command(&self, case: &Case) -> String {
        let variables = variables(&case.configuration).into_iter();
        let variables: String =
            variables.map(|(name, value)| format!("{name}={} ", shell::quoted(&value))).collect();
        let width = lanes(case).map(|lanes| format!(" {lanes}")).unwrap_or_default();
        format!("cc host.c -o host -lvulkan && \\\n    {variables}./host{width}")
    }
}
