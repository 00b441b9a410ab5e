//! The commands, code and links in the README and in `docs/`, and those of the last release.

use std::collections::HashSet;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use rayon::prelude::*;

use crate::common::Folder;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// A test has no time for a whole campaign, so a command that ends so is changed.
const SHORTER_ENDS: [(&str, &str); 4] = [
    ("genlab check", "--count 8"),
    ("spill-mask-mismatch --max-findings 1", "--no-reduce"),
    ("genlab bugs", "if-flag-assumed"),
    ("opencl/examples", "-k arithmetic -p no:cacheprovider"),
];
const SUBSTITUTES: [(&str, &str); 6] = [
    ("cargo run --release --", "genlab"),
    ("--count 1000000", "--count 40"),
    ("--count 100000 --no-reduce", "corpora/igc/ceil-loses-sign --no-reduce"),
    ("--time 2h", "--count 8"),
    // Seed 0 finds a bug in the current compiler.
    ("--time 8h", "--seed 2 --count 2"),
    // Debian's is the one that sees `python3-pyopencl`.
    ("python3", "/usr/bin/python3"),
];
/// These build or install, or need a cluster. The targets that cargo is given are still looked for.
const NOT_RUN: [&str; 6] =
    ["--get-tools", "cargo ", "apt ", "sbatch ", "packaging/build", ".ci/run"];

/// Where the code that the manual quotes is tested.
const QUOTED: [&str; 3] = [
    include_str!("../../../../testing/tests/kernels.rs"),
    include_str!("../../../../../differential-tests/examples/own_pass.rs"),
    include_str!("../../../../../gen-sim/src/lib.rs"),
];

fn pages() -> Vec<(PathBuf, String)> {
    let root = Path::new(ROOT);
    let docs = root.join("docs").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let others = ["README.md", "ARCHITECTURE.md", "CONTRIBUTING.md", "corpora/README.md"]
        .map(|name| root.join(name));
    let paths = docs.chain(others).filter(|path| path.extension().is_some_and(|e| e == "md"));
    let mut pages: Vec<_> =
        paths.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect();
    for page in super::release::MANUAL.split("\n## ").skip(1) {
        let name = page.lines().next().unwrap();
        pages.push((Path::new("release-1").join(name), page.to_owned()));
    }
    pages
}

/// The lines within fences, each with its fence's language.
fn fenced(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("```").skip(1).step_by(2).flat_map(|block| {
        let (language, lines) = block.split_once('\n').unwrap();
        lines.lines().map(move |line| (language, line))
    })
}

/// Each with the status that its comment promises.
fn commands(page: &str) -> impl Iterator<Item = (String, i32)> {
    let lines = fenced(page).filter_map(|(language, line)| match language {
        "sh" => Some(line),
        _ => line.strip_prefix("$ "),
    });
    lines.map(|line| {
        let (command, comment) = line.split_once(" # ").unwrap_or((line, ""));
        let mut command =
            SUBSTITUTES.iter().fold(command.trim().to_owned(), |c, (old, new)| c.replace(old, new));
        if let Some((_, more)) = SHORTER_ENDS.iter().find(|(end, _)| command.ends_with(end)) {
            command += &format!(" {more}");
        }
        (command, comment.starts_with("exits with 1").into())
    })
}

/// Gives what a command prints, if it exits with its status.
fn run(folder: &Folder, page: &Path, (command, status): (String, i32)) -> String {
    let genlab = Path::new(env!("CARGO_BIN_EXE_genlab"));
    let path = format!("{}:{}", genlab.with_file_name("").display(), env::var("PATH").unwrap());
    let mut shell = Command::new("bash");
    shell.args(["-o", "pipefail", "-c", &command]).current_dir(folder.path(""));
    shell.env("PATH", path).env("XDG_CACHE_HOME", folder.path(""));
    let output = shell.env("PYTHONDONTWRITEBYTECODE", "1").output().unwrap();
    let complaint = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(status), "{page:?}: {command}\n{complaint}");
    String::from_utf8_lossy(&output.stdout).into()
}

