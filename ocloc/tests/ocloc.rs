//! The driver against the real tool.

use std::time::Duration;

use genlab_ocloc::{Ocloc, OclocError, Program};

fn source(text: &str) -> Program<'_> {
    Program::Source { name: "my \"kernel\".cl", text: text.as_bytes() }
}

const KERNEL: &str = "kernel void k(global int *p) { p[get_global_id(0)] = VALUE; }";

fn contains(bytes: &[u8], text: &str) -> bool {
    String::from_utf8_lossy(bytes).split_whitespace().collect::<Vec<_>>().join(" ").contains(text)
}

#[test]
#[ignore = "needs ocloc"]
fn source_reaches_a_zebin_through_spirv_at_the_forced_width() {
    let ocloc = Ocloc::new().build_options("-DVALUE=7").simd(8);
    let module = ocloc.spirv(source(KERNEL)).unwrap().bytes;
    assert_eq!(module[..4], 0x0723_0203_u32.to_le_bytes());
    let zebin = ocloc.zebin(Program::Spirv(&module)).unwrap();
    assert!(contains(&zebin.bytes, "simd_size: 8"));
    assert_eq!(zebin.log, "");
}

#[test]
#[ignore = "needs ocloc"]
fn a_marked_source_includes_from_a_folder_with_spaces() {
    let folder = tempfile::Builder::new().prefix("mes en-têtes ").tempdir().unwrap();
    std::fs::write(folder.path().join("value.h"), "#define VALUE 7").unwrap();
    let text = format!("\u{feff}#include \"value.h\"\r\n{KERNEL}");
    let zebin = Ocloc::new().include_folder(folder.path()).zebin(source(&text)).unwrap();
    assert!(contains(&zebin.bytes, ".text.k"));
}

#[test]
#[ignore = "needs ocloc"]
fn an_error_names_the_file_and_line() {
    let error = Ocloc::new().zebin(source(&format!("\n{KERNEL}"))).unwrap_err();
    let OclocError::Rejected { log } = error else { panic!("{error}") };
    assert!(log.starts_with("my \"kernel\".cl:2:54: error: use of undeclared identifier"), "{log}");
}

#[test]
#[ignore = "needs ocloc"]
fn a_compilation_is_killed_when_its_time_is_up() {
    let error = Ocloc::new().timeout(Duration::ZERO).zebin(source(KERNEL)).unwrap_err();
    assert!(matches!(error, OclocError::TimedOut(_)), "{error}");
}

#[test]
#[ignore = "needs ocloc"]
fn a_compilation_is_killed_when_it_takes_too_much_memory() {
    // Each macro doubles the tokens, which the front end keeps.
    let macros: String = (1..26).map(|n| format!("#define A{n} A{0} A{0}\n", n - 1)).collect();
    let text = format!("#define A0 1,\n{macros}constant int table[] = {{A25}};");
    let error = Ocloc::new().memory_mib(100).zebin(source(&text)).unwrap_err();
    assert!(matches!(error, OclocError::OutOfMemory(100)), "{error}");
}

#[test]
#[ignore = "needs ocloc"]
fn the_cache_answers_until_an_option_or_a_header_changes() {
    let (headers, cache) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let ocloc = Ocloc::new().include_folder(headers.path()).cache(cache.path());
    let text = format!("#include \"value.h\"\n{KERNEL}");
    let build = |ocloc: &Ocloc, value: u32| {
        std::fs::write(headers.path().join("value.h"), format!("#define VALUE {value}")).unwrap();
        ocloc.zebin(source(&text)).unwrap().bytes
    };
    build(&ocloc, 1);
    for entry in std::fs::read_dir(cache.path()).unwrap() {
        std::fs::write(entry.unwrap().path(), "kept").unwrap();
    }
    assert_eq!(build(&ocloc, 1), b"kept");
    assert_ne!(build(&ocloc, 2), b"kept");
    assert_ne!(build(&ocloc.simd(8), 1), b"kept");
}
