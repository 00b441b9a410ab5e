//! Checks every pass on the program that the fuzzer's bytes describe.

#![no_main]

use differential_tests::{Case, WIDTHS, check};
use genlab_fuzz::{PIPELINE, passed};

libfuzzer_sys::fuzz_target!(|case: Case| {
    passed(check(&case, &PIPELINE, WIDTHS));
});
