//! Any text is read as a list of known findings or refused, whatever ends its lines.

#![no_main]

use differential_tests::campaign::Known;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let [plain, saved_on_windows] = [text, &text.replace('\n', "\r\n")].map(|text| {
        let mut known = Known::default();
        known.add(text).ok().map(|()| known)
    });
    assert_eq!(plain, saved_on_windows);
});
