//! Any bytes are read as SPIR-V or refused, and what is read is valid IR.

#![no_main]

use genlab_ir::Kernel;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for kernel in Kernel::all_from_spirv(bytes).unwrap_or_default() {
        kernel.verify().unwrap();
    }
});
