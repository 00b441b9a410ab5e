//! Sets our compiler beside Intel's, and prints what each of its techniques buys.
//!
//! `cargo bench --bench compiler` needs `ocloc`. Both compilers start from the same SPIR-V, and choose
//! their own width. A run of our code whose output is not the expected one is an error.

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use gen_isa::Isa;
use genlab_compiler::{Pipeline, SpillPolicy};
use genlab_ir::Kernel;
use genlab_toolchain::{Input, Ocloc};
use rayon::prelude::*;
use tempfile::TempDir;

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

const DEVICES: [&str; 2] = ["skl", "dg2"];
/// Few enough registers that most kernels spill, at a width that cannot give way.
const TIGHT: [&str; 4] = ["--grfs", "40", "--simd", "16"];

/// A kernel of the corpus, translated to SPIR-V in a folder of its own.
struct Subject {
    source: PathBuf,
    folder: TempDir,
}

#[derive(Clone, Copy, serde::Deserialize)]
struct Stats {
    instructions: f64,
    cycles: f64,
    compile_seconds: f64,
}

fn main() -> Result<()> {
    let subjects: Vec<Subject> =
        [corpus("bench")?, corpus("kernels")?].into_iter().flatten().collect();
    DEVICES.into_iter().try_for_each(|device| against_intel(&subjects, device))?;
    techniques(&subjects)
}

fn against_intel(subjects: &[Subject], device: &str) -> Result<()> {
    let print = |name: &str, ratio: Stats, remark: &str| {
        let Stats { instructions, cycles, compile_seconds } = ratio;
        println!("{name:<22}{instructions:>14.2}{cycles:>8.2}{compile_seconds:>14.3}{remark}");
    };
    let title = format!("{device}, ours/Intel's");
    println!("{title:<22}{:>14}{:>8}{:>14}", "instructions", "cycles", "compile time");
    let mut ratios = Vec::new();
    for subject in subjects {
        if subject.needs_what_is_lacking(device)? {
            continue;
        }
        let ours = subject.run(&["--device", device, "--compiler", "genlab"])?;
        let output = subject.launch(&["--device", device, "--compiler", "igc"])?;
        let ratio = ours.over(subject.stats()?);
        let remark = if subject.is_expected(&output)? { "" } else { "  Intel's output differs" };
        print(&subject.name(), ratio, remark);
        ratios.push(ratio);
    }
    print("geometric mean", Stats::geometric_mean(&ratios), "\n");
    Ok(())
}

