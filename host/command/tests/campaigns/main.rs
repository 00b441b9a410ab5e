//! Campaigns and their reports, Intel's compiler as their target, and the OpenCL C that it is given.

mod blame;
mod command;
#[path = "../common/mod.rs"]
mod common;
mod export;
mod folders;
mod intel;
mod mesa;
mod release_1;
mod spirv;

use std::process::Output;

use serde_json::Value;

/// A JSON report, without what differs between equal campaigns.
#[track_caller]
fn report(output: &Output) -> Value {
    let parsed = serde_json::from_slice(&output.stdout);
    let mut report: Value =
        parsed.unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&output.stderr)));
    report["seconds"].take();
    let findings = report["findings"].as_array_mut().unwrap();
    assert_eq!(output.status.code(), Some(i32::from(!findings.is_empty())));
    for finding in findings {
        finding["path"] = finding["path"].as_str().unwrap().rsplit('/').next().into();
    }
    report
}

fn words(line: &str) -> Vec<&str> {
    line.split_whitespace().collect()
}
