//! How time and memory grow with the work-items of a launch, and with the programs of a campaign.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::Result;
use crate::measure::{GENLAB, figure, gain_from_second_thread, genlab, run};

/// It has private state, local memory and a barrier, all of which could be kept too long.
const KERNEL: &str = "kernel void k(global uint *out, local uint *shared) {
    uint x = get_global_id(0), item = get_local_id(0);
    for (int i = 0; i < 16; i++) x = x * 1664525 + (x >> 13);
    shared[item] = x;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = shared[63 - item];
}";
const MIB: f64 = (1 << 20) as f64;

pub fn report() -> Result {
    let folder = tempfile::tempdir()?;
    let folder = folder.path();
    fs::write(folder.join("k.cl"), KERNEL)?;
    // Compiled apart, so that the compiler's memory is not counted.
    let compile = [
        "compile",
        "-device",
        "skl",
        "--format",
        "zebin",
        "-file",
        "k.cl",
        "-output",
        "k",
        "-output_no_suffix",
    ];
    run(Command::new("ocloc").args(compile).current_dir(folder))?;
    for items in [2_000_000, 20_000_000] {
        fs::write(
            folder.join("k.sim"),
            format!("k k {items} 1 1 64 1 1\n<size={} fill=1>\n<size=256>\n", 4 * items),
        )?;
        let peak = peak_mib(folder, &["run", "k.sim", "--jobs", "1", "--stats", "stats.json"])?;
        let seconds = figure(&fs::read(folder.join("stats.json"))?, "run_seconds")?;
        println!(
            "{items:>9} work-items: {seconds:.3} s, {:.0} MiB beyond the buffer",
            peak - f64::from(4 * items) / MIB
        );
    }
    let gain = gain_from_second_thread(|jobs| {
        run(genlab(&["run", "k.sim", "--jobs", jobs, "--stats", "stats.json"]).current_dir(folder))?;
        figure(&fs::read(folder.join("stats.json"))?, "run_seconds")
    })?;
    println!("The larger launch is {gain:.2} times as fast on two threads.");
    for programs in ["1000", "10000"] {
        println!(
            "{programs:>9} programs: {:.0} MiB",
            peak_mib(folder, &["check", "--jobs", "1", "--count", programs])?
        );
    }
    Ok(())
}

fn peak_mib(folder: &Path, arguments: &[&str]) -> Result<f64> {
    let mut time = Command::new("time");
    run(time
        .args(["-f", "%M", "-o", "peak", GENLAB])
        .args(arguments)
        .env("GENLAB_CACHE", "")
        .current_dir(folder))?;
    Ok(fs::read_to_string(folder.join("peak"))?.trim().parse::<f64>()? / 1024.0)
}
