//! A program that is written as SPIR-V reads back to one with the same results.

#![no_main]

use differential_tests::Case;
use genlab_ir::{Kernel, interpret};

libfuzzer_sys::fuzz_target!(|case: Case| {
    let read = Kernel::from_spirv(&case.spirv().unwrap(), None).unwrap();
    let [written, read] = [&case.kernel, &read].map(|kernel| {
        let mut launch = case.interpreter_launch(&case.arguments).unwrap();
        interpret::run(kernel, &mut launch).unwrap();
        launch.arguments
    });
    assert!(written == read);
});
