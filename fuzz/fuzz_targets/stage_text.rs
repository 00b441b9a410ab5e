//! Any text is read as a program at some stage or refused, and what is read survives being written.

#![no_main]

use genlab_compiler::Intermediate;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(program) = Intermediate::parse(text, "text") else { return };
    let again = Intermediate::parse(&program.to_string(), "text").unwrap();
    assert_eq!(again.listing().instruction_count(), program.listing().instruction_count());
});
