//! genlab outside its checkout.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use crate::common::{Folder, stdout};

const GENLAB: &str = env!("CARGO_BIN_EXE_genlab");
const LIBRARY: &str = "libgenlab_opencl.so";

fn shell(folder: &Folder, script: &str) -> Output {
    let mut shell = Command::new("bash");
    shell.args(["-ec", script]).current_dir(folder.path("")).env("GENLAB", GENLAB);
    shell.env("ROOT", env!("CARGO_MANIFEST_DIR")).output().unwrap()
}

#[test]
fn the_command_alone_says_how_to_get_the_rest() {
    let folder = Folder::new();
    let doctor =
        stdout(&shell(&folder, r#"cp "$GENLAB" . && PATH= GENLAB_TOOLS=none ./genlab doctor"#));
    for advice in ["intel-opencl-icd", "--get-tools", "`oclgrind`", "pocl-opencl-icd"] {
        assert!(doctor.contains(advice), "{doctor}");
    }
    // The drivers for the oldest device are found where they are installed.
    assert!(matches!(doctor.matches("\nmissing ").count(), 9 | 10), "{doctor}");
}

#[test]
#[ignore = "needs clinfo and Intel's OpenCL driver"]
fn the_command_alone_has_both_ways_in() {
    let folder = Folder::new();
    let listed = |driver| {
        stdout(&shell(
            &folder,
            &format!(r#"cp "$GENLAB" . && ./genlab exec --driver {driver} clinfo -l"#),
        ))
    };
    assert!(listed("genlab").contains("genlab Gen9 simulator"));
    assert!(listed("intel").contains("HD Graphics 530"));
}

#[test]
#[ignore = "needs dpkg-dev, ocloc, Oclgrind, PoCL and clinfo"]
fn both_packages_work_where_they_are_unpacked() {
    let folder = Folder::new();
    fs::copy(Path::new(GENLAB).with_file_name("deps").join(LIBRARY), folder.path(LIBRARY)).unwrap();
    let unpack = r#"cp "$GENLAB" . && "$ROOT/packaging/build" .
        dpkg-deb -x *.deb deb && mkdir "tar é" && tar -xf *.tar.gz -C "tar é" --strip-components 1
        diff -r deb/usr "tar é""#;
    stdout(&shell(&folder, unpack));

    assert!(stdout(&shell(&folder, "tar\\ é/bin/genlab exec -- clinfo -l")).contains("genlab"));
    let doctor = stdout(&shell(&folder, "deb/usr/bin/genlab doctor"));
    assert_eq!(doctor.matches("\nfound ").count(), 10, "{doctor}");
    let page = stdout(&shell(&folder, "zcat deb/usr/share/man/man1/genlab-check.1.gz"));
    assert!(page.contains("inject"), "{page}");
    let completion = ". deb/usr/share/bash-completion/completions/genlab && complete -p genlab";
    assert!(stdout(&shell(&folder, completion)).contains("_genlab"));
}