fn techniques(subjects: &[Subject]) -> Result<()> {
    let measure = |options: &[&str]| -> Result<Vec<Stats>> {
        subjects.par_iter().map(|subject| subject.run(options)).collect()
    };
    let (default, tight) = (measure(&[])?, measure(&TIGHT)?);
    let print = |title: String, options: &[&str], base: &[Stats]| -> Result<()> {
        let ratios: Vec<Stats> =
            measure(options)?.iter().zip(base).map(|(a, b)| a.over(*b)).collect();
        let has_work = |ratio: &Stats| ratio.instructions != 1.0 || ratio.cycles != 1.0;
        let changed: Vec<Stats> = ratios.iter().copied().filter(has_work).collect();
        let Stats { instructions, cycles, .. } = Stats::geometric_mean(&changed);
        let named = ratios.iter().map(|ratio| ratio.cycles).zip(subjects);
        let (most, subject) = named.max_by(|a, b| a.0.total_cmp(&b.0)).ok_or("no kernels")?;
        let (count, name) = (changed.len(), subject.name());
        println!("{title:<28}{count:>8}{instructions:>14.3}{cycles:>8.3}{most:>8.2} {name}");
        Ok(())
    };
    let title = format!("{} kernels", subjects.len());
    println!(
        "{title:<28}{:>8}{:>14}{:>8}{:>14}",
        "changed", "instructions", "cycles", "most cycles"
    );
    for name in Pipeline::standard().optimisations().filter(|&name| name != "rematerialize") {
        print(format!("without {name}"), &["--disable", name], &default)?;
    }
    for width in ["8", "16", "32"] {
        print(format!("always SIMD{width}"), &["--simd", width], &default)?;
    }
    let tightly = |more: [&'static str; 2]| [&TIGHT[..], &more].concat();
    for policy in SpillPolicy::ALL.iter().map(|policy| policy.name()) {
        print(format!("40 registers, {policy}"), &tightly(["--spill-policy", policy]), &default)?;
    }
    print("40, without rematerialize".into(), &tightly(["--disable", "rematerialize"]), &tight)?;
    println!(
        "\nGeometric means over the kernels that changed, of the ratio to the default options."
    );
    println!("The last row is against 40 registers alone.");
    Ok(())
}

impl Stats {
    fn over(self, other: Self) -> Self {
        Self {
            instructions: self.instructions / other.instructions,
            cycles: self.cycles / other.cycles,
            compile_seconds: self.compile_seconds / other.compile_seconds,
        }
    }

    fn geometric_mean(all: &[Self]) -> Self {
        let mean = |figure: fn(&Self) -> f64| {
            (all.iter().map(|stats| figure(stats).ln()).sum::<f64>() / all.len().max(1) as f64)
                .exp()
        };
        Self {
            instructions: mean(|stats| stats.instructions),
            cycles: mean(|stats| stats.cycles),
            compile_seconds: mean(|stats| stats.compile_seconds),
        }
    }
}

fn corpus(name: &str) -> Result<Vec<Subject>> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpora").join(name);
    let mut sources =
        folder.read_dir()?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    sources.retain(|path| path.extension() == Some("cl".as_ref()));
    sources.sort();
    sources.into_par_iter().map(Subject::new).collect()
}

impl Subject {
    fn new(source: PathBuf) -> Result<Self> {
        let (folder, name) =
            (TempDir::new()?, source.file_name().unwrap_or_default().to_string_lossy());
        let program = Input::opencl_c(&*name, fs::read(&source)?);
        let spirv = Ocloc::new(Isa::default())
            .include_folder(source.with_file_name("."))
            .spirv(&program)?;
        fs::write(folder.path().join("k.spv"), spirv.bytes)?;
        let launch = fs::read_to_string(source.with_extension("sim"))?;
        fs::write(folder.path().join("k.sim"), launch.replacen(&*name, "k.spv", 1))?;
        Ok(Self { source, folder })
    }

    fn name(&self) -> String {
        self.source.file_stem().unwrap_or_default().display().to_string()
    }

    /// Whether it has doubles, and the device has none.
    fn needs_what_is_lacking(&self, device: &str) -> Result<bool> {
        let kernel = Kernel::from_spirv(&fs::read(self.folder.path().join("k.spv"))?, None)?;
        let options =
            genlab_compiler::Options::new(Isa::of_device(device).ok_or("no such device")?);
        let compiled = genlab_compiler::compile(kernel, &options);
        Ok(matches!(compiled, Err(genlab_compiler::Error::NoDoubles(_))))
    }

    fn run(&self, options: &[&str]) -> Result<Stats> {
        match self.is_expected(&self.launch(options)?)? {
            true => self.stats(),
            false => Err(format!("wrong output for {} with {options:?}", self.name()).into()),
        }
    }

    fn launch(&self, options: &[&str]) -> Result<Output> {
        let output = Command::new(env!("CARGO_BIN_EXE_genlab"))
            .env("GENLAB_CACHE", "")
            .args(["run", "k.sim", "--timing", "--jobs", "1", "--stats", "stats.json"])
            .args(options)
            .current_dir(&self.folder)
            .output()?;
        if !output.status.success() {
            let log = String::from_utf8_lossy(&output.stderr);
            return Err(format!("{} fails with {options:?}\n{log}", self.name()).into());
        }
        Ok(output)
    }

    fn is_expected(&self, output: &Output) -> Result<bool> {
        Ok(output.stdout == fs::read(self.source.with_extension("expected"))?)
    }

    /// Of the latest launch.
    fn stats(&self) -> Result<Stats> {
        Ok(serde_json::from_slice(&fs::read(self.folder.path().join("stats.json"))?)?)
    }
}
