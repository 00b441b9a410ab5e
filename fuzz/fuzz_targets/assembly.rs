//! Any text is assembled or refused, and what is assembled decodes.

#![no_main]

use gen_isa::{Assembly, Code, Generation, KernelInfo, validate};

libfuzzer_sys::fuzz_target!(|text: &str| {
    _ = KernelInfo::from_header(text);
    let Ok(assembly) = Assembly::parse(text) else { return };
    validate(Generation::Gen9, assembly.instructions());
    if let Ok(bytes) = assembly.encode(Generation::Gen9) {
        let code = Code::decode(Generation::Gen9, &bytes).unwrap();
        assert_eq!(code.instructions().len(), assembly.instructions().len());
    }
});