#[test]
#[ignore = "needs ocloc, Oclgrind, PoCL, clinfo and PyOpenCL"]
fn each_page_can_be_followed() {
    let follow = |(page, text): &(PathBuf, String)| {
        let folder = Folder::new();
        for name in ["corpora", "opencl"] {
            symlink(Path::new(ROOT).join(name), folder.path(name)).unwrap();
        }
        fs::create_dir_all(folder.path("fuzz/artifacts/spilling")).unwrap();
        folder.write("fuzz/artifacts/spilling/crash-1", "any bytes are a program");
        let runnable = commands(text).filter(|(c, _)| !NOT_RUN.iter().any(|tool| c.contains(tool)));
        runnable.map(|command| run(&folder, page, command)).collect::<Vec<_>>().len()
    };
    // Most of the release's pages have the commands that they have today.
    let (mut pages, mut seen) = (pages(), HashSet::new());
    pages.retain(|(_, text)| seen.insert(commands(text).collect::<Vec<_>>()));
    assert!(pages.par_iter().map(follow).sum::<usize>() > 25);
}

/// What follows a command is a part of what it prints, up to any dots.
#[test]
fn the_walk_from_a_finding_to_its_cause_prints_what_it_shows() {
    let (folder, page) =
        (Folder::new(), fs::read_to_string(Path::new(ROOT).join("docs/findings.md")).unwrap());
    let (mut commands, mut printed, mut shown) = (commands(&page), String::new(), 0);
    for (_, line) in fenced(&page) {
        if line.starts_with("$ ") {
            printed = run(&folder, Path::new("findings.md"), commands.next().unwrap());
        } else {
            assert!(
                printed.contains(line.trim_end_matches("...").trim()),
                "{line} is not in {printed}"
            );
            shown += 1;
        }
    }
    assert!(shown > 5);
    assert!(
        include_str!("../../../../../compiler/src/passes/if_opt.rs").contains("Some(Sense::Set)")
    );
}

#[test]
fn the_cargo_targets_that_are_named_exist() {
    let metadata = ["metadata", "--no-deps", "--offline", "--format-version=1"];
    let output = Command::new(env!("CARGO")).args(metadata).current_dir(ROOT).output().unwrap();
    let metadata: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    let packages = metadata["packages"].as_array().unwrap().iter();
    let targets: Vec<_> =
        packages.flat_map(|package| package["targets"].as_array().unwrap()).collect();
    for (page, text) in pages() {
        let words: Vec<_> = text.split([' ', '\n', '`']).collect();
        for pair in words.windows(2) {
            if let Some(kind @ ("test" | "bench" | "example")) = pair[0].strip_prefix("--") {
                let exists = targets.iter().any(|t| t["kind"][0] == kind && t["name"] == pair[1]);
                assert!(exists, "{page:?}: {pair:?}");
            }
        }
    }
}

#[test]
fn the_scripts_that_are_named_exist() {
    for (page, text) in pages() {
        let commands: Vec<_> = commands(&text).collect();
        let words = commands.iter().flat_map(|(command, _)| command.split(' '));
        for script in
            words.filter(|word| word.starts_with("slurm/") || word.starts_with("packaging/"))
        {
            assert!(Path::new(ROOT).join(script).exists(), "{page:?}: {script}");
        }
    }
}

#[test]
fn quoted_rust_is_tested_code() {
    for (page, text) in pages() {
        for (_, line) in fenced(&text).filter(|&(language, _)| language == "rust") {
            assert!(QUOTED.iter().any(|source| source.contains(line.trim())), "{page:?}: {line}");
        }
    }
}

#[test]
fn links_lead_to_files_and_headings() {
    let anchor = |heading: &str| {
        let kept = heading.trim_start_matches(['#', ' ']).replace(' ', "-").to_lowercase();
        kept.replace(|letter: char| !letter.is_alphanumeric() && letter != '-', "")
    };
    for (page, text) in pages() {
        let links = text.split("](").skip(1).map(|rest| rest.split_once(')').unwrap().0);
        for link in links.filter(|link| !link.contains("://")) {
            let (file, fragment) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            assert!(target.exists(), "{page:?}: {link}");
            if !fragment.is_empty() {
                let target = fs::read_to_string(target).unwrap();
                let mut headings = target.lines().filter(|line| line.starts_with('#'));
                assert!(headings.any(|heading| anchor(heading) == fragment), "{page:?}: {link}");
            }
        }
    }
}
