//! Checks every pass on the program that the fuzzer's bytes describe.

#![no_main]

use differential_tests::{Case, WIDTHS, check};
use genlab_compiler::Pipeline;

libfuzzer_sys::fuzz_target!(|case: Case| {
    let verdict =
        check(&case, &Pipeline::standard(), WIDTHS).expect("a generated program is sound");
    if let Some(failure) = verdict.failure {
        panic!("{failure}");
    }
});
