//! Any text is read as suppressions or refused, and its entries read back as themselves.

#![no_main]

use std::path::Path;

use genlab_report::Suppressions;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(read) = Suppressions::parse(text, Path::new("file")) else { return };
    let written = Vec::from_iter(read.entries()).join("\n");
    assert!(Suppressions::parse(&written, Path::new("file")).unwrap().entries().eq(read.entries()));
});
