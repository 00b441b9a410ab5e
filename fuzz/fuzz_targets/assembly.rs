//! Any text is assembled or refused, and what is assembled decodes.

#![no_main]

use gen_isa::{Assembly, Code, Isa, KernelInfo, validate};

libfuzzer_sys::fuzz_target!(|text: &str| {
    for &isa in Isa::ALL {
        _ = KernelInfo::from_header(isa, text);
        let Ok(assembly) = Assembly::parse(isa, text) else { continue };
        validate(isa, assembly.instructions());
        if let Ok(bytes) = assembly.encode() {
            let code = Code::decode(isa, &bytes).unwrap();
            assert_eq!(code.instructions().len(), assembly.instructions().len());
        }
    }
});
