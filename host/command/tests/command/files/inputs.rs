//! Encodings, the names of folders, and releases of `ocloc`.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::{env, fs};

use super::{launch_of, with_sources};
use crate::common::{Folder, stderr, stdout};

fn utf16(text: &str, order: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(order).collect()
}

fn assert_read_in_utf16(name: &str, command: &str) {
    let folder = with_sources();
    let (text, expected) = (String::from_utf8(folder.read(name)).unwrap(), folder.run(command));
    for order in [u16::to_le_bytes, u16::to_be_bytes] {
        folder.write(name, utf16(&format!("\u{feff}{}", text.replace('\n', "\r\n")), order));
        let output = folder.run(command);
        assert!(output.status.success() && output == expected, "{name}: {output:?}");
        folder.write(name, utf16(&text, order));
        assert!(stderr(&folder.run(command), 2).contains("UTF-16"), "{name}");
    }
}

#[test]
fn utf16_is_read_or_named() {
    assert_read_in_utf16("k.sim", "run k.sim");
    assert_read_in_utf16("k.gir", "profile k.sim");
    assert_read_in_utf16("k.toml", "run k.sim --device k.toml");
    assert_read_in_utf16("k.asm", "asm k.asm -o /dev/stdout");

    let folder = with_sources();
    folder.write("script", utf16("\u{feff}run\n", u16::to_le_bytes));
    let script = fs::File::open(folder.path("script")).unwrap();
    let output = folder.command(&["debug", "k.sim"]).stdin(script).output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("UTF-16"));
    folder.write("k.sim", "k.gir k 1\0 1 1");
    assert!(stderr(&folder.run("run k.sim"), 2).contains(r"found `1\0`"));
}

#[test]
#[ignore = "needs ocloc"]
fn opencl_c_is_read_in_utf16() {
    assert_read_in_utf16("k.cl", "profile cl.sim");
}

#[test]
#[ignore = "needs ocloc"]
fn a_folder_of_any_name_builds_and_is_named_in_reports() {
    for name in [b"13\" laptop", &b"end\\"[..], b"caf\xe9"] {
        let folder = Folder::new();
        let home = folder.path("").join(OsStr::from_bytes(name));
        folder
            .write("new/k.cl", "#include \"put.h\"\nkernel void k(global int *out) { put(out); }");
        folder.write("new/put.h", "void put(global int *p) {\n    p[get_global_id(0) + 1] = 7;\n}");
        folder.write("new/k.sim", launch_of("k.cl"));
        folder.write("put.h", "#error the header beside the source comes first");
        fs::rename(folder.path("new"), &home).unwrap();
        for (place, compiler) in [(&home, "igc"), (&home, "genlab"), (&folder.path(""), "igc")] {
            let mut command = folder.command(&["run", "--compiler", compiler]);
            let output = command.arg(home.join("k.sim")).current_dir(place).output().unwrap();
            let report = stderr(&output, 1);
            assert!(report.contains("put.h:2") && report.contains("+ 1] = 7;"), "{report}");
            assert!(!report.contains("/include"), "{report}");
        }
        fs::write(home.join("put.h"), "void put(global int *p) { *p = 7; }").unwrap();
        let mut command = folder.command(&["check", "--compiler=igc", "--switches=none"]);
        assert!(stdout(&command.arg(home.join("k.sim")).output().unwrap()).contains("no findings"));
    }
}

/// Names its binary as releases from 23.13 on do.
const LATER_RELEASE: &str = r#"#!/bin/sh
for word; do
    case $last in -output) name=$word ;; -out_dir) folder=$word ;; esac
    last=$word
done
PATH=${PATH#*:} ocloc "$@" || exit
case $name in *.out | *.exe) ;; *) [ ! -f "$folder/$name" ] || mv "$folder/$name" "$folder/$name.bin" ;; esac
"#;

#[test]
#[ignore = "needs ocloc"]
fn later_releases_of_ocloc_work() {
    let folder = with_sources();
    folder.write("bin/ocloc", LATER_RELEASE);
    fs::set_permissions(folder.path("bin/ocloc"), fs::Permissions::from_mode(0o755)).unwrap();
    let path = format!("{}:{}", folder.path("bin").display(), env::var("PATH").unwrap());
    for compiler in ["igc", "genlab"] {
        let mut command = folder.command(&["run", "cl.sim", "--compiler", compiler]);
        assert!(stdout(&command.env("PATH", &path).output().unwrap()).contains("out[0] = 7"));
    }
}
