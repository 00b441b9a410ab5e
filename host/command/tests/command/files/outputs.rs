//! The files that commands write.

use std::fs;
use std::os::unix::fs::symlink;

use super::with_sources;
use crate::common::{Folder, stderr, stdout};

#[test]
fn an_output_that_is_an_input_is_refused_however_it_is_spelled() {
    let folder = with_sources();
    folder.run("check --count 1 --out night");
    let record = folder.tree("night").into_keys().find(|name| name.ends_with(".json")).unwrap();
    for (command, input) in [
        ("compile k.gir -o @", "k.gir"),
        ("compile k.cl -o @", "k.cl"),
        ("compile k.cl -o @", "sub/b.h"),
        ("asm k.asm -o @", "k.asm"),
        ("run k.sim --stats @", "k.sim"),
        ("run k.sim --json=@", "k.gir"),
        ("run cl.sim --stats @", "sub/a.h"),
        ("run k.sim --device k.toml --stats @", "k.toml"),
        ("profile k.sim --html @", "k.gir"),
        ("profile k.sim --trace @", "k.sim"),
        ("profile k.sim --device k.toml --html @", "k.toml"),
        ("exec --json=@ cat k.cl", "k.cl"),
        ("exec --device k.toml --json=@ true", "k.toml"),
        ("report night --junit @", &format!("night/{record}")),
    ] {
        symlink(input, folder.path("soft")).unwrap();
        fs::hard_link(folder.path(input), folder.path("hard")).unwrap();
        let before = folder.tree("");
        for output in [input, &format!("sub/../{input}"), "soft", "hard"] {
            let refusal = stderr(&folder.run(&command.replace('@', output)), 2);
            assert!(refusal.contains("would replace an input"), "{command}: {refusal}");
        }
        assert!(folder.tree("") == before, "{command}");
        ["soft", "hard"].iter().for_each(|link| fs::remove_file(folder.path(link)).unwrap());
    }
}

#[test]
fn a_binary_keeps_the_source_that_it_names() {
    let folder = with_sources();
    stdout(&folder.run("compile k.gir -o k.bin"));
    folder.write("bin.sim", super::launch_of("k.bin"));
    assert!(stderr(&folder.run("profile bin.sim --html k.gir"), 2).contains("an input"));
}

#[test]
fn two_outputs_are_never_one_file() {
    let folder = with_sources();
    symlink("new", folder.path("dangling")).unwrap();
    for command in [
        "run k.sim --stats new --json=./new",
        "profile k.sim --html dangling --trace sub/../new",
        "report . --html k.asm --junit k.asm",
    ] {
        assert!(stderr(&folder.run(command), 2).contains("same file"), "{command}");
    }
    assert!(!folder.path("new").exists());
    stdout(&folder.run("profile k.sim --html /dev/null --trace /dev/null"));
    stdout(&folder.run("run k.sim --stats k.asm --json=new"));
}

#[test]
fn generate_replaces_only_what_it_made() {
    let folder = Folder::new();
    for format in ["gir", "gir", "cl", "gir"] {
        stdout(&folder.run(&format!("generate --count 2 --out . --format {format}")));
    }
    for (name, format) in [("1.gir", "gir"), ("0.sim", "gir"), ("1.sim", "cl"), ("0.cl", "cl")] {
        let made = folder.read(name);
        let edited = [&made[..], b"\n"].concat();
        folder.write(name, &edited);
        let output = folder.run(&format!("generate --count 2 --out . --format {format}"));
        assert!(stderr(&output, 2).contains(name) && folder.read(name) == edited);
        folder.write(name, made);
    }
}
