//! The scoreboard checker on Intel's code: as it is, and with one annotation taken out at a time.
//!
//! A replay with late results says whether an annotation was needed. `--nocapture` shows the counts.

use std::fs;
use std::path::{Path, PathBuf};

use gen_isa::{Instruction, Isa, Operands, SyncFunction};
use gen_sim::{
    Argument, Checks, Executable, FaultKind, Lateness, Launch, Memory, NdRange, RunError,
};
use genlab_launch::{HostArgument, LaunchFile};
use genlab_runtime::{LaunchOptions, LoadedProgram, bind, parameters};
use genlab_toolchain::{BuildError, Input, OclocError, Toolchain};
use rayon::prelude::*;

use crate::common::sample::{sample, share};

/// What a sample of a kernel's annotations may take in each kind of run.
const STEPS_FOR_EACH_KERNEL: usize = 100_000;

/// The first work-group of a launch file, on one device.
struct Trial {
    executable: Executable,
    memory: Memory,
    launch: Launch,
    arguments: Vec<HostArgument>,
}

impl Trial {
    fn new(path: &Path, isa: Isa) -> Option<Self> {
        let text = fs::read_to_string(path).unwrap();
        let (file, source) = (LaunchFile::parse(&text).unwrap(), path.with_extension("cl"));
        let program = fs::read_to_string(&source).unwrap();
        let build_options = format!("-I{}", path.parent().unwrap().display());
        let toolchain = Toolchain { build_options, ..Toolchain::new(isa) };
        let build = match toolchain.build(Input::opencl_c("k.cl", program)) {
            Err(BuildError::Ocloc(OclocError::NoDoubles { .. })) => return None,
            build => build.unwrap(),
        };
        let mut memory = Memory::new();
        let loaded = LoadedProgram::load(&build, Checks::FirstFault, &mut memory).unwrap();
        let executable = loaded.kernel(&file.launch().kernel).unwrap().executable;
        let arguments = file.resolve(&parameters(&executable.info().arguments)).unwrap();
        let range = NdRange::new(file.launch().group_size, file.launch().group_size);
        let launch =
            bind(range, &arguments, LaunchOptions::new(Checks::FirstFault), &mut memory).unwrap();
        let mut trial = Self { executable, memory, launch, arguments };
        // A missing wait can make a loop endless.
        trial.launch.step_budget =
            2 * trial.executable.run(&mut trial.memory, &trial.launch).unwrap().instructions;
        Some(trial)
    }

    /// The buffers that some code leaves. It is checked unless it is replayed.
    fn run(
        &mut self,
        executable: &Executable,
        lateness: Option<Lateness>,
    ) -> Result<Vec<Vec<u8>>, RunError> {
        let mut buffers = Vec::new();
        for pair in self.launch.arguments.iter().zip(&self.arguments) {
            if let (&Argument::Buffer(buffer), HostArgument::Buffer(start)) = pair {
                self.memory.bytes_mut(buffer).copy_from_slice(&start.bytes);
                buffers.push(buffer);
            }
        }
        (self.launch.lateness, self.launch.checks_waits) = (lateness, lateness.is_none());
        executable.run(&mut self.memory, &self.launch)?;
        Ok(buffers.into_iter().map(|buffer| self.memory.bytes(buffer).to_vec()).collect())
    }
}

/// Each way to take one wait from an instruction, and whether that is a distance.
fn weakened(instruction: &Instruction) -> Vec<(Instruction, bool)> {
    let [mut distance, mut token, mut sync] = [(); 3].map(|()| instruction.clone());
    (distance.annotation.distance, token.annotation.token) = (None, None);
    if let Operands::Sync {
        function: function @ (SyncFunction::AllRead | SyncFunction::AllWritten),
        ..
    } = &mut sync.operands
    {
        *function = SyncFunction::Nop;
    }
    [(distance, true), (token, false), (sync, false)]
        .into_iter()
        .filter(|(weaker, _)| weaker != instruction)
        .collect()
}

/// The replays that can tell on a distance, or else on a token.
fn replays(isa: Isa, is_distance: bool) -> Vec<Lateness> {
    let pipes: Vec<_> = if is_distance {
        isa.in_order_pipes().iter().copied().map(Some).collect()
    } else {
        vec![None]
    };
    pipes
        .into_iter()
        .flat_map(|pipe| [false, true].map(|reads_late| Lateness { pipe, reads_late }))
        .collect()
}

/// Counts the annotations that were removed, by whether a replay needs and the checker reports each.
fn judge(path: &Path, isa: Isa) -> [[u32; 2]; 2] {
    let mut counts = [[0; 2]; 2];
    let Some(mut trial) = Trial::new(path, isa) else { return counts };
    let (info, code) = (trial.executable.info().clone(), trial.executable.instructions().to_vec());
    let intact = Executable::from_instructions(&info, code.clone());
    let expected =
        Ok(trial.run(&intact, None).unwrap_or_else(|error| panic!("{path:?} on {isa}: {error}")));
    for lateness in [true, false].into_iter().flat_map(|is_distance| replays(isa, is_distance)) {
        assert!(trial.run(&intact, Some(lateness)) == expected, "{path:?} on {isa}: {lateness:?}");
    }
    let removals = code
        .iter()
        .enumerate()
        .flat_map(|(index, it)| weakened(it).into_iter().map(move |weaker| (index, weaker)));
    let removals: Vec<_> = removals.collect();
    let stride = 1 + removals.len() * trial.launch.step_budget as usize / STEPS_FOR_EACH_KERNEL;
    for (index, (weaker, is_distance)) in sample(removals, stride) {
        let mut changed = code.clone();
        changed[index] = weaker;
        let executable = Executable::from_instructions(&info, changed);
        let is_reported = matches!(trial.run(&executable, None), Err(RunError::Fault(fault)) if matches!(fault.kind, FaultKind::MissingWait(_)));
        let is_needed = replays(isa, is_distance)
            .into_iter()
            .any(|late| trial.run(&executable, Some(late)) != expected);
        assert!(
            is_reported || !is_needed,
            "{path:?} on {isa}: instruction {index}: {}",
            code[index]
        );
        counts[usize::from(is_needed)][usize::from(is_reported)] += 1;
    }
    counts
}

#[test]
#[ignore = "needs Intel's current ocloc"]
fn the_checker_reports_the_loss_of_each_annotation_that_a_late_replay_needs() {
    let corpora = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpora");
    let files =
        ["bench", "kernels"].into_iter().flat_map(|name| corpora.join(name).read_dir().unwrap());
    let mut launches: Vec<PathBuf> = files.map(|entry| entry.unwrap().path()).collect();
    launches.retain(|path| path.extension() == Some("sim".as_ref()));
    launches.sort();
    for (position, &isa) in
        Isa::ALL.iter().enumerate().filter(|(_, isa)| isa.has_software_scoreboard())
    {
        let each: Vec<_> =
            share(&launches, position, 12).par_iter().map(|path| judge(path, isa)).collect();
        let [[spare, unproven], [_, needed]] = [0, 1].map(|needed| {
            [0, 1].map(|reported| each.iter().map(|counts| counts[needed][reported]).sum::<u32>())
        });
        println!("{isa}: {needed} needed and reported, {unproven} only reported, {spare} neither");
        assert!(needed > 0);
    }
}
