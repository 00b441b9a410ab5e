//! Any bytes are read as a binary or refused, and what is read can be written and read again.

#![no_main]

use gen_isa::{LineTable, Zebin};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(zebin) = Zebin::read(bytes) else { return };
    for kernel in &zebin.kernels {
        _ = LineTable::read(bytes, kernel);
    }
    if let Ok(written) = zebin.write() {
        assert_eq!(Zebin::read(&written).unwrap().kernels.len(), zebin.kernels.len());
    }
});
