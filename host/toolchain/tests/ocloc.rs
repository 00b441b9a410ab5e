//! The driver against the real tool.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use gen_isa::Isa;
use genlab_toolchain::{Input, Ocloc, OclocError};

fn source(text: &str) -> Input {
    Input::opencl_c("my \"kernel\".cl", text)
}

const KERNEL: &str = "kernel void k(global int *p) { p[get_global_id(0)] = VALUE; }";

fn contains(bytes: &[u8], text: &str) -> bool {
    String::from_utf8_lossy(bytes).split_whitespace().collect::<Vec<_>>().join(" ").contains(text)
}

#[test]
#[ignore = "needs ocloc"]
fn source_reaches_a_zebin_through_spirv_at_the_forced_width() {
    let ocloc = Ocloc::new(Isa::default()).build_options("-DVALUE=7").simd(8);
    let module = ocloc.spirv(&source(KERNEL)).unwrap().bytes;
    assert_eq!(module[..4], 0x0723_0203_u32.to_le_bytes());
    let zebin = ocloc.zebin(&Input::Spirv(vec![module])).unwrap();
    assert!(contains(&zebin.bytes, "simd_size: 8"));
    assert_eq!(zebin.log, "");
}

#[test]
#[ignore = "needs ocloc"]
fn a_marked_source_includes_from_a_folder_with_spaces() {
    let folder = tempfile::Builder::new().prefix("mes en-têtes ").tempdir().unwrap();
    fs::write(folder.path().join("value.h"), "#define VALUE 7").unwrap();
    let text = format!("\u{feff}#include \"value.h\"\r\n{KERNEL}");
    let zebin =
        Ocloc::new(Isa::default()).include_folder(folder.path()).zebin(&source(&text)).unwrap();
    assert!(contains(&zebin.bytes, ".text.k"));
}

#[test]
#[ignore = "needs ocloc"]
fn an_error_names_the_file_and_line() {
    let error = Ocloc::new(Isa::default()).zebin(&source(&format!("\n{KERNEL}"))).unwrap_err();
    let OclocError::Rejected { log } = error else { panic!("{error}") };
    assert!(log.starts_with("my \"kernel\".cl:2:54: error: use of undeclared identifier"), "{log}");
}

#[test]
#[ignore = "needs ocloc"]
fn a_compilation_is_killed_when_its_time_is_up() {
    let error =
        Ocloc::new(Isa::default()).timeout(Duration::ZERO).zebin(&source(KERNEL)).unwrap_err();
    assert!(matches!(error, OclocError::TimedOut(_)), "{error}");
}

#[test]
#[ignore = "needs ocloc"]
fn a_compilation_is_killed_when_it_takes_too_much_memory() {
    // Each macro doubles the tokens, which the front end keeps.
    let macros: String = (1..26).map(|n| format!("#define A{n} A{0} A{0}\n", n - 1)).collect();
    let text = format!("#define A0 1,\n{macros}constant int table[] = {{A25}};");
    let error = Ocloc::new(Isa::default()).memory_mib(100).zebin(&source(&text)).unwrap_err();
    assert!(matches!(error, OclocError::OutOfMemory(100)), "{error}");
}

#[test]
#[ignore = "needs ocloc"]
fn the_cache_answers_until_an_option_or_a_header_changes() {
    let (headers, cache) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let ocloc = Ocloc::new(Isa::default()).include_folder(headers.path()).cache(cache.path());
    // Not even a directive that is split over lines hides its header.
    let text = format!("#inc\\\nlude \"value.h\"\n{KERNEL}");
    let build = |ocloc: &Ocloc, value: u32| {
        fs::write(headers.path().join("value.h"), format!("#define VALUE {value}")).unwrap();
        ocloc.zebin(&source(&text)).unwrap().bytes
    };
    let first = build(&ocloc, 1);
    let written = inodes(cache.path());
    assert!(build(&ocloc, 1) == first && inodes(cache.path()) == written);
    assert!(build(&ocloc, 2) != first && build(&ocloc.simd(8), 1) != first);
}

