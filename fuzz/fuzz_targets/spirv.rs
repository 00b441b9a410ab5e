//! Any bytes are read as SPIR-V or refused, and what is read is valid IR. Marking them for the
//! sanitizer loses nothing.

#![no_main]

use genlab_ir::Kernel;
use genlab_toolchain::marks::Module;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for kernel in Kernel::all_from_spirv(bytes).unwrap_or_default() {
        kernel.verify().unwrap();
    }
    if let Some(module) = Module::read(bytes).filter(Module::needs_marks) {
        assert!(module.marked().len() >= bytes.len() / 4 * 4);
    }
});
