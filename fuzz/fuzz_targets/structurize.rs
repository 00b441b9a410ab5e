//! Checks `structurize`, on programs that it alters.

#![no_main]

use differential_tests::Case;
use libfuzzer_sys::{Corpus, fuzz_target};

fuzz_target!(|case: Case| -> Corpus { genlab_fuzz::focus(&case, "structurize") });
