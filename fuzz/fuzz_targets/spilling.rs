//! Checks `regalloc`, on programs that spill.

#![no_main]

use differential_tests::{Case, check_pass};
use genlab_fuzz::{PIPELINE, keep_if, passed};
use libfuzzer_sys::{Corpus, fuzz_target};

fuzz_target!(|case: Case| -> Corpus {
    keep_if(passed(check_pass(&case, &PIPELINE, "regalloc")).spilled)
});