/// They change when an entry is written again.
fn inodes(cache: &Path) -> BTreeMap<PathBuf, u64> {
    let paths = fs::read_dir(cache).unwrap().map(|entry| entry.unwrap().path());
    paths.map(|path| (path.clone(), path.metadata().unwrap().ino())).collect()
}

#[test]
#[ignore = "needs ocloc"]
fn a_damaged_cache_entry_is_built_again() {
    let cache = tempfile::tempdir().unwrap();
    let ocloc = Ocloc::new(Isa::default()).build_options("-DVALUE=7").cache(cache.path());
    let text = format!("#warning kept\n{KERNEL}");
    let build = || ocloc.zebin(&source(&text)).map(|built| (built.bytes, built.log)).unwrap();
    let sound = build();
    assert_eq!(inodes(cache.path()).len(), 3);
    for path in inodes(cache.path()).keys() {
        let whole = fs::read(path).unwrap();
        let mut flipped = whole.clone();
        flipped[whole.len() / 2] ^= 1;
        for damaged in [&[][..], &whole[..whole.len() - 1], &flipped] {
            fs::write(path, damaged).unwrap();
            assert!(build() == sound && fs::read(path).unwrap() == whole, "{path:?}");
        }
    }
}

#[test]
#[ignore = "needs ocloc"]
fn any_folder_serves_for_headers_under_its_own_name() {
    let long = format!("\"{}", "long".repeat(60));
    for name in [b"13\" laptop", &b"end\\"[..], b"a -g b", b"caf\xe9", long.as_bytes()] {
        let home = tempfile::tempdir().unwrap();
        let folder = home.path().join(OsStr::from_bytes(name));
        fs::create_dir(&folder).unwrap();
        fs::write(home.path().join("up.h"), "#define VALUE f(p)").unwrap();
        let header =
            "#warning here\n#include \"../up.h\"\nint f(global int *p) { return p[9] / 3; }";
        fs::write(folder.join("f.h"), header).unwrap();
        let text = format!("#include <f.h>\n{KERNEL}");
        let built = Ocloc::new(Isa::default())
            .include_folder(&folder)
            .line_tables()
            .zebin(&source(&text))
            .unwrap();
        assert!(built.log.contains(&format!("{}/f.h:1:2", folder.display())), "{}", built.log);
        let name = folder.as_os_str().as_bytes();
        assert!(
            built.debug_objects[0].windows(name.len()).any(|bytes| bytes == name),
            "{folder:?}"
        );
    }
}

#[test]
fn headers_are_found_and_put_in_place() {
    let home = tempfile::tempdir().unwrap();
    let path = |name: &str| home.path().canonicalize().unwrap().join(name);
    fs::create_dir(path("sub dir")).unwrap();
    fs::write(path("a.h"), "#pragma once\n#include \"sub dir/b.h\"\nA").unwrap();
    fs::write(path("sub dir/b.h"), "# include \"../a.h\"\nB").unwrap();
    fs::write(path("sub dir/c.h"), "C").unwrap();
    fs::write(path("unused.h"), "").unwrap();
    let options = format!("-DX -I \"{}\"", path("sub dir").display());
    let ocloc = Ocloc::new(Isa::default()).include_folder(home.path()).build_options(options);
    let kept = "/*\n#include \"unused.h\"\n*/ \"/*\"\n#include \"absent.h\"\n";
    let text = format!("{kept}#include \"a.h\"\n#include <c.h> // c\n");
    assert_eq!(ocloc.headers(&text), ["a.h", "sub dir/b.h", "sub dir/c.h"].map(path).into());
    let guard = "#ifndef GENLAB_ONCE_0\n#define GENLAB_ONCE_0";
    assert_eq!(ocloc.with_headers(&text), format!("{kept}{guard}\nB\nA\n#endif\nC\n"));
}
