//! `genlab run --timing` and `genlab profile`.

#[path = "../../benches/calibration/figures.rs"]
mod figures;
#[path = "../../benches/calibration/work.rs"]
mod work;

use std::process::Command;

use rayon::prelude::*;
use serde_json::Value;

use crate::common::{Folder, stderr, stdout};

/// The first generated program, as `1.sim`.
fn generated() -> Folder {
    let folder = Folder::new();
    stdout(&folder.genlab(&["generate", "--seed", "1", "--format", "gir", "--out", "."]));
    folder
}

/// What a run prints, and its `cycles`.
fn run(folder: &Folder, file: &str, options: &[&str]) -> (String, Option<u64>) {
    let printed = stdout(&folder.genlab(&[&["run", file, "--stats", "stats"], options].concat()));
    let stats: Value = serde_json::from_slice(&folder.read("stats")).unwrap();
    (printed, stats["cycles"].as_u64())
}

fn topic<'a>(profile: &'a str, topic: &str) -> &'a str {
    profile.lines().find_map(|line| line.strip_prefix(topic)).unwrap().trim()
}

#[test]
fn timing_adds_cycles_and_changes_nothing_else() {
    let folder = generated();
    let (plain, none) = run(&folder, "1.sim", &[]);
    let timed = run(&folder, "1.sim", &["--timing", "--jobs", "1"]);
    assert!(none.is_none() && timed.1.is_some() && timed.0 == plain);
    assert_eq!(run(&folder, "1.sim", &["--timing", "--jobs", "3"]), timed);
    assert_eq!(run(&folder, "1.sim", &["--timing", "--device", "uhd630"]), timed);

    folder.write("slow.toml", "latency.alu = 40");
    assert!(run(&folder, "1.sim", &["--timing", "--device", "slow.toml"]).1 > timed.1);
}

#[test]
fn a_bad_device_is_refused() {
    let folder = generated();
    folder.write("bad.toml", "\nslices = 0");
    let refusal = |device| stderr(&folder.genlab(&["profile", "1.sim", "--device", device]), 2);
    assert!(refusal("bad.toml").contains("bad.toml:2:10: "));
    assert!(refusal("hd9000").contains("hd530, uhd620, uhd630, iris540"));
}

#[test]
fn the_page_and_the_trace_keep_text_as_text() {
    let folder = generated();
    folder.write("odd.toml", r#"name = '<script>"&'"#);
    let options = ["--device", "odd.toml", "--html", "page", "--trace", "trace"];
    stdout(&folder.genlab(&[&["profile", "1.sim"], &options[..]].concat()));
    let page = String::from_utf8(folder.read("page")).unwrap();
    assert!(page.contains("&lt;script&gt;\"&amp;") && !page.contains("<script"));
    assert_eq!(page.matches("<svg").count(), 2);

    let trace: Value = serde_json::from_slice(&folder.read("trace")).unwrap();
    let has = |phase: &str, name: &str| {
        let mut events = trace["traceEvents"].as_array().unwrap().iter();
        events.any(|event| event["ph"] == phase && event["name"] == name)
    };
    assert!(has("X", "group 0") && has("C", "threads") && has("M", "thread_name"));
}

const TWO_KERNELS: &str = "kernel void other(global int *p) { *p = 1; }
kernel void roots(global float *p) {
    float x = p[get_global_id(0)];
    for (int i = 0; i < 500; i++)
        x = native_sqrt(x);
    p[get_global_id(0)] = x;
}";

#[test]
#[ignore = "needs ocloc"]
fn a_profile_points_at_the_costly_line() {
    let folder = Folder::new();
    folder.write("two.cl", TWO_KERNELS);
    folder.write("one.cl", TWO_KERNELS.replacen("kernel ", "", 1));
    for (source, format) in [("one.cl", "zebin"), ("two.cl", "patchtokens")] {
        let mut ocloc = Command::new("ocloc");
        ocloc.args(["compile", "-device", "skl", "-options", "-g", "-output_no_suffix"]);
        ocloc.args(["-file", source, "--format", format, "-output", format]);
        stdout(&ocloc.current_dir(folder.path(".")).output().unwrap());
    }
    for (program, source) in [("two.cl", "two.cl"), ("zebin", "one.cl"), ("patchtokens", "two.cl")]
    {
        folder.write("k.sim", format!("{program}\nroots\n8192 1 1\n64 1 1\n<size=32768 fill=2>"));
        let profile = stdout(&folder.genlab(&["profile", "k.sim"]));
        let hottest = topic(&profile, "hottest lines");
        assert!(hottest.ends_with(&format!("{source}:5  x = native_sqrt(x);")), "{hottest}");
        assert_eq!(topic(&profile, "bound by"), "throughput: math and 64-bit FPU");
        let cycles = run(&folder, "k.sim", &["--timing"]).1.unwrap();
        assert!(topic(&profile, "time").replace(',', "").starts_with(&format!("{cycles} ")));
    }
}

#[test]
#[ignore = "needs ocloc"]
fn every_device_is_timed_and_profiled() {
    let folder = Folder::new();
    folder.write("two.cl", TWO_KERNELS);
    folder.write("k.sim", "two.cl\nroots\n1024 1 1\n64 1 1\n<size=4096 fill=2 dump>");
    for device in ["tgllp", "dg2", "bmg"] {
        folder.write("one.toml", format!("isa = '{device}'\nslices = 1\nsubslices_per_slice = 1"));
        let files = ["--device", "one.toml", "--html", "page", "--trace", "trace"];
        let profile = stdout(&folder.genlab(&[&["profile", "k.sim"], &files[..]].concat()));
        assert_eq!(topic(&profile, "bound by"), "throughput: math pipes");
        assert_eq!(topic(&profile, "global memory").contains("LLC"), device == "tgllp");
        let (timed, cycles) = run(&folder, "k.sim", &["--timing", "--device", device]);
        assert_eq!(run(&folder, "k.sim", &["--device", device]), (timed, None));
        assert!(cycles.is_some() && cycles < run(&folder, "k.sim", &files[..2]).1);
    }
}

#[test]
#[ignore = "needs ocloc"]
fn every_device_reaches_the_rates_that_it_was_calibrated_on() {
    figures::SERIES.par_iter().for_each(|series| {
        for &(work, published, role) in series.figures {
            let Some(tolerance) = role.tolerance() else { continue };
            let (title, rate) = (series.title, work.rate(series.device).unwrap());
            assert!((rate / published - 1.0).abs() <= tolerance, "{title}, {work}: {rate}");
        }
    });
}
