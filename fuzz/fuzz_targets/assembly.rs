//! Any text is assembled or refused, and what is assembled decodes.

#![no_main]

use gen_isa::{Assembly, Code, Isa, KernelInfo, validate};

libfuzzer_sys::fuzz_target!(|text: &str| {
    _ = KernelInfo::from_header(text);
    let Ok(assembly) = Assembly::parse(text) else { return };
    validate(Isa::default(), assembly.instructions());
    if let Ok(bytes) = assembly.encode(Isa::default()) {
        let code = Code::decode(Isa::default(), &bytes).unwrap();
        assert_eq!(code.instructions().len(), assembly.instructions().len());
    }
});
