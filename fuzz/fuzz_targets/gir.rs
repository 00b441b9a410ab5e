//! Any text is parsed or refused. What is parsed prints back, and is compiled or refused.

#![no_main]

use genlab_ir::Kernel;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(kernel) = text.parse::<Kernel>() else { return };
    let printed = kernel.to_string();
    assert_eq!(printed.parse::<Kernel>().unwrap().instruction_count(), kernel.instruction_count());
    let outcome = genlab_fuzz::PIPELINE
        .compile(kernel, &Default::default(), |_, program| _ = program.prove().unwrap());
    if let Err(error) = outcome {
        assert!(error.is_refusal(), "{error}");
    }
});
