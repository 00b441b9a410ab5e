//! Cut and corrupted files, under caps on memory and CPU time.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use crate::common::sample::seed;
use crate::common::{Folder, stderr};

/// The places at which each file is damaged.
const PLACES: usize = 24;

fn corpora(name: &str) -> Vec<u8> {
    fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("corpora").join(name)).unwrap()
}

fn capped(folder: &Folder, arguments: &str) -> Output {
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!(r#"ulimit -v 3000000 && ulimit -t 60 && exec "$0" {arguments}"#)]);
    shell.arg(env!("CARGO_BIN_EXE_genlab")).current_dir(folder.path("")).output().unwrap()
}

/// Some damage is harmless or leaves another program, but half a file is always refused.
fn assert_survives_damage(folder: &Folder, name: &str, whole: &[u8], arguments: &str) {
    folder.write(name, &whole[..whole.len() / 2]);
    assert!(stderr(&capped(folder, arguments), 2).contains(name));
    for place in
        (0..PLACES).map(|step| (whole.len() * step / PLACES + seed() as usize) % whole.len())
    {
        let mut flipped = whole.to_vec();
        flipped[place] ^= 0xff;
        for damaged in [&whole[..place], &flipped] {
            folder.write(name, damaged);
            let output = capped(folder, arguments);
            assert!(matches!(output.status.code(), Some(0..=2)), "{name} at {place}: {output:?}");
        }
    }
    folder.write(name, whole);
}

#[test]
fn binaries_and_spirv() {
    let folder = Folder::new();
    for name in ["intel.bin", "legacy.bin", "ours.bin"] {
        let whole = corpora(&format!("fuzz/zebin/{name}"));
        assert_survives_damage(&folder, name, &whole, &format!("disasm {name}"));
    }
    let whole = corpora("fuzz/spirv/table.spv");
    assert_survives_damage(&folder, "k.spv", &whole, "compile k.spv -o k.bin");
}

#[test]
fn findings_and_campaigns() {
    let folder = Folder::new();
    let files = ["finding.json", "program.gir", "program.sim"]
        .map(|name| (name, corpora(&format!("regressions/address-is-data/{name}"))));
    files.iter().for_each(|(name, whole)| folder.write(name, whole));
    for (name, whole) in &files {
        assert_survives_damage(&folder, name, whole, "check . --jobs 1 --no-reduce");
    }
    let record = "campaign-f7710d817757.json";
    assert_survives_damage(
        &folder,
        record,
        &corpora(&format!("release-1/genlab-finished/{record}")),
        "report .",
    );
}

#[test]
fn input_past_a_limit_is_refused_by_name() {
    let folder = Folder::new();
    fs::File::create(folder.path("huge.bin")).unwrap().set_len(1 << 31).unwrap();
    folder.write("k.gir", "gir 1 kernel k(%p: ptr.global) { a: return }");
    folder.write("wide.sim", "k.gir k 4000000000 4000000000 1 1 1 1\n<size=4 uint fill=0>");
    folder.write("group.sim", "k.gir k 2048 1 1 2048 1 1\n<size=4 uint fill=0>");
    folder.write("large.sim", "k.gir k 1 1 1 1 1 1\n<size=99999999999 uint fill=0>");
    folder.write("memory.sim", "k.gir k 1 1 1 1 1 1\n<size=4000000000 uint fill=0>");
    for (arguments, limit) in [
        ("disasm huge.bin", "1 GiB"),
        ("run wide.sim", "work-items"),
        ("run group.sim", "1024"),
        ("run large.sim", "size"),
        ("run memory.sim", "memory"),
    ] {
        let refusal = stderr(&capped(&folder, arguments), 2);
        assert!(refusal.contains(limit), "{arguments}: {refusal}");
    }
}
