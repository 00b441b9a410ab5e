//! Sets our compiler beside Intel's, and prints what each of its techniques buys.
//!
//! `cargo bench --bench compiler` needs `ocloc`. Both compilers start from the same SPIR-V, at SIMD16.
//! A run whose output is not the expected one is an error.

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use gen_isa::Isa;
use genlab_compiler::{Pipeline, SpillPolicy};
use genlab_toolchain::{Input, Ocloc};
use rayon::prelude::*;
use tempfile::TempDir;

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

/// Few enough registers that most kernels spill.
const TIGHT_GRFS: &str = "40";

/// A kernel of the corpus, translated to SPIR-V in a folder of its own.
struct Subject {
    source: PathBuf,
    folder: TempDir,
}

#[derive(serde::Deserialize)]
struct Stats {
    instructions: f64,
    compile_seconds: f64,
    #[serde(default)]
    cycles: f64,
}

fn main() -> Result<()> {
    let mut subjects = corpus("bench")?;
    against_intel(&subjects)?;
    subjects.extend(corpus("kernels")?);

    let measure = |options: &[&str]| -> Result<Vec<Stats>> {
        subjects.par_iter().map(|subject| subject.run(&[&["--timing"], options].concat())).collect()
    };
    println!(
        "\n{:<28}{:>14}{:>8}{:>16}",
        format!("{} kernels", subjects.len()),
        "instructions",
        "cycles",
        "worst, cycles"
    );
    let default = measure(&[])?;
    for name in Pipeline::standard().optimisations() {
        print_ratios(&format!("without {name}"), &measure(&["--disable", name])?, &default);
    }
    for policy in SpillPolicy::ALL.iter().map(|policy| policy.name()) {
        let stats = measure(&["--grfs", TIGHT_GRFS, "--spill-policy", policy])?;
        print_ratios(&format!("{TIGHT_GRFS} registers, {policy}"), &stats, &default);
    }
    println!("\nGeometric means of the ratio to the default options.");
    Ok(())
}

fn against_intel(subjects: &[Subject]) -> Result<()> {
    println!("{:<16}{:>26}{:>22}", "kernel", "instructions, ours/Intel's", "compiles faster by");
    let mut rows = Vec::new();
    for subject in subjects {
        let (ours, intel) = (subject.run(&[])?, subject.run(&["--compiler", "igc"])?);
        let (size, speed) =
            (ours.instructions / intel.instructions, intel.compile_seconds / ours.compile_seconds);
        println!(
            "{:<16}{size:>26.2}{speed:>21.0}x",
            subject.source.file_stem().unwrap_or_default().display()
        );
        rows.push([size, speed]);
    }
    let [size, speed] = [0, 1].map(|column| geometric_mean(rows.iter().map(|row| row[column])));
    println!("{:<16}{size:>26.2}{speed:>21.0}x", "geometric mean");
    Ok(())
}

fn print_ratios(title: &str, stats: &[Stats], default: &[Stats]) {
    let ratios = |figure: fn(&Stats) -> f64| {
        stats.iter().zip(default).map(move |(a, b)| figure(a) / figure(b))
    };
    let (instructions, cycles) =
        (geometric_mean(ratios(|s| s.instructions)), geometric_mean(ratios(|s| s.cycles)));
    println!(
        "{title:<28}{instructions:>14.3}{cycles:>8.3}{:>16.2}",
        ratios(|s| s.cycles).fold(0.0, f64::max)
    );
}

fn geometric_mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    (values.map(f64::ln).sum::<f64>() / count).exp()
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

    fn run(&self, options: &[&str]) -> Result<Stats> {
        let mut genlab = Command::new(env!("CARGO_BIN_EXE_genlab"));
        genlab.env("GENLAB_CACHE", "");
        genlab
            .args(["run", "k.sim", "--simd", "16", "--jobs", "1", "--stats", "stats.json"])
            .args(options);
        let output = genlab.current_dir(&self.folder).output()?;
        if output.stdout != fs::read(self.source.with_extension("expected"))? {
            let log = String::from_utf8_lossy(&output.stderr);
            return Err(format!(
                "wrong output for {} with {options:?}\n{log}",
                self.source.display()
            )
            .into());
        }
        Ok(serde_json::from_slice(&fs::read(self.folder.path().join("stats.json"))?)?)
    }
}
