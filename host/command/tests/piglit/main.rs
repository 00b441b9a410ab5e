//! The whole of piglit's OpenCL suite: `cargo test --release --test piglit -- [OPTIONS] [FILTER]`.
//!
//! It fails if a test does that is not known to.

mod suite;

use std::collections::BTreeMap;
use std::path::Path;
use std::process::ExitCode;

use clap::Parser;

use suite::Verdict;

#[derive(Parser)]
struct Arguments {
    /// Run only the tests whose path has this in it
    filter: Option<String>,
    /// As for `genlab exec`
    #[arg(long, default_value = "igc")]
    compiler: String,
    /// As for `genlab exec`
    #[arg(long)]
    simd: Option<u32>,
    /// As for `genlab exec`
    #[arg(long, default_value = "skl")]
    device: String,
    /// As for `genlab exec`
    #[arg(long, default_value = "genlab")]
    driver: String,
    /// Also compare `genlab disasm` with `iga64` on every binary that the suite has built
    #[arg(long)]
    iga64: bool,
    /// Show the output of each test that fails
    #[arg(long)]
    verbose: bool,
}

fn main() -> ExitCode {
    let Arguments { filter, compiler, simd, device, driver, iga64, verbose } = Arguments::parse();
    let mut options = vec![format!("--compiler={compiler}"), format!("--device={device}")];
    options.push(format!("--driver={driver}"));
    options.extend(simd.map(|lanes| format!("--simd={lanes}")));

    let cache = &Path::new(env!("CARGO_TARGET_TMPDIR")).join("piglit-builds").join(&device);
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    let mut has_regressed = false;
    let filter = filter.unwrap_or_default();
    for test in suite::tests().iter().filter(|test| test.name.contains(&filter)) {
        let (verdict, output) = test.run(&options, cache);
        if !matches!(verdict, Verdict::Pass | Verdict::Refused) {
            println!("{verdict:?}: {}", test.name);
        }
        if verbose && verdict > Verdict::Skip {
            println!("{output}");
        }
        has_regressed |= verdict == Verdict::Crash
            || verdict == Verdict::Fail && !test.is_known_to_fail(&compiler, &device)
            || verdict == Verdict::Overrun && compiler == "igc" && !test.is_known_to_overrun();
        groups.entry(test.group).or_default().push(verdict);
    }

    println!("\ngroup        tests    pass overrun    skip    fail refused   crash");
    for (group, verdicts) in &groups {
        let kinds = [
            Verdict::Pass,
            Verdict::Overrun,
            Verdict::Skip,
            Verdict::Fail,
            Verdict::Refused,
            Verdict::Crash,
        ];
        let counts = kinds.map(|kind| verdicts.iter().filter(|&&verdict| verdict == kind).count());
        println!("{group:10}{:8}{}", verdicts.len(), counts.map(|n| format!("{n:8}")).concat());
    }
    if iga64 {
        let instructions = suite::compare_with_iga64(cache).unwrap();
        println!("\ngenlab disasm agrees with iga64 on all {instructions} instructions");
    }
    u8::from(groups.is_empty() || has_regressed).into()
}
